"""Snowflake's ACCESS_HISTORY lists the columns that a statement read and wrote, and not its text.

Each row is written out as SQL that does the same, so that all that follows treats it as any other statement.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import polars as pl

from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject
from governance_assets.sql.tokens import RESERVED

_PART = re.compile(r'"(?:[^"]|"")*"|[^.]+')
_HOLDS_ROWS = re.compile(r"(?i)(table|view|stream)$")


def reconstructed(rows: pl.DataFrame, output: ConnectorOutput) -> pl.DataFrame:
    texts: list[str | None] = []
    for line, *cells in rows.select("line", "sql", "base", "modified").iter_rows():
        try:
            texts.append(_statements(*cells))
        except (ValueError, RecursionError):
            output.rejects.append(Reject(line, "a list of objects is not valid JSON: export it whole"))
            texts.append(None)
    output.skip("statements that touched no table", texts.count(""))
    return rows.with_columns(
        sql=pl.Series(texts, dtype=pl.String), reconstructed=pl.lit(True), query_id=pl.col("id")
    ).filter(pl.col("sql") != "")


@lru_cache(maxsize=1024)
def _statements(*cells: str | None) -> str:
    direct, base, modified = (list(_tables(json.loads(cell or "[]", strict=False))) for cell in cells)
    read: dict[str, set[str]] = {}
    for table, said in (*direct, *base):
        read.setdefault(table, set()).update(name for name, _ in _columns(said.get("columns")))
    sources = [table for table, _ in direct or base]
    writes = [_insert(table, said, sources) for table, said in modified]
    reads = (
        f"SELECT {', '.join(sorted(columns)) or 1} FROM {table}" for table, columns in sorted(read.items())
    )
    return ";\n".join([*writes, *reads])


def _insert(target: str, said: dict[str, Any], read: Iterable[str]) -> str:
    values, aliases = {}, {table: f"t{n}" for n, table in enumerate(sorted(set(read) - {target}))}
    for name, column in _columns(said.get("columns")):
        inputs = [
            f"{aliases.setdefault(table, f't{len(aliases)}')}.{source}"
            for table, one in _tables(column.get("directSources") or column.get("baseSources"))
            for source, _ in _columns([one])
        ]
        # How several columns were combined is not told.
        values[name] = f"DERIVED({', '.join(inputs)})" if len(inputs) > 1 else "".join(inputs) or "NULL"
    columns = f" ({', '.join(values)})" if values else ""
    tables = ", ".join(f"{table} AS {alias}" for table, alias in aliases.items())
    select = f"SELECT {', '.join(values.values()) or 'NULL'}{' FROM ' * bool(tables)}{tables}"
    return f"INSERT INTO {target}{columns} {select}"


def _objects(listed: Any, key: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for one in listed if isinstance(listed, list) else ():
        if isinstance(one, dict) and isinstance(name := one.get(key), str) and name.strip('. "'):
            yield name, one


def _tables(listed: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Stages, functions and procedures are listed too."""
    for name, one in _objects(listed, "objectName"):
        if _HOLDS_ROWS.search(str(one.get("objectDomain", "Table"))):
            yield ".".join(map(_quoted, _PART.findall(name))), one


def _columns(listed: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    return ((_quoted(name), one) for name, one in _objects(listed, "columnName"))


def _quoted(name: str) -> str:
    is_bare = re.fullmatch(r"[A-Z_][A-Z0-9_$]*|[a-z_][a-z0-9_$]*", name) and name.upper() not in RESERVED
    return name if is_bare or re.fullmatch(r'"(?:[^"]|"")+"', name) else '"' + name.replace('"', '""') + '"'
