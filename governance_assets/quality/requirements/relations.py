"""Requirements that compare rows with other rows, or with earlier deliveries."""

from statistics import fmean
from typing import Self

from pydantic import Field, model_validator

from governance_assets.config import fail_at
from governance_assets.quality.requirements.requirement import Columns, OnColumns, Requirement
from governance_assets.quality.rows import ROW, Rows, as_text
from governance_assets.quality.source import Source, reading


class Uniqueness(OnColumns):
    """No earlier row has the same values in the columns, or in all of them if none is named.

    A named key that holds a null repeats nothing, as in SQL.
    """

    type: str = "uniqueness"

    needs_columns = False
    turn = 2

    def satisfying(self, rows: Rows) -> str:
        key = self.chosen(rows)
        exempt = "".join(f" OR {column} IS NULL" for column in key if self.written)
        first = f"{ROW} = min({ROW}) OVER (PARTITION BY {', '.join(key)})"
        return f"SELECT {ROW} FROM {rows.relation} QUALIFY {first}{exempt}"


class Dependency(OnColumns):
    """Rows that agree in the columns agree in those that they determine.

    Where they do not, the rows with the commonest value satisfy it, and on a tie the value that came first.
    """

    type: str = "dependency"
    determines: Columns
    """The columns that follow from them."""

    turn = 3

    @property
    def title(self) -> str:
        return self.name or f"dependency({', '.join(self.written)} -> {', '.join(self.determines)})"

    def satisfying(self, rows: Rows) -> str:
        left, right = ", ".join(self.chosen(rows)), ", ".join(map(rows.column, self.determines))
        return f"""
            SELECT {ROW} FROM (
              SELECT *, count(*) OVER alike AS __votes, min({ROW}) OVER alike AS __first
              FROM {rows.relation} WINDOW alike AS (PARTITION BY {left}, {right}))
            QUALIFY rank() OVER (PARTITION BY {left} ORDER BY __votes DESC, __first) = 1"""


class Reference(OnColumns):
    """Referential integrity: the values occur in another dataset, or in other columns of this one.

    They are compared as trimmed text. A row with a null among them refers to nothing, and satisfies it.
    """

    type: str = "reference"
    dataset: Source | None = None
    """What is referred to. By default, this dataset."""
    to: Columns | None = None
    """Its columns. By default, those of the same names."""

    turn = 1

    @model_validator(mode="after")
    def _refers_to_something(self) -> Self:
        if self.dataset and not self.dataset.path:
            fail_at(("dataset", "path"), "is required.")
        if not self.dataset and not self.to:
            fail_at("to", "name the columns that are referred to, or another `dataset`.")
        if self.to and len(self.to) != len(self.written):
            fail_at("to", f"must name {len(self.written)} column(s), one for each that refers.")
        return self

    def satisfying(self, rows: Rows) -> str:
        own, keys = _key(rows, self.written), self._keys(rows)
        nulls = " OR ".join(f"{column} IS NULL" for column in self.chosen(rows))
        return rows.where(f"{nulls} OR {own} IN ({keys})")

    def _keys(self, rows: Rows) -> str:
        def of(other: Rows) -> str:
            return f"SELECT DISTINCT {_key(other, self.to or self.written)} FROM {other.relation}"

        if not self.dataset:
            return of(rows)
        # Improvement asks again in each round, and the other dataset is read once.
        name = f"referred_{id(self)}"
        if not rows.fetch(f"FROM duckdb_views() WHERE view_name = '{name}'"):
            with reading(self.dataset, rows.folder, rows.day) as other:
                rows.connection.register(name, other.rows.connection.sql(of(other.rows)).to_arrow_table())
        return f"FROM {name}"


class Volume(Requirement):
    """The number of rows is near the mean of the earlier measurements'. All rows satisfy it, or none."""

    type: str = "volume"
    max_change: float = Field(ge=0)
    """By how many percent it may differ."""

    def satisfying(self, rows: Rows) -> str:
        return rows.where(str(abs(self._change(rows)) <= self.max_change + 1e-9))

    def remark(self, rows: Rows) -> str | None:
        if not rows.earlier:
            return "there is no earlier measurement to compare with"
        return f"the number of rows changed by {self._change(rows):+.1f}%"

    def _change(self, rows: Rows) -> float:
        usual = fmean(rows.earlier[: self.earlier] or [rows.arrived])
        return 100 * (rows.arrived - usual) / max(usual, 1)


def _key(rows: Rows, written: list[str]) -> str:
    texts = (f"trim({as_text(rows.column(name), rows.columns[rows.name(name)])})" for name in written)
    return " || chr(31) || ".join(texts)
