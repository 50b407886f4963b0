"""Measures against values worked out by hand, and against a search through every subset."""

import random
from collections import Counter
from datetime import date
from itertools import combinations

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.quality.assessment import ALL, assess
from governance_assets.quality.config import Context
from governance_assets.quality.source import Source, reading

DAY = date(2025, 3, 31)
PEOPLE = """\
id,sex,age,zip,city,seen,boss
1,f,30,10,A,2025-03-31,
2,f,41,10,A,2025-03-01,1
3,m,,10,B,2025-02-28,1
3,m,200,20,C,2025-03-30,9
5,m,18,20,C,,2
6,m,-1,30,?,2024-01-01,2
7,m,65,30,D,2025-03-29,5
8,,50,,D,2025-03-29,5
"""


def assessed(folder, text, *requirements, seed=0):
    """The measures, the kept rows' numbers from 1, the others' reasons, and the kept rows' measures."""
    (folder / "data.csv").write_text(text)
    titled = Context(zone="trusted", requirements=list(requirements)).titled
    with reading(Source(path="data.csv"), folder, DAY, seed) as opened:
        found = assess(opened.rows, titled)
        kept = {n for (n,) in opened.rows.fetch(f"SELECT __row + 1 FROM {found.kept.relation}")}
        reasons = dict(opened.rows.fetch(f"SELECT __row + 1, reason FROM {found.reasons}"))
        return found.measures, kept, reasons, assess(found.kept, titled).measures


@pytest.mark.parametrize(
    ("requirement", "failing"),
    [
        ({"type": "completeness"}, {1, 3, 5, 8}),
        ({"type": "completeness", "columns": ["AGE", "city"], "missing": ["?", 200]}, {3, 4, 6}),
        ({"type": "uniqueness", "column": "id"}, {4}),
        ({"type": "uniqueness", "columns": ["zip", "5"]}, {2, 5}),
        ({"type": "uniqueness"}, set()),
        ({"type": "validity", "column": "age", "min": 0, "max": 65}, {4, 6}),
        ({"type": "validity", "column": "seen", "min": "2025-03-01", "max": "2025-03-30"}, {1, 3, 6}),
        ({"type": "validity", "column": "zip", "values": [10.0, "30"]}, {4, 5}),
        ({"type": "validity", "column": "city", "pattern": "[A-C]"}, {6, 7, 8}),
        ({"type": "validity", "column": "city", "min": 0}, set(range(1, 9))),
        ({"type": "freshness", "column": "seen", "max_age": "30 days"}, {3, 5, 6}),
        ({"type": "predicate", "where": "age > 20 -- adults"}, {3, 5, 6}),
        ({"type": "predicate", "where": "id = (SELECT max(id) FROM input)"}, set(range(1, 8))),
        ({"type": "dependency", "column": "zip", "determines": "city"}, {3, 7}),
        ({"type": "reference", "column": "boss", "to": "id"}, {4}),
        ({"type": "reference", "column": "zip", "dataset": {"path": "zips.csv"}}, {4, 5}),
        ({"type": "min_count", "column": "sex", "count": 3}, {1, 2, 8}),
    ],
)
def test_the_rows_that_miss_a_requirement(tmp_path, requirement, failing):
    (tmp_path / "zips.csv").write_text('zip,note\n"10 ",a\n30,b\nnone,c\n,d\n')
    measures, kept, reasons, _ = assessed(tmp_path, PEOPLE, requirement)
    assert set(reasons) == set(range(1, 9)) - kept == failing
    assert {(one.percent, one.passed) for one in measures.values()} == {
        (100 - 12.5 * len(failing), not failing)
    }


@pytest.mark.parametrize(
    ("requirement", "rows"),
    [
        ({"type": "balance"}, 4),
        ({"type": "balance", "tolerance": 50}, 5),
        ({"type": "balance", "groups": ["f", "m", "x"]}, 0),
        ({"type": "shares", "shares": {"f": 1, "m": 2}}, 6),
        ({"type": "shares", "shares": {"f": 0.1, "m": 0.9}}, 6),
        ({"type": "shares", "shares": {"f": 1, "x": 1}}, 0),
        (
            {
                "type": "shares",
                "column": None,
                "columns": ["sex", "zip"],
                "groups": [["f", 10], ["m", 10]],
                "shares": [1, 1],
            },
            2,
        ),
        ({"type": "min_count", "count": 2, "groups": ["f"]}, 7),
        ({"type": "min_count", "count": 3, "groups": ["f"]}, 0),
    ],
)
def test_coverage(tmp_path, requirement, rows):
    measures, _, _, after = assessed(tmp_path, PEOPLE, {"column": "sex", **requirement})
    assert (measures[ALL].satisfied, after[ALL].percent) == (rows, 100 if rows else 0)


def test_dates_and_numbers_as_people_spell_them(tmp_path):
    text = "seen;weight\n02/04/2025;1.200,5\n01/03/2025;60,5\n04/02/2025;70\n"
    fresh = {"type": "freshness", "column": "seen", "max_age": 30}
    with pytest.raises(GovernanceError, match="Set `date_order`"):
        assessed(tmp_path, text, fresh)
    light = {"type": "validity", "column": "weight", "max": 100}
    assert assessed(tmp_path, text, fresh | {"date_order": "dmy"}, light)[1] == {2}
    assert assessed(tmp_path, text, fresh | {"date_order": "mdy"}, light)[1] == {3}


def test_a_filter_that_leaves_one_group_does_not_make_a_balance(tmp_path):
    men = {"type": "predicate", "where": "sex = 'm'"}
    assert assessed(tmp_path, PEOPLE, {"type": "balance", "column": "sex"}, men)[1] == set()


def test_a_removed_row_takes_those_that_refer_to_it(tmp_path):
    requirements = (
        {"type": "reference", "column": "boss", "to": "id"},
        {"type": "predicate", "where": "id <> 2"},
    )
    _, kept, reasons, _ = assessed(tmp_path, PEOPLE, *requirements)
    assert (kept, reasons) == ({1, 3}, {2: "predicate"} | dict.fromkeys([4, 5, 6, 7, 8], "reference(boss)"))


def test_the_draw_follows_the_seed_and_not_the_order(tmp_path):
    def ids(numbers, seed):
        text = "id,sex\n" + "".join(f"{n},{'f' if n < 10 else 'm'}\n" for n in numbers)
        return {
            numbers[n - 1]
            for n in assessed(tmp_path, text, {"type": "balance", "column": "sex"}, seed=seed)[1]
        }

    assert ids(range(60), 1) == ids(range(59, -1, -1), 1) != ids(range(60), 2)


def test_two_balances_keep_every_combination(tmp_path):
    rows = ["f,north"] * 10 + ["f,south"] * 10 + ["m,north"] * 40 + ["m,south"] * 40
    balances = ({"type": "balance", "column": column} for column in ("sex", "site"))
    kept = assessed(tmp_path, "\n".join(["sex,site", *rows]), *balances)[1]
    assert list(Counter(rows[n - 1] for n in kept).values()) == [10] * 4


def balanced(rows, place):
    sizes = Counter(row[place] for row in rows)
    return sizes["a"] == sizes["b"] > 0


ORACLES = [
    ({"type": "balance", "column": "x", "groups": ["a", "b"]}, lambda rows: balanced(rows, 0)),
    ({"type": "balance", "column": "y", "groups": ["a", "b"]}, lambda rows: balanced(rows, 1)),
    (
        {"type": "min_count", "column": "z", "count": 2},
        lambda rows: min(Counter(r[2] for r in rows).values()) > 1,
    ),
    ({"type": "validity", "column": "z", "max": 3}, lambda rows: all(row[2] <= 3 for row in rows)),
    ({"type": "uniqueness", "columns": ["x", "y", "z"]}, lambda rows: len(set(rows)) == len(rows)),
    (
        {"type": "dependency", "column": "z", "determines": "y"},
        lambda rows: len({row[1:] for row in rows}) == len({row[2] for row in rows}),
    ),
]


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.slow
def test_against_every_subset(tmp_path, seed):
    chance = random.Random(seed)
    rows = [(chance.choice("aab"), chance.choice("ab"), chance.randint(1, 4)) for _ in range(10)]
    requirements, oracles = zip(*ORACLES[: 4 + seed % 3], strict=True)

    def largest(*tests):
        subsets = (some for size in range(10, 0, -1) for some in combinations(rows, size))
        return next((len(some) for some in subsets if all(test(some) for test in tests)), 0)

    text = "x,y,z\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    measures, kept, reasons, after = assessed(tmp_path, text, *requirements)
    assert [one.satisfied for one in measures.values()][:-1] == [largest(test) for test in oracles]
    assert sorted([*kept, *reasons]) == list(range(1, 11))
    # A dependency's choice of a value is greedy.
    assert len(kept) == largest(*oracles) or (len(oracles) == 6 and len(kept) < largest(*oracles))
    if kept:
        assert all(test([rows[n - 1] for n in kept]) for test in oracles)
        assert {one.percent for one in after.values()} == {100}


@pytest.mark.parametrize(
    ("requirement", "said"),
    [
        ({"type": "balance", "column": "sexx"}, "no column `sexx`. Did you mean `sex`"),
        ({"type": "balance", "column": "column_2"}, "dataset.header = false"),
        ({"type": "predicate", "where": "weight > 1"}, '"weight" not found'),
        ({"type": "predicate", "where": "sex::INT > 1"}, r"predicate: a value does not fit[^']*$"),
    ],
)
def test_mistakes(tmp_path, requirement, said):
    with pytest.raises(GovernanceError, match=said):
        assessed(tmp_path, PEOPLE, requirement)
