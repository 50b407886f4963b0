"""The graph's lineage as OpenLineage events: a run event for each run, a job event for all else."""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import polars as pl

from governance_assets.catalog.lineage.executions import DAWN, SpecRecord
from governance_assets.graph.model import Edge, ReadModel
from governance_assets.graph.rules.written_back import INHERITED
from governance_assets.graph.schema import EdgeType
from governance_assets.ingest.connectors.events.addresses import dialect_of
from governance_assets.ingest.store.connector_output import tag_named

Json = dict[str, Any]
_PRODUCER = "urn:governance-assets"
_OWN = "governance-assets"
"""The namespace of the specs, and of their tables, labels and edge types."""
_ADDRESS = re.compile(r"(.*?://[^/]*|[^/]*)/(.+)")
_SPEC = "https://openlineage.io/spec"
_FACETS = {
    "columnLineage": ("1-2-0", "ColumnLineageDatasetFacet"),
    "nominalTime": ("1-0-1", "NominalTimeRunFacet"),
    "ownership": ("1-0-1", "OwnershipDatasetFacet"),
    "tags": ("1-0-0", "TagsDatasetFacet"),
    "schema": ("1-2-0", "SchemaDatasetFacet"),
    "sql": ("1-1-0", "SQLJobFacet"),
    "outputStatistics": ("1-0-2", "OutputStatisticsOutputDatasetFacet"),
}
_VERBS: tuple[EdgeType, ...] = ("READS", "WRITES")
_MARKS = {"tags": "TAGGED", "ownership": "OWNED_BY"}
_STATISTICS = {"rows": "rowCount", "bytes": "size", "files": "fileCount"}


def lineage_events(
    model: ReadModel, since: int, namespace: str, spec_runs: Iterable[SpecRecord] = ()
) -> Iterator[Json]:
    """Those of what changed after `since`: runs, jobs, queries, tags and owners. Then the specs'."""
    if since < model.position:
        yield from _journalled(model, since, namespace)
    # A spec's run has no position, so it goes by its time. One may be sent twice, and none is missed.
    start = datetime.fromisoformat(model.change_set(since).time) if since else DAWN
    yield from (_spec_event(run) for run in sorted(spec_runs, key=lambda run: run.at) if run.at > start)


def _spec_event(run: SpecRecord) -> Json:
    def datasets(uids: Iterable[str]) -> list[Json]:
        return [
            _file(uid.removeprefix("file:")) if uid.startswith("file:") else {"namespace": _OWN, "name": uid}
            for uid in uids
        ]

    # Several specs and days can share a run's id, and in OpenLineage a run has one job.
    id = uuid.uuid5(uuid.NAMESPACE_URL, f"run:{run.run}/{run.spec}/{run.partition}")
    day = datetime.fromisoformat(run.partition).replace(tzinfo=UTC)
    return _event(
        "RunEvent",
        run.at.isoformat(),
        eventType="COMPLETE",
        run={"runId": str(id), "facets": _facets(nominalTime={"nominalStartTime": day.isoformat()})},
        job={"namespace": _OWN, "name": run.spec},
        inputs=datasets(run.reads),
        outputs=datasets([f"spec:{run.spec}", *run.writes]),
    )


def _file(address: str) -> Json:
    found = _ADDRESS.fullmatch(address)
    if found and found[1]:
        return {"namespace": found[1], "name": found[2]}
    return {"namespace": "file", "name": address}


def _journalled(model: ReadModel, since: int, namespace: str) -> Iterator[Json]:
    lineage = _Lineage(model, namespace)
    changes = model.changes(since).table.filter(
        pl.col("label").is_in(["Run", "DERIVED_FROM", "READS", "WRITES"])
    )
    via = pl.col("key").replace("", None).str.json_path_match("$.via").replace("", None)
    touched = set(changes.select(pl.coalesce(via, "uid").unique()).collect().to_series())
    now = datetime.fromisoformat(model.change_set(model.position).time)
    runs = [run for run in lineage.model.labelled("Run") if run in touched and lineage.job_of(run)]
    for run in sorted(runs, key=lambda run: _time(lineage.model.properties(run).get("at"), now)):
        yield from lineage.run_events(run, now)
    told = set(map(lineage.job_of, runs))
    for step, edges in sorted(lineage.steps.items()):
        if step not in told and (step in touched or any(edge.source in touched for edge in edges)):
            yield lineage.job_event(step, now)
    marks = model.changes(since).table.filter(pl.col("label").is_in(_MARKS.values()))
    changed: dict[str, set[str]] = defaultdict(set)
    for uid, type in marks.select("uid", "label").unique().collect().iter_rows():
        changed[lineage.dataset_of(uid)].add(type)
    yield from (lineage.dataset_event(uid, changed[uid], now) for uid in sorted(changed) if uid)


def _time(value: Any, otherwise: datetime) -> str:
    return (value if isinstance(value, datetime) else otherwise).isoformat()


def _facets(**contents: Json | None) -> Json:
    def stamped(name: str, content: Json) -> Json:
        version, schema = _FACETS[name]
        url = f"{_SPEC}/facets/{version}/{schema}.json#/$defs/{schema}"
        return {"_producer": _PRODUCER, "_schemaURL": url, **content}

    return {name: stamped(name, content) for name, content in contents.items() if content}


def _event(kind: str, time: str, **content: Any) -> Json:
    url = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/{kind}"
    return {"eventTime": time, "producer": _PRODUCER, "schemaURL": url, **content}


class _Lineage:
    def __init__(self, model: ReadModel, namespace: str) -> None:
        self.model, self._namespace = model, namespace
        self.steps: dict[str, list[Edge]] = defaultdict(list)
        """Derivations by their query or job. Those with neither go by the dataset that they fill."""
        for edge in model.all_edges("DERIVED_FROM"):
            if (target := self.dataset_of(edge.source)) and self.dataset_of(edge.target):
                self.steps[str(edge.properties.get("via") or target)].append(edge)

    def job_of(self, run: str) -> str | None:
        return next(
            (uid for uid in self.model.targets(run, "PART_OF") if self.model.label(uid) == "Job"), None
        )

    def run_events(self, uid: str, now: datetime) -> Iterator[Json]:
        run, job = self.model.properties(uid), self.job_of(uid) or ""
        try:
            id = uuid.UUID(self.model.short_name(uid))
        except ValueError:
            id = uuid.uuid5(uuid.NAMESPACE_URL, uid)
        inputs, outputs = (
            {target: said for target, said in self.model.out(uid, verb) if self.dataset_of(target) == target}
            for verb in _VERBS
        )
        same = {"run": {"runId": str(id)}, "job": self._job(job)}
        if run.get("started_at"):
            yield _event("RunEvent", _time(run["started_at"], now), eventType="START", **same)
        edges = [edge for edge in self.steps.get(job, ()) if self.dataset_of(edge.target) in inputs]
        state = run["state"] if run.get("state") in ("COMPLETE", "FAIL", "ABORT", "RUNNING") else "OTHER"
        flow = self._flow(set(inputs), outputs, edges)
        yield _event("RunEvent", _time(run.get("at"), now), eventType=state, **same, **flow)

    def job_event(self, step: str, now: datetime) -> Json:
        edges = self.steps[step]
        inputs = {self.dataset_of(edge.target) for edge in edges}
        flow = self._flow(inputs, {self.dataset_of(edge.source): {} for edge in edges}, edges)
        return _event("JobEvent", now.isoformat(), job=self._job(step), **flow)

    def dataset_event(self, uid: str, changed: set[str], now: datetime) -> Json:
        """A facet replaces the last of its name, so an empty one takes back what has gone."""
        emptied: Json = {"tags": {"tags": []}, "ownership": {"owners": []}}
        facets = {name: empty for name, empty in emptied.items() if _MARKS[name] in changed} | self._marks(
            uid
        )
        dataset = self._named(uid) | {"facets": _facets(schema=self._schema(uid), **facets)}
        return _event("DatasetEvent", now.isoformat(), dataset=dataset)

    def _marks(self, dataset: str) -> dict[str, Any]:
        """The facets for its tags, its columns' tags, and its owners."""
        model, tags = self.model, []
        for uid in (dataset, *model.parts(dataset, "Column")):
            for tag, said in model.out(uid, "TAGGED"):
                key, _, value = (name := model.short_name(tag)).partition(":")
                is_pair = key and tag_named(key, value) == name
                tags.append(
                    ({"key": key, "value": value or "true"} if is_pair else {"key": name, "value": "true"})
                    | {"source": INHERITED if said.get("inherited") else "governance"}
                    | ({} if uid == dataset else {"field": model.short_name(uid)})
                )
        owners = [
            {"name": model.short_name(uid)} | ({"type": INHERITED} if said.get("inherited") else {})
            for uid, said in model.out(dataset, "OWNED_BY")
        ]
        return ({"tags": {"tags": tags}} if tags else {}) | (
            {"ownership": {"owners": owners}} if owners else {}
        )

    def _job(self, uid: str) -> Json:
        node, label = self.model.properties(uid), self.model.label(uid)
        name = self.model.short_name(uid) if label == "Job" else uid
        sql = {"query": str(node["text"])} if label == "Query" and node.get("text") else None
        return {
            "namespace": str(node.get("namespace") or self._namespace),
            "name": name,
            "facets": _facets(sql=sql),
        }

    def _flow(self, inputs: set[str], outputs: dict[str, Json], edges: list[Edge]) -> Json:
        def output(uid: str, said: Json) -> Json:
            facets = _facets(
                schema=self._schema(uid), columnLineage=self._columns(uid, edges), **self._marks(uid)
            )
            counts = {
                theirs: said[ours] for ours, theirs in _STATISTICS.items() if type(said.get(ours)) is int
            }
            return self._named(uid) | {"facets": facets, "outputFacets": _facets(outputStatistics=counts)}

        return {
            "inputs": [
                self._named(uid) | {"facets": _facets(schema=self._schema(uid), **self._marks(uid))}
                for uid in sorted(inputs)
            ],
            "outputs": [output(*item) for item in sorted(outputs.items())],
        }

    def _schema(self, dataset: str) -> Json | None:
        parts = [self.model.properties(uid) for uid in self.model.sources(dataset, "PART_OF")]
        listed = sorted((p for p in parts if type(p.get("position")) is int), key=lambda p: p["position"])
        fields = [{key: str(p[key]) for key in ("name", "type", "description") if key in p} for p in listed]
        return {"fields": fields} if fields else None

    def _columns(self, dataset: str, edges: list[Edge]) -> Json | None:
        fields: Json = {}
        for edge in edges:
            of_columns = self.model.label(edge.source) == self.model.label(edge.target) == "Column"
            if of_columns and self.dataset_of(edge.source) == dataset:
                source = self._named(self.dataset_of(edge.target)) | {
                    "field": self.model.short_name(edge.target)
                }
                field = fields.setdefault(self.model.short_name(edge.source), {"inputFields": []})
                field["inputFields"].append(source | {"transformations": _transformations(edge.properties)})
        return {"fields": fields} if fields else None

    def dataset_of(self, uid: str) -> str:
        """Empty for what is neither a dataset nor a column of one."""
        holders = self.model.targets(uid, "PART_OF") if self.model.label(uid) == "Column" else [uid]
        return next((one for one in holders if self.model.label(one) in ("Table", "File")), "")

    def _named(self, uid: str) -> Json:
        name = self.model.short_name(uid)
        if self.model.label(uid) != "Table":
            return _file(name)
        found = _ADDRESS.fullmatch(str(self.model.properties(uid).get("address", "")))
        return {"namespace": found[1] if found and dialect_of(found[1]) else self._namespace, "name": name}


def _transformations(said: Json) -> list[Json]:
    copied = said.get("paths") == [""]
    kinds = said.get("transformations") or ["DIRECT/IDENTITY" if copied else "DIRECT/TRANSFORMATION"]
    described = {"description": str(said["expression"])} if said.get("expression") else {}
    return [
        dict(zip(("type", "subtype"), str(kind).split("/"), strict=False))
        | described
        | ({"masking": said["masking"]} if isinstance(said.get("masking"), bool) else {})
        for kind in kinds
    ]
