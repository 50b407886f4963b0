import pytest

from governance_assets.catalog.lineage.gaps import listed_gaps
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import ReadModel
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Request, ingest, locations
from tests.ingest.loading import write

FILES = {
    "raw/payees/schema.yaml": """
fields:
- {name: id, type: INTEGER}
- name: bank
  type: RECORD
  fields: [{name: iban, type: STRING, description: Where we pay}]
""",
    "mart/paid/query.sql": "SELECT {% if full %}*{% else %}bank.iban{% endif %} FROM raw.payees",
    "mart/paid/metadata.yaml": "description: Who was paid\nowners: [analyst_03@corp.example]",
    "mart/unfilled/query.sql": "SELECT {% for c in wanted %}{{ c }},{% endfor %} FROM raw.payees",
    "mart/unfilled/schema.yaml": "fields: [",
    "mart/paid/checks.sql": "SELECT 1",
    "old/copy/query.sql": "SELECT id FROM raw.payees",
}


def loaded(graph, folder, pattern):
    for name, text in FILES.items():
        write(folder / name, text)
    options = Options(dialect="bigquery", table_pattern=[pattern], exclude=["old"], variables={"full": False})
    return ingest(graph, Request(locations([str(folder)], whole_folders=True), options))


def test_each_file_defines_the_table_that_its_path_names(workshop):
    (report,) = loaded(workshop.graph, workshop.folder / "sql", "{schema}/{table}/query.sql").inputs
    assert (report.loaded, report.rejected, report.skipped) == (3, 1, 2)
    assert any("wanted (1)" in note for note in report.notes)
    lineage = "MATCH (a:Column)-[:DERIVED_FROM]->(b) RETURN a.qualified_name, b.qualified_name, b.description"
    assert workshop.rows(lineage) == {("mart.paid.iban", "raw.payees.bank.iban", "Where we pay")}
    assert workshop.rows("MATCH (t)-[:OWNED_BY]->(p) RETURN t.description, p.name") == {
        ("Who was paid", "analyst_03@corp.example")
    }
    gaps = listed_gaps(ReadModel(workshop.graph.journal))
    assert ("mart.unfilled", "its template needs `wanted`") in {(gap.name, gap.reason) for gap in gaps}


def test_a_pattern_that_matches_nothing_shows_a_real_path(workshop):
    (error,) = loaded(workshop.graph, workshop.folder / "sql", "{table}.sql").errors
    assert "such as mart/paid/checks.sql" in str(error)


def test_a_pattern_must_name_the_table():
    with pytest.raises((GovernanceError, ValueError), match=r"Did you mean `?table"):
        Options(table_pattern=["{schema}/{tabel}.sql"])
