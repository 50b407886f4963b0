"""What a name stands for when a trace starts from it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import UnknownName


def starts(graph: LineageGraph, names: Iterable[str]) -> list[str]:
    """The uids. A name may also be a glob of files, a spec, or the id of a spec's run."""
    return list(dict.fromkeys(uid for name in names for uid in _named(graph, name)))


def is_glob(name: str) -> bool:
    return any(sign in name for sign in "*?[")


def _named(graph: LineageGraph, name: str) -> list[str]:
    if graph.label(name):
        return [name]
    try:
        return [graph.names.find(name).uid]
    except UnknownName:
        own = [node.uid for node in graph.own if node.name == name or node.uid == f"spec:{name}"]
        files = [
            uid
            for uid in graph.labelled("File")
            if any(fnmatchcase(graph.name(uid), pattern) for pattern in (name, f"*/{name}"))
        ]
        fields = [
            uid for uid in graph.labelled("Column") if "/" in uid and graph.name(uid).endswith(f"/{name}")
        ]
        if found := own or files or fields:
            return found
        if is_glob(name):
            raise GovernanceError(
                f"No file matches `{name}`. `governance search kind:file` lists the files."
            ) from None
        raise
