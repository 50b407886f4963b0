"""A script's variables, cursors and loop rows: which there are, and what gives them their values."""

from collections.abc import Iterator, Sequence

from governance_assets.sql.lowering.piece import Piece
from governance_assets.sql.lowering.recovery import name_at, recovered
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
        self._functions: set[str] = set()
        self.carrying: set[str] = set()
        """Those that may hold what a query read, in upper case."""
        self.in_routine = self.declaring = False
        self.routine = ""
        """Its name, which may qualify its parameters."""
        self.has_declare_section = dialect not in _ONE_DECLARE_EACH

    def declare(self, names: Sequence[Token]) -> None:
        self._declared.update(unquoted(name).upper() for name in names if name.kind in ("word", "quoted"))

    def is_declared(self, name: Token) -> bool:
        return unquoted(name).upper() in self._declared

    def of_trigger(self, trigger: Trigger) -> Iterator[Piece]:
        for row in trigger.rows:
            yield _emptied(keywords(row))
            yield self._piece(keywords(row), [*keywords("SELECT * FROM"), *trigger.table], as_row=True)

    def applied(self, tokens: list[Token]) -> list[Token]:
        """Variables are written like columns. One that holds no data is a value, like any parameter."""
        if not self._declared and self._dialect != "duckdb":
            return tokens
        tokens = self._named_plainly(tokens)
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

    def _named_plainly(self, tokens: list[Token]) -> list[Token]:
        """`routine.v`, Oracle's `v(i)` and `VALUES v`, and DuckDB's `getvariable(v)`."""
        out: list[Token] = []
        index = 0
        while index < len(tokens):
            token, after, third = tokens[index], tag_at(tokens, index + 1), tag_at(tokens, index + 2)
            index += 1
            if token.tag == self.routine != "" and after == "." and third in self._declared:
                out.append(tokens[index + 1])
                index += 2
            elif token.tag == "GETVARIABLE" and after == "(":
                out += keywords(third if third in self.carrying else "?")
                index = closing(tokens, index) + 1
            elif after == "(" and token.tag in self._functions:
                # What the function looks up goes into the call, as one more argument.
                out += [token, tokens[index], token, *keywords("," * (third != ")"))]
                index += 1
            elif (token.tag, after, third) == ("SET", "ROW", "=") and tag_at(
                tokens, index + 2
            ) in self.carrying:
                table = out[1 : name_at(out, 1, self._dialect)[1]]
                return [
                    *keywords("INSERT INTO"),
                    *table,
                    *keywords("SELECT"),
                    tokens[index + 2],
                    *keywords(".*"),
                ]
            elif token.tag == "VALUES" and after in self.carrying:
                return [*out, *keywords("SELECT"), tokens[index], *keywords(".*")]
            else:
                out.append(token)
                is_table = tag_at(out, len(out) - 2) in ("INTO", ".")
                if after == "(" and token.tag in self.carrying and self._dialect == "oracle" and not is_table:
                    index = closing(tokens, index) + 1
        return out

    def looking_up(self, tokens: list[Token]) -> Piece | None:
        """A function of the script's own whose expression reads a table, which its calls then do too."""
        if tokens[0].tag != "CREATE" or (name := first_of(tokens[:6], ("FUNCTION", "MACRO")) + 1) > 5:
            return None
        body = tokens[first_of(tokens, ("AS",)) + 1 :]
        if tag_at(tokens, name + 1) != "(" or tag_at(body, 0) != "(" or tokens[name - 2].tag == "TABLE":
            return None
        body = body[: closing(body, 0) + 1]
        items = typed_items(tokens[name + 2 : closing(tokens, name + 1)])
        parameters = {item[0].tag for item in items if item} - {""}
        body = [
            token._replace(kind="parameter", tag="")
            if token.tag in parameters and "." not in (tag_at(body, at - 1), tag_at(body, at + 1))
            else token
            for at, token in enumerate(body)
        ]
        if closing(body, 0) == len(body) or recovered(body, self._dialect) is None:
            return None
        self._functions.add(tokens[name].tag)
        return self._piece([tokens[name]], [*keywords("SELECT"), *body])

    def set_by_update(self, tokens: list[Token]) -> Iterator[Piece]:
        """T-SQL's `UPDATE t SET @a = x`."""
        if tokens[0].tag != "UPDATE" or self._dialect not in TSQL:
            return
        start, end = first_of(tokens, ("SET",)), first_of(tokens, ("FROM", "WHERE", "OUTPUT"))
        sources = tokens[first_of(tokens, ("FROM",)) :] or [*keywords("FROM"), *tokens[1:start]]
        for item in comma_separated(tokens[start + 1 : end]):
            if len(item) > 2 and item[0].kind == "variable":
                value = item[2:][first_of(item[2:], ("=",)) + 1 :] or item[2:]
                yield self._piece(item[:1], [*keywords("SELECT"), *value, *sources])

    def assignments(self, tokens: list[Token]) -> list[Piece] | None:
        """What a statement gives to variables, if that is all it does."""
        tag = tokens[0].tag
        if defines_routine(tokens[:16]) or tag in ("PROCEDURE", "FUNCTION"):
            return None
        self.declaring = self.declaring and tag not in _STATEMENTS
        declares = tag in ("DECLARE", "LET") or self.declaring
        rest = tokens[tag in ("DECLARE", "LET", "SET") :]
        if tag in ("DECLARE", "SET"):
            rest = rest[2 * (tag_at(rest, 0) == "OR") :]
            rest = rest[tag_at(rest, 0) in ("VAR", "VARIABLE") and tag_at(rest, 1) not in _ASSIGNS :]
        if tag == "DECLARE" and self._dialect not in TSQL:
            self.in_routine, self.declaring = True, self.has_declare_section
        if (cursor := first_of(rest, ("CURSOR",))) < min(len(rest), 5) and (declares or tag == "SET"):
            query = rest[first_of(rest, ("FOR", "IS"), cursor) + 1 :]
            return self._rows(rest[1:2] if cursor == 0 else rest[:1], query)
        if tag == "FORALL":
            self.declare(tokens[1:2])
        if tag == "OPEN" and (start := first_of(tokens, ("FOR",))) < len(tokens):
            return self._rows(tokens[1:2], tokens[start + 1 :])
        if tag in ("FOR", "FOREACH") and tokens[-1].tag in ("LOOP", "DO"):
            start = first_of(tokens, ("IN", "AS"))
            names = [token for token in tokens[1:start] if token.tag != ","]
            return [_emptied(names), *self._rows(names, tokens[start + 1 : -1])]
        if tag == "FETCH" and (into := first_of(tokens, ("INTO",))) < len(tokens):
            cursor_name = tokens[into - 1 - 2 * (tokens[into - 1].tag == "COLLECT")]
            names = _targets(tokens, into)[0]
            if cursor_name.text.upper() not in self.carrying:
                return self._rows(names, [])
            return [self._piece(names, [*keywords("SELECT ("), cursor_name, *keywords(").*")])]
        is_bare = self.in_routine and tokens[0].kind == "word" and tag not in _STATEMENTS
        if (
            declares
            or (tag == "SET" and self._is_variable(rest))
            or (is_bare and ":=" in (t.tag for t in tokens[1:6]))
            or (is_bare and tag in self._declared and "=" in (tag_at(tokens, 1), tag_at(tokens, 3)))
        ):
            return list(self._values(rest, declares))
        select = first_of(tokens, _STATEMENTS - {"WITH"}) if tag == "WITH" else 0
        if tag_at(tokens, select) == "SELECT" and (found := self._selected_into_variables(tokens[select:])):
            return [found._replace(tokens=tokens[:select] + found.tokens)]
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
        for item in filter(None, typed_items(tokens)):
            is_list = item[0].tag == "("
            names = [t for t in item[1 : closing(item, 0)] if t.tag != ","] if is_list else item[:1]
            self.declare(names)
            if len(item) == 1 and declares:
                waiting += names
                continue
            value = self.applied(item[first_of(item, _ASSIGNS) + 1 :])
            if tag_at(value, 0) in ("EXECUTE", "CALL") or tag_at(value, 1) in ("EXECUTE", "CALL"):
                yield self._piece(names, [])._replace(problem="it runs dynamic SQL")
            elif first_of(value, ("FROM",)) < len(value) or any(
                token.tag == "SELECT" or token.text.upper() in self.carrying for token in value
            ):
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


def typed_items(tokens: list[Token]) -> list[list[Token]]:
    """Like `comma_separated`, but a type such as `STRUCT<a INT64, b STRING>` stays in one item."""
    items: list[list[Token]] = []
    depth = 0
    for item in comma_separated(tokens):
        items += [[*items.pop(), *keywords(","), *item] if depth else item]
        for index, token in enumerate(item):
            opens = token.tag == "<" and tag_at(item, index - 1) in (
                "STRUCT",
                "ARRAY",
                "MAP",
                "RANGE",
                "TABLE",
            )
            depth = max(0, depth + opens - (token.tag == ">"))
    return items


def _emptied(names: Sequence[Token]) -> Piece:
    """Each loop and each trigger has a row of its own, whatever an earlier one of that name held."""
    return Piece("DECLARE", [], into=tuple(map(_name, names)), as_row=True)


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
