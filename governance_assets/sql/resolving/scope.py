"""Which column a name means, among the sources and aliases that a query can see."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from governance_assets.sql.ir import POSITION, Expression, Name, Names, Reference
from governance_assets.sql.names import TableName
from governance_assets.sql.relation import (
    Field,
    Relation,
    UnknownColumns,
    as_gaps,
    field_of,
    flows_of,
    joined,
    loose,
    member,
    merged,
    named,
    struct_of,
    unknown_parts,
    untraced,
    without,
)


@dataclass(eq=False)
class BoundSource:
    """A source under the name that the query gives it."""

    names: tuple[str, ...]
    relation: Relation
    table: TableName | None = None
    aliased: bool = False
    is_element: bool = False
    """True for an unnested array, whose alias also names its element."""
    _index: dict[str, list[Field]] | None = None

    def named(self, name: Name) -> list[Field]:
        if self._index is None:
            self._index = {}
            for item in self.relation:
                if isinstance(item, Field):
                    self._index.setdefault(loose(item.name), []).append(item)
        alike = self._index.get(loose(name), [])
        return alike if len(alike) < 2 else named(tuple(alike), name)

    def field(self, name: Name) -> Field | None:
        if found := self.named(name):
            return found[0] if len(found) == 1 or found[0] == found[1] else None
        if self.table and not unknown_parts(self.relation, name):
            # The statement is evidence of a column that the catalogue does not have yet.
            return UnknownColumns((self.table,)).field(name)
        return field_of(self.relation, name)

    def whole(self) -> Field:
        return struct_of(self.relation)


@dataclass
class Scope:
    parent: "Scope | None" = None
    ctes: dict[str, Relation] = field(default_factory=dict)
    sources: list[BoundSource] = field(default_factory=list)
    star: Relation = ()
    shared: dict[str, Field] = field(default_factory=dict)
    """Columns that USING made one."""
    aliases: dict[str, Field] = field(default_factory=dict)
    expressions: Iterable[Expression] = ()
    """Those of the query, whose qualified names show which source has a column."""
    owners: dict[str, BoundSource] = field(default_factory=dict)
    """The columns that an UPDATE sets, which its target must have."""
    defining: bool = False
    """True while the CTEs of a WITH are resolved, and false for its body."""
    defines_aliases: bool = True
    variables: Mapping[str, Field] = field(default_factory=dict)
    """A script's, which only the outermost scope has."""
    _evidence: dict[str, set[BoundSource]] | None = None

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def cte(self, name: Name) -> Relation | None:
        return next((scope.ctes[loose(name)] for scope in self.outwards() if loose(name) in scope.ctes), None)

    def source(self, qualifier: Names) -> BoundSource | None:
        wanted = tuple(map(loose, qualifier))
        for scope in self.outwards():
            found = [bound for bound in scope.sources if _is_called(bound, wanted)]
            if found:
                return next((bound for bound in found if bound.names == wanted), found[0])
        return None

    def find(self, parts: Names, aliases: str) -> Field | None:
        """`aliases` says when an output's name counts: `first`, `early` (before any guess) or `last`."""
        if parts[-1][0] == POSITION and parts[-1][1:].isdecimal():
            return self._by_position(parts)
        for length in range(min(len(parts) - 1, 4), 0, -1):
            if bound := self.source(parts[:length]):
                if parts[length] == "*":
                    return bound.whole()
                # The alias of an unnested array also names its element, of which this is a field.
                element = (
                    not bound.table and not bound.named(parts[length]) and bound.named(parts[length - 1])
                )
                if element and (element[0].members or not bound.field(parts[length])):
                    return _inside(element[0], parts[length:])
                return _inside(bound.field(parts[length]), parts[length + 1 :])
        if parts == ("*",):
            return struct_of(self.star)
        if len(parts) > 1 and (bound := self._by_table_name(parts[-2])):
            return bound.field(parts[-1])
        return _inside(self._unqualified(parts[0], aliases), parts[1:])

    def variable(self, name: Name) -> Field | None:
        outermost = self
        while outermost.parent:
            outermost = outermost.parent
        return outermost.variables.get(loose(name))

    def has_column(self, name: Name) -> bool:
        return any(bound.named(name) for scope in self.outwards() for bound in scope.sources)

    def untraced(self, parts: Names) -> Field:
        """What stands for a name that `find` could not place."""
        bound = self.source(parts[:1]) if len(parts) > 1 else None
        visible = [bound] if bound else [one for scope in self.outwards() for one in scope.sources]
        relation = tuple(item for one in visible for item in one.relation)
        if parts[-1][0] == POSITION:
            return Field("", as_gaps(flows_of(relation), "the order of the columns is not known"))
        return Field("", untraced(relation, parts[bool(bound)]))

    def join(self, bound: BoundSource, using: Names, side: str) -> list[tuple[Field, Field]]:
        """Adds a source, and returns the pairs of columns that USING equates."""
        pairs, shared = [], []
        for name in using:
            left, right = self._unqualified(name, "last"), bound.field(name)
            pairs += [(left, right)] if left and right else []
            # The standard defines the column as COALESCE of both, whichever side is the outer one.
            sides = [left] if side == "semi" else [left, right]
            sides[0] = left or self.untraced((name,))
            shared.append(joined(left.name if left else name, sides))
        self.shared.update((loose(one.name), one) for one in shared)
        self.sources.append(bound)
        if side != "semi":
            both = self.star + bound.relation
            self.star = (*shared, *without(both, using)) if using else both
        return pairs

    def _unqualified(self, name: Name, aliases: str) -> Field | None:
        key = loose(name)
        fallback: list[Field] = []
        variable = self.variable(name)
        for scope in self.outwards():
            alias = scope.aliases.get(key)
            if alias and aliases == "first":
                return alias
            if key in scope.shared:
                return scope.shared[key]
            if known := [one for bound in scope.sources for one in bound.named(name)]:
                return known[0] if all(one.flows == known[0].flows for one in known) else None
            if alias and aliases != "last" and not scope._is_column(key, alias):
                return alias
            if variable:
                fallback = [variable]
                continue
            unknown = [
                (bound, rest) for bound in scope.sources for rest in unknown_parts(bound.relation, name)
            ]
            likely = [(bound, rest) for bound, rest in unknown if not rest.unlikely]
            row = next((bound for bound in scope.sources if bound.names[-1:] == (key,)), None)
            if row and not likely:
                return row.whole()
            if len(likely) > 1:
                likely = [pair for pair in likely if named(pair[1].known, name)] or likely
                likely = [pair for pair in likely if pair[0] in scope._having(key)] or likely
            if likely:
                fields = [rest.field(name) for _, rest in likely]
                return fields[0] if all(one == fields[0] for one in fields) else None
            fallback = fallback or [rest.field(name) for _, rest in unknown] or ([alias] if alias else [])
        visible = [bound for scope in self.outwards() for bound in scope.sources]
        if not fallback and len(visible) == 1 and visible[0].table:
            return visible[0].field(name)
        return fallback[0] if len(fallback) == 1 else None

    def _by_position(self, parts: Names) -> Field | None:
        bound = self.source(parts[:-1]) if len(parts) > 1 else None
        head = (bound.relation if bound else self.star)[: int(parts[-1][1:9])]
        if any(isinstance(item, UnknownColumns) for item in head):
            # A staged file's columns have no source to tell.
            of_tables = any(isinstance(item, UnknownColumns) and item.tables for item in head)
            return None if of_tables else Field("", merged(flows_of(head)))
        return head[-1] if head and len(head) == int(parts[-1][1:9]) and isinstance(head[-1], Field) else None

    def _is_column(self, key: str, alias: Field) -> bool:
        """`TRIM(a) AS a` shows that a source has the column, which then wins over the alias."""
        return any(loose(flow.source.key) == key for flow in alias.flows) and any(
            unknown_parts(bound.relation, key) for bound in self.sources
        )

    def _having(self, key: str) -> set[BoundSource]:
        if self._evidence is None:
            self._evidence = {name: {bound} for name, bound in self.owners.items()}
            for expression in self.expressions:
                for operand in expression.operands:
                    if isinstance(operand, Reference) and len(operand.parts) == 2:
                        bound = self.source(operand.parts[:1])
                        self._evidence.setdefault(loose(operand.parts[1]), set()).update(
                            [bound] if bound else []
                        )
        return self._evidence.get(key, set())

    def _by_table_name(self, name: Name) -> BoundSource | None:
        """Some databases let a table's own name stand beside its alias."""
        if any(bound.named(name) for bound in self.sources):
            return None
        found = [b for b in self.sources if b.table and loose(b.table.keys[-1]) == loose(name)]
        return found[0] if len(found) == 1 else None


def _inside(struct: Field | None, path: Names) -> Field | None:
    for name in path:
        struct = struct if name == "*" else struct and member(struct, name)
    return struct


def _is_called(bound: BoundSource, qualifier: tuple[str, ...]) -> bool:
    names = bound.names
    if len(qualifier) <= len(names):
        return names[-len(qualifier) :] == qualifier
    return bool(names) and not bound.aliased and bound.table is not None and qualifier[-len(names) :] == names
