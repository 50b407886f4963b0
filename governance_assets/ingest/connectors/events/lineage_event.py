"""One OpenLineage event, reduced to what is kept of it."""

import json
import re
from collections.abc import Iterator
from dataclasses import astuple
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from governance_assets.ingest.connectors.connector import Options, without_secrets
from governance_assets.ingest.connectors.events.addresses import dialect_of
from governance_assets.ingest.connectors.events.datasets import Datasets, facets_of, owners_of, tags_of
from governance_assets.ingest.connectors.events.json_access import (
    Invalid,
    inside,
    members,
    moment,
    numbers,
    objects,
    storable,
    text,
)
from governance_assets.ingest.connectors.sql_detection import looks_like_sql
from governance_assets.ingest.files.limits import MAX_CELL
from governance_assets.ingest.store.events import STATES, Event, Job, Run, Sql
from governance_assets.sql.catalogue import Context
from governance_assets.sql.parse import parse
from governance_assets.sql.shape import shape

_USERS = (
    ("spark_applicationDetails", "userName"),
    ("airflow", "dagRun", "triggering_user_name"),
    ("airflowDagRun", "dagRun", "triggering_user_name"),
    ("airflow", "task", "run_as_user"),
    ("user", "name"),
)
# The rest of an error's message often quotes the data that caused it.
_ERROR_CLASS = re.compile(r"\b[A-Za-z][\w.]{0,200}(?:Error|Exception)\b")

_SECRET = (
    r"passw|passphrase|pwd|secret|token|credential|auth|signature|jaas|(api|access|private|account).?key"
)
_SECRET_KEY = re.compile(rf"{_SECRET}|(\b|_)(pass|key|sas)$", re.IGNORECASE)
_SECRET_INSIDE = re.compile(
    rf"(?:{_SECRET})[\w.\"'-]{{0,40}}\s*[=:\s]|\bBearer\s|\w/[^\s/@]+@", re.IGNORECASE
)
_URL = re.compile(r"\b[\w+]{1,30}://\S+")
_MOST_SETTINGS, _LONGEST_VALUE, _DEEPEST = 500, 1_000, 6


def is_lineage_event(value: Any) -> bool:
    return isinstance(value, dict) and (
        (isinstance(value.get("run"), dict) and "runId" in value["run"])
        or ("eventTime" in value and any("name" in members(value, key) for key in ("job", "dataset")))
    )


def lineage_event(value: Any, options: Options) -> Event:
    """Raises `Invalid` for a fault in what the standard requires. A malformed facet is passed over."""
    if not isinstance(value, dict):
        raise Invalid("the event is not a JSON object")
    if not (at := moment(value.get("eventTime"), options.timezone)):
        raise Invalid("`eventTime` must be a time such as 2024-03-01T09:30:00Z")
    datasets = Datasets(at, options, _outermost_job(value))
    if not value.get("job") and not value.get("run") and value.get("dataset"):
        datasets.add(value["dataset"])
        return Event(at=at, datasets=datasets.found, flows=datasets.flows)
    if not (job := _job(value.get("job"))):
        raise Invalid("the event has no `job` with a `namespace` and a `name`, and no `dataset`")
    inputs, outputs = (datasets.accesses(value, side) for side in ("inputs", "outputs"))
    facets = facets_of(value["job"])
    for entry in objects(facets, "lineage", "entries"):
        if entry.get("type") == "DATASET":
            datasets.add_flows(datasets.add(entry), entry)
    query = text(facets, "sql", "query", longest=MAX_CELL)
    return Event(
        at=at,
        job=job,
        run=None if value.get("run") is None else _run(value),
        sql=_sql(query, _context(facets, datasets, options)) if query else None,
        datasets=datasets.found,
        inputs=inputs,
        outputs=outputs,
        flows=datasets.flows,
    )


def _outermost_job(event: dict[str, Any]) -> str:
    """The tasks of one parent may hand data to each other in memory."""
    job = members(event, "run", "facets", "parent", "job") or members(event, "job")
    namespace, name = (text(job, key) or "" for key in ("namespace", "name"))
    return f"{quote(without_secrets(namespace) if '://' in namespace else namespace, safe='')}/{quote(name)}"


def _job(value: Any) -> Job | None:
    namespace, name, facets = text(value, "namespace"), text(value, "name"), facets_of(value)
    if not namespace or not name:
        return None
    code = text(facets, "sourceCodeLocation", "url")
    properties = {
        "description": text(facets, "documentation", "description"),
        "integration": text(facets, "jobType", "integration"),
        "kind": text(facets, "jobType", "jobType"),
        "processing": text(facets, "jobType", "processingType"),
        "code": code and without_secrets(code),
    }
    return Job(
        namespace=without_secrets(namespace) if "://" in namespace else namespace,
        name=name,
        properties={key: found for key, found in properties.items() if found},
        tags=[tag for tag, _ in tags_of(facets)],
        owners=owners_of(facets),
    )


def _run(event: dict[str, Any]) -> Run:
    if not (id := text(event, "run", "runId")):
        raise Invalid("the event's `run` has no `runId`")
    if (state := (text(event, "eventType") or "OTHER").upper()) not in STATES:
        raise Invalid(f"`eventType` must be one of {', '.join(STATES)}")
    facets = facets_of(event["run"])
    error = _ERROR_CLASS.search(text(facets, "errorMessage", "message") or "")
    engine = (text(facets, "processing_engine", key) for key in ("name", "version"))
    properties = {
        "user": next(filter(None, (text(facets, *keys) for keys in _USERS)), None),
        "engine": " ".join(filter(None, engine)),
        "external_query": text(facets, "externalQuery", "externalQueryId"),
        "code_version": text(event, "job", "facets", "sourceCodeLocation", "version"),
        "error": error and error[0],
    }
    parent = facets.get("parent") or facets.get("parentRun")
    measured = (members(facet) for name, facet in facets.items() if re.search("(?i)metric|statistic", name))
    return Run(
        id=id,
        state=state,
        properties={key: found for key, found in properties.items() if found},
        nominal_start=moment(inside(facets, "nominalTime", "nominalStartTime")),
        nominal_end=moment(inside(facets, "nominalTime", "nominalEndTime")),
        configuration=configuration_of(facets),
        metrics={name: number for facet in measured for name, number in numbers(facet).items()},
        parent=text(parent, "run", "runId"),
        parent_job=_job(inside(parent, "job")),
    )


def _context(facets: dict[str, Any], datasets: Datasets, options: Options) -> Context:
    """The facet does not say where its SQL ran, but the event's tables do when they all lie together."""
    hints = (
        text(facets, "sql", "dialect"),
        *datasets.tables.values(),
        text(facets, "jobType", "integration"),
    )
    given = options.context(next(filter(None, (dialect_of(hint or "") for hint in hints)), ""))
    places = {("", "", *table.parts[:-1])[-2:] for table in datasets.tables}
    database, schema = (
        names.pop() if len(names) == 1 else "" for names in ({p[i] for p in places} for i in (0, 1))
    )
    return Context(given.dialect, given.database or database, given.schema or schema)


@lru_cache(maxsize=4096)
def _sql(query: str, context: Context) -> Sql | None:
    shaped, parsed = shape(query, context.dialect), parse(query, context.dialect)
    if not shaped.text or not parsed.is_sql:
        return None
    return Sql(
        text=shaped.text, fingerprint=shaped.fingerprint, parsed=parsed.to_json(), context=astuple(context)
    )


def configuration_of(facets: dict[str, Any]) -> dict[str, str]:
    """Without the secrets that schedulers send along. Environment variables are left out whole."""
    given = {
        **members(facets, "spark_properties", "properties"),
        **members(facets, "airflow", "dagRun", "conf"),
        **members(facets, "airflowDagRun", "dagRun", "conf"),
    }
    for pair in (*objects(facets, "executionParameters", "parameters"), *objects(facets, "tags", "tags")):
        if key := text(pair, "key"):
            given[key] = pair.get("value")
    settings = sorted(_flattened(given, "", 0), key=lambda setting: setting[0])[:_MOST_SETTINGS]
    return {storable(key)[:_LONGEST_VALUE]: _harmless(key, value) for key, value in settings}


def _flattened(settings: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
        elif value is not None:
            yield prefix + key, value


def _harmless(key: str, value: Any) -> str:
    words = storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    if _SECRET_KEY.search(key):
        return "***"
    if looks_like_sql(words):
        return shape(words).text[:_LONGEST_VALUE]
    words = _URL.sub(lambda url: without_secrets(url[0]), words)[:_LONGEST_VALUE]
    return "***" if _SECRET_INSIDE.search(words) else words
