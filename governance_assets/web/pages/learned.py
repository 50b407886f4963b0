"""The clusters, topics and patterns that specs have found."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response

from governance_assets.catalog.assets import learned as found
from governance_assets.catalog.assets.patterns import named_in, queries_of
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import Node
from governance_assets.home import Home
from governance_assets.pipeline.tables import Tables
from governance_assets.web.pages.paging import SIZE, Paged, PageNumber
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

router = APIRouter()


@dataclass(frozen=True)
class Choice:
    """How a spec's last run chose its model."""

    outcome: str
    measure: str
    candidates: list[dict[str, Any]]


@router.get("/learned")
def learned(request: Request, now: Now, label: str = "", page: PageNumber = 1) -> Response:
    # Patterns are by far the most, and the hardest to take in at a glance.
    kinds = sorted(found.kinds(now.model), key=lambda kind: kind.label == "Pattern")
    label = label or (kinds[0].label if kinds else "")
    groups, total = found.groups(now.model, label, offset=(page - 1) * SIZE, limit=SIZE) if label else ([], 0)
    made_by = next((kind.made_by for kind in kinds if kind.label == label), None)
    return render(
        request,
        "learned",
        kinds=kinds,
        label=label,
        groups=Paged(groups, total, page),
        choice=made_by and _choice(now.home, made_by.spec),
        traits=now.traits.get(label, {}),
        named=named_in(now.model, {one.uid: one.properties for one in groups}),
    )


@router.get("/learned/members")
def members(request: Request, now: Now, name: str, page: PageNumber = 1) -> Response:
    group, offset = now.names.find(name), (page - 1) * SIZE
    [text] = now.model.nodes(group.label, uids=[group.uid])["properties"]
    if "items" not in (said := json.loads(text)) or group.label != "Pattern":
        some, total = found.members(now.model, group.uid, offset=offset, limit=SIZE)
        return render(request, "members", group=group, said={}, named=[], members=Paged(some, total, page))
    queries = queries_of(now.model, said["items"])
    named = [*found.members(now.model, group.uid)[0], *named_in(now.model, {name: said})[name]]
    listed = Paged([Node(*row) for row in queries.slice(offset, SIZE).iter_rows()], len(queries), page)
    return render(request, "members", group=group, said=said, named=named, members=listed)


def _choice(home: Home, spec: str) -> Choice | None:
    """None if the spec fits no model, or if its tables have gone."""
    tables = Tables(home)
    with suppress(GovernanceError):
        if (latest := tables.latest_notes(spec)) and (fit := latest[1].get("train", {}).get("fit")):
            rows = tables.table(spec, latest[0], "train", "candidates").to_dicts()
            params = [json.loads(row["params"]) for row in rows]
            # The outcome names those that all candidates share.
            candidates = [
                row
                | {"params": {k: v for k, v in own.items() if any(one.get(k) != v for one in params)} or own}
                for row, own in zip(rows, params, strict=True)
            ]
            return Choice(fit["outcome"], fit["measure"], candidates)
    return None
