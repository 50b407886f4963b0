"""Personal data with nothing labelled, the starter taxonomy, and what the specs learn from decisions."""

import pytest

from governance_assets.admin.starter import adopt
from governance_assets.catalog.recommend.decisions import accept, dismiss, reopen
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.errors import GovernanceError
from governance_assets.graph.rules.sensitivity import sensitive_assets
from governance_assets.pipeline.project import shipped_specs
from tests.workshop import Workshop

pytestmark = pytest.mark.slow


def found(workshop, spec="suggested_tags", kind="tag"):
    workshop.specs = shipped_specs()
    workshop.phases(spec)
    return {one.subject: one for one in recommendations(workshop.graph.model(), kinds=[kind])}


def test_one_decision_at_the_source_covers_the_copies_and_brings_the_starter_policies(tmp_path, graph):
    workshop = Workshop(tmp_path, graph)
    workshop.ingest(
        "schema.sql",
        """
        CREATE TABLE guests (id int, f7 text, passport_no text, remark text, email_verified boolean);
        COMMENT ON COLUMN guests.remark IS 'Typed at the desk. Holds PII.';
        CREATE TABLE rooms (id int, name text, city text);
        CREATE VIEW mailing AS SELECT f7 AS email FROM guests;
        CREATE VIEW mailing_copy AS SELECT email FROM mailing;
        """,
    )
    tags = found(workshop)
    assert {(name, one.object, one.evidence[0]) for name, one in tags.items()} == {
        ("guests.passport_no", "pii", "category: Government ID"),
        ("guests.f7", "pii", "category: Email Address"),
        ("guests.remark", "pii", "category: Other Personal Data"),
    }
    assert tags["guests.f7"].evidence[-1] == "one decision covers it and 2 copies, such as mailing.email"

    accept(workshop.graph, [tags["guests.f7"].id], "steward_01")
    dismiss(workshop.graph, [tags["guests.remark"].id], "steward_01")
    assert not adopt(workshop.graph, shipped_specs(), "steward_01").errors
    assert not adopt(workshop.graph, shipped_specs(), "steward_01").written
    workshop.phases("tag_propagation")
    assert set(found(workshop)) == {"guests.passport_no"}
    assert "column:mailing_copy.email" in sensitive_assets(workshop.graph.model())
    rules = "MATCH (r:Rule)-[:GOVERNS]->(:Term)-[:ASSIGNED_TO]->(c:Column) RETURN r.name, c.name"
    assert workshop.rows(rules) == {("Mask contact details in analytics", "f7")}
    terms = {name: one.object for name, one in found(workshop, "missing_terms", "term").items()}
    assert terms == {"mailing.email": "Email Address", "mailing_copy.email": "Email Address"}
    assert not found(workshop, "missing_policies", "policy")


def test_dismissing_a_few_of_one_sort_demotes_the_rest_of_that_sort(workshop):
    apps = [f"oauth.app_{letter}" for letter in "abcdefgh"]
    tables = [f"CREATE TABLE {name} (client_id text, scope text);" for name in apps]
    tables.append("CREATE TABLE web.visits (client_id text, email text);")
    workshop.ingest("schema.sql", "\n".join(tables))
    before = found(workshop)
    ids = [before[f"{name}.client_id"].id for name in apps[:3]]
    dismiss(workshop.graph, ids, "steward_01")

    after, last = found(workshop), "oauth.app_h.client_id"
    assert last not in after or after[last].score < before[last].score / 2
    assert after["web.visits.client_id"].score > before["web.visits.client_id"].score / 2
    assert after["web.visits.email"].score == before["web.visits.email"].score
    reopen(workshop.graph, ids, "steward_01")
    assert found(workshop)[last].score == before[last].score


def test_existing_tags_teach_a_name_that_no_rule_knows(workshop):
    tables = [f"CREATE TABLE log_{letter} (zork_ref text, total int);" for letter in "abcdef"]
    workshop.ingest("schema.sql", "\n".join(tables))
    assert not found(workshop)
    links = ";".join(f"log_{letter}.zork_ref" for letter in "abcde")
    workshop.ingest("glossary.csv", f"term,tags,assigned_to\nZork,pii,{links}\n")
    [(name, one)] = found(workshop).items()
    assert name == "log_f.zork_ref"
    assert one.evidence[-1].startswith("stewards confirmed 5 of 5 cases with")


@pytest.mark.parametrize(("spec", "kind"), [("missing_terms", "term"), ("missing_policies", "policy")])
def test_dismissed_terms_and_policies_demote_their_like(workshop, spec, kind):
    views = [f"CREATE VIEW v_{letter} AS SELECT region FROM sales;" for letter in "abcdef"]
    workshop.ingest("schema.sql", "\n".join(["CREATE TABLE sales (region text);", *views]))
    workshop.ingest("glossary.csv", "term,assigned_to\nTerritory,sales.region\n")
    workshop.ingest("policies.csv", "policy,governs\nRegional,sales.region\n")
    before, last = found(workshop, spec, kind), "v_f.region"
    dismiss(workshop.graph, [before[f"v_{letter}.region"].id for letter in "abc"], "steward_01")
    after = found(workshop, spec, kind)
    assert last not in after or after[last].score < 0.75 * before[last].score


def test_a_record_is_not_proposed_for_one_of_its_fields_nor_a_view_for_a_number(workshop):
    schema = """
        CREATE TABLE totals (saved_credit_cards INT64);
        CREATE VIEW shown AS SELECT saved_credit_cards FROM totals;
        CREATE VIEW flat AS SELECT l.payload.email, l.payload.os, l.payload.build FROM logs l;
    """
    workshop.ingest("schema.sql", schema, dialect="bigquery")
    [subject] = found(workshop)
    assert subject.endswith(".email")


def test_the_narrowest_term_is_proposed_and_accepting_some_leaves_the_rest(workshop):
    columns = "surname text, ssn text, zip text, diagnosis text"
    workshop.ingest("schema.sql", "".join(f"CREATE TABLE users_{n} ({columns});" for n in "abcdef"))
    terms = "Name,\nLast Name,Name\nNational ID,\nPostal Code,\nHealth and Medical Data,"
    workshop.ingest("glossary.csv", f"term,parent\n{terms}\n")
    before = found(workshop, "missing_terms", "term")
    assert {name[8:]: one.object for name, one in before.items()} == {
        "surname": "Last Name",
        "ssn": "National ID",
        "zip": "Postal Code",
        "diagnosis": "Health and Medical Data",
    }
    ids = [one.id for name, one in before.items() if name.endswith(("surname", "ssn"))]
    accept(workshop.graph, ids, "steward_01")
    after = found(workshop, "missing_terms", "term")
    assert [one.score for one in after.values()] == [before[name].score for name in after]
    assert len(after) == 12


def test_a_starter_policy_for_an_unknown_category_is_refused(workshop):
    rules = "policies = [{ policy = P, rules = [{ rule = R, governs = [emial] }] }]"
    workshop.write("_starter_policies", rules)
    with pytest.raises(GovernanceError, match=r"_starter_policies.conf:1.*no category `emial`.*email"):
        adopt(workshop.graph, workshop.specs, "steward_01")


def test_a_temporary_table_gets_no_finding_and_does_not_hide_its_copy(workshop):
    workshop.ingest("schema.sql", "CREATE TABLE app.members (email text);")
    workshop.ingest("log.csv", "query\nINSERT INTO app.members (email) SELECT email FROM lab.tmp_import\n")
    workshop.ingest("glossary.csv", "term\nEmail\n")
    assert set(found(workshop)) == {"app.members.email"}
    assert set(found(workshop, "missing_terms", "term")) == {"app.members.email"}
