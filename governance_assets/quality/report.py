"""The report of a quality run: measures and outcome, zone by zone."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from governance_assets.quality.assessment import ALL, Measure
from governance_assets.quality.zones import Zone


@dataclass
class Step:
    zone: Zone
    before: dict[str, Measure]
    after: dict[str, Measure]
    """As `before`, unless it was improved."""
    stored: str | None = None
    """The `zone/name` of the dataset that it wrote."""
    output: Path | None = None
    removed: Path | None = None
    failure: str | None = None
    """Why the dataset went no further."""

    @property
    def outcome(self) -> str:
        before, after = self.before[ALL], self.after[ALL]
        if self.failure:
            return self.failure
        if self.stored:
            gone = f" {before.rows - after.rows:,} were removed." * (before.rows > after.rows)
            return f"{self.stored} holds {after.rows:,} rows.{gone}"
        return f"{before.satisfied:,} of {before.rows:,} rows satisfy the requirements in {self.zone}."


@dataclass
class Report:
    files: list[Path]
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    written: int = 0
    blocked: bool = False
    """Whether a promotion was refused."""

    @property
    def passed(self) -> bool:
        return not self.blocked and all(step.after[ALL].passed for step in self.steps)

    def rows(self) -> list[dict[str, Any]]:
        """One for each requirement, and one for them together where a zone has several."""
        return [
            {
                "requirement": title,
                "zone": step.zone,
                "before": before.percent,
                "after": step.after[title].percent,
                "passed": step.after[title].passed,
                "rows_before": before.rows,
                "rows_after": step.after[title].rows,
                "remark": before.remark,
                "files": {str(self.files[n]): one.percent for n, one in before.files.items() if self.files},
                "output": step.output and str(step.output),
                "removed": step.removed and str(step.removed),
            }
            for step in self.steps
            for title, before in step.before.items()
            if title != ALL or len(step.before) > 2
        ]
