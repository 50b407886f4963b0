"""Parses a request, and resolves its roles, terms and other values against the names in the graph."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from governance_assets.compose.config import NUMBER
from governance_assets.compose.graph_names import GraphNames, term_class
from governance_assets.compose.library import Library
from governance_assets.compose.planning.model import Request
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.syntax import parse_request
from governance_assets.compose.planning.terms import SUBCLASS, TYPE, Triple, is_variable, literal, text_of
from governance_assets.errors import GovernanceError

Value = str | int | float


@dataclass(frozen=True)
class ResolvedRequest:
    written: Request
    normalised: Request
    """In it, `(?x holds "a term")` has become `(?x holds ATerm)`."""
    values: Mapping[str, Mapping[str, Value]]
    """By property, the objects that components may take as parameters, each with its value."""
    conditions: frozenset[tuple[str, Value]]
    """Each property with a fixed object."""


def glossary_ontology(known: GraphNames, library: Library, used: Collection[str]) -> Ontology:
    """The hierarchy above the terms in `used`. The rest of a large glossary would only slow the reasoner."""
    wider = defaultdict(list)
    taken = _taken(library)
    for term, parent in known.hierarchy:
        wider[term_class(term, taken)].append(term_class(parent, taken))
    triples: set[Triple] = set()
    pending = list(used)
    while pending:
        for parent in wider.pop(term := pending.pop(), ()):
            triples |= {(term, SUBCLASS, parent), (term, "IS_A", parent)}
            pending.append(parent)
    return Ontology.from_triples(triples)


def _taken(library: Library) -> set[str]:
    return {*library.classes, *library.values}


def _with_classes_inlined(triples: Collection[Triple], holding: Collection[str]) -> list[Triple]:
    """`(?x holds ?y), (?y a Salary)` is another way to say `(?x holds Salary)`."""
    held = {o for _, p, o in triples if p in holding}
    classes = {s: o for s, p, o in triples if p == TYPE and s in held}
    return [(s, p, classes.get(o, o) if p in holding else o) for s, p, o in triples if classes.get(s) != o]


def resolve_request(
    text: str, origin: str, library: Library, known: GraphNames, more_words: Collection[str]
) -> ResolvedRequest:
    written = parse_request(text, origin, library.ontology)
    kinds = {
        slot: component.parameters[name]
        for component in library.components.values()
        for name, slot in component.slots().items()
    }
    holding = {name for name, word in library.properties.items() if word.glossary}
    kinds |= {name: ["Term"] for name in holding}
    taken = _taken(library)
    values: dict[str, dict[str, Value]] = defaultdict(dict)
    conditions: set[tuple[str, Value]] = set()
    triples: list[Triple] = []
    free: set[str] = set()
    for s, p, o in _with_classes_inlined(written.triples, holding):
        value: Value = o
        if p in kinds and not is_variable(o):
            free.add(o)
            try:
                value = _value(text_of(o), kinds[p], known)
            except GovernanceError as error:
                raise GovernanceError(f"{origin}, line {_line(text, o)}: {error}") from None
            if isinstance(value, str):
                o = term_class(value, taken) if p in holding else literal(value)
            values[p][o] = value
        triples.append((s, p, o))
        conditions |= set() if is_variable(o) else {(p, value)}
    # Only now is it clear which names are values, and so which of the others are misspelt.
    parse_request(text, origin, library.ontology, {*library.words, *more_words, *free})
    request = Request(written.elements, tuple(triples))
    for variable in sorted(set(request.elements) - set(Request((), request.triples).variables)):
        raise GovernanceError(
            f"{origin}: `{variable}` stands for a term, not a column. Take it out of PRODUCE."
        )
    return ResolvedRequest(written, request, values, frozenset(conditions))


def _value(text: str, kinds: list[str], known: GraphNames) -> Value:
    if NUMBER not in kinds:
        return known.spelling(text, kinds)
    try:
        return float(text) if "." in text else int(text)
    except ValueError:
        raise GovernanceError(f"`{text}` is not a number. Write one such as 30.") from None


def _line(text: str, term: str) -> int:
    lines = enumerate(text.splitlines(), 1)
    return next((at for at, line in lines if text_of(term) in line and line.lstrip()[:1] != "#"), 1)
