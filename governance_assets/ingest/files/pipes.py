"""Standard input and other pipes. Readers look at an input several times, so a pipe is first saved."""

import os
import stat
import sys
from contextlib import nullcontext
from hashlib import blake2b
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.paths import unreadable

_STANDARD_INPUT = ("-", "/dev/stdin")


def is_pipe(name: str) -> bool:
    try:
        return name in _STANDARD_INPUT or stat.S_ISFIFO(os.stat(name).st_mode)  # noqa: PTH116
    except (OSError, ValueError):
        return False


def save_pipe(name: str, copy: Path) -> str:
    """Returns a hash of what came through."""
    if name in _STANDARD_INPUT and (sys.stdin is None or sys.stdin.isatty()):
        raise GovernanceError(f"{name}: nothing is piped in. Try: cat log.csv | governance ingest -")
    hashed = blake2b(digest_size=4)
    try:
        pipe = nullcontext(sys.stdin.buffer) if name in _STANDARD_INPUT else Path(name).open("rb")  # noqa: SIM115
    except OSError as error:
        raise unreadable(name, error) from None
    with pipe as stream, copy.open("wb") as file:
        while chunk := stream.read(1 << 20):
            hashed.update(chunk)
            file.write(chunk)
    return hashed.hexdigest()
