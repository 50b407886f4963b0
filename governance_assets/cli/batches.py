"""`--batch`: JSON Lines in and out, one line for one line."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from governance_assets.cli.output import to_json
from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.text import read_lines


def answer_lines(file: str, answer: Callable[[dict[str, Any]], Any], on_error: Callable[[str], Any]) -> None:
    """A bad line is answered by `on_error`, and stops no other."""
    for number, line in enumerate(sys.stdin if file == "-" else read_lines(Path(file)), 1):
        try:
            reply = answer(_question(line))
        except GovernanceError as error:
            reply = on_error(f"{file}:{number}: {error}")
        print(to_json(reply), flush=file == "-")


def _question(line: str) -> dict[str, Any]:
    try:
        if isinstance(question := json.loads(line), dict):
            return question
    except (ValueError, RecursionError):
        pass
    raise GovernanceError('the line is not a JSON object. Write it like {"sql": "SELECT 1"}.')
