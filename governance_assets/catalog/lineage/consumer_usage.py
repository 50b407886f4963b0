"""The filters and expressions that the consumers of a dataset apply to it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from governance_assets.catalog.lineage.executions import Span
from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.lineage.links import Links
from governance_assets.errors import GovernanceError
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.parse import parse
from governance_assets.sql.resolve import resolve

Use = tuple[str, str, str]
"""A kind, a text and a column's uid."""


@dataclass(frozen=True)
class ConsumerUsage:
    kind: str
    """`filter` or `expression`."""
    text: str
    consumers: list[str]
    share: float
    """Of all the dataset's consumers: people, jobs and views."""
    executions: int


def consumer_usage(graph: LineageGraph, uid: str, span: Span) -> list[ConsumerUsage]:
    """The most widely shared first. For a column, only those that involve it."""
    dataset = graph.dataset(uid)
    if graph.label(dataset) not in ("Table", "File"):
        raise GovernanceError(f"`{graph.name(uid)}` has no consumers. Name a table, a file or a column.")
    links, columns = Links(graph), set(graph.parts(dataset, "Column"))
    readers = [reader for reader, _ in graph.into(dataset, "READS")]
    catalogue = _catalogue(graph, {table for reader in readers for table, _ in graph.out(reader, "READS")})
    everyone: set[str] = set()
    users: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for reader in readers:
        if not (consumers := _behind(links, reader, dataset, span)):
            continue
        everyone |= consumers.keys()
        is_query = graph.label(reader) == "Query"
        uses = _of_query(graph, reader, catalogue) if is_query else _of_job(links, reader, columns)
        for usage in {use[:2] for use in uses if use[2] in (columns if uid == dataset else {uid})}:
            users[usage].update(consumers)
    found = [
        ConsumerUsage(kind, text, sorted(counts), len(counts) / len(everyone), counts.total())
        for (kind, text), counts in users.items()
    ]
    return sorted(found, key=lambda usage: (-usage.share, -usage.executions, usage.kind, usage.text))


def _behind(links: Links, reader: str, dataset: str, span: Span) -> Counter[str]:
    """Who reads through a query or a job, and how often."""
    graph, found = links.graph, Counter[str]()
    if graph.label(reader) == "Job":
        runs = set(graph.parts(reader, "Run")) & {run for run, _ in graph.into(dataset, "READS")}
        count = sum(one.span.meets(span) for one in filter(None, map(links.of_run, runs)))
        return Counter({graph.name(reader): count} if count or not runs else {})
    if graph.label(reader) == "Query" and links.defines_view(reader):
        return Counter({graph.name(view): 0 for view, _ in graph.out(reader, "WRITES")})
    for one in links.of_query(reader) if graph.label(reader) == "Query" else ():
        if one.span.meets(span):
            found[str(graph.run(one.run).job if one.run else one.user)] += one.count
    return found


def _catalogue(graph: LineageGraph, uids: set[str]) -> Catalogue:
    tables = {uid: TableName.from_uid(uid) for uid in sorted(uids) if graph.label(uid) == "Table"}
    listed = {
        table: [ColumnName.from_uid(column) for column in graph.parts(uid, "Column")]
        for uid, table in tables.items()
    }
    return Catalogue({table: columns for table, columns in listed.items() if columns}, [])


def _of_query(graph: LineageGraph, query: str, catalogue: Catalogue) -> Iterator[Use]:
    """The graph keeps no expressions of a plain SELECT, so its text is read again."""
    values = graph.properties(query)
    context = Context(*(str(values.get(key, "")) for key in ("dialect", "database", "schema")))
    usage = resolve(parse(str(values.get("text", "")), context.dialect), catalogue, context)
    for one in usage.predicates:
        operand = "" if one.operator.startswith("is") else " ?"
        yield "filter", f"{one.column.name} {one.operator.upper()}{operand}", one.column.uid
    plain = {one.column for one in usage.predicates} | {c for j in usage.joins for c in (j.left, j.right)}
    for use in usage.columns:
        if use.clause == "where" and use.column not in plain:
            yield "filter", f"a condition on {use.column.name}", use.column.uid
    for derivation in usage.lineage:
        if not _is_copy(derivation.expression, derivation.source.name):
            yield "expression", derivation.expression, derivation.source.uid


def _of_job(links: Links, job: str, columns: set[str]) -> Iterator[Use]:
    for column, values in links.graph.out(job, "REFERS_TO"):
        if "where" in values.get("clauses", ()):
            yield "filter", f"a condition on {links.graph.properties(column).get('name')}", column
    for column in columns:
        for link in links.downstream(column):
            expression = str(link.values.get("expression", ""))
            if link.via == job and not _is_copy(expression, str(links.graph.properties(column).get("name"))):
                yield "expression", expression, column


def _is_copy(expression: str, column: str) -> bool:
    return expression.rpartition(".")[2].strip('"`[]').lower() in ("", column.lower())
