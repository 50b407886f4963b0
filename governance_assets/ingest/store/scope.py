"""The databases and schemas that a load is limited to."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import TableName

OUT_OF_SCOPE = "rows about databases or schemas that are left out"


@dataclass(frozen=True)
class Scope:
    """A pattern is `database.schema`, or one word that may be either. Letter case plays no part."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    database: str = ""
    """The only one, if a URL names it."""

    def __bool__(self) -> bool:
        return bool(self.include or self.exclude or self.database)

    def holds(self, database: str | None, schema: str | None) -> bool:
        """None stands for a name that is not known, and gets the benefit of the doubt."""
        outermost = schema if database == "" else database
        if self.database and outermost and outermost.lower() != self.database.lower():
            return False
        if any(_matches(pattern, database, schema, unknown=False) for pattern in self.exclude):
            return False
        return not self.include or any(_matches(one, database, schema, unknown=True) for one in self.include)

    def holds_table(self, name: TableName, context: Context) -> bool:
        *outer, _ = context.qualify(name).parts
        has_schemas = len(Context(context.dialect, "any").qualify(TableName.parse("t")).parts) == 1
        database = outer[-2] if len(outer) > 1 else (context.database or None) if has_schemas else ""
        return self.holds(database, outer[-1] if outer else None)


def _matches(pattern: str, database: str | None, schema: str | None, *, unknown: bool) -> bool:
    def fits(name: str | None, part: str) -> bool:
        return (unknown or part == "*") if name is None else fnmatchcase(name.lower(), part)

    outer, dot, inner = pattern.lower().rpartition(".")
    if not dot:
        return fits(database, inner) or fits(schema, inner)
    if database == "":  # MySQL's and ClickHouse's databases stand where schemas do.
        return fits(schema, inner if inner != "*" else outer)
    return fits(database, outer) and fits(schema, inner)
