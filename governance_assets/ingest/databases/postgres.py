"""PostgreSQL, through its own catalogue, which any user who may connect can read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg
from pyarrow import csv

from governance_assets.ingest.databases.address import Address
from governance_assets.ingest.databases.database import (
    CONNECT_SECONDS,
    STATEMENT_SECONDS,
    Column,
    Database,
    ForeignKey,
    Table,
    Unreadable,
    check_parameters,
    first_line,
    sql_name,
)
from governance_assets.ingest.databases.text_rows import text_schema

_TABLES = """
SELECT c.oid, current_database(), n.nspname, c.relname,
  CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'table' END,
  obj_description(c.oid, 'pg_class'), CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND n.nspname !~ '^(pg_|information_schema$)'
  AND NOT EXISTS (
    SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
ORDER BY n.nspname, c.relname
"""
_COLUMNS = """
SELECT attrelid, attnum, attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum)
FROM pg_attribute WHERE attrelid = ANY(%s::oid[]) AND attnum > 0 AND NOT attisdropped ORDER BY 1, 2
"""
# An index on an expression or on some of the rows makes no key, nor do its INCLUDE columns.
_UNIQUE_KEYS = """
SELECT indrelid, indisprimary, (indkey::int2[])[0:indnkeyatts - 1] FROM pg_index
WHERE indrelid = ANY(%s::oid[]) AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
"""
# A key to or from a partitioned table is repeated for each partition, under a parent.
_FOREIGN_KEYS = """
SELECT conrelid, conkey, confrelid, confkey FROM pg_constraint
WHERE conrelid = ANY(%s::oid[]) AND contype = 'f' AND conparentid = 0 ORDER BY conname
"""


class Postgres(Database):
    failures = (psycopg.Error, UnicodeError)

    def __init__(self, address: Address) -> None:
        check_parameters(address, [option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()])
        given: dict[str, Any] = {
            "host": address.host,
            "port": address.port,
            "user": address.user,
            "password": address.password,
            "dbname": address.database,
            "connect_timeout": CONNECT_SECONDS,
            "application_name": "governance",
            "client_encoding": "utf8",
            **address.parameters,
        }
        self._connection = psycopg.connect(**{name: value for name, value in given.items() if value})
        self._connection.read_only = True
        self._connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ

    def tables(self) -> list[Table]:
        run = self._connection.execute
        # With no search path, the server qualifies every name in a view's query.
        run("SET LOCAL search_path = ''")
        run(f"SET LOCAL statement_timeout = '{STATEMENT_SECONDS}s'")
        tables = {oid: Table(*row) for oid, *row in run(_TABLES)}
        names, listed = {}, [list(tables)]
        for oid, number, name, type, comment in run(_COLUMNS, listed):
            tables[oid].columns.append(Column(name, type, comment))
            names[oid, number] = name
        for oid, is_primary, numbers in run(_UNIQUE_KEYS, listed):
            key = [names[oid, number] for number in numbers]
            if is_primary:
                tables[oid].primary_key = key
            else:
                tables[oid].unique_keys.append(key)
        for oid, numbers, other, others in run(_FOREIGN_KEYS, listed):
            if target := tables.get(other):
                columns, targets = [names[oid, n] for n in numbers], [names[other, n] for n in others]
                tables[oid].foreign_keys.append(ForeignKey(columns, target.schema, target.name, targets))
        return list(tables.values())

    def batches(self, table: Table, scratch: Path) -> Iterator[Any]:
        spool, schema = scratch / "copy.csv", text_schema(table)
        rows = f"SELECT * FROM {sql_name(table.schema, table.name)}"
        self._connection.execute("SET LOCAL statement_timeout = 0; SET LOCAL DateStyle = ISO")
        try:
            with (
                self._connection.transaction(),
                self._connection.cursor().copy(f"COPY ({rows}) TO STDOUT (FORMAT csv)") as copy,
                spool.open("wb") as file,
            ):
                file.writelines(copy)
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ObjectNotInPrerequisiteState) as failure:
            raise Unreadable(first_line(failure)) from None
        yield schema.empty_table()
        if spool.stat().st_size:
            # COPY writes null as nothing, and the empty text as "".
            nulls = {"null_values": [""], "strings_can_be_null": True, "quoted_strings_can_be_null": False}
            with csv.open_csv(
                spool,
                csv.ReadOptions(column_names=schema.names, block_size=1 << 26),
                csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=schema, **nulls),
            ) as reader:
                yield from reader
        spool.unlink()

    def close(self) -> None:
        self._connection.close()

    @staticmethod
    def explain(failure: Exception) -> str:
        reason = first_line(failure).rpartition("failed: ")[2].removeprefix("FATAL:").strip()
        if "password" in reason:
            return f"the login was refused ({reason}). Check the user, and the URL's password or PGPASSWORD."
        if "does not exist" in reason or "FATAL" in str(failure):
            return f"{reason}. Check the database's name, the user and the user's right to connect."
        if getattr(failure, "sqlstate", None):
            return f"{reason}. Try again, or load the output of `pg_dump --schema-only`."
        return f"the server cannot be reached ({reason}). Check the host, the port and that it is running."
