"""Creates, renames and deletes terms, policies, rules, tags and teams."""

import json
from itertools import count

import polars as pl

from governance_assets.catalog.stewardship.draft import Draft
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import ANNOTATION, DENIED, decode, encode, node_uid
from governance_assets.graph.model import Node
from governance_assets.graph.schema import STEWARDS, Label

RENAMEABLE: tuple[Label, ...] = ("Term", "Policy", "Rule")
_LONGEST = 200


def create(draft: Draft, label: Label, name: str, policy: Node | None = None) -> Node:
    """A rule implements `policy`. Two policies may each have a rule of one name."""
    name = _free_name(draft, label, name, [policy.uid] if policy else [])
    # One that was renamed keeps the uid of its first name.
    uids = (node_uid(label, name + f" ({n})" * (n > 1)) for n in count(1))
    node = Node(next(uid for uid in uids if not draft.names.get(uid)), label, name)
    draft.facts[label, node.uid, "", ""] = encode({"name": name})
    if policy:
        draft.link(node.uid, "IMPLEMENTS", policy.uid)
    return node


def rename(draft: Draft, node: Node, name: str) -> None:
    """Its uid stays, so all its links hold, and so do those of a file that uses the old name."""
    _must_be_renameable(node, "renamed")
    policies = draft.model.pairs("IMPLEMENTS", sources=[node.uid])["target"].to_list()
    if (name := _free_name(draft, node.label, name, policies, node.uid)) == node.name:
        return
    draft.set(node, name=name)
    for uid, label, text in draft.model.nodes("Policy", "Rule").iter_rows() if node.label == "Term" else ():
        if (said := decode(text)).get("check") == "never_with":
            allowed = [name if one.lower() == node.name.lower() else one for one in said["allowed"]]
            if allowed != said["allowed"]:
                draft.set(Node(uid, label, said["name"]), allowed=allowed)


def delete(draft: Draft, node: Node) -> None:
    """A policy takes its rules with it. What a source lists stays deleted when the source is loaded again."""
    _must_be_renameable(node, "deleted")
    model = draft.model
    rules = [
        rule for rule in model.sources(node.uid, "IMPLEMENTS") if len(model.targets(rule, "IMPLEMENTS")) == 1
    ]
    gone = {node.uid, *rules}
    decisions = _resting_on(draft, gone)
    for identity in list(draft.facts):
        if not gone.isdisjoint(identity[1:3]) or identity[1] in decisions:
            del draft.facts[identity]
    for one in model.assertions(*RENAMEABLE, sources=gone):
        if one.origin != STEWARDS and not one.is_annotation:
            draft.facts[one.label, one.uid, "", ""] = DENIED


def _resting_on(draft: Draft, gone: set[str]) -> set[str]:
    """The decisions that lose their point. An accepted tag stands without its category's term."""
    found = set()
    for (type, start, end, _), text in draft.facts.items():
        if type == "RECOMMENDS" and end in gone:
            found.add(start)
        elif end and start in gone:
            found.update(json.loads(text).get("accepted", ()))
    said = {uid: json.loads(draft.facts.get(("Recommendation", uid, "", ANNOTATION), "{}")) for uid in found}
    return {uid for uid in found if said[uid].get("kind") != "tag"}


def _must_be_renameable(node: Node, done: str) -> None:
    if node.label not in RENAMEABLE:
        raise GovernanceError(f"`{node.name}` is no term, policy or rule, so it cannot be {done} here.")


def _free_name(draft: Draft, label: Label, name: str, policies: list[str], own: str = "") -> str:
    name, noun = " ".join(name.split()), label.lower()
    if not name or len(name) > _LONGEST or not name.isprintable():
        raise GovernanceError(f"The name of a {noun} is 1 to {_LONGEST} printable characters.")
    alike = draft.names.nodes.filter(label=label).filter(pl.col("name").str.to_lowercase() == name.lower())
    taken = set(alike["uid"]) - {own}
    if policies:
        taken &= set(draft.model.pairs("IMPLEMENTS", targets=policies)["source"])
    if taken:
        raise GovernanceError(f"There is a {noun} `{name}` already. Choose another name.")
    return name
