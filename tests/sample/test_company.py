"""The sample is reproducible, valid against its own schema, and holds what it is said to hold."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pytest
import sqlglot
from scipy.cluster.hierarchy import fcluster, linkage

from governance_assets.sample.company import DIALECT, write_sample

TODAY = date(2025, 3, 14)
AREAS = ("crm", "finance", "hr", "marketing", "sales", "supply", "support")
Rows = list[dict[str, str]]


def read(path: Path) -> Rows:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def values(rows: Rows, field: str) -> set[str]:
    return {value for row in rows for value in row[field].split(";") if value}


def table_of(asset: str) -> str:
    return ".".join(asset.split(".")[:2])


def tables_in(sql: str) -> set[str]:
    return set(re.findall(r"\b(?:from|join|into) (\w+\.\w+)", sql.lower()))


def shape_of(sql: str) -> str:
    blanked = re.sub(r"'[^']*'|\b\d+\b", "?", " ".join(sql.lower().split()))
    return re.sub(r"\?(, \?)+", "?", blanked)


def clusters(names: list[str], groups: list[set[str]], count: int) -> set[frozenset[str]]:
    """Partition the names by how often they fall in the same groups."""
    matrix = np.array([[name in group for group in groups] for name in names], dtype=float)
    labels = fcluster(linkage(matrix, "average", metric="cosine"), count, "maxclust")
    return {frozenset(np.array(names)[labels == label].tolist()) for label in labels}


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_sample(tmp_path_factory.mktemp("sample"), TODAY)[0].parent


@pytest.fixture(scope="module")
def log(folder: Path) -> Rows:
    return read(folder / "queries.csv")


@pytest.fixture(scope="module")
def shapes(log: Rows) -> list[str]:
    """One statement of each successful shape, in the order of first use."""
    return list({shape_of(row["sql"]): row["sql"] for row in log if row["status"] == "success"}.values())


@pytest.fixture(scope="module")
def database(folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    # DuckDB has neither PostgreSQL's functions nor foreign keys across schemas.
    ddl = (folder / "schema.sql").read_text()
    ddl = re.sub(r"CREATE FUNCTION .*?\$\$;", "CREATE MACRO mask_email(a) AS '***';", ddl, flags=re.S)
    with duckdb.connect() as connection:
        connection.execute(re.sub(r" REFERENCES \S+ \(\w+\)", "", ddl))
        yield connection


@pytest.fixture(scope="module")
def catalogue(database: duckdb.DuckDBPyConnection) -> set[str]:
    columns = database.sql("SELECT table_schema, table_name, column_name FROM information_schema.columns")
    return {".".join(row[:depth]) for row in columns.fetchall() for depth in (2, 3)}


def test_files_come_in_order_with_their_headers(tmp_path: Path) -> None:
    schema, *tables = write_sample(tmp_path / "new" / "folder", TODAY)
    assert tables.pop(-2).name == "events.jsonl"
    assert schema.name == "schema.sql"
    assert schema.read_text().startswith("-- SYNTHETIC SAMPLE")
    assert [(path.name, path.read_text().partition("\n")[0]) for path in tables] == [
        ("glossary.csv", "term,description,parent,category,synonyms,assigned_to,owner,tags"),
        ("people.csv", "user,role,organization,parent_organization,follows"),
        ("policies.csv", "policy,rule,description,governs,owner,check,allowed"),
        ("queries.csv", "id,time,user,role,session,database,schema,status,sql"),
    ]


@pytest.mark.parametrize("days", [0, 403])
def test_another_today_only_shifts_the_dates(folder: Path, tmp_path: Path, days: int) -> None:
    def shift(match: re.Match[str]) -> str:
        return str(date.fromisoformat(match[0]) + timedelta(days))

    for path in write_sample(tmp_path, TODAY + timedelta(days)):
        expected = re.sub(r"\d{4}-\d\d-\d\d", shift, (folder / path.name).read_text())
        assert path.read_text().splitlines() == expected.splitlines()


def test_log_covers_ninety_days_with_skewed_popularity(log: Rows) -> None:
    times = [row["time"] for row in log]
    assert times == sorted(times)
    assert {time[:10] for time in times} == {str(TODAY - timedelta(days)) for days in range(90)}
    assert 5500 < len(values(log, "id")) == len(log) < 6500
    runs = Counter(shape_of(row["sql"]) for row in log)
    assert 450 < len(runs) < 550
    assert sum(count for _, count in runs.most_common(len(runs) // 5)) > len(log) / 2


def test_every_name_exists(folder: Path, log: Rows, catalogue: set[str]) -> None:
    glossary, people, policies = (read(folder / f"{name}.csv") for name in ("glossary", "people", "policies"))
    keys = re.findall(r"REFERENCES (\S+) \((\w+)\)", (folder / "schema.sql").read_text())
    assert {".".join(key) for key in keys} <= catalogue
    assert values(glossary, "assigned_to") | values(policies, "governs") <= catalogue
    assert values(glossary, "parent") <= values(glossary, "term")
    assert values(glossary + policies, "owner") | values(people, "follows") <= values(people, "user")
    assert {(row["user"], row["role"]) for row in log} == {(row["user"], row["role"]) for row in people}


def test_every_successful_shape_runs(database: duckdb.DuckDBPyConnection, shapes: list[str]) -> None:
    database.begin()
    try:
        database.execute(
            "CREATE TABLE sales.order_margins (order_id int, margin_amount int, cost_amount int)"
        )
        for sql in shapes:
            database.execute(sql)
    finally:
        database.rollback()


def test_everything_parses_in_the_dialect(folder: Path, shapes: list[str]) -> None:
    statements = sqlglot.parse((folder / "schema.sql").read_text() + ";".join(shapes), read=DIALECT)
    assert not [statement for statement in statements if isinstance(statement, sqlglot.exp.Command)]


def test_one_popular_table_is_uncatalogued_among_decoys(log: Rows, catalogue: set[str]) -> None:
    used = {table for row in log for table in tables_in(row["sql"])}
    assert {table_of(asset) for asset in catalogue} <= used
    assert used - catalogue == {
        "sales.order_margins",
        "sales.odrers",
        "information_schema.columns",
        "information_schema.tables",
        "pg_catalog.pg_tables",
    }
    margins = [row for row in log if "sales.order_margins" in row["sql"]]
    assert len(margins) > 200
    assert len(values(margins, "user")) >= 12
    assert all(tables_in(row["sql"]) & {"sales.orders", "finance.invoices"} for row in margins)
    assert [row["status"] for row in log if "odrers" in row["sql"]] == ["failed"] * 4


def test_temp_table_is_made_and_read_within_each_session(log: Rows) -> None:
    made = [row for row in log if row["sql"].startswith("CREATE TEMP TABLE tmp_customer_orders")]
    used = [row for row in log if "FROM tmp_customer_orders" in row["sql"]]
    assert len(values(made, "session")) == 90
    for first, second in zip(made, used, strict=True):
        assert first["session"] == second["session"]
        assert first["time"] < second["time"]


def test_one_table_with_personal_terms_is_ungoverned(folder: Path, log: Rows) -> None:
    personal = [term for term in read(folder / "glossary.csv") if "pii" in term["tags"].split(";")]
    sensitive = {table_of(asset) for asset in values(personal, "assigned_to")}
    governed = {table_of(asset) for asset in values(read(folder / "policies.csv"), "governs")}
    assert sensitive - governed == {"support.callback_requests"}
    assert sum("support.callback_requests" in row["sql"] for row in log) > 100


def test_email_has_masked_plain_and_hashed_copies(folder: Path, shapes: list[str]) -> None:
    copies = {
        "crm.customers_masked.masked_email",
        "marketing.newsletter_audience.email",
        "marketing.ad_audience.email_hash",
    }
    assert not values(read(folder / "glossary.csv"), "assigned_to") & copies
    ddl = (folder / "schema.sql").read_text()
    assert "mask_email(c.email) AS masked_email" in ddl
    loads = {sql.split()[2]: sql for sql in shapes if sql.startswith("INSERT")}
    assert "SELECT c.customer_id, c.email," in loads["marketing.newsletter_audience"]
    assert "SELECT c.customer_id, md5(lower(c.email))," in loads["marketing.ad_audience"]


def test_addresses_are_at_example_com(log: Rows) -> None:
    assert {domain for row in log for domain in re.findall(r"@([\w.]+)", row["sql"])} == {"example.com"}


def test_everyone_uses_the_calendar(log: Rows) -> None:
    staff = [row for row in log if row["role"] != "service account"]
    assert values([row for row in staff if "analytics.calendar" in row["sql"]], "user") == values(
        staff, "user"
    )


def test_shared_queries_recover_the_business_areas(shapes: list[str], catalogue: set[str]) -> None:
    tables = sorted({table_of(asset) for asset in catalogue if asset.startswith(AREAS)})
    assert clusters(tables, [tables_in(sql) for sql in shapes], len(AREAS)) == {
        frozenset(table for table in tables if table.startswith(area)) for area in AREAS
    }


def test_shared_queries_recover_the_teams(folder: Path, log: Rows) -> None:
    teams = {
        row["user"]: row["organization"] for row in read(folder / "people.csv") if "analyst" in row["user"]
    }
    users: dict[str, set[str]] = {}
    for row in log:
        users.setdefault(shape_of(row["sql"]), set()).add(row["user"])
    assert clusters(list(teams), list(users.values()), len(AREAS)) == {
        frozenset(user for user in teams if teams[user] == team) for team in teams.values()
    }
