"""Mounts the API, and the page that documents it."""

from importlib.resources import files

from fastapi import APIRouter, Depends, FastAPI, Response
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from governance_assets.web.api import (
    assets,
    assist,
    compliance,
    edits,
    lineage,
    people,
    profiles,
    recommendations,
    session,
)
from governance_assets.web.problems import Problem

_ROUTERS = (recommendations, assets, edits, people, lineage, compliance, profiles, assist, session)
# FastAPI's own page starts Swagger UI from an inline script, which the content security policy forbids.
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Governance API</title>
<link rel="icon" href="data:,"><link rel="stylesheet" href="/vendor/swagger/swagger-ui.css">
<div id="api"></div>
<script src="/vendor/swagger/swagger-ui-bundle.js"></script><script src="/api/docs.js"></script></html>"""
_SCRIPT = (
    'SwaggerUIBundle({url: "/api/openapi.json", dom_id: "#api", deepLinking: true, validatorUrl: null});'
)


def install(app: FastAPI) -> None:
    # The guard checks the token. This only says in the document that there is one.
    api = APIRouter(
        prefix="/api/v1",
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"default": {"model": Problem, "description": "What is wrong, and the remedy."}},
        generate_unique_id_function=lambda route: route.name,
    )
    for module in _ROUTERS:
        api.include_router(module.router)
    app.include_router(api)
    app.mount("/vendor/swagger", StaticFiles(directory=str(files("fastapi_swagger") / "resources")))

    @app.get("/api/docs", include_in_schema=False)
    def _page() -> Response:
        return HTMLResponse(_PAGE)

    @app.get("/api/docs.js", include_in_schema=False)
    def _script() -> Response:
        return Response(_SCRIPT, media_type="text/javascript")
