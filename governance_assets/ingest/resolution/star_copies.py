"""Follows a `*` over a table whose columns are not known, for each column that is met on either side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from governance_assets.graph.facts import IS_NODE, decode
from governance_assets.ingest.resolution.assets import STAR_COPY, AssetFacts
from governance_assets.sql.names import ColumnName, TableName, loosely


class _Copy(NamedTuple):
    source: str
    """The uid of a table, or of the one column that fills them all."""
    target: str
    via: str
    without: list[str]
    is_sole: bool

    def takes(self, key: str) -> bool:
        return key not in self.without and key.partition(".")[0] not in self.without


def follow_star_copies(facts: AssetFacts, frames: Sequence[pl.DataFrame]) -> None:
    """`frames` hold all other facts."""
    rows = pl.concat(frame.filter(pl.col("label") == STAR_COPY) for frame in frames)
    copies = [
        _Copy(source, target, **decode(key))
        for target, source, key in rows["uid", "target", "key"].unique().sort(pl.all()).iter_rows()
    ]
    if not copies:
        return
    around = defaultdict(list)
    for copy in copies:
        around[copy.source].append(copy)
        around[copy.target].append(copy)
    tables, columns = _assets(frames, list(around))
    waiting = [(table, key) for table in sorted(columns) for key in sorted(columns[table])]
    for table, key in waiting:
        for copy in (copy for copy in around[table] if copy.takes(key)):
            other = copy.target if table == copy.source else copy.source
            if other in tables and key not in columns[other] and (other == copy.target or copy.is_sole):
                met = columns[table][key]
                columns[other][key] = ColumnName(tables[other], met.key, met.name)
                waiting.append((other, key))
    for copy in copies:
        for target, source, text in _steps(copy, columns, facts):
            facts.edge(target, "DERIVED_FROM", source, {"via": copy.via}, expression=text, paths=[""])


def _steps(
    copy: _Copy, columns: dict[str, dict[str, ColumnName]], facts: AssetFacts
) -> Iterator[tuple[str, str, str]]:
    for key, made in columns[copy.target].items():
        if copy.takes(key) and copy.source.startswith("column:"):
            yield facts.mention(made), copy.source, f"{ColumnName.from_uid(copy.source).name}.{made.name}"
        elif copy.takes(key) and (given := columns[copy.source].get(key)):
            yield facts.mention(made), facts.mention(given), given.name


def _assets(
    frames: Sequence[pl.DataFrame], uids: list[str]
) -> tuple[dict[str, TableName], dict[str, dict[str, ColumnName]]]:
    """These tables, and the columns that each is known to have, by their names in lower case."""
    facts = pl.concat(frame.filter(pl.col("label").is_in(["Table", "Column", "PART_OF"])) for frame in frames)
    name = pl.col("properties").str.json_path_match("$.name")
    parts = facts.filter(pl.col("label") == "PART_OF", pl.col("target").is_in(uids)).select(
        "uid", table="target"
    )
    nodes = facts.filter(
        IS_NODE,
        pl.col("key") == "",
        pl.col("uid").is_in(pl.concat([parts["uid"], pl.Series(uids)]).implode()),
    )
    names = dict(nodes.select("uid", name=name).drop_nulls().sort("name").iter_rows())
    tables = {uid: TableName.from_uid(uid, names.get(uid, "")) for uid in uids if uid.startswith("table:")}
    columns: dict[str, dict[str, ColumnName]] = defaultdict(dict)
    for uid, table in parts.unique().sort("uid").iter_rows():
        if uid in names and uid.startswith("column:"):
            column = ColumnName.from_uid(uid, names[uid])
            columns[table][loosely(column.key)] = ColumnName(tables[table], column.key, column.name)
    return tables, columns
