"""The web app's way to the graph server: edits under a user's name, and whether the server is there."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from governance_assets.catalog.recommend import decisions
from governance_assets.catalog.recommend.recommendation import Recommendation
from governance_assets.catalog.stewardship import undo as undoing
from governance_assets.catalog.stewardship.draft import Draft, editing
from governance_assets.errors import GovernanceError
from governance_assets.graph.bolt import GraphUnavailable, neo4j_address
from governance_assets.graph.change_set import ChangeSet, Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.model import Node
from governance_assets.home import Home
from governance_assets.ingest import received_events
from governance_assets.pipeline.edit_propagation import propagate_owed, propagating_if_refused
from governance_assets.pipeline.folders import specs_folder
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.tables import Tables
from governance_assets.web.tokens import User

_CHECKS, _MOST_TOLD = "rule_violations", 100
Verb = Literal["accept", "dismiss", "undo"]


@dataclass(frozen=True)
class Edited:
    edit: str | None
    """Its id, by which it can be undone. None if all was so already."""
    written: int
    propagated: int
    """How many other assets gained or lost something."""
    warnings: list[str] = field(default_factory=list)


class Stewarding:
    def __init__(self, home: Home, changed: threading.Event) -> None:
        self._home, self._changed = home, changed
        self.graph_problem: str | None = None
        """Why the graph cannot be reached. Reading works meanwhile, and it clears by itself."""
        self.events_due = threading.Event()
        self.told: dict[str, tuple[str, list[str]]] = {}
        """For the notice of each recent edit: what it did, and its warnings."""

    def edit(
        self,
        user: User,
        what: str,
        reason: str | None,
        change: Callable[[Draft], object],
        warn: Callable[[Draft], Iterable[str]] = lambda _: (),
    ) -> Edited:
        """`change` calls the functions of `catalog`. `warn` is asked once the edit has propagated.

        `what` is the reason, unless the user gave one.
        """
        with self.graph() as graph, propagating_if_refused(graph):
            with editing(graph, Provenance((reason or "").strip() or what, user.name)) as draft:
                change(draft)
            return self._finished(graph, draft.recorded, what, lambda: warn(draft))

    def undo(self, user: User, edit: str, only: Node | None = None) -> Edited:
        with self.graph() as graph, propagating_if_refused(graph):
            done = undoing.undo(graph, edit, user.name, only)[1]
            return self._finished(graph, done, done.reason)

    def decide(
        self,
        user: User,
        verb: Verb,
        ids: Sequence[str],
        policy: str | None = None,
        reason: str | None = None,
        *,
        create: bool = False,
        until: date | None = None,
    ) -> tuple[Edited, list[Recommendation]]:
        """One edit for all the ids. Accepting an ungoverned table with no `policy` raises `PolicyNeeded`."""
        with self.graph() as graph, propagating_if_refused(graph):
            if verb == "accept":
                outcome = decisions.accept(graph, ids, user.name, policy, reason, create=create)
            elif verb == "dismiss":
                outcome = decisions.dismiss(graph, ids, user.name, reason, until)
            else:
                outcome = decisions.reopen(graph, ids, user.name)
            found = outcome.recommendations
            what = decisions.summary(found[0].status, found, until if verb == "dismiss" else None)
            return self._finished(graph, outcome.edit, what), found

    def check_rules(self) -> None:
        """Runs the one spec here and now, without Dagster, so that a new check shows its violations."""
        from governance_assets.compose.project import load_project

        project, day, tables = load_project(specs_folder()), today(), Tables(self._home)
        if _CHECKS not in project.specs:
            raise GovernanceError(f"The spec `{_CHECKS}` is missing or broken. `governance check` says why.")
        with self.graph() as graph, graph.writing():
            run = SpecRun(project, _CHECKS, day, graph, tables)
            tables.save(_CHECKS, day, "retrieve", retrieved := run.retrieve())
            tables.save(_CHECKS, day, "train", trained := run.train(retrieved))
            tables.save(_CHECKS, day, "persist", run.persist(trained, "web"))

    def probe(self) -> None:
        """The local server is left to end when it is idle, so it is only tried after it has failed."""
        if self.graph_problem or neo4j_address():
            with suppress(GraphUnavailable), self.graph():
                pass

    def load_events(self) -> None:
        if received_events.waiting(self._home):
            with self.graph() as graph:
                received_events.load(graph)

    @contextmanager
    def graph(self) -> Iterator[ContextGraph]:
        try:
            with ContextGraph(self._home) as graph:
                try:
                    graph.read("RETURN 1")
                except GovernanceError as error:
                    raise GraphUnavailable(str(error)) from None
                self.graph_problem = None
                position = graph.journal.position
                try:
                    yield graph
                finally:
                    if graph.journal.position != position:
                        self._changed.set()
        except GraphUnavailable as error:
            self.graph_problem = str(error)
            raise

    def _finished(
        self,
        graph: ContextGraph,
        done: ChangeSet | None,
        what: str,
        warn: Callable[[], Iterable[str]] = tuple,
    ) -> Edited:
        spread = propagate_owed(graph)
        warnings = [*warn(), *filter(None, [spread.problem])]
        if not done:
            return Edited(None, 0, spread.changed, warnings)
        for old in list(self.told)[:-_MOST_TOLD]:
            self.told.pop(old, None)
        self.told[undoing.edit_id(done)] = what, warnings
        return Edited(undoing.edit_id(done), done.size, spread.changed, warnings)
