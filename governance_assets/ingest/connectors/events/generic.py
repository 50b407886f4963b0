"""Nodes and edges from any other system, as JSON or as a table."""

from collections.abc import Iterator
from typing import Any, ClassVar

from governance_assets.ingest.connectors.connector import NO, POSSIBLY, PROBABLY, Input, Options, Unrecognised
from governance_assets.ingest.connectors.events.elements import has_only_known_keys, is_element
from governance_assets.ingest.connectors.events.json_access import objects, snake_case
from governance_assets.ingest.connectors.events.messages import (
    Place,
    add_changes,
    begins_with,
    is_change_set,
    values_in,
)
from governance_assets.ingest.connectors.tabular import (
    NO_VALUE,
    Layout,
    Tabular,
    batches_of,
    describe_columns,
    headers,
    sql_columns,
)
from governance_assets.ingest.files.headers import UNNAMED, Synonyms
from governance_assets.ingest.files.table import as_text
from governance_assets.ingest.store.connector_output import ConnectorOutput

_SIGN = r'"(label|from)"\s*:'
_OF_NODE = {"label", "key"}
_OF_EDGE = {"type", "from_label", "from_key", "to_label", "to_key"}


class NodesAndEdges(Tabular):
    """Nodes and edges with any labels and properties, in the generic format."""

    type: str = "graph"
    keys: ClassVar[tuple[str, ...]] = ("label", "from_label")
    synonyms: ClassVar[Synonyms] = headers(
        label="node_label",
        key="node_key",
        type="edge_type relationship",
        from_label="source_label",
        from_key="source_key from",
        to_label="target_label",
        to_key="target_key to",
    )

    def recognises(self, source: Input, options: Options) -> float:
        if source.format == "json":
            # Other exports have a `label` and a `key` too, among fields that the format does not know.
            return begins_with(source, _SIGN, _fits) or POSSIBLY * begins_with(source, _SIGN, is_element)
        layout = self.find_layout(source, options)
        return PROBABLY + 0.1 if layout and _is_whole(layout) and not sql_columns(layout.table) else NO

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        output = ConnectorOutput(self.type)
        values = values_in(source, output) if source.format == "json" else self._rows(source, output, options)
        for value, place in values:
            add_changes(value, place, output, options)
        return output

    def _rows(self, source: Input, output: ConnectorOutput, options: Options) -> Iterator[tuple[Any, Place]]:
        layout = self.layout(source, options)
        if not _is_whole(layout):
            raise Unrecognised(
                f"{source.label}: it cannot be read as {self.type}. {describe_columns(source, options)} "
                "Nodes need `label` and `key`. "
                "Edges need `type`, `from_label`, `from_key`, `to_label` and `to_key`."
            )
        fields = {header: field for field, header in layout.columns.items()}
        for batch in batches_of(layout.table, output):
            columns = [column for column in batch.rows if not UNNAMED.fullmatch(column.name)]
            names = [fields.get(column.name) or snake_case(column.name) or column.name for column in columns]
            for line, *cells in zip(batch.lines, *map(as_text, columns), strict=True):
                filled = ((name, (cell or "").strip()) for name, cell in zip(names, cells, strict=True))
                yield _element({name: cell for name, cell in filled if cell not in NO_VALUE}), Place(line)


def _fits(value: Any) -> bool:
    if is_change_set(value):
        return any(map(is_element, (*objects(value, "nodes"), *objects(value, "edges"))))
    return is_element(value) and has_only_known_keys(value)


def _is_whole(layout: Layout) -> bool:
    return layout.columns.keys() >= _OF_NODE or layout.columns.keys() >= _OF_EDGE


def _element(row: dict[str, Any]) -> dict[str, Any]:
    """Cells are text, but for the two that say how a table or a column is listed."""
    if row.keys() & (_OF_EDGE - {"type"}):
        ends = {end: {k: row.pop(f"{end}_{k}", None) for k in _OF_NODE} for end in ("from", "to")}
        return {"type": row.pop("type", None), **ends, "properties": row}
    if row.get("position", "").isdecimal():
        row["position"] = int(row["position"][:18])
    if "catalogued" in row:
        row["catalogued"] = {"true": True, "false": False}.get(row["catalogued"].lower(), "")
    return {"label": row.pop("label", None), "key": row.pop("key", None), "properties": row}
