"""The keys that constraints and tests state. Tests are the keys of a warehouse that enforces none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from governance_assets.ingest.connectors.dbt.nodes import Constraint, Node
from governance_assets.ingest.store.connector_output import Record
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import ColumnName, TableName

_CALL = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_POSITIONAL = re.compile(r"""(?:^|,)\s*['"]([^'"]+)['"]""")
_COLUMN = re.compile(r'(\w+)|"([^"]+)"|`([^`]+)`|\[([^\]]+)\]')
_REFERENCE = re.compile(r"\s*(?:references\s+)?([^\s(){}]+)\s*\(([^()]+)\)", re.IGNORECASE)
_COMBINATIONS = {
    "unique_combination_of_columns": "combination_of_columns",
    "expect_compound_columns_to_be_unique": "column_list",
}
Key = tuple[ColumnName, ...]


@dataclass
class Keys:
    """Those of one table."""

    primary: Key = ()
    unique: set[Key] = field(default_factory=set)
    not_null: set[ColumnName] = field(default_factory=set)
    references: list[tuple[ColumnName, ColumnName]] = field(default_factory=list)

    def add_to(self, record: Record, table: TableName) -> None:
        """With no constraint, the primary key is the one unique key that has no nulls."""
        whole = [key for key in self.unique if self.not_null.issuperset(key)]
        primary = self.primary or (whole[0] if len(whole) == 1 else ())
        others = {", ".join(column.name for column in key) for key in self.unique if key != primary}
        record.table(table, primary_key=[c.name for c in primary] or None, unique_keys=sorted(others) or None)
        for column in primary:
            record.column(column, primary_key=True)
        for start, end in self.references:
            record.table(end.table)
            record.edge(record.column(start), "REFERENCES", record.column(end))


def keys_in(nodes: Mapping[str, Node], context: Context) -> Mapping[str, Keys]:
    """By the id of the table. A test of an expression, or of only some rows, states no key."""
    found: dict[str, Keys] = defaultdict(Keys)
    for key, node in nodes.items():
        parents = {parent: nodes[parent] for parent in node.parents if parent in nodes}
        if node.is_table:
            for constraint, columns in node.all_constraints:
                own = _columns(node.table_name(context), columns, context)
                _add_constraint(found[key], constraint, own, parents, context)
        elif (
            node.test and node.config.enabled and not (node.config.where or "row_condition" in node.arguments)
        ):
            attached = {node.attached_node: nodes[node.attached_node]} if node.attached_node in nodes else {}
            if tested := _called(node.arguments.get("model"), attached or parents):
                _add_test(found[tested], node, tested, parents | attached, context)
    return found


def _add_constraint(
    keys: Keys, constraint: Constraint, own: Key, parents: Mapping[str, Node], context: Context
) -> None:
    if not own:
        return
    if constraint.type == "primary_key":
        keys.primary += tuple(column for column in own if column not in keys.primary)
    elif constraint.type == "unique":
        keys.unique.add(own)
    elif constraint.type == "not_null":
        keys.not_null.update(own)
    elif constraint.type == "foreign_key" and len(ends := _referred(constraint, parents, context)) == len(
        own
    ):
        keys.references += zip(own, ends, strict=True)


def _referred(constraint: Constraint, parents: Mapping[str, Node], context: Context) -> Key:
    """Compiling turns the `ref()` in `to` into a name. Before dbt 1.9 there is only `expression`."""
    to, columns = constraint.to, constraint.to_columns
    if not to and (written := _REFERENCE.match(constraint.expression)):
        to, columns = written[1], written[2].split(",")
    if _CALL.search(to):
        called = _called(to, parents)
        return _columns(parents[called].table_name(context), columns, context) if called else ()
    name = TableName.parse(to, context.dialect)
    return _columns(context.qualify(name), columns, context) if name.keys else ()


def _add_test(keys: Keys, test: Node, tested: str, parents: Mapping[str, Node], context: Context) -> None:
    written = test.arguments.get(_COMBINATIONS.get(test.test, "column_name"))
    table = parents[tested].table_name(context)
    if not (own := _columns(table, written if isinstance(written, list) else [written], context)):
        return
    if test.test == "unique" or test.test in _COMBINATIONS:
        keys.unique.add(own)
    elif test.test == "not_null":
        keys.not_null.update(own)
    elif test.test == "relationships":
        # Two versions of a model have one name.
        others = {key: node for key, node in parents.items() if key != tested}
        if to := _called(test.arguments.get("to"), others) or _called(test.arguments.get("to"), parents):
            ends = _columns(parents[to].table_name(context), [test.arguments.get("field")], context)
            keys.references += zip(own, ends, strict=False)


def _called(jinja: object, nodes: Mapping[str, Node]) -> str | None:
    """The id of the one table that `ref('orders')` or `source('shop', 'orders')` can mean."""
    if not (call := _CALL.search(str(jinja))) or not (names := _POSITIONAL.findall(call[2])):
        return None
    if call[1] == "source":
        keys = [key for key in nodes if key.startswith("source.") and key.endswith("." + ".".join(names))]
    else:
        keys = [
            key for key, node in nodes.items() if node.resource_type != "source" and node.name == names[-1]
        ]
    return keys[0] if len(keys) == 1 and nodes[keys[0]].is_table else None


def _columns(table: TableName, written: Iterable[object], context: Context) -> Key:
    """Empty unless all are plain names."""
    columns = []
    for text in written:
        if not isinstance(text, str) or not (name := _COLUMN.fullmatch(text.strip())):
            return ()
        spelling = next(filter(None, name.groups()))
        columns.append(table.column(spelling, quoted=not name[1], dialect=context.dialect))
    return tuple(columns)
