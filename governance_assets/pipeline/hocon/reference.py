"""The spec reference, as Markdown made from the types."""

import inspect
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from governance_assets.config import ConfigModel, Registry
from governance_assets.pipeline.hocon.field_types import ANYTHING, FieldType, as_hocon, field_types, fields_of

_BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}
_LENGTHS = {"min_length": "at least", "max_length": "at most"}
_PLURALS = {"number": "numbers", "whole number": "whole numbers", "path": "paths", "any value": "values"}


def reference(config_type: type[ConfigModel], title: str) -> str:
    """A `##` section on a block, with a sub-section on each block inside it, named by its key."""
    page = _Page({config_type: title})
    return "\n\n".join(page.section(config_type, level=2, prefix="")) + "\n"


def variants_reference(registry: Registry[Any]) -> str:
    """A `##` section on a registry, such as `Stages`, with a `###` section on each `type`."""
    page = _Page({member: f"`{name}`" for name, member in registry.members.items()})
    index = [
        [_link(f"`{name}`", name), _docstring(member).split("\n\n")[0]]
        for name, member in registry.members.items()
    ]
    parts = [f"## {_title(registry)}", _table(["type", "what it does"], index)]
    for name, member in registry.members.items():
        parts.extend(page.section(member, level=3, prefix=f"{name}.", without="type"))
    return "\n\n".join(parts) + "\n"


class _Page:
    """Remembers each block's heading, so that a block used twice is described once."""

    def __init__(self, headings: dict[type[BaseModel], str]) -> None:
        self.headings = headings

    def section(self, config: type[BaseModel], level: int, prefix: str, without: str = "") -> Iterator[str]:
        yield f"{'#' * level} {self.headings[config]}"
        if text := _docstring(config):
            yield text
        fields = {key: field for key, field in fields_of(config).items() if key != without}
        nested = []
        for key, field in fields.items():
            for index, inner in enumerate(_config_models(field_types(field))):
                if inner not in self.headings:
                    self.headings[inner] = f"`{prefix}{key}`" + (f" (form {index + 1})" if index else "")
                    nested.append((key, inner))
        if fields:
            yield _table(["key", "type", "default", "meaning"], [self._row(*item) for item in fields.items()])
        for key, inner in nested:
            yield from self.section(inner, min(level + 1, 4), f"{prefix}{key}.")

    def _row(self, key: str, field: FieldInfo) -> list[str]:
        return [f"`{key}`", self._type(field_types(field)), _default(field), field.description or ""]

    def _type(self, types: Sequence[FieldType], plural: bool = False) -> str:
        words = [word for field_type in types for word in self._words(field_type, plural)]
        return " or ".join(dict.fromkeys(words))

    def _words(self, field_type: FieldType, plural: bool) -> list[str]:
        ending = "s" if plural else ""
        if field_type.choices:
            return [f"`{as_hocon(choice)}`" for choice in field_type.choices]
        if field_type.registry:
            return [_link(field_type.registry.noun + ending, _title(field_type.registry))]
        if model := field_type.model():
            return [_link(f"block{ending}", self.headings[model])]
        filled = (
            "non-empty " if any(getattr(item, "min_length", 0) == 1 for item in field_type.metadata) else ""
        )
        if field_type.takes_one:
            words = f"text or {filled}list of text"
        elif field_type.is_list or field_type.is_block:
            container = f"list{ending} of" if field_type.is_list else "named"
            words = f"{filled}{container} {self._type(field_type.child(None, 0), plural=True)}"
        else:
            words = filled + (_PLURALS.get(field_type.noun, field_type.noun) if plural else field_type.noun)
        limits = ", ".join(_limits(field_type))
        return [f"{words} ({limits})" if limits else words]


def _config_models(types: Sequence[FieldType]) -> Iterator[type[BaseModel]]:
    for field_type in types:
        if model := field_type.model():
            yield model
        elif (
            field_type != ANYTHING and not field_type.registry and (field_type.is_list or field_type.is_block)
        ):
            yield from _config_models(field_type.child(None, 0))


def _limits(field_type: FieldType) -> Iterator[str]:
    unit = "characters" if field_type.is_a(str) else "items"
    for item in field_type.metadata:
        for name, words in _BOUNDS.items():
            if (limit := getattr(item, name, None)) is not None:
                yield f"{words} {limit}"
        for name, words in _LENGTHS.items():
            if (limit := getattr(item, name, None)) and (name, limit) != ("min_length", 1):
                yield f"{words} {limit} {unit}"
        if pattern := getattr(item, "pattern", None):
            yield f"matching `{getattr(pattern, 'pattern', pattern)}`"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory_takes_validated_data:
        return ""
    default = field.get_default(call_default_factory=True)
    return "" if default is None else f"`{_hocon(default)}`"


def _hocon(value: Any) -> str:
    if isinstance(value, BaseModel):
        named = {"type": vars(value)["type"]} if "type" in vars(value) else {}
        return _hocon(named | value.model_dump(by_alias=True, exclude_defaults=True))
    if isinstance(value, Enum):
        return _hocon(value.value)
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_hocon(key)} = {_hocon(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple | set | frozenset):
        items = value if isinstance(value, list | tuple) else sorted(value)
        return f"[{', '.join(map(_hocon, items))}]"
    if value is None or isinstance(value, int | float):
        return as_hocon(value)
    text = str(value)
    bare = re.fullmatch(r"[A-Za-z_]\w*", text) and text not in ("true", "false", "null")
    return text if bare else json.dumps(text, ensure_ascii=False)


def _docstring(config: type[BaseModel]) -> str:
    """Only the class's own: an inherited one would describe its base."""
    return inspect.cleandoc(config.__doc__ or "")


def _title(registry: Registry[Any]) -> str:
    return f"{registry.noun.capitalize()}s"


def _link(text: str, heading: str) -> str:
    """A link to a heading, by the anchor that GitHub gives it."""
    anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
    return f"[{text}](#{anchor})"


def _table(header: list[str], rows: list[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join(map(line, [header, ["---"] * len(header), *rows]))
