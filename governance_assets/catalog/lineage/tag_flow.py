"""What becomes of tags on an edge of the lineage: they flow, are masked, or are blocked."""

from collections.abc import Collection
from dataclasses import dataclass, field

from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.sensitivity import Tag, tags_of


@dataclass(frozen=True)
class TagFlow:
    carries: list[str] = field(default_factory=list)
    """The source's tags that reach the target."""
    exposes: list[str] = field(default_factory=list)
    """Those of them that are sensitive."""
    masks: list[str] = field(default_factory=list)
    """The source's sensitive tags, if the target inherits a stand-in instead."""
    stand_ins: list[str] = field(default_factory=list)
    """Such as `anonymized`."""
    stops: list[str] = field(default_factory=list)
    """The source's sensitive tags of which nothing arrives."""
    blocked: bool = False


class TagFlows:
    def __init__(self, graph: LineageGraph, model: ReadModel, uids: Collection[str]) -> None:
        """For the edges among `uids`. Tags are read from `model`, which may be later than the graph."""
        self._graph = graph
        self._columns = {uid: graph.parts(uid, "Column") for uid in uids if graph.dataset(uid) == uid}
        near = {*uids, *(one for some in self._columns.values() for one in some)}
        self.tags = tags_of(model, near)
        changed = [uid for uid, tags in self.tags.items() if any(map(_met_a_function, tags))]
        if further := {source for uid in changed for source in self._sources(uid)} - near:
            self.tags.update(tags_of(model, further))
        self._blocks = set(model.pairs("BLOCKED_FROM")["target", "source"].rows())

    def along(self, source: str, target: str) -> TagFlow:
        """An edge between two datasets also says what happens between their columns."""
        own = self._direct(source, target)
        inner = [
            self._direct(column, made)
            for column in self._columns.get(source, ())
            if self.tags.get(column)
            for made, _ in self._graph.into(column, "DERIVED_FROM")
            if self._graph.dataset(made) == target
        ]

        def among(part: str) -> list[str]:
            return sorted({name for one in (own, *inner) for name in getattr(one, part)})

        carries, masks = among("carries"), among("masks")
        stops = [name for name in among("stops") if name not in (*carries, *masks)]
        return TagFlow(carries, among("exposes"), masks, among("stand_ins"), stops, own.blocked)

    def _sources(self, uid: str) -> list[str]:
        return [source for source, _ in self._graph.out(uid, "DERIVED_FROM")]

    def _direct(self, source: str, target: str) -> TagFlow:
        before, after, dataset = self.tags[source], self.tags[target], self._graph.dataset
        had, sensitive = {tag.name for tag in before}, [tag.name for tag in before if tag.sensitive]
        if {(source, target), (dataset(source), dataset(target))} & self._blocks:
            return TagFlow(stops=sensitive, blocked=True)
        # A tag that the target also has directly is not marked as inherited, but the values still arrive.
        carries = [tag.name for tag in after if tag.name in had and (tag.inherited_from or tag.sensitive)]
        exposes = [name for name in sensitive if name in carries]
        lost = [name for name in sensitive if name not in carries]
        stand_ins = [
            t.name for t in after if lost and t.name not in had and self._stands_in(t, source, target)
        ]
        if stand_ins:
            return TagFlow(carries, exposes, lost, stand_ins)
        return TagFlow(carries, exposes, stops=lost)

    def _stands_in(self, tag: Tag, source: str, target: str) -> bool:
        """A path names only one source, so a tag that a function made stands in for all of them."""
        name = self._graph.name(source)
        if any(step == name or step.startswith(f"{name} (") for step in tag.path):
            return True
        given = (one.name for uid in self._sources(target) for one in self.tags[uid])
        return _met_a_function(tag) and tag.name not in given


def _met_a_function(tag: Tag) -> bool:
    return bool(tag.path) and " (through " in tag.path[-1]
