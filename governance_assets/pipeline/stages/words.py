"""Names to words that can be compared."""

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.ingest.personal.words import noun_last
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.stages.stage import Stage, StageContext


class Words(Stage):
    """Gives a name's words in the singular, in lower case and without accents, with the main noun last.

    `ContactEmails` gives `[contact, email]`, and `Date of Birth` gives `[birth, date]`.

    ```hocon
    { type = words, input = name }
    ```
    """

    type: str = "words"
    input: str
    """A column of text."""
    output: str = "words"
    """The list column to add."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        names = column(table, self.input)
        if names.dtype not in (pl.String, pl.Null):
            raise GovernanceError(f"column `{self.input}` holds {names.dtype}, not text.")
        found = {name: list(noun_last(name or "")) for name in names.unique()}
        return table.with_columns(pl.Series(self.output, [found[name] for name in names], pl.List(pl.String)))
