"""A dbt project's folder: its name, its property files, and where its models are."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pathspec import GitIgnoreSpec

from governance_assets.errors import GovernanceError
from governance_assets.exchange.write_back.yaml_edits import edited, inline, unshared
from governance_assets.exchange.write_back.yaml_tree import LOADER
from governance_assets.home import rewriting

OWN_FILE = "_governance.yml"
_HEADER = "# Written by `governance export`, for what no other file describes. Move entries out freely.\n"
_PATHS = {
    "models": ("model-paths", "models"),
    "seeds": ("seed-paths", "seeds"),
    "snapshots": ("snapshot-paths", "snapshots"),
    "analyses": ("analysis-paths", "analyses"),
    "macros": ("macro-paths", "macros"),
    "tests": ("test-paths", "tests"),
}
_SUFFIXES = {"models": (".sql", ".py"), "seeds": (".csv",)}
_BOM = "\ufeff"


@dataclass
class PropertyFile:
    path: Path
    text: str
    """As it is on disk. Empty for a file that does not exist yet."""
    held: Any
    values: Any
    """What it is to hold."""

    @classmethod
    def read(cls, path: Path) -> "PropertyFile":
        try:
            text = path.read_bytes().decode()
            held = yaml.load(text.removeprefix(_BOM), LOADER)
            return cls(path, text, held, unshared(held))
        except UnicodeDecodeError:
            problem = ": it is not UTF-8, which dbt needs. Save it as UTF-8."
        except OSError as error:
            problem = f": {error.strerror}."
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = f"{f', line {mark.line + 1}' if mark else ''}: this is not valid YAML. Run `dbt parse`."
        raise GovernanceError(f"{path}{problem} Nothing was written.")

    def new_text(self) -> str:
        """Empty for a file of ours that is no longer needed. Raises `Uneditable`."""
        if self.path.name == OWN_FILE and self.values.keys() <= {"version"}:
            return ""
        if not self.held:
            return edited(f"{self.text or _HEADER}version: {inline(2)}\n", self.values)
        body = self.text.removeprefix(_BOM)
        return self.text[: len(self.text) - len(body)] + edited(body, self.values)

    @property
    def is_read_only(self) -> bool:
        """A rename would replace such a file all the same."""
        places = filter(Path.exists, (path := self.path.resolve(), path.parent))
        return not all(one.stat().st_mode & 0o222 and os.access(one, os.W_OK) for one in places)

    def save(self, text: str) -> None:
        try:
            if not text:
                self.path.resolve().unlink(missing_ok=True)
                return
            with rewriting(self.path) as draft:
                draft.write_bytes(text.encode())
        except OSError as error:
            raise GovernanceError(
                f"Cannot write {self.path}: {error.strerror}. Allow it, and repeat the command."
            ) from None


class DbtProject:
    def __init__(self, folder: Path) -> None:
        if not (main := folder / "dbt_project.yml").is_file():
            raise GovernanceError(f"{folder} has no dbt_project.yml. Name the folder of a dbt project.")
        settings = PropertyFile.read(main).held
        if not isinstance(settings, dict) or not settings.get("name"):
            raise GovernanceError(f"{main} has no `name`. Run `dbt parse`.")
        self.folder, self.name = folder, str(settings["name"])
        self._target = folder / str(settings.get("target-path", "target"))
        packages = folder / str(settings.get("packages-install-path", "dbt_packages"))
        rules = folder / ".dbtignore"
        ignored = GitIgnoreSpec.from_lines(
            rules.read_text("utf-8", "replace").splitlines() if rules.is_file() else []
        )
        self._found: dict[str, list[Path]] = {}
        for section, (key, usual) in _PATHS.items():
            given = settings.get(key) or [usual]
            roots = [folder / str(one) for one in (given if isinstance(given, list) else [given])]
            self._found[section] = [
                path
                for root in roots
                for path in sorted(root.rglob("[!.#~]*"))
                if path.is_file() and {self._target, packages}.isdisjoint(path.parents)
                if not ignored.match_file(os.path.relpath(path, folder))
            ]
        paths = {
            p.resolve(): p for some in self._found.values() for p in some if p.suffix in (".yml", ".yaml")
        }
        # Ours come last, so that an entry which people have added elsewhere is found first.
        ordered = sorted(paths.values(), key=lambda path: path.name == OWN_FILE)
        self.files = [PropertyFile.read(path) for path in ordered if path != main]

    @property
    def is_before_column_configs(self) -> bool:
        """Whether a dbt before 1.10 wrote the manifest."""
        if not (manifest := self._target / "manifest.json").is_file():
            return False
        with manifest.open("rb") as file:
            found = re.search(rb'"dbt_version":\s*"(\d+)\.(\d+)', file.read(10_000))
        return bool(found and (int(found[1]), int(found[2])) < (1, 10))

    def defined(self, section: str) -> dict[str, Path]:
        """The file of each model, seed or snapshot, by name."""
        paths = self._found[section]
        if section != "snapshots":
            return {path.stem: path for path in paths if path.suffix.lower() in _SUFFIXES[section]}
        return {
            name: path
            for path in paths
            if path.suffix == ".sql"
            for name in re.findall(r"\{%-?\s*snapshot\s+(\w+)", path.read_text("utf-8", "replace"))
        }

    def own_file(self, folder: Path) -> PropertyFile:
        path = folder / OWN_FILE
        if not (file := next((one for one in self.files if one.path == path), None)):
            self.files.append(file := PropertyFile(path, "", None, None))
        file.values = file.values or {"version": 2}
        return file
