"""Rejects the rows of a policies file whose checks name a role, a schema or a tag that no source has."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.rule_checks import LISTS, listed_uids
from governance_assets.ingest.request import Ingested
from governance_assets.ingest.store.connector_output import Reject, RuleCheck
from governance_assets.ingest.store.source_store import REJECTS, Store

_WAITS = "The rule is not checked until that name is loaded or corrected"


def with_unknown_names(
    report: Ingested, location: str, checks: Sequence[RuleCheck], model: ReadModel, store: Store
) -> Ingested:
    """Call it once all inputs are resolved. The rule itself stays, so order does not matter."""
    rejects, notes = [], []
    for one in checks:
        try:
            listed_uids(model, one.check, one.allowed)
        except GovernanceError as error:
            if model.labelled(*LISTS[one.check]):
                rejects.append(Reject(one.line, f"{error} {_WAITS}"))
            else:
                notes.append(f"Line {one.line}: {error} {_WAITS}.")
    if not rejects:
        return replace(report, notes=[*report.notes, *notes])
    loaded = max(report.loaded - len(rejects), 0)
    rejected = report.rejected + len(rejects)
    counts = {"loaded": loaded, "rejected": rejected, "duplicates": report.read - loaded - rejected}
    manifest = store.manifest()
    loads = manifest.sources[report.source or ""].loads
    rows = pl.DataFrame([(location, one.line, one.reason) for one in rejects], REJECTS, orient="row")
    earlier = store.scan(filter(None, [loads[location].rejects]), REJECTS).collect()
    file = store.write("rejects", pl.concat([earlier, rows]).sort("line"))
    loads[location] = loads[location].model_copy(update=counts | {"rejects": file})
    store.commit(manifest)
    first = sorted([*report.first_rejects, *rejects], key=lambda one: one.line)[:3]
    return replace(report, first_rejects=first, notes=[*report.notes, *notes], **counts)  # type: ignore[arg-type]
