"""What stewards do with tags: set them, take them off, and stop them from flowing."""

from collections.abc import Sequence

from governance_assets.catalog.stewardship.draft import Draft
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.facts import DENIED, node_uid
from governance_assets.graph.model import Node
from governance_assets.graph.schema import OVERRIDE, STEWARDS

_LONGEST = 200


def tag(draft: Draft, asset: Node, name: str) -> None:
    name = " ".join(name.split())
    if not name or len(name) > _LONGEST or not name.isprintable():
        raise GovernanceError(f"A tag is 1 to {_LONGEST} printable characters, such as `pii`.")
    known = draft.names.get(name) or draft.names.get(node_uid("Tag", name))
    # Stewards assert the tag too, so that it outlives the source that brought it.
    uid = draft.create("Tag", known.name if known and known.label == "Tag" else name).uid
    draft.link(asset.uid, "TAGGED", uid)


def untag(draft: Draft, asset: Node, name: str, *, has_reason: bool = False) -> None:
    """A steward's own tag goes. One from a source or from upstream is refused from now on."""
    said = draft.model.assertions("TAGGED", sources=[asset.uid])
    uid = name if any(one.target == name for one in said) else node_uid("Tag", name)
    identity, about = ("TAGGED", asset.uid, uid, ""), [one for one in said if one.target == uid]
    if draft.facts.get(identity) == DENIED:
        return
    if not about:
        has = sorted({one.target.removeprefix("tag:") for one in said if not one.is_denial})
        advice = did_you_mean(name, has) or (f" It has: {', '.join(has)}." if has else "")
        raise GovernanceError(f"`{asset.name}` has no tag `{name}`.{advice}")
    direct = [one.origin for one in about if not one.is_inherited]
    if not direct and not has_reason:
        source = about[0].properties.get("inherited_from")
        why = f"`{asset.name}` inherits `{name}` from {source}. Take it off there, or give"
        raise GovernanceError(
            f"{why} --reason to refuse it here.", without_flags=f"{why} a reason to refuse it here."
        )
    if direct == [STEWARDS]:
        del draft.facts[identity]
    else:
        draft.facts[identity] = DENIED


def lift_refusal(draft: Draft, asset: Node, uid: str) -> None:
    """The asset takes the tag from its source or from upstream again."""
    if draft.facts.get(identity := ("TAGGED", asset.uid, uid, "")) == DENIED:
        del draft.facts[identity]


def still_inherited(draft: Draft, asset: Node, names: Sequence[str]) -> list[str]:
    """Those of the tags that the asset has from upstream, each with its source."""
    uids = {node_uid("Tag", name): name for name in names}
    return [
        f"`{uids[one.target]}` from {one.properties.get('inherited_from')}"
        for one in draft.graph.model().assertions("TAGGED", sources=[asset.uid])
        if one.is_inherited
        and one.target in uids
        and draft.facts.get(("TAGGED", asset.uid, one.target, "")) != DENIED
    ]


def block(draft: Draft, source: Node, target: Node) -> None:
    """Between two tables, it holds for all their columns."""
    sources = set(draft.model.pairs("DERIVED_FROM", sources=[target.uid])["target"])
    if source.uid not in sources:
        names = sorted(draft.names.of(sources).values())
        advice = f"It is made from: {', '.join(names[:10])}." if names else "Name the source first."
        raise GovernanceError(f"`{target.name}` is not made directly from `{source.name}`. {advice}")
    draft.link(target.uid, "BLOCKED_FROM", source.uid, reason=draft.provenance.reason)


def unblock(draft: Draft, source: Node, target: Node) -> None:
    if not draft.unlink(target.uid, "BLOCKED_FROM", source.uid):
        raise GovernanceError(f"Nothing is blocked from `{source.name}` to `{target.name}`.")


def override(draft: Draft, asset: Node, names: Sequence[str]) -> None:
    """The asset has just these tags, and passes them on, whatever lies upstream."""
    wanted = {node_uid("Tag", name) for name in names}
    said = draft.model.assertions("TAGGED", sources=[asset.uid])
    for uid in {one.target for one in said if not one.is_inherited} - wanted:
        untag(draft, asset, uid)
    for name in names:
        tag(draft, asset, name)
    draft.set(asset, **{OVERRIDE: draft.provenance.reason})


def lift_override(draft: Draft, asset: Node) -> None:
    """It inherits again, and keeps the tags that it was given."""
    draft.set(asset, **{OVERRIDE: None})
