"""Lays a directed graph out in layers from left to right, by Sugiyama's method."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

_MOST_IN_A_LAYER, _SWEEPS = 10, 4


class Lane(NamedTuple):
    """A place between the boxes of a layer, through which a bundle of edges passes."""

    bundle: tuple[str, str]
    layer: int


@dataclass(frozen=True)
class Layout:
    layers: list[list[str | Lane]]
    """Each from top to bottom."""
    routes: dict[tuple[str, str], list[Lane]]


def layout(boxes: Sequence[str], edges: Sequence[tuple[str, str]], box_of: Mapping[str, str]) -> Layout:
    """Edges join rows, and `box_of` gives each row's box."""
    ranks = _ranks(boxes, {(box_of[start], box_of[end]) for start, end in edges})
    leaving, arriving = Counter(start for start, _ in edges), Counter(end for _, end in edges)
    layers: list[dict[str | Lane, None]] = [{} for _ in range(max(ranks.values(), default=-1) + 1)]
    for box in boxes:
        layers[ranks[box]][box] = None
    routes, links = {}, list[tuple[str | Lane, str | Lane]]()
    for start, end in edges:
        first, last = box_of[start], box_of[end]
        bundle = (start, "") if leaving[start] >= arriving[end] else ("", end)
        routes[start, end] = lanes = [Lane(bundle, at) for at in range(ranks[first] + 1, ranks[last])]
        for lane in lanes:
            layers[lane.layer][lane] = None
        if ranks[first] < ranks[last]:
            links += pairwise([first, *lanes, last])
    return Layout(_ordered([list(layer) for layer in layers], dict.fromkeys(links)), routes)


def _ranks(boxes: Sequence[str], pairs: set[tuple[str, str]]) -> dict[str, int]:
    before = {box: sorted(start for start, end in pairs if end == box != start) for box in boxes}
    while True:
        try:
            order = list(TopologicalSorter(before).static_order())
            break
        except CycleError as error:  # One edge of each cycle runs against the flow.
            start, end = error.args[1][-2:]
            before[end].remove(start)
    after = {box: [one for one in boxes if box in before[one]] for box in boxes}
    ranks: dict[str, int] = {}
    for box in order:
        ranks[box] = max((ranks[one] + 1 for one in before[box]), default=0)
    for box in reversed(order):
        if len(after[box]) > len(before[box]):
            ranks[box] = min(ranks[one] for one in after[box]) - 1
    # A tall layer would not fit the screen, so boxes at the ends of the flow move outwards.
    sizes = Counter(ranks.values())
    for box in reversed(boxes):
        step = 1 if not after[box] else -1 if not before[box] else 0
        if step and sizes[ranks[box]] > _MOST_IN_A_LAYER:
            sizes[ranks[box]] -= 1
            ranks[box] += step
            while sizes[ranks[box]] >= _MOST_IN_A_LAYER:
                ranks[box] += step
            sizes[ranks[box]] += 1
    places = {rank: place for place, rank in enumerate(sorted(set(ranks.values())))}
    return {box: places[rank] for box, rank in ranks.items()}


def _ordered(
    layers: list[list[str | Lane]], links: Iterable[tuple[str | Lane, str | Lane]]
) -> list[list[str | Lane]]:
    """Each moves to the mean height of its neighbours, which undoes most crossings."""
    left, right = defaultdict(list), defaultdict(list)
    for start, end in links:
        left[end].append(start)
        right[start].append(end)
    heights = {one: (at + 0.5) / len(layer) for layer in layers for at, one in enumerate(layer)}
    for near, swept in [(right, layers[::-1]), (left, layers)] * _SWEEPS:
        for layer in swept:
            layer.sort(key=lambda one: fmean(heights[other] for other in near[one] or [one]))
            heights |= {one: (at + 0.5) / len(layer) for at, one in enumerate(layer)}
    return layers
