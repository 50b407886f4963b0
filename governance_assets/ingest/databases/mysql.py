"""MySQL and MariaDB, through `information_schema`, which shows what the user has some right to."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import CR, ER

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
from governance_assets.ingest.databases.text_rows import text_batches

_TEXTS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key")
_SWITCHES = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")
_OF_USERS = "table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')"
_BINARY = re.compile(r"\w*(blob|binary|bit|geometry|point|polygon|linestring)\b")
_DENIED = (ER.TABLEACCESS_DENIED_ERROR, ER.VIEW_NO_EXPLAIN, ER.VIEW_INVALID, ER.SPECIFIC_ACCESS_DENIED_ERROR)


class MySql(Database):
    failures = (pymysql.Error, OSError, UnicodeError)

    def __init__(self, address: Address) -> None:
        # `charset` is in many URLs that applications use. Names are read as UTF-8 whatever it says.
        check_parameters(address, [*_TEXTS, *_SWITCHES, "charset"])
        given = address.parameters
        options: dict[str, Any] = {name: given[name] for name in _TEXTS if name in given}
        options |= {name: given[name].lower() in ("1", "true", "yes") for name in _SWITCHES if name in given}
        if options.get("ssl_ca"):
            options.setdefault("ssl_verify_cert", True)
        self._database = address.database
        self._connection = pymysql.connect(
            host=address.host or None,
            port=address.port or 3306,
            user=address.user or None,
            password=(address.password or os.environ.get("MYSQL_PWD", "")).encode(),
            database=address.database or None,
            connect_timeout=CONNECT_SECONDS,
            read_timeout=STATEMENT_SECONDS,
            init_command="SET SESSION TRANSACTION READ ONLY",
            sql_mode="NO_ENGINE_SUBSTITUTION",  # Without ANSI_QUOTES, so that views come with backticks.
            **options,
        )

    def tables(self) -> list[Table]:
        tables = {}
        for schema, name, type, comment in self._listed("tables", "table_type, table_comment"):
            if "VIEW" in type:
                tables[schema, name] = Table("", schema, name, "view", None, self._definition(schema, name))
            elif type != "SEQUENCE":
                tables[schema, name] = Table("", schema, name, "table", comment)
        columns = self._listed("columns", "column_name, column_type, column_comment", "ordinal_position")
        for schema, name, column, type, comment in columns:
            if table := tables.get((schema, name)):
                # A view's column only echoes the comment of the column under it.
                table.columns.append(Column(column, type, comment if table.kind == "table" else None))
        # `table_constraints` shows nothing to a user who may only SELECT.
        for table, key, rows in self._keys(tables, "statistics", "index_name, column_name, non_unique"):
            names = [column for column, _ in rows]
            if key == "PRIMARY":
                table.primary_key = names
            elif all(names) and not int(rows[0][1]):
                table.unique_keys.append(names)
        referenced = "referenced_table_schema, referenced_table_name, referenced_column_name"
        for table, _, rows in self._keys(
            tables, "key_column_usage", f"constraint_name, column_name, {referenced}"
        ):
            # A unique key may have the same name, and refers to nothing.
            if foreign := [row for row in rows if row[2]]:
                own, schemas, targets, others = map(list, zip(*foreign, strict=True))
                table.foreign_keys.append(ForeignKey(own, schemas[0], targets[0], others))
        return list(tables.values())

    def _keys(
        self, tables: dict[tuple[str, str], Table], view: str, columns: str
    ) -> list[tuple[Table, str, list[list[Any]]]]:
        """Each key with its table, its name and a row for each of its columns."""
        order = "seq_in_index" if view == "statistics" else "ordinal_position"
        keys = defaultdict(list)
        for schema, name, key, *row in self._listed(view, columns, order):
            if (schema, name) in tables:
                keys[schema, name, key].append(row)
        return [(tables[schema, name], key, rows) for (schema, name, key), rows in sorted(keys.items())]

    def _listed(self, view: str, columns: str, order: str = "table_schema, table_name") -> list[list[Any]]:
        where = f"table_schema = {self._connection.escape(self._database)}" if self._database else _OF_USERS
        source = f"information_schema.{view} WHERE {where} ORDER BY {order}"
        return self._rows(f"SELECT table_schema, table_name, {columns} FROM {source}")

    def _definition(self, schema: str, name: str) -> str | None:
        # From inside its own database, a view reads as it does in a dump.
        self._connection.select_db(schema)
        try:
            return str(self._rows(f"SHOW CREATE VIEW {sql_name(name, mark='`')}")[0][1])
        except pymysql.Error as failure:
            if failure.args[0] in _DENIED:
                return None
            raise

    def batches(self, table: Table, scratch: Path) -> Iterator[Any]:
        cells = ", ".join(
            ("HEX({})" if _BINARY.match(column.type or "") else "CAST({} AS CHAR)").format(
                sql_name(column.name, mark="`")
            )
            for column in table.columns
        )
        with self._connection.cursor(pymysql.cursors.SSCursor) as cursor:
            try:
                cursor.execute(f"SELECT {cells} FROM {sql_name(table.schema, table.name, mark='`')}")
            except pymysql.Error as failure:
                if failure.args[0] in (*_DENIED, ER.COLUMNACCESS_DENIED_ERROR):
                    raise Unreadable(first_line(failure.args[-1])) from None
                raise
            yield from text_batches(table, cursor.fetchmany)

    def _rows(self, query: str) -> list[list[Any]]:
        with self._connection.cursor() as cursor:
            cursor.execute(query)
            # MySQL 8 gives some columns of information_schema as bytes.
            return [[cell.decode() if isinstance(cell, bytes) else cell for cell in row] for row in cursor]

    def close(self) -> None:
        self._connection.close()

    @staticmethod
    def explain(failure: Exception) -> str:
        if not isinstance(failure, pymysql.Error):
            return f"{first_line(failure)}. Check the host, and the files that the URL's parameters name."
        code, reason = failure.args[0], first_line(failure.args[-1])
        if code == ER.ACCESS_DENIED_ERROR:
            return f"the login was refused ({reason}). Check the user, and the URL's password or MYSQL_PWD."
        if code in (ER.BAD_DB_ERROR, ER.DBACCESS_DENIED_ERROR):
            return f"{reason}. Check the database's name, the user and the user's rights."
        if code in (CR.CR_CONN_HOST_ERROR, CR.CR_SERVER_LOST):
            return (
                f"the server cannot be reached ({reason}). Check the host, the port and that it is running."
            )
        return f"{reason}. Try again, or load the output of `mysqldump --no-data`."
