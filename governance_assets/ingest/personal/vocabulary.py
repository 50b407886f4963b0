"""The words by which columns are judged, which `vocabulary.toml` lists and a taxonomy can add to."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import Any

from governance_assets.ingest.personal.words import consonants, singular, spellings, words_of

_LISTS = ("things", "organisations", "roles", "people")
_SHORT_PARTS = frozenset(("id", "no", "nr", "nm", "dt", "cd", "ip", "is", "to", "kd"))
_TRAITS, _NO_TRAITS = ("demographic", "health", "special"), ("employer", "health_id", "biometric")
_LONGEST_WORD, _LONGEST_PHRASE = 40, 5
_SHORTEST_ABBREVIATION = 4
_NO_VOWELS = re.compile("[a-z][^aeiou]+")
_PACKAGING = re.compile(r"^what\W+(?:is|are|s|was)\W+(?=your\b)|__p?c$", re.I)
"""A form's question, and the ending of Salesforce's custom fields."""


@dataclass(frozen=True)
class Sign:
    """A sort of personal data that a name can stand for."""

    kind: str
    category: str
    says: str
    needs: str
    types: frozenset[str]
    alone: bool = False


@dataclass(frozen=True)
class Match:
    sign: Sign
    before: tuple[str, ...]
    words: tuple[str, ...]
    after: tuple[str, ...]


def _keys(phrases: str | Iterable[str]) -> frozenset[str]:
    listed = phrases.split() if isinstance(phrases, str) else phrases
    return frozenset("".join(words_of(phrase)) for one in listed for phrase in spellings(one)) - {""}


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "vocabulary.toml").read_text(encoding="utf-8"))


class Vocabulary:
    def __init__(
        self,
        signs: Mapping[Sign, Iterable[str]] | None = None,
        people: Iterable[str] = (),
        organisations: Iterable[str] = (),
    ) -> None:
        """The arguments add to the shipped words, and win over them."""
        shipped = _shipped()
        self.fillers, self.about, self.questions, self.table_fillers = (
            _keys(shipped[name]) for name in ("fillers", "about", "questions", "table_fillers")
        )
        self.messages, self.named, self.belongings, self.aggregates = (
            _keys(shipped[name]) for name in ("messages", "named", "belongings", "aggregates")
        )
        self.measures, self._sorts = frozenset(shipped["measures"].split()), _keys(shipped["sorts"])
        self.about_first, self.nouns_first, self.animals, self.software, self.blockchain = (
            _keys(shipped[name])
            for name in ("about_first", "nouns_first", "animals", "software", "blockchain")
        )
        self._long_forms = {short: (short, *long.split()) for short, long in shipped["abbreviations"].items()}
        self.owners = {key: name for name in _LISTS for key in _keys(shipped[name])}
        """For each word, the list that has it: `people`, `roles`, `organisations` or `things`."""
        self.owners |= dict.fromkeys(_keys(people), "people")
        self.owners |= dict.fromkeys(_keys(organisations), "organisations")
        self.signs: dict[str, Sign] = {}
        for kind, said in shipped["signs"].items():
            types = frozenset(said.get("types", "text").split())
            parts = (said["category"], said["says"], said["needs"], types, said.get("alone", False))
            self.signs |= dict.fromkeys(_keys(said["words"]), Sign(said.get("same_as", kind), *parts))
        self._own = set(signs or ())
        for sign, phrases in (signs or {}).items():
            self.signs |= dict.fromkeys(_keys(phrases), sign)
        self._known = {*self.signs, *self.owners, *self.fillers, *self.about, *self.questions}
        self._known |= self.table_fillers | self.named | self.belongings | self.aggregates | self._sorts
        phrases = (phrase for said in shipped["signs"].values() for phrase in said["words"].split())
        self._in_phrases = {word for phrase in phrases if "_" in phrase for word in words_of(phrase)}
        # Of the words with the same consonants, the shortest: `patient` rather than `paziente`.
        spelled = sorted(self._known | self._in_phrases, key=lambda word: (-len(word), word))
        self._by_consonants = {consonants(word): word for word in spelled if not _NO_VOWELS.fullmatch(word)}
        compound_ends = _keys(shipped["compound_ends"])
        self._endings = tuple(
            key
            for key, sign in sorted(self.signs.items(), key=lambda item: -len(item[0]))
            if key in ("email", "phone", *compound_ends)
            or (len(key) > 6 and sign.needs in ("nothing", "contact"))
        )
        self.words = lru_cache(maxsize=2**16)(self._words)
        self.match = lru_cache(maxsize=2**16)(self._match)

    def _words(self, name: str) -> tuple[str, ...]:
        """Words that were written as one are taken apart, as in `CUSTEMAIL` and `Kundenname`."""
        words = map(self._spelled_out, words_of(_PACKAGING.sub("", name)))
        return tuple(part for word in words for part in self._parts(word))

    def _spelled_out(self, word: str) -> str:
        """`PTNT` is `patient`."""
        if len(word) < _SHORTEST_ABBREVIATION or word in self._known or word in self._in_phrases:
            return word
        return self._by_consonants.get(consonants(word), word) if _NO_VOWELS.fullmatch(word) else word

    def _sign(self, words: tuple[str, ...]) -> Sign | None:
        """In a phrase, any word may be abbreviated."""
        if len(words) == 1:
            return self.signs.get(words[0])
        keys = map("".join, product(*(self._long_forms.get(word, (word,)) for word in words)))
        return next((self.signs[key] for key in keys if len(key) > 2 and key in self.signs), None)

    def _parts(self, word: str) -> tuple[str, ...]:
        if word in self._known or not 5 < len(word) <= _LONGEST_WORD:
            return (word,)
        best: dict[int, tuple[str, ...]] = {0: ()}
        for end in range(2, len(word) + 1):
            ways = [
                (*parts, singular(piece))
                for start, parts in best.items()
                if (piece := word[start:end]) in _SHORT_PARTS
                or (len(piece) > 2 and singular(piece) in self._known)
            ]
            if ways:
                best[end] = min(ways, key=len)
        if len(word) in best:
            return best[len(word)]
        ending = next((key for key in self._endings if word.endswith(key)), None)
        return (word.removesuffix(ending), ending) if ending else (word,)

    def _match(self, words: tuple[str, ...]) -> Match | None:
        """The sign that ends last, as the last noun says what a thing is. Of those, the longest."""
        found = []
        for start in range(len(words)):
            for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
                sign = self._sign(words[start:end])
                if sign and (not sign.alone or end - start == len(words)):
                    found.append((start, end, sign))
        # `ip` and `address` are both inside `ip address`, which says more than either.
        whole = [
            (start, end, sign)
            for start, end, sign in found
            if not any(a <= start and end <= b and b - a > end - start for a, b, _ in found)
        ]
        if not whole:
            return None
        for start, end, sign in whole:
            is_trait = sign.category in _TRAITS and sign.kind not in _NO_TRAITS
            if is_trait and self._sorts.issuperset(words[end:]):
                return Match(sign, words[:start], words[start:end], ())
        # In `phone_mobile` and `email_login`, the last word only says which one.
        clear = [one for one in whole if one[2].needs != "owner" or one[2].kind == "name"]
        own = [one for one in found if one[2] in self._own]
        start, end, sign = max(own or clear or whole, key=lambda one: one[1])
        return Match(sign, words[:start], words[start:end], words[end:])

    def is_main_noun(self, match: Match) -> bool:
        """`email_work` is an e-mail address, while `email_footer` is something else."""
        comes_first = not match.before and match.words[0] in self.nouns_first
        return comes_first or all(map(self._only_qualifies, match.after))

    def _only_qualifies(self, word: str) -> bool:
        is_sign = word in self.signs and not self.signs[word].alone
        return is_sign or self.is_filler(word) or self.owners.get(word, "things") != "things"

    def is_filler(self, word: str) -> bool:
        return word in self.fillers or word.isdigit() or len(word) == 1


@cache
def shipped_vocabulary() -> Vocabulary:
    return Vocabulary()
