"""Min-hash sketches: the smallest hashes of a column's distinct values, and the overlaps they suggest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

SIZE = 256
# Of the columns that share a hash, each meets only the next few in size. That keeps the search linear.
NEIGHBOURS = 6
PARTNERS = 10


@dataclass(frozen=True)
class Sketch:
    """Plain fields, to be stored as they are. The hashes are MD5, so they compare across releases."""

    table: str
    column: str
    distinct: int
    digest: bytes = field(repr=False)
    """Up to 256 ascending hashes, of eight little-endian bytes each."""

    @classmethod
    def of(cls, table: str, column: str, ascending: Hashes) -> "Sketch":
        return cls(table, column, len(ascending), ascending[:SIZE].astype("<u8").tobytes())

    @property
    def hashes(self) -> Hashes:
        return np.frombuffer(self.digest, dtype="<u8")

    @property
    def complete(self) -> bool:
        return len(self.digest) == 8 * self.distinct


@dataclass(frozen=True)
class Overlap:
    """Estimates, which are exact when neither column has more than 256 distinct values."""

    left: Sketch
    right: Sketch
    resemblance: float
    shared: int
    """Distinct values that both have."""
    left_in_right: float
    right_in_left: float


def estimate(left: Sketch, right: Sketch) -> Overlap:
    """Below the lower of their last hashes, both sketches are the same random sample of all values."""
    ends = [sketch.hashes[-1] for sketch in (left, right) if not sketch.complete]
    ours, theirs = (s.hashes[s.hashes <= min(ends)] if ends else s.hashes for s in (left, right))
    both = len(np.intersect1d(ours, theirs, assume_unique=True))
    if not both:
        return Overlap(left, right, 0.0, 0, 0.0, 0.0)
    small, seen = (left, ours) if left.distinct <= right.distinct else (right, theirs)
    shared = both / len(seen) * small.distinct
    resemblance = shared / (left.distinct + right.distinct - shared)
    return Overlap(left, right, resemblance, round(shared), shared / left.distinct, shared / right.distinct)


def overlaps(
    sketches: Sequence[Sketch],
    others: Sequence[Sketch] | None = None,
    *,
    min_containment: float = 0.5,
    min_distinct: int = 20,
) -> list[Overlap]:
    """Columns of which one lies largely in the other, by resemblance.

    With `others`, such as the stored sketches of another database, `left` is always of `sketches` and
    `right` of `others`. Columns with few values are left out, since they overlap by chance.
    """
    ours = [sketch for sketch in sketches if sketch.distinct >= max(min_distinct, 1)]
    every = ours + [sketch for sketch in others or () if sketch.distinct >= max(min_distinct, 1)]
    pairs = _likely_pairs(every, None if others is None else len(ours)) if every else []
    found = (estimate(every[left], every[right]) for left, right in pairs)
    kept = [pair for pair in found if max(pair.left_in_right, pair.right_in_left) >= min_containment]
    return sorted(kept, key=lambda pair: -pair.resemblance)


def _likely_pairs(sketches: Sequence[Sketch], border: int | None) -> list[tuple[int, int]]:
    """For each sketch, those with which it shares most hashes; only across `border`, if there is one."""
    count = len(sketches)
    by_size = np.argsort([sketch.distinct for sketch in sketches], kind="stable")
    hashes = np.concatenate([sketches[place].hashes for place in by_size])
    owners = np.repeat(by_size, [len(sketches[place].hashes) for place in by_size])
    order = np.argsort(hashes, kind="stable")
    hashes, owners = hashes[order], owners[order]
    met = []
    for here, there in _meetings(owners, border):
        same = hashes[here] == hashes[there]
        one, other = owners[here[same]], owners[there[same]]
        met.append(np.minimum(one, other) * count + np.maximum(one, other))
    pairs, votes = np.unique(np.concatenate(met), return_counts=True)
    pairs = pairs[np.argsort(-votes, kind="stable")]
    ends = np.column_stack(np.divmod(pairs, count)).ravel()
    order = np.argsort(ends, kind="stable")
    rank = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
    return [divmod(pair, count) for pair in np.unique(pairs[order[rank < PARTNERS] // 2]).tolist()]


def _meetings(
    owners: NDArray[np.intp], border: int | None
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Places in the sorted hashes, paired with the next few places that are on the other side."""
    places = np.arange(len(owners))
    ours, theirs = (places, places) if border is None else (places[owners < border], places[owners >= border])
    for here, there in [(ours, theirs)] if border is None else [(ours, theirs), (theirs, ours)]:
        following = np.searchsorted(there, here, side="right")
        for step in range(NEIGHBOURS):
            inside = following + step < len(there)
            yield here[inside], there[following[inside] + step]


def mix_bits(numbers: Hashes) -> Hashes:
    """A one-to-one mix of the bits, with the constants of SplitMix64."""
    numbers = (numbers ^ numbers >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ numbers >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return numbers ^ numbers >> np.uint64(31)


def trigram_sketch(table: str, column: str, values: Sequence[str]) -> Sketch:
    """Of the three-letter pieces of words, in any case."""
    words = re.sub(r"[\W_]+", " ", " ".join(values).lower())
    letters = np.frombuffer(words.encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    first, second, third = letters[:-2], letters[1:-1], letters[2:]
    pieces = first << np.uint64(42) | second << np.uint64(21) | third
    within_word = (first != ord(" ")) & (second != ord(" ")) & (third != ord(" "))
    return Sketch.of(table, column, np.unique(mix_bits(pieces[within_word])))
