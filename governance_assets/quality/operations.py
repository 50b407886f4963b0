"""Assesses, archives or deletes a dataset, for a spec or the command line."""

from datetime import date
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.ingest.resolution.resolve import finish_pending_load
from governance_assets.quality.config import Quality
from governance_assets.quality.lake import Lake, LakeDataset, versions
from governance_assets.quality.placement import record_lake
from governance_assets.quality.report import Report
from governance_assets.quality.source import Source, reading
from governance_assets.quality.zone_promotion import ZonePromotion


def assess_dataset(
    graph: ContextGraph,
    quality: Quality,
    context: str,
    folder: Path,
    day: date,
    provenance: Provenance,
    name: str | None = None,
) -> Report:
    """With a `name` for what it writes, it is one move under a context, and not the context's whole run."""
    lake = Lake(graph.home)
    finish_pending_load(graph)
    with graph.home.lock("lake"):
        source: Source = quality.dataset
        stored = None
        if quality.dataset.stored:
            stored = lake.find(f"{quality.zone}/{quality.dataset.stored}")
            if stored.is_archived and not quality.archive:
                raise GovernanceError(f"{stored} is archived. `governance unarchive {stored}` returns it.")
            source = Source(path=str(stored.last_version))
        with reading(source, folder, day, quality.seed) as opened:
            promotion = ZonePromotion(graph, quality, context, opened, stored)
            promotion.report.notes += opened.notes
            promotion.run(name or context)
        if stored and quality.archive and not promotion.report.blocked:
            lake.move(stored, to_archive=True)
            promotion.report.notes.append(f"{stored} is archived.")
        promotion.record(provenance, whole=name is None)
    return promotion.report


def move_dataset(graph: ContextGraph, text: str, actor: str, *, to_archive: bool) -> LakeDataset:
    """To the archival zone, or back to the zone that it came from."""
    lake = Lake(graph.home)
    with graph.home.lock("lake"), graph.writing():
        stored = lake.find(text)
        if not versions(stored.folder if to_archive else stored.archive):
            raise GovernanceError(f"{stored} is {'archived already' if to_archive else 'not archived'}.")
        lake.move(stored, to_archive=to_archive)
        record_lake(graph, Provenance(f"{'archived' if to_archive else 'returned'} {stored}", actor))
    return stored


def delete_dataset(graph: ContextGraph, text: str, provenance: Provenance) -> int | None:
    """Returns how many facts changed, or None unless `text` is a dataset's whole `zone/name`."""
    lake = Lake(graph.home)
    if not (stored := next((one for one in lake.datasets() if str(one) == text), None)):
        return None
    with graph.home.lock("lake"), graph.writing():
        lake.delete(stored)
        return record_lake(graph, provenance)
