"""Prepares a log's rows for storage: each gets an id, and its SQL is replaced by a parsed statement."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

import polars as pl

from governance_assets.graph.facts import digest
from governance_assets.graph.writer import Progress
from governance_assets.ingest.store import connector_output, cut_texts, segments, source_store
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject
from governance_assets.ingest.store.literals import SEEN
from governance_assets.ingest.store.named_tables import NamedTables
from governance_assets.ingest.store.query_comments import attributions
from governance_assets.ingest.store.scope import OUT_OF_SCOPE
from governance_assets.ingest.store.segments import Segments
from governance_assets.ingest.store.source_store import USER_KEY
from governance_assets.ingest.workers import in_chunks
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed, parse
from governance_assets.sql.skeletons import Form, Skeletons

_TEXTS = ("user", "role", "id", "session", "database", "schema")
_IDENTIFIED = pl.Schema(dict.fromkeys(("statement", "fingerprint", "problem"), pl.String))
_HASH_BYTES, _SECOND = 10, 1_000_000


class ParsedLog(NamedTuple):
    output: ConnectorOutput
    executions: Segments
    literals: Segments
    statements: dict[str, tuple[str, ...]]
    """Those that were parsed elsewhere."""


class Statements:
    """Parses each distinct statement once, across all loads."""

    def __init__(self, stored: pl.LazyFrame) -> None:
        self._stored = stored
        self._known: dict[str, tuple[str, ...]] | None = None
        self._not_sql: set[str] = set()
        self._skeletons = cache(Skeletons)

    @property
    def known(self) -> dict[str, tuple[str, ...]]:
        if self._known is None:
            self._known = {row[0]: row for row in self._stored.collect().iter_rows()}
        return self._known

    def identify(self, texts: pl.Series, dialect: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Each text's statement and fingerprint, or else why it cannot be loaded; and the literals by row."""
        shaped = self._skeletons(dialect).shape(texts, in_chunks)
        examples = shaped.form.arg_unique().gather(shaped.form.unique(maintain_order=True).arg_sort())
        each = list(zip(shaped.forms, texts.gather(examples), strict=True))
        new = {
            statement: (statement, form.fingerprint, form.text, sql)
            for form, sql in reversed(each)
            if form.text and self._is_new(statement := digest(dialect, form.text))
        }
        for stored in in_chunks(_parsed, dialect, list(new.values())):
            self.known.update((row[0], row) for row in stored)
        self._not_sql |= {statement for statement in new if statement not in self.known}
        rows = [self._identify(form, sql, dialect) for form, sql in each]
        return pl.DataFrame(rows, _IDENTIFIED, orient="row")[shaped.form], shaped.literals

    def identify_cut(self, texts: pl.Series, dialect: str) -> pl.DataFrame:
        """A statement that was cut is not the same as a whole one that ends there."""
        parts = {text: cut_texts.certain_part(text, dialect) for text in texts.unique()}
        shaped = self._skeletons(dialect).shape(pl.Series(list(parts.values()), dtype=pl.String))
        found = {
            text: self._identify(shaped.forms[form], part, dialect, cut=True)
            for (text, part), form in zip(parts.items(), shaped.form, strict=True)
        }
        return pl.DataFrame([found[text] for text in texts], _IDENTIFIED, orient="row")

    def tables(self, statement: str) -> tuple[TableName, ...]:
        return NamedTables.from_json(self.known[statement][-1]).tables

    def _identify(
        self, form: Form, sql: str, dialect: str, *, cut: bool = False
    ) -> tuple[str | None, str | None, str | None]:
        if not form.text:
            return None, None, "there is no statement, only comments or blanks"
        text, fingerprint = form.text, form.fingerprint
        if cut:
            text, fingerprint = text + cut_texts.MARK, digest(fingerprint, cut_texts.MARK)
        statement = digest(dialect, text)
        if cut and self._is_new(statement):
            if (parsed := cut_texts.parse_cut(sql, dialect)).is_sql:
                self.known[statement] = (statement, fingerprint, dialect, text, *_stored(parsed))
            else:
                self._not_sql.add(statement)
        if statement in self._not_sql:
            return None, None, "the text is not SQL"
        return statement, fingerprint, None

    def _is_new(self, statement: str) -> bool:
        return statement not in self.known and statement not in self._not_sql

    def frame(self, ids: Iterable[str]) -> pl.DataFrame:
        return pl.DataFrame(
            [self.known[id] for id in sorted(ids)], schema=source_store.STATEMENTS, orient="row"
        )


def _parsed(dialect: str, new: Sequence[tuple[str, str, str, str]]) -> list[tuple[str, ...]]:
    """The rows to store, of those that are SQL."""
    return [
        (statement, fingerprint, dialect, text, *_stored(parsed))
        for statement, fingerprint, text, sql in new
        if (parsed := parse(sql, dialect)).is_sql
    ]


def _stored(parsed: Parsed) -> tuple[str, str]:
    return parsed.to_json(), NamedTables.of(parsed).to_json()


def prepare_executions(
    log: ConnectorOutput, statements: Statements, progress: Progress
) -> tuple[Segments, Segments]:
    """Reads the log to its end, for its executions and its literals. Rows with no SQL join its rejects."""
    executions, of_people, of_shapes = Segments(source_store.EXECUTIONS), Segments(SEEN), Segments(SEEN)
    has_users = False
    for rows, seen in _segments_of(log, statements, progress):
        executions.add(_numbered(rows, executions.lazy()))
        of_people.add(seen.filter("is_person"))
        of_shapes.add(seen.filter(~pl.col("is_person")))
        has_users |= rows["user"].is_not_null().any()
    # In a log that has users, the rows without one could all be one person's.
    return executions, of_people if has_users else of_shapes


def at_times_of(rows: pl.DataFrame, stored: pl.LazyFrame) -> pl.LazyFrame:
    """An execution's id depends on its second, so only these can be copies of the rows."""
    if rows.is_empty() or (times := rows["time"]).has_nulls():
        return stored
    # As numbers, since a second before 0001-01-01 is no datetime.
    first, last = times.dt.epoch("us").sort().gather([0, -1])
    start, end = (pl.lit(at, pl.Int64).cast(times.dtype) for at in (first - _SECOND, last + _SECOND))
    return stored.filter(pl.col("time").is_between(start, end))


def _numbered(rows: pl.DataFrame, earlier: pl.LazyFrame) -> pl.DataFrame:
    """Rows without an id that are alike in everything are still separate executions, within one file."""
    hashed, number = pl.col("execution"), pl.lit(0)
    if len(alike := rows.filter(~pl.col("has_id")).select("execution", "time")):
        hashes = at_times_of(alike, earlier).select(hashed.cast(pl.String).str.head(2 * _HASH_BYTES))
        before = hashes.filter(hashed.is_in(alike["execution"].implode())).group_by(hashed).len("before")
        rows = rows.join(before.collect(), "execution", "left", maintain_order="left")
        number = (pl.int_range(pl.len()).over(hashed) + pl.col("before").fill_null(0)) * ~pl.col("has_id")
    return rows.with_columns(execution=pl.concat_str(hashed, number).cast(pl.Binary))


def _segments_of(
    log: ConnectorOutput, statements: Statements, progress: Progress
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    batches, seen, count = [], [], 0
    for batch in log.executions:
        new = _typed(batch)
        if log.lines_passed and (new := new.filter(pl.col("line") > log.lines_passed)).is_empty():
            continue
        rows, compared = _prepare(_tidied(new), log, statements)
        batches.append(rows.select(*source_store.EXECUTIONS, has_id=pl.col("id").is_not_null()))
        seen.append(_occurrences(rows, compared, log.context.dialect))
        count += len(batch)
        progress("Reading statements", count, 0)
        if sum(map(len, batches)) >= segments.ROWS:
            yield pl.concat(batches), pl.concat(seen).unique()
            batches, seen = [], []
    if batches:
        yield pl.concat(batches), pl.concat(seen).unique()
    if count:
        progress("Reading statements", count, count)


def _occurrences(rows: pl.DataFrame, compared: pl.DataFrame, dialect: str) -> pl.DataFrame:
    person = pl.col("user").str.to_lowercase().str.replace_all(r"\s+", " ")
    users = rows.filter(~pl.col("failed")).select(
        "row",
        pl.col("database", "schema").fill_null(""),
        pl.coalesce(person, "fingerprint").alias(USER_KEY),
        dialect=pl.lit(dialect, pl.String),
        is_person=pl.col("user").is_not_null(),
    )
    return users.join(compared, on="row").select(*SEEN).cast(SEEN).unique()


def _typed(batch: pl.DataFrame) -> pl.DataFrame:
    columns = (
        (pl.col(name) if name in batch.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in connector_output.EXECUTIONS.items()
    )
    return batch.select(*columns)


def _tidied(batch: pl.DataFrame) -> pl.DataFrame:
    return batch.with_columns(
        pl.col(_TEXTS).str.strip_chars().replace("", None),
        pl.col("sql").fill_null("").str.replace_all("\0", "").str.strip_chars(),
    )


def _prepare(
    batch: pl.DataFrame, log: ConnectorOutput, statements: Statements
) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows, compared = _identified(batch, log.context.dialect, statements)
    log.rejects.extend(
        Reject(*row) for row in rows.drop_nulls("problem").select("line", "problem").iter_rows()
    )
    rows = rows.filter(pl.col("problem").is_null())
    # Ids such as 1, 2, 3 recur in unrelated logs, so an id counts together with its second and query.
    by_id = _joined(pl.col("id"), pl.col("time").dt.epoch("s"), pl.col("fingerprint"))
    by_content = _joined(
        pl.col("time").dt.epoch("us"), *map(pl.col, ("user", "session", "database", "schema", "sql"))
    )
    keys = rows.select(pl.when(pl.col("id").is_null()).then(by_content).otherwise(by_id)).to_series()
    exported = pl.lit(log.exported or datetime.now(UTC), source_store.EXECUTIONS["exported"])
    rows = rows.hstack(attributions(rows)).drop("sql", "tag")
    rows = rows.with_columns(
        pl.col("database").fill_null(log.context.database),
        pl.col("schema").fill_null(log.context.schema),
        pl.col("failed").fill_null(False),
        execution=pl.Series(
            [blake2b(key.encode(), digest_size=_HASH_BYTES).hexdigest() for key in keys], dtype=pl.String
        ),
        day=pl.col("time").dt.date().fill_null(log.undated or datetime.now(UTC).date()),
        exported=pl.when(pl.col("counter").is_not_null()).then(exported),
    )
    return _in_scope(rows, log, statements) if log.scope else rows, compared


def _identified(
    batch: pl.DataFrame, dialect: str, statements: Statements
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows with their statements, and the literals by `row`. A cut text gives no literals."""
    is_cut = pl.col("cut").fill_null(False)
    cut = batch.filter(is_cut)
    whole = batch.filter(~is_cut) if len(cut) else batch
    identified, compared = statements.identify(whole["sql"], dialect)
    rows = whole.hstack(identified)
    if len(cut):
        rows = pl.concat([rows, cut.hstack(statements.identify_cut(cut["sql"], dialect))])
    return rows.with_row_index("row"), compared


def _in_scope(rows: pl.DataFrame, log: ConnectorOutput, statements: Statements) -> pl.DataFrame:
    def is_inside(statement: str, database: str, schema: str) -> bool:
        context = Context(log.context.dialect, database, schema)
        inside = [log.scope.holds_table(name, context) for name in statements.tables(statement)]
        return any(inside) if inside else log.scope.holds(database or None, schema or None)

    places = rows.select("statement", "database", "schema").unique()
    inside = places.filter(pl.Series([is_inside(*place) for place in places.iter_rows()], dtype=pl.Boolean))
    kept = rows.join(inside, places.columns, "semi", maintain_order="left")
    log.skip(OUT_OF_SCOPE, len(rows) - len(kept))
    return kept


def _joined(*parts: pl.Expr) -> pl.Expr:
    return pl.concat_str((part.cast(pl.String).fill_null("") for part in parts), separator="\x1f")
