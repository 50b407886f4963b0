"""The context graph: the one way to write to it, and the way to read it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import polars as pl

from governance_assets.graph.bolt import Bolt
from governance_assets.graph.change_set import ChangeLog, ChangeSet, Provenance
from governance_assets.graph.facts import FACTS, IDENTITY
from governance_assets.graph.journal import Journal
from governance_assets.graph.model import ReadModel
from governance_assets.graph.values import Rows
from governance_assets.graph.writer import Progress, Writer, no_progress, refuse_name_clashes
from governance_assets.home import Home


def differences(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The changes that turn one origin's facts into others."""
    asserted = new.select(*FACTS).join(old, on=list(FACTS), how="anti")
    retracted = old.select(IDENTITY).join(new, on=IDENTITY, how="anti")
    return pl.concat([asserted, retracted], how="diagonal").sort(IDENTITY)


class ContextGraph:
    def __init__(self, home: Home, progress: Progress = no_progress) -> None:
        self.home = home
        self.progress = progress
        self._journal = Journal(home)
        self.journal: ChangeLog = self._journal
        self._bolt = Bolt(home)
        self._writer = Writer(self._bolt, self._journal, home.identity())
        self._restarts_seen = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._bolt.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Makes the caller the one writer. What it journals reaches the graph when the block ends."""
        with self.home.lock("writer"):
            self._journal.repair()
            self._writer.catch_up(self.progress)
            yield
            self._writer.catch_up(self.progress)

    def record(self, origin: str, changes: pl.DataFrame, provenance: Provenance) -> ChangeSet:
        """Journals one change set. Call it while `writing`."""
        assert self.home.lock("writer").is_locked
        refuse_name_clashes(self._journal, changes)
        return self._journal.append(origin, changes, provenance)

    def model(self) -> ReadModel:
        """The read model of the graph as it is now."""
        return ReadModel(self._journal)

    def facts(self, origin: str) -> pl.DataFrame:
        return self._journal.asserted(pl.col("origin") == origin)

    def catch_up(self) -> None:
        """Waits for a write that is under way, finishes one that was cut short, and restores lost nodes."""
        if not self._writer.is_current():
            with self.writing():
                pass

    def read(self, query: str, parameters: Mapping[str, Any] = {}, timeout: float | None = None) -> Rows:
        seen, rows = self._restarts_seen, self._bolt.read(query, parameters, timeout)
        if seen == (restarts := self._bolt.restarts):
            return rows
        # The local server has started again, perhaps with an empty graph.
        self.catch_up()
        self._restarts_seen = restarts
        return self._bolt.read(query, parameters, timeout)

    def has_other_nodes(self) -> bool:
        return self._writer.has_other_nodes()

    def rebuild(self) -> None:
        with self.home.lock("writer"):
            self._writer.rebuild(self.progress)

    def clear_if_ours(self) -> None:
        with self.home.lock("writer"):
            self._writer.remove()

    def distrust(self) -> None:
        """Before a lost change set is skipped, so that a crash leaves no graph that seems current."""
        with self.home.lock("writer"):
            self._writer.distrust()

    def input_version(self) -> str:
        """Moves when sources or people change the graph, and not when specs do."""
        inputs = (
            latest for origin, latest in self.journal.latest().items() if not origin.startswith("spec:")
        )
        return max(((latest.position, latest.id) for latest in inputs), default=(0, "empty"))[1]
