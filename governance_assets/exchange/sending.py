"""Posts OpenLineage events to an HTTP endpoint, one by one and in order."""

import os
from collections.abc import Iterable
from typing import Any

import requests
from requests.adapters import HTTPAdapter, Retry

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import without_secrets

RETRIES, BACKOFF_SECONDS = 5, 0.5
_TIMEOUT_SECONDS = 30


def retrying_session(url: str) -> requests.Session:
    if not url.lower().startswith(("http://", "https://")):
        raise GovernanceError("--to: give the endpoint's whole URL, such as https://HOST/api/v1/lineage")
    retry = Retry(
        RETRIES,
        allowed_methods=None,
        status_forcelist=(408, 429, 500, 502, 503, 504),
        backoff_factor=BACKOFF_SECONDS,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def send(events: Iterable[dict[str, Any]], url: str) -> int:
    """Returns how many were sent. The first that is refused ends it."""
    sent = 0
    with retrying_session(url) as session:
        if key := os.environ.get("OPENLINEAGE_API_KEY", "").strip():
            session.headers["Authorization"] = f"Bearer {key}"
        for event in events:
            try:
                # A redirected POST would arrive as a GET, and seem to succeed.
                answer = session.post(url, json=event, timeout=_TIMEOUT_SECONDS, allow_redirects=False)
                problem = f"it answered {answer.status_code}" if answer.status_code >= 300 else None
            except requests.RequestException as error:
                problem = f"it cannot be reached ({type(error).__name__})"
            if problem:
                raise GovernanceError(
                    f"{without_secrets(url)}: {problem}, after {sent:,} events were sent. Check the URL and "
                    "OPENLINEAGE_API_KEY, and repeat the command."
                )
            sent += 1
    return sent
