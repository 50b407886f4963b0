import numpy as np
import polars as pl
import pytest

from governance_assets.pipeline.models.engine import Engine
from governance_assets.pipeline.models.fp_growth import FpGrowth
from governance_assets.pipeline.models.registry import search
from governance_assets.pipeline.models.spark import closure


class CountedByHand(Engine):
    def mine(self, baskets, weights, floor, limits):
        item_counts = baskets.T @ weights
        held = baskets[:, closure.rarest_first(item_counts)].toarray()

        def counter(sets, floor):
            counts = (weights * held[:, items].all(axis=1) @ held for items in sets)
            rows = [
                (place, item, int(count))
                for place, each in enumerate(counts)
                for item, count in enumerate(each)
                if count >= floor and item not in sets[place]
            ]
            return pl.DataFrame(rows, dict.fromkeys(["set", "item", "count"], pl.Int64), orient="row")

        return closure.itemsets(counter, item_counts, int(weights.sum()), floor, limits)


@pytest.mark.parametrize("seed", range(60))
def test_counts_give_the_tables_of_the_local_miner(seed, monkeypatch):
    monkeypatch.setattr(closure, "_SETS_AT_ONCE", 7)
    chance = np.random.default_rng(seed)
    held = chance.random((chance.integers(25), 9)) < chance.random(9) * 1.2
    rows = {
        "items": [np.flatnonzero(row).tolist() for row in held],
        "runs": chance.integers(4, size=len(held)),
    }
    table = pl.DataFrame(rows, {"items": pl.List(pl.Int64), "runs": pl.Int64})
    model = FpGrowth(
        weight="runs",
        closed=bool(seed % 3),
        budget=int(chance.choice([3, 15, 1000])),
        min_length=int(chance.integers(1, 3)),
        max_length=[None, 2, 4][chance.integers(3)],
        min_confidence=0.5,
        grid={"min_support": [1, 0.2, 0.6]},
    )
    local, found = search([model], table), search([model], table, engine=CountedByHand())
    assert found.fit == local.fit
    assert found.tables["candidates"].equals(local.tables["candidates"])
