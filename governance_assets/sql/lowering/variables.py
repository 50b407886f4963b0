"""A script's variables, cursors and loop rows: which there are, and what gives them their values."""

from collections.abc import Iterator, Sequence

from governance_assets.sql.lowering.piece import Piece
from governance_assets.sql.lowering.triggers import Trigger
from governance_assets.sql.tokens import (
    MYSQL,
    SPARK,
    TSQL,
    Token,
    closing,
    comma_separated,
    first_of,
    keywords,
    outermost,
    tag_at,
    unquoted,
    words,
)
from governance_assets.sql.tsql_boundaries import defines_routine

_ASSIGNS = words("= := DEFAULT += -= *= /= |=")
_QUERY = words("SELECT WITH")
_STATEMENTS = _QUERY | words(
    "INSERT UPDATE DELETE MERGE CREATE DROP ALTER CALL EXECUTE END RETURN COPY TRUNCATE"
)
_BEFORE_OPERAND = words("+ - * / || = < > <= >= <> != BETWEEN THEN ELSE INTERVAL")
_AFTER_OPERAND = words("+ - * / || AS")
_AFTER_LIST = words("FROM WHERE GROUP ORDER OPTION")
_ONE_DECLARE_EACH = TSQL | MYSQL | SPARK | {"bigquery", "teradata"}


class Variables:
    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self._declared: set[str] = set()
        self._announced: set[str] = set()
        self.carrying: set[str] = set()
        """Those that may hold what a query read, in upper case."""
        self.in_routine = self.declaring = False
        self.has_declare_section = dialect not in _ONE_DECLARE_EACH

    def declare(self, names: Sequence[Token]) -> None:
        self._declared.update(unquoted(name).upper() for name in names if name.kind in ("word", "quoted"))

    def of_trigger(self, trigger: Trigger) -> Iterator[Piece]:
        for row in trigger.rows:
            yield self._piece(keywords(row), [*keywords("SELECT * FROM"), *trigger.table], as_row=True)

    def applied(self, tokens: list[Token]) -> list[Token]:
        """Variables are written like columns. One that holds no data is a value, like any parameter."""
        if not self._declared:
            return tokens
        out, constants = [], self._declared - self.carrying
        for index, token in enumerate(tokens):
            before, after = tag_at(tokens, index - 1), tag_at(tokens, index + 1)
            name = token.text[1:].upper() if token.kind in ("parameter", "variable") else ""
            if token.text[0] in ":$" and name in self.carrying:
                token = token._replace(kind="word", text=token.text[1:], tag=name)
            elif token.tag in constants and before != "." and after not in (".", "("):
                names_cte = after == "AS" and tag_at(tokens, index + 2) == "("
                is_operand = before in _BEFORE_OPERAND or (after in _AFTER_OPERAND and not names_cte)
                token = token._replace(kind="parameter", tag="") if is_operand else token
            out.append(token)
        return out

    def assignments(self, tokens: list[Token]) -> list[Piece] | None:
        """What a statement gives to variables, if that is all it does."""
        tag = tokens[0].tag
        if defines_routine(tokens[:16]) or tag in ("PROCEDURE", "FUNCTION"):
            return None
        self.declaring = self.declaring and tag not in _STATEMENTS
        declares = tag in ("DECLARE", "LET") or self.declaring
        rest = tokens[tag in ("DECLARE", "LET", "SET") :]
        if (cursor := first_of(rest, ("CURSOR",))) < min(len(rest), 5) and (declares or tag == "SET"):
            query = rest[first_of(rest, ("FOR", "IS"), cursor) + 1 :]
            return self._rows(rest[1:2] if cursor == 0 else rest[:1], query)
        if tag == "DECLARE" and self._dialect not in TSQL:
            self.in_routine, self.declaring = True, self.has_declare_section
        if tag == "OPEN" and (start := first_of(tokens, ("FOR",))) < len(tokens):
            return self._rows(tokens[1:2], tokens[start + 1 :])
        if tag in ("FOR", "FOREACH") and tokens[-1].tag in ("LOOP", "DO"):
            start = first_of(tokens, ("IN", "AS"))
            return self._rows([t for t in tokens[1:start] if t.tag != ","], tokens[start + 1 : -1])
        if tag == "FETCH" and (into := first_of(tokens, ("INTO",))) < len(tokens):
            cursor_name = tokens[into - 1 - 2 * (tokens[into - 1].tag == "COLLECT")]
            return self._rows(_targets(tokens, into)[0], [cursor_name])
        is_bare = self.in_routine and tokens[0].kind == "word" and tag not in _STATEMENTS
        if (
            declares
            or (tag == "SET" and self._is_variable(rest))
            or (is_bare and ":=" in (t.tag for t in tokens[1:6]))
        ):
            return list(self._values(rest, declares))
        if tag == "SELECT" and (found := self._selected_into_variables(tokens)):
            return [found]
        return None

    def with_into(self, piece: Piece) -> Piece:
        """In a routine, INTO names variables, and what begins with no verb is a call or an assignment."""
        tokens = piece.tokens
        for index in outermost(tokens):
            if (
                tokens[index].tag == "INTO"
                and index
                and tokens[index - 1].tag not in ("INSERT", "MERGE", "ALL", "THEN")
            ):
                names, end = _targets(tokens, index)
                is_query = any(t.tag in ("SELECT", "RETURNING") for t in tokens[:index])
                if names and is_query and self._are_variables(names):
                    start = index - 2 * (tokens[index - 1].tag == "COLLECT")
                    return self._piece(names, tokens[:start] + tokens[end:])._replace(verb=piece.verb)
        return piece._replace(stray=piece.stray and not self.in_routine)

    def declarations(self) -> list[Piece]:
        """For the names that were declared since the last call."""
        new, self._announced = self._declared - self._announced, set(self._declared)
        return [Piece("DECLARE", [], into=tuple(sorted(name.lower() for name in new)))] if new else []

    def _are_variables(self, names: list[Token]) -> bool:
        if names[0].tag in ("OUTFILE", "DUMPFILE", "TEMP", "TEMPORARY", "TABLE") or self._dialect in TSQL:
            return False
        return (
            self.in_routine or names[0].kind != "word" or self._dialect in MYSQL or self._dialect == "oracle"
        )

    def _is_variable(self, rest: list[Token]) -> bool:
        """As opposed to a setting of the session."""
        if not rest or rest[0].kind == "variable" or rest[0].tag in self._declared or rest[0].tag == "(":
            return bool(rest)
        return tag_at(rest, 1) == "=" and any(token.tag == "SELECT" for token in rest)

    def _values(self, tokens: list[Token], declares: bool) -> Iterator[Piece]:
        """`a, b INT DEFAULT x`, `a = x, b = y` and `(a, b) = x`."""
        waiting: list[Token] = []
        for item in filter(None, comma_separated(tokens)):
            is_list = item[0].tag == "("
            names = [t for t in item[1 : closing(item, 0)] if t.tag != ","] if is_list else item[:1]
            self.declare(names)
            if len(item) == 1 and declares:
                waiting += names
                continue
            value = self.applied(item[first_of(item, _ASSIGNS) + 1 :])
            if tag_at(value, 0) in ("EXECUTE", "CALL") or tag_at(value, 1) in ("EXECUTE", "CALL"):
                yield self._piece(names, [])._replace(problem="it runs dynamic SQL")
            elif any(token.tag == "SELECT" or token.text.upper() in self.carrying for token in value):
                is_rows = any(token.tag == "RESULTSET" for token in item[:2])
                yield self._piece([*waiting, *names], [*keywords("SELECT"), *value], as_row=is_rows)
            waiting = []

    def _rows(self, names: list[Token], query: list[Token]) -> list[Piece]:
        """Variables that take the rows of a query or a cursor. A range of numbers gives them nothing."""
        self.declare(names)
        query = query[tag_at(query, 0) == "ARRAY" :]
        if "CURSOR" in (token.tag for token in query[:2]):
            query = query[first_of(query, ("FOR",)) + 1 :]
        if tag_at(query, 0) == "EXECUTE":
            constant = tag_at(query, 2) in _QUERY
            found = self._piece(names, query[2:] if constant else [], as_row=len(names) == 1)
            return [found if constant else found._replace(problem="it runs dynamic SQL")]
        if query and query[0].text.upper() in self.carrying:
            return [self._piece(names, [*keywords("SELECT"), query[0]])]
        if tag_at(query, 0) in _QUERY or tag_at(query, 1) in _QUERY:
            return [self._piece(names, self.applied(query), as_row=len(names) == 1)]
        return []

    def _selected_into_variables(self, tokens: list[Token]) -> Piece | None:
        """T-SQL's `SELECT @a = x, @b = y`, and MySQL's with `:=`."""
        start = 1 + (tag_at(tokens, 1) == "DISTINCT")
        if tag_at(tokens, start) == "TOP":
            start = (closing(tokens, start + 1) if tag_at(tokens, start + 1) == "(" else start + 1) + 1
        signs = (":=",) if self._dialect in MYSQL else _ASSIGNS
        if tag_at(tokens, start + 1) not in signs or tokens[start].kind != "variable":
            return None
        end = first_of(tokens, _AFTER_LIST, start)
        items = comma_separated(tokens[start:end])
        if not all(len(item) > 2 and item[0].kind == "variable" and item[1].tag in signs for item in items):
            return None
        listed = [token for item in items for token in (*keywords(","), *item[2:])][1:]
        return self._piece([item[0] for item in items], [*tokens[:start], *listed, *tokens[end:]])

    def _piece(self, names: Sequence[Token], query: list[Token], *, as_row: bool = False) -> Piece:
        into = tuple(map(_name, names))
        self._declared.update(name.upper() for name in into)
        self._announced.update(name.upper() for name in into)
        self.carrying.update(name.upper() for name in into)
        return Piece("SELECT", query, unseen=True, into=into, as_row=as_row)


def _name(token: Token) -> str:
    """Only a parameter that is a name has a sign that is not part of it."""
    if token.kind in ("word", "quoted") or token.text.startswith("@"):
        return unquoted(token).lower()
    return token.text[1:].lower() if token.text[0] in ":$" and token.text[1:].isidentifier() else "?"


def _targets(tokens: list[Token], into: int) -> tuple[list[Token], int]:
    """The variables after INTO, without their fields, and where the list ends."""
    names: list[Token] = []
    index = into + (tag_at(tokens, into + 1) == "STRICT")
    while index + 1 < len(tokens) and (not names or tokens[index].tag == ","):
        index += 1 + (tokens[index + 1].tag == ":")
        names += tokens[index : index + 1]
        index += 1
        while tag_at(tokens, index) == ".":
            index += 2
    return names, index
