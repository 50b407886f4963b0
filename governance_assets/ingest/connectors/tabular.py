"""Reads an input as a table and finds its fields by the headers, for the connectors that do so."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import ClassVar

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.ingest.connectors.connector import (
    NO,
    PROBABLY,
    Connector,
    Input,
    Options,
    Unrecognised,
)
from governance_assets.ingest.connectors.sql_detection import looks_like_sql
from governance_assets.ingest.files.headers import Synonyms, header_key, match
from governance_assets.ingest.files.table import Batch, Keep, Table, as_text, every_column
from governance_assets.ingest.files.text import STRAY
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject

NO_VALUE = (
    *("", "-", "\u2014", "\\N", "\\\\N", "NULL", "Null", "null", "(null)", "<null>", "[NULL]"),
    *("None", "none", "N/A", "n/a", "#N/A", "NaN", "NaT"),
)
"""What exports and people put in a cell that is empty. Case matters, since `nat` may be a login."""
_SHOWN_COLUMNS = 12


def headers(**fields: str) -> dict[str, list[str]]:
    """Synonyms from words. A field's own name comes first, unless its list gives it another place."""
    lists = {field: others.split() for field, others in fields.items()}
    return {field: names if field in names else [field, *names] for field, names in lists.items()}


@dataclass(frozen=True)
class Layout:
    table: Table
    columns: Mapping[str, str]
    """The header of each field that the table has."""


class Tabular(Connector):
    synonyms: ClassVar[Synonyms]
    keys: ClassVar[tuple[str, ...]]
    """A table of this kind has at least one of these fields."""
    vague: ClassVar[frozenset[str]] = frozenset()
    """Headers of a key that other files have too, so that two more fields must bear them out."""

    def recognises(self, source: Input, options: Options) -> float:
        layout = self.find_layout(source, options)
        if layout is None or not set(options.columns) <= set(self.synonyms):
            return NO
        keys = [key for key in self.keys if key in layout.columns]
        is_plain = any(k in options.columns or header_key(layout.columns[k]) not in self.vague for k in keys)
        return PROBABLY + len(layout.columns) / 100 if is_plain or len(layout.columns) > 2 else NO

    def match(self, columns: Iterable[str], options: Options) -> dict[str, str]:
        return match_fields(columns, self.synonyms, options)

    def find_layout(self, source: Input, options: Options) -> Layout | None:
        """Of the possible separators, sheets and header rows, the one that gives the most fields."""
        layouts = [Layout(table, self.match(table.columns, options)) for table in source.tables]
        named = [field for field, header in options.columns.items() if header and field in self.synonyms]
        usable = [
            layout
            for layout in layouts
            if any(key in layout.columns for key in self.keys)
            and all(field in layout.columns for field in named)
            and (layout.table.likely or len(layout.columns) > 1)
        ]
        return max(usable, key=lambda layout: len(layout.columns), default=None)

    def layout(self, source: Input, options: Options) -> Layout:
        for field in options.columns:
            if field not in self.synonyms:
                raise GovernanceError(
                    f"{source.label}: {self.type} has no field `{field}`."
                    f"{did_you_mean(field, self.synonyms)} "
                    f"Use `--column FIELD=HEADER` with one of: {', '.join(self.synonyms)}."
                )
        if layout := self.find_layout(source, options):
            return layout
        if not source.tables:
            raise Unrecognised(str(source.problem))
        raise Unrecognised(
            f"{source.label}: it cannot be read as {self.type}. {describe_columns(source, options)} "
            f"Expected a column `{self.keys[0]}`: name it with `--column {self.keys[0]}=HEADER`."
        )


def match_fields(columns: Iterable[str], synonyms: Synonyms, options: Options) -> dict[str, str]:
    """The user's choices first, then the synonyms among the columns that are left."""
    columns = list(columns)
    named = {field: name for field, name in options.columns.items() if name and field in synonyms}
    exact = {field: name for field, name in named.items() if name in columns}
    chosen = match(columns, {field: [name] for field, name in named.items()}) | exact
    rest = {field: names for field, names in synonyms.items() if field not in options.columns}
    return chosen | match((column for column in columns if column not in chosen.values()), rest)


def sql_columns(table: Table) -> tuple[str, ...]:
    """The columns in which a fair share of the first values are SQL."""
    with closing(table.batches(size=50)) as batches:
        columns = [as_text(column).drop_nulls() for column in next(batches).rows]
    return tuple(c.name for c in columns if len(c) and 4 * sum(map(looks_like_sql, c)) >= len(c))


def describe_columns(source: Input, options: Options) -> str:
    """What a user needs in order to see why no field was found. It quotes no SQL."""
    table = source.tables[0]
    if any(column.endswith(("\\", "\\N")) for column in table.columns):
        return "It is an unload with no header row: add HEADER = TRUE to COPY INTO, or HEADER to UNLOAD."
    if any(looks_like_sql(column) for column in table.columns):
        return "Its first row holds SQL, not the names of columns: add a header row such as `sql,user,time`."
    shown = [f"`{column[:40]}`" for column in table.columns[:_SHOWN_COLUMNS]]
    more = f" and {len(table.columns) - len(shown)} more" if len(table.columns) > len(shown) else ""
    sentences = [f"Its columns are {', '.join(shown)}{more}." if shown else "It has no columns."]
    for field, name in options.columns.items():
        if name and not match(table.columns, {field: [name]}):
            sentences.append(f"It has no column `{name}` for {field}.{did_you_mean(name, table.columns)}")
    if "sql" not in options.columns and options.kind in (None, "query_log") and (found := sql_columns(table)):
        sentences.append(f'`{found[0]}` seems to hold SQL: try `--column sql="{found[0]}"`.')
    return " ".join(sentences)


def table_with(source: Input, *signs: Sequence[str]) -> Table | None:
    """The input as a table that has all the columns of any one of `signs`."""
    wanted = [set(map(header_key, sign)) for sign in signs]
    letters = header_key(source.head[:4096]) if source.format == "csv" else None
    if letters is not None and not any(all(key in letters for key in keys) for keys in wanted):
        return None  # Finding the tables in plain text is slow, and most logs are not one.
    fitting = (t for t in source.tables if any(keys <= set(map(header_key, t.columns)) for keys in wanted))
    return next(fitting, None)


def batches_of(table: Table, output: ConnectorOutput, keep: Keep = every_column) -> Iterator[Batch]:
    """The rows that are bad or skipped are counted in the output."""
    for batch in table.batches(keep):
        output.rejects += [Reject(bad.line, bad.reason) for bad in batch.bad]
        output.skip("comment lines and repeated headers", batch.skipped)
        yield batch


def rows_of(
    table: Table, synonyms: Synonyms, output: ConnectorOutput
) -> Iterator[tuple[int, dict[str, str | None]]]:
    wanted = {header_key(name) for names in synonyms.values() for name in names}
    for batch in batches_of(table, output, lambda column: header_key(column) in wanted):
        found = match(batch.rows.columns, synonyms)
        columns = [as_text(batch.rows[column]).str.replace_all(STRAY, "") for column in found.values()]
        for line, *cells in zip(batch.lines, *columns, strict=True):
            yield line, dict(zip(found, cells, strict=True))
