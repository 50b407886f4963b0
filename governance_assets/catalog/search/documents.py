"""What search knows of each asset: its own values, and those of what it is linked to."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from governance_assets.catalog.search.trust import Reason, trust
from governance_assets.graph.facts import IS_NODE
from governance_assets.graph.journal import Journal
from governance_assets.graph.projection import current

_UNSEARCHED = ["Query", "Pattern", "Recommendation", "Measurement"]
_OUTWARD, _INWARD = ["TAGGED", "OWNED_BY", "PART_OF", "IMPLEMENTS", "MEMBER_OF"], ["ASSIGNED_TO", "GOVERNS"]
_IS_SEARCHED = IS_NODE & ~pl.col("label").is_in(_UNSEARCHED)
_IS_LINK = ~IS_NODE & pl.col("label").is_in(_OUTWARD + _INWARD)
# The end of a link whose document tells of it, and the other end.
_ASSET = pl.when(pl.col("label").is_in(_INWARD)).then("target").otherwise("uid")
_OTHER = pl.when(pl.col("label").is_in(_INWARD)).then("uid").otherwise("target")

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


def all_documents(journal: Journal, at: int) -> tuple[int, Iterator[Document]]:
    """How many there are, and each in turn."""
    graph = _Graph(current(journal, _IS_SEARCHED | _IS_LINK, at))
    return len(graph.labels), map(graph.document, graph.labels)


def changed_documents(journal: Journal, after: int, at: int) -> tuple[list[str], Iterator[Document]]:
    """The uids whose documents may differ between two positions, and the documents of those that remain."""
    changes = journal.changes(after, at).filter(_IS_SEARCHED | _IS_LINK).collect()
    if changes.is_empty():
        return [], iter(())
    needs = _needs(journal.asserted(_IS_LINK, at))
    touched = pl.concat([changes.filter(IS_NODE)["uid"], _needs(changes.filter(~IS_NODE))["asset"]])
    stale = _reach(touched, needs, "other", "asset")
    needed = _reach(stale, needs, "asset", "other").implode()
    graph = _Graph(current(journal, (_IS_SEARCHED | _IS_LINK) & _ASSET.is_in(needed), at))
    return stale.to_list(), (graph.document(uid) for uid in stale if uid in graph.labels)


def _needs(links: pl.DataFrame) -> pl.DataFrame:
    """Which node each document draws on. A table and its columns draw on each other."""
    columns = links.filter(pl.col("label") == "PART_OF", pl.col("uid").str.starts_with("column:"))
    return pl.concat([links.select(asset=_ASSET, other=_OTHER), columns.select(asset="target", other="uid")])


def _reach(start: pl.Series, pairs: pl.DataFrame, source: str, target: str) -> pl.Series:
    found = new = start.unique()
    while len(new):
        step = pairs.filter(pl.col(source).is_in(new.implode()))[target].unique()
        new = step.filter(~step.is_in(found.implode()))
        found = pl.concat([found, new])
    return found


def _texts(value: Any) -> list[str]:
    match value:
        case str():
            return [value] if value else []
        case list():
            return [text for item in value for text in _texts(item)]
        case dict():
            return _texts(list(value.values()))
    return [json.dumps(value)]


class _Graph:
    def __init__(self, elements: pl.DataFrame) -> None:
        nodes = elements.filter(IS_NODE, ~pl.col("label").is_in(_UNSEARCHED))
        self.labels: dict[str, str] = dict(nodes.select("uid", "label").iter_rows())
        self._values = {uid: json.loads(text) for uid, text in nodes.select("uid", "properties").iter_rows()}
        self._links: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._columns: dict[str, list[str]] = defaultdict(list)
        tagged = elements.filter(pl.col("label") == "TAGGED").select("uid", "target", "properties")
        self._whence = {
            (asset, tag): f"inherited from {said['inherited_from']}"
            for asset, tag, text in tagged.iter_rows()
            if (said := json.loads(text)).get("inherited") and "inherited_from" in said
        }
        links = elements.filter(~IS_NODE).select("label", asset=_ASSET, other=_OTHER).unique()
        for type, asset, other in links.sort("asset", "other").iter_rows():
            if asset in self.labels and other in self.labels:
                self._links[asset, type].append(other)
                if type == "PART_OF" and self.labels[asset] == "Column":
                    self._columns[other].append(asset)

    def _name(self, uid: str) -> str:
        return str(self._values[uid].get("name", uid))

    def _linked(self, uid: str, type: str) -> list[str]:
        return self._links.get((uid, type), [])

    def _names(self, uid: str, type: str) -> list[str]:
        return [self._name(other) for other in self._linked(uid, type)]

    def document(self, uid: str) -> Document:
        label, values = self.labels[uid], self._values[uid]
        name = str(values.get("qualified_name") or self._name(uid))
        table = next(iter(self._linked(uid, "PART_OF")), "") if label == "Column" else ""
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
        entries += [("owner", owner, "") for owner in self._names(uid, "OWNED_BY")]
        entries += [("member_of", group, "") for group in self._names(uid, "MEMBER_OF")]
        entries += [("policy", policy, "") for policy in self._policies(uid)]
        if label not in ("Table", "Column"):
            entries += [("part_of", whole, "") for whole in self._names(uid, "PART_OF")]
        of_columns = [entry for column in self._columns.get(uid, ()) for entry in self._in_brief(column)]
        return Document(uid, label, name, table, entries, of_columns, self._trust(uid, table))

    def _meanings(self, uid: str) -> list[Entry]:
        # A term's tags come by propagation alone, which knows what stewards refused and what does not flow.
        entries = [
            ("tag", self._name(tag), self._whence.get((uid, tag), "")) for tag in self._linked(uid, "TAGGED")
        ]
        for term in self._linked(uid, "ASSIGNED_TO"):
            name = self._name(term)
            entries.append(("term", name, ""))
            synonyms = _texts(self._values[term].get("synonyms", []))
            entries += [("term", synonym, f"as a synonym of {name}") for synonym in synonyms]
        return entries

    def _in_brief(self, column: str) -> list[Entry]:
        described = [
            ("description", text, "") for text in _texts(self._values[column].get("description", ""))
        ]
        return [("name", self._name(column), ""), *described, *self._meanings(column)]

    def _policies(self, uid: str) -> list[str]:
        """A rule stands for its policy, and what governs a term governs its assets."""
        direct = [
            one for node in (uid, *self._linked(uid, "ASSIGNED_TO")) for one in self._linked(node, "GOVERNS")
        ]
        names = [name for one in direct for name in self._names(one, "IMPLEMENTS") or [self._name(one)]]
        return sorted({*names, *self._names(uid, "IMPLEMENTS")})

    def _trust(self, uid: str, table: str) -> list[Reason]:
        def of(node: str, subject: str) -> dict[str, Reason]:
            policies = self._policies(node) if self.labels[node] != "Rule" else []
            tags, owners = self._names(node, "TAGGED"), self._names(node, "OWNED_BY")
            return trust(subject, self._values[node], tags, owners, policies)

        inherited = of(table, "Its table") if table else {}
        inherited.pop("described", None)
        return list((inherited | of(uid, "It")).values())
