import secrets
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

import duckdb
import pytest

from governance_assets.graph.facts import decode
from tests.graph.contents import rows
from tests.tiers import needing

SHOP = [
    "CREATE TABLE customers (id integer PRIMARY KEY, email varchar(80) UNIQUE)",
    """CREATE TABLE orders (region integer, nr integer, customer integer, total decimal(9,2),
       PRIMARY KEY (nr, region), FOREIGN KEY (customer) REFERENCES customers (id))""",
    """CREATE TABLE parcels (order_nr integer, order_region integer,
       FOREIGN KEY (order_nr, order_region) REFERENCES orders (nr, region))""",
    """CREATE VIEW spend (who, amount) AS SELECT c.email, sum(o.total) FROM customers c
       JOIN orders o ON o.customer = c.id WHERE c.email <> 'a-literal' GROUP BY c.email""",
    "CREATE VIEW big AS SELECT * FROM spend WHERE amount > 100",
]
COMMENTS = ["COMMENT ON TABLE customers IS 'Who''s buying'", "COMMENT ON COLUMN customers.email IS 'Größe'"]


@dataclass
class Shop:
    location: str
    prefix: str
    dump: str
    options: dict = field(default_factory=dict)
    """What the dump does not say of itself."""
    has_comments: bool = True


@pytest.fixture
def name():
    return f"shop_{secrets.token_hex(3)}"


@pytest.fixture
def sqlite_shop(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(";".join(SHOP))
        dump = "\n".join(connection.iterdump())
    return Shop(str(tmp_path / "shop.db"), "", dump, {"dialect": "sqlite"}, has_comments=False)


@pytest.fixture
def duckdb_shop(tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        connection.execute(";".join([*SHOP, *COMMENTS, f"EXPORT DATABASE '{tmp_path}/export'"]))
    # DuckDB exports no comments.
    dump = (tmp_path / "export" / "schema.sql").read_text() + ";\n".join(COMMENTS)
    options = {"dialect": "duckdb", "default_database": "shop", "default_schema": "main"}
    return Shop(f"duckdb:///{tmp_path}/shop.duckdb", "shop.main.", dump, options)


@pytest.fixture
def postgres_shop(postgres, name):
    postgres.run(f"CREATE DATABASE {name}")
    postgres.run(*SHOP, *COMMENTS, database=name)
    url = postgres.url(name).replace("postgresql:", "postgresql+psycopg:")
    return Shop(url, f"{name}.public.", postgres.dump(name), {"default_database": name})


@pytest.fixture
def mariadb_shop(mariadb, name):
    comments = "ALTER TABLE customers COMMENT 'Who''s buying', MODIFY email varchar(80) COMMENT 'Größe'"
    mariadb.run(f"CREATE DATABASE {name}", f"USE {name}", *SHOP, comments)
    mariadb.add_user(name, f"SELECT, SHOW VIEW ON {name}.*")
    return Shop(mariadb.url(name, user=name), f"{name}.", mariadb.dump(name))


@pytest.fixture(params=["sqlite", "duckdb", needing("postgres"), needing("mariadb")])
def shop(request):
    return request.getfixturevalue(f"{request.param}_shop")


def test_a_database_gives_its_tables_keys_comments_and_lineage(shop, load, lineage, local_graph):
    (loaded,) = load(shop.location).inputs
    assert (loaded.error, loaded.kind, loaded.read, loaded.loaded) == (None, "database", 5, 5)
    tables = (
        "MATCH (t:Table) RETURN t.name, t.catalogued, t.kind, t.primary_key, t.unique_keys ORDER BY t.name"
    )
    assert local_graph.read(tables).values == [
        (f"{shop.prefix}big", True, "view", None, None),
        (f"{shop.prefix}customers", True, "table", ["id"], ["email"]),
        (f"{shop.prefix}orders", True, "table", ["nr", "region"], None),
        (f"{shop.prefix}parcels", True, "table", None, None),
        (f"{shop.prefix}spend", True, "view", None, None),
    ]
    assert rows(local_graph, "MATCH (a)-[:REFERENCES]->(b) RETURN a.name, b.name") == {
        ("customer", "id"),
        ("order_nr", "nr"),
        ("order_region", "region"),
    }
    described = rows(local_graph, "MATCH (n) WHERE n.description IS NOT NULL RETURN n.name, n.description")
    comments = {(f"{shop.prefix}customers", "Who's buying"), ("email", "Größe")}
    assert described == (comments if shop.has_comments else set())
    assert lineage("Column") == {
        ("customers.email", "spend.who"),
        ("orders.total", "spend.amount"),
        ("spend.who", "big.who"),
        ("spend.amount", "big.amount"),
    }
    assert "a-literal" not in "".join(local_graph.facts(f"source:{loaded.source}")["properties"])
    assert load(shop.location).written == 0


def test_a_database_and_its_dump_say_the_same(shop, load, local_graph, tmp_path):
    def facts(source):
        found = {tuple(row[:4]): decode(row[4]) for row in local_graph.facts(f"source:{source}").rows()}
        for (_, uid, _, _), properties in found.items():
            if "spend." in uid or "big." in uid:  # DDL does not list a view's columns. They are inferred.
                properties.pop("type", None)
                properties.pop("position", None)
        return found

    (tmp_path / "dump.sql").write_text(shop.dump)
    assert not load(tmp_path / "dump.sql", source="dump", **shop.options).errors
    dumped = facts("dump")
    assert not load(shop.location, source="live").errors
    assert len(dumped) > 40
    assert facts("live") == dumped


def test_postgres_keeps_names_apart_by_schema_and_letter_case(postgres, name, load, local_graph):
    postgres.run(f"CREATE DATABASE {name}")
    postgres.run(
        'CREATE SCHEMA "Old"; CREATE TABLE "Old".t ("A" int, a int); CREATE TABLE t (a int)',
        'CREATE VIEW v AS SELECT "A" AS x FROM "Old".t UNION SELECT a FROM t',
        database=name,
    )
    assert not load(postgres.url(name)).errors
    assert rows(local_graph, "MATCH (:Column)-[:DERIVED_FROM]->(c) RETURN c.qualified_name") == {
        (f"{name}.Old.t.A",),
        (f"{name}.public.t.a",),
    }
    stored = [path for path in local_graph.home.path.rglob("*") if path.is_file()]
    assert stored
    assert not [path for path in stored if postgres.password.encode() in path.read_bytes()]


def test_a_mysql_user_who_may_only_select_is_told_what_is_hidden(
    mariadb, mariadb_shop, name, load, local_graph
):
    mariadb.add_user(f"{name}_reader", f"SELECT ON {name}.*")
    (loaded,) = load(mariadb.url(user=f"{name}_reader")).inputs
    assert loaded.loaded == 5
    assert "big, spend. Grant the user SHOW VIEW" in loaded.notes[0]
    assert rows(local_graph, "MATCH ()-[r:REFERENCES]->() RETURN count(r)") == {(3,)}


def test_a_dropped_view_leaves_the_graph(sqlite_shop, load, lineage):
    load(sqlite_shop.location)
    with closing(sqlite3.connect(sqlite_shop.location)) as connection:
        connection.execute("DROP VIEW big")
    load(sqlite_shop.location)
    assert lineage("Table") == {("customers", "spend"), ("orders", "spend")}


def test_sqlite_takes_the_name_that_the_user_gives(sqlite_shop, load, local_graph):
    load(sqlite_shop.location, default_database="app")
    assert rows(local_graph, "MATCH (:Table {name: 'app.big'})-[:DERIVED_FROM]->(t) RETURN t.name") == {
        ("app.spend",)
    }


def test_a_url_that_lacks_its_host_shows_no_password(load):
    (failed,) = load("postgresql://reader:s3cret/shop").inputs
    assert "USER:PASSWORD@HOST" in failed.error
    assert "s3cret" not in repr(failed)
