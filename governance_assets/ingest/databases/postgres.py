"""PostgreSQL, through its own catalogue, which any user who may connect can read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg
from psycopg.rows import dict_row
from pyarrow import csv

from governance_assets.ingest.databases.address import Address
from governance_assets.ingest.databases.catalogue_rows import tables_of
from governance_assets.ingest.databases.database import (
    CONNECT_SECONDS,
    Database,
    Table,
    Unreadable,
    check_parameters,
    first_line,
    sql_name,
)
from governance_assets.ingest.databases.queries import warehouse
from governance_assets.ingest.databases.text_rows import text_schema


def read_only_connection(address: Address) -> psycopg.Connection[Any]:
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
    connection = psycopg.connect(**{name: value for name, value in given.items() if value})
    connection.read_only = True
    connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
    return connection


class Postgres(Database):
    failures = (psycopg.Error, UnicodeError)

    def __init__(self, address: Address) -> None:
        self._connection = read_only_connection(address)

    def tables(self) -> list[Table]:
        known, rows = warehouse("postgres"), []
        cursor = self._connection.cursor(row_factory=dict_row)
        for query in (query for query in known.queries if query.gives == "catalogue"):
            for statement in (*query.before, known.statement(query.sql, {})):
                cursor.execute(statement.encode())
            rows += [{name: None if v is None else str(v) for name, v in row.items()} for row in cursor]
        return tables_of(rows)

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
