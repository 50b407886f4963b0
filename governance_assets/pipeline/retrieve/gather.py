"""Runs a spec's queries, casts their tables to the declared schemas, and combines them."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import reduce
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.cypher_text import is_ordered, on_managed_nodes, parameters_used
from governance_assets.graph.rules.builtin_tables import builtin_table
from governance_assets.ingest.files.frame import read_frame
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.retrieve.config import Query, Retrieve, files_of
from governance_assets.pipeline.retrieve.http_json import fetch
from governance_assets.pipeline.stages.python import call_function
from governance_assets.pipeline.stages.registry import apply_stages, errors_at
from governance_assets.pipeline.stages.stage import StageContext

OtherTable = Callable[[str, str], pl.DataFrame]
"""Gives a table of another spec, for the same day."""

_AT_ONCE, _HTTP_SECONDS = 4, 60
_TYPES: dict[str, tuple[pl.DataType, Callable[[pl.DataType], bool]]] = {
    "string": (pl.String(), lambda found: found == pl.String),
    "integer": (pl.Int64(), lambda found: found.is_integer()),
    "float": (pl.Float64(), lambda found: found.is_numeric()),
    "boolean": (pl.Boolean(), lambda found: found == pl.Boolean),
    "date": (pl.Date(), lambda found: found == pl.Date),
    "datetime": (pl.Datetime("us", "UTC"), lambda found: found == pl.Datetime),
    "list": (pl.List(pl.String), lambda found: found == pl.List),
}


def read_cypher(
    graph: ContextGraph, query: str, parameters: Mapping[str, Any], timeout: float | None = None
) -> pl.DataFrame:
    used = parameters_used(query)
    for name in sorted(used - parameters.keys()):
        raise GovernanceError(f"there is no parameter `${name}`.{did_you_mean(name, parameters)}")
    table = graph.read(query, {name: parameters[name] for name in used}, timeout).frame()
    if is_ordered(query) or len(table) < 2:
        return table
    # Servers return rows in any order, and the same input must give the same result.
    keys = sorted(table.columns, key=lambda name: table[name].dtype.is_nested())
    return table[table.select(pl.arg_sort_by([table[name] for name in keys])).to_series()]


def gather(
    spec: Retrieve, graph: ContextGraph, other_table: OtherTable, context: StageContext
) -> dict[str, pl.DataFrame]:
    """Each query's table by its name, and `retrieved`."""
    is_narrowed = spec.managed_only and graph.has_other_nodes()

    def read(name: str) -> pl.DataFrame:
        query = spec.queries[name]
        if query.cypher and is_narrowed:
            query = query.model_copy(update={"cypher": on_managed_nodes(query.cypher)})
        with errors_at(f"retrieve.queries.{name}"):
            table = _read(query, graph, other_table, context)
            return conform(table, query.declared, guessed=bool(query.file or query.http))

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        tables = dict(zip(spec.queries, pool.map(read, spec.queries), strict=True))
    context = replace(context, tables=tables)
    for name, query in spec.queries.items():
        where = f"retrieve.queries.{name}"
        context.trace(where, tables[name])
        if query.script:
            with errors_at(f"{where}.script"):
                tables[name] = call_function(query.script, tables[name], context)
            context.trace(f"{where}.script", tables[name])
        tables[name] = apply_stages(query.stages, tables[name], context, f"{where}.stages")
    parts = {name: tables[name] for name in spec.combined}
    table = parts[spec.combined[0]]
    if len(parts) > 1:
        with errors_at("retrieve.combine"):
            table = _union(parts) if spec.combine == "union" else _join(parts, spec)
        context.trace(f"retrieve.combine {spec.combine}", table)
    return tables | {"retrieved": apply_stages(spec.stages, table, context, "retrieve.stages")}


def _read(query: Query, graph: ContextGraph, other_table: OtherTable, context: StageContext) -> pl.DataFrame:
    if query.cypher:
        return read_cypher(graph, query.cypher, context.parameters, query.timeout)
    if query.builtin:
        return builtin_table(context.model(), query.builtin)
    if query.http:
        return fetch(query.http, query.timeout or _HTTP_SECONDS)
    if query.file:
        files = files_of(query.file, context.folder)
        return _union(
            {str(file): read_frame(file, query.format, query.date_order, query.encoding) for file in files}
        )
    return other_table(query.spec or "", query.table)


def _union(parts: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    (first, head), *rest = parts.items()
    for name, table in rest:
        for field in sorted(set(head.columns) ^ set(table.columns)):
            has, lacks = (first, name) if field in head.columns else (name, first)
            raise GovernanceError(
                f"`{has}` has a column `{field}`, which `{lacks}` lacks. A union needs both."
            )
    return pl.concat([table.select(head.columns) for table in parts.values()], how="vertical_relaxed")


def _join(parts: Mapping[str, pl.DataFrame], spec: Retrieve) -> pl.DataFrame:
    owners: dict[str, str] = {}
    for name, table in parts.items():
        for field in spec.on:
            if field not in table.columns:
                raise GovernanceError(
                    f"`{name}` has no column `{field}`.{did_you_mean(field, table.columns)}"
                )
        for field in table.columns:
            if field not in spec.on and owners.setdefault(field, name) != name:
                raise GovernanceError(f"`{owners[field]}` and `{name}` both have `{field}`. Rename one.")
    # A query that returned no rows has columns of no type.
    types = pl.concat(
        [table.select(spec.on).clear() for table in parts.values()], how="vertical_relaxed"
    ).schema
    return reduce(
        lambda left, right: left.join(right, spec.on, spec.how, coalesce=True, maintain_order="left_right"),
        (table.cast(types) for table in parts.values()),
    )


def conform(table: pl.DataFrame, declared: Mapping[str, str], *, guessed: bool) -> pl.DataFrame:
    """`guessed` says that the types were inferred from text, so that a column of digits may be a string."""
    for name, wanted in declared.items():
        dtype, accepts = _TYPES[wanted]
        # An API that returns no records names no columns either.
        values = column(table, name) if table.width and (len(table) or name in table or not guessed) else None
        if values is None or not values.count():
            values = pl.Series(name, [None] * len(table), dtype)
        elif not accepts(values.dtype) and not (
            guessed and wanted == "string" and not values.dtype.is_nested()
        ):
            found = next((word for word, (_, fits) in _TYPES.items() if fits(values.dtype)), values.dtype)
            raise GovernanceError(
                f"column `{name}` is declared as {wanted}, but holds {found} values. "
                "Correct the schema, or convert the column."
            )
        elif wanted != "list":
            values = values.cast(dtype)
        table = table.with_columns(values)
    return table
