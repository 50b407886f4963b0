"""Resolves a parsed statement's names against a catalogue, for what it reads, writes and derives."""

from collections.abc import Sequence
from dataclasses import replace

from governance_assets.sql.catalogue import NOWHERE, Catalogue, Context
from governance_assets.sql.ir import (
    OUTSIDE,
    Assign,
    Change,
    Fill,
    Partial,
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
from governance_assets.sql.parse import Parsed, Status
from governance_assets.sql.relation import ANY, Field, Flow, Relation, UnknownColumns, gap, numbered, renamed
from governance_assets.sql.resolving import scripts, selects, writes
from governance_assets.sql.resolving.scope import Scope
from governance_assets.sql.resolving.targets import define, note_unfilled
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
            found.take(rows)
            for item in rows:
                if isinstance(item, Field):
                    found.derive(spelling_of(item.name), item)
                for flow in item.everything() if isinstance(item, UnknownColumns) else ():
                    found.gap(ANY, flow._replace(gap=flow.gap or "the names of some columns are not known"))
    return found.usage()


def status_of(parsed: Parsed, usage: Usage) -> tuple[Status, str | None]:
    """A statement is `whole` only if the sources of all its outputs are known. Else it has a reason."""
    # A file is a source that is known, though the graph has no node for it.
    reasons = sorted({gap.reason for gap in usage.gaps} - {OUTSIDE})
    if parsed.status != "whole" or not reasons:
        return parsed.status, parsed.error
    return "partial", "; ".join(reasons[:3])


def resolve_definition(
    parsed: Parsed,
    table: TableName,
    columns: Sequence[ColumnName],
    catalogue: Catalogue,
    context: Context = NOWHERE,
) -> Usage:
    """The last query's outputs become the columns of `table`, unless the script writes that table itself.

    `columns` renames them by position.
    """
    found = UsageBuilder(
        catalogue, replace(context, dialect=context.dialect or parsed.dialect), NO_TEMPORARIES
    )
    found.defined = table
    rows: Relation = (UnknownColumns(flows=(gap(parsed.error or "its script has no query"),)),)
    upstream: dict[TableName, None] = {}
    lost: tuple[Flow, ...] = ()
    for ir in parsed.statements:
        if given := _run(ir, found):
            rows, upstream, lost = given, found.upstream, found.lost
    if table not in found.writes and (upstream or not found.writes):
        rows = renamed(rows, [c.key if c.key.startswith('"') else c.name for c in columns])
        found.upstream, found.outputs = upstream, _names(numbered(rows))
        define(table, rows, found, creates=not lost)
        for flow in lost:
            found.gap(table, flow)
    elif table in found.writes:
        note_unfilled(table, found)
    return found.usage()


def _run(ir: Query, found: UsageBuilder) -> Relation:
    found.upstream, found.lost = {}, ()
    resolver, scope = Resolver(found, _rows, selects.project), Scope(variables=found.variables)
    try:
        return resolver.rows(ir, scope)
    except RecursionError:
        for node in nodes_in(ir):
            if isinstance(node, Source) and isinstance(node.relation, Table):
                found.read(node.relation)
        found.ambiguous.add("*")
        rest = ir._replace(query=None) if isinstance(ir, Fill) else None
        scripts.partial(Partial("it is nested too deeply", rest, isinstance(ir, Change)), scope, resolver)
        return (UnknownColumns(flows=found.lost),)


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
    if isinstance(query, Assign):
        return scripts.assign(query, scope, resolver)
    if isinstance(query, Partial):
        return scripts.partial(query, scope, resolver)
    if isinstance(query, Use):
        context = resolver.found.context
        database = spelling_of(query.database) or context.database
        resolver.found.context = replace(context, database=database, schema=spelling_of(query.schema))
        return ()
    found = resolver.found
    before, after = found.upstream, dict(found.upstream)
    for step in query.queries:
        found.upstream = dict(before)
        found.take(resolver.rows(step, scope))
        after |= found.upstream
    found.upstream = after
    return ()


def _names(rows: Relation) -> tuple[str, ...]:
    return tuple(spelling_of(item.name) if isinstance(item, Field) else "*" for item in rows)
