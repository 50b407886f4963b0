"""Files into tables. The product's reader works out the layout, and DuckDB reads what is regular."""

import codecs
import glob
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import duckdb
import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.ingest.datasets.dataset import Dataset, DataTable, Reject, columns_of, literal, quoted
from governance_assets.ingest.datasets.layout import Piece, tables_at
from governance_assets.ingest.datasets.text_types import copied_as_guessed, inferred, retype
from governance_assets.ingest.files.delimited import Delimited
from governance_assets.ingest.files.formats import tables_in
from governance_assets.ingest.files.headers import extent
from governance_assets.ingest.files.parquet import Parquet
from governance_assets.ingest.files.table import Table, as_text
from governance_assets.ingest.files.text import TextFile
from governance_assets.ingest.personal.values import holds_personal

_PIECE = "piece"


def load_files(
    connection: duckdb.DuckDBPyConnection,
    places: list[str],
    header: bool,
    as_one_table: bool,
    encoding: str | None,
) -> Dataset:
    tables, failures, notes = [], [], []
    for number, (name, pieces) in enumerate(tables_at(places, as_one_table).items()):
        files = {piece.path: TextFile(piece.path, encoding) for piece in pieces}
        try:
            tables.append(_load(connection, name, quoted(f"table_{number}"), pieces, files, header))
            notes += [f"{path}: {note}" for path, file in files.items() for note in file.notes]
        except GovernanceError as failure:
            failures.append(failure)
    if not tables:
        raise failures[0]
    return Dataset(connection, tables, ", ".join(places), left_out=list(map(str, failures)), notes=notes)


def _load(
    connection: duckdb.DuckDBPyConnection,
    name: str,
    relation: str,
    pieces: list[Piece],
    files: dict[Path, TextFile],
    header: bool,
) -> DataTable:
    selects, counts, rejects = [], [], list[Reject]()
    typed, separators, unnamed = set[str](), set[str](), set[str]()
    for number, piece in enumerate(pieces):
        table, staged = _table_in(files[piece.path], header), f"{_PIECE}_{number}"
        unnamed |= _unnamed_at_end(table)
        rows = _in_bulk(table)
        if (
            rows
            and isinstance(table, Delimited)
            and (len(pieces) == 1 and not piece.partition)
            and copied_as_guessed(connection, f"({rows})", relation, table.style.separator == ";")
        ):
            counts = [_count(connection, relation)]
            whole = DataTable(name, relation, columns_of(connection, relation), [piece.path], counts)
            return _trimmed(connection, whole, unnamed)
        connection.execute(f"DROP TABLE IF EXISTS {staged}")
        if not rows or not _staged(connection, rows, staged):
            rejects += _read_row_by_row(connection, table, staged)
        own = columns_of(connection, staged)
        if isinstance(table, Parquet):
            typed |= own.keys()
        elif isinstance(table, Delimited):
            separators.add(table.style.separator)
        given = [
            f"{'NULL' if value is None else literal(value)}::VARCHAR AS {quoted(key)}"
            for key, value in piece.partition.items()
            if key not in own
        ]
        selects.append(f"SELECT {', '.join(['*', *given])} FROM {staged}")
        counts.append(_count(connection, staged))
    connection.execute(f"SET max_expression_depth = {1000 + 2 * len(selects)}")
    source = f"({' UNION ALL BY NAME '.join(selects)})"
    texts = [c for c, type in columns_of(connection, source).items() if type == "VARCHAR" and c not in typed]
    retype(connection, source, relation, inferred(connection, source, texts, separators == {";"}))
    for number in range(len(pieces)):
        connection.execute(f"DROP TABLE {_PIECE}_{number}")
    paths = [piece.path for piece in pieces]
    whole = DataTable(name, relation, columns_of(connection, relation), paths, counts, rejects)
    return _trimmed(connection, whole, unnamed)


def _unnamed_at_end(table: Table) -> set[str]:
    if not isinstance(table, Delimited):
        return set()
    named = extent(table.header) if table.header_line else len(table.columns) - 1
    return set(table.columns[max(named, 1) :])


def _trimmed(connection: duckdb.DuckDBPyConnection, table: DataTable, unnamed: set[str]) -> DataTable:
    """A separator at the end of every line starts no column."""
    empty = [
        name
        for name in unnamed & table.columns.keys()
        if not _count(connection, f"{table.relation} WHERE trim({quoted(name)}::VARCHAR) <> ''")
    ]
    for name in empty:
        connection.execute(f"ALTER TABLE {table.relation} DROP COLUMN {quoted(name)}")
    kept = {name: type for name, type in table.columns.items() if name not in empty}
    return replace(table, columns=kept, trailing=len(empty))


def _table_in(file: TextFile, header: bool) -> Table:
    table = tables_in(file)[0]
    if not isinstance(table, Delimited) or (header and not _starts_with_a_row(table)):
        return table
    names = tuple(f"column_{n}" for n in range(1, len(table.columns) + 1))
    return replace(table, columns=names, header=names, header_line=0)


def _starts_with_a_row(table: Delimited) -> bool:
    """An address above addresses is no header. Taken for a column's name, it would reach the graph."""
    suspects = [name for name in table.columns if holds_personal(name)]
    if not suspects or table.header_line != 1:
        return False
    with closing(table.batches(suspects.__contains__, size=200)) as batches:
        return any(holds_personal(cell) for row in next(batches).rows.rows() for cell in row if cell)


def _count(connection: duckdb.DuckDBPyConnection, relation: str) -> int:
    return int(connection.execute(f"SELECT count(*) FROM {relation}").fetchall()[0][0])


def _in_bulk(table: Table) -> str | None:
    """A query for the rows, unless the file is packed, in another encoding or seen to be irregular."""
    path = literal(glob.escape(str(table.path)))
    if isinstance(table, Parquet):
        return f"FROM read_parquet({path}, hive_partitioning = false)"
    if isinstance(table, Delimited) and _is_plain(table):
        types = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in _distinct(table.columns))
        names = [quoted(name) for name in _distinct(table.columns)]
        repeats = " AND ".join(
            f"coalesce({name}, '') = {literal(cell)}" for name, cell in zip(names, table.header, strict=True)
        )
        return f"""
            FROM read_csv({path}, columns = {{{types}}}, header = {table.header_line == 1},
              delim = {literal(table.style.separator)}, quote = '"', escape = '"', auto_detect = false,
              strict_mode = true, hive_partitioning = false, compression = 'none')
            WHERE coalesce({", ".join(names)}) IS NOT NULL AND NOT ({repeats})"""
    return None


def _staged(connection: duckdb.DuckDBPyConnection, rows: str, staged: str) -> bool:
    try:
        connection.execute(f"CREATE TABLE {staged} AS {rows}")
    except duckdb.Error:
        return False
    return True


def _is_plain(table: Delimited) -> bool:
    if table.header_line > 1 or table.style.backslashes or table.style.padded or len(table.columns) == 1:
        return False
    if not codecs.lookup(table.file.encoding).name.startswith("utf-8"):
        return False
    with table.path.open("rb") as file:
        start = file.read(1 << 16).decode("utf-8-sig", "replace").replace("\r\n", "\n")[:-4]
    return table.file.head(len(start)) == start and "\n---" not in start and "\n#" not in start


def _read_row_by_row(connection: duckdb.DuckDBPyConnection, table: Table, staged: str) -> list[Reject]:
    rejects, known = [], list[str]()
    for batch in table.batches():
        rejects += [Reject(table.path, bad.line, bad.reason) for bad in batch.bad]
        rows = batch.rows if isinstance(table, Parquet) else pl.DataFrame(list(map(as_text, batch.rows)))
        if not rows.width:
            continue
        rows.columns = _distinct(tuple(rows.columns))
        connection.register("batch", rows.to_arrow())
        if not known:
            connection.execute(f"CREATE TABLE {staged} AS FROM batch LIMIT 0")
            known = rows.columns
        for name in [name for name in rows.columns if name not in known]:  # Later rows of JSON may add keys.
            connection.execute(f"ALTER TABLE {staged} ADD COLUMN IF NOT EXISTS {quoted(name)} VARCHAR")
        connection.execute(f"INSERT INTO {staged} BY NAME FROM batch")
        connection.unregister("batch")
    if not known:
        raise GovernanceError(f"{table.place}: it has no columns. Put their names on line 1.")
    return rejects


def _distinct(names: tuple[str, ...]) -> list[str]:
    """DuckDB takes `id` and `ID` for one name."""
    found: dict[str, str] = {}
    for position, name in enumerate(names, 1):
        while name.lower() in found:
            name = f"{name}_{position}"
        found[name.lower()] = name
    return list(found.values())
