"""All the sensitive data at once: where it lies, and who has read it."""

from dataclasses import dataclass

from governance_assets.catalog.compliance.audit import Audit, Question, audit
from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.data import sensitive_data
from governance_assets.catalog.compliance.report import Holding, holdings


@dataclass(frozen=True)
class SensitiveData:
    position: int
    """Of the journal."""
    holdings: dict[str, list[Holding]]
    audit: Audit


def summarise(copies: Copies) -> SensitiveData:
    roots = sensitive_data(copies.model)
    return SensitiveData(
        copies.model.position, holdings(copies, roots) if roots else {}, audit(copies, Question())
    )
