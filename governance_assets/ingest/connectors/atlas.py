"""Terms and tags from Apache Atlas's entity JSON."""

import re
from collections.abc import Iterator
from typing import Any

from governance_assets.ingest.connectors.connector import Connector, Input, Options, Unrecognised
from governance_assets.ingest.connectors.events.addresses import address_of
from governance_assets.ingest.connectors.events.json_access import Invalid, inside, members, objects, text
from governance_assets.ingest.connectors.events.messages import Place, values_in
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record
from governance_assets.sql.names import ColumnName, TableName

GLOSSARY, TERM, CATEGORY = "AtlasGlossary", "AtlasGlossaryTerm", "AtlasGlossaryCategory"
Entity = dict[str, Any]
_LABELS = {
    "Term": f"^({TERM}|{CATEGORY})$",
    "Column": r"(?i)column$",
    "Table": r"(?i)(table|view)$",
    "File": r"(?i)_path$",
}
_PARENTS = {"isA": "IS_A", "categories": "PART_OF", "parentCategory": "PART_OF"}


class Atlas(Connector):
    """Glossary terms, classifications, and the tables, columns and files that carry them."""

    type: str = "atlas"

    def recognises(self, source: Input, options: Options) -> float:
        signs = (r'"typeName"\s*:', r'"attributes"\s*:', r'"(qualifiedName|referredEntities|entities)"\s*:')
        is_atlas = source.format == "json" and all(re.search(sign, source.head) for sign in signs)
        return is_atlas and '"eventTime"' not in source.head

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        output = ConnectorOutput(self.type)
        found = [one for value, place in values_in(source, output) for one in _entities(value, place)]
        if not output.rejects and not any(text(entity, "typeName") for entity, _ in found):
            raise Unrecognised(
                f"{source.label}: it holds no Atlas entity. Export `entities` with a `typeName`."
            )
        entities = _Entities({guid: one for one, _ in found if (guid := text(one, "guid"))}, options)
        for entity, place in found:
            try:
                if not text(entity, "typeName"):
                    raise Invalid("an entity needs a `typeName`")
                if _label(entity) and _is_active(entity):
                    output.records.append(entities.record(entity))
                else:
                    output.skipped += 1
            except Invalid as reason:
                place.reject(output, reason)
        if entities.unnamed:
            output.notes.append(
                f"Links left out, to entities that the file does not name: {entities.unnamed:,}."
            )
        return output


def _entities(value: Any, place: Place) -> Iterator[tuple[Any, Place]]:
    if not isinstance(value, dict) or not value.keys() & {"entity", "entities", "referredEntities"}:
        yield value, place
        return
    listed = value["entities"] if isinstance(value.get("entities"), list) else []
    own = [value["entity"]] if value.get("entity") else []
    for number, entity in enumerate([*own, *listed, *members(value, "referredEntities").values()], 1):
        yield entity, place.within(f"entity {number}")


def _label(entity: Entity) -> str | None:
    return next(
        (label for label, sign in _LABELS.items() if re.search(sign, text(entity, "typeName") or "")), None
    )


def _is_active(item: Entity) -> bool:
    return all(item.get(key) != "DELETED" for key in ("status", "entityStatus", "relationshipStatus"))


def _attribute(entity: Entity, *names: str) -> str | None:
    found = (text(entity, holder, name) for name in names for holder in ("attributes", "uniqueAttributes"))
    return next(filter(None, found), None)


def _related(entity: Entity, name: str) -> list[Entity]:
    """Atlas's endpoints put relationships in three places."""
    holders = (members(entity, "relationshipAttributes"), members(entity, "attributes"), entity)
    found = [one for holder in holders for one in (*objects(holder, name), members(holder, name))]
    return [one for one in found if one and _is_active(one)]


class _Entities:
    def __init__(self, by_guid: dict[str, Entity], options: Options) -> None:
        self._by_guid, self._options = by_guid, options
        self.unnamed = 0

    def record(self, entity: Entity) -> Record:
        record, label = Record(), _label(entity) or ""
        if not (uid := self._node(record, entity, label)):
            raise Invalid("the entity needs a `qualifiedName` such as `sales.orders.total@cluster`")
        if label == "Term":
            synonyms = {part.strip() for part in (_attribute(entity, "abbreviation") or "").split(";")}
            synonyms |= {self._term_name(self._whole(one)) for one in _related(entity, "synonyms")}
            record.node(
                "Term",
                uid,
                description=_attribute(entity, "longDescription", "shortDescription", "description"),
                synonyms=sorted(synonyms - {""}) or None,
                kind="category" if entity["typeName"] == CATEGORY else None,
            )
            for name, edge in _PARENTS.items():
                for parent in self._nodes(record, entity, name, "Term"):
                    record.edge(uid, edge, parent)
            for asset in self._nodes(record, entity, "assignedEntities"):
                record.edge(uid, "ASSIGNED_TO", asset)
        for term in self._nodes(record, entity, "meanings", "Term"):
            record.edge(term, "ASSIGNED_TO", uid)
        for tag in _tags(entity):
            record.edge(uid, "TAGGED", record.named("Tag", tag))
        return record

    def _whole(self, reference: Entity) -> Entity:
        guid = text(reference, "guid") or text(reference, "termGuid") or ""
        return self._by_guid.get(guid, reference)

    def _nodes(self, record: Record, entity: Entity, name: str, label: str = "") -> Iterator[str]:
        for other in filter(_is_active, map(self._whole, _related(entity, name))):
            if uid := self._node(record, other, label or _label(other) or ""):
                yield uid
            else:
                self.unnamed += 1

    def _term_name(self, entity: Entity) -> str:
        qualified = _attribute(entity, "qualifiedName") or ""
        return (
            _attribute(entity, "name", "displayName")
            or text(entity, "displayText")
            or qualified.split("@")[0]
        )

    def _node(self, record: Record, entity: Entity, label: str) -> str | None:
        if label == "Term":
            return record.named("Term", name) if (name := self._term_name(entity)) else None
        written = re.sub(
            r"@[^@/]*$", "", _attribute(entity, "qualifiedName") or text(entity, "qualifiedName") or ""
        )
        if label == "File":
            path = _attribute(entity, "path") or written
            return record.named("File", address_of("file", path)) if path else None
        if "://" in written:  # As in mssql://host/database/schema/table#column.
            written = ".".join(re.split("[/#]", written.partition("://")[2])[1:])
        whole, context = TableName.parse(written, self._options.dialect or ""), self._options.context()
        if not label or len(whole.keys) <= (label == "Column") or not all(whole.parts):
            return None
        if label == "Table":
            return record.table(context.qualify(whole))
        table = context.qualify(TableName(whole.keys[:-1], whole.parts[:-1]))
        return record.column(ColumnName(table, whole.keys[-1], whole.parts[-1]))


def _tags(entity: Entity) -> Iterator[str]:
    classifications = objects(entity, "classifications")
    for one in filter(_is_active, classifications):
        if name := text(one, "attributes", "tag") or text(one, "typeName"):
            yield name
    for key in ("labels",) if classifications else ("labels", "classificationNames"):
        if isinstance(names := inside(entity, key), list):
            yield from filter(None, map(text, names))
