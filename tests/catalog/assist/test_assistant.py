import json
import random
from pathlib import Path

import pytest

from governance_assets.catalog.assist.assistant import Assistant
from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from tests.fuzzing import fuzz, trial
from tests.workshop import SCHEMA

SPECS = Path(__file__).parents[3] / "hocon_specs"
MORE = """
CREATE TABLE hr.reviews (id int PRIMARY KEY, author int REFERENCES staff (id), "order" int, "Due Date" date);
CREATE TABLE hr."Goals" (id int, "Title" text);
"""
JOINED = "FROM customers c JOIN orders o ON o.customer_id = c.id"
LOG = [
    *((0, f"analyst_0{n}", f"SELECT c.email, SUM(o.total) {JOINED} GROUP BY c.email") for n in (1, 2, 3)),
    (0, "analyst_01", f"SELECT c.email {JOINED} WHERE o.total > 5"),
    (0, "analyst_02", f"SELECT o.id {JOINED} WHERE o.total < 7"),
    *((0, f"analyst_0{n}", "SELECT order_id FROM items WHERE sku = 'it''s'") for n in (1, 2, 3)),
    (0, "analyst_04", "SELECT i.sku FROM items i JOIN orders o ON i.order_id = o.id"),
    (0, "analyst_04", "SELECT o.id FROM items i JOIN orders o ON i.order_id = o.id"),
    (0, "analyst_05", "SELECT note FROM scratch"),
]
# `|` is the cursor. Each case gives what the first suggestion makes of the text.
FIRST = [
    ("SELECT * FROM customers c JOIN |", "orders"),
    ("SELECT * FROM customers x JOIN orders y ON |", "y.customer_id = x.id"),
    ("SELECT * FROM customers x JOIN orders y |", "ON y.customer_id = x.id"),
    ("SELECT * FROM customers x JOIN orders y ON y.|", "customer_id = x.id"),
    ("SELECT * FROM customers x JOIN orders y ON y.customer_id = |", "x.id"),
    ("SELECT * FROM staff s JOIN |", "hr.reviews"),
    ("SELECT * FROM staff s JOIN hr.reviews r ON |", "r.author = s.id"),
    ("SELECT * FROM staff JOIN salaries ON |", "salaries.staff_id = staff.id"),
    (f"SELECT c.email {JOINED} WHERE |", "o.total"),
    (f"SELECT c.| {JOINED}", "email"),
    (f"SELECT COUNT(o.to| {JOINED}", "total"),
    (f"SELECT o.customer_id, SUM(o.total) {JOINED} GROUP BY |", "o.customer_id"),
    ("SELECT lower(email) AS e, COUNT(*) FROM customers GROUP BY |", "lower(email)"),
    ("SELECT name, id, COUNT(*) FROM staff GROUP BY name, |", "id"),
    ("SELECT * FROM sal|", "salaries"),
    ("SELECT * FROM hr.re|", "reviews"),
    ("SELECT * FROM hr.g|", '"Goals"'),
    ("SELECT s.amount FROM |", "salaries s"),
    ("select * from staff wh|", "where"),
    ("SEL|", "SELECT"),
    ("SELECT * FROM staff GROUP |", "BY"),
    ("SELECT coal| FROM staff", "COALESCE("),
    ("SELECT * FROM items WHERE sku = |", "'it''s'"),
    ("SELECT * FROM items WHERE sku = 'i|", "'it''s'"),
    ("SELECT * FROM items WHERE sku |", "="),
    ("WITH pay AS (SELECT amount AS gross FROM salaries) SELECT * FROM |", "pay"),
    ("WITH pay AS (SELECT amount AS gross FROM salaries) SELECT | FROM pay", "gross"),
    ("WITH pay AS (SELECT am| FROM salaries) SELECT * FROM staff", "amount"),
    ("SELECT d.na| FROM (SELECT * FROM staff) d", "name"),
    ("SELECT * FROM staff s WHERE EXISTS (SELECT 1 FROM salaries WHERE amount > s.na|", "name"),
    ("SELECT email FROM customers; SELECT n| FROM staff; SELECT 1 FROM items", "name"),
    ("SELECT email FROM customers UNION SELECT n| FROM staff", "name"),
    ("SELECT ';', /* FROM items */ n| FROM staff -- , orders", "name"),
    ("UPDATE salaries SET am|", "amount"),
    ("INSERT INTO salaries (staff_id, |", "amount"),
]
DIALECTS = ["", "postgres", "tsql", "mysql", "bigquery", "snowflake", "spark", "sqlite", "oracle", "duckdb"]


def ask(assistant, text, **options):
    return assistant.suggest(text.replace("|", ""), text.index("|"), **options)


def texts(assistant, text, **options):
    return [one.text for one in ask(assistant, text, **options)]


@pytest.fixture
def loaded(workshop):
    workshop.ingest("schema.sql", SCHEMA + MORE)
    workshop.log(LOG)
    return workshop


def test_what_is_offered_at_the_cursor(loaded):
    assistant = Assistant()
    wrong = {text: found for text, first in FIRST if (found := texts(assistant, text)[:3])[:1] != [first]}
    assert not wrong, str(wrong)
    for text in ("SELECT 1 -- FROM |", "SELECT /* | */ 1", "SELECT 'a|b' FROM staff", "SELECT id AS |"):
        assert texts(assistant, text) == []
    assert "orders" not in texts(assistant, "SELECT * FROM orders JOIN |")
    assert texts(assistant, "SELECT s.id, s.| FROM staff s") == ["name"]
    assert "SUM(" not in texts(assistant, "SELECT * FROM orders WHERE su|")
    assert "sku = 'it''s'" in texts(assistant, "SELECT * FROM items WHERE |")
    assert texts(assistant, "SELECT * FROM items WHERE sku = '|", dialect="bigquery") == ["'it\\'s'"]
    for dialect, quoted in (("postgres", '"{}"'), ("tsql", "[{}]"), ("mysql", "`{}`")):
        offered = texts(assistant, "SELECT r.| FROM hr.reviews r", dialect=dialect)
        assert set(offered) == {"id", "author", quoted.format("order"), quoted.format("Due Date")}
    for text, whole in (
        ("SELECT na|xx FROM staff", "SELECT name FROM staff"),
        ('SELECT "Du|" FROM hr.reviews', 'SELECT "Due Date" FROM hr.reviews'),
        ("SELECT *|", "SELECT * FROM"),
        ("SELECT 1 FROM items WHERE sku = '|' LIMIT 1", "SELECT 1 FROM items WHERE sku = 'it''s' LIMIT 1"),
    ):
        best, sql = ask(assistant, text)[0], text.replace("|", "")
        assert sql[: best.start] + best.text + sql[best.end :] == whole


def test_evidence_people_and_staleness(loaded):
    before = Assistant()
    best = ask(before, "SELECT * FROM orders JOIN |")[0]
    assert (best.refers_to, best.evidence) == (
        ["customers"],
        ["3 of 5 queries that read orders also read customers"],
    )
    assert "scratch is not in the catalogue" in ask(before, "SELECT * FROM scr|")[0].evidence
    assert not before.is_stale
    loaded.ingest(
        "people.csv", "user,role,follows\nanalyst_04,buyer,\nanalyst_08,buyer,\nanalyst_09,clerk,analyst_04\n"
    )
    loaded.ingest("policies.csv", "policy,description,applies_to\nRetention,Keep a year,items\n")
    assert before.is_stale
    assistant = Assistant()
    for user, who in (
        ("analyst_08", "people with your role, buyer"),
        ("ANALYST_09", "people whom you follow"),
    ):
        best = ask(assistant, "SELECT * FROM orders JOIN |", user=user)[0]
        assert best.text == "items"
        assert best.evidence[1:] == [
            f"2 of those were run by {who}",
            "items is under the policy Retention",
        ]


def test_a_pattern_raises_the_confidence(loaded):
    before = ask(Assistant(), "SELECT * FROM customers JOIN |")[0]
    loaded.write("query_patterns", (SPECS / "query_patterns.conf").read_text())
    loaded.phases("query_patterns")
    after = ask(Assistant(), "SELECT * FROM customers JOIN |")[0]
    assert after.evidence == ["a frequent pattern: 3 of 3 queries that read customers also read orders"]
    assert after.confidence > before.confidence


@fuzz
def test_broken_sql_never_raises(loaded, seed):
    assistant, rng = Assistant(), random.Random(seed)
    pieces = [word for text, _ in FIRST for word in text.replace("|", "").split()]
    pieces += [
        *"()(),.;'\"`[]*=\0\ud800",
        "--",
        "/*",
        "$$",
        "{{",
        "@v",
        "TOP",
        "IN (",
        "ORDER BY",
        "AS",
        '""',
    ] * 4
    answered = 0
    for _ in range(3000):
        words = rng.choice(FIRST)[0].replace("|", "").split()
        for _ in range(rng.randrange(5)):
            at = rng.randrange(len(words) + 1)
            words[at : at + rng.randrange(2)] = rng.choices(pieces, k=rng.randrange(3))
        sql = "".join(word + rng.choice("    \n") * (rng.random() < 0.9) for word in words)
        cursor = rng.choice([len(sql), rng.randrange(len(sql) + 1)])
        with trial((sql, cursor, dialect := rng.choice(DIALECTS))):
            found = assistant.suggest(sql, cursor, dialect=dialect)
        assert all(0 <= one.start <= cursor <= one.end <= len(sql) for one in found), sql
        assert all(0 <= one.confidence <= 1 and one.evidence for one in found), sql
        answered += bool(found)
    assert answered > 1000
    assert texts(assistant, "SELECT * FROM (" * 3000 + "SELECT na| FROM staff") == ["name"]


def test_an_empty_home_gives_keywords_and_is_not_created(tmp_path):
    assistant = Assistant(Home(tmp_path / "none"))
    assert texts(assistant, "SELECT a |")[0] == "FROM"
    assert not (tmp_path / "none").exists()
    with pytest.raises(GovernanceError, match="from 0 to 6"):
        assistant.suggest("SELECT", 7)


@pytest.mark.keep_quick
def test_the_command_with_only_a_schema(workshop, governance, tmp_path):
    workshop.ingest("schema.sql", SCHEMA)
    [best] = governance.json("suggest", "SELECT * FROM customers c JOIN orders o ON ", "--top", 1)
    assert (best["kind"], best["refers_to"]) == ("join", ["orders.customer_id", "customers.id"])
    lines = ['{"sql": "SELECT na FROM staff", "cursor": 9}', "nonsense", '{"sql": "", "cursor": "1"}']
    (tmp_path / "batch.jsonl").write_text("\n".join(lines))
    done = governance("suggest", "--batch", "batch.jsonl", status=1)
    assert [[one["text"] for one in json.loads(line)] for line in done.stdout.splitlines()] == [
        ["name"],
        [],
        [],
    ]
    assert "batch.jsonl:2" in done.stderr
    assert "batch.jsonl:3" in done.stderr
