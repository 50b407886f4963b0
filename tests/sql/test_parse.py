import random
import re

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.dialects import detect_dialect, dialect_named
from governance_assets.sql.explain import explain
from governance_assets.sql.parse import MAX_CHARACTERS, Parsed, parse
from governance_assets.sql.resolve import resolve
from governance_assets.sql.script import split
from governance_assets.sql.shape import shape
from tests.fuzzing import fuzz, trial
from tests.sql.lineage_cases import EVERY, cases, observed


def nested(depth):
    return "SELECT a FROM (" * depth + "SELECT a FROM s" + ") q" * depth


LARGE = {
    "subqueries": nested(90),
    "in list": f"SELECT a FROM s WHERE b IN ({', '.join(map(str, range(150_000)))})",
    "sum": f"SELECT {' + '.join(['a'] * 5000)} AS a FROM s",
    "unions": " UNION ALL ".join(["SELECT a FROM s"] * 2000),
    "joins": "SELECT s.a FROM s " + " ".join(f"JOIN s s{n} ON s{n}.a = s.a" for n in range(300)),
    "cross joins": "SELECT s.a FROM s" + " CROSS JOIN s u" * 50,
    "joined subqueries": "SELECT q.a FROM s JOIN (" * 30 + "SELECT a FROM s" + ") q ON TRUE" * 30,
    "doubling ctes": "WITH c0 AS (SELECT a FROM s)"
    + "".join(f", c{n + 1} AS (SELECT f(a) + g(a) AS a FROM c{n})" for n in range(300))
    + " SELECT a FROM c300",
}


@pytest.mark.parametrize("name", LARGE)
@pytest.mark.slow
def test_large_statements_are_understood_whole(name):
    found = observed(explain(LARGE[name], "postgres"))
    assert (found["status"], found["lineage"]) == ("whole", [("a", "s.a")])


@pytest.mark.parametrize(
    "sql",
    [
        nested(5000),
        f"SELECT {'(' * 20_000}a{')' * 20_000} FROM s",
        f"SELECT {'NOT ' * 20_000}a FROM s",
        f"SELECT {'CASE WHEN a THEN ' * 5000}a{' END' * 5000} FROM s",
    ],
    ids=["subqueries", "parentheses", "prefixes", "cases"],
)
def test_beyond_the_nesting_limit_only_tables_are_found(sql):
    found = explain(sql, "postgres")
    assert (found["status"], found["reads"]) == ("partial", ["s"])
    assert "more than 100 levels" in found["error"]


@pytest.mark.parametrize(
    "sql",
    ["SELECT a FROM s" + " JOIN s" * 40, f"SELECT {'DATE(' * 40}a{')' * 40} FROM s"],
    ids=["joins", "types"],
)
def test_what_sqlglot_would_never_finish_gives_only_tables(sql):
    found = explain(sql, "mysql")
    assert (found["status"], found["reads"]) == ("partial", ["s"])
    assert "more than 12" in found["error"]


def test_a_text_beyond_the_size_limit_is_refused():
    parsed = parse("SELECT a FROM s".ljust(MAX_CHARACTERS + 1))
    assert (parsed.status, parsed.error) == ("failed", "the text is longer than 10,000,000 characters")


def damaged_statements(seed, count):
    chance = random.Random(seed)
    known = [(case, re.findall(r"\w+|\W", case.sql)) for case in cases()]
    for _ in range(count):
        case, words = chance.choice(known)
        for _ in range(chance.randint(1, 3)):
            start = chance.randint(0, len(words))
            other = chance.choice(known)[1]
            noise = chance.choice([[], other[chance.randrange(len(other)) :][:6], [chance.choice(NOISE)]])
            words = [*words[:start], *noise, *words[start + chance.choice([0, 1, 2, 6, 999]) :]]
        yield "".join(words), chance.choice([*case.dialects, chance.choice(["", *EVERY])]), case.schema


NOISE = [*"'\"`()[]{},;.*$@#\\?\0\ud800\u00a7\u00b2", "/*", "--", "$$", '""', "{{", "\nGO\n", "\u00a79\u00a7"]


@fuzz
@pytest.mark.slow
def test_damaged_sql_never_raises(seed):
    statuses = set()
    for sql, dialect, schema in damaged_statements(seed, count=1500):
        with trial((sql, dialect)):
            found = explain(sql, dialect, schema)
        assert (found["status"] == "whole") == (found["error"] is None), sql
        assert all(statement.text in sql for statement in split(sql, dialect)), sql
        shape(sql, dialect).text.encode()
        statuses.add(found["status"])
    assert statuses == {"whole", "partial", "failed"}


def test_a_session_carries_lineage_through_its_temporary_tables():
    usage = resolve(parse("SELECT UPPER(a) AS b INTO #w FROM s", "tsql"), Catalogue())
    assert usage.writes == ()
    usage = resolve(
        parse("INSERT t (x) SELECT b FROM #w", "tsql"), Catalogue(), temporaries=usage.temporaries
    )
    assert [(str(step.source), str(step.target)) for step in usage.lineage] == [("s.a", "t.x")]
    assert [tuple(map(str, pair)) for pair in usage.table_lineage] == [("s", "t")]


def test_a_newer_stored_format_is_refused():
    with pytest.raises(GovernanceError, match="format 99"):
        Parsed.from_json("[99]")


@pytest.mark.parametrize(
    ("dialect", "script", "lines"),
    [
        ("postgres", "SELECT ';';\n-- a; b\nSELECT 2", [1, 3]),
        ("postgres", "COPY t FROM stdin;\n1\t';\n\\.\nSELECT 1;", [1, 4]),
        ("postgres", "DO $$ BEGIN\nSELECT 1;\nEND $$;\nSELECT 2;", [1, 4]),
        ("postgres", "SELECT 'left open;\nSELECT 2;", [1, 2]),
        ("mysql", "DELIMITER //\nCREATE PROCEDURE p() BEGIN SELECT 1; END//\nDELIMITER ;\nSELECT 2;", [2, 4]),
        ("tsql", "SELECT 1\nINSERT t\nSELECT 2\nGO\nCREATE PROC p AS SELECT 3\nSELECT 4", [1, 2, 5]),
        ("tsql", "CREATE VIEW v AS WITH p AS (SELECT 1 a)\nSELECT a FROM p\nGO\nSELECT 2", [1, 4]),
    ],
)
def test_where_statements_begin(dialect, script, lines):
    assert [statement.line for statement in split(script, dialect)] == lines


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("tsql", "SELECT TOP 5 [a] FROM dbo.s"),
        ("postgres", "SELECT a::jsonb FROM s WHERE b = $1"),
        ("mysql", "SELECT `a` FROM s LIMIT 5, 10"),
        ("snowflake", "SELECT IFF(a, doc:k::string, b) FROM s"),
        ("bigquery", "SELECT a FROM `my-project.shop.s`"),
        ("redshift", "CREATE TABLE t DISTKEY (a) AS SELECT a FROM s"),
        ("spark", "SELECT e FROM s LATERAL VIEW explode(a) q AS e"),
        ("duckdb", "SELECT a FROM read_parquet('s.parquet')"),
        ("", "SELECT a FROM s WHERE b = 'NOLOCK'"),
    ],
)
def test_the_dialect_is_detected(dialect, sql):
    assert detect_dialect([sql]) == dialect


def test_dialects_go_by_their_usual_names():
    assert [dialect_named(name) for name in ("PostgreSQL", "T-SQL", "SQL Server")] == [
        "postgres",
        "tsql",
        "tsql",
    ]
    with pytest.raises(GovernanceError, match=r"`snowflak`.*snowflake"):
        dialect_named("snowflak")
