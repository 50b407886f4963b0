"""A table from the JSON of another catalogue's HTTP API."""

import json
from typing import Any, Self
from urllib.parse import urljoin, urlsplit

import polars as pl
from pydantic import Field, model_validator

from governance_assets.config import ConfigModel, fail_at
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.values import Rows

_MOST_BYTES, _MOST_REQUESTS = 256 * 2**20, 10_000


class Http(ConfigModel):
    """A GET request. Each record is a row, and nested fields become columns such as `owner.name`."""

    url: str = Field(pattern="^https?://.")
    """The address."""
    headers: dict[str, str] = Field(default_factory=dict)
    """Request headers. Take a token from the environment, and it is shown nowhere."""
    records: str | None = None
    """The dotted path to the list of records, unless the whole answer is that list."""
    next_page: str | None = None
    """The dotted path to the next page's address, or to its cursor."""
    cursor_parameter: str | None = None
    """The query parameter that takes the cursor."""

    @model_validator(mode="after")
    def _cursor_has_a_source(self) -> Self:
        if self.cursor_parameter and not self.next_page:
            fail_at("cursor_parameter", "needs `next_page`, the path to the cursor.")
        return self


def fetch(http: Http, timeout: float) -> pl.DataFrame:
    import requests

    first = urlsplit(http.url)
    # The rest of an address may hold a password or a key.
    shown = f"{first.scheme}://{first.netloc.rpartition('@')[2]}{first.path}"
    records: list[dict[str, Any]] = []
    parameters: dict[str, Any] = {}
    url, size = http.url, 0
    asked: set[str] = set()
    with requests.Session() as session:
        while len(asked) < _MOST_REQUESTS and f"{url} {parameters}" not in asked:
            asked.add(f"{url} {parameters}")
            target = urlsplit(url)
            if (target.scheme, target.hostname, target.port) != (first.scheme, first.hostname, first.port):
                raise GovernanceError(f"{shown} leads to another server, which must not get the headers.")
            try:
                response = session.get(
                    url,
                    params=parameters,
                    headers=http.headers,
                    timeout=timeout,
                    stream=True,
                    allow_redirects=False,
                )
                body = bytearray()
                for chunk in response.iter_content(2**20):
                    body += chunk
                    if size + len(body) > _MOST_BYTES:
                        raise GovernanceError(
                            f"{shown} sends more than {_MOST_BYTES >> 20} MB. Ask for less."
                        )
            except requests.RequestException as error:
                raise GovernanceError(f"cannot read {shown} ({type(error).__name__}). Check `url`.") from None
            size += len(body)
            if response.is_redirect:
                url, parameters = urljoin(url, response.headers["Location"]), {}
                continue
            if not response.ok:
                raise GovernanceError(
                    f"{shown} answered {response.status_code} {response.reason}. Check `url` and `headers`."
                )
            try:
                answer = json.loads(body)
            except (ValueError, RecursionError):
                raise GovernanceError(f"{shown} did not answer with JSON. Check `url`.") from None
            records += _records(answer, http.records)
            following = _at(answer, http.next_page) if http.next_page else None
            if following in (None, ""):
                names = tuple(dict.fromkeys(name for record in records for name in record))
                return Rows(names, [tuple(map(record.get, names)) for record in records]).frame()
            if http.cursor_parameter:
                url, parameters = http.url, {http.cursor_parameter: following}
            else:
                url, parameters = urljoin(url, str(following)), {}
    raise GovernanceError(f"the pages of {shown} never end. Check `next_page`.")


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _records(answer: Any, path: str | None) -> list[dict[str, Any]]:
    found = _at(answer, path) if path else answer
    if not isinstance(found, list):
        keys = list(answer) if isinstance(answer, dict) else []
        where = f"at `{path}`.{did_you_mean(path, keys)}" if path else "at its top."
        raise GovernanceError(
            f"the answer has no list {where} Set `records` to the list's path. Its keys: {', '.join(keys)}."
        )
    return [_flat(record) if isinstance(record, dict) else {"value": record} for record in found]


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
