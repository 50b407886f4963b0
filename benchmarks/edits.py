"""On 10,000 tables: a tag on one column beside propagating everything, and whole commands beside an import.

The catalogue is that of `benchmarks.growth`, on the local graph server. Times are by the clock.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.enterprise import governance
from benchmarks.figures import heading, row, verdict
from benchmarks.growth import build
from governance_assets.catalog.assets.show import show
from governance_assets.catalog.stewardship import tags
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.graph import local_server
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.pipeline.edit_propagation import propagate_owed


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def tag(graph: ContextGraph, column: str, copy: str, name: str) -> None:
    """Until the copy's page shows it."""
    with editing(graph, Provenance("benchmark")) as draft:
        tags.tag(draft, draft.names.find(column), name)
    assert propagate_owed(graph).changed
    assert name in [one["tag"] for one in show(graph.model(), copy)["tags"]]


def main() -> None:
    with TemporaryDirectory() as folder:
        build(home := Home(Path(folder, "home")), 10_000)
        try:
            with ContextGraph(home) as graph:
                graph.catch_up()
                edges = graph.model().pairs("DERIVED_FROM").sort("source")
                copy, column = edges.filter(edges["source"].str.starts_with("column:"))[
                    "source", "target"
                ].row(-1)
                everything = seconds(partial(tag, graph, column, copy, "first"))
                one = seconds(partial(tag, graph, column, copy, "confidential"))
            heading("On 10,000 tables", "work", "seconds", "beside", "ratio", "target")
            figures = f"{one:.2f}", f"propagating everything, {everything:.1f} s", f"{one / everything:.3f}"
            row("a tag on one column", *figures, verdict("0.05 or less", one <= everything / 20))
            beside = seconds(partial(subprocess.run, [sys.executable, "-c", "import dagster"], check=True), 3)
            for words in (("show", copy), ("search", "customer"), ("recommend",), ("impact", column)):
                took = min(governance(home.path, *words).seconds for _ in range(3))
                figures = f"{took:.2f}", f"`import dagster`, {beside:.2f} s", f"{took / beside:.2f}"
                row(f"`{words[0]}`", *figures, verdict("1.5 or less", took <= 1.5 * beside))
        finally:
            local_server.stop(home)


if __name__ == "__main__":
    main()
