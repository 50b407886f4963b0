"""Facts about tables and columns under their resolved names, and about the queries that use them."""

from collections import defaultdict

from governance_assets.graph.facts import Facts, digest, node_uid
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.itemsets import labels
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.parse import Parsed
from governance_assets.sql.relation import ANY
from governance_assets.sql.resolve import status_of
from governance_assets.sql.usage import Usage

STAR_COPY = "STAR_COPY"
"""A fact that never reaches the graph: `star_copies.py` turns it into lineage."""
_NAME_LENGTH, _TEXT_LENGTH = 100, 20_000


def query_uid(fingerprint: str, context: Context) -> str:
    """The same text means other tables in another schema, so where it ran is part of a query."""
    return node_uid("Query", digest(fingerprint, context.database.lower(), context.schema.lower()))


class AssetFacts(Facts):
    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        self.catalogue = catalogue
        self._placed: set[TableName | ColumnName] = set()

    def table(self, name: TableName) -> str:
        """Asserts a table inside its schema and database."""
        if name not in self._placed:
            self._placed.add(name)
            ambiguous = self.catalogue.candidates(name)
            child = self.node(
                "Table",
                name.uid,
                name=str(name),
                catalogued=self.catalogue.is_listed(name),
                could_be=sorted(map(str, ambiguous)) if len(ambiguous) > 1 else None,
            )
            for depth, label in enumerate(("Schema", "Database")[: len(name.keys) - 1], 1):
                uid = f"{label.lower()}:{'.'.join(name.keys[:-depth])}"
                self.edge(child, "PART_OF", self.node(label, uid, name=".".join(name.parts[:-depth])))
                child = uid
        return name.uid

    def column(self, name: ColumnName) -> str:
        if name not in self._placed:
            self._placed.add(name)
            self.node("Column", name.uid, name=name.name, qualified_name=str(name))
            self.edge(name.uid, "PART_OF", self.mention(name.table))
        return name.uid

    def mention(self, name: TableName | ColumnName) -> str:
        """Asserts an asset only if no catalogue does, so that it lives as long as something uses it."""
        if isinstance(name, TableName):
            return name.uid if self.catalogue.is_listed(name) else self.table(name)
        return name.uid if name.key in self.catalogue.known_of(name.table).listed_keys else self.column(name)

    def query(
        self, uid: str, text: str, parsed: Parsed, context: Context, usage: Usage, **more: object
    ) -> None:
        labelled = labels(usage)
        status, error = status_of(parsed, usage)
        one_line = " ".join(text[: 4 * _NAME_LENGTH].split())
        self.node(
            "Query",
            uid,
            name=one_line if len(one_line) <= _NAME_LENGTH else one_line[: _NAME_LENGTH - 1] + "…",
            text=text[:_TEXT_LENGTH],
            kind=parsed.kind,
            status=status,
            error=error,
            routine=parsed.routine or None,
            dialect=context.dialect or None,
            database=context.database or None,
            schema=context.schema or None,
            labels=sorted(labelled),
            ambiguous=sorted(usage.ambiguous) or None,
        )
        self.node("Query", uid, **more)
        labels_of: dict[str, list[str]] = defaultdict(list)
        for label, assets in sorted(labelled.items()):
            for asset in assets:
                labels_of[asset].append(label)
        for edge_type, tables in (("READS", usage.reads), ("WRITES", usage.writes)):
            for table in tables:
                self.edge(uid, edge_type, self.mention(table), labels=labels_of[table.uid])
        for row in usage.whole_rows:
            self.edge(uid, "READS", row.table.uid, all_columns=True, except_columns=list(row.without) or None)
        for table in set(usage.stars).intersection(usage.reads):
            self.edge(uid, "READS", table.uid, star=True)
        constants = defaultdict(list)
        for column in set(usage.constants) - {step.target for step in usage.lineage}:
            constants[column.table].append(column.key)
            self.mention(column)
        for table, names in constants.items():
            self.edge(uid, "WRITES", table.uid, constants=sorted(names))
        clauses: dict[ColumnName, set[str]] = defaultdict(set)
        for use in usage.columns:
            clauses[use.column].add(use.clause)
        for column, used_in in clauses.items():
            self.edge(
                uid, "REFERS_TO", self.mention(column), clauses=sorted(used_in), labels=labels_of[column.uid]
            )
        self._lineage(uid, usage)
        self._gaps(uid, usage)

    def _gaps(self, query: str, usage: Usage) -> None:
        """One edge for each target, reason and table that the values may come from."""
        alike = defaultdict(list)
        for gap in usage.gaps:
            if not isinstance(gap.target, str):
                alike[gap.target, gap.source and gap.source.table, gap.reason, gap.routine].append(gap)
        for (target, table, reason, routine), gaps in alike.items():
            columns = sorted({gap.source.name for gap in gaps if gap.source})
            self.edge(
                self.mention(target) if target else query,
                "LINEAGE_GAP",
                self.mention(table) if table else query,
                {"via": query, "reason": reason},
                columns=None if ANY in columns else columns or None,
                paths=sorted({" > ".join(gap.functions) for gap in gaps}),
                routine=routine or None,
            )
        for copy in usage.star_copies:
            source = self.mention(copy.source.table if copy.source.key == ANY else copy.source)
            key = {"via": query, "without": copy.without, "is_sole": copy.is_sole}
            self.edge(copy.target.uid, STAR_COPY, source, key)

    def _lineage(self, query: str, usage: Usage) -> None:
        for source, table in usage.table_lineage:
            self.edge(self.mention(table), "DERIVED_FROM", self.mention(source), {"via": query})
        paths = defaultdict(list)
        for derivation in usage.lineage:
            if isinstance(derivation.target, ColumnName):
                paths[derivation.target, derivation.source].append(derivation)
        for (target, origin), derivations in paths.items():
            self.edge(
                self.mention(target),
                "DERIVED_FROM",
                self.mention(origin),
                {"via": query},
                expression="; ".join(dict.fromkeys(path.expression for path in derivations))[:_TEXT_LENGTH],
                paths=sorted({" > ".join(path.functions) for path in derivations}),
            )
