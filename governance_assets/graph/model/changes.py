"""What changed between two positions of the journal: for history, and for caches that follow the graph."""

from collections.abc import Collection

import polars as pl

from governance_assets.graph.facts import ANNOTATION, DENIED, IDENTITY, IS_NODE
from governance_assets.graph.journal import CHANGES, Journal
from governance_assets.graph.model.tables import OBJECT, SUBJECT
from governance_assets.graph.schema import STEWARDS, EdgeType, Label

_IS_ANNOTATION = pl.col("key") == ANNOTATION


class Changes:
    def __init__(self, journal: Journal | None, after: int, through: int) -> None:
        rows = journal.changes(after, through) if journal else CHANGES.to_frame().lazy()
        self.table = rows.with_columns(
            is_node=IS_NODE,
            is_annotation=_IS_ANNOTATION,
            is_removal=pl.col("properties").is_null(),
            is_denial=pl.col("properties").eq_missing(DENIED),
            by_steward=pl.col("origin") == STEWARDS,
            subject=SUBJECT,
            object=OBJECT,
        )
        """A row for each change, oldest first, with its `label`, `uid`, `target`, `origin` and `position`."""

    def touch(self, *labels: Label | EdgeType, annotated: Collection[str] = ()) -> bool:
        """Whether such nodes or edges changed. Of edits to a node, only those of `annotated` keys count."""
        edited = pl.col("properties").str.contains_any([f'"{key}":' for key in annotated] or ["\0"])
        counts = pl.col("label").is_in(labels) & (~_IS_ANNOTATION | edited)
        return bool(self.table.select(counts.any()).collect().item())

    def with_earlier(self, where: pl.Expr) -> pl.DataFrame:
        """The chosen changes, each with the properties that it replaced as `old`."""
        old = pl.col("properties").shift().over("origin", *IDENTITY)
        return self.table.filter(where).with_columns(old=old).collect()
