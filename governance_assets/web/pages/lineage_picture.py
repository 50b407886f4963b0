"""A trace as a picture of datasets that open into columns, and as a list of steps."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from governance_assets.catalog.lineage.executions import ALWAYS
from governance_assets.catalog.lineage.gaps import gaps_into, gaps_out_of
from governance_assets.catalog.lineage.graph import LineageGraph
from governance_assets.catalog.lineage.links import Links
from governance_assets.catalog.lineage.tag_flow import TagFlow, TagFlows
from governance_assets.catalog.lineage.trace import Hop, trace
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.gaps import Gap
from governance_assets.web.pages.picture import MOST_BOXES, Arrow, Box, More, Picture, Row, Tone

WAYS = ("upstream", "downstream")
_MOST_ROWS, _DEPTH = 60, attrgetter("depth")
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


@dataclass(frozen=True)
class Asked:
    uids: Sequence[str]
    ways: Sequence[str]
    """`upstream`, `downstream` or both."""
    depth: int
    opened: Collection[str]
    """These datasets show all their columns. Others show those that a hop ends in."""
    extended: Mapping[str, Sequence[str]]
    """For each way, the datasets from which the trace goes one step further."""
    path: str
    """The column whose path stands out."""


class Traced:
    def __init__(self, graph: LineageGraph, model: ReadModel, gaps: Sequence[Gap], asked: Asked) -> None:
        self._graph, self._asked, self._links = graph, asked, Links(graph)
        self._reached = {way: set(asked.uids) for way in asked.ways}
        hops = sorted(
            (hop for way in asked.ways for hop in self._follow(asked.uids, way, asked.depth)), key=_DEPTH
        )
        further = [
            hop
            for way in asked.ways
            for dataset in asked.extended[way]
            for hop in self._follow(sorted(self._reached_in(dataset, way)), way, 1)
        ]
        starts = [asked.path] if graph.label(asked.path) == "Column" else []
        path = [hop for way in asked.ways for hop in self._hops(starts, way, asked.depth)]
        self._path_hops = {(hop.source_uid, hop.target_uid) for hop in path}
        self._path = {*starts, *_ends(path)}
        near, chosen = (
            list(dict.fromkeys(map(graph.dataset, uids)))
            for uids in (
                [*asked.uids, *_ends(hops)],
                [*starts, *_ends(further), *_ends(sorted(path, key=_DEPTH))],
            )
        )
        shown = list(dict.fromkeys([*near[:MOST_BOXES], *chosen]))[: 3 * MOST_BOXES]
        self._left_out = len({*near, *chosen}) - len(shown)
        self._columns = {uid: graph.parts(uid, "Column") for uid in shown}
        self._opened = [uid for uid in shown if uid in asked.opened]
        listed = [one for uid in self._opened for one in self._in_order(self._columns[uid])[:_MOST_ROWS]]
        # With a path, the other columns' neighbours would only crowd it.
        beside = [
            hop for way in WAYS for hop in self._hops(() if starts else listed, way, 1) if self._is_shown(hop)
        ]
        hops = list(
            {(h.source_uid, h.target_uid, h.via_uid): h for h in (*path, *beside, *hops, *further)}.values()
        )
        self._visible = {*asked.uids, *starts, *listed, *_ends(hops)}
        tag_flows = TagFlows(graph, model, {*self._visible, *self._columns})
        self._tags = tag_flows.tags
        self.steps = [_step(hop, tag_flows.along(hop.source_uid, hop.target_uid)) for hop in hops]
        self.gaps = self._gaps_on_trace(gaps)
        """Each gap, with the uid of what it interrupts."""

    def picture(self, here: Callable[..., str]) -> Picture:
        """`here` gives the page's address with other parameters."""
        notes: dict[str, dict[str, None]] = defaultdict(dict)
        for hop in (step.hop for step in self.steps):
            if hop.expression and hop.target_kind == "column" and not _is_copy(hop):
                notes[hop.target_uid][hop.expression] = None
        gaps = {self._graph.dataset(uid): gap.reason for gap, uid in self.gaps}
        gaps |= {uid: gap.reason for gap, uid in self.gaps}
        is_of_columns = any(self._graph.label(uid) == "Column" for uid in self._asked.uids)

        def row(uid: str, name: str, note: str) -> Row:
            anew = here(name=uid, open=None, path=None, upstream=None, downstream=None)
            is_path = uid not in self._columns and not is_of_columns
            to = here(path=None if uid == self._asked.path else uid) if is_path else anew
            is_current = uid in self._asked.uids or uid == self._asked.path
            full_name, gap = self._graph.name(uid), gaps.get(uid, "")
            return Row(uid, name, to, self._tags[uid], is_current, full_name, note, gap, uid in self._path)

        boxes = []
        for uid, columns in self._columns.items():
            is_open, visible = uid in self._opened, self._in_order([c for c in columns if c in self._visible])
            rows = [row(one, self._graph.short_name(one), "; ".join(notes[one])) for one in visible]
            others = [one for one in self._opened if one != uid]
            toggle = here(open=others if is_open else [*others, uid]) if columns else None
            left_out, more = (len(columns) - len(rows)) * is_open, list(self._more(uid, here))
            boxes.append(Box(row(uid, *self._title(uid)), rows, toggle, is_open, left_out, more))
        return Picture(boxes, list(self._arrows()), self._left_out)

    def _hops(self, uids: Sequence[str], way: str, depth: int) -> list[Hop]:
        return trace(self._graph, uids, upstream=way == "upstream", depth=depth).hops if uids else []

    def _follow(self, uids: Sequence[str], way: str, depth: int) -> list[Hop]:
        hops = self._hops(uids, way, depth)
        self._reached[way].update(hop.source_uid if way == "upstream" else hop.target_uid for hop in hops)
        return hops

    def _reached_in(self, dataset: str, way: str) -> set[str]:
        return self._reached[way] & {dataset, *self._graph.parts(dataset, "Column")}

    def _more(self, dataset: str, here: Callable[..., str]) -> Iterator[More]:
        """What lies next to a box, and is not in the picture."""
        for way in self._asked.ways:
            around = self._links.upstream if way == "upstream" else self._links.downstream
            beyond = {
                link.source if way == "upstream" else link.target
                for uid in self._reached_in(dataset, way)
                for link in around(uid)
                if link.is_definition or link.during(ALWAYS)
            }
            unseen = [
                u
                for u in beyond
                if u not in self._reached[way] or self._graph.dataset(u) not in self._columns
            ]
            if (
                unseen and dataset in self._asked.extended[way]
            ):  # The picture is full, so a new one starts here.
                anew = here(name=dataset, way=way, open=None, path=None, upstream=None, downstream=None)
                yield More(way, len(unseen), anew)
            elif unseen:
                yield More(way, len(unseen), here(**{way: [*self._asked.extended[way], dataset]}))

    def _gaps_on_trace(self, gaps: Sequence[Gap]) -> list[tuple[Gap, str]]:
        up, down = (self._reached.get(way, set()) for way in WAYS)
        tables = {uid for uid in up if self._graph.dataset(uid) == uid}
        into = dict.fromkeys([*gaps_into(gaps, up), *gaps_into(gaps, tables, with_columns=True)])
        found = [(gap, gap.asset) for gap in into]
        found += [
            (gap, gap.source or "")
            for gap in gaps_out_of(gaps, down)
            if gap.asset not in down and gap not in into
        ]
        return list({(gap.asset, gap.reason): (gap, uid) for gap, uid in found}.values())

    def _between(self, hop: Hop) -> tuple[str, str]:
        return self._graph.dataset(hop.source_uid), self._graph.dataset(hop.target_uid)

    def _is_shown(self, hop: Hop) -> bool:
        return all(uid in self._columns for uid in self._between(hop))

    def _in_order(self, columns: list[str]) -> list[str]:
        places = {uid: self._graph.properties(uid).get("position") for uid in columns}
        return sorted(columns, key=lambda uid: place if type(place := places[uid]) is int else 2**31)

    def _title(self, uid: str) -> tuple[str, str]:
        """Its own name, and that of its schema or folder."""
        separator = {"File": "/", "Table": "."}.get(self._graph.label(uid))
        name = self._graph.name(uid)
        *outer, own = name.rstrip("/").split(separator) if separator else [name]
        return own, "".join(outer[-1:])

    def _arrows(self) -> Iterator[Arrow]:
        """Two datasets are joined by their columns, if any are shown."""
        steps = {(s.hop.source_uid, s.hop.target_uid): s for s in self.steps if self._is_shown(s.hop)}
        by_columns = {pair for ends, step in steps.items() if (pair := self._between(step.hop)) != ends}
        for ends, step in sorted(steps.items(), key=lambda item: item[1].rank):
            if ends[0] != ends[1] and ends not in by_columns:
                yield Arrow(*ends, step.tone, ends in self._path_hops)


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
