"""Text to words."""

from typing import Literal

import polars as pl
from pydantic import Field

from governance_assets.config import Names
from governance_assets.pipeline.models.columns import labels
from governance_assets.pipeline.stages.stage import Stage, StageContext

_BOUNDARIES = (r"([\p{Ll}\d])(\p{Lu})", r"(\p{Lu})(\p{Lu}\p{Ll}{2})")
# Short on purpose: general lists drop words such as `name`, `amount` and `system`, which matter in a schema.
_ENGLISH = """a an and are as at be been but by for from had has have if in into is it its of on or so than
that the their then there these they this to was were which who will with""".split()  # noqa: SIM905


class Tokenize(Stage):
    """Splits text into lower-case words, also at the joints of snake_case and CamelCase.

    ```hocon
    { type = tokenize, input = text, output = words, extra_stop_words = [id, dim] }
    ```
    """

    type: str = "tokenize"
    input: str
    """A column of text, or of lists of text."""
    output: str = "tokens"
    """The list column to add."""
    min_length: int = Field(default=2, ge=1)
    """Shorter words are dropped."""
    stop_words: Literal["english", "none"] = "english"
    """Whether to drop the commonest English words, such as `the` and `of`."""
    extra_stop_words: Names = Field(default_factory=list)
    """More words to drop."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        gathered = self.words(table).group_by("row").agg("item")
        rows = pl.select(row=pl.int_range(table.height, dtype=pl.UInt32))
        words = rows.join(gathered, on="row", how="left", maintain_order="left")["item"]
        return table.with_columns(words.fill_null([]).alias(self.output))

    def words(self, table: pl.DataFrame) -> pl.DataFrame:
        """Each word as an `item`, with the number of its `row`."""
        text = pl.col("item")
        for boundary in _BOUNDARIES:
            text = text.str.replace_all(boundary, "${1} ${2}")
        split = text.str.to_lowercase().str.extract_all(r"[\p{L}\p{M}\p{N}]+")
        dropped = [word.lower() for word in self.extra_stop_words]
        dropped += _ENGLISH if self.stop_words == "english" else []
        word = pl.col("item")
        words = labels(table, self.input).with_columns(split).explode("item")
        return words.filter(word.str.len_chars() >= self.min_length, ~word.is_in(dropped))
