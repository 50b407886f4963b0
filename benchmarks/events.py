"""200,000 OpenLineage events, then 100 more in a new file, and 100 appended to the first.

A scheduler runs 500 jobs again and again. Each has SQL, reads two tables of twelve columns and writes one,
with column lineage. It is done at a tenth of the size too, to show what grows. Times are by the clock.
"""

import json
import random
import sys
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.enterprise import Command, governance
from benchmarks.figures import heading, row, verdict

JOBS, MORE = 500, 100
_COLUMNS = [f"column_{number}" for number in range(12)]
_SCHEMA = {"schema": {"fields": [{"name": name, "type": "text"} for name in _COLUMNS]}}


def _table(number: int) -> dict[str, Any]:
    return {"namespace": "postgres://warehouse:5432", "name": f"shop.mart.table_{number}"}


def _job(number: int) -> dict[str, Any]:
    first, second, made = _table(number), _table(number // 2 + JOBS + 1), _table(number + 1)
    listed = ", ".join(f"a.{name}" for name in _COLUMNS)
    sql = f"SELECT {listed} FROM {first['name']} a JOIN {second['name']} b USING (column_0)"
    lineage = {name: {"inputFields": [first | {"field": name}]} for name in _COLUMNS}
    return {
        "job": {"namespace": "scheduler", "name": f"job_{number}", "facets": {"sql": {"query": sql}}},
        "inputs": [first | {"facets": _SCHEMA}, second | {"facets": _SCHEMA}],
        "outputs": [made | {"facets": _SCHEMA | {"columnLineage": {"fields": lineage}}}],
    }


def events() -> Iterator[str]:
    """One run in fifty fails."""
    rng, start = random.Random(0), datetime.now(UTC) - timedelta(90)
    for number in count():
        job, run = _job(number % JOBS), {"runId": str(uuid.UUID(int=rng.getrandbits(128)))}
        for seconds, state in ((0, "START"), (20, "FAIL" if rng.random() < 0.02 else "COMPLETE")):
            time = start + timedelta(seconds=30 * number + seconds)
            yield json.dumps({"eventType": state, "eventTime": time.isoformat(), "run": run, **job}) + "\n"
            job["outputs"][0]["outputFacets"] = {"outputStatistics": {"rowCount": rng.randrange(10**6)}}


def measure(folder: Path, size: int) -> dict[str, Command]:
    found, stream, home = {}, events(), folder / f"home-{size}"
    loads = (("the first load", "a", size), ("100 in a new file", "b", MORE), ("100 appended", "a", MORE))
    try:
        for work, name, number in loads:
            with (path := folder / f"{name}-{size}.jsonl").open("a") as file:
                file.writelines(islice(stream, number))
            found[work] = governance(home, "ingest", path)
            assert found[work].answer[0]["loaded"] == number
        return found
    finally:
        governance(home, "reset", "--yes")


def main(size: int = 200_000) -> None:
    with TemporaryDirectory() as folder:
        small, large = measure(Path(folder), size // 10), measure(Path(folder), size)
    heading(
        f"{size // 10:,} and {size:,} events", "work", "seconds", "MB in Python", "of the first", "target"
    )
    for work, one in large.items():
        share = one.seconds / large["the first load"].seconds
        grown = (
            f"{small[work].seconds:.1f} to {one.seconds:.1f}",
            f"{small[work].python_mb:,.0f} to {one.python_mb:,.0f}",
        )
        row(work, *grown, f"{share:.3f}", verdict("0.05 or less", share <= 0.05) if share != 1 else "")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
