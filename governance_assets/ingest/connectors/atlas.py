"""Terms and tags from Apache Atlas's entity JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import node_uid
from governance_assets.ingest.connectors.connector import (
    Connector,
    Input,
    Options,
    Unrecognised,
    without_secrets,
)
from governance_assets.ingest.connectors.events.addresses import address_of
from governance_assets.ingest.connectors.events.json_access import (
    Invalid,
    inside,
    members,
    moment,
    objects,
    text,
)
from governance_assets.ingest.connectors.events.messages import Place, values_in
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record
from governance_assets.sql.names import ColumnName, TableName

GLOSSARY, TERM, CATEGORY = "AtlasGlossary", "AtlasGlossaryTerm", "AtlasGlossaryCategory"
Entity = dict[str, Any]
_LABELS = {
    "Term": f"^({TERM}|{CATEGORY})$",
    "Column": r"(?i)column$",
    "Table": r"(?i)(table|view)$",
    "File": r"(?i)_(path|topic|object|directory|dir|bucket|container|blob|file|ozone_key)$|^ozone_",
}
# These are of interest only for a tag or a term that they carry. The last takes all other types.
_IF_MARKED = {"Schema": r"(?i)(_db|schema|namespace)$", "Job": r"(?i)process(_execution)?$", "File": ""}
_PARENTS = {"isA": "IS_A", "categories": "PART_OF", "parentCategory": "PART_OF"}


class Atlas(Connector):
    """Glossary terms, classifications, and the assets that carry them."""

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
                if not _is_active(entity):
                    output.skip("deleted entities")
                elif _label(entity):
                    output.records.append(entities.record(entity))
                else:
                    output.skip("entities of other types, with no tag or term")
            except Invalid as reason:
                place.reject(output, reason)
        if entities.unnamed:
            output.notes.append(
                f"Links left out, to entities that the file does not name: {entities.unnamed:,}."
            )
        if entities.expired:
            output.notes.append(f"Tags left out, since they are not valid today: {entities.expired:,}.")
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
    kind = text(entity, "typeName") or ""
    is_marked = kind != GLOSSARY and (any(_tags(entity)) or _related(entity, "meanings"))
    signs = [*_LABELS.items(), *(_IF_MARKED.items() if is_marked else ())]
    return next((label for label, sign in signs if re.search(sign, kind)), None)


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
        self.unnamed = self.expired = 0
        self._glossaries: dict[str, set[str]] = defaultdict(set)
        for term in filter(_is_active, by_guid.values()):
            if _label(term) == "Term" and (glossary := _glossary(term)):
                self._glossaries[self._term_name(term).lower()].add(glossary.lower())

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
        inherited: dict[str, dict[str, Any]] = {}
        for tag, said in _tags(entity):
            if not _is_valid_now(said):
                self.expired += 1
            elif inherited.get(tag, True):  # Its own tag beats the same one from elsewhere.
                inherited[tag] = self._inheritance(entity, said)
        for tag, properties in inherited.items():
            record.edge(uid, "TAGGED", record.named("Tag", tag), **properties)
        return record

    def _inheritance(self, entity: Entity, classification: Entity) -> dict[str, Any]:
        """A propagated classification bears the guid of the entity that it was put on."""
        guid, own = text(classification, "entityGuid"), text(entity, "guid")
        if not guid or not own or guid == own:
            return {}
        source = _written(self._by_guid.get(guid, {})) or f"Atlas entity {guid}"
        return {"inherited": True, "inherited_from": source, "path": [source, _written(entity)]}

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

    def _term(self, record: Record, entity: Entity) -> str | None:
        """Two glossaries may each give a word their own meaning."""
        name, glossary = self._term_name(entity), _glossary(entity)
        if glossary and len(self._glossaries.get(name.lower(), ())) > 1:
            return record.node("Term", node_uid("Term", f"{name}@{glossary}"), name=name, glossary=glossary)
        return record.named("Term", name) if name else None

    def _node(self, record: Record, entity: Entity, label: str) -> str | None:
        if label == "Term":
            return self._term(record, entity)
        written = _written(entity)
        if label == "File":
            return _file(record, entity, _attribute(entity, "path") or written)
        if label == "Job":
            return (
                record.node("Job", node_uid("Job", written), name=_attribute(entity, "name") or written)
                if written
                else None
            )
        if "://" in written:  # As in mssql://host/database/schema/table#column.
            written = ".".join(re.split("[/#]", written.partition("://")[2])[1:])
        whole, context = TableName.parse(written, self._options.dialect or ""), self._options.context()
        if not label or len(whole.keys) <= (label == "Column") or not all(whole.parts):
            return None
        if label == "Schema":
            return record.node("Schema", f"schema:{'.'.join(whole.keys)}", name=str(whole))
        if label == "Table":
            return record.table(context.qualify(whole))
        table = context.qualify(TableName(whole.keys[:-1], whole.parts[:-1]))
        return record.column(ColumnName(table, whole.keys[-1], whole.parts[-1]))


def _written(entity: Entity) -> str:
    """The qualified name, without its `@cluster`."""
    return re.sub(r"@[^@/]*$", "", _attribute(entity, "qualifiedName") or text(entity, "qualifiedName") or "")


def _glossary(term: Entity) -> str:
    return (_attribute(term, "qualifiedName") or "").partition("@")[2]


def _file(record: Record, entity: Entity, path: str) -> str | None:
    kind = text(entity, "typeName") or ""
    if not path:
        return None
    if kind.endswith("_topic"):
        return record.named("File", path, kind="topic")
    if re.search(_LABELS["File"], kind):
        return record.named("File", address_of("file", path))
    return record.named("File", without_secrets(path) if "://" in path else path, kind=kind)


def _tags(entity: Entity) -> Iterator[tuple[str, Entity]]:
    """Each name, with what is said of it."""
    classifications = objects(entity, "classifications")
    for one in filter(_is_active, classifications):
        if name := text(one, "attributes", "tag") or text(one, "typeName"):
            yield name, one
    for key in ("labels",) if classifications else ("labels", "classificationNames"):
        if isinstance(names := inside(entity, key), list):
            yield from ((name, {}) for name in map(text, names) if name)


def _is_valid_now(classification: Entity) -> bool:
    """A time that cannot be read sets no limit, so that a tag is never lost by mistake."""

    def time(period: Entity, key: str) -> datetime:
        with suppress(GovernanceError):
            return moment((text(period, key) or "").replace("/", "-"), text(period, "timeZone")) or now
        return now

    now, periods = datetime.now(UTC), objects(classification, "validityPeriods")
    return not periods or any(time(one, "startTime") <= now <= time(one, "endTime") for one in periods)
