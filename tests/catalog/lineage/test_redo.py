import json

from tests.workshop import days_ago


def load(workshop, *runs):
    """Each run is (id, day of March, input, output), and may add how it changed the output."""

    def event(id, day, read, wrote, change=None):
        facets = {"lifecycleStateChange": {"lifecycleStateChange": change}} if change else {}
        return {
            "eventType": "COMPLETE",
            "eventTime": f"2024-03-{day:02}T12:00:00Z",
            "run": {"runId": id},
            "job": {"namespace": "n", "name": f"make_{wrote}"},
            "inputs": [{"namespace": "postgres://db", "name": read}],
            "outputs": [{"namespace": "postgres://db", "name": wrote, "facets": facets}],
        }

    workshop.ingest("events.jsonl", "\n".join(json.dumps(event(*run)) for run in runs))


def planned(plan):
    return [step["name"] for step in plan["steps"]], [run["id"] for run in plan["runs"]]


def test_wrong_data_travels_forward_until_it_is_replaced(workshop, ask):
    load(
        workshop,
        ("sound", 1, "raw", "stage", "OVERWRITE"),
        ("early", 2, "stage", "before"),
        ("bad", 3, "raw", "stage", "OVERWRITE"),
        ("spread", 4, "stage", "mart"),
        ("mended", 6, "raw", "stage", "OVERWRITE"),
        ("late", 7, "stage", "after"),
        ("kept", 20, "mart", "report"),
    )
    plan = ask("raw --redo --since 2024-03-03 --until 2024-03-05")
    assert planned(plan) == (["stage", "mart", "report"], ["bad", "spread", "kept"])
    assert [step["wrong_until"] for step in plan["steps"]] == ["2024-03-06T12:00:00+00:00", None, None]
    assert plan["steps"][0]["consumers"] == ["make_mart"]
    assert planned(ask("bad --redo")) == planned(plan)
    assert planned(ask("raw --redo --since 2024-03-08")) == ([], [])


def test_a_dataset_follows_all_its_sources_and_a_cycle_ends(workshop, ask):
    load(
        workshop,
        ("1", 1, "a", "d"),
        ("2", 2, "a", "b"),
        ("3", 3, "b", "c"),
        ("4", 4, "c", "b"),
        ("5", 5, "c", "d"),
    )
    assert planned(ask("a --redo")) == (["b", "c", "d"], ["1", "2", "3", "4", "5"])


def test_logged_queries_and_views_carry_it_too(workshop, ask):
    tables = "".join(f"CREATE TABLE {name} (x int);" for name in "abcd")
    workshop.ingest("schema.sql", tables + "CREATE VIEW v AS SELECT x FROM b;")
    workshop.log(
        [
            (9, "analyst_01", "SELECT x FROM v"),
            (5, "etl", "INSERT INTO b SELECT x FROM a"),
            (5, "etl", "INSERT INTO c SELECT x FROM v"),
            (4, "analyst_02", "SELECT x FROM v"),
            (3, "etl", "TRUNCATE TABLE b"),
            (2, "etl", "INSERT INTO d SELECT x FROM v"),
        ]
    )
    b, v, c = ask("a --redo --since 5d --until 5d")["steps"]
    assert [step["name"] for step in (b, v, c)] == ["b", "v", "c"]
    assert (c["days"], v["consumers"]) == ([str(days_ago(5))], ["analyst_02", "etl"])
