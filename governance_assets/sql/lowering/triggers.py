"""A trigger's rows: NEW and OLD, and the tables `inserted` and `deleted`, all stand for its own table."""

from dataclasses import dataclass
from typing import Self

from governance_assets.sql.lowering.recovery import name_at
from governance_assets.sql.tokens import TSQL, Token, first_of, is_name, keywords, tag_at, unquoted
from governance_assets.sql.tsql_boundaries import defines_routine

_KINDS = ("TRIGGER", "RULE")


@dataclass(frozen=True)
class Trigger:
    table: list[Token]
    rows: tuple[str, ...]
    tables: frozenset[str]

    @classmethod
    def of(cls, tokens: list[Token], dialect: str) -> Self | None:
        """The text's first trigger. In PostgreSQL, its function may stand before or after it."""
        for index in [at for at, token in enumerate(tokens) if token.tag in _KINDS]:
            before = [one.tag for one in tokens[max(0, index - 8) : index]]
            start = next((at for at, tag in enumerate(before) if tag in ("CREATE", "ALTER")), None)
            if (
                start is not None
                and before[-1] != "RETURNS"
                and defines_routine(tokens[index - len(before) + start : index + 1])
            ):
                return cls._at(tokens[index:], dialect)
        return None

    @classmethod
    def _at(cls, tokens: list[Token], dialect: str) -> Self | None:
        on = first_of(tokens, ("TO" if tokens[0].tag == "RULE" else "ON",))
        parts, end = name_at(tokens, on + 1, dialect)
        if not parts or tokens[on + 1].tag in ("DATABASE", "SCHEMA"):
            return None
        rows = [] if dialect in TSQL else ["NEW", "OLD"]
        tables = {"INSERTED", "DELETED"} if dialect in TSQL or not dialect else set()
        header = [
            token.tag for token in tokens[end : first_of(tokens, ("FOR", "BEGIN", "EXECUTE", ";"), end)]
        ]
        header = [tag for tag in header if tag not in ("AS", "ROW")] if "REFERENCING" in header else []
        for which, name, after in zip(header, header[1:], [*header[2:], ""], strict=False):
            if which in ("NEW", "OLD", "NEW_TABLE", "OLD_TABLE"):
                tables.add(after) if name == "TABLE" else rows.append(
                    name
                ) if "_" not in which else tables.add(name)
        return cls(tokens[on + 1 : end], tuple(rows), frozenset(tables - {""}))

    def applied(self, tokens: list[Token]) -> list[Token]:
        start = tag_at(tokens, 0) == "SET"
        if tag_at(tokens, start) == "NEW" and tag_at(tokens, start + 3) in ("=", ":="):
            rest = [t for i, t in enumerate(tokens) if i >= start + 4 and not _is_assigned_row(tokens, i)]
            return [
                *keywords("UPDATE"),
                *self.table,
                *keywords("SET"),
                tokens[start + 2],
                *keywords("="),
                *rest,
            ]
        if tokens[0].tag == "SELECT" and tag_at(tokens, (into := first_of(tokens, ("INTO",))) + 1) == "NEW":
            end = first_of(tokens, ("FROM",), into)
            columns = [token for token in tokens[into + 1 : end] if token.tag not in ("NEW", ".")]
            assigned = [*keywords("SET ("), *columns, *keywords(") = ("), *tokens[:into], *tokens[end:]]
            return [*keywords("UPDATE"), *self.table, *assigned, *keywords(")")]
        out = []
        for index, token in enumerate(tokens):
            after = tokens[index + 1 : index + 2]
            is_source = (
                tag_at(tokens, index - 1) in ("FROM", "JOIN", "USING", ",") and tag_at(after, 0) != "."
            )
            if is_source and is_name(token) and unquoted(token).upper() in self.tables:
                is_aliased = after and (after[0].tag == "AS" or is_name(after[0]))
                out += self.table if is_aliased else [*self.table, *keywords("AS"), token]
            else:
                out.append(token)
        return out


def _is_assigned_row(tokens: list[Token], index: int) -> bool:
    """The `NEW.` of a later assignment in a list."""
    start = index - (tokens[index].tag == ".")
    return [tag_at(tokens, start + step) for step in (-1, 0, 1, 3)] == [",", "NEW", ".", "="]
