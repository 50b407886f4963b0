"""Renaming and deleting what a file lists, in the journal and in the graph."""

import pytest

from governance_assets.catalog.assets.history import history
from governance_assets.catalog.compliance.violations import checked_rules
from governance_assets.catalog.stewardship import edits, vocabulary
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.catalog.stewardship.undo import EditLog, edit_id, undo
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance

pytestmark = pytest.mark.slow
GLOSSARY = "term,assets\nWage,salaries.amount\n"
POLICIES = "policy,rule,governs,check,allowed\nPrivacy,Apart,customers.email,never_with,Wage\n"


def edit(shop, change, name, *arguments):
    with editing(shop.graph, Provenance("a reason", "steward_01")) as draft:
        change(draft, draft.names.find(name), *arguments)
    return draft.recorded


def test_a_new_name_outlives_a_load_and_frees_the_old_one(shop):
    shop.ingest("glossary.csv", GLOSSARY)
    shop.ingest("policies.csv", POLICIES)
    edit(shop, vocabulary.rename, "Wage", "Salary")
    shop.ingest("glossary.csv", f"{GLOSSARY}Other,\n")
    edit(shop, lambda draft, asset: edits.link(draft, asset, "term", "Wage", create=True), "orders.total")
    assigned = "MATCH (t:Term)-[:ASSIGNED_TO]->(c) RETURN t.name, c.name"
    assert shop.rows(assigned) == {("Salary", "amount"), ("Wage", "total")}
    assert checked_rules(shop.graph.model()).checks["rule:apart"].listed == ["term:wage"]
    assert history(shop.graph.model(), "Salary")[-1]["change"] == "renamed the term to Salary"
    with pytest.raises(GovernanceError, match="no term, policy or rule"):
        edit(shop, vocabulary.rename, "orders", "sales")


def test_a_deleted_policy_takes_its_rules_and_stays_away_until_that_is_undone(shop):
    shop.ingest("glossary.csv", GLOSSARY)
    shop.ingest("policies.csv", POLICIES)
    edit(shop, edits.link, "staff", "policy", "Privacy")
    governs = "MATCH (p)-[:GOVERNS]->(a) RETURN p.name, a.name"
    deletion = edit(shop, vocabulary.delete, "Privacy")
    shop.ingest("policies.csv", f"{POLICIES}Retention,,orders,,\n")
    assert shop.rows(governs) == {("Retention", "orders")}
    assert shop.graph.model().labelled("Policy", "Rule") == ["policy:retention"]

    _, undone = undo(shop.graph, edit_id(deletion), "steward_01")
    assert shop.rows(governs) == {("Retention", "orders"), ("Privacy", "staff"), ("Apart", "email")}
    assert EditLog(shop.graph.model()).is_undone(deletion.position)
    undo(shop.graph, edit_id(undone), "steward_01")
    assert shop.rows(governs) == {("Retention", "orders")}
    assert not EditLog(shop.graph.model()).is_undone(deletion.position)
