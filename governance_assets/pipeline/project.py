"""The specs folder as a whole. A broken spec is set aside with its problems, and the others load."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import ValidationError

from governance_assets.config import ConfigModel
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import ANNOTATION
from governance_assets.home import Home
from governance_assets.ingest.files.paths import is_hidden
from governance_assets.pipeline.dependencies import blocked_by, order_specs, specs_named
from governance_assets.pipeline.folders import shipped_specs as shipped_specs
from governance_assets.pipeline.folders import specs_folder as specs_folder
from governance_assets.pipeline.hocon.document import Document, read_hocon
from governance_assets.pipeline.hocon.problems import Problem, SpecError, short_path
from governance_assets.pipeline.included_specs import is_shared_part
from governance_assets.pipeline.persist.config import Persist
from governance_assets.pipeline.quality_spec import QualitySpec
from governance_assets.pipeline.source_spec import SourceSpec
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile, spec_file
from governance_assets.pipeline.tables import Tables
from governance_assets.quality.measurements import IN_ZONE, LABEL, MEASURES

SUFFIXES = (".conf", ".hocon")
SOURCES = "sources/"
"""The folder of the source specs, and the start of their names."""

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")


@dataclass
class Project:
    folder: Path
    specs: dict[str, SpecFile[Spec]] = field(default_factory=dict)
    """In an order in which they can run."""
    sources: dict[str, SpecFile[SourceSpec]] = field(default_factory=dict)
    quality: dict[str, SpecFile[QualitySpec]] = field(default_factory=dict)
    requests: dict[str, Document] = field(default_factory=dict)
    """The specs that hold a `request` in place of their stages, as they are written."""
    upstream: dict[str, tuple[str, ...]] = field(default_factory=dict)
    broken: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    """The specs that cannot run, the blocked ones too."""
    blocked: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each spec that cannot run only because of others, the broken or blocked ones that it needs."""
    files: set[Path] = field(default_factory=set)
    """All that was read, with includes and scripts. Empty if one spec was read without its folder."""
    shared_parts: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    """The included files that are no whole specs, and what they lack to be one."""
    intended: dict[str, set[str]] = field(default_factory=dict)
    """The labels and edge types that each broken spec would persist, as far as is known."""
    cypher_unchecked: str | None = None
    """Why the server did not answer when it was asked about the Cypher."""

    def named(self, words: Sequence[str]) -> list[str]:
        """The specs that a user named, by name or by file; all of them if none. Some may be broken."""
        known = list(dict.fromkeys([*self.sources, *self.quality, *self.specs, *self.broken, *self.requests]))
        if not known:
            raise GovernanceError(
                f"There are no specs in {short_path(self.folder)}. `governance init DIR` writes some."
            )
        names = []
        for word in words:
            stem = Path(word).stem if Path(word).suffix in SUFFIXES else word
            spellings = (stem, SOURCES + stem)[:: -1 if Path(word).parent.name + "/" == SOURCES else 1]
            if not (name := next((name for name in spellings if name in known), None)):
                advice = did_you_mean(stem, known) or f" The specs are: {', '.join(known)}."
                raise GovernanceError(f"There is no spec `{word}` in {short_path(self.folder)}.{advice}")
            names.append(name)
        return list(dict.fromkeys(names)) or known

    def usable(self, word: str) -> str:
        """The name of the one spec that a user named. Raises `SpecError` if it is broken."""
        [name] = self.named([word])
        if name in self.broken:
            raise SpecError(self.broken[name])
        return name

    def with_upstream(self, names: Iterable[str]) -> list[str]:
        """The usable pipeline specs among `names` and all that they need, in running order."""
        wanted = set(names)
        for name in reversed(self.specs):
            if name in wanted:
                wanted.update(self.upstream[name])
        return [name for name in self.specs if name in wanted]

    def writers_for(self, name: str) -> list[str]:
        """The quality spec that brings into the lake the dataset which this one reads there."""
        writer = self.quality.get(self.quality[name].spec.quality.dataset.stored or "")
        return [writer.name] if writer and writer.spec.quality.dataset.path else []

    def recommendation_kinds(self) -> dict[str, str]:
        """For each spec that persists recommendations, their kind."""
        persisted = {name: file.spec.persist.recommendations for name, file in self.specs.items()}
        return {name: one.kind for name, one in persisted.items() if one}

    def persisted_names(self) -> set[str]:
        """The labels and edge types that the specs make, whether or not they have run."""
        names = (file.spec.persist.names for file in self.specs.values())
        return set().union(*names, *self.intended.values(), (LABEL, MEASURES, IN_ZONE))

    def set_aside(self, name: str, problems: Iterable[Problem]) -> None:
        """Makes a loaded spec a broken one."""
        self.broken[name] = tuple(problems)
        self.quality.pop(name, None)
        if file := self.specs.pop(name, None):
            self.intended[name] = file.spec.persist.names

    def put_in_order(self, home: Home) -> None:
        """Once every spec is there. Sets aside those in a cycle, and those that need a missing or broken one.

        The journal in `home` tells what a spec persisted before its file broke.
        """
        named = {other for file in self.specs.values() for _, other in specs_named(file.spec)}
        earlier = _persisted_earlier(home, [*self.broken, *self.shared_parts])
        for name in self.shared_parts.keys() & {*named, *earlier}:
            self.broken[name] = self.shared_parts.pop(name)
        for name in self.broken:
            self.intended[name] = self.intended.get(name, set()) | earlier.get(name, set())
        order = order_specs(self.specs, {name: self.intended[name] for name in self.broken})
        self.upstream, self.blocked = order.upstream, order.blocked
        for name, problems in order.problems.items():
            self.set_aside(name, problems)
        self.specs = {name: self.specs[name] for name in self.upstream}
        for name, quality in list(self.quality.items()):
            if (writer := quality.spec.quality.dataset.stored) in self.broken.keys() - self.blocked.keys():
                message = blocked_by(f"`{writer}`, which is broken")
                self.set_aside(name, [quality.document.problem(["quality", "dataset"], message)])
                self.blocked[name] = (str(writer),)


def _persisted_earlier(home: Home, names: Sequence[str]) -> dict[str, set[str]]:
    """For those of the specs that have results in the home, the labels and edge types among them."""
    if not names or not home.exists:
        return {}
    with ContextGraph(home) as graph:
        latest, tables = graph.journal.latest(), Tables(home)
        facts = {name: graph.facts(f"spec:{name}") for name in names if f"spec:{name}" in latest}
    return {name: set() for name in names if tables.path(name).exists()} | {
        name: set(rows.filter(pl.col("key") != ANNOTATION)["label"].unique())
        for name, rows in facts.items()
        if len(rows)
    }


def read_specs(folder: Path | None = None, words: Sequence[str] = ()) -> Project:
    """Each file by itself. `compose.project.load_project` goes on to plan the requests and order the specs.

    Those `words` that are the paths of spec files join the folder's specs, in place of any namesake.
    """
    project = Project(folder or specs_folder())
    given = [Path(word).resolve() for word in words if Path(word).suffix in SUFFIXES and Path(word).is_file()]
    for prefix, config_type, loaded in (("", Spec, project.specs), (SOURCES, SourceSpec, project.sources)):
        own = {path.stem: path for path in given if (path.parent.name + "/" == SOURCES) == bool(prefix)}
        paths = [path for path in spec_files(project.folder / prefix) if path.stem not in own]
        _load([*paths, *own.values()], prefix, config_type, loaded, project)
    return project


def spec_files(folder: Path, suffixes: Sequence[str] = SUFFIXES) -> list[Path]:
    files = (path for path in sorted(folder.glob("*")) if path.suffix.lower() in suffixes and path.is_file())
    return [path for path in files if not is_hidden(path.name) and not path.name.startswith("_")]


def _load(
    paths: Sequence[Path],
    prefix: str,
    config_type: type[ConfigModel],
    loaded: dict[str, SpecFile[Any]],
    project: Project,
) -> None:
    documents: dict[Path, Document] = {}
    problems: dict[Path, tuple[Problem, ...]] = {}
    for path in paths:
        try:
            documents[path] = read_hocon(path)
        except SpecError as error:
            problems[path] = error.problems
    included = {file.resolve() for document in documents.values() for file in document.files[1:]}
    project.files |= {*paths, *included, *(problem.file for found in problems.values() for problem in found)}
    taken: dict[str, Path] = {}
    for path, document in documents.items():
        name = prefix + path.stem
        try:
            if not prefix and _is_request(document):
                _claim_name(path, taken)
                project.requests[name] = document
                continue
            is_quality = not prefix and _is_quality(document)
            file = spec_file(name, document, QualitySpec if is_quality else config_type)
            _claim_name(path, taken)
        except SpecError as error:
            problems[path] = error.problems
        else:
            group: dict[str, SpecFile[Any]] = project.quality if is_quality else loaded
            group[name] = file
            project.files.update(file.scripts)
    for path in (path for path in paths if path in problems):
        name = prefix + path.stem
        name = prefix + path.name if name in {*loaded, *project.quality, *project.requests} else name
        includers = {
            document: problems.get(other, ())
            for other, document in documents.items()
            if path.resolve() in map(Path.resolve, document.files[1:])
        }
        is_part = includers and is_shared_part(documents.get(path), problems[path], includers)
        (project.shared_parts if is_part else project.broken)[name] = problems[path]
        if path in documents:
            project.intended[name] = _names_written(documents[path].values.get("persist"))


def _names_written(persist: Any) -> set[str]:
    """From the `persist` block of a spec that is not valid, which may be the part at fault."""
    try:
        return Persist.model_validate(persist).names
    except ValidationError:
        return set()


def _is_request(document: Document) -> bool:
    return "request" in document.values and "request" not in document.variables


def _is_quality(document: Document) -> bool:
    """A pipeline may have a variable of that name. A misspelt block is best reported as a quality spec's."""
    return "retrieve" not in document.values and any(
        did_you_mean(key, ["quality"]) for key in document.values
    )


def _claim_name(path: Path, taken: dict[str, Path]) -> None:
    if not _NAME.fullmatch(path.stem):
        message = "its name names the assets, so it can hold only letters, digits, `_` and `-`. Rename it."
    elif (other := taken.setdefault(path.stem.lower().replace("-", "_"), path)) != path:
        message = f"its name is too like that of {other.name}. Rename one of them."
    else:
        return
    raise SpecError([Problem(path, None, "", message)])
