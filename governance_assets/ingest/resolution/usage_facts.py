"""The queries of all logs together, and what they touch."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace

import polars as pl

from governance_assets.graph.facts import FACTS, IDENTITY
from governance_assets.graph.writer import Progress
from governance_assets.ingest.resolution.assets import AssetFacts
from governance_assets.ingest.resolution.cache import ResolutionCache
from governance_assets.ingest.resolution.log import Log, LoggedStatement
from governance_assets.ingest.workers import CHUNK, in_chunks
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.ir import Assign
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed
from governance_assets.sql.relation import ANY
from governance_assets.sql.resolve import resolve
from governance_assets.sql.tokens import MYSQL, SPARK
from governance_assets.sql.usage import Gap, Usage

_KEEP_VARIABLES = MYSQL | SPARK | {"snowflake", "duckdb", "bigquery"}


def usage_facts(
    log: Log,
    in_sessions: Mapping[int, list[Usage]],
    catalogue: Catalogue,
    cache: ResolutionCache,
    progress: Progress,
) -> pl.DataFrame:
    spellings: dict[str, list[LoggedStatement]] = defaultdict(list)
    usages: dict[str, list[Usage]] = defaultdict(list)
    for index, one in enumerate(log.issued):
        spellings[one.query].append(one)
        usages[one.query] += in_sessions.get(index, ())
    queries = [(alike[0], any(one.succeeded for one in alike)) for alike in spellings.values()]

    def facts_of(indexes: list[int]) -> Iterator[pl.DataFrame]:
        items = [(index, *queries[index], usages[queries[index][0].query]) for index in indexes]
        for done, part in enumerate(in_chunks(_of_queries, catalogue, items)):
            progress("Resolving queries", done * CHUNK, len(items))
            yield part

    def inputs_of(first: LoggedStatement, succeeded: bool) -> tuple[object, ...] | None:
        """What a query does with a temporary table depends on other queries, so that is never cached."""
        own = (first.query, first.text, first.parsed_json, first.context, succeeded)
        return None if usages[first.query] else (*own, *map(catalogue.version, first.named.last_parts))

    inputs = [inputs_of(*query) for query in queries]
    facts = cache.many(inputs, facts_of)
    progress("Resolving queries", len(queries), len(queries))
    is_join = pl.col("label") == "JOINS"
    joins = facts.filter(is_join).group_by(IDENTITY).agg(queries=pl.len())
    counted = joins.select(*IDENTITY, properties=pl.struct("queries").struct.json_encode())
    return pl.concat([facts.filter(~is_join).unique(IDENTITY, keep="first"), counted])


def _of_queries(
    catalogue: Catalogue, items: Sequence[tuple[int, LoggedStatement, bool, list[Usage]]]
) -> pl.DataFrame:
    rows = [(index, *row) for index, *query in items for row in _of_query(*query, catalogue)]  # type: ignore[call-arg, arg-type]
    return pl.DataFrame(rows, {"index": pl.UInt32(), **FACTS}, orient="row")


def _of_query(
    first: LoggedStatement, succeeded: bool, in_sessions: Sequence[Usage], catalogue: Catalogue
) -> list[tuple[str, ...]]:
    # `first.parsed` would keep every statement's IR in memory.
    parsed = Parsed.from_json(first.parsed_json)
    usage = _united(in_sessions or [resolve(parsed, catalogue, first.context)])
    if succeeded and (kept := _kept_in_session(parsed, usage)):
        usage = replace(usage, gaps=(*usage.gaps, *kept))
    if not succeeded:
        usage = _of_failed_query(usage, catalogue)
    facts = AssetFacts(catalogue)
    facts.query(first.query, first.text, parsed, first.context, usage)
    for join in usage.joins:
        facts.edge(facts.mention(join.left), "JOINS", facts.mention(join.right))
        facts.edge(join.left.table.uid, "JOINS", join.right.table.uid)
    return [*facts.rows()]


def _kept_in_session(parsed: Parsed, usage: Usage) -> list[Gap]:
    """A statement that only fills variables leaves them to later ones, where they look like parameters."""
    only_assigns = all(isinstance(ir, Assign) for ir in parsed.statements)
    if parsed.routine or parsed.dialect not in _KEEP_VARIABLES or not only_assigns:
        return []
    reason = "it keeps values in a variable, whose uses in later statements are not followed"
    return [Gap(reason, None, use.column) for use in usage.columns if use.clause == "select"]


def _united(usages: Sequence[Usage]) -> Usage:
    def union(name: str) -> tuple[object, ...]:
        return tuple(dict.fromkeys(item for usage in usages for item in getattr(usage, name)))

    if len(usages) == 1:
        return usages[0]
    return replace(usages[0], **{f.name: union(f.name) for f in fields(Usage) if f.name != "temporaries"})  # type: ignore[arg-type]


def _of_failed_query(usage: Usage, catalogue: Catalogue) -> Usage:
    """A query that never succeeded wrote nothing, and its unknown names may be misspellings."""

    def listed(tables: Iterable[TableName]) -> bool:
        return all(map(catalogue.is_listed, tables))

    return replace(
        usage,
        reads=tuple(filter(catalogue.is_listed, usage.reads)),
        columns=tuple(use for use in usage.columns if listed([use.column.table])),
        predicates=tuple(use for use in usage.predicates if listed([use.column.table])),
        joins=(),
        writes=(),
        lineage=(),
        table_lineage=(),
        whole_rows=tuple(row for row in usage.whole_rows if listed([row.table])),
        constants=(),
        star_copies=(),
        # They still say why the query is partial.
        gaps=tuple(Gap(gap.reason, ANY) for gap in usage.gaps),
    )
