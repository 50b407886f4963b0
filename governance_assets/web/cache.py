"""The read models of one home, kept warm and following its journal. Nothing here needs the graph server."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

import polars as pl

from governance_assets.catalog.assets.usage import Overview, Use
from governance_assets.catalog.assist.assistant import Assistant
from governance_assets.catalog.lineage.network import Network
from governance_assets.catalog.recommend.inbox import Inbox
from governance_assets.catalog.search.finder import Finder
from governance_assets.graph.name_index import NameIndex
from governance_assets.graph.snapshot import Snapshot
from governance_assets.home import Home

T = TypeVar("T")

# With fewer facts than this, a request can afford to wait for a model to be built again.
SMALL = 100_000


class _Model(Generic[T]):
    """`follow` brings a model up to date cheaply, or gives None. Only then is it built again."""

    def __init__(
        self,
        build: Callable[[Snapshot], T],
        follow: Callable[[T, pl.LazyFrame, Snapshot], T | None],
        behind: threading.Event,
    ) -> None:
        self._build, self._follow, self._behind = build, follow, behind
        self._held: tuple[T, Snapshot] | None = None
        self._outrun: Snapshot | None = None
        self._following, self._building = threading.Lock(), threading.Lock()

    def at(self, journal: Snapshot, *, wait: bool = False) -> T:
        """In a large home, the model from before a load answers until the next one is built."""
        if self._is_level(journal) and self._held:
            return self._held[0]
        if (held := self._held) and held[1].lineage is journal.lineage and journal.size > SMALL and not wait:
            self._behind.set()
            return held[0]
        with self._building:
            if not self._is_level(journal) or not self._held:
                built = self._build(journal)
                with self._following:
                    self._held = built, journal
            return self._held[0]

    def _is_level(self, journal: Snapshot) -> bool:
        with self._following:
            if not self._held or self._held[1].lineage is not journal.lineage:
                return False
            model, then = self._held
            if then.position >= journal.position:
                return True
            if self._outrun is then:
                return False
            if (followed := self._follow(model, journal.changes(then.position), journal)) is None:
                self._outrun = then
                return False
            self._held = followed, journal
            return True


def _unless(moved_by: pl.Expr) -> Callable[[T, pl.LazyFrame, Snapshot], T | None]:
    return lambda model, changes, _: None if changes.select(moved_by.any()).collect().item() else model


class ReadModelCache:
    """One for the whole app. Threads may share it."""

    def __init__(self, home: Home) -> None:
        self.home, self.finder = home, Finder(home, lambda: self.now().journal)
        self.behind = threading.Event()
        """Set when `warm` has work: after an edit, or an answer from a model that is out of date."""
        self._lock = threading.Lock()
        self._view: View | None = None
        self.inbox: _Model[Inbox] = _Model(Inbox, lambda old, _, now: old.after_edits(now), self.behind)
        self.use: _Model[Use] = _Model(Use, _unless(Use.MOVED_BY), self.behind)
        self.network: _Model[Network] = _Model(Network, _unless(Network.MOVED_BY), self.behind)
        self.assistant: _Model[Assistant] = _Model(
            lambda _: Assistant(home),
            lambda old, changes, now: old if old.follow(now, changes) else None,
            self.behind,
        )

    def now(self) -> "View":
        with self._lock:
            if not self._view or not self._view.journal.is_current:
                self._view = View(self, Snapshot(self.home, self._view.journal if self._view else None))
            return self._view

    def warm(self) -> None:
        """Builds whatever is behind, so that no request has to."""
        view = self.now()
        _ = view.directory.nodes
        for model in (self.use, self.inbox):
            model.at(view.journal, wait=True)
        _ = view.overview
        self.network.at(view.journal, wait=True)
        self.assistant.at(view.journal, wait=True)
        _ = view.assistant
        self.finder.fields()


class View:
    """What is known at one position of the journal. A request takes one and keeps to it."""

    def __init__(self, knowledge: ReadModelCache, journal: Snapshot) -> None:
        self._knowledge = knowledge
        self.home, self.finder = knowledge.home, knowledge.finder
        self.journal = journal
        """Pass it to any function that reads a journal, such as `show`, `history` and `learned.groups`."""
        self._overview: tuple[Use, Overview] | None = None
        self._assistant: tuple[Assistant, Assistant] | None = None

    @cached_property
    def directory(self) -> NameIndex:
        return NameIndex(self.journal)

    @property
    def inbox(self) -> Inbox:
        return self._knowledge.inbox.at(self.journal)

    @property
    def use(self) -> Use:
        return self._knowledge.use.at(self.journal)

    @property
    def network(self) -> Network:
        """For traces. Its owners and annotations may be old: read those from `journal`."""
        return self._knowledge.network.at(self.journal)

    @property
    def overview(self) -> Overview:
        use = self.use
        if not (held := self._overview) or held[0] is not use:
            held = self._overview = use, use.overview(self.journal)
        return held[1]

    @property
    def assistant(self) -> Assistant:
        """However old the model is, its literals are those that may be shown now."""
        model = self._knowledge.assistant.at(self.journal)
        if not (held := self._assistant) or held[0] is not model:
            held = self._assistant = model, model.with_literals(self.journal)
        return held[1]
