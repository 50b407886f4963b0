"""Merges all query logs: each execution once, and each statement once for each schema it ran in."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property

import polars as pl

from governance_assets.graph.facts import repeated
from governance_assets.ingest.resolution.assets import query_uid
from governance_assets.ingest.store.counters import IS_COUNTER, with_differences
from governance_assets.ingest.store.named_tables import NamedTables
from governance_assets.ingest.store.query_comments import ATTRIBUTION
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed

_PLACE = ["statement", "database", "schema"]


@dataclass(frozen=True)
class LoggedStatement:
    """A statement in the place where it ran."""

    query: str
    text: str
    parsed_json: str
    named: NamedTables
    context: Context
    succeeded: bool

    @cached_property
    def parsed(self) -> Parsed:
        return Parsed.from_json(self.parsed_json)


class Log:
    """Every execution once, however many sources hold it. `runs` says how many runs a row stands for."""

    def __init__(self, executions: pl.LazyFrame, statements: pl.LazyFrame) -> None:
        distinct = _counted(_distinct(executions), statements)
        places = (
            distinct.group_by(_PLACE)
            .agg(succeeded=~pl.col("failed").all())
            .join(statements, on="statement")
            .sort("text", *_PLACE)
            .with_row_index("issued")
            .collect()
        )
        self._places = places.lazy().select("issued", *_PLACE)
        self.executions = distinct
        """They are read when they are used, so use them under the writer's lock."""
        named, context_of = cache(NamedTables.from_json), cache(Context)
        self.issued = []
        for row in places.iter_rows(named=True):
            context = context_of(row["dialect"], row["database"], row["schema"])
            uid = query_uid(row["fingerprint"], context)
            self.issued.append(
                LoggedStatement(
                    uid, row["text"], row["parsed"], named(row["named"]), context, row["succeeded"]
                )
            )

    def with_places(self, executions: pl.LazyFrame) -> pl.LazyFrame:
        """Adds `issued`, an index into `self.issued`."""
        return executions.join(self._places, on=_PLACE)

    def names(self) -> Iterator[tuple[TableName, Context]]:
        # By identity, since names that are equal may be spelled differently.
        distinct = {(id(one.named), id(one.context)): one for one in self.issued if one.succeeded}
        return ((name, one.context) for one in distinct.values() for name in one.named.tables)


def days_changed_by(new: pl.LazyFrame, executions: pl.LazyFrame) -> list[date]:
    """A copy of a new execution, or another reading of its counter, may be on another day."""
    keys = new.select("execution", "counter", "query_id").collect()
    is_related = pl.any_horizontal(
        False, *(pl.col(key.name).is_in(key.drop_nulls().implode()) for key in keys if key.count())
    )
    return executions.filter(is_related).select("day").unique().collect()["day"].to_list()


def _counted(executions: pl.LazyFrame, statements: pl.LazyFrame) -> pl.LazyFrame:
    is_reconstructed = pl.col("reconstructed").fill_null(False)
    plain = executions.filter(~IS_COUNTER, ~is_reconstructed).with_columns(runs=pl.lit(1, pl.Int64))
    others = executions.filter(IS_COUNTER | is_reconstructed).collect()
    if others.is_empty():
        return plain
    readings = with_differences(others.lazy().filter(IS_COUNTER)).drop("was_reset")
    reconstructed = _beside_their_texts(others.filter(is_reconstructed), plain, statements)
    return pl.concat([plain, readings.collect().lazy(), reconstructed.lazy()])


def _beside_their_texts(rows: pl.DataFrame, logged: pl.LazyFrame, statements: pl.LazyFrame) -> pl.DataFrame:
    """Where a log has the real text, that counts. The other stays only for lineage that the text hides."""
    real = logged.join(rows.lazy(), "query_id", "semi").select("query_id", "statement").collect()
    texts = statements.join(real.lazy(), "statement", "semi").select("statement", "text", "parsed").collect()
    unclear = [
        statement
        for statement, text, stored in texts.iter_rows()
        if (parsed := Parsed.from_json(stored)).kind != "select"
        and (parsed.status != "whole" or not parsed.tables or "*" in text.replace("(*)", ""))
    ]
    alone = rows.join(real, "query_id", "anti").with_columns(runs=pl.lit(1, pl.Int64))
    kept = rows.join(real.filter(pl.col("statement").is_in(unclear)), "query_id", "semi")
    return pl.concat([alone, kept.with_columns(runs=pl.lit(0, pl.Int64))])


def _distinct(executions: pl.LazyFrame) -> pl.LazyFrame:
    is_copied = repeated(executions, pl.col("execution"))
    if (copied := executions.filter(is_copied).collect()).is_empty():
        return executions
    # Copies can differ, where one export lacks a column or a file has no dates. The fullest wins.
    fullest = (
        copied.lazy()
        .with_columns(pl.col("failed").any().over("execution"))
        .sort(
            ["day", "exported", "user", "role", "session", *ATTRIBUTION, "statement", "schema", "database"],
            descending=[False] * (5 + len(ATTRIBUTION) + 1) + [True] * 2,
            nulls_last=True,
        )
        .unique("execution", keep="first")
        .collect()
    )
    return pl.concat([executions.filter(~is_copied), fullest.lazy()])
