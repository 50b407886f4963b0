"""The statements that a change proposes: those of SQL files, or the models of a dbt build."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from pathlib import Path

from governance_assets.catalog.compliance.review.finding import Finding
from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.scripts.variables import ScriptVariables
from governance_assets.ingest.files.paths import expand
from governance_assets.ingest.files.text import TextFile
from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.containers import context_after
from governance_assets.sql.ddl.cursor import Cursor, Unreadable
from governance_assets.sql.ddl.statements import script_dialect, statements
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import Parsed, parse
from governance_assets.sql.tokens import scan

_BLOCK = re.compile(r"(?i)(DO|BEGIN|IF|FOR|WHILE|LOOP|DECLARE|EXECUTE)\b")
# Their folders hold each migration's undoing beside it.
_UNDOES = re.compile(r"(?i)(.*[._-])?(down|rollback|undo)\.sql|U\d[\d._]*__.*")


@dataclass(frozen=True)
class Proposal:
    path: str
    line: int
    sql: str
    context: Context
    parsed: Parsed
    table: TableName | None = None
    """What a bare query defines."""

    @property
    def is_block(self) -> bool:
        """Whether it holds other statements."""
        return bool(_BLOCK.match(self.sql))

    def error(self, kind: str, subject: object, message: str, word: str = "") -> Finding:
        return Finding("error", kind, str(subject), message, self.path, self._line_of(word))

    def warning(self, kind: str, subject: object, message: str, word: str = "") -> Finding:
        return Finding("warning", kind, str(subject), message, self.path, self._line_of(word))

    def _line_of(self, word: str) -> int:
        """Or that of the statement. A dbt model's file differs from its compiled SQL."""
        found = re.search(rf"(?i)\b{re.escape(word)}\b", self.sql) if word and not self.table else None
        return self.line + (self.sql.count("\n", 0, found.start()) if found else 0)


def of_text(text: str, path: str, context: Context) -> list[Proposal]:
    dialect, default_schema = context.dialect or script_dialect(text), context.schema
    context, variables, found = replace(context, dialect=dialect), ScriptVariables(dialect), []
    for one in statements(unicodedata.normalize("NFC", text), dialect):
        parsed = parse(variables.with_assignments(one.text), dialect)
        found.append(Proposal(path, one.line, one.text, context, parsed))
        variables.note(one.text)
        start = Cursor(list(islice(scan(one.text, dialect), 40)), dialect)
        with suppress(Unreadable):
            context = context_after(start, context, default_schema) or context
    return found


def of_paths(patterns: Sequence[str], context: Context, encoding: str | None = None) -> list[Proposal]:
    """Files count in the order given, and those of a folder in the order of their names' numbers."""
    found = []
    for pattern in patterns:
        given = Path(pattern)
        manifests = [given / "manifest.json", given / "target" / "manifest.json", given]
        if manifest := next((one for one in manifests if one.suffix == ".json" and one.is_file()), None):
            found += _in_build_order(list(_of_dbt(manifest, context)))
            continue
        files = [file for file in expand(pattern) if file == given or _is_migration(file)]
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


def _is_migration(file: Path) -> bool:
    return file.suffix.lower() == ".sql" and not _UNDOES.fullmatch(file.name)


def _numbered(file: Path) -> list[str]:
    """So that `V2__a.sql` comes before `V10__b.sql`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", file.as_posix())]


def _short(file: Path) -> str:
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
