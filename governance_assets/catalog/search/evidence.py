"""Says what in an asset met a query."""

from dataclasses import replace
from typing import Any

from tantivy import Query

from governance_assets.catalog.search.documents import Entry
from governance_assets.catalog.search.fields import COLUMN_NAME, COLUMN_TEXT, PRESENT, fields_of
from governance_assets.catalog.search.index import SCHEMA, SearchIndex
from governance_assets.catalog.search.matching import Matcher
from governance_assets.catalog.search.subqueries import Subquery, any_of
from governance_assets.catalog.search.words import indexed

_AS_COLUMN = {COLUMN_NAME: ("name",), COLUMN_TEXT: ("description", "term", "tag")}
_LONGEST_QUOTE = 90
_VERBS = {name: f"has the {name}" for name in ("description", "term", "tag", "type", "owner", "policy")} | {
    "name": "is named",
    "path": "has the full name",
    "kind": "is of the kind",
    "synonyms": "has the synonym",
    "member_of": "is a member of",
    "part_of": "is part of",
}


def match_evidence(found: Matcher, id: int, document: dict[str, Any], index: SearchIndex) -> list[str]:
    sentences, quoted = [], list[Entry]()
    for leaf in found.leaves:
        for subquery in sorted(leaf, key=lambda subquery: (bool(subquery.typo), -subquery.weight)):
            if subquery.field in _AS_COLUMN:
                subqueries = [replace(subquery, field=name) for name in _AS_COLUMN[subquery.field]]
                said = _of_columns(Matcher(any_of(subqueries), [subqueries]), id, document, index, quoted)
            else:
                said = [f"It {fact}." for fact in _facts([[subquery]], document, quoted)]
            if said:
                sentences += said
                break
    for inner in found.columns:
        sentences += _of_columns(inner, id, document, index, quoted)
    return list(dict.fromkeys(sentences)) or ["Nothing in the query rules it out."]


def _of_columns(
    inner: Matcher, id: int, document: dict[str, Any], index: SearchIndex, quoted: list[Entry]
) -> list[str]:
    if document["label"] != "Table":
        return []
    columns = index.stored(inner.query.and_must_match(Query.term_query(SCHEMA, "table", id)))
    if not columns:
        return []
    first = min(columns, key=lambda column: column["uid"])
    name = first["entries"][0][1]
    facts = " and ".join(_facts(inner.leaves, first, quoted)).replace(f'is named "{name}"', "matches by name")
    more = {1: "", 2: " 1 more column matches."}.get(
        len(columns), f" {len(columns) - 1:,} more columns match."
    )
    return [f"Its column {name} {facts or 'matches'}.{more}"]


def _facts(leaves: list[list[Subquery]], document: dict[str, Any], quoted: list[Entry]) -> list[str]:
    """For each leaf that the document meets, the first value that does."""

    def meets(subquery: Subquery, entry: Entry) -> bool:
        if subquery.field == PRESENT:
            return entry[0] == subquery.tokens[0]
        return subquery.field in fields_of(entry, document["label"]) and subquery.finds(
            indexed(subquery.field, entry[1])
        )

    found = (
        next(
            (_fact(entry, p, quoted) for p in leaf for entry in document["entries"] if meets(p, entry)), None
        )
        for leaf in leaves
    )
    return list(dict.fromkeys(fact for fact in found if fact))


def _fact(entry: Entry, subquery: Subquery, quoted: list[Entry]) -> str:
    """An excerpt that is already `quoted` is used again if it can be, so that the sentence stands once."""
    name, text, through = entry
    earlier = (shown for field, whole, shown in quoted if (field, whole) == (name, text))
    excerpt = next(
        (one for one in earlier if subquery.finds(indexed(subquery.field, one))), _excerpt(text, subquery)
    )
    quoted.append((name, text, excerpt))
    verb = _VERBS.get(name, f"has `{name}` set to")
    near = f', which is close to "{subquery.typo}"' * bool(subquery.typo)
    return f'{verb} "{excerpt}" {through}'.rstrip() + near


def _excerpt(text: str, subquery: Subquery) -> str:
    words = text.split()
    if len(text := " ".join(words)) <= _LONGEST_QUOTE:
        return text
    opening = replace(
        subquery, tokens=subquery.tokens[:1], prefix=subquery.prefix and len(subquery.tokens) == 1
    )
    place = next((n for n, word in enumerate(words) if opening.finds(indexed(subquery.field, word))), 0)
    rest = " ".join(words[max(place - 4, 0) :])
    return "..." * (place > 4) + rest[:_LONGEST_QUOTE] + "..." * (len(rest) > _LONGEST_QUOTE)
