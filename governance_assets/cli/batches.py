"""`--batch`: reads JSON Lines, and prints one JSON line in answer to each."""

import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from governance_assets.cli.output import to_json
from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.text import TextFile


def answer_lines(
    file: str, encoding: str | None, answer: Callable[[dict[str, Any]], Any], on_error: Callable[[str], Any]
) -> None:
    """A bad line is answered by `on_error`, and stops no other."""
    saved = TextFile(Path(file), encoding)
    if file == "-" and encoding and isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding=encoding, errors="replace")
    for number, line in enumerate(sys.stdin if file == "-" else saved.lines(), 1):
        try:
            reply = answer(_question(line))
        except GovernanceError as error:
            reply = on_error(f"{file}:{number}: {error}")
        print(to_json(reply), flush=file == "-")
    saved.log_notes()


def _question(line: str) -> dict[str, Any]:
    try:
        if isinstance(question := json.loads(line), dict):
            return question
    except (ValueError, RecursionError):
        pass
    raise GovernanceError('the line is not a JSON object. Write it like {"sql": "SELECT 1"}.')
