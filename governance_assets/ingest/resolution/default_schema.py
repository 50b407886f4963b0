"""Notices a default schema in which the catalogue has nothing, while another schema has the same names."""

from collections import Counter

from governance_assets.graph.model import ReadModel, prop
from governance_assets.sql.names import TableName, loosely


def on_default_schema(model: ReadModel, schema: str | None) -> str | None:
    if not schema:
        return None
    rows = model.nodes("Table").select("uid", name=prop("name"), listed=prop("catalogued").eq_missing("true"))
    tables = [(TableName.from_uid(uid, name or ""), listed) for uid, name, listed in rows.iter_rows()]
    qualified = [
        (name, listed, loosely(name.keys[-2]) == schema.lower())
        for name, listed in tables
        if len(name.keys) > 1
    ]
    if any(listed and is_here for _, listed, is_here in qualified):
        return None
    unknown = {name.last_part for name, _, is_here in qualified if is_here}
    elsewhere = [name for name, listed, _ in qualified if listed and name.last_part in unknown]
    if not elsewhere:
        return None
    ((other, _),) = Counter(sorted(name.parts[-2] for name in elsewhere)).most_common(1)
    names = sorted(name.parts[-1] for name in elsewhere if name.parts[-2] == other)
    return (
        f"No catalogued table is in the schema `{schema}`, but `{other}` has these names: "
        f"{', '.join(names[:5])}{', ...' * (len(names) > 5)}. If that is what the queries mean, "
        f"`governance forget` this source and load it with --default-schema {other}."
    )
