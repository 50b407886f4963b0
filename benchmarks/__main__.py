"""Runs every benchmark, or the named ones, each in a process of its own, and prints their tables."""

import os
import platform
import subprocess
import sys

import psutil

from benchmarks.peers import ROOT

WITH_TARGETS = (
    "lineage_peers",
    "enterprise",
    "distinct",
    "edits",
    "events",
    "year",
    "itemsets",
    "choosing_k",
    "start_up",
    "growth",
)
OTHERS = (
    "profiling",
    "dependencies",
    "structure",
    "assist",
    "link_recovery",
    "personal_data",
    "search",
    "history",
    "planning",
    "web",
)


def main() -> None:
    names = sys.argv[1:] or [*WITH_TARGETS, *OTHERS]
    if unknown := set(names) - {*WITH_TARGETS, *OTHERS}:
        sys.exit(
            f"There is no benchmark `{min(unknown)}`. Choose from: {', '.join((*WITH_TARGETS, *OTHERS))}."
        )
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}, Python {platform.python_version()}"
    )
    failed = []
    for name in names:
        print(f"\n## {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT).returncode:
            failed.append(name)
    sys.exit(f"These did not finish: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
