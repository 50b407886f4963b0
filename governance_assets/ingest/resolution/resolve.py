"""Resolves everything that the sources said against the catalogue, and journals what differs.

The facts depend on the stored sources alone, so the order of loading cannot matter, and resolving again
after a crash is safe.
"""

import json
from collections.abc import Iterable, Iterator

import polars as pl

from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import FACTS, IS_NODE, merged, node_uid
from governance_assets.graph.journal import Journal
from governance_assets.graph.schema import STEWARDS
from governance_assets.ingest.resolution.cache import ResolutionCache
from governance_assets.ingest.resolution.issued_facts import is_issued, issued_facts, periods
from governance_assets.ingest.resolution.origins import IS_RESOLVED_HERE
from governance_assets.ingest.resolution.people import People, stewards_say, version_of, with_people_merged
from governance_assets.ingest.resolution.resolver import EVENTS, USAGE, Resolution
from governance_assets.ingest.resolution.run_facts import is_of_other_runs
from governance_assets.ingest.resolution.source_facts import Names
from governance_assets.ingest.resolution.written_back import without_own_decisions
from governance_assets.ingest.store.literals import keep_common
from governance_assets.ingest.store.reparse import reparsed
from governance_assets.ingest.store.source_store import Manifest, Store
from governance_assets.ingest.store.suppression import Erased
from governance_assets.sql.catalogue import Catalogue
from governance_assets.sql.names import ColumnName, TableName, loosely


def resolve_sources(graph: ContextGraph, provenance: Provenance) -> int:
    """Returns how many facts changed."""
    # The work is a function of its own, so that its memory is free when the graph is written.
    with graph.writing():
        return _resolve(graph, provenance)


def _resolve(graph: ContextGraph, provenance: Provenance) -> int:
    store = Store(graph.home)
    manifest = reparsed(store)
    if not _is_pending(manifest, graph):
        return 0
    cache = ResolutionCache(store, manifest)
    resolution = Resolution(store, manifest, cache)
    journal, erased = Journal(graph.home), Erased(graph.home, manifest)
    edits = stewards_say(journal)
    people = resolution.people(erased.facts(edits) if erased else edits)
    days = resolution.days_changed_since(cache.get(_as_journalled(graph, USAGE, people.version)))
    runs = resolution.runs_changed_since(cache.get(_as_journalled(graph, EVENTS)))
    first, *later = periods(resolution.log, journal.changes().filter(is_issued(USAGE)), days)
    wanted = resolution.facts(people, first, runs, graph.progress)
    is_settled = (is_issued(USAGE) & ~is_issued(USAGE, first)) | is_of_other_runs(EVENTS, runs)
    ours = journal.asserted(IS_RESOLVED_HERE & ~is_settled)
    had = {origin: facts for (origin,), facts in ours.group_by("origin")}
    nothing, changed = pl.DataFrame(schema=FACTS), 0
    # First, since what has gone can no longer be told once the sources' changes are journalled.
    renames = _following(journal, _assets_in([ours]), _assets_in(wanted.values()), resolution.names)
    for origin, changes, moved in renames:
        reason = f"followed a table's new name ({provenance.reason})"
        graph.record(origin, changes, Provenance(reason, provenance.actor, {"moved": json.dumps(moved)}))
        changed += len(changes)
    changed += _follow_merges(graph, people, provenance)
    for origin in sorted(wanted.keys() | had.keys()):
        facts = without_own_decisions(wanted.pop(origin, nothing), journal)
        changed += _record(graph, origin, had.get(origin, nothing), facts, provenance)
    for period in later:
        facts = issued_facts(resolution.log, people, period)
        changed += _record(graph, USAGE, journal.asserted(is_issued(USAGE, period)), facts, provenance)
    cache.put(_as_journalled(graph, USAGE, people.version), resolution.log_files)
    cache.put(_as_journalled(graph, EVENTS), resolution.events_state)
    cache.save()
    manifest.people_edits = version_of(stewards_say(journal))
    logins = {uid.removeprefix("person:"): name.lower() for uid, name in people.merged.items()}
    if logins != manifest.logins:
        manifest.logins = logins
        keep_common(store, manifest)
    manifest.resolved_at = graph.journal.position
    store.commit(manifest)
    return changed


def _record(
    graph: ContextGraph, origin: str, old: pl.DataFrame, new: pl.DataFrame, provenance: Provenance
) -> int:
    if len(changes := differences(old, new)):
        graph.record(origin, changes, provenance)
    return len(changes)


def finish_pending_load(graph: ContextGraph) -> None:
    """Waits for an ingest that is under way, and finishes one that was cut short."""
    if _is_pending(Store(graph.home).manifest(), graph):
        resolve_sources(graph, Provenance("finished an interrupted load"))
    graph.catch_up()


def current_catalogue(graph: ContextGraph) -> Catalogue:
    with graph.home.lock("writer"):
        store = Store(graph.home)
        manifest = reparsed(store)
        return Resolution(store, manifest, ResolutionCache(store, manifest)).catalogue


def _is_pending(manifest: Manifest, graph: ContextGraph) -> bool:
    if manifest.resolved_at is None or manifest.resolved_at > graph.journal.position or manifest.is_outdated:
        return True
    edit = graph.journal.latest().get(STEWARDS)
    is_edited = edit is not None and edit.position > manifest.resolved_at
    return is_edited and version_of(stewards_say(Journal(graph.home))) != manifest.people_edits


def _follow_merges(graph: ContextGraph, people: People, provenance: Provenance) -> int:
    """Moves what stewards said of a login to the person whom a people file gives it."""
    if not people.merged:
        return 0
    said = graph.facts(STEWARDS)
    if len(changes := differences(said, with_people_merged(said, people.merged))):
        named = people.merged.keys() & {*said["uid"], *said["target"]}
        moved = json.dumps({uid: node_uid("Person", people.merged[uid]) for uid in sorted(named)})
        reason = f"followed a login to its person ({provenance.reason})"
        graph.record(STEWARDS, changes, Provenance(reason, provenance.actor, {"moved": moved}))
    return len(changes)


def _as_journalled(graph: ContextGraph, origin: str, *more: str) -> tuple[str, ...]:
    """Which files the journal holds is cached only for as long as their last change set is the same."""
    latest = graph.journal.latest().get(origin)
    return origin, latest.id if latest else "", *more


def _assets_in(facts: Iterable[pl.DataFrame]) -> set[str]:
    is_asset = IS_NODE & (pl.col("key") == "") & pl.col("label").is_in(["Table", "Column"])
    return {uid for frame in facts for uid in frame.filter(is_asset)["uid"]}


def _following(
    journal: Journal, before: set[str], after: set[str], names: Names
) -> Iterator[tuple[str, pl.DataFrame, dict[str, str]]]:
    """Moves stewards' edits to a table's new name, as when `orders` turns out to be `sales.orders`.

    Yields each stewards' origin, the changes that move its facts off the assets that go, and where to.
    """
    if not (gone := before - after):
        return
    said = journal.asserted(pl.col("origin").str.starts_with("steward:"))
    arrived = [TableName.from_uid(uid) for uid in after - before if uid.startswith("table:")]
    successors = ((uid, _successor(uid, arrived, names)) for uid in gone & {*said["uid"], *said["target"]})
    moved = {uid: successor for uid, successor in successors if successor in after}
    if not moved:
        return
    is_moved = pl.col("uid").is_in(list(moved)) | pl.col("target").is_in(list(moved))
    # Stewards overrule each other in time, so they move in the order in which they spoke.
    origins = said.filter(is_moved).group_by("origin").agg(pl.col("position").max()).sort("position")
    for origin in origins["origin"]:
        facts = said.filter(pl.col("origin") == origin).sort("position")
        renamed = merged(facts.with_columns(pl.col("uid", "target").replace(moved)))
        yield origin, differences(facts, renamed), moved


def _successor(uid: str, arrived: list[TableName], names: Names) -> str:
    """The fuller name that a catalogue brought, or the shorter one that is left when it is forgotten."""
    if (resolved := names.uid(uid)) != uid:
        return resolved
    column = ColumnName.from_uid(uid) if uid.startswith("column:") else None
    table = column.table if column else TableName.from_uid(uid)
    keys = list(map(loosely, table.keys))
    shorter = [other for other in arrived if list(map(loosely, other.keys)) == keys[-len(other.keys) :]]
    if len(shorter) != 1:
        return uid
    return names.column(column, shorter[0]).uid if column else shorter[0].uid
