"""Which files of a dbt project's folder are input. Its other SQL would pass for queries that people ran."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import Input
from governance_assets.ingest.connectors.dbt.artifact import schema_of

PROJECT_FILE = "dbt_project.yml"
ABOUT_A_PROJECT = (
    "a dbt project's models, macros, tests and packages are templates, so they are left out. "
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
}
_PACKAGES = "dbt_packages"
_TEMPLATES = (".sql", ".py", ".yml", ".yaml", ".md")


def without_dbt_files(files: Sequence[Path]) -> list[Path]:
    """Leaves out a project's sources, and all of a target folder but its manifest and catalog."""
    targets = [f.parent for f in files if f.name == "manifest.json" and _is_manifest(f)]
    projects = [file for file in files if file.name == PROJECT_FILE]
    folders = {folder for project in projects for folder in _own_folders(project)}
    packages = {project.with_name(_PACKAGES) for project in projects}
    return [
        file
        for file in files
        if (file.suffix.lower() not in _TEMPLATES or folders.isdisjoint(file.parents))
        and packages.isdisjoint(file.parents)
        and not any(
            file.is_relative_to(target) and _BY_PRODUCTS.fullmatch(file.relative_to(target).as_posix())
            for target in targets
        )
    ]


def _own_folders(project: Path) -> list[Path]:
    try:
        settings = yaml.load(project.read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError, RecursionError):
        settings = None
    folders = set()
    for key, usual in _OWN_FOLDERS.items():
        given = settings.get(key) if isinstance(settings, dict) else None
        for name in given if isinstance(given, list) else [given or usual]:
            folders.add(Path(os.path.normpath(project.parent / str(name))))
    return [folder for folder in folders if not project.is_relative_to(folder)]


def _is_manifest(path: Path) -> bool:
    try:
        return schema_of(Input(path))[0] == "manifest"
    except GovernanceError:
        return False  # Reading it will say why.
