import re
from datetime import date, timedelta

import pytest

from governance_assets.catalog.compliance.checks.check import CheckContext
from governance_assets.catalog.compliance.checks.registry import CHECKS
from governance_assets.catalog.compliance.reads import Period
from governance_assets.catalog.compliance.violations import checked_rules, violations
from governance_assets.catalog.recommend import decisions, listing
from governance_assets.catalog.stewardship.edits import set_properties
from governance_assets.erasure.person import erase_person
from governance_assets.errors import GovernanceError
from governance_assets.graph.rules.rule_checks import LISTS
from governance_assets.ingest.store.load_history import rejects
from governance_assets.pipeline.folders import shipped_specs
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.run_checks import phase_checks
from tests.catalog.propagation.stewarding import Steward
from tests.ingest.loading import all_kept

SPEC = "rule_violations"


def test_every_check_says_what_it_lists():
    assert CHECKS.keys() == LISTS.keys()


def test_a_partition_sees_only_what_had_happened(copies):
    found, problems = violations(CheckContext(copies, Period(until=date(2026, 3, 2))))
    assert {one.object for one in found} == {"person:clerk_01", "person:nurse_01", None}
    assert problems == [
        "The rule Own query (Privacy) cannot be checked. A Cypher check needs the graph server."
    ]


@pytest.mark.slow
def test_violations_have_evidence_and_an_exception_ends(clinic, monkeypatch):
    def check():
        *_, last = phase_checks(clinic.project.specs[SPEC].spec, "persist", clinic.phases(SPEC))
        return last

    clinic.write(SPEC, (shipped_specs() / f"{SPEC}.conf").read_text())
    assert (check().passed, check().blocking) == (False, False)
    found = {(one.subject, one.object): one for one in listing.recommendations(clinic.graph.model())}
    assert found.keys() == {
        *(("care.patients.phone", other) for other in ("clerk_01", "<b>=x", "open.list", "nurse_01")),
        ("care.results", None),
        ("open.wards", None),
    }
    assert found["care.patients.phone", "clerk_01"].evidence == [
        "Ward only (Privacy): only Ward, svc_copy may read it",
        "clerk_01 read it once on 2026-03-02",
        "through the copy care.patients.phone -> care.callers.number",
        "last with SELECT * FROM care.callers",
    ]

    ids = [one.id for one in found.values()]
    with pytest.raises(GovernanceError, match="needs a --reason"):
        decisions.dismiss(clinic.graph, ids, "steward_01", until=today())
    decisions.dismiss(clinic.graph, ids, "steward_01", "until the move", today())
    assert check().passed
    monkeypatch.setattr(listing, "today", lambda: today() + timedelta(1))
    assert len(listing.recommendations(clinic.graph.model())) == len(ids)


@pytest.mark.slow
def test_erasing_a_person_takes_their_violations_and_grants(clinic):
    clinic.ingest(
        "grants.csv", "grantee,table_schema,table_name,privilege_type\nclerk_01,care,callers,SELECT"
    )
    clinic.ingest(
        "more.csv", "policy,rule,governs,check,allowed\nP,Few,care.results,readers,clerk_01;nurse_02"
    )
    clinic.log([(0, "nurse_02", "GRANT SELECT ON care.results TO clerk_01")], "later.csv")
    clinic.write(SPEC, (shipped_specs() / f"{SPEC}.conf").read_text())
    clinic.phases(SPEC)
    assert "clerk_01" in all_kept(clinic.graph.home)
    erase_person(clinic.graph, "clerk_01", "steward_01")
    assert not re.search(r'[:"]clerk_01', all_kept(clinic.graph.home))
    assert checked_rules(clinic.graph.model()).checks["rule:few"].listed == ["person:nurse_02"]


def test_a_specs_csv_export_guards_formulas(workshop):
    workshop.ingest("s.sql", 'CREATE TABLE "=1+1" (id int);')
    query = 'retrieve.queries.tables.cypher = "MATCH (t:Table) RETURN t.name AS name"'
    workshop.write("names", f"{query}\npersist.files {{ path = out, format = csv, tables = retrieved }}")
    workshop.phases("names")
    (path,) = workshop.folder.rglob("retrieved.csv")
    assert path.read_text(encoding="utf-8-sig").split() == ["name", "'=1+1"]


def test_a_misspelt_rule_is_rejected_with_its_line_and_never_passes(clinic):
    rows = [
        "P,A,care.patients,reeders,Ward",
        "P,B,care.patients,readers,Wardd",
        "P,C,care.patients,stays_in,cares",
        "P,D,care.patients,,Ward",
        "P,E,care.patient,has_owner,",
        "P,F,care,Stays in,care;trusted",
        "P,F,care,has_owner,",
    ]
    (report,) = clinic.ingest("more.csv", "\n".join(["policy,rule,governs,check,allowed", *rows])).inputs
    assert (report.read, report.loaded, report.rejected) == (7, 2, 5)
    reasons = dict(rejects(clinic.graph.home, ())["line", "reason"].iter_rows())
    assert sorted(reasons) == [2, 3, 4, 5, 8]
    assert "no person, role or organisation `Wardd`. Did you mean `Ward`?" in reasons[3]
    rules = checked_rules(clinic.graph.model())
    assert sorted(rules.problems) == ["rule:b", "rule:c", "rule:e"]
    assert "table:care.results" in rules.checks["rule:f"].governed

    steward = Steward(clinic)
    with pytest.raises(GovernanceError, match="`Ofice`"):
        steward(set_properties, "rule:b", {"allowed": "Ofice"})
    steward(set_properties, "rule:b", {"allowed": "Office; nurse"})
    steward(set_properties, "rule:c", {"check": ""})
    rules = checked_rules(clinic.graph.model())
    assert (rules.checks["rule:b"].listed, list(rules.problems)) == (
        ["organization:office", "role:nurse"],
        ["rule:e"],
    )
