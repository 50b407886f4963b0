"""Calls a user's Python function."""

import ast
import copy
import inspect
import symtable
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any
from uuid import uuid4

import polars as pl
from pydantic import AfterValidator, Field, ValidationInfo

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.pipeline.stages.stage import Stage, StageContext


def function_file(reference: str, folder: Path) -> Path:
    return folder / _parts(reference)[0]


def _parts(reference: str) -> tuple[str, str]:
    file, _, name = reference.rpartition(":" if ":" in reference else ".")
    if not file or not name.isidentifier() or reference.endswith(".py"):
        raise GovernanceError(f"`{reference}` names no function. Write it like `scoring.py:rank`.")
    return file if file.endswith(".py") else f"{file.replace('.', '/')}.py", name


def _parsed(reference: str, folder: Path) -> ast.Module:
    file = function_file(reference, folder)
    if not file.is_file():
        beside = [path.name for path in file.parent.glob("*.py")]
        raise GovernanceError(
            f"no file `{_parts(reference)[0]}` beside the spec.{did_you_mean(file.name, beside)}"
        )
    try:
        return ast.parse(file.read_bytes(), str(file))
    except SyntaxError as error:
        raise GovernanceError(f"{file}:{error.lineno}: SyntaxError: {error.msg}") from None


def _missing(reference: str, known: list[str]) -> GovernanceError:
    file, name = _parts(reference)
    return GovernanceError(f"`{file}` has no function `{name}`.{did_you_mean(name, known)}")


def _exists(reference: str, info: ValidationInfo) -> str:
    try:
        file, name = _parts(reference)
        if folder := (info.context or {}).get("folder"):
            tree = _parsed(reference, Path(folder))
            symbols = symtable.symtable(ast.unparse(tree), file, "exec").get_symbols()
            known = [each.get_name() for each in symbols if each.is_assigned() or each.is_imported()]
            starred = any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree))
            if name not in known and not starred:
                raise _missing(reference, known)
    except (GovernanceError, SyntaxError) as error:
        raise ValueError(str(error)) from None
    return reference


Function = Annotated[str, AfterValidator(_exists)]
"""`file.py:name` or `file.name`. With the spec's `folder` as context, validation finds it by parsing."""


class Python(Stage):
    """Calls a function in a file beside the spec, as `f(table)` or `f(table, context)`.

    It takes and returns a Polars DataFrame. The file is read afresh on each run.

    ```hocon
    { type = python, function = "scoring.py:busiest", arguments { top = 3 } }
    ```
    """

    type: str = "python"
    function: Function
    """The file and the function, as `file.py:name` or `file.name`."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """Keyword arguments for the function."""

    def files(self, folder: Path) -> list[Path]:
        return [function_file(self.function, folder)]

    def apply(self, table: pl.DataFrame, context: StageContext) -> pl.DataFrame:
        return call_function(self.function, table, context, self.arguments)


def call_function(
    reference: str, table: pl.DataFrame, context: StageContext, arguments: Mapping[str, Any] | None = None
) -> pl.DataFrame:
    file, name = function_file(reference, context.folder), _parts(reference)[1]
    # Compiled here, since an import would trust bytecode cached before an edit in the same second.
    tree, module = _parsed(reference, context.folder), ModuleType(f"spec_script_{uuid4().hex}")
    module.__file__ = str(file)
    # Dataclasses look their module up by name.
    sys.modules[module.__name__] = module
    try:
        exec(compile(tree, file, "exec"), vars(module))
        if not callable(function := getattr(module, name, None)):
            raise _missing(reference, list(vars(module)))
        result = _call(function, table.clone(), context, copy.deepcopy(dict(arguments or {})))
        if isinstance(result, pl.LazyFrame):
            result = result.collect()
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
        ]
        place = f"{file}:{lines[-1]}" if lines else str(file)
        kind = "" if isinstance(error, GovernanceError) else f"{type(error).__name__}: "
        raise GovernanceError(f"{place}: {kind}{error}") from error
    finally:
        del sys.modules[module.__name__]
    if not isinstance(result, pl.DataFrame):
        raise GovernanceError(
            f"{file}: `{name}` must return a Polars DataFrame, not {type(result).__name__}."
        )
    return result


def _call(function: Any, table: pl.DataFrame, context: StageContext, arguments: dict[str, Any]) -> Any:
    others = list(inspect.signature(function).parameters.values())[1:]
    unfilled = [each for each in others if each.name not in arguments]
    if any(each.name == "context" for each in unfilled):
        return function(table, context=context, **arguments)
    second = others[0] if others and others[0] in unfilled else None
    if second and second.default is second.empty and second.kind <= second.POSITIONAL_OR_KEYWORD:
        return function(table, context, **arguments)
    return function(table, **arguments)
