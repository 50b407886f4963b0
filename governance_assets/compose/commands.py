"""What `governance compose` does, for any front end."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from governance_assets.compose.composer import Composed, Composer, reusable_by
from governance_assets.compose.formatting import plan_lines, plan_record
from governance_assets.compose.graph_names import known_names
from governance_assets.compose.library import load_library
from governance_assets.compose.project import load_project
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.facts import digest
from governance_assets.home import Home, replacing
from governance_assets.pipeline.hocon.parsing import read_text
from governance_assets.pipeline.project import SUFFIXES, shipped_specs

_CHECKSUM_LINE = (
    "# Written by `governance compose`, which asks before it overwrites your edits. Checksum: {}\n"
)


def open_composer(folder: Path, name: str, without: Sequence[str] = (), reuse: bool = True) -> Composer:
    """A composer for the spec `name`, which may be there already."""
    library = load_library(folder)
    for unwanted in without:
        if unwanted not in library.components:
            advice = did_you_mean(unwanted, library.components) or " --vocabulary lists them."
            raise GovernanceError(f"There is no component `{unwanted}`.{advice}")
    components = {key: component for key, component in library.components.items() if key not in without}
    project = load_project(folder) if reuse else None
    specs = reusable_by(name, project.specs, project.broken) if project else {}
    return Composer(replace(library, components=components), known_names(Home.from_environment()), specs)


def read_request(path: Path, folder: Path) -> str:
    """The text of a file, or else of the example of that name."""
    examples = {
        file.stem: file for specs in (shipped_specs(), folder) for file in sorted(specs.glob("requests/*.rq"))
    }
    if path.exists():
        return read_text(path)
    if path.stem in examples and len(path.parts) == 1:
        return read_text(examples[path.stem])
    advice = did_you_mean(path.stem, examples) or f" The examples are: {', '.join(examples)}."
    raise GovernanceError(f"There is no request {path}.{advice}")


def description_of(request: str) -> dict[str, str]:
    """A request's opening comment describes its spec."""
    first = request.strip().partition("\n")[0].rstrip()
    return {"description": first.lstrip("# ")} if first.startswith("#") and first.lstrip("# ") else {}


def commented(composed: Composed) -> str:
    lines = plan_lines(plan_record(composed.flow), reasons=False)
    return (
        "".join(f"# {' '.join(line.splitlines())}\n" for line in ("The plan:", *lines)) + "\n" + composed.text
    )


def check_destination(path: Path) -> None:
    if path.suffix not in SUFFIXES or not re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}", path.stem, re.ASCII):
        raise GovernanceError(
            f"{path} cannot be a spec. Name it with letters, digits, `_` and `-`, and end it in `.conf`."
        )
    if path.is_dir():
        raise GovernanceError(f"{path} is a folder. Give --out the name of a file.")


def save_spec(path: Path, text: str, overwrite: bool) -> None:
    """With a checksum, so that later edits by a person are not overwritten."""
    old = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    first_line, _, body = old.partition("\n")
    if old.strip() and f"{first_line}\n" != _CHECKSUM_LINE.format(digest(body)) and not overwrite:
        raise GovernanceError(
            f"{path} was written or edited by a person. Choose another --out, or overwrite it with --yes."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path.resolve()) as draft:
        draft.write_text(_CHECKSUM_LINE.format(digest(text)) + text, encoding="utf-8")
