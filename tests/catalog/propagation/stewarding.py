"""Edits that propagate by the shipped spec, and the tags that the graph then holds."""

from collections import defaultdict

from governance_assets.catalog.stewardship.draft import editing
from governance_assets.catalog.stewardship.entities import entity
from governance_assets.catalog.stewardship.undo import edit_id, undo
from governance_assets.graph.change_set import Provenance
from governance_assets.pipeline.edit_propagation import SPEC, propagate_now
from governance_assets.pipeline.project import shipped_specs

SHIPPED = (shipped_specs() / f"{SPEC}.conf").read_text(encoding="utf-8")


class Steward:
    def __init__(self, workshop):
        self.workshop, self.graph = workshop, workshop.graph
        workshop.write(SPEC, SHIPPED)

    def __call__(self, action, name, *arguments, actor="steward_01", reason="test", create=False, **options):
        with editing(self.graph, Provenance(reason, actor)) as draft:
            action(draft, entity(draft, name, create=create), *arguments, **options)
        return draft.recorded and self._propagated(draft.recorded)

    def undo(self, edit):
        return self._propagated(undo(self.graph, edit, "steward_02")[1])

    def run(self):
        """As the schedule would. Returns how much it wrote."""
        return self.workshop.phases(SPEC)["written"]

    def tags(self):
        """By asset, with `*` after those that are inherited."""
        found = defaultdict(set)
        query = """MATCH (a)-[r:TAGGED]->(t:Tag) WHERE NOT a:Term
                   RETURN coalesce(a.qualified_name, a.name), t.name, r.inherited"""
        for asset, tag, inherited in self.graph.read(query).values:
            found[asset].add(tag + "*" * bool(inherited))
        return {asset: " ".join(sorted(tags)) for asset, tags in found.items()}

    def _propagated(self, edit):
        assert propagate_now(self.graph, edit, self.workshop.specs).problem is None
        return edit_id(edit)
