"""The intermediate representation (IR): a statement reduced to what name resolution needs.

It holds names as they were written, and no schema and no literal, so it is safe to store. These classes are
a stored format.
"""

from __future__ import annotations

from typing import NamedTuple

from governance_assets.sql.names import TableName, name_key
from governance_assets.sql.tokens import TSQL

VERSION = 2
"""Raise it when the same text would give another IR. What an earlier one stored is then parsed again."""
Name = str
"""An identifier as spelled, inside double quotes where its letter case or its punctuation matters."""
Names = tuple[Name, ...]
SLOT = "\u00a7"
"""In an expression's text, `§2§` stands for its third operand."""
INCOMING = "excluded"
"""The qualifier of the row that an upsert tried to insert."""
OUTSIDE = "it comes from a file or a system table"
"""The gap of rows that are in no table of the warehouse."""
EACH = "__each__"
POSITION = "$"
"""`$2` is the second column of a source."""


def name_of(spelling: str, *, quoted: bool = False, dialect: str = "", of_table: bool = False) -> Name:
    if not quoted and not of_table and spelling.isidentifier():
        return spelling
    if quoted and dialect in TSQL:
        # SQL Server ignores the spaces at the end of a name.
        spelling = spelling.rstrip(" ") or spelling
    key = name_key(spelling, quoted=quoted, dialect=dialect, of_table=of_table)
    return key if key.startswith('"') else spelling


def key_of(name: Name) -> str:
    return name if name.startswith('"') else name.lower()


def spelling_of(name: Name) -> str:
    return name[1:-1].replace('""', '"') if name.startswith('"') else name


def table_name(parts: Names) -> TableName:
    return TableName(tuple(map(key_of, parts)), tuple(map(spelling_of, parts)))


class Reference(NamedTuple):
    """A dotted name: qualifiers, a column, then any struct fields. The last part may be `*`."""

    parts: Names
    functions: tuple[str, ...] = ()
    """The calls around it, innermost first."""
    kept: bool = False
    """Whether those calls only choose or collect it, as COALESCE does, so that a struct keeps its fields."""


class Nested(NamedTuple):
    query: Query
    functions: tuple[str, ...] = ()
    kept: bool = False
    only_tested: bool = False
    """True under EXISTS, where none of its values come out."""
    as_struct: bool = False


class Struct(NamedTuple):
    fields: tuple[Output | Star, ...]
    functions: tuple[str, ...] = ()
    kept: bool = False


class FieldAccess(NamedTuple):
    """A field of something that is not a plain name, as in `items[0].price`."""

    value: Expression
    path: Names
    functions: tuple[str, ...] = ()
    kept: bool = False


Operand = Reference | Nested | Struct | FieldAccess


class Expression(NamedTuple):
    operands: tuple[Operand, ...] = ()
    text: str = ""
    """Empty for a bare operand, and where no lineage depends on it."""
    calls: tuple[str, ...] = ()
    comparisons: tuple[tuple[int, str], ...] = ()
    """(operand, operator) for each operand that is compared with something other than an operand."""
    pairs: tuple[tuple[int, str, int], ...] = ()
    """(operand, operator, operand) for operands compared with each other."""


class Output(NamedTuple):
    value: Expression
    name: Name = ""
    """Empty where the statement gives none."""


class Star(NamedTuple):
    qualifier: Names = ()
    without: Names = ()
    replaced: tuple[Output, ...] = ()
    renamed: tuple[tuple[Name, Name], ...] = ()
    filtered: bool = False
    """True where it is not known which of the columns come out, or under which names."""
    pattern: str = ""
    """A regular expression that is found in the name of each column that it picks."""
    of: Expression | None = None
    """The struct whose fields it gives, as in `f(x).*`."""
    or_itself: bool = False
    """Whether `of` is the one output if it is not known to be a struct."""
    each: Expression | None = None
    """What is made of each column, which it calls EACH, as in `max(COLUMNS(*))`."""


class Table(NamedTuple):
    parts: Names


class CteUse(NamedTuple):
    name: Name


class Rows(NamedTuple):
    """A table function, a file or a system table. Each of its columns derives from its arguments."""

    arguments: tuple[Expression, ...] = ()
    columns: Names = ()
    complete: bool = False
    """Whether it has no columns but these."""
    zipped: bool = False
    """Whether each argument gives one column, as in UNNEST(a, b)."""
    counter: Name = ""
    gap: str = ""
    """Why its rows' sources are not known, if they are not just its arguments."""
    spread: bool = False
    """Whether the fields of a struct become columns, as they do in BigQuery's UNNEST."""
    passes: Query | None = None
    """Rows that come out as they went in, with `columns` added."""


class Pivot(NamedTuple):
    source: Source
    consumed: tuple[Expression, ...]
    """Columns named here do not pass through."""
    outputs: tuple[Output, ...]
    kept: tuple[Output, ...] = ()
    """If given, the only columns that pass through."""
    dynamic: tuple[Expression, ...] = ()
    """What fills the columns whose names depend on the data."""
    unpivoted: Star | None = None
    """Columns that are consumed as well, and that all the outputs are made of."""


class Source(NamedTuple):
    relation: Table | CteUse | Rows | Pivot | Query
    alias: Name = ""
    columns: Names = ()
    using: Names = ()
    side: str = ""
    """`semi` for a join that only filters."""
    natural: bool = False


class Clause(NamedTuple):
    name: str
    value: Expression
    ordinals: tuple[int, ...] = ()


class Select(NamedTuple):
    outputs: tuple[Output | Star, ...]
    sources: tuple[Source, ...] = ()
    clauses: tuple[Clause, ...] = ()


class Union(NamedTuple):
    branches: tuple[Query, ...]
    by_name: bool = False


class Cte(NamedTuple):
    name: Name
    query: Query
    columns: Names = ()
    recursive: bool = False


class With(NamedTuple):
    ctes: tuple[Cte, ...]
    body: Query


class Fill(NamedTuple):
    """Rows put into a table: by INSERT, CREATE ... AS, SELECT INTO or COPY."""

    target: Table | None
    query: Query | None = None
    columns: Names = ()
    mode: str = "insert"
    """`insert`, `by_name`, `create`, `temporary`, `like`, `rename`, `swap`, `drop`, `empty`, `add` (the
    columns) or `touch`."""
    static: Names = ()
    """Partition columns that the statement sets to a value."""
    on_conflict: tuple[Assignment, ...] = ()
    returning: tuple[Output | Star, ...] = ()
    alias: Name = ""
    into: Fill | None = None
    """Where T-SQL's OUTPUT sends the returned rows."""


class Assignment(NamedTuple):
    columns: tuple[Names, ...]
    """Empty for all of the target's columns."""
    query: Query
    by_name: bool = False
    inserts: bool = False
    """In MERGE's INSERT, the values cannot come from the target."""


class Change(NamedTuple):
    """UPDATE, DELETE or MERGE."""

    sources: tuple[Source, ...]
    targets: tuple[int, ...]
    """Positions in `sources`."""
    assignments: tuple[Assignment, ...] = ()
    clauses: tuple[Clause, ...] = ()
    returning: tuple[Output | Star, ...] = ()
    into: Fill | None = None
    """Where T-SQL's OUTPUT sends the returned rows."""


class Steps(NamedTuple):
    """Several queries whose rows nobody sees."""

    queries: tuple[Query, ...]


class Use(NamedTuple):
    """Where the rest of a script runs."""

    database: Name = ""
    schema: Name = ""


class Assign(NamedTuple):
    """Declares a script's variables, or gives them the columns of a query."""

    names: Names
    query: Query | None = None
    as_row: bool = False
    """True for a cursor, a loop's row and a trigger's, whose fields are the columns. With no query, it
    forgets what the names held."""


class Partial(NamedTuple):
    """A statement that does more than `query` says."""

    reason: str
    query: Query | None = None
    may_write: bool = False
    routine: str = ""
    """The procedure that it calls."""


Query = Select | Union | With | Fill | Change | Steps | Use | Assign | Partial
NODES = (
    *(Reference, Nested, Expression, Output, Star, Table, CteUse, Rows, Pivot, Source, Clause, Select),
    *(Union, Cte, With, Fill, Assignment, Change, Steps, Use, Struct, FieldAccess, Assign, Partial),
)
