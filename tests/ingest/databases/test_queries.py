"""What can be checked of the warehouses that no test can start."""

import json
import sys
from datetime import UTC, date, datetime

import pytest
import sqlglot
from typer.testing import CliRunner

from governance_assets.cli.main import app
from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors import registry
from governance_assets.ingest.connectors.connector import Input, Options
from governance_assets.ingest.connectors.query_logs.warehouses import warehouse_of
from governance_assets.ingest.databases.address import address_of
from governance_assets.ingest.databases.drivers import place_of
from governance_assets.ingest.databases.queries import WAREHOUSES, history_start, warehouse

KINDS = {
    "catalogue": "information_schema",
    "tags": "warehouse_tags",
    "grants": "grants",
    "history": "query_log",
}


@pytest.mark.parametrize("engine", WAREHOUSES)
def test_each_query_only_reads_and_its_export_is_recognised(engine, tmp_path):
    for query in json.loads(CliRunner().invoke(app, ["--json", "queries", engine]).output):
        tree = sqlglot.parse_one(query["sql"], dialect=engine)
        assert isinstance(tree, sqlglot.exp.Query)
        (path := tmp_path / "export.csv").write_text(",".join(tree.named_selects) + "\n")
        assert registry.read(path, Options()).kind == KINDS[query["gives"]], query["name"]
        if query["gives"] == "history":
            assert warehouse_of(tree.named_selects).dialect == engine


def test_a_name_cannot_leave_its_quotes():
    filled = warehouse("trino").filled("""FROM "{each}".t WHERE c = '{each}'""", {"each": """a"b'{mark}"""})
    assert filled == """FROM "a""b'{mark}".t WHERE c = 'a"b''{mark}'"""


def test_the_history_resumes_before_the_watermark():
    query = next(query for query in warehouse("snowflake").queries if query.name == "query_history")
    watermark = datetime(2024, 3, 5, 10, tzinfo=UTC)
    assert history_start(query, date(2024, 3, 1)) == "2024-03-01 00:00:00"
    assert history_start(query, None, watermark) == "2024-03-05 07:00:00"


@pytest.mark.parametrize(
    ("url", "place"),
    [
        ("snowflake://a1:s3cret@org-acct/LIB/APP?warehouse=WH", {"database": "LIB"}),
        ("bigquery://p-1/EU", {"project": "p-1", "region": "eu"}),
        ("databricks://token:s3cret@host.invalid/sql/1.0/warehouses/1?catalog=lake", {"database": "lake"}),
        ("databricks://s3cret@host.invalid/lake?http_path=/sql/1.0/warehouses/1", {"database": "lake"}),
        ("redshift://a1:s3cret@host.invalid:5439/dev", {"database": "dev"}),
    ],
)
def test_a_url_names_its_place_and_a_missing_driver_its_extra(url, place, monkeypatch):
    for module in ("snowflake.connector", "google.cloud.bigquery", "databricks.sql", "redshift_connector"):
        monkeypatch.setitem(sys.modules, module, None)
    address = address_of(url)
    assert place_of(address) == place
    with pytest.raises(GovernanceError, match=rf"governance-assets\[{address.engine}\]") as caught:
        registry.read(url, Options())
    assert "s3cret" not in f"{caught.value} {Input(url).label}"
