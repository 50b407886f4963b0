"""The ways in which one word, phrase or range of a query can match, each with its score."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace

from rapidfuzz import process
from rapidfuzz.distance import OSA
from tantivy import Query

from governance_assets.catalog.search.fields import WEIGHTS, resolve
from governance_assets.catalog.search.index import SCHEMA, SearchIndex
from governance_assets.catalog.search.syntax import Range, Text
from governance_assets.catalog.search.words import LAST, TIME, WHOLE, ordered, split, stem, term, whole

_WHOLE_VALUE, _PREFIX, _TYPO = 1.6, 0.8, 0.5
_MOST_CORRECTIONS = 5
# A word that the index has is still taken for a typo of one that is this many times as common.
_FAR_COMMONER = 10


@dataclass(frozen=True)
class Subquery:
    """Consecutive tokens of one field, or any one token of those `among`."""

    field: str
    tokens: tuple[str, ...]
    weight: float
    prefix: bool = False
    among: frozenset[str] = frozenset()
    typo: str = ""
    """What was typed, if this is a correction of it."""

    def query(self) -> Query:
        terms = [term(self.field, token) for token in self.tokens or self.among]
        if not self.tokens:
            return Query.term_set_query(SCHEMA, "tokens", terms)
        if len(terms) > 1 and self.prefix:
            return Query.regex_phrase_query(SCHEMA, "tokens", [*terms[:-1], f"{terms[-1]}.*"])
        if len(terms) > 1:
            return Query.phrase_query(SCHEMA, "tokens", [*terms])
        if self.prefix:
            return Query.fuzzy_term_query(SCHEMA, "tokens", terms[0], distance=0, prefix=True)
        return Query.term_query(SCHEMA, "tokens", terms[0], "basic")

    def finds(self, indexed: str) -> bool:
        if not self.tokens:
            return any(one[len(self.field) :] in self.among for one in indexed.split())
        terms = " ".join(term(self.field, token) for token in self.tokens)
        return f" {terms}{' ' * (not self.prefix)}" in f" {indexed} "


def any_of(subqueries: Iterable[Subquery], scale: float = 1.0) -> Query:
    """Scores are constants and not BM25, whose statistics would count the documents that edits replaced."""
    queries = [Query.const_score_query(subquery.query(), subquery.weight * scale) for subquery in subqueries]
    return Query.disjunction_max_query(queries) if queries else Query.empty_query()


def range_probes(clause: Range, index: SearchIndex) -> list[Subquery]:
    """The engine's own ranges need a declared field for each property, so these pick from the tokens."""
    mark = (clause.low or clause.high or "")[0]
    # A day covers its times, which sort after it.
    low = mark if clause.low is None else clause.low + LAST * (not clause.inclusive)
    high = mark + LAST if clause.high is None else clause.high + LAST * clause.inclusive
    subqueries = []
    for field in resolve(clause.field, index.fields):
        known = index.vocabulary(field, mark)
        if among := frozenset(known[bisect_left(known, low) : bisect_left(known, high)]):
            subqueries.append(Subquery(field, (), 1.0, among=among))
    return subqueries


def text_probes(clause: Text, index: SearchIndex, *, typos: bool) -> list[Subquery]:
    words, fields = split(clause.text), _fields(clause, index)
    if clause.field and not clause.prefix and (value := ordered(clause.text)):
        # As words, 5 would find 5.5 and -5. Names and the like can also hold a number among their words.
        subqueries = [Subquery(field, (value,), 1.0, prefix=value[0] == TIME) for field in fields]
        fields = {field: 1.0 for field in fields if field in (*WEIGHTS, "path", "table", "type")}
        return subqueries + _exact(words, fields, clause)
    subqueries = _exact(words, fields, clause)
    if len(words) == 1 and not (clause.quoted or clause.whole):
        subqueries += _as_two_words(words[0], fields, index)
    if typos and not (clause.quoted or clause.prefix or clause.whole):
        subqueries += _corrections(clause.text, fields, index, index.count(any_of(subqueries)))
    return subqueries


def _fields(clause: Text, index: SearchIndex) -> dict[str, float]:
    fields = dict.fromkeys(resolve(clause.field, index.fields), 2.0) if clause.field else dict(WEIGHTS)
    if clause.field in ("", "name") and ("." in clause.text.strip(".") or "/" in clause.text):
        fields["path"] = fields["name"]
    return fields


def _exact(words: list[str], fields: dict[str, float], clause: Text) -> list[Subquery]:
    stems, joined = tuple(map(stem, words)), "".join(words)
    ways: list[tuple[tuple[str, ...], float]] = [((whole(words),), _WHOLE_VALUE)]
    if not clause.whole:
        ways += [(stems, 1.0)] + [((stem(joined),), 1.0)] * (len(words) > 1)
    subqueries = [
        Subquery(f, tokens, weight * factor) for f, weight in fields.items() for tokens, factor in ways
    ]
    if clause.prefix:
        starts = [(WHOLE + joined,), *[(*stems[:-1], words[-1])] * (not clause.whole)]
        subqueries += [
            Subquery(f, s, weight * _PREFIX, prefix=True) for f, weight in fields.items() for s in starts
        ]
    return subqueries


def _as_two_words(word: str, fields: dict[str, float], index: SearchIndex) -> list[Subquery]:
    """Databases fold `OrderItems` to `orderitems`, and people type what they have seen."""

    def has(field: str, token: str) -> bool:
        known = index.vocabulary(field)
        return known[(place := bisect_left(known, token)) : place + 1] == [token]

    pairs = [(stem(word[:cut]), stem(word[cut:])) for cut in range(3, len(word) - 1) if word.isalpha()]
    return [
        Subquery(field, pair, weight * _PREFIX)
        for field, weight in fields.items()
        for pair in pairs
        if has(field, pair[0]) and has(field, pair[1])
    ]


def _corrections(text: str, fields: dict[str, float], index: SearchIndex, found: int) -> list[Subquery]:
    words = split(text)
    stems = tuple(map(stem, words))
    ways: dict[tuple[str, ...], list[Subquery]] = {}
    for field, weight in fields.items():
        for place, word in enumerate(words[:6]):
            for token, edits in _near(stems[place], word, index.vocabulary(field), found):
                tokens = (*stems[:place], token, *stems[place + 1 :])
                subquery = Subquery(field, tokens, weight * _TYPO**edits, typo=text)
                entire = replace(
                    subquery, tokens=(WHOLE + "".join(tokens),), weight=subquery.weight * _WHOLE_VALUE
                )
                ways.setdefault(tokens, []).extend([subquery, entire])
    if not (found or ways) and "name" in fields:
        # Whole names are many, so they are the last resort: `orderitmes` for `order_items`.
        near = _near(whole(words), "".join(words), index.vocabulary("name", WHOLE), found)
        return [Subquery("name", (token,), fields["name"] * _TYPO**edits, typo=text) for token, edits in near]
    enough = max(found * _FAR_COMMONER, 1)
    return [
        subquery
        for subqueries in ways.values()
        if index.count(any_of(subqueries)) >= enough
        for subquery in subqueries
    ]


def _near(token: str, typed: str, known: list[str], found: int) -> list[tuple[str, int]]:
    """Short words and numbers are too much like each other to be corrected."""
    if len(typed) < (5 if found else 4) or not typed.isalpha():
        return []
    edits = 2 if len(typed) >= 8 and not found else 1
    near = process.extract(token, known, scorer=OSA.distance, score_cutoff=edits, limit=None)
    alike = [(other, int(far)) for other, far, _ in near if far and other.removeprefix(WHOLE).isalpha()]
    # Two more letters in front make the opposite and not a typo, as in `unverified`.
    return [one for one in alike if one[0][2:] != token and one[0] != token[2:]][:_MOST_CORRECTIONS]
