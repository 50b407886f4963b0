"""Exports of a warehouse's system views."""

import pytest

from tests.graph.contents import rows
from tests.ingest.connectors.outputs import read
from tests.ingest.loading import counts, csv_text, tables, write

COLUMNS = {
    "standard": "TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME,COLUMN_NAME,ORDINAL_POSITION,DATA_TYPE,COMMENT\n"
    "def,LIB,LOANS,FEE,5,int,Owed\ndef,LIB,LOANS,ID,2,int,\ndef,INFORMATION_SCHEMA,TABLES,X,1,int,\n",
    "clickhouse": "database,table,name,type,position,comment\n"
    "lib,loans,id,int,1,\nlib,loans,fee,int,2,Owed\n",
    "oracle": "OWNER,TABLE_NAME,COLUMN_NAME,DATA_TYPE,COLUMN_ID,COMMENTS\n"
    "LIB,LOANS,ID,int,1,\nLIB,LOANS,FEE,int,2,Owed\n",
    "snowflake": "COLUMN_ID,COLUMN_NAME,TABLE_NAME,TABLE_SCHEMA,ORDINAL_POSITION,DATA_TYPE,COMMENT,DELETED\n"
    "9,ID,LOANS,LIB,1,int,\\N,\\N\n7,FEE,LOANS,LIB,2,int,Owed,\\N\n8,OLD,LOANS,LIB,3,int,\\N,2024-03-01\n",
}


@pytest.mark.parametrize("system", COLUMNS)
def test_a_list_of_columns(tmp_path, system):
    listed = read(tmp_path / "columns.csv", COLUMNS[system])
    found = {
        uid: (c["position"], c["type"], c.get("description")) for uid, c in listed.nodes("Column").items()
    }
    assert found == {"lib.loans.id": (1, "int", None), "lib.loans.fee": (2, "int", "Owed")}
    assert {uid: table["catalogued"] for uid, table in listed.nodes("Table").items()} == {"lib.loans": True}


def test_a_glossary_that_names_columns_stays_a_glossary(tmp_path):
    for header in ("term,table_name,column_name,type", "name,table,column,type"):
        assert read(tmp_path / "terms.csv", f"{header}\nFee,loans,fee,money\n").output.kind == "glossary"


def test_columns_tables_and_views_make_one_catalogue(tmp_path, load, lineage, local_graph):
    place = "table_catalog table_schema table_name"
    columns = [
        ("p", "lib", "Loans", "fee", "INT64"),
        ("p", "tmp", "x", "a", "INT64"),
        ("p", "lib", None, "a", ""),
    ]
    write(tmp_path / "in" / "columns.csv", csv_text(f"{place} column_name data_type", *columns))
    made = [
        (
            "p",
            "lib",
            "Loans",
            "BASE TABLE",
            "CREATE TABLE `p.lib.Loans` (fee INT64 OPTIONS(description='Owed'));",
        ),
        ("p", "lib", "owed", "VIEW", "CREATE VIEW `p.lib.owed` AS SELECT * FROM `p.lib.Loans`;"),
    ]
    write(tmp_path / "in" / "tables.csv", csv_text(f"{place} table_type ddl", *made))
    view = ("p", "lib", "big", "create view big as select fee from owed where fee > 9")
    write(tmp_path / "in" / "views.csv", csv_text(f"{place} view_definition", view))
    assert counts(load(tmp_path / "in", exclude=["TMP"])) == (5, 4, 0, 1)
    assert rows(local_graph, "MATCH (t:Table) RETURN t.name, t.kind, t.catalogued") == {
        ("p.lib.Loans", "table", True),
        ("p.lib.owed", "view", True),
        ("p.lib.big", "view", True),
    }
    assert lineage("Column") == {("loans.fee", "owed.fee"), ("owed.fee", "big.fee")}
    assert rows(local_graph, "MATCH (c:Column {description: 'Owed'}) RETURN c.name") == {("fee",)}


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        ({"include": ["lib.*"]}, {"lib.app.a", "lib.tmp.b"}),
        ({"include": ["app"], "exclude": ["h?"]}, {"lib.app.a"}),
    ],
)
def test_patterns_leave_out_statements_too(tmp_path, load, local_graph, patterns, kept):
    ran = [("SELECT 1 FROM app.a", "lib"), ("SELECT 1 FROM lib.tmp.b", "hr"), ("SELECT 1 FROM app.c", "hr")]
    (loaded,) = load(write(tmp_path / "log.csv", csv_text("sql database", *ran)), **patterns).inputs
    assert (tables(local_graph), loaded.skipped) == (kept, 3 - len(kept))


def test_tags(tmp_path):
    tagged = [
        ("PII", "true", "COLUMN", "LIB", "APP", "MEMBERS", "MAIL"),
        ("TIER", "gold", "TABLE", "LIB", "APP", "MEMBERS", None),
        ("TIER", "raw", "SCHEMA", "LIB", None, "APP", None),
        ("TIER", "raw", "DATABASE", None, None, "LIB", None),
        ("COST", "x", "WAREHOUSE", None, None, "WH", None),
    ]
    header = "TAG_NAME TAG_VALUE DOMAIN OBJECT_DATABASE OBJECT_SCHEMA OBJECT_NAME COLUMN_NAME"
    assert read(tmp_path / "tags.csv", csv_text(header, *tagged)).edges("TAGGED") == {
        ("lib.app.members.mail", "pii"),
        ("lib.app.members", "tier:gold"),
        ("lib.app", "tier:raw"),
        ("lib", "tier:raw"),
    }


def test_grants_and_roles(tmp_path):
    granted = [
        ("SELECT", "TABLE", "LOANS", "LIB", "APP", "ROLE", "CLERK", None),
        ("INSERT", "TABLE", "LOANS", "LIB", "APP", "USER", "A1", None),
        ("DELETE", "TABLE", "LOANS", "LIB", "APP", "ROLE", "CLERK", "2024-03-01"),
        ("USAGE", "SCHEMA", "APP", "LIB", "APP", "ROLE", "CLERK", None),
        ("USAGE", "ROLE", "CLERK", None, None, "ROLE", "HEAD", None),
        ("USAGE", "WAREHOUSE", "WH", None, None, "ROLE", "CLERK", None),
    ]
    header = "PRIVILEGE GRANTED_ON NAME TABLE_CATALOG TABLE_SCHEMA GRANTED_TO GRANTEE_NAME DELETED_ON"
    listed = read(tmp_path / "grants.csv", csv_text(header, *granted))
    assert {row[:4] for record in listed.output.records for row in record.rows() if row[2]} == {
        ("GRANTED", "role:clerk", "table:lib.app.loans", '{"privilege":"SELECT"}'),
        ("GRANTED", "person:a1", "table:lib.app.loans", '{"privilege":"INSERT"}'),
        ("GRANTED", "role:clerk", "schema:lib.app", '{"privilege":"USAGE"}'),
        ("MEMBER_OF", "role:head", "role:clerk", ""),
    }
    assert listed.output.skipped == 2


@pytest.mark.parametrize("dialect", [None, "snowflake"])
def test_a_view_s_own_list_names_its_columns(tmp_path, load, lineage, dialect):
    view = ("LIB", "APP", "OWED", "-- daily\ncreate view owed (amount) as select fee from loans;")
    path = write(
        tmp_path / "views.csv", csv_text("TABLE_CATALOG TABLE_SCHEMA TABLE_NAME VIEW_DEFINITION", view)
    )
    load(path, dialect=dialect)
    assert lineage("Column") == {("loans.fee", "owed.amount")}


def test_clickhouse_s_materialized_views_fill_their_target(tmp_path, load, lineage):
    def view(name, query):
        ddl = f"CREATE MATERIALIZED VIEW lib.{name} TO marts.`totals` (`fee` Int8) AS {query}"
        return "lib", name, "MaterializedView", ddl, query

    views = [view("a", "SELECT fee FROM lib.loans"), view("b", "SELECT fine AS fee FROM lib.fines")]
    load(
        write(tmp_path / "tables.csv", csv_text("database name engine create_table_query as_select", *views))
    )
    assert {source for source, to in lineage("Column") if to == "totals.fee"} == {"loans.fee", "fines.fine"}


@pytest.mark.parametrize(
    "text",
    [
        "schema_name,table_name,name,column_id,system_type_name\ndbo,loans,fee,1,int\n",
        "table,name,type\nloans,fee,int\n",
        "table_name,column_name,data_type,is_hidden\nloans,fee,int,NO\nloans,_PARTITIONTIME,TIMESTAMP,YES\n",
    ],
)
def test_other_lists_of_columns(tmp_path, text):
    columns = read(tmp_path / "columns.csv", text).nodes("Column").values()
    assert [(column["name"], column["type"]) for column in columns] == [("fee", "int")]
