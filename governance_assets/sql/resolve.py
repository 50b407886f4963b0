"""Resolves a parsed statement's names against a catalogue, for what it reads, writes and derives."""

from collections.abc import Sequence
from dataclasses import replace

from governance_assets.sql.catalogue import NOWHERE, Catalogue, Context
from governance_assets.sql.ir import (
    Change,
    Fill,
    Query,
    Select,
    Source,
    Table,
    Union,
    Use,
    With,
    spelling_of,
)
from governance_assets.sql.ir_storage import nodes_in
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.parse import Parsed
from governance_assets.sql.relation import UNKNOWN_COLUMNS, Field, Relation, numbered, renamed
from governance_assets.sql.resolving import selects, writes
from governance_assets.sql.resolving.scope import Scope
from governance_assets.sql.resolving.usage_builder import UsageBuilder
from governance_assets.sql.resolving.values import Resolver
from governance_assets.sql.usage import NO_TEMPORARIES, Temporaries, Usage


def resolve(
    parsed: Parsed,
    catalogue: Catalogue,
    context: Context = NOWHERE,
    temporaries: Temporaries = NO_TEMPORARIES,
) -> Usage:
    """`temporaries` are those that the session's previous statement left."""
    found = UsageBuilder(catalogue, replace(context, dialect=context.dialect or parsed.dialect), temporaries)
    for ir in parsed.statements:
        if rows := numbered(_run(ir, found)):
            found.outputs = _names(rows)
            for field in rows:
                if isinstance(field, Field):
                    found.derive(spelling_of(field.name), field)
    return found.usage()


def resolve_definition(
    parsed: Parsed,
    table: TableName,
    columns: Sequence[ColumnName],
    catalogue: Catalogue,
    context: Context = NOWHERE,
) -> Usage:
    """The last query's outputs become the columns of `table`. `columns` renames them by position."""
    found = UsageBuilder(
        catalogue, replace(context, dialect=context.dialect or parsed.dialect), NO_TEMPORARIES
    )
    rows: Relation = UNKNOWN_COLUMNS
    upstream: dict[TableName, None] = {}
    for ir in parsed.statements:
        if given := _run(ir, found):
            rows, upstream = given, found.upstream
    rows = numbered(renamed(rows, [c.key if c.key.startswith('"') else c.name for c in columns]))
    found.upstream, found.outputs = upstream, _names(rows)
    writes.define(table, rows, found)
    return found.usage()


def _run(ir: Query, found: UsageBuilder) -> Relation:
    found.upstream = {}
    try:
        return Resolver(found, _rows).rows(ir, Scope())
    except RecursionError:
        for node in nodes_in(ir):
            if isinstance(node, Source) and isinstance(node.relation, Table):
                found.read(node.relation)
        found.ambiguous.add("*")
        if isinstance(ir, Fill):
            writes.fill(ir._replace(query=None), Scope(), Resolver(found, _rows))
        return UNKNOWN_COLUMNS


def _rows(query: Query, scope: Scope, resolver: Resolver) -> Relation:
    if isinstance(query, Select):
        return selects.select(query, scope, resolver)
    if isinstance(query, With):
        return selects.with_ctes(query, scope, resolver)
    if isinstance(query, Union):
        return selects.union(query, scope, resolver)
    if isinstance(query, Fill):
        return writes.fill(query, scope, resolver)
    if isinstance(query, Change):
        return writes.change(query, scope, resolver)
    if isinstance(query, Use):
        context = resolver.found.context
        database = spelling_of(query.database) or context.database
        resolver.found.context = replace(context, database=database, schema=spelling_of(query.schema))
        return ()
    before = resolver.found.upstream
    for step in query.queries:
        resolver.found.upstream = dict(before)
        resolver.rows(step, scope)
    return ()


def _names(rows: Relation) -> tuple[str, ...]:
    return tuple(spelling_of(item.name) if isinstance(item, Field) else "*" for item in rows)
