"""What a policies file means by a name that is no table, column or term."""

from collections.abc import Collection

import polars as pl

from governance_assets.graph.facts import IS_NODE, merged, node_uid
from governance_assets.graph.journal import Journal
from governance_assets.ingest.resolution.origins import imported_nodes
from governance_assets.sql.names import TableName

_TARGET = pl.col("target")
_IS_OPEN = (pl.col("label") == "GOVERNS") & _TARGET.str.starts_with("asset:")
# A node of a user's own label `Asset` is meant as it is written.
_MAY_BE_MEANT = IS_NODE & pl.col("label").is_in(["Schema", "Database", "Asset"])


def with_governed_names(facts: dict[str, pl.DataFrame], journal: Journal) -> dict[str, pl.DataFrame]:
    """By origin. It is a schema or a database, or else a tag, which a steward may be yet to make."""
    written = {origin: set(frame.filter(_IS_OPEN)["target"]) for origin, frame in facts.items()}
    if not any(written.values()):
        return facts
    nodes = {uid for frame in facts.values() for uid in frame.filter(_MAY_BE_MEANT)["uid"]}
    nodes.update(imported_nodes(journal, _MAY_BE_MEANT))

    def resolved(origin: str) -> pl.DataFrame:
        meant = {uid: _meant(uid, nodes) for uid in written[origin]}
        return merged(
            facts[origin].with_columns(
                target=pl.when(_IS_OPEN).then(_TARGET.replace(meant)).otherwise(_TARGET)
            )
        )

    return facts | {origin: resolved(origin) for origin in facts if written[origin]}


def _meant(written: str, nodes: Collection[str]) -> str:
    name = written.removeprefix("asset:")
    exact = [uid for uid in (written, f"schema:{name}", f"database:{name}") if uid in nodes]
    inner = [uid for uid in nodes if uid.startswith("schema:") and uid.endswith(f".{name}")]
    if exact or len(inner) == 1:
        return (exact or inner)[0]
    return written if inner else node_uid("Tag", str(TableName.from_uid(written)))
