"""The date and the zone of a written time. A column holds few different ones, so each is read once."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

Zone = timedelta | str
"""A fixed offset from UTC, or a name in the time zone database."""

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:n]: month for month, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, len(name))}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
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
        day = _date(*found.groups())
        return Meanings(day, day)
    if found := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = found.groups()
        if mark == "-" and len(year) == 2 and not order_is_given:
            return Meanings()  # In 24-03-05 the year may come first.
        return Meanings(_date(year, second, first), _date(year, first, second), mark == ".")
    words = re.findall(r"[^\W\d]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b", "", text))
    months = [str(_MONTH[word]) for word in words if word in _MONTH]
    numbers = [word for word in words if word.isdecimal() and len(word) <= 4]
    if len(words) != 3 or len(months) != 1 or len(numbers) != 2:
        return Meanings()
    year, number = numbers if len(numbers[0]) == 4 else reversed(numbers)
    day = _date(year, months[0], number)
    return Meanings(day, day)


def _date(year: str, month: str, day: str) -> date | None:
    century = 0 if len(year) != 2 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), int(month), int(day)) if len(year) in (2, 4) else None
    except ValueError:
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
