"""One source's records as facts, under the names that the whole catalogue gives them."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import polars as pl

from governance_assets.graph.facts import IS_NODE, decode, digest, merged
from governance_assets.ingest.resolution.assets import AssetFacts, query_uid
from governance_assets.ingest.resolution.nested_fields import with_nested_fields
from governance_assets.ingest.store.connector_output import MENTION
from governance_assets.ingest.store.named_tables import NamedTables
from governance_assets.ingest.store.records import IS_DEFINITION, definitions_in
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.names import ColumnName, TableName, loosely
from governance_assets.sql.usage import Usage


class SourceRecords:
    """What a source said, before any name is resolved."""

    def __init__(self, records: pl.DataFrame) -> None:
        # Events may arrive in any order, so their own time decides which of them has the last word.
        records = records.sort("at", pl.when(pl.col("at").is_not_null()).then("record"), maintain_order=True)
        records = _not_removed(records)
        self.definitions = list(definitions_in(records))
        is_mention = IS_NODE & (pl.col("key") == MENTION)
        self.mentions = records.filter(is_mention).with_columns(key=pl.lit(""))
        self.facts = merged(records.filter(~IS_DEFINITION, ~is_mention)).sort("label", "uid", "target", "key")
        self.facts = with_nested_fields(self.facts)
        self.tables: dict[str, TableName] = {}
        self.columns: dict[str, ColumnName] = {}
        self.listed: dict[TableName, list[ColumnName]] = {}
        positions, others = defaultdict(list), defaultdict(list)
        assets = self.facts.filter(IS_NODE, pl.col("key") == "", pl.col("label").is_in(["Table", "Column"]))
        for label, uid, text in assets.select("label", "uid", "properties").iter_rows():
            properties = decode(text)
            if label == "Table":
                self.tables[uid] = TableName.from_uid(uid, properties.get("name", ""))
                if properties.get("catalogued"):
                    self.listed[self.tables[uid]] = []
            else:
                self.columns[uid] = column = ColumnName.from_uid(uid, properties.get("name", ""))
                if "position" in properties:
                    positions[column.table].append((properties["position"], column))
                else:
                    others[column.table].append((properties.get("field_position", 0), column))
        for table, columns in self.listed.items():
            columns += [column for _, column in sorted(positions[table])]
        self.documented = {table: [column for _, column in sorted(some)] for table, some in others.items()}

    @property
    def last_parts(self) -> set[str]:
        """Of every table whose name it may have to resolve."""
        uids = {*self.facts["uid"].unique(), *self.facts["target"].unique()} - self.columns.keys()
        names = (TableName.from_uid(uid) for uid in uids if uid.startswith(("table:", "column:", "asset:")))
        return {
            *(loosely(key) for name in names for key in name.keys[-2:]),
            *(table.last_part for table in {column.table for column in self.columns.values()} if table.keys),
            *(one.table.last_part for one in self.definitions),
            *(part for one in self.definitions for part in NamedTables.of(one.parsed).last_parts),
        }

    def uids_of(self, label: str) -> list[str]:
        return self.facts.filter(IS_NODE, pl.col("label") == label)["uid"].to_list()


def _not_removed(records: pl.DataFrame) -> pl.DataFrame:
    """A row with no properties takes back the earlier rows of its fact."""
    if not records["properties"].has_nulls():
        return records
    fact = ["label", "uid", "target", pl.col("key").replace(MENTION, "")]
    return records.filter(pl.col("properties").is_null().cum_sum(reverse=True).over(fact) == 0)


class Names:
    """Turns the uid of a name as written into the uid of what it means."""

    def __init__(self, catalogue: Catalogue, terms: Collection[str]) -> None:
        self._catalogue, self._terms = catalogue, terms

    def column(self, name: ColumnName, table: TableName | None = None) -> ColumnName:
        table = table or self._catalogue.table(name.table)
        return self._catalogue.column(table, name.key) or ColumnName(table, name.key, name.name)

    def uid(self, written: str) -> str:
        kind, _, text = written.partition(":")
        if kind == "table":
            return self._catalogue.table(TableName.from_uid(written)).uid
        if kind == "column":
            return self.column(ColumnName.from_uid(written)).uid
        if kind != "asset":
            return written
        if len(tables := self._catalogue.known(TableName.from_uid(written))) == 1:
            return tables[0].uid
        column = ColumnName.from_uid(written)
        while column.table.keys:
            if len(tables := self._catalogue.known(column.table)) == 1:
                return self.column(column, tables[0]).uid
            # It may be a field of a struct.
            outer = column.table
            column = TableName(outer.keys[:-1], outer.parts[:-1]).column(f"{outer.parts[-1]}.{column.name}")
        terms = (f"term:{loosely(text)}", loosely(text))
        return next((term for term in terms if term in self._terms), written)


def source_facts(
    written: SourceRecords, usages: Mapping[int, Usage], catalogue: Catalogue, names: Names
) -> pl.DataFrame:
    """`usages` holds what each definition does, by its `id`."""
    facts = AssetFacts(catalogue)
    for name in written.tables.values():
        facts.table(catalogue.table(name))
    for column in written.columns.values():
        facts.column(names.column(column))
    for definition in written.definitions:
        uid = query_uid(digest(definition.table.uid, definition.fingerprint), definition.context)
        usage = usages[id(definition)]
        facts.query(uid, definition.text, definition.parsed, definition.context, usage, kind="definition")
    uids = pl.concat([written.facts["uid"], written.facts["target"]]).unique()
    # A node of a user's own label `Asset` is not the name of a table.
    own_assets = set(written.facts.filter(IS_NODE, pl.col("uid").str.starts_with("asset:"))["uid"])
    renamed = {uid: resolved for uid in set(uids) - own_assets if (resolved := names.uid(uid)) != uid}
    own = written.facts.with_columns(pl.col("uid", "target").replace(renamed))
    return merged(pl.concat([own, facts.frame()]))
