"""The commands and routes give the fields that programs rely on."""

import pytest

from tests.web.calling import api_of


def test_review_gates_a_change_from_a_backup(clinic, governance, tmp_path):
    (tmp_path / "drop.sql").write_text("ALTER TABLE care.patients DROP COLUMN ward;")
    (tmp_path / "add.sql").write_text("ALTER TABLE care.patients ADD COLUMN email text;")
    governance("backup", "home.zip")
    elsewhere = {"GOVERNANCE_HOME": str(tmp_path / "none")}
    (found,) = governance.json("review", "drop.sql", "--backup", "home.zip", status=1, **elsewhere)
    assert list(found) == ["severity", "kind", "subject", "message", "path", "line"]
    assert "1 warning" in governance("review", "add.sql", "--backup", "home.zip", **elsewhere).stdout
    assert not (tmp_path / "none").exists()

    row = governance.json("audit", "--tag", "pii", "--person", "clerk_01", "--until", "2026-03-02")[0]
    assert list(row.items())[:7] == [
        *{"person": "clerk_01", "asset": "care.callers.number", "how": ["whole_row"], "runs": 1}.items(),
        *{"failed": 0, "first": "2026-03-02", "last": "2026-03-02"}.items(),
    ]
    assert governance.json("impact", "patients.ward")["breaks"][0]["name"] == "open.wards"
    clinic.ingest("v.sql", "CREATE VIEW open.ill AS SELECT 1 AS n FROM care.results WHERE finding > '';")
    assert "views or jobs use it" in governance("lineage", "results.finding", "--downstream").stdout


@pytest.mark.slow
def test_each_question_has_a_route(clinic):
    with api_of(clinic.graph.home) as api:
        assert api.read("audit", tag="pii", since="2026-03-05")["items"][0]["asset"] == "open.list.number"
        assert "clerk_01,care.callers.number,whole_row" in api.get("audit.csv").text
        assert "<h1>Audit of tag pii</h1>" in api.get("audit.html?tag=pii").text
        assert api.read("access", name="patients.phone")["total"] > 3
        assert api.read("impact", name="patients.ward")["people"][0]["name"] == "clerk_02"
        assert api.change("review", sql="DROP VIEW open.reachable")[0]["kind"] == "break"
