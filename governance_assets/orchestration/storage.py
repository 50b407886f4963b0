"""The I/O manager, which keeps each asset's partitions in DuckDB."""

from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource
from duckdb import DuckDBPyConnection

from governance_assets.home import Home
from governance_assets.orchestration.failures import as_failure
from governance_assets.pipeline.tables import PhaseOutput, Tables


def _connect(path: Path) -> AbstractContextManager[DuckDBPyConnection]:
    connection: AbstractContextManager[DuckDBPyConnection] = DuckDBResource(
        database=str(path)
    ).get_connection()
    return connection


class PhaseIOManager(dg.IOManager):
    """A phase is several tables, where dagster-duckdb's own I/O manager stores one for each asset."""

    def __init__(self, home: Home) -> None:
        self.tables = Tables(home, _connect)

    def handle_output(self, context: dg.OutputContext, obj: PhaseOutput) -> None:
        spec, phase = context.asset_key.path
        with as_failure():
            self.tables.save(spec, date.fromisoformat(context.asset_partition_key), phase, obj)
        if obj.tables:
            names = ", ".join(f'"{context.asset_partition_key}".{name}' for name in obj.tables)
            context.add_output_metadata(
                {"DuckDB file": dg.MetadataValue.path(self.tables.path(spec)), "tables": names}
            )

    def load_input(self, context: dg.InputContext) -> PhaseOutput:
        spec, phase = context.asset_key.path
        with as_failure():
            return self.tables.load(spec, date.fromisoformat(context.asset_partition_key), phase)
