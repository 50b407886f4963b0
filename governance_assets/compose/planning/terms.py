"""RDF terms as short strings, which are cheap to compare and read well in a message.

`?x` is a variable, `__x` an exemplar and `"x"` a literal. A name of the default namespace is bare (`Table`),
one of RDF's own vocabularies keeps its prefix (`rdf:type`), and any other is `<its IRI>`.
"""

import json
from collections.abc import Iterable, Mapping

Triple = tuple[str, str, str]
Substitution = Mapping[str, str]

DEFAULT_NAMESPACE = "urn:governance:"
STANDARD_PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
TYPE = "rdf:type"
SUBCLASS = "rdfs:subClassOf"
SUBPROPERTY = "rdfs:subPropertyOf"
DOMAIN = "rdfs:domain"
RANGE = "rdfs:range"
INVERSE = "owl:inverseOf"
SYMMETRIC = "owl:SymmetricProperty"
TRANSITIVE = "owl:TransitiveProperty"


def is_variable(term: str) -> bool:
    return term.startswith("?")


def is_exemplar(term: str) -> bool:
    return term.startswith("__")


def is_literal(term: str) -> bool:
    return term.startswith('"')


def is_name(term: str) -> bool:
    return not term.startswith(("?", "__", '"'))


def name(iri: str, default_namespaces: Iterable[str] = ()) -> str:
    """The term for an IRI."""
    for prefix, namespace in STANDARD_PREFIXES.items():
        if iri.startswith(namespace):
            return f"{prefix}:{iri.removeprefix(namespace)}"
    for namespace in (DEFAULT_NAMESPACE, *default_namespaces):
        local = iri.removeprefix(namespace)
        if local and local != iri and is_name(local) and not set(local) & set(":/#<"):
            return local
    return f"<{iri}>"


def literal(text: str, datatype: str = "xsd:string", language: str = "") -> str:
    """The term for a literal."""
    quoted = json.dumps(text, ensure_ascii=False)
    if language:
        return f"{quoted}@{language.lower()}"
    return quoted if datatype == "xsd:string" else f"{quoted}^^{datatype}"


def text_of(term: str) -> str:
    """A literal's text without quotes, datatype or language. Any other term is returned as it is."""
    return str(json.JSONDecoder().raw_decode(term)[0]) if is_literal(term) else term


def substitute(triple: Triple, substitution: Substitution) -> Triple:
    s, p, o = triple
    return substitution.get(s, s), substitution.get(p, p), substitution.get(o, o)


def show(triple: Triple) -> str:
    return f"({' '.join(triple)})"
