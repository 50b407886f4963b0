"""For each column, the few key columns that might hold its values, found without comparing all pairs."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from governance_assets.quality.profiling.structure.columns import Column
from governance_assets.quality.profiling.structure.names import Name, Names
from governance_assets.quality.profiling.structure.sketches import SIZE, Hashes

PROBES = 16
# A value or word that more keys than this have, such as the number 1, points to none of them.
CROWD = 48
NEAREST = 8


class KeyIndex:
    """Looks key columns up by the values in a sketch, by their highest integer, and by name."""

    def __init__(self, keys: Sequence[Column], names: Names) -> None:
        self._keys, self._names = keys, names
        hashes = np.concatenate([np.empty(0, np.uint64), *(key.hashes for key in keys)])
        order = np.argsort(hashes, kind="stable")
        self._hashes = hashes[order]
        self._owners = np.repeat(np.arange(len(keys), dtype=np.int32), [len(k.hashes) for k in keys])[order]
        self._tops = sorted((int(k.integers.max()), n) for n, k in enumerate(keys) if k.kind == "integer")
        self._called: defaultdict[str, set[int]] = defaultdict(set)
        for place, key in enumerate(keys):
            for name in (names.tables[key.table.name], names.columns[key.table.name][key.name]):
                for handle in _handles(name):
                    self._called[handle].add(place)
            self._called[f"in {key.table.name}"].add(place)

    def candidates(self, column: Column) -> list[Column]:
        found: set[int] = set()
        probes = column.hashes[:PROBES]
        starts, ends = (np.searchsorted(self._hashes, probes, side).tolist() for side in ("left", "right"))
        for start, end in zip(starts, ends, strict=True):
            # Small integers are in most keys; in a crowd, their range and name must find the right one.
            if end - start <= (CROWD if len(self._keys) <= 4 * CROWD else NEAREST):
                found.update(self._owners[start:end].tolist())
        if column.kind == "integer":
            above = bisect_left(self._tops, (int(column.integers.max()), 0))
            found.update(place for _, place in self._tops[max(above - 1, 0) : above + NEAREST])
        name = self._names.columns[column.table.name][column.name]
        for handle in (*_handles(name), f"in {column.table.name}"):
            if len(called := self._called.get(handle, ())) <= CROWD:
                found.update(called)
        return [self._keys[place] for place in sorted(found) if self._keys[place] is not column]


def _handles(name: Name) -> Iterator[str]:
    for start, word in enumerate(name.words):
        yield "".join(name.words[start:])
        yield word[:3]
        yield word[-5:]


@dataclass(frozen=True)
class Inclusion:
    """A column that lies in a key column, checked on all values."""

    column: Column
    key: Column
    containment: float
    shared: int
    span: tuple[int, int] | None
    """The lowest and highest shared value, if both hold integers."""
    sentinels: int
    """Rows with 0 or -1 that the key lacks. They are taken to mean "none"."""


def among(values: Hashes, ascending: Hashes) -> NDArray[np.bool_]:
    if not len(ascending):
        return np.zeros(len(values), dtype=bool)
    return np.asarray(ascending.take(np.searchsorted(ascending, values), mode="clip") == values)


def verify(column: Column, key: Column, least: float) -> Inclusion | None:
    if column.distinct > SIZE and among(column.sketch.hashes, key.hashes).mean() < least / 4:
        return None
    found = among(column.hashes, key.hashes)
    if not (shared := int(np.count_nonzero(found))):
        return None
    sentinels, span = 0, None
    if column.kind == "integer" and shared < column.distinct:
        sentinels = int(column.counts[~found & (column.integers >= -1) & (column.integers <= 0)].sum())
    containment = int(column.counts[found].sum()) / (column.filled - sentinels)
    if containment < least or shared < column.distinct * least / 2:
        return None
    if column.kind == key.kind == "integer":
        span = int(column.integers[found].min()), int(column.integers[found].max())
    return Inclusion(column, key, containment, shared, span, sentinels)
