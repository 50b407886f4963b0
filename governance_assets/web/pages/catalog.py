"""Browsing the catalogue: tables, terms, policies, tags and people. And what was loaded."""

from typing import Literal

import polars as pl
from fastapi import APIRouter, Request, Response

from governance_assets.catalog.assets import listing
from governance_assets.catalog.stewardship.edits import RELATIONS
from governance_assets.graph.model import prop
from governance_assets.graph.rules.people import people
from governance_assets.graph.rules.sensitivity import sensitive_tags, tags_of
from governance_assets.graph.schema import Label
from governance_assets.ingest.store import load_history
from governance_assets.web.pages.paging import Paged, PageNumber, paged
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

_A_PAGE, _MOST_OFFERED = 50, 20
_LISTS: dict[str, tuple[Label, ...]] = {
    "tables": ("Table",),
    "terms": ("Term",),
    "policies": ("Policy", "Rule"),
    "tags": ("Tag",),
    "people": ("Person", "Organization", "Role"),
}
_TYPED: dict[str, tuple[Label, ...]] = {
    **{kind: relation.labels for kind, relation in RELATIONS.items()},
    "tag": ("Tag",),
    "person": ("Person",),
    "data": ("Table", "Column", "File"),
    "governed": ("Table", "Column", "File", "Schema", "Database", "Term", "Tag"),
    "readers": ("Person", "Role", "Organization"),
    "stays_in": ("Database", "Schema", "Zone"),
    "never_with": ("Tag", "Term"),
}

router = APIRouter()


@router.get("/catalog")
def catalog(
    request: Request,
    now: Now,
    of: Literal["tables", "terms", "policies", "tags", "people"] = "tables",
    q: str = "",
    schema: str | None = None,
    page: PageNumber = 1,
) -> Response:
    model, counts = now.model, now.model.counts()
    nodes = listing.named(model, _LISTS[of], q)
    schemas = listing.schemas(nodes) if of == "tables" else {}
    if schema is not None and of == "tables":
        nodes = listing.in_schema(nodes, schema.strip())
    rules = model.pairs("IMPLEMENTS")
    if of == "policies" and not q.strip():  # Each policy lists its rules.
        nodes = nodes.filter(~pl.col("uid").is_in(rules["source"].implode()))
    items = listing.described(model, nodes, (page - 1) * _A_PAGE, _A_PAGE)
    uids = [one.uid for one in items]
    owners, rules = model.pairs("OWNED_BY", sources=uids), rules.filter(pl.col("target").is_in(uids))
    checks = model.nodes("Policy", "Rule", uids=[*uids, *rules["source"]]).select("uid", prop("check"))
    return render(
        request,
        "catalog",
        of=of,
        q=q,
        tabs={
            name: sum(counts.get(one, 0) for one in labels[: 1 if name == "policies" else None])
            for name, labels in _LISTS.items()
        },
        schemas=schemas,
        schema=schema,
        listed=Paged(items, len(nodes), page, _A_PAGE),
        tags=tags_of(model, uids),
        owners=dict(owners.group_by("source").agg(pl.col("target").sort()).iter_rows()),
        rules=dict(rules.group_by("target").agg(pl.col("source").sort()).iter_rows()),
        checks=dict(checks.iter_rows()),
        names=now.names.of({*owners["target"], *rules["source"]}),
        sensitive=sensitive_tags(model),
        services=set(people(model).filter("service_account")["person"]) if of == "people" else (),
    )


@router.get("/names")
def names(now: Now, kind: str, q: str = "") -> list[dict[str, str]]:
    """For type-ahead. Where two share a name, the uid is what gets typed."""
    found = listing.completions(now.model, _TYPED.get(kind, ()), q, _MOST_OFFERED)
    folded = [one.name.lower() for one in found]
    # A check's list takes a name to mean all that it fits.
    is_list = kind in ("readers", "stays_in", "never_with")
    return [
        {"value": one.name, "label": one.label.lower()}
        if is_list or folded.count(one.name.lower()) == 1
        else {"value": one.uid, "label": f"{one.label.lower()} {one.name}"}
        for one in found
    ]


@router.get("/sources")
def sources(request: Request, now: Now, source: str = "", page: PageNumber = 1) -> Response:
    loads = sorted(
        load_history.loads(now.home), key=lambda one: (not one["rejected"], -one["at"].timestamp())
    )
    if not source:
        return render(request, "sources", loads=paged(loads, page, _A_PAGE))
    rejects = load_history.rejects(now.home, [source])
    rows = rejects.slice((page - 1) * _A_PAGE, _A_PAGE).to_dicts()
    return render(request, "rejects", source=source, rejects=Paged(rows, len(rejects), page, _A_PAGE))
