import re
from pathlib import Path

import dagster as dg
import pytest

from governance_assets.compose.project import load_project
from governance_assets.orchestration import workspace
from governance_assets.orchestration.build import as_dagster_loads, build_definitions
from tests.workshop import RUNS, days_ago

ROOT = Path(__file__).parents[2]


def definitions(workshop):
    built = build_definitions(workshop.project, workshop.graph.home)
    dg.Definitions.validate_loadable(built)
    return built


def test_the_asset_graph(shop):
    shop.write("tally", RUNS)
    shop.write("top-runs", 'retrieve.queries.a.cypher = "MATCH (t:Tally) RETURN t.runs AS runs"')
    shop.write("half done", "retrieve {")
    specs = definitions(shop).resolve_all_asset_specs()
    assert {s.key.to_user_string(): sorted(d.asset_key.to_user_string() for d in s.deps) for s in specs} == {
        "context_graph": [],
        "tally/retrieve": ["context_graph"],
        "tally/train": ["tally/retrieve"],
        "tally/persist": ["tally/retrieve", "tally/train"],
        "top-runs/retrieve": ["context_graph", "tally/persist"],
        "top-runs/train": ["top-runs/retrieve"],
        "top-runs/persist": ["top-runs/retrieve", "top-runs/train"],
        "half_done_96d9/spec_error": [],
    }
    days = {tuple(s.partitions_def.get_partition_keys()) for s in specs if s.partitions_def}
    assert days == {tuple(str(days_ago(ago)) for ago in (2, 1, 0))}


def test_an_edit_changes_the_code_version_of_its_own_assets_alone(workshop):
    def versions():
        return {(s.key.path[0], s.code_version) for s in definitions(workshop).resolve_all_asset_specs()}

    workshop.write("edited", RUNS)
    workshop.write("spared", RUNS)
    before = versions()
    workshop.write("edited", RUNS + "window = 7")
    assert [name for name, _ in versions() - before] == ["edited"]


QUALITY = 'quality { zone = trusted, dataset.path = "rows.csv", requirements = [{ type = completeness }] }\n'
SOURCE = "path = logs\n"
LAST_FRIDAY = 'schedule.cron = "0 3 * * 5L"'
KAFKA = 'kafka { brokers = "broker:9092", topic = events }'


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"odd": RUNS + LAST_FRIDAY}, "odd.conf:6: schedule.cron: Dagster cannot run"),
        ({"odd": QUALITY + LAST_FRIDAY}, "odd.conf:2: schedule.cron: Dagster cannot run"),
        ({"sources/odd": SOURCE + LAST_FRIDAY}, "odd.conf:2: schedule.cron: Dagster cannot run"),
        ({"sources/a": SOURCE, "sources__a": RUNS}, "sources__a.conf:1: in Dagster it needs the name"),
        ({"sources/a": SOURCE, "sources/a_job": SOURCE}, "a_job.conf:1: in Dagster it needs the name"),
        ({"sources/train": SOURCE, "sources": RUNS}, "sources.conf:1: in Dagster it needs the name"),
        # Only Dagster's own validation finds these.
        ({"sources/a": KAFKA, "sources/a_kafka": SOURCE}, "a_kafka.conf:1: Dagster refuses this spec"),
        ({"odd": RUNS + 'schedule { cron = "@daily", job = class }'}, "odd.conf:1: Dagster refuses"),
    ],
)
def test_a_spec_that_dagster_refuses_is_broken_and_the_others_load(workshop, files, problem):
    for name, text in {**files, "spared": 'retrieve.queries.a.cypher = "RETURN 1 AS n"'}.items():
        workshop.write(f"{name}.conf", text)
    assert not workshop.project.broken
    [(name, [found])] = as_dagster_loads(workshop.project, workshop.graph.home).broken.items()
    assert (name, problem in str(found)) == (list(files)[-1], True), found
    keys = {spec.key.to_user_string() for spec in definitions(workshop).resolve_all_asset_specs()}
    assert keys >= {"spared/persist", f"{name}/spec_error"}


def test_two_broken_specs_may_have_like_names(workshop):
    for name in ("a-b", "a_b"):
        workshop.write(name, "retrieve {")
    groups = sorted(spec.group_name for spec in definitions(workshop).resolve_all_asset_specs())
    assert groups == ["broken_specs/a_b", "broken_specs/a_b", "context"]


def test_a_check_is_shown_as_blocking_only_if_it_can_block(workshop):
    workshop.write("lax", RUNS + "train.model.type = kmeans")
    limits = "retrieve.min_rows = 1, train.min_score = 0, persist.max_loss = 0"
    workshop.write("strict", f"{RUNS.replace('Tally', 'Strict')}train.model.type = kmeans, {limits}")
    graph = definitions(workshop).resolve_asset_graph()
    assert {
        (key.asset_key.path[0], key.name) for key in graph.asset_check_keys if graph.get(key).blocking
    } == {
        ("lax", "known_names"),
        *(("strict", name) for name in ("known_names", "enough_rows", "good_fit", "no_sudden_loss")),
    }


def test_what_needs_a_refused_spec_is_blocked(shop):
    shop.write("tally", RUNS + LAST_FRIDAY)
    shop.write("reader", 'retrieve.queries.a.cypher = "MATCH (t:Tally) RETURN t.runs AS runs"')
    outcomes = shop.run()
    assert [outcomes[name].status for name in ("tally", "reader")] == ["failed", "blocked"]
    assert "`tally`" in outcomes["reader"].message


def test_inputs_are_declared_without_their_passwords(workshop, monkeypatch):
    monkeypatch.setenv("A_KEY", "hunter2")
    workshop.write("rows.csv", "n\n1\n")
    workshop.write(
        "mixed",
        """
        retrieve.queries {
          rows.file = rows.csv
          api { auxiliary = true, http.url = "http://127.0.0.1/"${A_KEY}"/tables?key=swordfish" }
        }
        """,
    )
    workshop.write("measured", QUALITY)
    workshop.write("sources/live.conf", 'path = "postgresql://etl:swordfish@127.0.0.1/shop"')
    specs = {spec.key.to_user_string(): spec for spec in definitions(workshop).resolve_all_asset_specs()}

    def inputs(key):
        return {dep.asset_key.to_user_string() for dep in specs[key].deps}

    assert inputs("mixed/retrieve") == {"context_graph", "mixed/input/rows", "mixed/input/api"}
    assert inputs("measured/quality") == {"measured/input", "source_store"}
    assert inputs("sources/live") == {"sources/live/input"}
    assert inputs("context_graph") == {"source_store", "quality_measures"}
    assert (specs["mixed/input/rows"].kinds, specs["sources/live/input"].kinds) == ({"csv"}, {"postgres"})
    assert "postgresql://127.0.0.1/shop" in specs["sources/live/input"].description
    assert all(spec.description for spec in specs.values())
    assert not [key for key, spec in specs.items() if re.search("hunter2|swordfish", spec.description)]


@pytest.mark.parametrize(("uri", "server"), [("", "arcadedb"), ("bolt://127.0.0.1:7687", "neo4j")])
def test_kinds_say_what_each_asset_uses(local_home, tmp_path, monkeypatch, uri, server):
    monkeypatch.setenv("NEO4J_URI", uri)
    (tmp_path / "rows.csv").write_text("n\n1\n")
    (tmp_path / "tally.conf").write_text(RUNS + "train.model.type = kmeans")
    (tmp_path / "sets.conf").write_text(
        "retrieve.queries.a.file = rows.csv, train.model.type = fp_growth, persist.files.format = csv"
    )
    specs = build_definitions(load_project(tmp_path), local_home).resolve_all_asset_specs()
    assert {spec.key.to_user_string(): spec.kinds for spec in specs} == {
        "context_graph": {server},
        "tally/retrieve": {server, "parquet"},
        "tally/train": {"scikitlearn", "parquet"},
        "tally/persist": {server},
        "sets/input/a": {"csv"},
        "sets/retrieve": {"parquet"},
        "sets/train": {"python", "parquet"},
        "sets/persist": {"csv"},
    }


def test_the_checkout_is_set_up_like_a_new_project():
    assert (ROOT / "workspace.yaml").read_text() == workspace.WORKSPACE
    assert (ROOT / "dagster.yaml").read_text() == workspace.PLAIN_DAGSTER_DEV
