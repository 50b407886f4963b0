"""What a run hands to other systems once its results are kept: a digest, and metadata written back."""

from collections.abc import Iterator, Mapping

import polars as pl

from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.errors import GovernanceError
from governance_assets.exchange.notifications import notify
from governance_assets.exchange.write_back.targets import Export
from governance_assets.formatting import cell_text, first_few
from governance_assets.graph.facts import digest
from governance_assets.graph.model import ReadModel
from governance_assets.pipeline.persist.config import Persist

_LONGEST_CELL = 120


def deliver(spec: str, persist: Persist, export: Export, found: Mapping[str, str]) -> list[str]:
    """Returns what it did. A target that fails holds up no other, and then fails the run."""
    said, problems = list[str](), list[str]()
    if wanted := persist.notify:
        title = wanted.title or spec
        said += notify(export.home, spec, wanted.urls, found, title, wanted.most, dry_run=export.dry_run)
    for name, target in persist.write_back.targets.items():
        try:
            outcome = target.write(export)
        except GovernanceError as error:
            problems.append(f"persist.write_back.{name}: {error.without_flags}")
            continue
        verb = "would write" if export.dry_run else "wrote"
        did = f"{verb} {first_few(outcome.changed, 5)}" if outcome.changed else "nothing to change"
        said += [f"{name}: {line}" for line in (f"{did}.", *outcome.notes)]
    if problems:
        raise GovernanceError("\n".join(problems))
    return said


def news(
    persist: Persist, model: ReadModel, result: pl.DataFrame, own: pl.DataFrame | None
) -> dict[str, str]:
    """What a digest may tell, as a line for each id. `own` holds the spec's recommendations."""
    if not (wanted := persist.notify):
        return {}
    if not wanted.kinds and own is None:
        return dict(_rows(result))
    found = recommendations(model, kinds=wanted.kinds, partition=None if wanted.kinds else own)
    return {
        one.id: f"{cell_text(one.title)} (score {one.score:.2f}, id {one.id})"
        for one in found
        if one.score >= wanted.min_score
    }


def _rows(table: pl.DataFrame) -> Iterator[tuple[str, str]]:
    for row in table.iter_rows(named=True):
        yield digest(*row.values()), ", ".join(f"{k}: {cell_text(v, _LONGEST_CELL)}" for k, v in row.items())
