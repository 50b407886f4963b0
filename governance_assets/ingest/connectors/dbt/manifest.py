"""dbt's manifest.json: the project as its authors describe it, and the SQL that builds each model."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import Connector, Input, Options
from governance_assets.ingest.connectors.dbt.artifact import Artifact, schema_of
from governance_assets.ingest.connectors.dbt.nodes import Described, Group, Node, people_in
from governance_assets.ingest.store.connector_output import ConnectorOutput, Definition, Record
from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.column_types import spelled_type
from governance_assets.sql.dialects import detect_dialect, dialect_named
from governance_assets.sql.names import ColumnName, TableName
from governance_assets.sql.parse import parse

_ADAPTERS = {"glue": "spark", "fabricspark": "spark", "alloydb": "postgres", "timescaledb": "postgres"}

_CALL = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_POSITIONAL = re.compile(r"""(?:^|,)\s*['"]([^'"]+)['"]""")
_COLUMN = re.compile(r'(\w+)|"([^"]+)"|`([^`]+)`|\[([^\]]+)\]')


class DbtManifest(Connector):
    """Models, seeds, snapshots and sources, with their descriptions, tags, owners and lineage."""

    type: str = "dbt_manifest"

    def recognises(self, source: Input, options: Options) -> float:
        return schema_of(source)[0] == "manifest"

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        output = ConnectorOutput(self.type)
        artifact = Artifact(source, "manifest", range(5, 13), output)
        # Sources come first, so that a seed or a model of the same table has the last word.
        nodes = dict([*artifact.entries("sources", Node), *artifact.entries("nodes", Node)])
        groups = {group.name: group for _, group in artifact.entries("groups", Group)}
        adapter = str(artifact.section("metadata").get("adapter_type"))
        context = options.context(_dialect(adapter, nodes, output) if options.dialect is None else "")
        skipped = Counter({"disabled": len(artifact.section("disabled"))})
        untraced, references = [], _foreign_keys(nodes, context)
        for key, node in nodes.items():
            if not node.is_table:
                why = "ephemeral" if node.is_ephemeral else node.resource_type
                skipped[why if node.config.enabled else "disabled"] += 1
                continue
            record, name = Record(), node.table_name(context)
            for start, end in references.get(key, ()):
                record.table(end.table)
                record.edge(record.column(start), "REFERENCES", record.column(end))
            _describe(record, key, node, name, context.dialect)
            if group := node.group or node.config.group:
                _own_by_group(record, name, groups.get(group) or Group(name=group))
            if node.sql:
                record.definitions.append(Definition(name, node.sql, context))
            if node.parents and (not node.sql or parse(node.sql, context.dialect).status != "whole"):
                _depend(record, key, name, [p.table_name(context) for p in _stored_parents(node, nodes)])
                untraced.append(node.name)
            output.records.append(record)
        for why, count in sorted(skipped.items()):
            output.skip(f"{why} entries", count)
        if untraced:
            output.notes.append(
                f"Took table lineage from dbt's `depends_on` for {len(untraced)} of the models "
                f"({', '.join(untraced[:5])}{', ...' * (len(untraced) > 5)}). Column lineage needs compiled "
                "SQL that is understood; `dbt docs generate` compiles every SQL model."
            )
        return output


def _dialect(adapter: str, nodes: Mapping[str, Node], output: ConnectorOutput) -> str:
    try:
        return dialect_named(_ADAPTERS.get(adapter, adapter))
    except GovernanceError:
        dialect = detect_dialect(node.sql for node in nodes.values() if node.sql)
        output.notes.append(f"Read the SQL as {dialect or 'generic SQL'}. To change that, pass --dialect.")
        return dialect


def _describe(record: Record, key: str, node: Node, name: TableName, dialect: str) -> None:
    table = record.table(
        name,
        catalogued=True,
        kind=node.kind,
        description=node.description.strip() or None,
        dbt_id=key,
        materialized=node.config.materialized or None,
    )
    _tag_and_own(record, table, node)
    # These are only the columns that someone documented, so they take no position.
    for column in node.columns.values():
        spelling = column.name.strip('"`[]') or column.name
        uid = record.column(
            name.column(spelling, quoted=column.quote or spelling != column.name, dialect=dialect),
            type=spelled_type(column.data_type, dialect),
            description=column.description.strip() or None,
        )
        _tag_and_own(record, uid, column)


def _tag_and_own(record: Record, uid: str, described: Described) -> None:
    for tag in described.all_tags:
        record.edge(uid, "TAGGED", record.named("Tag", tag))
    for owner in described.owners:
        record.edge(uid, "OWNED_BY", record.named("Person", owner))


def _own_by_group(record: Record, name: TableName, group: Group) -> None:
    organization = record.named("Organization", group.name, description=group.description.strip() or None)
    record.edge(name.uid, "OWNED_BY", organization)
    for owner in people_in(group.owner):
        record.edge(name.uid, "OWNED_BY", person := record.named("Person", owner))
        record.edge(person, "MEMBER_OF", organization)


def _depend(record: Record, key: str, name: TableName, parents: list[TableName]) -> None:
    """With no query to show for the lineage, the model stands in as the job that makes it."""
    job = record.named("Job", key)
    record.edge(job, "WRITES", name.uid)
    for parent in parents:
        record.edge(job, "READS", record.table(parent))
        record.edge(name.uid, "DERIVED_FROM", parent.uid, {"via": job})


def _stored_parents(node: Node, nodes: Mapping[str, Node]) -> list[Node]:
    """The tables that a node reads, directly or through ephemeral models."""
    seen, waiting = set(), list(node.parents)
    while waiting:
        if (key := waiting.pop()) in nodes and key not in seen:
            seen.add(key)
            waiting += nodes[key].parents if nodes[key].is_ephemeral else []
    return [nodes[key] for key in sorted(seen) if nodes[key].is_table]


def _foreign_keys(
    nodes: Mapping[str, Node], context: Context
) -> dict[str, list[tuple[ColumnName, ColumnName]]]:
    """Each column and the one that it refers to, by the id of its table.

    `relationships` tests are the foreign keys of a warehouse that enforces none. A test of an expression,
    or of only some rows, states no key.
    """
    found: dict[str, list[tuple[ColumnName, ColumnName]]] = defaultdict(list)
    for test in nodes.values():
        if test.test != "relationships" or not test.config.enabled or test.config.where:
            continue
        parents = {key: nodes[key] for key in test.parents if key in nodes}
        child, parent = (_called(test.arguments.get(name), parents) for name in ("model", "to"))
        if child and parent:
            start = _column(nodes[child], test.arguments.get("column_name"), context)
            end = _column(nodes[parent], test.arguments.get("field"), context)
            found[child] += [(start, end)] if start and end else []
    return found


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


def _column(node: Node, written: object, context: Context) -> ColumnName | None:
    if not isinstance(written, str) or not (name := _COLUMN.fullmatch(written.strip())):
        return None
    spelling = next(filter(None, name.groups()))
    return node.table_name(context).column(spelling, quoted=not name[1], dialect=context.dialect)
