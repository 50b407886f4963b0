"""What a home holds and what is running. It starts no server, and creates nothing."""

from typing import Any

from governance_assets.graph import local_server
from governance_assets.graph.bolt import neo4j_address
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home, served_at
from governance_assets.ingest.store.source_store import Manifest, Store
from governance_assets.pipeline.forget import persisted_specs
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.quality_spec import last_run
from governance_assets.pipeline.staleness import Freshness, freshness
from governance_assets.pipeline.tables import Tables


def status(home: Home, project: Project) -> dict[str, Any]:
    manifest, nodes, persisted = Manifest(), {}, []
    fresh = dict.fromkeys(project.specs, Freshness(None, ("never run",)))
    if home.exists:
        with ContextGraph(home) as graph:
            manifest, persisted = Store(home).manifest(), persisted_specs(graph)
            nodes = graph.model().counts()
            fresh = freshness(project, graph, Tables(home))
    fresh |= {name: Freshness(*last_run(file, home)) for name, file in project.quality.items()}
    local = None if neo4j_address() else local_server.running(home)
    specs = [
        *((name, "stale" if one.reasons else "fresh", one.day, one.reasons) for name, one in fresh.items()),
        *((name, "broken", None, tuple(map(str, problems))) for name, problems in project.broken.items()),
        *(
            (name, "removed", None, (f"its results remain until `governance forget {name}`",))
            for name in persisted
            if name not in fresh and name not in project.broken
        ),
    ]
    return {
        "home": str(home.path),
        "graph": {
            "server": "neo4j" if neo4j_address() else "local",
            "address": neo4j_address() or (local and local.uri),
            "nodes": nodes,
        },
        "serving": served_at(home),
        "sample": any(source.sample for source in manifest.sources.values()),
        "sources": list(manifest.sources),
        "first_day": manifest.first_day,
        "specs_folder": str(project.folder),
        "specs": [dict(zip(("spec", "state", "partition", "reasons"), row, strict=True)) for row in specs],
        "stale": [name for name, one in fresh.items() if one.reasons],
    }
