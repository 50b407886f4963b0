import json
import random
from collections import Counter
from itertools import combinations

import polars as pl
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models import engine
from governance_assets.pipeline.models.fp_growth import FpGrowth
from governance_assets.pipeline.models.registry import search

SHOP = [["bread", "butter"], ["bread", "butter", "jam"], ["bread", "jam"], ["bread"], ["tea"]]


def mined(rows, **settings):
    return search([FpGrowth(**settings)], pl.DataFrame({"items": rows}))


def counts(found):
    pairs = found.tables["fitted"].select("items", "count").rows()
    assert len(pairs) == len({tuple(items) for items, _ in pairs})
    return {tuple(items): count for items, count in pairs}


def random_rows(seed):
    chance = random.Random(seed)
    rates = {item: chance.choice([0.2, 0.5, 0.8, 1]) for item in "abcdefg"}
    rows = [
        [item for item in rates if chance.random() < rates[item]] for _ in range(chance.choice([6, 64, 90]))
    ]
    return [[*row, "twin of a"] if "a" in row else row for row in rows]


def brute_force(rows, min_count, closed):
    items, sets = sorted({item for row in rows for item in row}), [set(row) for row in rows]
    every = (chosen for length in range(1, len(items) + 1) for chosen in combinations(items, length))
    frequent = {one: count for one in every if (count := sum(row >= set(one) for row in sets)) >= min_count}
    return {
        one: count
        for one, count in frequent.items()
        if not (closed and any(frequent.get(tuple(sorted((*one, item)))) == count for item in items))
    }


@pytest.mark.parametrize(
    ("name", "count", "itemsets", "closed"),
    [("retail", 89, 7_589, 7_572), ("mushroom", 1625, 53_583, 1_197), ("chess", 2238, 48_731, 23_892)],
)
def test_frequent_itemsets_equal_the_published_counts(shared_data, name, count, itemsets, closed):
    rows = [line.split() for line in (shared_data / "itemsets" / f"{name}.dat").read_text().splitlines()]
    assert mined(rows, min_support=count, closed=False, budget=60_000).tables["fitted"].height == itemsets
    # These are pyfim's counts, and on mushroom the itemset of all rows, which it leaves out.
    assert mined(rows, min_support=count, budget=60_000).tables["fitted"].height == closed


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_itemsets_equal_brute_force(seed, closed):
    rows, count = random_rows(seed), 1 + seed % 4
    expected = brute_force(rows, count, closed)
    assert counts(mined(rows, min_support=count, closed=closed)) == expected
    limited = mined(rows, min_support=count, closed=closed, min_length=2, max_length=4)
    assert counts(limited) == {items: n for items, n in expected.items() if 2 <= len(items) <= 4}


@pytest.mark.parametrize("closed", [True, False])
def test_many_short_weighted_rows_equal_counting_their_subsets(closed):
    chance, frequent = random.Random(0), Counter()
    rows = [sorted(["all", *map(str, chance.sample(range(150), 3))]) for _ in range(3000)]
    weights = [chance.choice([0, 1, 2, 37]) for _ in rows]
    for row, weight in zip(rows, weights, strict=True):
        frequent.update({one: weight for length in range(1, 5) for one in combinations(row, length)})
    matched = {
        less for one, n in frequent.items() for less in combinations(one, len(one) - 1) if frequent[less] == n
    }
    expected = {one: n for one, n in frequent.items() if n >= 30 and not (closed and one in matched)}
    model = FpGrowth(weight="runs", min_support=30, closed=closed, budget=20_000)
    assert counts(search([model], pl.DataFrame({"items": rows, "runs": weights}))) == expected


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_support_rises_just_enough_to_fit_the_budget(seed, closed):
    rows, length = random_rows(seed), 1 + seed % 3
    every = {items: n for items, n in brute_force(rows, 1, closed).items() if len(items) >= length}
    floor = next(floor for floor in range(1, 99) if sum(n >= floor for n in every.values()) <= 9)
    found = mined(rows, min_support=1, closed=closed, budget=9, min_length=length)
    assert counts(found) == {items: n for items, n in every.items() if n >= floor}
    if floor > 1 and found.fit.fitted:
        assert found.fit.outcome.startswith(f"Raised min_support to a count of {floor},")


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_rules_are_exact_and_cover_every_rule_of_brute_force(seed, closed):
    rows = random_rows(seed)
    frequent = brute_force(rows, 2, closed=False)
    expected = {}
    for items, count in frequent.items():
        for item in items if len(items) > 1 else ():
            rest = tuple(other for other in items if other != item)
            if (confidence := count / frequent[rest]) >= 0.6:
                expected[rest, item] = (
                    count / len(rows),
                    confidence,
                    confidence * len(rows) / frequent[item,],
                )
    table = mined(rows, min_support=2, closed=closed, min_confidence=0.6).tables["rules"]
    rules = {(tuple(rest), item): tuple(figures) for rest, item, *figures in table.rows()}
    assert len(rules) == table.height
    assert all(figures == pytest.approx(expected[rule], rel=1e-5) for rule, figures in rules.items())

    def holders(items):
        return frozenset(place for place, row in enumerate(rows) if set(items) <= set(row))

    if closed:
        uncertain = {(holders(rest), item) for (rest, item), figures in expected.items() if figures[1] < 1}
        assert uncertain <= {(holders(rest), item) for rest, item in rules}
        assert {rule for rule in expected if len(rule[0]) == 1} <= set(rules)
    else:
        assert set(rules) == set(expected)


def test_a_small_shop_worked_out_on_paper():
    found = mined(SHOP, min_support=0.4)
    assert set(found.tables["fitted"].select("pattern_name", "length", "count", "support").rows()) == {
        ("bread", 1, 4, 0.8),
        ("butter, bread", 2, 2, 0.4),
        ("jam, bread", 2, 2, 0.4),
    }
    assert found.tables["rules"].rows() == [
        (["butter"], "bread", 0.4, 1, 1.25),
        (["jam"], "bread", 0.4, 1, 1.25),
    ]
    assert (found.fit.measure, found.fit.score, found.fit.params) == (
        "pattern yield",
        3,
        {"min_support": 0.4},
    )


def test_a_grid_is_mined_once_and_the_highest_support_wins_a_tie(monkeypatch):
    calls, mine = [], engine.mine
    monkeypatch.setattr(engine, "mine", lambda *arguments: calls.append(1) or mine(*arguments))
    found = mined(SHOP * 10, budget=4, grid={"min_support": [10, 15, 20, 40]})
    assert found.tables["candidates"].select("min_count", "patterns", "chosen").rows() == [
        (10, None, False),
        (15, 3, False),
        (20, 3, True),
        (40, 1, False),
    ]
    assert "over the budget of 4" in found.tables["candidates"]["note"][0]
    assert len(calls) == 1


def test_long_near_identical_rows_have_few_closed_itemsets():
    shared = [f"label {number}" for number in range(40)]
    found = mined([[*shared, f"own {row % 3}"] for row in range(3000)], min_support=2)
    assert sorted((len(items), count) for items, count in counts(found).items()) == [
        (40, 3000),
        *[(41, 1000)] * 3,
    ]
    assert found.tables["rules"]["antecedent"].list.len().max() == 1


@pytest.mark.parametrize("closed", [True, False])
def test_an_explosion_stops_at_the_budget(closed):
    # Each row lacks one of 40 items, so all 2^40 subsets are closed. 40 have one item, and 780 have two.
    rows = [[str(item) for item in range(40) if item != row] for row in range(40)]
    found = mined(rows, min_support=1, closed=closed)
    assert (found.fit.score, found.fit.params["min_support"]) == (820, 38)


def test_an_explosion_below_min_length_stops_too():
    rows = [[str(item) for item in range(40) if item != row] for row in range(40)]
    found = mined(rows, min_support=1, min_length=30)
    assert not found.fit.fitted
    assert "min_length" in found.fit.outcome


def test_a_share_is_not_rounded_up_by_float_noise():
    assert counts(mined([["a"]] * 7 + [[]] * 93, min_support=0.07)) == {("a",): 7}


def test_a_weight_equals_repeating_the_row():
    rows = random_rows(3)
    weights = [place * 7 % 11 for place in range(len(rows))]
    weighted = search(
        [FpGrowth(weight="runs", min_support=0.1)], pl.DataFrame({"items": rows, "runs": weights})
    )
    repeated = mined(
        [row for row, times in zip(rows, weights, strict=True) for _ in range(times)], min_support=0.1
    )
    assert weighted.fit == repeated.fit
    with pytest.raises(GovernanceError, match="whole number"):
        search([FpGrowth(weight="runs")], pl.DataFrame({"items": [["a"]], "runs": [0.5]}))


def test_the_order_of_rows_and_items_does_not_matter():
    rows, chance = random_rows(5), random.Random(0)
    shuffled = [chance.sample(row * 2, 2 * len(row)) for row in chance.sample(rows, len(rows))]
    assert json.dumps(mined(rows, budget=30).fit.saved) == json.dumps(mined(shuffled, budget=30).fit.saved)


def test_rules_beyond_the_cap_are_counted_in_the_outcome():
    found = mined(SHOP, min_support=2, max_rules=1)
    assert found.tables["rules"].height == 1
    assert found.fit.outcome.endswith("the 1 best supported of 2 rules.")


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([], "there are no rows"),
        ([[], None], "no row has any items"),
        ([["a"], ["b"]], "is in 2 of the 2 rows"),
    ],
)
def test_nothing_to_find_is_an_outcome(rows, reason):
    found = mined(rows, min_support=2)
    assert (found.fit.fitted, found.fit.score) == (False, None)
    assert reason in found.fit.outcome
    assert found.tables["fitted"].columns == [
        "pattern",
        "pattern_name",
        "items",
        "length",
        "count",
        "support",
    ]
    assert found.tables["rules"].columns == ["antecedent", "consequent", "support", "confidence", "lift"]
