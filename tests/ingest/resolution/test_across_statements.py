"""Lineage that takes several statements together: chains of jobs, renames, shards, structs and gaps."""

import random

import duckdb
import pytest

from governance_assets.catalog.assist.assistant import Assistant
from governance_assets.catalog.lineage.gaps import listed_gaps
from governance_assets.catalog.search.finder import Finder
from governance_assets.catalog.stewardship import tags
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.column_reads import column_reads
from governance_assets.graph.rules.gaps import Coverage, coverage
from tests.catalog.propagation.stewarding import Steward
from tests.ingest.loading import csv_text

MARK = "marked"


def logged(workshop, *statements, name="log.csv", **options):
    rows = ((f"2026-03-02 10:{i // 60:02}:{i % 60:02}", "job", 1, sql) for i, sql in enumerate(statements))
    return workshop.ingest(name, csv_text("time user session sql", *rows), **options)


def tagged(workshop, *names):
    steward = Steward(workshop)
    for name in names:
        steward(tags.tag, name, "pii")
    return steward.tags()


def model_of(workshop):
    return ReadModel(workshop.graph.journal)


def test_a_tag_follows_a_chain_of_jobs_that_was_loaded_backwards(workshop):
    logged(
        workshop, "CREATE TABLE third AS SELECT iban, town FROM second JOIN places USING (id)", name="3.csv"
    )
    logged(workshop, "CREATE TABLE second AS SELECT * FROM first", name="2.csv")
    logged(workshop, "CREATE TABLE first AS SELECT id, iban FROM payees", name="1.csv")
    workshop.ingest(
        "s.sql", "CREATE TABLE payees (id int, iban text); CREATE TABLE places (id int, town text);"
    )
    inherited = dict.fromkeys(("first.iban", "second.iban", "third.iban"), "pii*")
    assert tagged(workshop, "payees.iban") == {"payees.iban": "pii"} | inherited
    assert coverage(model_of(workshop)) == Coverage(columns=6, traced=6, tables=0)


@pytest.mark.parametrize(
    ("dialect", "statements"),
    [
        (
            "postgres",
            [
                "CREATE TABLE m.out__dbt_tmp AS SELECT iban FROM s.payees",
                "ALTER TABLE m.out RENAME TO out__dbt_backup",
                "ALTER TABLE m.out__dbt_tmp RENAME TO out",
                "DROP TABLE IF EXISTS m.out__dbt_backup CASCADE",
            ],
        ),
        (
            "snowflake",
            [
                "CREATE TABLE m.out_new AS SELECT iban FROM s.payees",
                "ALTER TABLE m.out_new SWAP WITH m.out",
                "DROP TABLE m.out_new",
            ],
        ),
        (
            "tsql",
            [
                "SELECT iban INTO m.out_stg FROM s.payees",
                "DROP TABLE m.out",
                "EXEC sp_rename 'm.out_stg', 'out'",
            ],
        ),
    ],
    ids=["dbt", "swap", "sp_rename"],
)
def test_a_table_that_is_built_aside_and_moved_in_is_one_table(workshop, dialect, statements):
    logged(workshop, *statements, dialect=dialect)
    found = {name.lower(): tag for name, tag in tagged(workshop, "payees.iban").items()}
    assert found == {"s.payees.iban": "pii", "m.out.iban": "pii*"}
    assert workshop.rows("MATCH (t:Table) RETURN toLower(t.name), t.current") == {
        ("s.payees", None),
        ("m.out", None),
    }


def test_ended_tables_keep_their_history_and_shards_are_one_table(workshop):
    logged(
        workshop,
        "CREATE TABLE d.gone AS SELECT iban FROM d.pay_20260301",
        "CREATE TABLE d.early AS SELECT iban FROM d.pay_20260302",
        "CREATE TABLE d.kept AS SELECT iban FROM `d.pay_*`",
        "DROP TABLE d.gone",
        "ALTER TABLE d.early RENAME TO late",
        dialect="bigquery",
    )
    assert workshop.rows("MATCH (t:Table) RETURN t.name, t.current, t.renamed_to, t.shards") == {
        ("d.gone", False, None, None),
        ("d.early", False, "d.late", None),
        ("d.late", None, None, None),
        ("d.kept", None, None, None),
        ("d.pay_*", None, None, 2),
    }
    inherited = dict.fromkeys(("d.gone.iban", "d.early.iban", "d.late.iban", "d.kept.iban"), "pii*")
    assert tagged(workshop, "pay_20260302.iban") == {"d.pay_*.iban": "pii"} | inherited


def test_a_tag_on_a_field_reaches_the_whole_struct_and_not_its_neighbours(workshop):
    schema = """
        CREATE TABLE d.s (id INT64, card STRUCT<pan STRING, brand STRING>,
                          legs ARRAY<STRUCT<seat STRING, guest STRING>>);
        CREATE VIEW d.brands AS SELECT card.brand, leg.seat FROM d.s, UNNEST(legs) AS leg;
        CREATE VIEW d.guests AS SELECT leg.guest FROM d.s, UNNEST(legs) AS leg;
        CREATE VIEW d.dumped AS SELECT TO_JSON_STRING(card) AS text FROM d.s;
        CREATE VIEW d.flat AS SELECT card.* FROM d.s;
        CREATE VIEW d.either AS SELECT IF(a.pan IS NULL, b, a).* FROM d.flat AS a, d.flat AS b;
    """
    workshop.ingest("s.sql", schema, dialect="bigquery")
    found = tagged(workshop, "d.s.card.pan", "d.s.legs.guest")
    assert {name for name in found if not name.startswith("d.s.")} == {
        "d.guests.guest", "d.dumped.text", "d.flat.pan", "d.either.pan",
    }  # fmt: skip
    assert not {"d.s.card.brand", "d.s.legs.seat", "d.s.id"} & found.keys()


def test_stars_and_whole_rows_read_every_column(workshop):
    workshop.ingest("s.sql", "CREATE TABLE d.s (id INT64, iban STRING);", dialect="bigquery")
    reads = {
        "SELECT iban FROM d.s": "selected",
        "SELECT * FROM d.s": "whole_row",
        "SELECT TO_JSON(r) FROM d.s AS r": "whole_row",
        "SELECT id FROM d.s WHERE iban IS NULL": "filtered",
    }
    others = (
        "SELECT * EXCEPT (iban) FROM d.s",
        "SELECT COUNT(*) FROM d.s",
        "SELECT id FROM (SELECT * FROM d.s)",
    )
    logged(workshop, *reads, *others, dialect="bigquery")
    model = model_of(workshop)
    found = column_reads(model, [model.names.find("s.iban").uid])
    assert {model.name(query): how for query, _, how in found.iter_rows()} == reads


def test_what_is_fed_through_a_gap_is_possibly_sensitive_and_listed_first(workshop):
    workshop.ingest("s.sql", "CREATE TABLE payees (id int, iban text);")
    logged(
        workshop,
        "CREATE TABLE harmless AS SELECT * FROM unknown_table",
        "INSERT INTO unread SELECT iban, CASE WHEN FROM payees WHERE",
    )
    assert tagged(workshop, "payees.iban") == {"payees.iban": "pii", "unread": "possibly_sensitive*"}
    gaps = listed_gaps(model_of(workshop))
    assert list(dict.fromkeys((gap.name, gap.sensitive) for gap in gaps)) == [
        ("unread", True),
        ("harmless", False),
    ]
    assert gaps[-1].reason == "the columns of unknown_table are not known"


def test_a_wrong_default_schema_gets_a_note(workshop):
    workshop.ingest("s.sql", "CREATE TABLE pay.payees (id int);")
    (report,) = logged(workshop, "SELECT id FROM payees", default_schema="public").inputs
    assert any("`pay` has these names: payees" in note for note in report.notes)


def _random_jobs(chance, prefix, count):
    """Statements that each make a table from earlier ones. Every column is text."""
    columns = {f"{prefix}0": ["k", "secret", "plain"]}
    for number in range(1, count):
        name, (a, b) = f"{prefix}{number}", chance.choices(list(columns), k=2)
        x, y, z = *chance.choices(columns[a], k=2), chance.choice(columns[b])
        new = [f"x{number}", f"y{number}"]
        query, columns[name] = chance.choice(
            [
                (f"SELECT * FROM {a}", columns[a]),
                (
                    f"SELECT * RENAME ({x} AS {new[0]}) FROM {a}",
                    [new[0] if c == x else c for c in columns[a]],
                ),
                (f"SELECT * REPLACE (lower({y}) AS {x}) FROM {a}", columns[a]),
                (f"SELECT l.*, r.{z} AS {new[0]} FROM {a} l, {b} r LIMIT 3", [*columns[a], new[0]]),
                (f"SELECT {x} || {y} AS {new[0]}, 'fixed' AS {new[1]} FROM {a}", new),
                (f"SELECT {x} AS {new[0]} FROM {a} UNION ALL SELECT {z} FROM {b}", new[:1]),
                (f"WITH w AS (SELECT * FROM {a}) SELECT max({x}) AS {new[0]} FROM w", new[:1]),
                (f"SELECT to_json(r)::text AS {new[0]} FROM {a} r", new[:1]),
                (f"SELECT s.* FROM (SELECT {{'{new[0]}': {x}, '{new[1]}': {y}}} AS s FROM {a})", new),
                (f"SELECT unnest([{x}, {y}]) AS {new[0]} FROM {a}", new[:1]),
                (f"SELECT (SELECT min({z}) FROM {b}) AS {new[0]}, {x} AS {new[1]} FROM {a}", new),
            ]
        )
        yield from chance.choice(
            [
                [f"CREATE TABLE {name} AS {query}"],
                [f"CREATE VIEW {name} AS {query}"],
                [
                    f"CREATE TABLE {name} ({' text, '.join(columns[name])} text)",
                    f"INSERT INTO {name} {query}",
                ],
                [f"CREATE TABLE {name}_tmp AS {query}", f"ALTER TABLE {name}_tmp RENAME TO {name}"],
                [f"CREATE TEMP TABLE w{name} AS {query}", f"CREATE TABLE {name} AS SELECT * FROM w{name}"],
            ]
        )


def test_every_column_that_duckdb_fills_with_a_marked_value_has_the_tag(workshop):
    chance, prefixes = random.Random(16), [f"chain{letter}" for letter in "abcdefghijkl"]
    schema = "".join(f"CREATE TABLE {prefix}0 (k text, secret text, plain text);" for prefix in prefixes)
    jobs = [sql for prefix in prefixes for sql in _random_jobs(chance, prefix, 12)]
    with duckdb.connect() as database:
        database.execute(schema + "".join(f"INSERT INTO {p}0 VALUES ('1', '{MARK}', 'p');" for p in prefixes))
        database.execute(";".join(jobs))
        listed = "SELECT table_name, column_name FROM duckdb_columns() WHERE table_name LIKE 'chain%'"
        columns = database.sql(listed).fetchall()
        holding = {
            f"{table}.{column}"
            for table, column in columns
            if database.sql(f"FROM {table} WHERE {column} LIKE '%{MARK}%'").fetchall()
        }
    logged(workshop, *jobs, dialect="duckdb")
    workshop.ingest("s.sql", schema, dialect="duckdb")
    steward = Steward(workshop)
    steward(
        lambda draft, _: [tags.tag(draft, draft.names.find(f"{p}0.secret"), "pii") for p in prefixes],
        "chaina0",
    )
    found = {name for name, tag in steward.tags().items() if tag.startswith("pii")}
    assert len(holding) > 50
    assert holding - found == set()
    # Tagging everything would pass too. MIN and LIMIT may drop the value, so the two need not be equal.
    assert len(found) < 1.2 * len(holding) < len(columns)


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("tsql", "SELECT iban AS x INTO m.w FROM s.payees\nGO\nsp_rename 'm.w', 'out'"),
        (
            "postgres",
            "CREATE TABLE m.w (x text); INSERT INTO m.w SELECT iban FROM s.payees;"
            "ALTER TABLE m.w RENAME TO out;",
        ),
        ("postgres", "CREATE TABLE m.out AS SELECT iban FROM s.payees; ALTER TABLE m.out RENAME iban TO x;"),
        (
            "postgres",
            'CREATE TABLE m.out ("In" text, x text GENERATED ALWAYS AS (lower("In")) STORED);'
            'INSERT INTO m.out ("In") SELECT iban FROM s.payees;',
        ),
        (
            "oracle",
            "CREATE PACKAGE BODY jobs AS PROCEDURE a IS BEGIN NULL; END;\n"
            "PROCEDURE b IS BEGIN INSERT INTO m.out (x) SELECT iban FROM s.payees; END; END jobs;\n/",
        ),
        ("snowflake", "CREATE TABLE m.w AS SELECT iban AS x FROM s.payees; CREATE TABLE m.out CLONE m.w;"),
    ],
)
@pytest.mark.slow
def test_a_tag_follows_what_a_file_of_ddl_does(workshop, dialect, script):
    workshop.ingest("s.sql", f"CREATE TABLE s.payees (iban varchar(34));\n{script}\n", dialect=dialect)
    assert tagged(workshop, "s.payees.iban").get("m.out.x") == "pii*"


def test_values_that_a_session_keeps_in_a_variable_are_a_gap(workshop):
    statements = "SET @v = (SELECT max(iban) FROM payees)", "INSERT INTO copied (x) VALUES (@v)"
    logged(workshop, *statements, dialect="mysql")
    (gap,) = listed_gaps(model_of(workshop))
    assert gap.sources == ["payees"]


@pytest.mark.slow
def test_search_and_assist_do_not_offer_a_dropped_table_as_current(workshop):
    reads = [f"SELECT c{n} FROM loans_old" for n in range(5)]
    logged(workshop, *reads, "SELECT id FROM loans_kept", "DROP TABLE loans_old")
    home, typed = workshop.graph.home, "SELECT * FROM loans"
    assert [one.text for one in Assistant(home).suggest(typed, len(typed))] == ["loans_kept"]
    kept, old = Finder(home).search("loans kind:table").results
    assert (kept.name, old.name) == ("loans_kept", "loans_old")
    assert "no longer current" in " ".join(old.evidence)
