"""Search on synthetic catalogues of growing size, beside a plain scan of the same names and descriptions.

    python -m benchmarks.search [TABLES...]

Each table has 15 columns, and one query that three of 200 people ran. The scan is a Polars substring filter
that neither ranks nor explains, so it is a floor and not a rival. Times are CPU times, of all threads.
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

import polars as pl

from governance_assets.catalog.search.finder import Finder
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.facts import IS_NODE, Facts
from governance_assets.graph.journal import Journal
from governance_assets.home import Home

COMMON = "id date name customer order amount status credit card payment account time code total region"
QUERIES = [
    "customer",
    "id",
    "custmer paymnet",
    "customer order amount status",
    "acc*",
    '"credit card" AND column.tag:(utc OR normalized)',
    "records_discarded:>100",
    "column.type:text",
    "NOT customer",
    "*",
]


def catalogue(tables: int) -> Facts:
    chance, facts = random.Random(0), Facts()
    rare = ["".join(chance.choices("aeioubcdfglmnprst", k=chance.randint(4, 9))) for _ in range(5000)]
    vocabulary = [*COMMON.split(), *rare]
    zipf = list(accumulate(1 / (rank + 2) for rank in range(len(vocabulary))))

    def words(count: int, between: str) -> str:
        return between.join(chance.choices(vocabulary, cum_weights=zipf, k=count))

    tags = [facts.named("Tag", name) for name in ("utc", "normalized", "pii")]
    people = [facts.named("Person", f"analyst_{number:03}") for number in range(200)]
    for number, person in enumerate(people):
        facts.edge(person, "MEMBER_OF", facts.named("Organization", f"team_{number % 20}"))
    for number in range(tables):
        name = f"area{number % 40}.{words(2, '_')}_{number}"
        values = {"description": words(10, " "), "records_discarded": chance.randrange(200)}
        table = facts.node("Table", f"table:{name}", name=name, catalogued=True, **values)
        facts.edge(query := facts.named("Query", str(number)), "READS", table)
        for person in chance.sample(people, 3):
            day = date(2025, 1, 1) + timedelta(chance.randrange(180))
            facts.edge(person, "ISSUED", query, {"day": day}, runs=chance.randint(1, 9))
        own: set[str] = set()
        while len(own) < 15:
            own.add(words(2, "_"))
        for place, short in enumerate(sorted(own)):
            full, type = f"{name}.{short}", chance.choice(["text", "int", "timestamp"])
            described = words(6, " ") if place % 3 == 0 else None
            column = facts.node("Column", f"column:{full}", name=short, qualified_name=full, type=type)
            facts.node("Column", column, position=place, description=described)
            facts.edge(column, "PART_OF", table)
            if place < 3:
                facts.edge(query, "REFERS_TO", column)
            if chance.random() < 0.05:
                facts.edge(column, "TAGGED", chance.choice(tags))
    return facts


def milliseconds(work: Callable[[], object], repeats: int = 1) -> int:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return round(1000 * statistics.median(times))


def measure(tables: int, home: Home) -> dict[str, int]:
    journal, facts, finder = Journal(home), catalogue(tables).frame(), Finder(home)
    journal.append("source:synthetic", facts, Provenance("benchmark"))
    times = {"build the index": milliseconds(finder.fields)}
    times["open it and search"] = milliseconds(lambda: Finder(home).search("customer"))
    edit = Facts()
    edit.annotation("Table", facts.filter(label="Table")["uid"][0], description="Zebra crossings")
    journal.append("steward:edits", edit.frame(), Provenance("benchmark"))
    times["first search after an edit"] = milliseconds(lambda: finder.search("zebra"))
    assert finder.search("zebra crossings").total == 1
    for query in QUERIES:
        assert finder.search(query).total
        times[f"`{query}`"] = milliseconds(partial(finder.search, query, user="analyst_007"), 5)
    texts = facts.filter(IS_NODE).select("properties")
    times["scan for `customer`"] = milliseconds(
        lambda: texts.filter(pl.col("properties").str.contains("(?i)customer")), 5
    )
    return times


def main(sizes: Sequence[int] = (2500, 5000, 10_000)) -> None:
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(size, Home(Path(folder))))
    print("| ms |", " | ".join(f"{size:,} tables" for size in sizes), "|")
    print("| --- " * (len(sizes) + 1) + "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(f"{column[row]:,}" for column in columns), "|")


if __name__ == "__main__":
    if sys.argv[1:]:
        main([int(size) for size in sys.argv[1:]])
    else:
        main()
