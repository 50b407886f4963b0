import csv
import re
from pathlib import Path

import pytest

from governance_assets.catalog.recommend.decisions import accept, dismiss, reopen
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.stewardship import edits
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.catalog.stewardship.undo import edit_id, undo
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.schema import STEWARDS
from governance_assets.pipeline.persist.recommendations import of_day
from tests.workshop import days_ago

# Each table that the partition's day used gets a recommendation.
SPEC = '''
window = 1
retrieve.queries.used.cypher = """
  MATCH (:Person)-[i:ISSUED]->()-[:READS]->(t:Table) WHERE i.day >= $start AND i.day < $end
  RETURN t.uid AS subject, %s AS object, 0.5 AS score, 'run ' + toString(sum(i.runs)) + ' times' AS evidence
"""
persist.recommendations { %s }
'''
POLICY, UNCATALOGUED, UNGOVERNED = (
    "policy posts -> Privacy",
    "uncatalogued_table posts",
    "ungoverned_table posts",
)
GOVERNED = "MATCH (p)-[g:GOVERNS]->(t) RETURN p.name, t.name, g.set_by"


class Desk:
    def __init__(self, workshop):
        self.workshop, self.graph = workshop, workshop.graph
        workshop.log([(0, "analyst_01", "SELECT id FROM posts"), (1, "analyst_01", 'SELECT 1 FROM "=old"')])
        workshop.ingest("policies.csv", "policy,description\nPrivacy,Keep it private\n")
        workshop.write(
            "a", SPEC % ("'policy:privacy'", "kind = policy, link { type = GOVERNS, from = object }")
        )
        workshop.write("b", SPEC % ("null", "kind = uncatalogued_table"))
        workshop.write("c", SPEC % ("null", "kind = ungoverned_table"))
        self.run()
        self.ids = {one.title: one.id for one in recommendations(self.graph.model())}

    def run(self, day=None):
        return [self.workshop.phases(name, day)["written"] for name in "abc"]

    def statuses(self, **options):
        return {
            one.title: one.status for one in recommendations(self.graph.model(), statuses=["all"], **options)
        }


@pytest.fixture
def desk(workshop):
    return Desk(workshop)


@pytest.mark.slow
def test_decisions_survive_reruns_backfills_rebuilds_and_a_fuller_name_and_can_be_undone(desk, workshop):
    accept(desk.graph, [desk.ids[POLICY]], "steward_01")
    dismiss(desk.graph, [desk.ids[UNCATALOGUED]], "steward_02")
    decided = {POLICY: "accepted", UNCATALOGUED: "dismissed", UNGOVERNED: "resolved"}
    assert desk.run() == desk.run(days_ago(1)) == [0, 0, 0]
    desk.graph.rebuild()
    assert (desk.statuses(), recommendations(desk.graph.model())) == (decided, [])
    assert workshop.rows(GOVERNED) == {("Privacy", "posts", "steward_01")}

    workshop.ingest("schema.sql", "CREATE TABLE blog.posts (id int);")
    renamed = {title.replace("posts", "blog.posts"): status for title, status in decided.items()}
    assert (
        desk.statuses(
            name="posts",
            partition=of_day(workshop.project.recommendation_kinds(), desk.graph, days_ago(0))[0],
        )
        == decided
    )
    desk.run()
    assert desk.statuses() == renamed
    assert workshop.rows(GOVERNED) == {("Privacy", "blog.posts", "steward_01")}

    [now] = recommendations(desk.graph.model(), statuses=["dismissed"])
    reopen(desk.graph, [desk.ids[POLICY], now.id], "steward_01")
    assert list(desk.statuses().values()) == ["open", "resolved", "open"]
    assert (workshop.rows(GOVERNED), len(desk.graph.facts(STEWARDS))) == (set(), 0)


def test_accepting_catalogues_or_governs_and_a_link_lasts_while_a_decision_needs_it(desk, workshop):
    position, every = desk.graph.journal.position, list(desk.ids.values())
    with pytest.raises(GovernanceError, match=r"Which policy should govern posts\?.*Privacy"):
        accept(desk.graph, every, "steward_01")
    with pytest.raises(GovernanceError, match="no recommendation `nothing`"):
        dismiss(desk.graph, [*every, "nothing"], "steward_01")
    with pytest.raises(GovernanceError, match="has not been accepted or dismissed"):
        reopen(desk.graph, every, "steward_01")
    assert desk.graph.journal.position == position

    catalogued = "MATCH (t:Table {name: 'posts'}) RETURN t.catalogued"
    assert accept(desk.graph, every, "steward_01", "privacy").edit
    assert not accept(desk.graph, every, "steward_02").edit
    assert workshop.rows(catalogued) == {(True,)}
    with pytest.raises(GovernanceError, match="was accepted"):
        dismiss(desk.graph, every, "steward_01")
    reopen(desk.graph, [desk.ids[POLICY], desk.ids[UNCATALOGUED]], "steward_01")
    assert (workshop.rows(catalogued), len(workshop.rows(GOVERNED))) == ({(False,)}, 1)
    reopen(desk.graph, [desk.ids[UNGOVERNED]], "steward_01")
    assert (workshop.rows(GOVERNED), set(desk.statuses().values())) == (set(), {"open"})


@pytest.mark.parametrize("by_a_source", [False, True])
@pytest.mark.slow
def test_a_direct_link_resolves_it_and_a_removed_link_is_not_recommended_again(desk, workshop, by_a_source):
    def edit(change):
        with editing(desk.graph, Provenance("edited")) as draft:
            change(draft, draft.names.find("posts"), "policy", "Privacy")
        return edit_id(draft.recorded)

    if by_a_source:
        workshop.ingest("more.csv", "policy,governs\nPrivacy,posts\n")
    else:
        undo(desk.graph, edit(edits.link), "steward_01")
        assert desk.statuses()[POLICY] == "open"
        edit(edits.link)
    assert desk.statuses() == {POLICY: "resolved", UNCATALOGUED: "open", UNGOVERNED: "resolved"}
    edit(edits.unlink)
    assert desk.statuses() == {POLICY: "dismissed", UNCATALOGUED: "open", UNGOVERNED: "open"}
    workshop.ingest("schema.sql", "CREATE TABLE blog.posts (id int);")
    desk.run()
    assert desk.statuses()["policy blog.posts -> Privacy"] == "dismissed"


def test_one_whose_grounds_are_gone_disappears_unless_it_was_decided(desk, workshop):
    dismiss(desk.graph, [desk.ids[POLICY]], "steward_01")
    for name in "abc":
        workshop.write(name, (workshop.specs / f"{name}.conf").read_text().replace("$start AND", "$end AND"))
    desk.run()
    assert desk.statuses() == {POLICY: "dismissed"}
    assert workshop.rows("MATCH (r:Recommendation) RETURN r.id") == set()


def test_the_guides_own_kind(shop):
    page = (Path(__file__).parents[3] / "docs" / "recommendations.md").read_text(encoding="utf-8")
    shop.write("contacts", *re.findall(r"```hocon\n(.*?)```", page, re.DOTALL))
    shop.phases("contacts")
    [one] = recommendations(shop.graph.model(), "orders", ["contact"])
    assert (one.object, one.evidence) == ("analyst_01", ["runs on it: 3"])
    accept(shop.graph, [one.id], "steward_01")
    assert shop.rows("MATCH (t)-[:HAS_CONTACT]->(p) RETURN t.name, p.name") == {("orders", "analyst_01")}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("'table:orders' AS subject, 7 AS score, 'why' AS evidence", "numbers from 0 to 1"),
        ("'table:orders' AS subject, null AS score, 'why' AS evidence", "numbers from 0 to 1"),
        ("'table:orders' AS subject, 1 AS score, null AS evidence", "has no `evidence`"),
        (
            "'orders' AS subject, 1 AS score, 'why' AS evidence",
            "`orders` in column `subject` is no node's uid",
        ),
        ("'table:orders' AS subjet, 1 AS score, 'why' AS evidence", "no column `subject`"),
    ],
)
def test_a_table_that_cannot_be_recommendations(shop, row, message):
    shop.write("own", f'retrieve.queries.q.cypher = "RETURN {row}"\npersist.recommendations.kind = own')
    with pytest.raises(GovernanceError, match=f"own.conf:2: persist.recommendations: .*{message}"):
        shop.phases("own")


def test_the_commands(desk, governance):
    id, yesterday = desk.ids[POLICY], days_ago(1)
    [listed] = governance.json("recommend", "POSTS", "--kind", "policy")
    assert listed == {
        "id": id,
        "kind": "policy",
        "subject": "posts",
        "object": "Privacy",
        "score": 0.5,
        "evidence": ["run 1 times"],
        "status": "open",
        "decided_by": None,
    }
    assert f"governance undo {id}" in governance("accept", id, "--actor", "steward_01").stdout
    assert "(accepted by steward_01)" in governance("recommend", "--status", "accepted").stdout
    assert governance.json("undo", id)["recommendations"] == [{"id": id, "status": "open"}]
    assert f"run --date {yesterday}" in governance("recommend", "--as-of", yesterday, status=1).stderr
    desk.run(yesterday)
    rows = csv.DictReader(governance("recommend", "--as-of", yesterday, "--csv").stdout.splitlines())
    assert [row["subject"].replace('"', "") for row in rows] == ["'=old"] * 3
