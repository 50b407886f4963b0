import gzip
import json

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.graph.rules.exposures import exposures
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.registry import read
from governance_assets.pipeline.forget import forget
from tests.graph.contents import contents, rows


def node(name, resource="model", materialized="table", parents=(), config=None, **more):
    return f"{resource}.shop.{name}", {
        "name": name,
        "resource_type": resource,
        "database": "dw",
        "schema": "main",
        "relation_name": None if materialized == "ephemeral" else f'"dw"."main"."{name}"',
        "config": {"materialized": materialized, **(config or {})},
        "depends_on": {"nodes": list(parents)},
        **more,
    }


def manifest(version=12, compiled=True):
    def code(sql):
        return {"compiled_code" if version >= 7 else "compiled_sql": sql} if compiled else {}

    email = {"name": "EMAIL", "description": "Where to write", "config": {"tags": ["pii"]}}
    source = node(
        "People",
        "source",
        None,
        columns={"EMAIL": email},
        source_meta={"owner": "loader_01"},
        description="As it arrives",
    )
    tidy = 'select id, lower(email) as address from "dw"."main"."People"'
    nodes = [
        node("tidy", materialized="ephemeral", parents=[source[0]], **code(tidy)),
        node(
            "contacts",
            materialized="view",
            parents=["model.shop.tidy"],
            config={"tags": "daily", "meta": {"owner": ["@analyst_03", {"email": "bi@example.com"}]}},
            tags=["mart"],
            group="growth",
            **code(f"with __dbt__cte__tidy as ({tidy}) select * from __dbt__cte__tidy"),
        ),
        node(
            "sent",
            materialized="incremental",
            parents=["model.shop.contacts"],
            **code(
                'select id from "dw"."main"."contacts" where id > (select max(id) from "dw"."main"."sent")'
            ),
        ),
        node("past", "snapshot", "snapshot", [source[0]], **code('select * from "dw"."main"."People"')),
        node("scores", parents=["model.shop.sent", "seed.shop.rates"], language="python", **code("import x")),
        node("rates", "seed", "seed"),
        node("unique_id", "test", "test", ["model.shop.contacts"], **code("select 1")),
    ]
    url = f"https://schemas.getdbt.com/dbt/manifest/v{version}.json"
    return {
        "metadata": {"dbt_schema_version": url, "adapter_type": "postgres"},
        "nodes": dict(nodes),
        "sources": dict([source]),
        "groups": {"group.shop.growth": {"name": "growth", "owner": {"name": "lead_01", "email": None}}},
        "disabled": None,
    }


def catalog(columns=(("email", "text"), ("id", "integer")), table=("dw", "main", "People")):
    people = {
        "metadata": {"type": "BASE TABLE", **dict(zip(("database", "schema", "name"), table, strict=True))},
        "columns": {name: {"name": name, "type": type, "index": i} for i, (name, type) in enumerate(columns)},
    }
    people["metadata"]["comment"] = "The warehouse's comment"
    url = "https://schemas.getdbt.com/dbt/catalog/v1.json"
    return {"metadata": {"dbt_schema_version": url}, "nodes": {}, "sources": {"source.shop.People": people}}


@pytest.fixture
def saved(tmp_path):
    def saved(name, content):
        path = tmp_path / "target" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return path

    return saved


def counts(report):
    return [(i.kind, i.read, i.loaded, i.duplicates, i.rejected, i.skipped) for i in report.inputs]


TABLE_LINEAGE = {
    ('"People"', "contacts"),
    ('"People"', "past"),
    ("contacts", "sent"),
    ("sent", "scores"),
    ("rates", "scores"),
}


@pytest.mark.parametrize("version", [5, 12])
def test_a_manifest_alone(version, saved, load, lineage, local_graph):
    assert counts(load(saved("manifest.json", manifest(version)))) == [("dbt_manifest", 6, 6, 0, 0, 2)]
    assert lineage("Table") == TABLE_LINEAGE
    assert lineage("Column") == {
        ('"People".id', "contacts.id"),
        ('"People".email', "contacts.address"),
        ("contacts.id", "sent.id"),
        ('"People".id', "past.id"),
        ('"People".email', "past.email"),
    }
    assert rows(local_graph, "MATCH (a)-[r:TAGGED|OWNED_BY|MEMBER_OF]->(b) RETURN a.uid, type(r), b.uid") == {
        ('column:dw.main."People".email', "TAGGED", "tag:pii"),
        ('table:dw.main."People"', "OWNED_BY", "person:loader_01"),
        ("table:dw.main.contacts", "TAGGED", "tag:daily"),
        ("table:dw.main.contacts", "TAGGED", "tag:mart"),
        ("table:dw.main.contacts", "OWNED_BY", "person:analyst_03"),
        ("table:dw.main.contacts", "OWNED_BY", "person:bi@example.com"),
        ("table:dw.main.contacts", "OWNED_BY", "person:lead_01"),
        ("table:dw.main.contacts", "OWNED_BY", "organization:growth"),
        ("person:lead_01", "MEMBER_OF", "organization:growth"),
    }
    assert rows(local_graph, "MATCH (n) WHERE n.description IS NOT NULL RETURN n.description") == {
        ("As it arrives",),
        ("Where to write",),
    }


def test_without_compiled_sql_the_lineage_is_dbts_own(saved, load, lineage):
    report = load(saved("manifest.json", manifest(compiled=False)))
    assert (lineage("Table"), lineage("Column")) == (TABLE_LINEAGE, set())
    assert "`depends_on` for 4 of the models" in report.inputs[0].notes[-1]


@pytest.mark.parametrize(
    ("settings", "models"),
    [
        ("x: !!bool maybe\nmodel-paths:", "models"),
        ("model-paths: [./a/../sql, /, .]", "sql"),
        ("- [", "models"),
    ],
)
def test_a_projects_own_folder_gives_its_target_or_says_how_to_make_it(saved, load, settings, models):
    project = saved("dbt_project.yml", settings).parent
    saved(f"{models}/sent.sql", "select id from {{ ref('contacts') }}")
    saved("dbt_packages/utils/dbt_project.yml", "name: utils")
    [error] = load(project).errors
    assert error.endswith("It is loaded from its target folder, which `dbt docs generate` fills.")
    saved("target/manifest.json", manifest())
    saved("exports/schema.sql", "CREATE TABLE own (id int);")
    saved("seeds/people.csv", "user,role\nanalyst_01,analyst\n")
    report = load(project)
    assert ([one.kind for one in report.inputs], report.errors) == (
        [None, "ddl", "people", "dbt_manifest"],
        [],
    )


@pytest.mark.slow
def test_any_order_and_the_target_folder_give_one_graph(saved, load, lineage, local_graph):
    files = [saved("manifest.json", manifest()), saved("catalog.json", catalog())]
    saved("compiled/shop/models/sent.sql", "select id from contacts")
    saved("run/shop/models/sent.sql", "create table sent__dbt_tmp as (select id from contacts)")
    saved("run_results.json", {"results": [{"compiled_code": "select id from contacts"}]})
    graphs = []
    for places, source in [(files, None), (files, "dbt"), (files[::-1], "dbt"), ([files[0].parent], None)]:
        inputs = [one for place in places for one in load(place, source=source).inputs]
        assert sorted(one.kind for one in inputs) == ["dbt_catalog", "dbt_manifest"]
        assert ('"People".email', "past.email") in lineage("Column")
        graphs.append(contents(local_graph))
        for name in {one.source for one in inputs}:
            forget(local_graph, name, "test")
    manifest_first, named, named_in_reverse, folder = graphs
    assert manifest_first == folder
    assert named == named_in_reverse


def test_a_catalog_alone(saved, load, local_graph):
    columns = [("id", "INT64"), ("home", "STRUCT<city STRING>"), ("home.city", "STRING"), ("Tel", "STRING")]
    load(saved("catalog.json", catalog(columns, ("a-project", "crm", "People"))))
    assert rows(local_graph, "MATCH (t:Table) RETURN t.uid, t.catalogued") == {
        ('table:a-project.crm."People"', True)
    }
    assert rows(local_graph, "MATCH (c:Column) RETURN c.name, c.position, c.type") == {
        ("id", 1, "int64"),
        ("home", 2, "struct<city string>"),
        ("home.city", None, "string"),
        ("Tel", 3, "string"),
    }


def test_snowflakes_capitals_name_the_manifests_tables(saved, load, local_graph):
    written = manifest() | {"nodes": {}}
    written["metadata"]["adapter_type"] = "snowflake"
    written["sources"]["source.shop.People"]["relation_name"] = "dw.main.people"
    saved("manifest.json", written)
    load(saved("catalog.json", catalog([("EMAIL", "TEXT")], ("DW", "MAIN", "PEOPLE"))).parent)
    assert rows(local_graph, "MATCH (c:Column) RETURN c.uid, c.type, c.description") == {
        ("column:dw.main.people.email", "text", "Where to write")
    }


def test_a_bad_entry_is_rejected_and_the_others_load(saved):
    written = manifest()
    written["nodes"]["seed.shop.rates"]["columns"] = 7
    path = saved("manifest.json", written)
    output = read(path, Options())
    (reject,) = output.rejects
    assert reject.reason.startswith("seed.shop.rates: `columns` is not valid")
    assert path.read_text().splitlines()[reject.line - 1].strip() == '"seed.shop.rates": {'
    assert len(output.records) == 5


def test_a_manifest_that_a_tool_sorted_and_packed(saved, tmp_path):
    written = manifest() | {"child_map": {"x" * 70_000: []}}
    (tmp_path / "copy.gz").write_bytes(gzip.compress(json.dumps(written, sort_keys=True).encode("utf-16")))
    plain, other = (read(path, Options()) for path in (saved("m.json", manifest()), tmp_path / "copy.gz"))
    assert [sorted(record.rows()) for record in other.records] == [sorted(r.rows()) for r in plain.records]


@pytest.mark.parametrize(
    ("content", "kind", "message"),
    [
        (json.dumps(manifest())[:900], None, "line 1: the JSON is damaged or cut short"),
        (manifest() | {"nodes": [1]}, None, "`nodes` is not an object"),
        ({"metadata": manifest()["metadata"]}, None, "there is no key `nodes`"),
        (catalog(), "dbt_manifest", "this is not dbt's manifest.json"),
        (catalog(), "database", "this is not a SQLite or DuckDB file"),
    ],
    ids=["cut", "list", "no nodes", "catalog", "database"],
)
def test_a_file_that_cannot_be_read(content, kind, message, saved):
    with pytest.raises(GovernanceError, match=message):
        read(saved("file.json", content), Options(kind=kind))


def test_jaffle_shop(shared_data, load, lineage):
    assert counts(load(shared_data / "dbt" / "jaffle_shop" / "*.json")) == [
        ("dbt_catalog", 8, 8, 0, 0, 0),
        ("dbt_manifest", 8, 8, 0, 0, 24),
    ]
    assert {
        ("raw_payments.amount", "stg_payments.amount"),
        ("stg_payments.amount", "customers.customer_lifetime_value"),
        ("raw_orders.user_id", "stg_orders.customer_id"),
    } <= lineage("Column")


def test_lineage_from_stripes_sql_is_dbts_dependency_graph(shared_data, load, local_graph):
    folder = shared_data / "dbt" / "fivetran_stripe"
    # 67 stored models, 27 seeds and 27 sources, which are the seeds' tables again.
    assert counts(load(folder / "*.json")) == [
        ("dbt_catalog", 121, 94, 27, 0, 0),
        ("dbt_manifest", 121, 121, 0, 0, 2 + 17 + 2 + 23),  # ephemeral, tests, analyses, disabled
    ]
    written = json.loads((folder / "manifest.json").read_text())
    nodes = written["nodes"] | written["sources"]

    def tables(key):
        name = nodes[key]["relation_name"]
        return {name.replace('"', "")} if name else parents(key)

    def parents(key):
        return {name for parent in written["parent_map"][key] for name in tables(parent)}

    def short(pairs):
        return {(child.split(".")[-1], parent.split(".")[-1]) for child, parent in pairs}

    models = [key for key in nodes if key.startswith("model.") and nodes[key]["relation_name"]]
    declared = {(child, parent) for key in models for child in tables(key) for parent in parents(key)}
    derived = rows(
        local_graph,
        "MATCH (a:Table)-[d:DERIVED_FROM]->(b:Table) WHERE d.via STARTS WITH 'query:' RETURN a.name, b.name",
    )
    # The spine names its parent only in a comment. The others choose their source as dbt compiles them.
    assert short(declared - derived) == {
        ("int_stripe__date_spine", "stripe__balance_transactions"),
        ("stg_stripe__subscription_tmp", "subscription_data"),
        ("stg_stripe__price_plan_tmp", "plan_data"),
    }
    assert short(derived - declared) == {
        ("stg_stripe__subscription_tmp", "subscription_history_data"),
        ("stg_stripe__price_plan_tmp", "price_data"),
    }
    assert rows(local_graph, "MATCH (t:Table) RETURN t.catalogued, count(t)") == {(True, 94)}
    assert rows(local_graph, "MATCH (q:Query) RETURN q.status, count(q)") == {("whole", 67)}


def tagged(saved, content):
    facts = (
        row for record in read(saved("manifest.json", content), Options()).records for row in record.rows()
    )
    return {(uid.split("main.")[1], tag[4:]) for label, uid, tag, *_ in facts if label == "TAGGED"}


@pytest.mark.parametrize(
    ("meta", "tags"),
    [
        ({"PII": "yes", "contains phi": True, "team": "x"}, {"pii", "contains_phi"}),
        ({"pii": False, "has_pii": "no", "pii_reviewed_by": "steward_01", "non_pii": True}, set()),
        ({"pii_type": ["email", "name"], "tags": "core"}, {"pii_type:email", "pii_type:name", "core"}),
        ({"classification": "Public", "pii": {"a": 1}, "": 1, "privacy": None}, {"classification:public"}),
    ],
)
def test_which_meta_is_a_tag(meta, tags, saved):
    content = manifest() | {"nodes": dict([node("t", meta=meta)]), "sources": {}}
    assert tagged(saved, content) == {("t", tag) for tag in tags}


def test_an_ephemeral_models_tags_without_compiled_sql(saved):
    columns = {name: {"name": name, "tags": ["pii", "utc"]} for name in ("address", "phone")}
    nodes = [
        node("tidy", materialized="ephemeral", columns=columns),
        node("t", parents=["model.shop.tidy"], columns={"address": {"name": "ADDRESS"}}),
    ]
    content = manifest() | {"nodes": dict(nodes), "sources": {}}
    assert tagged(saved, content) == {("t.address", "pii"), ("t.address", "utc"), ("t", "pii")}


def test_an_exposure_of_a_metric_and_a_key_from_before_dbt_1_9(saved, load, local_graph):
    key = {"type": "foreign_key", "columns": ["a", "b"], "expression": "main.rates (x, y)"}
    content = manifest()
    content["nodes"] |= [node("t", constraints=[key])]
    content["metrics"] = {"metric.shop.m": {"depends_on": {"nodes": ["semantic_model.shop.s"]}}}
    content["semantic_models"] = {"semantic_model.shop.s": {"depends_on": {"nodes": ["model.shop.sent"]}}}
    board = {"name": "board", "depends_on": {"nodes": ["metric.shop.m", "model.shop.tidy"]}}
    content["exposures"] = {"exposure.shop.board": board | {"owner": {"name": "BI, north"}}}
    load(saved("manifest.json", content))
    assert exposures(local_graph.model()).select("asset", "owners").rows() == [
        ('table:dw.main."People"', ["person:bi, north"]),
        ("table:dw.main.sent", ["person:bi, north"]),
    ]
    assert rows(local_graph, "MATCH (a)-[:REFERENCES]->(b) RETURN a.name, b.qualified_name") == {
        ("a", "dw.main.rates.x"),
        ("b", "dw.main.rates.y"),
    }


def test_relationships_tests_are_foreign_keys(saved, load, local_graph):
    def relationship(name, model, column, to, field, **config):
        arguments = {"model": f"{{{{ get_where_subquery(ref('{model}')) }}}}", "column_name": column}
        metadata = {"name": "relationships", "kwargs": {**arguments, "to": to, "field": field}}
        parents = ["source.shop.crm.People", *(f"model.shop.{one}" for one in ("contacts", "sent", "tidy"))]
        return node(name, "test", "test", parents, config, test_metadata=metadata)

    content = manifest()
    content["sources"] = {"source.shop.crm.People": content["sources"]["source.shop.People"]}
    content["nodes"] |= [
        relationship("to_model", "sent", "ID", "ref('shop', 'contacts')", "id"),
        relationship("to_source", "contacts", "address", 'source("crm", "People")', '"email"'),
        relationship("some_rows", "contacts", "id", "ref('sent')", "id", where="id > 5"),
        relationship("disabled", "contacts", "id", "ref('sent')", "id", enabled=False),
        relationship("expression", "contacts", "abs(id)", "ref('sent')", "id"),
        relationship("ephemeral", "contacts", "id", "ref('tidy')", "id"),
    ]
    assert counts(load(saved("manifest.json", content))) == [("dbt_manifest", 6, 6, 0, 0, 8)]
    assert rows(local_graph, "MATCH (a)-[:REFERENCES]->(b) RETURN a.uid, b.uid") == {
        ("column:dw.main.sent.id", "column:dw.main.contacts.id"),
        ("column:dw.main.contacts.address", 'column:dw.main."People".email'),
    }
