"""Parses SQL text to the IR, which is safe to store and can be resolved against any catalogue."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from governance_assets.errors import GovernanceError
from governance_assets.sql.ir import Change, Fill, Query, Steps, Table, With, table_name
from governance_assets.sql.ir_storage import flattened, nodes_in, rebuilt
from governance_assets.sql.lowering.extraction import VERBS, Piece, pieces
from governance_assets.sql.lowering.fallbacks import best_ir
from governance_assets.sql.names import TableName
from governance_assets.sql.redaction import redacted
from governance_assets.sql.script import split
from governance_assets.sql.system_tables import is_temporary

MAX_CHARACTERS = 10_000_000
_VERSION = 1
_CLIENT_COMMAND = re.compile(r"^[ \t]*(?:DELIMITER\s|\\\w|GO[ \t]*\r?$|/[ \t]*\r?$)", re.I | re.M)
_KINDS = {"(": "select", "FROM": "select", "TABLE": "select", "VALUES": "select", "REPLACE": "insert"}

Status = Literal["whole", "partial", "failed"]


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

    @property
    def tables(self) -> tuple[TableName, ...]:
        """The tables it names, as written. A temporary table counts only if another statement made it."""
        return self._names[0]

    @property
    def creates_temporary(self) -> tuple[TableName, ...]:
        return self._names[1]

    @cached_property
    def _names(self) -> tuple[tuple[TableName, ...], tuple[TableName, ...]]:
        tables: dict[TableName, None] = {}
        temporary: dict[TableName, None] = {}
        for ir in self.statements:
            named, made = [], []
            for node in nodes_in(ir):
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
        head = [_VERSION, self.dialect, self.kind, self.status, self.error, self.is_sql]
        return json.dumps([*head, flattened(self.statements)], separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        version, *fields = json.loads(text)
        if version != _VERSION:
            raise GovernanceError(
                f"A stored statement has format {version}. Upgrade governance-assets to read it."
            )
        dialect, kind, status, error, is_sql, statements = fields
        return cls(dialect, kind, status, error, is_sql, rebuilt(statements))


def parse(sql: str, dialect: str = "") -> Parsed:
    """Never raises: what is not understood is told by `status` and `error`."""
    if len(sql) > MAX_CHARACTERS:
        return Parsed(
            dialect, status="failed", error=f"the text is longer than {MAX_CHARACTERS:,} characters"
        )
    sql = sql.encode(errors="replace").decode()
    texts = [statement.text for statement in split(sql, dialect)] if _CLIENT_COMMAND.search(sql) else [sql]
    found = [piece for text in texts for piece in pieces(redacted(text, dialect), dialect)]
    if not found:
        return Parsed(dialect, status="failed", error="there is no statement", is_sql=False)
    statements: list[Query] = []
    kinds: list[tuple[int, str]] = []
    problems = []
    is_sql = not found[0].stray
    for number, piece in enumerate(found, 1):
        ir, problem = best_ir(piece.tokens, dialect) if piece.tokens else (None, None)
        problem = "it does not begin like SQL" if piece.stray else problem
        if problem:
            problems.append(f"statement {number}: {problem}" if len(found) > 1 else problem)
        if ir is not None:
            statements.append(Steps((ir,)) if piece.unseen else ir)
            is_sql = is_sql or not problem or piece.verb == "SELECT"
        kinds.append(_ranked_kind(piece, ir))
    if not is_sql:
        return Parsed(dialect, status="failed", error="the text is not SQL", is_sql=False)
    status: Status = "whole" if not problems else "partial" if statements else "failed"
    kind = min(kinds, key=lambda ranked: ranked[0])[1]
    return Parsed(dialect, kind, status, "; ".join(problems[:3]) or None, True, tuple(statements))


def _makes_temporary(fill: Fill) -> bool:
    by_name = fill.target is not None and is_temporary(fill.target.parts)
    return fill.mode == "temporary" or (by_name and fill.mode in ("create", "like"))


def _ranked_kind(piece: Piece, ir: Query | None) -> tuple[int, str]:
    """A statement's kind, after a number that is lower the better it describes a script."""
    if piece.verb not in VERBS:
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
    return (1 if kind == "select" and not piece.unseen else 4), kind
