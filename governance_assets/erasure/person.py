"""Erases a person from everything in a home.

The pending erasure is written down first, as hashes and uids only. Every step is idempotent, and that record
is deleted last, so the next command finishes an erasure that was interrupted.
"""

import shutil
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from governance_assets.erasure.assets import lost_assets
from governance_assets.erasure.results import erase_from_results
from governance_assets.erasure.runs import erase_from_runs
from governance_assets.erasure.sources import erase_from_journal, erase_from_store
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph import local_server
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.journal import Journal
from governance_assets.home import Home, replacing, served_at
from governance_assets.ingest.resolution.resolve import finish_pending_load, resolve_sources
from governance_assets.ingest.store.source_store import Manifest, Store
from governance_assets.ingest.store.suppression import Erased, Traces, normalised, tombstone


class _PendingErasure(BaseModel):
    erased: list[str]
    since: int
    actor: str
    results: list[str]
    queries: list[str]
    assets: list[str] | None = None
    """Hashes of what only their queries named. It is known once the sources are resolved without them."""


def erase_person(graph: ContextGraph, name: str, actor: str) -> int:
    """With all their logins. Returns how many of their executions went."""
    home, store = graph.home, Store(graph.home)
    name = normalised(name).removeprefix("person:")
    with graph.writing():
        finish_erasure(graph)
        finish_pending_load(graph)
        manifest, mark = store.manifest(), tombstone(home, name)
        if mark not in manifest.erased and name not in (known := _people(Journal(home), store)):
            raise GovernanceError(
                f"There is no person `{name}`.{did_you_mean(name, known)} Give their user name."
            )
        _refuse_while_busy(home)
        person = manifest.logins.get(name, name)
        logins = [person, *(login for login, owner in manifest.logins.items() if owner == person)]
        manifest.erased = sorted({*manifest.erased, *(tombstone(home, login) for login in logins)})
        erased = Erased(home, manifest)
        executions = store.executions(manifest.sources.values())
        ran = executions.select("execution", "user", "named_user").unique().collect()
        traces = Traces.found_in(Journal(home).changes(), erased)
        note = _PendingErasure(
            erased=manifest.erased,
            since=graph.journal.position,
            actor=erased.scrubbed(actor),
            results=traces.results,
            queries=traces.queries,
        )
        _save(home, note)
        finish_erasure(graph)
    return ran["execution"].n_unique() - erased.executions(ran)["execution"].n_unique()


def finish_erasure(graph: ContextGraph) -> None:
    home, store = graph.home, Store(graph.home)
    with home.lock("writer"):
        if not home.erasure_note.exists():
            return
        _refuse_while_busy(home)
        note, manifest = _PendingErasure.model_validate_json(home.erasure_note.read_bytes()), store.manifest()
        manifest.erased = note.erased
        graph.progress("Erasing from the sources and the journal", 0, 0)
        erase_from_store(store, manifest)
        resolve_sources(graph, Provenance("erased a person", note.actor))
        if note.assets is None:
            lost = lost_assets(graph.model(), Journal(home), note.since)
            note.assets = [tombstone(home, text) for text in (*lost, *lost.values()) if text]
            about_them = Traces.found_in(Journal(home).changes(), _erased(home, note), lost)
            note.results = sorted({*note.results, *about_them.results})
            _save(home, note)
        traces = Traces(_erased(home, note), note.results, note.queries)
        erase_from_journal(Journal(home), traces, note.since)
        graph.progress("Erasing from results and runs", 0, 0)
        erase_from_results(home, traces)
        erase_from_runs(home, traces.erased)
        with home.lock("search"):
            _empty(home.path / "search")
        # The local server leaves deleted records in its files.
        with home.lock("server"):
            local_server.stop(home)
            _empty(home.path / "graph")
        graph.rebuild()
        home.erasure_note.unlink()


def _save(home: Home, note: _PendingErasure) -> None:
    home.folder("exchange")
    with replacing(home.erasure_note) as draft:
        draft.write_text(note.model_dump_json(), encoding="utf-8")


def _erased(home: Home, note: _PendingErasure) -> Erased:
    """The assets are erased this once. Someone else's query may bring them back."""
    return Erased(home, Manifest(erased=[*note.erased, *(note.assets or ())]))


def _people(journal: Journal, store: Store) -> set[str]:
    """All who are or were a node, a login, a run's user, the actor of a change, or named in a comment."""
    changes, label = journal.changes(), pl.col("label")
    nodes = changes.filter(label.is_in(["Person", "Login"])).select(pl.col("uid").unique())
    nodes = nodes.select(pl.col("uid").str.replace("^(person|login):", ""))
    named = store.executions(store.manifest().sources.values()).select(pl.col("named_user").unique())
    users = changes.filter(label == "Run").select(pl.col("properties").str.json_path_match("$.user").unique())
    actors = (journal.change_set(position).actor for position in range(1, journal.position + 1))
    names = (*pl.concat([one.collect().to_series() for one in (nodes, users, named)]), *actors)
    return {normalised(name) for name in names if name}


def _refuse_while_busy(home: Home) -> None:
    """A run that has read their usage would write it again."""
    if address := served_at(home):
        raise GovernanceError(
            f"A person cannot be erased while the home is served at {address}. End that first."
        )
    if (home.path / "dagster" / "dagster.yaml").exists() or (home.path / "dagster" / "history").exists():
        from governance_assets.orchestration.instance import has_running_specs

        if has_running_specs(home):
            raise GovernanceError("A person cannot be erased while a spec is running. Wait for its end.")


def _empty(folder: Path) -> None:
    for path in folder.glob("*"):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
