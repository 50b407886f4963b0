"""Names as plain words, whatever their case, accents and separators."""

import re
import unicodedata
from functools import lru_cache

_JOINTS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_LETTERS = str.maketrans({"ß": "ss", "ø": "o", "Ø": "O", "æ": "ae", "Æ": "Ae", "ł": "l", "Ł": "L"})
_PLURAL = ((re.compile(r"(..)ies$"), r"\1y"), (re.compile(r"(ss)es$|(..[^su])s$"), r"\1\2"))
_LINKING = frozenset(("of", "the", "de", "del", "della", "di", "da", "du", "des", "der", "van", "la", "s"))
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_FAMILIES = {
    "other": r"struct|record|json|variant|object|map|blob|binary|bytea|bytes|uuid|uniqueid|inet|point|geo",
    "time": r"date|time|interval",
    "flag": r"bool|^bit\b|^tinyint\(1\)",
    "number": r"int|serial|num|dec|real|float|double|money",
    "text": r"char|text|string|clob",
}


def singular(word: str) -> str:
    for ending, replacement in _PLURAL if word.endswith("s") else ():
        word = ending.sub(replacement, word)
    return word


def spellings(phrase: str) -> set[str]:
    """`Gebühr` is also written `Gebuehr`."""
    return {phrase, phrase.translate(_UMLAUTS)}


def consonants(word: str) -> str:
    """The word as warehouses shorten it: `passport` gives `psprt`."""
    return re.sub(r"(.)\1+", r"\1", word[0] + re.sub("[aeiou]", "", word[1:]))


def _split(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.translate(_LETTERS))
    plain = "".join(letter for letter in plain if not unicodedata.combining(letter))
    return _WORD.findall(_JOINTS.sub(" ", plain).lower())


@lru_cache(maxsize=2**16)
def words_of(text: str) -> tuple[str, ...]:
    """Singular and in lower case, without words such as `of`: `DatesOfBirth` gives `date birth`."""
    words = _split(text)
    return tuple(singular(word) for word in [word for word in words if word not in _LINKING] or words)


def noun_last(text: str) -> tuple[str, ...]:
    """The same words with the main noun at the end: `Date of Birth` gives `birth date`."""
    words = _split(text)
    if "of" in words[1:-1]:
        place = words.index("of", 1)
        words = words[place + 1 :] + words[:place]
    return tuple(map(singular, words))


@lru_cache(maxsize=2**12)
def family_of(type: str | None) -> str | None:
    """`text`, `number`, `time`, `flag` or `other`. An array has the family of its items."""
    return next((name for name, form in _FAMILIES.items() if re.search(form, type or "", re.I)), None)
