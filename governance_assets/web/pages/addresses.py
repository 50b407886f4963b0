"""The addresses of pages. All that a page shows is in its address, so any can be shared."""

import re
from urllib.parse import urlencode

from fastapi import Request

# What an edit leaves in the address is for the next page alone.
_PASSING = ("edit", "checked")


def address(path: str, /, **values: object) -> str:
    given = {key: value for key, value in values.items() if value not in (None, "", [], ())}
    return f"{path}?{urlencode(given, doseq=True, safe=':/')}" if given else path


def asset(uid: str) -> str:
    return address("/asset", name=uid)


def here(request: Request, /, **changes: object) -> str:
    """This page with other parameters. None takes one out, and any change leads to the first page."""
    query = request.query_params
    dropped = (*_PASSING, "page") if changes else _PASSING
    kept = {key: list(filter(None, query.getlist(key))) for key in query if key not in dropped}
    return address(request.url.path, **kept | changes)


def on_this_site(address: str) -> str:
    """Browsers read `//host` and `/\\host` as another site."""
    return address if re.fullmatch(r"/(?!/)[^\\\x00-\x1f]*", address) else "/"
