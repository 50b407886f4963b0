"""Which assets inherit which tags. Each tag is one breadth-first search over what it reaches."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from governance_assets.catalog.propagation.network import Network
from governance_assets.catalog.propagation.rules import MaskingLevel, Rules, matcher
from governance_assets.graph.facts import node_uid
from governance_assets.graph.sensitivity import is_sensitive_tag

# Whole paths would take space that grows with the square of a chain's length.
_LONGEST_PATH = 12


class Inherited(NamedTuple):
    asset: str
    tag: str
    inherited_from: str | None
    path: tuple[str, ...]


class _Trail(NamedTuple):
    cover: MaskingLevel
    source: str | None
    """The name of what the tag came from. None where it was set."""
    path: tuple[str, ...]
    derived: bool = False


def inherited_tags(network: Network, rules: Rules, given: Sequence[tuple[str, str, str]]) -> list[Inherited]:
    """`given` holds the asset, the tag's name and the reason for each tag that a condition sets."""
    names = {uid: network.names[uid] for uid in network.tagged}
    starts = {
        tag: {asset: _Trail(MaskingLevel.PLAIN, None, (network.names[asset],)) for asset in assets}
        for tag, assets in network.tagged.items()
    }
    for asset, name, why in sorted(given):
        tag = node_uid("Tag", name)
        names.setdefault(tag, network.names.get(tag, name))
        if asset in network.names and _takes(network, asset, tag):
            trail = _Trail(MaskingLevel.PLAIN, why, (why, network.names[asset]))
            starts.setdefault(tag, {}).setdefault(asset, trail)
    stand_ins = {MaskingLevel.HASHED: rules.hashed_tag, MaskingLevel.MASKED: rules.masked_tag}
    covers = {node_uid("Tag", name): cover for cover, name in stand_ins.items()}
    stand_in = {cover: node_uid("Tag", name) for cover, name in stand_ins.items()}
    names |= {uid: network.names.get(uid, stand_ins[cover]) for uid, cover in covers.items()}
    flows, stays, fragile = map(matcher, (rules.tags, rules.except_tags, rules.until_changed))

    found: dict[tuple[str, str], _Trail] = {}
    weakest: dict[str, MaskingLevel] = defaultdict(lambda: MaskingLevel.GONE)
    for tag in sorted(starts):
        name = names[tag]
        sensitive = tag not in covers and network.sensitive.get(tag, is_sensitive_tag(name))
        search = _Search(network, tag, sensitive, flows(name) and not stays(name), fragile(name))
        for asset, trail in search.run(starts[tag]).items():
            found.setdefault((asset, stand_in.get(trail.cover, tag)), trail)
            if sensitive or tag in covers:
                weakest[asset] = min(weakest[asset], covers.get(tag, trail.cover))
    own = {(asset, tag) for tag, assets in network.tagged.items() for asset in assets}
    return [
        Inherited(asset, names[tag], trail.source, trail.path)
        for (asset, tag), trail in sorted(found.items())
        if (asset, tag) not in own
        and (asset, tag) not in network.refused
        and network.labels[asset] != "Term"
        # A column is not anonymized while anything sensitive reaches it less covered.
        and covers.get(tag, MaskingLevel.PLAIN) <= weakest[asset]
    ]


def _takes(network: Network, asset: str, tag: str) -> bool:
    return asset not in network.overridden and (asset, tag) not in network.refused


class _Search(NamedTuple):
    network: Network
    tag: str
    sensitive: bool
    flows: bool
    fragile: bool

    def run(self, starts: Mapping[str, _Trail]) -> dict[str, _Trail]:
        """Each asset's least covered trail: all plain ones are followed first, then hashed, then masked."""
        reached = self._at_rest(starts)
        queues: list[deque[tuple[str, _Trail]]] = [deque() for _ in range(MaskingLevel.GONE)]
        for asset, trail in reached.items() if self.flows else ():
            for step in self._steps(asset, trail):
                queues[step[1].cover].append(step)
        for queue in queues:
            while queue:
                asset, trail = queue.popleft()
                if asset not in reached and self._enters(asset, trail):
                    reached[asset] = trail
                    for step in self._steps(asset, trail):
                        queues[step[1].cover].append(step)
        return reached

    def _enters(self, asset: str, trail: _Trail) -> bool:
        """To refuse `pii` is not to refuse the `anonymized` that stands in for it."""
        covered = trail.cover > MaskingLevel.PLAIN and asset not in self.network.overridden
        return covered or _takes(self.network, asset, self.tag)

    def _at_rest(self, starts: Mapping[str, _Trail]) -> dict[str, _Trail]:
        """Before any lineage, a term passes a tag to its assets, and a table a sensitive one to its parts."""
        network, reached, queue = self.network, dict(starts), deque(starts)
        while queue:
            giver = queue.popleft()
            parts = network.parts.get(giver, ()) if self.sensitive else ()
            for taker in (*(network.meant.get(giver, ()) if self.flows else ()), *parts):
                if taker not in reached and _takes(network, taker, self.tag):
                    path = _longer(reached[giver].path, network.names[taker])
                    reached[taker] = _Trail(MaskingLevel.PLAIN, network.names[giver], path)
                    queue.append(taker)
        return reached

    def _steps(self, asset: str, trail: _Trail) -> Iterator[tuple[str, _Trail]]:
        names = self.network.names
        source = trail.source if trail.derived else names[asset]
        for target, cover, functions in self.network.ways.get(asset, ()):
            # A count of a quarantined table is as wrong as its rows, though it shows none of them.
            gone = cover == MaskingLevel.GONE and (self.sensitive or self.network.labels[target] == "Column")
            if not gone and not (self.fragile and functions):
                path = _longer(trail.path, names[target] + f" (through {functions})" * bool(functions))
                yield (
                    target,
                    _Trail(
                        max(cover, trail.cover) if self.sensitive else MaskingLevel.PLAIN, source, path, True
                    ),
                )


def _longer(path: tuple[str, ...], step: str) -> tuple[str, ...]:
    if len(path) < _LONGEST_PATH:
        return (*path, step)
    half = _LONGEST_PATH // 2
    return (*path[: half - 1], "…", *path[1 - half :], step)
