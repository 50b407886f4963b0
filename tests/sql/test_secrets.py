"""No value and no comment is left in what is stored of a statement, however it is quoted or damaged."""

import random

import pytest

from governance_assets.sql.parse import parse
from governance_assets.sql.script import MAX_CHARACTERS, TOO_LONG, split
from governance_assets.sql.shape import shape
from tests.sql.lineage_cases import EVERY

DIALECTS = ["", *EVERY]
SECRET = "ZQXJ"
VALUES = [
    "'{}'",
    "'it''s {}'",
    "N'{}'",
    "E'{}'",
    "\u2018{}\u2019",
    "\u2019{}\u2019",
    "\u201c{} x\u201d",
    "'\n{}'",
]
COMMENTS = ["-- {}\n", "/* {} */", "/*\n' {} */", "// {}\n", "# {}\n", "--'{}\n", "/*+ {} */"]
OPERATORS = {"postgres": "#", "redshift": "#", "duckdb": "//"}
STATEMENTS = [
    "SELECT a {comment} FROM s WHERE b = {value}",
    "SELECT a FROM s WHERE b IN ({value}, {value}) {comment}",
    "{comment} INSERT INTO t (a, b) VALUES ({value}, {value})",
    "UPDATE t SET a = concat(b, {value}) {comment} WHERE c LIKE {value}",
    "CREATE TABLE t AS SELECT * FROM s PIVOT (sum(a) FOR b IN ({value}, {value})) {comment}",
    "CREATE VIEW v AS SELECT CASE WHEN a = {value} THEN {value} END AS x FROM s {comment}",
    "ALTER USER u WITH PASSWORD {value} {comment}",
]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_style_of_quote_or_comment_is_stored(dialect):
    chance = random.Random(dialect)
    for _ in range(150):
        value, comment = (chance.choice(styles).format(SECRET) for styles in (VALUES, COMMENTS))
        if comment.startswith(OPERATORS.get(dialect, "?")):
            continue
        sql = chance.choice(STATEMENTS).format(value=value, comment=comment)
        sql = sql[: chance.randrange(len(sql))] if chance.random() < 0.3 else sql
        stored = shape(sql, dialect).text + parse(sql, dialect).to_json()
        assert SECRET not in stored.upper(), sql


def test_a_statement_past_the_limit_is_refused_and_its_neighbours_are_kept():
    endless = "SELECT " + "a, " * (MAX_CHARACTERS // 2) + "b FROM s"
    before, long, after = split(f"SELECT 1;\n{endless};\nSELECT 2;", "postgres")
    assert (before.text, after.text, after.line) == ("SELECT 1", "SELECT 2", 3)
    assert parse(long.text, "postgres").error == TOO_LONG


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("tsql", "SELECT id, [ZQXJ] INTO t FROM s PIVOT (sum(a) FOR b IN ([ZQXJ], ZQXJ2)) AS p"),
        ("snowflake", "SELECT \"'ZQXJ'\" FROM s PIVOT (sum(a) FOR b IN ('ZQXJ'))"),
        ("duckdb", "CREATE TABLE t AS PIVOT s ON b IN (ZQXJ) USING sum(a)"),
    ],
)
def test_a_pivot_value_that_is_written_as_a_name_is_not_stored(dialect, sql):
    assert SECRET not in (shape(sql, dialect).text + parse(sql, dialect).to_json()).upper()
