"""Files, partitions and entities of a user's own kind, which no source has to list."""

from contextlib import suppress

from governance_assets.catalog.stewardship.draft import Draft
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import IDENTIFIER, node_uid
from governance_assets.graph.model import Node, UnknownName
from governance_assets.graph.schema import CORE_LABELS

_FROM_SOURCES = ("Table", "Column", "Schema", "Database", "Query", "Run", "Recommendation", "Login")
_EXAMPLES = "such as partition:orders/2024-03-01, file:s3://lake/a.csv or dashboard:Revenue"


def entity(draft: Draft, name: str, *, create: bool = False) -> Node:
    """With `create`, an unknown `kind:key` is made. A partition becomes part of the table that it names."""
    kind, _, key = (part.strip() for part in name.partition(":"))
    known = sorted({*CORE_LABELS, *draft.names.nodes["label"].unique()})
    label = next((one for one in known if one.lower() == kind.lower()), kind[:1].upper() + kind[1:])
    is_uid = bool(key and IDENTIFIER.fullmatch(kind)) and not key.startswith("//")
    if is_uid and (found := draft.names.get(node_uid(label, key))):
        return found
    try:
        return draft.names.find(name)
    except UnknownName as error:
        if not create:
            raise UnknownName(f"{error}{' --create adds it.' * is_uid}") from None
    if not is_uid:
        raise GovernanceError(f"--create needs a kind and a key, {_EXAMPLES}.")
    if label in _FROM_SOURCES or label == "Asset":
        raise GovernanceError(f"A {label.lower()} cannot be created here. Name another kind, {_EXAMPLES}.")
    node = draft.create(label, key)
    if label == "Partition":
        draft.link(node.uid, "PART_OF", _partitioned(draft, key).uid)
    return node


def _partitioned(draft: Draft, key: str) -> Node:
    """A file's name has slashes too, so the longest start that names a dataset is taken."""
    while "/" in (key := key.rpartition("/")[0] or key):
        with suppress(UnknownName):
            return draft.names.find(key, ("Table", "File"))
        if not key.rpartition("/")[0]:
            break
    return draft.names.find(key, ("Table", "File"))
