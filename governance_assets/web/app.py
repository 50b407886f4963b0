"""Puts the web app together, with the background tasks that run between requests, each in a thread."""

import logging
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.metadata import version

from fastapi import FastAPI

from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from governance_assets.web.access import Access
from governance_assets.web.api import routes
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
            _repeating(parts.cache.warm, 2, parts.cache.behind),
            _repeating(parts.stewarding.probe, 3),
            _repeating(parts.stewarding.load_events, 5, parts.stewarding.events_due),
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
    routes.install(app)
    add_pages(app)
    return app


@contextmanager
def _repeating(
    work: Callable[[], object], seconds: float, due: threading.Event | None = None
) -> Iterator[None]:
    """Does the work at once, and then after each wait, or as soon as it is `due`. A failure is told once."""
    ended, wake, log = threading.Event(), due or threading.Event(), logging.getLogger(__name__)

    def repeat() -> None:
        last = None
        while not ended.is_set():
            try:
                work()
                last = None
            except Exception as error:
                if last != (last := str(error)) and not ended.is_set():
                    log.warning("%s", error, exc_info=not isinstance(error, GovernanceError))
            wake.wait(seconds)
            wake.clear()

    # All that they write is whole or absent, so the process need not wait long for them.
    (thread := threading.Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        wake.set()
        thread.join(10)
