"""The fields of structs as columns of their own: from a column's type, and in reported lineage."""

from collections.abc import Iterator, Sequence

import polars as pl

from governance_assets.graph.facts import IS_NODE, Facts, decode, merged
from governance_assets.sql.ddl.column_types import nested_fields
from governance_assets.sql.names import ColumnName, enclosing

_NESTED_TYPE = r'(?i)"type":"[^"]*\b(struct|record|row|tuple|nested|object) ?[<(]'


def with_nested_fields(facts: pl.DataFrame) -> pl.DataFrame:
    """What the source itself says of a field stands."""
    structs = facts.filter(
        IS_NODE, pl.col("label") == "Column", pl.col("properties").str.contains(_NESTED_TYPE)
    )
    fields = Facts()
    for uid, text in structs.select("uid", "properties").iter_rows():
        said = decode(text)
        struct = ColumnName.from_uid(uid, said.get("name", ""))
        for position, (path, kind) in enumerate(nested_fields(said["type"]), 1):
            field = struct.field(path)
            fields.node("Column", field.uid, name=field.name, type=kind, field_position=position)
            fields.edge(field.uid, "PART_OF", struct.table.uid)
    if not len(fields):
        return facts
    return merged(pl.concat([fields.frame(), facts])).sort("label", "uid", "target", "key")


def field_pairs(
    target: str, of_target: Sequence[str], source: str, of_source: Sequence[str], is_copy: bool
) -> Iterator[tuple[str, str]]:
    """All that follows from one field's flowing into another, given the fields of both datasets."""
    made, given = _inside(target, of_target), _inside(source, of_source)
    for whole in (target, *(name for name in enclosing(target) if name in of_target)):
        yield from ((whole, source + path) for path in ("", *given))
    for path in made:
        if is_copy and path in given:
            yield from ((target + path, source + p) for p in given if p == path or p.startswith(f"{path}."))
        else:
            yield from ((target + path, source + other) for other in ("", *given))


def _inside(struct: str, fields: Sequence[str]) -> list[str]:
    return [name[len(struct) :] for name in fields if name.startswith(f"{struct}.")]
