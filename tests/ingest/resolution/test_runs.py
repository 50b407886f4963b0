"""Reading only some of the events gives the facts that reading them all gives."""

import json
import random

import pytest

from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.events import messages, openlineage
from governance_assets.ingest.connectors.events.lineage_event import lineage_event
from governance_assets.ingest.resolution import run_facts
from governance_assets.ingest.resolution.job_facts import job_facts
from governance_assets.ingest.resolution.runs import Runs, typical_runs
from governance_assets.ingest.store import appended
from governance_assets.ingest.store.events import event_rows, events_in
from governance_assets.sql.catalogue import Catalogue
from tests.ingest.connectors.events.examples import dataset, event
from tests.ingest.loading import counts, load, write
from tests.ingest.resolution.test_cache import relink

STORIES = ["START COMPLETE"] * 5 + [
    "START FAIL",
    "START FAIL START COMPLETE",
    "START COMPLETE OTHER",
    "START",
]
JOBS = {
    "load": (["raw", "lake/in"], "shop.orders"),
    "sum": (["orders"], "totals"),
    "fix": (["raw"], "totals"),
}


def events_of(rng, runs):
    for number in range(runs):
        job, minute = rng.choice(list(JOBS)), rng.randrange(30)
        reads, written = JOBS[job]
        parent = {
            "run": {"runId": f"run-{rng.randrange(runs + 3)}"},
            "job": {"namespace": "n", "name": "dag"},
        }
        for state in rng.choice(STORIES).split():
            minute += rng.randrange(6)
            output = dataset(written, version={"datasetVersion": str(rng.random())} if number % 5 else {})
            output["outputFacets"] = {"outputStatistics": {"rowCount": rng.randrange(99)}}
            sql = {"sql": {"query": f"SELECT a FROM {reads[0]}"}}
            yield event(
                state,
                minute,
                run=f"run-{number}",
                job=job,
                reads=reads,
                writes=[output],
                job_facets=sql,
                parent=parent,
            )


@pytest.mark.parametrize("seed", range(5))
def test_a_few_runs_of_a_job_say_what_all_of_them_say(seed):
    stored = event_rows(lineage_event(one, Options()) for one in events_of(random.Random(seed), 200)).lazy()
    every, few = Runs(events_in(stored)), typical_runs(stored)
    assert len(few.histories) < 130
    assert sum(one.stands_for for one in few.histories) == 200
    catalogue = Catalogue(used=every.names())
    assert sorted(job_facts(few, catalogue).rows()) == sorted(job_facts(every, catalogue).rows())


@pytest.mark.slow
def test_after_each_batch_of_events_there_is_nothing_to_correct(local_graph, tmp_path):
    rng = random.Random(0)
    rng.shuffle(events := list(events_of(rng, 12)))
    for start in range(0, len(events), 4):
        assert load(local_graph, write(tmp_path / f"{start}.json", events[start : start + 4])).written
        if start == 12:
            load(local_graph, write(tmp_path / "schema.sql", "CREATE TABLE mart.totals (a int);"))
        assert relink(local_graph) == 0


def test_only_appended_events_are_parsed_and_only_their_runs_resolved(local_graph, tmp_path, monkeypatch):
    def line(state, run):
        return json.dumps(event(state, len(state), run=f"run-{run}", reads=["a"], writes=["b"])) + "\n"

    monkeypatch.setattr(appended, "LEAST_ROWS", 10)
    monkeypatch.setattr(openlineage, "_HELD", 5)
    monkeypatch.setattr(run_facts, "_EVENTS_AT_A_TIME", 5)
    path, last = tmp_path / "events.json", line("COMPLETE", 3)
    text = "{broken\n".join([line("START", 0), "".join(line("START", run) for run in range(1, 12))])
    assert counts(load(local_graph, write(path, text + '{"eventTime": 1}\n'))) == (14, 12, 0, 2)
    parsed, resolved, of_one_run = [], [], run_facts._run
    monkeypatch.setattr(messages, "lineage_event", lambda *given: parsed.append(1) or lineage_event(*given))
    monkeypatch.setattr(run_facts, "_run", lambda *given: resolved.append(given[1].id) or of_one_run(*given))
    report = load(local_graph, write(path, text + '{"eventTime": 1}\n' + last))
    assert (counts(report), len(parsed), resolved) == ((15, 1, 12, 2), 3, ["run-3"])
    assert [reject.line for reject in report.inputs[0].first_rejects] == [2, 14]
    assert counts(load(local_graph, path)) == (15, 0, 13, 2)
    assert relink(local_graph) == 0
