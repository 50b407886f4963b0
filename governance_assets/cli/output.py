"""Prints results: tables and hints for people, or one JSON value for programs."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time
from typing import Any

import typer

from governance_assets.formatting import cell_text

_settings = {"json": False}


def use_json(wanted: bool) -> None:
    _settings["json"] = wanted


def wants_json() -> bool:
    return _settings["json"]


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(_plain(value), indent=indent, default=str)


def _plain(value: Any) -> Any:
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float() if not math.isfinite(value):
            return None
        case date() | time():
            return value.isoformat()
    return value


def result(value: Any) -> None:
    if _settings["json"]:
        print(to_json(value, indent=1))


def _printable(text: str) -> str:
    """Logs and names may hold control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() or c in "\n\t" else "\ufffd" for c in text)


def say(text: str = "", **style: Any) -> None:
    if not _settings["json"]:
        typer.secho(_printable(text), **style)


def heading(text: str) -> None:
    say(f"\n{text}", bold=True)


def hint(text: str) -> None:
    say(f"\n{text}", dim=True)


def problem(text: str, colour: str = "red") -> None:
    typer.secho(_printable(text), fg=colour, err=True)


def warn(text: str) -> None:
    problem(text, "yellow")


def fail_with(problems: Iterable[str]) -> None:
    if found := list(dict.fromkeys(problems)):
        problem("\n".join(found))
        raise typer.Exit(1)


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]], longest: int | None = None) -> None:
    if _settings["json"]:
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(columns):
        values = [row[place] for row in rows if row[place] is not None]
        numeric = bool(values) and all(type(value) in (int, float) for value in values)
        short = all(len(cell_text(value)) <= 20 for value in values)
        shown.add_column(
            Text(name),
            justify="right" if numeric else "left",
            overflow="fold",
            no_wrap=short and len(columns) < 9,
        )
    for row in rows:
        shown.add_row(*(Text(_printable(cell_text(value, longest))) for value in row))
    # In a pipe nothing wraps, so that each row is one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(shown)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def progress_bar(first: str) -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda task, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task(first, total=None)

        def show(task: str, done: int, total: int) -> None:
            bars.tasks[0].total = total or None
            bars.update(bar, description=task if total or not done else f"{task}: {done:,}", completed=done)
            bars.tasks[0].finished_time = None

        yield show
