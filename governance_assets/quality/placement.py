"""The graph's nodes for a dataset: the table and files that it was read from, and its copies in the lake."""

from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import Facts, node_uid
from governance_assets.graph.model import ReadModel
from governance_assets.quality.lake import Lake, LakeDataset
from governance_assets.quality.measurements import IN_ZONE
from governance_assets.quality.source import OpenedSource
from governance_assets.quality.zones import ZONES, Zone
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.names import TableName

_LAKE = "quality:lake"


def stored_uid(stored: LakeDataset) -> str:
    return node_uid("File", str(stored.folder))


def place_source(
    facts: Facts, model: ReadModel, opened: OpenedSource, written: str | None, zone: Zone
) -> tuple[str, list[str]]:
    """The uid of the table, under the name by which a source knows it, and those of its files."""
    table = opened.table
    if opened.engine:
        name = TableName.of([(part, True) for part in table.parts], opened.engine)
    elif written:
        name = TableName.parse(written)
    else:
        name = TableName.of((part, False) for part in table.name.split(".") if part)
    known = (one for one in model.without("spec:").assertions("Table") if not one.is_annotation)
    name = Catalogue(
        {TableName.from_uid(one.uid, one.properties.get("name", "")): [] for one in known}
    ).table(name)
    facts.node("Table", name.uid, name=str(name))
    _put(facts, "Table", name.uid, zone)
    files = [facts.named("File", str(path)) for path in table.files]
    for file in files:
        facts.edge(name.uid, "DERIVED_FROM", file, expression="read")
    return name.uid, files


def record_lake(graph: ContextGraph, provenance: Provenance) -> int:
    """Brings the graph up to what the lake's folders hold. Returns how many facts changed."""
    facts = Facts()
    for zone, description in ZONES.items():
        facts.named("Zone", zone, description=description)
    for one in Lake(graph.home).datasets():
        uid = facts.named("File", str(one.folder), kind="dataset", format="parquet")
        facts.node("File", uid, archived_from=one.zone if one.is_archived else None)
        _put(facts, "File", uid, "archival" if one.is_archived else one.zone)
    if len(changes := differences(graph.facts(_LAKE), facts.frame())):
        graph.record(_LAKE, changes, provenance)
    return len(changes)


def _put(facts: Facts, label: str, uid: str, zone: Zone) -> None:
    facts.node(label, uid, zone=zone)
    facts.edge(uid, IN_ZONE, node_uid("Zone", zone))
