"""What is wrong with a spec, and where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from governance_assets.errors import GovernanceError

APPENDED = -1
"""The index of an item added by `+=`, which is not known until the list is."""


@dataclass(frozen=True)
class Problem:
    """One mistake. `line` is None and `key` is empty where it concerns the whole file."""

    file: Path
    line: int | None
    key: str
    message: str

    def __str__(self) -> str:
        place = short_path(self.file) + (f":{self.line}" if self.line else "")
        return ": ".join(part for part in (place, self.key, self.message) if part)


class SpecError(GovernanceError):
    """Everything found wrong with a spec, one problem a line."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems: tuple[Problem, ...] = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Place(NamedTuple):
    """Where something is written."""

    file: Path
    line: int

    def error(self, message: str, keys: Sequence[str | int] = ()) -> SpecError:
        return SpecError([Problem(self.file, self.line, key_path(keys), message)])


def key_path(keys: Sequence[str | int]) -> str:
    """Keys as an analyst would write them: `train.before[1].input`."""
    steps = (
        f"[{key}]" if isinstance(key, int) else f'."{key}"' if "." in key or not key else f".{key}"
        for key in keys
        if key != APPENDED
    )
    return "".join(steps).removeprefix(".")


def short_path(file: Path) -> str:
    """The path from the working directory, if the file is under it."""
    try:
        return str(file.relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(file)
