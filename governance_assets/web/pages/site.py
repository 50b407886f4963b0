"""Adds the pages and their files to the app, and holds the small ones, such as signing in and out."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, FastAPI, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles

from governance_assets.web.guard import SIGN_IN
from governance_assets.web.pages import (
    asset,
    catalog,
    changes,
    compliance,
    inbox,
    learned,
    lineage,
    profiles,
    search,
    vocabulary,
)
from governance_assets.web.pages.addresses import on_this_site
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import App, Now

_HEADINGS = {401: "Not signed in", 403: "Not allowed", 404: "Not found", 500: "Something went wrong"}

router = APIRouter()


def add_pages(app: FastAPI) -> None:
    for page in (inbox, search, catalog, asset, compliance, lineage, profiles, learned, changes, vocabulary):
        app.include_router(page.router, include_in_schema=False)
    app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parents[1] / "static"))
    app.state.error_page = _error_page


@router.get("/graph-problem")
def graph_problem(app: App) -> str | None:
    """Open pages ask for this, so that their notice comes and goes by itself."""
    return app.stewarding.graph_problem


def _error_page(request: Request, status: int, message: str) -> Response:
    heading = _HEADINGS.get(status, "That did not work")
    return render(request, "error", status, heading=heading, message=message)


@router.post(SIGN_IN)
def sign_in(
    request: Request, app: App, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    """A wrong token leads back to the page, with `failed=1`."""
    response = RedirectResponse(on_this_site(next), 303)
    try:
        app.access.sign_in(request, response, token)
    except HTTPException:
        again = request.url.replace_query_params(next=on_this_site(next), failed=1)
        return RedirectResponse(f"{SIGN_IN}?{again.query}", 303)
    return response


@router.get(SIGN_IN)
def sign_in_page(request: Request, next: str = "/", failed: bool = False) -> Response:
    return render(request, "sign_in", next=on_this_site(next), failed=failed)


@router.post("/sign-out")
def sign_out(request: Request, app: App) -> Response:
    app.access.sign_out(request, response := RedirectResponse(SIGN_IN, 303))
    return response


@router.get("/assist")
def assist(request: Request, now: Now, table: str = "") -> Response:
    """The SQL editor. Its suggestions come from the API, and nothing here can run SQL."""
    if table:
        node = now.names.find(table, ("Table",))
        sql = f"SELECT * FROM {now.assistant.written(node.uid) or node.name} "
        return RedirectResponse(f"/assist#{urlencode({'sql': sql})}", 303)
    return render(request, "assist", is_empty=not now.overview.tables.total)
