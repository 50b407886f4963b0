"""Takes one edit back, wholly or for some assets, and leaves what was said after it."""

import json
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import polars as pl

from governance_assets.catalog.stewardship.draft import Identity, editing
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import ChangeSet, Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import ANNOTATION, DENIED, IDENTITY, canonical
from governance_assets.graph.model import Node, ReadModel
from governance_assets.graph.model.former_names import with_parts
from governance_assets.graph.schema import STEWARDS


def edit_id(change_set: ChangeSet) -> str:
    return f"edit-{change_set.position}"


def edits(model: ReadModel) -> list[ChangeSet]:
    """All that stewards have done, oldest first."""
    positions = model.changes().table.filter("by_steward").select("position").unique().collect()
    return [model.change_set(position) for position in positions["position"].sort()]


def undo(graph: ContextGraph, word: str, actor: str, only: Node | None = None) -> tuple[ChangeSet, ChangeSet]:
    """Returns the edit that `word` names, and the one that took it back: all, or `only` for one asset."""
    with graph.writing():
        edit = EditLog(graph.model()).find(word)
        reason = f"undid {word}{f' for {only.name}' if only else ''}: {edit.reason}"
        details = {"undoes": word} | ({"partly": "true"} if only else {})
        with editing(graph, Provenance(reason, actor, details)) as draft:
            scope = with_parts(draft.model, {only.uid}) if only else None
            for identity, text in EditLog(draft.model).reversal(edit.position, scope).items():
                if text is None:
                    del draft.facts[identity]
                else:
                    draft.facts[identity] = text
    if not draft.recorded:
        raise GovernanceError(f"Nothing of `{word}` is left to undo: it was undone, or changed since.")
    return edit, draft.recorded


class EditLog:
    """What each edit changed, and what is left of it."""

    def __init__(self, model: ReadModel) -> None:
        self._model, self._rows = model, model.changes().with_earlier(pl.col("origin") == STEWARDS)
        self._change_sets: dict[int, ChangeSet] = {}

    def find(self, word: str) -> ChangeSet:
        position = int(found[1]) if (found := re.fullmatch(r"edit-(\d{1,12})", word)) else 0
        if position not in self._rows["position"] or "moved" in self._edit(position).provenance:
            raise GovernanceError(f"There is no edit `{word}`. Each edit prints its id, such as edit-12.")
        return self._edit(position)

    def is_undone(self, position: int) -> bool:
        word = f"edit-{position}"
        return any(
            one.provenance.get("undoes") == word
            and "partly" not in one.provenance
            and not self.is_undone(one.position)
            for one in self._since(position)
        )

    def subjects(self, position: int) -> set[str]:
        """The uids of what the edit speaks of. A decision speaks of its asset."""
        facts = list(self._made(position))
        # A tag or a term that was made for a link is no subject of its own.
        linked = {uid for (_, start, end, _), *_ in facts if end for uid in (start, end)}
        return {
            self._decided.get(subject, subject)
            for identity, subject, *_ in facts
            if identity[2] or identity[3] or subject not in linked
        }

    def reversal(self, position: int, scope: Collection[str] | None = None) -> dict[Identity, str | None]:
        """What each fact must become to take the edit back. None removes it."""
        found: dict[Identity, str | None] = {}
        # Edges first, so that a node which the edit created can tell whether it is still needed.
        for identity, subject, old, made in sorted(self._made(position), key=lambda one: not one[0][2]):
            _, uid, target, key = identity
            if scope is not None and self._decided.get(subject, subject) not in scope:
                continue
            now = self._facts.get(identity)
            if key == ANNOTATION:
                old = _reverted_properties(*(json.loads(part or "{}") for part in (old, made, now)))
            elif now != made or (not target and not old and made != DENIED and self._is_linked(uid, found)):
                continue
            if old != now:
                found[identity] = old
        return found

    def _is_linked(self, uid: str, changed: dict[Identity, str | None]) -> bool:
        edges = (one for one in (*self._facts, *changed) if one[2] and uid in one[1:3])
        return any(changed.get(one, "kept") for one in edges)

    def _made(self, position: int) -> Iterator[tuple[Identity, str, str | None, str | None]]:
        """Each fact under today's names, with its subject, and its text before and after."""
        renames = [
            json.loads(one.provenance["moved"]) for one in self._since(position) if "moved" in one.provenance
        ]
        rows = self._rows.filter(position=position).select(*IDENTITY, "subject", "old", "properties")
        for label, uid, target, key, subject, old, made in rows.iter_rows():
            for moved in renames:
                uid, target, subject = (moved.get(one, one) for one in (uid, target, subject))
            yield (label, uid, target, key), subject, old, made

    def _since(self, position: int) -> list[ChangeSet]:
        return [self._edit(later) for later in self._positions if later > position]

    def _edit(self, position: int) -> ChangeSet:
        if position not in self._change_sets:
            self._change_sets[position] = self._model.change_set(position)
        return self._change_sets[position]

    @cached_property
    def _positions(self) -> list[int]:
        return self._rows["position"].unique().sort().to_list()

    @cached_property
    def _facts(self) -> dict[Identity, str]:
        last = self._rows.unique(IDENTITY, keep="last").drop_nulls("properties")
        return {row[:4]: row[4] for row in last.select(*IDENTITY, "properties").iter_rows()}

    @cached_property
    def _decided(self) -> dict[str, str]:
        """The asset of each recommendation that was ever decided."""
        about = self._rows.filter(label="ABOUT").sort("position", ~pl.col("is_removal"))
        return dict(about["uid", "target"].iter_rows())


def _reverted_properties(old: dict[str, Any], made: dict[str, Any], now: dict[str, Any]) -> str | None:
    undone = {name for name in (*old, *made) if old.get(name) != made.get(name) == now.get(name)}
    kept = {name: value for name, value in now.items() if name not in undone}
    values = kept | {name: old[name] for name in undone if name in old}
    return canonical(values) if values else None
