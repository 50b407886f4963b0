"""A folder in which each SQL file is the query of one table, whose name is in the file's path."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import NO, Connector, Input, Options, Unrecognised
from governance_assets.ingest.connectors.sql_detection import set_dialect
from governance_assets.ingest.connectors.sql_folder.descriptions import Descriptions, NotDescribing
from governance_assets.ingest.connectors.sql_folder.layout import Layout, TableFiles, layout_of
from governance_assets.ingest.connectors.sql_folder.templates import Templates
from governance_assets.ingest.files.text import TextFile
from governance_assets.ingest.store.connector_output import ConnectorOutput, Definition, Record, Reject
from governance_assets.sql.dialects import detect_dialect
from governance_assets.sql.names import TableName
from governance_assets.sql.script import MAX_CHARACTERS, TOO_LONG
from governance_assets.sql.tokens import scan
from governance_assets.sql.tsql_boundaries import defines_routine

_VIEW = re.compile(r"^\s*CREATE\s+(?:OR\s+REPLACE\s+)?(MATERIALIZED\s+)?VIEW\b", re.IGNORECASE | re.MULTILINE)
_SAMPLE = 200


class SqlFolder(Connector):
    """Tables with their lineage, and with the columns, descriptions and owners of the YAML beside them."""

    type: str = "sql_folder"

    def recognises(self, source: Input, options: Options) -> float:
        """It is chosen by `table_pattern`."""
        return NO

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        if not options.table_pattern or not source.path.is_dir():
            raise Unrecognised(
                f"{source.label}: a folder of SQL needs a folder, and a pattern that names each table, "
                "such as --table-pattern '{schema}/{table}.sql'."
            )
        layout, output = (
            layout_of(source.path, options.table_pattern, options.exclude),
            ConnectorOutput(self.type),
        )
        _Reader(source.path, options, layout, output).read()
        return output


class _Reader:
    def __init__(self, folder: Path, options: Options, layout: Layout, output: ConnectorOutput) -> None:
        self._options, self._layout, self._output = options, layout, output
        set_dialect(output, options, lambda: detect_dialect(self._sample()))
        self._templates = Templates(folder, options.variables, output.context.dialect)
        self._descriptions = Descriptions(output.context.dialect)
        self._unfilled: Counter[str] = Counter()

    def read(self) -> None:
        output, passed_over = self._output, self._layout.passed_over
        for parts, files in sorted(self._layout.tables.items()):
            name = output.context.qualify(
                TableName.of([(part, False) for part in parts], output.context.dialect)
            )
            sql = self._text(files.sql) if files.sql else None
            start = list(islice(scan(sql or "", output.context.dialect), 16))
            if defines_routine(start) and not any(token.tag in ("TEMP", "TEMPORARY") for token in start[:5]):
                passed_over["that define a function or a procedure"] += 1
            elif len(record := self._record(name, files, sql if start else None)):
                output.records.append(record)
        for reason, count in passed_over.items():
            output.skip(f"SQL files {reason}", count)
        if unfilled := self._unfilled:
            lacking = ", ".join(f"{name} ({count})" for name, count in unfilled.most_common(6) if name)
            output.notes.append(
                f"Templates that could not be filled: {unfilled.total()}. `governance gaps` lists them."
                + f" Give these with --var, or under `variables` in a source spec: {lacking}." * bool(lacking)
            )
        if unread := self._descriptions.unread:
            output.notes.append(f"Left out the values behind YAML tags of another tool: {_counted(unread)}.")

    def _record(self, name: TableName, files: TableFiles, sql: str | None) -> Record:
        record, context = Record(), self._output.context
        for file in (*files.shared, *files.described_in):
            try:
                if (text := self._text(file)) is not None:
                    self._descriptions.add(record, name, text, is_shared=file in files.shared)
            except NotDescribing as error:
                self._output.rejects.append(Reject(error.line, str(error), str(file)))
        if sql and files.sql:
            filled = self._templates.filled(sql)
            self._unfilled.update([filled.missing] * bool(filled.problem))
            record.definitions.append(
                Definition(name, filled.sql, context, problem=filled.problem, only_tables=filled.only_tables)
            )
        elif not len(record):
            return record
        view = _VIEW.search(sql or "")
        is_view = view or (files.sql and files.sql.stem == "view")
        kind = "materialized view" if view and view[1] else "view" if is_view else "table"
        record.table(name, catalogued=True, kind=kind)
        return record

    def _text(self, file: Path) -> str | None:
        try:
            if file.stat().st_size <= MAX_CHARACTERS:
                return TextFile(file, self._options.encoding).read()
            reason = TOO_LONG
        except GovernanceError as error:
            reason = str(error).removeprefix(f"{file}: ")
        self._output.rejects.append(Reject(1, reason, str(file)))
        return None

    def _sample(self) -> Iterator[str]:
        files = [table.sql for table in self._layout.tables.values() if table.sql]
        for file in files[:: len(files) // _SAMPLE + 1]:
            with suppress(GovernanceError):
                yield TextFile(file, self._options.encoding).head(20_000)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.most_common(5))
