"""What stewards do directly: set properties, and assign owners, terms and policies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from governance_assets.catalog.stewardship import vocabulary
from governance_assets.catalog.stewardship.draft import Draft
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import Node, UnknownName
from governance_assets.graph.rules.people import person_of_login
from governance_assets.graph.rules.rule_checks import CYPHER, check_list, check_named, listed_uids
from governance_assets.graph.schema import STEWARDS, EdgeType, Label

_OF_CHECK = {"check", "allowed"}
_FIXED = ("uid", "name", "qualified_name", "managed_by")
# Specs and search test these, and any other value would silently mean "no".
_YES_OR_NO = {"Table": ("catalogued",), "Tag": ("sensitive",), "Person": ("service_account",)}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Relation:
    labels: tuple[Label, ...]
    """What the other end can be. A new one gets the first label."""
    type: EdgeType
    from_asset: bool

    def edge(self, asset: str, other: str) -> tuple[str, str, str]:
        return (asset, self.type, other) if self.from_asset else (other, self.type, asset)


RELATIONS = {
    "owner": Relation(("Person", "Organization"), "OWNED_BY", from_asset=True),
    "term": Relation(("Term",), "ASSIGNED_TO", from_asset=False),
    "policy": Relation(("Policy", "Rule"), "GOVERNS", from_asset=False),
}


def relation_to(node: Node) -> str:
    for kind, relation in RELATIONS.items():
        if node.label in relation.labels:
            return kind
    raise GovernanceError(f"`{node.name}` is a {node.label}. Name a person, a term, a policy or a rule.")


def link(draft: Draft, asset: Node, kind: str, name: str, *, create: bool = False) -> Node:
    relation = RELATIONS[kind]
    try:
        other = _other(draft, kind, name)
    except UnknownName as error:
        if not create or not name.strip():
            raise GovernanceError(
                f"{error} --create adds a new one.", without_flags=f"{error} Set `create` to add a new one."
            ) from None
        other = vocabulary.create(draft, relation.labels[0], name)
    draft.link(*relation.edge(asset.uid, other.uid))
    return other


def unlink(draft: Draft, asset: Node, kind: str, name: str) -> None:
    other = _other(draft, kind, name)
    if not draft.unlink(*RELATIONS[kind].edge(asset.uid, other.uid)):
        raise GovernanceError(f"`{other.name}` is not a direct {kind} of `{asset.name}`, so nothing changed.")


def _other(draft: Draft, kind: str, name: str) -> Node:
    person = person_of_login(draft.model, name) if kind == "owner" else None
    return person or draft.names.find(name, RELATIONS[kind].labels)


def set_properties(draft: Draft, asset: Node, values: Mapping[str, str]) -> None:
    """An empty value clears a property. `owner` replaces the owners."""
    if asset.label in RELATIONS["policy"].labels and values.keys() & _OF_CHECK:
        _set_check(draft, asset, values.get("check"), values.get("allowed"))
        values = {key: text for key, text in values.items() if key not in _OF_CHECK}
    for key, text in values.items():
        if key in _FIXED:
            raise GovernanceError(f"`{key}` comes from the sources, and cannot be set. Choose another key.")
        if key == "owner":
            _replace_owners(draft, asset, text)
        elif key in RELATIONS:
            raise GovernanceError(
                f"A {key} is linked, not set: governance link {asset.name} --{key} NAME",
                without_flags=f"A {key} is not a property. Link it instead.",
            )
        elif key in ("tag", "tags"):
            raise GovernanceError(
                f"A tag is not a property, and has a command: governance tag {asset.name} TAG",
                without_flags="A tag is not a property. Add it as a tag instead.",
            )
        elif key in _YES_OR_NO.get(asset.label, ()) and text:
            draft.set(asset, **{key: _truth(key, text)})
        elif key == "quality" and text:
            draft.set(asset, quality=_typed(text.removesuffix("%")))
        elif text:
            draft.set(asset, **{key: text if key == "description" else _typed(text)})
        else:
            draft.set(asset, **{key: "" if _has_a_source(draft, asset, key) else None})


def _set_check(draft: Draft, rule: Node, written: str | None, listed: str | None) -> None:
    """What is not given stays as it is. An empty check makes the rule prose again."""
    before = draft.model.properties(rule.uid)
    if written == "":
        draft.set(rule, **{key: "" if _has_a_source(draft, rule, key) else None for key in _OF_CHECK})
        return
    if not (written := written or before.get("check")):
        raise GovernanceError(f"`{rule.name}` has no check yet. Set `check` too, such as check=readers.")
    check = check_named(written)
    if listed is None:
        allowed = list(before.get("allowed") or ()) if check == before.get("check") else []
    else:
        items = (
            [listed]
            if check == CYPHER
            else re.split(r"[;\n]" if re.search(r"[;\n]", listed) else ",", listed)
        )
        allowed = [item.strip() for item in items if item.strip()]
    check_list(check, allowed)
    listed_uids(draft.model, check, allowed)
    draft.set(rule, check=check, allowed=allowed or "")


def _truth(key: str, text: str) -> bool:
    if text.lower() not in _TRUTHS:
        raise GovernanceError(f"`{key}` cannot be `{text}`. Write {key}=true or {key}=false.")
    return _TRUTHS[text.lower()]


def _typed(text: str) -> str | bool | int | float:
    """Only spellings that would be printed back the same, so `007` and `1.10` stay text."""
    if text in ("true", "false"):
        return text == "true"
    if re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", text, re.ASCII):
        number = float(text) if "." in text else int(text)
        return number if str(number) == text else text
    return text


def _has_a_source(draft: Draft, asset: Node, key: str) -> bool:
    said = draft.model.without(STEWARDS).assertions(asset.label, sources=[asset.uid])
    return any(key in one.properties for one in said)


def _replace_owners(draft: Draft, asset: Node, name: str) -> None:
    new = link(draft, asset, "owner", name, create=True).uid if name else None
    for owner in set(draft.model.pairs("OWNED_BY", sources=[asset.uid])["target"]) - {new}:
        draft.unlink(asset.uid, "OWNED_BY", owner)
