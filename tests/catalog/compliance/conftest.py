import pytest

from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.stewardship import tags
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.pipeline.masking_rules import masking_rules
from tests.catalog.propagation.stewarding import Steward
from tests.ingest.loading import csv_text
from tests.workshop import Workshop

SCHEMA = """
CREATE TABLE care.patients (id int PRIMARY KEY, phone text, ward text);
CREATE TABLE care.results (patient_id int REFERENCES care.patients, finding text);
CREATE VIEW care.callers AS SELECT id, phone AS number FROM care.patients;
CREATE VIEW open.hashed AS SELECT id, md5(phone) AS h FROM care.patients;
CREATE VIEW open.reachable AS SELECT id FROM care.patients WHERE phone IS NOT NULL;
CREATE VIEW open.reachable_count AS SELECT count(*) AS n FROM open.reachable;
CREATE VIEW open.wards AS SELECT ward FROM care.patients;
"""
GRANTS = """
GRANT SELECT ON ALL TABLES IN SCHEMA care TO nurse, "=1+1";
GRANT SELECT (id, ward) ON care.patients TO clerk_01;
GRANT SELECT ON care.patients TO retired, auditor;
GRANT auditor TO clerk_02;
REVOKE ALL ON care.patients FROM retired;
REVOKE SELECT ON care.results, care.callers FROM "=1+1";
GRANT EXECUTE ON FUNCTION f() TO nurse;
"""
PEOPLE = """user,role,organization
nurse_01,nurse,Ward
nurse_02,nurse,Ward
clerk_01,clerk,Office
clerk_02,clerk,Office
"""
LOG = [
    (1, "nurse_01", "SELECT phone FROM care.patients WHERE phone LIKE '0%'", ""),
    (2, "nurse_01", "SELECT phone, finding FROM care.patients JOIN care.results ON patient_id = id", ""),
    (2, "clerk_01", "SELECT * FROM care.callers", ""),
    (2, "clerk_02", "SELECT h FROM open.hashed", ""),
    (2, "clerk_02", "SELECT ward FROM care.patients", ""),
    (4, "clerk_02", "SELECT phone FROM care.patients", "permission denied"),
    (4, "svc_copy", "CREATE TABLE open.list AS SELECT number FROM care.callers", ""),
    (4, "clerk_02", "CREATE VIEW care.later AS SELECT phone FROM care.patients", ""),
    (5, "<b>=x", "SELECT 1 FROM open.list WHERE number = '1'", ""),
]
POLICIES = """policy,rule,governs,check,allowed
Privacy,Ward only,care.patients.phone,readers,Ward;svc_copy
Privacy,Keep inside,care.patients.phone,stays_in,care
Privacy,Apart,care.patients.phone,never_with,phi
Privacy,Owned,care.results,has_owner,
Privacy,Own query,,cypher,"MATCH (t:Table {name: 'open.wards'}) RETURN t.uid AS subject"
"""


def open_clinic(workshop):
    workshop.ingest("schema.sql", SCHEMA + GRANTS)
    workshop.ingest("people.csv", PEOPLE)
    rows = ((f"2026-03-0{day} 10:00:00", *rest) for day, *rest in LOG)
    workshop.ingest("log.csv", csv_text("time user sql error", *rows))
    steward = Steward(workshop)
    steward(tags.tag, "patients.phone", "pii")
    steward(tags.tag, "results.finding", "phi")
    assert workshop.ingest("policies.csv", POLICIES).inputs[0].rejected == 0
    return workshop


@pytest.fixture
def clinic(workshop):
    return open_clinic(workshop)


@pytest.fixture(scope="session")
def copies(new_home, tmp_path_factory):
    """Of the clinic, for tests that only read."""
    folder = tmp_path_factory.mktemp("clinic")
    with ContextGraph(new_home(folder / "home")) as graph:
        open_clinic(Workshop(folder, graph))
        return Copies(graph.model(), masking_rules())
