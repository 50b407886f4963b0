"""Each failure as one message with its remedy: JSON in the API, and a page elsewhere."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint

from governance_assets.catalog.recommend.decisions import PolicyNeeded
from governance_assets.errors import DiskFull, GovernanceError
from governance_assets.graph.bolt import GraphUnavailable
from governance_assets.graph.model import UnknownName

_STATUSES = (
    (UnknownName, 404),
    (PolicyNeeded, 409),
    (GraphUnavailable, 503),
    (DiskFull, 507),
    (GovernanceError, 400),
)


class Problem(BaseModel):
    error: str


def is_from_script(request: Request) -> bool:
    """A page's script sends its forms, so that a refusal can be shown in the form itself."""
    return request.headers.get("x-requested-with") == "fetch"


def problem(request: Request, status: int, message: str, *, plain: bool = False) -> Response:
    message = message.encode(errors="replace").decode()
    response: Response
    if request.scope["path"].startswith("/api/") or is_from_script(request):
        response = JSONResponse({"error": message}, status)
    elif plain:
        response = PlainTextResponse(message, status)
    else:  # The pages supply it. `request.state.user` may be None in it.
        response = request.app.state.error_page(request, status, message)
    response.headers.update({401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "5"}}.get(status, {}))
    return response


def handle_problems(app: FastAPI) -> None:
    @app.exception_handler(GovernanceError)
    def _refused(request: Request, error: GovernanceError) -> Response:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        return problem(request, status, error.without_flags)

    @app.exception_handler(HTTPException)
    def _http(request: Request, error: HTTPException) -> Response:
        unrouted = error.detail == "Not Found"
        response = problem(request, error.status_code, "Nothing is here." if unrouted else error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    def _invalid(request: Request, error: RequestValidationError) -> Response:
        """It names the field, and never repeats the value, which may be a token or SQL."""
        first = error.errors()[0]
        return problem(request, 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")

    @app.middleware("http")
    async def _unexpected(request: Request, proceed: RequestResponseEndpoint) -> Response:
        try:
            return await proceed(request)
        except Exception:
            logging.getLogger(__name__).exception("%s %r failed", request.method, request.scope["path"])
            return problem(
                request, 500, "This is a fault in the product. The server's output has the details."
            )
