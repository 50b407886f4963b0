"""The journal at one position, in memory, for a process that answers many questions."""

from itertools import product
from operator import and_, or_

import polars as pl

from governance_assets.graph.facts import IDENTITY, IS_NODE, last_of_each
from governance_assets.graph.journal import CHANGES, Journal, NodeTable, concatenated
from governance_assets.home import Home

_PART = ["origin", "label"]


class Snapshot(Journal):
    """It never changes, so threads may share it. Any function that reads a journal takes it."""

    def __init__(self, home: Home, earlier: "Snapshot | None" = None) -> None:
        """With an `earlier` one, only the change sets since then are read."""
        super().__init__(home)
        self._position = super().position
        self._id = self.change_set(self._position).id if self._position else ""
        if earlier and not earlier._leads_to(self):
            earlier = None
        self.lineage: object = earlier.lineage if earlier else object()
        """Shared by the snapshots of one unbroken journal."""
        new = super().changes(earlier.position if earlier else 0, self._position).collect()
        self._changes: pl.DataFrame = concatenated(earlier._changes if earlier else CHANGES.to_frame(), new)
        self._parts: dict[tuple[str, ...], pl.DataFrame] = dict(earlier._parts) if earlier else {}
        """The facts of each origin and label. An edit replaces a few small ones, and shares the rest."""
        for key, part in new.partition_by(_PART, as_dict=True).items():
            both = pl.concat([self._parts.get(key, CHANGES.to_frame()), part])
            self._parts[key] = last_of_each(both, IDENTITY).drop_nulls("properties")
        self._keys = pl.DataFrame(list(self._parts), dict.fromkeys(_PART, pl.String), orient="row")
        self._tables: dict[NodeTable, pl.DataFrame] = {}
        for build, table in dict(earlier._tables if earlier else {}).items():
            self._tables[build] = self._renewed(table, build, new.lazy(), self._position)

    @property
    def position(self) -> int:
        return self._position

    @property
    def size(self) -> int:
        return sum(map(len, self._parts.values()))

    @property
    def is_current(self) -> bool:
        return super().position == self._position and self._leads_to(self)

    def changes(self, after: int = 0, through: int | None = None) -> pl.LazyFrame:
        last = self._position if through is None else through
        start, end = self._changes["position"].search_sorted(pl.Series([after, last]), side="right")
        return self._changes[start:end].lazy()

    def asserted(self, where: pl.Expr | bool = True, at: int | None = None) -> pl.DataFrame:
        if at in (None, self._position):
            parts = (self._parts[key] for key in self._keys.filter(_might_hold(where)).iter_rows())
            return pl.concat([CHANGES.to_frame(), *parts]).filter(where)
        return super().asserted(where, at)

    def node_table(self, build: NodeTable, at: int | None = None) -> pl.DataFrame:
        if at not in (None, self._position):
            return build(self.asserted(IS_NODE, at))
        if build not in self._tables:
            self._tables[build] = build(self.asserted(IS_NODE))
        return self._tables[build]

    def _leads_to(self, later: "Snapshot") -> bool:
        """A home that was restored or cleared has other change sets at the same positions."""
        at = self._position
        return at <= later.position and (not at or later.change_set(at).id == self._id)


def _might_hold(where: pl.Expr | bool) -> pl.Expr:
    """A test of origin and label alone, which is true wherever `where` can be."""
    if isinstance(where, pl.Expr):
        if set(where.meta.root_names()) <= set(_PART):
            return where
        if len(sides := where.meta.pop()) == 2:
            for join, (left, right) in product((and_, or_), (sides, sides[::-1])):
                if where.meta.eq(join(left, right)):
                    either: pl.Expr = join(_might_hold(left), _might_hold(right))
                    return either
    return pl.lit(True)
