import pytest

from governance_assets.catalog.stewardship import edits
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.catalog.stewardship.undo import edit_id, undo
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance
from tests.catalog.propagation.stewarding import Steward
from tests.graph.contents import contents
from tests.workshop import Workshop

GLOSSARY = "term,assigned_to,owner\nEmail,customers.email,steward_01\n"
TERMS = "MATCH (t:Term)-[r:ASSIGNED_TO]->(a) RETURN t.name, a.name, r.set_by"


def edit(shop, action, name, *arguments, actor="steward_01", **options):
    with editing(shop.graph, Provenance("test", actor)) as draft:
        action(draft, draft.names.find(name), *arguments, **options)
    return draft.recorded and edit_id(draft.recorded)


def test_edits_overrule_sources_survive_reloads_and_rebuilds_and_can_be_undone(tmp_path, graph):
    shop = Workshop(tmp_path, graph).open_shop()
    shop.ingest("terms.csv", GLOSSARY)
    before = contents(graph)
    made = [
        edit(shop, edits.unlink, "customers.email", "term", "email"),
        edit(shop, edits.link, "staff.name", "term", "Full Name", create=True, actor="steward_02"),
        edit(shop, edits.set_properties, "orders", {"description": "12", "tier": "1", "code": "007"}),
        edit(shop, edits.set_properties, "term:email", {"owner": "analyst_01"}),
    ]
    shop.ingest("terms.csv", GLOSSARY)
    graph.rebuild()
    assert shop.rows(TERMS) == {("Full Name", "name", "steward_02")}
    assert shop.rows("MATCH (t:Table {name: 'orders'}) RETURN t.description, t.tier, t.code") == {
        ("12", 1, "007")
    }
    assert shop.rows("MATCH (:Term)-[:OWNED_BY]->(p) RETURN p.name") == {("analyst_01",)}
    for one in made:
        undo(graph, one, "steward_02")
    assert contents(graph) == before


def test_undo_leaves_what_was_said_later(shop):
    first = edit(shop, edits.set_properties, "orders", {"tier": "1", "zone": "raw"})
    edit(shop, edits.set_properties, "orders", {"tier": "2"}, actor="steward_02")
    undo(shop.graph, first, "steward_01")
    assert shop.rows("MATCH (t:Table {name: 'orders'}) RETURN t.tier, t.zone") == {(2, None)}
    with pytest.raises(GovernanceError, match="left to undo"):
        undo(shop.graph, first, "steward_01")
    with pytest.raises(GovernanceError, match="no edit `edit-1`"):
        undo(shop.graph, "edit-1", "steward_01")


def test_an_edit_is_undone_after_its_table_got_a_fuller_name(workshop):
    workshop.log([(0, "analyst_01", "SELECT id FROM posts")], dialect="tsql")
    made = edit(workshop, edits.link, "posts", "term", "Post", create=True)
    workshop.ingest("schema.sql", "CREATE TABLE dbo.Posts (Id int)", dialect="tsql")
    assert workshop.rows(TERMS) == {("Post", "dbo.Posts", "steward_01")}
    undo(workshop.graph, made, "steward_01")
    assert not workshop.rows("MATCH (t:Term) RETURN t.name")


def test_a_repeat_or_a_mistake_records_nothing(shop):
    edit(shop, edits.link, "orders", "owner", "analyst_01")
    position = shop.graph.journal.position
    assert edit(shop, edits.link, "orders", "owner", "ANALYST_01", actor="steward_02") is None
    for action, arguments, message in (
        (edits.link, ("owner", "analyst_1"), "Did you mean `analyst_01`.*--create"),
        (edits.unlink, ("owner", "analyst_02"), "not a direct owner"),
        (edits.set_properties, ({"tier": "1", "uid": "x"},), "`uid` comes from the sources"),
        (edits.set_properties, ({"a`b": "1"},), "cannot name"),
    ):
        with pytest.raises(GovernanceError, match=message):
            edit(shop, action, "orders", *arguments)
    assert shop.graph.journal.position == position


def test_the_commands(shop, governance):
    made = governance.json("link", "orders", "analyst_02", "--actor", "steward_02", "--reason", "a handover")
    position = shop.graph.journal.position
    assert governance.json("link", "orders", "owner=analyst_02")["written"] == 0
    assert shop.graph.journal.position == position
    change_set = shop.graph.journal.change_set(shop.graph.journal.position)
    assert (change_set.actor, change_set.reason, made["written"]) == ("steward_02", "a handover", 1)
    governance("set", "orders", "description=Sales, a=b")
    governance("undo", made["edit"])
    owned = (
        "MATCH (t:Table {name: 'orders'}) OPTIONAL MATCH (t)-[:OWNED_BY]->(p) RETURN t.description, p.name"
    )
    assert shop.rows(owned) == {("Sales, a=b", None)}


def test_keys_that_the_product_reads_take_only_what_it_understands(shop):
    steward = Steward(shop)
    steward(edits.set_properties, "orders", {"catalogued": "No"})
    assert shop.rows("MATCH (t:Table) WHERE t.catalogued = false RETURN t.name") == {("orders",)}
    for values, message in (
        ({"catalogued": "maybe"}, "catalogued=true"),
        ({"tags": "pii"}, "governance tag"),
    ):
        with pytest.raises(GovernanceError, match=message):
            steward(edits.set_properties, "orders", values)
