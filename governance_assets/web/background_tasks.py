"""The work that goes on between requests, each kind in a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from governance_assets.errors import GovernanceError


@contextmanager
def repeating(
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
