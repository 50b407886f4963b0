"""Which part of the graph a change of some assets' tags can touch, and which part their tags depend on."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import polars as pl

from governance_assets.graph.facts import node_uid
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.sensitivity import POSSIBLY_SENSITIVE
from governance_assets.sql.names import ColumnName, enclosing, loosely


@dataclass(frozen=True)
class Reach:
    touched: set[str]
    """The assets whose inherited tags may change."""
    tables: set[str]
    """Those of the touched columns. They may become possibly sensitive, or cease to be."""
    needed: set[str]
    """All that it takes to work those out."""


def reach_of(model: ReadModel, edited: Collection[str]) -> Reach:
    """`model` holds the results of the last propagation."""
    model.load("DERIVED_FROM", "LINEAGE_GAP", "PART_OF", "TAGGED")
    parts = model.pairs("PART_OF").filter(pl.col("target").str.contains("^(table|file):"))
    gaps, tagged = model.pairs("LINEAGE_GAP"), model.pairs("TAGGED")
    lineage = pl.concat([model.pairs("DERIVED_FROM"), gaps])

    def wholes(uids: Collection[str]) -> set[str]:
        return _ends(parts, "source", uids, "target")

    # What passes through a gap is not known by column, so there a table counts as a whole.
    unsure = {
        *gaps["source"],
        *gaps["target"],
        *tagged.filter(target=node_uid("Tag", POSSIBLY_SENSITIVE))["source"],
    }
    unsure |= wholes(unsure)

    def after(uids: set[str]) -> set[str]:
        return (
            _ends(lineage, "target", uids, "source")
            | _ends(parts, "target", uids, "source")
            | (wholes(uids) & unsure)
        )

    columns = _ends(parts, "target", wholes(edited), "source")
    touched = _closure({*edited, *(uid for uid in columns if not _structs(uid).isdisjoint(edited))}, after)
    matter = unsure | set(tagged.join(parts, left_on="source", right_on="target", how="semi")["source"])

    def before(uids: set[str]) -> set[str]:
        structs = {struct for uid in uids for struct in _structs(uid)}
        whole = _ends(parts, "target", uids, "source") | (wholes(uids) & matter)
        return _ends(lineage, "source", uids, "target") | whole | structs

    needed = _closure(touched, before)
    return Reach(touched, wholes(touched), needed | wholes(needed))


def _closure(start: set[str], step: Callable[[set[str]], set[str]]) -> set[str]:
    found, new = set(start), start
    while new := step(new) - found:
        found |= new
    return found


def _ends(edges: pl.DataFrame, near: str, uids: Collection[str], far: str) -> set[str]:
    return set(edges.filter(pl.col(near).is_in(pl.Series(list(uids), dtype=pl.String).implode()))[far])


def _structs(uid: str) -> set[str]:
    if not (uid.startswith("column:") and uid.endswith('"')):
        return set()
    name = ColumnName.from_uid(uid)
    return {name.table.column(struct).uid for struct in enclosing(loosely(name.key))}
