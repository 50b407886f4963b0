"""Redacts secrets that are not string literals, as in `IDENTIFIED BY hunter2`."""

import re

from governance_assets.sql.tokens import Token, tag_at

_SECRET = re.compile(r"(?:\w*_)?(?:PASSWORD|PASSWD|PWD|SECRET|TOKEN|CREDENTIALS?|ACCESS_KEY|KEY_ID)")
_ANY_SECRET = re.compile(r"PASSW|PWD|SECRET|TOKEN|CREDENTIAL|_KEY|KEY_|IDENTIFIED")
_WITH_COLUMNS = frozenset({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "TABLE", "VIEW", "INDEX"})


def without_passwords(tokens: list[Token]) -> list[Token]:
    """Passwords may be written bare, or quoted like names."""
    if not _ANY_SECRET.search(" ".join([token.tag for token in tokens])):
        return tokens
    out: list[Token] = []
    has_columns = hiding = False
    for index, token in enumerate(tokens):
        tag = token.tag
        if hiding and token.start == tokens[index - 1].end and tag not in (";", ",", ")"):
            continue
        hiding = False
        if tag == ";":
            has_columns = False
        elif tag in _WITH_COLUMNS:
            has_columns = True
        elif index and tag not in ("=", "(", ")", ",") and _follows_secret_word(tokens, index, has_columns):
            token, hiding = token._replace(kind="open" if token.kind == "open" else "parameter", tag=""), True
        out.append(token)
    return out


def _follows_secret_word(tokens: list[Token], index: int, has_columns: bool) -> bool:
    before = tokens[index - 1].tag
    if before in ("BY", "REPLACE", "AS"):
        recent = [token.tag for token in tokens[max(0, index - 5) : index]]
        return "IDENTIFIED" in recent and tokens[index].tag not in ("PASSWORD", "VALUES")
    if has_columns:
        return False
    if before in ("=", "(", "VALUES"):
        before = tag_at(tokens, index - 2)
    return tokens[index].tag != "FOR" and _SECRET.fullmatch(before) is not None
