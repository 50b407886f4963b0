"""Gives a column of text a type, only if every value has it. `007` and `N/A` keep a column text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import duckdb

from governance_assets.ingest.datasets.dataset import columns_of, quoted

_SAMPLE_ROWS = 200
_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"\d\d:\d\d(:\d\d(\.\d+)?)?"
# A double holds 15 digits. More of them before the point make an id.
_WHOLE = r"-?(0|[1-9]\d{0,14})"


@dataclass(frozen=True)
class Conversion:
    pattern: str | None
    cast: str
    """SQL for the value of the text `{}`, or null."""

    def fits(self, column: str) -> str:
        """An aggregate, which is null if the column has no value."""
        shaped = f"regexp_full_match({column}, '{self.pattern}') AND " if self.pattern else ""
        return f"bool_and({shaped}{self.cast.format(column)} IS NOT NULL) FILTER ({column} IS NOT NULL)"


def cast_to(type: str, pattern: str | None = None) -> Conversion:
    return Conversion(pattern, f"TRY_CAST({{}} AS {type})")


def _day(pattern: str, format: str) -> Conversion:
    return Conversion(pattern, f"TRY_STRPTIME({{}}, '{format}')::DATE")


_SLASHED = [_day(r"\d\d?/\d\d?/\d{4}", format) for format in ("%d/%m/%Y", "%m/%d/%Y")]
_CONVERSIONS = (
    cast_to("BIGINT", r"0|-?[1-9]\d*"),
    cast_to("DOUBLE", rf"({_WHOLE}(\.\d*)?|-?\.\d+)([eE][-+]\d\d?)?"),
    cast_to("BOOLEAN", "(?i)true|false"),
    cast_to("DATE", _DAY),
    cast_to("TIMESTAMP", f"{_DAY}([ T]{_CLOCK})?"),
    Conversion(rf"{_DAY}[ T]{_CLOCK}(Z|[-+]\d\d(:?\d\d)?)", "TRY_CAST({} AS TIMESTAMPTZ)::TIMESTAMP"),
    cast_to("TIME", _CLOCK),
    _day(r"\d{4}/\d\d?/\d\d?", "%Y/%m/%d"),
    _day(r"\d\d\.\d\d\.\d{4}", "%d.%m.%Y"),
    *_SLASHED,
)
_DECIMAL_COMMA = Conversion(rf"{_WHOLE}(,\d+)?", "TRY_CAST(replace({}, ',', '.') AS DOUBLE)")


def inferred(
    connection: duckdb.DuckDBPyConnection, source: str, columns: Sequence[str], decimal_comma: bool = False
) -> dict[str, Conversion]:
    return confirmed(connection, source, _possible(connection, source, columns, decimal_comma)[0])


def copied_as_guessed(
    connection: duckdb.DuckDBPyConnection, source: str, relation: str, decimal_comma: bool
) -> bool:
    """Types and copies text in one pass. False, with nothing made, if a later row belies the first ones."""
    try:
        possible, unseen = _possible(connection, source, list(columns_of(connection, source)), decimal_comma)
        cells = []
        for column, conversions in possible.items():
            cell = name = quoted(column)
            if column in unseen:
                cell = f"if({name} IS NULL, {name}, error('untyped'))"
            elif conversions:
                fits = f"{name} IS NULL OR regexp_full_match({name}, '{conversions[0].pattern}')"
                cell = (
                    f"if({fits}, {conversions[0].cast.format(name).removeprefix('TRY_')}, error('mistyped'))"
                )
            cells.append(f"{cell} AS {name}")
        connection.execute(f"CREATE TABLE {relation} AS SELECT {', '.join(cells)} FROM {source}")
    except duckdb.Error:
        return False
    return True


def _possible(
    connection: duckdb.DuckDBPyConnection, source: str, columns: Sequence[str], decimal_comma: bool
) -> tuple[dict[str, list[Conversion]], set[str]]:
    """The conversions that the first rows allow, and the columns that have no value there."""
    conversions = [*_CONVERSIONS, _DECIMAL_COMMA] if decimal_comma else list(_CONVERSIONS)
    first = _verdicts(
        connection, f"(FROM {source} LIMIT {_SAMPLE_ROWS})", dict.fromkeys(columns, conversions)
    )
    possible = {
        c: [r for r, fits in zip(conversions, first[c], strict=True) if fits is not False] for c in columns
    }
    for column, fitting in possible.items():
        if set(_SLASHED) <= set(fitting):  # Nothing says whether the day or the month comes first.
            possible[column] = [conversion for conversion in fitting if conversion not in _SLASHED]
    return possible, {column for column in columns if first[column][0] is None}


def confirmed(
    connection: duckdb.DuckDBPyConnection, source: str, possible: Mapping[str, Sequence[Conversion]]
) -> dict[str, Conversion]:
    """For each column, the first of its conversions that fits all its values."""
    found: dict[str, Conversion] = {}
    while possible := {column: conversions for column, conversions in possible.items() if conversions}:
        verdicts = _verdicts(connection, source, {c: conversions[:1] for c, conversions in possible.items()})
        found |= {column: possible[column][0] for column, (fits,) in verdicts.items() if fits}
        possible = {column: possible[column][1:] for column, (fits,) in verdicts.items() if fits is False}
    return found


def retype(
    connection: duckdb.DuckDBPyConnection, source: str, relation: str, conversions: Mapping[str, Conversion]
) -> None:
    casts = ", ".join(f"{r.cast.format(quoted(c))} AS {quoted(c)}" for c, r in conversions.items())
    connection.execute(
        f"CREATE TABLE {relation} AS SELECT * {f'REPLACE ({casts})' * bool(casts)} FROM {source}"
    )


def _verdicts(
    connection: duckdb.DuckDBPyConnection, source: str, conversions: Mapping[str, Sequence[Conversion]]
) -> dict[str, list[bool | None]]:
    verdicts: dict[str, list[bool | None]] = {}
    columns = list(conversions)
    for start in range(0, len(columns), 50):
        some = columns[start : start + 50]
        lists = ", ".join(f"[{', '.join(r.fits(quoted(c)) for r in conversions[c])}]" for c in some)
        verdicts.update(
            zip(some, connection.execute(f"SELECT {lists} FROM {source}").fetchall()[0], strict=True)
        )
    return verdicts
