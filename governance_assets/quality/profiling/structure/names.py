"""Matches column names across naming conventions: `CustomerId`, `fk_customers`, `o_custkey`, `CUST_NO`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from governance_assets.ingest.datasets import DataTable


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


MARKERS = _set("""id key ref fk pk sk no nr num nbr number code cd uuid guid identifier reference
    cod codigo codice numero nummer clave chave chiave cle schluessel schlussel kod""")
TABLE_MARKERS = _set("t tb tbl tab table dim fact fct d f ref lkp lookup stg raw mst master")
LINKS = _set("by to via from of for")
MEASURES = _set("""count cnt qty quantity amount amt total sum price cost age year month day week hour minute
    second duration length size weight height width score rating star percent pct stock unit salary point""")
PERIODS = _set("year month day week hour")
ORDINALS = _set("""line linenumber seq sequence position pos rank order sort level version step priority
    row round floor weekday quarter""")
ROLES = _set("""manager mgr boss supervisor rep representative agent owner author creator editor assignee
    approver reviewer lead head clerk seller buyer sender recipient salesperson by
    teacher instructor advisor doctor nurse driver pilot player coach referee operator technician""")
PEOPLE = _set("employee emp staff user person people member worker personnel account")
ANCESTORS = _set("parent report manager mgr boss supervisor superior previous prev next reply successor")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
_GLUED = re.compile(r"(.{3,}?)(?:uuid|id|key|code|number|nummer|num|nr|no|ref|fk)|id(?!ent)(.{4,})")
_WHOLE = _set("valid invalid unpaid prepaid liquid hybrid fluid casino piano turkey monkey hockey")


class NameMatch(IntEnum):
    NONE = 0
    PARTIAL = 1
    ABBREVIATED = 2
    WITH_ROLE = 3
    SAME = 4


@dataclass(frozen=True)
class Name:
    words: tuple[str, ...]
    """Singular, and without markers."""
    marked: bool = False
    """It has a marker such as `id` or `fk`."""
    counts: bool = False
    """It reads like `num_orders`."""
    plural: bool = False
    """It has several words, and the last is a plural."""

    def has(self, vocabulary: frozenset[str]) -> bool:
        return not vocabulary.isdisjoint(self.words)

    @property
    def measures(self) -> bool:
        return self.counts or (self.has(MEASURES) and not self.marked)

    @property
    def refers(self) -> bool:
        return self.marked or self.has(LINKS) or self.has(ROLES) or self.has(ANCESTORS)


class Names:
    """The names of one dataset, read by its own naming conventions."""

    def __init__(self, tables: Sequence[DataTable]) -> None:
        # A word that most of the differently named first columns share marks keys, in whatever language.
        first = {tuple(_words(next(iter(table.columns), ""))) for table in tables}
        leading = Counter(word for words in first for word in set(words))
        usual = {word for word, count in leading.items() if count >= max(3, 0.6 * len(first))}
        own = {t.name: _words(t.name.rpartition(".")[2]) for t in tables}
        everywhere = Counter(word for words in own.values() for word in set(words))
        noise = TABLE_MARKERS | {word for word, n in everywhere.items() if n >= max(3, 0.8 * len(tables))}
        self.tables = {
            name: Name(tuple(_singular(word) for word in words if word not in noise))
            for name, words in own.items()
        }
        markers = MARKERS | (usual - {word for name in self.tables.values() for word in name.words})
        self.columns = {t.name: _columns(list(t.columns), markers) for t in tables}
        telling = [
            any(name.marked or name_match(name, self.tables[table]) for name in columns.values())
            for table, columns in self.columns.items()
        ]
        self.telling = sum(telling) / max(len(telling), 1)
        """The share of tables whose names say something of keys. Where few do, a silent name means little."""
        called = {name.words: table for table, name in self.tables.items() if name.words}
        marks = [
            name.marked
            for table, columns in self.columns.items()
            for name in columns.values()
            if called.get(name.words, table) != table
        ]
        self.marking = (sum(marks) + 1) / (len(marks) + 1)
        """Of the columns that are named for another table, the share with a marker: `club_id`, not `club`."""


def name_match(name: Name, target: Name) -> NameMatch:
    """How well a column's name points to the name of a table or key."""
    ours, theirs = "".join(name.words), "".join(target.words)
    if not ours or not theirs or name.counts:
        return NameMatch.NONE
    if _same(ours, theirs):
        return NameMatch.SAME
    ends = ["".join(name.words[start:]) for start in range(1, len(name.words))]
    starts = ["".join(name.words[:end]) for end in range(1, len(name.words)) if name.refers]
    glued = name.marked and len(theirs) > 3 and ours.endswith(theirs)
    if glued or any(_same(end, theirs) for end in ends):
        return NameMatch.WITH_ROLE
    # `film` is not short for `film_category`.
    if len(target.words) > 1 and _abbreviates(ours, "".join(target.words[:-1])):
        return NameMatch.PARTIAL if name.refers else NameMatch.NONE
    if not name.refers:
        return NameMatch.ABBREVIATED if len(ours) > 2 and _abbreviates(ours, theirs) else NameMatch.NONE
    initials = "".join(word[0] for word in target.words)
    if any(_abbreviates(part, theirs) or part == initials for part in (ours, *ends) if len(part) > 1):
        return NameMatch.ABBREVIATED
    if any(_same(start, theirs) for start in starts):
        return NameMatch.ABBREVIATED
    meant = [word for word in name.words if len(word) > 2 and word not in LINKS]
    shared = any(_abbreviates(a, b) or _abbreviates(b, a) for a in meant for b in target.words if len(b) > 2)
    return NameMatch.PARTIAL if shared else NameMatch.NONE


def _same(one: str, other: str) -> bool:
    """Equal but for the endings that plurals have in European languages."""
    short, long = sorted((one, other), key=len)
    if len(short) < 4:
        return one == other
    changed = len(short) == len(long) and short[:-1] == long[:-1] and {short[-1], long[-1]} <= set("aeioy")
    return changed or (long.startswith(short) and long[len(short) :] in ("", "e", "n", "en", "er", "x", "s"))


def _abbreviates(short: str, long: str) -> bool:
    """A beginning, or the same first letter and then mostly consonants in order."""
    if long.startswith(short):
        return True
    letters = iter(long)
    vowels = sum(letter in "aeiou" for letter in short[1:])
    return short[0] == long[0] and vowels <= len(short) // 3 and all(letter in letters for letter in short)


def _words(name: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return [word.lower() for word in _WORD.findall(plain)]


def _singular(word: str) -> str:
    if len(word) < 4 or word.endswith(("ss", "us")):
        return word
    return (
        re.sub(r"ies$", "y", word) if word.endswith("ies") else re.sub(r"(?<=ss|us|ch|sh|.x)es$|s$", "", word)
    )


def _columns(names: list[str], markers: frozenset[str]) -> dict[str, Name]:
    split = [_words(name) for name in names]
    if len(split) > 1 and all(words == split[0] for words in split):
        return dict.fromkeys(names, Name(()))  # numbered, like column1 and column2
    if len(split) > 1 and all(len(words) > 1 and words[0] == split[0][0] for words in split):
        split = [words if markers.issuperset(words[1:]) else words[1:] for words in split]
    return {name: _name(words, markers) for name, words in zip(names, split, strict=True)}


def _name(words: list[str], markers: frozenset[str]) -> Name:
    kept = [word for word in words if word not in markers]
    marked = len(kept) < len(words)
    if kept and not marked and kept[-1] not in _WHOLE and (glued := _GLUED.fullmatch(kept[-1])):
        kept[-1], marked = glued[1] or glued[2], True
    counting = len(words) > 1 and words[0] in ("n", "no", "num", "number", "nb", "nbr", "total")
    plural = len(words) > 1 and _singular(words[-1]) != words[-1]
    counts = counting and (words[1] == "of" or plural)
    return Name(tuple(map(_singular, kept)), marked and not counts, counts, plural)
