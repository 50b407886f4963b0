"""A table of the statements that ran: anyone's log, or a warehouse's query history."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import ClassVar

import polars as pl

from governance_assets.ingest.connectors.connector import NO, POSSIBLY, PROBABLY, Input, Options
from governance_assets.ingest.connectors.query_logs.counters import readings
from governance_assets.ingest.connectors.query_logs.databricks import MAY_MOVE, Sessions
from governance_assets.ingest.connectors.query_logs.redshift import whole_statements
from governance_assets.ingest.connectors.query_logs.warehouses import ANY_LOG, warehouse_of
from governance_assets.ingest.connectors.sql_detection import set_dialect
from governance_assets.ingest.connectors.tabular import (
    NO_VALUE,
    Layout,
    Tabular,
    batches_of,
    headers,
    match_fields,
    sql_columns,
)
from governance_assets.ingest.files.headers import Synonyms, header_key, spellings
from governance_assets.ingest.files.table import Batch, Table, as_text
from governance_assets.ingest.files.text import STRAY
from governance_assets.ingest.files.times import TimeReader
from governance_assets.ingest.store.connector_output import EXECUTIONS, ConnectorOutput, Reject
from governance_assets.sql.dialects import detect_dialect

_FAILED = r"(?i)^(fail|err|fatal|abort|cancel|incident|denied|reject|kill|time[d_ ]*out|exception|[45]\d\d$)"
_FALSE = ["false", "f", "no", "n", "0", "00000"]
# In CSV, a struct that holds nothing is written as JSON.
_EMPTY_RECORD = r'^\{(\s|[{},]|null|"\w+"\s*:)*\}$'
_DIALECT_SAMPLE = 500


class QueryLog(Tabular):
    """Executed statements, one on each row."""

    type: str = "query_log"
    keys: ClassVar[tuple[str, ...]] = ("sql",)
    vague: ClassVar[frozenset[str]] = frozenset({"text", "command"})
    synonyms: ClassVar[Synonyms] = headers(
        sql="query_text sql_text statement_text sql_query sql_statement query_sql query_string querytxt "
        "sql_fulltext query_sql_text text_data query statement stmt command text",
        user="user_name usename user_email executed_by login_name login db_user run_by issued_by "
        "author analyst email user_id",
        role="role_name user_role",
        time="start_time timestamp query_start_time started_at executed_at event_time "
        "creation_time created_at run_at logged_at log_time query_start query_start_time_ms date_time ts "
        "time query_time end_time",
        date="day query_date event_date start_date run_date execution_date",
        id="query_id statement_id execution_id job_id request_id event_id",
        session="session_id connection_id pid spid thread_id",
        database="database_name db db_name datname catalog catalog_name current_database",
        schema="schema_name default_schema current_schema",
        status="execution_status query_status state outcome result",
        error="error_code error_message failed is_error aborted",
        success="succeeded successful is_success ok",
        tag="query_tag query_tags query_label log_comment labels",
    )

    def match(self, columns: Iterable[str], options: Options) -> dict[str, str]:
        columns = list(columns)
        return match_fields(columns, self._synonyms(columns), options)

    def recognises(self, source: Input, options: Options) -> float:
        layout = self.find_layout(source, options)
        if layout is None or not set(options.columns) <= set(self.synonyms):
            return NO
        holding_sql = sql_columns(layout.table)
        is_known = warehouse_of(layout.table.columns) is not ANY_LOG
        if is_known or layout.columns["sql"] in holding_sql or "sql" in options.columns:
            return PROBABLY + (len(layout.columns) + 2) / 100
        return NO if holding_sql or header_key(layout.columns["sql"]) in self.vague else POSSIBLY

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        layout, output = self.layout(source, options), ConnectorOutput(self.type, snapshot=False)
        warehouse, output.has_ids = warehouse_of(layout.table.columns), "id" in layout.columns
        if warehouse.rows_stand_alone(layout.columns):
            output.lines_passed = source.lines_passed
        rows = _Rows(layout, self._synonyms(layout.table.columns), options, output)
        if warehouse.dialect and options.dialect is None:
            output.context = options.context(warehouse.dialect)
            output.notes.append(
                f"Read as {warehouse.name}, in the {warehouse.dialect} dialect. "
                "Pass --dialect to choose another."
            )
        else:
            set_dialect(output, options, lambda: detect_dialect(rows.first_statements()))
        if not {"time", "date", "interval_start"} & set(layout.columns):
            output.notes.append(
                "No column holds a time, so the statements take the file's date. "
                "If one does, name it with --column time=HEADER."
            )
        output.executions = rows.executions()
        return output

    def executions(self, table: Table, options: Options, output: ConnectorOutput) -> Iterator[pl.DataFrame]:
        """Those of a warehouse's answer."""
        layout = Layout(table, self.match(table.columns, options))
        return _Rows(layout, self._synonyms(table.columns), options, output).executions()

    def _synonyms(self, columns: Iterable[str]) -> Synonyms:
        return {**self.synonyms, **warehouse_of(columns).synonyms}


class _Rows:
    """Turns a table's batches into executions, and accounts for the rows that are none."""

    def __init__(self, layout: Layout, synonyms: Synonyms, options: Options, output: ConnectorOutput) -> None:
        self._layout, self._synonyms, self._options, self._output = layout, synonyms, options, output
        self._warehouse = warehouse_of(layout.table.columns)
        names = [name for names in synonyms.values() for name in names]
        self._wanted = set(map(header_key, [*names, *options.columns.values()]))
        self._times = TimeReader(layout.table.place, options.date_order, options.timezone, self._all_times)

    def first_statements(self) -> list[str]:
        with closing(self._layout.table.batches(self._keep, _DIALECT_SAMPLE)) as batches:
            return self._fields(next(batches))["sql"].drop_nulls().to_list()

    def executions(self) -> Iterator[pl.DataFrame]:
        table = replace(self._layout.table, lines_passed=self._output.lines_passed)
        batches = batches_of(table, self._output, self._keep)
        frames: Iterable[pl.DataFrame] = map(self._fields, batches)
        if "sequence" in self._layout.columns:
            # Pieces come in any order, so they are all held at once.
            frames = [whole_statements(pl.concat(frames, how="diagonal_relaxed"), self._output)]
        frames = map(self._cleaned, frames)
        if self._warehouse.follows_use:
            frames = map(Sessions(self._moves()).placed, frames)
        if "runs" in self._layout.columns:
            frames = [readings(pl.concat(frames, how="diagonal_relaxed"), self._output)]
        cut = 0
        for frame in frames:
            cut += int(frame["cut"].sum())
            yield frame.select(name for name in EXECUTIONS if name in frame.columns)
        self._output.notes += self._times.notes
        if cut:
            self._output.notes.append(
                f"Statements whose text was cut short, and which load as partial: {cut:,}. "
                + self._warehouse.cut_remedy
            )

    def _cleaned(self, frame: pl.DataFrame) -> pl.DataFrame:
        for reason, is_skipped in self._warehouse.skips.items():
            kept = frame.filter(~is_skipped.fill_null(False))
            self._output.skip(reason, len(frame) - len(kept))
            frame = kept
        is_cut = self._warehouse.is_cut(self._layout.columns["sql"]) & ("sequence" not in frame.columns)
        frame = self._warehouse.rewrite(frame.with_columns(cut=is_cut), self._output)
        is_blank = ~pl.col("sql").str.contains(r"\S").fill_null(False)
        frame = self._timed(self._without(frame, is_blank, "the row has no SQL"))
        return frame.with_columns(failed=_failed(frame))

    def _moves(self) -> Iterator[pl.DataFrame]:
        """A first pass, for the statements that change a session's schema. Exports are often newest first."""
        for batch in self._layout.table.batches(self._keep):
            frame = self._fields(batch).filter(MAY_MOVE)
            if "time" in frame.columns:
                frame = frame.with_columns(time=self._times.read(frame["time"], frame["line"]))
            yield frame.filter(~_failed(frame))

    def _keep(self, column: str) -> bool:
        return not self._wanted.isdisjoint(spellings(column))

    def _fields(self, batch: Batch) -> pl.DataFrame:
        # A JSON key may first appear late in the file.
        found = {**self._layout.columns, **match_fields(batch.rows.columns, self._synonyms, self._options)}
        fields = {"line": batch.lines}
        for field, column in found.items():
            values = batch.rows[column]
            if field == "sql":
                fields[field] = _composed(as_text(values).str.replace_all(STRAY, ""))
            elif field == "time" and values.dtype in (pl.Datetime, pl.Date):
                fields[field] = values
            else:
                text = _composed(as_text(values)).str.replace_all(r"\s+", " ").str.strip_chars()
                fields[field] = text.set(
                    (text.is_in(NO_VALUE) | text.str.contains(_EMPTY_RECORD)).fill_null(False), None
                )
        if "interval_start" in fields:
            fields.setdefault("time", fields["interval_start"])
        # A warehouse's rules need not ask which of its columns were exported.
        absent = [name for name in self._warehouse.fields if name not in fields]
        frame = pl.DataFrame(fields).with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
        if "parent" in frame.columns:
            frame = frame.with_columns(lists_parents=pl.lit("parent" in found))
        return frame.with_columns(time=_moment(frame)) if "date" in found else frame

    def _all_times(self) -> Iterator[tuple[pl.Series, pl.Series]]:
        for batch in self._layout.table.batches(self._keep):
            yield self._fields(batch)["time"], batch.lines

    def _timed(self, frame: pl.DataFrame) -> pl.DataFrame:
        if "time" not in frame.columns:
            return frame
        frame = frame.with_columns(
            written=pl.col("time"), time=self._times.read(frame["time"], frame["line"])
        )
        unread = pl.col("time").is_null() & pl.col("written").is_not_null()
        column = self._layout.columns.get("time") or self._layout.columns.get("date", "time")
        remedy = "write it as 2024-03-31 14:30:00, or name another column with --column time=HEADER"
        return self._without(frame, unread, f"`{column}` is not a time: {remedy}")

    def _without(self, frame: pl.DataFrame, bad: pl.Expr, reason: str) -> pl.DataFrame:
        self._output.rejects += [Reject(line, reason) for line in frame.filter(bad)["line"]]
        return frame.filter(~bad)


def _composed(texts: pl.Series) -> pl.Series:
    """Unicode's NFC. It is slow, and leaves ASCII as it is."""
    others = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    return texts.scatter(others, texts.gather(others).str.normalize("NFC")) if len(others) else texts


def _moment(frame: pl.DataFrame) -> pl.Expr:
    """Spreadsheets often keep the day and the time of day in two columns."""
    day, time = pl.col("date"), pl.col("time")
    if "time" not in frame.columns:
        return day
    if frame.schema["time"] != pl.String:
        return time
    # A workbook gives a bare time the day 1899-12-31, and a bare day the time 00:00:00.
    clock = time.str.replace(r"^1899-12-3[01] ", "")
    joined = day.str.strip_suffix(" 00:00:00") + " " + clock
    return pl.coalesce(pl.when(clock.str.contains(r"^\d\d?:\d\d")).then(joined), time, day)


def _failed(frame: pl.DataFrame) -> pl.Expr:
    signs = {
        "status": pl.col("status").str.contains(_FAILED) | (pl.col("status").str.to_lowercase() == "false"),
        "error": ~pl.col("error").str.to_lowercase().is_in(_FALSE),
        "success": pl.col("success").str.to_lowercase().is_in(_FALSE),
    }
    return pl.any_horizontal(
        pl.lit(False), *(s.fill_null(False) for f, s in signs.items() if f in frame.columns)
    )
