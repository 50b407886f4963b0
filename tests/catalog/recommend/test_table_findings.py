"""The findings about whole tables, and the patterns and topics, on one small warehouse with no labels."""

import pytest

from governance_assets.catalog.recommend.decisions import accept, dismiss, reopen
from governance_assets.catalog.recommend.inbox import Inbox
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import Facts
from governance_assets.pipeline.preview import preview
from governance_assets.pipeline.project import shipped_specs
from tests.command import Command
from tests.workshop import Workshop, days_ago

pytestmark = pytest.mark.slow

SCHEMA = """
CREATE TABLE app.members (id int PRIMARY KEY, email text, ssn text, tier_id int REFERENCES app.tiers (id));
CREATE TABLE app.tiers (id int PRIMARY KEY, perks text);
CREATE TABLE app.members_bak (id int, email text, ssn text, tier_id int);
CREATE VIEW pub.members AS SELECT * FROM app.members;
CREATE TABLE ref.currencies (code text, digits int);
CREATE TABLE raw.clicks (id int, page text);
CREATE TABLE mart.pages (page text, hits int);
CREATE TABLE raw.ledger (id int, amount int);
CREATE VIEW mart.ledger AS SELECT amount FROM raw.ledger;
CREATE TABLE old.stock (sku text, units int);
CREATE TABLE old.plans (goal text, due date);
CREATE TABLE sales.deals_eu (id int, amount int, stage text, closed date, channel text);
CREATE TABLE sales.deals_us (id int, amount int, stage text, closed date, channel text);
CREATE TABLE far.away.parcels (id int, grams int);
"""
JOIN = "SELECT d.amount FROM sales.deals_eu d JOIN ref.currencies c ON c.code = d.channel"
LOG = [
    (199, "analyst_01", "SELECT units FROM old.stock"),
    *((day, "analyst_01", f"{JOIN} WHERE d.id {sign} 1") for day in range(8) for sign in "<>"),
    *((day, "analyst_02", "SELECT code FROM ref.currencies") for day in range(60)),
    *((day, "svc_load", "SELECT amount FROM sales.deals_us") for day in range(60)),
    (3, "analyst_03", "INSERT INTO mart.pages SELECT page, count(*) FROM raw.clicks GROUP BY page"),
    (2, "analyst_02", "SELECT hits FROM mart.pages"),
    (2, "analyst_02", "SELECT id FROM pub.members"),
    *(
        (day, "svc_load", f"CREATE TABLE web.hits_2024010{day} AS SELECT page FROM raw.clicks")
        for day in (1, 2, 3)
    ),
    (5, "analyst_03", "CREATE TABLE lab.draft AS SELECT email FROM app.members"),
    (4, "analyst_03", "DROP TABLE lab.draft"),
    (5, "analyst_03", "CREATE TABLE lab.before AS SELECT email FROM app.members"),
    (4, "analyst_03", "ALTER TABLE lab.before RENAME TO kept"),
    (4, "analyst_03", "CREATE TABLE lab.tmp_mails AS SELECT email FROM app.members"),
    (1, "analyst_01", "SELECT x FROM lab.shadow JOIN lab.scripted USING (x)"),
]
SPECS = ["uncatalogued_tables", "ungoverned_tables", "missing_owners", "unused_tables", "duplicate_tables"]


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory, new_home):
    with ContextGraph(new_home((folder := tmp_path_factory.mktemp("findings")) / "home")) as graph:
        workshop = Workshop(folder, graph)
        workshop.ingest("schema.sql", SCHEMA)
        workshop.ingest("build.sql", "CREATE TABLE lab.scripted AS SELECT digits AS x FROM ref.currencies;")
        workshop.log(LOG)
        denied = f"time,user,sql,status\n{days_ago(1)} 09:00:00,analyst_09,SELECT goal FROM old.plans,FAIL\n"
        workshop.ingest("denied.csv", denied)
        facts = Facts()
        facts.edge(facts.named("Exposure", "Ledger board"), "DERIVED_FROM", "table:mart.ledger")
        with graph.writing():
            graph.record("source:boards", facts.frame(), Provenance("load"))
        workshop.specs, workshop.steps = shipped_specs(), []
        preview(
            workshop.project, "unused_tables", days_ago(0), graph, lambda step, _: workshop.steps.append(step)
        )
        workshop.with_upstream(*SPECS, "related_tables", "query_patterns")
        yield workshop


def of_kind(warehouse, kind, status="open"):
    found = recommendations(warehouse.graph.model(), kinds=[kind], statuses=[status])
    return {one.subject: one for one in found}


def test_preview_shows_named_stages_before_anything_has_run(warehouse):
    assert [step.split()[-1] for step in warehouse.steps[-3:]] == ["in_use", "unused", "scored"]


def test_personal_data_outranks_popularity_and_a_view_counts_with_its_table(warehouse):
    found = of_kind(warehouse, "ungoverned_table")
    assert next(iter(found)) == "app.members"
    assert found["app.members_bak"].score > found["ref.currencies"].score
    assert "has 2 columns that look personal: ssn and email" in found["app.members"].evidence
    assert "also read through pub.members" in found["app.members"].evidence
    assert "pub.members" not in found
    assert found["ref.currencies"].score > found["sales.deals_us"].score
    assert "used in 60 runs of 1 query by 1 service account" in found["sales.deals_us"].evidence


def test_shards_are_one_table_and_gone_temporary_and_scripted_tables_are_no_surprise(warehouse):
    found = of_kind(warehouse, "uncatalogued_table")
    assert found.keys() == {"web.hits_*", "lab.kept", "lab.shadow"}
    assert {"stands for 3 date shards", f"created by svc_load, last on {days_ago(1)}"} < {
        *found["web.hits_*"].evidence
    }
    named = {end for one in recommendations(warehouse.graph.model()) for end in (one.subject, one.object)}
    assert named.isdisjoint({"lab.draft", "lab.before", "lab.tmp_mails"})


def test_unused_tables_spare_what_feeds_a_reader_or_an_exposure_and_what_the_log_cannot_judge(warehouse):
    found = of_kind(warehouse, "unused_table")
    assert list(found) == ["app.members_bak", "old.plans", "old.stock"]
    assert found["old.stock"].evidence == [
        f"last read on {days_ago(199)}, 199 days before the log ends",
        f"the log has watched for 200 days, from {days_ago(199)} to {days_ago(0)}, "
        "with queries on 61 of them",
    ]
    tagged = "MATCH (t:Table)-[:TAGGED]->(:Tag {name: 'deprecated'}) RETURN t.name"
    accept(warehouse.graph, [found["old.stock"].id], "steward_01")
    assert warehouse.rows(tagged) == {("old.stock",)}
    reopen(warehouse.graph, [found["old.stock"].id], "steward_01")
    assert warehouse.rows(tagged) == set()


def test_a_backup_is_a_duplicate_and_a_view_or_a_sibling_is_not(warehouse):
    [one] = recommendations(warehouse.graph.model(), "app.members", ["duplicate_table"])
    assert one.title == "duplicate_table app.members_bak -> app.members"
    assert "both have the same 4 columns" in one.evidence
    assert of_kind(warehouse, "duplicate_table").keys() == {"app.members_bak"}


def test_the_writer_or_main_reader_is_the_owner_and_any_owner_meets_the_need(warehouse):
    found = of_kind(warehouse, "owner")
    assert (found["mart.pages"].object, found["ref.currencies"].object) == ("analyst_03", "analyst_02")
    assert found.keys().isdisjoint({"sales.deals_us", "old.plans", "web.hits_*"})
    inbox = Inbox(warehouse.graph.model())
    with editing(warehouse.graph, Provenance("owned")) as draft:
        draft.link("schema:ref", "OWNED_BY", "person:analyst_01")
    resolved = inbox.after_edits(warehouse.graph.model()).select(kinds=["owner"], statuses=["resolved"])
    assert [one.subject for one in resolved.recommendations] == ["ref.currencies"]
    assert of_kind(warehouse, "owner", "resolved").keys() == {"ref.currencies"}


def test_a_pair_is_listed_once_and_decided_once(warehouse):
    pair = {"sales.deals_eu", "ref.currencies"}

    def listed(inbox, name=None, status="open"):
        found = inbox.select(name, ["related_table"], [status]).recommendations
        return [one for one in found if {one.subject, one.object} == pair]

    inbox = Inbox(warehouse.graph.model())
    [first] = listed(inbox)
    [mirror] = listed(inbox, first.object)
    assert mirror.subject == first.object
    dismiss(warehouse.graph, [mirror.id], "steward_01")
    for later in (inbox.after_edits(warehouse.graph.model()), Inbox(warehouse.graph.model())):
        assert listed(later) == listed(later, first.subject) == []
        assert [one.id for one in listed(later, status="dismissed")] == [mirror.id]
    reopen(warehouse.graph, [mirror.id], "steward_01")
    assert listed(Inbox(warehouse.graph.model())) == [first]


def test_patterns_repeat_say_something_and_have_a_sentence(warehouse):
    patterns = warehouse.rows("MATCH (p:Pattern) RETURN p.count, p.description")
    assert min(count for count, _ in patterns) == 2
    assert (
        2,
        "2 queries read ref.currencies and sales.deals_eu; "
        "join on ref.currencies.code=sales.deals_eu.channel; "
        "select sales.deals_eu.amount; filter on sales.deals_eu.id.",
    ) in patterns
    mined = warehouse.tables.load("query_patterns", days_ago(0), "train").tables
    restating = ["select:app.members.email", "table:app.members"]
    assert restating in mined["fitted"]["items"].to_list()
    assert restating not in mined["result"]["items"].to_list()


def test_topics_link_a_bounded_number_of_queries(warehouse, tmp_path):
    workshop = Workshop(tmp_path, warehouse.graph)
    text = (shipped_specs() / "query_topics.conf").read_text()
    workshop.write("query_topics", f"{text}\nretrieve.parameters.examples = 1\n")
    workshop.phases("query_topics")
    topics = workshop.rows("MATCH (q:Query)-[:HAS_TOPIC]->(t:Topic) RETURN t.size, count(q), t.uid")
    assert {linked for _, linked, _ in topics} == {1}
    assert max(size for size, *_ in topics) > 1


def test_run_ends_with_what_needs_attention(warehouse, monkeypatch):
    monkeypatch.setenv("GOVERNANCE_HOME", str(warehouse.graph.home.path))
    monkeypatch.setenv("GOVERNANCE_SPECS", str(shipped_specs()))
    summary = Command(warehouse.folder)("run", "unused_tables").stdout.partition("What needs attention")[2]
    assert ["unused_table", "3", "app.members_bak"] in [line.split() for line in summary.splitlines()]
    assert "related_table" not in summary
