"""Records a steward's edit or decision, propagates it, and reports it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from governance_assets.cli import output
from governance_assets.cli.context import opened_graph

if TYPE_CHECKING:
    from governance_assets.catalog.recommend.decisions import Outcome
    from governance_assets.catalog.stewardship.draft import Draft
    from governance_assets.graph.context_graph import ContextGraph


@contextmanager
def graph_to_edit() -> Iterator["ContextGraph"]:
    from governance_assets.pipeline.edit_propagation import propagating_if_refused

    with opened_graph() as graph, propagating_if_refused(graph):
        yield graph


@contextmanager
def edited(what: str, reason: str | None, actor: str) -> Iterator["Draft"]:
    """Records the block's changes as one edit, and reports it."""
    from governance_assets.catalog.stewardship.draft import editing
    from governance_assets.catalog.stewardship.undo import edit_id
    from governance_assets.graph.change_set import Provenance

    with (
        graph_to_edit() as graph,
        editing(graph, Provenance(reason or what, actor)) as draft,
    ):
        yield draft
    done = draft.recorded
    if done:
        output.say(f"Recorded under {done.actor}: {what}.")
    written = done.size if done else 0
    output.result({"edit": done and edit_id(done), "written": written, "propagated": propagate()})
    if done:
        output.hint(f"To take it back: governance undo {edit_id(done)}")
    else:
        output.say("That was so already. Nothing changed.")


def propagate() -> int | None:
    """Propagates every edit that has not been, and says to how many assets. None if the spec cannot run."""
    from governance_assets.pipeline.edit_propagation import propagate_owed

    with opened_graph() as graph:
        outcome = propagate_owed(graph)
    if outcome.problem:
        output.warn(outcome.problem)
        return None
    if outcome.changed:
        output.say(f"What is inherited changed for {outcome.changed:,} asset{'s' * (outcome.changed > 1)}.")
    return outcome.changed


def report_decisions(outcome: "Outcome") -> None:
    from governance_assets.catalog.stewardship.undo import edit_id

    done, decided = outcome.edit, outcome.recommendations
    statuses = [{"id": one.id, "status": one.status} for one in decided]
    output.result(
        {"edit": done and edit_id(done), "written": done.size if done else 0, "recommendations": statuses}
    )
    for one in decided:
        output.say(f"{one.id}  {one.title} is {one.status}" + ("." if done else " already."))
    propagate()
    if done and decided[0].decision:
        ids = " ".join(one.id for one in decided)
        output.hint(f"Recorded under {done.actor}. To take it back: governance undo {ids}")
