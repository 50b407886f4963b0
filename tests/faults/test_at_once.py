import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from governance_assets.graph.journal import Journal
from tests.faults.story import STEPS, finished, log_of
from tests.workshop import PAYROLL, SALES, days_ago

pytestmark = pytest.mark.slow
EDITS = [STEPS["edit"], ("set", "staff", "tier=2"), ("set", "orders", "tier=1")]


def test_two_ingests_a_backfill_and_a_stewards_edits(undisturbed, story, tmp_path):
    """The two logs overlap, and add up to the usual one with the part that is loaded first."""
    rows = [*((day, "analyst_01", SALES) for day in (2, 1, 0)), (0, "analyst_02", PAYROLL)]
    ingests = []
    for name, part in {"first": rows[:1], "a": rows[:3], "b": rows[1:]}.items():
        (log := tmp_path / f"{name}.csv").write_text(log_of(part))
        ingests.append(("ingest", str(log), "--dialect", "postgres"))
    story.reach("log")
    story.command(*ingests[0])

    def once_the_backfill_has_begun(*commands):
        while backfill.poll() is None and not (story.home.path / "dagster").exists():
            time.sleep(0.02)
        for words in commands:
            story.process(*words)

    backfill = story.start("backfill", "tally", "--from", str(days_ago(2)))
    with ThreadPoolExecutor() as pool:
        others = [
            pool.submit(once_the_backfill_has_begun, *words) for words in ([ingests[1]], [ingests[2]], EDITS)
        ]
        finished(backfill)
        for other in others:
            other.result()

    journal = Journal(story.home)
    origins = [journal.change_set(n + 1).origin for n in range(journal.position)]
    assert origins.count("steward:edits") == len(EDITS)
    shown = story.command("cypher", "MATCH (t:Table) WHERE t.tier IS NOT NULL RETURN t.name, t.tier")
    assert sorted((row["t.name"], str(row["t.tier"])) for row in shown) == [("orders", "1"), ("staff", "2")]
    story.command("set", "orders", "tier=")
    story.command("set", "staff", "tier=")
    # The backfill saw the logs as they stood at its moment.
    story.command(*STEPS["run"])
    assert story.graph() == undisturbed["run"]
    assert story.drafts() == []
