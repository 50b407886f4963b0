"""Puts the pieces of a flow together as the values of one spec."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from governance_assets.compose.descriptions import map_text
from governance_assets.compose.flows import Flow, Move
from governance_assets.compose.graph_names import camel_case
from governance_assets.compose.parts import Part
from governance_assets.compose.planning.terms import is_exemplar
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.retrieve.config import PHASE_TABLES
from governance_assets.pipeline.spec import Keys

_STAGE_LISTS = (("retrieve", "stages"), ("train", "before"), ("train", "after"))
_IN_STEPS = "Compose a part of the request first: the rest then reuses that spec."


def _unused(name: str, taken: Collection[str]) -> str:
    options = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 3)))
    return next(option for option in options if option not in taken)


def column_names(flow: Flow) -> dict[str, str]:
    """A column for each element. A model's come first, since their names are not ours to choose."""
    columns: dict[str, str] = {}
    for move in sorted(flow.moves, key=lambda move: "model" not in (move.part.piece or {}).get("train", {})):
        for exemplar in filter(is_exemplar, move.part.output.terms):
            columns[move.substitution[exemplar]] = _unused(exemplar[2:], columns.values())
    return columns


class Assembly:
    """A flow's streams all become columns of the spec's one table, so branches follow one another."""

    def __init__(self, flow: Flow, spec: Path) -> None:
        self.values: dict[str, Any] = {}
        self.origins: dict[Keys, Part] = {}
        """The component behind each query, stage, model and persist."""
        self.produced: dict[str, str] = {}
        """The element in each column of `result`."""
        self._spec, self._columns = spec, column_names(flow)
        self._alive: set[str] = set()
        self._modelled: set[int] = set()
        for at, move in enumerate(flow.moves):
            self._add(at, move)
        self._finish(flow)

    def _add(self, at: int, move: Move) -> None:
        part = move.part
        if part.piece is None:
            raise GovernanceError(f"`{part.name}` has no `spec`, so the plan cannot be written. Give it one.")
        piece = self._filled(move)
        train, retrieve = piece.get("train", {}), piece.get("retrieve", {})
        late = any(link.step in self._modelled for link in move.inputs)
        if late and "before" in train and "model" not in train:
            train["after"] = [*train.pop("before"), *train.get("after", ())]
        model = train.get("model")
        if isinstance(model, list) or "type" in (model or ()):
            if first := self.origins.get(("train", "model")):
                raise GovernanceError(
                    f"The plan needs `{first.name}` and `{part.name}`, and a spec has one model. {_IN_STEPS}"
                )
            self.origins["train", "model"] = part
        if late or model:
            self._modelled.add(at)
        queries = retrieve.get("queries", {})
        self.origins |= {("retrieve", "queries", name): part for name in queries}
        subjects = [element for pattern in part.inputs for element in pattern.elements]
        if subjects and not all(query.get("auxiliary") for query in queries.values()):
            retrieve.setdefault("combine", "join")
            retrieve.setdefault("on", self._columns[move.substitution[subjects[0]]])
        for phase, key in _STAGE_LISTS:
            if piece.get(phase, {}).get(key):
                self.origins[phase, key, len(self.values.get(phase, {}).get(key, ()))] = part
        for key in piece.get("persist", ()):
            self.origins.setdefault(("persist", key), part)
        self._merge(self.values, piece, (), part)
        made = {move.substitution[element] for element in part.output.elements if is_exemplar(element)}
        self._alive = made if part.new_rows else self._alive | made

    def _filled(self, move: Move) -> dict[str, Any]:
        """The piece with columns for its elements, and with names that no other piece has taken."""
        part, so_far = move.part, self.values.get("retrieve", {})
        name = re.sub(r"^(?=[^A-Za-z])", "spec_", self._spec.stem.replace("-", "_"))
        words = {
            term: self._columns[value] for term, value in move.substitution.items() if value in self._columns
        }
        words |= {"<Name>": camel_case(name), "<NAME>": name.upper()}
        taken = {*so_far.get("queries", ()), *PHASE_TABLES}
        for query in (part.piece or {}).get("retrieve", {}).get("queries", ()):
            words[query] = _unused(query, taken)
        parameters = {key: _unused(key, so_far.get("parameters", ())) for key in part.arguments}
        used: dict[str, Any] = {}

        def word(found: re.Match[str]) -> str:
            if found[0][0] == "$" and (key := found[0][1:]) in parameters:
                used[parameters[key]] = part.arguments[key]
                return f"${parameters[key]}"
            return words.get(found[0], found[0])

        def text(value: str) -> Any:
            if value[:1] == "$" and value[1:] in part.arguments:
                return part.arguments[value[1:]]
            return re.sub(r"<Name>|<NAME>|[?$]?\w+", word, value)

        piece: dict[str, Any] = map_text(part.piece, text)
        self._rebase(piece, part.place.file.parent)
        if used:
            piece.setdefault("retrieve", {}).setdefault("parameters", {}).update(used)
        return piece

    def _rebase(self, value: Any, folder: Path) -> None:
        """A component names files from its own folder, and a spec from the spec's."""
        if isinstance(value, dict):
            for key in {"file", "script", "function"} & value.keys():
                path = value[key]
                if isinstance(path, str) and not path.startswith(("/", "~", "${")):
                    if key != "file" and ":" not in path:
                        path = ".py:".join(path.rsplit(".", 1))
                    value[key] = Path(os.path.relpath(folder / path, self._spec.resolve().parent)).as_posix()
            value = [child for key, child in value.items() if key not in ("schema", "parameters", "persist")]
        for child in value if isinstance(value, list) else ():
            self._rebase(child, folder)

    def _merge(self, whole: dict[str, Any], piece: dict[str, Any], keys: Keys, part: Part) -> None:
        for key, value in piece.items():
            old = whole.get(key)
            if value is None:
                whole.pop(key, None)
            elif isinstance(value, dict) and isinstance(old, dict | None):
                self._merge(whole.setdefault(key, {}), value, (*keys, key), part)
            elif isinstance(value, list) and isinstance(old, list):
                old += [item for item in value if isinstance(item, dict) or item not in old]
            elif whole.setdefault(key, value) != value:
                where = ".".join(map(str, (*keys, key)))
                raise GovernanceError(
                    f"`{part.name}` needs `{where} = {value}`, and an earlier step `{old}`. {_IN_STEPS}"
                )

    def _finish(self, flow: Flow) -> None:
        for variable, element in flow.produced.items():
            if element not in self._alive:
                raise GovernanceError(
                    f"`{variable}` is no column of the plan's last rows. Take it out of PRODUCE."
                )
            self.produced[variable[1:]] = element
            if (name := flow.names.get(element)) in self._alive and name not in flow.produced.values():
                self.produced.setdefault(f"{variable[1:]}_name", str(name))
        pairs = [(self._columns[element], column) for column, element in self.produced.items()]
        listed = ", ".join(f'"{old}"' if old == new else f'"{old}" AS "{new}"' for old, new in pairs)
        given = " AND ".join(
            f'"{self._columns[element]}" IS NOT NULL' for element in sorted(flow.matched & self._alive)
        )
        query = f"SELECT {listed}\nFROM input\nWHERE {given}"
        self.values.setdefault("train", {}).setdefault("after", []).append({"type": "sql", "query": query})
