"""Records that rows go into a real table: the lineage of each column and field, and the gaps."""

from collections.abc import Iterator

from governance_assets.sql.ir import spelling_of
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.relation import (
    ANY,
    Field,
    Relation,
    UnknownColumns,
    as_gaps,
    field_of,
    flows_of,
    gap,
    is_open,
    loose,
    member,
    pairs_by_name,
    unknown_parts,
    untraced,
)
from governance_assets.sql.resolving.usage_builder import UsageBuilder
from governance_assets.sql.usage import Made, StarCopy

MAX_DEPTH = 15
"""Of structs in structs, as in BigQuery. A job that wraps its own table would else go on for ever."""
_UNFILLED = "its query has no output of this name"


def define(
    table: TableName, rows: Relation, found: UsageBuilder, *, creates: bool = False
) -> list[ColumnName]:
    """Each of the rows' columns fills the one of its name, and is returned with its fields.

    With `creates`, the rows have all the table's columns.
    """
    defines = creates and table == found.defined
    found.writes[table] = None
    found.take(rows)
    through_variables = (f.source.table for f in flows_of(rows) if found.variables and f.source.table.keys)
    found.feed(table, (*found.upstream, *through_variables))
    target = found.catalogue.relation(table, learned=False) if creates else found.relation(table)
    declared = {loose(f.name): f for f in _fields(target)}
    given = {loose(item.name) for item in rows if isinstance(item, Field)}
    values = [item for item in rows if isinstance(item, Field) and item.name]
    rest = tuple(item for item in rows if isinstance(item, UnknownColumns))
    closed = not is_open(target)
    names = (
        {key: f.name for key, f in declared.items()}
        if closed
        else {loose(f.name): f.name for f in _fields(rest)}
    )
    for key, name in names.items():
        if key not in given and unknown_parts(rest, name):
            values.append(field_of(rest, name) or Field(name, untraced(rest, name)))
        elif key not in given and defines and closed:
            values.append(Field(name, (gap(_UNFILLED),)))
    if not closed:
        _leave_open(table, rest, given, found)
    unnamed = [item for item in rows if isinstance(item, Field) and not item.name]
    for flow in as_gaps(flows_of(tuple(unnamed)), "an output has no name"):
        found.gap(table, flow)
    columns = [
        column
        for value in values
        for column in _fill(
            found.column(table, value.name), value, declared.get(loose(value.name)), found, defines
        )
    ]
    if columns:
        found.made.append(Made(table, tuple(columns), creates and not rest and not unnamed))
    return columns


def note_unfilled(table: TableName, found: UsageBuilder) -> None:
    """For a table whose own script writes it, and may leave out columns that it is known to have."""
    seen = {*found.constants, *(step.target for step in found.lineage), *(one.target for one in found.gaps)}
    for field in _fields(found.catalogue.relation(table, learned=False)):
        if table not in seen and (column := found.column(table, field.name)) not in seen:
            found.gap(column, gap("its script does not fill it"))


def _fields(relation: Relation) -> Iterator[Field]:
    for item in relation:
        yield from item.known if isinstance(item, UnknownColumns) else (item,)


def _leave_open(
    table: TableName, rest: tuple[UnknownColumns, ...], given: set[str], found: UsageBuilder
) -> None:
    for part in rest:
        without = tuple(sorted({*part.without, *given} - {""}))
        for source in part.tables:
            if source != table:
                found.gap(table, gap(f"the columns of {source} are not known", source))
                found.star_copies[StarCopy(ColumnName(source, ANY, ANY), table, without, len(rest) == 1)] = (
                    None
                )
        for flow in part.flows:
            found.gap(table, flow._replace(gap=flow.gap or "the names of some of its columns are not known"))
            if not flow.gap and len(rest) == 1:
                found.star_copies[StarCopy(flow.source, table, without)] = None


def _fill(
    column: ColumnName, value: Field, declared: Field | None, found: UsageBuilder, defines: bool
) -> Iterator[ColumnName]:
    found.derive(column, value)
    yield column
    if not (value.members or (declared and declared.members)) or column.name.count(".") >= MAX_DEPTH:
        return
    listed = [item for item in declared.members if isinstance(item, Field)] if declared else []
    own = {loose(item.name): item for item in value.members if isinstance(item, Field) and item.name}
    pairs: list[tuple[Field, Field | None]] = []
    if not pairs_by_name(tuple(listed), value.members):
        pairs = [
            (v._replace(name=d.name), d)
            for d, v in zip(listed, value.members, strict=True)
            if isinstance(v, Field)
        ]
    else:
        is_complete = bool(value.members) and not is_open(value.members)
        for one in listed:
            if (same := own.pop(loose(one.name), None)) or not is_complete:
                pairs.append((same or member(value, one.name)._replace(name=one.name), one))
            elif defines:
                pairs.append((Field(one.name, (gap(_UNFILLED),)), one))
        pairs += [(extra, None) for extra in own.values()]
    for inner, as_declared in pairs:
        name = column.field(spelling_of(inner.name))
        yield from _fill(
            found.catalogue.column(name.table, name.key) or name, inner, as_declared, found, defines
        )
