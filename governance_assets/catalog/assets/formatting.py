"""One change of one fact, in a steward's words."""

from string import capwords
from typing import Any

from governance_assets.catalog.stewardship.findings import finding
from governance_assets.graph.facts import ANNOTATION, DENIED, decode
from governance_assets.graph.schema import OVERRIDE, SUGGESTED_CATEGORY

# What is said when an edge from `a` to `b` comes, and when it goes.
_EDGES = {
    "TAGGED": ("added the tag {b} to {a}", "removed the tag {b} from {a}"),
    "OWNED_BY": ("made {b} an owner of {a}", "removed the owner {b} from {a}"),
    "ASSIGNED_TO": ("assigned the term {a} to {b}", "removed the term {a} from {b}"),
    "GOVERNS": ("put {b} under {a}", "took {b} out from under {a}"),
    "DERIVED_FROM": ("derived {a} from {b}", "no longer derived {a} from {b}"),
    "REFERENCES": ("added a foreign key from {a} to {b}", "removed the foreign key from {a} to {b}"),
    "LOGIN_OF": ("made {a} a login of {b}", "took the login {a} from {b}"),
    "ABOUT": ("made a recommendation about {b}", "withdrew a recommendation about {b}"),
    "RECOMMENDS": ("recommended {b}", "no longer recommended {b}"),
    "IMPLEMENTS": ("made {a} a rule of {b}", "removed the rule {a} from {b}"),
    "BLOCKED_FROM": ("blocked inheritance from {b} to {a}", "unblocked inheritance from {b} to {a}"),
}
_UNTOLD = ("name", "qualified_name", "set_by", "inherited", "accepted", "inherited_properties")
_LONGEST_VALUE = 200


def waiting_term(uid: str) -> str:
    """Accepting a tag assigns its category's term, which has only a uid until the glossary has it."""
    return capwords(uid.removeprefix("term:"))


def of_node(label: str, name: str, key: str, old: str | None, new: str | None, *, shared: bool) -> str | None:
    """If it is `shared`, another origin has the node too, so only what is said of it comes or goes."""
    if DENIED in (old, new):
        return f"{'deleted' if new == DENIED else 'brought back'} the {label.lower()} {name}"
    before, after = decode(old or "{}"), decode(new or "{}")
    if key == ANNOTATION or (old and new):
        changed = _differences(name, before, after)
        if key == ANNOTATION and before.get("name") != after.get("name"):
            to = after.get("name")
            changed.append(
                f"renamed the {label.lower()} to {to}" if to else f"gave {name} its first name back"
            )
        return "; ".join(changed) or None
    if not new:
        return f"{'stopped describing' if shared else 'removed'} the {label.lower()} {name}"
    told = ", ".join(f"{key} {_text(value)}" for key, value in after.items() if key not in _UNTOLD)
    return f"{'described' if shared else 'added'} the {label.lower()} {name}" + f" ({told})" * bool(told)


def of_decision(subject: str, object: str | None, old: str | None, new: str | None) -> str:
    before, after = decode(old or "{}"), decode(new or "{}")
    what = finding((after or before).get("kind", "recommendation"), subject, object)
    if until := after.get("until"):
        return f"granted an exception until {until} for {what}"
    return f"{after['status']} {what}" if "status" in after else f"reopened {what}"


def of_edge(type: str, a: str, b: str, old: str | None, new: str | None) -> str | None:
    words = type.lower().replace("_", " ")
    came, went = _EDGES.get(type) or (f"linked {{a}} ({words}) {{b}}", f"unlinked {{a}} ({words}) {{b}}")
    came, went = came.format(a=a, b=b), went.format(a=a, b=b)
    if new == DENIED:
        return f"{went}, overruling all other origins"
    if old == DENIED and not new:
        return f"took back: {went}"
    before, after = decode(old or "{}"), decode(new or "{}")
    source = (after or before).get("inherited_from")
    if not new:
        return went + f", which it had inherited from {source}" * bool(source)
    if source and before.get("inherited_from"):
        way = " -> ".join(after.get("path", [source]))
        return f"{a} now inherits {b} by another way: {way}"
    if old and old != DENIED:
        changed = _differences(f"the link {a} ({words}) {b}", before, after)
        return "; ".join(changed) or None
    expression = after.get("expression")
    return came + (f", inherited from {source}" if source else f" as {_text(expression)}" * bool(expression))


def _differences(name: str, before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    told = []
    for key in sorted((before.keys() | after.keys()) - set(_UNTOLD)):
        old, new = before.get(key), after.get(key)
        if old == new and type(old) is type(new):
            continue
        if key == OVERRIDE:
            told.append(f"overrode what {name} inherits" if new else f"let {name} inherit again")
        elif key == SUGGESTED_CATEGORY:
            told.append(
                f"suggested the category {new} for {name}" if new else f"suggested no category for {name}"
            )
        elif key == "service_account" and isinstance(new, bool):
            told.append(f"marked {name} as {'a service account' if new else 'a person'}")
        elif new in (None, ""):
            told.append(f"cleared {key} of {name}" + f", which was {_text(old)}" * (old is not None))
        elif old in (None, ""):
            told.append(f"set {key} of {name} to {_text(new)}")
        else:
            told.append(f"changed {key} of {name} from {_text(old)} to {_text(new)}")
    return told


def _text(value: Any) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    text = text.lower() if isinstance(value, bool) else " ".join(text.split())
    return f"`{text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + '…'}`"
