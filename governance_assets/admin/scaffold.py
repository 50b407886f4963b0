"""Writes the files of a new project, for `governance init`."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.orchestration.workspace import PLAIN_DAGSTER_DEV, WORKSPACE
from governance_assets.pipeline.project import shipped_specs


def _contents() -> Iterator[tuple[Path, bytes]]:
    specs = shipped_specs()
    for file in sorted(specs.rglob("*")):
        if file.suffix in (".conf", ".py", ".md", ".rq"):
            yield "hocon_specs" / file.relative_to(specs), file.read_bytes()
    for template in sorted((files("governance_assets.ingest.connectors") / "templates").iterdir(), key=str):
        yield Path("templates", template.name), template.read_bytes()
    yield Path("workspace.yaml"), WORKSPACE.encode()
    yield Path("dagster.yaml"), PLAIN_DAGSTER_DEV.encode()
    yield Path(".gitignore"), b".governance/\n.tmp_dagster_home*/\n"


def start_project(folder: Path) -> dict[str, list[str]]:
    """Returns the files that it `created`, and those that existed and were `kept`."""
    done: dict[str, list[str]] = {"created": [], "kept": []}
    for name, content in _contents():
        path = folder / name
        try:
            if not (exists := path.exists()):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        except OSError as error:
            raise GovernanceError(f"Cannot write {path}: {error.strerror}. Choose another folder.") from None
        done["kept" if exists else "created"].append(name.as_posix())
    return done
