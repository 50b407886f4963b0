"""Which files of a folder belong to which table, by patterns on their paths."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.path_patterns import PARTS, compiled
from governance_assets.ingest.files.paths import expand

_DESCRIBING = (".yaml", ".yml", ".json")
_OF_FOLDER = ("schema", "metadata")
# Beside the SQL that defines a table there may be checks, backfills and the like.
_LIKELIEST = ("query", "view", "materialized_view", "model", "script")


@dataclass
class TableFiles:
    sql: Path | None = None
    described_in: list[Path] = field(default_factory=list)
    shared: list[Path] = field(default_factory=list)
    """YAML that may describe every table of its folder."""


@dataclass
class Layout:
    tables: dict[tuple[str, ...], TableFiles] = field(default_factory=dict)
    """By the parts of each one's name."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """How many SQL files, for each reason."""


def layout_of(folder: Path, patterns: Sequence[str], exclude: Sequence[str]) -> Layout:
    matchers, excluded = (
        list(map(compiled, patterns)),
        [compiled(f"{one.rstrip('/')}{end}") for one in exclude for end in ("", "/**")],
    )
    # Where a folder names the table, its YAML is the table's even if no SQL is.
    of_folders = [compiled(p.rpartition("/")[0]) for p in patterns if "{table}" in p.rpartition("/")[0]]
    layout, files = Layout(), expand(str(folder))
    present = set(files)
    for file in sorted(files, key=lambda f: ((*_LIKELIEST, f.stem).index(f.stem), f)):
        path = file.relative_to(folder).as_posix()
        is_excluded = any(one.fullmatch(path) for one in excluded)
        if file.suffix in _DESCRIBING:
            name = (
                None
                if is_excluded or file.stem not in _OF_FOLDER
                else _name(of_folders, path.rpartition("/")[0])
            )
            if name:
                layout.tables.setdefault(name, TableFiles()).described_in.append(file)
        elif not is_excluded and (name := _name(matchers, path)):
            table = layout.tables.setdefault(name, TableFiles())
            if table.sql:
                layout.passed_over["whose table another file defines"] += 1
                continue
            table.sql = file
            beside = [file.with_suffix(suffix) for suffix in _DESCRIBING]
            table.described_in += [one for one in beside if one in present and one not in table.described_in]
            shared = [] if of_folders else [file.with_name(f"schema{suffix}") for suffix in _DESCRIBING[:2]]
            table.shared = [one for one in shared if one in present]
        elif file.suffix.lower() == ".sql":
            layout.passed_over["that are excluded" if is_excluded else "that no pattern matches"] += 1
    if not any(table.sql for table in layout.tables.values()):
        example = next(
            (f" such as {f.relative_to(folder).as_posix()}" for f in files if f.suffix == ".sql"), ""
        )
        raise GovernanceError(
            f"{folder}: no file matches {' or '.join(f'`{one}`' for one in patterns)}. "
            f"A pattern is the whole of a path inside the folder{example}."
        )
    return layout


def _name(matchers: Sequence[re.Pattern[str]], path: str) -> tuple[str, ...] | None:
    found = next(filter(None, (matcher.fullmatch(path) for matcher in matchers)), None)
    return tuple(found[part] for part in PARTS if part in found.re.groupindex) if found else None
