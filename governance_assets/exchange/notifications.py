"""Sends a digest of what is new to chat, e-mail or a webhook, through Apprise."""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from governance_assets.exchange.write_back.ledger import Record
from governance_assets.home import Home

PAUSES = (1.0, 4.0)
"""Seconds before each further try."""


@contextmanager
def _apprise() -> Iterator[Any]:
    """Its log would show addresses, whole or in part."""
    import apprise

    log = logging.getLogger("apprise")
    was, log.disabled = log.disabled, True
    try:
        yield apprise
    finally:
        log.disabled = was


def is_address(url: str) -> bool:
    with _apprise() as apprise:
        return apprise.Apprise.instantiate(url) is not None


def _body(lines: list[str], most: int) -> str:
    more = [f"and {len(lines) - most:,} more"] * (len(lines) > most)
    # Slack would take `<!channel>` in a name for a mention, and `<https://...|text>` for a link.
    return re.sub(r"<(?=[!@#]|\w+:)", "< ", "\n".join([*(f"- {line}" for line in lines[:most]), *more]))


def _send(url: str, title: str, body: str) -> bool:
    with _apprise() as apprise:
        for pause in (0, *PAUSES):
            time.sleep(pause)
            if apprise.Apprise(url).notify(body, title, body_format=apprise.NotifyFormat.TEXT):
                return True
    return False


def notify(
    home: Home, spec: str, urls: list[str], items: Mapping[str, str], title: str, most: int, *, dry_run: bool
) -> Iterator[str]:
    """`items` has a line for each id. Yields what happened at each address, which it names by number.

    Each address has its own record of ids, so one that fails catches up later, and the others get no repeat.
    """
    for number, url in enumerate(urls, 1):
        with (record := Record(home, "digest", spec, url)).lock:
            known = set(record.read([]))
            new = [line for id, line in items.items() if id not in known]
            told = f"{len(new):,} new item{'s' * (len(new) != 1)} to address {number}"
            if dry_run:
                yield f"Would send {told}." if new else f"Nothing is new for address {number}."
            elif new and not _send(url, f"{title}: {len(new):,} new", _body(new, most)):
                yield f"warning: could not send {told}. The next run tries again."
            else:
                record.write(sorted(items))
                yield from [f"Sent {told}."] * bool(new)
