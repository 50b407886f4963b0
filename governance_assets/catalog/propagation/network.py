"""The ways along which metadata can flow, and what was said of each asset directly."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from governance_assets.catalog.propagation.rules import MaskingLevel, Rules
from governance_assets.catalog.stewardship.tags import BLOCKED_FROM, OVERRIDE
from governance_assets.graph.facts import DENIED, IS_NODE, decode
from governance_assets.graph.journal import Journal
from governance_assets.graph.name_index import NameIndex
from governance_assets.graph.projection import elements
from governance_assets.graph.sensitivity import is_sensitive_tag

_READ = ["DERIVED_FROM", "PART_OF", "ASSIGNED_TO", "IS_A", "TAGGED", "OWNED_BY", "Tag", BLOCKED_FROM]


class LineageEdge(NamedTuple):
    """One step of lineage, from the source that lists it."""

    target: str
    cover: MaskingLevel
    functions: str
    """Those on its least covered path."""


@dataclass
class Network:
    names: dict[str, str]
    labels: dict[str, str]
    ways: dict[str, list[LineageEdge]] = field(default_factory=lambda: defaultdict(list))
    meant: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each term, its narrower terms and its assets."""
    parts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each table or file, its columns and partitions."""
    tagged: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each tag, the nodes on which it was set."""
    sensitive: dict[str, bool] = field(default_factory=dict)
    owners: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    values: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    """For each property that flows, its value by asset."""
    refused: set[tuple[str, str]] = field(default_factory=set)
    """Each asset, with a tag or an owner that a steward took off it."""
    overridden: set[str] = field(default_factory=set)


def read_network(journal: Journal, rules: Rules, without: str) -> Network:
    """`without` is the origin that holds the earlier results, which must not feed themselves.

    It reads the journal, since the graph shows neither who asserted an edge nor the edges that were refused.
    """
    at = journal.position
    nodes = NameIndex(journal, at).nodes
    facts = journal.asserted((pl.col("label").is_in(_READ) | IS_NODE) & (pl.col("origin") != without), at)
    keys = [f'"{key}":' for key in (OVERRIDE, *rules.properties)]
    facts = facts.filter(pl.col("label").is_in(_READ) | pl.col("properties").str.contains_any(keys))
    graph = elements(facts, nodes.select("uid", "label")).sort("uid", "target", "key")
    network = Network(dict(nodes["uid", "name"].iter_rows()), dict(nodes["uid", "label"].iter_rows()))
    network.refused = set(facts.filter(pl.col("properties") == DENIED)["uid", "target"].iter_rows())

    def pairs(type: str, where: pl.Expr | bool = True) -> list[tuple[str, str]]:
        return graph.filter(pl.col("label") == type, where)["uid", "target"].rows()

    for uid, label, text in graph.filter(IS_NODE)["uid", "label", "properties"].iter_rows():
        properties = decode(text)
        if label == "Tag":
            network.sensitive[uid] = is_sensitive_tag(network.names[uid], properties.get("sensitive"))
        if properties.get(OVERRIDE):
            network.overridden.add(uid)
        for key in properties.keys() & rules.properties:
            network.values[key][uid] = properties[key]
    for asset, tag in pairs("TAGGED", pl.col("target_label") == "Tag"):
        network.tagged[tag].append(asset)
    for asset, owner in pairs("OWNED_BY"):
        network.owners[asset].append(owner)
    for term, other in (*(pair[::-1] for pair in pairs("IS_A")), *pairs("ASSIGNED_TO")):
        network.meant[term].append(other)
    parents = dict(pairs("PART_OF", pl.col("target_label").is_in(["Table", "File"])))
    for part, whole in parents.items():
        network.parts[whole].append(part)
    lineage = graph.filter(pl.col("label") == "DERIVED_FROM", pl.col("uid") != pl.col("target"))
    for (target, source), way in _ways(lineage, rules, parents, set(pairs(BLOCKED_FROM))).items():
        network.ways[source].append(LineageEdge(target, *way))
    return network


def _ways(
    lineage: pl.DataFrame, rules: Rules, parents: dict[str, str], blocked: set[tuple[str, str]]
) -> dict[tuple[str, str], tuple[MaskingLevel, str]]:
    cover = rules.cover()
    ways: dict[tuple[str, str], tuple[MaskingLevel, str]] = {}
    between: dict[tuple[str, str], tuple[MaskingLevel, str]] = {}
    for target, source, text in lineage["uid", "target", "properties"].iter_rows():
        said, pair = json.loads(text), (target, source)
        paths = said.get("paths") if isinstance(said.get("paths"), list) else None
        way = min((cover(str(path)), str(path)) for path in paths or [""])
        if rules.trust_events and said.get("masking") is True:
            way = max(way, (MaskingLevel.MASKED, "masking"))
        wholes = (parents.get(target, target), parents.get(source, source))
        if pair in blocked or wholes in blocked:
            way = (MaskingLevel.GONE, "")
        else:
            ways[pair] = min(way, ways.get(pair, way))
        if target in parents and source in parents:
            between[wholes] = min(way, between.get(wholes, way))
    # A table shows as much of another as its columns do.
    return ways | {pair: way for pair, way in between.items() if pair in ways}
