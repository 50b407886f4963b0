"""The answers, beside what a real PostgreSQL returns and says of itself."""

import re

import psycopg
import pytest

from governance_assets.catalog.compliance.audit import Question, audit
from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.impact import impact
from governance_assets.pipeline.masking_rules import masking_rules
from tests.ingest.loading import load, write

MARK = "marked-value"
SCHEMA = f"""
CREATE TABLE payees (id int, iban text, town text, fee int, note text);
CREATE TABLE towns (town text, region text);
INSERT INTO payees VALUES (1, '{MARK}', 'a', 1, 'n');
INSERT INTO towns VALUES ('a', 'r');
CREATE VIEW everything AS SELECT * FROM payees;
CREATE VIEW renamed AS SELECT id, lower(iban) AS account FROM everything;
CREATE VIEW hashed AS SELECT id, md5(iban) AS h FROM payees;
CREATE VIEW costly AS SELECT id FROM payees WHERE fee > 0;
CREATE VIEW costly_count AS SELECT count(*) AS n FROM costly;
CREATE VIEW regions AS SELECT region FROM payees JOIN towns USING (town);
CREATE VIEW inner_star AS SELECT id FROM (SELECT * FROM payees) AS p;
CREATE VIEW ordered AS SELECT id, rank() OVER (ORDER BY note) AS place FROM payees;
CREATE VIEW lonely AS SELECT region FROM towns t WHERE NOT EXISTS (SELECT 1 FROM payees WHERE town = t.town);
CREATE MATERIALIZED VIEW by_town AS SELECT count(*) AS n FROM payees GROUP BY town;
"""
QUERIES = [
    "SELECT iban FROM payees",
    "SELECT * FROM everything",
    "SELECT account FROM renamed",
    "SELECT h FROM hashed",
    "SELECT id, town FROM everything",
    "SELECT row_to_json(p) FROM payees p",
    "SELECT count(*) FROM payees",
    "WITH w AS (SELECT * FROM renamed) SELECT max(account) FROM w",
    "SELECT * FROM regions",
    "SELECT iban FROM payees",
]


@pytest.fixture(scope="module")
def database(postgres):
    postgres.run("CREATE DATABASE audited")
    postgres.run(SCHEMA, database="audited")
    return "audited"


@pytest.fixture
def dumped(postgres, database, local_graph, tmp_path):
    dump = write(tmp_path / "dump.sql", postgres.dump(database))
    assert not load(local_graph, dump, options={"default_database": database}).errors
    return local_graph


def test_the_audit_of_the_log_is_who_really_got_the_value(postgres, database, dumped, tmp_path):
    roles, got, denied = [f"reader_{n}" for n in range(len(QUERIES))], set(), set()
    for role in roles:
        postgres.add_user(role, "")
    postgres.run(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {', '.join(roles[:-1])}", database=database)
    with postgres.logged(tmp_path) as logs:
        for role, query in zip(roles, QUERIES, strict=True):
            try:
                got |= {role} if MARK in str(postgres.run(query, database=database, user=role)) else set()
            except psycopg.errors.InsufficientPrivilege:
                denied.add(role)
    assert (len(got), len(denied)) == (5, 1)
    load(dumped, logs["stderr"])
    found = audit(Copies(dumped.model(), masking_rules()), Question("payees.iban")).readers
    assert {one.person for one in found if one.runs > one.failed} == got
    assert {one.person for one in found if one.failed} == denied


def test_impact_names_the_views_that_a_cascade_drops(postgres, database, dumped):
    listed = (
        "SELECT relname FROM pg_class WHERE relkind IN ('v', 'm') AND relnamespace = 'public'::regnamespace"
    )
    before = set(postgres.run(listed, database=database))
    for name in ("payees.id", "payees.iban", "payees.town", "payees.fee", "payees.note", "towns.region"):
        drop = re.sub(r"(\w+)\.(\w+)", r"ALTER TABLE \1 DROP COLUMN \2 CASCADE", name)
        with postgres.connect(database) as connection, connection.transaction(force_rollback=True):
            connection.execute(drop)
            dropped = {view for (view,) in before - set(connection.execute(listed))}
        assert dropped
        assert {one.name.rpartition(".")[2] for one in impact(dumped.model(), name).breaks} == dropped, name
