"""Exact dependencies and keys beside Desbordante's HyFD and HyUCC.

    python -m benchmarks.dependencies

Both sides are timed from the file to the result, without their imports, and must find as many.
"""

import sys

from benchmarks.figures import heading, row, timed
from benchmarks.peers import DATA, apart


def ours(file: str) -> tuple[float, list[int]]:
    from governance_assets.ingest.datasets import opened
    from governance_assets.quality.profiling.options import StructureOptions
    from governance_assets.quality.profiling.structure.discovery import discover

    def counts() -> list[int]:
        with opened(file, header=False) as data:
            [table] = discover(data, StructureOptions(exact=True)).tables.values()
        return [len(table.dependencies), len(table.keys)]

    return timed(counts)


def desbordante(file: str, separator: str) -> tuple[float, list[int]]:
    from desbordante import fd, ucc

    def counts() -> list[int]:
        dependencies, keys = fd.algorithms.HyFD(), ucc.algorithms.HyUCC()
        for search in dependencies, keys:
            search.load_data(table=(file, separator, False))
            search.execute()
        return [len(dependencies.get_fds()), len(keys.get_uccs())]

    return timed(counts)


def main() -> None:
    files = sorted((DATA / "dependencies").glob("*.csv")) or sys.exit(f"No tables in {DATA}/dependencies.")
    columns = ("table", "dependencies", "keys", "ours", "Desbordante", "ratio")
    heading("Exact dependencies and keys, in CPU seconds", *columns)
    mine = theirs = 0.0
    for file in files:
        separator = max(",;", key=file.read_text().partition("\n")[0].count)
        (a, found), (b, expected) = (
            ours(str(file)),
            apart(desbordante, str(file), separator, peer="desbordante"),
        )
        if found != expected:
            sys.exit(f"{file.stem}: we found {found} dependencies and keys, and Desbordante {expected}.")
        mine, theirs = mine + a, theirs + b
        row(file.stem, *found, f"{a:.3f}", f"{b:.3f}", f"{a / b:.2f}")
    row("all", "", "", f"{mine:.3f}", f"{theirs:.3f}", f"{mine / theirs:.2f}")


if __name__ == "__main__":
    main()
