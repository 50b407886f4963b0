"""Which checks a rule can carry, and what the names that each one lists must be."""

import re
from collections.abc import Sequence
from typing import get_args

import polars as pl

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.people import person_of_login
from governance_assets.graph.schema import ERASED, Label, ZoneName

CYPHER = "cypher"
LISTS: dict[str, tuple[Label, ...]] = {
    "readers": ("Person", "Role", "Organization"),
    "stays_in": ("Database", "Schema", "Zone"),
    "never_with": ("Tag", "Term"),
    "has_owner": (),
    "meets_quality": (),
    CYPHER: (),
}
"""For each check, the labels of what its `allowed` names."""


def check_named(text: str) -> str:
    name = re.sub(r"[\s-]+", "_", text.strip().lower())
    if name not in LISTS:
        advice = did_you_mean(name, LISTS) or f" Choose from: {', '.join(LISTS)}."
        raise GovernanceError(f"There is no check `{text}`.{advice}")
    return name


def check_list(check: str, allowed: Sequence[str]) -> None:
    """Refuses a list that is missing or has no use. `readers` may have none: then nobody may read."""
    if not allowed and check in ("stays_in", "never_with", CYPHER):
        wanted = "its query" if check == CYPHER else f"at least one {_kinds(check)}"
        raise GovernanceError(f"The check `{check}` needs {wanted} in `allowed`.")
    if allowed and not LISTS[check] and check != CYPHER:
        raise GovernanceError(f"The check `{check}` takes no list. Leave `allowed` empty.")


def listed_uids(model: ReadModel, check: str, allowed: Sequence[str]) -> list[str]:
    """A name means all that it fits: a role and a team may share one, and so may two databases' schemas."""
    if not LISTS[check]:
        return []
    nodes, found = model.names.nodes.filter(pl.col("label").is_in(LISTS[check])), []
    spelled = pl.col("name").str.to_lowercase()
    for name in (name for name in allowed if name != ERASED):
        typed = " ".join(name.split()).lower()
        in_database = (pl.col("label") == "Schema") & spelled.str.ends_with(f".{typed}")
        uids = nodes.filter((spelled == typed) | (pl.col("uid") == typed) | in_database)["uid"]
        if "Zone" in LISTS[check] and typed in get_args(ZoneName):
            found.append(f"zone:{typed}")
        elif "Person" in LISTS[check] and (person := person_of_login(model, name)):
            found.append(person.uid)
        elif uids.is_empty():
            raise GovernanceError(f"There is no {_kinds(check)} `{name}`.{did_you_mean(name, nodes['name'])}")
        found.extend(uids)
    return sorted(set(found))


def _kinds(check: str) -> str:
    *first, last = (label.lower().replace("ization", "isation") for label in LISTS[check])
    return f"{', '.join(first)} or {last}"
