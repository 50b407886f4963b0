"""What propagation starts from: the lineage with its masking, and what was set on each asset directly."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from governance_assets.catalog.propagation.rules import MaskingLevel, Rules
from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.gaps import Gap, all_gaps
from governance_assets.graph.schema import DESCRIBING, OVERRIDE


class LineageEdge(NamedTuple):
    """One step of lineage, from the source that lists it."""

    target: str
    masking: MaskingLevel
    functions: str
    """Those on its least covered path."""


@dataclass(frozen=True)
class Inputs:
    model: ReadModel
    """Without the earlier results of propagation, which must not feed themselves."""
    names: dict[str, str]
    downstream: dict[str, list[LineageEdge]]
    tagged: Mapping[str, list[str]]
    """For each tag, the nodes on which it was set."""
    values: dict[str, dict[str, Any]]
    """For each property that flows, its value by asset."""
    refused: set[tuple[str, str]]
    """Each asset, with a tag or an owner that a steward took off it."""
    overridden: set[str]
    gaps: list[Gap]
    """Those through which values may pass unmasked."""


def read_inputs(model: ReadModel, rules: Rules) -> Inputs:
    names = model.names.of(model.labelled(*model.labels))
    model.load(*model.labels, *DESCRIBING, "DERIVED_FROM", "LINEAGE_GAP", "BLOCKED_FROM")
    values: dict[str, dict[str, Any]] = {key: {} for key in (OVERRIDE, *rules.properties)}
    for uid, _, text in model.nodes(having=values).sort("uid").iter_rows():
        for key, value in decode(text).items():
            if key in values:
                values[key][uid] = value
    in_datasets = model.pairs("PART_OF").filter(pl.col("target").str.contains("^(table|file):"))
    parents = dict(in_datasets.sort("target")["source", "target"].iter_rows())
    blocked = set(model.pairs("BLOCKED_FROM")["source", "target"].iter_rows())
    lineage = model.edges("DERIVED_FROM").filter(pl.col("source") != pl.col("target"))
    downstream = defaultdict(list)
    for (target, source), edge in _masking_by_edge(
        lineage.sort("source", "target"), rules, parents, blocked
    ).items():
        downstream[source].append(LineageEdge(target, *edge))
    tagged = {
        tag: on for tag, on in model.adjacency("TAGGED", inward=True).items() if model.label(tag) == "Tag"
    }
    overridden = {uid for uid, reason in values[OVERRIDE].items() if reason}
    level_of = rules.level_of_path()
    gaps = [
        gap
        for gap in all_gaps(model)
        if MaskingLevel.PLAIN in map(level_of, gap.paths)
        and (parents.get(gap.asset, gap.asset), gap.source) not in blocked
    ]
    return Inputs(
        model, names, downstream, tagged, values, model.denials("TAGGED", "OWNED_BY"), overridden, gaps
    )


def masking_of(
    said: Mapping[str, Any], rules: Rules, level_of: Callable[[str], MaskingLevel]
) -> tuple[MaskingLevel, str]:
    """From a lineage edge's properties: how far its least covered path hides a value, and by what."""
    paths = said.get("paths") if isinstance(said.get("paths"), list) else None
    edge = min((level_of(str(path)), str(path)) for path in paths or [""])
    is_masked = rules.trust_events and said.get("masking") is True
    return max(edge, (MaskingLevel.MASKED, "masking")) if is_masked else edge


def _masking_by_edge(
    lineage: pl.DataFrame, rules: Rules, parents: dict[str, str], blocked: set[tuple[str, str]]
) -> dict[tuple[str, str], tuple[MaskingLevel, str]]:
    level_of = rules.level_of_path()
    edges: dict[tuple[str, str], tuple[MaskingLevel, str]] = {}
    between: dict[tuple[str, str], tuple[MaskingLevel, str]] = {}
    for target, source, text in lineage["source", "target", "properties"].iter_rows():
        edge, pair = masking_of(json.loads(text), rules, level_of), (target, source)
        wholes = (parents.get(target, target), parents.get(source, source))
        if pair in blocked or wholes in blocked:
            edge = (MaskingLevel.GONE, "")
        else:
            edges[pair] = min(edge, edges.get(pair, edge))
        if target in parents and source in parents:
            between[wholes] = min(edge, between.get(wholes, edge))
    # A table shows as much of another as its columns do.
    return edges | {pair: edge for pair, edge in between.items() if pair in edges}
