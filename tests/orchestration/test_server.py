"""The running server: each test starts `governance serve`, with its daemon and its run processes."""

import psutil
import pytest

from tests.servers.served import eventually, served
from tests.workshop import RUNS, days_ago

pytestmark = pytest.mark.slow
# More than the four runs that may go at once.
DAYS = 7
ASSETS = "{ assetNodes { assetKey { path } description } }"
RUNS_SO_FAR = "{ runsOrError { ... on Runs { results { status startTime endTime tags { key value } } } } }"
BACKFILL = """
    mutation ($days: [String!], $assets: [AssetKeyInput!]) {
      launchPartitionBackfill(backfillParams: {partitionNames: $days, assetSelection: $assets}) { __typename }
    }
"""
# Makes yesterday's run finish after today's.
LINGER = f"""
    import time
    from datetime import UTC, datetime

    def linger(table, context):
        if (datetime.now(UTC).date() - context.parameters["day"]).days == 1:
            while {DAYS} not in context.cypher("MATCH (t:Tally) RETURN t.runs AS runs")["runs"].to_list():
                time.sleep(0.5)
        return table
"""


def runs(server, tag):
    found = [
        {**run, **{t["key"]: t["value"] for t in run["tags"]}}
        for run in server.graphql(RUNS_SO_FAR)["results"]
    ]
    assert not [run for run in found if run["status"] in ("FAILURE", "CANCELED")]
    return [run for run in found if tag in run and run["status"] == "SUCCESS"]


def test_a_backfill_of_a_week_four_at_a_time(workshop, governance):
    def seen(spec):
        return [workshop.tables.load(spec, day, "train").tables["result"]["runs"].item() for day in days]

    days = [days_ago(ago) for ago in reversed(range(DAYS))]
    workshop.open_shop(days=DAYS)
    workshop.write("linger.py", LINGER)
    workshop.write("tally", RUNS + 'train.before = [{ type = python, function = "linger.py:linger" }]')
    workshop.write("minutely", RUNS.replace("Tally", "Minutely") + 'schedule.cron = "* * * * *"')
    with served(workshop.folder) as server:
        assets = [{"path": ["tally", phase]} for phase in ("retrieve", "train", "persist")]
        launched = server.graphql(BACKFILL, days=list(map(str, days)), assets=assets)
        assert launched == {"__typename": "LaunchBackfillSuccess"}
        eventually(lambda: len(runs(server, "dagster/backfill")) == DAYS, seconds=600)
        done = runs(server, "dagster/backfill")
        scheduled = eventually(lambda: runs(server, "dagster/schedule_name"))

    at_once = [
        sum(other["startTime"] <= run["startTime"] < other["endTime"] for other in done) for run in done
    ]
    assert 2 <= max(at_once) <= 4
    ended = {run["dagster/partition"]: run["endTime"] for run in done}
    assert workshop.tables.load("tally", days[-2], "persist").note["withheld"]
    assert ended.keys() == set(map(str, days))
    assert seen("tally") == list(range(1, DAYS + 1))
    assert workshop.rows("MATCH (t:Tally) RETURN t.runs") == {(DAYS,)}
    assert scheduled[0]["dagster/partition"] == str(days[-1])
    assert workshop.rows("MATCH (t:Minutely) RETURN t.runs") == {(DAYS,)}

    workshop.write("again", RUNS.replace("Tally", "Again"))
    outcomes = governance.json("backfill", "again", "--from", days[0], "--to", days[-1])
    assert [(one["date"], one["status"]) for one in outcomes] == [(str(day), "success") for day in days]
    assert seen("again") == seen("tally")
    assert workshop.rows("MATCH (t:Again) RETURN t.runs") == {(DAYS,)}


def test_a_spec_saved_beside_a_broken_one_appears_and_is_materialised_from_the_browser(shop, page, capfd):
    printed = []

    def said(text):
        eventually(lambda: printed.append(capfd.readouterr().err) or text in "".join(printed))

    def assets():
        return {"/".join(node["assetKey"]["path"]): node["description"] for node in server.graphql(ASSETS)}

    with served(shop.folder) as server:
        assert list(assets()) == ["context_graph"]
        shop.write("oops", 'retrieve.queries.a.cypher = "RETURN 1 AS n"\ntrain.model.type = kmean')
        shop.write("tally", RUNS)
        eventually(lambda: assets().keys() >= {"tally/persist", "oops/spec_error"})
        assert "oops.conf:2: train.model.type: there is no model `kmean`" in assets()["oops/spec_error"]

        page.goto(f"{server.addresses['dagster']}/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("button", name="Latest").click()
        page.get_by_role("button", name="Launch 1 run").click()
        [run] = eventually(lambda: [run for run in server.graphql(RUNS_SO_FAR)["results"] if run["endTime"]])
        assert run["status"] == "FAILURE"
        assert shop.rows("MATCH (t:Tally) RETURN t.runs") == {(3,)}

        shop.write("oops", 'retrieve.queries.a.cypher = "RETURN 1 AS n"')
        assert "oops/spec_error" not in eventually(lambda: "oops/train" in (found := assets()) and found)
        said("Broken, and not loaded: oops.")

        moved = shop.specs.rename(shop.folder / "moved")
        said("Dagster could not load the specs")
        said("which is not a folder")
        moved.rename(shop.specs)
        eventually(lambda: "tally/persist" in assets())
        started = psutil.Process(server.process.pid).children(recursive=True)
    assert server.process.returncode == 0
    assert psutil.wait_procs(started, timeout=30)[1] == []
