"""Notices when something that the Dagster definitions depend on has changed."""

from collections.abc import Callable

from governance_assets.compose.graph_names import known_names
from governance_assets.home import Home
from governance_assets.ingest.files.stamps import stamp
from governance_assets.pipeline.partitions import first_day
from governance_assets.pipeline.project import Project


class SpecWatch:
    """It polls, which also sees includes elsewhere, and network drives."""

    def __init__(self, project: Project, home: Home) -> None:
        self.project, self._home = project, home
        self._seen = self._state()

    def has_changed(self) -> bool:
        return self._state() != self._seen

    def reload(self, read: Callable[[], Project]) -> Project:
        """A change from now on is noticed, also one that is made while the specs are read."""
        # Which files matter is known only after reading, so a new include takes a second pass.
        for _ in range(2):
            self._seen = self._state()
            self.project = read()
            if not self.has_changed():
                break
        return self.project

    def _state(self) -> dict[object, str]:
        project = self.project
        listed = (path for pattern in ("*", "sources/*") for path in project.folder.glob(pattern))
        files = {*project.files, *(path for path in listed if path.suffix in (".conf", ".hocon", ".py"))}
        if project.broken:
            # What a broken spec lacks may be any file beside it.
            files.update(
                path for path in project.folder.glob("*") if path.is_file() and not path.name.startswith(".")
            )
        state: dict[object, str] = {"first day": str(first_day(self._home))}
        if project.requests:
            files.update(project.folder.glob("components/*"))
            state["names"] = str(known_names(self._home))
        return state | {path: found for path in files if (found := stamp(path))}
