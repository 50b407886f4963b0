"""Entries from PostgreSQL's plain log, written to stderr or through syslog, journald or a container."""

import re
from collections import OrderedDict
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from datetime import date, timedelta
from itertools import islice
from typing import NamedTuple

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import (
    CERTAINLY,
    NO,
    PROBABLY,
    Input,
    Options,
    Unrecognised,
)
from governance_assets.ingest.connectors.server_logs.cloud_logging import wrapped_entries, wrapped_log
from governance_assets.ingest.connectors.server_logs.executions import STRAY_LINES, remember
from governance_assets.ingest.connectors.server_logs.postgres_entry import Entry, Part
from governance_assets.ingest.connectors.server_logs.postgres_prefix import Prefix
from governance_assets.ingest.connectors.sql_detection import looks_like_sql
from governance_assets.ingest.files.dates import meanings
from governance_assets.ingest.files.paths import modified_day
from governance_assets.ingest.store.connector_output import ConnectorOutput

_PARTS = ("DETAIL", "HINT", "QUERY", "CONTEXT", "LOCATION", "STATEMENT", "BACKTRACE")
_LABEL = re.compile(
    rf"(LOG|ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|DEBUG[1-5]?|{'|'.join(_PARTS)}):(  ?|$)"
    r"(?:(?!AUDIT)[0-9A-Z]{5}: )?"
)
_PART = re.compile(rf"(?:{'|'.join(_PARTS)}):  ")
_OWN_WORDS = re.compile(r"(?:AUDIT|duration|statement|connection \w+|disconnection|execute \S+): ")
# A log that went through an editor or a ticket may have lost its tabs.
_CONTINUES = re.compile(
    r"[\s,()]|(?:SELECT|FROM|WHERE|AND|OR|ON|SET|VALUES|HAVING|LIMIT|UNION|RETURNING|(?:GROUP|ORDER) BY"
    r"|(?:\w+ ){0,2}JOIN)\b"
)
_LONGEST_PREFIX, _FIRST_LINES, _OPEN_ENTRIES = 1_000, 10_000, 1_000

_ISO = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d)"
# Heroku's process is `app[postgres.9]:` in its own log, `app postgres.9 -` in a drain, and `app/postgres.9`
# in the services that a drain feeds.
_SYSLOG = re.compile(
    r"(?:(?:\d+ )?<\d+>(?:1 )?)?"
    rf"(?P<time>{_ISO}|[A-Z][a-z]{{2}} [ \d]?\d \d\d:\d\d:\d\d(?:\.\d+)?) (?:\S+ ){{0,3}}?"
    r"(?P<program>[^\s\[]+)(?:\[(?:\w+\.)?(?P<pid>\d+)\]:| (?P<plain_pid>\d+) - -"
    r"|[ /]postgres\.(?P<drain_pid>\d+):?(?: -){0,2})(?: |$)(?:\[[A-Z_]+\] )?"
    r"(?:\[ID \d+ \S+\] )?(?:\[(?:\d+-(?P<piece>\d+)|(?P<plain_piece>\d{1,3}))\](?: |$))?"
)
_CONTAINER = re.compile(rf"(?P<service>[a-z][\w.-]*[-_]\d+ +\| ?)?(?:(?P<time>{_ISO}) )?")


class Line(NamedTuple):
    """A line without the prefix that syslog, journald or a container tool added."""

    number: int
    text: str
    writer: str = ""
    """Lines of one writer follow each other, though others' may stand between them."""
    time: str | None = None
    pid: str | None = None
    continues: bool = False
    """Syslog cut a long line, and this is its next piece."""


def stderr_confidence(source: Input) -> float:
    if looks_like_sql(source.head):
        return NO
    if wrapped_log(source):
        return CERTAINLY if _LABEL.search(source.head) or "substatementId" in source.head else NO
    lines = unwrapped(source.head.split("\n"), modified_day(source.path))
    starts = [line for line in lines if (line.text[:1].strip() and not line.continues) or _label(line)]
    labels = [label for line in starts if (label := _label(line))]
    own = [label for label in labels if label[2] == "  " or _OWN_WORDS.match(label.string, label.end())]
    if any(label[1] in ("LOG", "STATEMENT") for label in own):
        return CERTAINLY if 2 * len(labels) >= len(starts) else PROBABLY
    return PROBABLY if own and 2 * len(labels) >= len(starts) else NO


def stderr_entries(source: Input, options: Options, output: ConnectorOutput) -> Iterator[Entry]:
    prefix = _prefix(source, options)
    # Sessions write at the same time, so an entry is whole only when its session begins another.
    entries: OrderedDict[str, Entry] = OrderedDict()
    for line, label, part in _parts(source, output):
        origin = prefix.origin(line.text[: label.start()])
        if line.time or line.pid:
            origin = origin._replace(time=origin.time or line.time, pid=origin.pid or line.pid)
        entry = entries.get(origin.connection)
        if entry and label[1] in _PARTS and label[1] not in entry.parts:
            entry.parts[label[1]] = part
            entry.lines += part.lines
            continue
        if entry:
            yield entry
        entry = Entry(origin, label[1], part, part.lines)
        if label[1] == "STATEMENT":  # The file begins after the error, or was filtered.
            entry.severity, entry.parts = "ERROR", {"STATEMENT": part}
        if idle := remember(entries, origin.connection, entry, _OPEN_ENTRIES):
            yield idle
    yield from sorted(entries.values(), key=lambda entry: entry.message.line)


def _label(line: Line) -> re.Match[str] | None:
    """Where the prefix ends and the message begins, if this line begins one."""
    if line.continues or line.text.startswith(("\t", "--")):
        return None
    label = _LABEL.search(line.text, 0, _LONGEST_PREFIX)
    # Inside quotes, it is a cell of some other file.
    return label if label and line.text.count('"', 0, label.start()) % 2 == 0 else None


def _parts(source: Input, output: ConnectorOutput) -> Iterator[tuple[Line, re.Match[str], Part]]:
    """Each labelled line, with the lines that continue it."""
    held: OrderedDict[str, tuple[Line, re.Match[str], list[str]]] = OrderedDict()
    for line in _lines(source, output):
        if label := _label(line):
            if before := held.get(line.writer):
                yield _joined(*before)
            if idle := remember(held, line.writer, (line, label, [line.text[label.end() :]]), _OPEN_ENTRIES):
                yield _joined(*idle)
        elif line.writer in held and (line.continues or _CONTINUES.match(line.text)):
            held[line.writer][2].append(line.text if line.continues else "\n" + line.text)
        elif line.text.strip():
            output.skip(STRAY_LINES)
    yield from (_joined(*rest) for rest in held.values())


def _joined(line: Line, label: re.Match[str], pieces: list[str]) -> tuple[Line, re.Match[str], Part]:
    return line, label, Part(line.number, "".join(pieces).replace("\n\t", "\n"), len(pieces))


def _prefix(source: Input, options: Options) -> Prefix:
    with closing(_lines(source, ConnectorOutput(""))) as lines:
        first = islice(lines, _FIRST_LINES)
        entries = [(n.text[: at.start()], n.text[at.end() :][:500]) for n in first if (at := _label(n))]
    if not entries:
        raise Unrecognised(
            f"{source.label}: no line has a label such as `LOG:`, so it is not a PostgreSQL log in English. "
            "Leave out `--as`, or set lc_messages = 'C' on the server."
        )
    prefix = Prefix(options.log_prefix, entries)
    if not any(prefix.fits(text) for text, _ in entries):
        raise GovernanceError(
            f"{source.label}: no line begins as `{options.log_prefix}` says. Give `--log-prefix` the "
            "result of `SHOW log_line_prefix`, or leave it out."
        )
    return prefix


def _lines(source: Input, output: ConnectorOutput) -> Generator[Line]:
    if table := wrapped_log(source):
        yield from (Line(number, text, time=time) for number, time, text in wrapped_entries(table, output))
    else:
        with closing(source.file.lines()) as lines:
            yield from unwrapped(lines, modified_day(source.path))


def unwrapped(lines: Iterable[str], saved: date) -> Iterator[Line]:
    """`saved` is the file's date, which gives a year to the times that have none."""
    for number, text in enumerate(lines, 1):
        text = text.removesuffix("\n")
        if found := _SYSLOG.match(text):
            pid = found["pid"] or found["plain_pid"] or found["drain_pid"]
            piece = found["piece"] or found["plain_piece"]
            # What looks like the number of a piece may be the `[%p]` of a prefix.
            start = found.start("plain_piece") - 1 if found["plain_piece"] == pid else found.end()
            time = found["time"] if found["time"][0].isdigit() else _with_year(found["time"], saved)
            parts = text[start:].replace("#015", "").replace("#011", "\t").split("#012")
            # An error's DETAIL and STATEMENT are further pieces of its message, each with its own prefix.
            is_new_line = parts[0].startswith("\t") or _PART.search(parts[0], 0, _LONGEST_PREFIX)
            continues = piece not in (None, "1", pid) and not is_new_line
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
