"""Terms and tags, and the assets that carry them, as Apache Atlas's entity JSON."""

import re
from typing import Any

from governance_assets.graph.model import ReadModel
from governance_assets.ingest.connectors.atlas import CATEGORY, GLOSSARY, TERM

Json = dict[str, Any]


def asset_type(label: str, types: str) -> str:
    """`types` is `rdbms` or `hive`."""
    return "fs_path" if label == "File" else f"{types}_{label.lower()}"


def atlas_entities(model: ReadModel, namespace: str, types: str = "rdbms") -> Json:
    """`namespace` names the glossary, and the cluster in each `qualifiedName`."""
    return {"entities": _Entities(model, namespace, types).all(), "referredEntities": {}}


class _Entities:
    def __init__(self, model: ReadModel, namespace: str, types: str) -> None:
        self._model, self._namespace = model, namespace
        self._types = {label: asset_type(label, types) for label in ("Table", "Column", "File")}
        self._type_key = "type" if types == "hive" else "data_type"
        marked = {*model.adjacency("TAGGED"), *model.adjacency("ASSIGNED_TO", inward=True)}
        columns = {
            uid: table for uid in marked if model.label(uid) == "Column" and (table := self._table(uid))
        }
        datasets = {uid for uid in marked if model.label(uid) in ("Table", "File")} | {*columns.values()}
        # Atlas takes a negative guid for one that it is to assign. The glossary is -1.
        uids = [*model.labelled("Term"), *sorted(datasets), *sorted(columns)]
        self._guids = {uid: str(-number) for number, uid in enumerate(uids, 2)}
        self._anchor = {"typeName": GLOSSARY, "guid": "-1"}

    def all(self) -> list[Json]:
        glossary = self._anchor | {"attributes": {"name": self._namespace, "qualifiedName": self._namespace}}
        return [glossary, *map(self._entity, self._guids)]

    def _table(self, column: str) -> str | None:
        return next(
            (u for u in self._model.targets(column, "PART_OF") if self._model.label(u) == "Table"), None
        )

    def _type(self, uid: str) -> str:
        is_category = self._model.properties(uid).get("kind") == "category"
        return self._types.get(self._model.label(uid), CATEGORY if is_category else TERM)

    def _references(self, uids: list[str], type: str) -> list[Json]:
        return [
            {"typeName": type, "guid": self._guids[u]}
            for u in uids
            if u in self._guids and self._type(u) == type
        ]

    def _entity(self, uid: str) -> Json:
        model, type = self._model, self._type(uid)
        node, name = model.properties(uid), model.short_name(uid)
        attributes = {"name": name, "qualifiedName": f"{node.get('qualified_name', name)}@{self._namespace}"}
        parents, related = model.targets(uid, "PART_OF"), Json()
        if type in (TERM, CATEGORY):
            attributes["longDescription"], related["anchor"] = node.get("description", ""), self._anchor
        else:
            related["meanings"] = self._references(model.sources(uid, "ASSIGNED_TO"), TERM)
        if type == TERM:
            synonyms = node.get("synonyms", ())
            attributes["abbreviation"] = "; ".join(map(str, synonyms)) if isinstance(synonyms, list) else ""
            related["isA"] = self._references(model.targets(uid, "IS_A"), TERM)
            related["categories"] = self._references(parents, CATEGORY)
        elif type == CATEGORY:
            related["parentCategory"] = next(iter(self._references(parents, CATEGORY)), None)
        elif type == self._types["Column"]:
            attributes[self._type_key] = node.get("type", "")
            related["table"] = self._references(parents, self._types["Table"])[0]
        elif type == self._types["File"]:
            attributes["path"] = name
        return {
            "typeName": type,
            "guid": self._guids[uid],
            "attributes": {key: value for key, value in attributes.items() if value},
            "relationshipAttributes": {key: value for key, value in related.items() if value},
            "classifications": [
                classification(model.short_name(tag)) for tag in model.targets(uid, "TAGGED")
            ],
        }


def classification(tag: str) -> Json:
    """A classification's name is a plain word, so any other spelling travels as an attribute."""
    plain = re.sub(r"^(?![A-Za-z])", "tag_", re.sub(r"[^A-Za-z0-9_]", "_", tag))
    return {"typeName": plain} | ({"attributes": {"tag": tag}} if plain != tag else {})
