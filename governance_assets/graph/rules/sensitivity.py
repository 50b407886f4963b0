"""Which tags are sensitive, and so which tables and columns."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.inheritance import IS_COLUMN_STEP, spread

POSSIBLY_SENSITIVE = "possibly_sensitive"
"""The tag of what sensitive data may reach through a gap in the lineage. It is not sensitive itself."""
_SENSITIVE = re.compile(
    r"(?<![a-z])(?<!non.)(?<!not.)(?<!no.)(?<!possibly.)"
    r"(pii|pci|phi|spi|gdpr|hipaa|sensitive|confidential|restricted|secret|personal|private)(?![a-z])"
)


@dataclass(frozen=True)
class Tag:
    name: str
    sensitive: bool
    inherited_from: str | None
    path: list[str]
    """The names along which it was inherited, if it was."""


def is_sensitive_tag(name: str, declared: object = None) -> bool:
    """A tag's own `sensitive` property decides. Without one, its name does."""
    if declared is not None:
        return str(declared).lower() in ("true", "yes", "1")
    return bool(_SENSITIVE.search(name.lower()))


def known_tags(model: ReadModel) -> dict[str, Tag]:
    """By uid."""
    tags = {uid: decode(text) for uid, _, text in model.nodes("Tag").sort("uid").iter_rows()}
    return {
        uid: Tag(name := tag.get("name", uid), is_sensitive_tag(name, tag.get("sensitive")), None, [])
        for uid, tag in tags.items()
    }


def sensitive_tags(model: ReadModel) -> list[str]:
    """Their uids. Specs get them as `$sensitive_tags`."""
    return [uid for uid, tag in known_tags(model).items() if tag.sensitive]


def tags_of(model: ReadModel, uids: Collection[str]) -> defaultdict[str, list[Tag]]:
    known, found = known_tags(model), defaultdict(list)
    edges = model.edges("TAGGED", sources=uids).sort("target")
    for uid, target, text in edges["source", "target", "properties"].iter_rows():
        if tag := known.get(target):
            said = decode(text)
            found[uid].append(Tag(tag.name, tag.sensitive, said.get("inherited_from"), said.get("path", [])))
    return found


def sensitivity(model: ReadModel) -> pl.DataFrame:
    """A row for each sensitive `tag` and each `asset` or term that it makes sensitive.

    A tag counts for what it is on, and from there for a term's narrower terms and assets, and for what a tag
    is on. It also counts for a table's columns: `from_table` marks the rows that only this adds.
    """
    model.load("Tag", "TAGGED", "ASSIGNED_TO", "IS_A", "PART_OF")
    tagged = model.pairs("TAGGED", targets=sensitive_tags(model)).select(tag="target", asset="source")
    found = spread(model, tagged, ("ASSIGNED_TO", "IS_A", "TAGGED"), pl.lit(True))
    columns = spread(model, found, ("PART_OF",), IS_COLUMN_STEP).slice(len(found))
    return pl.concat([found.with_columns(from_table=False), columns.with_columns(from_table=True)])


def sensitive_assets(model: ReadModel) -> set[str]:
    """The uids of the sensitive tables and columns."""
    return {uid for uid in sensitivity(model)["asset"].unique() if uid.startswith(("table:", "column:"))}
