"""The components and the ontology of a project."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from governance_assets.compose.components import SpecComponent, read_component
from governance_assets.compose.config import ComponentFile, OntologyEntry, Property
from governance_assets.compose.planning import terms
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.stamps import stamp
from governance_assets.pipeline.hocon.document import Document, read_hocon
from governance_assets.pipeline.hocon.parsing import read_text
from governance_assets.pipeline.hocon.problems import Problem, SpecError, short_path
from governance_assets.pipeline.hocon.validate import validate
from governance_assets.pipeline.project import SUFFIXES, shipped_specs, spec_files

FOLDER, _WHOLE = "components", "ontology.conf"


@dataclass
class Library:
    components: dict[str, SpecComponent] = field(default_factory=dict)
    classes: dict[str, OntologyEntry] = field(default_factory=dict)
    values: dict[str, OntologyEntry] = field(default_factory=dict)
    properties: dict[str, Property] = field(default_factory=dict)
    ontology: Ontology = field(default_factory=Ontology)
    files: set[Path] = field(default_factory=set)
    environment: set[str] = field(default_factory=set)
    """Each `${NAME}` that stands for a value from the environment."""

    @property
    def words(self) -> set[str]:
        used = (term for component in self.components.values() for term in component.output.terms)
        stated = (term for triple in self.ontology.triples for term in triple)
        return {*self.classes, *self.values, *self.properties, *filter(terms.is_name, (*used, *stated))}


def library_files(specs: Path) -> list[Path]:
    """The shipped files and then the project's, or the project's alone if it has its own ontology."""
    own = specs / FOLDER
    folders = [own] if (own / _WHOLE).is_file() else [shipped_specs() / FOLDER, own]
    return [path for folder in folders for path in spec_files(folder, (*SUFFIXES, ".ttl"))]


def load_library(specs: Path) -> Library:
    """Raises `SpecError`, with the problems of all its files."""
    library = Library()
    problems: list[Problem] = []
    described: list[tuple[Document, ComponentFile]] = []
    for path in library_files(specs):
        try:
            if path.suffix.lower() == ".ttl":
                library.ontology |= _turtle(path)
                continue
            document = _read_shipped(path, stamp(path)) if _is_shipped(path) else read_hocon(path)
            described.append((document, file := validate(document, ComponentFile)))
        except SpecError as error:
            problems += error.problems
            continue
        library.files.update(document.files)
        library.environment |= from_environment(document)
        library.classes |= file.classes
        library.values |= file.values
        library.properties |= file.properties
    library.ontology |= Ontology.from_triples(_statements(library))
    for document, file in described:
        for name, given in file.components.items():
            earlier = library.components.pop(name, None)
            if given and earlier and earlier.place.file.parent == document.path.parent:
                message = f"{short_path(earlier.place.file)} has a component of this name. Rename one."
                problems.append(document.problem(("components", name), message))
            elif given:
                try:
                    library.components[name] = read_component(name, given, document, library.ontology)
                except SpecError as error:
                    problems += error.problems
    if problems:
        raise SpecError(problems)
    return library


def _is_shipped(path: Path) -> bool:
    return path.parent == shipped_specs() / FOLDER


@lru_cache(maxsize=64)
def _read_shipped(path: Path, version: object) -> Document:
    """Parsing takes longer than planning, and these files include no others."""
    return read_hocon(path)


def from_environment(document: Document) -> set[str]:
    found = re.findall(r"\$\{[A-Z_][A-Z0-9_]*\}", json.dumps(document.public_values))
    return set(found) if document.secrets else set()


def _turtle(path: Path) -> Ontology:
    text = read_text(path)
    try:
        return Ontology.from_turtle(text, "")
    except GovernanceError as error:
        place, _, message = str(error).partition(": ")
        raise SpecError([Problem(path, int(place.split()[-1]), "", message)]) from None


def _statements(library: Library) -> Iterator[terms.Triple]:
    for words, relation in (
        (library.classes, terms.SUBCLASS),
        (library.values, terms.TYPE),
        (library.properties, terms.SUBPROPERTY),
    ):
        yield from ((name, relation, wider) for name, word in words.items() for wider in word.is_a)
    for name, word in library.properties.items():
        related = {terms.DOMAIN: word.domain, terms.RANGE: word.range, terms.INVERSE: word.inverse}
        yield from ((name, relation, other) for relation, other in related.items() if other)
        kinds = {terms.SYMMETRIC: word.symmetric, terms.TRANSITIVE: word.transitive}
        yield from ((name, terms.TYPE, kind) for kind, holds in kinds.items() if holds)
