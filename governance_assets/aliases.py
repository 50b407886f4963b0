"""The import paths of earlier releases, which keep working although their modules have moved."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

ALIASES: dict[str, tuple[str, dict[str, str]]] = {
    # The released module: today's module, and today's name for each name that has changed.
    "assist.assistant": ("catalog.assist.assistant", {}),
    "blocks": ("config", {"Block": "ConfigModel", "Refusal": "FieldError", "refuse": "fail_at"}),
    "connectors.connector": ("ingest.connectors.connector", {"Reading": "ConnectorOutput"}),
    "files.table": ("ingest.files.table", {}),
    "linking.events": ("ingest.store.events", {}),
    "linking.reading": ("ingest.store.connector_output", {"Reading": "ConnectorOutput"}),
    "models.clustering": ("pipeline.models.clustering", {}),
    "models.fp_growth": ("pipeline.models.fp_growth", {}),
    "models.kmeans": ("pipeline.models.kmeans", {}),
    "models.model": ("pipeline.models.model", {}),
    "models.saved": ("pipeline.models.saved", {}),
    "models.vectors": ("pipeline.models.vectors", {}),
    "pipeline.context": ("pipeline.stages.stage", {}),
    "planning.model": ("compose.planning.model", {}),
    "planning.ontology": ("compose.planning.ontology", {}),
    "planning.planner": ("compose.planning.planner", {}),
    "planning.syntax": ("compose.planning.syntax", {}),
    "profiling.browse": ("quality.profiling.browse", {}),
    "search.finder": ("catalog.search.finder", {}),
}
_PREFIX = "governance_assets."
_PACKAGES = {released.partition(".")[0] for released in ALIASES if "." in released}


class _AliasImporter:
    """Makes a released module from the objects of today's, so that no class exists twice."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        released = name.removeprefix(_PREFIX)
        if released == name or not (released in ALIASES or released in _PACKAGES):
            return None
        return ModuleSpec(name, self, is_package=released in _PACKAGES)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if alias := ALIASES.get(module.__name__.removeprefix(_PREFIX)):
            today, renamed = vars(import_module(_PREFIX + alias[0])), alias[1]
            vars(module).update({name: value for name, value in today.items() if not name.startswith("_")})
            vars(module).update({old: today[new] for old, new in renamed.items()})


def install() -> None:
    """It goes last, so Python asks it only for modules that it has not found."""
    sys.meta_path.append(_AliasImporter())
