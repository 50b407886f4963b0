"""Fills a SQL file's Jinja with the variables that the user gave, and says what could not be filled."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import FileSystemLoader, StrictUndefined, TemplateSyntaxError, UndefinedError
from jinja2.sandbox import SandboxedEnvironment

from governance_assets.sql.script import MAX_CHARACTERS
from governance_assets.sql.tokens import scan

_PLACEHOLDER = re.compile(r"\{\{ (\w+) \}\}")


class Filled(NamedTuple):
    sql: str
    problem: str = ""
    only_tables: bool = False
    missing: str = ""
    """The variable that it lacks."""


class _Placeholder(StrictUndefined):
    """It may be printed, but nothing may depend on its value."""

    def __str__(self) -> str:  # type: ignore[override]
        return f"{{{{ {self._undefined_name} }}}}"


class Templates:
    def __init__(self, folder: Path, variables: Mapping[str, Any], dialect: str) -> None:
        self._variables, self._dialect = variables, dialect
        self._jinja = SandboxedEnvironment(
            undefined=_Placeholder, loader=FileSystemLoader(folder), extensions=["jinja2.ext.do"]
        )
        self._jinja.globals |= {
            "config": lambda *_, **__: "",
            "ref": lambda *names, **_: names[-1],
            "source": lambda *names: ".".join(names),
            "var": lambda name, default=None: variables.get(
                name, _Placeholder(name=name) if default is None else default
            ),
        }

    def filled(self, text: str) -> Filled:
        if "{{" not in text and "{%" not in text:
            return Filled(text)
        # `is_init()` and `is_init` both take the variable's value.
        given = {
            name: (lambda *_, value=value: value) if re.search(rf"\b{re.escape(name)} ?\(", text) else value
            for name, value in self._variables.items()
        }
        try:
            sql = self._rendered(text, given)
        except UndefinedError as error:
            name = (
                found[1] if (found := re.match(r"'(\w+)' is undefined", error.message or "")) else "a value"
            )
            return Filled(text, f"its template needs `{name}`", only_tables=True, missing=name)
        except TemplateSyntaxError as error:
            return Filled(text, f"its template is not valid Jinja at line {error.lineno}", only_tables=True)
        except Exception as error:  # A template can raise anything, and the message may quote its values.
            return Filled(text, f"its template fails with a {type(error).__name__}", only_tables=True)
        # Inside a string, a placeholder is only a value.
        unfilled = (
            _PLACEHOLDER.search(t.text) for t in scan(sql, self._dialect) if t.kind in ("template", "quoted")
        )
        name = next((found[1] for found in unfilled if found), "")
        return Filled(sql, name and f"its template needs `{name}`", missing=name)

    def _rendered(self, text: str, given: Mapping[str, Any]) -> str:
        pieces, length = [], 0
        for piece in self._jinja.from_string(text).generate(given):
            pieces.append(piece)
            if (length := length + len(piece)) > MAX_CHARACTERS:
                raise OverflowError
        return "".join(pieces)
