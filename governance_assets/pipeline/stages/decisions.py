"""What stewards have decided, as labels to learn from."""

import polars as pl

from governance_assets.catalog.recommend.decisions import decided
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.stages.stage import Stage, StageContext


class Decisions(Stage):
    """Adds `decision`: true where a steward accepted such a recommendation, false where one dismissed it.

    Rows are matched by `subject`, and by `object` if the table has that column. Both hold uids.

    ```hocon
    { type = decisions, kind = term }
    ```
    """

    type: str = "decisions"
    kind: str
    """The kind of recommendation."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        keys = [column(table, "subject").name, *{"object"}.intersection(table.columns)]
        found = pl.DataFrame(
            [
                (one.subject_uid, one.object_uid, one.status == "accepted")
                for one in decided(context.model(), self.kind)
            ],
            {"subject": pl.String, "object": pl.String, "decision": pl.Boolean},
            orient="row",
        )
        each = found.group_by(keys).agg(pl.col("decision").any())
        rows = (
            table.select(keys)
            .cast(pl.String)
            .join(each, keys, "left", nulls_equal=True, maintain_order="left")
        )
        return table.with_columns(rows["decision"])
