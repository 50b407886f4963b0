"""Saves a composed spec with a checksum, so that later edits by a person are not overwritten."""

import re
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import digest
from governance_assets.home import replacing
from governance_assets.pipeline.project import SUFFIXES

_CHECKSUM_LINE = (
    "# Written by `governance compose`, which asks before it overwrites your edits. Checksum: {}\n"
)


def check_destination(path: Path) -> None:
    if path.suffix not in SUFFIXES or not re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}", path.stem, re.ASCII):
        raise GovernanceError(
            f"{path} cannot be a spec. Name it with letters, digits, `_` and `-`, and end it in `.conf`."
        )
    if path.is_dir():
        raise GovernanceError(f"{path} is a folder. Give --out the name of a file.")


def save_spec(path: Path, text: str, overwrite: bool) -> None:
    old = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    first_line, _, body = old.partition("\n")
    if old.strip() and f"{first_line}\n" != _CHECKSUM_LINE.format(digest(body)) and not overwrite:
        raise GovernanceError(
            f"{path} was written or edited by a person. Choose another --out, or overwrite it with --yes."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path.resolve()) as draft:
        draft.write_text(_CHECKSUM_LINE.format(digest(text)) + text, encoding="utf-8")
