"""Parses a column of timestamps in any usual spelling, as UTC.

dateutil is not used: it works value by value, swaps day and month without saying so, takes `17` for a day of
this month, ignores `CET`, and knows no zone names, epoch times or spreadsheet serials.
"""

from collections.abc import Callable, Iterable
from datetime import timedelta

import polars as pl

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.ingest.files.dates import (
    Meanings,
    Zone,
    abbreviations,
    meanings,
    zone_named,
    zone_names,
)
from governance_assets.ingest.files.table import as_text

UTC_TIME = pl.Datetime("us", "UTC")
_PARTS = (
    r"(?i)^(?<date>.+?)(?:(?:[T/]|[ ,_:]+(?:at |- )?)(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2})(?:[.,:](?<fraction>[0-9]+))?)? ?(?:(?<half>[ap])\.? ?m\b\.?)?"
    r" ?(?<zone>[-+−\[(a-z].*?)??(?<year> [0-9]{4})?)?$"  # noqa: RUF001
)
_COMPACT_DATE = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)"
_PLAIN = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,9})?"
_EXCEL_DAYS_TO_1970 = 25_569

Column = Callable[[], Iterable[tuple[pl.Series, pl.Series]]]
"""Gives the values of a whole column and their lines again, in batches."""


class AmbiguousTime(GovernanceError):
    """A time has two meanings, and an option must choose."""


class TimeReader:
    """Reads one column, batch by batch. A value that is no time becomes null."""

    def __init__(
        self,
        place: str,
        date_order: str | None = None,
        timezone: str | None = None,
        whole_column: Column | None = None,
    ) -> None:
        if date_order not in (None, "dmy", "mdy"):
            raise GovernanceError(f"`{date_order}` is not a date order. Use `--date-order dmy|mdy`.")
        self.notes: list[str] = []
        self._place, self._order, self._whole_column = place, date_order, whole_column
        self._order_is_given = date_order is not None
        self._zone = timezone_named(timezone) if timezone else timedelta()
        self._local_names = abbreviations(self._zone) if timezone else {}

    def read(self, values: pl.Series, lines: pl.Series) -> pl.Series:
        if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
            return values.dt.convert_time_zone("UTC").dt.cast_time_unit("us")
        if values.dtype in (pl.Datetime, pl.Date):
            return _in_utc(values.cast(pl.Datetime("us")), self._zone)
        text = as_text(values).str.strip_chars()
        if (plain := self._plain(text)) is not None:
            return plain
        text = _tidied(text)
        return self._written(text, lines).fill_null(self._counted(text)).alias(values.name)

    def _plain(self, text: pl.Series) -> pl.Series | None:
        """Most logs are ISO throughout, which Polars reads several times faster."""
        for ending, zone in (("$", self._zone), (r"(Z| UTC|\+00(:00)?)$", timedelta())):
            if text.str.contains(_PLAIN + ending).all():
                bare = text.str.strip_chars_end("Z UTC").str.strip_suffix("+00:00").str.strip_suffix("+00")
                local = bare.str.replace("T", " ", literal=True).str.to_datetime(
                    "%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False
                )
                return _in_utc(local, zone)
        return None

    def _written(self, text: pl.Series, lines: pl.Series) -> pl.Series:
        parts = _parts(text, lines)
        dates = self._meanings(parts)
        if self._order is None and any(m.dmy != m.mdy for m in dates.values()):
            self._order = self._order_of(self._whole_column() if self._whole_column else [(text, lines)])
        days = {written: m.mdy if self._order == "mdy" else m.dmy for written, m in dates.items()}
        day = (
            pl.col("date").replace_strict(days, default=None, return_dtype=pl.Date) if days else pl.lit(None)
        )
        local = parts.select(pl.col("line").alias("_"), local=day.cast(pl.Datetime("us")) + _clock())["local"]
        times = pl.repeat(None, len(text), dtype=UTC_TIME, eager=True)
        for name in parts["zone"].filter(local.is_not_null()).unique(maintain_order=True):
            here = (parts["zone"] == name) & local.is_not_null()
            if (zone := self._zone_of(name, parts.filter(here))) is not None:
                times = times.scatter(here.arg_true(), _in_utc(local.filter(here), zone))
        return times

    def _counted(self, text: pl.Series) -> pl.Series:
        """Numbers. Their size tells the unit, since logs are not from before 1973."""
        # A spreadsheet's 1.70963E+12 has lost the hours.
        number = pl.when(~pl.col("text").str.contains(r"^\d(\.\d{1,5})?E\+\d+$")).then(pl.col("text"))
        whole, real = number.cast(pl.Int64, strict=False), number.cast(pl.Float64, strict=False)
        epoch = pl.coalesce(
            pl.when(real.is_between(1e8 * unit, 5e9 * unit)).then(
                pl.coalesce(
                    whole * (10**6 // unit) if unit <= 10**6 else whole // 1000,
                    (real * (1e6 / unit)).round().cast(pl.Int64, strict=False),
                )
            )
            for unit in (1, 10**3, 10**6, 10**9)
        )
        milliseconds = ((real - _EXCEL_DAYS_TO_1970) * 86_400_000).round().cast(pl.Int64, strict=False)
        excel = pl.when(real.is_between(20_000, 80_000)).then(milliseconds * 1000)
        both = pl.DataFrame({"text": text}).select(
            epoch=epoch.cast(UTC_TIME), excel=excel.cast(pl.Datetime("us"))
        )
        return both["epoch"].fill_null(_in_utc(both["excel"], self._zone))

    def _meanings(self, parts: pl.DataFrame) -> dict[str, Meanings]:
        written = parts["date"].drop_nulls().unique(maintain_order=True)
        dates = written.filter(
            written.str.contains(r"\d\D|\D\d") & written.cast(pl.Float64, strict=False).is_null()
        )
        return {text: meanings(text[:60], order_is_given=self._order_is_given) for text in dates}

    def _order_of(self, column: Iterable[tuple[pl.Series, pl.Series]]) -> str:
        """The order that the whole column allows."""
        seen: dict[str, str] = {}
        for values, lines in column:
            parts = _parts(_tidied(as_text(values).str.strip_chars()), lines)
            for written, m in self._meanings(parts).items():
                kind = "dmy" if not m.mdy else "mdy" if not m.dmy else "dotted" if m.dotted else "either"
                if m.dmy != m.mdy and kind not in seen:
                    seen[kind] = f"line {parts.filter(pl.col('date') == written)['line'][0]}: `{written}`"
        remedy = "Say which comes first with `--date-order dmy|mdy`."
        if "dmy" in seen and "mdy" in seen:
            raise AmbiguousTime(
                f"{self._place}, {seen['dmy']} has the day first, but {seen['mdy']} has the month first. "
                + remedy
            )
        # Nobody who writes dates with dots puts the month first.
        order = "mdy" if "mdy" in seen else "dmy" if "dmy" in seen or "either" not in seen else None
        if order is None:
            raise AmbiguousTime(
                f"{self._place}, {seen['either']} may have the day or the month first, "
                f"and no other date in the column settles it. {remedy}"
            )
        return order

    def _zone_of(self, name: str, rows: pl.DataFrame) -> Zone | None:
        if not name:
            return self._zone
        if name.upper() in self._local_names:
            return self._local_names[name.upper()]
        if name.upper() == "IST":
            raise AmbiguousTime(
                f"{self._place}, line {rows['line'][0]}: `IST` is used in India, Ireland and Israel. "
                "Say which with `--timezone`, for example `--timezone Asia/Kolkata`."
            )
        note = "CST was read as US Central time. For China, pass `--timezone Asia/Shanghai`."
        if name.upper() == "CST" and note not in self.notes:
            self.notes.append(note)
        return zone_named(name)


def timezone_named(name: str) -> Zone:
    zone = zone_named(name)
    if zone is None:
        hint = did_you_mean(name, zone_names().values())
        raise GovernanceError(
            f"There is no time zone `{name}`.{hint} Use a name such as Europe/Paris, or +01:00."
        )
    return zone


def _tidied(text: pl.Series) -> pl.Series:
    return (
        text.str.normalize("NFKC")
        .str.replace_all(r"\s+", " ")
        .str.replace(_COMPACT_DATE + r"[T _-]?(\d\d):?(\d\d):?(\d\d)(\D.*)?$", "$1-$2-$3 $4:$5:$6$7")
        .str.replace(_COMPACT_DATE + "$", "$1-$2-$3")
    )


def _parts(text: pl.Series, lines: pl.Series) -> pl.DataFrame:
    parts = text.str.extract_groups(_PARTS).struct.unnest()
    return parts.with_columns(
        date=pl.col("date") + pl.col("year").fill_null(""), zone=pl.col("zone").fill_null(""), line=lines
    )


def _clock() -> pl.Expr:
    hour, minute, second = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute", "second"))
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    half = pl.col("half").str.to_lowercase()
    hour = (
        pl.when(half.is_null() | (hour > 12))
        .then(hour)
        .otherwise(hour % 12 + (half == "p").cast(pl.Int64) * 12)
    )
    seconds = hour * 3600 + minute * 60 + second
    is_valid = (seconds <= 86_400) & (minute < 60) & (second <= 60)
    return pl.when(is_valid).then(seconds * 1_000_000 + fraction).cast(pl.Duration("us"))


def _in_utc(local: pl.Series, zone: Zone) -> pl.Series:
    if isinstance(zone, timedelta):
        return (local - zone).dt.replace_time_zone("UTC")

    def placed(times: pl.Series) -> pl.Series:
        there = times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        return there.dt.convert_time_zone("UTC")

    # A time in the hour that spring skips was written by a clock that had not yet been put forward.
    hour = timedelta(hours=1)
    return placed(local).fill_null(placed(local - hour) + hour)
