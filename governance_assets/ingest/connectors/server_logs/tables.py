"""A server's log that is kept as a table, or as JSON."""

from collections.abc import Iterator, Sequence

from governance_assets.ingest.connectors.connector import Input
from governance_assets.ingest.files.headers import Synonyms, header_key, match
from governance_assets.ingest.files.table import Table, as_text
from governance_assets.ingest.files.text import STRAY
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject


def table_with(source: Input, *signs: Sequence[str]) -> Table | None:
    """The input as a table that has all the columns of any one of `signs`."""
    wanted = [set(map(header_key, sign)) for sign in signs]
    letters = header_key(source.head[:4096]) if source.format == "csv" else None
    if letters is not None and not any(all(key in letters for key in keys) for keys in wanted):
        return None  # Finding the tables in plain text is slow, and most logs are not one.
    fitting = (t for t in source.tables if any(keys <= set(map(header_key, t.columns)) for keys in wanted))
    return next(fitting, None)


def rows_of(
    table: Table, synonyms: Synonyms, output: ConnectorOutput
) -> Iterator[tuple[int, dict[str, str | None]]]:
    wanted = {header_key(name) for names in synonyms.values() for name in names}
    for batch in table.batches(lambda column: header_key(column) in wanted):
        output.rejects += [Reject(bad.line, bad.reason) for bad in batch.bad]
        output.skipped += batch.skipped
        found = match(batch.rows.columns, synonyms)
        columns = [as_text(batch.rows[column]).str.replace_all(STRAY, "") for column in found.values()]
        for line, *cells in zip(batch.lines, *columns, strict=True):
            yield line, dict(zip(found, cells, strict=True))
