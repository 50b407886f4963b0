from dataclasses import astuple

import pytest

from governance_assets.quality.profiling.structure.discovery import discover
from governance_assets.quality.profiling.structure.sketches import Sketch, overlaps
from tests.quality.profiling.structure.schemas import Schema, dataset


def sketches(**tables):
    return discover(dataset(**{name: {"v": list(values)} for name, values in tables.items()})).sketches


def test_stored_sketches_estimate_the_overlap_with_another_database_across_types():
    stored = [astuple(s) for s in sketches(all=range(20_000), far=range(10**6, 10**6 + 500))]
    [found] = overlaps(sketches(some=(f"{n} " for n in range(12_000, 22_000))), [Sketch(*s) for s in stored])
    assert (found.left.table, found.right.table) == ("some", "all")
    assert found.left_in_right == pytest.approx(0.8, abs=0.1)
    assert found.right_in_left == pytest.approx(0.4, abs=0.05)
    assert found.resemblance == pytest.approx(8 / 22, abs=0.07)


def test_small_columns_are_compared_exactly():
    [found] = overlaps(sketches(a=range(100), b=map(float, range(40, 120))))
    assert (found.shared, found.resemblance, found.left_in_right, found.right_in_left) == (60, 0.5, 0.6, 0.75)


def test_copies_at_home_do_not_hide_a_match_in_another_database():
    ours = sketches(**{f"copy{n}": range(50) for n in range(20)})
    assert {pair.left for pair in overlaps(ours, sketches(other=range(60)))} == set(ours)


def test_a_sketch_is_small_and_holds_no_value():
    [sketch] = sketches(t=(f"secret{n}" for n in range(1000)))
    assert (sketch.distinct, len(sketch.digest)) == (1000, 2048)
    assert b"secret" not in sketch.digest


def test_similar_text_needs_no_equal_value():
    draw = Schema()
    names = [draw.words() for _ in range(100)]
    turned = [", ".join(reversed(name.upper().split())) for name in names]
    found = discover(dataset(a={"name": names}, b={"who": turned, "other": [draw.words() for _ in names]}))
    assert [(pair.column, pair.other_column, pair.similarity) for pair in found.similar_text] == [
        ("name", "who", 1)
    ]
    assert not found.overlaps
