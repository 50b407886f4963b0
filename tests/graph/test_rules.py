"""Every surface is asked the same questions, and must give the answers that are worked out here by hand."""

import shutil

import polars as pl
import pytest

from governance_assets import Assistant, Finder
from governance_assets.catalog.assets.show import show
from governance_assets.catalog.compliance.data import unresolved
from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.recommend.inbox import Inbox
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.stewardship.tags import tag
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.facts import DENIED, FACTS, Facts
from governance_assets.graph.rules.sensitivity import sensitive_assets
from governance_assets.graph.schema import STEWARDS
from governance_assets.ingest.resolution.resolve import finish_pending_load
from governance_assets.pipeline.project import shipped_specs
from tests.catalog.propagation.stewarding import Steward
from tests.web.calling import api_of

SCHEMA = """
CREATE TABLE crm.customers (id int, email text);
CREATE TABLE crm.leads (id int, phone text);
CREATE TABLE hr.staff (id int);
CREATE TABLE ops.audits (id int);
CREATE TABLE ops.parts (id int, size int);
CREATE TABLE ops.notes (id int, body text);
"""
TABLES = {"crm.customers", "crm.leads", "hr.staff", "ops.audits", "ops.parts", "ops.notes"}
COLUMNS = {f"{table}.id" for table in TABLES}
COLUMNS |= {"crm.customers.email", "crm.leads.phone", "ops.parts.size", "ops.notes.body"}
# By a wider term, a schema and a table. A category passes nothing on, nor does an edge that was taken away.
COVERED = {
    "Privacy": {"crm.customers.email"},
    "Retention": {"hr.staff", "hr.staff.id"},
    "Seven years": {"ops.audits", "ops.audits.id"},
}
GOVERNED = {"crm.customers": "Privacy", "hr.staff": "Retention", "ops.audits": "Records"}
SENSITIVE = {"ops.audits.id", "crm.customers.email", "ops.notes", "ops.notes.id", "ops.notes.body"}
OWNED = {"analyst_01": {"crm.customers"}, "analyst_02": {"crm.leads"}}
EDGES = """
term:email IS_A term:contact
term:email ASSIGNED_TO column:crm.customers.email
term:email ASSIGNED_TO column:crm.leads.phone
policy:privacy GOVERNS term:contact
term:size PART_OF term:measures
term:size ASSIGNED_TO column:ops.parts.size
policy:privacy GOVERNS term:measures
policy:retention GOVERNS schema:hr
term:contact TAGGED tag:pii
table:ops.notes TAGGED tag:pii
schema:crm OWNED_BY person:analyst_01
table:crm.leads OWNED_BY person:analyst_02
person:analyst_01 MEMBER_OF role:analyst
person:analyst_02 MEMBER_OF role:analyst
person:loader MEMBER_OF role:robot
tag:phone TAGGED tag:pii
column:ops.audits.id TAGGED tag:phone
"""
USERS = ("analyst_01", "analyst_02", "analyst_03", "svc_loader", "loader", "etl_lead")


def glossary():
    facts = Facts()
    for label, names in {
        "Term": ["Contact", "Email", "Measures", "Size"],
        "Policy": ["Privacy", "Retention", "Records"],
        "Rule": ["Seven years"],
        "Tag": ["pii", "phone"],
        "Role": ["analyst", "robot"],
    }.items():
        for name in names:
            facts.named(label, name)
    for edge in EDGES.strip().splitlines():
        facts.edge(*edge.split())
    facts.edge("rule:seven years", "GOVERNS", "table:ops.audits")
    facts.edge("rule:seven years", "IMPLEMENTS", "policy:records")
    return facts.frame()


def edits():
    facts = Facts()
    facts.annotation("Person", "person:etl_lead", service_account=False)
    denial = [("ASSIGNED_TO", "term:email", "column:crm.leads.phone", "", DENIED)]
    return pl.concat([facts.frame(), pl.DataFrame(denial, FACTS, orient="row")])


@pytest.fixture
def company(workshop):
    """The search index and a list of recommendations are made first, so that both must follow the changes."""
    workshop.ingest("schema.sql", SCHEMA)
    workshop.log([(0, user, f"SELECT id FROM {table}") for user in USERS for table in sorted(TABLES)])
    for spec in shipped_specs().glob("*.conf"):
        shutil.copy(spec, workshop.specs)
    workshop.with_upstream("ungoverned_tables")
    Finder(workshop.graph.home).search("crm")
    with workshop.graph.writing():
        workshop.graph.record(STEWARDS, edits(), Provenance("edit"))
        # An edit of a person makes names resolve again, which would drop a source that the store lacks.
        finish_pending_load(workshop.graph)
        workshop.graph.record("source:glossary", glossary(), Provenance("load"))
    return workshop


def test_a_policies_file_may_name_a_schema_or_a_tag_that_is_yet_to_be_made(workshop):
    def policies(name):
        return show(workshop.graph.model(), name)["policies"]

    workshop.ingest("policies.csv", "policy,governs\nRetention,hr\nPrivacy,Personal Data\nTypo,crm.leds\n")
    workshop.ingest("schema.sql", SCHEMA + "CREATE VIEW ops.copy AS SELECT email FROM crm.customers;")
    assert (policies("hr.staff.id"), policies("crm.customers.email")) == (["Retention"], [])
    finder = Finder(workshop.graph.home)
    assert not finder.search("policy:Privacy", kinds=["column"]).results
    Steward(workshop)(tag, "crm.customers.email", "Personal Data")
    assert policies("ops.copy.email") == ["Privacy"]
    found = finder.search("policy:Privacy", kinds=["column"]).results
    assert {one.name for one in found} == {"crm.customers.email", "ops.copy.email"}
    assert unresolved(workshop.graph.model(), ["policy:privacy", "policy:typo"]) == ["crm.leds"]


def test_the_kept_inbox_follows_a_policy_on_a_tag(workshop):
    workshop.ingest("schema.sql", SCHEMA + "CREATE VIEW ops.copy AS SELECT email FROM crm.customers;")
    workshop.ingest("policies.csv", "policy,governs\nPrivacy,secret\n")
    facts, steward = Facts(), Steward(workshop)
    for table in ("crm.customers", "ops.copy", "hr.staff"):
        said = {"id": table, "kind": "ungoverned_table", "score": 1.0, "subject": f"table:{table}"}
        facts.edge(facts.node("Recommendation", f"recommendation:{table}", **said), "ABOUT", said["subject"])
    with workshop.graph.writing():
        workshop.graph.record("spec:findings", facts.frame(), Provenance("found"))
    steward(tag, "hr.staff.id", "internal")

    def resolved_after(*edit):
        kept = Inbox(workshop.graph.model())
        steward(*edit)
        found = kept.after_edits(workshop.graph.model()).select(statuses=["resolved"]).recommendations
        return {one.subject for one in found}

    def govern(draft, asset):
        draft.link("policy:privacy", "GOVERNS", "tag:internal")

    assert resolved_after(tag, "crm.customers.email", "secret") == {"crm.customers", "ops.copy"}
    assert resolved_after(govern, "hr.staff") == {"crm.customers", "ops.copy", "hr.staff"}


@pytest.mark.slow
def test_every_surface_gives_the_same_answers(company, monkeypatch):
    home, model = company.graph.home, company.graph.model()
    finder, assistant = Finder(home), Assistant(home)
    pages = {name: show(model, name) for name in TABLES | COLUMNS}

    def found(query, **options):
        return {one.name for one in finder.search(query, kinds=["table", "column"], **options).results}

    def builtin(name, where="true", column="asset"):
        stage = f'{{ type = sql, query = "SELECT {column} AS uid FROM input WHERE {where}" }}'
        uids = company.retrieved(f"retrieve.queries.rows {{ builtin = {name}, stages = [{stage}] }}")["uid"]
        return {
            uid.partition(":")[2]
            for uid in uids.drop_nulls()
            if not uid.startswith(("term:", "schema:", "tag:"))
        }

    def recommended(kind, status="open"):
        return recommendations(company.graph.model(), kinds=[kind], statuses=[status])

    for policy, assets in COVERED.items():
        assert {name for name, page in pages.items() if policy in page["policies"]} == assets
        assert found(f'policy:"{policy}"') == assets
        listed = builtin("policy_coverage", f"policy_name = '{policy}'")
        assert listed | {name for name in COLUMNS if name.rpartition(".")[0] in listed} == assets
    assert found("policy:*") == set().union(*COVERED.values())
    assert found("policy:Records") == COVERED["Seven years"]

    assert builtin("policy_coverage", column="table_uid") == GOVERNED.keys()
    assert {one.subject for one in recommended("ungoverned_table", "resolved")} == GOVERNED.keys()
    for table in TABLES:
        [result] = finder.search(f'path:"{table}"', kinds=["table"]).results
        assert any(line.startswith("It is governed by") for line in result.evidence) == (table in GOVERNED)
        evidence = " ".join(assistant.suggest(f"SELECT * FROM {table[:-1]}")[0].evidence)
        named = [name for name in GOVERNED.values() if name in evidence]
        assert named == ([GOVERNED[table]] if table in GOVERNED else [])
    monkeypatch.setenv("GOVERNANCE_SPECS", str(company.specs))
    with api_of(home) as api:
        assert {one["name"] for one in api.read("overview")["busiest"] if one["governed"]} == GOVERNED.keys()
        assert api.read("asset", name="hr.staff.id")["policies"] == ["Retention"]
    company.with_upstream("ungoverned_tables")
    ungoverned = {one.subject: " ".join(one.evidence) for one in recommended("ungoverned_table")}
    assert ungoverned.keys() == TABLES - GOVERNED.keys()

    assert {uid.partition(":")[2] for uid in sensitive_assets(model)} == SENSITIVE
    assert builtin("sensitive_assets") == SENSITIVE
    assert [table for table, evidence in ungoverned.items() if "sensitive" in evidence] == ["ops.notes"]

    company.with_upstream("table_experts")
    experts = recommended("expert")
    for owner, tables in OWNED.items():
        assert {name for name in pages if owner in [one["owner"] for one in pages[name]["owners"]]} == tables
        assert found(f"owner:{owner}") == tables
        assert builtin("owners", f"owner_name = '{owner}'") == tables
        assert {name for name in TABLES if owner in LineageGraph(model).owners(f"table:{name}")} == tables
    assert [(one.object, one.subject) for one in experts if "owns it" in one.evidence] == [
        ("analyst_02", "crm.leads")
    ]
    assert pages["crm.customers"]["owners"][0]["inherited_from"] == "crm"

    assert builtin("people", "service_account", "person") == {"svc_loader", "loader"}
    assert {one.object for one in experts}.isdisjoint({"svc_loader", "loader"})

    assert builtin("peer_groups", "group_name = 'analyst'", "person") == {"analyst_01", "analyst_02"}
    for user, has_peers in (("analyst_01", True), ("analyst_03", False)):
        evidence = finder.search("staff", user=user).results[0].evidence
        assert ("1 person in your role (analyst) used it in 1 run." in evidence) == has_peers
        assert [group.who for group in assistant._peers.of(f"person:{user}")][1:] == has_peers * [
            "people with your role, analyst"
        ]
