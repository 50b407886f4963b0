"""The statements that a change proposes: those of SQL files, or the models of a dbt build."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.paths import expand
from governance_assets.ingest.files.text import TextFile
from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.statements import script_dialect, statements
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed, parse


@dataclass(frozen=True)
class Proposal:
    path: str
    line: int
    sql: str
    context: Context
    parsed: Parsed
    table: TableName | None = None
    """What a bare query defines."""


def of_text(text: str, path: str, context: Context) -> list[Proposal]:
    context = Context(context.dialect or script_dialect(text), context.database, context.schema)
    return [
        Proposal(path, one.line, one.text, context, parse(one.text, context.dialect))
        for one in statements(text, context.dialect)
    ]


def of_paths(patterns: Sequence[str], context: Context, encoding: str | None = None) -> list[Proposal]:
    """Files count in the order given, and those of a folder in the order of their names' numbers."""
    found = []
    for pattern in patterns:
        given = Path(pattern)
        manifests = [given / "manifest.json", given / "target" / "manifest.json", given]
        if manifest := next((one for one in manifests if one.suffix == ".json" and one.is_file()), None):
            found += _in_build_order(list(_of_dbt(manifest, context)))
            continue
        files = [file for file in expand(pattern) if file == given or file.suffix.lower() == ".sql"]
        if not files:
            raise GovernanceError(f"{pattern} holds no .sql file, and no manifest.json of dbt.")
        for file in sorted(files, key=_numbered):
            text = TextFile(file, encoding).read()
            found += of_text(text, _short(file), context)
    return found


def _of_dbt(manifest: Path, context: Context) -> Iterator[Proposal]:
    from governance_assets.ingest.connectors.connector import Input, Options
    from governance_assets.ingest.connectors.dbt.manifest import DbtManifest

    given = {
        "dialect": context.dialect,
        "default_database": context.database,
        "default_schema": context.schema,
    }
    options = Options.model_validate({key: value for key, value in given.items() if value})
    definitions = [
        one for record in DbtManifest().read(Input(manifest), options).records for one in record.definitions
    ]
    if not definitions:
        raise GovernanceError(f"{manifest} has no compiled SQL. Run `dbt compile` first.")
    for one in definitions:
        path = _short(manifest.parent.parent / one.path if one.path else manifest)
        yield Proposal(path, 1, one.sql, one.context, parse(one.sql, one.context.dialect), one.table)


def _in_build_order(models: list[Proposal]) -> list[Proposal]:
    makers = {one.table and one.table.keys[-2:]: place for place, one in enumerate(models)}
    needs = {
        place: sorted({makers.get(name.keys[-2:], place) for name in one.parsed.tables} - {place})
        for place, one in enumerate(models)
    }
    with suppress(CycleError):
        return [models[place] for place in TopologicalSorter(needs).static_order()]
    return models


def _numbered(file: Path) -> list[str]:
    """So that `V2__a.sql` comes before `V10__b.sql`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", file.as_posix())]


def _short(file: Path) -> str:
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
