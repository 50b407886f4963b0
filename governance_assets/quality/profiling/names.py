"""The names of profiled tables and columns, as name resolution is given them."""

from governance_assets.ingest.datasets import DataTable
from governance_assets.quality.profiling.report import TableProfile
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import ColumnName, TableName


def table_uid(table: DataTable, engine: str | None, place: Context) -> str:
    """As `ingest` names a database's table. A file called `sales.orders.csv` names its schema."""
    if engine:
        name = TableName.of([(part, True) for part in table.parts], engine)
    else:
        name = TableName.of((part, False) for part in [p for p in table.name.split(".") if p] or [table.name])
    return (place.qualify(name) if engine in (None, "sqlite") else name).uid


def table_name(table: TableProfile) -> TableName:
    name = TableName.from_uid(table.uid)
    spelled = table.name.split(".")
    return TableName.from_uid(table.uid, ".".join([*name.parts[: -len(spelled)], *spelled]))


def column_name(table: TableProfile, column: str, dialect: str = "") -> ColumnName:
    return table_name(table).column(column, quoted=True, dialect=dialect)
