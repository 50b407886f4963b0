"""Association rules with one consequent, from counts that mining has already made."""

from dataclasses import dataclass

import numpy as np

from governance_assets.pipeline.models.itemsets import Itemsets, row_keys
from governance_assets.pipeline.models.vectors import Integers, Sparse


@dataclass(frozen=True)
class Rules:
    antecedents: Sparse
    """The itemsets that `antecedent` points into."""
    antecedent: Integers
    consequent: Integers
    counts: Integers
    antecedent_counts: Integers


def all_rules(found: Itemsets) -> Rules:
    """Each frequent itemset less one of its items, leading to that item."""
    from pyarrow import array
    from pyarrow.compute import index_in

    # An itemset's key is the sum of its items' random words, so leaving one out is a subtraction.
    keys, words = row_keys(found.members)
    whole, item = found.members.tocoo().coords
    longer = found.lengths[whole] > 1
    whole, item = whole[longer], item[longer]
    rest = index_in(keys[whole] - words[item], value_set=array(keys)).to_numpy()
    return Rules(found.members, rest, item, found.counts[whole], found.counts[rest])


def basic_rules(found: Itemsets) -> Rules:
    """A shortest generator of each closed itemset, leading to each item that is frequent with it.

    Every other antecedent with the same closure would repeat these rules with the same figures, and a
    closed itemset of 40 items has up to 2^40 of them. Only single items are all kept, as readers expect.
    """
    from scipy.sparse import csr_array, vstack

    itemset, item = found.members.tocoo().coords
    alone = found.item_counts[item] == found.counts[itemset]
    shape = (int(alone.sum()), len(found.item_counts))
    singles = csr_array((np.ones(shape[0], bool), item[alone], np.arange(shape[0] + 1)), shape=shape)
    longer = np.flatnonzero(np.diff(found.generators.indptr) > 1)
    antecedents = vstack([singles, found.generators[longer]], format="csr")
    closure = np.concatenate([itemset[alone], longer])
    implied = (found.members[closure] != antecedents).multiply(found.counts[closure][:, None])
    together = (implied + found.extensions[closure]).tocoo()
    return Rules(antecedents, together.row, together.col, together.data, found.counts[closure[together.row]])
