"""Four commands that every fault interrupts somewhere, and the ways to run them and to see the outcome."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path

import psutil

from governance_assets.cli.main import app
from governance_assets.graph.context_graph import ContextGraph
from tests.graph.contents import as_it_stands
from tests.workshop import PAYROLL, SALES, SCHEMA, days_ago

STEPS = {
    "schema": ("ingest", "schema.sql", "--dialect", "postgres"),
    "log": ("ingest", "log.csv", "--dialect", "postgres"),
    "edit": ("set", "orders", "description=What was bought", "--actor", "steward_01"),
    "run": ("run", "tally"),
}
TALLY = '''
retrieve.queries.usage.cypher = """
  MATCH (:Person)-[i:ISSUED]->()-[:READS]->(t:Table) WHERE i.day >= $start AND i.day < $end
  RETURN t.uid AS table, t.name AS name, sum(i.runs) AS runs ORDER BY table
"""
persist.graph {
  capped = false
  nodes = [{ label = Tally, key = name, properties = [runs] }]
  edges = [{ type = COUNTS, from { label = Tally, key = name }, to { label = Table, uid = table } }]
}
'''
DBT_FILES = {f"{name}.yml": f"models:\n  - name: {name}  # ours\n" for name in ("customers", "orders")}


def write_dbt_project(folder):
    (folder / "models").mkdir(parents=True)
    (folder / "dbt_project.yml").write_text("name: shop")
    for name, text in DBT_FILES.items():
        (folder / "models" / name).write_text(text)
    return folder


def dbt_files(folder):
    """Drafts included."""
    return {path.name: path.read_text() for path in (folder / "models").iterdir()}


def log_of(rows):
    return "time,user,sql\n" + "".join(
        f'{days_ago(day)} 00:00:00,{user},"{sql}"\n' for day, user, sql in rows
    )


def write_inputs(folder):
    (folder / "schema.sql").write_text(SCHEMA)
    rows = [*((day, "analyst_01", SALES) for day in range(3)), (0, "analyst_02", PAYROLL)]
    (folder / "log.csv").write_text(log_of(rows))
    (folder / "hocon_specs").mkdir()
    (folder / "hocon_specs" / "tally.conf").write_text(TALLY)


class Story:
    """Commands run in the current folder, on the home that the environment names."""

    def __init__(self, home, prefix=()):
        self.home, self._prefix = home, prefix

    def start(self, *words, fault=None):
        launcher = [sys.executable, "-P", Path(__file__).with_name("launcher.py")]
        program = (
            [*launcher, json.dumps(asdict(fault))]
            if fault
            else [Path(sys.executable).with_name("governance")]
        )
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*self._prefix, *program, *words], text=True, **pipes)

    def process(self, *words, fault=None, status=0):
        """Returns what it said on standard error."""
        return finished(self.start(*words, fault=fault), status)

    def command(self, *words):
        """In this process, which saves the start of one. Only for commands that meet no fault."""
        with redirect_stdout(io.StringIO()) as printed:
            assert not app(["--json", *words], standalone_mode=False)
        return json.loads(printed.getvalue())

    def reach(self, step):
        """Takes the steps before this one."""
        for earlier in list(STEPS)[: list(STEPS).index(step)]:
            self.command(*STEPS[earlier])

    def graph(self):
        """What the server holds now. Looking finishes nothing."""
        with ContextGraph(self.home) as graph:
            return as_it_stands(graph)

    def next_command(self):
        """One that only asks. Returns the graph that it leaves."""
        self.command("cypher", "RETURN 1")
        return self.graph()

    def drafts(self):
        return sorted(path.name for path in self.home.path.rglob("*.draft"))

    def servers(self):
        """Every process that works in the local server's folder, even if that has been deleted."""
        folder = f"{(self.home.path / 'graph').resolve()}{os.sep}"
        everyone = psutil.process_iter(["cmdline", "name"])
        return [one for one in everyone if folder in " ".join(one.info["cmdline"] or ())]


def finished(process, status=0):
    try:
        printed, said = process.communicate(timeout=600)
    finally:
        process.kill()
    assert "Traceback" not in said, said
    assert process.returncode == status, printed + said
    return said
