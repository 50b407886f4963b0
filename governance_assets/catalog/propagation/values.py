"""Owners and properties, which an asset inherits only while it has none of its own."""

from collections import defaultdict, deque
from collections.abc import Collection, Mapping

from governance_assets.catalog.propagation.network import Network
from governance_assets.catalog.propagation.rules import MaskingLevel

# Without a limit, a table at the end of a warehouse would collect every value in it.
MOST_VALUES = 5


def inherited_values(network: Network, own: Mapping[str, Collection[str]]) -> dict[str, dict[str, str]]:
    """For each asset, the values that reach it and the name of where each was set; the first in order."""
    holders = defaultdict(list)
    for asset, values in sorted(own.items()):
        for value in filter(None, values):
            holders[value].append(asset)
    found: dict[str, dict[str, str]] = {}
    for value in sorted(holders):
        queue = deque((asset, network.names[asset]) for asset in holders[value])
        while queue:
            asset, source = queue.popleft()
            for target, cover, _ in network.ways.get(asset, ()):
                gone = cover == MaskingLevel.GONE and network.labels[target] == "Column"
                if gone or target in own or target in network.overridden:
                    continue
                has = found.get(target, {})
                if value not in has and len(has) < MOST_VALUES and (target, value) not in network.refused:
                    found[target] = has | {value: source}
                    queue.append((target, source))
    return found
