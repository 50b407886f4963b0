"""A million executions from file to graph beside DataHub's aggregator; one more day; every shipped spec.

All of it is done at a tenth of the size too, to show how it grows. The commands are run as a user runs them,
on the local graph server unless NEO4J_URI names an empty Neo4j. Times are by the clock.
"""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks.enterprise_data import Company, Size, write_company
from benchmarks.figures import heading, row, verdict
from benchmarks.peers import QUIET, ROOT, python_of
from governance_assets.graph import local_server
from governance_assets.home import Home

SLICE = 5_000


@dataclass(frozen=True)
class Command:
    seconds: float
    python_mb: float
    server_mb: float
    answer: Any


def governance(home: Path, *words: object) -> Command:
    """Python's memory is its peak. The server's is the most seen, five times a second."""
    command = [str(Path(sys.executable).with_name("governance")), *map(str, words), "--json"]
    environment = os.environ | {"GOVERNANCE_HOME": str(home), "GOVERNANCE_SPECS": str(ROOT / "hocon_specs")}
    server_bytes, answer = 0, home.with_suffix(".json")
    with answer.open("w") as out:
        start, pid = time.perf_counter(), subprocess.Popen(command, stdout=out, env=environment).pid
    while not (ended := os.wait4(pid, os.WNOHANG))[0]:
        if (server := local_server.running(Home(home))) and (process := server.process()):
            server_bytes = max(server_bytes, _resident(process))
        time.sleep(0.02 if time.perf_counter() < start + 5 else 0.2)
    seconds, (_, status, usage) = time.perf_counter() - start, ended
    if status and words[0] != "review":
        sys.exit(f"`governance {words[0]}` failed.")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Command(seconds, peak, server_bytes / 2**20, json.loads(answer.read_text()))


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def measure(company: Company, size: Size) -> dict[str, Command]:
    home, dialect = company.folder / "home", ("--dialect", "postgres")
    try:
        found = {
            "the first load": governance(home, "ingest", *company.first_load, *dialect),
            "one more day": governance(home, "ingest", company.extra_day, *dialect),
            "one more day, appended": governance(home, "ingest", _appended(company), *dialect),
            "every shipped spec": governance(home, "run"),
        }
        assert found["the first load"].answer[-1]["loaded"] == size.executions
        counting = "MATCH ()-[i:ISSUED]->() RETURN count(i) AS edges, sum(i.runs) AS runs"
        [issued] = governance(home, "cypher", counting).answer
        assert issued["runs"] == size.executions + 2 * found["one more day"].answer[0]["loaded"]
        print(f"\n{issued['runs']:,} executions made {issued['edges']:,} ISSUED edges.")
        questions(company, home)
        return found
    finally:
        governance(home, "reset", "--yes")


def _appended(company: Company) -> Path:
    """The extra day's rows under new ids, at the end of the first log."""
    rows = company.extra_day.read_bytes().partition(b"\n")[2]
    with company.log.open("ab") as log:
        log.write(re.sub(rb"(?m)^q(\d+,)", rb"r\1", rows))
    return company.log


def questions(company: Company, home: Path) -> None:
    """Whole commands, about the column that most queries name, and about all that is tagged."""
    busiest = (
        "MATCH ()-[:REFERS_TO]->(c) RETURN c.qualified_name AS name, count(*) AS n ORDER BY n DESC, name"
    )
    name = governance(home, "cypher", busiest).answer[0]["name"]
    table, _, column = name.rpartition(".")
    (change := company.folder / "change.sql").write_text(f"ALTER TABLE {table} DROP COLUMN {column};")
    heading("Questions", "command", "seconds", "rows", "target")
    for words in (("audit", name), ("audit", "--tag", "pii"), ("impact", name), ("review", change)):
        one = governance(home, *words)
        rows = len(one.answer["breaks"] if words[0] == "impact" else one.answer)
        shown = " ".join(Path(word).name for word in words)
        row(f"`{shown}`", f"{one.seconds:.1f}", f"{rows:,}", verdict("under 3", one.seconds < 3))


def peer_rate(company: Company) -> float:
    command = [python_of("datahub"), "-m", "benchmarks.enterprise_peer", company.ddl, company.log, str(SLICE)]
    found = json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | QUIET))
    assert not found["failed"]
    return SLICE / found["seconds"]


def main() -> None:
    size = Size()
    with TemporaryDirectory() as folder:
        tenth, whole = (write_company(Path(folder) / str(by), size.divided(by)) for by in (10, 1))
        theirs, small, large = peer_rate(whole), measure(tenth, size.divided(10)), measure(whole, size)
    first, day, appended, specs = large.values()
    ours = size.executions / first.seconds
    heading("A log of a million executions", "work", "ours", "beside", "ratio", "target")
    speeds = f"{ours:,.0f} a second", f"DataHub, {theirs:,.0f} a second"
    row("file to graph", *speeds, f"{ours / theirs:.0f}", verdict("50 or more", ours >= 50 * theirs))
    memory = f"{first.python_mb:,.0f} MB in Python", f"{first.server_mb:,.0f} MB in the server"
    row("its memory", *memory, "", verdict("under 2 GB", first.python_mb < 2000))
    for work, one, most in zip(list(large)[1:], (day, appended, specs), (0.1, 0.1, 2), strict=True):
        times, ratio = (
            (f"{one.seconds:.1f} s", f"first load, {first.seconds:.0f} s"),
            one.seconds / first.seconds,
        )
        row(work, *times, f"{ratio:.3f}", verdict(f"{most} or less", ratio <= most))
    heading("At ten times the size", "work", "seconds", "ratio", "MB in Python", "ratio", "MB in the server")
    for work, one in large.items():
        less = small[work]
        seconds, memory = _grown(less.seconds, one.seconds), _grown(less.python_mb, one.python_mb, ",.0f")
        row(work, *seconds, *memory, _grown(less.server_mb, one.server_mb, ",.0f")[0])
    before = {outcome["spec"]: outcome["seconds"] for outcome in small["every shipped spec"].answer}
    for outcome in specs.answer:
        row(f"`{outcome['spec']}`", *_grown(before[outcome["spec"]], outcome["seconds"]), "", "", "")


def _grown(before: float, after: float, form: str = ".1f") -> tuple[str, str]:
    return f"{before:{form}} to {after:{form}}", f"{after / before:.1f}"


if __name__ == "__main__":
    main()
