"""The columns of a table, a CTE or a subquery, each with the real columns that flow into it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from governance_assets.sql.ir import Name, key_of, spelling_of
from governance_assets.sql.names import ColumnName, TableName, loosely

MAX_PATHS = 16
"""Paths kept from one column to another. A chain of CTEs can double their number at each step."""


class Flow(NamedTuple):
    source: ColumnName
    expression: str
    functions: tuple[str, ...] = ()
    copied: bool = True
    member: str = ""
    """The field that it fills, where the column is a struct that the statement built."""


class Field(NamedTuple):
    name: Name
    flows: tuple[Flow, ...] = ()


class UnknownColumns(NamedTuple):
    """Columns whose names are not known. Any of them comes from all of `tables` and `flows`."""

    tables: tuple[TableName, ...] = ()
    flows: tuple[Flow, ...] = ()
    without: tuple[str, ...] = ()
    unlikely: bool = False
    """True for a table function, which seldom has columns beyond those it declares."""

    def field(self, name: Name) -> Field:
        key, spelling = key_of(name), spelling_of(name)
        copies = tuple(Flow(ColumnName(table, key, spelling), spelling) for table in self.tables)
        return Field(name, copies + self.flows)


Relation = tuple[Field | UnknownColumns, ...]
UNKNOWN_COLUMNS: Relation = (UnknownColumns(),)


def loose(name: Name) -> str:
    return loosely(name) if name.startswith('"') else name.lower()


def of_columns(columns: Iterable[ColumnName]) -> Relation:
    return tuple(Field(c.key if c.key.startswith('"') else c.name, (Flow(c, c.name),)) for c in columns)


def named(relation: Relation, name: Name) -> list[Field]:
    """The fields of that name: in its exact letter case if there are any, else in any."""
    wanted = loose(name)
    alike = [item for item in relation if isinstance(item, Field) and loose(item.name) == wanted]
    return alike if len(alike) < 2 else [f for f in alike if key_of(f.name) == key_of(name)] or alike


def unknown_parts(relation: Relation, name: Name) -> list[UnknownColumns]:
    """The unknown parts that could hold a column of that name."""
    return [item for item in relation if isinstance(item, UnknownColumns) and loose(name) not in item.without]


def field_of(relation: Relation, name: Name) -> Field | None:
    """The one column that a name can mean."""
    found = named(relation, name) or [rest.field(name) for rest in unknown_parts(relation, name)]
    return found[0] if len(found) == 1 else None


def without(relation: Relation, names: Iterable[Name]) -> Relation:
    gone = {loose(name) for name in names}
    return tuple(
        item._replace(without=tuple(sorted({*item.without, *gone})))
        if isinstance(item, UnknownColumns)
        else item
        for item in relation
        if isinstance(item, UnknownColumns) or loose(item.name) not in gone
    )


def merged(flows: Iterable[Flow]) -> tuple[Flow, ...]:
    """One flow for each path. Where there are too many, those through the fewest functions stay."""
    flows = tuple(flows)
    if len(flows) < 2:
        return flows
    paths: dict[ColumnName, dict[tuple[tuple[str, ...], str], Flow]] = {}
    for flow in sorted(flows, key=lambda flow: (len(flow.functions), not flow.copied)):
        known = paths.setdefault(flow.source, {})
        if len(known) < MAX_PATHS:
            known.setdefault((flow.functions, flow.member), flow)
    return tuple(flow for known in paths.values() for flow in known.values())


def positions(relation: Relation, count: int) -> list[Field | None]:
    """The field at each of `count` positions, or None where a `*` of unknown width hides it."""
    hidden = [index for index, item in enumerate(relation) if isinstance(item, UnknownColumns)]
    fields = [item if isinstance(item, Field) else None for item in relation]
    if not hidden:
        return [*fields, *[None] * count][:count]
    head, tail = fields[: hidden[0]], fields[hidden[-1] + 1 :]
    gap = count - len(head) - len(tail)
    return [*head, *[None] * gap, *tail] if gap > 0 else [*head, *[None] * count][:count]


def renamed(relation: Relation, names: Sequence[Name]) -> Relation:
    """The relation with its first columns under new names."""
    if not names:
        return relation
    fields = positions(relation, len(names))
    new = tuple(Field(name, f.flows if f else ()) for name, f in zip(names, fields, strict=True))
    return new if any(isinstance(item, UnknownColumns) for item in relation) else new + relation[len(names) :]


def united(branches: Sequence[Relation], *, by_name: bool = False) -> Relation:
    """The columns of a set operation, named as in its first branch."""
    first = branches[0]
    unknown = [[item for item in branch if isinstance(item, UnknownColumns)] for branch in branches]
    if by_name:
        names = {loose(f.name): f.name for b in reversed(branches) for f in b if isinstance(f, Field)}
        order = dict.fromkeys(loose(f.name) for b in branches for f in b if isinstance(f, Field))
        fields = [_joined(names[key], [field_of(b, names[key]) for b in branches]) for key in order]
        return (*fields, *([_joined_unknown([r[0] for r in unknown if len(r) == 1])] if any(unknown) else ()))
    if not unknown[0]:
        columns = zip(*(positions(branch, len(first)) for branch in branches), strict=True)
        return tuple(_joined(column[0].name if column[0] else "", column) for column in columns)
    # `SELECT * FROM a UNION SELECT * FROM b` is taken to pair columns of the same name.
    layout = [type(item) for item in first]
    alike = [branch for branch in branches if [type(item) for item in branch] == layout]
    return tuple(
        _joined(items[0].name, [item for item in items if isinstance(item, Field)])
        if isinstance(items[0], Field)
        else _joined_unknown([item for item in items if isinstance(item, UnknownColumns)])
        for items in zip(*alike, strict=True)
    )


def _joined(name: Name, fields: Iterable[Field | None]) -> Field:
    return Field(name, merged(flow for field in fields if field for flow in field.flows))


def _joined_unknown(parts: Sequence[UnknownColumns]) -> UnknownColumns:
    tables = tuple(dict.fromkeys(table for rest in parts for table in rest.tables))
    return UnknownColumns(
        tables, merged(flow for rest in parts for flow in rest.flows), parts[0].without if parts else ()
    )


def numbered(relation: Relation) -> Relation:
    """The relation with a name such as `_col_2` for each column that has none."""
    return tuple(
        Field(f"_col_{index}", item.flows) if isinstance(item, Field) and not item.name else item
        for index, item in enumerate(relation)
    )
