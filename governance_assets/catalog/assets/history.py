"""Who changed what of an asset and its parts, when and why. It needs no graph server."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

import polars as pl

from governance_assets.catalog.assets import formatting
from governance_assets.catalog.stewardship.undo import edit_id
from governance_assets.graph.facts import ANNOTATION
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.model.former_names import ever_named, renames, with_parts
from governance_assets.graph.schema import STEWARDS

_LABEL, _UID, _TARGET, _IS_NODE = map(pl.col, ("label", "uid", "target", "is_node"))
_USAGE = ["ISSUED", "READS", "WRITES", "REFERS_TO", "JOINS", "RAN"]
_LEARNED = (
    pl.col("origin").str.starts_with("spec:")
    & ~_IS_NODE
    & ~_LABEL.is_in(["TAGGED", "OWNED_BY", "ASSIGNED_TO", "GOVERNS"])
)
# A column comes and goes with its place in its table, so that edge says nothing more.
_IMPLIED = (_LABEL == "PART_OF") & _UID.str.contains("^(column|table|schema|partition):")
_BY_STEWARD = pl.col("origin") == STEWARDS
_OF_DECISION = _BY_STEWARD & _LABEL.is_in(["Recommendation", "ABOUT", "RECOMMENDS"])

_Told = tuple[int, str, str]
"""The position, the uid of the asset, and the words."""


def history(model: ReadModel, name: str, *, everything: bool = False) -> list[dict[str, Any]]:
    """Oldest first. Usage and learned edges, which change daily, are left out unless `everything` is set."""
    node = ever_named(model, name)
    moves = renames(model, node)
    uids = with_parts(model, {node.uid, *(old for _, old, _ in moves)})
    wanted = (_UID.is_in(list(uids)) | _TARGET.is_in(list(uids))) & ~_IMPLIED
    rows = model.changes().with_earlier(wanted if everything else wanted & ~_LABEL.is_in(_USAGE) & ~_LEARNED)
    rows = rows.sort("position", ~_IS_NODE, node.uid != _UID, "label", "uid", "target", "key")
    return _entries(model, rows, uids, moves)


def changes_of(model: ReadModel, position: int) -> list[dict[str, Any]]:
    """All that one edit changed."""
    rows = model.changes().with_earlier(_BY_STEWARD).filter(position=position)
    found = _entries(model, rows.sort(~_IS_NODE, "subject", "label", "object"), set(rows["subject"]), [])
    return [one for one in found if one["edit"] == f"edit-{position}"]


def _entries(
    model: ReadModel, rows: pl.DataFrame, uids: Collection[str], moves: Collection[tuple[int, str, str]]
) -> list[dict[str, Any]]:
    decided = _UID.is_in(rows.filter(_OF_DECISION)["uid"].implode())
    decisions = model.changes().with_earlier(_OF_DECISION & decided)
    names = _names(model, {*rows["uid"], *rows["target"], *decisions["target"], *uids})
    change_set = cache(model.change_set)
    told = [(at, new, f"renamed {names.get(old, old)} to {names.get(new, new)}") for at, old, new in moves]
    # What stewards said only follows a rename, which has a line of its own.
    told += [
        one
        for one in (*_of_decisions(decisions, names), *_of_facts(rows.filter(~_OF_DECISION), uids, names))
        if "moved" not in change_set(one[0]).provenance
    ]
    return [
        {
            "at": (one := change_set(position)).time,
            "actor": one.actor,
            "origin": one.origin,
            "change": text,
            "reason": one.reason,
            "asset": names.get(uid, uid),
            "edit": edit_id(one) if one.origin == STEWARDS else None,
        }
        for position, uid, text in sorted(dict.fromkeys(told), key=lambda entry: entry[0])
    ]


def _of_facts(rows: pl.DataFrame, uids: Collection[str], names: dict[str, str]) -> Iterator[_Told]:
    origins: dict[str, set[str]] = defaultdict(set)
    facts = rows["label", "uid", "target", "key", "properties", "origin", "position", "old"]
    for label, uid, target, key, new, origin, position, old in facts.iter_rows():
        if not target and key != ANNOTATION:
            (origins[uid].add if new else origins[uid].discard)(origin)
        a, b = names.get(uid, uid), names.get(target, target)
        text = (
            formatting.of_edge(label, a, b, old, new)
            if target
            else formatting.of_node(label, a, key, old, new, shared=bool(origins[uid] - {origin}))
        )
        if text:
            yield position, uid if not target or uid in uids else target, text


def _of_decisions(rows: pl.DataFrame, names: dict[str, str]) -> Iterator[_Told]:
    edges = rows.filter(~_IS_NODE).sort("position", ~pl.col("is_removal"))
    ends = {(uid, type): target for uid, type, target in edges["uid", "label", "target"].iter_rows()}
    said = rows.filter(_IS_NODE)["position", "uid", "old", "properties"]
    for position, uid, old, new in said.iter_rows():
        subject, other = ends.get((uid, "ABOUT"), ""), ends.get((uid, "RECOMMENDS"), "")
        yield (
            position,
            subject,
            formatting.of_decision(names.get(subject, subject), names.get(other), old, new),
        )


def names_ever(model: ReadModel, uids: Collection[str]) -> pl.DataFrame:
    """Each `uid` with every `name` that it has had, oldest first."""
    changes = model.changes().table.filter(_IS_NODE, _UID.is_in(list(uids)))
    return (
        changes.select("uid", name=pl.coalesce(prop("qualified_name"), prop("name"))).drop_nulls().collect()
    )


def _names(model: ReadModel, uids: set[str]) -> dict[str, str]:
    """The last name of each, even if it has gone."""
    found = dict(names_ever(model, uids).iter_rows())
    waiting = {uid: formatting.waiting_term(uid) for uid in uids if uid.startswith("term:")}
    return (
        waiting
        | found
        | model.names.of([uid for uid in found if uid.startswith(("term:", "policy:", "rule:"))])
    )
