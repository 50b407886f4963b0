import random
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from governance_assets.ingest.datasets import opened
from governance_assets.quality.profiling.options import StructureOptions
from governance_assets.quality.profiling.structure.discovery import discover
from governance_assets.quality.profiling.structure.results import Dependency, Key
from tests.quality.profiling.structure.schemas import dataset

EXACT = StructureOptions(exact=True)
KNOWN = {
    "iris": (4, 0),
    "balance-scale": (1, 1),
    "chess": (1, 1),
    "abalone": (137, 29),
    "nursery": (1, 1),
    "breast-cancer-wisconsin": (46, 0),
    "bridges": (142, 5),
    "adult": (78, 0),
}


def structure_of(table, options=None):
    return discover(dataset(t=table), options).tables["t"]


def random_table(seed, rows=None, width=None):
    draw = random.Random(seed)
    rows, table = rows or draw.choice([2, 5, 20, 60, 500]), {}
    for column in range(width or draw.randint(1, 7)):
        values = [None, *"abcdefghijklmnopqrstuvwxyz"][: draw.choice([1, 2, 3, 5, 27])]
        table[f"c{column}"] = draw.choices(values, k=rows)
        if column > 1 and draw.random() < 0.4:
            sources = zip(*(table[f"c{n}"] for n in draw.sample(range(column), 2)), strict=True)
            mapping = defaultdict(lambda values=values: draw.choice(values))
            table[f"c{column}"] = [mapping[pair] for pair in sources]
            table[f"c{column}"][-1] = draw.choice([table[f"c{column}"][-1], "odd"])
    return table


def rows_against(table, lhs, rhs):
    """By the definition. With no `rhs`, against a key."""
    groups = defaultdict(Counter)
    for row in range(len(table["c0"])):
        groups[tuple(table[column][row] for column in lhs)][table[rhs][row] if rhs else row] += 1
    return sum(group.total() - max(group.values()) for group in groups.values())


def brute_force(table, rhs, allowed=0, most=99):
    others, found = [column for column in table if column != rhs], {}
    for size in range(min(most, len(others)) + 1):
        for lhs in combinations(others, size):
            minimal = not any(set(smaller) < set(lhs) for smaller in found)
            if minimal and (against := rows_against(table, lhs, rhs)) <= allowed:
                found[lhs] = against
    return found


@pytest.mark.parametrize("name", KNOWN)
def test_exact_gives_the_known_counts(shared_data, name):
    with opened(str(shared_data / "dependencies" / f"{name}.csv"), header=False) as data:
        table = discover(data, EXACT).tables[name]
    assert (len(table.dependencies), len(table.keys)) == KNOWN[name]
    assert not table.cut_short


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.slow
def test_exact_agrees_with_brute_force(seed):
    table = random_table(seed)
    found = structure_of(table, EXACT)
    assert Counter(found.keys) == Counter(Key(key) for key in brute_force(table, None))
    expected = [Dependency(lhs, rhs) for rhs in table for lhs in brute_force(table, rhs)]
    assert Counter(found.dependencies) == Counter(expected)


@pytest.mark.parametrize("seed", range(15))
def test_approximate_agrees_with_brute_force(seed):
    table = random_table(seed, rows=64, width=6)
    found = structure_of(table, StructureOptions(key_error=4 / 64, dependency_error=4 / 64))
    keys = brute_force(table, None, most=4) | brute_force(table, None, 4, most=4)
    assert set(found.keys) == {Key(key, against / 64) for key, against in keys.items()}
    assert set(found.dependencies) == {
        Dependency(lhs, rhs, against / 64)
        for rhs in table
        for allowed in (0, 4)
        for lhs, against in brute_force(table, rhs, allowed, most=2).items()
        if not against or rows_against(table, lhs, None) > 4
    }


def test_a_search_cut_short_says_so_and_lists_only_what_is_minimal_and_true():
    draw = random.Random(0)
    table = {f"c{n}": draw.choices(range(3), k=200) for n in range(70)} | {"id": list(range(200))}
    table["copy"] = table["c69"]
    found = structure_of(table, StructureOptions(exact=True, seconds=0.4))
    assert found.cut_short
    assert found.primary_key == ("id",)
    for dependency in found.dependencies[-20:]:
        lhs, rhs = dependency.lhs, dependency.rhs
        assert not rows_against(table, lhs, rhs)
        assert all(rows_against(table, fewer, rhs) for fewer in combinations(lhs, len(lhs) - 1))


def test_a_sample_is_declared_and_its_chance_keys_do_not_become_primary():
    table = {"order_id": [n // 2 for n in range(4000)], "line": [0, 1] * 2000}
    found = structure_of(table, StructureOptions(max_rows=10))
    assert found.sampled_rows == 10
    assert Key(("order_id",)) in found.keys
    assert found.primary_key == ("order_id", "line")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"name": ["a b", "c d", "e f"], "t_id": [4, 5, 6]}, ("t_id",)),
        ({"id": [*range(199), 0], "email": [f"u{n}@example.org" for n in range(200)]}, ("id",)),
        ({"id": [1, None, 3], "kind": ["a", "a", "b"]}, ()),
        ({"kind": ["a", "a", "b"], "reading": [0.5, 1.5, 2.5]}, ()),
        ({"label": ["a"], "id": [1]}, ("id",)),
        ({"label": [], "id": []}, ("id",)),
    ],
)
def test_the_likely_primary_key(table, expected):
    assert structure_of(table).primary_key == expected
