"""Validates a document against a config model, and reports every problem with its line."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from governance_assets.config import ConfigModel, FieldError, Keys
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.pipeline.hocon.document import Document
from governance_assets.pipeline.hocon.field_types import ANYTHING, FieldType, as_hocon, best_fit, fields_of
from governance_assets.pipeline.hocon.messages import describe, is_mismatch, mismatch
from governance_assets.pipeline.hocon.problems import Problem, SpecError, key_path

B = TypeVar("B", bound=ConfigModel)

_ABSENT = object()


def validate(document: Document, config_type: type[B]) -> B:
    """The document as a config model. Raises `SpecError` with all its problems, in line order."""
    fields = fields_of(config_type)
    values = {
        key: value
        for key, value in document.values.items()
        if key in fields or not _is_variable(document, key, list(fields))
    }
    types = [FieldType(config_type)]
    try:
        return config_type.model_validate(
            _converted(document, types, values, ()), context={"folder": document.path.parent}
        )
    except ValidationError as error:
        problems = list(_explain(document, types, (), error.errors(include_url=False)))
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


def _converted(document: Document, types: list[FieldType], value: Any, keys: Keys) -> Any:
    """HOCON's conversions where pydantic's differ: `1.10` can be text, but `true` is not a number."""
    if isinstance(value, dict):
        field_type = best_fit(types, value)
        return {
            key: _converted(document, field_type.child(value, key), child, (*keys, key))
            for key, child in value.items()
        }
    if isinstance(value, list):
        field_type = best_fit(types, value)
        return [
            _converted(document, field_type.child(value, index), child, (*keys, index))
            for index, child in enumerate(value)
        ]
    if value is None or any(
        field_type.noun == "any value" and not field_type.choices for field_type in types
    ):
        return value
    text = document.written(keys)
    for choice in (choice for field_type in types for choice in field_type.choices):
        if as_hocon(choice) == text:
            return choice
    plain = [field_type for field_type in types if not field_type.choices]
    if any(field_type.noun in _nouns(value) for field_type in plain):
        return value
    return (
        text
        if any(field_type.is_a(str, PurePath, int, float) or field_type.takes_one for field_type in plain)
        else value
    )


def _nouns(value: Any) -> tuple[str, ...]:
    return ("true or false",) if isinstance(value, bool) else ("whole number", "number")


def _explain(
    document: Document, types: list[FieldType], keys: Keys, errors: list[ErrorDetails]
) -> Iterator[Problem]:
    """Follow the errors down the types and the values together; each `loc` is relative to `keys`."""
    value = _at(document.values, keys)
    groups: defaultdict[str | int, list[ErrorDetails]] = defaultdict(list)
    for error in errors:
        if error["loc"]:
            groups[error["loc"][0]].append({**error, "loc": error["loc"][1:]})
        else:
            yield _problem(document, types, keys, error)
    if not groups:
        return
    field_type = types[0] if len(types) == 1 else best_fit(types, value)
    if len(types) > 1 and _are_branches(field_type, value, list(groups)):
        yield from _explain_union(document, types, keys, groups)
        return
    if model := field_type.model(value):
        yield from _explain_keys(document, model, keys, groups)
    for key, group in groups.items():
        # pydantic adds a step for a faulty key of a mapping, and for a list written as its one item.
        added = key == "[key]" or (isinstance(key, int) and not isinstance(value, list))
        below = (
            [ANYTHING]
            if key == "[key]"
            else [field_type]
            if added and field_type.takes_one
            else field_type.child(value, key)
        )
        yield from _explain(document, below, keys if added else (*keys, key), group)


def _are_branches(field_type: FieldType, value: Any, steps: list[str | int]) -> bool:
    """Whether the steps name a union's alternatives. A validator that runs before the union names keys."""
    if field_type.is_tagged:
        return True
    model = field_type.model(value)
    keys = {"type", *(value if isinstance(value, dict) else ()), *(fields_of(model) if model else ())}
    return not all(isinstance(step, int) or step in keys for step in steps)


def _explain_union(
    document: Document, types: list[FieldType], keys: Keys, branches: dict[str | int, list[ErrorDetails]]
) -> list[Problem]:
    """Only the alternative that came closest, or else one problem that lists them all."""
    value = _at(document.values, keys)
    paired = len(branches) == len(types)
    # An alternative that got inside the value came closer than one that refused it whole.
    entered = any(error["loc"] for errors in branches.values() for error in errors)
    attempts = [
        list(_explain(document, [types[index] if paired else best_fit(types, value)], keys, errors))
        for index, errors in enumerate(branches.values())
        if any(error["loc"] if entered else not is_mismatch(error) for error in errors)
    ]
    if attempts:
        return min(attempts, key=len)
    return [_problem(document, types, keys, next(iter(branches.values()))[0])]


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


def _problem(document: Document, types: list[FieldType], keys: Keys, error: ErrorDetails) -> Problem:
    cause = error.get("ctx", {}).get("error")
    public = _at(document.public_values, keys)
    if isinstance(cause, FieldError):
        return document.problem((*keys, *cause.keys), cause.message)
    if error["type"] == "missing":
        return _own(document, keys, "is required.")
    if is_mismatch(error) and public is not _ABSENT and types and ANYTHING not in types:
        return _own(document, keys, mismatch(types, public))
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
