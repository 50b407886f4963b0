"""Hashes, redacts or drops columns in the landing zone."""

from collections.abc import Mapping
from dataclasses import replace

from governance_assets.errors import GovernanceError
from governance_assets.ingest.datasets import quoted
from governance_assets.ingest.datasets.dataset import literal
from governance_assets.quality.config import Mask
from governance_assets.quality.rows import FILE, HASH, ROW, Rows, as_text, hash_of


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
