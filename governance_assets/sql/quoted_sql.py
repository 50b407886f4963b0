"""Strings and templates that stand for a name or a query are SQL, not values. This unquotes them.

What comes out is redacted like all other SQL. A string that stays one, in a place where another would not,
is replaced by a copy: `skeletons` then knows that its text matters.
"""

import re
from collections.abc import Iterator

from governance_assets.sql.names import TableName
from governance_assets.sql.tokens import (
    BEFORE_TABLE,
    TSQL,
    Token,
    closing,
    comma_separated,
    first_of,
    is_name,
    keywords,
    outermost,
    scan,
    string_value,
    tag_at,
    words,
)
from governance_assets.sql.tsql_boundaries import defines_routine

TAKE_QUERY = words(
    """EXTERNAL_QUERY OPENQUERY OPENROWSET DBLINK QUERY TO_QUERY POSTGRES_QUERY MYSQL_QUERY SQLITE_QUERY
    CROSSTAB"""
)
TAKE_TABLE = {
    **dict.fromkeys(("TABLE_CHANGES", "QUERY_TABLE", "DICTIONARY"), (0,)),
    **dict.fromkeys(("REMOTE", "REMOTESECURE", "CLUSTER", "CLUSTERALLREPLICAS"), (1, 2)),
}
"""The arguments that name the table. Later ones may be a user and a password."""
LOOKS_UP = re.compile(r"(?:DICTGET|JOINGET)\w*|DICTHAS|DICTISIN")
TAKE_NO_ATTRIBUTE = words("DICTHAS DICTISIN DICTGETHIERARCHY DICTGETCHILDREN DICTGETDESCENDANTS")
_CALLS = words("UNLOAD IDENTIFIER TABLE COLUMNS NAMED_STRUCT GETVARIABLE") | {*TAKE_QUERY, *TAKE_TABLE}
_MATCHES = frozenset({"LIKE", "ILIKE", "GLOB", "SIMILAR"})
_SIGNS = _CALLS | _MATCHES | {"EXEC", "EXECUTE", "PREPARE", "SP_RENAME", "SP_EXECUTESQL", "EXCEPT", "{"}
_BEGINS_QUERY = frozenset({"SELECT", "WITH"})
_BEGINS_BODY = _BEGINS_QUERY | words("BEGIN DECLARE INSERT UPDATE DELETE MERGE CREATE ALTER DROP TRUNCATE")
_BEFORE_PATH = BEFORE_TABLE | {"EXISTS", "CLONE", "COPY", "LIKE"}
_ENDS_TEXT = words("; USING INTO , ) AT END LOOP")
_NAME = re.compile(r"""(?:(?:(?!\d+\b)\w[\w$]*+|"[\w ]+"|`[\w -]+`|\[[\w ]+\])\.?){1,5}""")
_DBT_NAME = re.compile(r"""\{\{\s*(?:ref\(|source\(\s*['"](\w+)['"]\s*,)\s*['"](\w+)['"]\s*\)\s*\}\}""")
_LEGACY_NAME = re.compile(r"\[((?:[\w.-]+:)?\w+\.[\w$@-]+)\]")
_MAY_HIDE_SQL = words("string template parameter")
_MOST_LEVELS = 4


def with_sql_revealed(tokens: list[Token], dialect: str, levels: int = _MOST_LEVELS) -> list[Token]:
    tokens = _up_to_stray_quote(tokens)
    if dialect == "bigquery":
        tokens = list(_with_whole_paths(tokens))
    if not levels or not any(t.kind in _MAY_HIDE_SQL or t.tag == "SP_RENAME" for t in tokens):
        return tokens
    return _Revealer(tokens, dialect, levels).run()


class _Revealer:
    def __init__(self, tokens: list[Token], dialect: str, levels: int) -> None:
        self._tokens, self._dialect, self._levels = tokens, dialect, levels
        self._out: list[Token] = []
        self._in_routine = False

    def run(self) -> list[Token]:
        tokens, out, index = self._tokens, self._out, 0
        looks_up = self._dialect == "clickhouse"
        while index < len(tokens):
            token = tokens[index]
            kind, tag = token.kind, token.tag
            if (tag in _SIGNS or (looks_up and LOOKS_UP.fullmatch(tag))) and (end := self._form(index)):
                index = end
                continue
            if tag in ("CREATE", ";"):
                self._in_routine = defines_routine(tokens[index : index + 16])
            if kind == "string" and self._is_body(index):
                out += [*body, *keywords(";")] if (body := self._sql(token, _BEGINS_BODY)) else [_copy(token)]
            elif kind == "template" and (name := _DBT_NAME.fullmatch(token.text)):
                out += scan(".".join(filter(None, name.groups())), self._dialect)
            elif (
                kind == "parameter"
                and token.text.upper() in (":NEW", ":OLD")
                and tag_at(tokens, index + 1) == "."
            ):
                out += keywords(token.text[1:])
            else:
                out.append(token)
            index += 1
        return out

    def _is_body(self, index: int) -> bool:
        before = tag_at(self._tokens, index - 1)
        if self._tokens[index].text[0] == "$":
            return before in ("AS", "DO", "PLPGSQL")
        return before == "DO" or (before == "AS" and self._in_routine)

    def _form(self, index: int) -> int:
        """Writes out a form that begins here, and returns where it ends. It is 0 if there is none."""
        tokens, tag = self._tokens, self._tokens[index].tag
        if tag in ("EXEC", "EXECUTE", "SP_EXECUTESQL", "PREPARE"):
            return self._dynamic(index)
        if tag == "SP_RENAME":
            return self._rename(index)
        if tag in _MATCHES:
            at = index + 1 + (tag == "SIMILAR")
            if tag_at(tokens, index - 1 - (tag_at(tokens, index - 1) == "NOT")) != "*" or not self._is_string(
                at
            ):
                return 0
            self._out += [*tokens[index:at], self._as_name(tokens[at])]
            return at + 1
        if tag == "EXCEPT":
            return self._all_but(index) if self._dialect == "clickhouse" else 0
        if tag == "{":
            return (
                self._struct(index) if self._dialect == "duckdb" and tag_at(tokens, index - 1) != "MAP" else 0
            )
        return self._call(index) if tag_at(tokens, index + 1) == "(" else 0

    def _all_but(self, index: int) -> int:
        """ClickHouse's `* EXCEPT ('pattern')`."""
        is_bracketed = tag_at(self._tokens, index + 1) == "("
        if tag_at(self._tokens, index - 1) != "*" or not self._is_string(at := index + 1 + is_bracketed):
            return 0
        pattern = f".*(?:{string_value(self._tokens[at], self._dialect)}).*"
        self._out += [*keywords("NOT SIMILAR TO"), self._as_name(self._tokens[at], pattern)]
        return at + 1 + is_bracketed

    def _listed(self, function: str, tokens: list[Token]) -> list[Token]:
        """DuckDB's lists of tables and of columns, and its `COLUMNS(c -> c LIKE 'a%')`."""
        tags, strings = [token.tag for token in tokens], [t for t in tokens if t.kind == "string"]
        if tags[:1] == ["["] and strings and len(tokens) == 2 * len(strings) + 1:
            if function == "QUERY_TABLE":
                return [part for t in tokens for part in (self._name(t) if t.kind == "string" else [t])]
            names = "|".join(re.escape(string_value(one, self._dialect)) for one in strings)
            return [self._as_name(strings[0], f"(?i)^(?:{names})$")]
        test = tokens[4:] if tags[:1] == ["LAMBDA"] else tokens[3:] if tags[1:2] == ["->"] else []
        if function == "COLUMNS" and len(test) in (2, 3) and test[-2].tag in _MATCHES and strings:
            return [*keywords("*"), *test[:-1], self._as_name(test[-1])]
        return []

    def _call(self, index: int) -> int:
        tokens, tag = self._tokens, self._tokens[index].tag
        if (end := closing(tokens, index + 1)) == len(tokens):
            return 0
        arguments = comma_separated(tokens[index + 2 : end])
        if tag in ("IDENTIFIER", "TABLE"):
            if end != index + 3 or not self._is_string(index + 2):
                return 0
            name = self._name(tokens[index + 2])
            self._out += (
                name if name[0].kind != "string" else [*tokens[index : index + 2], *name, tokens[end]]
            )
            return end + 1
        self._out += tokens[index : index + 2]
        for position, argument in enumerate(arguments):
            self._out += keywords(",") if position else ()
            if tag in TAKE_TABLE and position == 2 and len(self._out) > 2 and self._out[-3].tag == ".":
                # The argument before it was the whole name, so this one is a user.
                self._out += argument
            else:
                self._out += self._argument(tag, position, argument)
        self._out.append(tokens[end])
        return end + 1

    def _argument(self, function: str, position: int, tokens: list[Token]) -> list[Token]:
        if LOOKS_UP.fullmatch(function) and position <= (function not in TAKE_NO_ATTRIBUTE):
            return [part for t in tokens for part in (self._name(t) if t.kind == "string" else [t])]
        if function in ("COLUMNS", "QUERY_TABLE") and (listed := self._listed(function, tokens)):
            return listed
        is_named = len(tokens) == 3 and tokens[1].tag == "=>"
        if not (tokens and tokens[-1].kind == "string" and (len(tokens) == 1 or is_named)):
            return with_sql_revealed(tokens, self._dialect, self._levels - 1)
        *label, text = tokens
        if function == "UNLOAD":
            return self._sql(text, _BEGINS_QUERY | {"("}) or [_copy(text)]
        if function in TAKE_QUERY:
            # The other database's dialect is not known.
            query = self._sql(text, _BEGINS_QUERY, "" if function == "EXTERNAL_QUERY" else self._dialect)
            query = [token for token in query if token.tag != ";"]
            return [*label, *keywords("("), *query, *keywords(")")] if query else [*label, _copy(text)]
        if function == "COLUMNS":
            return [self._as_name(text)]
        if function == "NAMED_STRUCT":
            return tokens if position % 2 else self._key(text)
        is_a_name = position in TAKE_TABLE.get(function, ()) or tag_at(label, 0) == "TABLE_NAME"
        return [*label, *self._name(text)] if is_a_name or function == "GETVARIABLE" else tokens

    def _struct(self, index: int) -> int:
        """DuckDB's `{'town': city}`."""
        tokens = self._tokens
        end = next((at for at in outermost(tokens, index + 1) if tokens[at].tag == "}"), 0)
        if end:
            self._out.append(tokens[index])
            for position, item in enumerate(comma_separated(tokens[index + 1 : end])):
                self._out += keywords(",") if position else ()
                if item and item[0].kind == "string":
                    self._out += self._key(item.pop(0))
                self._out += with_sql_revealed(item, self._dialect, self._levels - 1)
        return end

    def _rename(self, index: int) -> int:
        """sp_rename's arguments, by position or by name."""
        tokens, at = self._tokens, index + 1
        self._out.append(tokens[index])
        while at < len(tokens) and (
            tokens[at].kind in ("string", "quoted", "variable") or tokens[at].tag in (",", "=")
        ):
            token, at = tokens[at], at + 1
            if token.kind != "string" and token.text[0] != '"':
                self._out.append(token)
            elif (name := self._name(token))[0].kind in ("word", "quoted") and name != [token]:
                self._out += name
            else:
                parts = TableName.parse(string_value(token, self._dialect)).parts
                dotted = [t for part in parts for t in (*keywords("."), self._as_name(token, part))]
                self._out += dotted[1:] or name
        return at

    def _dynamic(self, index: int) -> int:
        """`EXECUTE IMMEDIATE <its SQL>;`, and then `EXECUTE ?` if the strings are not all that it runs."""
        tokens, start = self._tokens, index + 1
        if tokens[index].tag == "PREPARE":
            start += 2 * (tag_at(tokens, start + 1) == "FROM")
        start += tag_at(tokens, start) == "IMMEDIATE"
        start += 2 * (tag_at(tokens, start + 1) == "=")
        opened = tag_at(tokens, start) == "(" or (tag_at(tokens, start), tag_at(tokens, start + 1)) == (
            "FORMAT",
            "(",
        )
        formatted = opened and tokens[start].tag == "FORMAT"
        start += opened + formatted
        if not self._is_string(start):
            return 0
        end = start + 1
        if opened or tag_at(tokens, end) in ("||", "+"):
            end = first_of(tokens, _ENDS_TEXT, start)
        parts = [tokens[at] for at in outermost(tokens[:end], start) if tokens[at].tag not in ("||", "+")]
        text = "".join(string_value(t, self._dialect) if t.kind == "string" else "{{}}" for t in parts)
        text = re.sub(r"(?:\{\{\}\})+" + r"|%[sILdtT]" * formatted, "{{}}", text)
        body = with_sql_revealed(list(scan(text, self._dialect)), self._dialect, self._levels - 1)
        if tag_at(body, 0) not in _BEGINS_BODY:
            self._out += map(_copy, tokens[index:end])
            return end
        while tag_at(self._out, len(self._out) - 1) in ("EXEC", "EXECUTE", "SYS", "DBO", "."):
            self._out.pop()
        end = closing(tokens, start - 1) + 1 if opened else end
        if tag_at(tokens, end) == "INTO" and body[0].tag in _BEGINS_QUERY:
            into, end = end, first_of(tokens, (";", "USING"), end)
            body = [*(token for token in body if token.tag != ";"), *tokens[into:end]]
        self._out += [*keywords("EXECUTE IMMEDIATE"), *body, *keywords(";")]
        if formatted or any(part.kind != "string" for part in parts):
            self._out += keywords("EXECUTE ? ;")
        if tag_at(tokens, end) in ("USING", "INTO", ","):
            self._out += keywords("EXECUTE" if self._dialect in TSQL else "EXECUTE WITH")
        return end

    def _is_string(self, index: int) -> bool:
        return index < len(self._tokens) and self._tokens[index].kind == "string"

    def _sql(self, token: Token, verbs: frozenset[str], dialect: str | None = None) -> list[Token]:
        dialect = self._dialect if dialect is None else dialect
        inner = list(scan(string_value(token, self._dialect), dialect))
        return with_sql_revealed(inner, dialect, self._levels - 1) if tag_at(inner, 0) in verbs else []

    def _name(self, token: Token) -> list[Token]:
        text = string_value(token, self._dialect)
        return (
            list(scan(text, self._dialect)) if len(text) < 300 and _NAME.fullmatch(text) else [_copy(token)]
        )

    def _key(self, token: Token) -> list[Token]:
        return [self._as_name(token) if string_value(token, self._dialect).isidentifier() else _copy(token)]

    def _as_name(self, token: Token, text: str = "") -> Token:
        quote = "`" if self._dialect in ("spark", "databricks", "hive", "bigquery", "mysql") else '"'
        name = (text or string_value(token, self._dialect)).replace(quote, quote * 2)
        return token._replace(kind="quoted", text=quote + name + quote) if name else _copy(token)


def _copy(token: Token) -> Token:
    return token._replace()


def _up_to_stray_quote(tokens: list[Token]) -> list[Token]:
    """An unclosed quote may mean that an earlier one was stray, and turned values inside out."""
    if tokens and tokens[-1].kind == "open":
        for index, token in enumerate(tokens[:-1]):
            after = tokens[index + 1]
            glued = token.end == after.start and after.tag not in (",", ")", "]", ";", "::", "||", "+", ".")
            stray = glued or (token.kind == "string" and (is_name(after) or after.kind == "number"))
            if token.kind in ("string", "quoted") and token.text[-1] == tokens[-1].text[0] and stray:
                return [*tokens[:index], token._replace(kind="open")]
    return tokens


def _with_whole_paths(tokens: list[Token]) -> Iterator[Token]:
    """BigQuery's `my-project.logs.days_*` needs no quotes, and legacy SQL writes `[project:logs.days]`."""
    index = 0
    while index < len(tokens):
        token, start = tokens[index], index
        index += 1
        if token.kind != "word" and token.tag != "[":
            yield token
            continue
        before = tag_at(tokens, start - 1)
        is_listed = before == "," and (token.tag == "[" or tag_at(tokens, index) == "-")
        if before in _BEFORE_PATH or is_listed:
            while index < len(tokens) and _continues(tokens[index - 1], tokens[index], token.tag == "["):
                index += 1
        text = "".join(part.text for part in tokens[start:index])
        if (legacy := _LEGACY_NAME.fullmatch(text)) and (":" in text or not is_listed):
            yield Token("quoted", f"`{legacy[1].replace(':', '.')}`", "", token.start, tokens[index - 1].end)
        elif token.kind == "word" and text.count(".") > is_listed and ("-" in text or "*" in text):
            yield Token("quoted", f"`{text}`", "", token.start, tokens[index - 1].end)
        else:
            yield from tokens[start:index]


def _continues(before: Token, token: Token, in_brackets: bool) -> bool:
    if token.start != before.end or before.tag == "]":
        return False
    is_part = token.kind in ("word", "number") or token.tag in ("-", ".", "*")
    return is_part or (in_brackets and (token.tag in (":", "]") or token.kind in ("variable", "parameter")))
