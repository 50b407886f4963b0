"""The intermediate representation (IR): a statement reduced to what name resolution needs.

It holds names as they were written, and no schema and no literal, so it is safe to store. These classes are
a stored format. Add fields only at the end and with a default, and add classes only at the end of NODES.
"""

from __future__ import annotations

from typing import NamedTuple

from governance_assets.sql.names import TableName, name_key
from governance_assets.sql.tokens import TSQL

Name = str
"""An identifier as spelled, inside double quotes where its letter case or its punctuation matters."""
Names = tuple[Name, ...]
SLOT = "\u00a7"
"""In an expression's text, `§2§` stands for its third operand."""
INCOMING = "excluded"
"""The qualifier of the row that an upsert tried to insert."""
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
    member: Name = ""
    """The field that it fills, where the whole expression builds a struct."""


class Nested(NamedTuple):
    query: Query
    functions: tuple[str, ...] = ()
    only_tested: bool = False
    """True under EXISTS, where none of its values come out."""
    member: Name = ""


class Expression(NamedTuple):
    operands: tuple[Reference | Nested, ...] = ()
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
    """True where a pattern, which is a value and so not kept, picks the columns."""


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


class Pivot(NamedTuple):
    source: Source
    consumed: tuple[Expression, ...]
    """Columns named here do not pass through."""
    outputs: tuple[Output, ...]
    kept: tuple[Output, ...] = ()
    """If given, the only columns that pass through."""
    dynamic: tuple[Expression, ...] = ()
    """What fills the columns whose names depend on the data."""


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
    """`insert`, `by_name`, `create`, `temporary`, `like`, `rename`, `drop`, `empty` or `touch`."""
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


Query = Select | Union | With | Fill | Change | Steps | Use
NODES = (
    *(Reference, Nested, Expression, Output, Star, Table, CteUse, Rows, Pivot, Source, Clause, Select),
    *(Union, Cte, With, Fill, Assignment, Change, Steps, Use),
)
