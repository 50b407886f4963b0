"""Fills a template, with what the frame of every page needs."""

import re
from functools import partial
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from governance_assets.catalog.recommend.listing import today
from governance_assets.catalog.stewardship.undo import EditLog
from governance_assets.graph.change_set import ChangeSet
from governance_assets.graph.schema import STEWARDS
from governance_assets.web.pages import addresses
from governance_assets.web.pages.formatting import FILTERS
from governance_assets.web.services import services
from governance_assets.web.settings import is_loopback

_TEMPLATES = Environment(
    loader=PackageLoader("governance_assets.web"),
    autoescape=True,
    undefined=StrictUndefined,
)
_TEMPLATES.filters.update(FILTERS)
_TEMPLATES.globals.update(address=addresses.address, asset_url=addresses.asset, today=today)


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    app, user = services(request), request.state.user
    # The Dagster UI is on loopback, so a link to it would lead nowhere from another machine.
    is_local = user and is_loopback(request.url.hostname or "")
    frame = {
        "request": request,
        "here": partial(addresses.here, request),
        "user": user,
        "can_edit": bool(user and user.is_steward),
        "has_tokens": app.settings.tokens,
        "dagster": app.settings.dagster if is_local else None,
        "graph_problem": user and app.stewarding.graph_problem,
        "last_edit": _last_edit(request) if user and status == 200 else None,
        "told": app.stewarding.told.get(request.query_params.get("edit", "")),
    }
    page = _TEMPLATES.get_template(f"{template}.html").render(frame | values)
    return HTMLResponse(page.encode(errors="replace"), status)


def _last_edit(request: Request) -> ChangeSet | None:
    """The address holds only its id, so that no link can put words on the page."""
    if not (found := re.fullmatch(r"edit-([1-9]\d{0,11})", request.query_params.get("edit", ""))):
        return None
    journal = services(request).cache.now().model
    if int(found[1]) > journal.position:
        return None
    edit = journal.change_set(int(found[1]))
    is_own = edit.origin == STEWARDS and edit.actor == request.state.user.name
    # The browser's Back leads to the notice of an edit that may have been undone since.
    return edit if is_own and not EditLog(journal).is_undone(edit.position) else None
