"""What a name stands for when a trace starts from it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import UnknownName


def starts(network: LineageGraph, names: Iterable[str]) -> list[str]:
    """The uids. A name may also be a glob of files, a spec, or the id of a spec's run."""
    return list(dict.fromkeys(uid for name in names for uid in _named(network, name)))


def is_glob(name: str) -> bool:
    return any(sign in name for sign in "*?[")


def _named(network: LineageGraph, name: str) -> list[str]:
    if network.label(name):
        return [name]
    try:
        return [network.names.find(name).uid]
    except UnknownName:
        own = [node.uid for node in network.own if node.name == name or node.uid == f"spec:{name}"]
        files = [
            uid
            for uid in network.labelled("File")
            if any(fnmatchcase(network.name(uid), pattern) for pattern in (name, f"*/{name}"))
        ]
        fields = [
            uid for uid in network.labelled("Column") if "/" in uid and network.name(uid).endswith(f"/{name}")
        ]
        if found := own or files or fields:
            return found
        if is_glob(name):
            raise GovernanceError(
                f"No file matches `{name}`. `governance search kind:file` lists the files."
            ) from None
        raise
