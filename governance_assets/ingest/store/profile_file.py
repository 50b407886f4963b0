"""The DuckDB file of a home's profiles: the only place that holds profiled values."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager

import duckdb

from governance_assets.errors import GovernanceError
from governance_assets.home import Home, replacing
from governance_assets.ingest.datasets.dataset import literal

KIND = "profile"
_OWNER = "source TEXT, profiled_at TIMESTAMP"
_PAIR = "table_name TEXT, column_name TEXT, other_table TEXT, other_column TEXT"
_TABLES = {
    "tables": """location TEXT, table_name TEXT, uid TEXT, rows BIGINT, empty BOOLEAN, rejected BIGINT,
        primary_key TEXT[], keys TEXT[][], dependencies STRUCT(lhs TEXT[], rhs TEXT)[],
        approximate_keys STRUCT(columns TEXT[], error DOUBLE)[],
        approximate_dependencies STRUCT(lhs TEXT[], rhs TEXT, error DOUBLE)[],
        cut_short BOOLEAN, sampled_rows BIGINT""",
    "columns": """table_name TEXT, column_name TEXT, uid TEXT, position INTEGER, type TEXT, rows BIGINT,
        nulls BIGINT, distinct_values BIGINT, all_null BOOLEAN, min_length INTEGER, max_length INTEGER,
        mean_length DOUBLE, looks_like TEXT, suggested_tag TEXT, withheld BOOLEAN, default_rows BIGINT,
        default_reason TEXT, suspected_default TEXT, min TEXT, max TEXT, mean DOUBLE, deviation DOUBLE,
        top_values STRUCT(value TEXT, count BIGINT)[], sketch BLOB, sketch_values BIGINT""",
    "foreign_keys": """table_name TEXT, columns TEXT[], ref_table TEXT, ref_columns TEXT[], confidence DOUBLE,
        containment DOUBLE, evidence TEXT[]""",
    "join_paths": f"{_PAIR}, other_source TEXT, resemblance DOUBLE, shared BIGINT, in_other DOUBLE, "
    "of_other DOUBLE",
    "similar_text": f"{_PAIR}, similarity DOUBLE",
}
_LATEST = "(SELECT source, max(profiled_at) AS profiled_at FROM tables GROUP BY source)"
# A sketch's hashes would confirm a guess at a value, so they go too.
_WITHHOLD = """UPDATE columns SET withheld = true, suspected_default = NULL, min = NULL, max = NULL,
    mean = NULL, deviation = NULL, top_values = [], sketch = NULL WHERE uid IN (SELECT unnest(?))"""


class ProfileFile:
    def __init__(self, home: Home) -> None:
        self._home, self.path = home, home.path / "profiles" / "profiles.duckdb"

    @contextmanager
    def reading(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """It cannot write, nor reach another file. With no profiles yet, the tables are empty."""
        with self._failures(), closing(duckdb.connect()) as connection:
            if self.path.exists():
                connection.execute(f"ATTACH {literal(str(self.path))} AS kept (READ_ONLY); USE kept")
            else:
                _create(connection)
            connection.execute("SET enable_external_access = false; SET lock_configuration = true")
            yield connection

    @contextmanager
    def changing(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A new file takes the old one's place, so nothing deleted lingers and no reader is in the way."""
        self._home.folder("profiles")
        with self._home.lock("writer"), self._failures(), closing(duckdb.connect()) as connection:
            for left in self.path.parent.glob(".*.draft*"):
                left.unlink()
            _create(connection)
            if self.path.exists():
                connection.execute(f"ATTACH {literal(str(self.path))} AS kept (READ_ONLY)")
                for table in _TABLES:
                    connection.execute(f"INSERT INTO {table} BY NAME FROM kept.{table}")
                connection.execute("DETACH kept")
            yield connection
            with replacing(self.path) as draft:
                connection.execute(f"ATTACH {literal(str(draft))} AS draft (TYPE duckdb)")
                connection.execute("COPY FROM DATABASE memory TO draft; DETACH draft")

    def columns_with_values(self) -> list[str]:
        with self.reading() as connection:
            return [
                uid
                for (uid,) in connection.sql("SELECT DISTINCT uid FROM columns WHERE NOT withheld").fetchall()
            ]

    def withhold(self, uids: Collection[str]) -> None:
        if uids:
            with self.changing() as connection:
                connection.execute(_WITHHOLD, [list(uids)])

    def forget(self, sources: Collection[str]) -> None:
        if self.path.exists():
            with self.changing() as connection:
                for table, column in [
                    *((name, "source") for name in _TABLES),
                    ("join_paths", "other_source"),
                ]:
                    connection.execute(
                        f"DELETE FROM {table} WHERE {column} IN (SELECT unnest(?))", [list(sources)]
                    )

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except duckdb.IOException as error:
            raise GovernanceError(
                f"Cannot use {self.path}: {str(error).splitlines()[0]} Close any program that has it open "
                "for writing. If it is damaged, delete it and profile again."
            ) from None


def _create(connection: duckdb.DuckDBPyConnection) -> None:
    for name, columns in _TABLES.items():
        connection.execute(f"CREATE TABLE {name} ({_OWNER}, {columns})")
    for name in _TABLES:
        connection.execute(
            f"CREATE VIEW latest_{name} AS FROM {name} SEMI JOIN {_LATEST} USING (source, profiled_at)"
        )
