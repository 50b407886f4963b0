"""Removes a source, a spec's results or a dataset of the lake. The journal keeps the history."""

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.ingest.resolution.resolve import resolve_sources
from governance_assets.ingest.store.load_history import sources_named
from governance_assets.ingest.store.profile_file import ProfileFile
from governance_assets.ingest.store.source_store import Store
from governance_assets.ingest.store.writer import StoreWriter
from governance_assets.pipeline.quality_spec import forget_runs
from governance_assets.pipeline.tables import Tables
from governance_assets.quality.lake import Lake
from governance_assets.quality.measurements import record_scores
from governance_assets.quality.operations import delete_dataset


def persisted_specs(graph: ContextGraph) -> list[str]:
    latest = graph.journal.latest().values()
    return sorted(last.origin[5:] for last in latest if last.origin.startswith("spec:") and last.provenance)


def forget(graph: ContextGraph, word: str, actor: str) -> tuple[list[str], int]:
    """Returns what was forgotten, and how many facts changed."""
    store, provenance = Store(graph.home), Provenance(f"forgot {word}", actor)
    # A path may look like `raw/visits` too, and a source can be loaded again.
    is_source = sources_named(store.manifest(), word)
    if not is_source and (written := delete_dataset(graph, word, provenance)) is not None:
        return [word], written
    with graph.writing():
        writer = StoreWriter(store, graph.progress)
        if names := sources_named(writer.manifest, word):
            for name in names:
                writer.forget(name)
            ProfileFile(graph.home).forget(names)
            writer.commit()
            return names, resolve_sources(graph, provenance)
        if word not in (specs := persisted_specs(graph)):
            hint = did_you_mean(
                word, [*writer.manifest.sources, *specs, *map(str, Lake(graph.home).datasets())]
            )
            raise GovernanceError(f"There is no source `{word}`.{hint} `governance sources` lists them.")
        facts = graph.facts(f"spec:{word}")
        graph.record(f"spec:{word}", differences(facts, facts.clear()), provenance)
        Tables(graph.home).remove(word)
        forget_runs(graph.home, word)
        record_scores(graph, provenance)
        return [word], len(facts)
