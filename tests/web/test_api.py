"""The API on a small shop, against a real graph server."""

import csv
import io
import json
import shutil
from uuid import uuid4

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import sql_job
from openlineage.client.transport.http import HttpConfig, HttpTransport

from governance_assets.catalog.stewardship import tags
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.graph import local_server
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.pipeline.project import shipped_specs
from governance_assets.web.tokens import Tokens, User
from tests.servers.served import eventually
from tests.web.calling import api_of
from tests.workshop import Workshop, days_ago

ADVICE = '''
retrieve.queries.a.cypher = """
  MATCH (t:Table) RETURN t.uid AS subject, 1.0 / size(t.name) AS score, ['=HYPERLINK("a")'] AS evidence
"""
persist.recommendations.kind = ungoverned_table
'''
GROUPS = """
retrieve.queries.a.cypher = "MATCH (t:Table) RETURN t.uid AS table, left(t.name, 1) AS initial"
persist.graph {
  nodes = [{ label = Initial, key = initial }]
  edges = [{ type = STARTS_WITH, from { label = Table, uid = table }, to { label = Initial, key = initial } }]
}
"""


@pytest.fixture
def token(shop):
    return Tokens(shop.graph.home).issue(User("steward_07", "steward"))


@pytest.fixture
def api(shop, token, monkeypatch):
    shutil.copy(shipped_specs() / "tag_propagation.conf", shop.specs)
    monkeypatch.setenv("GOVERNANCE_SPECS", str(shop.specs))
    with api_of(shop.graph.home, tokens=True) as api:
        api.headers["authorization"] = f"Bearer {token}"
        yield api


@pytest.mark.slow
def test_a_steward_merges_logins_and_marks_an_account(shop, api):
    shop.log([(0, "CORP\\analyst_01", "SELECT 1 FROM orders")], "more.csv")
    assert api.read("people", name="analyst_01")["items"][0]["alike"] == ["CORP\\analyst_01"]
    assert api.post("people/merge", json={"name": "analyst_01"}).status_code == 400
    api.change("people/merge", name="analyst_01", alike=True)
    api.change("people/mark", name="corp\\analyst_01", service_account=True)
    (found,) = api.read("people", service_account=True)["items"]
    assert (found["name"], found["logins"]) == ("analyst_01", ["CORP\\analyst_01"])
    api.change("people/unmerge", name="corp\\analyst_01")
    assert api.read("people")["total"] == 3


@pytest.mark.slow
def test_a_steward_works_through_the_inbox(shop, api):
    shop.log([(0, "analyst_02", "SELECT * FROM scratch")], "more.csv")
    for name, text in (("advice", ADVICE), ("groups", GROUPS)):
        shop.write(name, text)
        shop.phases(name)
    # Three tables on each of three days, two for the payroll, and the scratch table.
    assert api.read("overview")["uses"] == {"total": 12, "catalogued": 11, "governed": 0}
    days = [str(days_ago(ago)) for ago in (2, 1, 0)]
    assert api.read("asset/use", name="ORDERS") == [{"day": day, "runs": 1, "people": 1} for day in days]

    page = api.read("recommendations", limit=2, offset=1)
    assert ([one["subject"] for one in page["items"]], page["total"]) == (["staff", "orders"], 6)
    ids = [one["id"] for one in page["items"]]
    assert api.post("recommendations/accept", json={"ids": [*ids, "none"]}).status_code == 400
    api.change("asset/link", name="customers.email", kind="policy", other="Retention", create=True)
    assert api.post("recommendations/accept", json={"ids": ids}).status_code == 409
    api.change("recommendations/accept", ids=ids, policy="retention")

    assert api.read("recommendations")["statuses"] == {"open": 3, "accepted": 2, "resolved": 1}
    trend = api.read("overview")["trend"]
    assert [(day["day"], day["governed"], day["total"]) for day in trend] == [
        *((day, 2, 3) for day in days[:2]),
        (days[2], 3, 6),
    ]
    told = [(one["actor"], one["change"]) for one in api.read("asset/history", name="staff")["items"]]
    assert ("steward_07", "put staff under Retention") in told
    assert shop.rows("MATCH (:Policy)-[:GOVERNS]->(t:Table) RETURN t.name") == {("staff",), ("orders",)}
    [first, *_] = api.change("suggestions", sql="SELECT * FROM sta")
    assert "staff is under the policy Retention" in first["evidence"]

    api.change("recommendations/undo", ids=ids)
    assert (
        api.change("recommendations/dismiss", ids=ids[:1])["recommendations"][0]["decided_by"] == "steward_07"
    )
    sheet = api.get("recommendations.csv?status=dismissed").content.decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(sheet))
    assert (row["subject"], row["evidence"]) == ("staff", '\'=HYPERLINK("a")')

    [kind] = api.read("learned")
    assert (kind["label"], kind["count"]) == ("Initial", 4)
    assert (kind["made_by"]["spec"], kind["made_by"]["run"]) == ("groups", "test")
    groups = api.read("learned/groups", label="Initial")["items"]
    assert sorted(group["member_count"] for group in groups) == [1, 1, 1, 3]
    members = api.read("learned/members", name="initial:s")["items"]
    assert [one["name"] for one in members] == ["salaries", "scratch", "staff"]


def test_the_page_and_the_api_agree_on_each_edge(shop, api):
    shop.ingest(
        "views.sql",
        """CREATE TABLE people (given text, family text);
        CREATE VIEW hashed AS SELECT md5(given || family) AS code FROM people;
        CREATE VIEW counted AS SELECT count(given) AS n FROM people;
        CREATE VIEW copied AS SELECT given FROM people;
        CREATE VIEW walled AS SELECT given FROM people;""",
    )
    with editing(shop.graph, Provenance("test names", "steward_01")) as draft:
        tags.block(draft, draft.names.find("people"), draft.names.find("walled"))
        tags.tag(draft, draft.names.find("people.family"), "pii")
        tags.tag(draft, draft.names.find("copied.given"), "pii")
    api.change("asset/tag", name="people.given", tags=["pii"])
    expected = {
        "hashed": ("masks", "pii becomes pseudonymized"),
        "counted": ("stops", "pii is not inherited"),
        "copied": ("carries", "pii flows"),
        "walled": ("stops", "pii is blocked"),
    }
    for view, (part, words) in expected.items():
        for columns in (False, True):
            edges = api.read("lineage/graph", name=view, columns=columns)["edges"]
            assert len(edges) == (2 if columns and view == "hashed" else 1)
            for edge in edges:
                found = {one: edge[one] for one in ("carries", "masks", "stops") if edge[one]}
                assert (view, found, edge["blocked"]) == (view, {part: ["pii"]}, view == "walled")
        assert words in api.get(f"/lineage?name={view}").text


def test_no_error_names_an_option_of_the_command_line(shop, api):
    shop.ingest("view.sql", "CREATE VIEW mailing AS SELECT email FROM customers")
    api.change("asset/tag", name="customers.email", tags=["pii"])
    answers = [
        api.get("asset?name=orders&as_of=soon"),
        api.get("search?q=zork:1"),
        api.post("recommendations/accept", json={"ids": ["none"]}),
        api.post("asset/link", json={"name": "orders", "kind": "policy", "other": "New"}),
        api.post("asset/set", json={"name": "orders", "values": {"policy": "New"}}),
        api.post("asset/untag", json={"name": "mailing.email", "tags": ["pii"]}),
    ]
    assert [one.status_code for one in answers] == [400] * len(answers)
    assert [one.text for one in answers if "--" in one.text] == []
    assert "--fields" not in api.get("/search?q=zork:1").text


@pytest.mark.slow
def test_a_tag_flows_to_a_copy_and_is_masked_in_another(shop, api):
    made = "CREATE TABLE mailing AS SELECT email, mask_email(email) AS hidden FROM customers"
    shop.log([(0, "analyst_01", made)], "made.csv")
    done = api.change("asset/tag", name="customers.email", tags=["pii"], reason="it names a person")
    assert done["propagated"] == 2

    edges = api.read("lineage/graph", name="customers", columns=True)["edges"]
    assert [(one["target"], one["carries"], one["masks"]) for one in edges] == [
        ("column:mailing.email", ["pii"], []),
        ("column:mailing.hidden", [], ["pii"]),
    ]
    assert api.read("lineage/graph", name="customers.email", limit=2)["cut_short"]
    [(query,)] = shop.rows("MATCH (q:Query)-[:WRITES]->() RETURN q.uid")
    [edge] = api.read("lineage/graph", name=query)["edges"]
    assert (edge["source"], edge["target"]) == ("table:customers", "table:mailing")
    [hop] = api.read("lineage/hops", name="mailing.hidden", direction="upstream")["items"]
    assert (hop["source"], hop["who"]) == ("customers.email", ["analyst_01"])
    [tag] = api.read("asset", name="mailing.email")["tags"]
    assert tag["path"] == ["customers.email", "mailing.email"]
    found = api.read("search", q="email", filter="tag:pii", kind="column")["items"]
    assert {one["name"] for one in found} == {"customers.email", "mailing.email"}

    assert (
        "inherits" in api.post("asset/untag", json={"name": "mailing.email", "tags": ["pii"]}).json()["error"]
    )
    api.change(f"edits/{done['edit']}/undo")
    assert api.read("asset", name="mailing.email")["tags"] == []
    api.change("asset/set", name="mailing", values={"description": "<b>Letters</b>", "owner": "team_01"})
    api.change("asset/unlink", name="mailing", kind="owner", other="team_01")
    asset = api.read("asset", name="mailing")
    assert (asset["description"], asset["owners"]) == ("<b>Letters</b>", [])


def test_a_tag_ends_the_suggestion_of_a_columns_values(shop, api):
    def offered():
        return {one["text"] for one in api.change("suggestions", sql="SELECT * FROM items WHERE sku = ")}

    shop.log([(0, f"analyst_0{n}", "SELECT * FROM items WHERE sku = 'A-7'") for n in range(3)], "skus.csv")
    assert "'A-7'" in offered()
    api.change("asset/tag", name="items.sku", tags=["confidential"])
    assert "'A-7'" not in offered()


def test_profiles_and_quality(shop, api, governance):
    (shop.folder / "visits.csv").write_text("id,size\n1,s\n2,m\n3,m\n4,m\n")
    requirement = "requirements = [{ type = balance, column = size }]"
    shop.write("even", f'quality {{ dataset.path = "../visits.csv", zone = trusted, {requirement} }}')
    governance("profile", "visits.csv")
    [printed, *_] = governance.json("quality", "even")

    [source] = api.read("profiles")["items"]
    [table] = api.read("profiles/tables", source=source["source"])["items"]
    assert (table["name"], table["rows"], table["columns"]) == ("visits", 4, 2)
    profile = api.read("asset/profile", name=table["uid"])
    assert profile["columns"][1]["top_values"][0] == {"value": "m", "count": 3}
    assert api.get("asset/profile?name=orders").status_code == 404
    [(uid,), *_] = shop.rows("MATCH (:Measurement)-[:MEASURES]->(d) RETURN d.uid")
    assert api.read("asset/quality", name=uid)[0]["percent"] == printed["before"] == 50


def test_the_official_client_posts_lineage(shop, api, token):
    config = {"url": api.address, "compression": "gzip", "auth": {"type": "api_key", "apiKey": token}}
    client = OpenLineageClient(transport=HttpTransport(HttpConfig.from_dict(config)))
    query = sql_job.SQLJobFacet("INSERT INTO totals SELECT total FROM orders WHERE id = 73519")
    event = RunEvent(
        eventType=RunState.COMPLETE,
        eventTime="2025-03-01T09:30:00Z",
        run=Run(str(uuid4())),
        job=Job("nightly", "sum_up", {"sql": query}),
        inputs=[InputDataset("postgres://db:5432", "orders")],
        outputs=[OutputDataset("postgres://db:5432", "totals")],
    )
    # A sender is answered even while another writer is busy.
    with shop.graph.writing():
        client.emit(event)
        client.emit(event)
        assert api.read("status")["waiting_events"] == 2
    eventually(lambda: not api.read("status")["waiting_events"])

    [hop] = api.read("lineage/hops", name="totals", direction="upstream")["items"][:1]
    assert (hop["source"], hop["executions"]) == ("orders", 1)
    assert api.read("asset/history", name="totals")["items"][0]["actor"] == "steward_07"
    assert "73519" not in json.dumps(list(shop.rows("MATCH (q:Query) RETURN q.text")))
    job = {"eventTime": "2025-03-01T09:30:00Z", "job": {"namespace": "nightly", "name": "tidy"}}
    receipt = api.post("lineage/batch", json=[7, job]).json()
    assert receipt == {"accepted": 1, "rejected": [{"index": 0, "reason": "the event is not a JSON object"}]}


@pytest.mark.slow
def test_it_reads_while_the_graph_is_down_and_recovers(tmp_path, monkeypatch, local_home):
    with ContextGraph(local_home) as graph:
        Workshop(tmp_path, graph).open_shop()
    tag = {"name": "orders", "tags": ["gold"]}
    monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{local_server.free_port()}")
    with api_of(local_home) as api:
        assert "Cannot reach Neo4j" in eventually(lambda: api.read("status")["graph_problem"])
        assert api.post("asset/tag", json=tag).status_code == 503
        assert api.read("asset", name="orders")["tags"] == []

        monkeypatch.delenv("NEO4J_URI")
        eventually(lambda: not api.read("status")["graph_problem"])
        assert api.change("asset/tag", **tag)["written"]


def test_reading_does_not_start_the_local_server(shop, tmp_path):
    copy = Home(tmp_path / "copy")
    shutil.copytree(shop.graph.home.path, copy.path, ignore=shutil.ignore_patterns("graph"))
    with api_of(copy) as api:
        for path in ("overview", "asset", "asset/history", "lineage/graph", "recommendations", "search"):
            assert api.read(path, name="orders")
    assert not (copy.path / "graph").exists()
