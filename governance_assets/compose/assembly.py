"""Merges the spec fragments of a planned flow into the values of one spec."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from governance_assets.compose.components import SpecComponent
from governance_assets.compose.config import map_text
from governance_assets.compose.flows import Flow, FlowStep
from governance_assets.compose.graph_names import camel_case
from governance_assets.compose.planning.terms import is_exemplar
from governance_assets.config import Keys
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.retrieve.config import PHASE_TABLES

_STAGE_LISTS = (("retrieve", "stages"), ("train", "before"), ("train", "after"))
_IN_STEPS = "Compose a part of the request first: the rest then reuses that spec."


def _unused(name: str, taken: Collection[str]) -> str:
    options = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 3)))
    return next(option for option in options if option not in taken)


def column_names(flow: Flow) -> dict[str, str]:
    """A column for each element. A model's come first, since their names are not ours to choose."""
    columns: dict[str, str] = {}
    for step in sorted(
        flow.steps, key=lambda step: "model" not in (step.component.fragment or {}).get("train", {})
    ):
        for exemplar in filter(is_exemplar, step.component.output.terms):
            columns[step.substitution[exemplar]] = _unused(exemplar[2:], columns.values())
    return columns


class Assembly:
    """A flow's streams all become columns of the spec's one table, so branches follow one another."""

    def __init__(self, flow: Flow, spec: Path) -> None:
        self.values: dict[str, Any] = {}
        self.origins: dict[Keys, SpecComponent] = {}
        """The component behind each query, stage, model and persist."""
        self.produced: dict[str, str] = {}
        """The element in each column of `result`."""
        self._spec, self._columns = spec, column_names(flow)
        self._alive: set[str] = set()
        self._modelled: set[int] = set()
        for at, step in enumerate(flow.steps):
            self._add(at, step)
        self._finish(flow)

    def _add(self, at: int, step: FlowStep) -> None:
        component = step.component
        if component.fragment is None:
            raise GovernanceError(
                f"`{component.name}` has no `spec`, so the plan cannot be written. Give it one."
            )
        fragment = self._filled(step)
        train, retrieve = fragment.get("train", {}), fragment.get("retrieve", {})
        late = any(link.step in self._modelled for link in step.inputs)
        if late and "before" in train and "model" not in train:
            train["after"] = [*train.pop("before"), *train.get("after", ())]
        model = train.get("model")
        if isinstance(model, list) or "type" in (model or ()):
            if first := self.origins.get(("train", "model")):
                raise GovernanceError(
                    f"The plan needs `{first.name}` and `{component.name}`, and a spec has one model. "
                    + _IN_STEPS
                )
            self.origins["train", "model"] = component
        if late or model:
            self._modelled.add(at)
        queries = retrieve.get("queries", {})
        self.origins |= {("retrieve", "queries", name): component for name in queries}
        subjects = [element for pattern in component.inputs for element in pattern.elements]
        if subjects and not all(query.get("auxiliary") for query in queries.values()):
            retrieve.setdefault("combine", "join")
            retrieve.setdefault("on", self._columns[step.substitution[subjects[0]]])
        for phase, key in _STAGE_LISTS:
            if fragment.get(phase, {}).get(key):
                self.origins[phase, key, len(self.values.get(phase, {}).get(key, ()))] = component
        for key in fragment.get("persist", ()):
            self.origins.setdefault(("persist", key), component)
        self._merge(self.values, fragment, (), component)
        made = {step.substitution[element] for element in component.output.elements if is_exemplar(element)}
        self._alive = made if component.new_rows else self._alive | made

    def _filled(self, step: FlowStep) -> dict[str, Any]:
        """The piece with columns for its elements, and with names that no other piece has taken."""
        component, so_far = step.component, self.values.get("retrieve", {})
        name = re.sub(r"^(?=[^A-Za-z])", "spec_", self._spec.stem.replace("-", "_"))
        words = {
            term: self._columns[value] for term, value in step.substitution.items() if value in self._columns
        }
        words |= {"<Name>": camel_case(name), "<NAME>": name.upper()}
        taken = {*so_far.get("queries", ()), *PHASE_TABLES}
        for query in (component.fragment or {}).get("retrieve", {}).get("queries", ()):
            words[query] = _unused(query, taken)
        parameters = {key: _unused(key, so_far.get("parameters", ())) for key in component.arguments}
        used: dict[str, Any] = {}

        def word(found: re.Match[str]) -> str:
            if found[0][0] == "$" and (key := found[0][1:]) in parameters:
                used[parameters[key]] = component.arguments[key]
                return f"${parameters[key]}"
            return words.get(found[0], found[0])

        def text(value: str) -> Any:
            if value[:1] == "$" and value[1:] in component.arguments:
                return component.arguments[value[1:]]
            return re.sub(r"<Name>|<NAME>|[?$]?\w+", word, value)

        fragment: dict[str, Any] = map_text(component.fragment, text)
        self._rebase(fragment, component.place.file.parent)
        if used:
            fragment.setdefault("retrieve", {}).setdefault("parameters", {}).update(used)
        return fragment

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

    def _merge(
        self, whole: dict[str, Any], fragment: dict[str, Any], keys: Keys, component: SpecComponent
    ) -> None:
        for key, value in fragment.items():
            old = whole.get(key)
            if value is None:
                whole.pop(key, None)
            elif isinstance(value, dict) and isinstance(old, dict | None):
                self._merge(whole.setdefault(key, {}), value, (*keys, key), component)
            elif isinstance(value, list) and isinstance(old, list):
                old += [item for item in value if isinstance(item, dict) or item not in old]
            elif whole.setdefault(key, value) != value:
                where = ".".join(map(str, (*keys, key)))
                raise GovernanceError(
                    f"`{component.name}` needs `{where} = {value}`, and an earlier step `{old}`. {_IN_STEPS}"
                )

    def _finish(self, flow: Flow) -> None:
        self.values.setdefault("retrieve", {})["managed_only"] = True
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
