"""Finds the unmasked columns that would carry personal data into the lake."""

from collections.abc import Collection

from governance_assets.graph.model import ReadModel
from governance_assets.ingest.datasets import quoted
from governance_assets.ingest.datasets.personal import looks_like
from governance_assets.ingest.store.purging import sensitive_among
from governance_assets.quality.rows import Rows
from governance_assets.sql.names import TableName

_ROWS, _VALUES = 10_000, 200


def exposed(model: ReadModel, table_uid: str, rows: Rows, masks: Collection[str]) -> list[str]:
    """The columns with no mask that the graph knows as sensitive, or whose first values look personal."""
    hidden = {rows.name(written) for written in masks}
    table = TableName.from_uid(table_uid)
    uids = {name: table.column(name, quoted=True).uid for name in rows.columns if name not in hidden}
    sensitive = sensitive_among(model, uids.values())
    return [name for name, uid in uids.items() if uid in sensitive or looks_like(name, _sample(rows, name))]


def _sample(rows: Rows, name: str) -> list[str]:
    first = f"SELECT {quoted(name)}::VARCHAR AS v FROM {rows.relation} LIMIT {_ROWS}"
    return [
        value
        for (value,) in rows.fetch(
            f"SELECT DISTINCT v FROM ({first}) WHERE v IS NOT NULL ORDER BY hash(v) LIMIT {_VALUES}"
        )
    ]
