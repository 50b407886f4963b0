import json

import pytest
import sqlglot
from sqlglot.tokens import TokenType

from tests.ingest.loading import write

AWKWARD = "It's a \\ \"text\";\n-- DROP TABLE payees; ${x} \\'"
SCHEMA = """
CREATE TABLE "Pay""ees; --" (id int, email text, "it's" text);
COMMENT ON COLUMN "Pay""ees; --".email IS 'Where to write';
COMMENT ON COLUMN "Pay""ees; --"."it's" IS 'Theirs';
CREATE VIEW letters AS SELECT email AS recipient FROM "Pay""ees; --";
CREATE MATERIALIZED VIEW kept AS SELECT 1 AS n;
"""
COMMENTS = """
SELECT coalesce(attname, relname), description FROM pg_description d JOIN pg_class c ON c.oid = objoid
LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid WHERE relnamespace = 'public'::regnamespace
"""


def test_a_tag_accepted_in_the_inbox_is_in_a_postgres_comment(postgres, run, workshop):
    def applied():
        script = run("export --format sql --dialect postgres").stdout
        postgres.run(script, database="commented")
        return script, dict(postgres.run(COMMENTS, database="commented"))

    postgres.run("CREATE DATABASE commented")
    postgres.run(SCHEMA, database="commented")
    run("ingest", url := postgres.url("commented"))
    run("run suggested_tags")
    proposals = json.loads(run("recommend --kind tag --json").stdout)
    [proposed] = [one for one in proposals if one["subject"].endswith(".email")]
    run(f"accept {proposed['id']}")
    [odd] = [uid for uid in workshop.graph.model().labelled("Column") if uid.endswith("it's")]
    run("set", odd, f"description={AWKWARD}")
    run("set kept owner=steward_01")
    run('tag kept "o\'clock]"')

    script, comments = applied()
    assert comments == {
        "email": f"Where to write [governance: tags {proposed['object']}]",
        "recipient": f"[governance: tags {proposed['object']}]",
        "it's": AWKWARD,
        "kept": "[governance: tags o'clock); owners steward_01]",
    }
    run("ingest", url)
    assert applied() == (script, comments)

    run(f"undo {proposed['id']}")
    run("set", odd, "description=")
    run("set kept owner=")
    run('untag kept "o\'clock]"')
    assert applied()[1] == applied()[1] == {"email": "Where to write", "it's": "Theirs"}


GRANTS = """
CREATE TABLE payees (id int, iban text);
CREATE TABLE towns (name text);
GRANT SELECT ON payees TO "idle""one";
GRANT SELECT ON payees TO not_accepted;
GRANT SELECT (id, iban) ON payees TO narrow;
GRANT SELECT ON payees, towns TO clerks;
GRANT clerks TO clerk_1, clerk_2, clerk_3;
"""


def test_accepted_unused_grants_are_revoked_and_used_ones_stay(postgres, run, workshop):
    roles = ['idle"one', "not_accepted", "narrow", "clerks", "clerk_1", "clerk_2", "clerk_3"]
    postgres.run("CREATE DATABASE revoked", *(f'''CREATE ROLE "{r.replace('"', '""')}"''' for r in roles))
    postgres.run(GRANTS, database="revoked")
    workshop.ingest("grants.sql", GRANTS)
    uses = {"clerk_1": "SELECT iban FROM payees", "clerk_2": "SELECT name FROM towns", "clerk_3": "SELECT 1"}
    workshop.log([(0, *use) for use in uses.items()])
    run("tag payees.iban pii")
    run("run unused_grants")
    for one in json.loads(run("recommend --kind unused_grant --json").stdout):
        if one["object"] != "not_accepted":
            run(f"accept {one['id']}")
    script = run("export --format sql --dialect postgres").stdout
    assert "-- Left out, since it would also close towns" in script
    postgres.run(script, script, database="revoked")

    def readers(column):
        query = (
            f"SELECT rolname FROM pg_roles WHERE has_column_privilege(oid, 'payees', '{column}', 'SELECT')"
        )
        return {name for (name,) in postgres.run(query, database="revoked")} & set(roles)

    assert readers("iban") == {"not_accepted", "clerks", "clerk_1", "clerk_2"}
    assert readers("id") == readers("iban") | {"narrow"}


def test_a_role_is_not_revoked_while_statements_without_a_user_need_it(run, workshop):
    workshop.ingest("grants.sql", GRANTS)
    uses = {"clerk_1": "SELECT iban FROM payees", "": "SELECT name FROM towns", "clerk_3": "SELECT 1"}
    workshop.log([(0, *use) for use in uses.items()])
    run("tag payees.iban pii")
    run("run unused_grants")
    found = json.loads(run("recommend --kind unused_grant --json").stdout)
    run("accept", *(one["id"] for one in found if one["object"] == "clerk_3"))
    script = run("export --format sql --dialect postgres").stdout
    assert "would also close towns, which statements that name no user use: REVOKE" in script
    assert "\nREVOKE" not in script


EXPECTED = {
    "snowflake": [
        'CREATE TAG IF NOT EXISTS "DB"."CRM"."PII";',
        """ALTER TABLE "DB"."CRM"."PEOPLE" MODIFY COLUMN "EMAIL" SET TAG """
        """"DB"."CRM"."PII" = 'governance:accepted';""",
        """ALTER VIEW "DB"."CRM"."V" MODIFY COLUMN "EMAIL" SET TAG """
        """"DB"."CRM"."PII" = 'governance:inherited';""",
    ],
    "bigquery": [
        "ALTER TABLE `db`.`crm`.`people` ALTER COLUMN `email` SET OPTIONS "
        "(description = '[governance: tags pii]');",
        "ALTER VIEW `db`.`crm`.`v` ALTER COLUMN `email` SET OPTIONS "
        "(description = '[governance: tags pii]');",
    ],
    "databricks": [
        "ALTER TABLE `db`.`crm`.`people` ALTER COLUMN `email` SET TAGS ('pii' = 'governance:accepted');",
        "ALTER TABLE `db`.`crm`.`v` ALTER COLUMN `email` SET TAGS ('pii' = 'governance:inherited');",
    ],
}
TAKEN_BACK = {"snowflake": "UNSET TAG", "bigquery": "description = NULL", "databricks": "UNSET TAGS ('pii')"}


@pytest.mark.slow
@pytest.mark.parametrize("dialect", EXPECTED)
def test_other_warehouses(run, workshop, dialect):
    def statements(more=""):
        return json.loads(run(f"export --format sql --dialect {dialect} --json {more}").stdout)

    ddl = "CREATE TABLE db.crm.people (email text); CREATE VIEW db.crm.v AS SELECT email FROM db.crm.people;"
    workshop.ingest("schema.sql", ddl)
    run("tag people.email pii")
    assert statements("--dry-run") == EXPECTED[dialect]
    assert statements("--dry-run --only crm.v")[-1:] == EXPECTED[dialect][-1:]
    run("untag people.email pii")
    assert statements() == []
    run("tag people.email pii")
    assert statements() == statements() == EXPECTED[dialect]
    run("untag people.email pii")
    assert sum(TAKEN_BACK[dialect] in line for line in statements()) == 2

    run("set people", f"description={(text := AWKWARD.replace('${x}', ''))}")
    tokens = sqlglot.tokenize(statements()[-1], dialect)
    assert [one.text for one in tokens if one.token_type == TokenType.STRING] == [text]


def test_a_script_keeps_its_files_link_and_permissions(run, shop):
    (real := write(shop.folder / "kept" / "tags.sql", "")).chmod(0o600)
    (shop.folder / "tags.sql").symlink_to(real)
    run("set orders description=Bought")
    run("export --format sql --dialect postgres -o tags.sql")
    assert ("Bought" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o600)


def test_our_tags_are_not_loaded_and_peoples_are_not_replaced(run, workshop):
    header = "object_database,object_schema,object_name,column_name,tag_name,tag_value\n"
    write(workshop.folder / "tags.csv", f"{header}d,s,t,a,PII,governance:inherited\nd,s,t,b,PII,email\n")
    run("ingest tags.csv")
    assert workshop.graph.model().pairs("TAGGED")["source"].to_list() == ["column:d.s.t.b"]
    run("tag t.b pii")
    script = run("export --format sql --dialect snowflake").stdout
    assert script == "-- Left out: d.s.t.b has the tag pii from a source already.\n"
    assert "Did you mean `snowflake`" in run("export --format sql --dialect snowflak", status=1).stderr
    assert "No table is in `x`" in run("export --format sql --dialect postgres --only x", status=1).stderr
