"""Keeps the read model of one home in memory, with what is computed from it, and follows the journal."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

from governance_assets.catalog.assets.traits import LINKS, Trait, traits
from governance_assets.catalog.assets.usage import Overview, TableUsage
from governance_assets.catalog.assist.assistant import Assistant
from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.summary import SensitiveData, summarise
from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.recommend.inbox import Inbox
from governance_assets.catalog.search.finder import Finder
from governance_assets.graph.model import Changes, ReadModel
from governance_assets.graph.model.live import LiveModel
from governance_assets.graph.rules.gaps import Gap, all_gaps
from governance_assets.home import Home
from governance_assets.pipeline.masking_rules import masking_rules

T = TypeVar("T")

# With fewer facts than this, a request can afford to wait for a value to be built again.
SMALL = 100_000


class _Cached(Generic[T]):
    """`follow` brings a value up to date cheaply, or gives None. Only then is it built again."""

    def __init__(
        self,
        build: Callable[[ReadModel], T],
        follow: Callable[[T, Changes, ReadModel], T | None],
        behind: threading.Event,
    ) -> None:
        self._build, self._follow, self._behind = build, follow, behind
        self._held: tuple[T, LiveModel] | None = None
        self._outrun: LiveModel | None = None
        self._following, self._building = threading.Lock(), threading.Lock()

    def at(self, model: LiveModel, *, wait: bool = False) -> T:
        """In a large home, the value from before a load answers until the next one is built."""
        if self._is_level(model) and self._held:
            return self._held[0]
        if (held := self._held) and model.continues(held[1]) and model.size > SMALL and not wait:
            self._behind.set()
            return held[0]
        with self._building:
            if not self._is_level(model) or not self._held:
                built = self._build(model)
                with self._following:
                    self._held = built, model
            return self._held[0]

    def _is_level(self, model: LiveModel) -> bool:
        with self._following:
            if not self._held or not model.continues(self._held[1]):
                return False
            value, then = self._held
            if then.position >= model.position:
                return True
            if self._outrun is then:
                return False
            if (followed := self._follow(value, model.changes(then.position), model)) is None:
                self._outrun = then
                return False
            self._held = followed, model
            return True


class ReadModelCache:
    """One for the whole app. Threads may share it."""

    def __init__(self, home: Home) -> None:
        self.home, self.finder = home, Finder(home, lambda: self.now().model)
        self.behind = behind = threading.Event()
        """Set when `warm` has work: after an edit, or an answer that is out of date."""
        self._lock = threading.Lock()
        self._view: View | None = None
        self.inbox = _Cached[Inbox](Inbox, lambda old, _, now: old.after_edits(now), behind)
        self.usage = _Cached[TableUsage](
            TableUsage, lambda old, changes, _: None if changes.touch(*old.DEPENDS_ON) else old, behind
        )
        self.lineage = _Cached[LineageGraph](
            LineageGraph, lambda old, changes, _: old if old.follows(changes) else None, behind
        )
        self.gaps = _Cached[list[Gap]](
            all_gaps, lambda old, changes, _: None if changes.touch("LINEAGE_GAP", "Query") else old, behind
        )
        self.traits = _Cached[dict[str, dict[str, list[Trait]]]](
            traits, lambda old, changes, _: None if changes.touch(*LINKS.values()) else old, behind
        )
        self.sensitive_data = _Cached[SensitiveData](
            lambda model: summarise(Copies(model, masking_rules())), lambda *_: None, behind
        )
        self.assistant = _Cached[Assistant](
            lambda _: Assistant(home),
            lambda old, changes, now: old if old.follow(now, changes) else None,
            behind,
        )

    def now(self) -> "View":
        with self._lock:
            if not self._view or not self._view.model.is_current:
                self._view = View(self, LiveModel(self.home, self._view.model if self._view else None))
            return self._view

    def warm(self) -> None:
        """Builds whatever is behind, so that no request has to."""
        view = self.now()
        _ = view.names.nodes
        for cached in (self.usage, self.inbox):
            cached.at(view.model, wait=True)
        _ = view.overview
        self.lineage.at(view.model, wait=True).warm()
        self.assistant.at(view.model, wait=True)
        _ = view.assistant
        self.finder.fields()
        for later in (self.gaps, self.sensitive_data, self.traits):
            later.at(view.model, wait=True)


class View:
    """What is known at one position of the journal. A request takes one and keeps to it."""

    def __init__(self, cache: ReadModelCache, model: LiveModel) -> None:
        self._cache, self.home, self.finder = cache, cache.home, cache.finder
        self.model, self.names = model, model.names
        self._overview: tuple[TableUsage, Overview] | None = None
        self._assistant: tuple[Assistant, Assistant] | None = None

    @property
    def inbox(self) -> Inbox:
        return self._cache.inbox.at(self.model)

    @property
    def usage(self) -> TableUsage:
        return self._cache.usage.at(self.model)

    @property
    def lineage(self) -> LineageGraph:
        """For traces. Its owners and annotations may be old: read those from `model`."""
        return self._cache.lineage.at(self.model)

    @property
    def gaps(self) -> list[Gap]:
        return self._cache.gaps.at(self.model)

    @property
    def traits(self) -> dict[str, dict[str, list[Trait]]]:
        return self._cache.traits.at(self.model)

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.model, masking_rules())

    @property
    def sensitive_data(self) -> SensitiveData:
        return self._cache.sensitive_data.at(self.model)

    @property
    def overview(self) -> Overview:
        usage = self.usage
        if not (held := self._overview) or held[0] is not usage:
            held = self._overview = usage, usage.overview(self.model)
        return held[1]

    @property
    def assistant(self) -> Assistant:
        """However old it is, its literals are those that may be shown now."""
        built = self._cache.assistant.at(self.model)
        if not (held := self._assistant) or held[0] is not built:
            held = self._assistant = built, built.with_literals(self.model)
        return held[1]
