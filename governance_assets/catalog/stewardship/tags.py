"""What stewards do with tags: set them, take them off, and stop them from flowing."""

import json
from collections.abc import Sequence

import polars as pl

from governance_assets.catalog.stewardship.draft import STEWARDS, Draft
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.facts import DENIED, node_uid
from governance_assets.graph.name_index import Node
from governance_assets.graph.projection import current

BLOCKED_FROM = "BLOCKED_FROM"
"""An edge from an asset to a source of it, from which it inherits nothing."""
OVERRIDE = "inheritance_override"
"""The property that holds the reason why an asset inherits nothing at all."""
IS_INHERITED = pl.col("origin").str.starts_with("spec:") & pl.col("properties").str.contains(
    '"inherited":true', literal=True
)
_LONGEST = 200


def tag(draft: Draft, asset: Node, name: str) -> None:
    name = " ".join(name.split())
    if not name or len(name) > _LONGEST or not name.isprintable():
        raise GovernanceError(f"A tag is 1 to {_LONGEST} printable characters, such as `pii`.")
    known = draft.directory.get(name) or draft.directory.get(node_uid("Tag", name))
    # Stewards assert the tag too, so that it outlives the source that brought it.
    uid = draft.create("Tag", known.name if known and known.label == "Tag" else name).uid
    draft.link(asset.uid, "TAGGED", uid)


def untag(draft: Draft, asset: Node, name: str, *, has_reason: bool = False) -> None:
    """A steward's own tag goes. One from a source or from upstream is refused from now on."""
    said = _said(draft, asset)
    uid = name if name in said["target"] else node_uid("Tag", name)
    identity, about = ("TAGGED", asset.uid, uid, ""), said.filter(pl.col("target") == uid)
    if draft.facts.get(identity) == DENIED:
        return
    if about.is_empty():
        has = sorted(
            {text.removeprefix("tag:") for text in said.filter(pl.col("properties") != DENIED)["target"]}
        )
        advice = did_you_mean(name, has) or (f" It has: {', '.join(has)}." if has else "")
        raise GovernanceError(f"`{asset.name}` has no tag `{name}`.{advice}")
    direct = about.filter(~IS_INHERITED)
    if direct.is_empty() and not has_reason:
        source = json.loads(about["properties"][0]).get("inherited_from")
        why = f"`{asset.name}` inherits `{name}` from {source}. Take it off there, or give"
        raise GovernanceError(
            f"{why} --reason to refuse it here.", without_flags=f"{why} a reason to refuse it here."
        )
    if direct["origin"].to_list() == [STEWARDS]:
        del draft.facts[identity]
    else:
        draft.facts[identity] = DENIED


def still_inherited(draft: Draft, asset: Node, names: Sequence[str]) -> list[str]:
    """Those of the tags that the asset has from upstream, each with its source."""
    uids = {node_uid("Tag", name): name for name in names}
    return [
        f"`{uids[uid]}` from {json.loads(text).get('inherited_from')}"
        for uid, text in _said(draft, asset).filter(IS_INHERITED)["target", "properties"].rows()
        if uid in uids and draft.facts.get(("TAGGED", asset.uid, uid, "")) != DENIED
    ]


def block(draft: Draft, source: Node, target: Node) -> None:
    """Between two tables, it holds for all their columns."""
    into = (pl.col("label") == "DERIVED_FROM") & (pl.col("uid") == target.uid)
    sources = set(current(draft.graph.journal, into)["target"])
    if source.uid not in sources:
        names = sorted(draft.directory.nodes.filter(pl.col("uid").is_in(list(sources)))["name"])
        advice = f"It is made from: {', '.join(names[:10])}." if names else "Name the source first."
        raise GovernanceError(f"`{target.name}` is not made directly from `{source.name}`. {advice}")
    draft.link(target.uid, BLOCKED_FROM, source.uid, reason=draft.provenance.reason)


def unblock(draft: Draft, source: Node, target: Node) -> None:
    if not draft.unlink(target.uid, BLOCKED_FROM, source.uid):
        raise GovernanceError(f"Nothing is blocked from `{source.name}` to `{target.name}`.")


def override(draft: Draft, asset: Node, names: Sequence[str]) -> None:
    """The asset has just these tags, and passes them on, whatever lies upstream."""
    wanted = {node_uid("Tag", name) for name in names}
    for uid in set(_said(draft, asset).filter(~IS_INHERITED)["target"]) - wanted:
        untag(draft, asset, uid)
    for name in names:
        tag(draft, asset, name)
    draft.set(asset, **{OVERRIDE: draft.provenance.reason})


def lift_override(draft: Draft, asset: Node) -> None:
    """It inherits again, and keeps the tags that it was given."""
    draft.set(asset, **{OVERRIDE: None})


def _said(draft: Draft, asset: Node) -> pl.DataFrame:
    return draft.graph.journal.asserted((pl.col("label") == "TAGGED") & (pl.col("uid") == asset.uid))
