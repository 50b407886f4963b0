"""How likely a column is to hold personal data, of which category, and why."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from governance_assets.ingest.personal.context import Owner, TableContext
from governance_assets.ingest.personal.descriptions import asks_or_counts, declares_personal, subject_of
from governance_assets.ingest.personal.values import FORMS
from governance_assets.ingest.personal.vocabulary import Match, Vocabulary, shipped_vocabulary
from governance_assets.ingest.personal.words import family_of

# For what a sign needs: its probability if the owner is a person, linked to one, unknown, a thing, or an
# organisation. These are estimates, which `benchmarks/personal_data.py` checks.
_PROBABILITIES = {
    "nothing": (0.97, 0.95, 0.95, 0.9, 0.85),
    "contact": (0.95, 0.9, 0.85, 0.8, 0.35),
    "street": (0.9, 0.75, 0.65, 0.55, 0.15),
    "trait": (0.85, 0.8, 0.65, 0.25, 0.15),
    "place": (0.8, 0.6, 0.3, 0.2, 0.08),
    "region": (0.65, 0.3, 0.15, 0.1, 0.05),
    "beside_address": (0.3, 0.1, 0.05, 0.05, 0.05),
    "faint": (0.35, 0.2, 0.1, 0.05, 0.05),
    "owner": (0.85, 0.2, 0.15, 0.05, 0.05),
    "message": (0.6, 0.02, 0.02, 0.02, 0.02),
    "own_table": (0.55, 0.02, 0.02, 0.02, 0.02),
}
_NO_SIGN, _RULED_OUT, _DECLARED, _BY_VALUES = 0.02, 0.03, 0.92, 0.95
_UNKNOWN_WORD, _BY_DESCRIPTION, _BY_ROLE = 0.45, 0.85, 0.6
_QUANTITIES = ("salary", "coordinates", "card_digits", "health", "age")
_GUESSED_FROM, _OFTEN_CODED = 3, frozenset(("city", "state", "country"))
_TAGS = {"payment_card": "pci", "health": "phi", "credential": "secret"}


@dataclass(frozen=True)
class Column:
    name: str
    """A nested field is `parent.field`."""
    type: str | None = None
    description: str | None = None
    looks_like: str | None = None
    """The form of its values, as `values.looks_like` names it."""


@dataclass(frozen=True)
class Judgement:
    probability: float
    category: str | None = None
    """Of the taxonomy, such as `address`. A warehouse's city has it too, with a low probability."""
    kind: str | None = None
    """What exactly, such as `postal_code`."""
    reasons: tuple[str, ...] = ()
    is_inherent: bool = False
    """Whether the values would be personal in any table, as an e-mail address is and a city is not."""

    @property
    def is_personal(self) -> bool:
        return self.probability >= 0.5

    @property
    def tag(self) -> str | None:
        """The sensitive tag that the starter taxonomy gives it."""
        return _TAGS.get(self.category or "", "pii") if self.is_personal else None


def judge(
    name: str,
    type: str | None = None,
    description: str | None = None,
    table: str = "",
    neighbours: Iterable[str] = (),
) -> Judgement:
    """Judges one column. `neighbours` are the names of the table's other columns."""
    context = TableContext(shipped_vocabulary(), table, list(dict.fromkeys([name, *neighbours])))
    return _judge(Column(name, type, description), context)


def judge_table(
    table: str, columns: Sequence[Column], joined: Iterable[str] = (), vocabulary: Vocabulary | None = None
) -> list[Judgement]:
    """Judges each column. `joined` names the tables that this one has a key or a join with."""
    context = TableContext(vocabulary or shipped_vocabulary(), table, [one.name for one in columns], joined)
    guessed = _guessed_types(columns, context)
    return [_judge_untyped(one, context) if one.type in guessed else _judge(one, context) for one in columns]


def _guessed_types(columns: Sequence[Column], context: TableContext) -> set[str | None]:
    """dbt and pandas give an empty column a numeric type. That shows when several sorts of text have it."""
    kinds: dict[str | None, set[str]] = defaultdict(set)
    for column in columns:
        match = context.match(column.name) if family_of(column.type) == "number" else None
        if match and _is_only_ruled_out_by_type(column, match, context):
            kinds[column.type].add(match.sign.kind)
    # A city or a country may well be a key to a look-up table.
    return {type for type, found in kinds.items() if len(found) >= _GUESSED_FROM and found - _OFTEN_CODED}


def _is_only_ruled_out_by_type(column: Column, match: Match, context: TableContext) -> bool:
    is_the_data = match.words[-1] != "id" and all(word.isdigit() for word in match.after)
    if "number" in match.sign.types or not is_the_data or _is_of_several(match, column.name, "number"):
        return False
    return _by_words(match, "its name", None, context).is_personal


def _judge_untyped(column: Column, context: TableContext) -> Judgement:
    typed, match = _judge(column, context), context.match(column.name)
    if typed.is_personal or not (match and _is_only_ruled_out_by_type(column, match, context)):
        return typed
    found = _judge(replace(column, type=None), context)
    reason = f"its type, {column.type}, may be a loader's guess for an empty column"
    return replace(found, reasons=(*found.reasons, reason))


def _judge(column: Column, context: TableContext) -> Judgement:
    description, family = column.description or "", family_of(column.type)
    if column.name in context.parents:
        found = Judgement(_NO_SIGN)
    elif match := context.match(column.name):
        found = _by_words(match, "its name", family, context)
        if _is_of_several(match, column.name, family):
            found = Judgement(_RULED_OUT, reasons=("its name is that of a count, or of a list's key",))
    elif family in ("text", None) and (reason := context.names_a_person(column.name)):
        found = Judgement(_BY_ROLE, "name", "name", (reason,))
    else:
        found = Judgement(_NO_SIGN)
    if description:
        found = _with_description(found, column, family, context)
    if column.looks_like in FORMS:
        kind, category, plural = FORMS[column.looks_like]
        agreeing = found.reasons if found.is_personal and found.category == category else ()
        reasons = (f"its values look like {plural}", *agreeing)
        found = Judgement(max(_BY_VALUES, found.probability), category, kind, reasons, True)
    return found


def _is_of_several(match: Match, name: str, family: str | None) -> bool:
    """As in a number named `addresses`, in `company_followers` and in `emails_id`."""

    def is_plural(word: str) -> bool:
        return bool(re.search(rf"{re.escape(word)}e?s(?![a-z])", name.lower()))

    counts = family == "number" or {"num", "number", "n"}.intersection(match.before)
    if counts and match.sign.kind not in _QUANTITIES and is_plural(match.words[-1]):
        return True
    if match.words[-1] == "id":
        return is_plural(match.words[0]) and match.sign.kind == "email"
    return match.sign.needs == "owner" and bool(match.after) and is_plural(match.after[-1])


def _by_words(match: Match, source: str, family: str | None, context: TableContext) -> Judgement:
    sign, known = match.sign, context.vocabulary
    if not context.holds_it(match):
        return Judgement(_RULED_OUT, reasons=(f"{source} only tells about {sign.says}",))
    if family and family not in sign.types:
        return Judgement(_RULED_OUT, reasons=(f"its type cannot hold {sign.says}",))
    if other := context.other_meaning(match):
        return Judgement(_RULED_OUT, reasons=(other,))
    owner, why = context.whose(match)
    in_address = sign.needs in ("region", "beside_address") and context.in_address(match)
    probability = _PROBABILITIES["place" if in_address else sign.needs][list(Owner).index(owner)]
    if not known.is_main_noun(match):
        probability *= _UNKNOWN_WORD
    if sign.alone and not (family and probability >= 0.5):
        return Judgement(_NO_SIGN)
    if probability >= 0.5 and owner in (Owner.THING, Owner.ORGANISATION):
        why = None  # A server's password is a secret too.
    reasons = (f'{source} has "{" ".join(match.words)}", which suggests {sign.says}', *filter(None, [why]))
    is_inherent = probability >= 0.5 and sign.needs in ("nothing", "contact")
    return Judgement(round(probability, 3), sign.category, sign.kind, reasons, is_inherent)


def _with_description(
    found: Judgement, column: Column, family: str | None, context: TableContext
) -> Judgement:
    description = column.description or ""
    if asks_or_counts(description):
        if family != "flag" or found.category not in ("health", "special"):
            found = Judgement(min(found.probability, _RULED_OUT), reasons=("its description asks or counts",))
    elif not found.is_personal and found.probability != _RULED_OUT and column.name not in context.parents:
        match = context.match(subject_of(description))
        if match and not match.sign.alone:
            described = _by_words(match, "its description", family, context)
            if (probability := round(described.probability * _BY_DESCRIPTION, 3)) >= 0.5:
                found = replace(described, probability=probability)
    declared = declares_personal(description)
    if declared:
        reasons = (
            *(found.reasons if found.category else ()),
            "its description says that it is personal data",
        )
        return Judgement(
            max(found.probability, _DECLARED), found.category or "other", found.kind, reasons, True
        )
    if declared is False and found.is_personal:
        reasons = (*found.reasons, "but its description says that it is not personal data")
        return replace(
            found, probability=found.probability * _UNKNOWN_WORD, reasons=reasons, is_inherent=False
        )
    return found
