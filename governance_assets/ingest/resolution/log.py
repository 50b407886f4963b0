"""Merges all query logs: each execution once, and each statement once for each schema it ran in."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import polars as pl

from governance_assets.ingest.resolution.assets import query_uid
from governance_assets.ingest.store.named_tables import NamedTables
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
    """Every execution once, however many sources hold it."""

    def __init__(self, executions: pl.LazyFrame, statements: pl.LazyFrame) -> None:
        distinct = _distinct(executions)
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


def _distinct(executions: pl.LazyFrame) -> pl.LazyFrame:
    repeated = executions.group_by("execution").len().filter(pl.col("len") > 1).drop("len").collect()
    if repeated.is_empty():
        return executions
    copied = repeated.lazy()
    # Copies can differ, where one export lacks a column or a file has no dates. The fullest wins.
    fullest = (
        executions.join(copied, "execution", "semi")
        .sort(
            ["day", "user", "role", "session", "statement", "schema", "database", "failed"],
            descending=[False] * 5 + [True] * 3,
            nulls_last=True,
        )
        .unique("execution", keep="first")
        .collect()
    )
    return pl.concat([executions.join(copied, "execution", "anti"), fullest.lazy()])
