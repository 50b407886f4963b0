import json

import duckdb
import pytest

from governance_assets.exchange.write_back.dbt import write_dbt
from governance_assets.graph.rules.sensitivity import tags_of
from tests.ingest.loading import load, write

SCHEMA = """\
version: 2
# The front desk keeps this file.
sources:
    - name: raw
      schema: main
      tables:
          - name: people   # from the form
            identifier: signups
models:
    - name: members
      meta: {tier: 1}
      columns:
          - &email
            name: EMAIL
            description: '{{ doc("email") }}'
    - name: offices
      columns:
          - *email
    - name: cards
      latest_version: 2
      columns: [{name: email, description: Shared, data_tests: [not_null]}]
      versions: [{v: 1}, {v: 2}]
""".replace("\n", "\r\n")
PROJECT = {
    "dbt_project.yml": "{name: club, profile: club, flags: {send_anonymous_usage_stats: false}}",
    "profiles.yml": "club: {target: t, outputs: {t: {type: duckdb, path: club.duckdb}}}",
    "models/docs.md": "{% docs email %}Where to write{% enddocs %}",
    "models/members.sql": "select id, email from {{ source('raw', 'people') }}",
    "models/offices.sql": "select 'desk' as email",
    "models/cards_v1.sql": "select 'none' as email",
    "models/cards_v2.sql": "select email from {{ ref('members') }}",
    "models/marts/letters.sql": "select email as recipient from {{ ref('members') }}",
    "models/schema.yml": SCHEMA,
    "seeds/towns.csv": "town\nEly\n",
    "snapshots/all.sql": "{% snapshot past %}"
    "{{ config(unique_key='town', strategy='check', check_cols='all') }}"
    "select * from {{ ref('towns') }}{% endsnapshot %}",
}
DESCRIPTION = 'Not a {{ template }}, {% nor %} {# this #}: it\'s "text"'


@pytest.fixture
def project(tmp_path):
    for name, text in PROJECT.items():
        write(tmp_path / "club" / name, text)
    return tmp_path / "club"


def files(project):
    return {path: path.read_bytes() for path in project.glob("[ms]*/**/*.yml")}


def facts(graph):
    model = graph.model()
    tags = tags_of(model, model.labelled("Column", "Table"))
    return (
        {(uid.split("main.")[1], t.name, bool(t.inherited_from)) for uid, some in tags.items() for t in some},
        sorted(model.pairs("OWNED_BY", "ASSIGNED_TO").iter_rows()),
        model.labelled("Column", "Term", "Person"),
    )


def test_a_tag_accepted_in_the_inbox_is_in_dbts_manifest(dbt, project, run, workshop, other):
    with duckdb.connect(project / "club.duckdb") as database:
        database.execute("CREATE TABLE signups AS SELECT 1 AS id, 'a@example.com' AS email")
    dbt(project, "build")
    dbt(project, "docs", "generate")
    run("ingest club/target")
    run("run suggested_tags")
    [proposed] = json.loads(run("recommend signups.email --kind tag --json").stdout)
    run(f"accept {proposed['id']}")
    run("set members.email", f"description={DESCRIPTION}")
    run("link members.email --term 'E-mail address' --create")
    run("set offices owner=steward_01")
    run("tag towns reference")
    original, known, tag = files(project), facts(workshop.graph), proposed["object"]

    assert f"+                tags: [{tag}]" in run("export --format dbt --project club --dry-run").stdout
    assert files(project) == original
    run("export --format dbt --project club")
    dbt(project, "docs", "generate")
    manifest = json.loads((project / "target" / "manifest.json").read_text())
    nodes = manifest["nodes"] | manifest["sources"]
    assert {
        (key, name)
        for key, node in nodes.items()
        for name, column in node.get("columns", {}).items()
        if tag in column["tags"]
    } == {
        ("source.club.raw.people", "email"),
        ("model.club.members", "EMAIL"),
        ("model.club.cards.v2", "email"),
        ("model.club.letters", "recipient"),
    }
    assert nodes["model.club.members"]["columns"]["EMAIL"]["description"] == DESCRIPTION
    assert nodes["model.club.offices"]["columns"]["EMAIL"]["description"] == "Where to write"
    assert nodes["model.club.offices"]["config"]["meta"]["owner"] == "steward_01"
    assert nodes["seed.club.towns"]["tags"] == nodes["snapshot.club.past"]["tags"] == ["reference"]

    exported = files(project)
    run("ingest club/target")
    run("run tag_propagation")
    assert facts(workshop.graph) == known
    assert {("signups.email", tag, False), ("letters.recipient", tag, True)} <= known[0]
    assert run("export --format dbt --project club").stdout == "Nothing to change.\n"
    assert files(project) == exported

    run(f"undo {proposed['id']}")
    run("set members.email description=")
    run("unlink members.email --term 'E-mail address'")
    run("set offices owner=")
    run("untag towns reference")
    assert facts(workshop.graph)[:2] == (set(), [])
    run("export --format dbt --project club")
    assert files(project) == original

    for path, content in exported.items():
        path.write_bytes(content)
    load(other, project / "target")
    assert facts(other)[0] == {("signups.email", tag, False), ("towns", "reference", False)}
    assert write_dbt(other.model(), project, dry_run=True).diff == ""


@pytest.mark.slow
def test_tables_are_matched_by_name_without_a_manifest(project, run, workshop):
    assert "No table of the dbt project `club`" in failure(run, "--project club")
    workshop.ingest("schema.sql", 'CREATE TABLE letters ("Sent To" text); CREATE TABLE offices (email text);')
    run("""tag 'letters."Sent To"' pii""")
    run("tag offices certified")
    write(project / "target" / "manifest.json", '{"metadata": {"dbt_version": "1.8.9"}}')
    assert "2 of 8 tables were matched by name" in run("export --format dbt --project club").stderr
    own = project / "models" / "marts" / "_governance.yml"
    assert own.read_text().splitlines()[1:] == [
        "version: 2",
        "models:",
        "  - name: letters",
        "    columns:",
        "      - name: Sent To",
        "        quote: true",
        "        tags: [pii]",
        "        meta:",
        "          governance_assets:",
        "            tags: [pii]",
        "            added: true",
    ]
    theirs = write(project / "models" / "letters.yaml", "\ufeffmodels:\n  - name: letters\n")
    run("export --format dbt --project club")
    assert not own.exists()
    assert theirs.read_text().startswith(
        "\ufeffmodels:\n  - name: letters\n    columns:\n      - name: Sent To"
    )

    before = files(project)
    run("untag offices certified")
    write(project / "models" / "zz.yml", "models:\n  - name: a\n   x: [\n")
    assert "zz.yml, line 3: this is not valid YAML" in failure(run, "--project club")
    assert before.items() <= files(project).items()


@pytest.mark.slow
def test_read_only_and_ignored_files_are_left_alone(project, run, workshop):
    workshop.ingest("schema.sql", "CREATE TABLE letters (id int); CREATE TABLE offices (id int);")
    run("tag letters certified")
    run("tag offices certified")
    write(project / ".dbtignore", "# Not for dbt\nold/\n*.template.yml\n")
    write(project / "models" / "old" / "letters.yml", "models: [{name: letters}]\n")
    write(project / "models" / "new.template.yml", "{% for model in models %}")
    (project / "models" / "schema.yml").chmod(0o444)
    before = files(project)
    for words in ("--dry-run", ""):
        done = json.loads(run(f"export --format dbt --project club --json {words}").stdout)
        assert done["changed"] == ["club/models/marts/_governance.yml"]
        assert done["notes"][-1] == "club/models/schema.yml was left as it is: it or its folder is read-only."
    assert before.items() < files(project).items()


def failure(run, words):
    return run(f"export --format dbt {words}", status=1).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [("", "needs --project"), ("--project .", "has no dbt_project.yml"), ("--since 1", "--since goes with")],
)
def test_mistakes_are_named(run, words, message):
    assert message in failure(run, words)
