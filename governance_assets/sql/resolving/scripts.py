"""Resolves what only scripts have: variables, and statements that are understood in part."""

from dataclasses import replace

from governance_assets.sql.ir import Assign, Partial
from governance_assets.sql.relation import (
    Field,
    Relation,
    gap,
    is_open,
    joined,
    loose,
    mapped,
    positions,
    struct_of,
    widened,
)
from governance_assets.sql.resolving.scope import Scope
from governance_assets.sql.resolving.values import Resolver
from governance_assets.sql.usage import Gap, Temporary


def assign(ir: Assign, scope: Scope, resolver: Resolver) -> Relation:
    """A variable keeps all that it was ever given, since it is not known which branches run."""
    variables = resolver.found.variables
    keys = [loose(name) for name in ir.names]
    if ir.query is None and ir.as_row:
        variables.update((key, Field(name)) for key, name in zip(keys, ir.names, strict=True))
        return ()
    # In `SELECT email INTO email`, the first is the column.
    empty = {key: variables.pop(key) for key in keys if key in variables and not variables[key].flows}
    rows = () if ir.query is None else resolver.rows(ir.query, scope)
    variables |= empty
    if len(keys) > 1 and len(rows) == 1 and isinstance(rows[0], Field):
        rows = rows[0].members or rows * len(keys)
    is_row = ir.as_row or (len(keys) == 1 and (len(rows) > 1 or is_open(rows)))
    values = [struct_of(rows)] * len(keys) if is_row else positions(rows, len(keys))
    for name, key, value in zip(ir.names, keys, values, strict=True):
        variables[key] = joined(name, (variables.get(key), value))
    return ()


def partial(ir: Partial, scope: Scope, resolver: Resolver) -> Relation:
    """Whatever the statement writes may come from all that it reads, and from more."""
    found = resolver.found
    earlier, found.writes, temporaries = found.writes, {}, dict(found.temporaries)
    known_gaps, variables = dict(found.gaps), dict(found.variables)
    rows = () if ir.query is None else resolver.rows(ir.query, scope)
    lost = tuple(gap(ir.reason, table) for table in found.upstream) or (gap(ir.reason),)
    # This reason is the cause of the others.
    found.gaps = {one if one in known_gaps else replace(one, reason=ir.reason): None for one in found.gaps}
    for table in found.writes:
        for flow in lost:
            found.gap(table, flow)
    for key, one in found.temporaries.items():
        if one.relation != (temporaries[key].relation if key in temporaries else None):
            found.keep(Temporary(one.name, widened(Field("", (), one.relation), lost).members, one.upstream))
    for key, value in found.variables.items():
        found.variables[key] = value if value is variables.get(key) else widened(value, lost)
    if ir.may_write and not found.writes:
        found.gaps.update(
            (Gap(ir.reason, None, f.source if f.source.table.keys else None, (), ir.routine), None)
            for f in lost
        )
    found.writes = earlier | found.writes
    found.lost = lost
    return mapped(Field("", (), rows), lambda flow: flow._replace(gap=flow.gap and ir.reason)).members
