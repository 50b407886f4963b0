"""What the routes of forms share: their fields, and the way back to the page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import parse_qs, urlencode, urlsplit

from fastapi import Depends, Form, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from governance_assets.web.pages.addresses import on_this_site
from governance_assets.web.problems import is_from_script
from governance_assets.web.stewarding import Edited

Text = Annotated[str, Form()]
Texts = Annotated[list[str] | None, Form()]


def go(request: Request, address: str) -> Response:
    return JSONResponse({"go": address}) if is_from_script(request) else RedirectResponse(address, 303)


@dataclass(frozen=True)
class WayBack:
    request: Request
    address: str

    def to(self, address: str) -> "WayBack":
        return WayBack(self.request, address)

    def after(self, edited: Edited, exists: Callable[[str], bool] | None = None) -> Response:
        """The next page tells of the edit. `exists` tests the uid of an asset that may have gone."""
        address, parts = self.address, urlsplit(self.address)
        name = parse_qs(parts.query).get("name", [""])[0] if parts.path == "/asset" else ""
        if exists and ":" in name and not exists(name):
            address = "/catalog"
        news = urlencode({"edit": edited.edit or "none"})
        return go(self.request, f"{address}{'&' if '?' in address else '?'}{news}")


def _way_back(request: Request, back: Text = "/") -> WayBack:
    return WayBack(request, on_this_site(back))


Back = Annotated[WayBack, Depends(_way_back)]
