"""Lower bounds on the weight of a plan, by the landmark cuts of Helmert and Domshlak.

A landmark is a set of moves of which every plan has one. Each takes a share of its moves' weights, so the
shares add up although branches have streams in common.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable

from governance_assets.compose.planning.space import Transition

GOAL = -1
_START = -2
# Stopping early leaves a bound that is weaker, but still true.
_MOST_VISITS = 1_000_000


class Bounds:
    def __init__(self, moves: Iterable[Transition]) -> None:
        """Keeps those of the moves that lead to GOAL."""
        makers = defaultdict(list)
        for move in moves:
            for shape in move.outputs:
                makers[shape].append(move)
        useful: dict[Transition, None] = {}
        pending = [GOAL]
        while pending:
            for move in makers.pop(pending.pop(), ()):
                useful[move] = None
                pending += move.inputs
        self.moves = list(useful)
        self.producers: dict[int, list[int]] = defaultdict(list)
        self._consumers: dict[int, list[int]] = defaultdict(list)
        for index, move in enumerate(self.moves):
            for shape in set(move.outputs):
                self.producers[shape].append(index)
            for shape in set(move.inputs) or {_START}:
                self._consumers[shape].append(index)
        self._arity = [len(set(move.inputs)) or 1 for move in self.moves]
        self.shares: list[int] = []
        self.landmarks: list[list[int]] = [[] for _ in self.moves]
        """The landmarks that each move belongs to."""
        self.rest = [move.weight for move in self.moves]
        """The weight of each move that no landmark has taken."""
        self.depths, dearest = self._depths()
        while self.depths[GOAL] and len(self.shares) * len(self.moves) < _MOST_VISITS:
            cut = self._cut(dearest)
            share = min(self.rest[index] for index in cut)
            for index in cut:
                self.rest[index] -= share
                self.landmarks[index].append(len(self.shares))
            self.shares.append(share)
            self.depths, dearest = self._depths()

    def _depths(self) -> tuple[dict[int, int], dict[int, int]]:
        """The least remaining weight of the heaviest path to each shape, and each move's deepest input."""
        depths: dict[int, int] = {}
        dearest = {}
        waiting = self._arity.copy()
        queue = [(0, _START)]
        while queue:
            depth, shape = heapq.heappop(queue)
            if shape in depths:
                continue
            depths[shape] = depth
            for index in self._consumers[shape]:
                waiting[index] -= 1
                if not waiting[index]:
                    dearest[index] = shape
                    for output in self.moves[index].outputs:
                        if output not in depths:
                            heapq.heappush(queue, (depth + self.rest[index], output))
        return depths, dearest

    def _cut(self, dearest: dict[int, int]) -> set[int]:
        """The moves that enter the zone from which the goal is free."""
        zone, pending = {GOAL}, [GOAL]
        while pending:
            for index in self.producers[pending.pop()]:
                if not self.rest[index] and dearest[index] not in zone:
                    zone.add(dearest[index])
                    pending.append(dearest[index])
        cut = set()
        reached, pending = {_START}, [_START]
        while pending:
            shape = pending.pop()
            for index in self._consumers[shape]:
                if dearest[index] == shape:
                    for output in self.moves[index].outputs:
                        if output in zone:
                            cut.add(index)
                        elif output not in reached:
                            reached.add(output)
                            pending.append(output)
        return cut
