"""What can be told from the text of a Cypher query, without a server."""

import re

from rapidfuzz.distance import OSA

from governance_assets.graph.schema import MANAGER

_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_WORD = r"(?<![\w.$:])"
_NAME = r"(?:`[^`]+`|\w+)"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CLAUSES = ("MATCH", "OPTIONAL", "WHERE", "WITH", "UNWIND", "RETURN", "ORDER", "LIMIT", "UNION")
# At the start, and after a bracket, a string or a property, only a keyword can be the next word.
_KEYWORD = re.compile(r"(?:\A|[)\]}']|[^\W\d]\.\w+\s)\s*([A-Za-z]+)\b")


def _masked(query: str) -> str:
    """The same length as the query, with strings and comments blanked, and quoted names made plain."""

    def mask(match: re.Match[str]) -> str:
        return ("_" if match[0][0] == "`" else " " if match[0][0] == "/" else "'") * len(match[0])

    return _QUOTED.sub(mask, query)


def _outermost(query: str) -> str:
    """As `_masked`, and blank inside brackets too."""
    depth, kept = 0, []
    for character in _masked(query):
        depth += character in "([{"
        kept.append("#" if depth else character)
        depth -= character in ")]}"
    return "".join(kept)


def certain_mistake(query: str) -> tuple[int, str] | None:
    """The offset and description of an unbalanced quote or bracket, or of a misspelt clause."""
    opened: list[re.Match[str]] = []
    for token in re.finditer(rf"{_QUOTED.pattern}|/\*|[\[\](){{}}'\"`]", query, re.DOTALL):
        if token[0] in ("'", '"', "`", "/*"):
            return token.start(), f"Cypher error: the {token[0]} that opens here is never closed."
        if token[0] in _CLOSERS:
            opened.append(token)
        elif token[0] in _CLOSERS.values():
            if token[0] not in (_CLOSERS[opener[0]] for opener in opened):
                return token.start(), f"Cypher error: this `{token[0]}` closes nothing."
            if _CLOSERS[opened[-1][0]] != token[0]:
                break
            opened.pop()
    if opened:
        return opened[-1].start(), f"Cypher error: the `{opened[-1][0]}` that opens here is never closed."
    for word in _KEYWORD.finditer(_masked(query)):
        for clause in _CLAUSES:
            if OSA.distance(word[1].upper(), clause) == 1:
                return word.start(1), f"Cypher error: `{word[1]}` is no keyword. Did you mean `{clause}`?"
    return None


def find_keywords(query: str, pattern: str) -> str | None:
    found = re.search(rf"{_WORD}(?:{pattern})\b", _masked(query), re.IGNORECASE)
    return " ".join(found[0].upper().split()) if found else None


def _last_return(query: str) -> tuple[int, str]:
    outermost = _outermost(query)
    returns = list(re.finditer(rf"{_WORD}RETURN\b(\s+DISTINCT\b)?", outermost, re.IGNORECASE))
    start = returns[-1].end() if returns else len(query)
    return start, outermost[start:]


def is_ordered(query: str) -> bool:
    return bool(re.search(rf"{_WORD}ORDER\s+BY\b", _last_return(query)[1], re.IGNORECASE))


def returned_columns(query: str) -> tuple[str, ...]:
    """The local server names no columns when there are no rows."""
    start, rest = _last_return(query)
    end = re.search(rf"{_WORD}(?<!AS )(?:ORDER\s+BY|SKIP|LIMIT)\b|;", rest, re.IGNORECASE)
    columns = []
    for item in re.finditer(r"[^,\s](?:[^,]*[^,\s])?", rest[: end.start() if end else None]):
        alias = re.search(r"\sAS\s+(\w+)$", item[0], re.IGNORECASE)
        first = item.start() + (alias.start(1) if alias else 0)
        columns.append(query[start + first : start + item.end()].strip("`"))
    return tuple(column for column in columns if column != "*")


def names_read(query: str) -> dict[str, int]:
    """The labels and edge types that a query names, each with the offset at which it first does."""
    masked = _masked(query)
    brackets: list[str] = []
    names: dict[str, int] = {}
    for match in re.finditer(
        r"(?:\b(?:EXISTS|COUNT|COLLECT|CALL)\s*(?:\([^()]*\)\s*)?)?\{|[\[\]():}]", masked, re.I
    ):
        token = match[0]
        if token in ")]}":
            del brackets[-1:]
        elif token != ":":
            brackets.append(token)
        elif brackets[-1:] != ["{"] and ":" not in (masked[match.start() - 1], masked[match.end() :][:1]):
            # Directly inside a bare brace, a colon follows the key of a map.
            expression = re.match(rf"\s*!?{_NAME}(?:\s*[|&]\s*!?{_NAME})*", query[match.end() :])
            for name in re.finditer(_NAME, expression[0] if expression else ""):
                names.setdefault(name[0].strip("`"), match.end() + name.start())
    return names


def parameters_used(query: str) -> frozenset[str]:
    return frozenset(re.findall(r"\$(\w+)", _masked(query)))


def on_managed_nodes(query: str) -> str:
    """The query with each node pattern narrowed to our own nodes."""
    masked, edits = _masked(query), []
    for node in re.finditer(r"\(\s*\w*\s*(:\s*\w+(?:\s*[|&:]\s*\w+)*)?\s*([{)])", masked):
        before, is_labelled = masked[: node.start()], bool(node[1])
        continues = re.search(rf"(\bMATCH|[\]<-]-|->{'|,' * is_labelled})\s*$", before, re.IGNORECASE)
        starts = re.match(r"\s*(<-|-\[|--)", masked[node.end() :]) or (is_labelled and node[2] == "{")
        if continues or (starts and not re.search(r"\w$", before)):
            has_more = node[2] == "{" and not masked[node.end() :].lstrip().startswith("}")
            mark = f"managed_by: '{MANAGER}'"
            edits.append(
                (node.end(), mark + ", " * has_more) if node[2] == "{" else (node.end() - 1, f" {{{mark}}}")
            )
    for place, text in reversed(edits):
        query = query[:place] + text + query[place:]
    return query
