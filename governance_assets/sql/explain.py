"""What is understood of some SQL, as plain data for a person or a program. It needs no graph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.dialects import detect_dialect, dialect_named
from governance_assets.sql.ir import spelling_of
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.parse import parse
from governance_assets.sql.relation import Field, flows_of, numbered
from governance_assets.sql.resolve import resolve, status_of
from governance_assets.sql.usage import Gap, Temporary, Usage


def explain(
    sql: str, dialect: str | None = None, schema: Mapping[str, Sequence[str]] | None = None
) -> dict[str, Any]:
    """With no dialect, it is detected. An unknown one raises GovernanceError."""
    dialect = dialect_named(dialect) if dialect else detect_dialect([sql])
    parsed, context = parse(sql, dialect, pivot_values=True), Context(dialect)
    catalogue = Catalogue(_listed(schema or {}, dialect), ((name, context) for name in parsed.tables))
    usage = resolve(parsed, catalogue, context)
    # A temporary table that nothing reads is where the text's work ends, so it is shown.
    ends = [
        one for one in usage.temporaries if not one.was_read and (one.upstream or len(parsed.statements) == 1)
    ]
    steps: dict[tuple[str, str], dict[str, None]] = {}
    for source, target, expression in _lineage(usage, ends):
        steps.setdefault((source, target), {})[expression] = None
    status, error = status_of(parsed, replace(usage, gaps=(*usage.gaps, *_gaps(ends))))
    return {
        "reads": [str(table) for table in usage.reads],
        "writes": [str(table) for table in (*usage.writes, *(one.name for one in ends))],
        "lineage": [{"from": a, "to": b, "expression": "; ".join(texts)} for (a, b), texts in steps.items()],
        "error": error,
        "status": status,
        "joins": [[str(join.left), str(join.right)] for join in usage.joins],
        "ambiguous": list(usage.ambiguous),
        "dialect": dialect,
    }


def _listed(schema: Mapping[str, Sequence[str]], dialect: str) -> dict[TableName, list[ColumnName]]:
    tables = {TableName.parse(name, dialect): columns for name, columns in schema.items()}
    return {
        table: [_column(table, name, dialect) for name in columns]
        for table, columns in tables.items()
        if table.keys
    }


def _column(table: TableName, name: str, dialect: str) -> ColumnName:
    quoted = len(name) > 2 and name[0] == name[-1] == '"'
    return table.column(name[1:-1] if quoted else name, quoted=quoted, dialect=dialect)


def _lineage(usage: Usage, ends: Sequence[Temporary]) -> Iterator[tuple[str, str, str]]:
    for step in usage.lineage:
        yield str(step.source), str(step.target), step.expression
    for temporary in ends:
        for field in numbered(temporary.relation):
            if isinstance(field, Field):
                target = f"{temporary.name}.{spelling_of(field.name)}"
                yield from (
                    (str(flow.source), target, flow.expression) for flow in field.flows if not flow.gap
                )


def _gaps(ends: Sequence[Temporary]) -> Iterator[Gap]:
    return (Gap(flow.gap, one.name) for one in ends for flow in flows_of(one.relation) if flow.gap)
