"""Parses the date and the zone of a timestamp. A column has few distinct ones, so each is parsed once."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

Zone = timedelta | str
"""A fixed offset from UTC, or a name in the time zone database."""

_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_ORDERS = ("%d {} %Y", "{} %d %Y", "%Y {} %d", "%Y %d {}", "%d {} %y", "{} %d %y")
_WITH_MONTH_NAME = [order.format(month) for order in _ORDERS for month in ("%b", "%B")]
_OFFSET = re.compile(r"(?:UTC|GMT|Z)? ?([-+])(\d\d?)(?::?([0-5]\d))?(?::00)?(?: .*)?")
_HOURS = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT",
    -4: "EDT AST",
    -3.5: "NST",
    -3: "ADT BRT ART",
    -2.5: "NDT",
    0: "Z UT UTC GMT WET",
    1: "CET MEZ BST WEST WAT",
    2: "CEST MESZ EET SAST CAT",
    3: "EEST MSK EAT IDT",
    5: "PKT",
    7: "WIB ICT",
    8: "SGT HKT AWST PHT MYT",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ABBREVIATIONS = {name: timedelta(hours=hours) for hours, names in _HOURS.items() for name in names.split()}
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}


@dataclass(frozen=True)
class Meanings:
    """What a written date means when the day comes first, and when the month does."""

    dmy: date | None = None
    mdy: date | None = None
    dotted: bool = False


def meanings(text: str, *, order_is_given: bool = False) -> Meanings:
    text = _WEEKDAY.sub("", text.strip(" ,").lower())
    if found := _YEAR_FIRST.fullmatch(text):
        day = _date(found.groups(), "%Y %m %d")
    elif found := _YEAR_LAST.fullmatch(text):
        parts, mark = found.group(1, 3, 4), found[2]
        if mark == "-" and len(found[4]) == 2 and not order_is_given:
            return Meanings()  # In 24-03-05 the year may come first.
        dmy, mdy = _date(parts, "%d %m %Y", "%d %m %y"), _date(parts, "%m %d %Y", "%m %d %y")
        return Meanings(dmy, mdy, mark == ".")
    else:
        words = re.findall(r"[^\W\d]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|(?<=sep)t\b", "", text))
        day = _date(words, *_WITH_MONTH_NAME)
    return Meanings(day, day)


def _date(words: Sequence[str], *formats: str) -> date | None:
    for format in formats:
        with suppress(ValueError):
            return datetime.strptime(" ".join(words), format).date()  # noqa: DTZ007
    return None


def zone_named(text: str) -> Zone | None:
    name = text.strip(" []()").upper().replace("\u2212", "-")
    if found := _OFFSET.fullmatch(re.sub(r"\[.*", "", name)):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return None if offset > timedelta(hours=15) else -offset if found[1] == "-" else offset
    if name in _ABBREVIATIONS:
        return _ABBREVIATIONS[name]
    return _REGIONS.get(name) or zone_names().get(name)


def abbreviations(zone: Zone) -> dict[str, timedelta]:
    """What a region calls its winter and summer time. This settles IST, and China's CST."""
    if isinstance(zone, timedelta):
        return {"IST": zone}
    seasons = [datetime(2024, month, 15, tzinfo=ZoneInfo(zone)) for month in (1, 7)]
    return {moment.tzname() or "": moment.utcoffset() or timedelta() for moment in seasons}


@cache
def zone_names() -> dict[str, str]:
    return {name.upper(): name for name in available_timezones() - {"localtime", "Factory"}}
