"""The recommendations, with what stewards have decided of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

import polars as pl

from governance_assets.catalog.recommend.recommendation import (
    ABOUT,
    DUPLICATE,
    LABEL,
    MUTUAL_LINKS,
    RECOMMENDS,
    SHIPPED_KINDS,
    Decision,
    Edge,
    Recommendation,
)
from governance_assets.catalog.recommend.status import StatusResolver
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import STEWARDS

STATUSES = ("open", "accepted", "dismissed", "resolved")


def recommendations(
    model: ReadModel,
    name: str | None = None,
    kinds: Collection[str] = (),
    statuses: Collection[str] = ("open",),
    partition: pl.DataFrame | None = None,
    subjects: Collection[str] | None = None,
) -> list[Recommendation]:
    """Best first: those in the graph, or those of an earlier `partition`. Statuses are always today's.

    With `subjects`, only what concerns the assets with those uids is read.
    """
    among = None if subjects is None else {one.uid for one in model.assertions(ABOUT, targets=subjects)}
    ends = (
        None if among is None else {one.target for one in model.assertions(ABOUT, RECOMMENDS, sources=among)}
    )
    names = model.names.of(ends)
    decided = {one.id: one for one in _decided(model, names, among)}
    if partition is None:
        found = decided | {one.id: one for one in _in_the_graph(model, names, among)}
    else:
        found = {one.id: one for one in (Recommendation(*row) for row in partition.iter_rows())}
    links = {one.link for one in found.values() if one.link}
    # The decision on a pair may be recorded at its other end, which is not among the subjects.
    is_complete = among is None or links.isdisjoint(MUTUAL_LINKS)
    every = decided.values() if is_complete else _decided(model, names, None)
    resolver = StatusResolver(model, links, subjects, _dismissed_pairs(every))
    listed = []
    for one in chosen(model, list(found.values()), name, kinds, statuses):
        if not kinds or one.kind in kinds:
            decision = decided[one.id].decision if decided and one.id in decided else None
            status = decision.status if decision else resolver.status(one)
            if status in statuses or "all" in statuses:
                listed.append(replace(one, status=status, decision=decision))
    return best_first(listed)


def today() -> date:
    return datetime.now(UTC).date()


def best_first(found: list[Recommendation]) -> list[Recommendation]:
    return sorted(found, key=lambda one: (-one.score, one.kind, one.subject, one.object or ""))


def once_per_pair(found: list[Recommendation]) -> list[Recommendation]:
    """Of two that link the same pair in both directions, the one that was decided, or else the first."""
    mutual = [one for one in found if one.link in MUTUAL_LINKS]
    kept: dict[tuple[str, frozenset[str | None]], Recommendation] = {}
    for one in sorted(mutual, key=lambda one: one.decision is None):
        kept.setdefault((one.kind, frozenset((one.subject_uid, one.object_uid))), one)
    shown = set(map(id, kept.values()))
    return [one for one in found if one.link not in MUTUAL_LINKS or id(one) in shown]


def chosen(
    model: ReadModel,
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
    about = _with_parts(model, model.names.find(name).uid)
    return [one for one in found if _concerns(one, about)]


def _must_be_among(words: Collection[str], known: set[str], what: str) -> None:
    for word in words:
        if word not in known:
            advice = did_you_mean(word, known) or f" Choose from: {', '.join(sorted(known))}."
            raise GovernanceError(f"There is no {what} `{word}`.{advice}")


def _concerns(one: Recommendation, about: set[str]) -> bool:
    """A term, a policy or a person is never a subject, so naming one lists where it is recommended."""
    if one.object_uid in about and (one.kind == DUPLICATE or not one.object_uid.startswith("table:")):
        return True
    return one.subject_uid in about


def _with_parts(model: ReadModel, uid: str) -> set[str]:
    found, parts = set[str](), {uid}
    while parts:
        found |= parts
        if not (wholes := [part for part in parts if not part.startswith("column:")]):
            break
        parts = set(model.described_by(wholes, "PART_OF", "IMPLEMENTS")["subject"]) - found
    return found


def _in_the_graph(
    model: ReadModel, names: Mapping[str, str], among: set[str] | None
) -> Iterator[Recommendation]:
    for said in (one.properties for one in model.assertions(LABEL, sources=among) if not one.is_annotation):
        subject, other = said.get("subject", ""), said.get("object")
        # One whose asset has gone since the spec ran has no grounds.
        if {"kind", "score"} <= said.keys() and subject in names and (other is None or other in names):
            yield _made(said, subject, other, names)


def _decided(model: ReadModel, names: Mapping[str, str], among: set[str] | None) -> Iterator[Recommendation]:
    """A decision's ends are read from its edges, since those follow a table to its new name."""
    facts = model.said_by(STEWARDS).assertions(LABEL, ABOUT, RECOMMENDS, sources=among)
    ends = {(one.uid, one.label): one.target for one in facts}
    for uid, said in ((one.uid, one.properties) for one in facts if not one.target):
        has_ended = said.get("until", date.max) < today()
        if (
            (uid, ABOUT) in ends
            and {"status", "decided_by", "kind", "score"} <= said.keys()
            and not has_ended
        ):
            one = _made(said, ends[uid, ABOUT], ends.get((uid, RECOMMENDS)), names)
            terms = (said["status"], said["decided_by"], said.get("reason"), said.get("until"))
            yield replace(one, decision=Decision(uid, *terms))


def _dismissed_pairs(decided: Iterable[Recommendation]) -> Iterator[Edge]:
    for one in decided:
        if one.link in MUTUAL_LINKS and one.edge and one.decision and one.decision.status == "dismissed":
            yield one.edge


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
