"""The lexer for requests and patterns."""

import re
from dataclasses import dataclass

from governance_assets.errors import GovernanceError

_LOCAL = r"\w(?:[\w.-]*[\w-])?"
_TOKEN = re.compile(
    rf"""(?P<space>\s+|\#[^\n]*)
    |(?P<iri><[^<>"\s]*>)
    |(?P<string>"{{3}}(?:[^\\]|\\.)*?"{{3}}|'{{3}}(?:[^\\]|\\.)*?'{{3}}
        |"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    |(?P<variable>[?$]\w+)
    |(?P<language>@[A-Za-z]+(?:-[A-Za-z0-9]+)*)
    |(?P<number>[+-]?(?:[0-9]*\.)?[0-9]+(?:[eE][+-]?[0-9]+)?(?![\w-]))
    |(?P<prefixed>(?:\w[\w-]*)?:(?:{_LOCAL})?)
    |(?P<word>{_LOCAL})
    |(?P<mark>\^\^|[(){{}}.,;*])""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Token:
    kind: str
    text: str
    offset: int


class Tokens:
    """A cursor over the words of a text."""

    def __init__(self, text: str, origin: str) -> None:
        self._text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        self._origin = origin
        self.next = self._read(0)

    def _read(self, end_of_last: int) -> Token:
        offset = end_of_last
        while offset < len(self._text):
            found = _TOKEN.match(self._text, offset)
            if not found:
                return Token("stray", self._text[offset], offset)
            if found.lastgroup != "space":
                return Token(str(found.lastgroup), found.group(), offset)
            offset = found.end()
        return Token("end", "", end_of_last)

    def take(self) -> Token:
        token = self.next
        self.next = self._read(token.offset + len(token.text))
        return token

    def skip(self, text: str) -> bool:
        """Takes the next word if it is this mark or keyword."""
        if found := self.next.text.upper() == text:
            self.take()
        return found

    def error(self, token: Token, problem: str) -> GovernanceError:
        line = self._text.count("\n", 0, token.offset) + 1
        column = token.offset - self._text.rfind("\n", 0, token.offset)
        return GovernanceError(f"{self._origin}, line {line}, column {column}: {problem}")

    def unexpected(self, wanted: str, hint: str = "") -> GovernanceError:
        found = "the end of the text" if self.next.kind == "end" else f"`{self.next.text}`"
        if self.next.text in ("'", '"'):
            hint = " Close the quotes on the same line."
        return self.error(self.next, f"expected {wanted}, but found {found}.{hint}")
