"""The query language. Tantivy's own parser gives no useful messages, and lets OR bind before a plain AND."""

import re
from dataclasses import dataclass

from governance_assets.catalog.search.words import ordered, split
from governance_assets.errors import GovernanceError

_TOKEN = re.compile(
    r"""(?P<open>\() | (?P<close>\)) | (?P<phrase>=?"[^"]*"\*?) | (?P<quote>=?")
      | (?P<field>[A-Za-z][\w.]*:(?!//))
      | (?P<range>\[\s*(?P<low>[^\s\]]+)\s+(?i:TO)\s+(?P<high>[^\s\]]+)\s*\])
      | (?P<compare>(?P<sign>[<>]=?)\s*(?P<bound>[^\s()]*))
      | (?P<AND>(?i:AND)(?![^\s("]) | &&) | (?P<OR>(?i:OR)(?![^\s("]) | \|\|)
      | (?P<NOT>(?i:NOT)(?![^\s("]) | (?<![^\s(])[-!](?=[^\s\d.)]))
      | (?P<word>[^\s()"<>]+)""",
    re.VERBOSE,
)
_FILLERS = frozenset({"a", "an", "the", "of", "in", "on", "for", "to", "by", "with", "from"})
_DEEPEST, _LONGEST = 30, 2000


@dataclass(frozen=True)
class Text:
    field: str
    text: str
    quoted: bool = False
    prefix: bool = False
    whole: bool = False


@dataclass(frozen=True)
class Range:
    field: str
    low: str | None
    high: str | None
    inclusive: bool


@dataclass(frozen=True)
class Present:
    """Any value of the field, or with no field, any asset."""

    field: str


@dataclass(frozen=True)
class Not:
    part: "Clause"


@dataclass(frozen=True)
class InColumn:
    """A table with one column that meets the whole of `part`."""

    part: "Clause"


@dataclass(frozen=True)
class Group:
    all: bool
    parts: tuple["Clause", ...]


Clause = Text | Range | Present | Not | InColumn | Group


def parse(query: str) -> Clause:
    if not query.strip():
        raise GovernanceError('The query is empty. Try a word, a "phrase", or * for everything.')
    if len(query) > _LONGEST:
        raise GovernanceError(f"The query has {len(query):,} characters. Shorten it to {_LONGEST:,}.")
    parser = _Parser(re.sub("[\u201c\u201d\u201e]", '"', query.encode(errors="replace").decode()))
    clause = parser.either("", 0)
    if parser.tokens:
        raise _mistake(parser.tokens[-1], "closes no bracket. Remove it, or add a `(`")
    return clause


def _mistake(token: re.Match[str], text: str) -> GovernanceError:
    return GovernanceError(f"`{token[0]}` at character {token.start() + 1} of the query {text}.")


def _is_word(token: re.Match[str]) -> bool:
    return bool(split(token[0])) or token[0] == "*"


class _Parser:
    def __init__(self, query: str) -> None:
        found = list(_TOKEN.finditer(query))
        # Stray punctuation, as in `sales & marketing`, is not in the index either.
        self.tokens = [token for token in reversed(found) if token.lastgroup != "word" or _is_word(token)]
        if not self.tokens:
            raise GovernanceError("The query has no letters or digits. Try a word, or * for everything.")
        self._last = self.tokens[-1]

    def _next_is(self, *kinds: str) -> bool:
        return bool(self.tokens) and self.tokens[-1].lastgroup in kinds

    def _take(self) -> re.Match[str]:
        self._last = self.tokens.pop()
        return self._last

    def either(self, field: str, depth: int) -> Clause:
        parts = [self._every(field, depth)]
        while self._next_is("OR"):
            self._take()
            parts.append(self._every(field, depth))
        return parts[0] if len(parts) == 1 else Group(False, tuple(parts))

    def _every(self, field: str, depth: int) -> Clause:
        parts = [self._one(field, depth)]
        while self.tokens and not self._next_is("OR", "close"):
            if self._next_is("AND"):
                self._take()
            parts.append(self._one(field, depth))
        fillers = {Text("", word) for word in _FILLERS}
        parts = [part for part in parts if part not in fillers] or parts
        return parts[0] if len(parts) == 1 else Group(True, tuple(parts))

    def _one(self, field: str, depth: int) -> Clause:
        if not self.tokens or self._next_is("AND", "OR", "close"):
            side = "before" if self.tokens and self.tokens[-1] is self._last else "after"
            raise _mistake(self._last, f"needs a word {side} it. Add one, or put it in quotes")
        token = self._take()
        if depth > _DEEPEST:
            raise _mistake(token, f"is nested over {_DEEPEST} deep. Simplify the query")
        match token.lastgroup:
            case "NOT":
                return Not(self._one(field, depth + 1))
            case "open":
                clause = self.either(field, depth + 1)
                if not self.tokens:
                    raise _mistake(token, "is never closed. Add a `)`")
                self._take()
                return clause
            case "field":
                owner, _, rest = (name := token[0][:-1].lower()).partition(".")
                if owner in ("column", "columns"):
                    return InColumn(self._one(rest, depth + 1))
                return self._one(name, depth + 1)
            case "quote":
                raise _mistake(token, 'is never closed. Add a `"`')
            case "range" | "compare":
                return _range(token, field)
        return _text(token, field)


def _range(token: re.Match[str], field: str) -> Range:
    if not field:
        raise _mistake(token, "needs a field and a colon before it, as in `rows:>100`")
    if sign := token["sign"]:
        ends = [token["bound"], None] if sign[0] == ">" else [None, token["bound"]]
    else:
        ends = [None if end == "*" else end for end in (token["low"], token["high"])]
    values = [None if end is None else ordered(end) or "?" for end in ends]
    if "?" in values or len({value[0] for value in values if value}) != 1:
        raise _mistake(token, "must compare with numbers or with dates, as in `>100` or `<2024-05-31`")
    return Range(field, values[0], values[1], inclusive=sign not in ("<", ">"))


def _text(token: re.Match[str], field: str) -> Text | Present:
    if token[0] == "*":
        return Present(field)
    text, quoted = token[0].removeprefix("=").rstrip("*"), token.lastgroup == "phrase"
    if "*" in text and not quoted:
        raise _mistake(token, "has a `*` that is not at its end. Write a prefix, as in `cust*`")
    if not split(text):
        raise _mistake(token, "holds no letters or digits. Put words in it, or remove it")
    return Text(field, text.strip('"'), quoted, token[0].endswith("*"), token[0].startswith("="))
