"""Data governance that learns from how data is really used.

These are the public names, which keep working from one release to the next. All others are internal.

A plug-in is a subclass of `Stage`, `Clustering` (a `Model`), `Connector` or `Requirement`, which its package
lists in the entry point group `governance_assets.stages`, `.models`, `.connectors` or `.requirements`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from governance_assets import aliases

# Each is imported on first use, so that a command loads only the libraries that it needs.
_EXPORTS = {
    "catalog.assist.assistant": ["Assistant"],
    "catalog.search.finder": ["Finder"],
    "compose.planning.model": ["Component"],
    "compose.planning.ontology": ["Ontology"],
    "compose.planning.planner": ["plan"],
    "compose.planning.syntax": ["parse_pattern", "parse_request"],
    "errors": ["GovernanceError"],
    "home": ["Home"],
    "ingest.connectors.connector": ["Connector", "Input", "Options"],
    "ingest.store.connector_output": ["ConnectorOutput", "Record", "Reject"],
    "pipeline.models.clustering": ["Clustering"],
    "pipeline.models.model": ["Model"],
    "pipeline.models.saved": ["load_model"],
    "pipeline.stages.stage": ["Stage", "StageContext"],
    "quality.profiling.browse": ["table_profile"],
    "quality.requirements.requirement": ["Requirement"],
    "quality.rows": ["Rows"],
    "sample.company": ["write_sample"],
    "sql.names": ["ColumnName", "TableName"],
}
__all__ = sorted(name for names in _EXPORTS.values() for name in names)

if TYPE_CHECKING:
    from governance_assets.catalog.assist.assistant import Assistant as Assistant
    from governance_assets.catalog.search.finder import Finder as Finder
    from governance_assets.compose.planning.model import Component as Component
    from governance_assets.compose.planning.ontology import Ontology as Ontology
    from governance_assets.compose.planning.planner import plan as plan
    from governance_assets.compose.planning.syntax import parse_pattern as parse_pattern
    from governance_assets.compose.planning.syntax import parse_request as parse_request
    from governance_assets.errors import GovernanceError as GovernanceError
    from governance_assets.home import Home as Home
    from governance_assets.ingest.connectors.connector import Connector as Connector
    from governance_assets.ingest.connectors.connector import Input as Input
    from governance_assets.ingest.connectors.connector import Options as Options
    from governance_assets.ingest.store.connector_output import ConnectorOutput as ConnectorOutput
    from governance_assets.ingest.store.connector_output import Record as Record
    from governance_assets.ingest.store.connector_output import Reject as Reject
    from governance_assets.pipeline.models.clustering import Clustering as Clustering
    from governance_assets.pipeline.models.model import Model as Model
    from governance_assets.pipeline.models.saved import load_model as load_model
    from governance_assets.pipeline.stages.stage import Stage as Stage
    from governance_assets.pipeline.stages.stage import StageContext as StageContext
    from governance_assets.quality.profiling.browse import table_profile as table_profile
    from governance_assets.quality.requirements.requirement import Requirement as Requirement
    from governance_assets.quality.rows import Rows as Rows
    from governance_assets.sample.company import write_sample as write_sample
    from governance_assets.sql.names import ColumnName as ColumnName
    from governance_assets.sql.names import TableName as TableName
else:

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


aliases.install()
