"""Leaves out the decisions that were made in this home, written into a source, and loaded from it again.

Otherwise the source would hold a tag in place after a steward has taken it back. Any other home keeps them.
"""

import polars as pl

from governance_assets.graph.facts import IS_NODE
from governance_assets.graph.journal import Journal
from governance_assets.graph.model.tables import OBJECT, SUBJECT
from governance_assets.graph.rules.written_back import WRITTEN_BACK
from governance_assets.graph.schema import STEWARDS

_TYPES = pl.col("label").is_in(["TAGGED", "ASSIGNED_TO", "OWNED_BY"])
_IS_COPY = _TYPES & pl.col("properties").str.contains(f'"{WRITTEN_BACK}":true', literal=True)


def without_own_decisions(facts: pl.DataFrame, journal: Journal) -> pl.DataFrame:
    if not facts.select(_IS_COPY.any()).item():
        return facts
    # A term or a team may be known here by another uid than its name gives, so only the asset is compared.
    about = pl.concat_str("label", SUBJECT, separator=" ")
    decided = journal.changes().filter(_TYPES, pl.col("origin") == STEWARDS).select(about).collect()
    is_own = (_IS_COPY & about.is_in(decided.to_series().implode())).fill_null(False)
    kept, named = facts.filter(~is_own), facts.filter(is_own).select(OBJECT).to_series()
    edges = kept.filter(~IS_NODE)
    unused = set(named) - {*edges["uid"], *edges["target"]}
    return kept.filter(~(IS_NODE & pl.col("uid").is_in(list(unused))))
