"""Lowers a FROM clause: tables, subqueries, table functions and joins."""

import re
from dataclasses import replace

from sqlglot import exp

from governance_assets.sql.ir import (
    OUTSIDE,
    Clause,
    CteUse,
    Expression,
    Name,
    Names,
    Reference,
    Rows,
    Source,
    Table,
)
from governance_assets.sql.lowering.expressions import called, expression
from governance_assets.sql.lowering.lowerer import Lowerer
from governance_assets.sql.lowering.outputs import everything_in
from governance_assets.sql.lowering.pivots import pivoted
from governance_assets.sql.relation import loose
from governance_assets.sql.tokens import SPARK, words

_FLATTENED = ("seq", "key", "path", "index", "value", "this")
_COLUMNS_OF = {
    **dict.fromkeys(("string_split", "json_array_elements", "json_array_elements_text"), ("value",)),
    **dict.fromkeys(("jsonb_array_elements", "jsonb_array_elements_text"), ("value",)),
    "openjson": ("key", "value", "type"),
    **dict.fromkeys(("split_to_table", "strtok_split_to_table"), ("seq", "index", "value")),
    **dict.fromkeys(("json_each", "json_each_text", "jsonb_each", "jsonb_each_text"), ("key", "value")),
}
_REMOTE = words(
    """openquery openrowset opendatasource external_query dblink postgresql mysql jdbc odbc remote
    postgres_scan mysql_scan sqlite_scan"""
)
_READS_FILE = re.compile(
    r"read_\w+|\w+_scan|file|url|s3\w*|gcs|hdfs|cloud_files|pg_\w+|duckdb_\w+|dm_\w+|\w+_history"
)
# These give nothing but what is in their arguments.
_TRANSPARENT = re.compile(
    r"(?:json|regexp|string|generate|unnest|explode|posexplode|inline|variant|xml|parse|split|strtok)\w*"
    r"|range|numbers\w*|zeros|sequence|generator|stack|nodes|each|values|flatten|crosstab|transform|array_?join"
)
_ADD_COLUMNS = words(
    """predict generate_text generate_embedding detect_anomalies range_sessionize tumble hop cumulate
    exclude_columns"""
)
_ADDED_COLUMN = re.compile(
    r"\b(?:(?:predicted|ml)_\w+|window_(?:start|end|time)|session_range|is_anomaly)\b(?![.(])", re.IGNORECASE
)
_ARRAY_PATHS = frozenset({"bigquery", "redshift"})


class FromClause:
    """Sources in the order written, with the conditions that join them."""

    def __init__(self, lowerer: Lowerer) -> None:
        self.lowerer = lowerer
        self.sources: list[Source] = []
        self.clauses: list[Clause] = []

    def add(self, node: exp.Expr) -> None:
        while isinstance(node, exp.From | exp.Stream | exp.Final):
            node = node.this
        if _is_bracketed_join(node) and not node.alias and not node.args.get("pivots"):
            self.add(node.this)
        else:
            source = self._source(node)
            for pivot in node.args.get("pivots") or ():
                source = pivoted(source, pivot, self.lowerer)
            self.sources.append(source)
            dialect = self.lowerer.dialect
            if dialect in _ARRAY_PATHS and (name := source.alias or _own_name(source, dialect)):
                self.lowerer = replace(self.lowerer, aliases=self.lowerer.aliases | {loose(name)})
        self.add_joins(node)

    def add_joins(self, node: exp.Expr) -> None:
        for join in node.args.get("joins") or ():
            first = len(self.sources)
            if join.kind == "ARRAY":
                self.sources += [self._array_join(item) for item in (join.this, *join.expressions)]
                continue
            self.add(join.this)
            self.sources[first] = self.sources[first]._replace(
                using=self.lowerer.names(join.args.get("using")),
                side="semi" if join.kind in ("SEMI", "ANTI") else "",
                natural=join.method == "NATURAL",
            )
            for condition in filter(None, (join.args.get("on"), join.args.get("match_condition"))):
                self.clauses.append(Clause("join", expression(condition, self.lowerer)))
            for pivot in join.args.get("pivots") or ():
                joined = everything_in(*self.sources)._replace(clauses=tuple(self.clauses))
                self.sources, self.clauses = [pivoted(Source(joined), pivot, self.lowerer)], []
        for lateral in node.args.get("laterals") or ():
            self.add(lateral)

    def _source(self, node: exp.Expr) -> Source:
        lowerer = self.lowerer
        if isinstance(node, exp.AtIndex | exp.Pivot) and (indexed := node.find(exp.AtIndex)):
            # Redshift's `c.items AS item AT position`, with or without UNPIVOT before it.
            alias, array = lowerer.name(indexed.this.args.get("alias")), indexed.this.unalias()
            counter = lowerer.name(indexed.expression)
            return Source(Rows((expression(array, lowerer),), (alias,), counter=counter), alias)
        inner = node.this if isinstance(node, exp.Lateral | exp.TableFromRows) else node
        named = node.args.get("alias") or inner.args.get("alias")
        alias = lowerer.name(named)
        columns = lowerer.names(named.args.get("columns")) if named else ()
        if isinstance(inner, exp.Subquery):
            query = lowerer.query(inner.this)
            return Source(query, alias, columns)
        if isinstance(inner, exp.Query | exp.Values):
            return Source(lowerer.query(inner), alias, columns)
        if isinstance(inner, exp.Table):
            if parts := lowerer.parts(inner):
                return self._named(inner, parts, alias, columns)
            inner = (
                exp.Tuple(expressions=inner.args["rows_from"]) if inner.args.get("rows_from") else inner.this
            )
        return Source(self._rows(inner, alias, columns), alias)

    def _named(self, node: exp.Table, parts: Names, alias: Name, columns: Names) -> Source:
        lowerer = self.lowerer
        if len(parts) == 1 and loose(parts[0]) in lowerer.ctes:
            lowerer.used_ctes.append(loose(parts[0]))
            return Source(CteUse(parts[0]), alias, columns)
        if len(parts) > 1 and loose(parts[0]) in lowerer.aliases:
            alias = alias or parts[-1]
            return Source(Rows((Expression((Reference(parts),)),), (alias,), spread=True), alias)
        table = lowerer.table(node)
        return Source(table or Rows(gap=OUTSIDE), alias or (parts[-1] if not table else ""), columns)

    def _rows(self, call: exp.Expr | None, alias: Name, columns: Names) -> Rows:
        lowerer = self.lowerer
        if call is None or isinstance(call, exp.Literal | exp.Var | exp.ReadCSV | exp.ReadParquet):
            return Rows((), columns, bool(columns), gap=OUTSIDE)
        if isinstance(call, exp.Unnest):
            offset = call.args.get("offset")
            counter = lowerer.name(offset) if isinstance(offset, exp.Expr) else "ordinality" if offset else ""
            arguments = tuple(
                expression(exp.Anonymous(this="UNNEST", expressions=[array]), lowerer, with_text=True)
                for array in list(call.expressions)
            )
            columns = columns or ((alias,) if alias else ())
            zipped, spread = len(arguments) == len(columns) > 1, lowerer.dialect not in ("duckdb", *SPARK)
            return Rows(arguments, columns, zipped=zipped, counter=counter, spread=spread)
        complete = bool(columns)
        if not columns and isinstance(call, exp.Explode):
            if lowerer.dialect == "snowflake":
                columns, complete = _FLATTENED, True
            elif lowerer.dialect in SPARK:
                columns = ("pos", "col") if isinstance(call, exp.Posexplode) else ("col",)
        if not columns:
            declared = call.find_all(exp.OpenJSONColumnDef, exp.JSONColumnDef, exp.ColumnDef)
            columns = tuple(name for column in declared if (name := lowerer.name(column.this)))
            complete = bool(columns)
        if not columns and isinstance(call, exp.Func):
            columns = _COLUMNS_OF.get(called(call, lowerer), ())
        if (
            not complete
            and len(columns) < 2
            and alias
            and lowerer.dialect in ("postgres", "duckdb", "redshift")
        ):
            # The alias of a function that gives single values also names them.
            columns = (*columns, alias)
        name = called(call, lowerer) if isinstance(call, exp.Func) else ""
        if isinstance(call, exp.Dot) and isinstance(call.expression, exp.Func):
            name, call = called(call.expression, lowerer), call.expression
        if name == "table" and call.expressions and isinstance(call.expressions[0], exp.Func):
            return self._rows(call.expressions[0], alias, columns)
        if name in _ADD_COLUMNS and (given := call.find(exp.Subquery)):
            added = dict.fromkeys(_ADDED_COLUMN.findall(lowerer.text))
            return Rows(columns=tuple(added), passes=lowerer.query(given))
        if name in _REMOTE:
            return Rows((), columns, complete, gap=f"it reads another database through {name.upper()}")
        if name == "result_scan":
            return Rows((), columns, complete, gap="it reads the result of an earlier query")
        is_opaque = isinstance(call, exp.Anonymous) and not _TRANSPARENT.fullmatch(name)
        gap = OUTSIDE if _READS_FILE.fullmatch(name) else f"it reads the table function `{name}`" * is_opaque
        spread = isinstance(call, exp.Inline)
        return Rows((expression(call, lowerer, with_text=True),), columns, complete, gap=gap, spread=spread)

    def _array_join(self, item: exp.Expr) -> Source:
        name = self.lowerer.name(item.args.get("alias"))
        array = item.this if name else item
        return Source(Rows((expression(array, self.lowerer, with_text=True),), (name,) if name else (), True))


def _own_name(source: Source, dialect: str) -> Name:
    """The name by which later sources reach its arrays, unless they could mean a schema by it."""
    relation = source.relation
    if isinstance(relation, Table) and dialect == "bigquery":
        *schemas, name = map(loose, relation.parts)
        return "" if name in schemas else name
    return relation.name if isinstance(relation, CteUse) else ""


def _is_bracketed_join(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Subquery):
        return False
    inner = node.this
    return isinstance(inner, exp.Table) or (
        isinstance(inner, exp.Subquery)
        and bool(inner.alias or inner.args.get("joins") or _is_bracketed_join(inner))
    )
