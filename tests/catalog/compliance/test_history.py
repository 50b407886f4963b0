"""Two databases whose views and grants change over time, and a log with unclear names."""

import pytest

from governance_assets.catalog.compliance.access import who_can_read
from governance_assets.catalog.compliance.audit import Question, audit
from governance_assets.catalog.compliance.checks.check import CheckContext
from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.impact import impact
from governance_assets.catalog.compliance.review.proposals import of_text
from governance_assets.catalog.compliance.review.review import Reviewer
from governance_assets.catalog.compliance.violations import violations
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.pipeline.masking_rules import masking_rules
from governance_assets.sql.catalogue import Context
from tests.ingest.loading import csv_text
from tests.workshop import Workshop

EMAIL = "prod.crm.people.email"
POLICIES = f"""policy,rule,governs,check,allowed
P,Few,{EMAIL};prod.crm.people.emial,readers,a1_login;svc_etl
P,Inside,{EMAIL},stays_in,prod.crm
P,Same database,prod.old.people.email,stays_in,prod
P,Leads,prod.raw.leads.phone,readers,svc_etl
P,Apart,{EMAIL},never_with,Pay
"""
SCHEMA = """
USE prod;
CREATE TABLE crm.people (id int, email text, backup text, plan text);
CREATE TABLE crm.pay (id int, amount int);
CREATE TABLE crm.sink (id int, note text);
CREATE TABLE old.people (id int, email text);
CREATE TABLE dev.crm.things (id int);
CREATE TABLE crm.nightly (id int);
INSERT INTO crm.nightly SELECT id FROM dev.crm.things;
CREATE VIEW crm.hashed AS SELECT md5(email) AS h FROM crm.people;
CREATE VIEW mart.onward AS SELECT h FROM crm.hashed;
CREATE VIEW crm.both AS SELECT email, amount FROM crm.people JOIN crm.pay USING (id);
GRANT SELECT ON ALL TABLES IN SCHEMA crm TO readers, leavers;
GRANT readers TO a1_login, left_01;
GRANT SELECT ON crm.people TO dropped_01, back_01, swept;
REVOKE SELECT ON crm.people FROM back_01, again;
REVOKE SELECT ON ALL TABLES IN SCHEMA crm FROM swept, narrowed;
GRANT SELECT ON ALL TABLES IN SCHEMA crm TO again;
GRANT SELECT ON crm.people TO narrowed;
GRANT pg_read_all_data TO admin_01;
"""
NESTED = """
CREATE TABLE app.t (id INT64, x INT64, a STRUCT<e STRING, z INT64>);
CREATE VIEW app.everything AS SELECT * FROM app.t;
CREATE VIEW app.ids AS SELECT id FROM app.everything;
CREATE VIEW app.es AS SELECT a.e FROM app.everything;
"""
LOG = [
    (1, "a1_login", "SELECT email FROM prod.crm.people", ""),
    (1, "admin_01", "UPDATE prod.crm.people SET backup = email", ""),
    (1, "left_01", "UPDATE prod.crm.people SET email = 'x'", ""),
    (1, "vague_01", "SELECT email FROM people", ""),
    (1, "vague_02", "SELECT phone FROM prod.raw.leads, prod.raw.calls", ""),
    (1, "caller_01", "CALL export_all()", ""),
    (1, "svc_etl", "SELECT phone FROM prod.raw.leads", ""),
    (1, "svc_etl", "CREATE VIEW prod.mart.v AS SELECT email, plan FROM prod.crm.people", ""),
    (2, "svc_etl", "CREATE OR REPLACE VIEW prod.mart.v AS SELECT id FROM prod.crm.people", ""),
    (2, "svc_etl", "INSERT INTO prod.crm.sink SELECT id, 'x' FROM prod.crm.pay", ""),
    (2, "listed_01", '/* {"dashboard": "Totals"} */ SELECT amount FROM prod.crm.pay', ""),
    (3, "admin_01", "REVOKE SELECT ON prod.crm.people FROM dropped_01", ""),
    (3, "admin_01", "BEGIN; GRANT SELECT ON prod.crm.people TO back_01; COMMIT", ""),
    (3, "admin_01", "REVOKE readers FROM left_01", ""),
    (3, "admin_01", "REVOKE SELECT ON ALL TABLES IN SCHEMA prod.crm FROM leavers", ""),
    (3, "admin_01", "GRANT SELECT ON prod.crm.people TO refused", "permission denied"),
]


@pytest.fixture(scope="module")
def copies(new_home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    with ContextGraph(new_home(folder / "home")) as graph:
        workshop = Workshop(folder, graph)
        workshop.ingest("policies.csv", POLICIES)
        workshop.ingest("schema.sql", SCHEMA)
        workshop.ingest("nested.sql", NESTED, dialect="bigquery")
        workshop.ingest("terms.csv", "term,definition,assets\nPay,What is paid,prod.crm.pay.amount")
        workshop.ingest("people.csv", "user,role,logins\nanalyst_01,Analyst,a1_login")
        workshop.ingest(
            "grants.csv", "grantee,table_schema,table_name,privilege_type\nlisted_01,crm,people,SELECT"
        )
        rows = ((f"2026-03-0{day} 10:00:00", *rest) for day, *rest in LOG)
        workshop.ingest("log.csv", csv_text("time user sql error", *rows))
        return Copies(graph.model(), masking_rules())


def errors(copies, sql, dialect="postgres"):
    found = Reviewer(copies).review(of_text(sql, "change.sql", Context(dialect)))
    return [(one.kind, one.subject) for one in found if one.severity == "error"]


def test_an_audit_names_readers_by_any_login_and_those_who_may_be_hidden(copies):
    found = audit(copies, Question(EMAIL))
    assert [one.person for one in found.readers] == ["admin_01", "analyst_01"]
    assert found.gaps == [
        ("queries by vague_01", "`people` could be several tables"),
        ("queries by caller_01", "what they read is not known"),
    ]


def test_a_rule_says_what_it_cannot_check_and_checks_the_rest(copies):
    found, problems = violations(CheckContext(copies))
    assert [one.object for one in found] == ["person:admin_01"]
    assert [text.partition("cannot be checked for ")[2] for text in problems] == [
        "`prod.crm.people.emial`: nothing has that name.",
        "vague_01: `people` could be several tables.",
        "vague_02: `phone` could come from several tables.",
    ]


def test_the_last_word_on_a_grant_holds_across_scripts_and_logs(copies):
    assert {(one.grantee, one.person) for one in who_can_read(copies.model, [f"column:{EMAIL}"])} == {
        ("readers", "analyst_01"),
        ("listed_01", "listed_01"),
        ("pg_read_all_data", "admin_01"),
        *((role, None) for role in ("back_01", "again", "narrowed")),
    }


def test_impact_leaves_out_what_does_not_use_the_column(copies):
    def breaks(name):
        return [one.name for one in impact(copies.model, name).breaks]

    assert breaks("prod.crm.people.plan") == []
    assert breaks("app.t.x") == ["app.everything"]
    assert breaks("app.t.a.e") == ["app.everything", "app.es"]
    assert "Totals" in breaks("prod.crm.pay.amount")
    assert "Totals" not in breaks("prod.crm.pay.id")


def test_whoever_fills_a_table_is_told(copies):
    assert [one.name for one in impact(copies.model, "prod.crm.sink").people] == ["svc_etl"]
    found = Reviewer(copies).review(of_text("DROP TABLE crm.nightly", "change.sql", Context("postgres")))
    (in_use,) = (one.message for one in found if one.kind == "in_use")
    assert in_use.startswith("prod.crm.nightly would go, and is written by INSERT INTO crm.nightly")


def test_a_new_table_is_in_the_database_of_its_schema(copies):
    assert errors(copies, "CREATE TABLE mart.z AS SELECT email FROM old.people") == []
    assert errors(copies, "CREATE TABLE dev.crm.z AS SELECT email FROM crm.people") == [
        ("violation", "dev.crm.z.email")
    ]


def test_unmasking_a_view_unmasks_what_is_made_of_it(copies):
    sql = "CREATE OR REPLACE VIEW crm.hashed AS SELECT email AS h FROM crm.people"
    assert errors(copies, sql) == [("violation", "prod.mart.onward.h")]


def test_a_violation_that_is_there_already_blocks_no_change(copies):
    query = "SELECT email, amount FROM crm.people JOIN crm.pay USING (id)"
    assert errors(copies, f"CREATE OR REPLACE VIEW crm.both AS {query}") == []
    assert errors(copies, f"CREATE VIEW crm.again AS {query}") == [("violation", EMAIL)]


@pytest.mark.parametrize(
    ("sql", "lost"),
    [
        ("CREATE OR REPLACE TABLE app.t (id INT64, x INT64, a STRUCT<e STRING, z INT64>)", []),
        ("CREATE OR REPLACE TABLE app.t (id INT64, x INT64, a STRUCT<z INT64>)", ["app.t.a.e"]),
        ("ALTER TABLE app.t DROP COLUMN a.e", ["app.t.a.e"]),
        ("ALTER TABLE app.t DROP COLUMN a", ["app.t.a"]),
    ],
)
def test_a_struct_can_lose_one_field(copies, sql, lost):
    assert errors(copies, sql, "bigquery") == [("break", name) for name in lost]
