import pytest

from governance_assets.sql.explain import explain
from governance_assets.sql.parse import parse
from governance_assets.sql.shape import shape

SECRETS = [
    ("postgres", "SELECT a FROM s WHERE b = 'hush' AND c = 48151 AND d = -4.8151e3 -- hush"),
    ("postgres", "SELECT CASE WHEN a = 'hush' THEN 48151 END AS x /* hush /* nested */ hush */ FROM s"),
    ("postgres", r"SELECT a || E'it\'s hush' AS x, b || $k$ hush $k$ AS y, U&'hush' FROM s"),
    ("postgres", "SELECT doc ->> 'hush' AS x, a + INTERVAL '48151 days' AS y FROM s WHERE doc ? 'hush'"),
    ("postgres", "SELECT CAST(a AS text) || 'hush' FROM s GROUP BY 1 LIMIT 48151"),
    ("postgres", "INSERT INTO t VALUES ('O'Hush', 48151)"),
    ("postgres", "SELECT a FROM s WHERE b = 'cut short hush"),
    ("postgres", "SELECT a FROM s WHERE b = 'open AND c = 'hush' AND d = 'hush too'"),
    ("postgres", "SELEKT oops 'hush' (48151 /* hush"),
    ("postgres", "ALTER ROLE app PASSWORD 'hush'"),
    ("postgres", "DO $$ BEGIN UPDATE t SET a = 'hush'; END $$"),
    ("mysql", "SELECT CONCAT(a, \"hush\") AS x, 0x48151, _utf8 'hush', b REGEXP 'hush' FROM s # hush"),
    ("mysql", "SELECT DATE 'hush', BINARY 'hush', s.a SOUNDS LIKE 'hush', 'hush' 'hush' FROM s"),
    ("mysql", "CREATE USER app IDENTIFIED BY 'hush'"),
    ("tsql", "SELECT TOP (1) 'hush', N'hush', a AT TIME ZONE 'hush' FROM s WHERE b = ##n:int?48151##"),
    ("tsql", "SELECT TOP 1 PERCENT 'hush', a FROM s"),
    ("tsql", "SELECT TOP 1 WITH TIES 'hush', a FROM s ORDER BY a"),
    ("tsql", "DECLARE @k varchar(9) = 'hush' EXEC sp_login @k, 48151"),
    ("snowflake", "CREATE USER app PASSWORD = hush"),
    ("snowflake", "COPY INTO t FROM 's3://hush' CREDENTIALS = (AWS_SECRET_KEY = 'hush') // hush"),
    ("bigquery", "SELECT CONCAT(a, '''hush''', r\"hush\", b'hush') AS x FROM s"),
    ("redshift", "UNLOAD ('SELECT a FROM s WHERE b = ''hush''') TO 's3://hush'"),
    ("spark", "SELECT map('hush', a) AS x, b + 48151L AS y FROM s"),
    ("duckdb", "SELECT MAP {'hush': a} AS x FROM 'hush.csv'"),
    ("oracle", "CREATE USER app IDENTIFIED BY hush"),
    ("", 'SELECT a FROM s WHERE b = "hush"'),
]


@pytest.mark.parametrize(("dialect", "sql"), SECRETS)
def test_no_value_or_comment_is_kept(dialect, sql):
    kept = f"{shape(sql, dialect).text} {parse(sql, dialect).to_json()} {explain(sql, dialect)}".lower()
    assert "hush" not in kept
    assert "8151" not in kept


def test_the_text_keeps_names_ordinals_and_type_lengths():
    sql = "select a,cast(b as decimal(10,2))\n from S -- why\n where c in (1,2) group by 1 order by 2 limit 5"
    assert shape(sql, "postgres").text == (
        "SELECT a, CAST(b AS decimal(10, 2)) FROM S WHERE c IN (?) GROUP BY 1 ORDER BY 2 LIMIT ?"
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("SELECT a FROM s WHERE b = 1", "select A\n\tfrom S /* why */ where b='x';"),
        ("SELECT a FROM s WHERE b = -1.5", "SELECT a FROM s WHERE b = $1"),
        ("SELECT a FROM s WHERE b = TRUE", "SELECT a FROM s WHERE b = FALSE"),
        ("SELECT a FROM s WHERE b IN (1)", "SELECT a FROM s WHERE b IN (1, 2, 'x')"),
        ("SELECT a FROM s WHERE (b, c) IN ((1, 2))", "SELECT a FROM s WHERE (b, c) IN ((1, 2), (3, 4))"),
        ("INSERT INTO t VALUES (1, 'a')", "INSERT INTO t VALUES (1, 'a'), (2, NULL)"),
        ('SELECT "a" FROM "s" WHERE b != 1', "SELECT a FROM s WHERE b <> 1"),
    ],
)
def test_statements_that_differ_in_values_and_layout_have_one_shape(one, other):
    assert shape(one, "postgres").fingerprint == shape(other, "postgres").fingerprint


@pytest.mark.parametrize(
    ("dialect", "one", "other"),
    [
        ("postgres", "SELECT a FROM s", "SELECT a FROM s2"),
        ("postgres", "SELECT a FROM s", 'SELECT a FROM "S"'),
        ("postgres", "SELECT a, b FROM s ORDER BY 1", "SELECT a, b FROM s ORDER BY 2"),
        ("postgres", "SELECT a FROM s WHERE b > 1", "SELECT a FROM s WHERE b < 1"),
        ("postgres", "SELECT a FROM s WHERE b IN (1, c)", "SELECT a FROM s WHERE b IN (1, d)"),
        ("snowflake", "SELECT $1 FROM s", "SELECT $2 FROM s"),
        ("duckdb", "SELECT #1 FROM s", "SELECT #2 FROM s"),
    ],
)
def test_statements_that_differ_in_meaning_do_not(dialect, one, other):
    assert shape(one, dialect).fingerprint != shape(other, dialect).fingerprint
