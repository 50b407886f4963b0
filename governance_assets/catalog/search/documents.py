"""What search knows of each asset: its own values, and those of what it is linked to."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

import polars as pl

from governance_assets.catalog.search.trust import Reason, trust
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.rules.ownership import owners_by_asset
from governance_assets.graph.rules.policy_coverage import PolicyCoverage
from governance_assets.graph.schema import DESCRIBING, EdgeType

_UNSEARCHED = {"Query", "Login", "Pattern", "Recommendation", "Measurement", "ExternalNode"}

Entry = tuple[str, str, str]
"""A field, a value, and what it came through if it is not the asset's own."""


@dataclass(frozen=True)
class Document:
    uid: str
    label: str
    name: str
    table: str
    """For a column, its table's uid."""
    entries: list[Entry]
    """The first is its own name, unqualified."""
    of_columns: list[Entry]
    trust: list[Reason]


def all_documents(model: ReadModel) -> tuple[int, Iterator[Document]]:
    """How many there are, and each in turn."""
    labels = set(model.labels) - _UNSEARCHED
    model.load(*labels, *DESCRIBING)
    return len(uids := model.labelled(*labels)), map(_Documents(model).of, uids)


def changed_documents(model: ReadModel, after: int) -> tuple[list[str], Iterator[Document]]:
    """The uids whose documents may differ since a position, and the documents of those that remain."""
    label, is_node = pl.col("label"), pl.col("is_node")
    counts = pl.when(is_node).then(~label.is_in(_UNSEARCHED)).otherwise(label.is_in(DESCRIBING))
    changes = model.changes(after).table.filter(counts).collect()
    if changes.is_empty():
        return [], iter(())
    stale = model.dependants(changes)
    near = model.about(stale)
    remaining = set(near.labelled(*(set(near.labels) - _UNSEARCHED)))
    return stale, map(_Documents(near).of, filter(remaining.__contains__, stale))


def _texts(value: Any) -> list[str]:
    match value:
        case str():
            return [value] if value else []
        case list():
            return [text for item in value for text in _texts(item)]
        case date():
            return [value.isoformat()]
    return [json.dumps(value)]


class _Documents:
    def __init__(self, model: ReadModel) -> None:
        self._model, self._name = model, cache(model.short_name)
        self._coverage, self._owners = PolicyCoverage(model), owners_by_asset(model)
        self._table_trust = cache(lambda table: self._trust(table, "Its table"))
        inherited = model.edges("TAGGED").filter(prop("inherited") == "true")
        self._whence = {
            (asset, tag): f"inherited from {source}"
            for asset, tag, source in inherited.select("source", "target", prop("inherited_from")).iter_rows()
            if source
        }

    def _names(self, uid: str, type: EdgeType) -> list[str]:
        return [self._name(other) for other in self._model.targets(uid, type)]

    def of(self, uid: str) -> Document:
        model = self._model
        label, values, name = model.label(uid), model.properties(uid), model.name(uid)
        table = next(iter(model.targets(uid, "PART_OF")), "") if label == "Column" else ""
        short = {"Table": name.rpartition(".")[2], "File": name.rstrip("/").rpartition("/")[2]}
        entries = [("name", short.get(label) or self._name(uid), ""), ("kind", label.lower(), "")]
        entries += [("path", name, "")] * (name != entries[0][1])
        entries += [("table", self._name(table or uid), "")] * bool(table or label == "Table")
        entries += [
            (key.lower(), text, "")
            for key, value in values.items()
            if key not in ("name", "qualified_name")
            for text in _texts(value)
        ]
        entries += self._meanings(uid)
        entries += [("owner", owner, "") for owner in self._owner_names(uid)]
        entries += [("member_of", group, "") for group in self._names(uid, "MEMBER_OF")]
        # An asset is found under a rule and under its policy, and so is the rule itself.
        over = self._coverage.of(uid)
        policies = {*over, *self._coverage.implemented(over), *model.targets(uid, "IMPLEMENTS")}
        entries += [("policy", policy, "") for policy in sorted(map(self._name, policies))]
        if label not in ("Table", "Column"):
            entries += [("part_of", whole, "") for whole in self._names(uid, "PART_OF")]
        columns = [part for part in model.sources(uid, "PART_OF") if model.label(part) == "Column"]
        of_columns = [entry for column in columns for entry in self._in_brief(column)]
        inherited = self._table_trust(table) if table else {}
        reasons = {key: one for key, one in inherited.items() if key != "described"} | self._trust(uid, "It")
        return Document(uid, label, name, table, entries, of_columns, list(reasons.values()))

    def _meanings(self, uid: str) -> list[Entry]:
        # A term's tags come by propagation alone, which knows what stewards refused and what does not flow.
        entries = [
            ("tag", self._name(tag), self._whence.get((uid, tag), ""))
            for tag in self._model.targets(uid, "TAGGED")
        ]
        for term in self._model.sources(uid, "ASSIGNED_TO"):
            name = self._name(term)
            entries.append(("term", name, ""))
            synonyms = _texts(self._model.properties(term).get("synonyms", []))
            entries += [("term", synonym, f"as a synonym of {name}") for synonym in synonyms]
        return entries

    def _in_brief(self, column: str) -> list[Entry]:
        described = [
            ("description", text, "")
            for text in _texts(self._model.properties(column).get("description", ""))
        ]
        return [("name", self._name(column), ""), *described, *self._meanings(column)]

    def _owner_names(self, uid: str) -> list[str]:
        return [self._name(owner) for owner in self._owners.get(uid, ())]

    def _trust(self, uid: str, subject: str) -> dict[str, Reason]:
        over = self._coverage.governed_tables.get(uid) or self._coverage.of(uid)
        policies = sorted(map(self._name, self._coverage.implemented(over)))
        tags, values = self._names(uid, "TAGGED"), self._model.properties(uid)
        return trust(subject, values, tags, self._owner_names(uid), policies)
