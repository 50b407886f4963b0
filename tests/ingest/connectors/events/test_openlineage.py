import json
from datetime import UTC, datetime

import pytest

from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.events.lineage_event import configuration_of, lineage_event
from governance_assets.ingest.connectors.registry import read
from governance_assets.ingest.resolution.job_facts import job_facts
from governance_assets.ingest.resolution.run_facts import run_facts
from governance_assets.ingest.resolution.runs import typical_runs
from governance_assets.ingest.store.events import event_rows
from governance_assets.pipeline.forget import forget
from governance_assets.sql.catalogue import Catalogue
from tests.graph.contents import contents, rows
from tests.ingest.connectors.events.examples import WAREHOUSE, dataset, event
from tests.ingest.loading import all_kept, counts, journalled, load, write

TABLE_LINEAGE = "MATCH (a)-[:DERIVED_FROM]->(b) WHERE NOT a:Column RETURN b.name, a.name"
COLUMN_LINEAGE = "MATCH (a:Column)-[r:DERIVED_FROM]->(b) RETURN b.qualified_name, a.qualified_name"


def at(minute):
    return datetime(2024, 3, 1, 9, minute, tzinfo=UTC)


def facts_of(*events):
    stored = event_rows(lineage_event(one, Options()) for one in events).lazy()
    runs = typical_runs(stored)
    catalogue = Catalogue(used=runs.names())
    tables = {address: catalogue.table(name).uid for address, name in runs.tables.items()}
    return job_facts(runs, catalogue).vstack(run_facts(stored, tables, None))


def edges(facts, type):
    return {(uid, target) for label, uid, target, *_ in facts.iter_rows() if label == type}


def properties(facts, uid, target=""):
    return next(json.loads(row[4]) for row in facts.iter_rows() if row[1:3] == (uid, target))


def field(table, name, *ways):
    transformations = [
        dict(zip(("type", "subtype", "description", "masking"), w, strict=False)) for w in ways
    ]
    return {"namespace": WAREHOUSE, "name": table, "field": name, "transformations": transformations}


def test_the_public_events_load_and_are_accounted_for(local_graph, shared_data):
    report = load(local_graph, shared_data / "openlineage")
    # One folder repeats four events of another. The schemas and the licence are passed over.
    assert (counts(report), report.errors) == ((74, 70, 4, 0), [])
    assert {one.kind for one in report.inputs} == {"openlineage", None}
    events = [json.loads(file.read_text()) for file in (shared_data / "openlineage/events").glob("*/*")]
    assert rows(local_graph, "MATCH (r:Run {state: 'COMPLETE'}) RETURN r.name") == {
        (one["run"]["runId"],) for one in events
    }
    assert {pair for pair in rows(local_graph, COLUMN_LINEAGE) if "tbl1" in pair[1]} == {
        ("default.cll_source1.a", "default.tbl1.ident"),
        ("default.cll_source1.b", "default.tbl1.trans"),
        ("default.cll_source2.c", "default.tbl1.agg"),
    }
    assert ("gs://mock-bucket/test.csv", "mock-project.test.upload") in rows(local_graph, TABLE_LINEAGE)
    assert load(local_graph, shared_data / "openlineage/events/CLL").written == 0


@pytest.mark.parametrize(
    ("namespace", "name", "uid"),
    [
        ("postgres://db:5432", "shop.public.Orders", "table:shop.public.orders"),
        ("snowflake://org-account", "SHOP.SALES.ORDERS", "table:shop.sales.orders"),
        ("bigquery", "my-project.sales.orders", "table:my-project.sales.orders"),
        ("arn:aws:glue:eu-west-1:1", "table/sales/orders", "table:sales.orders"),
        ("food_delivery", "public.menus", "table:public.menus"),
        ("food_delivery", "menus.csv", "file:food_delivery/menus.csv"),
        ("s3a://lake/", "/raw/Orders", "file:s3://lake/raw/Orders"),
        ("s3://lake", "s3://lake/raw/orders?signature=abc", "file:s3://lake/raw/orders"),
        ("sftp://loader:hunter2@drop", "in/orders", "file:sftp://loader@drop/in/orders"),
        ("file", "/data/orders", "file:/data/orders"),
        ("file:///", "data/orders", "file:/data/orders"),
        ("kafka://broker:9092", "shop.orders", "file:kafka://broker:9092/shop.orders"),
    ],
)
def test_what_a_dataset_is(namespace, name, uid):
    assert edges(facts_of(event("COMPLETE", reads=[dataset(name, namespace)])), "READS") == {
        ("job:nightly/load", uid),
        ("run:run-1", uid),
    }


@pytest.mark.parametrize(
    ("states", "state", "has_lineage"),
    [
        ("START", "RUNNING", True),
        ("START COMPLETE OTHER", "COMPLETE", True),
        ("START FAIL", "FAIL", False),
        ("START RUNNING ABORT", "ABORT", False),
        ("START FAIL COMPLETE", "FAIL", False),
        ("START FAIL START COMPLETE", "COMPLETE", True),
    ],
)
def test_a_runs_outcome_decides_its_lineage(states, state, has_lineage):
    sql = {"sql": {"query": "INSERT INTO b SELECT * FROM a"}}
    events = [event(s, n, reads=["a"], writes=["b"], job_facets=sql) for n, s in enumerate(states.split())]
    facts = facts_of(*events)
    assert properties(facts, "run:run-1")["state"] == state
    assert {bool(edges(facts, type)) for type in ("DERIVED_FROM", "READS", "WRITES")} == {has_lineage}
    assert facts.equals(facts_of(*reversed(events)))


def test_a_failure_in_a_later_file_takes_the_lineage_back(local_graph, tmp_path):
    good = [event("COMPLETE", run="run-0", reads=["a"], writes=["c"])]
    load(local_graph, write(tmp_path / "z.json", [*good, event("START", reads=["a"], writes=["b"])]))
    started = journalled(local_graph)
    assert rows(local_graph, TABLE_LINEAGE) == {("a", "b"), ("a", "c")}
    error = {"message": "java.sql.SQLException: duplicate key (ann@example.com)"}
    load(local_graph, write(tmp_path / "a.json", [event("FAIL", 5, errorMessage=error)]))
    assert rows(local_graph, TABLE_LINEAGE) == {("a", "c")}
    run = "MATCH (r:Run {name: 'run-1'}) RETURN r.state, r.started_at, r.ended_at, r.error"
    assert rows(local_graph, run) == {("FAIL", at(0), at(5), "java.sql.SQLException")}
    assert "example.com" not in all_kept(local_graph.home)
    forget(local_graph, "a.json", "steward_01")
    assert journalled(local_graph) == started


def test_a_run_keeps_what_a_trace_needs(graph, tmp_path):
    file = dataset(
        "in/day1.csv", "s3://lake", file={"checksum": "ab12", "size": 900, "createdAt": "2024-03-01"}
    )
    people = dataset(
        "shop.sales.people",
        schema={"fields": [{"name": "mail", "type": "text"}, {"name": "home", "fields": [{"name": "city"}]}]},
        tags={"tags": [{"key": "pii", "value": "true", "field": "mail"}, {"key": "tier", "value": "gold"}]},
        ownership={"owners": [{"name": "team:Sales"}, {"name": "user:analyst_03"}]},
    ) | {"outputFacets": {"outputStatistics": {"rowCount": 98}, "checks": {"recordsDiscarded": 2}}}
    settings = {
        "parameters": [{"key": "day", "value": "2024-03-01"}, {"key": "db.password", "value": "hunter2"}]
    }
    parent = {"run": {"runId": "run-0"}, "job": {"namespace": "nightly", "name": "all"}}
    start = event("START", reads=[file], executionParameters=settings, user={"name": "etl"}, parent=parent)
    load(graph, write(tmp_path / "events.jsonl", [event("COMPLETE", 7, writes=[people]), start]))
    run = "MATCH (r:Run)-[w:WRITES]->(t) RETURN r.user, r.configuration, w.rows, w.records_discarded, w.at"
    assert rows(graph, run) == {("etl", '{"day": "2024-03-01", "db.password": "***"}', 98, 2, at(7))}
    assert rows(graph, "MATCH (:Run)-[:READS]->(f:File) RETURN f.name, f.checksum, f.size, f.created_at") == {
        ("s3://lake/in/day1.csv", "ab12", 900, datetime(2024, 3, 1, tzinfo=UTC))
    }
    assert rows(graph, "MATCH (t:Table) RETURN t.written_rows, t.written_by, t.catalogued") == {
        (98, "run:run-1", False)
    }
    assert rows(graph, "MATCH (a)-[:TAGGED|OWNED_BY]->(b) RETURN a.name, b.uid") == {
        ("mail", "tag:pii"),
        ("shop.sales.people", "tag:tier:gold"),
        ("shop.sales.people", "organization:sales"),
        ("shop.sales.people", "person:analyst_03"),
    }
    assert rows(graph, "MATCH (c:Column) RETURN c.name") == {("mail",), ("home",), ("home.city",)}
    assert rows(graph, "MATCH (:Run {name: 'run-1'})-[:PART_OF]->(b) RETURN b.uid") == {
        ("job:nightly/load",),
        ("run:run-0",),
    }


def test_column_lineage_keeps_the_transformation_and_leaves_out_filters():
    hashed, copied = ("DIRECT", "TRANSFORMATION", "sha2(mail || 'pepper')", True), ("DIRECT", "IDENTITY")
    fields = {
        "token": {"inputFields": [field("a", "mail", hashed), field("a", "age", ("INDIRECT", "FILTER"))]},
        "both": {"inputFields": [field("a", "mail", hashed, copied)]},
        "older": {"inputFields": [field("a", "mail")], "transformationType": "MASKED"},
    }
    output = dataset(
        "b", columnLineage={"fields": fields, "dataset": [field("a", "id", ("INDIRECT", "JOIN"))]}
    )
    facts = facts_of(*(event("COMPLETE", n, run=f"run-{n}", writes=[output]) for n in (1, 2)))
    token = properties(facts, "column:b.token", "column:a.mail")
    assert (token["expression"], token["transformations"]) == ("sha2(mail || ?)", ["DIRECT/TRANSFORMATION"])
    assert (token["runs"], token["last_run"]) == (2, "run:run-2")
    assert [properties(facts, f"column:b.{name}", "column:a.mail")["masking"] for name in fields] == [
        True,
        False,
        True,
    ]
    assert {target for _, target in edges(facts, "DERIVED_FROM")} == {"table:a", "column:a.mail"}
    assert properties(facts, "job:nightly/load", "column:a.age") == {"clauses": ["where"]}
    assert properties(facts, "job:nightly/load", "column:a.id") == {"clauses": ["join"]}


def test_several_outputs_derive_only_from_what_their_lineage_names():
    c = dataset("c", columnLineage={"fields": {"x": {"inputFields": [field("a", "x")]}}})
    dropped = dataset("e", lifecycleStateChange={"lifecycleStateChange": "DROP"})
    facts = facts_of(event("COMPLETE", reads=["a", "b"], writes=[c, "d", dropped]))
    assert edges(facts, "DERIVED_FROM") == {
        ("table:c", "table:a"),
        ("column:c.x", "column:a.x"),
        ("table:d", "table:a"),
        ("table:d", "table:b"),
    }


def test_job_and_dataset_events_need_no_run():
    static = {key: value for key, value in event("", reads=["a"], writes=["b"]).items() if key != "run"}
    described = {
        "eventTime": "2024-03-01T10:00:00Z",
        "dataset": dataset("b", documentation={"description": "B"}),
    }
    facts = facts_of(static, described)
    assert (edges(facts, "DERIVED_FROM"), edges(facts, "Run")) == ({("table:b", "table:a")}, set())
    assert properties(facts, "table:b")["description"] == "B"


def test_one_symlink_makes_a_folder_a_table_for_every_event():
    link = {"identifiers": [{"namespace": "hive://store", "name": "sales.orders", "type": "TABLE"}]}
    facts = facts_of(
        event("COMPLETE", reads=[dataset("orders", "s3://lake")], writes=["b"]),
        event("COMPLETE", 1, run="run-2", writes=[dataset("orders", "s3a://lake", symlinks=link)]),
    )
    assert (edges(facts, "DERIVED_FROM"), edges(facts, "File")) == (
        {("table:b", "table:sales.orders")},
        set(),
    )


def test_a_later_write_does_not_inherit_an_earlier_row_count():
    counted = dataset("b") | {"outputFacets": {"outputStatistics": {"rowCount": 5}}}
    facts = facts_of(event("COMPLETE", writes=[counted]), event("COMPLETE", 1, run="run-2", writes=["b"]))
    assert {key for key in properties(facts, "table:b") if "written" in key} == {"written_at", "written_by"}


@pytest.mark.parametrize("prefix", ["INSERT INTO totals (sum) ", ""])
def test_datasets_and_sql_meet_the_tables_of_ddl_and_logs(local_graph, tmp_path, prefix):
    sql = {"sql": {"query": f"{prefix}SELECT SUM(net) AS sum FROM orders WHERE mail = 'ann@example.com'"}}
    run = event("COMPLETE", reads=["shop.sales.orders"], writes=["shop.sales.totals"], job_facets=sql)
    load(
        local_graph,
        write(tmp_path / "events.json", [run]),
        write(tmp_path / "log.csv", "sql,user\nSELECT sum FROM sales.totals,analyst_01\n"),
        write(tmp_path / "schema.sql", "CREATE TABLE sales.Orders (Net int, mail text);"),
    )
    assert rows(local_graph, "MATCH (t:Table) RETURN t.name, t.catalogued") == {
        ("sales.Orders", True),
        ("shop.sales.totals", False),
    }
    assert rows(local_graph, COLUMN_LINEAGE) == {("sales.Orders.Net", "shop.sales.totals.sum")}
    assert rows(local_graph, "MATCH (:Run)-[:RAN]->(:Query)-[:READS]->(t) RETURN t.name") == {
        ("sales.Orders",)
    }
    assert "example.com" not in all_kept(local_graph.home) + str(contents(local_graph))


@pytest.mark.parametrize(
    "layout",
    [
        json.dumps,
        lambda events: json.dumps(events, indent=2),
        lambda events: json.dumps({"events": events, "totalCount": 2}),
        lambda events: "\n".join(json.dumps(one, indent=2, sort_keys=True) for one in events),
    ],
)
def test_any_layout_gives_the_same_events(tmp_path, layout):
    events = [event("START", reads=["a"]), event("COMPLETE", 1, writes=["b"])]
    lines, other = (read(write(tmp_path / "e", content), Options()) for content in (events, layout(events)))
    assert (len(other.events), other.rejects) == (2, [])
    assert event_rows(other.events).equals(event_rows(lines.events))


def test_a_bad_event_is_rejected_and_a_bad_facet_is_not(tmp_path):
    good = event("COMPLETE", reads=[dataset("a\ud83d", schema={"fields": 7}, tags=[])], parent="x", tags=None)
    faults = [{"eventTime": "soon"}, {"job": {}}, {"run": {}}, {"eventType": "DONE"}, {"inputs": [{}]}]
    file = write(tmp_path / "e.jsonl", [good, *(good | fault for fault in faults)])
    output = read(write(file, file.read_text() + '{"eventTime": "2024\n'), Options())
    assert len(event_rows(output.events)) == 1
    words = ["`eventTime`", "`job`", "`runId`", "`eventType`", "`namespace`", "not valid JSON"]
    assert [(r.line, word in r.reason) for r, word in zip(output.rejects, words, strict=True)] == [
        (line, True) for line in range(2, 8)
    ]


def test_a_time_without_a_zone_takes_the_one_given():
    local = event("START") | {"eventTime": "2024-03-01T10:00:00"}
    assert lineage_event(local, Options(timezone="Europe/Paris")).at == at(0)


@pytest.mark.parametrize(
    ("key", "value", "kept"),
    [
        ("spark.master", "yarn", "yarn"),
        ("spark.hadoop.fs.s3a.access.key", "hunter2", "***"),
        ("apiToken", "hunter2", "***"),
        ("url", "jdbc:postgresql://etl:hunter2@db/shop?password=hunter2", "jdbc:postgresql://etl@db/shop"),
        ("options", "-Dx=1 --password hunter2", "***"),
        ("list", [{"secret": "hunter2"}], "***"),
        ("query", "select a from t where b = 'hunter2'", "SELECT a FROM t WHERE b = ?"),
    ],
)
def test_configuration_holds_no_secret(key, value, kept):
    assert configuration_of({"spark_properties": {"properties": {key: value}}}) == {key: kept}
