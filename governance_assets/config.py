"""Base classes for the config models of a spec, and the registries in which a `type` key is looked up."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, wraps
from importlib.metadata import entry_points
from typing import Annotated, Any, Generic, NoReturn, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, GetCoreSchemaHandler, ValidationError
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from governance_assets.errors import GovernanceError, did_you_mean

ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

Names = Annotated[list[str], ONE_OR_MANY]
"""A list of text, which may be written without brackets when it has one item."""

Keys = tuple[str | int, ...]
"""The path to a value in a spec."""


def _days(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (found := re.fullmatch(r"(\d+)\s*(d|days?|w|weeks?)?", value.strip())):
        raise ValueError("give a number of days, such as `30` or `30 days`.")
    return int(found[1]) * (7 if (found[2] or "").startswith("w") else 1)


DAYS = BeforeValidator(_days)
"""Lets a number of days be written as `30 days` or `2 weeks`."""


class FieldError(ValueError):
    """A validation error at one of the keys under the value that it checks."""

    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(keys, message)
        self.keys = keys
        self.message = message

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.keys))}: {self.message}" if self.keys else self.message


def fail_at(keys: str | Sequence[str | int], message: str) -> NoReturn:
    """Fail a validator, so that the problem is shown at `keys` under the model or field being checked."""
    raise FieldError((keys,) if isinstance(keys, str) else tuple(keys), message)


def _collect_governance_errors(schema: Any) -> None:
    """pydantic collects only ValueErrors: any other would lose its key and hide all the other problems."""
    if isinstance(schema, list | tuple):
        for part in schema:
            _collect_governance_errors(part)
    elif isinstance(schema, dict):
        if schema.get("type") in ("no-info", "with-info") and not hasattr(schema["function"], "collected"):
            schema["function"] = _collected(schema["function"])
        _collect_governance_errors([part for key, part in schema.items() if key != "default"])


def _collected(validator: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(validator, updated=())
    def run(*arguments: Any) -> Any:
        try:
            return validator(*arguments)
        except GovernanceError as error:
            raise ValueError(str(error)) from error

    vars(run)["collected"] = True
    return run


class ConfigModel(BaseModel):
    """The base class of every part of a spec. Its fields give the validation and the reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        polymorphic_serialization=True,
    )

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        # A model that contains itself is not finished yet; the outermost call covers it.
        with suppress(LookupError):
            _collect_governance_errors(handler.resolve_ref_schema(schema))
        return schema


class Variant(ConfigModel):
    """A config model that a spec picks by name. Each subclass gives `type` its name as the default."""

    type: str


V = TypeVar("V", bound=Variant)


class Registry(Generic[V]):
    """The variants of one kind. `Annotated[Stage, STAGES]` makes a field that takes any of them."""

    def __init__(self, noun: str, *members: type[V]) -> None:
        self.noun = noun
        self._own = members

    @property
    def members(self) -> Mapping[str, type[V]]:
        """Built-in variants, then those of the entry point group `governance_assets.<noun>s`."""
        return self._loaded[0]

    @property
    def broken(self) -> Mapping[str, str]:
        """The entry points that were left out, each with the reason."""
        return self._loaded[1]

    @cached_property
    def _loaded(self) -> tuple[dict[str, type[V]], dict[str, str]]:
        members = {_name_of(member): member for member in self._own}
        broken = {}
        for point in entry_points(group=f"governance_assets.{self.noun}s"):
            try:
                member = point.load()
                if members.setdefault(_name_of(member), member) is not member:
                    broken[point.name] = f"the name `{_name_of(member)}` is taken"
            except (Exception, SystemExit) as error:
                broken[point.name] = f"{type(error).__name__}: {error}"
        return members, broken

    def build(self, value: Any, context: Any = None) -> V:
        """The variant that `value` names in its `type`. `context` goes to its validators."""
        if isinstance(value, Variant):
            member = self.members.get(value.type)
            if member is None:
                self._fail_at(value, ("type",), self._unknown(value.type))
            return member.model_validate(value, context=context)
        if not isinstance(value, Mapping):
            example = value if isinstance(value, str) and value in self.members else "..."
            self._fail_at(value, (), f"must be a block such as `{{ type = {example} }}`.")
        name = value.get("type")
        if name is None:
            for key in value:
                if key != "type" and did_you_mean(str(key), ["type"]):
                    self._fail_at(value, (key,), "unknown key. Did you mean `type`?")
            self._fail_at(value, ("type",), f"a {self.noun} needs a `type`.{self._choices}")
        if not isinstance(name, str) or name not in self.members:
            self._fail_at(value, ("type",), self._unknown(str(name)))
        return self.members[name].model_validate(value, context=context)

    @property
    def _choices(self) -> str:
        return f" Choose from: {', '.join(self.members)}."

    def _unknown(self, name: str) -> str:
        failures = "".join(
            f" The plug-in `{point}` did not load ({why})." for point, why in self.broken.items()
        )
        return f"there is no {self.noun} `{name}`.{did_you_mean(name, self.members)}{self._choices}{failures}"

    def _fail_at(self, value: Any, keys: tuple[str, ...], problem: str) -> NoReturn:
        error = PydanticCustomError("unknown_variant", "{problem}", {"problem": problem})
        raise ValidationError.from_exception_data(self.noun, [{"type": error, "loc": keys, "input": value}])

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        def variant(value: Any, info: core_schema.ValidationInfo) -> V:
            return self.build(value, info.context)

        return core_schema.with_info_plain_validator_function(variant)


def _name_of(member: type[Variant]) -> str:
    if not (isinstance(member, type) and issubclass(member, Variant)):
        raise TypeError(f"{member!r} is not a subclass of Variant")
    name = member.model_fields["type"].default
    if not isinstance(name, str):
        raise TypeError(f"{member.__name__} gives `type` no default")
    return name
