"""Takes one edit back, and leaves what was said after it."""

import json
import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from governance_assets.catalog.stewardship.draft import Draft, Identity, by_identity, editing
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import ChangeSet, Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import ANNOTATION, canonical
from governance_assets.graph.journal import Journal
from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import STEWARDS


def edit_id(change_set: ChangeSet) -> str:
    return f"edit-{change_set.position}"


def edits(model: ReadModel) -> list[ChangeSet]:
    """All that stewards have done, oldest first."""
    positions = model.changes().table.filter("by_steward").select("position").unique().collect()
    return [model.change_set(position) for position in positions["position"].sort()]


def undo(graph: ContextGraph, word: str, actor: str) -> tuple[ChangeSet, ChangeSet]:
    """Returns the edit that `word` names, and the one that took it back."""
    position = int(found[1]) if (found := re.fullmatch(r"edit-(\d{1,12})", word)) else 0
    with graph.writing():
        since = [one for one in edits(graph.model()) if one.position >= position]
        if not since or (edit := since[0]).position != position or "moved" in edit.provenance:
            raise GovernanceError(f"There is no edit `{word}`. Each edit prints its id, such as edit-12.")
        with editing(graph, Provenance(f"undid {word}: {edit.reason}", actor, {"undoes": word})) as draft:
            _revert(draft, edit, [json.loads(one.provenance.get("moved", "{}")) for one in since])
    if not draft.recorded:
        raise GovernanceError(f"Nothing of `{word}` is left to undo: it was undone, or changed since.")
    return edit, draft.recorded


def _revert(draft: Draft, edit: ChangeSet, renames: list[Mapping[str, str]]) -> None:
    journal = Journal(draft.graph.home)
    before = by_identity(journal.asserted(pl.col("origin") == STEWARDS, edit.position - 1))
    made = by_identity(journal.changes(edit.position - 1, edit.position).collect())
    # Edges first, so that a node which the edit created can tell whether it is still needed.
    for then, text in sorted(made.items(), key=lambda item: not item[0][2]):
        label, uid, target, key = then
        for moved in renames:
            uid, target = moved.get(uid, uid), moved.get(target, target)
        identity: Identity = (label, uid, target, key)
        old, now = before.get(then), draft.facts.get(identity)
        if key == ANNOTATION:
            old = _reverted_properties(*(json.loads(part or "{}") for part in (old, text, now)))
        elif now != text or (not target and any(uid in other[1:3] for other in draft.facts if other[2])):
            continue
        if old is None:
            draft.facts.pop(identity, None)
        else:
            draft.facts[identity] = old


def _reverted_properties(old: dict[str, Any], made: dict[str, Any], now: dict[str, Any]) -> str | None:
    undone = {name for name in (*old, *made) if old.get(name) != made.get(name) == now.get(name)}
    kept = {name: value for name, value in now.items() if name not in undone}
    values = kept | {name: old[name] for name in undone if name in old}
    return canonical(values) if values else None
