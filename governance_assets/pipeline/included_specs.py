"""Tells a broken spec that others include from a shared part, which need not be a whole spec."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from governance_assets.config import Keys
from governance_assets.pipeline.hocon.document import Document
from governance_assets.pipeline.hocon.problems import Problem, key_path

_MAIN_KEYS = {"retrieve", "quality", "path", "kafka"}


def is_shared_part(
    document: Document | None, problems: Sequence[Problem], includers: Mapping[Document, Sequence[Problem]]
) -> bool:
    """A part is mended by what its includers add. A spec's mistake is repeated in them, or overridden.

    `document` is None for a file that uses variables which only its includers define.
    """
    if document is None or not _MAIN_KEYS & document.values.keys():
        return True
    faulty = tuple(f"{problem.key}{end}" for problem in problems for end in ".[")
    written = {key: value for key, value in _leaves(document.values) if f"{key}.".startswith(faulty)}
    places = {(problem.file.resolve(), problem.line, problem.key) for problem in problems}
    for includer, its_problems in includers.items():
        kept = dict(_leaves(includer.values))
        if any(kept.get(key) != value for key, value in written.items()):
            return False
        if places & {(problem.file.resolve(), problem.line, problem.key) for problem in its_problems}:
            return False
    return True


def _leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(child, (*keys, key))
    else:
        yield key_path(keys), value
