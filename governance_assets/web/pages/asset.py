"""All that is known of a table, a column or any other node: who reads it, what needs it, and its history."""

from dataclasses import dataclass
from itertools import chain, groupby
from operator import itemgetter
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Query, Request, Response

from governance_assets.catalog.assets.history import history, names_ever
from governance_assets.catalog.assets.listing import attached_to
from governance_assets.catalog.assets.show import show_linked
from governance_assets.catalog.compliance.impact import impact
from governance_assets.catalog.compliance.violations import checked_rules
from governance_assets.catalog.recommend.recommendation import FOR_READERS
from governance_assets.catalog.stewardship import people
from governance_assets.catalog.stewardship.undo import EditLog
from governance_assets.graph.facts import decode
from governance_assets.graph.model import Node
from governance_assets.graph.model.former_names import with_parts
from governance_assets.graph.rules.sensitivity import sensitive_tags, tags_of
from governance_assets.graph.schema import ANONYMOUS
from governance_assets.quality.measurements import quality_by_zone
from governance_assets.web.cache import View
from governance_assets.web.pages.charts import use_chart
from governance_assets.web.pages.compliance import readers_of
from governance_assets.web.pages.paging import Paged, PageNumber, paged
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

_A_PAGE = 50

router = APIRouter()


@dataclass(frozen=True)
class Undoable:
    """What is left of an edit, as one asset's history sees it."""

    is_left: bool
    others: int
    """How many assets outside this one it changed."""
    has_own_part: bool


@router.get("/asset")
def asset(
    request: Request,
    now: Now,
    name: str,
    label: Annotated[list[str] | None, Query()] = None,
    tab: Literal["overview", "readers", "impact", "history"] = "overview",
    page: PageNumber = 1,
    q: str = "",
) -> Response:
    node = now.names.find(name, label or ())
    known = show_linked(now.model, node)
    shared = {"asset": known, "tab": tab, "sensitive": sensitive_tags(now.model)}
    if tab == "history":
        return render(request, "history", **_history(now, node, page), **shared)
    if tab == "readers":
        return render(request, "readers", **readers_of(now, node.uid, page), **shared)
    if tab == "impact":
        found = impact(now.model, node.uid)
        return render(request, "impact", impact=found, breaks=paged(found.breaks, page, _A_PAGE), **shared)
    about = now.inbox.select(node.uid, statuses=["open", "accepted", "resolved"]).recommendations
    own = [one for one in about if one.subject_uid == node.uid]
    parts = known["columns"] + known["parts"]
    return render(
        request,
        "asset",
        q=q,
        has_parts=len(parts),
        parts=paged([one for one in parts if q.strip().lower() in str(one["name"]).lower()], page, _A_PAGE),
        findings=[one for one in about if one.status == "open" and one.kind not in FOR_READERS],
        related=[one for one in own if one.kind == "related_table"],
        experts=[one for one in own if one.kind == "expert"],
        use=use_chart(now.usage.of_table(node.uid)),
        quality=quality_by_zone(now.model, node.uid) if node.label in ("Table", "File") else [],
        policy=_policy(now, node) if node.label in ("Policy", "Rule") else None,
        person=people.find(now.model, node.uid) if node.label == "Person" and node.uid != ANONYMOUS else None,
        **_attached(now, node, page),
        **shared,
    )


def _history(now: View, node: Node, page: int) -> dict[str, object]:
    together = groupby(history(now.model, node.uid), itemgetter("at", "origin", "edit"))
    changes = paged([list(some) for _, some in together][::-1], page)
    undoable = {}
    if words := {some[0]["edit"] for some in changes.items} - {None}:
        log, scope = EditLog(now.model), with_parts(now.model, {node.uid})
        for word in words:
            position = int(word.removeprefix("edit-"))
            subjects = log.subjects(position)
            others, own = len(subjects - scope), not subjects.isdisjoint(scope)
            left = log.reversal(position, scope if others and own else None)
            undoable[word] = Undoable(bool(left) and not log.is_undone(position), others, own)
    return {"changes": changes, "undoable": undoable}


def _attached(now: View, node: Node, page: int) -> dict[str, object]:
    """What carries a tag or a term, or has this policy or owner. Of a tag's, the sources come first."""
    if (found := attached_to(now.model, node)) is None:
        return {"attached": None}
    if node.label == "Tag":
        own = [a.uid for a in now.model.assertions("TAGGED", targets=[node.uid]) if not a.is_inherited]
        found = found.sort(~pl.col("uid").is_in(own), maintain_order=True)
    items = [Node(*row) for row in found.slice((page - 1) * _A_PAGE, _A_PAGE).iter_rows()]
    tags = tags_of(now.model, [one.uid for one in items]) if node.label == "Tag" else {}
    sources = {uid: tag.inherited_from for uid, some in tags.items() for tag in some if tag.name == node.name}
    return {"attached": Paged(items, len(found), page, _A_PAGE), "inherited_from": sources}


def _policy(now: View, node: Node) -> dict[str, Any]:
    """Its rules, and the violations whose evidence names one of them."""
    model = now.model
    uids = model.pairs("IMPLEMENTS", targets=[node.uid])["source"].to_list()
    checked = checked_rules(model, [node.uid, *uids])
    titles = _titles(now, list(checked.checks))
    listed = now.inbox.select(kinds=["violation"], statuses=["all"]).recommendations if titles else []
    violations = [one for one in listed if any(text.startswith(titles) for text in one.evidence)]
    governs = model.pairs("GOVERNS", sources=uids).sort("target")
    names = now.names.of([*uids, *governs["target"]])
    rules = [
        decode(text)
        | {"uid": uid, "governs": [(names[one], one) for one in governs.filter(source=uid)["target"]]}
        for uid, _, text in model.nodes("Rule", uids=uids).iter_rows()
    ]
    return {
        "rules": sorted(rules, key=lambda rule: names[rule["uid"]].lower()),
        "problems": list(checked.problems.values()),
        "is_checked": bool(titles),
        "violations": sorted(violations, key=lambda one: one.status != "open"),
    }


def _titles(now: View, rules: list[str]) -> tuple[str, ...]:
    """How the evidence of their violations starts. It holds the names of the day when it was found."""
    if not rules:
        return ()
    policies = {rule: now.model.targets(rule, "IMPLEMENTS")[:1] for rule in rules}
    names = names_ever(now.model, [*rules, *chain(*policies.values())]).unique()
    had = dict(names.group_by("uid").agg("name").iter_rows())
    return tuple(
        f"{name}{suffix}: "
        for rule, some in policies.items()
        for name in had.get(rule, [rule])
        for suffix in [f" ({one})" for policy in some for one in had.get(policy, [policy])] or [""]
    )
