"""All that is known of an asset, now or earlier, as plain data. It needs no graph server."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from governance_assets.catalog.assets.as_of import end_of_load, position_at
from governance_assets.graph.facts import decode
from governance_assets.graph.model import Node, ReadModel, UnknownName
from governance_assets.graph.model.usage import issued
from governance_assets.graph.rules.column_reads import column_reads
from governance_assets.graph.rules.ownership import ownership
from governance_assets.graph.rules.people import service_account_uids
from governance_assets.graph.rules.policy_coverage import PolicyCoverage
from governance_assets.graph.schema import ACCESSES, EdgeType

_TYPE = pl.col("type")
# Links of these types have a section of their own, or are too many to list.
_SHOWN_OUT = ["TAGGED", "OWNED_BY", "PART_OF", "DERIVED_FROM", "ISSUED", "BLOCKED_FROM", "LINEAGE_GAP"]
_SHOWN_IN = [
    *ACCESSES,
    "ISSUED",
    "ASSIGNED_TO",
    "GOVERNS",
    "PART_OF",
    "DERIVED_FROM",
    "BLOCKED_FROM",
    "LINEAGE_GAP",
]
_MOST_LINKS = 20


def show(model: ReadModel, name: str, as_of: str | None = None) -> dict[str, Any]:
    then = model if as_of is None else model.at(position_at(model, as_of))
    try:
        node = then.names.find(name)
    except UnknownName:
        if as_of is None:
            raise
        # A glossary can speak of an asset a moment before the DDL of the same load lists it.
        if (whole := end_of_load(model, then.position)) > then.position:
            with suppress(UnknownName):
                return _Page(later := model.at(whole), later.names.find(name)).data()
        raise UnknownName(
            f"`{model.names.find(name).name}` was not known at {as_of}. `governance history` says since when."
        ) from None
    return _Page(then, node).data()


def show_linked(model: ReadModel, node: Node) -> dict[str, Any]:
    """For a page: each name of another node comes as a `Ref`, since two nodes may share a name."""
    page = _Page(model, node, linked=True)
    return page.data() | page.editable()


class Ref(NamedTuple):
    name: str
    uid: str


class _Page:
    def __init__(self, model: ReadModel, node: Node, *, linked: bool = False) -> None:
        self._model, self._near, self._node, self._linked = model, model.about([node.uid]), node, linked
        edges = model.edges(sources=[node.uid], targets=[node.uid])
        self._described = self._near.nodes()
        self._names = model.names.of({*edges["source"], *edges["target"], *self._described["uid"]})
        self._edges = edges.with_columns(
            pl.col(end).replace_strict(self._names, return_dtype=pl.String).alias(f"{end}_name")
            for end in ("source", "target")
        ).sort("source_name", "target_name", "key")
        self._out, self._in = self._edges.filter(source=node.uid), self._edges.filter(target=node.uid)

    def data(self) -> dict[str, Any]:
        node, near = self._node, self._near
        properties = decode(self._described.filter(uid=node.uid)["properties"][0])
        tags = self._assigned("TAGGED", "tag")
        refused = [tag for asset, tag in near.denials("TAGGED") if asset == node.uid]
        blocked = self._edges.filter(type="BLOCKED_FROM")["source_name", "target_name", "properties"]
        return {
            "name": node.name,
            "uid": node.uid,
            "kind": node.label.lower(),
            "description": properties.pop("description", None),
            "known_at": near.change_set(near.position).time,
            "properties": {k: v for k, v in properties.items() if k not in ("name", "qualified_name")},
            "tags": tags[node.uid],
            "refused_tags": sorted(uid.removeprefix("tag:") for uid in refused),
            "owners": self._owners(),
            "terms": self._ends("ASSIGNED_TO", outward=False),
            "policies": self._refs(PolicyCoverage(near).of(node.uid)),
            "part_of": self._ends("PART_OF", outward=True),
            **self._parts(tags),
            "upstream": self._ends("DERIVED_FROM", outward=True),
            "downstream": self._ends("DERIVED_FROM", outward=False),
            "blocked": [
                {"from": source, "to": target, "reason": decode(text).get("reason")}
                for target, source, text in blocked.iter_rows()
            ],
            "gaps": sorted({decode(key)["reason"] for key in self._out.filter(type="LINEAGE_GAP")["key"]}),
            "usage": self._usage(),
            "links": self._links(),
        }

    def editable(self) -> dict[str, Any]:
        """Which policies are its own, and who refused a tag, when and why."""
        denials = [
            one for one in self._near.assertions("TAGGED") if one.is_denial and one.uid == self._node.uid
        ]
        tags = self._model.names.of([one.target for one in denials])
        return {
            "own_policies": self._ends("GOVERNS", outward=False),
            "refusals": {
                Ref(tags.get(one.target, one.target.removeprefix("tag:")), one.target): self._near.change_set(
                    one.position
                )
                for one in denials
            },
        }

    def _ref(self, uid: str) -> Any:
        return Ref(self._names[uid], uid) if self._linked else self._names[uid]

    def _refs(self, uids: Iterable[str]) -> list[Any]:
        return sorted(set(map(self._ref, uids)))

    def _ends(self, type: EdgeType, *, outward: bool) -> list[Any]:
        edges = (self._out if outward else self._in).filter(type=type)
        return self._refs(edges["target" if outward else "source"])

    def _assigned(self, type: EdgeType, noun: str) -> dict[str, list[dict[str, Any]]]:
        # Whatever was set directly is the setter's, even while a spec also infers it.
        said = sorted(self._near.assertions(type), key=lambda one: not one.is_inherited)
        found = defaultdict(list)
        for (uid, target), one in sorted({(one.uid, one.target): one for one in said}.items()):
            if target in self._near.targets(uid, type):
                values, change_set = one.properties, self._near.change_set(one.position)
                inherited = values if one.is_inherited else {}
                found[uid].append(
                    {
                        noun: self._ref(target),
                        "inherited_from": inherited.get("inherited_from"),
                        "path": inherited.get("path", []),
                        "origin": one.origin,
                        "actor": values.get("set_by", change_set.actor),
                        "at": change_set.time,
                        "reason": change_set.reason,
                    }
                )
        return found

    def _owners(self) -> list[dict[str, Any]]:
        uid, assigned = self._node.uid, self._assigned("OWNED_BY", "owner")
        if uid in assigned or not assigned:
            return assigned[uid]
        holders = ownership(self._near).filter(asset=uid)["set_on"].unique().sort()
        return [
            one | {"inherited_from": self._names[holder]} for holder in holders for one in assigned[holder]
        ]

    def _parts(self, tags: dict[str, list[dict[str, Any]]]) -> dict[str, list[dict[str, Any]]]:
        own = self._in.filter(type="PART_OF").select(uid="source").unique(maintain_order=True)
        columns: list[tuple[Any, dict[str, Any]]] = []
        others = []
        for uid, label, text in own.join(self._described, "uid", maintain_order="left").iter_rows():
            said = decode(text)
            terms = self._refs(self._near.sources(uid, "ASSIGNED_TO"))
            part = {"uid": uid, "kind": label.lower(), "tags": tags[uid], "terms": terms}
            if self._linked:
                part["owners"] = self._refs(self._near.targets(uid, "OWNED_BY"))
                part["policies"] = self._refs(self._near.sources(uid, "GOVERNS"))
            part = {key: said.get(key) for key in ("name", "type", "description")} | part
            if label == "Column":
                columns.append((said.get("position") if type(said.get("position")) is int else 2**31, part))
            else:
                others.append(part)
        return {"columns": [part for _, part in sorted(columns, key=lambda one: one[0])], "parts": others}

    def _usage(self) -> dict[str, Any]:
        uses = self._in.filter(_TYPE.is_in(ACCESSES))
        queries = uses.filter(source_label="Query")["source"]
        if self._node.label == "Column":
            unnamed = column_reads(self._model, [self._node.uid], named=False)
            runs = issued(self._model, pl.concat([queries, unnamed["query"]]))
            since = decode(self._described.filter(uid=self._node.uid)["properties"][0]).get("added_on")
            runs = runs.filter(pl.col("day") >= since) if isinstance(since, date) else runs
        else:
            runs = issued(self._model, queries)
        users = set(runs["person"])
        programs = users.intersection(service_account_uids(self._model)) if users else set()
        return {
            "queries": runs["query"].n_unique(),
            "runs": runs["runs"].sum(),
            "people": len(users - programs),
            "service_accounts": len(programs),
            "readers": sorted(self._model.names.of(users).values())[:_MOST_LINKS],
            "last_day": runs["day"].cast(pl.String).max(),
            "jobs": self._refs(uses.filter(source_label="Job")["source"]),
        }

    def _links(self) -> list[dict[str, Any]]:
        """Every other edge, by type and direction."""
        links = []
        for direction, edges, column, shown in (
            ("out", self._out, "target", _SHOWN_OUT),
            ("in", self._in, "source", _SHOWN_IN),
        ):
            for type in sorted(set(edges["type"]) - set(shown)):
                names = self._refs(edges.filter(type=type)[column])
                first = names[:_MOST_LINKS]
                links.append({"type": type, "direction": direction, "count": len(names), "names": first})
        return links
