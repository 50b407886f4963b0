"""Rewords pydantic's validation errors for people who write specs."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic_core import ErrorDetails

from governance_assets.errors import did_you_mean
from governance_assets.pipeline.hocon.field_types import FieldType, as_hocon

_LIMITS = {
    "greater_than": "must be more than {gt}.",
    "greater_than_equal": "must be at least {ge}.",
    "less_than": "must be less than {lt}.",
    "less_than_equal": "must be at most {le}.",
    "multiple_of": "must be a multiple of {multiple_of}.",
    "finite_number": "must be a finite number.",
    "string_too_short": "must have at least {min_length} characters.",
    "string_too_long": "must have at most {max_length} characters.",
    "string_pattern_mismatch": "must match the pattern `{pattern}`.",
    "too_short": "must have at least {min_length} items.",
    "too_long": "must have at most {max_length} items.",
    "path_not_file": "must name a file that exists.",
    "path_not_directory": "must name a folder that exists.",
}
_EXPECTED = {
    "true or false": "true or false",
    "text": "text",
    "block": "a block in `{ }`",
    "list": "a list in `[ ]`",
    "date": "a date such as 2024-01-31",
    "date and time": 'a date and time such as "2024-01-31T09:00:00Z"',
}
# For the rarer errors, and for validators that pass on the text of pydantic's.
_REWORDED = (
    ("^Input should", "must"),
    ("^must be greater than or equal to", "must be at least"),
    ("^must be less than or equal to", "must be at most"),
    ("^must be greater than", "must be more than"),
    ("^must be a valid integer.*", "must be a whole number"),
    ("^must be a valid number.*", "must be a number"),
    ("^must be a valid boolean.*", "must be true or false"),
    ("^must be a valid string.*", "must be text"),
    ("^Input tag .* found using '(.*)' does not match any of the expected tags:", r"`\1` must be one of"),
    ("^Unable to extract tag using discriminator '(.*)'", r"`\1` is required"),
)
_MISMATCHES = ("_type", "_parsing", "_from_float", "_from_datetime_inexact", "literal_error", "enum")


def is_mismatch(error: ErrorDetails) -> bool:
    """Whether the value is of the wrong kind altogether, rather than out of bounds or refused."""
    return error["type"].endswith(_MISMATCHES) and not error["type"].startswith("url")


def describe(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    if error["type"].endswith("too_short") and context["min_length"] == 1:
        return "must not be empty."
    if error["type"] in _LIMITS:
        limits = {name: _number(limit) for name, limit in context.items()}
        return _LIMITS[error["type"]].format(**limits).replace(" 1 items", " 1 item")
    if isinstance(context.get("error"), Exception):
        return str(context["error"]) or "is not allowed."
    message = error["msg"]
    for jargon, plain in _REWORDED:
        message = re.sub(jargon, plain, message)
    return message if message.endswith((".", "?")) else f"{message}."


def mismatch(types: Sequence[FieldType], public_value: Any) -> str:
    """What was expected, whichever of several kinds that is, and what was found instead."""
    choices = [as_hocon(choice) for field_type in types for choice in field_type.choices]
    kinds = [_expected(field_type) for field_type in types if not field_type.choices]
    expected = list(dict.fromkeys([*(f"`{choice}`" for choice in choices), *kinds]))
    listed = " or ".join(filter(None, (", ".join(expected[:-1]), expected[-1])))
    hint = did_you_mean(public_value, choices) if isinstance(public_value, str) else ""
    return f"must be {listed}, not {_found(public_value)}.{hint}"


def _expected(field_type: FieldType) -> str:
    return (
        "text or a list of text"
        if field_type.takes_one
        else _EXPECTED.get(field_type.noun, f"a {field_type.noun}")
    )


def _found(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a block" if isinstance(value, dict) else "a list"
    text = " ".join(as_hocon(value).split())
    return f"`{text if len(text) <= 40 else text[:37] + '...'}`" if text else "empty text"


def _number(limit: Any) -> Any:
    return int(limit) if isinstance(limit, float) and limit.is_integer() else limit
