import shutil

import pytest

from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.lineage.trace import trace
from governance_assets.catalog.stewardship import draft as drafts
from governance_assets.catalog.stewardship import edits, people
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.catalog.stewardship.undo import edit_id, undo
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.model.usage import issued
from governance_assets.graph.rules.exposures import exposures
from governance_assets.graph.rules.rule_checks import listed_uids
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.registry import read
from governance_assets.ingest.resolution.people import _roots
from governance_assets.ingest.resolution.resolve import finish_pending_load
from governance_assets.pipeline.forget import forget
from governance_assets.pipeline.project import shipped_specs
from tests.ingest.loading import all_kept, csv_text, journalled, write
from tests.workshop import SCHEMA, Workshop, days_ago

LOGINS = ("ANALYST_01", "analyst_01", "analyst_01@corp.example", "CORP\\analyst_01")
FILTERED = "SELECT id FROM orders WHERE total = 4711"
PEOPLE = "user,logins,email\nanalyst_01,CORP\\analyst_01,analyst_01@corp.example\n"
OWNERS = "MATCH (a)-[:OWNED_BY]->(p) RETURN a.name, p.uid"
slow = pytest.mark.slow


def edit(shop, change, *arguments, **options):
    with editing(shop.graph, Provenance("test")) as draft:
        change(draft, *arguments, **options)
    return draft.recorded


def own(shop, table, owner):
    edit(shop, lambda draft: edits.link(draft, draft.names.find(table), "owner", owner))


def runs(shop):
    totals = issued(shop.graph.model()).select("person", "runs").group_by("person").sum()
    return {person.removeprefix("person:"): count for person, count in totals["person", "runs"].rows()}


def with_logins(shop):
    shop.ingest("schema.sql", SCHEMA)
    shop.log([(day, login, FILTERED) for login in LOGINS for day in (1, 2)])
    return shop


@slow
def test_a_merge_holds_for_later_loads_and_can_be_undone(graph, tmp_path):
    shop = with_logins(Workshop(tmp_path, graph))
    shop.ingest("terms.csv", "term,description,owner\nSale,A sale,analyst_01@corp.example\n")
    own(shop, "orders", "CORP\\analyst_01")
    before = journalled(graph)
    assert "'4711'" in all_kept(graph.home)

    merged = edit(shop, people.merge, "analyst_01", [], alike=True)
    assert shop.rows("MATCH (p)-[i:ISSUED]->() RETURN p.uid, count(i), sum(i.runs)") == {
        ("person:analyst_01", 2, 8)
    }
    assert shop.rows("MATCH (p:Person) RETURN p.name") == {("analyst_01",)}
    assert shop.rows(OWNERS) == {("Sale", "person:analyst_01"), ("orders", "person:analyst_01")}
    assert people.find(graph.model(), "corp\\ANALYST_01").logins == [LOGINS[3], LOGINS[2]]
    # A literal is kept only once three people have used it, and these are one.
    assert "'4711'" not in all_kept(graph.home)
    assert edit(shop, people.merge, LOGINS[2], [LOGINS[3]]) is None

    shop.log([(0, LOGINS[3], FILTERED)], "later.csv")
    assert runs(shop) == {"analyst_01": 9}
    forget(graph, "later.csv", "test")
    undo(graph, edit_id(merged), "test")
    assert journalled(graph) == before


@slow
def test_a_people_file_merges_until_a_steward_or_forget_says_otherwise(workshop):
    shop = with_logins(workshop)
    own(shop, "orders", LOGINS[2])
    shop.ingest("people.csv", PEOPLE)
    own(shop, "items", LOGINS[3])
    assert runs(shop) == {"analyst_01": 8}
    assert shop.rows(OWNERS) == {("orders", "person:analyst_01"), ("items", "person:analyst_01")}
    shop.ingest("grants.sql", f'GRANT SELECT ON orders TO "{LOGINS[2]}";')
    assert shop.rows("MATCH (a)-[:GRANTED]->() RETURN a.uid") == {("person:analyst_01",)}
    assert listed_uids(shop.graph.model(), "readers", LOGINS) == ["person:analyst_01"]
    edit(shop, people.unmerge, LOGINS[3])
    assert runs(shop) == {"analyst_01": 6, "corp\\analyst_01": 2}
    assert shop.rows("MATCH (l:Login) RETURN l.name") == {(LOGINS[2],)}
    forget(shop.graph, "people.csv", "test")
    assert runs(shop) == {"analyst_01": 4, "corp\\analyst_01": 2, LOGINS[2]: 2}


@slow
def test_mistakes_are_refused_and_a_merge_that_was_cut_short_is_finished(workshop, monkeypatch):
    shop = with_logins(workshop)
    with monkeypatch.context() as crashed:
        crashed.setattr(drafts, "resolve_sources", lambda *_: 0)
        edit(shop, people.merge, "a01", [LOGINS[3]], create=True)
    finish_pending_load(shop.graph)
    assert runs(shop)["a01"] == 2
    for change, arguments, message in [
        (people.merge, ("analyst_01", ["analist_01"]), "no person `analist_01`.*--create"),
        (people.merge, ("analyst_01", [LOGINS[3]]), "is a login of `a01`. Unmerge it first"),
        (people.merge, ("analyst_01", []), "Name the logins"),
        (people.unmerge, ("a01",), "Name one of its logins: CORP"),
    ]:
        with pytest.raises(GovernanceError, match=message):
            edit(shop, change, *arguments)
    edit(shop, people.merge, "analyst_01", ["a01"])
    assert runs(shop) == {"analyst_01": 6, LOGINS[2]: 2}


def test_logins_of_logins_and_circles_have_one_person():
    owners = {"person:d": "C", "person:c": "B", "person:b": "A", "person:a": "C", "person:x": "Y"}
    assert _roots(owners) == {"person:d": "A", "person:c": "A", "person:b": "A", "person:x": "Y"}


def test_what_a_people_file_may_not_merge(tmp_path):
    text = csv_text(
        "user logins email service_account",
        ("analyst_01", "a1; ANALYST_01", "team@example.com", "No"),
        ("analyst_02", "shared", "", ""),
        ("analyst_03", "Shared", "", ""),
        ("loader", "", "team@example.com", "yes"),
        ("analyst_04", "", "", "perhaps"),
    )
    output = read(write(tmp_path / "people.csv", text), Options())
    assert [reject.line for reject in output.rejects] == [3, 4, 6]
    assert {(row[1], row[4]) for record in output.records for row in record.rows()} == {
        ("person:analyst_01", '{"name":"analyst_01","service_account":false}'),
        ("login:a1", '{"login_of":"analyst_01","name":"a1"}'),
        ("person:loader", '{"name":"loader","service_account":true}'),
    }


@slow
def test_only_a_service_account_can_run_a_query_for_someone(workshop):
    note = '{"user": "analyst_03", "dashboard": "Revenue", "remark": "ZQsecret"}'
    rows = [
        (f"/* {note} */ SELECT total FROM orders", "portal", ""),
        ("SELECT sku FROM items", "LOOKER", note),
        ('/* {"app": "dbt", "node_id": "model.shop.m"} */ CREATE TABLE m AS SELECT id FROM staff', "dbt", ""),
    ]
    workshop.ingest("schema.sql", SCHEMA)
    workshop.ingest("log.csv", csv_text("sql user query_tag", *rows))
    assert runs(workshop) == {"portal": 1, "analyst_03": 1, "dbt": 1}
    edit(workshop, people.mark_service_account, "portal", True)
    through = "MATCH (p {name: 'analyst_03'})-[i:ISSUED]->() RETURN i.through"
    assert workshop.rows(through) == {("portal",), ("LOOKER",)}
    edit(workshop, people.mark_service_account, "looker", False)
    assert runs(workshop) == {"looker": 1, "analyst_03": 1, "dbt": 1}
    model = workshop.graph.model()
    assert exposures(model)["name", "asset"].rows() == [
        ("Revenue", "table:items"),
        ("Revenue", "table:orders"),
    ]
    hops = trace(LineageGraph(model), ["job:model.shop.m"], upstream=True).hops
    assert [(hop.source, hop.target) for hop in hops] == [("staff", "m")]
    assert "ZQsecret" not in all_kept(workshop.graph.home)


@slow
def test_no_expert_is_a_program_or_was_only_ever_denied(graph, tmp_path, governance):
    shop = Workshop(tmp_path, graph)
    shutil.copytree(shipped_specs(), shop.specs, dirs_exist_ok=True)
    shop.ingest("schema.sql", SCHEMA)
    counts = {"analyst_02": 2, "analyst_09": 9, "DBT_CLOUD": 9, "poller": 600, "etl_lead": 3, "report": 3}
    rows = [
        (f"{user}{n}", "SELECT amount FROM salaries", user, str(days_ago(1)), user == "analyst_09")
        for user, count in counts.items()
        for n in range(count)
    ]
    shop.ingest("log.csv", csv_text("query_id sql user time failed", *rows))
    governance("mark", "etl_lead", "human")
    governance("mark", "report", "service")
    assert {one["name"]: one["reason"] for one in governance.json("people") if one["service_account"]} == {
        "DBT_CLOUD": "it is named after dbt",
        "poller": "it repeats the same queries hundreds of times a day",
        "report": None,
    }
    assert (ran := shop.run("table_experts")["table_experts"]).status == "success", ran
    assert shop.rows("MATCH ()-[:RECOMMENDS]->(p:Person) RETURN p.name") == {("analyst_02",), ("etl_lead",)}
    retrieved = shop.start("user_segments").retrieve().tables["retrieved"]
    assert set(retrieved["person"]) == {"person:analyst_02", "person:analyst_09", "person:etl_lead"}
    governance("merge", "analyst_02", "etl_lead")
    assert governance.json("people", "etl_lead")[0]["name"] == "analyst_02"
    governance("unmerge", "etl_lead")
    assert governance.json("people", "etl_lead")[0]["name"] == "etl_lead"
