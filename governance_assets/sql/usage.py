"""What a statement reads, writes and derives, once its names are resolved."""

from dataclasses import dataclass

from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.relation import Relation

CLAUSES = ("select", "join", "where", "group_by", "having", "order_by", "set")


@dataclass(frozen=True, order=True)
class ColumnUse:
    column: ColumnName
    clause: str


@dataclass(frozen=True, order=True)
class Join:
    """An equality between columns of two sources. `left` sorts first."""

    left: ColumnName
    right: ColumnName


@dataclass(frozen=True, order=True)
class Predicate:
    column: ColumnName
    operator: str
    clause: str


@dataclass(frozen=True, order=True)
class FunctionUse:
    name: str
    clause: str


@dataclass(frozen=True)
class Derivation:
    source: ColumnName
    target: ColumnName | str
    """A bare output name for a plain SELECT."""
    expression: str
    """The steps from source to target, composed, with `?` for each value."""
    functions: tuple[str, ...] = ()
    """The functions that the source passes through, innermost first."""


@dataclass(frozen=True)
class Gap:
    """A place where lineage could not be followed."""

    reason: str
    target: TableName | ColumnName | str | None
    """A bare output name for a plain SELECT, and None for a command whose writes are not known."""
    source: ColumnName | None = None
    """What the values may come from. Its name is `*` where that is any of its table's columns."""
    functions: tuple[str, ...] = ()
    routine: str = ""
    """The procedure that hides it."""


@dataclass(frozen=True)
class StarCopy:
    """A `*` that could not be expanded. Each column that either table turns out to have is copied."""

    source: ColumnName
    """Its name is `*`, unless this one column fills them all."""
    target: TableName
    without: tuple[str, ...] = ()
    is_sole: bool = True
    """Whether the target's other columns can come from nothing else."""


@dataclass(frozen=True, order=True)
class WholeRow:
    """A read of all of a table's columns, by `*` or by a function of the row."""

    table: TableName
    without: tuple[str, ...] = ()


@dataclass(frozen=True)
class Made:
    """The columns that a statement shows a table to have."""

    table: TableName
    columns: tuple[ColumnName, ...]
    is_complete: bool
    are_added: bool = False


@dataclass(frozen=True)
class Temporary:
    """A temporary table, and the real tables and columns that filled it."""

    name: TableName
    relation: Relation
    upstream: tuple[TableName, ...] = ()
    was_read: bool = False


Temporaries = tuple[Temporary, ...]
NO_TEMPORARIES: Temporaries = ()


@dataclass(frozen=True)
class Usage:
    reads: tuple[TableName, ...] = ()
    writes: tuple[TableName, ...] = ()
    columns: tuple[ColumnUse, ...] = ()
    """Columns that the statement names. Those behind a `*` are left to `whole_rows`."""
    joins: tuple[Join, ...] = ()
    predicates: tuple[Predicate, ...] = ()
    functions: tuple[FunctionUse, ...] = ()
    lineage: tuple[Derivation, ...] = ()
    table_lineage: tuple[tuple[TableName, TableName], ...] = ()
    """(source, target) pairs."""
    outputs: tuple[str, ...] = ()
    """The last SELECT's column names, with `*` where they are not known."""
    ambiguous: tuple[str, ...] = ()
    """Columns, as written, whose source cannot be told."""
    temporaries: Temporaries = NO_TEMPORARIES
    """What to pass on with the next statement of the session."""
    stars: tuple[TableName, ...] = ()
    """Tables selected with `*`, at any level."""
    whole_rows: tuple[WholeRow, ...] = ()
    constants: tuple[ColumnName, ...] = ()
    """Columns that are written from no column."""
    gaps: tuple[Gap, ...] = ()
    star_copies: tuple[StarCopy, ...] = ()
    made: tuple[Made, ...] = ()
