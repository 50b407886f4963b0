"""The recommendations, with what stewards have decided of them. It reads the journal, and needs no server."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from governance_assets.catalog.recommend.recommendation import (
    ABOUT,
    LABEL,
    RECOMMENDS,
    SHIPPED_KINDS,
    Decision,
    Recommendation,
)
from governance_assets.catalog.recommend.status import Standing
from governance_assets.catalog.stewardship.draft import STEWARDS
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.facts import ANNOTATION, IS_NODE
from governance_assets.graph.journal import Journal
from governance_assets.graph.name_index import NameIndex
from governance_assets.graph.projection import current, ranked

STATUSES = ("open", "accepted", "dismissed", "resolved")


def recommendations(
    journal: Journal,
    name: str | None = None,
    kinds: Collection[str] = (),
    statuses: Collection[str] = ("open",),
    partition: pl.DataFrame | None = None,
    subjects: Collection[str] | None = None,
) -> list[Recommendation]:
    """Best first: those in the graph, or those of an earlier `partition`. Statuses are always today's.

    With `subjects`, only what concerns the assets with those uids is read.
    """
    directory, among = NameIndex(journal), pl.lit(True)
    nodes = directory.nodes
    if subjects is not None:
        theirs = journal.asserted((pl.col("label") == ABOUT) & pl.col("target").is_in(list(subjects)))
        among = pl.col("uid").is_in(theirs["uid"].implode())
        nodes = nodes.filter(pl.col("uid").is_in(journal.asserted(among)["target"].implode()))
    names = dict(nodes.select("uid", "name").iter_rows())
    decided = {one.id: one for one in _decided(journal, names, among)}
    if partition is None:
        found = decided | {one.id: one for one in _in_the_graph(journal, names, among)}
    else:
        found = {one.id: one for one in (Recommendation(*row) for row in partition.iter_rows())}
    standing = Standing(journal, directory, {one.link for one in found.values() if one.link}, subjects)
    listed = []
    for one in chosen(directory, journal, list(found.values()), name, kinds, statuses):
        if not kinds or one.kind in kinds:
            decision = decided[one.id].decision if decided and one.id in decided else None
            status = decision.status if decision else standing.status(one)
            if status in statuses or "all" in statuses:
                listed.append(replace(one, status=status, decision=decision))
    return best_first(listed)


def best_first(found: list[Recommendation]) -> list[Recommendation]:
    return sorted(found, key=lambda one: (-one.score, one.kind, one.subject, one.object or ""))


def chosen(
    directory: NameIndex,
    journal: Journal,
    found: list[Recommendation],
    name: str | None,
    kinds: Collection[str],
    statuses: Collection[str],
) -> list[Recommendation]:
    """Those that concern `name`. It refuses kinds and statuses that do not exist."""
    if set(kinds) - set(SHIPPED_KINDS):
        _must_be_among(kinds, {*SHIPPED_KINDS, *(one.kind for one in found)}, "kind")
    _must_be_among(statuses, {*STATUSES, "all"}, "status")
    if name is None:
        return found
    about = _with_parts(journal, directory.find(name).uid)
    return [one for one in found if _concerns(one, about)]


def _must_be_among(words: Collection[str], known: set[str], what: str) -> None:
    for word in words:
        if word not in known:
            advice = did_you_mean(word, known) or f" Choose from: {', '.join(sorted(known))}."
            raise GovernanceError(f"There is no {what} `{word}`.{advice}")


def _concerns(one: Recommendation, about: set[str]) -> bool:
    """A term, a policy or a person is never a subject, so naming one lists where it is recommended."""
    return one.subject_uid in about or (one.object_uid in about and not one.object_uid.startswith("table:"))


def _with_parts(journal: Journal, uid: str) -> set[str]:
    within = pl.col("label").is_in(["PART_OF", "IMPLEMENTS"])
    found, parts = set[str](), {uid}
    while parts:
        found |= parts
        if not (wholes := [part for part in parts if not part.startswith("column:")]):
            break
        parts = set(current(journal, within & pl.col("target").is_in(wholes))["uid"]) - found
    return found


def _in_the_graph(journal: Journal, names: Mapping[str, str], among: pl.Expr) -> Iterator[Recommendation]:
    nodes = ranked(
        journal.asserted(IS_NODE & (pl.col("label") == LABEL) & (pl.col("key") != ANNOTATION) & among)
    )
    for said in map(json.loads, nodes["properties"]):
        subject, other = said.get("subject"), said.get("object")
        # One whose asset has gone since the spec ran has no grounds.
        if {"kind", "score"} <= said.keys() and subject in names and (other is None or other in names):
            yield _made(said, subject, other, names)


def _decided(journal: Journal, names: Mapping[str, str], among: pl.Expr) -> Iterator[Recommendation]:
    """A decision's ends are read from its edges, since those follow a table to its new name."""
    facts = journal.asserted(
        (pl.col("origin") == STEWARDS) & pl.col("label").is_in([LABEL, ABOUT, RECOMMENDS]) & among
    )
    ends = {(uid, type): end for uid, type, end in facts.select("uid", "label", "target").iter_rows()}
    for uid, text in facts.filter(IS_NODE).sort("position").select("uid", "properties").iter_rows():
        said = json.loads(text)
        if (uid, ABOUT) in ends and {"status", "decided_by", "kind", "score"} <= said.keys():
            one = _made(said, ends[uid, ABOUT], ends.get((uid, RECOMMENDS)), names)
            yield replace(one, decision=Decision(uid, said["status"], said["decided_by"]))


def _made(
    said: Mapping[str, Any], subject: str, other: str | None, names: Mapping[str, str]
) -> Recommendation:
    return Recommendation(
        said["kind"],
        subject,
        names.get(subject, subject),
        other,
        other and names.get(other, other),
        said["score"],
        said.get("evidence", []),
        said.get("link"),
        said.get("link_from"),
    )
