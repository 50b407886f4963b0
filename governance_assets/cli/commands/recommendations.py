"""The commands with which stewards read recommendations, and decide on them."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_model, opened_graph
from governance_assets.cli.editing import report_decisions
from governance_assets.cli.options import Actor, Reason, day

if TYPE_CHECKING:
    from governance_assets.catalog.recommend.recommendation import Recommendation

_Ids = Annotated[list[str], Argument(metavar="ID...", help="As `governance recommend` prints them.")]
_SCREENFUL = 20


def recommend(
    name: Annotated[
        str | None, Argument(help="A table with its columns; or a column, schema, term, policy or person.")
    ] = None,
    kind: Annotated[
        list[str] | None,
        Option(
            help="Such as tag, term, policy, owner, ungoverned_table, uncatalogued_table, unused_table, "
            "duplicate_table, related_table or expert."
        ),
    ] = None,
    as_of: Annotated[str | None, Option(metavar="DAY", help="Show an earlier partition's.")] = None,
    status: Annotated[
        list[str] | None, Option(help="open (the default), accepted, dismissed, resolved or all.")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, help=f"How many. By default {_SCREENFUL}, and all in JSON and CSV.")
    ] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
) -> None:
    """List recommendations with their evidence, best first."""
    from governance_assets.catalog.recommend import rows
    from governance_assets.catalog.recommend.listing import once_per_pair, recommendations

    partition = None
    if as_of is not None:
        with opened_graph() as graph:
            from governance_assets.compose.project import load_project
            from governance_assets.pipeline.partitions import parse_day
            from governance_assets.pipeline.persist.recommendations import of_day

            by_spec, day = load_project().recommendation_kinds(), parse_day(as_of, "--as-of")
            partition, missing = of_day(by_spec, graph, day)
            if lacking := " ".join(spec for spec, its in missing.items() if not kind or its in kind):
                output.warn(f"Some specs have not run for {day}: governance run {lacking} --date {day}")
    found = once_per_pair(recommendations(current_model(), name, kind or (), status or ("open",), partition))
    output.result([rows.as_json(one) for one in found[:top]])
    if as_csv:
        output.say(rows.as_csv(found[:top]), nl=False)
        return
    show(shown := found[: top or _SCREENFUL])
    if not found:
        output.say("No recommendations." if status else "No open recommendations.")
        output.hint("`governance run` makes them. --status all includes those that are decided.")
        return
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(one.kind for one in found).most_common())
    more = f"These are the best {len(shown)} of {kinds}. Use --top, --kind or a NAME for others.\n"
    output.hint(more * (len(shown) < len(found)) + "Next: governance accept ID, or governance dismiss ID")


def show(found: Sequence["Recommendation"], sentences: int | None = None) -> None:
    for one in found:
        status = one.status + (f" by {one.decision.actor}" if one.decision else "")
        status += f" until {one.decision.until}" if one.decision and one.decision.until else ""
        output.say(
            f"{one.id}  {one.score:.2f}  {one.title}" + f"  ({status})" * (status != "open"), bold=True
        )
        for sentence in one.evidence[:sentences]:
            output.say(f"    {sentence}")


def accept(
    ids: _Ids,
    policy: Annotated[str | None, Option(help="The policy or rule for an ungoverned table.")] = None,
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Make the recommended links facts, under your name."""
    from governance_assets.catalog.recommend import decisions

    while True:
        try:
            with opened_graph() as graph:
                outcome = decisions.accept(graph, ids, actor, policy, reason)
            break
        except decisions.PolicyNeeded as question:
            if not sys.stdin.isatty():
                raise
            output.warn(str(question))
            policy = typer.prompt("Policy", err=True)
    report_decisions(outcome)


def dismiss(
    ids: _Ids,
    until: Annotated[
        str | None, Option(metavar="DAY", help="Grant an exception that ends after this day. Give a reason.")
    ] = None,
    reason: Reason = None,
    actor: Actor = "",
) -> None:
    """Hide recommendations, however often the specs make them again."""
    from governance_assets.catalog.recommend import decisions

    with opened_graph() as graph:
        outcome = decisions.dismiss(graph, ids, actor, reason, day(until, "--until"))
    report_decisions(outcome)
