"""Facts about tables and columns under their resolved names, and about the queries that use them."""

from collections import defaultdict

from governance_assets.graph.facts import Facts, digest, node_uid
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.itemsets import labels
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.parse import Parsed
from governance_assets.sql.usage import Usage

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
        return name.uid if self.catalogue.column(name.table, name.key) else self.column(name)

    def query(
        self, uid: str, text: str, parsed: Parsed, context: Context, usage: Usage, **more: object
    ) -> None:
        labelled = labels(usage)
        one_line = " ".join(text[: 4 * _NAME_LENGTH].split())
        self.node(
            "Query",
            uid,
            name=one_line if len(one_line) <= _NAME_LENGTH else one_line[: _NAME_LENGTH - 1] + "…",
            text=text[:_TEXT_LENGTH],
            kind=parsed.kind,
            status=parsed.status,
            error=parsed.error,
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
        clauses: dict[ColumnName, set[str]] = defaultdict(set)
        for use in usage.columns:
            clauses[use.column].add(use.clause)
        for column, names in clauses.items():
            self.edge(
                uid, "REFERS_TO", self.mention(column), clauses=sorted(names), labels=labels_of[column.uid]
            )
        self._lineage(uid, usage)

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
