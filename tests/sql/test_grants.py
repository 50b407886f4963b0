import pytest

from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.grants import grants_in

CASES = [
    (
        "postgres",
        "GRANT SELECT (a), UPDATE ON TABLE s.t TO x WITH GRANT OPTION",
        ["x SELECT s.t.a", "x UPDATE s.t"],
    ),
    ("postgres", "GRANT ALL ON SCHEMA s TO x", ["x ALL s"]),
    ("postgres", "GRANT SELECT ON ALL SEQUENCES IN SCHEMA s TO x", []),
    ("postgres", "REVOKE GRANT OPTION FOR SELECT ON t FROM x", []),
    ("postgres", "GRANT r1, r2 TO x", ["x MEMBER r1", "x MEMBER r2"]),
    ("snowflake", "GRANT SELECT ON FUTURE TABLES IN DATABASE d TO ROLE r", ["role r SELECT d"]),
    ("snowflake", "GRANT ROLE r TO USER u", ["user u MEMBER r"]),
    ("snowflake", "GRANT USAGE ON WAREHOUSE w TO ROLE r", []),
    ("mysql", "GRANT SELECT ON shop.* TO 'u'@'%'", ["user u SELECT shop"]),
    ("tsql", "GRANT SELECT ON SCHEMA::s TO [u]", ["u SELECT s"]),
    ("tsql", "ALTER ROLE r ADD MEMBER u", ["u MEMBER r"]),
    ("oracle", "GRANT CREATE SESSION TO u", []),
    ("databricks", "GRANT SELECT ON CATALOG c TO `data team`", ["data team SELECT c"]),
    (
        "bigquery",
        'GRANT `roles/bigquery.dataViewer` ON TABLE `d.t` TO "user:u@corp.example"',
        ["user u@corp.example roles/bigquery.dataViewer d.t"],
    ),
]


@pytest.mark.parametrize(("dialect", "sql", "expected"), CASES)
def test_who_gets_what(dialect, sql, expected):
    found = grants_in(sql, Context(dialect))
    assert [
        f"{g.grantee_kind} {g.grantee} {g.privilege} {g.column or g.on}".strip() for g in found
    ] == expected
