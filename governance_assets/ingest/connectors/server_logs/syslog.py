"""Strips the prefixes that syslog, journald and container tools add to log lines."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from governance_assets.ingest.files.dates import meanings

_ISO = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)"
_SYSLOG = re.compile(
    rf"(?:<\d+>(?:1 )?)?(?P<time>{_ISO}|[A-Z][a-z]{{2}} [ \d]?\d \d\d:\d\d:\d\d(?:\.\d+)?) (?:\S+ ){{0,3}}?"
    r"(?P<program>[^\s\[]+)(?:\[(?:\w+\.)?(?P<pid>\d+)\]:| (?P<plain_pid>\d+) - -)(?: |$)(?:\[[A-Z_]+\] )?"
    r"(?:\[ID \d+ \S+\] )?(?:\[(?:\d+-(?P<piece>\d+)|(?P<plain_piece>\d{1,3}))\](?: |$))?"
)
_CONTAINER = re.compile(rf"(?P<service>[a-z][\w.-]*[-_]\d+ +\| ?)?(?:(?P<time>{_ISO}) )?")


class Line(NamedTuple):
    number: int
    text: str
    writer: str = ""
    """Lines of one writer follow each other, though others' may stand between them."""
    time: str | None = None
    pid: str | None = None
    continues: bool = False
    """Syslog cut a long line, and this is its next piece."""


def unwrapped(lines: Iterable[str], saved: date) -> Iterator[Line]:
    """`saved` is the file's date, which gives a year to the times that have none."""
    for number, text in enumerate(lines, 1):
        text = text.removesuffix("\n")
        if found := _SYSLOG.match(text):
            pid, piece = found["pid"] or found["plain_pid"], found["piece"] or found["plain_piece"]
            # What looks like the number of a piece may be the `[%p]` of a prefix.
            start = found.start("plain_piece") - 1 if found["plain_piece"] == pid else found.end()
            time = found["time"] if found["time"][0].isdigit() else _with_year(found["time"], saved)
            parts = text[start:].replace("#015", "").replace("#011", "\t").split("#012")
            continues = piece not in (None, "1", pid) and not parts[0].startswith("\t")
            yield Line(number, "\n".join(parts), pid, time, pid, continues)
        elif (found := _CONTAINER.match(text)) and found.end():
            yield Line(number, text[found.end() :], found["service"] or "", found["time"])
        else:
            yield Line(number, text)


def _with_year(time: str, saved: date) -> str:
    month, day, clock = time.split()
    latest = saved + timedelta(days=1)
    days = (meanings(f"{month} {day} {latest.year - back}").dmy for back in range(9))
    return f"{next((d for d in days if d and d <= latest), '')} {clock}"
