"""A lexer that accepts any text. sqlglot's own raises on the broken statements that logs hold."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

Kind = Literal["word", "quoted", "string", "number", "parameter", "template", "variable", "symbol", "open"]

TSQL = frozenset({"tsql", "fabric"})
MYSQL = frozenset({"mysql", "doris", "starrocks", "singlestore"})
SPARK = frozenset({"spark", "spark2", "databricks", "hive"})
DOUBLE_QUOTES_STRINGS = MYSQL | SPARK | {"bigquery"}
_BACKSLASH_ESCAPES = DOUBLE_QUOTES_STRINGS | {"snowflake", "redshift", "clickhouse"}
_FLAT_COMMENTS = MYSQL | {"bigquery", "snowflake", "sqlite", "oracle"}
_HASH_IN_NAMES = TSQL | {"oracle", "teradata", "redshift"}
_COMMENT_MARK = re.compile(r"/\*|\*/")
# What word processors and other keyboards put in place of ' and ".
_TYPOGRAPHIC = (
    "\u2018\u2019\u201a\u201b\u2032\u2039\u203a\u00b4\uff07",
    "\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb\uff02\u300c\u300d",
)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


RESERVED = words(
    """ALL ALTER AND ANY APPLY AS ASC BEGIN BETWEEN BY CASE CAST CREATE CROSS DECLARE DELETE DESC DISTINCT
    DROP ELSE END ESCAPE EXCEPT EXISTS FETCH FOR FROM FULL GRANT GROUP HAVING IF ILIKE IN INNER INSERT
    INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT MATCHED MERGE NATURAL NOT NULL OFFSET ON OR
    ORDER OUTER OVER OVERWRITE PARTITION PIVOT QUALIFY RECURSIVE RETURNING RIGHT SELECT SET TABLE THEN TO
    TOP TRUNCATE UNION UNPIVOT UPDATE USING VALUES VIEW WHEN WHERE WITH"""
)
BEFORE_TABLE = frozenset({"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "USING", "MERGE", "VIEW", "INSERT"})
# An apostrophe inside a word, as in 'O'Brien', was not escaped: what follows is still the value.
_APOSTROPHE = rf"(?<=[\w\\])'(?=\w)(?!(?:{'|'.join(sorted(RESERVED))}|DAY|MONTH|YEAR|HOUR|COLLATE)\b)"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": ""}
# Where a sign is also an operator, it is one if a single operand follows it.
_AFTER_OPERAND = rf"[-,);+*/<>=:#\r\n]|\Z|(?:{'|'.join(sorted(RESERVED))})\b"
_NO_OPERAND = rf'(?![ \t]*+(?:\(|-?[\w."]++(?:\(|[ \t]*+(?:{_AFTER_OPERAND}))))'
_TEMPLATE = (
    r"\#\#\w+(?:[:?](?:[^#\n]|\#(?!\#)){0,500}+)?\#\#|\{\{(?:[^{}]|\{[^{}]*+\})*+\}\}|[$#]\{[^{}]*+\}|\{\w*\}"
)


class Token(NamedTuple):
    kind: Kind
    """`open` is a quote that nothing closes, with all the text after it."""
    text: str
    tag: str
    """What to compare: a word in upper case, a symbol as it is, and nothing for the rest."""
    start: int
    end: int


def scan(text: str, dialect: str, start: int = 0, *, slashes_delimit: bool = False) -> Iterator[Token]:
    """The tokens from `start` on, without comments. Those of other dialects count, since people type them."""
    pattern, new = _pattern(dialect, slashes_delimit), tuple.__new__
    while True:
        for match in pattern.finditer(text, start):
            kind = match.lastgroup
            if kind is None:
                return
            found = match[kind]
            if kind == "comment":
                if found.startswith("/*") and "/*" in found[2:]:
                    # Where comments do not nest, a stray end shows that the writer thought they do.
                    after = _COMMENT_MARK.search(text, match.end())
                    if dialect not in _FLAT_COMMENTS or (after and after[0] == "*/"):
                        start = _end_of_nested_comment(text, match.start(kind))
                        break
                continue
            tag = found.upper() if kind == "word" else found if kind == "symbol" else ""
            end = match.end()
            yield new(Token, (kind, found, tag, end - len(found), end))
        else:
            return


def tag_at(tokens: Sequence[Token], index: int) -> str:
    return tokens[index].tag if 0 <= index < len(tokens) else ""


def closing(tokens: Sequence[Token], index: int) -> int:
    """Where the parenthesis at `index` closes, or the number of tokens if it never does."""
    depth = 0
    for position in range(index, len(tokens)):
        tag = tokens[position].tag
        depth += (tag == "(") - (tag == ")")
        if not depth:
            return position
    return len(tokens)


def outermost(tokens: Sequence[Token], start: int = 0) -> Iterator[int]:
    """The indexes from `start` on that are in no brackets and no CASE. Each opening one counts."""
    depth = 0
    for index in range(start, len(tokens)):
        tag = tokens[index].tag
        if depth and tag in (")", "]", "}", "END"):
            depth -= 1
        else:
            if not depth:
                yield index
            depth += tag in ("(", "[", "{", "CASE")


def first_of(tokens: Sequence[Token], tags: Container[str], start: int = 0) -> int:
    """Where the first of these stands outside brackets, or the number of tokens."""
    return next((index for index in outermost(tokens, start) if tokens[index].tag in tags), len(tokens))


def comma_separated(tokens: list[Token]) -> list[list[Token]]:
    cuts = [-1, *(index for index in outermost(tokens) if tokens[index].tag == ","), len(tokens)]
    return [tokens[start + 1 : end] for start, end in pairwise(cuts)]


@cache
def keywords(text: str) -> list[Token]:
    """Tokens to put among a statement's own. Do not change the list."""
    return [token._replace(start=-1, end=-2) for token in scan(text, "")]


def string_value(token: Token, dialect: str) -> str:
    text = token.text
    if text.startswith("$"):
        return text[(mark := text.index("$", 1) + 1) : -mark]
    quote = text[-1]
    if not text[0].isascii() or quote not in "'\"`":
        return text[1:-1]
    prefix, _, body = text[:-1].partition(quote)
    if prefix.lower().endswith("q"):
        return body[1:-1]
    if dialect == "bigquery" and body.startswith(quote * 2):
        body = body[2:-2]
    if prefix.lower() == "e" or (dialect in _BACKSLASH_ESCAPES and "r" not in prefix.lower()):
        return re.sub(rf"\\(.)|{quote}{quote}", lambda m: _ESCAPES.get(m[1], m[1] or quote), body)
    return body.replace(quote * 2, quote)


def is_name(token: Token) -> bool:
    return token.kind == "quoted" or (token.kind == "word" and token.tag not in RESERVED)


def unquoted(token: Token) -> str:
    if token.kind not in ("quoted", "string"):
        return token.text
    quote = token.text[-1]
    return token.text[1:-1].replace(quote * 2, quote)


def _end_of_nested_comment(text: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(text)


@cache
def _pattern(dialect: str, slashes_delimit: bool) -> re.Pattern[str]:
    to_end_of_line = ["--", "[\u2013\u2014]"]
    if not slashes_delimit:
        to_end_of_line.append({"duckdb": "//" + _NO_OPERAND, "": r"//(?![ \t]*[\d(])"}.get(dialect, "//"))
    if dialect in ("postgres", "redshift"):
        to_end_of_line.append(r"\#+[ \t]" + _NO_OPERAND)
    if dialect in TSQL or dialect in ("", "duckdb"):
        to_end_of_line.append(r"\#+[ \t]")
    if dialect not in TSQL and dialect not in ("", "redshift"):
        operators = r"(?![->\d \t])" * (dialect in ("postgres", "duckdb"))
        to_end_of_line.append(rf"(?!{_TEMPLATE})\#{operators}")
    comments = [rf"(?:{'|'.join(to_end_of_line)})[^\n\r]*", r"/\*.*?(?:\*/|\Z)"]
    comments += [r"\{%.*?(?:%\}|\Z)", r"\{\#.*?(?:\#\}|\Z)"]

    escaped = rf"'(?:[^'\\]++|\\.|''|{_APOSTROPHE})*+'"
    plain = rf"'(?:[^']++|''|{_APOSTROPHE})*+'"
    prefix = r"(?:[nbxr]|br|rb|u&|_utf8\w*|_latin1|_binary)?"
    strings = ["e" + escaped, prefix + (escaped if dialect in _BACKSLASH_ESCAPES else plain)]
    for marks, straight in zip(_TYPOGRAPHIC, "'\"", strict=True):
        ends = marks + straight
        strings.append(rf"[{marks}](?:[^{ends}]++|[{ends}]{{2}}|(?<=\w)[{ends}](?=\w))*+[{ends}]")
    unclosed = [rf"['\"`{''.join(_TYPOGRAPHIC)}].*", r"\{\{.*", r"\$\{.*", r"\#\#\w+[:?].*"]
    quoted = [r"`(?:[^`]++|``)*+`"]
    if dialect in DOUBLE_QUOTES_STRINGS:
        strings.append(prefix + r'"(?:[^"\\]++|\\.|"")*+"')
    else:
        quoted.append(r'"(?:[^"]++|"")*+"')
    if dialect == "bigquery":
        strings.insert(0, prefix + r"""(?:'{3}.*?(?:'{3}|\Z)|"{3}.*?(?:"{3}|\Z))""")
    else:
        strings.insert(0, r'"{3}[^"].*?"{3}')
    pairs = (r"\[.*?\]", r"\{.*?\}", r"\(.*?\)", r"<.*?>", r"(?P<q>[!\#|~^/]).*?(?P=q)")
    strings.insert(0, rf"n?q'(?:(?:{'|'.join(pairs)})'|[\[{{(<!\#|~^/].*)")
    strings.append(r"\$(?P<dollar>(?:[^\W\d]\w*)?)\$.*?\$(?P=dollar)\$")
    unclosed.append(r"\$(?:[^\W\d]\w*)?\$.*")
    if dialect in TSQL or dialect == "sqlite":
        quoted.append(r"\[(?:[^\]]++|\]\])*+\]")
        unclosed.append(r"\[.*")
    elif dialect in ("redshift", ""):
        quoted.append(r"(?<![\w)\]])\[[^\W\d][\w ]*+\]")

    rest = r"(?:[\w$]++|\#(?!\#))*+" if dialect in _HASH_IN_NAMES else r"[\w$]*+"
    # In Oracle, a table of another database has its link's name after its own.
    names = [rf"[^\W\d]{rest}" + r"(?:@\w++(?:\.\w++)*+)?" * (dialect == "oracle")]
    if dialect in TSQL or dialect in ("redshift", ""):
        names = [rf"\#{{0,2}}[^\W\d]{rest}", r"\#{1,2}\w++"]
    variables = [r"@@?[\w$]++"]
    parameters = [r"\?\d*", r"(?<![\w)])%(?:\(\w+\))?[sd]\b", r"""(?<![\w)\]"'`:]):\w+"""]
    if dialect == "snowflake":
        variables = [r"@[^\s,;()]+", r"\$\w+"]
        names.append(r"\$\d++")
    else:
        parameters.append(r"\$\d+(?:\.\d+)?" if dialect in TSQL else r"\$\w+")
    number = r"0x[0-9a-f]*+|(?:\d[\d_]*+(?:\.\d*+)?|(?<![\w)\]`\"])\.\d++)(?:e[-+]?\d++)?"
    if dialect in SPARK:
        number = rf"(?:{number})(?:(?:bd|[lsydf])\b)?"
    # A name may open with a digit. Where `1FROM` is two words, an underscore or a qualifier must show it.
    leading_digit = [r"\d[\d_]*+(?<=_)[a-z]\w*+", r"(?<=[\w`\"\]]\.)\d[\d_]*+[a-z]\w*+"]
    if dialect in SPARK or dialect in MYSQL or dialect in ("bigquery", "clickhouse"):
        leading_digit.append(r"(?!0[xb]|\d+(?:e\d|bd\b))\d++[a-z]\w++")
    if dialect in SPARK or dialect in MYSQL:
        leading_digit.append(r"\d++_\w*+")
    if dialect == "bigquery":
        leading_digit.append(r"(?<=[\w`]\.)\d\w*+")
    number = rf"(?=[\d.])(?!{'|'.join(leading_digit)})(?:{number})"
    names += leading_digit
    kinds = {
        "comment": comments,
        "template": [rf"\w*+(?:(?:{_TEMPLATE})\w*+)++"],
        "string": strings,
        "quoted": quoted,
        "open": unclosed,
        "number": [number],
        "word": names,
        "variable": variables,
        "parameter": parameters,
        "symbol": [r"<=>|->>|\#>>|!~\*|[-+*/<>!:|&^]=|<>|::|\|\||\|>|->|=>|\#>|@>|<@|&&|!~|~\*|==|\S"],
    }
    groups = "|".join(f"(?P<{kind}>{'|'.join(patterns)})" for kind, patterns in kinds.items())
    return re.compile(rf"[\s\ufeff\u200b]*+(?:{groups}|\Z)", re.DOTALL | re.IGNORECASE)
