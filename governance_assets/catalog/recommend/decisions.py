"""Accepts and dismisses recommendations, and takes those decisions back."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date

from governance_assets.catalog.recommend.listing import recommendations, today
from governance_assets.catalog.recommend.recommendation import (
    ABOUT,
    LABEL,
    RECOMMENDS,
    UNCATALOGUED,
    UNGOVERNED,
    UNUSED,
    Decision,
    Edge,
    Recommendation,
    recommendation_uid,
)
from governance_assets.catalog.stewardship import vocabulary
from governance_assets.catalog.stewardship.draft import Draft, editing
from governance_assets.catalog.stewardship.edits import RELATIONS
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import ChangeSet, Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import DENIED, node_uid
from governance_assets.graph.model import Node, ReadModel, UnknownName
from governance_assets.graph.schema import STEWARDS, SUGGESTED_CATEGORY


class PolicyNeeded(GovernanceError):
    """An ungoverned table was accepted, and no policy was named."""


@dataclass
class Outcome:
    recommendations: list[Recommendation]
    """As they stand afterwards."""
    edit: ChangeSet | None = None
    """None if all was so already."""


def accept(
    graph: ContextGraph,
    ids: Sequence[str],
    actor: str,
    policy: str | None = None,
    reason: str | None = None,
    *,
    create: bool = False,
) -> Outcome:
    """Makes each suggested link a fact. `policy` governs ungoverned tables, and may be new with `create`."""
    with _deciding(graph, ids, "accepted", actor, reason) as (draft, outcome):
        if policy and all(one.kind != UNGOVERNED for one in outcome.recommendations):
            why = f"is for an `{UNGOVERNED}`, and none was named. Leave it out."
            raise GovernanceError(f"--policy {why}", without_flags=f"A policy {why}")
        for one in outcome.recommendations:
            if one.status == "accepted" and not (policy and one.kind == UNGOVERNED):
                continue
            uid = _record(draft, one, "accepted", reason)
            if one.kind == UNCATALOGUED:
                draft.set(Node(one.subject_uid, "Table", one.subject), catalogued=True)
            elif one.kind == UNGOVERNED:
                _link(draft, (_chosen_policy(draft, one, policy, create), "GOVERNS", one.subject_uid), uid)
            elif one.kind == UNUSED and not one.edge:
                _link(draft, (one.subject_uid, "TAGGED", draft.create("Tag", "deprecated").uid), uid)
            elif one.edge:
                if one.link == "TAGGED" and one.object:  # The tag must outlive the source that suggested it.
                    draft.create("Tag", one.object)
                    _assign_category(draft, one, uid)
                _link(draft, one.edge, uid)
    return outcome


def dismiss(
    graph: ContextGraph, ids: Sequence[str], actor: str, reason: str | None = None, until: date | None = None
) -> Outcome:
    """With `until` it is an exception, and the recommendation is open again after that day."""
    if until and not (reason and reason.strip()):
        raise GovernanceError("An exception needs a --reason.", without_flags="An exception needs a reason.")
    if until and until < today():
        raise GovernanceError(f"{until} is past. An exception must end today or later.")
    with _deciding(graph, ids, "dismissed", actor, reason) as (draft, outcome):
        for one in outcome.recommendations:
            if one.status == "accepted":
                raise GovernanceError(
                    f"`{one.id}` was accepted. Take that back first: governance undo {one.id}",
                    without_flags=f"A steward has accepted {one.finding}. Undo that first.",
                )
            if not one.decision or one.decision.until != until:
                _record(draft, one, "dismissed", reason, until)
    return outcome


def reopen(graph: ContextGraph, ids: Sequence[str], actor: str) -> Outcome:
    """Takes back the decisions, and the links that only they made."""
    with _deciding(graph, ids, "open", actor, None) as (draft, outcome):
        for one in outcome.recommendations:
            if not one.decision:
                raise GovernanceError(f"`{one.id}` has not been accepted or dismissed, so nothing changed.")
            _erase(draft, one.decision.uid)
            if one.kind == UNCATALOGUED and one.status == "accepted":
                draft.set(Node(one.subject_uid, "Table", one.subject), catalogued=None)
    return outcome


def decided(model: ReadModel, kind: str) -> list[Recommendation]:
    """The accepted and the dismissed of one kind, also those that no spec makes any more."""
    subjects = {one.target for one in model.said_by(STEWARDS).assertions(ABOUT)}
    found = recommendations(model, statuses=["accepted", "dismissed"], subjects=subjects) if subjects else []
    return [one for one in found if one.kind == kind]


def summary(status: str, found: Sequence[Recommendation], until: date | None = None) -> str:
    """What a decision did, in a few words."""
    verb = f"granted an exception until {until} for" if until else "reopened" if status == "open" else status
    return f"{verb} {found[0].finding}" + f", and {len(found) - 1:,} more" * (len(found) > 1)


@contextmanager
def _deciding(
    graph: ContextGraph, ids: Sequence[str], status: str, actor: str, reason: str | None
) -> Iterator[tuple[Draft, Outcome]]:
    """One edit for all the ids, so that a mistake in one of them changes nothing."""
    with graph.writing():
        outcome = Outcome(_find(graph, ids))
        what = summary(status, outcome.recommendations)
        listed = " ".join(one.id for one in outcome.recommendations)
        provenance = Provenance(reason or what, actor, {"undoes" if status == "open" else status: listed})
        with editing(graph, provenance) as draft:
            yield draft, outcome
    outcome.edit = draft.recorded
    outcome.recommendations = [
        one
        if one.decision and one.status == status
        else replace(
            one, status=status, decision=None if status == "open" else Decision(_uid(one), status, actor)
        )
        for one in outcome.recommendations
    ]


def _find(graph: ContextGraph, ids: Sequence[str]) -> list[Recommendation]:
    uids = {id if ":" in id else recommendation_uid(id.strip().lower()) for id in ids}
    model = graph.model()
    about = model.assertions(ABOUT, sources=uids)
    # A decision on a table that was since renamed has an id that no node has, so then all are read.
    subjects = {one.target for one in about} if uids == {one.uid for one in about} else None
    known = recommendations(model, statuses=["all"], subjects=subjects)
    by_uid = {uid: one for one in known for uid in (_uid(one), recommendation_uid(one.id))}
    found = {}
    for id in ids:
        if not (one := by_uid.get(id) or by_uid.get(recommendation_uid(id.strip().lower()))):
            raise GovernanceError(
                f"There is no recommendation `{id}`. `governance recommend --status all` lists the ids.",
                without_flags=f"There is no recommendation `{id}`. The inbox lists those that there are.",
            )
        found[one.id] = one
    if not found:
        raise GovernanceError("Name at least one recommendation. `governance recommend` lists the ids.")
    return list(found.values())


def _uid(one: Recommendation) -> str:
    return one.decision.uid if one.decision else recommendation_uid(one.id)


def _chosen_policy(draft: Draft, one: Recommendation, policy: str | None, create: bool) -> str:
    if policy and policy.strip():
        try:
            return draft.names.find(policy, RELATIONS["policy"].labels).uid
        except UnknownName:
            if not create:
                raise
            return vocabulary.create(draft, "Policy", policy).uid
    nodes = draft.names.nodes
    if not (names := nodes.filter(nodes["label"] == "Policy")["name"].sort().to_list()):
        raise PolicyNeeded(
            f"There is no policy yet. Add one: governance link {one.subject} --policy NAME --create",
            without_flags="There is no policy yet. Name a new one in `policy`, and set `create`.",
        )
    listed = ", ".join(names[:12]) + f" and {len(names) - 12} more" * (len(names) > 12)
    raise PolicyNeeded(
        f"Which policy should govern {one.subject}? Name it with --policy. There are: {listed}.",
        without_flags=f"Which policy should govern {one.subject}? Name it in `policy`. There are: {listed}.",
    )


def _record(
    draft: Draft, one: Recommendation, status: str, reason: str | None, until: date | None = None
) -> str:
    """The decision holds a copy of the recommendation, which may be gone after the next run."""
    uid = _uid(one)
    copy = {name: getattr(one, name) for name in ("kind", "score", "evidence", "link", "link_from")}
    copy |= {"reason": reason, "until": until}
    draft.set(Node(uid, LABEL, one.title), status=status, decided_by=draft.provenance.actor, **copy)
    draft.link(uid, ABOUT, one.subject_uid)
    if one.object_uid:
        draft.link(uid, RECOMMENDS, one.object_uid)
    return uid


def _assign_category(draft: Draft, one: Recommendation, uid: str) -> None:
    """The link waits in the journal until there is such a term, so the taxonomy can be adopted later."""
    if term := draft.model.properties(one.subject_uid).get(SUGGESTED_CATEGORY):
        _link(draft, (node_uid("Term", term), "ASSIGNED_TO", one.subject_uid), uid)


def _link(draft: Draft, edge: Edge, uid: str) -> None:
    """A link lists the decisions that it rests on. One that a steward made directly is left as it is."""
    start, type, end = edge
    text = draft.facts.get((type, start, end, ""), DENIED)
    if text == DENIED or "accepted" in json.loads(text):
        draft.link(*edge, accepted=sorted({*json.loads(text).get("accepted", ()), uid}))


def _erase(draft: Draft, uid: str) -> None:
    for identity, text in list(draft.facts.items()):
        if identity[1] == uid:
            del draft.facts[identity]
        elif identity[2] and uid in text and uid in (said := json.loads(text)).get("accepted", ()):
            type, start, end, _ = identity
            if others := [other for other in said["accepted"] if other != uid]:
                draft.link(start, type, end, **said | {"accepted": others})
            else:
                del draft.facts[identity]
