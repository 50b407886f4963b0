"""Takes a dataset through its zones: it is assessed, improved, assessed again and promoted."""

from collections import Counter
from dataclasses import replace

import polars as pl

from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import FACTS, IDENTITY, Facts, digest
from governance_assets.ingest.datasets import quoted
from governance_assets.quality.assessment import ALL, Assessment, assess
from governance_assets.quality.config import Context, Quality
from governance_assets.quality.lake import Lake, LakeDataset
from governance_assets.quality.masking import exposed, masked
from governance_assets.quality.measurements import (
    IN_ZONE,
    MEASURES,
    Series,
    earlier_of,
    record_scores,
    superseded,
)
from governance_assets.quality.placement import place_source, record_lake, stored_uid
from governance_assets.quality.report import Report, Step
from governance_assets.quality.rows import FILE, ROW, Rows
from governance_assets.quality.source import OpenedSource
from governance_assets.quality.zones import ZONES, Zone, zone_of_improved


class ZonePromotion:
    def __init__(
        self,
        graph: ContextGraph,
        quality: Quality,
        context: str,
        opened: OpenedSource,
        stored: LakeDataset | None,
    ) -> None:
        """`context` names the measurements. `stored` is where the rows were, if in the lake."""
        self._graph, self._quality, self._context = graph, quality, context
        self._lake, self._facts = Lake(graph.home), Facts()
        self._rows, self._inputs, self._rejects = opened.rows, opened.table.files, opened.table.rejects
        self._fingerprints: dict[str, str] = {}
        self._earlier = earlier_of(graph.model(), context)
        self._masks = quality.mask
        self._files: list[str] = []
        if stored:
            self._dataset = stored_uid(stored)
        else:
            self._dataset, self._files = place_source(
                self._facts, graph.model(), opened, quality.dataset.table, quality.zone
            )
        self.report = Report(self._inputs)
        if self._rejects:
            first = self._rejects[0]
            self.report.notes.append(
                f"Lines that cannot be read satisfy nothing: {len(self._rejects):,}, "
                f"such as {first.file}, line {first.line}: {first.reason}."
            )

    def run(self, name: str) -> None:
        """What it writes to the lake goes by `name`."""
        quality = self._quality
        # A mask that names no column is a mistake even if nothing comes to be written.
        masked(replace(self._rows, whole=f"(FROM {self._rows.whole} LIMIT 0)"), quality.mask, "")
        if quality.requirements:
            step = self._step(quality, zone_of_improved(quality.zone) if quality.improve else None, name)
            if quality.zone == "landing" and quality.promote and not step.after[ALL].passed:
                step.failure = step.failure or _failure(step, "leave landing")
            if step.failure and quality.promote:
                self.report.blocked = True
                return
        for context in quality.promote:
            if self._step(context, context.zone, name).failure:
                self.report.blocked = True
                return

    def _step(self, context: Context, target: Zone | None, name: str) -> Step:
        series = self._series(self._dataset, context.zone, self._rows)
        arrived = self._rows.count() + len(self._rejects)
        rows = replace(self._rows, arrived=arrived, earlier=series.sizes)
        unreadable = Counter(self._inputs.index(one.file) for one in self._rejects)
        found = assess(rows, context.titled, series.percents, unreadable)
        self.report.steps.append(step := Step(context.zone, found.measures, found.measures))
        if context.requirements:
            series.add(self._facts, found.measures)
            for number, measure in found.measures[ALL].files.items() if self._files else ():
                verdict = replace(measure, passed=measure.passed or found.measures[ALL].passed)
                self._series(self._files[number], context.zone, rows).add(self._facts, {ALL: verdict})
        if target is None:
            return step
        if context.improve and not found.measures[ALL].satisfied:
            step.failure = f"No rows can meet all the requirements in {context.zone}, so nothing was written."
            return step
        if context.improve:
            step.after = assess(found.kept, context.titled).measures
        if step.after[ALL].passed:
            self._store(step, context, self._target(target, name), found)
        else:
            step.failure = _failure(step, f"enter {target}")
        return step

    def _target(self, zone: Zone, name: str) -> LakeDataset:
        stored = self._lake.at(zone, name)
        is_input = any(file.resolve().parent == stored.folder.resolve() for file in self._inputs)
        return self._lake.at(zone, f"{name}_improved") if is_input else stored

    def _store(self, step: Step, context: Context, stored: LakeDataset, found: Assessment) -> None:
        whole = masked(self._rows, self._masks, self._lake.secret)
        arrives = self._dataset.startswith("table:")
        if arrives and (bare := exposed(self._graph.model(), self._dataset, self._rows, self._masks)):
            self.report.notes.append(
                f"{stored} holds sensitive columns unmasked: {', '.join(bare)}. To keep their values out of "
                f"the lake, run `governance forget {stored}`, and `mask` them in the landing zone."
            )
        kept = (
            whole.among(whole.table(f"SELECT {ROW} FROM {found.kept.relation}")) if context.improve else whole
        )
        is_cut = kept.count() < step.before[ALL].rows
        step.stored, step.output = str(stored), self._lake.store(stored, kept, self._fingerprint(kept))
        if is_cut:
            reasons = found.reasons if context.improve else f"(FROM {found.reasons} LIMIT 0)"
            version = digest(self._fingerprint(whole), context.model_dump_json(), step.output.name)
            step.removed = self._lake.store_removed(stored, whole, self._removed(whole, reasons), version)
        done = [f"{mask} {column}" for column, mask in self._masks.items()]
        done += [f"keep the rows that satisfy {', '.join(context.titled)}"] * is_cut * context.improve
        uid = stored_uid(stored)
        self._facts.edge(
            uid, "DERIVED_FROM", self._dataset, expression="; ".join(done) or "copy", promotion=True
        )
        if context.requirements:
            self._series(uid, context.zone, kept).add(self._facts, step.after)
        self._dataset, self._rows, self._masks, self._rejects = uid, kept, {}, []
        if is_cut:
            # What is left of a file no longer speaks for it.
            self._files = []

    def _removed(self, rows: Rows, reasons: str) -> str:
        paths = [str(file) for file in self._inputs]
        lines = [(str(one.file), f"line {one.line}: {one.reason}") for one in self._rejects]
        frames = {
            "paths": pl.DataFrame({"removed_from": paths}, {"removed_from": pl.String}).with_row_index(FILE),
            "lines": pl.DataFrame(
                lines, dict.fromkeys(("removed_from", "removed_for"), pl.String), orient="row"
            ),
        }
        for name, frame in frames.items():
            rows.connection.register(name, frame.to_arrow())
        own = ", ".join(f"r.{quoted(name)}" for name in rows.columns)
        return f"""
            (SELECT {own}, why.reason AS removed_for, paths.removed_from FROM {rows.relation} r
             JOIN {reasons} why USING ({ROW}) LEFT JOIN paths USING ({FILE}) ORDER BY {ROW})
            UNION ALL BY NAME FROM lines"""

    def _series(self, dataset: str, zone: Zone, rows: Rows) -> Series:
        known = self._earlier.get((dataset, zone), [])
        return Series(known, self._context, dataset, zone, rows.day, self._fingerprint(rows))

    def _fingerprint(self, rows: Rows) -> str:
        if rows.relation not in self._fingerprints:
            self._fingerprints[rows.relation] = self._lake.fingerprint(rows)
        return self._fingerprints[rows.relation]

    def record(self, provenance: Provenance, *, whole: bool) -> None:
        """Adds to the earlier facts. A `whole` run also outdates the measurements of any other zone."""
        origin, new = f"spec:{self._context}", self._facts.frame()
        with self._graph.writing():
            had = self._graph.facts(origin).select(*FACTS)
            zones = list(ZONES) if whole else [step.zone for step in self.report.steps]
            measured = new.filter(pl.col("label") == MEASURES)["target"].to_list()
            placed = new.filter(pl.col("label") == IN_ZONE)["uid"].to_list()
            old = superseded(had, measured, zones).filter(
                ~((pl.col("label") == IN_ZONE) & pl.col("uid").is_in(placed))
            )
            changes = differences(had, pl.concat([old, new]).unique(IDENTITY, keep="last"))
            self.report.written = record_lake(self._graph, provenance) + len(changes)
            if len(changes):
                self._graph.record(origin, changes, provenance)
            self.report.written += record_scores(self._graph, provenance)


def _failure(step: Step, way: str) -> str:
    failed = [f"{title} measures {one.percent:g}%" for title, one in step.after.items() if not one.passed]
    return f"It cannot {way}: {', '.join(failed[:-1])}. Fix the data, or improve it."
