"""SQL text to the labels that pattern mining works on."""

from typing import Annotated, Literal

import polars as pl
from pydantic import AfterValidator, Field

from governance_assets.config import ONE_OR_MANY
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.stages.stage import Stage, StageContext
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.dialects import detect_dialect, dialect_named
from governance_assets.sql.itemsets import labels
from governance_assets.sql.parse import parse
from governance_assets.sql.resolve import resolve

Kind = Literal[
    "table",
    "writes",
    "select",
    "join",
    "where",
    "group_by",
    "having",
    "order_by",
    "set",
    "predicate",
    "function",
]
Setting = Literal["dialect", "default_database", "default_schema"]

_SAMPLE = 500
_FOUND = pl.Schema({"labels": pl.List(pl.String), "assets": pl.List(pl.String), "error": pl.String()})


class SqlLabels(Stage):
    """Parses SQL, and lists what each statement uses, as in `table:orders` and `where:orders.status`.

    Names are resolved against the catalogue, so these are the labels that a `Query` node has. They hold no
    literals.

    ```hocon
    { type = sql_labels, input = text, output = labels, kinds = [table, join, predicate] }
    ```
    """

    type: str = "sql_labels"
    input: str = "text"
    """The column of SQL text."""
    output: str = "labels"
    """The list column to add."""
    kinds: Annotated[list[Kind], ONE_OR_MANY] = Field(default_factory=list)
    """Keep only the labels that start with one of these. By default, all."""
    assets: str | None = None
    """A list column to add, with the uids of the tables and columns that the labels mention."""
    error: str = "sql_error"
    """The column to add that says why a statement was not wholly understood. It is null for the others."""
    dialect: Annotated[str, AfterValidator(dialect_named)] | None = None
    """The SQL dialect. By default it is told from the text."""
    default_database: str = ""
    """The database that an unqualified name is in."""
    default_schema: str = ""
    """The schema that an unqualified name is in."""
    per_row: dict[Setting, str] = Field(default_factory=dict)
    """Columns that overrule those three settings where they are not null, as `{ dialect = column }`."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        statements, catalogue = self._statements(table), context.catalogue()
        # A log repeats its statements many times over.
        distinct = statements.unique(maintain_order=True)
        found = [
            self._labelled(text, Context(dialect_named(dialect), database, schema), catalogue)
            for text, dialect, database, schema in distinct.iter_rows()
        ]
        labelled = distinct.hstack(pl.DataFrame(found, _FOUND, orient="row"))
        added = statements.join(labelled, on=statements.columns, how="left", maintain_order="left")
        names = {"labels": self.output, "assets": self.assets, "error": self.error}
        return table.with_columns(added[part].alias(name) for part, name in names.items() if name)

    def _statements(self, table: pl.DataFrame) -> pl.DataFrame:
        """Each row's text, dialect, database and schema."""
        texts = _texts(table, self.input).fill_null("")
        settings: dict[Setting, str] = {
            "dialect": detect_dialect(_sample(texts)) if self.dialect is None else self.dialect,
            "default_database": self.default_database,
            "default_schema": self.default_schema,
        }
        return texts.to_frame("text").with_columns(
            (
                _texts(table, self.per_row[key]).fill_null(value) if key in self.per_row else pl.lit(value)
            ).alias(key)
            for key, value in settings.items()
        )

    def _labelled(
        self, text: str, place: Context, catalogue: Catalogue
    ) -> tuple[list[str], list[str], str | None]:
        parsed = parse(text, place.dialect)
        every = labels(resolve(parsed, catalogue, place))
        kept = [label for label in every if not self.kinds or label.partition(":")[0] in self.kinds]
        return kept, sorted({uid for label in kept for uid in every[label]}), parsed.error


def _texts(table: pl.DataFrame, name: str) -> pl.Series:
    values = column(table, name)
    if values.dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        raise GovernanceError(f"column `{name}` holds {values.dtype}, not text.")
    return values.cast(pl.String)


def _sample(texts: pl.Series) -> list[str]:
    """Statements from all over the column, whatever the order of its rows."""
    distinct = texts.unique().sort()
    return distinct.gather_every(len(distinct) // _SAMPLE + 1).to_list()
