"""A statement's shape: its normalised text and fingerprint, which ignore literals, comments and layout."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from governance_assets.sql.names import name_key
from governance_assets.sql.redaction import VALUE_KINDS, redacted
from governance_assets.sql.tokens import BEFORE_TABLE, RESERVED, Token, tag_at, unquoted

_NO_SPACE_BEFORE = frozenset({",", ")", "]", ".", ";", "::", ":"})
_NO_SPACE_AFTER = frozenset({"(", "[", ".", "::", ":"})
_CALLED_LIKE_FUNCTIONS = frozenset({"CAST", "LEFT", "RIGHT", "IF", "ANY"})


@dataclass(frozen=True)
class Shape:
    text: str
    """Readable SQL on one line, with `?` for each value. Empty if there were only comments."""
    fingerprint: str
    tokens: Sequence[Token] = field(default=(), compare=False, repr=False)
    """They still hold the values, so they are not for storing."""


def shape(sql: str, dialect: str = "") -> Shape:
    return shape_of(redacted(sql, dialect), dialect)


def shape_of(tokens: list[Token], dialect: str) -> Shape:
    """From redacted tokens."""
    tokens = [t for i, t in enumerate(tokens) if t.tag != ";" or (i and tokens[i - 1].tag != ";")]
    if tokens and tokens[-1].tag == ";":
        tokens.pop()
    identity = "\0".join(_identities(tokens, dialect)).encode(errors="replace")
    return Shape(laid_out(tokens), blake2b(identity, digest_size=8).hexdigest(), tokens)


def laid_out(tokens: Sequence[Token]) -> str:
    pieces = []
    before, callable_before = "(", False
    for index, (kind, text, tag, _, _) in enumerate(tokens):
        keyword = tag in RESERVED and before != "." and tag_at(tokens, index + 1) != "."
        if kind in VALUE_KINDS:
            # The lone quote tells a statement that was cut short from a whole one.
            text = "'?" if kind == "open" else "?"
        elif keyword:
            text = tag
        elif kind == "quoted" and text[0] == "'":
            text = '"' + unquoted(tokens[index]).replace('"', '""') + '"'
        attached = tag in _NO_SPACE_BEFORE or before in _NO_SPACE_AFTER or (before == "#" and tag.isdigit())
        # After a key, as in `{'k': a}`, a colon that touched the name would make a parameter of it.
        attached = attached and not (before == ":" and index > 1 and tokens[index - 2].kind in VALUE_KINDS)
        if not (attached or (callable_before and tag in ("(", "["))):
            pieces.append(" ")
        pieces.append(text)
        named = kind in ("word", "quoted") and not keyword and before not in ("INTO", "TABLE")
        before, callable_before = tag, named or tag in _CALLED_LIKE_FUNCTIONS
    # Lone surrogates cannot be stored.
    return "".join(pieces).encode(errors="replace").decode()


def _identities(tokens: Sequence[Token], dialect: str) -> list[str]:
    identities = []
    before, in_table = "", False
    for token in tokens:
        kind, tag = token.kind, token.tag
        in_table = before in BEFORE_TABLE or (in_table and "." in (before, tag))
        if kind == "symbol":
            identities.append("<>" if tag == "!=" else tag)
        elif kind == "word" and (not in_table or tag in RESERVED):
            identities.append(token.text.lower())
        elif kind in ("word", "quoted"):
            quoted = kind == "quoted"
            identities.append(name_key(unquoted(token), quoted=quoted, dialect=dialect, of_table=in_table))
        else:
            identities.append(token.text.lower() if kind == "variable" and in_table else "?")
        before = tag
    return identities
