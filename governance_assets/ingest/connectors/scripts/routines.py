"""A script's procedures, triggers and pipelines. They have not run, but they say what data they move."""

import re
from collections.abc import Sequence

from governance_assets.ingest.store.connector_output import Definition, Record
from governance_assets.sql.catalogue import Context
from governance_assets.sql.ir import Change, Partial
from governance_assets.sql.ir_storage import nodes_in
from governance_assets.sql.lowering.blocks import routine_name
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import parse
from governance_assets.sql.script import Statement
from governance_assets.sql.tokens import Token

_PIPELINE = re.compile(
    r"CREATE\s+(?:OR\s+\w+\s+)?(?:PUBLIC\s+)?(?:FLOW|SYNONYM|STREAM)\s|CREATE\s[^(]*?\bMATERIALIZED\s+VIEW\s(?:(?!\bAS\b)[^(])*?\sTO\s"
    r"|CREATE\s[^(]*?\bDYNAMIC\s+TABLE\s.*\bREFRESH\s+USING\b",
    re.IGNORECASE | re.DOTALL,
)
_RUNS_FUNCTION = re.compile(
    r'\bEXECUTE\s+(?:FUNCTION|PROCEDURE)\s+(?:[\w"]+\.)*"?(\w+)"?\s*\(', re.IGNORECASE
)
_RETURNS_TRIGGER = re.compile(r"\bRETURNS\s+trigger\b", re.IGNORECASE)


class Routines:
    def __init__(self) -> None:
        self._found: list[tuple[str, str, Context]] = []
        self.skipped = 0
        """Those that write no table, once `records` has been called."""

    def take(self, statement: Statement, start: Sequence[Token], context: Context) -> bool:
        name = routine_name(list(start))
        if is_taken := bool(name or _PIPELINE.match(statement.text)):
            self._found.append((name or "pipeline", statement.text, context))
        return is_taken

    def records(self) -> list[Record]:
        """In PostgreSQL, a trigger names its table and a function of its own does the work."""
        functions = {name: text for name, text, _ in self._found if _RETURNS_TRIGGER.search(text)}
        called = {found[1].lower() for _, text, _ in self._found if (found := _RUNS_FUNCTION.search(text))}
        records = []
        for name, text, context in self._found:
            if (found := _RUNS_FUNCTION.search(text)) and found[1].lower() in functions:
                text = f"{text};\n{functions[found[1].lower()]}"
            if (name in called and text == functions.get(name)) or not _writes(text, context.dialect):
                self.skipped += 1
                continue
            records.append(Record())
            records[-1].definitions.append(
                Definition(TableName.of([(name, False)]), text, context, is_routine=True)
            )
        return records


def _writes(text: str, dialect: str) -> bool:
    parsed = parse(text, dialect)
    nodes = (node for ir in parsed.statements for node in nodes_in(ir))
    return bool(parsed.changes) or any(
        isinstance(n, Change) or (isinstance(n, Partial) and n.may_write) for n in nodes
    )
