"""Lowers a statement as written; failing that rewritten, then repaired, then to its tables alone."""

from collections.abc import Iterator
from typing import NamedTuple

from governance_assets.sql.ir import Query, Table, Use, table_name
from governance_assets.sql.ir_storage import nodes_in
from governance_assets.sql.limits import excess
from governance_assets.sql.lowering.recovery import name_at, recovered
from governance_assets.sql.lowering.rewrites import plainer, readable, with_unknown_functions
from governance_assets.sql.lowering.statements import lower
from governance_assets.sql.lowering.table_arguments import with_tables_named
from governance_assets.sql.syntax import UNKNOWN, text_of, tree_of
from governance_assets.sql.tokens import RESERVED, TSQL, Token, first_of, tag_at, words
from governance_assets.sql.tsql_boundaries import begins_cte

# One dialect's grammar in sqlglot often has what another's lacks.
_OTHER_GRAMMARS = {"": ("snowflake", "postgres", "databricks", "tsql", "mysql", "bigquery", "duckdb")}
_ONLY_NAME_A_TABLE = frozenset({"CREATE", "ALTER", "DROP", "LOAD", "COPY", "TRUNCATE"})
_CUTS = words("WHERE AND OR GROUP ORDER HAVING LIMIT JOIN ON UNION QUALIFY WHEN , LEFT INNER")
_MAX_CUTS, _MAX_RETRIED_TOKENS = 4, 50_000
_CLOSE = Token("symbol", ")", ")", 0, 0)


class Lowered(NamedTuple):
    ir: Query | None
    problem: str | None = None


def best_ir(tokens: list[Token], dialect: str, pivot_values: bool = False) -> Lowered:
    if tokens[0].tag == "USE":
        return Lowered(_use(tokens, dialect))
    if beyond := excess(tokens):
        return Lowered(recovered(tokens, dialect), beyond)
    tokens = with_tables_named(tokens, dialect)
    for text, grammar in _variants(tokens, dialect, pivot_values):
        if (ir := _lowered(text, grammar, dialect, pivot_values)) is not None:
            if tokens[0].tag == "INSERT" and first_of(tokens, ("EXEC", "EXECUTE")) < len(tokens):
                return Lowered(ir, "its rows come from a procedure or from dynamic SQL")
            if tokens[-1].kind == "open":
                return Lowered(ir, "it ends inside a quote")
            return Lowered(ir, "a placeholder hides a name" if UNKNOWN in text else None)
    tables = recovered(tokens, dialect)
    if tables is not None and _only_names_a_table(tokens):
        return Lowered(tables)
    for repaired, problem in _repairs(tokens) if len(tokens) < _MAX_RETRIED_TOKENS else ():
        ir = _lowered(readable(text_of(repaired, dialect), dialect), dialect, dialect)
        if ir is not None and tables is not None and _tables_in(ir) >= _tables_in(tables):
            return Lowered(ir, problem)
    return Lowered(tables, "its syntax is not understood")


def _lowered(text: str, grammar: str, dialect: str, pivot_values: bool = False) -> Query | None:
    tree = tree_of(text, grammar)
    try:
        return None if tree is None else lower(tree, text, dialect, pivot_values)
    except Exception:  # sqlglot makes trees of any form out of broken SQL.
        return None


def _variants(tokens: list[Token], dialect: str, pivot_values: bool) -> Iterator[tuple[str, str]]:
    """Texts that mean the same as the statement, each with the grammar to try it in."""
    text = readable(text_of(tokens, dialect, pivot_values=pivot_values), dialect)
    yield text, dialect
    if len(tokens) > _MAX_RETRIED_TOKENS or _unclosed(tokens):
        return
    if (plain := plainer(text)) != text:
        yield plain, dialect
    if (lenient := with_unknown_functions(plain, dialect)) != plain:
        yield lenient, dialect
    for grammar in _OTHER_GRAMMARS.get(dialect, () if dialect in TSQL else ("", "snowflake", "databricks")):
        if grammar != dialect:
            yield plainer(readable(text_of(tokens, grammar, pivot_values=pivot_values), grammar)), grammar


def _repairs(tokens: list[Token]) -> Iterator[tuple[list[Token], str]]:
    """The statement less what may have broken it."""
    if tokens[0].tag == "WITH" and not begins_cte(tokens, 0):
        start = next((index for index, token in enumerate(tokens) if token.tag == "SELECT"), 0)
        yield tokens[start:], "the text before its SELECT is not SQL"
    kept = [t for i, t in enumerate(tokens) if t.kind != "template" or not _stands_for_clause(tokens, i)]
    if len(kept) < len(tokens):
        yield kept, "a placeholder hides a part of it"
    cuts = [len(kept), *(index for index in range(len(kept) - 1, 0, -1) if kept[index].tag in _CUTS)]
    for cut in cuts[:_MAX_CUTS]:
        yield kept[:cut] + [_CLOSE] * _unclosed(kept[:cut]), "its end is missing or not understood"


def _stands_for_clause(tokens: list[Token], index: int) -> bool:
    before = tokens[index - 1]
    return before.tag in (")", "END", "NULL") or (before.kind != "symbol" and before.tag not in RESERVED)


def _unclosed(tokens: list[Token]) -> int:
    return max(0, sum((token.tag == "(") - (token.tag == ")") for token in tokens))


def _only_names_a_table(tokens: list[Token]) -> bool:
    tags = {token.tag for token in tokens}
    whole = not _unclosed(tokens) and tokens[-1].kind != "open" and tokens[-1].tag not in ("AS", ",")
    return tokens[0].tag in _ONLY_NAME_A_TABLE and whole and tags.isdisjoint(("SELECT", "CLONE"))


def _tables_in(ir: Query) -> set[tuple[str, ...]]:
    return {table_name(node.parts).keys for node in nodes_in(ir) if isinstance(node, Table)}


def _use(tokens: list[Token], dialect: str) -> Use | None:
    kind = tag_at(tokens, 1) if len(tokens) > 2 and tag_at(tokens, 2) != "." else ""
    parts, _ = name_at(tokens, 2 if kind else 1, dialect)
    if kind not in ("", "DATABASE", "CATALOG", "SCHEMA") or not parts or UNKNOWN in parts:
        return None
    if len(parts) > 1:
        return Use(*parts[-2:])
    is_schema = kind == "SCHEMA" or (kind != "CATALOG" and dialect in ("databricks", "trino", "presto"))
    return Use(schema=parts[0]) if is_schema else Use(database=parts[0])
