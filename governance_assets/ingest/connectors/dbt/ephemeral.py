"""Hands the tags of ephemeral models, which are no tables, to the models that are built from them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from governance_assets.graph.facts import node_uid
from governance_assets.ingest.connectors.dbt.meta import Tag, tags_of
from governance_assets.ingest.connectors.dbt.nodes import Node
from governance_assets.ingest.store.connector_output import Record
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.names import ColumnName, TableName, loosely
from governance_assets.sql.parse import parse
from governance_assets.sql.resolve import resolve_definition

_STAND_IN = TableName.parse("dbt_ephemeral_model")
_CARRY_NOTHING = {"count", "(filter)", "(key)"}


def inherit_tags(record: Record, model: Node, ephemerals: Iterable[Node], context: Context) -> None:
    """Call it after the model's own tags are in the record."""
    table = model.table_name(context)
    own = {(uid, tag) for label, uid, tag, *_ in record.rows() if label == "TAGGED"} if ephemerals else set()

    def hand(tag: Tag, giver: str, heir: TableName | ColumnName) -> None:
        uid = record.column(heir) if isinstance(heir, ColumnName) else heir.uid
        if (uid, node_uid("Tag", tag.name)) not in own:
            tag.put_on(record, uid, inherited=True, inherited_from=giver, path=[giver, str(heir)])

    for parent in ephemerals:
        for tag in tags_of(parent):
            hand(tag, parent.name, table)
        tagged = [(column, tags) for column in parent.columns.values() if (tags := tags_of(column))]
        made_from = _made_from(model, parent, context) if tagged else None
        documented = {loosely((one := c.of(table, context)).key): [one] for c in model.columns.values()}
        for column, tags in tagged:
            key = loosely(column.of(_STAND_IN, context).key)
            heirs = (documented if made_from is None else made_from).get(key, [])
            for tag in tags:
                for heir in heirs:
                    hand(tag, f"{parent.name}.{column.name}", heir)
                # Without SQL to follow, any column may hold it.
                if not heirs and made_from is None and tag.is_sensitive:
                    hand(tag, f"{parent.name}.{column.name}", table)


def _made_from(model: Node, parent: Node, context: Context) -> dict[str, list[ColumnName]] | None:
    """The model's columns by the parent's column that they take values from. None if that is not known.

    dbt compiles the parent into a CTE. Once that reads a table instead, lineage ends at the parent's columns.
    """
    cte = f"__dbt__cte__{parent.identifier or parent.name}"
    stand_in = f"{cte} as (select * from {_STAND_IN}), {cte}__unused as ("
    sql, found = re.subn(rf"\b{re.escape(cte)}\s+as\s*\(", lambda _: stand_in, model.sql, count=1)
    if not found or (parsed := parse(sql, context.dialect)).status != "whole":
        return None
    table, context = model.table_name(context), Context(context.dialect)
    catalogue = Catalogue({_STAND_IN: [column.of(_STAND_IN, context) for column in parent.columns.values()]})
    made: dict[str, list[ColumnName]] = defaultdict(list)
    for step in resolve_definition(parsed, table, (), catalogue, context).lineage:
        carries = _CARRY_NOTHING.isdisjoint(name.lower() for name in step.functions)
        if step.source.table == _STAND_IN and isinstance(step.target, ColumnName) and carries:
            made[loosely(step.source.key)].append(step.target)
    return made
