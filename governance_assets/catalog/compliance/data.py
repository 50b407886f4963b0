"""Which tables, files and columns a name, a tag, a term or a policy stands for."""

from collections.abc import Collection, Iterable

import polars as pl

from governance_assets.formatting import first_few
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.rules.inheritance import IS_COLUMN_STEP, spread
from governance_assets.graph.rules.sensitivity import sensitive_tags
from governance_assets.sql.names import ColumnName, enclosing, loosely

DATA = ("table:", "file:", "column:")


def data_under(model: ReadModel, uids: Collection[str]) -> list[str]:
    """The outermost assets only: a table stands for its columns. Inherited tags play no part."""
    model.load("GOVERNS", "IMPLEMENTS", "TAGGED", "ASSIGNED_TO", "IS_A", "PART_OF")
    rules = {*uids, *model.pairs("IMPLEMENTS", targets=uids)["source"]}
    found, new = set[str](), {*uids, *governed_by(model, rules)}
    in_category = (pl.col("type") == "PART_OF") & pl.col("subject").str.starts_with("term:")
    while new:
        start = pl.DataFrame({"asset": sorted(new)})
        found |= set(
            spread(model, start, ("ASSIGNED_TO", "IS_A", "PART_OF"), ~IS_COLUMN_STEP & ~in_category)["asset"]
        )
        tagged = model.edges("TAGGED", targets=[uid for uid in found if uid.startswith("tag:")])
        new = set(tagged.filter(prop("inherited").is_null())["source"]) - found
    return sorted(uid for uid in found if uid.startswith(DATA))


def sensitive_data(model: ReadModel) -> list[str]:
    return data_under(model, sensitive_tags(model))


def governed_by(model: ReadModel, rules: Collection[str]) -> set[str]:
    return set(model.pairs("GOVERNS", sources=rules)["target"])


def unresolved(model: ReadModel, rules: Collection[str]) -> list[str]:
    """What they govern that is no node, such as a misspelt column of a known table."""
    said = {one.target for one in model.assertions("GOVERNS", sources=rules) if not one.is_denial}
    return sorted(uid.partition(":")[2] for uid in said - model.names.of(said).keys())


def columns_in(uids: Iterable[str]) -> set[str]:
    return {uid for uid in uids if uid.startswith("column:")}


def some_names(model: ReadModel, uids: Collection[str]) -> str:
    return first_few(sorted(model.names.of(uids).values()), 3)


def columns_of(model: ReadModel, datasets: Collection[str]) -> dict[str, list[str]]:
    parts = model.pairs("PART_OF", targets=datasets).filter(pl.col("source").str.starts_with("column:"))
    return dict(parts.group_by("target").agg(pl.col("source").sort()).iter_rows())


def datasets_of(model: ReadModel, uids: Iterable[str]) -> dict[str, str]:
    """A column's table or file. Anything else is its own."""
    own = {uid: uid for uid in uids}
    parts = model.pairs("PART_OF", sources=[uid for uid in own if uid.startswith("column:")])
    return own | dict(parts["source", "target"].iter_rows())


def with_parts(model: ReadModel, uids: Collection[str]) -> dict[str, list[str]]:
    """Each asset with a table's columns, or a struct's fields."""
    datasets = datasets_of(model, uids)
    found = {uid: [uid] for uid in uids}
    for dataset, columns in columns_of(model, set(datasets.values())).items():
        found.get(dataset, []).extend(columns)
        for column in (uid for uid in columns if uid.endswith('"')):
            name = ColumnName.from_uid(column)
            for struct in enclosing(loosely(name.key)):
                found.get(name.table.column(struct).uid, []).append(column)
    return found


def ended_tables(model: ReadModel) -> set[str]:
    """Those that the log dropped or renamed."""
    return set(model.nodes("Table", having=["current"]).filter(prop("current") == "false")["uid"])
