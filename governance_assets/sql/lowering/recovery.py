"""The tables of a statement that does not parse, found by the words before them."""

from collections.abc import Sequence

from governance_assets.sql.ir import Fill, Names, Query, Select, Source, Star, Steps, Table, name_of
from governance_assets.sql.lowering.lowerer import table_of
from governance_assets.sql.relation import loose
from governance_assets.sql.syntax import UNKNOWN
from governance_assets.sql.tokens import TSQL, Token, closing, is_name, tag_at, unquoted, words

_ENDS_FROM = words(
    "WHERE GROUP ORDER HAVING LIMIT QUALIFY WINDOW UNION EXCEPT INTERSECT SELECT SET FOR WHEN VIEW"
)
_WRITING = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "UPSERT", "COPY", "TRUNCATE"})
_BEFORE_NAME = words(
    """INTO OVERWRITE TABLE FROM IF NOT EXISTS ONLY IGNORE LOW_PRIORITY DELAYED HIGH_PRIORITY QUICK
    LATERAL"""
)
_NOT_TABLES = frozenset({"stdin", "stdout", "outfile", "dumpfile", "directory", "local", "unnest"})
_TEMPORARY = frozenset({"TEMP", "TEMPORARY", "VOLATILE"})


def recovered(tokens: Sequence[Token], dialect: str) -> Query | None:
    """IR that reads and writes the same tables, and knows none of their columns."""
    reads: list[Names] = []
    writes: list[Names] = []
    aliases: dict[str, Names] = {}
    # For each open parenthesis: has a statement begun in it, and is its FROM list still running?
    frames = [[True, False]]
    index = 0
    while index < len(tokens):
        tag, before, frame = tokens[index].tag, tag_at(tokens, index - 1), frames[-1]
        index += 1
        found = None
        if before == ".":
            continue
        if tag == "(":
            opens_join = frame[1] and before in ("FROM", "JOIN", "(")
            frames.append([opens_join, opens_join])
            found = reads if opens_join else None
        elif tag == ")":
            frames = frames[:-1] or [[True, False]]
        elif _names_target(tokens, index - 1, first=not writes):
            frame[:], found = [True, False], writes
        elif tag in _ENDS_FROM:
            frame[:] = [frame[0] or tag == "SELECT", False]
        elif _names_source(tokens, index - 1, frame):
            frame[1], found = True, reads
        if found is not None:
            while tag_at(tokens, index) in _BEFORE_NAME and (found is writes or tokens[index].tag == "ONLY"):
                index += 1
            index += tag_at(tokens, index) == "STREAM" and bool(name_at(tokens, index + 1, dialect)[0])
            parts, index = name_at(tokens, index, dialect)
            is_call = (
                found is reads and tag_at(tokens, index) == "(" and tag_at(tokens, index + 1) != "NOLOCK"
            )
            if parts and not is_call and loose(parts[0]) not in _NOT_TABLES:
                alias = index + (tag_at(tokens, index) == "AS")
                if found is reads and alias < len(tokens) and is_name(tokens[alias]):
                    aliases[unquoted(tokens[alias]).lower()] = parts
                found.append(parts)
    ctes = _cte_names(tokens)
    writes = [aliases.get(loose(parts[0]), parts) if len(parts) == 1 else parts for parts in writes]
    sources, targets = (_tables(names, ctes, dialect) for names in (reads, writes))
    rows = Select((Star(filtered=True),), tuple(map(Source, sources)))
    if not targets:
        return rows if sources else None
    mode = "touch" if tokens[0].tag in ("ALTER", "DELETE", "DROP", "TRUNCATE") else "insert"
    if tokens[0].tag == "CREATE":
        mode = "temporary" if any(token.tag in _TEMPORARY for token in tokens[:6]) else "create"
    return Steps(tuple(Fill(target, rows if sources else None, mode=mode) for target in targets))


def name_at(tokens: Sequence[Token], index: int, dialect: str) -> tuple[Names, int]:
    """The dotted name that begins at `index`, and where it ends."""
    parts: list[str] = []
    while index < len(tokens):
        token = tokens[index]
        if token.tag == "." and parts:
            parts.append("dbo" if dialect in TSQL or not dialect else "public")
            index += 1
            continue
        if token.kind in ("template", "parameter"):
            parts.append(UNKNOWN)
        elif is_name(token) or token.kind == "variable" or (parts and token.kind == "word"):
            quoted, text = token.kind == "quoted", unquoted(token)
            spellings = text.split(".") if dialect == "bigquery" else [text]
            parts += [name_of(part, quoted=quoted, dialect=dialect, of_table=True) for part in spellings]
        else:
            return (), index
        if tag_at(tokens, index + 1) != ".":
            return tuple(parts), index + 1
        index += 2
    return (), index


def _names_target(tokens: Sequence[Token], index: int, *, first: bool) -> bool:
    tag, before = tokens[index].tag, tag_at(tokens, index - 1)
    if tag in ("TABLE", "VIEW"):
        return first and tokens[0].tag in ("CREATE", "ALTER", "DROP", "LOAD")
    if tag in ("REPLACE", "COPY", "TRUNCATE", "UPSERT"):
        return index == 0
    if tag in _WRITING:
        return before not in ("THEN", "FOR", "ON", "DO", "KEY") and tag_at(tokens, index + 1) != "("
    return tag == "INTO"


def _names_source(tokens: Sequence[Token], index: int, frame: list[bool]) -> bool:
    tag, verb = tokens[index].tag, tokens[0].tag
    if tag == "FROM":
        return frame[0] and tag_at(tokens, index - 1) != "DISTINCT"
    if tag == "USING":
        return verb in ("MERGE", "DELETE", "WITH") and tag_at(tokens, index + 1) != "("
    return tag == "JOIN" or (tag == "," and frame[1]) or (tag == "CLONE" and verb == "CREATE")


def _cte_names(tokens: Sequence[Token]) -> set[str]:
    names = set()
    for index, token in enumerate(tokens):
        if is_name(token) and (not index or tokens[index - 1].tag in ("WITH", "RECURSIVE", ",", ")")):
            after = index + 1
            if tag_at(tokens, after) == "(":
                after += closing(tokens[after : after + 500], 0) + 1
            body = tag_at(tokens, after + 1) in ("(", "MATERIALIZED", "NOT")
            if tag_at(tokens, after) == "AS" and body:
                names.add(unquoted(token).lower())
    return names


def _tables(names: list[Names], ctes: set[str], dialect: str) -> list[Table]:
    real = (parts for parts in dict.fromkeys(names) if len(parts) > 1 or loose(parts[0]) not in ctes)
    return [table for parts in real if (table := table_of(parts, dialect))]
