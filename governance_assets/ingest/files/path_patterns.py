"""Patterns on paths, such as `{schema}/{table}.sql`."""

import re

from governance_assets.errors import GovernanceError, did_you_mean

PARTS = ("database", "schema", "table")
_PIECE = re.compile(r"\{[^{}]*\}|\*\*/?|\*|[^{*]+|.")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


def compiled(pattern: str) -> re.Pattern[str]:
    """`*` stands for any text within a name, and `**` for any folders."""
    pieces, seen = [], set()
    for piece in _PIECE.findall(pattern.replace("\\", "/").removeprefix("./")):
        if piece[0] != "{":
            pieces.append(_WILDCARDS.get(piece) or re.escape(piece))
        elif (part := piece[1:-1]) in PARTS:
            pieces.append(f"(?P={part})" if part in seen else f"(?P<{part}>[^/]+)")
            seen.add(part)
        else:
            raise GovernanceError(
                f"`{piece}` in `{pattern}` is not {{database}}, {{schema}} or {{table}}."
                + did_you_mean(part, PARTS)
            )
    return re.compile("".join(pieces))


def check_names_a_table(pattern: str) -> None:
    parts = compiled(pattern).groupindex
    if "table" not in parts or ("database" in parts and "schema" not in parts):
        lacking = "{table}" if "table" not in parts else "{schema}"
        raise GovernanceError(f"`{pattern}` needs a {lacking}, as in `{{schema}}/{{table}}.sql`.")
