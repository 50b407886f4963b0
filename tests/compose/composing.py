"""Composes in-process, as the command does."""

from governance_assets.compose.commands import commented, open_composer, save_spec
from governance_assets.pipeline.hocon.problems import Place
from governance_assets.pipeline.project import shipped_specs

REQUESTS = {path.stem: path.read_text(encoding="utf-8") for path in shipped_specs().glob("requests/*.rq")}


def steps(composer, request):
    flow = next(composer.flows(composer.read(REQUESTS.get(request, request), "request")))
    return [step.component.name for step in flow.steps]


def write(composer, path, request):
    resolved = composer.read(REQUESTS.get(request, request), "request")
    composed = composer.write(resolved, next(composer.flows(resolved)), Place(path, 1), {})
    save_spec(path, commented(composed), overwrite=False)
    return composed


def planned(folder, request, without=()):
    return steps(open_composer(folder, "new", without), request)
