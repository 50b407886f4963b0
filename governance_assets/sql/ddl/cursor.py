"""A cursor over a statement's tokens, for the DDL parser."""

from collections.abc import Collection, Sequence

from governance_assets.sql.names import TableName
from governance_assets.sql.tokens import Token, closing, string_value, tag_at, unquoted

Name = tuple[str, bool]
"""A spelling, and whether it was quoted."""

_NESTED_TYPES = frozenset({"STRUCT", "ARRAY", "MAP", "RANGE"})


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Unreadable(ValueError):
    """Why a statement does not load. It never quotes the statement."""


class Cursor:
    def __init__(self, tokens: Sequence[Token], dialect: str) -> None:
        self.tokens, self.dialect, self.at = tokens, dialect, 0

    def __bool__(self) -> bool:
        return self.at < len(self.tokens)

    def tag(self, ahead: int = 0) -> str:
        return tag_at(self.tokens, self.at + ahead)

    def kind(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead].kind if self.at + ahead < len(self.tokens) else ""

    def sees(self, *tags: str) -> bool:
        return all(self.tag(ahead) == tag for ahead, tag in enumerate(tags))

    def take(self, *tags: str) -> bool:
        """Moves past these tokens if they come next."""
        found = self.sees(*tags)
        self.at += found * len(tags)
        return found

    def take_any(self, tags: Collection[str]) -> str:
        tag = self.tag() if self.tag() in tags else ""
        self.at += bool(tag)
        return tag

    def skip(self) -> None:
        """Moves past one token, or past a pair of parentheses."""
        self.at = (closing(self.tokens, self.at) if self.tag() == "(" else self.at) + 1

    def end_of_brackets(self) -> int:
        """Where the `<` or `(` that comes next closes."""
        depth = 0
        for index in range(self.at, len(self.tokens)):
            depth += (self.tokens[index].tag in ("<", "(")) - (self.tokens[index].tag in (">", ")"))
            if not depth:
                return index
        return len(self.tokens)

    def seek(self, tags: Collection[str]) -> bool:
        """Moves to the next of these outside parentheses, or else to the end."""
        while self and self.tag() not in tags:
            self.skip()
        return bool(self)

    def name(self) -> Name:
        if self.kind() not in ("word", "quoted", "string", "template"):
            raise Unreadable("a name is missing")
        token = self.tokens[self.at]
        self.at += 1
        if not (text := unquoted(token)):
            raise Unreadable("a name is empty")
        return text, token.kind in ("quoted", "string")

    def dotted(self) -> list[Name]:
        parts = [self._part()]
        while self.take("."):
            parts += [] if self.sees(".") else [self._part()]
        if self.dialect == "bigquery":
            return [(piece, quoted) for text, quoted in parts for piece in text.split(".")]
        return parts

    def _part(self) -> Name:
        """BigQuery's project ids have hyphens, and need no quotes."""
        text, quoted = self.name()
        while self.dialect == "bigquery" and self.sees("-") and self.kind(1) in ("word", "number"):
            text += "-" + self.tokens[self.at + 1].text
            self.at += 2
            if text.endswith(".") and self.kind() == "word":  # The number took the dot that follows it.
                text += self.name()[0]
        return text, quoted

    def table_name(self) -> TableName:
        if self.kind() == "template":
            raise Unreadable("a placeholder stands for the table's name: fill it in")
        return TableName.of(self.dotted(), self.dialect)

    def string(self) -> str | None:
        """The value of the string that comes next, with any that continue it."""
        pieces: list[str] = []
        while self.kind() == "string" or (self.kind() == "quoted" and not pieces):
            pieces.append(string_value(self.tokens[self.at], self.dialect))
            self.at += 1
        return "".join(pieces) if pieces else None

    def group(self) -> list["Cursor"]:
        """The items of the list in parentheses that comes next."""
        end = closing(self.tokens, self.at)
        if end == len(self.tokens):
            raise Unreadable("a parenthesis is not closed")
        inner, self.at = Cursor(self.tokens[self.at + 1 : end], self.dialect), end + 1
        return inner.items()

    def items(self) -> list["Cursor"]:
        """What is left, parted at the commas that are in no brackets and no type such as `MAP<a, b>`."""
        items, start, depth = [], self.at, 0
        while self:
            tag = self.tag()
            if tag == "[" or (tag == "<" and self.tag(-1) in _NESTED_TYPES):
                depth += 1
            elif tag in ("]", ">") and depth:
                depth -= 1
            elif tag == "," and not depth:
                items.append(Cursor(self.tokens[start : self.at], self.dialect))
                start = self.at + 1
            self.skip()
        return [item for item in (*items, Cursor(self.tokens[start:], self.dialect)) if item]
