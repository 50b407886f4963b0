"""Requirements on how well groups are represented. The rows that satisfy one are the most that can stay."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Annotated, Self

import pyarrow as pa
from pydantic import Field, model_validator

from governance_assets.config import fail_at
from governance_assets.quality.requirements.requirement import OnColumns, Value
from governance_assets.quality.rows import HASH, ROW, Rows, as_text, spelled

Group = str
"""Its values as text, joined."""
_JOINT = "\x1f"


class Coverage(OnColumns):
    groups: list[Value | list[Value]] | None = Field(default=None, min_length=1)
    """The groups that are expected: values, or for several columns lists of values. If one has no rows,
    no row satisfies the requirement. By default, those that occur."""

    turn = 4

    @model_validator(mode="after")
    def _groups_fit(self) -> Self:
        for place, group in enumerate(self.expected):
            if group.count(_JOINT) + 1 != len(self.written):
                fail_at(("groups", place), f"needs one value for each of: {', '.join(self.written)}.")
        if len(set(self.expected)) < len(self.expected):
            fail_at("groups", "lists a group twice. Remove one.")
        return self

    @property
    def expected(self) -> list[Group]:
        listed = (group if isinstance(group, list) else [group] for group in self.groups or ())
        return [_JOINT.join(map(spelled, group)) for group in listed]

    def quotas(self, sizes: Mapping[Group, int]) -> dict[Group, int]:
        """How many rows of each group can stay."""
        raise NotImplementedError

    def group(self, rows: Rows) -> str:
        """SQL for a row's group. A row with a null is in none."""
        return " || chr(31) || ".join(as_text(*column) for column in self.chosen(rows).items())

    def sizes(self, rows: Rows) -> dict[Group, int]:
        counted = rows.fetch(f"SELECT {self.group(rows)}, count(*) FROM {rows.relation} GROUP BY 1")
        return {group: size for group, size in counted if group is not None}

    def satisfying(self, rows: Rows) -> str:
        quotas = self.quotas(self.sizes(rows))
        return sampled(rows, [self.group(rows)], {(group,): quota for group, quota in quotas.items()})

    def remark(self, rows: Rows) -> str | None:
        sizes = self.sizes(rows)
        if absent := [group for group in self.expected if group not in sizes]:
            return f"no rows for {len(absent)} of the {len(self.expected)} expected groups"
        counts = [sizes[group] for group in self.expected or sizes]
        if len(counts) < 2:
            return "there is only one group" if counts else "no row is in a group"
        return f"{len(counts):,} groups, of {min(counts):,} to {max(counts):,} rows"


class MinCount(Coverage):
    """Each group has enough rows. Those of a smaller group miss it, and all do if that group is expected."""

    type: str = "min_count"
    count: int = Field(ge=1)
    """The fewest rows that a group may have."""

    def quotas(self, sizes: Mapping[Group, int]) -> dict[Group, int]:
        if any(sizes.get(group, 0) < self.count for group in self.expected):
            return {}
        return {group: size for group, size in sizes.items() if self.groups or size >= self.count}


class Proportions(Coverage):
    tolerance: float = Field(default=0, ge=0)
    """By how many percent a group may be too large, beside the one that is shortest of rows."""

    turn = 5

    def weights(self, sizes: Mapping[Group, int]) -> dict[Group, Fraction]:
        raise NotImplementedError

    def quotas(self, sizes: Mapping[Group, int]) -> dict[Group, int]:
        weights, slack = self.weights(sizes), 1 + Fraction(str(self.tolerance)) / 100
        scale = min((sizes.get(group, 0) / weight for group, weight in weights.items()), default=Fraction())
        # Rounding up leaves the scale as it is, so that the rows which stay measure 100%.
        return {
            group: min(sizes.get(group, 0), max(math.ceil(weight * scale), int(weight * scale * slack)))
            for group, weight in weights.items()
        }


class Balance(Proportions):
    """All groups have the same number of rows. One group alone is not balanced."""

    type: str = "balance"

    def weights(self, sizes: Mapping[Group, int]) -> dict[Group, Fraction]:
        groups = self.expected or sizes
        return dict.fromkeys(groups if len(groups) > 1 else (), Fraction(1))


Share = Annotated[float, Field(gt=0)]


class Shares(Proportions):
    """Each group has its target share of the rows, to the row. Rows of other groups miss it."""

    type: str = "shares"
    shares: dict[str, Share] | list[Share]
    """Such as `{ female = 60, male = 40 }`, or one number for each of `groups`. Only their ratios count."""

    @model_validator(mode="after")
    def _one_for_each_group(self) -> Self:
        if isinstance(self.shares, dict) and self.groups:
            fail_at("groups", "`shares` names the groups already. Remove this key.")
        if not self.shares or len(self.shares) != len(self.expected):
            fail_at("shares", "give one share for each of `groups`.")
        return self

    @property
    def expected(self) -> list[Group]:
        return list(self.shares) if isinstance(self.shares, dict) else super().expected

    def weights(self, sizes: Mapping[Group, int]) -> dict[Group, Fraction]:
        shares = self.shares.values() if isinstance(self.shares, dict) else self.shares
        return {group: Fraction(str(share)) for group, share in zip(self.expected, shares, strict=True)}


def sampled(rows: Rows, groups: Sequence[str], quotas: Mapping[tuple[Group, ...], int]) -> str:
    """A query for a seeded draw from each cell. It goes by the rows' values, whatever their order."""
    cells = pa.array(["\x1e".join(cell) for cell in quotas], pa.string())
    rows.connection.register("quotas", pa.table([cells, pa.array(quotas.values(), pa.int64())], ["c", "n"]))
    # Identical rows must not stay or go together, so each is told by its occurrence.
    occurrence = f"row_number() OVER (PARTITION BY {HASH} ORDER BY {ROW})"
    return f"""
        SELECT {ROW} FROM (
          SELECT {ROW}, {" || chr(30) || ".join(groups)} AS c,
                 md5_number(concat_ws(':', {rows.seed}, {HASH}, {occurrence})) AS lot
          FROM {rows.relation}) JOIN {rows.table("FROM quotas")} USING (c)
        QUALIFY row_number() OVER (PARTITION BY c ORDER BY lot) <= n"""
