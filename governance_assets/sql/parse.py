"""Parses SQL text to the IR, which is safe to store and can be resolved against any catalogue."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

from governance_assets.errors import GovernanceError
from governance_assets.sql.ir import (
    VERSION,
    Assign,
    Change,
    Fill,
    Partial,
    Query,
    Select,
    Source,
    Star,
    Steps,
    Table,
    With,
    table_name,
)
from governance_assets.sql.ir_storage import flattened, nodes_in, rebuilt
from governance_assets.sql.lowering.blocks import routine_name
from governance_assets.sql.lowering.extraction import VERBS, pieces
from governance_assets.sql.lowering.fallbacks import best_ir
from governance_assets.sql.lowering.piece import Piece
from governance_assets.sql.names import TableName
from governance_assets.sql.redaction import redacted
from governance_assets.sql.script import MAX_CHARACTERS, TOO_LONG, split
from governance_assets.sql.system_tables import is_temporary

_CLIENT_COMMAND = re.compile(r"^[ \t]*(?:DELIMITER\s|\\\w|GO[ \t]*\r?$|/[ \t]*\r?$)", re.I | re.M)
_KINDS = {"(": "select", "FROM": "select", "TABLE": "select", "VALUES": "select", "REPLACE": "insert"}
_MAY_WRITE = frozenset({"INSERT", "UPDATE", "MERGE", "CREATE", "COPY", "REPLACE", "UPSERT"})

Status = Literal["whole", "partial", "failed"]


class TableChange(NamedTuple):
    mode: str
    """That of a `Fill`."""
    table: TableName
    source: TableName | None = None
    """The table that is renamed to it, or swapped with it."""


@dataclass(frozen=True)
class Parsed:
    """A statement or a script, without its values and comments."""

    dialect: str = ""
    kind: str = "unknown"
    """The verb of the first statement that changes a permanent table, else `select`, else the first verb."""
    status: Status = "whole"
    error: str | None = None
    is_sql: bool = True
    statements: tuple[Query, ...] = ()
    routine: str = ""
    """The name of the procedure, function or trigger that it defines. Its statements have not run."""

    @property
    def changes(self) -> tuple[TableChange, ...]:
        """What it does to permanent tables, in order."""
        temporary, found = set(self.creates_temporary), []
        for fill in (node for nodes in self._tables_and_fills for node in nodes if isinstance(node, Fill)):
            if fill.target and not is_temporary(fill.target.parts):
                moved = (
                    fill.query.sources[0].relation
                    if isinstance(fill.query, Select) and fill.mode in ("rename", "swap")
                    else None
                )
                other = table_name(moved.parts) if isinstance(moved, Table) else None
                found.append(TableChange(fill.mode, table_name(fill.target.parts), other))
        return tuple(change for change in found if change.table not in temporary)

    @property
    def tables(self) -> tuple[TableName, ...]:
        """The tables it names, as written. A temporary table counts only if another statement made it."""
        return self._names[0]

    @property
    def creates_temporary(self) -> tuple[TableName, ...]:
        return self._names[1]

    @cached_property
    def _tables_and_fills(self) -> list[list[Table | Fill]]:
        return [[node for node in nodes_in(ir) if isinstance(node, Table | Fill)] for ir in self.statements]

    @cached_property
    def _names(self) -> tuple[tuple[TableName, ...], tuple[TableName, ...]]:
        tables: dict[TableName, None] = {}
        temporary: dict[TableName, None] = {}
        for nodes in self._tables_and_fills:
            named, made = [], []
            for node in nodes:
                if isinstance(node, Fill) and node.target and _makes_temporary(node):
                    made.append(node.target)
                elif isinstance(node, Table) and not any(node is target for target in made):
                    named.append(table_name(node.parts))
            tables.update((name, None) for name in named if name not in temporary)
            temporary.update((table_name(target.parts), None) for target in made)
        permanent = (
            tuple(name for name in names if name.parts[-1][0] != "@") for names in (tables, temporary)
        )
        return next(permanent), next(permanent)

    def to_json(self) -> str:
        head = [VERSION, self.dialect, self.kind, self.status, self.error, self.is_sql, self.routine]
        return json.dumps([*head, flattened(self.statements)], separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        version, *fields = json.loads(text)
        if version != VERSION:
            raise GovernanceError(
                f"A stored statement has format {version}. Upgrade governance-assets to read it."
            )
        dialect, kind, status, error, is_sql, routine, statements = fields
        return cls(dialect, kind, status, error, is_sql, rebuilt(statements), routine)


def parse(sql: str, dialect: str = "", *, pivot_values: bool = False) -> Parsed:
    """Never raises: what is not understood is told by `status` and `error`.

    With `pivot_values`, the values that a PIVOT lists name its columns, so the result must not be stored.
    """
    if len(sql) > MAX_CHARACTERS:
        return Parsed(dialect, status="failed", error=TOO_LONG)
    sql = sql.encode(errors="replace").decode()
    texts = [statement.text for statement in split(sql, dialect)] if _CLIENT_COMMAND.search(sql) else [sql]
    scripts = [redacted(text, dialect, pivot_values=pivot_values) for text in texts]
    found = [piece for tokens in scripts for piece in pieces(tokens, dialect)]
    if not found:
        return Parsed(dialect, status="failed", error="there is no statement", is_sql=False)
    statements: list[Query] = []
    kinds: list[tuple[int, str]] = []
    problems = []
    is_sql, is_understood = not found[0].stray, False
    for number, piece in enumerate(found, 1):
        ir, problem = best_ir(piece.tokens, dialect, pivot_values) if piece.tokens else (None, None)
        problem = "it does not begin like SQL" if piece.stray else piece.problem or problem
        kinds.append(_ranked_kind(piece, ir))
        if ir is not None or piece.problem:
            is_understood, is_sql = True, is_sql or not problem or piece.verb == "SELECT"
        if piece.into:
            ir = Assign(piece.into, ir, piece.as_row)
        elif ir is not None and piece.unseen:
            ir = Steps((ir,))
        if problem:
            problems.append(
                f"statement {number}: {problem}" if len(found) > 1 and not piece.problem else problem
            )
            ir = Partial(problem, ir, piece.verb in _MAY_WRITE or bool(piece.problem), piece.routine)
        statements += [] if ir is None else [ir]
    if not is_sql:
        return Parsed(dialect, status="failed", error="the text is not SQL", is_sql=False)
    status: Status = "whole" if not problems else "partial" if is_understood else "failed"
    kind = min(kinds, key=lambda ranked: ranked[0])[1]
    error = "; ".join(list(dict.fromkeys(problems))[:3]) or None
    routine = routine_name(scripts[0]) if len(scripts) == 1 else ""
    return Parsed(dialect, kind, status, error, True, tuple(statements), routine)


def as_partial(parsed: Parsed, reason: str) -> Parsed:
    """For SQL that is known to differ from what really runs."""
    wrapped = tuple(Partial(reason, ir) for ir in parsed.statements)
    return replace(parsed, status="partial" if wrapped else "failed", error=reason, statements=wrapped)


def tables_only(sql: str, dialect: str, reason: str) -> Parsed:
    """For a template that could not be filled: it may read any table that it names."""
    named = [
        Source(node.relation)
        for ir in parse(sql, dialect).statements
        for node in nodes_in(ir)
        if isinstance(node, Source) and isinstance(node.relation, Table)
    ]
    rows = Select((Star(filtered=True),), tuple(dict.fromkeys(named)))
    return as_partial(Parsed(dialect, "select", statements=(rows,)), reason)


def _makes_temporary(fill: Fill) -> bool:
    by_name = fill.target is not None and is_temporary(fill.target.parts)
    return fill.mode == "temporary" or (by_name and fill.mode in ("create", "like"))


def _ranked_kind(piece: Piece, ir: Query | None) -> tuple[int, str]:
    """A statement's kind, after a number that is lower the better it describes a script."""
    if piece.verb not in VERBS or piece.as_row or (piece.into and not piece.tokens):
        return 5, "unknown"
    kind = _KINDS.get(piece.verb, piece.verb.lower())
    while isinstance(ir, With) or (isinstance(ir, Steps) and ir.queries):
        ir = ir.body if isinstance(ir, With) else ir.queries[0]
    if kind in ("with", "select"):
        depth, kind = 0, "select"
        for token in piece.tokens if isinstance(ir, Fill | Change) else ():
            depth += (token.tag == "(") - (token.tag == ")")
            if not depth and token.tag in ("INSERT", "UPDATE", "DELETE", "MERGE"):
                kind = token.tag.lower()
                break
    if isinstance(ir, Fill):
        permanent = ir.target and ir.mode != "temporary" and not is_temporary(ir.target.parts)
        kind = "create" if kind == "select" and ir.target else kind
        return (0 if permanent and ir.query else 2 if permanent else 3), kind
    if isinstance(ir, Change):
        changed = ir.sources[ir.targets[0]].relation
        return (0 if isinstance(changed, Table) and not is_temporary(changed.parts) else 3), kind
    return (1 if kind == "select" and not (piece.unseen or piece.into) else 4), kind
