"""The graph that the origins' facts add up to, and how it differs between two journal positions."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from governance_assets.graph.facts import ANNOTATION, DENIED, IDENTITY, IS_NODE, merged
from governance_assets.graph.journal import Journal
from governance_assets.graph.schema import EXTERNAL

# An origin is written `kind:name`. On a conflict, the later kind wins.
_RANKS = {"spec": 0, "usage": 1, "source": 2, "steward": 3}
_ELEMENT = [*IDENTITY, "source_label", "target_label"]


@dataclass(frozen=True)
class Step:
    """Elements of one form that one Cypher statement creates, updates or deletes."""

    action: str
    label: str
    source_label: str
    target_label: str
    """Empty for nodes."""
    from_target: bool
    """Whether edges are best found from their target, which has fewer of them."""
    rows: pl.DataFrame
    key_names: frozenset[str]
    """The properties that tell apart parallel edges of this type."""

    @property
    def is_external(self) -> bool:
        return EXTERNAL in (self.source_label, self.target_label)

    @property
    def names(self) -> list[str]:
        """Its edge type, or each `Label.property` that it sets."""
        if self.target_label:
            return [self.label]
        keys = self.rows["properties"].str.extract_all(r'[{,]"[A-Za-z]\w*":').explode().drop_nulls().unique()
        return [f"{self.label}.{key[2:-2]}" for key in keys]


def live_nodes(journal: Journal, at: int | None = None) -> pl.DataFrame:
    """The `uid` and `label` of every node. An annotation alone keeps no node alive."""
    return journal.node_table(living, at)


def living(facts: pl.DataFrame) -> pl.DataFrame:
    """A steward's denial deletes a node, whoever else asserts it."""
    nodes = facts.filter(pl.col("key") != ANNOTATION).group_by("uid").agg(pl.col("label").min())
    denied = facts.filter(pl.col("properties") == DENIED)
    return nodes.join(denied, "uid", "anti") if len(denied) else nodes


def ranked(facts: pl.DataFrame) -> pl.DataFrame:
    """The facts in the order in which they overrule each other, the strongest last."""
    ranks = {origin: _RANKS.get(origin.partition(":")[0], 0) for origin in facts["origin"].unique()}
    rank = pl.col("origin").replace_strict(ranks, default=0, return_dtype=pl.Int64)
    # Stewards overrule each other in time. Other ties must not depend on the order of loading.
    return facts.sort(rank, pl.col("position") * (rank == _RANKS["steward"]), "origin", "key")


def graph_at(journal: Journal, position: int, where: pl.Expr | bool = True) -> pl.DataFrame:
    return elements(journal.asserted(where, position), live_nodes(journal, position))


def elements(facts: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    """One row for each node and edge. An edge is left out until both its nodes exist."""
    return pl.concat(
        [node_elements(facts.filter(IS_NODE), nodes), edge_elements(facts.filter(~IS_NODE), nodes)]
    )


def node_elements(facts: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    alive = ranked(facts).drop("label").join(_near(nodes, facts), on="uid", maintain_order="left")
    return merged(alive.with_columns(key=pl.lit(""))).with_columns(
        source_label="label", target_label=pl.lit("")
    )


def edge_elements(facts: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    ends, denied = _near(nodes, facts).lazy(), facts.lazy().filter(pl.col("properties") == DENIED)
    return (
        merged(ranked(facts))
        .lazy()
        .join(denied, on=["label", "uid", "target"], how="anti")
        .join(ends.rename({"label": "source_label"}), on="uid")
        .join(ends.rename({"uid": "target", "label": "target_label"}), on="target")
        .collect()
    )


def _near(nodes: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    if 10 * len(facts) >= len(nodes):
        return nodes
    return nodes.filter(pl.col("uid").is_in(pl.concat([facts["uid"], facts["target"]]).implode()))


def _touched(changes: pl.LazyFrame) -> pl.Expr:
    """True of every fact of the elements that these changes bear on, and of few others."""
    keyless = pl.col("label").filter(pl.col("key") == "")
    columns = (pl.col("uid"), pl.col("target"), pl.col("key"), keyless)
    uids, targets, keys, labels = changes.select(one.unique().implode() for one in columns).collect()
    # A fact without a key may be a denial, which hides the edges of every key.
    same_key = pl.col("key").is_in(keys) | pl.col("label").is_in(labels) | (pl.col("key") == "") | IS_NODE
    return pl.col("uid").is_in(uids) & pl.col("target").is_in(targets) & same_key


def plan(journal: Journal, start: int, end: int) -> list[Step]:
    """The steps that turn the graph at `start` into the graph at `end`; the same on every call."""
    [(steps, _)] = plan_in_parts(journal, start, end, 0)
    return steps


def plan_in_parts(journal: Journal, start: int, end: int, most: int) -> Iterator[tuple[list[Step], int]]:
    """The same in parts of about `most` edges, unless that is 0. Each says about how many edges follow it."""
    old_nodes, new_nodes = live_nodes(journal, start), live_nodes(journal, end)
    changed = journal.changes(start, end).filter(IS_NODE).select("uid").collect()["uid"].implode()
    both = pl.concat([old_nodes, new_nodes]).filter(pl.col("uid").is_in(changed))
    near = _touched(journal.changes(start, end))
    if len(flipped := both.unique(keep="none")["uid"]):
        near |= pl.col("uid").is_in(flipped.implode()) | pl.col("target").is_in(flipped.implode())
    count = dict(old_nodes["label"].value_counts().iter_rows())

    def steps_of(where: pl.Expr) -> list[Step]:
        old = elements(journal.asserted(where, start), old_nodes)
        return steps_between(old, elements(journal.asserted(where, end), new_nodes), count)

    if not most or len(parts := _by_target(journal.changes(start, end), most)) < 2:
        yield steps_of(near), 0
        return
    nodes, left = steps_of(IS_NODE & near), sum(size for _, size in parts) + 1
    yield [step for step in nodes if step.action != "delete"], left
    for is_in_part, size in parts:
        yield steps_of(is_in_part & near), (left := left - size)
    yield [step for step in nodes if step.action == "delete"], 0


def _by_target(changes: pl.LazyFrame, most: int) -> list[tuple[pl.Expr, int]]:
    """Tests that share out all edges, and the changes under each. Parallel edges stay together."""
    if changes.select(pl.len()).collect().item() <= most:
        return []
    target, size = pl.col("target"), pl.col("len").cast(pl.Int64)
    parts = (
        changes.filter(~IS_NODE)
        .group_by(target)
        .len()
        .sort(target)
        .group_by(part=(size.cum_sum() - 1) // most, maintain_order=True)
        .agg(target.last(), size.sum())
        .collect()
    )
    ends = ["", *parts["target"][:-1], None]
    return [
        ((target > after) & (target <= last) if last else target > after, size)
        for after, last, size in zip(ends, ends[1:], parts["len"], strict=False)
    ]


def steps_between(old: pl.DataFrame, new: pl.DataFrame, count: Mapping[str, int] | None = None) -> list[Step]:
    """From two sets of elements. `count` says how many nodes of each label the graph has."""
    count = count or dict(old.filter(IS_NODE)["label"].value_counts().iter_rows())
    old = old.rename({"properties": "old"})
    action = (
        pl.when(pl.col("properties").is_null())
        .then(pl.lit("delete"))
        .when(pl.col("old").is_null())
        .then(pl.lit("create"))
        .otherwise(pl.lit("update"))
    )
    # Edges go before their nodes, and come after them.
    phase = (
        pl.when(pl.col("action") == "delete").then(IS_NODE.cast(pl.Int8)).otherwise(3 - IS_NODE.cast(pl.Int8))
    )
    form = ["action", "label", "source_label", "target_label"]
    differences = (
        old.join(new, on=_ELEMENT, how="full", coalesce=True)
        .filter(pl.col("old").ne_missing(pl.col("properties")))
        .with_columns(action=action)
        .sort(phase, *form, "uid", "target", "key")
    )
    steps = []
    for (verb, label, source, target), rows in differences.group_by(form, maintain_order=True):
        from_target = verb != "create" and count.get(target, 0) > count.get(source, 0)
        # Edges that are found from the same end then travel in the same message.
        rows = rows.sort("target", maintain_order=True) if from_target else rows
        keys = (
            ()
            if verb == "create"
            else pl.concat(one.filter(label=label)["key"] for one in (old, new)).unique()
        )
        names = frozenset(name for key in keys if key for name in json.loads(key))
        steps.append(Step(verb, label, source, target, from_target, rows, names))
    return steps
