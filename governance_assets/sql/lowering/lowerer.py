"""The state that is passed down while a statement is lowered: the dialect, CTEs and aliases."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from governance_assets.sql.ir import Name, Names, Output, Query, Star, Table, name_of
from governance_assets.sql.syntax import DOT, HASH, UNKNOWN
from governance_assets.sql.system_tables import is_system
from governance_assets.sql.tokens import SPARK, TSQL

_DECORATOR = re.compile(r"(?<=\w)[$@][-\w]+")
_FILE_FORMATS = frozenset({"parquet", "csv", "json", "orc", "delta", "text", "avro", "binaryfile"})
_FILE_ENDINGS = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".gz", ".xlsx")


class UnsupportedError(Exception):
    """sqlglot made a tree that cannot be lowered."""


@dataclass(frozen=True)
class Lowerer:
    dialect: str
    text: str
    """What sqlglot parsed, into which the positions in its tree point."""
    dispatch: Callable[[exp.Expr, "Lowerer"], Query]
    struct_fields: Callable[[exp.Expr, "Lowerer"], tuple[Output | Star, ...]]
    pivot_values: bool = False
    """Whether the text has the values that a PIVOT lists."""
    ctes: frozenset[str] = frozenset()
    aliases: frozenset[str] = frozenset()
    windows: Mapping[str, exp.Expr] = field(default_factory=dict)
    scalars: Mapping[str, exp.Expr] = field(default_factory=dict)
    used_ctes: list[str] = field(default_factory=list)

    def query(self, node: exp.Expr) -> Query:
        return self.dispatch(node, self)

    def name(self, node: exp.Expr | None, *, of_table: bool = False) -> Name:
        # Most names are plain words, which stand for themselves.
        if type(node) is exp.Identifier and not of_table and not node.args.get("quoted"):
            word = node.args["this"]
            if type(word) is str and word.isidentifier() and "__" not in word:
                return word
        if isinstance(node, exp.Column | exp.ColumnDef | exp.Ordered | exp.TableAlias):
            return self.name(node.this, of_table=of_table)
        if node is None:
            return ""
        spelling = node.name.replace(HASH, "#").replace(DOT, ".")
        if isinstance(node, exp.Parameter):
            spelling = "@" + spelling
        quoted = bool(node.args.get("quoted"))
        return spelling and name_of(spelling, quoted=quoted, dialect=self.dialect, of_table=of_table)

    def names(self, nodes: Iterable[exp.Expr] | None) -> Names:
        return tuple(self.name(node) for node in nodes or ())

    def parts(self, node: exp.Table) -> Names:
        """A table's name as written. Empty for a function, a stage or a value."""
        if not isinstance(node.this, exp.Identifier | exp.Dot | exp.Parameter):
            return ()
        if isinstance(node.this, exp.Dot) and not isinstance(node.this.expression, exp.Identifier):
            return ()
        parts = tuple(self.name(part, of_table=True) for part in node.parts)
        if self.dialect == "bigquery":
            # `$20240101` picks a partition of the table, and `@1700000000000` a moment of it.
            parts = (*parts[:-1], _DECORATOR.sub("", parts[-1]))
        if self.dialect == "databricks" and len(parts) == 2 and parts[0].lower() == "live":
            # A pipeline's own schema.
            return parts[1:]
        if node.args.get("catalog") and not node.args.get("db"):
            parts = (*parts[:-1], "dbo" if self.dialect in TSQL or not self.dialect else "public", parts[-1])
        return parts

    def table(self, node: exp.Expr | None) -> Table | None:
        """None for a file, a system table, and a name that a placeholder hides."""
        if isinstance(node, exp.Schema):
            node = node.this
        parts = self.parts(node) if isinstance(node, exp.Table) else ()
        return table_of(parts, self.dialect)


def table_of(parts: Names, dialect: str) -> Table | None:
    if UNKNOWN in parts:
        parts = parts[len(parts) - parts[::-1].index(UNKNOWN) :]
    if not parts or not all(parts) or is_system(parts, dialect) or _is_file(parts, dialect):
        return None
    return Table(parts)


def _is_file(parts: Names, dialect: str) -> bool:
    last = parts[-1].strip('"').lower()
    if dialect in SPARK or not dialect:
        return len(parts) == 2 and parts[0].lower() in _FILE_FORMATS and ("/" in last or "." in last)
    # `0` is what is left of a string.
    return dialect == "duckdb" and (last == "0" or last.endswith(_FILE_ENDINGS))
