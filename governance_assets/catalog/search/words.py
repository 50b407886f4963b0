"""Turns text and values into the tokens of the index. Assets and queries go through the same steps."""

import math
import re
import struct
import unicodedata
from contextlib import suppress
from functools import lru_cache

# A token is a word, or with a mark before it, a whole value, a number or a time.
WHOLE, NUMBER, TIME = "=", "#", "@"
LAST = "\U0010ffff"

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])")
# Chinese and Japanese have no spaces, so each character is a word and a phrase finds any run of them.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]{{1,100}}|\d{{1,100}}")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_TIME = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01])([T ]\d\d:[\d:.+Z-]+)?)?", re.ASCII)
_MOST_IN_A_WHOLE = 12


def split(text: str) -> list[str]:
    """Lower-case words with no accents. `userIDs`, `user_ids` and `User IDs` give the same."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if unicodedata.category(c)[0] != "M")
    return _WORD.findall(_HUMP.sub(" ", text).casefold())


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """What a singular and its plural share. A full stemmer would also make `customs` match `customer`."""
    word = _without_s(word)
    if len(word) > 3 and word.endswith(("se", "xe", "ze", "che", "she")):
        return _without_s(word[:-1]) if len(word) > 4 else word[:-1]
    return word[:-2] + "y" if len(word) > 3 and word.endswith("ie") else word


def _without_s(word: str) -> str:
    return word[:-1] if len(word) > 2 and word[-1] == "s" and word[-2] != "s" else word


def whole(words: list[str]) -> str:
    return WHOLE + stem("".join(words))


def ordered(text: str) -> str | None:
    """A number or a time, spelled so that the order of the spellings is that of the values."""
    if _TIME.fullmatch(text):
        return TIME + text.replace(" ", "T")
    with suppress(ValueError):
        if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
            (bits,) = struct.unpack(">Q", struct.pack(">d", number + 0.0))
            return f"{NUMBER}{bits ^ (2**64 - 1 if number < 0 else 2**63):016x}"
    return None


def term(field: str, token: str) -> str:
    """Each sort of token has its own separator, so that one sort can be listed without the others."""
    return field + token if token[0] in (WHOLE, NUMBER, TIME) else f"{field}:{token}"


@lru_cache(maxsize=100_000)
def indexed(field: str, text: str) -> str:
    """The terms of one value, with spaces between them."""
    words = split(text)
    tokens = [stem(word) for word in words]
    if 0 < len(words) <= _MOST_IN_A_WHOLE:
        tokens.append(whole(words))
    if value := ordered(text):
        tokens.append(value)
    return " ".join([term(field, token) for token in tokens])
