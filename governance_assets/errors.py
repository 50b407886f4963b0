"""The base class of every error that a user can fix."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

# Polars, DuckDB, SQLite and the search engine each have errors of their own, but pass these words on.
_NO_ROOM = (
    "No space left on device|Disk quota exceeded|File too large|database or disk is full|disk I/O error"
)


class GovernanceError(Exception):
    """A problem whose message names the place and the remedy. It is shown without a traceback."""

    def __init__(self, message: object, *, without_flags: str | None = None) -> None:
        super().__init__(message)
        self._without_flags = without_flags

    @property
    def without_flags(self) -> str:
        """The message for pages and the API, where an option of the command line is no remedy."""
        return self._without_flags or str(self)


class DiskFull(GovernanceError):
    def __init__(self, place: object, reason: str = "No space left on device") -> None:
        super().__init__(f"Cannot write to {place}: {reason}. Free some disk space, and repeat the command.")


@contextmanager
def naming_a_full_disk(place: object) -> Iterator[None]:
    """Any error that a full disk has caused becomes one that says so. The innermost place is kept."""
    try:
        yield
    except Exception as error:
        causes: list[BaseException] = [error]
        while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
            causes.append(cause)
        for cause in causes:
            if isinstance(cause, DiskFull):
                raise cause from None
            if not isinstance(cause, GovernanceError) and (reason := re.search(_NO_ROOM, str(cause))):
                raise DiskFull(place, reason[0]) from None
        raise


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence with a leading space that names the closest known word, or nothing."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    closest = get_close_matches(word.casefold(), spellings, n=1, cutoff=0.7)
    return f" Did you mean `{spellings[closest[0]]}`?" if closest else ""
