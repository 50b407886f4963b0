"""Looks after our part of a Neo4j that people and other tools also write to.

Their nodes, their edges and their properties on our nodes stay. What they deleted of ours comes back.
"""

import json
from collections import defaultdict

import polars as pl

from governance_assets.graph.batches import Batches
from governance_assets.graph.facts import IS_NODE, identifier
from governance_assets.graph.journal import Journal
from governance_assets.graph.projection import graph_at, steps_between
from governance_assets.graph.schema import CORE_EDGE_TYPES, EXTERNAL, MANAGER
from governance_assets.graph.watermark import Watermark

_PAIR = ["label", "uid", "target"]
_IS_OURS = (pl.col("source_label") != EXTERNAL) & (pl.col("target_label") != EXTERNAL)
_IDS_AT_ONCE = 10_000


def _ours(*variables: str) -> str:
    return " AND ".join(f"{variable}.managed_by = '{MANAGER}'" for variable in variables)


class SharedDatabase:
    def __init__(self, batches: Batches, journal: Journal) -> None:
        self._batches, self._journal = batches, journal
        self._size_when_whole: object = None

    def is_whole(self, watermark: Watermark) -> bool:
        """Whether all our nodes and edges are there. They are counted only if the graph's size moved."""
        if self._size() == self._size_when_whole:
            return True
        if not watermark.counts or self._short(json.loads(watermark.counts)):
            return False
        self.mark_whole()
        return True

    def has_other_nodes(self, watermark: Watermark | None) -> bool:
        counts = json.loads(watermark.counts or "{}") if watermark else {}
        # The watermark is one more.
        return self._size()["nodes"] != 1 + sum(count for name, count in counts.items() if name[0] == "(")

    def has_ours(self, label: str) -> bool:
        return bool(self._batches.run(f"MATCH (n:`{identifier(label)}`) WHERE {_ours('n')} RETURN 1 LIMIT 1"))

    def mark_whole(self) -> None:
        self._size_when_whole = self._size()

    def restore(self, position: int) -> str:
        """Writes again what is missing of the graph at a position. Returns its counts, for the watermark."""
        wanted = graph_at(self._journal, position)
        ours = wanted.filter(_IS_OURS)
        name = pl.when(IS_NODE).then(pl.format("({})", "label")).otherwise(pl.format("[{}]", "label"))
        counts = dict(ours.group_by(name).len().iter_rows())
        gone: list[str] = []
        for label in self._short(counts) & set(ours.filter(IS_NODE)["label"]):
            found = self._batches.run(
                f"MATCH (n:`{identifier(label)}`) WHERE {_ours('n')} RETURN n.uid AS uid"
            )
            gone += set(ours.filter(label=label)["uid"]) - {row["uid"] for row in found}
        lost = wanted.filter(pl.col("uid").is_in(gone) | pl.col("target").is_in(gone))
        self._batches.write(steps_between(lost.clear(), lost), merge=True)
        for type in self._short(counts) & set(ours.filter(~IS_NODE)["label"]):
            match = f"MATCH (a)-[:`{identifier(type)}`]->(b) WHERE {_ours('a', 'b')}"
            rows = self._batches.run(f"{match} RETURN a.uid AS a, b.uid AS b")
            found_pairs = pl.DataFrame(rows, {"a": pl.String, "b": pl.String})
            present = found_pairs.group_by(uid="a", target="b").len("present")
            edges = ours.filter(label=type).join(present, ["uid", "target"], "left")
            lost = edges.filter(pl.col("present").fill_null(0) < pl.len().over(_PAIR)).drop("present")
            self._batches.write(steps_between(_pairs(lost), lost.clear()) + steps_between(lost.clear(), lost))
        return json.dumps(counts)

    def clear(self, watermark: Watermark, *, is_of_this_journal: bool, keep_nodes: bool) -> None:
        """Takes out our edges and our outdated properties; and our nodes, or those that the journal lacks."""
        readable = is_of_this_journal or keep_nodes
        nodes = graph_at(self._journal, self._journal.position if readable else 0, IS_NODE)
        nodes = nodes if keep_nodes else nodes.clear()
        if is_of_this_journal:
            for position in {watermark.position, watermark.target}:
                old = graph_at(self._journal, position)
                kept = nodes.join(old, ["label", "uid"], "semi")
                self._batches.write(steps_between(pl.concat([old.filter(IS_NODE), _pairs(old)]), kept))
        else:
            self._clear_by_name(watermark, nodes)
        live = set(nodes["uid", "label"].iter_rows())
        found = self._batches.run(
            f"MATCH (n) WHERE {_ours('n')} RETURN elementId(n) AS id, n.uid AS uid, labels(n) AS labels"
        )
        stray = [
            row["id"] for row in found if live.isdisjoint((row["uid"], label) for label in row["labels"])
        ]
        for start in range(0, len(stray), _IDS_AT_ONCE):
            ids = stray[start : start + _IDS_AT_ONCE]
            self._batches.repeat("MATCH (n)-[x]-() WHERE elementId(n) IN $ids", "DELETE x", ids=ids)
            self._batches.repeat("MATCH (x) WHERE elementId(x) IN $ids", "DELETE x", ids=ids)

    def _clear_by_name(self, watermark: Watermark, nodes: pl.DataFrame) -> None:
        """The journal cannot say what the graph holds, so whatever has one of our names counts as ours."""
        ever = watermark.about_to_write(steps_between(nodes.clear(), nodes)).written
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for label, _, name in (one.partition(".") for one in ever if "." in one):
            names[label][name] = None
        for label in names.keys() - {EXTERNAL}:
            has_one = "any(name IN keys($names) WHERE x[name] IS NOT NULL)"
            match = f"MATCH (x:`{identifier(label)}`) WHERE {_ours('x')} AND {has_one}"
            self._batches.repeat(match, "SET x += $names", names=names[label])
        types = {*CORE_EDGE_TYPES, *(one for one in ever if "." not in one)}
        if len(nodes):
            types |= set(self._journal.changes().filter(~IS_NODE).select("label").unique().collect()["label"])
        for type in sorted(types):
            match = f"MATCH (a)-[x:`{identifier(type)}`]->(b) WHERE {_ours('a', 'b')} OR {_ours('x')}"
            self._batches.repeat(match, "DELETE x")

    def _size(self) -> dict[str, int]:
        """Neo4j keeps these counts ready."""
        nodes, edges = "MATCH (n) RETURN count(n) AS nodes", "MATCH ()-[r]->() RETURN count(r) AS edges"
        return self._batches.run(f"CALL () {{ {nodes} }} CALL () {{ {edges} }} RETURN nodes, edges")[0]

    def _short(self, counts: dict[str, int]) -> set[str]:
        """The labels and edge types of which the graph has too few."""
        parts = []
        for key, count in sorted(counts.items()):
            name = identifier(key[1:-1])
            pattern = f"(x:`{name}`) WHERE {_ours('x')}" if key[0] == "(" else f"()-[x:`{name}`]->()"
            parts += [f"MATCH {pattern} WITH count(x) AS found RETURN '{key}' AS key, found"] * bool(count)
        rows = self._batches.run(" UNION ALL ".join(parts)) if parts else ()
        return {row["key"][1:-1] for row in rows if row["found"] < counts[row["key"]]}


def _pairs(elements: pl.DataFrame) -> pl.DataFrame:
    """One edge with no key for each pair of ends. Deleting it deletes all the parallel ones."""
    return elements.filter(~IS_NODE).with_columns(key=pl.lit(""), properties=pl.lit("{}")).unique(_PAIR)
