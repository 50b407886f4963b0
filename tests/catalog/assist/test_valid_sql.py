"""Queries that are built from the top suggestions run on a real engine."""

import random

import duckdb
import pytest

from governance_assets.catalog.assist.assistant import Assistant
from governance_assets.graph.context_graph import ContextGraph
from tests.workshop import Workshop

SCHEMA = """
CREATE TABLE authors (id int PRIMARY KEY, name text, born date);
CREATE TABLE books (id int PRIMARY KEY, author_id int REFERENCES authors (id), name text, pages int);
CREATE TABLE prizes (winner int REFERENCES authors (id));
CREATE TABLE topics (id int PRIMARY KEY, name text);
CREATE TABLE book_topics (book_id int REFERENCES books (id), topic_id int REFERENCES topics (id));
"""
QUERIES = [
    "SELECT a.name, COUNT(b.id) FROM authors a JOIN books b ON b.author_id = a.id GROUP BY a.name",
    "SELECT id, name FROM books WHERE pages > 100 ORDER BY pages",
    "SELECT id FROM topics WHERE name = '##Topic##'",
    "SELECT author_id, SUM(pages) FROM books GROUP BY author_id HAVING MAX(pages) > 9",
]


@pytest.fixture(scope="module")
def assistant(new_home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    with ContextGraph(new_home(folder / "home")) as graph:
        workshop = Workshop(folder, graph)
        workshop.ingest("schema.sql", SCHEMA, dialect="duckdb")
        workshop.log([(0, f"analyst_0{n}", sql) for sql in QUERIES for n in (1, 2, 3)], dialect="duckdb")
        return Assistant(graph.home)


def taken(assistant, sql, *kinds, chance=None):
    """The text with one of the first three suggestions of these kinds, or None if there is none."""
    found = [one for one in assistant.suggest(sql, top=30) if not kinds or one.kind in kinds][:3]
    one = found and (chance.choice(found) if chance else found[0])
    return sql[: one.start] + one.text + sql[one.end :] if one else None


def built(assistant, chance):
    def more(text, *kinds):
        return taken(assistant, text, *kinds, chance=chance)

    sql, grouped = more("SELECT ", "column"), chance.random() < 0.6
    if grouped:
        function = chance.choice(["COUNT", "SUM", "AVG", "MAX"])
        sql = (more(f"{sql}, {function}(", "column", "keyword") or f"{sql}, COUNT(*") + ")"
    sql = taken(assistant, f"{sql} FROM ")
    for _ in range(chance.randrange(3)):
        longer = more(f"{sql} JOIN ", "table")
        sql = (longer and taken(assistant, f"{longer} ON ", "join")) or sql
    if chance.random() < 0.5:
        sql = more(f"{sql} WHERE ", "predicate") or more(f"{sql} WHERE ", "column") + " IS NULL"
    if grouped:
        assert "ORDER BY" not in [one.text for one in assistant.suggest(f"{sql} ")]
        sql = taken(assistant, f"{sql} GROUP BY ")
        sql = more(f"{sql} HAVING ", "column") + " IS NOT NULL" if chance.random() < 0.5 else sql
    return more(f"{sql} ORDER BY ", "column")


def test_queries_from_the_top_suggestions_run(assistant):
    chance = random.Random(20)
    queries = {built(assistant, chance) for _ in range(150)}
    assert len(queries) > 80
    with duckdb.connect() as database:
        database.execute(SCHEMA)
        for sql in sorted(queries):
            database.execute(sql)


def test_a_many_to_many_join_gets_its_bridge(assistant):
    assert taken(assistant, "SELECT * FROM books b JOIN topics t ON ") == (
        "SELECT * FROM books b JOIN book_topics ON book_topics.book_id = b.id "
        "JOIN topics t ON book_topics.topic_id = t.id"
    )
    evidence = {one.text: one.evidence for one in assistant.suggest("SELECT * FROM books JOIN ")}
    assert "it is joined through book_topics" in evidence["topics"]


@pytest.mark.slow
def test_a_bridge_is_offered_beside_a_direct_join_that_is_rare(workshop):
    through = "JOIN book_topics ON book_topics.book_id = b.id JOIN topics t ON book_topics.topic_id = t.id"
    direct = "JOIN topics t ON t.name = b.name"
    workshop.ingest("schema.sql", SCHEMA)
    joins = {"b.id": through, "b.pages": through, "t.id": direct}
    workshop.log([(0, "analyst_01", f"SELECT {one} FROM books b {join}") for one, join in joins.items()])
    assistant = Assistant(workshop.graph.home)
    first, second = assistant.suggest("SELECT * FROM books b JOIN topics t ON ")[:2]
    assert {f"JOIN {one.text}" for one in (first, second)} == {"JOIN t.name = b.name", through}
    after = assistant.suggest(f"SELECT * FROM books b {through.rpartition(' ON ')[0]} ON ")
    assert not any("JOIN" in one.text for one in after)


def test_a_join_that_the_names_show_comes_before_the_bridge(workshop):
    workshop.ingest("schema.sql", SCHEMA + "ALTER TABLE topics ADD best_book_id int;")
    first, *others = Assistant(workshop.graph.home).suggest("SELECT * FROM books b JOIN topics t ON ")
    assert first.text == "t.best_book_id = b.id"
    assert any(one.text.startswith("book_topics ON") for one in others)


def test_two_tables_that_refer_to_one_key_join_on_it(assistant):
    assert taken(assistant, "SELECT * FROM books b JOIN prizes p ON ").endswith("ON p.winner = b.author_id")


def test_a_star_is_counted_and_a_parameter_is_no_value(assistant):
    assert taken(assistant, "SELECT COUNT(") == "SELECT COUNT(*"
    assert taken(assistant, "SELECT * FROM topics WHERE name = ", "literal") is None
    assert taken(assistant, "SELECT * FROM books WHERE pages > ", "literal").endswith("> 100")


def test_a_join_that_would_make_a_name_ambiguous_is_not_the_first_choice(assistant):
    assert "JOIN" not in taken(assistant, "SELECT name FROM authors ")
    (books,) = (one for one in assistant.suggest("SELECT name FROM authors JOIN ") if one.text == "books")
    assert "it has name too, so qualify that" in books.evidence
