"""The messages of pgAudit: `AUDIT: SESSION,1,1,READ,SELECT,TABLE,sales.orders,"select ...",<not logged>`."""

import csv
import re
from typing import NamedTuple

from governance_assets.ingest.files.delimited import Style

# These come before a statement runs, and so before pgAudit sees it.
NEVER_AUDITED = re.compile(r"permission denied|syntax error|.* does not exist")


class Audited(NamedTuple):
    statement: str
    substatement: str
    """Above 1 for what a function or a trigger ran."""
    sql: str


def audited(message: str) -> Audited | None:
    if not message.startswith("AUDIT: "):
        return None
    try:
        cells = next(Style(",").reader(message.removeprefix("AUDIT: ").splitlines(keepends=True)), [])
    except csv.Error:
        return None
    return Audited(cells[1], cells[2], cells[7].strip()) if len(cells) > 7 else None
