"""The web app's way to the graph server: edits under a user's name, and whether the server is there."""

import threading
from collections.abc import Callable, Iterator, Sequence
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
from governance_assets.home import Home
from governance_assets.ingest import received_events
from governance_assets.pipeline.edit_propagation import propagate_owed, propagating_if_refused
from governance_assets.web.tokens import User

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

    def edit(self, user: User, what: str, reason: str | None, change: Callable[[Draft], object]) -> Edited:
        """`change` calls the functions of `catalog`. `what` is the reason, unless the user gave one."""
        with self.graph() as graph, propagating_if_refused(graph):
            with editing(graph, Provenance((reason or "").strip() or what, user.name)) as draft:
                change(draft)
            return _finished(graph, draft.recorded)

    def undo(self, user: User, edit: str) -> Edited:
        with self.graph() as graph, propagating_if_refused(graph):
            return _finished(graph, undoing.undo(graph, edit, user.name)[1])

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
            return _finished(graph, outcome.edit), outcome.recommendations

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


def _finished(graph: ContextGraph, done: ChangeSet | None) -> Edited:
    spread = propagate_owed(graph)
    edit, written = (undoing.edit_id(done), done.size) if done else (None, 0)
    return Edited(edit, written, spread.changed, [spread.problem] if spread.problem else [])
