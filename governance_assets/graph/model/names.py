"""The name index: finds the node that a person means by a name."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.facts import last_of_each
from governance_assets.graph.journal import CHANGES, Journal
from governance_assets.graph.projection import living, ranked
from governance_assets.graph.schema import Label
from governance_assets.sql.names import TableName, loosely, shard_prefix

_MOST_LISTED = 6
_NAMES = ("qualified_name", "name")


@dataclass(frozen=True)
class Node:
    uid: str
    label: Label
    name: str
    """A column's name includes its table's."""


class UnknownName(GovernanceError):
    """No node has the name."""


def _named(facts: pl.DataFrame) -> pl.DataFrame:
    # Cutting a plain name out takes a quarter of the time that parsing the JSON does.
    text, name = pl.col("properties"), pl.col("name")
    cut = (text.str.splitn(f'"{key}":"', 2).struct[1].str.splitn('"', 2).struct[0] for key in _NAMES)
    is_plain = name.is_not_null() & ~name.str.contains("\\", literal=True)
    parsed = (pl.when(~is_plain).then(text).str.json_path_match(f"$.{key}") for key in _NAMES)
    named = ranked(facts).with_columns(name=pl.coalesce(cut))
    names = last_of_each(named.select("uid", name=pl.coalesce(*parsed, name)).drop_nulls(), ["uid"])
    return living(facts).join(names, "uid", "left").with_columns(pl.col("name").fill_null(pl.col("uid")))


def _of_shard(text: str) -> str | None:
    """The name with the logical table in place of a date shard."""
    parts = [f"{prefix}*" if (prefix := shard_prefix(part)) else part for part in text.split(".")]
    return logical if (logical := ".".join(parts)) != text else None


class NameIndex:
    """The nodes that existed at one position of the journal."""

    def __init__(self, journal: Journal | None, at: int) -> None:
        self._journal, self._at = journal, at

    @cached_property
    def nodes(self) -> pl.DataFrame:
        """The `uid`, `label` and `name` of each."""
        return self._journal.node_table(_named, self._at) if self._journal else _named(CHANGES.to_frame())

    @property
    def is_built(self) -> bool:
        return "nodes" in vars(self)

    def of(self, uids: Collection[str] | None = None) -> dict[str, str]:
        """The name of each node, or of those that exist among `uids`."""
        nodes = self.nodes if uids is None else self.nodes.filter(pl.col("uid").is_in(list(uids)))
        return dict(nodes["uid", "name"].iter_rows())

    def get(self, uid: str) -> Node | None:
        return next(iter(self._where(pl.col("uid") == uid)), None)

    def find(self, text: str, labels: Collection[str] = ()) -> Node:
        """By uid, or by a name in any letter case, qualified as far as it must be to be unique."""
        allowed = pl.col("label").is_in(list(labels)) if labels else pl.lit(True)
        spelled = pl.col("name").str.to_lowercase() == " ".join(text.split()).lower()
        found = (
            self._where(allowed & (pl.col("uid") == text))
            or self._assets(text, allowed)
            or self._where(allowed & spelled)
            or self._where(allowed & (pl.col("label") == "File") & pl.col("name").str.ends_with(f"/{text}"))
        )
        if not found and (logical := _of_shard(text)):
            found = self._assets(logical, allowed)
        if len(found) > 1:
            found = [node for node in found if node.name == text] or found
        if len(found) > 1:
            distinct = len({node.name.lower() for node in found}) == len(found)
            listed = ", ".join(node.name if distinct else node.uid for node in found[:_MOST_LISTED])
            more = f" and {len(found) - _MOST_LISTED} more" * (len(found) > _MOST_LISTED)
            raise GovernanceError(f"`{text}` can mean {listed}{more}. Name one of them in full.")
        if not found:
            raise UnknownName(self._unknown(text, labels))
        return found[0]

    def _where(self, condition: pl.Expr, first: pl.Expr | bool = True) -> list[Node]:
        return [Node(*row) for row in self.nodes.filter(first).filter(condition).sort("uid").iter_rows()]

    def _assets(self, text: str, allowed: pl.Expr) -> list[Node]:
        if not (typed := [loosely(key) for key in TableName.parse(text).keys]):
            return []
        name, last = pl.col("name"), typed[-1][-1:]
        # Folding every name is slow, and the last letter rules out most.
        near = name.str.ends_with(last) | name.str.ends_with(last.upper()) | pl.lit(not last.isascii())
        alike = pl.col("label").is_in(["Table", "Column"]) & name.str.to_lowercase().str.ends_with(typed[-1])
        by_fit: dict[tuple[int, bool], list[Node]] = {}
        for node in self._where(allowed & alike, near):
            keys = [loosely(key) for key in TableName.from_uid(node.uid).keys]
            if node.label == "Column" and "." not in typed[-1]:
                # A struct's field is typed like any other part of the name.
                keys[-1:] = fields = keys[-1].split(".")
                if len(typed) < len(fields) + (len(fields) > 1):
                    continue
            shared = min(len(keys), len(typed))
            if keys[-shared:] == typed[-shared:] and (node.label == "Table" or shared > 1):
                # The whole name, then its end, then a name with more qualifiers than the graph knows of.
                fit = 0 if len(keys) == len(typed) else 1 if len(keys) > len(typed) else 2
                by_fit.setdefault((fit, node.label == "Column"), []).append(node)
        return by_fit[min(by_fit)] if by_fit else []

    def _unknown(self, text: str, labels: Collection[str]) -> str:
        if self.nodes.is_empty():
            return f"There is no `{text}`, since nothing is loaded. Start with `governance ingest PATH`."
        near = self.nodes.filter(pl.col("label").is_in(list(labels or ("Table", "Column", "Term", "Policy"))))
        names = near.select(pl.col("name").str.split(".").list.tail(text.count(".") + 1).list.join("."))
        known = names.filter(pl.col("name").str.len_chars().cast(pl.Int64).sub(len(text)).abs() < 4).unique()
        kind = " or ".join(label.lower() for label in labels) or "table, column or other node"
        return f"There is no {kind} `{text}`.{did_you_mean(text, known['name'].sort())}"
