"""What there is to write back: stewards' decisions and what assets inherit, but not what sources state."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from governance_assets.catalog.compliance.data import ended_tables
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.written_back import WRITTEN_BACK
from governance_assets.graph.schema import STEWARDS, EdgeType
from governance_assets.sql.names import ColumnName, TableName, loosely

_ASSETS = ("Table", "Column")
_FIELDS: dict[EdgeType, tuple[str, str]] = {
    "TAGGED": ("tags", "inherited_tags"),
    "OWNED_BY": ("owners", "inherited_owners"),
    "ASSIGNED_TO": ("terms", ""),
}


@dataclass
class Metadata:
    """Of one table or column. Each dictionary has names by uid."""

    tags: dict[str, str] = field(default_factory=dict)
    inherited_tags: dict[str, str] = field(default_factory=dict)
    terms: dict[str, str] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=dict)
    inherited_owners: dict[str, str] = field(default_factory=dict)
    description: str = ""
    stated: set[str] = field(default_factory=set)
    """The uids among them that a source states as well, and that the target may therefore have already."""

    @property
    def all_tags(self) -> dict[str, str]:
        return dict(sorted((self.tags | self.inherited_tags).items()))

    @property
    def all_owners(self) -> dict[str, str]:
        return dict(sorted((self.owners | self.inherited_owners).items()))


def metadata_of(model: ReadModel) -> dict[str, Metadata]:
    """By uid, for each table and column that has any, and that the logs have not dropped."""
    found: dict[str, Metadata] = defaultdict(Metadata)
    for type, (decided, inherited) in _FIELDS.items():
        existing = set(model.pairs(type)["source", "target"].iter_rows())
        said = defaultdict(list)
        for one in model.assertions(type):
            if (one.uid, one.target) in existing:
                said[(one.target, one.uid) if type == "ASSIGNED_TO" else (one.uid, one.target)].append(one)
        for (asset, other), some in sorted(said.items()):
            direct = [one for one in some if not one.is_inherited and not one.origin.startswith("spec:")]
            ours = [one for one in direct if one.origin == STEWARDS or one.properties.get(WRITTEN_BACK)]
            name = decided if ours else "" if direct else inherited
            if name and model.label(asset) in _ASSETS:
                getattr(found[asset], name)[other] = model.short_name(other)
                found[asset].stated |= {other} if len(ours) < len(direct) else set()
    for one in model.said_by(STEWARDS).assertions("Table", "Column"):
        if (text := one.properties.get("description")) and model.label(one.uid):
            found[one.uid].description = str(text)
    ended = ended_tables(model)
    return {uid: found[uid] for uid in sorted(found) if name_of(model, uid)[0].uid not in ended}


def ever_described(model: ReadModel) -> set[str]:
    """The assets whose description a steward of this home has set at some time."""
    describes = pl.col("properties").str.contains('"description":', literal=True)
    return set(model.changes().table.filter("by_steward", describes).select("uid").collect()["uid"])


def has_propagated(model: ReadModel) -> bool:
    """Whether anything in this home has ever inherited a tag or an owner."""
    inherits = pl.col("label").is_in(list(_FIELDS)) & pl.col("origin").str.starts_with("spec:")
    return bool(model.changes().table.select(inherits.any()).collect().item())


def name_of(model: ReadModel, uid: str) -> tuple[TableName, ColumnName | None]:
    """A table's name, or a column's with its table's, spelled as the sources spell them."""
    spelled = str(model.properties(uid).get("name", ""))
    if not uid.startswith("column:"):
        return TableName.from_uid(uid, spelled), None
    column = ColumnName.from_uid(uid, spelled)
    return name_of(model, column.table.uid)[0], column


def is_within(uid: str, places: Sequence[str]) -> bool:
    """Whether the asset is in one of these databases, schemas or tables. With none, all are."""
    keys = list(map(loosely, TableName.from_uid(uid).keys))[: -1 if uid.startswith("column:") else None]
    runs = (list(map(loosely, TableName.parse(place).keys)) for place in places)
    return not places or any(keys[at : at + len(run)] == run for run in runs for at in range(len(keys)))
