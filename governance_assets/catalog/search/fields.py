"""The fields that a query can name, and the ones in which a word with no field is looked for."""

from collections.abc import Collection

from governance_assets.catalog.search.documents import Entry
from governance_assets.catalog.search.words import ordered
from governance_assets.errors import GovernanceError, did_you_mean

# Fields of the index alone. No property starts with an underscore.
PRESENT, OTHER, COLUMN_NAME, COLUMN_TEXT, PLACE = "_has", "_other", "_column", "_about", "_place"
WEIGHTS = {
    "name": 4.0,
    "synonyms": 3.0,
    "term": 2.5,
    "tag": 2.5,
    "description": 1.6,
    COLUMN_NAME: 1.4,
    PLACE: 1.2,
    COLUMN_TEXT: 0.9,
    OTHER: 0.7,
}
_STANDARD = (
    *("name", "path", "kind", "table", "type", "description", "term", "synonyms", "tag", "owner", "policy"),
    *("member_of", "part_of", "catalogued", "deprecated", "quarantined", "quality"),
)
_ALIASES = {"label": "kind", "synonym": "synonyms", "tags": "tag", "terms": "term", "team": "member_of"}


def fields_of(entry: Entry, label: str) -> tuple[str, ...]:
    """Where a value is indexed: under its own field, and under one that plain words reach."""
    field, text, _ = entry
    if field == "path" and label != "Column":
        return field, PLACE
    # A table's name must not find each of its columns, nor `true` or `1` half of the catalogue.
    quiet = field in ("path", "table", "position") or text in ("true", "false")
    return (field,) if quiet or field in WEIGHTS or (ordered(text) and len(text) < 3) else (field, OTHER)


def resolve(typed: str, present: Collection[str]) -> list[str]:
    """The fields that a name means. Underscores, and the prefixes that metrics get, may be left out."""
    known, wanted = sorted({*_STANDARD, *present}), typed.replace("_", "")
    spellings = {wanted, f"metric{wanted}", f"written{wanted}", _ALIASES.get(typed, "").replace("_", "")}
    if found := [field for field in known if field.replace("_", "") in spellings]:
        return found
    choices = [*known, "column", *(f"column.{field}" for field in _STANDARD)]
    # Two swapped letters are most of a short name, and too much for `did_you_mean`.
    swapped = [choice for choice in choices if sorted(choice) == sorted(typed)]
    advice = did_you_mean(next(iter(swapped), typed), choices) or (
        f" If it is a column's name or type, write `column:({typed} AND ...)`."
    )
    wrong = f"No asset has a field `{typed}`.{advice}"
    quoting = "To search for text with a colon, put it in quotes."
    raise GovernanceError(
        f"{wrong} `governance search --fields` lists them. {quoting}", without_flags=f"{wrong} {quoting}"
    )
