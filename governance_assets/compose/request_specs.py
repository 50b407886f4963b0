"""Specs that hold a request in place of their stages."""

from pydantic import Field

from governance_assets.compose.composer import Composer, reusable_by
from governance_assets.compose.graph_names import known_names
from governance_assets.compose.library import Library, from_environment, library_files, load_library
from governance_assets.config import ConfigModel
from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from governance_assets.pipeline.hocon.document import Document
from governance_assets.pipeline.hocon.problems import Place, SpecError
from governance_assets.pipeline.hocon.validate import validate
from governance_assets.pipeline.project import Project
from governance_assets.pipeline.spec import Schedule, Spec
from governance_assets.pipeline.spec_file import SpecFile


class RequestSpec(ConfigModel):
    request: str = Field(min_length=1)
    description: str | None = None
    schedule: Schedule | None = None
    reuse: bool = True
    """Whether the plan may read what other specs persist."""


def plan_requests(project: Project) -> None:
    """In the order of their names, so that each can reuse the earlier ones and no cycle forms."""
    project.files.update(library_files(project.folder))
    try:
        library = load_library(project.folder)
    except SpecError as error:
        project.broken |= dict.fromkeys(project.requests, error.problems)
        return
    project.files |= library.files
    for name, document in sorted(project.requests.items()):
        try:
            project.specs[name] = _planned(name, document, project, library)
        except SpecError as error:
            project.broken[name] = error.problems
        except GovernanceError as error:
            project.broken[name] = (document.problem(["request"], str(error)),)
        else:
            project.files.update(project.specs[name].scripts)


def _planned(name: str, document: Document, project: Project, library: Library) -> SpecFile[Spec]:
    for key in ("retrieve", "train", "persist"):
        if key in document.values:
            message = "the plan gives this. Take it out, or take out `request`."
            raise SpecError([document.problem([key], message)])
    given = validate(document, RequestSpec)
    library.environment |= from_environment(document)
    specs = reusable_by(name, project.specs, [*project.requests, *project.broken]) if given.reuse else {}
    composer = Composer(library, known_names(Home.from_environment()), specs)
    settings = {
        key: value for key in ("description", "schedule") if (value := document.public_values.get(key))
    }
    request = composer.read(given.request, "in the text")
    file, line = document.locate(["request"])
    place = Place(document.path, line if file == document.path else 1)
    return composer.write(request, next(composer.flows(request)), place, settings).file
