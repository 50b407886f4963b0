"""Tags, owners and properties along the lineage."""

import polars as pl
from pydantic import field_validator

from governance_assets.catalog.propagation.inputs import read_inputs
from governance_assets.catalog.propagation.results import COLUMNS, inheritance
from governance_assets.catalog.propagation.rules import Rules
from governance_assets.graph.facts import identifier
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.stages.stage import Stage, StageContext


class Propagate(Rules, Stage):
    """Gives all that assets [inherit](tags.md). Names match in any case, and `*` stands for any text.

    Its input holds more tags to set and pass on: `asset` (a uid), `tag` and `why`. In its output, a row of a
    `tag` or an `owner` has `asset`, `inherited`, `inherited_from` and, for a tag, `path`. A row of properties
    has `heir` (a uid), `inherited_properties` and a column for each property.

    ```hocon
    { type = propagate, masking = ["mask_*"], hashing = [md5], carry_nothing = [count] }
    ```
    """

    type: str = "propagate"

    @field_validator("properties")
    @classmethod
    def _can_flow(cls, names: list[str]) -> list[str]:
        for name in map(identifier, names):
            if name in (*COLUMNS, "uid", "name", "qualified_name", "managed_by"):
                raise ValueError(f"`{name}` cannot be listed here." + " Set `owners`." * (name == "owner"))
        return names

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        given = pl.DataFrame([column(table, name).cast(pl.String) for name in ("asset", "tag", "why")])
        given = given.with_columns(pl.col("why").fill_null("a condition")).drop_nulls()
        inputs = read_inputs(context.model().without(context.origin), self)
        return inheritance(inputs, self, given.filter(pl.col("tag").str.contains(r"\S")).rows())
