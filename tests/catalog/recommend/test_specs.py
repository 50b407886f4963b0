"""The shipped specs, on both servers. Cypher that shares nothing with them confirms their evidence."""

import json
import re
from collections import Counter

import pytest

from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.graph.change_set import Provenance
from governance_assets.pipeline.project import shipped_specs
from tests.workshop import Workshop, days_ago

SPECS = [
    "suggested_tags",
    "table_risk",
    "uncatalogued_tables",
    "ungoverned_tables",
    "missing_policies",
    "missing_terms",
]
SPECS += ["related_tables", "table_experts"]
ON_THE_SAMPLE = ["tag_propagation", *SPECS]
USE = """MATCH (p:Person)-[i:ISSUED]->(q:Query)
    WHERE i.runs > i.failed AND EXISTS { (q)-[:READS|WRITES]->(:Table {uid: $subject}) }"""
HUMANS = "count(DISTINCT CASE WHEN NOT p.name STARTS WITH 'etl_' THEN p END)"
BOTH = USE + " AND EXISTS { (q)-[:READS|WRITES]->(:Table {name: $other}) }"
JOINED = """
    MATCH (:Table {uid: $subject})<-[:PART_OF]-(a)-[:JOINS]-(b)-[:PART_OF]->(:Table {name: $other})
    MATCH (a)<-[:REFERS_TO]-(q:Query)
    WHERE 'join:' + a.qualified_name + '=' + b.qualified_name IN q.labels
       OR 'join:' + b.qualified_name + '=' + a.qualified_name IN q.labels
    MATCH (p:Person)-[i:ISSUED]->(q) WHERE i.runs > i.failed
"""
COUNTS = f" RETURN count(DISTINCT q), {HUMANS}"
CONFIRMATIONS = {
    r"used in (\d+) runs? of (\d+) quer\w+ by (\d+) pe\w+(?: and .* accounts?)?": USE
    + f" RETURN sum(i.runs - i.failed), count(DISTINCT q), {HUMANS}",
    r"used with (?:the governed table )?(?P<other>\S+) in (\d+) quer\w+ by (\d+) pe\w+": BOTH + COUNTS,
    r"joined with (?P<other>\S+) in (\d+) quer\w+ by (\d+) pe\w+": JOINED + COUNTS,
    r"ran (\d+) of the (\d+) quer\w+ on it, (\d+) times? in all, .*": USE
    + """ RETURN count(DISTINCT CASE WHEN p.uid = $object THEN q END), count(DISTINCT q),
          sum(CASE WHEN p.uid = $object THEN i.runs - i.failed ELSE 0 END)""",
    r"has (\d+) sensitive columns? \(pii\).*": """
        MATCH (:Table {uid: $subject})<-[:PART_OF]-(c)<-[:ASSIGNED_TO*0..1]-()-[:TAGGED]->(:Tag {name: 'pii'})
        RETURN count(DISTINCT c)""",
    r"has the term (?P<other>.*), and (\d+) of the (\d+) tables that have it .*": """
        MATCH (:Term {name: $other})-[:ASSIGNED_TO]->()-[:PART_OF*0..1]->(t:Table)
        OPTIONAL MATCH (rule:Rule {uid: $object})-[:GOVERNS]->(t)
        RETURN count(DISTINCT CASE WHEN rule IS NOT NULL THEN t END), count(DISTINCT t)""",
    r"(\d+) columns? named like (?P<other>\w+_id) ha\w+ the term .*": """
        MATCH (:Term {uid: $object})-[:ASSIGNED_TO]->(c:Column {name: $other}) RETURN count(c)""",
    r"shares (\d+) terms? with (?P<other>\S+): .*": """
        MATCH (:Table {uid: $subject})<-[:PART_OF*0..1]-()<-[:ASSIGNED_TO]-(term:Term)
        MATCH (term)-[:ASSIGNED_TO]->()-[:PART_OF*0..1]->(:Table {name: $other})
        RETURN count(DISTINCT term)""",
}


def recommended(workshop, specs=SPECS):
    workshop.specs = shipped_specs()
    for name in specs:
        workshop.phases(name)
    return recommendations(workshop.graph.model())


def pairs(found, kind):
    return {(one.subject, one.object) for one in found if one.kind == kind}


@pytest.mark.slow
def test_the_samples_planted_problems_are_found_with_true_evidence(sample_workshop):
    assert_planted_problems(recommended(sample_workshop, ON_THE_SAMPLE), sample_workshop.graph)


@pytest.fixture(scope="module")
def found_on_the_local_server(tmp_path_factory, new_home, with_sample):
    """Its wider scope has it made before a test's environment names Neo4j."""
    folder = tmp_path_factory.mktemp("local")
    with with_sample(new_home(folder / "home")) as graph:
        return recommended(Workshop(folder, graph), ON_THE_SAMPLE)


def test_neo4j_recommends_the_same(tmp_path, found_on_the_local_server, neo4j_home, with_sample):
    with with_sample(neo4j_home) as graph:
        found = recommended(Workshop(tmp_path, graph), ON_THE_SAMPLE)
        assert_planted_problems(found, graph)
    assert found == found_on_the_local_server


def assert_planted_problems(found, graph):
    assert pairs(found, "uncatalogued_table") == {("sales.order_margins", None)}
    # Only lineage shows that the audience is sensitive.
    firsts = [one.subject for one in found if one.kind == "ungoverned_table"][:2]
    assert set(firsts) == {"support.callback_requests", "marketing.newsletter_audience"}
    assert ("marketing.newsletter_audience.email", "Restrict contact details") in pairs(found, "policy")
    assert pairs(found, "term") >= {
        ("supply.suppliers.contact_email", "Email Address"),
        ("hr.salaries.currency", "Currency"),
    }
    assert ("crm.customers_masked.masked_email", "Email Address") not in pairs(found, "term")
    assert ("marketing.newsletter_preview.shown_email", "Email Address") in pairs(found, "term")
    assert ("finance.payment_cards.cardholder_name", "pii") in pairs(found, "tag")
    assert ("marketing.campaigns.channel", "pii") not in pairs(found, "tag")
    experts = pairs(found, "expert")
    assert {who for table, who in experts if table == "hr.salaries"} == {f"analyst_{n}" for n in (19, 20, 21)}
    assert not [who for _, who in experts if who.startswith("etl_")]
    firsts = {one.subject: one.object for one in reversed(found) if one.kind == "related_table"}
    assert ("sales.orders", "sales.order_items") in pairs(found, "related_table")
    assert Counter(firsts.values())["analytics.calendar"] <= 1

    for pattern, query in CONFIRMATIONS.items():
        said = [(one, m) for one in found for text in one.evidence if (m := re.fullmatch(pattern, text))]
        assert said, pattern
        for one, match in said[:: 1 + len(said) // 4]:
            given = {"subject": one.subject_uid, "object": one.object_uid, **match.groupdict()}
            numbers = tuple(int(group) for group in match.groups() if group.isdigit())
            assert graph.read(query, given).values == [numbers], (one.title, match[0])


@pytest.mark.slow
def test_a_catalogue_alone_then_tags_terms_and_job_runs(tmp_path, graph):
    workshop = Workshop(tmp_path, graph)
    workshop.ingest(
        "schema.sql",
        """
        CREATE TABLE clients (id int PRIMARY KEY, mail text, born date, remark text);
        CREATE TABLE visits (who int REFERENCES clients (id), "BirthDates" date, birth_date_known boolean);
        CREATE TABLE leads (address text);
        CREATE VIEW mailing AS SELECT mail AS recipient FROM clients;
        """,
    )
    found = recommended(workshop)
    assert {(one.title, *one.evidence) for one in found if one.kind not in ("tag", "ungoverned_table")} == {
        ("related_table clients -> visits", "visits.who is a foreign key to clients.id"),
        ("related_table visits -> clients", "visits.who is a foreign key to clients.id"),
    }

    workshop.ingest(
        "glossary.csv",
        """
        term,parent,assigned_to,tags
        Private,,,pii
        Email,Private,clients.mail;leads.address,
        Date of Birth,,clients.born,non-pii
        Client,,clients.id,
        """,
    )
    workshop.ingest("policies.csv", "policy,governs\nPrivacy,clients\n")
    event = {
        "eventType": "COMPLETE",
        "eventTime": f"{days_ago(0)}T00:00:00Z",
        "run": {"runId": "0190b8a0-0000-7000-8000-000000000001"},
        "job": {"namespace": "etl", "name": "load"},
        "outputs": [{"namespace": "postgres://db:5432", "name": "shop.public.scratch"}],
    }
    workshop.ingest("event.json", json.dumps(event))
    with editing(graph, Provenance("tagged")) as draft:
        draft.link("column:visits.who", "TAGGED", draft.create("Tag", "PII").uid, inherited=True)
    found = recommended(workshop, SPECS[:6])
    assert [one.evidence for one in found if one.kind == "uncatalogued_table"] == [
        ["in no catalogue", "read or written by 1 job run"]
    ]
    assert pairs(found, "ungoverned_table") == {("leads", None), ("visits", None)}
    assert pairs(found, "policy") == {("mailing", "Privacy"), ("leads", "Privacy")}
    assert pairs(found, "term") == {
        ("mailing.recipient", "Email"),
        ("visits.who", "Client"),
        ("visits.BirthDates", "Date of Birth"),
    }


@pytest.mark.slow
def test_a_log_alone_with_no_users_and_a_table_that_every_query_joins(workshop):
    query = "SELECT a.c{n} FROM {a} a JOIN {b} b ON a.k = b.k JOIN days d ON d.day = a.day"
    couples = [(f"left{n}", f"right{n}") for n in range(4)]
    workshop.log([(0, "", query.format(n=n, a=a, b=b)) for a, b in couples for n in range(2)])
    found = recommended(workshop)
    firsts = {one.subject: one for one in reversed(found) if one.kind == "related_table"}
    assert [(a, firsts[a].object) for a, _ in couples] == couples
    assert firsts["left0"].evidence == ["joined with right0 in 2 queries"]
    assert (found[0].title, found[0].evidence[1]) == (
        "uncatalogued_table days",
        "used in 8 runs of 8 queries",
    )
    assert not pairs(found, "expert")
