"""The judgement of each column, by a taxonomy that a spec can edit."""

from fnmatch import fnmatchcase
from typing import Any

import polars as pl
from pydantic import Field

from governance_assets.config import ConfigModel, Names
from governance_assets.graph.facts import node_uid
from governance_assets.ingest.personal.judgement import Column, Judgement, judge_table
from governance_assets.ingest.personal.vocabulary import Sign, Vocabulary, shipped_vocabulary
from governance_assets.ingest.personal.words import family_of
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.stages.stage import Stage, StageContext

_ADDED = pl.Schema(
    {
        "personal": pl.Float64(),
        "personal_kind": pl.String(),
        "personal_reasons": pl.List(pl.String),
        "inherent": pl.Boolean(),
        "category": pl.String(),
        "category_key": pl.String(),
        "category_tag": pl.String(),
        "category_weight": pl.Float64(),
        "type_family": pl.String(),
    }
)
_ANY_TYPE = frozenset(("text", "number", "time", "flag", "other"))


class Category(ConfigModel):
    """A category of personal data."""

    term: str = Field(min_length=1)
    """Its name, in evidence and in the glossary."""
    description: str | None = None
    """Its definition in the glossary."""
    tag: str = Field(default="pii", min_length=1)
    """The tag to propose."""
    weight: float = Field(default=0.8, ge=0, le=1)
    """How much harm a leak would do. With 0, the category is not looked for."""
    words: Names = Field(default_factory=list)
    """Your own names for such data, such as `badge_no`. The usual ones are known already."""


class Taxonomy(ConfigModel):
    """The categories of [personal data](personal-data.md), and your own words for them."""

    categories: dict[str, Category] = Field(default_factory=dict)
    """By key. A key that the product does not know makes a new category, which needs `words`."""
    people: Names = Field(default_factory=list)
    """Your own words for people, such as `policyowner`."""
    organisations: Names = Field(default_factory=list)
    """Your own words for what has an address or a phone and is no person, such as `kiosk`."""
    ignore: Names = Field(default_factory=list)
    """Columns that are never personal, as `table.column`. `*` stands for any text."""

    def vocabulary(self) -> Vocabulary:
        signs = {
            Sign(key, key, one.term, "nothing", _ANY_TYPE): one.words
            for key, one in self.categories.items()
            if one.words
        }
        if not (signs or self.people or self.organisations):
            return shipped_vocabulary()
        return Vocabulary(signs, self.people, self.organisations)


class PersonalData(Stage):
    """Judges whether each row, which stands for a column, holds [personal data](personal-data.md).

    It reads `name` and `table_name`, and if they are there `type`, `description`, `looks_like` and
    `joined`, a list of the tables that the column's table is joined with. It adds `personal` (a
    probability), `personal_kind`, `personal_reasons`, `inherent` (personal in any table), `category`,
    `category_key`, `category_tag` (a uid), `category_weight` and `type_family`.

    ```hocon
    { type = personal_data, taxonomy.people = [policyowner] }
    ```
    """

    type: str = "personal_data"
    taxonomy: Taxonomy = Field(default_factory=Taxonomy)
    """The shipped specs share the one in `_taxonomy.conf`."""

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        nothing = pl.Series([None] * len(table))
        given = pl.DataFrame(
            {name: column(table, name).cast(pl.String).fill_null("") for name in ("table_name", "name")}
            | {
                name: table.get_column(name, default=nothing).cast(pl.String)
                for name in ("type", "description", "looks_like")
            }
            | {"joined": table.get_column("joined", default=nothing).cast(pl.List(pl.String))}
        ).with_row_index("row")
        tables = given.group_by("table_name").agg(
            "row", "name", "type", "description", "looks_like", pl.first("joined")
        )
        vocabulary = self.taxonomy.vocabulary()
        added: list[tuple[Any, ...]] = [()] * len(table)
        for table_name, rows, *said, joined in tables.iter_rows():
            columns = [Column(*one) for one in zip(*said, strict=True)]
            judged = judge_table(table_name, columns, filter(None, joined or ()), vocabulary)
            for row, one, found in zip(rows, columns, judged, strict=True):
                added[row] = (*self._row(f"{table_name}.{one.name}", found), family_of(one.type))
        return table.with_columns(pl.DataFrame(added, _ADDED, orient="row").get_columns())

    def _row(self, name: str, found: Judgement) -> tuple[Any, ...]:
        category = self.taxonomy.categories.get(found.category or "")
        is_ignored = any(fnmatchcase(f".{name}".lower(), f"*.{one.lower()}") for one in self.taxonomy.ignore)
        if is_ignored or (category and not category.weight):
            return 0.0, None, ["the taxonomy leaves it out"], False, None, None, None, None
        said = (found.probability, found.kind, list(found.reasons), found.is_inherent)
        if not found.category:
            return *said, None, None, None, None
        category = category or Category(term=found.category, tag=found.tag or "pii")
        return *said, category.term, found.category, node_uid("Tag", category.tag), category.weight
