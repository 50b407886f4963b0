"""Measurements in the graph: what a run adds, and what later runs, search and people read of them."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from typing import Any

import polars as pl

from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import IS_NODE, Facts, decode, digest, encode, node_uid
from governance_assets.graph.model import ReadModel, prop
from governance_assets.quality.assessment import ALL, Measure
from governance_assets.quality.zones import ZONES

LABEL, MEASURES, IN_ZONE = "Measurement", "MEASURES", "IN_ZONE"
_SCORES = "quality:scores"
_IS_MEASUREMENT = IS_NODE & (pl.col("label") == LABEL)

Measurement = dict[str, Any]


def _measurements(model: ReadModel, where: pl.Expr) -> list[Measurement]:
    """The newest first."""
    rows = model.nodes("Measurement").sort("uid").filter(where)
    found = [decode(text) for text in rows["properties"]]
    return sorted(found, key=lambda one: (-one["number"], one["position"]))


def _has(name: str, *values: str) -> pl.Expr:
    return prop(name).is_in(values)


def earlier_of(model: ReadModel, context: str) -> dict[tuple[str, str], list[Measurement]]:
    """A context's measurements, by dataset and zone."""
    found = defaultdict(list)
    for one in _measurements(model, _has("context", context)):
        found[one["dataset"], one["zone"]].append(one)
    return found


class Series:
    """One context's measurements of one dataset. The same rows on the same day are measured once."""

    def __init__(
        self, known: list[Measurement], context: str, dataset: str, zone: str, day: date, rows: str
    ) -> None:
        """`known` is the series so far, and `rows` the fingerprint of the rows."""
        self._shared = {"context": context, "dataset": dataset, "zone": zone}
        is_again = bool(known) and (known[0]["day"], known[0]["fingerprint"]) == (day, rows)
        self._when = {"number": (known[0]["number"] if known else 0) + (not is_again), "day": day}
        self._fingerprint = rows
        earlier = [one for one in known if one["number"] != self._when["number"]]
        self.sizes = [one["rows"] for one in earlier if one["requirement"] == ALL]
        self.percents: dict[str, list[float]] = defaultdict(list)
        for one in earlier:
            self.percents[one["requirement"]].append(one["percent"])

    def add(self, facts: Facts, measures: dict[str, Measure]) -> None:
        for position, (title, measure) in enumerate(measures.items(), 1):
            uid = facts.node(
                LABEL,
                node_uid(LABEL, digest(*self._shared.values(), self._when["number"], title)),
                name=f"{title} in {self._shared['zone']} on {self._when['day']}",
                requirement=title,
                position=position,
                percent=measure.percent,
                rows=measure.rows,
                satisfied=measure.satisfied,
                passed=measure.passed,
                remark=measure.remark,
                fingerprint=self._fingerprint,
                latest=True,
                **self._shared,
                **self._when,
            )
            facts.edge(uid, MEASURES, self._shared["dataset"])


def superseded(old: pl.DataFrame, datasets: Collection[str], zones: Collection[str]) -> pl.DataFrame:
    """An origin's facts, in which no measurement of these datasets in these zones is the latest."""
    is_over = _IS_MEASUREMENT & _has("dataset", *datasets) & _has("zone", *zones) & _has("latest", "true")
    over = old.filter(is_over.fill_null(False))
    texts = [encode(decode(text) | {"latest": False}) for text in over["properties"]]
    return pl.concat(
        [
            old.filter(~is_over.fill_null(False)),
            over.with_columns(properties=pl.Series(texts, dtype=pl.String)),
        ]
    )


def record_scores(graph: ContextGraph, provenance: Provenance) -> int:
    """Gives each dataset its lowest measure in any context as `quality`. Returns how many facts changed."""
    latest: dict[str, list[Measurement]] = defaultdict(list)
    for one in _measurements(graph.model(), _has("latest", "true")):
        latest[one["dataset"]].append(one)
    facts = Facts()
    for dataset, found in latest.items():
        lowest = min(one["percent"] for one in found if one["requirement"] == ALL)
        failed = [one for one in found if not one["passed"]]
        failures = {
            f"{one['requirement']} measures {one['percent']:g}% for {one['context']} in {one['zone']}"
            for one in [one for one in failed if one["requirement"] != ALL] or failed
        }
        facts.annotation(
            dataset.partition(":")[0].capitalize(),
            dataset,
            quality=lowest,
            quality_failures=sorted(failures) or None,
        )
    if len(changes := differences(graph.facts(_SCORES), facts.frame())):
        graph.record(_SCORES, changes, provenance)
    return len(changes)


def quality_by_zone(model: ReadModel, name: str) -> list[dict[str, Any]]:
    """The latest measures of a table or file, and of its copies in the lake, in the order of the zones.

    Each is `{zone, context, dataset, uid, day, rows, percent, passed, requirements, history}`.
    """
    family = {model.names.find(name, ("Table", "File")).uid}
    while (
        new := set(model.edges("DERIVED_FROM", targets=family).filter(prop("promotion") == "true")["source"])
        - family
    ):
        family |= new
    series: dict[tuple[str, str, str], list[Measurement]] = defaultdict(list)
    for one in _measurements(model, _has("dataset", *family)):
        series[one["zone"], one["context"], one["dataset"]].append(one)
    found = []
    for (zone, context, uid), known in series.items():
        latest = [one for one in known if one["latest"]]
        for whole in (one for one in latest if one["requirement"] == ALL):
            found.append(
                {"zone": zone, "context": context, "uid": uid}
                | {"dataset": node.name if (node := model.names.get(uid)) else uid}
                | _picked(whole, "day", "rows", "percent", "passed")
                | {
                    "requirements": [
                        _picked(one, "requirement", "percent", "passed", "remark")
                        for one in latest
                        if one is not whole
                    ],
                    "history": [
                        _picked(one, "day", "percent") for one in known[::-1] if one["requirement"] == ALL
                    ],
                }
            )
    order = {str(zone): place for place, zone in enumerate(ZONES)}
    return sorted(found, key=lambda one: (order[one["zone"]], one["context"], one["percent"], one["uid"]))


def _picked(measurement: Measurement, *keys: str) -> dict[str, Any]:
    return {key: measurement.get(key) for key in keys}
