"""Columns whose text is alike, even where no whole value is the same."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from governance_assets.quality.profiling.structure.results import SimilarText
from governance_assets.quality.profiling.structure.sketches import Hashes, Sketch, overlaps

SAMPLED_VALUES = 2000


def mix_bits(numbers: Hashes) -> Hashes:
    """A one-to-one mix of the bits, with the constants of SplitMix64."""
    numbers = (numbers ^ numbers >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ numbers >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return numbers ^ numbers >> np.uint64(31)


def trigram_sketch(table: str, column: str, values: pa.ChunkedArray) -> Sketch:
    """Of the three-letter pieces of words, in any case. `values` come in the order of their hashes."""
    words = re.sub(r"[\W_]+", " ", " ".join(values[:SAMPLED_VALUES].to_pylist()).lower())
    letters = np.frombuffer(words.encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    first, second, third = letters[:-2], letters[1:-1], letters[2:]
    pieces = first << np.uint64(42) | second << np.uint64(21) | third
    within_word = (first != ord(" ")) & (second != ord(" ")) & (third != ord(" "))
    return Sketch.of(table, column, np.unique(mix_bits(pieces[within_word])))


def similar_text(trigrams: Sequence[Sketch], least: float) -> tuple[SimilarText, ...]:
    return tuple(
        SimilarText(pair.left.table, pair.left.column, pair.right.table, pair.right.column, pair.resemblance)
        for pair in overlaps(trigrams, min_containment=least)
        if pair.resemblance >= least
    )
