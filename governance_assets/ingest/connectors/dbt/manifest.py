"""dbt's manifest.json: the project as its authors describe it, and the SQL that builds each model."""

from collections import Counter
from collections.abc import Mapping

from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import node_uid
from governance_assets.ingest.connectors.connector import Connector, Input, Options
from governance_assets.ingest.connectors.dbt.artifact import Artifact, schema_of
from governance_assets.ingest.connectors.dbt.ephemeral import inherit_tags
from governance_assets.ingest.connectors.dbt.keys import keys_in
from governance_assets.ingest.connectors.dbt.meta import own, properties_of, tag_and_own
from governance_assets.ingest.connectors.dbt.nodes import Dependent, Exposure, Group, Node
from governance_assets.ingest.store.connector_output import ConnectorOutput, Definition, Record
from governance_assets.sql.catalogue import Context
from governance_assets.sql.ddl.column_types import spelled_type
from governance_assets.sql.dialects import detect_dialect, dialect_named
from governance_assets.sql.names import TableName
from governance_assets.sql.parse import parse

_ADAPTERS = {"glue": "spark", "fabricspark": "spark", "alloydb": "postgres", "timescaledb": "postgres"}
_SEMANTIC = ("metrics", "semantic_models", "saved_queries")


class DbtManifest(Connector):
    """Models, seeds, snapshots, sources and exposures, with their tags, owners, keys and lineage."""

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
        semantic = dict(entry for section in _SEMANTIC for entry in artifact.entries(section, Dependent))
        untraced, keys = [], keys_in(nodes, context)
        for key, node in nodes.items():
            if not node.is_table:
                why = "ephemeral" if node.is_ephemeral else node.resource_type
                skipped[why if node.config.enabled else "disabled"] += 1
                continue
            record, name = Record(), node.table_name(context)
            stored, ephemerals = _upstream(node.parents, nodes, semantic)
            if key in keys:
                keys[key].add_to(record, name)
            _describe(record, key, node, name, context)
            inherit_tags(record, node, ephemerals, context)
            if group := node.group or node.config.group:
                _own_by_group(record, name, groups.get(group) or Group(name=group))
            if node.sql:
                record.definitions.append(Definition(name, node.sql, context, path=node.original_file_path))
            if node.parents and (not node.sql or parse(node.sql, context.dialect).status != "whole"):
                _depend(record, key, name, [parent.table_name(context) for parent in stored])
                untraced.append(node.name)
            output.records.append(record)
        for key, exposure in artifact.entries("exposures", Exposure):
            stored, _ = _upstream(exposure.parents, nodes, semantic)
            output.records.append(_exposure(key, exposure, [one.table_name(context) for one in stored]))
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


def _describe(record: Record, key: str, node: Node, name: TableName, context: Context) -> None:
    table = record.table(
        name,
        catalogued=True,
        kind=node.kind,
        description=node.description.strip() or None,
        dbt_id=key,
        materialized=node.config.materialized or None,
        **properties_of(node),
    )
    tag_and_own(record, table, node)
    # These are only the columns that someone documented, so they take no position.
    for column in node.columns.values():
        uid = record.column(
            column.of(name, context),
            type=spelled_type(column.data_type, context.dialect),
            description=column.description.strip() or None,
            **properties_of(column),
        )
        tag_and_own(record, uid, column)


def _own_by_group(record: Record, name: TableName, group: Group) -> None:
    organization = record.named("Organization", group.name, description=group.description.strip() or None)
    record.edge(name.uid, "OWNED_BY", organization)
    for person in own(record, name.uid, group.owner):
        record.edge(person, "MEMBER_OF", organization)


def _depend(record: Record, key: str, name: TableName, parents: list[TableName]) -> None:
    """With no query to show for the lineage, the model stands in as the job that makes it."""
    job = record.named("Job", key)
    record.edge(job, "WRITES", name.uid)
    for parent in parents:
        record.edge(job, "READS", record.table(parent))
        record.edge(name.uid, "DERIVED_FROM", parent.uid, {"via": job})


def _exposure(key: str, exposure: Exposure, tables: list[TableName]) -> Record:
    """Its uid names its project, since two projects may each have one of this name."""
    record = Record()
    uid = record.node(
        "Exposure",
        node_uid("Exposure", key.removeprefix("exposure.")),
        name=exposure.name,
        title=exposure.label or None,
        kind=exposure.type or None,
        description=exposure.description.strip() or None,
        url=exposure.url or None,
        maturity=exposure.maturity or None,
        dbt_id=key,
        **properties_of(exposure),
    )
    tag_and_own(record, uid, exposure)
    own(record, uid, exposure.owner)
    for table in tables:
        record.edge(uid, "DERIVED_FROM", record.table(table))
    return record


def _upstream(
    parents: list[str], nodes: Mapping[str, Node], semantic: Mapping[str, Dependent]
) -> tuple[list[Node], list[Node]]:
    """The nearest tables, and the ephemeral models on the way. Metrics are passed through as well."""
    seen, waiting = set(), list(parents)
    while waiting:
        if (key := waiting.pop()) in seen:
            continue
        seen.add(key)
        if key in semantic:
            waiting += semantic[key].parents
        elif key in nodes and nodes[key].is_ephemeral:
            waiting += nodes[key].parents
    found = [nodes[key] for key in sorted(seen) if key in nodes]
    return [node for node in found if node.is_table], [node for node in found if node.is_ephemeral]
