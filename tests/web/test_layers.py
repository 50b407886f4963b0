"""The layout of pictures."""

import random

import pytest

from governance_assets.web.pages.layers import Lane, layout


def laid_out(edges):
    boxes = list(dict.fromkeys(end for edge in edges for end in edge))
    return layout(boxes, edges, {box: box for box in boxes})


def test_a_long_edge_gets_a_lane_and_a_source_stands_next_to_its_reader():
    found = laid_out([("a", "b"), ("b", "c"), ("a", "c"), ("late", "c")])
    [lane] = found.routes["a", "c"]
    assert list(map(set, found.layers)) == [{"a"}, {"b", "late", lane}, {"c"}]


def test_a_crossing_is_undone():
    found = layout(list("abxy"), [("a", "y"), ("b", "x")], {box: box for box in "abxy"})
    assert set(zip(*found.layers, strict=True)) == {("a", "y"), ("b", "x")}


def test_a_wide_fan_is_folded_into_layers_of_ten():
    found = laid_out([("hub", f"t{n}") for n in range(25)])
    sizes = [sum(not isinstance(one, Lane) for one in layer) for layer in found.layers]
    assert sizes == [1, 10, 10, 5]


@pytest.mark.parametrize("cycles", [False, True])
def test_each_box_has_one_place_and_edges_run_forwards_unless_in_a_cycle(cycles):
    chance = random.Random(0)
    for _ in range(100):
        pairs = (chance.sample(range(30), 2) for _ in range(chance.randrange(1, 60)))
        edges = [tuple(map(str, pair if cycles else sorted(pair))) for pair in pairs]
        found = laid_out(edges)
        places = [(one, at) for at, layer in enumerate(found.layers) for one in layer]
        assert len(place := dict(places)) == len(places)
        for start, end in edges:
            assert cycles or place[start] < place[end]
            assert [place[lane] for lane in found.routes[start, end]] == list(
                range(place[start] + 1, place[end])
            )
