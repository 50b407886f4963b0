"""`history`, `show` and propagation on synthetic journals, beside reading the whole journal once.

    python -m benchmarks.history [TABLES...]

Tables have 10 columns, and stand in chains of 20 views. A tenth of the columns at the start of a chain are
tagged. For each table, 300 days bring 150 usage edges and 5 edits. Times are CPU times, of all threads.
"""

import random
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from benchmarks.figures import heading, row, timed
from governance_assets.catalog.assets.history import history
from governance_assets.catalog.assets.show import show
from governance_assets.catalog.propagation.inputs import read_inputs
from governance_assets.catalog.propagation.results import inheritance
from governance_assets.catalog.propagation.rules import Rules
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.facts import Facts
from governance_assets.graph.journal import Journal
from governance_assets.graph.model import ReadModel
from governance_assets.home import Home

DAYS, CHAIN = 300, 20


def catalogue(tables: int) -> Facts:
    facts = Facts()
    for number in range(tables):
        table = facts.node("Table", f"table:t{number}", name=f"t{number}")
        facts.edge(facts.named("Query", f"q{number}"), "READS", table)
        for place in range(10):
            name = f"t{number}.c{place}"
            column = facts.node("Column", f"column:{name}", name=f"c{place}", qualified_name=name)
            facts.edge(column, "PART_OF", table)
            if number % CHAIN:
                facts.edge(column, "DERIVED_FROM", f"column:t{number - 1}.c{place}", paths=[""])
            elif not place:
                facts.edge(column, "TAGGED", facts.named("Tag", "pii"))
    for person in range(200):
        facts.named("Person", f"p{person}")
    return facts


def fill(journal: Journal, tables: int) -> None:
    chance = random.Random(0)
    journal.append("source:schema", catalogue(tables).frame(), Provenance("loaded"))
    for day in range(DAYS):
        usage, edits, key = Facts(), Facts(), {"day": date(2024, 1, 1) + timedelta(day)}
        for query in chance.sample(range(tables), tables // 2):
            usage.edge(f"person:p{chance.randrange(200)}", "ISSUED", f"query:q{query}", key, runs=1)
        for table in chance.sample(range(tables), tables // 60):
            edits.annotation("Table", f"table:t{table}", description=f"as of day {day}")
        journal.append("usage:logs", usage.frame(), Provenance("loaded"))
        journal.append("steward:edits", edits.frame(), Provenance("described"))


def measure(journal: Journal, tables: int) -> None:
    middle, rules = journal.change_set(journal.position // 2).time, Rules()
    reading, changes = timed(lambda: len(journal.changes().collect()))
    for name, work in {
        "`history`": lambda: history(ReadModel(journal), "t7"),
        "`show`": lambda: show(ReadModel(journal), "t7"),
        "`show --as-of`": lambda: show(ReadModel(journal), "t7", middle),
        "propagating": lambda: inheritance(
            read_inputs(ReadModel(journal).without("spec:none"), rules), rules, []
        ),
    }.items():
        seconds = timed(work)[0]
        row(
            f"{tables:,}",
            f"{changes:,}",
            name,
            f"{seconds:.2f}",
            f"{reading:.2f}",
            f"{seconds / reading:.1f}",
        )


def main() -> None:
    columns = ("tables", "changes", "work", "ours", "reading the whole journal", "ratio")
    heading("History and propagation, in CPU seconds", *columns)
    for size in map(int, sys.argv[1:] or ["1400", "5600"]):
        with tempfile.TemporaryDirectory() as folder:
            fill(made := Journal(Home(Path(folder))), size)
            measure(made, size)


if __name__ == "__main__":
    main()
