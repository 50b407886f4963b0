"""Ten million executions over a year beside a million over 90 days, and that million on Neo4j.

The company is that of `benchmarks.enterprise`. Neo4j is the one that the tests start. Times are by the clock.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.enterprise import Command, governance
from benchmarks.enterprise_data import Company, Size, write_company
from benchmarks.figures import heading, row, verdict
from governance_assets.graph.local_server import free_port
from tests.servers.neo4j_server import neo4j_server


def loaded(company: Company, name: str, *, with_specs: bool = False) -> list[Command]:
    home = company.folder / name
    try:
        load = governance(home, "ingest", *company.first_load, "--dialect", "postgres")
        return [load, governance(home, "run")] if with_specs else [load]
    finally:
        governance(home, "reset", "--yes")


def compare(work: str, ours: Command, other: Command, most: float) -> None:
    ratio = ours.seconds / other.seconds
    figures = f"{ours.seconds:.0f}", f"{other.seconds:.0f}", f"{ratio:.2f}", f"{ours.python_mb:,.0f}"
    row(work, *figures, verdict(f"{most} or less", ratio <= most))


def main() -> None:
    with TemporaryDirectory() as name:
        million = write_company((folder := Path(name)) / "million", Size())
        [local] = loaded(million, "local")
        heading("Loads", "work", "seconds", "beside", "ratio", "MB in Python", "target")
        with neo4j_server(folder / "neo4j", free_port()) as variables, patch.dict(os.environ, variables):
            compare("a million on Neo4j, beside the local server", *loaded(million, "neo4j"), local, 1.5)
        year = write_company(folder / "year", Size(10_000_000, days=365))
        load, specs = loaded(year, "local", with_specs=True)
        compare("ten million, beside a million", load, local, 10)
        compare("every shipped spec, beside that load", specs, load, 2)


if __name__ == "__main__":
    main()
