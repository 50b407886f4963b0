"""Jobs, and the datasets and lineage that their runs report, from the events of all sources."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl

from governance_assets.graph.facts import digest, node_uid
from governance_assets.ingest.resolution.assets import AssetFacts, query_uid
from governance_assets.ingest.resolution.nested_fields import field_pairs
from governance_assets.ingest.resolution.runs import RunHistory, Runs
from governance_assets.ingest.store.events import Dataset, Flow, Job, Sql
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.names import TableName, name_key
from governance_assets.sql.parse import Parsed
from governance_assets.sql.resolve import resolve, resolve_definition

# As in SQL, a column that only picks or arranges rows is referred to, and nothing derives from it.
_CLAUSES = {"FILTER": "where", "JOIN": "join", "GROUP_BY": "group_by", "SORT": "order_by", "WINDOW": "select"}

_GROUPS = ("team", "group", "organization", "department")


class DatasetFacts(AssetFacts):
    """Datasets go by their addresses. Describe them oldest first, so that the latest word stands."""

    def __init__(self, catalogue: Catalogue, tables: Mapping[str, TableName]) -> None:
        super().__init__(catalogue)
        self.tables = {address: catalogue.table(name) for address, name in tables.items()}
        self._uids: dict[tuple[str, str | None], str] = {}
        self._described: dict[str, Dataset] = {}

    def asset(self, address: str, field: str | None = None) -> str:
        """Asserts a dataset, or one of its fields."""
        if (address, field) not in self._uids:
            place = self._of_table if address in self.tables else self._of_file
            self._uids[address, field] = place(address, field)
        return self._uids[address, field]

    def label(self, address: str) -> str:
        return "Table" if address in self.tables else "File"

    def describe(self, address: str, dataset: Dataset) -> None:
        uid = self.asset(address)
        if self._described.get(uid) == dataset:
            return
        self._described[uid] = dataset
        self.node(self.label(address), uid, **dataset.properties, created_at=dataset.created_at)
        self.tag_and_own(uid, dataset.tags, dataset.owners)
        for name, described in dataset.fields.items():
            column = self.node("Column", self.asset(address, name), **described.model_dump(exclude={"tags"}))
            self.tag_and_own(column, described.tags)

    def tag_and_own(self, uid: str, tags: Iterable[str], owners: Iterable[str] = ()) -> None:
        for tag in tags:
            self.edge(uid, "TAGGED", self.named("Tag", tag))
        for owner in owners:
            kind, _, name = owner.partition(":")
            label = "Organization" if name and kind.lower() in _GROUPS else "Person"
            self.edge(uid, "OWNED_BY", self.named(label, name.strip() or kind))

    def _of_table(self, address: str, field: str | None) -> str:
        table = self.tables[address]
        if field is None:
            return self.table(table)
        written = table.column(field)
        return self.column(self.catalogue.column(table, written.key) or written)

    def _of_file(self, address: str, field: str | None) -> str:
        if field is None:
            return self.named("File", address)
        file = node_uid("File", address).partition(":")[2].replace('"', '""')
        uid = self.node(
            "Column", f'column:"{file}".{name_key(field)}', name=field, qualified_name=f"{address}.{field}"
        )
        self.edge(uid, "PART_OF", self.asset(address))
        return uid


@dataclass
class _Derivation:
    """Everything that one job's runs said of one edge. An edge for each run would swamp the graph."""

    first_at: datetime
    last_at: datetime
    runs: dict[str, int] = field(default_factory=dict)
    """How many runs each stands for."""
    transformations: set[tuple[str, str, bool]] = field(default_factory=set)

    def properties(self) -> dict[str, Any]:
        kinds = sorted({kind for kind, _, _ in self.transformations if kind})
        return {
            "first_at": self.first_at,
            "last_at": self.last_at,
            "runs": sum(self.runs.values()),
            "last_run": next(reversed(self.runs), None),
            "expression": "; ".join(sorted({text for _, text, _ in self.transformations if text}))[:20_000]
            or None,
            "transformations": kinds or None,
            "masking": all(masking for _, _, masking in self.transformations)
            if self.transformations
            else None,
        }


def job_uid(job: Job) -> str:
    return node_uid("Job", f"{job.namespace}/{job.name}")


def query_of(sql: Sql, parsed: Parsed, output: str | None) -> str:
    """The query's uid. A plain SELECT whose job has one output is taken to fill it."""
    fills = output and parsed.kind == "select"
    return query_uid(digest(output, sql.fingerprint) if fills else sql.fingerprint, Context(*sql.context))


def job_facts(runs: Runs, catalogue: Catalogue) -> pl.DataFrame:
    facts = _JobFacts(catalogue, runs)
    for history in runs.histories:
        facts.add_run(history)
    for (target, source, via), derivation in facts.derivations.items():
        facts.edge(target, "DERIVED_FROM", source, {"via": via}, **derivation.properties())
    for (job, column), clauses in facts.clauses.items():
        facts.edge(job, "REFERS_TO", column, clauses=sorted(clauses))
    return facts.frame()


class _JobFacts(DatasetFacts):
    def __init__(self, catalogue: Catalogue, runs: Runs) -> None:
        super().__init__(catalogue, runs.tables)
        self._parsed = runs.parsed
        self._fields = runs.fields
        self._queries: dict[tuple[Sql, TableName | None], str] = {}
        self.derivations: dict[tuple[str, str, str], _Derivation] = {}
        self.clauses: dict[tuple[str, str], set[str]] = defaultdict(set)

    def add_run(self, history: RunHistory) -> None:
        jobs = [self._job(event.job) for event in history.events if event.job]
        job = jobs[-1] if jobs else ""
        run = node_uid("Run", history.id) if history.id else ""
        for said in (event.run for event in history.events):
            if said and said.parent_job and (parent := self._job(said.parent_job)) != job:
                self.edge(job, "PART_OF", parent)
        if history.failed:
            return
        for event in history.events:
            for address, dataset in event.datasets.items():
                self.describe(address, dataset)
        self._accesses(history, job, run)
        read, written = (
            [address for verb, address in history.accesses if verb == "READS"],
            set(history.filled),
        )
        flows = [flow for event in history.events for flow in event.flows]
        for flow in flows:
            self._flow(flow, history, job, run)
        # With several outputs, an input feeds only those whose own lineage does not rule it out.
        explained = {flow.target for flow in flows} if len(written) > 1 else set()
        for target in written - explained:
            for source in read:
                self._derive(self.asset(target), self.asset(source), history, job, run)
        filled = self.tables.get(history.sole_output or "")
        for sql in history.statements:
            query = self._query(sql, filled)
            if not run:
                self.edge(job, "RAN", query)

    def _job(self, job: Job) -> str:
        uid = self.node("Job", job_uid(job), name=job.name, namespace=job.namespace, **job.properties)
        self.tag_and_own(uid, job.tags, job.owners)
        return uid

    def _accesses(self, history: RunHistory, job: str, run: str) -> None:
        for (verb, address), properties in history.accesses.items():
            self.edge(job, verb, uid := self.asset(address))
            if verb == "WRITES" and history.state == "COMPLETE":
                last = properties | {"at": history.at, "by": run}
                self._supersede(self.label(address), uid, "written_", last)

    def _supersede(self, label: str, uid: str, prefix: str, values: dict[str, Any]) -> None:
        """An earlier run's row count must not pass for that of a later run which gave none."""
        properties = self._properties[label, uid, "", ""]
        for name in [name for name in properties if name.startswith(prefix)]:
            del properties[name]
        properties |= {prefix + name: value for name, value in values.items()}

    def _flow(self, flow: Flow, history: RunHistory, job: str, run: str) -> None:
        source, target = self.asset(flow.source), self.asset(flow.target)
        self._derive(target, source, history, job, run)
        if flow.source_field is None:
            return
        column = self.asset(flow.source, flow.source_field)
        kind, _, subtype = (flow.transformation or "").partition("/")
        is_copy = subtype in ("", "IDENTITY")
        if flow.target_field is None or (kind == "INDIRECT" and subtype != "CONDITIONAL"):
            if job:
                self.clauses[job, column].add(_CLAUSES.get(subtype, "where"))
            return
        for made, given in field_pairs(
            flow.target_field,
            self._fields[flow.target],
            flow.source_field,
            self._fields[flow.source],
            is_copy,
        ):
            ends = self.asset(flow.target, made), self.asset(flow.source, given)
            if derivation := self._derive(*ends, history, job, run):
                derivation.transformations.add(
                    (flow.transformation or "", flow.expression or "", flow.masking)
                )

    def _derive(
        self, target: str, source: str, history: RunHistory, job: str, run: str
    ) -> _Derivation | None:
        if target == source:
            return None
        derivation = self.derivations.setdefault((target, source, job), _Derivation(history.at, history.at))
        derivation.last_at = history.at
        if run:
            derivation.runs[run] = history.stands_for
        return derivation

    def _query(self, sql: Sql, filled: TableName | None) -> str:
        parsed, context = self._parsed(sql.parsed), Context(*sql.context)
        filled = filled if parsed.kind == "select" else None
        if (sql, filled) not in self._queries:
            uid = query_of(sql, parsed, filled.uid if filled else None)
            if filled:
                usage = resolve_definition(parsed, filled, (), self.catalogue, context)
            else:
                usage = resolve(parsed, self.catalogue, context)
            self.query(uid, sql.text, parsed, context, usage)
            self._queries[sql, filled] = uid
        return self._queries[sql, filled]
