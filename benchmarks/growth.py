"""How the time and memory of search and of tag propagation grow when the catalogue grows tenfold.

    python -m benchmarks.growth

The catalogue is that of `benchmarks.search`. Each table is also copied from an earlier one, column by
column, and one in fifty has its own owner. The first table is tagged `pii`, so the tag reaches every asset.
Propagation ends with the changes to write: writing them to a server is not timed.
Each step has a fresh process. Time is CPU time, and memory is the peak above that of the imports.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage

import polars as pl

from benchmarks.figures import heading, row
from benchmarks.search import QUERIES, catalogue
from governance_assets.catalog.propagation.inputs import read_inputs
from governance_assets.catalog.propagation.results import inheritance
from governance_assets.catalog.search.finder import Finder
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import Facts
from governance_assets.graph.journal import Journal
from governance_assets.graph.model import ReadModel
from governance_assets.home import Home
from governance_assets.pipeline.edit_propagation import SPEC, propagation_project
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.project import shipped_specs
from governance_assets.pipeline.tables import PhaseOutput, Tables

SIZES = (1_000, 10_000)


def build(home: Home, tables: int) -> None:
    base, facts = catalogue(tables).frame(), Facts()
    uids = base.filter(label="Table")["uid"].to_list()
    columns = dict(base.filter(label="PART_OF").group_by("target").agg("uid").rows())
    for number, uid in enumerate(uids):
        if number % 50 == 0:
            facts.edge(uid, "OWNED_BY", facts.named("Person", f"owner_{number}"))
        if (source := uids[number // 3]) != uid:
            for made, made_from in [(uid, source), *zip(columns[uid], columns[source], strict=True)]:
                facts.edge(made, "DERIVED_FROM", made_from, {"via": f"query:{number}"})
    facts.edge(uids[0], "TAGGED", "tag:pii")
    changes = differences(base.clear(), pl.concat([base, facts.frame()]))
    Journal(home).append("source:synthetic", changes, Provenance("benchmark"))


def build_index(home: Home, tables: int) -> None:
    assert Finder(home).fields()["name"] > 16 * tables


def search(home: Home, tables: int) -> None:
    finder = Finder(home)
    for query in QUERIES:
        assert finder.search(query, user="analyst_007").total


def search_after_an_edit(home: Home, tables: int) -> None:
    journal, edit = Journal(home), Facts()
    edit.annotation(
        "Table", journal.asserted(pl.col("label") == "Table")["uid"][0], description="Zebra crossings"
    )
    journal.append("steward:edits", edit.frame(), Provenance("benchmark"))
    assert Finder(home).search("zebra crossings").total == 1


def propagate(home: Home, tables: int) -> None:
    with ContextGraph(home) as graph:
        run = SpecRun(propagation_project(shipped_specs()), SPEC, date(2025, 7, 1), graph, Tables(home))
        [rules] = run.spec.retrieve.stages
        result = inheritance(read_inputs(ReadModel(graph.journal).without(f"spec:{SPEC}"), rules), rules, [])
        inputs = pl.DataFrame(schema={"asset": pl.String, "input_size": pl.Int64})
        plan = run.plan(PhaseOutput({"inputs": inputs}, {}), PhaseOutput({"result": result}, {"fit": None}))
    assert len(plan.changes.filter(label="TAGGED", target="tag:pii")) > 15 * tables


STEPS = {
    "build the search index": build_index,
    f"open it, and answer {len(QUERIES)} searches": search,
    "open it, and search after an edit": search_after_an_edit,
    "propagate a tag to every asset": propagate,
}


def _peak_mib() -> float:
    return getrusage(RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _measured(step: Callable[[Home, int], None], home: Home, tables: int) -> tuple[float, float]:
    start, before = time.process_time(), _peak_mib()
    step(home, tables)
    return time.process_time() - start, _peak_mib() - before


def main() -> None:
    figures: dict[str, list[tuple[float, float]]] = {name: [] for name in STEPS}
    # A spawned process would begin with this one's peak of memory as its own.
    (context := get_context("forkserver")).set_forkserver_preload([])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as processes:
        for tables in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                processes.submit(build, home := Home(Path(folder)), tables).result()
                for name, step in STEPS.items():
                    figures[name].append(processes.submit(_measured, step, home, tables).result())
    small, large = (f"{tables:,} tables" for tables in SIZES)
    columns = [f"{small}, s", f"{large}, s", "ratio", f"{small}, MiB", f"{large}, MiB", "ratio"]
    heading("Search and propagation at ten times the size", "work", *columns)
    for name, ((seconds, memory), (more_seconds, more_memory)) in figures.items():
        times = f"{seconds:.2f}", f"{more_seconds:.2f}", f"{more_seconds / seconds:.1f}"
        row(name, *times, f"{memory:,.0f}", f"{more_memory:,.0f}", f"{more_memory / memory:.1f}")


if __name__ == "__main__":
    main()
