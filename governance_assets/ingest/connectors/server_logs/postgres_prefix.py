"""Parses the time, user and database out of PostgreSQL's `log_line_prefix`, known or not."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from governance_assets.ingest.connectors.server_logs.postgres_entry import Origin
from governance_assets.ingest.files.dates import zone_named

_CLOCK = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?"
_ZONE = r"[A-Z][A-Za-z]{1,4}\b|Z\b|[-+]\d\d(?::?(?:00|30|45)\b(?!\.))?"
_TIME = re.compile(rf"({_CLOCK})(?: ?({_ZONE}))?|(?<![\w.])\d{{10}}\.\d{{3}}(?![\w.])")
_SESSION = re.compile(r"(?<![\w.])[0-9a-f]{8}\.([0-9a-f]{1,8})(?![\w.])")
_PIDS = [
    re.compile(pattern)
    for pattern in (
        r"(?i)\b(?:pid|proc|process|process_id|p)[=:] ?(\d+)",
        r"\[(\d+)\]",
        r"(?<![\w\].])\((\d+)\)",
    )
]
_VALUE = r"""(?:=|: ?)(?:"([^"]*)"|'([^']*)'|(?!\w+=)(\[unknown\]|[^\s,;:|\[\]()]*))"""
_USER = re.compile(rf"(?i)(?:\b(?:user_?name|user|usr|login|role)|\bu(?==)){_VALUE}")
_DATABASE = re.compile(rf"(?i)(?:\b(?:database_?name|database|db_?name|datname|db)|\bd(?==)){_VALUE}")
_PAIR = re.compile(
    r"(?<![\w$.@+-])(\[unknown\]|[\w$][\w$.@+-]*)@(\[\w+\]|[\w$.-]*\w)(?:\(\d+\))?(?:/([\w$-]+))?"
)
_APPLICATION = re.compile(r"(?i)\b(?:app|appname|application|application_name|a)=[^,\]=]*(?![\w=])")
_HOST = re.compile(r"[\d.]+|\[local\]|localhost")
_LINE_NUMBER = re.compile(r"\[\d+-1\]")
_NUMBER = re.compile(r"(?<![\w./(])\d+(?![\w./])")
_WORD = re.compile(r"\[unknown\]|[\w$.@-]+")
LOGIN = re.compile(r"(?:connection authorized: |disconnection: .*? )user=(.+?) database=(\S+)")

_ESCAPE = re.compile(r"%-?\d*(.)")
_STAMP = rf"{_CLOCK}(?: (?:{_ZONE}))?"
_PATTERNS = {"m": _STAMP, "t": _STAMP, "s": _STAMP, "n": r"\d+\.\d+", "p": r"\d+", "l": r"\d+", "x": r"\d+"}
_FIELDS = {"m": "time", "t": "time", "n": "time", "p": "pid", "c": "session", "u": "user", "d": "database"}


class Prefix:
    """Reads labelled fields and `user@database` by their looks, and bare names by their place."""

    def __init__(self, template: str | None, entries: Sequence[tuple[str, str]]) -> None:
        """`entries` are the first prefixes and messages. A login among them shows where the names stand."""
        self._template = None if template is None else _compiled(template)
        votes: Counter[tuple[int | None, int | None]] = Counter()
        for prefix, message in entries:
            if (login := LOGIN.search(message)) and login[1] != login[2]:
                words = _WORD.findall(_TIME.sub("", prefix))
                user, database = (words.index(n) if n in words else None for n in login.groups())
                votes[user, database] += 1
        names = votes.most_common(1)[0][0] if votes else (None, None)
        self._places = (*names, _place_of_pid([prefix for prefix, _ in entries]))

    def fits(self, prefix: str) -> bool:
        return self._template is None or self._template.search(prefix) is not None

    def origin(self, prefix: str) -> Origin:
        if self._template and (told := self._template.search(prefix)):
            return Origin(**{field: known(value) for field, value in told.groupdict().items()})
        if not (found := _TIME.search(prefix)):
            return Origin(None, *_fields(prefix, self._places))
        time = found[0]
        if found[2] and not _is_zone(found[2]):
            time = found[1]  # The word is the next field of a prefix that has no zone.
        rest = prefix[: found.start()] + prefix[found.start() + len(time) :]
        if self._places[2] is None:
            rest = _LINE_NUMBER.sub("[0-1]", rest)  # Without it, a session's prefixes are read only once.
        return Origin(time, *_fields(rest, self._places))


def known(name: str | None) -> str | None:
    name = name and name.strip()
    return None if name in ("", "[unknown]") else name


def _place_of_pid(prefixes: Sequence[str]) -> int | None:
    """Which bare number is the process. Line numbers start at 1 and move on, and the others are often 0."""
    if any(pattern.search(prefix) for prefix in prefixes[:1] for pattern in _PIDS):
        return None
    rows = [numbers for prefix in prefixes if (numbers := _NUMBER.findall(_TIME.sub("", prefix)))]
    for place, values in enumerate(zip(*rows, strict=False)):
        if all(int(value) > 1 for value in values) and any(a == b for a, b in pairwise(values)):
            return place
    return None


def _at(items: Sequence[str], place: int | None) -> str | None:
    return items[place] if place is not None and place < len(items) else None


@lru_cache(maxsize=256)
def _is_zone(word: str) -> bool:
    return zone_named(word) is not None or re.fullmatch(r"[A-Z]{1,4}T|ChST", word) is not None


@lru_cache(maxsize=4096)
def _fields(prefix: str, places: tuple[int | None, ...]) -> tuple[str | None, ...]:
    prefix = _TIME.sub("", prefix)  # The second time is when the session began.
    words, bare_pid = _WORD.findall(prefix), _at(_NUMBER.findall(prefix), places[2])
    prefix = _APPLICATION.sub("", prefix)
    session = _SESSION.search(prefix)
    numbers = (found[1] for pattern in _PIDS if (found := pattern.search(prefix)))
    pid = str(int(session[1], 16)) if session else next(numbers, bare_pid)
    labelled = [pattern.search(prefix) for pattern in (_USER, _DATABASE)]
    user, database = (found and found[found.lastindex or 0] for found in labelled)
    if not database and (pair := _PAIR.search(prefix)) and not (user and "." in pair[2]):
        user, database = pair[1], pair[3] if _HOST.fullmatch(pair[2]) else pair[2]
    elif not any(labelled):
        user, database = _at(words, places[0]), _at(words, places[1])
    return pid, session and session[0], known(user), known(database)


def _compiled(template: str) -> re.Pattern[str]:
    pattern, named, optional = "", set(), 0
    for position, piece in enumerate(_ESCAPE.split(template.rstrip())):
        if position % 2 == 0 or piece == "%":
            pattern += re.escape(piece)
        elif piece == "q":
            pattern, optional = pattern + "(?:", optional + 1
        elif piece in _FIELDS and _FIELDS[piece] not in named:
            named.add(_FIELDS[piece])
            pattern += f"(?P<{_FIELDS[piece]}> *{_PATTERNS.get(piece, '.{0,63}?')} *)"
        else:
            pattern += f" *{_PATTERNS[piece]} *" if piece in _PATTERNS else ".*?"
    return re.compile(f"^{pattern}{')?' * optional} *$")
