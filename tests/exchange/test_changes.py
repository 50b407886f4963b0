import json

import pytest

from governance_assets.catalog.stewardship.undo import edit_id, edits, undo
from governance_assets.errors import GovernanceError
from governance_assets.exchange.changes import as_lines, as_one_value, header_for, read_export
from governance_assets.exchange.importing import import_changes
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.ingest.files import limits
from tests.graph.contents import contents, rows
from tests.ingest.loading import journalled, load, write
from tests.workshop import RUNS


def exported(graph, path, since=0, form=as_lines):
    return write(path, "".join(form(graph.home, header_for(graph.home, since))))


def take(graph, path):
    return import_changes(graph, read_export(path), "importer")


def causes(graph):
    found = map(graph.journal.change_set, range(1, graph.journal.position + 1))
    return [(one.id, one.time, one.origin.split(" @")[0], one.actor, one.reason) for one in found]


def test_another_home_gets_the_same_graph_and_history_and_keeps_them(governed, other, tmp_path, monkeypatch):
    governed.write("runs", RUNS)
    governed.phases("runs")
    graph, original = governed.graph, contents(governed.graph)
    file = exported(graph, tmp_path / "all.json", form=as_one_value)
    assert json.loads(file.read_text())["next"] == graph.journal.position

    monkeypatch.setattr(limits, "MAX_LINE", 500)
    assert take(other, file).imported == graph.journal.position
    assert (contents(other), causes(other)) == (original, causes(graph))
    assert take(other, exported(graph, tmp_path / "overlap.jsonl", 2)).imported == 0
    assert other.journal.position == graph.journal.position

    load(other, write(tmp_path / "new.csv", "user,sql\nanalyst_09,SELECT sku FROM items CROSS JOIN staff\n"))
    assert set(journalled(other)) > set(journalled(graph))
    used = "MATCH (:Person {name: 'analyst_09'})-->()-[:REFERS_TO]->(c) RETURN c.qualified_name"
    assert rows(other, used) == {("items.sku",)}
    undo(other, edit_id(edits(other.model())[0]), "steward_02")
    assert rows(other, "MATCH (:Term)-[:ASSIGNED_TO]->(c) RETURN c.name") == {("email",), ("name",)}


def test_since_gives_only_the_changes_and_their_order_of_arrival_does_not_matter(shop, other, tmp_path):
    shop.ingest("terms.csv", "term,definition\nSale,old\nRefund,same\n")
    first, position = exported(shop.graph, tmp_path / "1.jsonl"), shop.graph.journal.position
    shop.ingest("terms.csv", "term,definition\nSale,new\nRefund,same\n")
    second = exported(shop.graph, tmp_path / "2.jsonl", position)
    header, only = map(json.loads, second.read_text().splitlines())
    assert (header["since"], header["next"], only["edges"]) == (position, position + 1, [])
    sale = {"label": "Term", "uid": "term:sale", "properties": {"name": "Sale", "description": "new"}}
    assert only["nodes"] == [sale]

    assert [take(other, file).complete for file in (second, first, second)] == [False, True, True]
    assert journalled(other) == journalled(shop.graph)
    with pytest.raises(GovernanceError, match=f"the journal ends at {position + 1}"):
        header_for(shop.graph.home, 99)


def test_a_damaged_file_is_refused_in_one_line(shop, tmp_path):
    whole = exported(shop.graph, tmp_path / "whole.jsonl").read_text()
    header, schema, log = whole.splitlines(keepends=True)
    cases = [
        ("", "line 1: this is not what `governance export` writes"),
        (whole[:-20], "line 3: this is not whole JSON"),
        (header + schema, "line 2: the file ends at position 1, and should end at 2"),
        (header + log, "line 2: position 1 is missing"),
        (whole + whole, "line 4: a second export"),
        (whole.replace('"version":1', '"version":2'), "Upgrade"),
        (whole.replace('"actor"', '"actress"'), "line 2: `actor` is missing"),
        (whole.replace('"label": "Person"', '"label": "A B"'), "line 3: 'A B' cannot name a label"),
        (whole.replace('"$date": "', '"$date": "x'), "line 3: an element's `key` is missing or malformed"),
        (whole.replace('"size": ', '"size": 1'), "line 2: the change set holds"),
        (whole.replace("analyst_01", "\\ud800"), "line 3: .*surrogates"),
    ]
    for text, message in cases:
        with pytest.raises(GovernanceError, match=rf"^\S+bad.jsonl, .*{message}.*$"):
            read_export(write(tmp_path / "bad.jsonl", text))


def test_a_graph_rebuilt_on_neo4j_equals_the_local_one(governed, neo4j, neo4j_driver, monkeypatch):
    local = contents(governed.graph)
    for name, value in neo4j.items():
        monkeypatch.setenv(name, value)
    with ContextGraph(governed.graph.home) as moved:
        moved.rebuild()
        assert contents(moved) == local
    decided = (
        "MATCH (:Term)-[:ASSIGNED_TO]->(c), (t {tier: 1})-[o:OWNED_BY]->() RETURN c.name, t.name, o.set_by"
    )
    assert [tuple(row) for row in neo4j_driver.execute_query(decided).records] == [
        ("email", "orders", "steward_01")
    ]


def test_the_commands_write_one_json_value_and_read_it(shop, other, governance, tmp_path):
    (tmp_path / "all.json").write_text(json.dumps(governance.json("export"), indent=2))
    done = governance.json("import", "all.json", GOVERNANCE_HOME=str(other.home.path))
    assert (done["imported"], done["next"]) == (2, 2)
    assert journalled(other) == journalled(shop.graph)


@pytest.mark.parametrize("order", [1, -1])
def test_a_policies_file_may_name_an_imported_schema(workshop, other, tmp_path, order):
    workshop.ingest("schema.sql", "CREATE TABLE hr.staff (id int);")
    for step in [
        lambda: take(other, exported(workshop.graph, tmp_path / "all.jsonl")),
        lambda: load(other, write(tmp_path / "policies.csv", "policy,governs\nRetention,hr\n")),
    ][::order]:
        step()
    assert other.model().targets("policy:retention", "GOVERNS") == ["schema:hr"]
