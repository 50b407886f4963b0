"""What every request passes first: its host, its site, its user, its role and its size."""

import zlib
from urllib.parse import urlencode, urlsplit

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from governance_assets.errors import GovernanceError
from governance_assets.web.access import Access
from governance_assets.web.problems import problem
from governance_assets.web.settings import Settings, is_loopback

SIGN_IN = "/sign-in"
_PUBLIC = (SIGN_IN, "/sign-out", "/api/v1/session")
_PUBLIC_FOLDERS = ("/static/", "/vendor/")
# Any other POST needs a steward, so a new route is closed to viewers unless it is listed here.
_CHANGES_NOTHING = ("/api/v1/suggestions", "/api/v1/review")
_READING = ("GET", "HEAD")
MOST_BYTES, MOST_LINEAGE_BYTES = 2**20, 16 * 2**20
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, access: Access) -> None:
        self._app, self._settings, self._access = app, settings, access
        self._names = {name.lower().strip("[]") for name in (settings.host, *settings.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        request.state.user = None
        is_file = scope["path"].startswith(_PUBLIC_FOLDERS)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(_HEADERS)
                headers.setdefault("cache-control", "no-cache" if is_file else "no-store")
            await send(message)

        try:
            self._check_host(request)
            _check_site(request)
            if not (is_file and request.method in _READING):
                self._check_user(request)
            waiting: list[Message] = [{"type": "http.request", "body": await _body(request)}]
        except HTTPException as refusal:
            await self._refusal(request, refusal)(scope, receive, send_with_headers)
        except GovernanceError as error:
            await problem(request, 503, str(error))(scope, receive, send_with_headers)
        except ClientDisconnect:
            return
        else:

            async def replay() -> Message:
                return waiting.pop() if waiting else await receive()

            await self._app(scope, replay, send_with_headers)

    def _check_host(self, request: Request) -> None:
        """A foreign name that resolves to this machine would else make its site the same origin."""
        header = request.headers.get("host", "").lower()
        name = header[1:].partition("]")[0] if header.startswith("[") else header.partition(":")[0]
        own_address = (request.scope.get("server") or [None])[0]
        if set(header) & set("/@?#\\ ") or not (is_loopback(name) or name in {*self._names, own_address}):
            raise HTTPException(421, "This server does not go by that name. Whoever runs it can allow it.")

    def _check_user(self, request: Request) -> None:
        user = request.state.user = self._access.user(request)
        if (path := request.scope["path"]) in _PUBLIC:
            return
        if not user:
            how = "Send `Authorization: Bearer TOKEN`." if self._settings.tokens else "Go through the proxy."
            raise HTTPException(401, f"You are not signed in. {how}")
        if not user.is_steward and request.method not in _READING and path not in _CHANGES_NOTHING:
            raise HTTPException(403, f"`{user.name}` is a viewer. Only a steward can change things.")

    def _refusal(self, request: Request, refusal: HTTPException) -> Response:
        path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
        is_page = request.method == "GET" and not path.startswith("/api/v1/")
        if refusal.status_code == 401 and self._settings.tokens and is_page:
            return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': path + f'?{query}' * bool(query)})}", 303)
        return problem(request, refusal.status_code, refusal.detail, plain=refusal.status_code == 421)


def _check_site(request: Request) -> None:
    """Another site may link to a page, and do nothing else. Programs send neither header."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_link = request.method in _READING and headers.get("sec-fetch-dest") == "document"
        allowed = site in ("same-origin", "none") or is_link
    else:
        try:
            allowed = "origin" not in headers or urlsplit(headers["origin"]).netloc == headers["host"].lower()
        except ValueError:
            allowed = False
    if not allowed:
        raise HTTPException(403, "A request from another site is refused. Open this app itself.")


async def _body(request: Request) -> bytes:
    """The whole body, decompressed. Neither form of it may pass the limit."""
    most = MOST_LINEAGE_BYTES if request.scope["path"].startswith("/api/v1/lineage") else MOST_BYTES
    too_large = HTTPException(
        413, f"A request may hold {most // 2**20} MiB, uncompressed. Send less at once."
    )
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HTTPException(415, "The body must be plain, or compressed with gzip.")
    body = bytearray()
    async for chunk in request.stream():
        if len(body) + len(chunk) > most:
            raise too_large
        body += chunk
    if encoding == "identity":
        return bytes(body)
    damaged = HTTPException(400, "The body is not one whole gzip stream. Send it again.")
    try:
        plain = (inflater := zlib.decompressobj(zlib.MAX_WBITS | 16)).decompress(body, most + 1)
    except zlib.error:
        raise damaged from None
    if len(plain) > most:
        raise too_large
    if not inflater.eof or inflater.unused_data:
        raise damaged
    return plain
