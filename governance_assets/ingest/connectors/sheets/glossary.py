"""A business glossary: terms, their hierarchy, and the assets to which they are assigned."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import ClassVar

from governance_assets.ingest.connectors.sheets.sheet import (
    ASSET_HEADERS,
    BadRow,
    Hierarchy,
    Names,
    Row,
    Sheet,
)
from governance_assets.ingest.connectors.tabular import headers
from governance_assets.ingest.files.headers import Synonyms
from governance_assets.ingest.store.connector_output import Record


class Glossary(Sheet):
    """Terms, one on each row. A term's row may be repeated for each assignment."""

    type: str = "glossary"
    keys: ClassVar[tuple[str, ...]] = ("term",)
    vague: ClassVar[frozenset[str]] = frozenset({"name"})
    synonyms: ClassVar[Synonyms] = headers(
        term="business_term glossary_term term_name terms concept name",
        description="definition meaning business_definition term_description desc",
        parent="parent_term parents broader broader_term is_a parent_name",
        category="categories domain subject_area business_area part_of",
        synonyms="synonym aliases alias also_known_as aka abbreviation abbreviations acronym",
        assigned_to="assignments assignment assets asset applies_to mapped_to linked_assets related_assets",
        owner="owners steward stewards data_owner data_steward business_owner owned_by",
        tags="tag classification classifications labels sensitivity",
        **ASSET_HEADERS,
    )

    def recorder(self, rows: Sequence[Row]) -> Callable[[Row], Record]:
        terms = Names("Term", (row.name("term") for row in rows))
        people, tags, hierarchy = Names("Person"), Names("Tag"), Hierarchy("Term")
        synonyms: dict[str, set[str]] = defaultdict(set)
        for row in rows:
            synonyms[terms.spelled(row.name("term") or "")].update(row.names("synonyms"))

        def record_of(row: Row) -> Record:
            if not (name := row.name("term")):
                raise BadRow("the row names no term: repeat the term on each of its rows")
            name = terms.spelled(name)
            hierarchy.add(name, [terms.spelled(parent) for parent in row.titles("parent")])
            record, others = Record(), sorted(synonyms[name]) or None
            term = terms.node(record, name, description=row.text("description"), synonyms=others)
            for parent in row.titles("parent"):
                record.edge(term, "IS_A", terms.node(record, parent))
            for category in row.titles("category"):
                if terms.spelled(category) != name:
                    kind = None if terms.is_defined(category) else "category"
                    record.edge(term, "PART_OF", terms.node(record, category, kind=kind))
            for asset in row.assets("assigned_to"):
                record.edge(term, "ASSIGNED_TO", asset)
            for owner in row.names("owner"):
                record.edge(term, "OWNED_BY", people.node(record, owner))
            for tag in row.names("tags"):
                record.edge(term, "TAGGED", tags.node(record, tag))
            return record

        return record_of
