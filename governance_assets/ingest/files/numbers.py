"""Columns of text that hold numbers or truth values, in any usual spelling."""

from collections.abc import Mapping

import polars as pl

# A leading zero or plus sign marks a code or a telephone number.
_WHOLE = r"-?(0|[1-9][0-9]*)"
_REAL = rf"(?i)^({_WHOLE}(\.[0-9]*)?|-?\.[0-9]+)(e[-+]?[0-9]{{1,3}})?$|^-?inf(inity)?$"
_GROUPED = r"-?[1-9][0-9]{0,2}(%s[0-9]{3})+"
_GROUPING = {".": r"[,\s']", ",": r"[.\s']"}


def typed_numbers(columns: Mapping[str, pl.Series], separator: str) -> dict[str, pl.Series]:
    """The columns that are numbers throughout. One that is ambiguous, as `1,234` is, follows the others."""
    typed, candidates = {}, {}
    for name, text in columns.items():
        if not text.count():
            continue
        if text.str.to_lowercase().is_in(["true", "false"]).all():
            typed[name] = text.str.to_lowercase() == "true"
        elif _by_decimal_mark(text.drop_nulls().head(20)):
            candidates[name] = _by_decimal_mark(text)
    marks = {mark for found in candidates.values() if len(found) == 1 for mark in found}
    usual = marks.pop() if len(marks) == 1 else "." if separator == "," else None
    for name, found in candidates.items():
        numbers = list(found.values())
        if len(numbers) == 1 or (numbers and numbers[0].equals(numbers[1])):
            typed[name] = numbers[0]
        elif numbers and (usual or not columns[name].str.contains(",", literal=True).any()):
            typed[name] = found[usual or "."]
    return typed


def _by_decimal_mark(text: pl.Series) -> dict[str, pl.Series]:
    """What the column means under each decimal mark that it allows."""
    text = (
        text.str.normalize("NFKC")
        .str.replace("\u2212", "-", literal=True)
        .str.replace(r"^\(([0-9][0-9.,]*)\)$|^([0-9][0-9.,]*)-$", "-$1$2")
    )
    candidates = {}
    for mark, group in _GROUPING.items():
        if mark == "." and text.str.contains(_REAL).all():
            candidates[mark] = _cast(text)
        elif text.str.contains(rf"^({_WHOLE}|{_GROUPED % group})([{mark}][0-9]+)?$").all():
            candidates[mark] = _cast(text.str.replace_all(group, "").str.replace(mark, ".", literal=True))
    return {mark: numbers for mark, numbers in candidates.items() if numbers is not None}


def _cast(text: pl.Series) -> pl.Series | None:
    """Digits that no number type holds exactly are ids, and stay text."""
    if text.str.contains(f"^{_WHOLE}$").all():
        whole = text.cast(pl.Int64, strict=False)
        return whole if whole.count() == text.count() else None
    return None if text.str.contains(r"^-?\d{17,}$").any() else text.cast(pl.Float64)
