import json

import pytest

from governance_assets.catalog.compliance.review.finding import Finding, as_markdown, as_sarif
from governance_assets.catalog.compliance.review.proposals import of_paths, of_text
from governance_assets.catalog.compliance.review.review import Reviewer
from governance_assets.sql.catalogue import Context

PHONE = "care.patients.phone"
CASES = {
    "ALTER TABLE care.patients DROP COLUMN phone": {("error", "break", PHONE)},
    "ALTER TABLE care.patients RENAME COLUMN ward TO unit": {("error", "break", "care.patients.ward")},
    "DROP VIEW open.wards; ALTER TABLE care.patients DROP ward": {
        ("warning", "in_use", "care.patients.ward")
    },
    "DROP VIEW open.reachable": {("error", "break", "open.reachable")},
    "ALTER TABLE care.callers RENAME TO ringers": {
        ("error", "break", "care.callers"),
        ("warning", "sensitive_copy", "care.ringers.number"),
    },
    "DROP VIEW open.reachable; CREATE VIEW open.reachable AS SELECT id FROM care.patients": set(),
    "CREATE OR REPLACE VIEW care.callers AS SELECT id FROM care.patients": {
        ("error", "break", "care.callers.number")
    },
    "CREATE OR REPLACE VIEW care.callers AS SELECT id, phone AS number FROM care.patients": set(),
    "CREATE VIEW open.v AS SELECT wart FROM care.patients": {("error", "break", "open.v")},
    "CREATE TABLE care.t AS SELECT * FROM care.callers": {("warning", "sensitive_copy", "care.t.number")},
    "CREATE TEMP TABLE w AS SELECT phone FROM care.patients; CREATE TABLE open.t AS SELECT * FROM w": {
        ("warning", "sensitive_copy", "open.t.phone"),
        ("error", "violation", "open.t.phone"),
    },
    "CREATE TABLE open.t AS SELECT md5(phone) AS phone FROM care.patients": set(),
    "ALTER TABLE care.patients ADD COLUMN email text, ADD bed int": {
        ("warning", "personal_column", "care.patients.email")
    },
    "CREATE TABLE care.kin (id int, last_name text, email_sent boolean)": {
        ("warning", "personal_column", "care.kin.last_name")
    },
    "SELECT number, finding FROM care.callers, care.results": {("error", "violation", "care.callers.number")},
    "GRANT SELECT ON care.callers TO clerk": {("error", "violation", PHONE)},
    "GRANT SELECT ON open.wards TO clerk; GRANT SELECT ON care.patients TO nurse_01": set(),
    "CALL rebuild_everything()": {("warning", "unchecked", "change.sql")},
    # Other ways to take something away.
    "ALTER TABLE care.patients RENAME ward TO unit": {("error", "break", "care.patients.ward")},
    "DO $$ BEGIN ALTER TABLE care.patients DROP COLUMN ward; END $$": {
        ("error", "break", "care.patients.ward")
    },
    "DROP SCHEMA care CASCADE": {("error", "break", "care.patients"), ("error", "break", "care.callers")}
    | {("warning", "in_use", "care.results")},
    "ALTER SCHEMA care OWNER TO nurse": set(),
    "ALTER SCHEMA care SWAP WITH open": {("warning", "unchecked", "change.sql")},
    "ALTER TABLE care.patiens DROP ward": {("warning", "unchecked", "care.patiens")},
    "ALTER TABLE care.patients DROP ward; CREATE OR REPLACE VIEW open.wards AS "
    "WITH p AS (SELECT * FROM care.patients) SELECT 1 AS ward FROM p WHERE p.ward > ''": {
        ("error", "break", "open.wards"),
        ("warning", "in_use", "care.patients.ward"),
    },
    # What harms nothing.
    "CREATE TABLE t (a int, b int); CREATE OR REPLACE TABLE t AS SELECT a FROM t WHERE b > 0": set(),
    "CREATE TABLE IF NOT EXISTS care.patients (id int)": set(),
    "SELECT ctid, xmin FROM care.patients": set(),
    "CREATE TABLE care.kids (toy text) INHERITS (care.results); SELECT finding, toy FROM care.kids": set(),
    "CREATE TABLE open.t AS SELECT phone FROM care.patients; DROP TABLE open.t": set(),
    "ALTER TABLE care.patients ADD x int; CREATE TABLE care.t AS SELECT x FROM care.patients;"
    "ALTER TABLE care.patients DROP x": set(),
    "SET search_path TO care; CREATE TABLE t AS SELECT phone FROM patients": {
        ("warning", "sensitive_copy", "care.t.phone")
    },
    "CREATE OR REPLACE VIEW care.callers AS SELECT id, md5(phone) AS number FROM care.patients;"
    "CREATE TABLE open.t AS SELECT number FROM care.callers": set(),
    # A role passes on what it is granted.
    "GRANT auditor TO clerk_01": {("error", "violation", PHONE)},
    "GRANT auditor TO nurse_02": set(),
    "GRANT SELECT ON care.patients TO nurse": set(),
}


@pytest.fixture(scope="module")
def reviewer(copies):
    return Reviewer(copies)


@pytest.mark.parametrize("sql", CASES)
def test_what_a_change_would_do(reviewer, sql):
    found = reviewer.review(of_text(sql, "change.sql", Context("postgres")))
    assert {(one.severity, one.kind, one.subject) for one in found} == CASES[sql]


@pytest.mark.parametrize(
    ("dialect", "sql", "broken"),
    [
        ("oracle", "ALTER TABLE care.patients DROP (ward)", ["care.patients.ward"]),
        ("databricks", "ALTER TABLE care.patients DROP COLUMNS (ward)", ["care.patients.ward"]),
        ("tsql", "EXEC sp_rename 'care.patients.ward', 'unit', 'COLUMN'", ["care.patients.ward"]),
        ("bigquery", "DECLARE n INT64; SELECT ward FROM care.patients WHERE id = n", []),
        ("oracle", "SELECT rowid, user FROM care.patients", []),
    ],
)
def test_other_dialects(reviewer, dialect, sql, broken):
    found = reviewer.review(of_text(sql, "change.sql", Context(dialect)))
    assert [one.subject for one in found if one.severity == "error"] == broken


def test_a_folder_of_migrations_counts_in_order_and_without_their_undoing(reviewer, tmp_path):
    files = {
        "V2__add.sql": "ALTER TABLE care.patients ADD bed int",
        "V10__use.sql": "CREATE VIEW care.beds AS SELECT bed FROM care.patients",
        "V11__old.down.sql": "DROP TABLE care.patients",
        "U2__add.sql": "ALTER TABLE care.patients DROP ward",
    }
    for name, sql in files.items():
        (tmp_path / name).write_text(sql)
    proposals = of_paths([str(tmp_path)], Context("postgres"))
    assert (len(proposals), reviewer.review(proposals)) == (2, [])


def test_a_finding_has_its_line_and_names_what_breaks(reviewer):
    sql = "-- tidy up\nSELECT 1;\nALTER TABLE care.patients\n  DROP COLUMN ward;"
    (found,) = reviewer.review(of_text(sql, "a b.sql", Context("postgres")))
    assert found.message == "Without care.patients.ward, these break: open.wards (view). Tell clerk_02."
    place = as_sarif([found])["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    assert place == {"artifactLocation": {"uri": "a%20b.sql"}, "region": {"startLine": 4}}


def test_a_user_is_told_what_they_may_not_read(reviewer):
    query = of_text("SELECT * FROM care.callers", "q.sql", Context("postgres"))
    assert [len(reviewer.review(query, user)) for user in ("nurse_01", "clerk_01")] == [0, 1]


def test_a_dbt_build_is_reviewed_in_the_order_of_its_models(reviewer, tmp_path, monkeypatch):
    def model(schema, name, sql):
        said = {"resource_type": "model", "name": name, "alias": name, "schema": schema, "compiled_code": sql}
        return {f"model.p.{name}": said | {"original_file_path": f"models/{name}.sql"}}

    nodes = model("open", "list", "SELECT number FROM care.callers") | model(
        "care", "callers", "SELECT id FROM care.patients"
    )
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    manifest = {"metadata": {"dbt_schema_version": version, "adapter_type": "postgres"}, "nodes": nodes}
    (tmp_path / "target").mkdir()
    (tmp_path / "target" / "manifest.json").write_text(json.dumps(manifest))
    monkeypatch.chdir(tmp_path)
    errors = [one for one in reviewer.review(of_paths(["target"], Context())) if one.severity == "error"]
    assert [(one.path, one.subject) for one in errors] == [("models/list.sql", "open.list")]


def test_names_stay_text_in_markdown():
    text = as_markdown([Finding("error", "break", "t", "<img> | [x](y) @team", "a.sql", 1)])
    assert text.endswith("| error | a.sql:1 | \\<img\\> \\| \\[x\\](y) @\u2060team |")
