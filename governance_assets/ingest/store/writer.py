"""Adds connectors' output to the source store, and counts each record as loaded, duplicate or rejected."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import PurePosixPath

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import IDENTITY, IS_NODE
from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS
from governance_assets.graph.writer import Progress
from governance_assets.ingest.store.appended import Prefix
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record, Reject, RuleCheck
from governance_assets.ingest.store.counters import IS_COUNTER, counter_notes, placed
from governance_assets.ingest.store.events import event_rows
from governance_assets.ingest.store.executions import ParsedLog, Statements, at_times_of, prepare_executions
from governance_assets.ingest.store.literals import add_occurrences, keep_common
from governance_assets.ingest.store.records import IS_DEFINITION, record_rows
from governance_assets.ingest.store.segments import Segments
from governance_assets.ingest.store.source_store import EXECUTIONS, RECORDS, REJECTS, Load, Source, Store
from governance_assets.ingest.store.suppression import Erased

_CORE: dict[str, bool] = dict.fromkeys(CORE_LABELS, True) | dict.fromkeys(CORE_EDGE_TYPES, False)


class LabelClashes:
    """Rejects a record that uses an edge type as a label or the reverse, which graph servers refuse."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def _is_label(self) -> dict[str, bool]:
        files = [file for source in self._store.manifest().sources.values() for file in source.records]
        stored = self._store.scan(files, RECORDS).filter(~IS_DEFINITION).select("label", is_node=IS_NODE)
        journalled = ReadModel.of(self._store.home).changes().table.select("label", "is_node")
        used = pl.concat([journalled, stored]).unique().collect()
        return dict(used.iter_rows()) | _CORE

    def reject_clashing(self, output: ConnectorOutput) -> None:
        """Moves the records that clash to the rejects."""
        kept = []
        for record in output.records:
            if name := self._clash(record):
                reason = f"`{name}` cannot be both a label and an edge type: rename one of them"
                output.rejects.append(Reject(record.line, record.place + reason))
            else:
                kept.append(record)
        output.records = kept

    def _clash(self, record: Record) -> str | None:
        names = [(name, is_label) for name, is_label in record.names() if _CORE.get(name) != is_label]
        for name, is_label in names:
            if self._is_label.get(name, is_label) != is_label or (name, not is_label) in names:
                return name
        if names:
            self._is_label.update(names)
        return None


@dataclass(frozen=True)
class Prepared:
    """One input, read to its end."""

    location: str
    stamp: str
    output: ConnectorOutput
    records: pl.DataFrame
    hashes: list[str]
    executions: Segments
    events: pl.DataFrame
    literals: Segments
    prefix: Prefix | None = None

    @property
    def accepted(self) -> int:
        return len(self.hashes) + len(self.executions) + len(self.events) + self.output.unchanged


def _rows_by_part(listed: Sequence[Record]) -> tuple[pl.DataFrame, list[str]]:
    """The hash of a record that has a part begins with it."""
    records, hashes = record_rows(listed)
    marked = {hashed: f"{one.part}/{hashed}" for one, hashed in zip(listed, hashes, strict=True) if one.part}
    if not marked:
        return records, hashes
    return records.with_columns(pl.col("record").replace(marked)), [marked.get(one, one) for one in hashes]


def _without_erased(whole: Prepared, erased: Erased) -> Prepared:
    output, records = whole.output, erased.facts(whole.records)
    emptied = set(whole.records["record"]) - set(records["record"])
    kept = replace(
        whole,
        records=records,
        hashes=[hashed for hashed in whole.hashes if hashed not in emptied],
        executions=whole.executions.mapped(erased.executions),
        events=erased.events(whole.events),
        literals=whole.literals.mapped(erased.occurrences),
    )
    output.rejects = [replace(reject, reason=erased.scrubbed(reject.reason)) for reject in output.rejects]
    output.skip("records whose person was erased", whole.accepted - kept.accepted)
    return kept


def _copies_of(rows: pl.DataFrame, stored: pl.LazyFrame) -> pl.DataFrame:
    is_copy = pl.col("execution").is_in(rows["execution"].implode())
    return at_times_of(rows, stored).filter(is_copy).select("execution", "failed").collect()


class StoreWriter:
    """Changes to the sources, none of which count until `commit`. Use it under the writer's lock."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._progress = store, progress
        self.manifest = store.manifest()
        self._statements = Statements(store.statements(self.manifest.sources.values()))
        self._label_clashes = LabelClashes(store)
        self._erased = Erased(store.home, self.manifest)
        self._values: list[Segments] = []
        self.checks: dict[str, list[RuleCheck]] = {}
        """Those of the rules in each input that was added."""

    def name_for(self, location: str) -> str:
        """The file's name, with as many of its folders as it takes to be new."""
        for name, source in self.manifest.sources.items():
            if location in source.loads and source.loads[location].kind != "profile":
                return name
        parts = [location] if "://" in location else PurePosixPath(location).parts
        names = (str(PurePosixPath(*parts[-n:])) for n in range(1, len(parts)))
        return next((name for name in names if name not in self.manifest.sources), location)

    def prepare(
        self, location: str, output: ConnectorOutput, stamp: str = "", earlier: Load | None = None
    ) -> Prepared:
        """`earlier` is the last load of the same input, which accounts for the lines that were passed."""
        executions, literals = prepare_executions(output, self._statements, self._progress)
        if (passed := output.lines_passed) and earlier and earlier.prefix:
            output.unchanged = earlier.prefix.records
            rejects = self._store.scan(filter(None, [earlier.rejects]), REJECTS).filter(
                pl.col("line") <= passed
            )
            output.rejects = [
                *(Reject(*row) for row in rejects.select("line", "reason").collect().iter_rows()),
                *(one for one in output.rejects if one.line > passed),
            ]
        return self.prepare_parsed(location, ParsedLog(output, executions, literals, {}), stamp)

    def repeats_passed_row(self, source: Source, tail: Prepared) -> bool:
        """Rows that are alike are numbered from the start of their file, so it must then be read whole."""
        if not (passed := tail.output.lines_passed) or tail.output.has_ids:
            return False
        earlier = self._store.executions([source]).filter(pl.col("line") <= passed)
        return any(len(_copies_of(rows, earlier)) for rows in tail.executions)

    def prepare_parsed(self, location: str, log: ParsedLog, stamp: str) -> Prepared:
        output, executions, literals, statements = log
        if statements:
            self._statements.known.update(statements | self._statements.known)
        self._label_clashes.reject_clashing(output)
        records, hashes = _rows_by_part(output.records)
        events = pl.concat([*output.packed_events, event_rows(output.events)])
        prepared = Prepared(location, stamp, output, records, hashes, executions, events, literals)
        return _without_erased(prepared, self._erased) if self._erased else prepared

    def add(self, name: str, inputs: Sequence[Prepared], *, named: bool, force: bool) -> list[Load]:
        """Adds inputs to one source. Its snapshots of each kind are replaced by theirs together."""
        source = self.manifest.sources.get(name, Source(named=named)).model_copy(deep=True)
        seen = set(self._store.scan(source.records, RECORDS).select("record").collect()["record"])
        for kind in self._replace_snapshots(name, source, inputs, force):
            source.loads = {place: load for place, load in source.loads.items() if load.kind != kind}
        loads = []
        for one in inputs:
            self.checks[one.location] = [record.check for record in one.output.records if record.check]
            new = set(one.hashes) - seen
            seen |= new
            if new and not one.output.snapshot:
                self._store.append(source.events, "records", one.records.filter(pl.col("record").is_in(new)))
            files = list(source.executions)
            loaded = len(new) + self._add_executions(source, one.executions, one.output.notes)
            if source.executions != files and len(one.literals):
                self._values.append(add_occurrences(self._store, self.manifest, source, one.literals))
            loads.append(self._account(one, loaded + self._add_events(source, one.events)))
            earlier = source.loads.get(one.location) if one.output.offsets else None
            source.loads[one.location] = self._continued(earlier, loads[-1]) if earlier else loads[-1]
        if source.model_dump(exclude={"loads"}) != self.manifest.sources.get(name, Source()).model_dump(
            exclude={"loads"}
        ):
            self.manifest.resolved_at = None
        self.manifest.sources[name] = source
        return loads

    def forget(self, name: str) -> None:
        del self.manifest.sources[name]
        self.manifest.resolved_at = None

    def commit(self) -> None:
        if self.manifest.resolved_at is None and (self._values or self.manifest.literals):
            keep_common(self._store, self.manifest, self._values)
            self._values = []
        self._store.commit(self.manifest)

    def _replace_snapshots(
        self, name: str, source: Source, inputs: Sequence[Prepared], force: bool
    ) -> list[str]:
        """Returns the kinds that were replaced."""
        by_kind: dict[str, list[pl.DataFrame]] = defaultdict(list)
        for one in inputs:
            if one.output.snapshot and (len(one.records) or one.output.kind in source.snapshots):
                by_kind[one.output.kind].append(one.records)
        # A source that is one file holds what that file holds now, whatever kind it was before.
        whole = not source.named and any(one.accepted for one in inputs)
        replaced = [kind for kind in source.snapshots if kind in by_kind or whole]
        old = {kind: self._store.scan([source.snapshots[kind]], RECORDS).collect() for kind in replaced}
        unread = [part for one in inputs for part in one.output.unread_parts]
        is_unread = pl.any_horizontal(
            False, *(pl.col("record").str.starts_with(f"{part}/") for part in unread)
        )
        for kind in by_kind.keys() & old.keys() if unread else ():
            by_kind[kind].insert(0, old[kind].filter(is_unread))
        new = {kind: pl.concat(frames).unique(maintain_order=True) for kind, frames in by_kind.items()}
        for kind, records in old.items():
            facts = records.select(IDENTITY).unique()
            dropped = len(facts.join(new.get(kind, records.clear()), on=IDENTITY, how="anti"))
            if 2 * dropped > len(facts) and not force:
                raise GovernanceError(
                    f"{inputs[0].location}: this would remove {dropped} of the {len(facts)} facts of the "
                    f"source `{name}`, so it was not loaded. If that is meant, repeat the command with "
                    "--yes; to keep both, give it another --source name."
                )
            if kind not in new:
                del source.snapshots[kind]
        for kind, records in new.items():
            if kind not in old or not old[kind].equals(records):
                source.snapshots[kind] = self._store.write("records", records)
        return replaced

    def _add_executions(self, source: Source, executions: Segments, notes: list[str]) -> int:
        """Returns how many no source had. This source keeps them all, in case another is forgotten."""
        if not executions:
            return 0
        everywhere = self._store.executions(self.manifest.sources.values())
        added, loaded, readings = Segments(EXECUTIONS), 0, []
        for rows in executions:
            # One row may tell that a statement began, and another, now or in a later load, that it failed.
            distinct = (
                placed(rows, everywhere)
                .with_columns(pl.col("failed").any().over("execution"))
                .unique("execution", keep="first", maintain_order=True)
            )
            held = _copies_of(distinct, pl.concat([self._store.executions([source]), added.lazy()]))
            unheld = distinct.join(held, ["execution", "failed"], "anti", maintain_order="left")
            unheld = unheld.join(held.filter("failed"), "execution", "anti", maintain_order="left")
            new = unheld.join(pl.concat([held, _copies_of(unheld, everywhere)]), "execution", "anti")
            added.add(unheld)
            readings.append(new.filter(IS_COUNTER))
            loaded += len(new)
        if not added:
            return 0
        notes += counter_notes(pl.concat(readings), everywhere)
        had = self._store.statements([source]).select("statement").collect()["statement"]
        if statements := set(added.lazy().select("statement").unique().collect()["statement"]) - set(had):
            self._store.append(source.statements, "statements", self._statements.frame(statements))
        self._store.append(source.executions, "executions", added.lazy())
        first = added.lazy().select(pl.col("day").min()).collect().item()
        source.first_day = min(first, source.first_day or first)
        return loaded

    def _add_events(self, source: Source, events: pl.DataFrame) -> int:
        """Returns how many no source had."""
        if events.is_empty():
            return 0

        def not_in(sources: Iterable[Source], rows: pl.DataFrame) -> pl.DataFrame:
            held = (
                self._store.lineage(sources)
                .select("event")
                .filter(pl.col("event").is_in(rows["event"].implode()))
            )
            return rows.join(held.collect(), on="event", how="anti", maintain_order="left")

        added = not_in([source], events.unique("event", maintain_order=True))
        new = not_in(self.manifest.sources.values(), added)
        if len(added):
            self._store.append(source.lineage, "lineage", added)
        return len(new)

    def _continued(self, earlier: Load, load: Load) -> Load:
        """A topic's messages are not read again, so its counts and rejects add up."""
        counts = ("read", "loaded", "duplicates", "rejected", "skipped")
        totals = {count: getattr(earlier, count) + getattr(load, count) for count in counts}
        rejects = earlier.rejects or load.rejects
        if earlier.rejects and load.rejects:
            both = self._store.scan([earlier.rejects, load.rejects], REJECTS).collect()
            rejects = self._store.write("rejects", both)
        return load.model_copy(update={**totals, "rejects": rejects})

    def _account(self, one: Prepared, loaded: int) -> Load:
        rejects = sorted(
            (reject.file or one.location, reject.line, reject.reason) for reject in one.output.rejects
        )
        return Load(
            kind=one.output.kind,
            at=datetime.now(UTC),
            read=one.accepted + len(rejects),
            loaded=loaded,
            duplicates=one.accepted - loaded,
            rejected=len(rejects),
            skipped=one.output.skipped,
            rejects=self._store.write("rejects", pl.DataFrame(rejects, REJECTS, orient="row"))
            if rejects
            else None,
            stamp=one.stamp,
            offsets=one.output.offsets,
            watermarks=one.output.watermarks,
            prefix=one.prefix,
        )
