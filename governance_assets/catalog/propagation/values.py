"""Owners and properties, which an asset inherits only while it has none of its own."""

from collections import defaultdict, deque
from collections.abc import Collection, Mapping

from governance_assets.catalog.propagation.inputs import Inputs
from governance_assets.catalog.propagation.rules import MaskingLevel

# Without a limit, a table at the end of a warehouse would collect every value in it.
MOST_VALUES = 5


def inherited_values(inputs: Inputs, own: Mapping[str, Collection[str]]) -> dict[str, dict[str, str]]:
    """For each asset, the values that reach it and the name of where each was set; the first in order."""
    holders = defaultdict(list)
    for asset, values in sorted(own.items()):
        for value in filter(None, values):
            holders[value].append(asset)
    found: dict[str, dict[str, str]] = {}
    for value in sorted(holders):
        queue = deque((asset, inputs.names[asset]) for asset in holders[value])
        while queue:
            asset, source = queue.popleft()
            for target, masking, _ in inputs.downstream.get(asset, ()):
                gone = masking == MaskingLevel.GONE and inputs.model.label(target) == "Column"
                if gone or target in own or target in inputs.overridden:
                    continue
                has = found.get(target, {})
                if value not in has and len(has) < MOST_VALUES and (target, value) not in inputs.refused:
                    found[target] = has | {value: source}
                    queue.append((target, source))
    return found
