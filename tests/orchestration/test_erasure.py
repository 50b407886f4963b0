import re
import time
import uuid

import dagster as dg
import pytest
from dagster._core.scheduler.instigation import InstigatorType, TickData, TickStatus

from governance_assets.erasure.runs import erase_from_runs
from governance_assets.home import Home
from governance_assets.ingest.store.source_store import Manifest
from governance_assets.ingest.store.suppression import Erased, tombstone
from governance_assets.orchestration.instance import opened_instance
from tests.orchestration.test_instance import on_postgres, with_driver
from tests.tiers import needing

DAYS = ["2024-03-05", "2024-03-06"]
KEY = dg.AssetKey("people")


def materialise(instance, day, *names):
    @dg.asset(
        partitions_def=dg.StaticPartitionsDefinition(DAYS),
        check_specs=[dg.AssetCheckSpec("known", asset=KEY)],
    )
    def people():
        check = dg.AssetCheckResult(passed=True, description=f"It has {' and '.join(names)}.")
        preview = dg.MetadataValue.md("\n".join(f"| {name} |".replace("_", r"\_") for name in names))
        version = dg.DataVersion(f"v{day}")
        return dg.MaterializeResult(
            metadata={"preview": preview}, data_version=version, check_results=[check]
        )

    return dg.materialize([people], instance=instance, partition_key=day).run_id


def erase(home, name):
    erase_from_runs(home, Erased(home, Manifest(erased=[tombstone(home, name)])))


@pytest.mark.slow
@pytest.mark.parametrize("storage", ["sqlite", needing("postgres")])
def test_the_name_goes_and_the_partitions_stay_materialised(storage, request, tmp_path, monkeypatch):
    def holds(name):
        everything = b"".join(file.read_bytes() for file in home.path.rglob("*") if file.is_file())
        if storage == "postgres":
            tables = server.run(
                "SELECT tablename FROM pg_tables WHERE schemaname = 'public'", database=database
            )
            rows = " UNION ALL ".join(f"SELECT t::text FROM {table} t" for (table,) in tables)
            everything += repr(server.run(rows, database=database)).encode()
        return bool(re.search(name.replace("_", r"\\*_").encode(), everything))

    home = Home(tmp_path / "home")
    if storage == "postgres":
        with opened_instance(home) as before_the_move:
            materialise(before_the_move, DAYS[0], "leaver_07")
        (server := request.getfixturevalue("postgres")).run(
            f"CREATE DATABASE {(database := f'd{uuid.uuid4().hex}')}"
        )
        on_postgres(home, monkeypatch, with_driver(server.url(database)))
    with opened_instance(home) as instance:
        clean = materialise(instance, DAYS[0], "analyst_01")
        materialise(instance, DAYS[1], "analyst_01", "leaver_07", "leaver_08")
        removed_sensor = ("origin", "sensor", InstigatorType.SENSOR, TickStatus.SKIPPED, time.time())
        instance.create_tick(TickData(*removed_sensor, skip_reason="leaver_07 is away", selector_id="id"))
    assert holds("leaver_07")

    # It is interrupted at the worst moment: all is wiped, and nothing is reported again.
    with monkeypatch.context() as patch:
        patch.setattr(dg.DagsterInstance, "report_runless_asset_event", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            erase(home, "leaver_07")
    erase(home, "leaver_07")
    assert (holds("leaver_07"), holds("leaver_08")) == (False, True)
    # This name is now only in events that belong to no run.
    erase(home, "leaver_08")
    assert not holds("leaver_08")

    with opened_instance(home) as instance:
        assert instance.get_run_ids() == [clean]
        assert instance.get_materialized_partitions(KEY) == set(DAYS)
        last = instance.get_latest_materialization_event(KEY).asset_materialization
        assert (last.partition, last.tags["dagster/data_version"]) == (DAYS[1], f"v{DAYS[1]}")
        assert last.metadata["preview"].value == r"| analyst\_01 |"
        check = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(KEY, "known"))
        assert check.evaluation.description == "It has analyst_01 and (erased) and (erased)."
        assert [tick.skip_reason for tick in instance.get_ticks("origin", "id")] == ["(erased) is away"]
