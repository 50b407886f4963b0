"""Inspects a config field's type annotation, for error messages and the reference."""

from collections import abc
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, Discriminator
from pydantic.fields import FieldInfo

from governance_assets.config import ONE_OR_MANY, Registry

# In order, since a bool is an int and a datetime is a date.
_SIMPLE: tuple[tuple[type, str], ...] = (
    (bool, "true or false"),
    (int, "whole number"),
    (float, "number"),
    (str, "text"),
    (PurePath, "path"),
    (datetime, "date and time"),
    (date, "date"),
    (timedelta, "duration"),
)


@dataclass(frozen=True)
class FieldType:
    """One alternative of an annotation, with the metadata that `Annotated` put around it."""

    annotation: Any
    metadata: tuple[Any, ...] = ()

    @property
    def registry(self) -> Registry[Any] | None:
        return next((item for item in self.metadata if isinstance(item, Registry)), None)

    @property
    def takes_one(self) -> bool:
        """Whether this list may be written as its only item."""
        return ONE_OR_MANY in self.metadata

    @property
    def is_tagged(self) -> bool:
        return any(isinstance(item, Discriminator) for item in self.metadata)

    @property
    def choices(self) -> tuple[Any, ...]:
        if get_origin(self.annotation) is Literal:
            return tuple(item.value if isinstance(item, Enum) else item for item in get_args(self.annotation))
        return tuple(member.value for member in self.annotation) if self.is_a(Enum) else ()

    @property
    def is_list(self) -> bool:
        return self.is_a(abc.Sequence, abc.Set) and not self.is_a(str, bytes)

    @property
    def is_block(self) -> bool:
        return self.is_a(BaseModel, abc.Mapping)

    @property
    def noun(self) -> str:
        if self.is_block or self.is_list:
            return "block" if self.is_block else "list"
        return next((noun for kind, noun in _SIMPLE if self.is_a(kind)), "any value")

    def is_a(self, *kinds: type) -> bool:
        origin = get_origin(self.annotation) or self.annotation
        return isinstance(origin, type) and issubclass(origin, kinds)

    def model(self, value: Any = None) -> type[BaseModel] | None:
        """The config model that a value of this type becomes."""
        if self.registry is None:
            return self.annotation if self.is_a(BaseModel) else None
        name = value.get("type") if isinstance(value, dict) else None
        return self.registry.members.get(name) if isinstance(name, str) else None

    def child(self, value: Any, key: str | int) -> list["FieldType"]:
        """The types allowed under one key or index of a value."""
        if model := self.model(value):
            field = fields_of(model).get(str(key))
            return field_types(field) if field else [ANYTHING]
        arguments = [argument for argument in get_args(self.annotation) if argument is not ...]
        if not arguments or not (self.is_list or self.is_block):
            return [ANYTHING]
        positional = self.is_list and isinstance(key, int) and key < len(arguments)
        return types_of(arguments[int(key) if positional else -1])


ANYTHING = FieldType(Any)


def types_of(annotation: Any, metadata: tuple[Any, ...] = ()) -> list[FieldType]:
    """The alternatives of an annotation, other than None."""
    origin = get_origin(annotation)
    if origin is Annotated:
        inner, *added = get_args(annotation)
        flat = [
            part for item in added for part in (_metadata(item) if isinstance(item, FieldInfo) else [item])
        ]
        return types_of(inner, (*flat, *metadata))
    if origin in (Union, UnionType):
        return [field_type for option in get_args(annotation) for field_type in types_of(option, metadata)]
    if hasattr(annotation, "__value__"):
        return types_of(annotation.__value__, metadata)
    return [] if annotation is NoneType else [FieldType(annotation, metadata)]


def field_types(field: FieldInfo) -> list[FieldType]:
    return types_of(field.annotation, _metadata(field))


def _metadata(field: FieldInfo) -> tuple[Any, ...]:
    tag = Discriminator(field.discriminator) if isinstance(field.discriminator, str) else field.discriminator
    return (*field.metadata, tag) if tag else tuple(field.metadata)


def fields_of(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """A config model's fields under the keys that a spec uses for them."""
    return {
        field.validation_alias if isinstance(field.validation_alias, str) else field.alias or name: field
        for name, field in model.model_fields.items()
    }


def best_fit(types: list[FieldType], value: Any) -> FieldType:
    """The alternative that a block or list was most likely meant as."""

    def shared_keys(field_type: FieldType) -> int:
        model = field_type.model(value)
        fields = fields_of(model) if model else {}
        return sum(
            1 + 9 * (value[key] in field_types(fields[key])[0].choices) for key in value if key in fields
        )

    if isinstance(value, dict):
        return max(
            (field_type for field_type in types if field_type.is_block), key=shared_keys, default=ANYTHING
        )
    return next((field_type for field_type in types if field_type.is_list), ANYTHING)


def as_hocon(value: Any) -> str:
    """A single value as HOCON spells it."""
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
