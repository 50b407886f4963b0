"""DDL and scripts of queries, as people write them and as real servers dump them."""

import sqlite3
from contextlib import closing

import pytest

from tests.ingest.connectors.outputs import read


def tables(script):
    """Each catalogued table's columns, in order."""
    columns = sorted((c["position"], uid) for uid, c in script.nodes("Column").items() if "position" in c)
    return {
        table: [uid.rpartition(".")[2] for _, uid in columns if uid.rpartition(".")[0] == table]
        for table, known in script.nodes("Table").items()
        if known.get("catalogued")
    }


def descriptions(script):
    nodes = script.nodes("Table") | script.nodes("Column")
    return {uid: known["description"] for uid, known in nodes.items() if "description" in known}


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        (
            "postgres",
            "SET search_path = s; CREATE UNLOGGED TABLE IF NOT EXISTS t (id serial, key text)"
            " WITH (fillfactor=9);"
            "ALTER TABLE ONLY t ADD CONSTRAINT k PRIMARY KEY (id); COMMENT ON COLUMN s.t.key"
            " IS 'It''s; here';",
        ),
        (
            "mysql",
            "USE s; CREATE TABLE `t` (`id` int unsigned AUTO_INCREMENT, `key` enum('a')"
            " COMMENT 'It\\'s; here',"
            " PRIMARY KEY (`id`), KEY `i` (`key`)) ENGINE=InnoDB;",
        ),
        (
            "tsql",
            "IF OBJECT_ID('s.t') IS NULL BEGIN CREATE TABLE [s].[t] ([id] int IDENTITY(1,1),"
            " [key] nvarchar(max),"
            " CONSTRAINT k PRIMARY KEY CLUSTERED ([id] ASC)) ON [PRIMARY] END\nGO\nEXEC"
            " sys.sp_addextendedproperty"
            " 'MS_Description', N'It''s; here', 'SCHEMA', 's', 'TABLE', 't', 'COLUMN', 'key'\nGO\n",
        ),
        (
            "snowflake",
            "create or replace transient table S.T cluster by (ID) (ID NUMBER(38,0) primary key,"
            " KEY VARIANT COMMENT 'It''s; here');",
        ),
        (
            "bigquery",
            'CREATE TABLE `s.t` (id INT64, key STRUCT<a INT64, b STRING> OPTIONS(description="It\'s; here"),'
            " PRIMARY KEY (id) NOT ENFORCED) PARTITION BY DATE(_PARTITIONTIME);",
        ),
        (
            "spark",
            "CREATE TABLE s.t (id BIGINT PRIMARY KEY) USING DELTA PARTITIONED BY (key STRING"
            ' COMMENT "It\'s; here");',
        ),
    ],
)
def test_one_table_in_each_dialect(tmp_path, dialect, text):
    script = read(tmp_path / "schema.sql", text)
    assert (script.output.kind, script.output.context.dialect, script.rejects) == ("ddl", dialect, {})
    assert tables(script) == {"s.t": ["id", "key"]}
    assert descriptions(script) == {"s.t.key": "It's; here"}
    assert [uid for uid, c in script.nodes("Column").items() if c.get("primary_key")] == ["s.t.id"]


def test_migrations_give_the_schema_as_it_ends(tmp_path):
    script = read(
        tmp_path / "migrations.sql",
        """CREATE TABLE a (id int PRIMARY KEY, old text, gone text);
        CREATE TABLE b (a_id int REFERENCES a); CREATE TABLE c (x int);
        ALTER TABLE a RENAME COLUMN old TO new; ALTER TABLE a DROP COLUMN gone, ADD COLUMN more date;
        ALTER TABLE a RENAME TO z; DROP TABLE c;""",
    )
    assert tables(script) == {"z": ["id", "new", "more"], "b": ["a_id"]}
    assert script.edges("REFERENCES") == {("b.a_id", "z.id")}


def test_every_statement_is_accounted_for(tmp_path):
    script = read(
        tmp_path / "schema.sql",
        "CREATE TABLE a (id int);\nCREATE TABLE b (id int name text);\nGRANT ALL ON a TO"
        " x;\nCRATE TABLE c (x int);\n"
        "INSERT INTO a VALUES (1);\nSELECT id FROM a;\nCREATE VIEW v AS SELECT id FROM a;\n",
    )
    assert (set(tables(script)), script.values("line"), script.output.skipped) == ({"a", "v"}, [6], 1)
    assert list(script.rejects) == [2, 4]
    assert "comma is missing" in script.rejects[2]


def test_a_script_of_queries_catalogues_nothing(tmp_path):
    script = read(
        tmp_path / "load.sql",
        "-- a; b\r\nSELECT ';' FROM cafe\u0301;\r\nUSE shop;\r\n\r\nCREATE TABLE b AS\r\nSELECT 1;".encode(
            "utf-16"
        ),
    )
    assert (script.output.kind, script.output.records) == ("sql", [])
    assert script.values("line", "sql", "database") == [
        (2, "SELECT ';' FROM café", None),
        (5, "CREATE TABLE b AS\nSELECT 1", "shop"),
    ]


def test_queries_without_semicolons_are_parted(tmp_path):
    script = read(tmp_path / "q.sql", "SELECT a FROM t\nUNION\nSELECT a FROM u\n\nSELECT b FROM v\n")
    assert script.values("line") == [1, 5]


SHOP = (
    "CREATE TABLE customers (id int PRIMARY KEY, name varchar(20))",
    "CREATE TABLE orders (id int, customer_id int, FOREIGN KEY (customer_id) REFERENCES customers (id))",
    "CREATE VIEW names AS SELECT name FROM customers",
)


def check_shop(script, dialect, prefix):
    assert (script.output.context.dialect, script.rejects, script.rows) == (dialect, {}, [])
    assert tables(script) == {
        f"{prefix}customers": ["id", "name"],
        f"{prefix}orders": ["id", "customer_id"],
        f"{prefix}names": [],
    }
    assert script.edges("REFERENCES") == {(f"{prefix}orders.customer_id", f"{prefix}customers.id")}
    (view,) = (one for record in script.output.records for one in record.definitions if not one.is_routine)
    assert "customers" in view.sql


def test_what_pg_dump_writes(postgres, tmp_path):
    postgres.run("CREATE DATABASE dump_shop")
    routine = "CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$BEGIN CREATE TABLE no (a int); END$$"
    postgres.run(*SHOP, routine, "COMMENT ON TABLE orders IS 'Sold'", database="dump_shop")
    script = read(tmp_path / "dump", postgres.dump("dump_shop"))
    check_shop(script, "postgres", "public.")
    assert descriptions(script) == {"public.orders": "Sold"}


def test_what_mariadb_dump_writes(mariadb, tmp_path):
    mariadb.run("CREATE DATABASE dump_shop")
    mariadb.run(*SHOP, "ALTER TABLE orders COMMENT 'Sold'", database="dump_shop")
    script = read(tmp_path / "dump", mariadb.dump("dump_shop"))
    check_shop(script, "mysql", "dump_shop.")
    assert descriptions(script) == {"dump_shop.orders": "Sold"}


def test_what_sqlite_dumps(tmp_path):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(";".join([*SHOP, "INSERT INTO customers VALUES (1, 'a;b')"]))
        text = "\n".join(database.iterdump())
    check_shop(read(tmp_path / "dump", text, dialect="sqlite"), "sqlite", "")


def test_the_stack_exchange_schema(shared_data):
    script = read(shared_data / "stackexchange" / "schema.sql")
    assert (len(tables(script)), script.rejects) == (29, {})


@pytest.mark.parametrize(
    ("dialect", "text", "keys"),
    [
        ("postgres", "CREATE TABLE t (UNIQUE (B, a), a int UNIQUE, b int)", ["a", "b, a"]),
        ("postgres", "CREATE TABLE t (a int PRIMARY KEY, b int, UNIQUE (a))", None),
        ("postgres", "{t}; ALTER TABLE ONLY t ADD CONSTRAINT k UNIQUE NULLS NOT DISTINCT (b)", ["b"]),
        ("postgres", "{t}; ALTER TABLE t ADD UNIQUE (a); CREATE UNIQUE INDEX ON t (b DESC)", ["a", "b"]),
        ("postgres", "{t}; CREATE UNIQUE INDEX i ON t USING btree (a) INCLUDE (b)", ["a"]),
        ("postgres", "{t}; CREATE UNIQUE INDEX i ON t (a) WHERE b > 0; CREATE INDEX j ON t (b)", None),
        ("postgres", "{t}; CREATE UNIQUE INDEX i ON t (b, abs(a)); CREATE UNIQUE INDEX ON t ((a + 1))", None),
        ("postgres", "{t}; CREATE UNIQUE INDEX i ON t (a); DROP INDEX IF EXISTS public.i", None),
        ("postgres", "{t}; ALTER TABLE t ADD UNIQUE (a); ALTER TABLE t DROP CONSTRAINT t_a_key", None),
        (
            "postgres",
            "CREATE TABLE t (a int UNIQUE, b int UNIQUE); ALTER TABLE t DROP a, RENAME b TO c",
            ["c"],
        ),
        ("postgres", "{t}; CREATE TEMP TABLE x (a int); CREATE UNIQUE INDEX i ON x (a)", None),
        ("mysql", "CREATE TABLE t (a int, b text, UNIQUE KEY `k` (`a`, `b`(9)), KEY i (a))", ["a, b"]),
        ("mysql", "CREATE TABLE t (a int, UNIQUE INDEX k (a)); ALTER TABLE t DROP INDEX k", None),
        ("tsql", "{t}\nGO\nCREATE UNIQUE NONCLUSTERED INDEX [i] ON [t] ([b] ASC) ON [PRIMARY]\nGO", ["b"]),
    ],
)
def test_unique_keys_stand_as_they_do_at_the_end(dialect, text, keys, tmp_path):
    script = read(tmp_path / "s.sql", text.format(t="CREATE TABLE t (a int, b int)"), dialect=dialect)
    assert not script.rejects
    assert {name: table.get("unique_keys") for name, table in script.nodes("Table").items()} == {"t": keys}
