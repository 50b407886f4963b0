import polars as pl
import pytest

from governance_assets.catalog.assist.assistant import Assistant
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.graph.change_set import Provenance
from governance_assets.pipeline.forget import forget
from governance_assets.sql.skeletons import Skeletons
from tests.workshop import SCHEMA

BY_EMAIL = "SELECT id FROM customers WHERE email = 'zebra'"
THREE = [(0, f"analyst_0{number}", BY_EMAIL) for number in (1, 2, 3)]


def holders(workshop, word="zebra"):
    """The folders of the home in which a table holds the word."""
    files = workshop.graph.home.path.rglob("*.parquet")
    return {file.parent.name for file in files if word in str(pl.read_parquet(file).rows())}


def offered():
    return [one.text for one in Assistant().suggest("SELECT * FROM customers WHERE email = '")]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT 1 FROM t WHERE a = -5 AND b != 'x''y'", ["t a = -5", "t b <> 'x''y'"]),
        (
            "SELECT 1 FROM s.t x JOIN u ON u.k = 2 WHERE x.a IN (1, -2)",
            ["u k = 2", "s.t a = 1", "s.t a = -2"],
        ),
        ("SELECT 1 FROM t WHERE a = $1 AND b = 1 + c AND 2 * d = 4 AND password = 'x'", []),
        ("SELECT 1 FROM (SELECT email AS a FROM t) d WHERE a = 'x'", []),
        ("UPDATE t SET a = 'x' WHERE b = TRUE", ["t b = TRUE"]),
    ],
)
def test_what_is_captured(sql, expected):
    found = Skeletons("postgres").shape(pl.Series([sql])).literals.drop("row").rows()
    assert sorted(map(" ".join, found)) == sorted(expected)


def test_three_people_in_separate_files_and_forgetting_one(workshop):
    workshop.log([*THREE[:2], (1, "ANALYST_01", BY_EMAIL), (0, "", BY_EMAIL)], "first.csv")
    assert holders(workshop) == set()
    workshop.log(THREE[2:], "second.csv")
    workshop.ingest("schema.sql", SCHEMA)
    assert (holders(workshop), offered()) == ({"sources"}, ["'zebra'"])
    forget(workshop.graph, "first.csv", "steward_01")
    assert (holders(workshop), offered()) == (set(), [])


def test_three_shapes_where_there_are_no_users(workshop):
    workshop.log([(day, "", BY_EMAIL) for day in range(4)] + [(0, "", f"{BY_EMAIL} LIMIT 1")])
    assert holders(workshop) == set()
    workshop.log([(0, "", f"{BY_EMAIL} ORDER BY id")], "more.csv")
    assert offered() == ["'zebra'"]


@pytest.mark.parametrize("asset", ["customers", "customers.email"])
def test_a_tag_purges(workshop, asset):
    workshop.ingest("schema.sql", SCHEMA)
    workshop.log([*THREE, *((0, user, "SELECT 1 FROM items WHERE sku = 'okapi'") for _, user, _ in THREE)])
    for tag, left in (("non-sensitive", {"sources"}), ("PII", set())):
        with editing(workshop.graph, Provenance("test")) as draft:
            draft.link(draft.names.find(asset).uid, "TAGGED", draft.create("Tag", tag).uid)
        assert holders(workshop) == left
    assert holders(workshop, "okapi") == {"sources"}
    [occurrences] = (workshop.graph.home.path / "sources").glob("sightings-*")
    assert set(pl.read_parquet(occurrences)["column"]) == {"sku"}


def test_a_broader_term_purges_now_and_later(workshop):
    workshop.log(THREE)
    assert holders(workshop) == {"sources"}
    workshop.ingest(
        "glossary.csv", "term,parent,assigned_to,tags\nPersonal,,,pii\nEmail,Personal,customers.email,\n"
    )
    assert holders(workshop) == set()
    workshop.log([(1, user, sql) for _, user, sql in THREE], "later.csv")
    assert holders(workshop) == set()
