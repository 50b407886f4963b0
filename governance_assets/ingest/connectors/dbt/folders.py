"""Which files of a dbt project's folder are input. Its other SQL would pass for queries that people ran."""

import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import Input
from governance_assets.ingest.connectors.dbt.artifact import schema_of

PROJECT_FILE = "dbt_project.yml"
ABOUT_A_PROJECT = (
    "a dbt project's models and macros are templates, so they are left out. "
    "It is loaded from its target folder, which `dbt docs generate` fills."
)
_BY_PRODUCTS = re.compile(
    r"(?:compiled|run)/.*|(?:run_results|sources|semantic_manifest|graph_summary|perf_info|osi_document)\.json"
    r"|(?:static_)?index\.html|graph\.gpickle|partial_parse\.msgpack"
)
_OWN_FOLDERS = {
    "model-paths": "models",
    "macro-paths": "macros",
    "test-paths": "tests",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "analysis-paths": "analyses",
    "packages-install-path": "dbt_packages",
}


def without_dbt_files(files: Sequence[Path]) -> list[Path]:
    """Leaves out a project's sources, and all of a target folder but its manifest and catalog."""
    targets = [f.parent for f in files if f.name == "manifest.json" and _is_manifest(f)]
    folders = [folder for f in files if f.name == PROJECT_FILE for folder in _own_folders(f)]
    return [
        file
        for file in files
        if not any(map(file.is_relative_to, folders))
        and not any(
            file.is_relative_to(target) and _BY_PRODUCTS.fullmatch(file.relative_to(target).as_posix())
            for target in targets
        )
    ]


def _own_folders(project: Path) -> list[Path]:
    try:
        settings = _OWN_FOLDERS | yaml.safe_load(project.read_bytes())
    except (OSError, yaml.YAMLError, RecursionError, TypeError, ValueError):
        settings = dict(_OWN_FOLDERS)
    given = (settings[key] if isinstance(settings[key], list) else [settings[key]] for key in _OWN_FOLDERS)
    folders = {project.parent / str(name) for names in given for name in names}
    return sorted(folders - {project.parent})


def _is_manifest(path: Path) -> bool:
    try:
        return schema_of(Input(path))[0] == "manifest"
    except GovernanceError:
        return False  # Reading it will say why.
