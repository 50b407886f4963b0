"""A block of SQL with its names resolved. Logged queries and the one being written are read alike."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from governance_assets.catalog.assist.schema import Column, Schema, Table
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import TableName
from governance_assets.sql.outline import Block, Reference, Source
from governance_assets.sql.tokens import Token, is_name, tag_at, unquoted

# What a block holds, by aspect: its tables, its aliases, its joins, the columns of each clause, and so on.
Traits = dict[str, frozenset[Hashable]]
# What a source gives, by name in lower case: what names it, and the column that it is or copies.
Fields = dict[str, tuple[Token | Column, Column | None]]
_DEEPEST = 12


@dataclass(frozen=True, eq=False)
class Bound:
    source: Source
    table: Table | None


@dataclass(frozen=True)
class Use:
    reference: Reference
    bound: Bound
    column: Column


class Scope:
    def __init__(self, block: Block, tokens: Sequence[Token], schema: Schema, context: Context) -> None:
        self.block, self.tokens, self._schema, self._context = block, tokens, schema, context
        self.bound = self._bind(block)
        self.tables = list(dict.fromkeys(one.table for one in self.bound if one.table))
        self._outputs: dict[Block, Fields] = {}

    @cached_property
    def outer(self) -> list[Bound]:
        """The sources of enclosing queries that no nearer one hides."""
        found, block = {one.source.key: one for one in self.bound}, self.block.outer
        while block:
            found = {one.source.key: one for one in self._bind(block)} | found
            block = block.outer
        return [one for one in found.values() if one not in self.bound]

    @cached_property
    def uses(self) -> list[Use]:
        return [use for reference in self.block.references if (use := self._resolve(reference))]

    @cached_property
    def joins(self) -> list[tuple[Use, Use]]:
        """Equalities between two sources, the earlier source first."""
        pairs = (
            (a, b) if a.bound.source.start < b.bound.source.start else (b, a)
            for a, b in pairwise(self.uses)
            if b.reference.start == a.reference.end + 1 and self.tokens[a.reference.end].tag == "="
        )
        return [
            (a, b) for a, b in pairs if a.bound is not b.bound and a.reference.clause in ("join", "where")
        ]

    @cached_property
    def traits(self) -> Traits:
        found: dict[str, set[Hashable]] = defaultdict(set)
        times: Counter[Table] = Counter()
        for one in self.bound:
            if one.table:
                times[one.table] += 1
                found["table"].add(one.table)
                found["sources"].add((one.table, times[one.table]))
                found["aliases"].add((one.table, one.source.key))
        found["first"].update(self.tables[:1])
        found["pairs"].update(pair_of(a.column, b.column) for a, b in self.joins)
        for use in self.uses:
            found[use.reference.clause].add(use.column)
        for name, clause, _ in self.block.calls:
            found[f"function:{clause}"].add(name)
        found["names"].update(unquoted(name).lower() for name in self.aliases())
        found["clauses"].update(self.block.clauses)
        return {aspect: frozenset(items) for aspect, items in found.items() if items}

    def labels(self) -> set[str]:
        """Those that `query_patterns` would give it, in lower case."""
        found = {f"table:{table}" for table in self.tables}
        found.update(f"{use.reference.clause}:{use.column}" for use in self.uses)
        found.update(join_label(a.column, b.column) for a, b in self.joins)
        found.update(f"function:{clause}:{name}" for name, clause, _ in self.block.calls)
        return {label.lower() for label in found}

    def asset_at(self, index: int) -> Table | Column | None:
        """What the token with this index names. A subquery's column stands for the one that it copies."""
        for one in self.bound:
            if one.source.start <= index < one.source.start + 2 * len(one.source.parts) - 1:
                return one.table
        for reference in (one for one in self.block.references if one.start <= index < one.end):
            meant = [one for one in (*self.bound, *self.outer) if reference.qualifier in ("", one.source.key)]
            if index < reference.end - 1:
                return meant[0].table if meant else None
            found = (self.fields(one).get(reference.name) for one in meant)
            return next((field[1] for field in found if field), None)
        return None

    def aliases(self) -> Iterator[Token]:
        """The names that the select list gives to its items."""
        for start, end in self.block.outputs:
            if alias := self.alias_of(start, end):
                yield alias

    def alias_of(self, start: int, end: int) -> Token | None:
        if end - start < 2:
            return None
        last, before = self.tokens[end - 1], self.tokens[end - 2]
        whole = before.tag in ("AS", ")", "END") or is_name(before) or before.kind == "string"
        if "TOP" in (tag_at(self.tokens, end - 3), tag_at(self.tokens, end - 5)) and before.tag != "AS":
            return None
        return last if whole and is_name(last) else None

    def fields(self, bound: Bound, depth: int = 0) -> Fields:
        if bound.table:
            return {key: (column, column) for key, column in bound.table.columns.items()}
        if not (block := bound.source.block):
            return {}
        if block.column_names:
            return {unquoted(name).lower(): (name, None) for name in block.column_names}
        if block in self._outputs or depth > _DEEPEST:
            return self._outputs.get(block, {})
        found = self._outputs[block] = {}
        inner = Scope(block, self.tokens, self._schema, self._context)
        plain = {use.reference.end: use.column for use in inner.uses}
        for start, end in block.outputs:
            if alias := self.alias_of(start, end):
                found[unquoted(alias).lower()] = (alias, None)
            elif end > start and is_name(last := self.tokens[end - 1]):
                found[unquoted(last).lower()] = (last, plain.get(end))
            elif end > start and self.tokens[end - 1].tag == "*":
                only = unquoted(self.tokens[end - 3]).lower() if self.tokens[end - 2].tag == "." else ""
                for one in inner.bound:
                    if only in ("", one.source.key):
                        found.update(self.fields(one, depth + 1))
        return found

    def _bind(self, block: Block) -> list[Bound]:
        return [Bound(source, self.table_of(source)) for source in block.sources]

    def table_of(self, source: Source) -> Table | None:
        if source.block or not source.parts:
            return None
        name = TableName.of(((unquoted(p), p.kind == "quoted") for p in source.parts), self._context.dialect)
        if self._context.dialect == "bigquery":
            name = TableName.parse(".".join(map(unquoted, source.parts)), "bigquery")
        return self._schema.table(name, self._context) if name.keys else None

    def _resolve(self, reference: Reference) -> Use | None:
        for outwards in (False, True):
            found = [
                Use(reference, one, column)
                for one in (self.outer if outwards else self.bound)
                if one.table
                and reference.qualifier in ("", one.source.key)
                and (column := one.table.columns.get(reference.name))
            ]
            if found:
                return found[0] if len(found) == 1 else None
        return None


def pair_of(earlier: Column, later: Column) -> tuple[Column, Column]:
    """The order of a join matters only where a table is joined to itself."""
    return (earlier, later) if earlier.table.uid <= later.table.uid else (later, earlier)


def join_label(a: Column, b: Column) -> str:
    left, right = sorted((a, b), key=lambda column: (column.table.name.keys, column.name.lower()))
    return f"join:{left}={right}"
