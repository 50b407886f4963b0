"""The columns of a table, a CTE or a subquery, each with the real columns that flow into it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from governance_assets.sql.ir import Name, key_of, spelling_of
from governance_assets.sql.names import ColumnName, TableName, enclosing, loosely

MAX_PATHS = 16
"""Paths kept from one column to another. A chain of CTEs can double their number at each step."""
_MOST_IN_GAP = 8
NO_TABLE = TableName((), ())
ANY = "*"
"""As a column's name in a gap: any of its table's."""


class Flow(NamedTuple):
    source: ColumnName
    expression: str
    functions: tuple[str, ...] = ()
    copied: bool = True
    gap: str = ""
    """Why the value's source is not known. `source` is then one that it may have."""


class Field(NamedTuple):
    name: Name
    flows: tuple[Flow, ...] = ()
    """For a struct, those of all its members too."""
    members: Relation = ()
    """The fields of a struct, or of an array's structs, where they are known."""
    hidden: bool = False
    """Whether `*` leaves it out."""


class UnknownColumns(NamedTuple):
    """Columns whose names are not all known. Any of them comes from all of `tables` and `flows`."""

    tables: tuple[TableName, ...] = ()
    flows: tuple[Flow, ...] = ()
    without: tuple[str, ...] = ()
    unlikely: bool = False
    """True for a table function, which seldom has columns beyond those it declares."""
    known: tuple[Field, ...] = ()
    """Columns that its tables are known to have, in no order."""

    def field(self, name: Name) -> Field:
        key, spelling = key_of(name), spelling_of(name)
        known = named(self.known, name) if self.known else []
        described = {field.flows[0].source.table for field in known if field.flows}
        copies = (Flow(ColumnName(t, key, spelling), spelling) for t in self.tables if t not in described)
        rest = Field(name, (*copies, *self.flows))
        return joined(name, [*known, rest]) if known else rest

    def everything(self) -> tuple[Flow, ...]:
        gaps = (gap(f"the columns of {table} are not known", table) for table in self.tables)
        known = (
            flow for field in self.known if loose(field.name) not in self.without for flow in field.flows
        )
        return (*gaps, *(flow._replace(copied=False) for flow in known), *self.flows)


Relation = tuple[Field | UnknownColumns, ...]


def gap(reason: str, table: TableName = NO_TABLE) -> Flow:
    return Flow(ColumnName(table, ANY, ANY), ANY, (), False, reason)


def as_gaps(flows: Iterable[Flow], reason: str) -> tuple[Flow, ...]:
    """Flows that may or may not arrive."""
    flows = merged(flow._replace(copied=False, gap=reason) for flow in flows)
    # Each of many columns may go into each of many, so past a few they count as their table.
    counts = Counter(flow.source.table for flow in flows)
    return merged(gap(reason, f.source.table) if counts[f.source.table] > _MOST_IN_GAP else f for f in flows)


UNKNOWN_COLUMNS: Relation = (UnknownColumns(flows=(gap("the columns that it reads are not known"),)),)


def loose(name: Name) -> str:
    return loosely(name) if name.startswith('"') else name.lower()


def of_columns(columns: Iterable[ColumnName]) -> tuple[Field, ...]:
    """A column named `a.b` is a field of the column `a`, if there is one."""
    columns = list(columns)
    names = {column.name.lower() for column in columns}
    inside: dict[str, list[ColumnName]] = defaultdict(list)
    for column in columns:
        outer = enclosing(column.name.lower()) if "." in column.name else ()
        inside[next((name for name in outer if name in names), "")].append(column)

    def field(column: ColumnName, name: Name) -> Field:
        members = tuple(
            field(inner, inner.name[len(column.name) + 1 :]) for inner in inside.get(column.name.lower(), ())
        )
        leaves = (
            Flow(flow.source, column.name, (), False) for m in members for flow in m.flows[bool(m.members) :]
        )
        return Field(name, (Flow(column, column.name), *leaves), members)

    return tuple(field(c, c.key if c.key.startswith('"') else c.name) for c in inside[""])


def flows_of(relation: Relation) -> Iterator[Flow]:
    for item in relation:
        yield from item.everything() if isinstance(item, UnknownColumns) else item.flows


def struct_of(relation: Relation) -> Field:
    """A whole row as one value."""
    members = tuple(item for item in relation if not (isinstance(item, Field) and item.hidden))
    return Field("", merged(flow._replace(copied=False) for flow in flows_of(members)), members)


def member(struct: Field, name: Name) -> Field:
    """Where the struct's fields are not known, all that flows into it may flow into this one."""
    if struct.members and (found := field_of(struct.members, name)):
        return found
    flows = [flow for flow in struct.flows if flow.copied or not struct.members]
    if struct.members and not flows:
        return Field(name, untraced(struct.members, name))
    return Field(name, tuple(f._replace(expression=f"{f.expression}.{spelling_of(name)}") for f in flows))


def untraced(relation: Relation, name: Name) -> tuple[Flow, ...]:
    """The gap where a name means none of the columns, or several."""
    candidates = [*named(relation, name), *(rest.field(name) for rest in unknown_parts(relation, name))]
    if not candidates:
        return (gap(f"nothing that it reads has a column `{spelling_of(name)}`"),)
    return as_gaps(flows_of(tuple(candidates)), f"`{spelling_of(name)}` could come from several tables")


def mapped(field: Field, step: Callable[[Flow], Flow]) -> Field:
    """The value after a step that keeps a struct's fields apart."""
    members = tuple(
        mapped(item, step) if isinstance(item, Field) else item._replace(flows=tuple(map(step, item.flows)))
        for item in field.members
    )
    return Field(field.name, tuple(map(step, field.flows)), members)


def widened(field: Field, flows: tuple[Flow, ...]) -> Field:
    """The value with more flows into it, and into each of its fields."""
    members = tuple(
        widened(item, flows) if isinstance(item, Field) else item._replace(flows=merged(item.flows + flows))
        for item in field.members
    )
    return Field(field.name, merged(field.flows + flows), members)


def named(relation: Relation, name: Name) -> list[Field]:
    """The fields of that name: in its exact letter case if there are any, else in any."""
    wanted = loose(name)
    alike = [item for item in relation if isinstance(item, Field) and loose(item.name) == wanted]
    return alike if len(alike) < 2 else [f for f in alike if key_of(f.name) == key_of(name)] or alike


def unknown_parts(relation: Relation, name: Name) -> list[UnknownColumns]:
    """The unknown parts that could hold a column of that name: those known to hold it, if any is."""
    parts = [
        item for item in relation if isinstance(item, UnknownColumns) and loose(name) not in item.without
    ]
    return parts if len(parts) < 2 else [part for part in parts if named(part.known, name)] or parts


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
    paths: dict[tuple[tuple[str, ...], str, str], dict[tuple[str, ...], Flow]] = {}
    for flow in sorted(flows, key=lambda flow: (len(flow.functions), not flow.copied)):
        known = paths.setdefault((flow.source.table.keys, flow.source.key, flow.gap), {})
        if len(known) < MAX_PATHS:
            known.setdefault(flow.functions, flow)
    return tuple(flow for known in paths.values() for flow in known.values())


def positions(relation: Relation, count: int) -> list[Field | None]:
    """The field at each of `count` positions, or None past the end. A `*` of unknown width gives gaps."""
    hidden = [index for index, item in enumerate(relation) if isinstance(item, UnknownColumns)]
    fields = [item if isinstance(item, Field) else None for item in relation]
    if not hidden:
        return [*fields, *[None] * count][:count]
    head, tail = fields[: hidden[0]], fields[hidden[-1] + 1 :]
    middle = relation[hidden[0] : hidden[-1] + 1]
    flows = merged(flows_of(middle))
    if tables := [table for item in middle if isinstance(item, UnknownColumns) for table in item.tables]:
        flows = as_gaps(flows, f"the order of the columns of {tables[0]} is not known")
    unknown, width = Field("", flows), count - len(head) - len(tail)
    return [*head, *[unknown] * width, *tail] if width > 0 else [*head, *[unknown] * count][:count]


def renamed(relation: Relation, names: Sequence[Name]) -> Relation:
    """The relation with its first columns under new names."""
    if not names:
        return relation
    fields = positions(relation, len(names))
    new = tuple(f._replace(name=name) if f else Field(name) for name, f in zip(names, fields, strict=True))
    return new if is_open(relation) else new + relation[len(names) :]


def is_open(relation: Relation) -> bool:
    return any(isinstance(item, UnknownColumns) for item in relation)


def pairs_by_name(a: Relation, b: Relation) -> bool:
    """Two structs' fields pair by name, unless they only fit by position."""
    if len(a) != len(b) or is_open(a) or is_open(b):
        return True
    first, second = ({loose(f.name) for f in side if isinstance(f, Field)} for side in (a, b))
    return first == second and "" not in first


def united(branches: Sequence[Relation], *, by_name: bool = False) -> Relation:
    """The columns of a set operation, named as in its first branch."""
    first = branches[0]
    if by_name:
        indexes = [{loose(f.name): f for f in b if isinstance(f, Field)} for b in branches]
        names = {key: f.name for index in reversed(indexes) for key, f in index.items()}
        rests = [tuple(item for item in b if isinstance(item, UnknownColumns)) for b in branches]
        fields = [
            joined(
                names[key],
                [i.get(key) or _among(rest, names[key]) for i, rest in zip(indexes, rests, strict=True)],
            )
            for key in dict.fromkeys(key for index in indexes for key in index)
        ]
        unknown = [part for rest in rests for part in rest]
        return (*fields, *([_joined_unknown(unknown)] if unknown else ()))
    if not is_open(first):
        columns = zip(*(positions(branch, len(first)) for branch in branches), strict=True)
        return tuple(joined(column[0].name if column[0] else "", column) for column in columns)
    # `SELECT * FROM a UNION SELECT * FROM b` is taken to pair columns of the same name.
    layout = [type(item) for item in first]
    alike = [branch for branch in branches if [type(item) for item in branch] == layout]
    paired: Relation = tuple(
        joined(items[0].name, [item for item in items if isinstance(item, Field)])
        if isinstance(items[0], Field)
        else _joined_unknown([item for item in items if isinstance(item, UnknownColumns)])
        for items in zip(*alike, strict=True)
    )
    others = [flow for b in branches if [type(item) for item in b] != layout for flow in flows_of(b)]
    lost = as_gaps(others, "the columns of a UNION's branches cannot be paired, since `*` is not expanded")
    return widened(Field("", (), paired), lost).members if lost else paired


def joined(name: Name, fields: Iterable[Field | None]) -> Field:
    """One value that may be any of these."""
    given = [field for field in fields if field and (field.flows or field.members)]
    if len(given) == 1:
        return Field(name, given[0].flows, given[0].members)
    flows = merged(flow for field in given for flow in field.flows)
    if not (structs := [field.members for field in given if field.members]):
        return Field(name, flows)
    members = united(structs, by_name=any(pairs_by_name(structs[0], other) for other in structs[1:]))
    if opaque := tuple(flow for field in given if not field.members for flow in field.flows):
        members = widened(Field(name, (), members), opaque).members
    return Field(name, flows, members)


def _among(rest: Relation, name: Name) -> Field | None:
    if not unknown_parts(rest, name):
        return None
    return field_of(rest, name) or Field(name, untraced(rest, name))


def _joined_unknown(parts: Sequence[UnknownColumns]) -> UnknownColumns:
    return UnknownColumns(
        tuple(dict.fromkeys(table for rest in parts for table in rest.tables)),
        merged(flow for rest in parts for flow in rest.flows),
        tuple(name for name in parts[0].without if all(name in rest.without for rest in parts)),
        known=tuple(dict.fromkeys(field for rest in parts for field in rest.known)),
    )


def numbered(relation: Relation) -> Relation:
    """The relation with a label such as `_col_2` for each column that has no name."""
    return tuple(
        item._replace(name=f"_col_{index}") if isinstance(item, Field) and not item.name else item
        for index, item in enumerate(relation)
    )
