"""What a review finds, and the formats in which it is reported."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from governance_assets.formatting import as_markdown_text

KINDS = {
    "break": "Something that exists would stop working.",
    "violation": "A rule would be broken.",
    "sensitive_copy": "Sensitive data would get a new unmasked copy.",
    "personal_column": "A new column looks personal.",
    "in_use": "People query what would be dropped or renamed.",
    "unchecked": "Part of the change could not be checked.",
}
_MOST_ROWS = 200


@dataclass(frozen=True)
class Finding:
    severity: Literal["error", "warning"]
    kind: str
    subject: str
    message: str
    path: str
    line: int


def summary(findings: Sequence[Finding]) -> str:
    errors = sum(one.severity == "error" for one in findings)
    counts = {"error": errors, "warning": len(findings) - errors}
    return (
        " and ".join(
            f"{count or 'no'} {word}{'s' * (count != 1)}" for word, count in counts.items()
        ).capitalize()
        + "."
    )


def as_markdown(findings: Sequence[Finding]) -> str:
    """For a comment on a pull request, which has a limit on its size."""
    rows = (
        f"| {one.severity} | {as_markdown_text(f'{one.path}:{one.line}')} | {as_markdown_text(one.message)} |"
        for one in sorted(findings, key=lambda one: one.severity)[:_MOST_ROWS]
    )
    table = ["", "| severity | where | finding |", "| --- | --- | --- |", *rows] if findings else []
    more = ["", f"{len(findings) - _MOST_ROWS:,} more are not shown."] * (len(findings) > _MOST_ROWS)
    return "\n".join(["### Data governance review", "", summary(findings), *table, *more])


def as_sarif(findings: Sequence[Finding]) -> dict[str, Any]:
    rules = [{"id": kind, "shortDescription": {"text": text}} for kind, text in KINDS.items()]
    results = [
        {
            "ruleId": one.kind,
            "level": one.severity,
            # Square brackets would start a link.
            "message": {"text": re.sub(r"[\[\]]", r"\\\g<0>", one.message)},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": _uri(one.path)},
                        "region": {"startLine": one.line},
                    }
                }
            ],
        }
        for one in findings
    ]
    driver = {"name": "governance", "version": version("governance-assets"), "rules": rules}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}


def _uri(path: str) -> str:
    return Path(path).as_uri() if Path(path).is_absolute() else quote(Path(path).as_posix())
