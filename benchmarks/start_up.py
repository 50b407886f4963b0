"""`governance --help` beside importing Dagster: elapsed time of a whole process, the median of 11 turns each.

python -m benchmarks.start_up
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.figures import heading, row, verdict
from benchmarks.peers import QUIET

COMMANDS = (
    [Path(sys.executable).with_name("governance"), "--help"],
    [sys.executable, "-c", "import dagster"],
)
TURNS = 11


def elapsed(command: list[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | QUIET, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main() -> None:
    turns = [[elapsed(command) for command in COMMANDS] for _ in range(TURNS)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    heading("Starting, in elapsed seconds", "`governance --help`", "`import dagster`", "ratio", "target")
    row(f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}", verdict("under 0.5", ours < theirs / 2))


if __name__ == "__main__":
    main()
