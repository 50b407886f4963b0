"""Datasets on their way through the zones, and what the graph learns of it."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import dagster as dg
import polars as pl
import pytest
from typer.testing import CliRunner

from governance_assets.admin.status import status
from governance_assets.cli.main import app
from governance_assets.errors import GovernanceError
from governance_assets.orchestration.build import build_definitions
from governance_assets.orchestration.instance import opened_instance
from governance_assets.pipeline import quality_spec
from governance_assets.pipeline.check import check
from governance_assets.pipeline.forget import forget
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.project import shipped_specs
from governance_assets.quality.measurements import quality_by_zone
from governance_assets.sample.patients import write_patients
from tests.workshop import Workshop

PAGE = (Path(__file__).parents[2] / "docs" / "quality.md").read_text(encoding="utf-8")
PATIENTS = (
    "id,email,sex\n1,a@example.org,female\n2,b@example.org,male\n3,c@example.org,male\n4,d@example.org,male\n"
)


def ask(*words, status=0):
    done = CliRunner().invoke(app, ["--json", *map(str, words)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout)


def measures(rows):
    return [(row["requirement"], row["zone"], row["before"], row["after"]) for row in rows]


def spec(requirements, more="", zone="trusted", dataset='path = "patients.csv"'):
    return (
        f"quality {{\n dataset {{ {dataset} }}\n zone = {zone}\n requirements = [{requirements}]\n {more} }}"
    )


@pytest.fixture
def clinic(workshop, monkeypatch):
    """With the examples of the page about quality."""
    monkeypatch.setenv("GOVERNANCE_SPECS", str(workshop.specs))
    workshop.write("patients.csv", PATIENTS)
    for name, text in re.findall(r"```hocon\n# (\w+)\.conf\n(.*?)```", PAGE, re.DOTALL):
        workshop.write(name, text)
    return workshop


def test_the_sex_balance_of_adult(clinic, shared_data):
    dataset = f'path = "{shared_data}/dependencies/adult.csv", header = false'
    (file := clinic.folder / "adult.conf").write_text(
        spec("{ type = balance, column = column_10 }", "improve = true", dataset=dataset)
    )
    [row] = ask("quality", file)
    assert measures([row]) == [("balance(column_10)", "trusted", 66.16, 100)]
    assert dict(pl.read_parquet(row["output"])["column_10"].value_counts().rows()) == {
        "Female": 10_771,
        "Male": 10_771,
    }
    assert pl.read_parquet(row["removed"])["removed_for"].to_list() == ["balance(column_10)"] * 11_019


@pytest.mark.slow
def test_the_bias_example_and_the_source_of_its_poor_data(tmp_path, graph):
    file = write_patients(tmp_path / "clinics")
    # The draw goes by the values, masked ones too, so each file's score depends on the home's secret.
    (graph.home.folder("lake") / "secret").write_text("0" * 64)
    rows = ask("quality", file)
    assert measures(rows) == [
        ("uniqueness(id)", "landing", 100, 100),
        ("validity(age)", "trusted", 98, 100),
        ("balance(sex)", "trusted", 66.67, 100),
        ("all", "trusted", 62.67, 100),
    ]
    assert list(rows[1]["files"].values()) == [100, 100, 94]
    lake, workshop = graph.home.path / "lake", Workshop(tmp_path, graph)
    assert not (lake / "landing").exists()
    assert not any("@" in pl.read_parquet(part).write_csv() for part in lake.rglob("*.parquet"))
    assert not re.search("example.org|female|fever|south-0", graph.journal.changes().collect().write_csv())
    assert workshop.rows("MATCH (d)-[:IN_ZONE]->(z:Zone) RETURN z.name, d.quality") == {
        ("landing", 100),
        ("raw", 62.67),
        ("trusted", 100),
        ("sandbox", None),
    }
    assert workshop.rows("MATCH (m:Measurement)-[:MEASURES]->() RETURN DISTINCT m.day") == {(today(),)}

    south = str(tmp_path / "clinics/patients/south.csv")
    assert [hit["name"] for hit in ask("search", "quality:<55")] == [south]
    hops = {
        (Path(hop["from"]).parts[-2:], hop["depth"])
        for hop in ask("lineage", "sandbox/patients", "--upstream")
    }
    assert {(("trusted", "patients"), 1), (("raw", "patients"), 2), (("patients", "south.csv"), 4)} < hops
    by_zone = [
        (one["zone"], one["percent"], one["rows"]) for one in quality_by_zone(graph.model(), "patients")
    ]
    assert by_zone == [("landing", 100, 600), ("trusted", 62.67, 600), ("trusted", 100, 376)]

    position = graph.journal.position
    assert ask("quality", file) == rows
    assert graph.journal.position == position

    workshop.specs = shipped_specs()
    workshop.phases("poor_quality")
    [poor] = ask("recommend", "--kind", "poor_quality")
    assert poor["subject"] == str(lake / "raw/patients")
    assert poor["evidence"][0] == "balance(sex) measures 66.67% for patients in trusted"
    assert poor["evidence"][-1].startswith(f"its worst file is {south}")


def test_one_table_passes_for_one_purpose_and_fails_for_another(clinic):
    clinic.ingest("schema.sql", "CREATE TABLE care.patients (id int, email text, sex text);")
    clinic.write("billing", spec("{ type = uniqueness, column = id }"))
    assert [ask("quality", name)[0]["before"] for name in ("balanced", "billing")] == [50, 100]
    assert (clinic.specs / "patients.csv").read_text() == PATIENTS
    tables = "MATCH (t:Table) RETURN t.name, t.quality"
    assert clinic.rows(tables) == {("care.patients", 50)}
    forget(clinic.graph, "balanced", "steward_01")
    assert clinic.rows(tables) == {("care.patients", 100)}


def test_a_comparison_with_earlier_measurements(clinic, monkeypatch):
    clinic.write("daily", spec("{ type = completeness, max_drop = 10 }, { type = volume, max_change = 20 }"))

    def passes(day, full, empty):
        monkeypatch.setattr(quality_spec, "today", lambda: today() + timedelta(day))
        clinic.write("patients.csv", "id,sex\n" + "1,f\n" * full + "2,\n" * empty)
        return [row["passed"] for row in ask("quality", "daily")[:2]]

    assert passes(0, 9, 1) == passes(1, 8, 2) == [True, True]
    assert passes(2, 6, 4) == passes(2, 6, 4) == [False, True]
    assert passes(2, 13, 0) == [True, False]
    [latest] = quality_by_zone(clinic.graph.model(), "patients")
    assert [one["percent"] for one in latest["history"]] == [90, 80, 60, 0]


@pytest.mark.slow
def test_moves_by_hand(clinic):
    first = Path(ask("land", clinic.specs / "patients.csv", "--name", "visits")["path"])
    content = first.read_bytes()
    assert "@" not in pl.read_parquet(first).write_csv()
    assert ask("promote", "visits", status=1)["dataset"] is None
    with pytest.raises(GovernanceError, match="from raw, a dataset goes to trusted or sandbox"):
        ask("promote", "visits", "--to", "refined")
    assert measures(ask("promote", "visits", "--improve")["measures"]) == [
        ("balance(sex)", "trusted", 50, 100)
    ]
    ask("promote", "trusted/visits", "--to", "sandbox")
    ask("promote", "sandbox/visits")
    assert first.read_bytes() == content

    ask("archive", "trusted/visits")
    assert [(one["dataset"], one["zone"], one["rows"], one["versions"]) for one in ask("zones")] == [
        ("raw/visits", "raw", 2, 2),
        ("trusted/visits", "archival", 2, 1),
        ("sandbox/visits", "sandbox", 2, 1),
    ]
    archived = "MATCH (f:File)-[:IN_ZONE]->(:Zone {name: 'archival'}) RETURN f.archived_from"
    assert clinic.rows(archived) == {("trusted",)}
    with pytest.raises(GovernanceError, match="is archived"):
        ask("promote", "trusted/visits")
    assert ask("unarchive", "trusted/visits")["zone"] == "trusted"
    assert clinic.rows(archived) == set()


def test_what_fails_at_landing_is_not_kept(clinic):
    clinic.write("patients.csv", PATIENTS + "4,e@example.org,female\n")
    assert measures(ask("quality", "visits", status=1)) == [("uniqueness(id)", "landing", 80, 80)]
    assert not list(clinic.graph.home.path.glob("lake/**/*.parquet"))


def test_an_unreadable_line_counts_against_it(clinic):
    clinic.write("patients.csv", PATIENTS + "5,e@example.org,female,x,y\n")
    [row] = ask("quality", "balanced")
    assert (row["before"], row["after"]) == (40, 100)
    assert pl.read_parquet(row["removed"])["removed_for"][-1].startswith("line 6: ")


def test_a_table_of_a_database(clinic):
    with closing(sqlite3.connect(clinic.specs / "care.db")) as database:
        database.executescript(
            "CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO b VALUES (1), (1)"
        )
    clinic.write("keys", spec("{ type = uniqueness }", dataset='path = "care.db", table = b'))
    assert measures(ask("quality", "keys", "--strict", status=1)) == [("uniqueness", "trusted", 50, 50)]


@pytest.mark.slow
def test_as_dagster_assets(clinic):
    gate = "promote = [{ zone = refined, requirements = [{ type = min_count, column = sex, count = 2 }] }]"
    clinic.write(
        "model",
        'schedule.cron = "@daily"\n' + spec("{ type = completeness }", gate, dataset="stored = balanced"),
    )
    clinic.write("cold", spec("", "archive = true", "raw", "stored = visits"))
    clinic.write("absent", spec("{ type = completeness }", dataset='path = "none.csv"'))
    home = clinic.graph.home
    built = build_definitions(clinic.project, home)
    dg.Definitions.validate_loadable(built)
    assert [schedule.name for schedule in built.schedules] == ["model_schedule"]
    assert "no such file" in str(check(clinic.project, ["absent"], home).warnings["absent"][0])

    assert {name: one.status for name, one in clinic.run("model", "cold", "absent").items()} == {
        **dict.fromkeys(["balanced", "visits", "cold"], "success"),
        "model": "blocked",
        "absent": "failed",
    }
    assert {one["dataset"] for one in ask("zones") if one["zone"] == "archival"} == {"raw/visits"}
    with opened_instance(home) as instance:
        [run] = instance.get_runs()
        events = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    checks = [event.dagster_event.event_specific_data for event in events]
    assert {one.check_name: one.passed for one in checks if one.asset_key.path[0] == "model"} == {
        "trusted_completeness": True,
        "refined_min_count_sex": False,
        "up_to_date": True,
    }
    assert {one.written for one in clinic.run("cold").values()} == {0}
    assert status(home, clinic.project)["stale"] == ["absent"]
    clinic.write("patients.csv", PATIENTS + "5,e@example.org,female\n")
    assert status(home, clinic.project)["stale"] == ["absent", "balanced", "visits"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (spec("{ type = balanse }"), ":4: quality.requirements[0].type: there is no requirement `balanse`"),
        (spec("{ type = balance }"), "requirements[0].column: is required"),
        (spec('{ type = validity, column = a, pattern = "(" }'), "requirements[0].pattern: missing )"),
        (spec("{ type = validity, column = a, min = soon }"), "requirements[0].min: give a number"),
        (
            spec("{ type = uniqueness }", "mask.a = hash"),
            ":5: quality.mask: columns are masked as they arrive",
        ),
        (spec("", "promote = [{ zone = trusted }]", "landing"), "from landing, a dataset goes to raw"),
        (spec("{ type = uniqueness }").replace("quality", "qualty"), "Did you mean `quality`?"),
    ],
)
def test_mistakes_in_a_spec(workshop, text, said):
    workshop.write("wrong", text)
    [problem] = workshop.problems("wrong")
    assert said in problem


def test_the_shipped_example_runs_once_it_is_switched_on(clinic):
    write_patients(clinic.folder)
    clinic.write("example", (shipped_specs() / "_quality_example.conf").read_text(encoding="utf-8"))
    assert measures(ask("quality", "example"))[-1] == ("all", "trusted", 62.67, 100)
