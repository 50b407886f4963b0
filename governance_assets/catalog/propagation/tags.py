"""Which assets inherit which tags. Each tag is one breadth-first search over what it reaches."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from governance_assets.catalog.propagation.inputs import Inputs
from governance_assets.catalog.propagation.rules import MaskingLevel, Rules, matcher
from governance_assets.graph.facts import node_uid
from governance_assets.graph.rules.sensitivity import is_sensitive_tag, known_tags

# Whole paths would take space that grows with the square of a chain's length.
_LONGEST_PATH = 12


class Inherited(NamedTuple):
    asset: str
    tag: str
    inherited_from: str | None
    path: tuple[str, ...]


class _Trail(NamedTuple):
    masking: MaskingLevel
    source: str | None
    """The name of what the tag came from. None where it was set."""
    path: tuple[str, ...]
    derived: bool = False


def inherited_tags(inputs: Inputs, rules: Rules, given: Sequence[tuple[str, str, str]]) -> list[Inherited]:
    """`given` holds the asset, the tag's name and the reason for each tag that a condition sets."""
    names = {uid: inputs.names[uid] for uid in inputs.tagged}
    starts = {
        tag: {asset: _Trail(MaskingLevel.PLAIN, None, (inputs.names[asset],)) for asset in assets}
        for tag, assets in inputs.tagged.items()
    }
    for asset, name, why in sorted(given):
        tag = node_uid("Tag", name)
        names.setdefault(tag, inputs.names.get(tag, name))
        if asset in inputs.names and _takes(inputs, asset, tag):
            trail = _Trail(MaskingLevel.PLAIN, why, (why, inputs.names[asset]))
            starts.setdefault(tag, {}).setdefault(asset, trail)
    stand_ins = {MaskingLevel.HASHED: rules.hashed_tag, MaskingLevel.MASKED: rules.masked_tag}
    masking_of = {node_uid("Tag", name): masking for masking, name in stand_ins.items()}
    stand_in = {masking: node_uid("Tag", name) for masking, name in stand_ins.items()}
    names |= {uid: inputs.names.get(uid, stand_ins[masking]) for uid, masking in masking_of.items()}
    flows, stays, fragile = map(matcher, (rules.tags, rules.except_tags, rules.until_changed))

    known = known_tags(inputs.model)
    found: dict[tuple[str, str], _Trail] = {}
    weakest: dict[str, MaskingLevel] = defaultdict(lambda: MaskingLevel.GONE)
    for tag in sorted(starts):
        name = names[tag]
        sensitive = tag not in masking_of and (
            known[tag].sensitive if tag in known else is_sensitive_tag(name)
        )
        search = _Search(inputs, tag, sensitive, flows(name) and not stays(name), fragile(name))
        for asset, trail in search.run(starts[tag]).items():
            found.setdefault((asset, stand_in.get(trail.masking, tag)), trail)
            if sensitive or tag in masking_of:
                weakest[asset] = min(weakest[asset], masking_of.get(tag, trail.masking))
    own = {(asset, tag) for tag, assets in inputs.tagged.items() for asset in assets}
    return [
        Inherited(asset, names[tag], trail.source, trail.path)
        for (asset, tag), trail in sorted(found.items())
        if (asset, tag) not in own
        and (asset, tag) not in inputs.refused
        and inputs.model.label(asset) != "Term"
        # A column is not anonymized while anything sensitive reaches it less covered.
        and masking_of.get(tag, MaskingLevel.PLAIN) <= weakest[asset]
    ]


def _takes(inputs: Inputs, asset: str, tag: str) -> bool:
    return asset not in inputs.overridden and (asset, tag) not in inputs.refused


class _Search(NamedTuple):
    inputs: Inputs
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
                queues[step[1].masking].append(step)
        for queue in queues:
            while queue:
                asset, trail = queue.popleft()
                if asset not in reached and self._enters(asset, trail):
                    reached[asset] = trail
                    for step in self._steps(asset, trail):
                        queues[step[1].masking].append(step)
        return reached

    def _enters(self, asset: str, trail: _Trail) -> bool:
        """To refuse `pii` is not to refuse the `anonymized` that stands in for it."""
        covered = trail.masking > MaskingLevel.PLAIN and asset not in self.inputs.overridden
        return covered or _takes(self.inputs, asset, self.tag)

    def _at_rest(self, starts: Mapping[str, _Trail]) -> dict[str, _Trail]:
        """First a term passes a tag to its assets, and a table or struct a sensitive one to its parts."""
        inputs, reached, queue = self.inputs, dict(starts), deque(starts)
        while queue:
            giver = queue.popleft()
            for taker in self._takers(giver):
                if taker not in reached and _takes(inputs, taker, self.tag):
                    path = longer(reached[giver].path, inputs.names[taker])
                    reached[taker] = _Trail(MaskingLevel.PLAIN, inputs.names[giver], path)
                    # A table has given the tag to its structs' fields already.
                    queue += [taker] * (inputs.model.label(giver) not in ("Table", "File", "Column"))
        return reached

    def _takers(self, giver: str) -> list[str]:
        model = self.inputs.model
        if model.label(giver) in ("Table", "File"):
            return model.sources(giver, "PART_OF") if self.sensitive else []
        if model.label(giver) == "Column":
            return self._fields_of(giver) if self.sensitive else []
        return [*model.sources(giver, "IS_A"), *model.targets(giver, "ASSIGNED_TO")] if self.flows else []

    def _fields_of(self, column: str) -> list[str]:
        model, inside = self.inputs.model, f"{self.inputs.names[column]}."
        beside = (
            other for table in model.targets(column, "PART_OF") for other in model.sources(table, "PART_OF")
        )
        return [other for other in beside if self.inputs.names[other].startswith(inside)]

    def _steps(self, asset: str, trail: _Trail) -> Iterator[tuple[str, _Trail]]:
        names = self.inputs.names
        source = trail.source if trail.derived else names[asset]
        for target, masking, functions in self.inputs.downstream.get(asset, ()):
            # A count of a quarantined table is as wrong as its rows, though it shows none of them.
            gone = masking == MaskingLevel.GONE and (
                self.sensitive or self.inputs.model.label(target) == "Column"
            )
            if not gone and not (self.fragile and functions):
                path = longer(trail.path, names[target] + f" (through {functions})" * bool(functions))
                yield (
                    target,
                    _Trail(
                        max(masking, trail.masking) if self.sensitive else MaskingLevel.PLAIN,
                        source,
                        path,
                        True,
                    ),
                )


def longer(path: tuple[str, ...], step: str) -> tuple[str, ...]:
    if len(path) < _LONGEST_PATH:
        return (*path, step)
    half = _LONGEST_PATH // 2
    return (*path[: half - 1], "…", *path[1 - half :], step)
