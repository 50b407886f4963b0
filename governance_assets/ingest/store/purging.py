"""Takes the literals and the profiled values of sensitive columns off the disk."""

from collections import defaultdict
from collections.abc import Collection

from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.sensitivity import sensitive_assets
from governance_assets.graph.schema import SUGGESTED_CATEGORY
from governance_assets.ingest.store.literals import purge
from governance_assets.ingest.store.profile_file import ProfileFile
from governance_assets.ingest.store.source_store import Store
from governance_assets.sql.names import TableName, loosely


def purge_sensitive(graph: ContextGraph) -> int:
    """Call it after any change that can make a column sensitive. Returns how many stored literals went."""
    with graph.home.lock("writer"):
        model = graph.model()
        if (profiles := ProfileFile(graph.home)).path.exists():
            profiles.withhold(withheld_among(model, profiles.columns_with_values()))
        store = Store(graph.home)
        if not any(source.occurrences for source in store.manifest().sources.values()):
            return 0
        if not (sensitive := sensitive_assets(model)):
            return 0
        tables = model.labelled("Table")
        return purge(store, [TableName.from_uid(uid) for uid in tables], sensitive)


def sensitive_among(model: ReadModel, columns: Collection[str]) -> set[str]:
    """Of the uids of columns as a source wrote them, those that can mean a sensitive one."""
    return _among(columns, sensitive_assets(model)) if columns else set()


def withheld_among(model: ReadModel, columns: Collection[str]) -> set[str]:
    """The same, and those that a spec has proposed as personal data."""
    if not columns:
        return set()
    proposed = model.nodes("Column", having=[SUGGESTED_CATEGORY])["uid"]
    return _among(columns, sensitive_assets(model).union(proposed))


def _among(columns: Collection[str], assets: Collection[str]) -> set[str]:
    def backwards(uid: str) -> list[str]:
        return [loosely(key) for key in reversed(TableName.from_uid(uid).keys)]

    known, names = defaultdict(list), {key for uid in columns for key in backwards(uid)[:2]}
    for uid in assets:
        # Parsing is the slow part, and a plain name shows its last key without it.
        if '"' in uid or uid.partition(":")[2].rpartition(".")[2].lower() in names:
            known[uid.partition(":")[0], backwards(uid)[0]].append(backwards(uid))

    def agrees(label: str, keys: list[str]) -> bool:
        return any(keys[: len(other)] == other[: len(keys)] for other in known.get((label, keys[0]), ()))

    return {uid for uid in columns if agrees("column", backwards(uid)) or agrees("table", backwards(uid)[1:])}
