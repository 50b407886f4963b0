"""All that is known of an asset, now or earlier, as plain data. It needs no graph server."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import polars as pl

from governance_assets.catalog.assets.as_of import end_of_load, position_at
from governance_assets.catalog.stewardship.tags import BLOCKED_FROM, IS_INHERITED
from governance_assets.graph.facts import DENIED, IS_NODE, decode
from governance_assets.graph.journal import Journal
from governance_assets.graph.name_index import NameIndex, Node, UnknownName
from governance_assets.graph.projection import elements, ranked

_LABEL, _UID, _TARGET = pl.col("label"), pl.col("uid"), pl.col("target")
_USE = ["READS", "WRITES", "REFERS_TO"]
_OWN_SECTIONS = [*_USE, "ISSUED", "TAGGED", "OWNED_BY", "ASSIGNED_TO", "GOVERNS", "PART_OF", "DERIVED_FROM"]
_MOST_LINKS = 20


def show(journal: Journal, name: str, as_of: str | None = None) -> dict[str, Any]:
    at = journal.position if as_of is None else position_at(journal, as_of)
    directory = NameIndex(journal, at)
    try:
        node = directory.find(name)
    except UnknownName:
        if as_of is None:
            raise
        # A glossary can speak of an asset a moment before the DDL of the same load lists it.
        if (whole := end_of_load(journal, at)) > at:
            with suppress(UnknownName):
                return _Page(journal, whole, later := NameIndex(journal, whole), later.find(name)).data()
        known = NameIndex(journal).find(name)
        raise UnknownName(
            f"`{known.name}` was not known at {as_of}. `governance history` says since when."
        ) from None
    return _Page(journal, at, directory, node).data()


class _Page:
    def __init__(self, journal: Journal, at: int, directory: NameIndex, node: Node) -> None:
        self._journal, self._at, self._node = journal, at, node
        self._nodes = directory.nodes
        parts = journal.asserted((_LABEL == "PART_OF") & (node.uid == _TARGET), at)["uid"].to_list()
        of_parts = _UID.is_in(parts) & (IS_NODE | (_LABEL == "TAGGED"))
        meanings = _TARGET.is_in(parts) & (_LABEL == "ASSIGNED_TO")
        facts = journal.asserted((node.uid == _UID) | (node.uid == _TARGET) | of_parts | meanings, at)
        self._graph = self._live(facts)
        self._out = self._graph.filter(node.uid == _UID, ~IS_NODE)
        self._in = self._graph.filter(node.uid == _TARGET)
        self._refused = facts.filter(node.uid == _UID, _LABEL == "TAGGED", pl.col("properties") == DENIED)
        # Whatever was set directly is the setter's, even while a spec also infers it.
        said = ranked(facts.filter(_LABEL.is_in(["TAGGED", "OWNED_BY"]))).with_columns(inherited=IS_INHERITED)
        self._said = (
            said.sort("inherited", descending=True, maintain_order=True)
            .unique(["label", "uid", "target"], keep="last")
            .join(self._graph.select("label", "uid", "target", "target_name"), ["label", "uid", "target"])
            .sort("target")
        )

    def _live(self, facts: pl.DataFrame) -> pl.DataFrame:
        nodes = self._nodes.filter(_UID.is_in(pl.concat([facts["uid"], facts["target"]]).implode()))
        names = nodes.select("uid", "name")
        return (
            elements(facts, nodes.select("uid", "label"))
            .join(names, "uid")
            .join(names.rename({"uid": "target", "name": "target_name"}), "target", "left")
            .sort("name", "target_name", "label", "key")
        )

    def data(self) -> dict[str, Any]:
        node, tags = self._node, self._assigned("TAGGED", "tag")
        properties = decode(self._graph.filter(IS_NODE, node.uid == _UID)["properties"][0])
        return {
            "name": node.name,
            "uid": node.uid,
            "kind": node.label.lower(),
            "description": properties.pop("description", None),
            "known_at": self._journal.change_set(self._at).time,
            "properties": {k: v for k, v in properties.items() if k not in ("name", "qualified_name")},
            "tags": tags[node.uid],
            "refused_tags": sorted(uid.removeprefix("tag:") for uid in self._refused["target"]),
            "owners": self._assigned("OWNED_BY", "owner")[node.uid],
            "terms": self._ends("ASSIGNED_TO", outward=False),
            "policies": self._policies(),
            "part_of": self._ends("PART_OF", outward=True),
            **self._parts(tags),
            "upstream": self._ends("DERIVED_FROM", outward=True),
            "downstream": self._ends("DERIVED_FROM", outward=False),
            "blocked": [
                {"from": source, "to": target, "reason": decode(text).get("reason")}
                for target, source, text in self._graph.filter(_LABEL == BLOCKED_FROM)[
                    "name", "target_name", "properties"
                ].rows()
            ],
            "usage": self._usage(),
            "links": self._links(),
        }

    def _ends(self, type: str, *, outward: bool) -> list[str]:
        edges = (self._out if outward else self._in).filter(type == _LABEL)
        return sorted(set(edges["target_name" if outward else "name"]))

    def _assigned(self, type: str, noun: str) -> dict[str, list[dict[str, Any]]]:
        found = defaultdict(list)
        for row in self._said.filter(type == _LABEL).iter_rows(named=True):
            said, change_set = decode(row["properties"]), self._journal.change_set(row["position"])
            inherited = said if row["inherited"] else {}
            found[row["uid"]].append(
                {
                    noun: row["target_name"],
                    "inherited_from": inherited.get("inherited_from"),
                    "path": inherited.get("path", []),
                    "origin": row["origin"],
                    "actor": said.get("set_by", change_set.actor),
                    "at": change_set.time,
                    "reason": change_set.reason,
                }
            )
        return found

    def _policies(self) -> list[str]:
        """Those that name the asset, what it is part of, one of its terms or a wider term."""
        edges = self._journal.asserted(_LABEL.is_in(["GOVERNS", "IS_A", "PART_OF"]), self._at)
        governs = self._live(edges.filter(_LABEL == "GOVERNS"))
        new = {self._node.uid, *self._in.filter(_LABEL == "ASSIGNED_TO")["uid"]}
        wider, reached = edges.filter(_LABEL != "GOVERNS", pl.col("properties") != DENIED), set(new)
        while new := set(wider.filter(_UID.is_in(list(new)))["target"]) - reached:
            reached |= new
        return sorted(set(governs.filter(_TARGET.is_in(list(reached)))["name"]))

    def _parts(self, tags: dict[str, list[dict[str, Any]]]) -> dict[str, list[dict[str, Any]]]:
        terms = defaultdict(list)
        for uid, term in self._graph.filter(_LABEL == "ASSIGNED_TO")["target", "name"].rows():
            terms[uid].append(term)
        columns: list[tuple[Any, dict[str, Any]]] = []
        others = []
        nodes = self._graph.filter(IS_NODE, self._node.uid != _UID)
        for uid, label, text in nodes["uid", "label", "properties"].rows():
            said = decode(text)
            part = {"uid": uid, "kind": label.lower(), "tags": tags[uid], "terms": terms[uid]}
            part = {key: said.get(key) for key in ("name", "type", "description")} | part
            if label == "Column":
                columns.append((said.get("position") if type(said.get("position")) is int else 2**31, part))
            else:
                others.append(part)
        return {"columns": [part for _, part in sorted(columns, key=lambda one: one[0])], "parts": others}

    def _usage(self) -> dict[str, Any]:
        uses = self._in.filter(_LABEL.is_in(_USE))
        queries = uses.filter(pl.col("source_label") == "Query")["uid"].unique()
        issued = self._journal.asserted((_LABEL == "ISSUED") & _TARGET.is_in(queries.implode()), self._at)
        return {
            "queries": issued["target"].n_unique(),
            "runs": issued["properties"].str.json_path_match("$.runs").cast(pl.Int64, strict=False).sum(),
            "people": issued["uid"].n_unique(),
            "last_day": issued["key"].str.extract(r"(\d{4}-\d\d-\d\d)").max(),
            "jobs": sorted(set(uses.filter(pl.col("source_label") == "Job")["name"])),
        }

    def _links(self) -> list[dict[str, Any]]:
        """Every other edge, by type and direction."""
        told = {
            "out": ["TAGGED", "OWNED_BY", "PART_OF", "DERIVED_FROM", "ISSUED", BLOCKED_FROM],
            "in": [*(type for type in _OWN_SECTIONS if type not in ("TAGGED", "OWNED_BY")), BLOCKED_FROM],
        }
        links = []
        for direction, edges, column in (("out", self._out, "target_name"), ("in", self._in, "name")):
            for type in sorted(set(edges["label"]) - set(told[direction])):
                names = edges.filter(type == _LABEL)[column].unique().sort()
                shown = names.head(_MOST_LINKS).to_list()
                links.append({"type": type, "direction": direction, "count": len(names), "names": shown})
        return links
