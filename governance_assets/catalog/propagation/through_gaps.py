"""What sensitive data may reach through a gap in the lineage is marked as possibly sensitive."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from governance_assets.catalog.propagation.inputs import Inputs
from governance_assets.catalog.propagation.rules import MaskingLevel
from governance_assets.catalog.propagation.tags import Inherited, longer
from governance_assets.graph.facts import node_uid
from governance_assets.graph.rules.gaps import Gap
from governance_assets.graph.rules.sensitivity import POSSIBLY_SENSITIVE, sensitive_tags

_TAG = node_uid("Tag", POSSIBLY_SENSITIVE)
_Step = tuple[str, str, tuple[str, ...]]
"""An asset, the name of the sensitive one that it may hold, and the way from there."""


def possibly_sensitive(inputs: Inputs, certain: Sequence[Inherited]) -> list[Inherited]:
    if not inputs.gaps:
        return []
    model, names, tags = inputs.model, inputs.names, set(sensitive_tags(inputs.model))
    sensitive = {asset for tag in tags for asset in inputs.tagged.get(tag, ())}
    sensitive |= {one.asset for one in certain if node_uid("Tag", one.tag) in tags}
    gaps_from: dict[str, list[Gap]] = defaultdict(list)
    for gap in inputs.gaps:
        if gap.source and gap.asset != gap.via:
            gaps_from[gap.source].append(gap)

    def table_of(asset: str) -> str:
        return next(iter(model.targets(asset, "PART_OF")), asset) if model.label(asset) == "Column" else asset

    def through_gaps(asset: str, origin: str, path: tuple[str, ...]) -> Iterator[_Step]:
        for gap in gaps_from.get(table_of(asset), ()):
            if asset == gap.source or gap.may_take(asset):
                yield gap.asset, origin, longer(path, f"{names[gap.asset]} (perhaps: {gap.reason})")

    queue = deque(
        step for asset in sorted(sensitive) for step in through_gaps(asset, names[asset], (names[asset],))
    )
    reached: dict[str, _Step] = {}
    while queue:
        asset, origin, path = step = queue.popleft()
        if (
            asset in reached
            or asset in sensitive
            or asset in inputs.overridden
            or (asset, _TAG) in inputs.refused
        ):
            continue
        reached[asset] = step
        queue += through_gaps(*step)
        for target, masking, _ in inputs.downstream.get(asset, ()):
            queue += [(target, origin, longer(path, names[target]))] * (masking == MaskingLevel.PLAIN)
    # A table is shown for its columns, but passes on no more than they do.
    tables = {
        table: step
        for asset, step in reversed(reached.items())
        if (table := table_of(asset)) not in sensitive
    }
    shown = {
        a: step
        for a, step in (tables | reached).items()
        if (a, _TAG) not in inputs.refused and a not in inputs.overridden
    }
    return [
        Inherited(asset, POSSIBLY_SENSITIVE, origin, path)
        for asset, (_, origin, path) in sorted(shown.items())
    ]
