"""Writes a small home with this version's commands, for every later version to open.

    python -m tests.stored.make_home

It makes `format-N.tar.xz`, with the home and the project that it came from, and `format-N.json`, with the
graph and the answers that the home gave. Once format N is released, neither may be made again.
"""

import json
import lzma
import os
import shlex
import shutil
import socket
import sys
import tarfile
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import polars as pl
from typer.testing import CliRunner

from governance_assets.cli import output
from governance_assets.cli.main import app
from governance_assets.graph import local_server
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import FORMAT, Home
from governance_assets.pipeline.project import shipped_specs
from tests.graph.contents import contents

HERE = Path(__file__).resolve().parent
# A home records where its inputs were, so it is made in a place that says nothing of anyone.
PLACE = Path("/tmp/governance-stored-home")
LEFT_OUT = {"graph", "search", "locks"}

_JOINED = "SELECT c.email, o.total FROM customers c JOIN orders o ON o.customer_id = c.id"
_LOG = [
    *((5, n, f"{_JOINED} WHERE o.status = 'shipped'") for n in (1, 2, 3)),
    (5, 1, "SELECT id FROM customers WHERE email = 'someone@example.org'"),
    (5, 2, "CREATE TABLE mailing AS SELECT email, md5(email) AS hashed FROM customers"),
    (6, 2, f"{_JOINED} WHERE o.total > 100"),
    (6, 3, "SELECT note FROM scratch JOIN orders USING (id)"),
    (6, 3, "this is no statement"),
]
_EVENT = {
    "eventType": "COMPLETE",
    "eventTime": "2024-03-06T02:00:00Z",
    "producer": "https://example.org/scheduler",
    "run": {"runId": "0190a5c4-0000-7000-8000-000000000001"},
    "job": {"namespace": "nightly", "name": "export_orders"},
    "inputs": [{"namespace": "postgres://db.example.org:5432", "name": "orders"}],
    "outputs": [{"namespace": "s3://exports", "name": "orders.parquet"}],
}
FILES = {
    "schema.sql": """
        CREATE TABLE customers (id int PRIMARY KEY, email text);
        CREATE TABLE orders (
          id int PRIMARY KEY, customer_id int REFERENCES customers, status text, total numeric);
        CREATE VIEW contacts AS SELECT lower(email) AS address FROM customers;
    """,
    "log.csv": "time,user,sql\n"
    + "".join(f'2024-03-0{day} 10:00:00,analyst_0{n},"{sql}"\n' for day, n, sql in _LOG),
    "glossary.csv": "term,definition,assigned_to\nOrder Value,What a customer pays,orders.total\n",
    "event.json": json.dumps(_EVENT),
    "visits.csv": "id,sex\n1,f\n2,m\n3,m\n4,m\n",
    "hocon_specs/even.conf": """
        quality {
          dataset.path = "../visits.csv"
          zone = trusted
          requirements = [{ type = balance, column = sex }]
          improve = true
        }
    """,
    "hocon_specs/pairs.conf": '''
        retrieve.queries.usage.cypher = """
          MATCH (:Person)-[i:ISSUED]->(q:Query)-[:READS]->(t:Table) WHERE i.day >= $start AND i.day < $end
          WITH DISTINCT q, t ORDER BY t.name RETURN q.uid AS query, collect(t.name) AS items
        """
        train.model { type = fp_growth, min_support = 0.3 }
        persist.graph.nodes = [{ label = Pattern, key = pattern, properties = [items, count] }]
        persist.files {}
    ''',
    "hocon_specs/unlisted.conf": '''
        retrieve.queries.usage.cypher = """
          MATCH (:Person)-[i:ISSUED]->(:Query)-[:READS|WRITES]->(t:Table {catalogued: false})
          WHERE i.day < $end
          RETURN DISTINCT t.uid AS subject, 0.5 AS score, ['in no catalogue'] AS evidence
        """
        persist.recommendations.kind = uncatalogued_table
    ''',
}
INGEST = "ingest schema.sql log.csv glossary.csv event.json --dialect postgres --source shop"
RUN = "run pairs unlisted --date 2024-03-06"
# Each with the fields that come from what is stored. Scores and wording are free to improve.
QUESTIONS = {
    "sources": ["source", "kind", "read", "loaded", "rejected"],
    "rejects": ["line", "reason"],
    "history customers": ["at", "actor", "origin", "reason"],
    "show contacts.address": ["name", "tags"],
    "show customers": ["description", "owners"],
    "show customers --as-of {before_the_edits}": ["description", "owners"],
    "recommend --status all": ["id", "subject", "status", "evidence"],
    "recommend --status all --as-of 2024-03-05": ["id", "subject"],
    "suggest 'SELECT * FROM orders WHERE status = ' --top 1": ["text"],
    "search 'tag:pii' --kind column --top 9": ["uid"],
    "lineage orders --downstream": ["from", "to", "via"],
    "lineage spec:pairs --upstream": ["from", "to", "executions"],
    "profiles --sql 'SELECT column_name, top_values FROM latest_columns'": ["column_name", "top_values"],
    "zones": ["zone", "dataset", "rows"],
    "token": ["user", "role"],
}


def essence(answer, fields):
    rows = answer if isinstance(answer, list) else [answer]
    return sorted(({field: row[field] for field in fields} for row in rows), key=json.dumps)


def ask(words):
    """Runs a command in this process."""
    try:
        result = CliRunner().invoke(app, ["--json", *shlex.split(words)], catch_exceptions=False)
    finally:
        output.use_json(False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def _fill():
    """Returns what the home must go on giving."""
    (PLACE / "hocon_specs").mkdir()
    for name, text in FILES.items():
        (PLACE / name).write_text(text, encoding="utf-8")
    shutil.copy(shipped_specs() / "tag_propagation.conf", PLACE / "hocon_specs")
    for words in (INGEST, "profile visits.csv", "quality even", "land visits.csv --name arrivals"):
        ask(words)
    before_the_edits = datetime.now(UTC).isoformat()
    ask("tag customers.email pii --reason 'it names a person'")
    ask("set customers 'description=Those who buy' owner=analyst_01 --actor steward_02")
    ask("backfill pairs unlisted --from 2024-03-05 --to 2024-03-06")
    ids = {one["subject"]: one["id"] for one in ask("recommend")}
    ask(f"accept {ids['mailing']}")
    ask(f"dismiss {ids['scratch']} --reason 'it is temporary'")
    ask(RUN)
    ask("token steward_01 --role steward")
    asked = {words.format(before_the_edits=before_the_edits): fields for words, fields in QUESTIONS.items()}
    answers = {words: essence(ask(words), fields) for words, fields in asked.items()}
    assert all(answers.values()), answers
    with ContextGraph(Home(PLACE / ".governance")) as graph:
        nodes, edges = contents(graph)
    return {"again": [INGEST, RUN], "answers": answers, "nodes": nodes, "edges": edges}


def _readable(file):
    if file.suffix == ".parquet":
        return repr((pl.read_parquet(file).rows(), pl.read_parquet_metadata(file)))
    if file.suffix == ".duckdb":
        with duckdb.connect(file, read_only=True) as database:
            tables = database.sql("SELECT schema_name, table_name FROM duckdb_tables()").fetchall()
            return repr([database.sql(f'FROM "{schema}"."{name}"').fetchall() for schema, name in tables])
    return file.read_text(encoding="latin-1")


def _pack(target):
    files = [file for file in sorted(PLACE.rglob("*")) if file.is_file() and not LEFT_OUT & {*file.parts}]
    private = [HERE.parents[1], sys.prefix, f"{Path.home()}/"]
    # These may be short enough to occur by chance, unless they stand in quotes.
    private += [f"{mark}{name}{mark}" for name in (Path.home().name, socket.gethostname()) for mark in "'\""]
    for file in files:
        text = _readable(file)
        assert not (found := [word for word in map(str, private) if word in text]), f"{file} holds {found}"
    with tarfile.open(target, "w:xz", preset=9 | lzma.PRESET_EXTREME) as archive:
        for file in files:
            name = str(file.relative_to(PLACE))
            archive.add(
                file, name, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False)
            )


def main():
    for name in [name for name in os.environ if name.startswith(("NEO4J_", "GOVERNANCE_", "DAGSTER_"))]:
        del os.environ[name]
    os.environ["LOGNAME"] = "steward_01"
    PLACE.mkdir(0o700)
    try:
        with chdir(PLACE):
            expected = _fill()
        _pack(HERE / f"format-{FORMAT}.tar.xz")
    finally:
        local_server.stop(Home(PLACE / ".governance"))
        shutil.rmtree(PLACE)
    (HERE / f"format-{FORMAT}.json").write_text(json.dumps(expected, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
