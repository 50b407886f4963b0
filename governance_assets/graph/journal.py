"""The journal: every change to the graph, in order, one Parquet file for each change set.

Only the read model and the writers that pyproject.toml lists may import it.
"""

import json
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import NamedTuple

import polars as pl

from governance_assets.graph.change_set import ChangeSet, Provenance, login_name
from governance_assets.graph.checksums import write_checked
from governance_assets.graph.facts import FACTS, IDENTITY, IS_NODE, last_of_each, repeated
from governance_assets.graph.journal_files import (
    HEADER,
    UNREADABLE,
    JournalFiles,
    LostChangeSet,
    file_at,
    header_of,
    is_whole,
    positions_in,
)
from governance_assets.home import Home, replacing

# A change asserts a fact, or retracts it if `properties` is null.
CHANGES = pl.Schema({**FACTS, "origin": pl.String(), "position": pl.Int64()})
NodeTable = Callable[[pl.DataFrame], pl.DataFrame]
"""Makes a row for each `uid` from the facts of that node alone."""
_FACT = ["origin", *IDENTITY]
_CHECKPOINT_EVERY = 100
_MOST_CHUNKS = 64


class _CachedTable(NamedTuple):
    position: int
    stamp: list[object]
    table: pl.DataFrame


_CACHED_TABLES: dict[NodeTable, _CachedTable] = {}


def concatenated(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    both = pl.concat([old, new])
    return both.rechunk() if both.n_chunks() > _MOST_CHUNKS else both


class Journal:
    """Anyone may read at any time. Only the holder of the writer's lock may append."""

    def __init__(self, home: Home) -> None:
        self._files = JournalFiles(home)
        self._checkpoints = home.folder("journal", "checkpoints")

    @property
    def position(self) -> int:
        return self._files.last

    def append(self, origin: str, changes: pl.DataFrame, provenance: Provenance) -> ChangeSet:
        position, now = self.position + 1, datetime.now(UTC).isoformat()
        header = ChangeSet(
            position,
            uuid.uuid4().hex,
            now,
            origin,
            provenance.actor,
            provenance.reason,
            provenance.details,
            len(changes),
        )
        return self.write(header, changes)

    def write(self, header: ChangeSet, changes: pl.DataFrame) -> ChangeSet:
        """Puts a change set at its position, under the id and the time that it has."""
        header = replace(header, size=len(changes))
        rows = changes.with_columns(origin=pl.lit(header.origin), position=pl.lit(header.position, pl.Int64))
        self._files.write(header.position, asdict(header), rows.select(*CHANGES))
        if header.position % _CHECKPOINT_EVERY == 0 and header.position == self.position:
            self._checkpoint(header.position)
        return header

    def rewrite(self, edit: Callable[[ChangeSet, pl.DataFrame], tuple[ChangeSet, pl.DataFrame]]) -> None:
        """Edits the past, oldest first. Positions and ids stay, so graphs and indexes must be rebuilt."""
        self.check()
        self._files.remove_leftovers()
        for checkpoint in self._checkpoints.iterdir():
            checkpoint.unlink()
        for position in range(1, (end := self.position) + 1):
            header, changes = self.change_set(position), self.changes(position - 1, position).collect()
            new_header, new_changes = edit(header, changes)
            if new_header != header or not new_changes.equals(changes):
                self.write(new_header, new_changes)
        if end >= _CHECKPOINT_EVERY:
            self._checkpoint(end)

    def repair(self) -> None:
        """Before a write: sees that each change set is there twice."""
        self._files.repair_quickly()

    def check(self, *, allow_lost: bool = False) -> list[int]:
        """Reads every file to its end, and repairs what it can. Returns the positions of lost change sets."""
        lost = []
        for position in range(1, self.position + 1):
            try:
                self._files.repair(position)
            except LostChangeSet:
                if not allow_lost:
                    raise
                lost.append(position)
        for start in positions_in(self._checkpoints):
            if lost or not is_whole(file_at(self._checkpoints, start)):
                file_at(self._checkpoints, start).unlink()
        return lost

    def tombstone(self, position: int) -> ChangeSet:
        """An empty change set takes a lost one's place, and the time of the one before, to keep the order."""
        time = (
            self.change_set(position - 1).time if position > 1 else datetime.fromtimestamp(0, UTC).isoformat()
        )
        reason = "stands for a change set that was lost"
        header = ChangeSet(position, uuid.uuid4().hex, time, "source:(lost)", login_name(), reason, {}, 0)
        self._files.tombstone(position, asdict(header), CHANGES.to_frame())
        return header

    def change_set(self, position: int) -> ChangeSet:
        return ChangeSet(**self._files.header(position))

    def latest(self) -> dict[str, ChangeSet]:
        """The last change set of each origin."""
        position = self.position
        start = self._checkpoint_before(position)
        earlier = (
            [ChangeSet(**header) for header in header_of(file_at(self._checkpoints, start))] if start else []
        )
        later = map(self.change_set, range(start + 1, position + 1))
        return {change_set.origin: change_set for change_set in (*earlier, *later)}

    def changes(self, after: int = 0, through: int | None = None) -> pl.LazyFrame:
        last = self.position if through is None else through
        files = [self._files.readable(position) for position in range(after + 1, last + 1)]
        return pl.scan_parquet(files, schema=CHANGES, glob=False) if files else pl.LazyFrame(schema=CHANGES)

    def asserted(self, where: pl.Expr | bool = True, at: int | None = None) -> pl.DataFrame:
        """What each origin asserted at a position. `where` may test the origin and a fact's identity."""
        changes = self._since_checkpoint(at).filter(where).collect()
        return last_of_each(changes, _FACT).drop_nulls("properties")

    def labels(self, where: pl.Expr, at: int | None = None) -> set[str]:
        """The labels and edge types among those facts, without holding millions of them in memory."""
        position, label = pl.col("position"), pl.col("label")
        last = self._since_checkpoint(at).filter(where).group_by(label, gone=pl.col("properties").is_null())
        # Where a label's last change set only retracts, it takes the facts to tell whether any is left.
        newest = (
            last.agg(position.max()).collect().sort(position, ~pl.col("gone")).unique("label", keep="last")
        )
        doubtful = newest.filter("gone")["label"].to_list()
        left = self.asserted(where & label.is_in(doubtful), at)["label"].unique() if doubtful else ()
        return {*newest.filter(~pl.col("gone"))["label"], *left}

    def _since_checkpoint(self, at: int | None) -> pl.LazyFrame:
        position = self.position if at is None else at
        start = self._checkpoint_before(position)
        earlier = [pl.scan_parquet(file_at(self._checkpoints, start), glob=False)] if start else []
        return pl.concat([*earlier, self.changes(start, position)])

    def node_table(self, build: NodeTable, at: int | None = None) -> pl.DataFrame:
        """The last one is cached, and only the rows of nodes that have changed since are built again."""
        position = self.position if at is None else at
        stamp, cached = self._stamp(position), _CACHED_TABLES.get(build)
        if not cached or cached.position > position or cached.stamp != self._stamp(cached.position):
            table = build(self.asserted(IS_NODE, position))
        else:
            table = self._renewed(cached.table, build, self.changes(cached.position, position), position)
        _CACHED_TABLES[build] = _CachedTable(position, stamp, table)
        return table

    def _renewed(self, table: pl.DataFrame, build: NodeTable, changes: pl.LazyFrame, at: int) -> pl.DataFrame:
        if (uids := changes.filter(IS_NODE).select("uid").unique().collect()["uid"]).is_empty():
            return table
        is_changed = pl.col("uid").is_in(uids.implode())
        rows = build(self.asserted(IS_NODE & is_changed, at))
        if rows.sort("uid").equals(table.filter(is_changed).sort("uid")):
            return table
        return concatenated(table.filter(~is_changed), rows)

    def _stamp(self, position: int) -> list[object]:
        """Of the files that make up this position. It differs once the past is rewritten or restored."""
        start = self._checkpoint_before(position)
        files = [file_at(self._checkpoints, start)] * bool(start)
        files += map(self._files.readable, range(start + 1, position + 1))
        return [(file, (stat := file.stat()).st_mtime_ns, stat.st_ino, stat.st_size) for file in files]

    def _checkpoint_before(self, position: int) -> int:
        for start in sorted(positions_in(self._checkpoints), reverse=True):
            # One that is damaged, or that outlived its change set, is passed over.
            with suppress(LostChangeSet, *UNREADABLE):
                headers = header_of(file_at(self._checkpoints, start)) if start <= position else []
                if headers and self.change_set(start).id in {header["id"] for header in headers}:
                    return start
        return 0

    def _checkpoint(self, position: int) -> None:
        """Saves readers from opening every file. It holds nothing that the change sets do not."""
        headers = json.dumps([asdict(change_set) for change_set in self.latest().values()])
        # The same as `asserted`, with only the facts that have changed in memory.
        rows = self._since_checkpoint(position).with_row_index()
        changed = rows.filter(repeated(rows, pl.struct(_FACT))).select("index", *_FACT).collect()
        outdated = changed.join(last_of_each(changed, _FACT), "index", "anti")["index"]
        facts = rows.filter(~pl.col("index").is_in(outdated.implode())).drop("index").drop_nulls("properties")
        with replacing(file_at(self._checkpoints, position)) as draft:
            write_checked(draft, facts, {HEADER: headers})
        # The one before stays, for readers that have just chosen it.
        for old in sorted(positions_in(self._checkpoints))[:-2]:
            file_at(self._checkpoints, old).unlink()
