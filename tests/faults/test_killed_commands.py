"""SIGKILL at each point between an input and the graph."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.graph.bolt import Bolt
from governance_assets.graph.journal import Journal
from governance_assets.graph.writer import Writer
from governance_assets.orchestration.instance import opened_instance
from governance_assets.orchestration.retention import VARIABLE
from tests.faults.launcher import Fault
from tests.faults.story import STEPS, Story
from tests.workshop import days_ago

KILLED = -signal.SIGKILL
STORING = Fault("os:replace", r"sources/.*parquet$")
APPENDING = Fault("os:replace", r"journal/\d+.parquet$")
BEFORE_THE_COPY = Fault("os:replace", r"journal/copies/\d+.parquet$")
WRITING = Fault("neo4j:Transaction.run", "UNWIND", call=2, after=True)
WRITING_A_LARGE_LOAD = Fault("neo4j:Transaction.run", "UNWIND", call=3, after=True, large=True)
CREATING_SQLITE = Fault(
    "sqlalchemy.engine.default:DefaultDialect.do_execute", r"CREATE TABLE runs\b", after=True
)
SAVING_THE_NOTE = Fault("governance_assets.pipeline.tables:Tables.save", "persist")
# The step, the fault, and whether the change was safe by then.
CASES = {
    "storing a log": ("log", STORING, False),
    "appending a log": ("log", APPENDING, True),
    "writing a log": ("log", WRITING, True),
    "writing a large log": ("log", WRITING_A_LARGE_LOAD, True),
    "appending an edit": ("edit", APPENDING, False),
    "copying an edit": ("edit", BEFORE_THE_COPY, True),
    "starting the first run": ("run", CREATING_SQLITE, False),
    "persisting": ("run", WRITING, True),
    "persisting a large result": ("run", WRITING_A_LARGE_LOAD, True),
    "after persisting": ("run", SAVING_THE_NOTE, True),
}
QUICK = ("writing a log", "appending an edit")


@pytest.mark.parametrize(
    ("step", "fault", "was_safe"),
    [
        pytest.param(*case, id=name, marks=() if name in QUICK else pytest.mark.slow)
        for name, case in CASES.items()
    ],
)
def test_a_killed_command_has_happened_whole_or_not_at_all(undisturbed, story, step, fault, was_safe):
    before, after = undisturbed[list(STEPS)[list(STEPS).index(step) - 1]], undisturbed[step]
    story.reach(step)
    story.process(*STEPS[step], fault=fault, status=KILLED)
    assert (story.graph() not in (before, after)) == fault.large
    assert story.next_command() == (after if was_safe else before)

    story.command(*STEPS[step])
    assert story.graph() == after
    assert Journal(story.home).position == list(STEPS).index(step) + 1
    assert story.drafts() == []
    assert step != "run" or story.command("status")["stale"] == []


@pytest.mark.slow
def test_repeating_an_edit_that_was_killed_before_it_spread_spreads_it(local_home, tmp_path, monkeypatch):
    def inherited():
        return [one["tag"] for one in story.command("show", "b.email")["tags"]]

    def kill_and_load(*words):
        story.process(*words, fault=BEFORE_THE_COPY, status=KILLED)
        (tmp_path / f"{words[0]}.sql").write_text(f"CREATE TABLE after_{words[0]} (id int);")
        story.command("ingest", f"{words[0]}.sql", "--dialect", "postgres")

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.sql").write_text("CREATE TABLE a (email text); CREATE VIEW b AS SELECT email FROM a;")
    (story := Story(local_home)).command("ingest", "a.sql", "--dialect", "postgres")
    kill_and_load("tag", "a.email", "pii")
    assert inherited() == []
    assert story.command("tag", "a.email", "pii")["edit"] is None
    assert inherited() == ["pii"]

    kill_and_load("untag", "a.email", "pii")
    assert inherited() == ["pii"]
    with pytest.raises(GovernanceError, match="has no tag"):
        story.command("untag", "a.email", "pii")
    assert inherited() == []


@pytest.mark.slow
def test_the_next_run_finishes_a_killed_removal_of_old_days(undisturbed, local_home, monkeypatch):
    (story := Story(local_home)).reach("run")
    story.command(*STEPS["run"], "--date", old := str(days_ago(2)))
    with opened_instance(local_home) as instance:
        [run] = instance.get_run_ids()
    monkeypatch.setenv(VARIABLE, "1")
    for fault in (
        Fault("shutil:rmtree", f"storage/{run}$"),
        Fault("os:replace", rf"{old}\.gone$", after=True),
    ):
        story.process(*STEPS["run"], fault=fault, status=KILLED)
    story.command(*STEPS["run"])
    assert story.graph() == undisturbed["run"]
    assert [path for name in (old, run) for path in local_home.path.rglob(f"*{name}*")] == []
    with opened_instance(local_home) as instance:
        assert (instance.has_run(run), instance.all_logs(run)) == (False, [])


@pytest.mark.slow
def test_a_commit_that_lands_after_its_writer_was_killed_is_not_doubled(undisturbed, story):
    """The lock is free as soon as a writer is dead, though the server may still be committing for it."""
    story.reach("log")
    story.process(*STEPS["log"], fault=WRITING, status=KILLED)
    written = threading.Event()

    def catch_up(progress):
        # The local server settles the race by refusing one of the two.
        with closing(Bolt(story.home)) as bolt, suppress(GovernanceError):
            Writer(bolt, Journal(story.home), story.home.identity()).catch_up(progress)

    def let_the_next_writer_begin(task, done, total):
        if done and not successors:
            successors.append(
                pool.submit(catch_up, lambda task, done, total: done == total and written.set())
            )
            written.wait(2)

    with ThreadPoolExecutor() as pool:
        successors = []
        catch_up(let_the_next_writer_begin)
        successors[0].result()
    assert story.graph() == undisturbed["log"]
