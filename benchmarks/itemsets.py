"""FP-Growth beside pyfim, and a grid of five supports beside a search with one.

    python -m benchmarks.itemsets

pyfim needs a C compiler. Each side goes from its own form of rows of text, lists or a Polars table, to the
itemsets and their counts. A whole search also names the patterns, finds their rules and saves the model.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.figures import heading, row, timed, verdict
from benchmarks.peers import DATA, apart

AMPLE = 100_000
# The file, the lowest count and the budget. The last support is far too low for its budget.
CASES = [("retail", 89, AMPLE), ("mushroom", 1625, AMPLE), ("chess", 2238, AMPLE), ("chess", 1400, 1000)]
GRID = (1, 1.1, 1.2, 1.3, 1.4)
ROUNDS, REPEATS = 3, 3


def read(name: str) -> list[list[str]]:
    return [line.split() for line in (DATA / "itemsets" / f"{name}.dat").read_text().splitlines()]


def with_pyfim(name: str, count: int, closed: bool, repeats: int) -> tuple[float, int]:
    import fim

    rows = read(name)
    seconds, found = timed(lambda: fim.fpgrowth(rows, target="c" if closed else "s", supp=-count), repeats)
    # It leaves out the itemsets that all rows hold.
    shared = len(set(rows[0]).intersection(*rows))
    return seconds, len(found) + (min(shared, 1) if closed else 2**shared - 1)


def mining(table: Any, count: int, closed: bool, budget: int) -> int:
    from governance_assets.pipeline.models.itemsets import Limits, mine
    from governance_assets.pipeline.models.pattern_search import read_baskets

    return len(mine(read_baskets(table, "items")[0], None, count, Limits(closed, budget)).counts)


def searching(table: Any, supports: list[int], closed: bool, budget: int) -> int:
    from governance_assets.pipeline.models.fp_growth import FpGrowth
    from governance_assets.pipeline.models.registry import search

    model = FpGrowth(grid={"min_support": supports}, closed=closed, budget=budget)
    return search([model], table).tables["fitted"].height


def in_turns(works: list[Callable[[], tuple[float, int]]], rounds: int) -> list[tuple[float, int]]:
    """The best of each. They take turns, so that a slow spell of the machine meets them all."""
    return [min(own) for own in zip(*([work() for work in works] for _ in range(rounds)), strict=True)]


def main() -> None:
    import polars as pl
    import pyarrow as pa

    tables = {name: pl.DataFrame(pa.table({"items": read(name)})) for name in {case[0] for case in CASES}}
    columns = ("input", "itemsets: ours, pyfim's", "ours", "pyfim", "ratio", "target")
    heading("Mining beside pyfim, in CPU milliseconds", *columns)
    cases = []
    for name, count, budget in CASES:
        for closed in (False, True):
            title = f"{name} at {count:,}, {'closed' if closed else 'all'}"
            title += "" if budget == AMPLE else f", budget {budget:,}"
            rounds, repeats = (ROUNDS, REPEATS) if budget == AMPLE else (1, 1)
            ours = partial(timed, partial(mining, tables[name], count, closed, budget), REPEATS)
            peer = partial(apart, with_pyfim, name, count, closed, repeats, peer="pyfim")
            (mine, found), (theirs, expected) = in_turns([ours, peer], rounds)
            if budget == AMPLE and found != expected:
                raise SystemExit(f"{title}: we found {found:,} itemsets, and pyfim {expected:,}.")
            # pyfim has no budget, so under one the two do different work.
            target = verdict("at most 3", mine <= 3 * theirs) if budget == AMPLE else "none"
            figures = (f"{mine * 1000:,.0f}", f"{theirs * 1000:,.0f}", f"{mine / theirs:.2f}")
            row(title, f"{found:,}, {expected:,}", *figures, target)
            cases.append((title, theirs, tables[name], count, closed, budget))
    columns = ("input", "five supports", "the slowest of them alone", "ratio", "target", "to pyfim's mining")
    heading("Whole searches, in CPU milliseconds", *columns)
    for title, theirs, table, count, *limits in cases:
        supports = [round(count * factor) for factor in GRID]
        grids = [supports, *([support] for support in supports)]
        works = [partial(timed, partial(searching, table, grid, *limits)) for grid in grids]
        five, *single = (seconds for seconds, _ in in_turns(works, ROUNDS + 1))
        figures = (f"{five * 1000:,.0f}", f"{max(single) * 1000:,.0f}", f"{five / max(single):.2f}")
        row(title, *figures, verdict("at most 1.3", five <= 1.3 * max(single)), f"{max(single) / theirs:.2f}")


if __name__ == "__main__":
    main()
