"""Builds the catalogue from all sources, and the facts of each origin under its names."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple
from datetime import date
from functools import cached_property, partial
from typing import Any

import polars as pl

from governance_assets.graph.facts import merged
from governance_assets.graph.journal import Journal
from governance_assets.graph.writer import Progress
from governance_assets.ingest.resolution.assets import STAR_COPY, AssetFacts
from governance_assets.ingest.resolution.cache import ResolutionCache
from governance_assets.ingest.resolution.governed_names import with_governed_names
from governance_assets.ingest.resolution.grants import logged_grants, with_grantees
from governance_assets.ingest.resolution.issued_facts import PERIOD_SIZE, consumer_facts, issued_facts
from governance_assets.ingest.resolution.job_facts import job_facts
from governance_assets.ingest.resolution.learned_columns import ColumnLearner
from governance_assets.ingest.resolution.lifecycle import Lifecycle, annotate_shards
from governance_assets.ingest.resolution.log import Log, days_changed_by
from governance_assets.ingest.resolution.origins import imported_catalogues
from governance_assets.ingest.resolution.people import People
from governance_assets.ingest.resolution.run_facts import run_facts, runs_named_in
from governance_assets.ingest.resolution.runs import Runs, typical_runs
from governance_assets.ingest.resolution.source_facts import (
    Names,
    SourceRecords,
    source_facts,
)
from governance_assets.ingest.resolution.star_copies import follow_star_copies
from governance_assets.ingest.resolution.usage_facts import usage_facts
from governance_assets.ingest.store import source_store
from governance_assets.ingest.store.source_store import EXECUTIONS, RECORDS, Manifest, Store
from governance_assets.ingest.store.suppression import Erased
from governance_assets.sql.catalogue import NOWHERE, Catalogue, Context
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.parse import Parsed

USAGE, EVENTS, MENTIONS = "usage:logs", "usage:events", "usage:mentions"
INFERRED = "usage:inferred"
"""What follows only from several statements together."""


class Resolution:
    """Use it under the writer's lock."""

    def __init__(self, store: Store, manifest: Manifest, cache: ResolutionCache) -> None:
        self._store, self._cache, self._erased = store, cache, Erased(store.home, manifest)
        self._sources = sources = dict(sorted(manifest.sources.items()))
        self.log_files = [file for source in sources.values() for file in source.executions]
        self._event_files = [file for source in sources.values() for file in source.lineage]
        self._written = {
            name: SourceRecords(store.scan(s.records, RECORDS).collect())
            for name, s in sources.items()
            if s.records
        }
        self.log = Log(store.executions(sources.values()), store.statements(sources.values()))
        self._in_events = cache.value((EVENTS, "names", self._event_files), self._names_in_events)
        written = self._written.values()
        definitions = [definition for one in written for definition in one.definitions]
        used = [
            *self.log.names(),
            *((_name(name), Context(*context)) for name, context in self._in_events["used"]),
            *((name, definition.context) for definition in definitions for name in definition.parsed.tables),
            *((name, NOWHERE) for one in written for name in one.tables.values() if name not in one.listed),
        ]
        listed = _listed([*written, *imported_catalogues(Journal(store.home))])
        self._written_names = {*listed, *(context.qualify(name) for name, context in used)}
        self.catalogue = catalogue = Catalogue(listed, used, logical=True)
        for one in written:
            for table, columns in one.documented.items():
                catalogue.document(catalogue.table(table), columns)
        for name, fields in self._in_events["fields"]:
            table = catalogue.table(_name(name))
            catalogue.document(table, map(table.column, fields))
        self._lifecycle = Lifecycle(self.log, catalogue)
        self._learner = ColumnLearner(catalogue)
        for parsed, context, filled in self._in_events["makers"]:
            self._learner.add_reported(Parsed.from_json(parsed), Context(*context), filled and _name(filled))
        self._in_sessions = self._learner.add_log(self.log)
        self._usages = self._learner.add_definitions(definitions)
        self._learner.learn()
        self._terms = sorted({uid for one in written for uid in one.uids_of("Term")})
        self.names = Names(self.catalogue, set(self._terms))

    def people(self, by_stewards: pl.DataFrame) -> People:
        return People([*(one.facts for one in self._written.values()), by_stewards], self.log.executions)

    def days_changed_since(self, files: Collection[str] | None) -> list[date] | None:
        """The days whose executions can differ from those in these files. None stands for all days."""
        if files is None or not set(files) <= set(self.log_files):
            return None
        new = self._store.scan((file for file in self.log_files if file not in files), EXECUTIONS)
        if new.select(pl.len()).collect().item() > 2 * PERIOD_SIZE:
            return None
        return days_changed_by(new, self._store.executions(self._sources.values()))

    @cached_property
    def events_state(self) -> dict[str, Any]:
        """All that the facts of runs depend on: the files, and the table at each address, if it is one."""
        tables = {
            address: name and self.catalogue.table(_name(name)).uid
            for address, name in self._in_events["addresses"].items()
        }
        return {"files": self._event_files, "tables": tables}

    def runs_changed_since(self, state: Mapping[str, Any] | None) -> list[str] | None:
        """The runs whose facts can differ from those of an earlier `events_state`. None stands for all."""
        if state is None or not set(state["files"]) <= set(self._event_files):
            return None
        if any(self.events_state["tables"].get(at, uid) != uid for at, uid in state["tables"].items()):
            return None
        new = [file for file in self._event_files if file not in state["files"]]
        return runs_named_in(self._store.scan(new, source_store.EVENTS))

    def facts(
        self, people: People, days: list[date], runs: list[str] | None, progress: Progress
    ) -> dict[str, pl.DataFrame]:
        """By origin. Of the logs' ISSUED edges, only those on these days, and of the runs only these."""
        facts = {}
        for name, written in self._written.items():
            progress(f"Resolving {name}", 0, 0)
            # A view that reads itself was resolved before the catalogue had its columns.
            views = [self._usages[id(definition)] for definition in written.definitions]
            inputs = (
                name,
                self._sources[name].records,
                views,
                self._terms,
                self._versions(written.last_parts),
            )
            work = partial(source_facts, written, self._usages, self.catalogue, self.names)
            facts[f"source:{name}"] = self._cache.one(inputs, work)
        queries = usage_facts(self.log, self._in_sessions, self.catalogue, self._cache, progress)
        facts[USAGE] = pl.concat([queries, consumer_facts(self.log, queries), people.of_logs()])
        inputs_of_events = (EVENTS, self._event_files, self._versions(self._in_events["last_parts"]))
        facts[EVENTS] = self._cache.one(inputs_of_events, lambda: job_facts(self._runs, self.catalogue))
        if mentions := [one.mentions for one in self._written.values()]:
            facts[MENTIONS] = merged(pl.concat(mentions))
        inferred = AssetFacts(self.catalogue)
        self._learner.assert_columns(inferred)
        self._lifecycle.annotate(inferred)
        annotate_shards(inferred, self._written_names)
        follow_star_copies(inferred, [*facts.values(), inferred.frame()])
        facts = {origin: frame.filter(pl.col("label") != STAR_COPY) for origin, frame in facts.items()}
        granted = logged_grants(self.log, self.names, self._erased)
        facts = with_grantees(facts | {INFERRED: pl.concat([inferred.frame(), granted])}, people.merged)
        facts = with_governed_names(facts, Journal(self._store.home))
        facts = {origin: people.resolved(frame) for origin, frame in facts.items()}
        facts[USAGE] = pl.concat([facts[USAGE], issued_facts(self.log, people, days)])
        if runs != []:
            events = self._store.lineage(self._sources.values())
            facts[EVENTS] = pl.concat([facts[EVENTS], run_facts(events, self.events_state["tables"], runs)])
        return facts | {INFERRED: pl.concat([facts[INFERRED], people.inferred()])}

    def _versions(self, last_parts: Iterable[str]) -> list[str]:
        return [self.catalogue.version(part) for part in sorted(last_parts)]

    @cached_property
    def _runs(self) -> Runs:
        return typical_runs(self._store.lineage(self._sources.values()))

    def _names_in_events(self) -> dict[str, Any]:
        used = {(astuple(name), astuple(context)) for name, context in self._runs.names()}
        runs = self._runs
        addresses = {at for history in runs.histories for event in history.events for at in event.datasets}
        return {
            "addresses": {
                at: astuple(runs.tables[at]) if at in runs.tables else None for at in sorted(addresses)
            },
            "used": sorted(used),
            "last_parts": sorted(runs.last_parts()),
            "makers": [
                (parsed, context, table and astuple(table)) for parsed, context, table in runs.makers()
            ],
            "fields": [
                (astuple(runs.tables[at]), runs.fields[at])
                for at in sorted(runs.tables)
                if runs.fields.get(at)
            ],
        }


def _name(stored: Sequence[Sequence[str]]) -> TableName:
    return TableName(*map(tuple, stored))


def _listed(sources: Iterable[SourceRecords]) -> dict[TableName, list[ColumnName]]:
    listed: dict[TableName, list[ColumnName]] = {}
    for source in sources:
        for table, columns in source.listed.items():
            listed.setdefault(table, []).extend(columns)
    return listed
