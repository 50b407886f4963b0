"""The query blocks of a script, with the tables and column references in each.

It works on tokens and not on a syntax tree, so it can read unfinished SQL for completion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from governance_assets.sql.tokens import Token, closing, is_name, tag_at, unquoted, words

CURSOR = "<cursor>"
"""The tag of a token that stands for the name being typed."""
AGGREGATES = words(
    """ANY_VALUE APPROX_COUNT_DISTINCT ARRAY_AGG AVG BOOL_AND BOOL_OR COLLECT_LIST COLLECT_SET COUNT COUNT_BIG
    COUNT_IF COUNTIF FILTER GROUP_CONCAT JSON_AGG LISTAGG MAX MAX_BY MEDIAN MIN MIN_BY STDDEV STDEV STRING_AGG
    SUM VAR VARIANCE"""
)
_CLAUSES = {
    "FROM": "from", "JOIN": "from", "APPLY": "from", "UPDATE": "from", "INTO": "into", "ON": "join",
    "WHERE": "where", "GROUP": "group_by", "HAVING": "having", "QUALIFY": "having", "ORDER": "order_by",
    "SET": "set", "LIMIT": "limit", "OFFSET": "limit", "FETCH": "limit", "VALUES": "limit",
    "RETURNING": "select",
}  # fmt: skip
_VERBS = words("SELECT INSERT UPDATE DELETE MERGE DECLARE CREATE DROP ALTER")
_SET_OPERATORS = words("UNION EXCEPT INTERSECT MINUS")
_TAKE_FROM = words("EXTRACT SUBSTRING TRIM OVERLAY POSITION")
_TAKE_A_UNIT = words("EXTRACT DATEADD DATEDIFF DATEPART DATENAME TIMESTAMPDIFF TIMESTAMPADD")
_NO_ALIAS = _SET_OPERATORS | words("GO WINDOW OPTION TABLESAMPLE RETURNING")
_CALLABLE = words("CAST LEFT RIGHT IF")


class Reference(NamedTuple):
    """A name in an expression, from token `start` up to `end`."""

    qualifier: str
    name: str
    clause: str
    aggregated: bool
    start: int
    end: int


@dataclass(eq=False)
class Source:
    parts: tuple[Token, ...]
    """Empty for a subquery or a function."""
    start: int
    block: "Block | None" = None
    """The query behind a subquery or a CTE."""
    alias: Token | None = None

    @property
    def label(self) -> Token | None:
        """What qualifies its columns."""
        return self.alias or (self.parts[-1] if self.parts else None)

    @property
    def key(self) -> str:
        return unquoted(label).lower() if (label := self.label) else ""


@dataclass(eq=False)
class Block:
    """One SELECT, or the head of another statement."""

    outer: "Block | None" = None
    """The block whose sources it can see as well."""
    ctes: dict[str, "Block"] = field(default_factory=dict)
    verb: str = ""
    clause: str = ""
    sources: list[Source] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    calls: list[tuple[str, str, int]] = field(default_factory=list)
    """Each function's name, clause and token."""
    outputs: list[list[int]] = field(default_factory=list)
    """The first token of each item of the select list, and the one after its last."""
    column_names: list[Token] = field(default_factory=list)
    """As in `WITH name (a, b) AS`."""
    clauses: set[str] = field(default_factory=set)


class Place(NamedTuple):
    """Where the cursor's token is."""

    block: Block
    clause: str
    qualifiers: tuple[Token, ...]
    start: int
    wants_table: bool
    function: str
    """The word before the innermost bracket that is open in the block."""


@dataclass
class _Level:
    """A query's own brackets, and the plain ones that are open inside them."""

    block: Block
    brackets: list[str] = field(default_factory=list)
    source: Source | None = None
    wants_table: bool = False
    continues: bool = False


class Outline:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.blocks = [Block()]
        self.place: Place | None = None
        self._levels = [_Level(self.blocks[0])]
        self._cte: list[Token] = []
        index = 0
        while index < len(tokens):
            index = self._step(index, self._levels[-1])
        for level in self._levels:
            self._enter(level, "", len(tokens))

    def _step(self, index: int, level: _Level) -> int:
        token, block = self.tokens[index], level.block
        tag, before, after = token.tag, tag_at(self.tokens, index - 1), tag_at(self.tokens, index + 1)
        if tag == "(":
            self._open(index, level)
        elif tag == ")":
            return self._close(index, level)
        elif tag == ";" or (tag == "GO" and after not in (".", ",") and before not in (".", ",", "AS")):
            for one in self._levels:
                self._enter(one, "", index)
            self._levels = [_Level(self._block(None, {}))]
        elif tag == "," and not level.brackets:
            if block.clause == "select":
                block.outputs[-1][1] = index
                block.outputs.append([index + 1, index + 1])
            elif block.clause in ("from", "join"):
                block.clause, level.wants_table = "from", True
        elif tag in _SET_OPERATORS and before != "*":
            self._enter(level, "limit", index)
            level.continues = True
        elif tag == "WITH" and after != "(" and self._after_name(index) == "AS" and not level.brackets:
            self._begin(level, "", index)
            level.block.clause = "with"
        elif tag in _VERBS and before not in ("FOR", "THEN", "DO", "KEY"):
            self._begin(level, tag, index)
            self._enter(level, {"SELECT": "select", "UPDATE": "from"}.get(tag, "limit"), index)
        elif tag in _CLAUSES and not self._is_inside_expression(tag, before, level):
            self._enter(level, _CLAUSES[tag], index)
        elif tag == "USING" and after != "(":
            self._enter(level, "from", index)
        elif tag == CURSOR or is_name(token) or (tag in _CALLABLE and after == "("):
            return self._name(index, level)
        elif level.wants_table and token.kind in ("variable", "template", "parameter", "string"):
            return self._source(level, Source((), index), index + 1)
        return index + 1

    def _after_name(self, index: int) -> str:
        """The tag that follows the name of what may be a CTE."""
        index += 2 + (tag_at(self.tokens, index + 1) == "RECURSIVE")
        if tag_at(self.tokens, index) == "(":
            index = closing(self.tokens, index) + 1
        return tag_at(self.tokens, index)

    def _is_inside_expression(self, tag: str, before: str, level: _Level) -> bool:
        if tag in ("FROM", "ON") and before == "DISTINCT":
            return tag == "ON" or level.block.clause != "select"
        if tag == "UPDATE" or (tag == "GROUP" and before == "WITHIN"):
            return True
        if not level.brackets:
            return False
        return tag == "ORDER" or level.brackets[-1] in (_TAKE_FROM if tag == "FROM" else ("FILTER",))

    def _block(self, outer: Block | None, ctes: dict[str, Block]) -> Block:
        self.blocks.append(Block(outer, dict(ctes)))
        return self.blocks[-1]

    def _begin(self, level: _Level, verb: str, index: int) -> None:
        if (old := level.block).verb:
            self._enter(level, "", index)
            inherits = level.continues or old.verb == "INSERT" or len(self._levels) > 1
            level.block = self._block(old.outer, old.ctes if inherits else {})
        level.block.verb, level.continues = verb, False

    def _enter(self, level: _Level, clause: str, index: int) -> None:
        block = level.block
        if block.clause == "select":
            block.outputs[-1][1] = index
        if clause == "select":
            block.outputs.append([index + 1, index + 1])
        block.clause, level.wants_table = clause, clause in ("from", "into")
        block.clauses.add(clause)
        level.brackets.clear()

    def _open(self, index: int, level: _Level) -> None:
        block, before = level.block, tag_at(self.tokens, index - 1)
        defines = block.clause == "with" and before in ("AS", "MATERIALIZED") and self._cte
        if not defines and tag_at(self.tokens, index + 1) not in ("SELECT", "WITH"):
            if not level.wants_table:
                level.brackets.append(before)
            return
        hidden = defines or (level.wants_table and before not in ("LATERAL", "APPLY"))
        inner = self._block(block.outer if hidden else block, block.ctes)
        if defines:
            name, *inner.column_names = self._cte
            block.ctes[key := unquoted(name).lower()] = inner
            if inner.column_names or tag_at(self.tokens, self.tokens.index(name) - 1) == "RECURSIVE":
                inner.ctes[key] = inner
            self._cte = []
        source = Source((), index, inner) if level.wants_table else None
        self._levels.append(_Level(inner, source=source))

    def _close(self, index: int, level: _Level) -> int:
        if level.brackets:
            level.brackets.pop()
        elif len(self._levels) > 1:
            self._enter(self._levels.pop(), "", index)
            if level.source:
                return self._source(self._levels[-1], level.source, index + 1)
        return index + 1

    def _name(self, start: int, level: _Level) -> int:
        tokens, block = self.tokens, level.block
        parts, end = [tokens[start]], start + 1
        while tag_at(tokens, end) == "." and parts[-1].tag != CURSOR:
            end += 1
            if end < len(tokens) and _continues_name(tokens[end], tokens[end - 1]):
                parts.append(tokens[end])
                end += 1
        before, called = tag_at(tokens, start - 1), tag_at(tokens, end) == "("
        function = level.brackets[-1] if level.brackets else ""
        if parts[-1].tag == CURSOR:
            self.place = Place(block, block.clause, tuple(parts[:-1]), start, level.wants_table, function)
            level.wants_table = False
        elif block.clause == "with":
            if parts[0].tag != "MATERIALIZED":
                self._cte = [*self._cte, parts[0]] if level.brackets else [parts[0]]
        elif level.wants_table:
            if called and block.clause == "from" and tag_at(tokens, end + 1) != "NOLOCK":
                return self._source(level, Source((), start), closing(tokens, end) + 1)
            cte = block.ctes.get(unquoted(parts[0]).lower()) if len(parts) == 1 else None
            return self._source(level, Source(tuple(parts), start, cte), end)
        elif called:
            block.calls.append((unquoted(parts[-1]).upper(), block.clause, start))
        elif before not in ("AS", "::") and not (before == "(" and function in _TAKE_A_UNIT):
            follows = start and (is_name(tokens[start - 1]) or before in (")", "END"))
            if not follows or "TOP" in (tag_at(tokens, start - 2), tag_at(tokens, start - 4)):
                names = ["", *(unquoted(part).lower() for part in parts)]
                aggregated = not AGGREGATES.isdisjoint(level.brackets)
                block.references.append(Reference(names[-2], names[-1], block.clause, aggregated, start, end))
        return end

    def _source(self, level: _Level, source: Source, index: int) -> int:
        level.wants_table = False
        if level.block.clause != "into" or level.block.verb != "SELECT":
            level.block.sources.append(source)
        index += tag_at(self.tokens, index) == "AS"
        if index < len(self.tokens) and is_name(alias := self.tokens[index]) and alias.tag not in _NO_ALIAS:
            source.alias = alias
            return index + 1
        return index


def _continues_name(token: Token, dot: Token) -> bool:
    """A reserved word is a name only if it touches the dot, which `SELECT o. FROM` does not."""
    return is_name(token) or token.tag in (CURSOR, "*") or (token.kind == "word" and token.start == dot.end)
