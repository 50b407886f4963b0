"""What is being typed, and where in the statement."""

import re
from dataclasses import dataclass

from governance_assets.sql.outline import CURSOR, Outline, Place
from governance_assets.sql.tokens import Token, is_name, scan, tag_at, words

_ENDS_A_VALUE = words(") ] END NULL ASC DESC")
_CLOSERS = {"[": "]", "'": "'", '"': '"', "`": "`"}


@dataclass(frozen=True)
class Cursor:
    tokens: list[Token]
    """With one that stands for what is being typed."""
    place: Place
    start: int
    end: int
    """A suggestion replaces the text from `start` up to `end`."""
    typed: str
    """The part before the cursor, in lower case and without its quote."""
    quote: str
    touches: bool
    """Whether a word that is put here would run into the token before."""

    def before(self, steps: int = 1) -> str:
        return tag_at(self.tokens, self.place.start - steps)

    @property
    def follows_value(self) -> bool:
        """Whether an operator or a keyword must come next, and not a name."""
        at = self.place.start
        if not at or self.place.wants_table:
            return False
        if (self.before(2) == "TOP" and self.before() != "(") or (self.before(4), self.before()) == (
            "TOP",
            ")",
        ):
            return False
        last = self.tokens[at - 1]
        if last.tag == "*":
            return self.before(2) in ("SELECT", "DISTINCT", ",", ".", "(") or self.before(3) == "TOP"
        return last.tag in _ENDS_A_VALUE or is_name(last) or last.kind not in ("word", "symbol")


def read_cursor(sql: str, at: int, dialect: str) -> Cursor | None:
    """None inside a comment, and wherever else nothing can be suggested."""
    # A comment is what swallows a character that is put after it.
    probe = list(scan(sql[:at] + " \0", dialect))
    if not probe or probe[-1].end != at + 2:
        return None
    last, start, end, quote = probe.pop(), at, at, ""
    if last.kind == "open":
        start, quote = last.start, last.text[0]
        if quote not in _CLOSERS:
            return None
        end = _end_of_quote(sql, at, _CLOSERS[quote])
    elif probe and probe[-1].end == at and probe[-1].kind in ("word", "number", "variable", "parameter"):
        if probe[-1].kind in ("variable", "parameter"):
            return None
        start = probe.pop().start
        end = at + len(re.split(r"[^\w$]", sql[at : at + 300], maxsplit=1)[0])
    tokens = [*probe, Token("variable", "", CURSOR, start, end), *scan(sql, dialect, end)]
    if not (place := Outline(tokens).place):
        return None
    touches = bool(probe) and probe[-1].end == start and (probe[-1].kind != "symbol" or probe[-1].tag in "*)")
    return Cursor(tokens, place, start, end, sql[start + len(quote) : at].lower(), quote, touches)


def _end_of_quote(sql: str, at: int, closer: str) -> int:
    """Past the closing quote if this line has one, which an odd number of quotes tells."""
    line = sql[at:].partition("\n")[0]
    closed = closer in line.partition("[")[0] if closer == "]" else line.count(closer) % 2
    return at + line.index(closer) + 1 if closed else at
