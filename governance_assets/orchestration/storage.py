"""The I/O manager, which keeps each asset's partitions as Parquet files."""

from datetime import date

import dagster as dg

from governance_assets.home import Home
from governance_assets.orchestration.failures import as_failure
from governance_assets.orchestration.retention import VARIABLE, first_kept_day, remove_expired
from governance_assets.pipeline.tables import PhaseOutput, Tables


class PhaseIOManager(dg.IOManager):
    """A phase is several tables, where Dagster's own I/O managers store one for each asset."""

    def __init__(self, home: Home) -> None:
        self._home, self.tables = home, Tables(home)

    def handle_output(self, context: dg.OutputContext, obj: PhaseOutput) -> None:
        spec, phase = context.asset_key.path
        day = date.fromisoformat(context.asset_partition_key)
        with as_failure():
            # A mistake in the setting stops a run at its first step, before it has changed the graph.
            expiring = first_kept_day()
            self.tables.save(spec, day, phase, obj)
            instance = context.step_context.instance
            if expiring and phase == "persist" and (days := remove_expired(self._home, instance)):
                context.add_output_metadata({f"removed by {VARIABLE}": ", ".join(map(str, days))})
        if obj.tables:
            folder = dg.MetadataValue.path(self.tables.path(spec) / str(day) / phase)
            files = ", ".join(f"{name}.parquet" for name in obj.tables)
            context.add_output_metadata({"folder": folder, "tables": files})

    def load_input(self, context: dg.InputContext) -> PhaseOutput:
        spec, phase = context.asset_key.path
        with as_failure():
            return self.tables.load(spec, date.fromisoformat(context.asset_partition_key), phase)
