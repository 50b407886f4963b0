"""Finds the nodes of the user's own graph that a spec's results refer to."""

from collections.abc import Collection

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.bolt import neo4j_address
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.external import DISPLAY_NAME, external_uid, lookups, uid_of
from governance_assets.pipeline.persist.config import End


class ExternalNodes:
    def __init__(self, graph: ContextGraph) -> None:
        self._graph, self._model = graph, graph.model()
        self._properties: dict[str, list[str]] = {}

    def find(self, end: End, values: pl.Series) -> dict[str, str]:
        """The uid for each value, as text, that matches a node."""
        if not neo4j_address():
            raise GovernanceError("`match` is for nodes that you keep in Neo4j. Set NEO4J_URI.")
        values = (values.explode() if values.dtype == pl.List else values).drop_nulls().unique()
        if len(values) and not (values.dtype == pl.String or values.dtype.is_integer()):
            raise GovernanceError(
                f"column `{end.column}` holds {values.dtype}. Match by text or a whole number."
            )
        wanted = {external_uid(end.label or "", end.match or "", value): str(value) for value in values}
        found: dict[str, str] = {}
        for row in (row for query in lookups(wanted) for row in self._graph.read(*query).dicts()):
            if (value := wanted.get(uid := uid_of(row))) in found:
                raise GovernanceError(
                    f"several {end.label} nodes have {end.match} = {value}. Match by a unique property."
                )
            if value is not None:
                found[value], self._properties[uid] = uid, row["names"]
        return found

    def refuse_to_overwrite(self, uid: str, names: Collection[str]) -> None:
        ours = self._model.properties(uid).keys() - {DISPLAY_NAME}
        for name in sorted({DISPLAY_NAME, *self._properties[uid]}.intersection(names) - ours):
            raise GovernanceError(
                f"{uid.partition(':')[2]} has a property `{name}` that no spec wrote. Choose another name."
            )
