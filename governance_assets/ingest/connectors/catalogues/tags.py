"""The tags that a warehouse already has: Snowflake's TAG_REFERENCES, and Unity Catalog's views of tags."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from governance_assets.graph.rules.written_back import ACCEPTED, INHERITED
from governance_assets.ingest.connectors.catalogues.listing import PLACE, Listing, is_about_data, subject_of
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.tabular import headers
from governance_assets.ingest.databases.catalogue_rows import Row
from governance_assets.ingest.files.headers import Synonyms
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record, Reject, tag_named


class WarehouseTags(Listing):
    """One tag of a column, table, schema or database on each row."""

    type: str = "warehouse_tags"
    keys: ClassVar[tuple[str, ...]] = ("tag_name",)
    synonyms: ClassVar[Synonyms] = PLACE | headers(tag_name="", tag_value="", object_type="domain")

    def fits(self, fields: set[str], columns: set[str]) -> bool:
        return not fields.isdisjoint({"table_catalog", "table_schema", "table_name"})

    def records(
        self, rows: Iterable[tuple[int, Row]], options: Options, output: ConnectorOutput
    ) -> Iterator[Record]:
        for line, row in rows:
            record, key = Record(), row.get("tag_name")
            if not is_about_data(row):
                output.skip("tags of objects that hold no data")
            elif row.get("tag_value") in (ACCEPTED, INHERITED):
                output.skip("tags that were written back")
            elif not key or not (subject := subject_of(row, record, options)):
                output.rejects.append(Reject(line, "the row lacks the name of its tag or of its object"))
            elif tag := tag_named(key, row.get("tag_value") or ""):
                record.edge(subject, "TAGGED", record.named("Tag", tag))
                yield record
            else:
                output.skip("tags whose value is false")
