"""One edit by a steward: any number of changes, journalled together under their name."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from governance_assets.graph.change_set import ChangeSet, Provenance
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import ANNOTATION, DENIED, FACTS, canonical, encode, identifier, node_uid
from governance_assets.graph.model import Node
from governance_assets.graph.schema import STEWARDS, Custom
from governance_assets.ingest.resolution.resolve import finish_pending_load, resolve_sources
from governance_assets.ingest.store.purging import purge_sensitive

Identity = tuple[str, str, str, str]


def by_identity(facts: pl.DataFrame) -> dict[Identity, str]:
    return {row[:4]: row[4] for row in facts.select(*FACTS).iter_rows()}


class Draft:
    def __init__(self, graph: ContextGraph, provenance: Provenance) -> None:
        self.graph, self.provenance = graph, provenance
        self.model = graph.model()
        """The graph before this edit."""
        self.names = self.model.names
        self._before = graph.facts(STEWARDS)
        self.facts = by_identity(self._before)
        """All that stewards say, this edit included."""
        self.recorded: ChangeSet | None = None
        """Set when the edit is over, unless it changed nothing."""

    def create(self, label: str, name: str) -> Node:
        node = Node(node_uid(label, name), Custom(identifier(label)), name)
        self.facts[label, node.uid, "", ""] = encode({"name": name})
        return node

    def set(self, node: Node, /, **properties: Any) -> None:
        """None takes a steward's value away, and so shows the source's again."""
        identity = (node.label, node.uid, "", ANNOTATION)
        kept = {k: v for k, v in json.loads(self.facts.pop(identity, "{}")).items() if k not in properties}
        if values := kept | json.loads(encode(properties)):
            self.facts[identity] = canonical(values)

    def link(self, source: str, type: str, target: str, /, **properties: Any) -> None:
        identity = (identifier(type), source, target, "")
        if properties or self.facts.get(identity, DENIED) == DENIED:
            self.facts[identity] = encode({"set_by": self.provenance.actor, **properties})

    def unlink(self, source: str, type: str, target: str, /) -> bool:
        """Says whether there was such an edge. One that a source or a spec asserts is overruled."""
        identity = (type, source, target, "")
        own = self.facts.pop(identity, None)
        said = self.model.assertions(Custom(type), sources=[source])
        others = any(one.target == target and one.origin != STEWARDS for one in said)
        if others or own == DENIED:
            self.facts[identity] = DENIED
        return own != DENIED and bool(own or others)

    def _record(self) -> None:
        after = pl.DataFrame(
            [(*identity, text) for identity, text in self.facts.items()], FACTS, orient="row"
        )
        if len(changes := differences(self._before, after)):
            self.recorded = self.graph.record(STEWARDS, changes, self.provenance)


@contextmanager
def editing(graph: ContextGraph, provenance: Provenance) -> Iterator[Draft]:
    """The edit is in the graph when the block ends. If the block raises, nothing is recorded."""
    with graph.writing():
        finish_pending_load(graph)
        yield (draft := Draft(graph, provenance))
        draft._record()
        # Merged logins and service accounts decide whose the logged queries are.
        resolve_sources(graph, Provenance(provenance.reason, provenance.actor))
        purge_sensitive(graph)
