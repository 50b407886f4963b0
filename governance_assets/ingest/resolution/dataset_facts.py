"""The tables, files and columns that lineage events speak of."""

from collections.abc import Iterable, Mapping

from governance_assets.graph.facts import node_uid
from governance_assets.ingest.resolution.assets import AssetFacts
from governance_assets.ingest.store.events import Dataset
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.names import TableName, name_key

_GROUPS = ("team", "group", "organization", "department")


class DatasetFacts(AssetFacts):
    """Datasets go by their addresses. Describe them oldest first, so that the latest word stands."""

    def __init__(self, catalogue: Catalogue, tables: Mapping[str, TableName]) -> None:
        super().__init__(catalogue)
        self.tables = {address: catalogue.table(name) for address, name in tables.items()}
        self._uids: dict[tuple[str, str | None], str] = {}
        self._described: dict[str, Dataset] = {}

    def asset(self, address: str, field: str | None = None) -> str:
        """Asserts a dataset, or one of its fields."""
        if (address, field) not in self._uids:
            place = self._of_table if address in self.tables else self._of_file
            self._uids[address, field] = place(address, field)
        return self._uids[address, field]

    def label(self, address: str) -> str:
        return "Table" if address in self.tables else "File"

    def describe(self, address: str, dataset: Dataset) -> None:
        uid = self.asset(address)
        if self._described.get(uid) == dataset:
            return
        self._described[uid] = dataset
        self.node(self.label(address), uid, **dataset.properties, created_at=dataset.created_at)
        self.tag_and_own(uid, dataset.tags, dataset.owners)
        for name, field in dataset.fields.items():
            column = self.node("Column", self.asset(address, name), **field.model_dump(exclude={"tags"}))
            self.tag_and_own(column, field.tags)

    def tag_and_own(self, uid: str, tags: Iterable[str], owners: Iterable[str] = ()) -> None:
        for tag in tags:
            self.edge(uid, "TAGGED", self.named("Tag", tag))
        for owner in owners:
            kind, _, name = owner.partition(":")
            label = "Organization" if name and kind.lower() in _GROUPS else "Person"
            self.edge(uid, "OWNED_BY", self.named(label, name.strip() or kind))

    def _of_table(self, address: str, field: str | None) -> str:
        table = self.tables[address]
        if field is None:
            return self.table(table)
        written = table.column(field)
        return self.column(self.catalogue.column(table, written.key) or written)

    def _of_file(self, address: str, field: str | None) -> str:
        if field is None:
            return self.named("File", address)
        file = node_uid("File", address).partition(":")[2].replace('"', '""')
        uid = self.node(
            "Column", f'column:"{file}".{name_key(field)}', name=field, qualified_name=f"{address}.{field}"
        )
        self.edge(uid, "PART_OF", self.asset(address))
        return uid
