"""The chosen patterns as the files of MLlib's `FPGrowthModel`.

MLlib's own writer would list every frequent itemset again, with none of the spec's limits.
"""

import io
import json
from importlib.metadata import version

import numpy as np
import polars as pl

from governance_assets.pipeline.models.itemsets import Itemsets
from governance_assets.pipeline.models.rules import basic_rules
from governance_assets.pipeline.models.vectors import Integers, Sparse


def pattern_model(
    found: Itemsets, names: pl.Series, total: int, min_count: int, min_confidence: float
) -> dict[str, bytes]:
    """Beside the mined itemsets it holds both sides of each rule, from which Spark derives the rule again."""
    from scipy.sparse import eye_array

    singles = eye_array(len(names), dtype=bool, format="csr")
    rules = basic_rules(found)
    good = (rules.counts >= min_count) & (rules.counts / rules.antecedent_counts >= min_confidence)
    antecedents = rules.antecedents[rules.antecedent[good]]
    parts = [
        (found.members, found.counts),
        (singles, found.item_counts),
        (antecedents, rules.antecedent_counts[good]),
        (antecedents + singles[rules.consequent[good]], rules.counts[good]),
    ]
    itemsets = pl.concat(_named(members, counts, names) for members, counts in parts)
    data = io.BytesIO()
    itemsets.filter(pl.col("freq") >= min_count).unique(maintain_order=True).write_parquet(data)
    metadata = {
        "class": "org.apache.spark.ml.fpm.FPGrowthModel",
        "timestamp": 0,
        "sparkVersion": version("pyspark"),
        "uid": "FPGrowth_governance",
        "paramMap": {"minSupport": min_count / total, "minConfidence": float(min_confidence)},
        "defaultParamMap": {"itemsCol": "items", "predictionCol": "prediction"},
        "numTrainingRecords": total,
    }
    return {
        "data/part-00000.parquet": data.getvalue(),
        "metadata/part-00000.txt": json.dumps(metadata).encode(),
    }


def _named(members: Sparse, counts: Integers, names: pl.Series) -> pl.DataFrame:
    rows, items = members.tocoo().coords
    pairs = pl.DataFrame({"row": rows, "items": names.gather(items), "freq": counts[rows].astype(np.int64)})
    grouped = pairs.group_by("row", maintain_order=True).agg(pl.col("items").sort(), pl.col("freq").first())
    return grouped.drop("row")
