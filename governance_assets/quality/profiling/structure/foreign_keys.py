"""Foreign keys of one column: every key that holds its values is weighed, and the keys compete for it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import exp

import numpy as np
from numpy.typing import NDArray

from governance_assets.quality.profiling.structure import evidence
from governance_assets.quality.profiling.structure.candidates import Inclusion
from governance_assets.quality.profiling.structure.columns import Column
from governance_assets.quality.profiling.structure.evidence import Reason
from governance_assets.quality.profiling.structure.names import ANCESTORS, NameMatch, Names, name_match
from governance_assets.quality.profiling.structure.primary_keys import Columns
from governance_assets.quality.profiling.structure.results import ForeignKey
from governance_assets.quality.profiling.structure.sketches import Hashes

NAMES_ALONE = 0.55
# Below this weight, even a perfect tree would not help, so the rows are not read.
HOPELESS = -7.0


class ForeignKeyScorer:
    def __init__(
        self, names: Names, primary: Mapping[str, Columns], rows: Callable[[Column], Hashes]
    ) -> None:
        self.names, self.primary, self.rows = names, primary, rows
        self._extends: dict[Column, Column] = {}
        self._ascending: Callable[[Column], NDArray[np.int64]] = cache(lambda key: np.sort(key.integers))

    def is_primary(self, column: Column) -> bool:
        return self.primary[column.table.name] == (column,)

    def is_key(self, column: Column) -> bool:
        unique = column.distinct == column.filled > max(1, column.rows / 2)
        return self.is_primary(column) or (unique and column.kind in ("integer", "code", "words"))

    def rank(self, inclusions: Sequence[Inclusion]) -> list[ForeignKey]:
        """Of one column. The confidences add up to less than 1, since it may refer to nothing."""
        weighed = [(found, *self._reasons(found)) for found in inclusions if self._possible(found)]
        # Where one key merely extends another table's, that other is meant, unless the name says otherwise.
        naming: dict[Column | None, float] = {found.key: name for found, name, _ in weighed}
        weighed = [(f, name, why) for f, name, why in weighed if name > naming.get(self._base(f.key), -1)]
        odds = [sum(reason.weight for reason in reasons) for _, _, reasons in weighed]
        # Once a name and the values agree on a key, a closer fit with a lesser name is a coincidence.
        pairs = [(name, odd) for (_, name, _), odd in zip(weighed, odds, strict=True)]
        if agreed := max(((name, odd) for name, odd in pairs if name and odd > 0), default=None):
            odds = [odd if name >= agreed[0] else min(odd, agreed[1] - 4) for name, odd in pairs]
        total = 1 + sum(map(exp, odds))
        return [
            _foreign_key(found.column, found.key, exp(odd) / total, found.containment, reasons)
            for odd, (found, _, reasons) in zip(odds, weighed, strict=True)
        ]

    def without_values(self, column: Column, keys: Sequence[Column]) -> list[ForeignKey]:
        """No value speaks for or against a column that has none, so one plain name is enough for a guess."""
        name = self.names.columns[column.table.name][column.name]
        if not name.marked or self.is_primary(column):
            return []
        fits = {
            key: name_match(name, self.names.tables[key.table.name])
            for key in keys
            if self.is_primary(key) and (key.table is not column.table or name.has(ANCESTORS))
        }
        best = [key for key, fit in fits.items() if fit == max(*fits.values(), NameMatch.WITH_ROLE)]
        if len(best) != 1:
            return []
        reason = Reason(
            0, f"It has no values to check, but its name points to the table {best[0].table.name}."
        )
        return [_foreign_key(column, best[0], NAMES_ALONE, None, [reason])]

    def note_extension(self, key: Column, inclusions: Sequence[Inclusion]) -> None:
        """Remember the key that this primary key itself refers to, if any."""
        for ranked in self.rank(inclusions):
            if ranked.confidence > 0.5:
                self._extends[key] = self.primary[ranked.ref_table][0]

    def _base(self, key: Column) -> Column | None:
        base = self._extends.get(key)
        return None if base is None or self._extends.get(base) is key else base

    def _possible(self, found: Inclusion) -> bool:
        """A table's own key refers to another table only if that has the better claim to it."""
        column, key = found.column, found.key
        if not self.is_key(key):
            return False
        if not self.is_primary(column):
            return True
        if key.table is column.table or not self.is_primary(key):
            return False
        name = self.names.columns[column.table.name][column.name]
        ours, theirs = (name_match(name, self.names.tables[c.table.name]) for c in (column, key))
        return theirs > ours or ours < NameMatch.ABBREVIATED

    def _reasons(self, found: Inclusion) -> tuple[float, list[Reason]]:
        """The weight of the name, if it points to this key, and all reasons."""
        column, key = found.column, found.key
        primary = self.is_primary(key)
        name = evidence.by_name(column, key, primary, self.names)
        named = name is not None and name.weight > 1
        reasons = [evidence.by_orphans(found, named), name or evidence.unnamed(column, self.names)]
        if found.span is None:
            reasons.append(evidence.by_text(found))
        else:
            ascending = self._ascending(key)
            # Two tables that both number their rows have alike ranges without any relation.
            if not self.is_primary(column):
                reasons.append(evidence.by_range(found, ascending))
            elif not named:
                reasons.append(Reason(-3.0, "It is its own table's primary key."))
            if gaps := evidence.by_gaps(found, ascending):
                reasons.append(gaps)
        if primary:
            reasons.append(Reason(0.0, f"{key} is the likely primary key."))
        else:
            reasons.append(Reason(-self._doubt(key, named), f"{key} is unique, but not the primary key."))
        if key.table is column.table and sum(reason.weight for reason in reasons) > HOPELESS:
            reasons.append(evidence.by_hierarchy(self.rows(column), self.rows(key)))
        return name.weight if name and named else 0.0, reasons

    def _doubt(self, key: Column, named: bool) -> float:
        """In a short table, any column may be unique by chance, and words are mostly copies."""
        if named:
            return 6.0 if key.kind == "integer" else 3.0
        return (4.0 if key.kind == "code" else 10.0) + 4 * (key.rows < 20)


def _foreign_key(
    column: Column, key: Column, confidence: float, containment: float | None, reasons: Sequence[Reason]
) -> ForeignKey:
    sentences = tuple(reason.sentence for reason in reasons)
    return ForeignKey(
        column.table.name, (column.name,), key.table.name, (key.name,), confidence, containment, sentences
    )
