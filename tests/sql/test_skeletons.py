"""The lexer on each text is the oracle."""

import csv
import random
import re
from collections import defaultdict

import polars as pl
import pytest

from governance_assets.sql import skeletons
from governance_assets.sql.comparisons import slots_in, values_at
from governance_assets.sql.shape import shape
from governance_assets.sql.skeletons import Skeletons
from tests.sql.lineage_cases import cases
from tests.sql.test_shape import SECRETS

DIALECTS = ["", "postgres", "mysql", "tsql", "snowflake", "bigquery", "spark", "oracle", "duckdb", "redshift"]
# Places where a literal matters, or where it only looks like one.
TRICKY = [
    "SELECT a, b FROM t WHERE a = 7 AND b IN (7, 's') GROUP BY 7, a, 7 ORDER BY 7 LIMIT 7",
    "SELECT CAST(a AS VARCHAR(7)), CHAR(7), a AS 's', 's' = b, b 's', #7 FROM t WHERE a = -7 AND b <> N's'",
    "SELECT a FROM IDENTIFIER('s') WHERE b IN (CAST(a AS CHAR(7)), CAST(a AS CHAR(7))) AND c IN (-7, 7)",
    "SELECT * FROM t PIVOT (sum(a) FOR b IN ('s', 's')) WHERE c NOT IN ('s') /* c */ AND d = E's' -- c",
    "INSERT INTO t VALUES (7, 's', a IN (7)), (7, 's', a IN (7)), (7, 's')",
    "SELECT \"s\", `a 7`, [a 7], q's', x's', 's's, 's''s', $$ 's' $$, {7}, {{ 's' }}, ##n?7## FROM t",
    'SELECT a FROM t WHERE a = "s" AND b IN ("s", 7) # /* c */ \n AND c = 7 // -- c\n /* /* c */ */',
    "UNLOAD ('s') TO 's' CREDENTIALS 's' PASSWORD IN (7) TOKEN 7",
    "SELECT a FROM p-7.d.t7 WHERE a = 7.e7 AND b = .7 AND c = :7 AND d = $7 AND e LIKE 's' AND f = 's",
]
NUMBERS = ["0", "2", "31", "1000", "123456789", "2.5", "1e3", "-4"]
CONTENTS = [
    "",
    "a",
    "a.b",
    "a b",
    "it''s",
    "''",
    "[x]",
    "*/",
    "--",
    "}}",
    "$$",
    "\\",
    "\n",
    "é",
    "'",
    '"',
    "7",
]


def varied(sql, chance):
    def other(match):
        if match[0][0].isdigit():
            return chance.choice(NUMBERS)
        if match[0][0] in "/-":
            return match[0].replace("c", chance.choice(CONTENTS))
        if match[0][0] == "I":
            return (
                f"IN ({', '.join(chance.choices([*NUMBERS, *map(repr, 'xy')], k=chance.choice([1, 3, 25])))})"
            )
        return match[0][0] + chance.choice(CONTENTS) + match[0][0]

    spans = r"""IN \(7\)|/\* c \*/|-- c|'[^']*'|"s"|\b\d+\b"""
    return re.sub(spans, lambda match: other(match) if chance.random() < 0.4 else match[0], sql)


def assert_agrees(texts, dialect):
    shaped, found = Skeletons(dialect).shape(pl.Series(texts)), defaultdict(set)
    for row, *literal in shaped.literals.iter_rows():
        found[row].add(tuple(literal))
    for row, (sql, place) in enumerate(zip(texts, shaped.form, strict=True)):
        form, alone = shaped.forms[place], shape(sql, dialect)
        assert (form.text, form.fingerprint) == (alone.text, alone.fingerprint), sql
        slots = slots_in(alone.tokens)
        expected = {(*s[:3], value) for s in slots for _, value in values_at(s, alone.tokens, sql, dialect)}
        assert found[row] == expected, sql


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.slow
def test_texts_with_varied_literals(dialect):
    chance = random.Random(dialect)
    known = [*(sql for _, sql in SECRETS), *(case.sql for case in cases() if dialect in case.dialects)]
    assert_agrees([varied(sql, chance) for sql in TRICKY * 60 + known * 2], dialect)


def test_what_people_typed(shared_data):
    files = sorted((shared_data / "stackexchange").glob("*.csv"))
    texts = [row["query_text"] for file in files for row in csv.DictReader(file.open(newline=""))]
    assert len(texts) == 857
    assert_agrees(texts, "tsql")


def test_the_lexer_reads_a_skeleton_once(monkeypatch):
    read, scan = [], skeletons.scan
    monkeypatch.setattr(skeletons, "scan", lambda sql, dialect: read.append(sql) or scan(sql, dialect))
    texts = [
        f"/* run {n} */ SELECT a FROM t WHERE b = 'x{n}' AND c IN ({'4, ' * n}5) GROUP BY 1 LIMIT {n}"
        for n in range(50)
    ]
    assert len(Skeletons("postgres").shape(pl.Series(texts)).forms) == len(read) == 1
