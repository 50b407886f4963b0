"""A trace as a picture of datasets that open into columns, and as a list of steps."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.lineage.tag_flow import TagFlow, TagFlows
from governance_assets.catalog.lineage.trace import Hop, trace
from governance_assets.graph.model import ReadModel
from governance_assets.web.pages.addresses import address
from governance_assets.web.pages.picture import MOST_BOXES, Arrow, Box, Picture, Row, Tone

_MOST_ROWS = 60
_GRAVEST_FIRST = ("sensitive", "masked", "plain")


@dataclass(frozen=True)
class Step:
    hop: Hop
    tone: Tone
    effect: str
    """What becomes of the source's sensitive tags."""

    @property
    def rank(self) -> int:
        return _GRAVEST_FIRST.index(self.tone)


class Traced:
    def __init__(
        self,
        graph: LineageGraph,
        model: ReadModel,
        uids: Sequence[str],
        hops: Sequence[Hop],
        opened: Collection[str],
    ) -> None:
        """The `opened` datasets show all their columns. Others show those that a hop ends in."""
        self._graph, self._uids = graph, uids
        hops = sorted(hops, key=lambda hop: hop.depth)
        self._datasets = list(dict.fromkeys(map(graph.dataset, [*uids, *_ends(hops)])))
        self._columns = {uid: graph.parts(uid, "Column") for uid in self._datasets[:MOST_BOXES]}
        self._opened = [uid for uid in self._columns if uid in opened]
        listed = [one for uid in self._opened for one in self._in_order(self._columns[uid])[:_MOST_ROWS]]
        hops = [*self._one_hop(listed, upstream=True), *self._one_hop(listed, upstream=False), *hops]
        hops = list({(hop.source_uid, hop.target_uid, hop.via_uid): hop for hop in hops}.values())
        self._visible = {*uids, *listed, *_ends(hops)}
        tag_flows = TagFlows(graph, model, {*self._visible, *self._columns})
        self._tags = tag_flows.tags
        self.steps = [_step(hop, tag_flows.along(hop.source_uid, hop.target_uid)) for hop in hops]

    def picture(self, here: Callable[..., str]) -> Picture:
        """`here` gives the page's address with other parameters."""
        boxes = [self._box(uid, title, here) for uid, title in self._titles().items()]
        return Picture(boxes, list(self._arrows()), len(self._datasets) - len(boxes))

    def _one_hop(self, uids: Sequence[str], *, upstream: bool) -> list[Hop]:
        return list(filter(self._is_shown, trace(self._graph, uids, upstream=upstream, depth=1).hops))

    def _between(self, hop: Hop) -> tuple[str, str]:
        return self._graph.dataset(hop.source_uid), self._graph.dataset(hop.target_uid)

    def _is_shown(self, hop: Hop) -> bool:
        return all(uid in self._columns for uid in self._between(hop))

    def _in_order(self, columns: list[str]) -> list[str]:
        places = {uid: self._graph.properties(uid).get("position") for uid in columns}
        return sorted(columns, key=lambda uid: place if type(place := places[uid]) is int else 2**31)

    def _titles(self) -> dict[str, str]:
        """A file goes by the end of its address, with its folder if that is needed to tell it apart."""
        label, name = self._graph.label, self._graph.name
        parts = {uid: name(uid).split("/") if label(uid) == "File" else [name(uid)] for uid in self._columns}
        ends = Counter(some[-1] for some in parts.values())
        return {uid: "/".join(some[-2:]) if ends[some[-1]] > 1 else some[-1] for uid, some in parts.items()}

    def _row(self, uid: str, name: str) -> Row:
        to = address("/lineage", name=uid)
        return Row(uid, name, to, self._tags[uid], uid in self._uids, self._graph.name(uid))

    def _box(self, uid: str, title: str, here: Callable[..., str]) -> Box:
        columns, is_open = self._columns[uid], uid in self._opened
        visible = self._in_order([one for one in columns if one in self._visible])
        rows = [self._row(one, str(self._graph.properties(one).get("name"))) for one in visible]
        others = [one for one in self._opened if one != uid]
        toggle = here(open=others if is_open else [*others, uid]) if columns else None
        return Box(self._row(uid, title), rows, toggle, is_open, (len(columns) - len(rows)) * is_open)

    def _arrows(self) -> Iterator[Arrow]:
        """Two datasets are joined by their columns, if any are shown. A column has one label for all."""
        steps = {(s.hop.source_uid, s.hop.target_uid): s for s in self.steps if self._is_shown(s.hop)}
        by_columns = {pair for ends, step in steps.items() if (pair := self._between(step.hop)) != ends}
        expressions: dict[str, dict[str, None]] = defaultdict(dict)
        for hop in (step.hop for step in self.steps):
            if hop.expression and not _is_copy(hop):
                expressions[hop.target_uid][hop.expression] = None
        for (start, end), step in sorted(steps.items(), key=lambda item: item[1].rank):
            if start != end and (start, end) not in by_columns:
                yield Arrow(start, end, "; ".join(expressions.pop(end, ())), step.tone)


def _step(hop: Hop, tag_flow: TagFlow) -> Step:
    """It tells the gravest thing that happens."""
    if tag_flow.exposes:
        return Step(hop, "sensitive", f"{', '.join(tag_flow.exposes)} flows")
    if tag_flow.masks:
        return Step(hop, "masked", f"{', '.join(tag_flow.masks)} becomes {', '.join(tag_flow.stand_ins)}")
    if tag_flow.blocked:
        return Step(hop, "plain", f"{', '.join(tag_flow.stops) or 'inheritance'} is blocked")
    return Step(hop, "plain", f"{', '.join(tag_flow.stops)} is not inherited" if tag_flow.stops else "")


def _ends(hops: Sequence[Hop]) -> list[str]:
    return [uid for hop in hops for uid in (hop.source_uid, hop.target_uid)]


def _is_copy(hop: Hop) -> bool:
    """Its expression only names the source, which the arrow shows already."""
    return f".{hop.source}".lower().endswith(f".{hop.expression}".replace('"', "").lower())
