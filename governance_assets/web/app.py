"""Puts the web app together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from governance_assets.home import Home
from governance_assets.web import signing_in
from governance_assets.web.access import Access
from governance_assets.web.api import routes
from governance_assets.web.background_tasks import repeating
from governance_assets.web.cache import ReadModelCache
from governance_assets.web.guard import Guard
from governance_assets.web.pages.site import add_pages
from governance_assets.web.problems import handle_problems
from governance_assets.web.services import Services
from governance_assets.web.settings import Settings
from governance_assets.web.stewarding import Stewarding


def create_app(home: Home, settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    cache = ReadModelCache(home)
    parts = Services(settings, Access(home, settings), cache, Stewarding(home, cache.behind))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with (
            repeating(parts.cache.warm, 2, parts.cache.behind),
            repeating(parts.stewarding.probe, 3),
            repeating(parts.stewarding.load_events, 5, parts.stewarding.events_due),
        ):
            yield

    app = FastAPI(
        title="Governance",
        version=version("governance-assets"),
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.state.services = parts
    handle_problems(app)
    app.add_middleware(Guard, settings=settings, access=parts.access)
    app.include_router(signing_in.router)
    routes.install(app)
    add_pages(app)
    return app
