"""Column lineage beside DataHub's parser and sqllineage: agreement, and CPU time on one core.

    python -m benchmarks.lineage_peers [--differences FILE]

Each parser has its own process and the same schema, and caches no result. The peers cannot read Stack
Exchange's `##name##` placeholders, so every parser gets the queries with a number in their place.
"""

import argparse
import csv
import json
import logging
import os
import re
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from benchmarks.figures import heading, row, verdict
from benchmarks.peers import DATA, apart

Schema = dict[str, list[str]]
Found = tuple[Iterable[str], Iterable[tuple[str, str]]]
"""The tables read, and (table.column, output) pairs."""
Parser = Callable[[str], Found]

OUTPUT = "benchmark_output"
SETTINGS = {"DATAHUB_SQL_PARSE_CACHE_SIZE": "0", "SQLLINEAGE_DEFAULT_SCHEMA": "dbo"}


def ours(dialect: str, schema: Schema) -> Parser:
    from governance_assets.sql.catalogue import Catalogue, Context
    from governance_assets.sql.names import TableName
    from governance_assets.sql.parse import parse
    from governance_assets.sql.resolve import resolve

    names = {TableName.parse(name, dialect): columns for name, columns in schema.items()}
    catalogue = Catalogue({table: [table.column(c) for c in columns] for table, columns in names.items()})

    def run(sql: str) -> Found:
        usage = resolve(parse(sql, dialect), catalogue, Context(dialect))
        return map(str, usage.reads), ((str(step.source), str(step.target)) for step in usage.lineage)

    return run


def datahub(dialect: str, schema: Schema) -> Parser:
    from datahub.sql_parsing import sqlglot_lineage as peer
    from datahub.sql_parsing.schema_resolver import SchemaResolver

    resolver = SchemaResolver(platform="mssql" if dialect == "tsql" else dialect)
    for name, columns in schema.items():
        database, namespace, table = [None, None, *name.split(".")][-3:]
        parts = peer._TableName(database=database, db_schema=namespace, table=table)
        urn = resolver.get_urn_for_table(parts, lower=True)
        resolver.add_raw_schema_info(urn, dict.fromkeys(columns, "unknown"))

    def run(sql: str) -> Found:
        found = peer.sqlglot_lineage(sql, resolver)
        return (urn.split(",")[1] for urn in found.in_tables), (
            (f"{source.table.split(',')[1]}.{source.column}", step.downstream.column)
            for step in found.column_lineage or ()
            for source in step.upstreams
        )

    return run


def sqllineage(dialect: str, schema: Schema) -> Parser:
    from sqllineage.core.metadata.dummy import DummyMetaDataProvider
    from sqllineage.runner import LineageRunner

    tables = {(n if "." in n else f"dbo.{n}").lower(): [c.lower() for c in schema[n]] for n in schema}

    def run(sql: str) -> Found:
        # It gives column lineage only for a statement that writes. T-SQL puts the INSERT after a WITH.
        plain = dialect != "tsql" or re.match(r"\s*select\b", sql, re.IGNORECASE)
        text = f"INSERT INTO {OUTPUT} {sql}" if plain else sql
        found = LineageRunner(text, dialect, DummyMetaDataProvider(tables))
        paths = found.get_column_lineage()
        return map(str, found.source_tables), ((str(path[0]), path[-1].raw_name) for path in paths)

    return run


PARSERS = {"ours": ours, "datahub": datahub, "sqllineage": sqllineage}
# sqllineage needs seconds for a long statement, so it gets every tenth one.
STRIDES = {"sqllineage": 10}


def stack_exchange() -> tuple[str, Schema, list[str]]:
    ddl = (DATA / "stackexchange/schema.sql").read_text()
    tables = re.findall(r"CREATE TABLE (\w+) \((.*?)\n\);", ddl, re.DOTALL)
    queries = []
    for path in sorted(DATA.glob("stackexchange/queries_*.csv")):
        with path.open(newline="", encoding="utf-8") as file:
            queries += [re.sub(r"##\w[^#\n]*##", "1", row["query_text"]) for row in csv.DictReader(file)]
    return "tsql", {name: re.findall(r"\[(\w+)\]", body) for name, body in tables}, queries


def stripe() -> tuple[str, Schema, list[str]]:
    folder = DATA / "dbt/fivetran_stripe"
    manifest, catalog = (json.loads((folder / f"{n}.json").read_bytes()) for n in ("manifest", "catalog"))
    schema = {
        "{database}.{schema}.{name}".format(**table["metadata"]): list(table["columns"])
        for table in (*catalog["nodes"].values(), *catalog["sources"].values())
    }
    models = (node for node in manifest["nodes"].values() if node["resource_type"] == "model")
    return "postgres", schema, [model["compiled_code"] for model in models]


CORPORA = {"Stack Exchange": stack_exchange, "Stripe": stripe}


def measure(parser: str, corpus: str) -> dict[int, Any]:
    """For each statement: CPU seconds, tables and column lineage, under names that all parsers share."""
    os.environ.update(SETTINGS)
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    dialect, schema, statements = CORPORA[corpus]()
    run = PARSERS[parser](dialect, schema)
    run("SELECT 1 AS warm FROM up")
    answers = {}
    for index in range(0, len(statements), STRIDES.get(parser, 1)):
        start = time.process_time()
        try:
            tables, steps = run(statements[index])
        except Exception:  # sqllineage raises on what it does not understand.
            tables, steps = (), ()
        seconds = time.process_time() - start
        # Only sqllineage gives `*` as a source, for COUNT(*) and for a star that it cannot expand.
        named = ((source.split(".")[-2:], to) for source, to in steps if not source.endswith(".*"))
        pairs = {f"{'.'.join(source)} > {_output(to)}".lower() for source, to in named}
        answers[index] = seconds, sorted({table.split(".")[-1].lower() for table in tables}), sorted(pairs)
    return answers


def _output(name: str) -> str:
    """Each parser has its own way to name an output that the statement leaves unnamed."""
    return "(unnamed)" if not name or re.match(r"_col_\d|.*\(", name, re.DOTALL) else name.strip("[]'\"")


def main() -> None:
    parser = argparse.ArgumentParser(description="Column lineage beside DataHub's parser and sqllineage.")
    parser.add_argument("--differences", type=Path, help="a JSON Lines file for every disagreement")
    arguments = parser.parse_args()
    agreement = ("statements", "tables found: ours, peer's", "same tables", "same lineage")
    speed = ("ms each: ours, peer's", "speed-up", "target")
    heading("Tables and column lineage, in CPU time", "SQL", "peer", *agreement, *speed)
    differences = []
    for corpus, load in CORPORA.items():
        statements = load()[2]
        mine = apart(measure, "ours", corpus)
        for peer in ("datahub", "sqllineage"):
            theirs = apart(measure, peer, corpus, peer="datahub")
            pairs = [(mine[index], theirs[index]) for index in theirs]
            found = [sum(bool(pair[side][1]) for pair in pairs) for side in (0, 1)]
            same = [sum(a[part] == b[part] for a, b in pairs) for part in (1, 2)]
            ms = [1000 * sum(pair[side][0] for pair in pairs) / len(pairs) for side in (0, 1)]
            aimed = (corpus, peer) == ("Stack Exchange", "datahub")
            target = verdict("at least 5", ms[1] >= 5 * ms[0]) if aimed else "none"
            times = (f"{ms[0]:.2f}, {ms[1]:.2f}", f"{ms[1] / ms[0]:.1f}", target)
            row(corpus, peer, len(pairs), f"{found[0]}, {found[1]}", *same, *times)
            for index, (a, b) in zip(theirs, pairs, strict=True):
                left, right = {*a[1], *a[2]}, {*b[1], *b[2]}
                if left != right:
                    only = {"only_ours": sorted(left - right), "only_peer": sorted(right - left)}
                    differences.append(
                        {"corpus": corpus, "peer": peer, **only, "sql": statements[int(index)]}
                    )
    if arguments.differences:
        arguments.differences.write_text("".join(json.dumps(one) + "\n" for one in differences))


if __name__ == "__main__":
    main()
