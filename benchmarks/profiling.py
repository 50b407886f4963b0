"""Column profiling of a synthetic CSV file, beside ydata-profiling in minimal mode.

    python -m benchmarks.profiling [ROWS]

Each side reads the file and computes its statistics in a process of its own. Imports are not timed, and the
peer renders no report. Both must count the same nulls and distinct values.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.figures import heading, row
from benchmarks.peers import apart

Measured = tuple[list[tuple[float, float]], dict[str, list[int]]]
"""The clocks before reading, before profiling and at the end; each column's nulls and distinct values."""


def clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


def ours(path: str) -> Measured:
    from governance_assets.ingest.datasets import opened
    from governance_assets.quality.profiling.dataset import profile_table

    start = clocks()
    with opened(path) as dataset:
        read = clocks()
        counts = {c.name: [c.nulls, c.distinct] for c in profile_table(dataset, dataset.tables[0]).columns}
    return [start, read, clocks()], counts


def ydata(path: str) -> Measured:
    import pandas
    import ydata_profiling

    start = clocks()
    frame = pandas.read_csv(path)
    read = clocks()
    found = ydata_profiling.ProfileReport(frame, minimal=True, progress_bar=False).get_description()
    counts = {c: [int(v["n_missing"]), int(v["n_distinct"])] for c, v in found.variables.items()}
    return [start, read, clocks()], counts


def orders(rows: int) -> Any:
    import polars as pl

    random = np.random.default_rng(0)
    customers = random.integers(1, rows // 5, rows)
    return pl.DataFrame(
        {
            "order_id": np.arange(rows),
            "customer_id": customers,
            "quantity": random.poisson(2, rows),
            "amount": random.lognormal(4, 1, rows).round(2),
            "discount": pl.Series(random.random(rows).round(3)).scatter(np.arange(0, rows, 7), None),
            "status": random.choice(["placed", "shipped", "delivered", "cancelled"], rows),
            "sku": random.zipf(1.3, rows) % 20_000,
            "email": customers,
            "ordered_on": np.datetime64("2020-01-01") + random.integers(0, 2000, rows),
            "is_gift": random.random(rows) < 0.1,
        }
    ).with_columns(sku=pl.format("SKU-{}", "sku"), email=pl.format("customer_{}@example.com", "email"))


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        orders(rows).write_csv(path := str(Path(folder) / "orders.csv"))
        (mine, counts), (theirs, expected) = apart(ours, path), apart(ydata, path, peer="ydata-profiling")
    if counts != expected:
        sys.exit(f"The counts differ:\n{counts}\n{expected}")
    columns = ("step", "ours", "ydata-profiling", "speed-up")
    heading(f"Profiling {rows:,} rows, in elapsed seconds (and CPU seconds)", *columns)
    for step, start, end in (("reading the file", 0, 1), ("profiling", 1, 2), ("both", 0, 2)):
        a, b = (np.subtract(marks[end], marks[start]) for marks in (mine, theirs))
        row(step, *(f"{elapsed:.1f} ({cpu:.1f})" for elapsed, cpu in (a, b, b / a)))


if __name__ == "__main__":
    main()
