"""A document to a typed block, or to every reason why it is not one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from governance_assets.config import ConfigModel, Refusal
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.pipeline.hocon.document import Document
from governance_assets.pipeline.hocon.messages import describe, is_mismatch, mismatch
from governance_assets.pipeline.hocon.problems import Problem, SpecError, key_path
from governance_assets.pipeline.hocon.shapes import ANYTHING, Shape, best_fit, fields_of, spelled

B = TypeVar("B", bound=ConfigModel)
Keys = tuple[str | int, ...]

_ABSENT = object()


def validate(document: Document, block_type: type[B]) -> B:
    """The document as a block. Raises `SpecError` with all its problems, in the order of their lines."""
    fields = fields_of(block_type)
    values = {
        key: value
        for key, value in document.values.items()
        if key in fields or not _is_variable(document, key, list(fields))
    }
    shapes = [Shape(block_type)]
    try:
        return block_type.model_validate(
            _converted(document, shapes, values, ()), context={"folder": document.path.parent}
        )
    except ValidationError as error:
        problems = list(_explain(document, shapes, (), error.errors(include_url=False)))
    except GovernanceError as error:
        problems = [document.problem((), str(error))]
    # Raised out here because pydantic's error, which quotes its input, must not be chained to it.
    order = {file: index for index, file in enumerate(document.files)}
    raise SpecError(sorted(problems, key=lambda problem: (order[problem.file], problem.line)))


def _is_variable(document: Document, key: str, fields: Sequence[str]) -> bool:
    if key in document.variables or (key == "vars" and isinstance(document.values[key], dict)):
        return True
    # A shared file holds variables for many specs, of which each uses a few.
    return document.locate([key])[0] != document.path and not did_you_mean(key, fields)


def _converted(document: Document, shapes: list[Shape], value: Any, keys: Keys) -> Any:
    """HOCON's conversions where pydantic's differ: `1.10` can be text, but `true` is not a number."""
    if isinstance(value, dict):
        shape = best_fit(shapes, value)
        return {
            key: _converted(document, shape.child(value, key), child, (*keys, key))
            for key, child in value.items()
        }
    if isinstance(value, list):
        shape = best_fit(shapes, value)
        return [
            _converted(document, shape.child(value, index), child, (*keys, index))
            for index, child in enumerate(value)
        ]
    if value is None or any(shape.noun == "any value" and not shape.choices for shape in shapes):
        return value
    text = document.written(keys)
    for choice in (choice for shape in shapes for choice in shape.choices):
        if spelled(choice) == text:
            return choice
    plain = [shape for shape in shapes if not shape.choices]
    if any(shape.noun in _nouns(value) for shape in plain):
        return value
    return text if any(shape.is_a(str, PurePath, int, float) or shape.takes_one for shape in plain) else value


def _nouns(value: Any) -> tuple[str, ...]:
    return ("true or false",) if isinstance(value, bool) else ("whole number", "number")


def _explain(
    document: Document, shapes: list[Shape], keys: Keys, errors: list[ErrorDetails]
) -> Iterator[Problem]:
    """Follow the errors down the types and the values together; each `loc` is relative to `keys`."""
    value = _at(document.values, keys)
    groups: defaultdict[str | int, list[ErrorDetails]] = defaultdict(list)
    for error in errors:
        if error["loc"]:
            groups[error["loc"][0]].append({**error, "loc": error["loc"][1:]})
        else:
            yield _problem(document, shapes, keys, error)
    if not groups:
        return
    shape = shapes[0] if len(shapes) == 1 else best_fit(shapes, value)
    if len(shapes) > 1 and _are_branches(shape, value, list(groups)):
        yield from _explain_union(document, shapes, keys, groups)
        return
    if model := shape.model(value):
        yield from _explain_keys(document, model, keys, groups)
    for key, group in groups.items():
        # pydantic adds a step for a faulty key of a mapping, and for a list written as its one item.
        added = key == "[key]" or (isinstance(key, int) and not isinstance(value, list))
        below = (
            [ANYTHING]
            if key == "[key]"
            else [shape]
            if added and shape.takes_one
            else shape.child(value, key)
        )
        yield from _explain(document, below, keys if added else (*keys, key), group)


def _are_branches(shape: Shape, value: Any, steps: list[str | int]) -> bool:
    """Whether the steps name a union's alternatives. A validator that runs before the union names keys."""
    if shape.is_tagged:
        return True
    model = shape.model(value)
    keys = {"type", *(value if isinstance(value, dict) else ()), *(fields_of(model) if model else ())}
    return not all(isinstance(step, int) or step in keys for step in steps)


def _explain_union(
    document: Document, shapes: list[Shape], keys: Keys, branches: dict[str | int, list[ErrorDetails]]
) -> list[Problem]:
    """Only the alternative that came closest, or else one problem that lists them all."""
    value = _at(document.values, keys)
    paired = len(branches) == len(shapes)
    # An alternative that got inside the value came closer than one that refused it whole.
    entered = any(error["loc"] for errors in branches.values() for error in errors)
    attempts = [
        list(_explain(document, [shapes[index] if paired else best_fit(shapes, value)], keys, errors))
        for index, errors in enumerate(branches.values())
        if any(error["loc"] if entered else not is_mismatch(error) for error in errors)
    ]
    if attempts:
        return min(attempts, key=len)
    return [_problem(document, shapes, keys, next(iter(branches.values()))[0])]


def _explain_keys(
    document: Document, model: type[BaseModel], keys: Keys, groups: dict[str | int, list[ErrorDetails]]
) -> Iterator[Problem]:
    """Unknown and missing keys, which are taken out of `groups`."""
    fields = fields_of(model)
    kinds = {str(key): group[0]["type"] for key, group in groups.items() if not group[0]["loc"]}
    missing = [key for key, kind in kinds.items() if kind == "missing"]
    unknown = [key for key, kind in kinds.items() if kind == "extra_forbidden"]
    for key in (*missing, *unknown):
        del groups[key]
    for key in unknown:
        hint = did_you_mean(key, missing) or did_you_mean(key, fields)
        missing = [name for name in missing if f"`{name}`" not in hint]
        hint = hint or f" The keys here are: {', '.join(fields)}."
        if not keys and "Did you mean" not in hint:
            hint += " A variable that nothing uses goes in `vars { }`."
        yield _own(document, (*keys, key), f"unknown key.{hint}")
    for key in missing:
        yield _own(document, (*keys, key), "is required.")


def _problem(document: Document, shapes: list[Shape], keys: Keys, error: ErrorDetails) -> Problem:
    cause = error.get("ctx", {}).get("error")
    public = _at(document.public_values, keys)
    if isinstance(cause, Refusal):
        return document.problem((*keys, *cause.keys), cause.message)
    if error["type"] == "missing":
        return _own(document, keys, "is required.")
    if is_mismatch(error) and public is not _ABSENT and shapes and ANYTHING not in shapes:
        return _own(document, keys, mismatch(shapes, public))
    return document.problem(keys, describe(error))


def _own(document: Document, keys: Keys, message: str) -> Problem:
    """A problem whose message was made from types and public values, and needs no redacting."""
    return Problem(*document.locate(keys), key_path(keys), message)


def _at(value: Any, keys: Keys) -> Any:
    with suppress(LookupError, TypeError):
        for key in keys:
            value = value[key]
        return value
    return _ABSENT
