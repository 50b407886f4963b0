"""Lineage near an asset as a graph to draw: where each tag flows, and where it is masked or blocked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.lineage.tag_flow import TagFlow, TagFlows
from governance_assets.catalog.lineage.trace import trace
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.sensitivity import Tag


@dataclass(frozen=True)
class FlowNode:
    uid: str
    name: str
    kind: str
    dataset_uid: str
    """A column's table or file. Anything else is its own."""
    dataset: str
    level: int
    """Hops from the start: negative upstream."""
    tags: list[Tag]


@dataclass(frozen=True, kw_only=True)
class FlowEdge(TagFlow):
    source: str
    target: str
    expressions: list[str]


@dataclass(frozen=True)
class Flow:
    nodes: list[FlowNode]
    edges: list[FlowEdge]
    cut_short: bool
    """Whether the limit left out nodes that lie within the depth."""


def flow(
    graph: LineageGraph,
    model: ReadModel,
    uids: Sequence[str],
    *,
    up: int = 2,
    down: int = 2,
    columns: bool = False,
    limit: int = 150,
) -> Flow:
    """What `trace` reaches, the nearest first."""
    roots = [part for uid in uids for part in graph.parts(uid, "Column") or [uid]] if columns else uids
    levels, cut_short = dict.fromkeys(roots[:limit], 0), len(roots) > limit
    hops = [
        (hop, upstream)
        for upstream, depth in ((True, up), (False, down))
        if depth
        for hop in trace(graph, list(levels), upstream=upstream, depth=depth, columns=columns).hops
    ]
    expressions: dict[tuple[str, str], set[str]] = defaultdict(set)
    for hop, upstream in sorted(hops, key=lambda one: one[0].depth):
        ends = hop.source_uid, hop.target_uid
        (near, far), step = (ends[::-1], -1) if upstream else (ends, 1)
        # Only the first hops of a run, a job or a query start at an asset that has not been reached.
        if len(levels) + sum(uid not in levels for uid in {near, far}) > limit:
            cut_short = True
            continue
        levels.setdefault(near, 0)
        levels.setdefault(far, step * hop.depth)
        expressions[ends].add(hop.expression or "")
    datasets = {uid: graph.dataset(uid) for uid in levels}
    tag_flows = TagFlows(graph, model, levels)
    tags = tag_flows.tags
    nodes = [
        FlowNode(uid, graph.name(uid), graph.label(uid).lower(), of, graph.name(of), levels[uid], tags[uid])
        for uid, of in datasets.items()
    ]
    edges = [
        FlowEdge(source=a, target=b, expressions=sorted(texts - {""}), **vars(tag_flows.along(a, b)))
        for (a, b), texts in sorted(expressions.items())
    ]
    return Flow(nodes, edges, cut_short)
