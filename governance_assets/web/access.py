"""Who sent a request: the local user, the holder of a token, or whom a trusted proxy names."""

import secrets
import time
from ipaddress import IPv6Address, ip_address

from fastapi import HTTPException, Request, Response

from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import login_name
from governance_assets.home import Home
from governance_assets.web.settings import Settings
from governance_assets.web.tokens import LONGEST_NAME, Tokens, User, hashed

_SESSION_SECONDS, _MOST_SESSIONS = 12 * 3600, 10_000
_UNKNOWN = "That token is not known. `governance token USER` makes a new one."


class Access:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._settings, self._tokens = settings, Tokens(home)
        if settings.tokens and not self._tokens.users():
            raise GovernanceError("There is no token yet. Make one: governance token USER --role steward")
        # Cookies ignore ports, so each home has a name of its own.
        self._cookie = f"governance_{home.identity()[:8]}"
        self._sessions: dict[str, tuple[str, float]] = {}

    def user(self, request: Request) -> User | None:
        if self._settings.is_open:
            return User(login_name(), "steward")
        if self._is_proxy(request) and self._settings.user_header in request.headers:
            return self._named_by_proxy(request)
        if not self._settings.tokens:
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._tokens.users().get(hashed(token))
        key, ends = self._sessions.get(request.cookies.get(self._cookie, ""), ("", 0))
        return self._tokens.users().get(key) if time.time() < ends else None

    def sign_in(self, request: Request, response: Response, token: str) -> User:
        """The cookie holds a session, and never the token."""
        if not self._settings.tokens or not (user := self._tokens.users().get(hashed(token))):
            raise HTTPException(401, _UNKNOWN)
        for old in list(self._sessions)[:-_MOST_SESSIONS]:
            self._sessions.pop(old, None)
        self._sessions[session := secrets.token_urlsafe(32)] = hashed(token), time.time() + _SESSION_SECONDS
        secure = request.headers.get("origin", "").startswith("https://")
        response.set_cookie(self._cookie, session, _SESSION_SECONDS, httponly=True, secure=secure)
        return user

    def sign_out(self, request: Request, response: Response) -> None:
        self._sessions.pop(request.cookies.get(self._cookie, ""), None)
        response.delete_cookie(self._cookie)

    def _is_proxy(self, request: Request) -> bool:
        """By the address of the connection, which no header can change."""
        try:
            peer = ip_address(request.client.host if request.client else "")
        except ValueError:
            return False
        peer = (isinstance(peer, IPv6Address) and peer.ipv4_mapped) or peer
        return any(peer in network for network in self._settings.proxies)

    def _named_by_proxy(self, request: Request) -> User | None:
        settings = self._settings
        name, *others = map(_text, request.headers.getlist(settings.user_header))
        # Two names mean that the proxy added its own to one that the client sent.
        if others or not name or len(name) > LONGEST_NAME or not name.isprintable():
            return None
        listed = ",".join(map(_text, request.headers.getlist(settings.groups_header)))
        groups = {group.strip() for group in listed.split(",")}
        if groups & set(settings.steward_groups):
            return User(name, "steward")
        if settings.viewer_groups and not groups & set(settings.viewer_groups):
            raise HTTPException(403, f"`{name}` is in no group that may use this. Ask to be added to one.")
        return User(name, "viewer")


def _text(header: str) -> str:
    return header.encode("latin-1").decode(errors="replace").strip()
