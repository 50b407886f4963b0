from datetime import date

import pytest

from governance_assets.catalog.compliance.access import unused_grants, who_can_read
from governance_assets.catalog.compliance.audit import Question, audit, data_asked, readers_as_csv
from governance_assets.catalog.compliance.checks.check import CheckContext
from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.impact import impact
from governance_assets.catalog.compliance.report import html_report
from governance_assets.catalog.compliance.review.proposals import of_text
from governance_assets.catalog.compliance.review.review import Reviewer
from governance_assets.catalog.compliance.violations import violations
from governance_assets.pipeline.masking_rules import masking_rules
from governance_assets.sql.catalogue import Context
from tests.ingest.loading import load, write


def readers(copies, **asked):
    found = audit(copies, Question(**asked)).readers
    return {(one.person, one.asset, " ".join(one.how), one.runs, one.failed) for one in found}


@pytest.mark.parametrize("asked", [{"name": "patients.phone"}, {"tag": "pii"}, {"policy": "Ward only"}])
def test_readers_of_the_data_and_of_its_unmasked_copies(copies, asked):
    assert readers(copies, **asked) == {
        ("nurse_01", "care.patients.phone", "selected filtered", 2, 0),
        ("clerk_01", "care.callers.number", "whole_row", 1, 0),
        ("clerk_02", "care.patients.phone", "selected", 1, 1),
        ("svc_copy", "care.callers.number", "selected", 1, 0),
        ("<b>=x", "open.list.number", "filtered", 1, 0),
    }


def test_both_days_of_a_period_count_and_days_with_no_log_are_named(copies):
    found = audit(copies, Question(tag="pii", since=date(2026, 3, 2), until=date(2026, 3, 4)))
    assert {one.person for one in found.readers} == {"nurse_01", "clerk_01", "clerk_02", "svc_copy"}
    assert found.coverage.endswith("2 days, from 2026-03-02 to 2026-03-04. They have nothing for 2026-03-03.")
    assert {row[1] for row in readers(copies, person="clerk_01")} == {
        "care.callers.id",
        "care.callers.number",
    }


def test_a_log_without_users_never_shows_that_nobody_reads(workshop):
    workshop.ingest("schema.sql", "CREATE TABLE t (email text); GRANT SELECT ON t TO clerk_01;")
    workshop.ingest("log.csv", "time,sql\n2026-03-01 10:00:00,SELECT email FROM t\n")
    model = workshop.graph.model()
    found = impact(model, "t.email")
    assert (found.people, found.unnamed.runs) == ([], 1)
    proposals = of_text("ALTER TABLE t DROP COLUMN email", "change.sql", Context("postgres"))
    [finding] = Reviewer(Copies(model, masking_rules())).review(proposals)
    assert finding.message == "t.email would go, and is queried by users whom the log does not name."
    [unused] = unused_grants(model, ["column:t.email"])
    assert unused.evidence[-1] == "statements that name no user did read the table, and may be theirs"
    assert unused.score < 0.3
    workshop.ingest("policies.csv", "policy,rule,governs,check,allowed\nP,Few,t.email,readers,clerk_01\n")
    assert violations(CheckContext(Copies(workshop.graph.model(), masking_rules()))) == (
        [],
        ["The rule Few (P) cannot be checked for the statements that read it and name no user."],
    )


def test_names_stay_text_in_the_reports(copies):
    page = html_report(copies, Question())
    assert "&lt;b&gt;=x" in page
    assert "<b>" not in page
    reader = audit(copies, Question(tag="pii")).readers[0]
    assert "\n'=1+1," in readers_as_csv([type(reader)(**vars(reader) | {"person": "=1+1"})])


def test_grants_open_columns_to_members_until_they_are_revoked(copies):
    held = data_asked(copies, Question(name="patients.phone"))
    found = {
        (a.person, a.grantee, a.last_read)
        for a in who_can_read(copies.model, held)
        if a.table == "care.patients"
    }
    assert found == {
        ("nurse_01", "nurse", date(2026, 3, 2)),
        ("nurse_02", "nurse", None),
        ("clerk_02", "auditor", None),
        (None, "=1+1", None),
    }
    unused = {
        (one.subject, one.object) for one in unused_grants(copies.model, held) if "later" not in one.subject
    }
    assert unused == {
        ("table:care.patients", "person:nurse_02"),
        ("table:care.patients", "role:auditor"),
        ("table:care.patients", "role:=1+1"),
        ("table:care.callers", "role:nurse"),
    }


def test_a_column_that_only_filters_breaks_its_view_and_all_after_it(copies):
    found = impact(copies.model, "patients.phone")
    assert {(one.name, one.kind, one.how) for one in found.breaks} == {
        ("care.callers", "view", "selected"),
        ("care.later", "view", "selected"),
        ("open.hashed", "view", "selected"),
        ("open.reachable", "view", "filtered"),
        ("open.reachable_count", "view", "through open.reachable"),
        ("open.list", "table", "through care.callers"),
    }
    assert [(one.name, one.runs) for one in impact(copies.model, "patients.ward").people] == [("clerk_02", 1)]
    assert ("care.results", "foreign key") in {
        (b.name, b.how) for b in impact(copies.model, "patients").breaks
    }


def test_a_job_with_no_column_lineage_is_a_reader_and_a_gap(workshop):
    workshop.ingest("s.sql", "CREATE TABLE db.care.patients (id int, phone text);")
    event = {
        "eventType": "COMPLETE",
        "eventTime": "2026-03-06T02:00:00Z",
        "run": {"runId": "0190a5c4-0000-7000-8000-000000000001"},
        "job": {"namespace": "nightly", "name": "unload"},
        "inputs": [{"namespace": "postgres://db.example.org:5432", "name": "db.care.patients"}],
        "outputs": [{"namespace": "s3://exports", "name": "p.parquet"}],
    }
    load(workshop.graph, write(workshop.folder / "events.jsonl", [event]))
    copies = Copies(workshop.graph.model(), masking_rules())
    assert readers(copies, name="patients.phone") == {("unload", "db.care.patients.phone", "whole_row", 1, 0)}
    assert [gap.name for gap in audit(copies, Question("patients.phone")).gaps] == ["s3://exports/p.parquet"]
    assert impact(copies.model, "patients.phone").gaps == ["s3://exports/p.parquet", "unload"]
    assert {one.name for one in impact(copies.model, "patients").breaks} == {
        "s3://exports/p.parquet",
        "unload",
    }
