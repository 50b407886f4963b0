"""A log in which no statement repeats, from file to graph beside DataHub's aggregator, and every spec.

`python -m benchmarks.distinct 20000` loads fewer than 200,000. Times are by the clock.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.enterprise import governance, peer_rate
from benchmarks.enterprise_data import write_distinct
from benchmarks.figures import heading, row, verdict


def main(statements: int = 200_000) -> None:
    with TemporaryDirectory() as folder:
        company = write_distinct(Path(folder), statements)
        theirs, home = peer_rate(company), company.folder / "home"
        heading(f"{statements:,} distinct statements", "work", "ours", "beside", "ratio", "target")
        try:
            first = governance(home, "ingest", *company.first_load, "--dialect", "postgres")
            ours = statements / first.seconds
            speeds = f"{ours:,.0f} a second, {first.python_mb:,.0f} MB", f"DataHub, {theirs:,.0f} a second"
            row("file to graph", *speeds, f"{ours / theirs:.1f}", verdict("10 or more", ours >= 10 * theirs))
            specs = governance(home, "run")
            times, ratio = (
                (f"{specs.seconds:.0f} s", f"first load, {first.seconds:.0f} s"),
                specs.seconds / first.seconds,
            )
            row("every shipped spec", *times, f"{ratio:.2f}", verdict("2 or less", ratio <= 2))
            for outcome in specs.answer:
                row(f"`{outcome['spec']}`", f"{outcome['seconds']:.0f} s", "", "", "")
        finally:
            governance(home, "reset", "--yes")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
