"""Masks columns in the landing zone, and finds unmasked ones that hold personal data."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from governance_assets.errors import GovernanceError
from governance_assets.graph.model import ReadModel
from governance_assets.ingest.datasets import quoted
from governance_assets.ingest.datasets.dataset import literal
from governance_assets.ingest.personal.values import looks_like
from governance_assets.ingest.store.purging import sensitive_among
from governance_assets.quality.config import Mask
from governance_assets.quality.rows import FILE, HASH, ROW, Rows, as_text, hash_of
from governance_assets.sql.names import TableName

_ROWS, _VALUES = 10_000, 200


def masked(rows: Rows, masks: Mapping[str, Mask], secret: str) -> Rows:
    """A hash is the same for the same value in every dataset of a home, so that they can still be joined."""
    if not masks:
        return rows
    try:
        wanted = {rows.name(written): mask for written, mask in masks.items()}
    except GovernanceError as error:
        raise GovernanceError(f"quality.mask: {error}") from None
    values, types = {}, {}
    for name, type in rows.columns.items():
        column, mask = quoted(name), wanted.get(name)
        if mask != "drop":
            types[name] = "VARCHAR" if mask else type
            values[column] = {
                "hash": f"sha256({literal(secret)} || {as_text(column, type)})",
                "redact": f"if({column} IS NULL, NULL, '***')",
                None: column,
            }[mask]
    if not values:
        raise GovernanceError("quality.mask: it drops every column. Keep at least one.")
    selected = ", ".join(f"{value} AS {column}" for column, value in values.items())
    table = rows.table(
        f"SELECT *, {hash_of(values)} AS {HASH} FROM (SELECT {selected}, {ROW}, {FILE} FROM {rows.relation})"
    )
    return replace(rows, whole=table, only=None, columns=types)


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
