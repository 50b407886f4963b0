"""Logged queries vote for what comes next. The more one resembles the text so far, the more it counts."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from governance_assets.catalog.assist.history import Example
from governance_assets.catalog.assist.peer_groups import PeerQueries
from governance_assets.catalog.assist.scope import Traits

_NOTHING: frozenset[Hashable] = frozenset()
_OF_TABLES = frozenset({"table", "sources", "aliases"})
# Each ballot is sharper than the one before, and falls back on it where it has few voters.
_BALLOTS = ("popular", "same_tables", "similar", "nearest")


class Likeness:
    """Compares examples with one unfinished block, in the aspects that the block already has."""

    def __init__(self, traits: Traits, peers: Sequence[PeerQueries], *, more_tables: bool) -> None:
        self._traits = {k: v for k, v in traits.items() if k not in ("clauses", "table", "join")}
        self._peers, self._more_tables = peers, more_tables
        self._known: dict[int, tuple[float, float, float, float]] = {}

    def weights(self, example: Example) -> tuple[float, float, float, float]:
        """The example's weight in each ballot."""
        if (known := self._known.get(id(example))) is None:
            tables = total = 0.0
            for aspect, ours in self._traits.items():
                if theirs := example.traits.get(aspect):
                    shared = len(ours & theirs)
                    unfinished = self._more_tables and aspect in _OF_TABLES
                    share = shared / (len(ours) if unfinished else len(ours) + len(theirs) - shared)
                    total += share
                    tables = share if aspect == "sources" else tables
            alike = total / len(self._traits) if self._traits else 1
            weight = example.weight
            if self._peers:
                weight *= (1 + sum(c.weight for c in self._peers if c.queries >> example.query & 1)) / 2
            known = self._known[id(example)] = (
                weight,
                weight * math.exp(5 * (tables - 1)),
                weight * math.exp(6 * (alike - 0.8)),
                weight * math.exp(16 * (alike - 0.8)),
            )
        return known


class Votes:
    def __init__(self, voters: Iterable[tuple[Example, frozenset[Hashable]]], likeness: Likeness) -> None:
        """Each example comes with the items that it votes for. One that has none abstains."""
        self._totals = totals = [0.0] * 4
        self._for: dict[Hashable, list[float]] = defaultdict(lambda: [0.0] * 4)
        for example, items in voters:
            if items:
                a, b, c, d = likeness.weights(example)
                for tally in (totals, *map(self._for.__getitem__, items)):
                    tally[0] += a
                    tally[1] += b
                    tally[2] += c
                    tally[3] += d

    @property
    def items(self) -> list[Hashable]:
        """The likeliest first."""
        return sorted(self._for, key=lambda item: (-self._for[item][2], str(item)))

    def signs(self, item: Hashable, prior: float) -> dict[str, float]:
        """The log-odds of the item in each ballot."""
        signs, share = {}, prior
        for name, votes, total in zip(_BALLOTS, self._for.get(item, (0,) * 4), self._totals, strict=True):
            share = (votes + share) / (total + 1)
            signs[name] = log_odds(share)
        return signs


def ballot(examples: Iterable[Example], aspect: str, likeness: Likeness) -> Votes:
    return Votes(((one, one.traits.get(aspect, _NOTHING)) for one in examples), likeness)


def log_odds(share: float) -> float:
    return math.log((share + 0.003) / (1.003 - share))
