"""The tags that assets have, and which of them are sensitive."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from governance_assets.graph.journal import Journal
from governance_assets.graph.projection import current
from governance_assets.graph.sensitivity import is_sensitive_tag

_LABEL = pl.col("label")


@dataclass(frozen=True)
class Tag:
    name: str
    sensitive: bool
    inherited_from: str | None
    path: list[str]
    """The names along which it was inherited, if it was."""


def known_tags(journal: Journal) -> dict[str, Tag]:
    """By uid."""
    said = {
        uid: json.loads(text) for uid, text in current(journal, _LABEL == "Tag")["uid", "properties"].rows()
    }
    return {
        uid: Tag(name := tag.get("name", uid), is_sensitive_tag(name, tag.get("sensitive")), None, [])
        for uid, tag in sorted(said.items())
    }


def tags_of(journal: Journal, uids: Collection[str]) -> defaultdict[str, list[Tag]]:
    known, found = known_tags(journal), defaultdict(list)
    edges = current(journal, (_LABEL == "TAGGED") & pl.col("uid").is_in(list(uids))).sort("target")
    for uid, target, text in edges["uid", "target", "properties"].rows():
        if tag := known.get(target):
            said = json.loads(text)
            found[uid].append(Tag(tag.name, tag.sensitive, said.get("inherited_from"), said.get("path", [])))
    return found
