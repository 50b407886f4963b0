"""What real dbt writes for a small project."""

import pytest

from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.lineage.trace import trace
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.rules.builtin_tables import builtin_table
from governance_assets.graph.rules.sensitivity import sensitive_assets, tags_of
from tests.ingest.loading import load, write

POLICY_TAG = "projects/library/locations/eu/taxonomies/7/policyTags/9"
PROJECT = {
    "dbt_project.yml": "{name: library, profile: library, flags: {send_anonymous_usage_stats: false}}",
    "profiles.yml": "library: {target: t, outputs: {t: {type: duckdb, path: lib.duckdb}}}",
    "seeds/signups.csv": "id,mail,phone,town,born\n1,a@example.com,555,Ely,1990\n",
    "models/cleaned.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('signups') }}",
    "models/renamed.sql": "{{ config(materialized='ephemeral') }} "
    "select id, lower(mail) as address, phone, town, born from {{ ref('cleaned') }}",
    "models/members.sql": "select * from {{ ref('renamed') }}",
    "models/towns.sql": "select town, count(mail) as members from {{ ref('cleaned') }} group by 1",
    "models/books_v1.sql": "select 1 as id",
    "models/books_v2.sql": "select 1 as id, 1 as old_id",
    "models/branches.sql": "select 1 as id, 'a' as region, 'b' as code",
    "models/loans.sql": "select 1 as branch_id, 1 as number, id as member_id from {{ ref('members') }}",
    "models/schema.yml": f"""
groups: [{{name: desk, owner: {{name: Front desk, email: steward_02@example.com}}}}]
exposures:
  - name: overdue
    type: dashboard
    owner: {{name: Analyst Five, email: analyst_05@example.com}}
    depends_on: ["ref('loans')", "ref('towns')"]
models:
  - name: cleaned
    columns: [{{name: mail, config: {{tags: [pii_mail]}}}}]
  - name: members
    config: {{group: desk, meta: {{contains_pii: true, retention days: 30}}}}
    columns:
      - {{name: id, data_tests: [unique, not_null]}}
      - {{name: phone, policy_tags: ["{POLICY_TAG}"], data_tests: [unique]}}
      - {{name: born, config: {{meta: {{sensitivity: high}}}}}}
      - name: town
        config: {{meta: {{contains_pii: false}}}}
        data_tests: [unique: {{config: {{where: id > 1}}}}]
  - name: books
    latest_version: 2
    versions:
      - v: 1
      - v: 2
        columns:
          - name: old_id
            data_tests: [relationships: {{arguments: {{to: "ref('books', v=1)", field: id}}}}]
  - name: branches
    config: {{materialized: table, contract: {{enforced: true}}}}
    constraints: [{{type: unique, columns: [region, code]}}]
    columns:
      - {{name: id, data_type: integer, constraints: [{{type: primary_key}}]}}
      - {{name: region, data_type: varchar}}
      - {{name: code, data_type: varchar}}
  - name: loans
    config: {{materialized: table, contract: {{enforced: true}}}}
    constraints: [{{type: primary_key, columns: [branch_id, number]}}]
    columns:
      - name: branch_id
        data_type: integer
        constraints: [{{type: foreign_key, to: "ref('branches')", to_columns: [id]}}]
      - {{name: number, data_type: integer}}
      - {{name: member_id, data_type: integer}}
""",
}


@pytest.fixture(scope="module")
def model(dbt, new_home, tmp_path_factory):
    project = tmp_path_factory.mktemp("library")
    for name, text in PROJECT.items():
        write(project / name, text)
    dbt(project, "build")
    dbt(project, "docs", "generate")
    with ContextGraph(new_home(project / "home")) as graph:
        report = load(graph, project / "target")
        assert not report.errors
        assert [(one.kind, one.rejected) for one in report.inputs] == [
            ("dbt_catalog", 0),
            ("dbt_manifest", 0),
        ]
        return graph.model()


def short(uid):
    return uid.split("lib.main.")[1]


def test_an_exposure_is_downstream_and_has_its_owner(model):
    hops = trace(LineageGraph(model), ["table:lib.main.members"], upstream=False).hops
    assert [(hop.target, hop.target_kind) for hop in hops] == [
        ("lib.main.loans", "table"),
        ("overdue", "exposure"),
    ]
    assert builtin_table(model, "exposures").rows() == [
        ("exposure:library.overdue", "overdue", "dashboard", table, ["person:analyst_05@example.com"])
        for table in ("table:lib.main.loans", "table:lib.main.towns")
    ]


def test_meta_policy_tags_and_ephemeral_parents_make_columns_sensitive(model):
    assert set(map(short, sensitive_assets(model))) == {"members.address", "members.phone", "members.born"}
    tags = tags_of(model, model.labelled("Column"))
    assert {(short(uid), tag.name, tag.inherited_from) for uid, some in tags.items() for tag in some} == {
        ("members.address", "pii_mail", "cleaned.mail"),
        ("members.phone", POLICY_TAG, None),
        ("members.born", "sensitivity:high", None),
    }
    assert tags["column:lib.main.members.address"][0].path == ["cleaned.mail", "lib.main.members.address"]
    said = model.properties("table:lib.main.members")
    assert (said["meta_contains_pii"], said["meta_retention_days"]) == (True, 30)


def test_constraints_and_tests_give_keys(model):
    said = {short(uid): model.properties(uid) for uid in model.labelled("Table")}
    keys = {name: (one.get("primary_key"), one.get("unique_keys")) for name, one in said.items()}
    assert {name: both for name, both in keys.items() if any(both)} == {
        "members": (["id"], ["phone"]),
        "branches": (["id"], ["region, code"]),
        "loans": (["branch_id", "number"], None),
    }
    assert {(short(edge.source), short(edge.target)) for edge in model.all_edges("REFERENCES")} == {
        ("loans.branch_id", "branches.id"),
        ("books_v2.old_id", "books_v1.id"),
    }


def test_a_groups_owner_is_known_by_email(model):
    owner = "person:steward_02@example.com"
    assert model.targets("table:lib.main.members", "OWNED_BY") == ["organization:desk", owner]
    assert model.properties(owner)["full_name"] == "Front desk"
