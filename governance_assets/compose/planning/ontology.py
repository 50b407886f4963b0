"""The ontology: RDF statements about the domain, which hold in every stream."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from governance_assets.compose.planning import terms
from governance_assets.compose.planning.terms import DEFAULT_NAMESPACE, STANDARD_PREFIXES, Triple
from governance_assets.errors import GovernanceError


@dataclass(frozen=True)
class Ontology:
    """Statements about classes, properties and individuals. `a | b` joins two ontologies."""

    triples: frozenset[Triple] = frozenset()
    prefixes: tuple[tuple[str, str], ...] = ()
    """Prefixes with their namespaces, which patterns may use. Names under the empty prefix are bare."""

    @classmethod
    def from_triples(cls, triples: Iterable[Triple]) -> "Ontology":
        return cls(frozenset(triples))

    @classmethod
    def from_turtle(cls, text: str, origin: str = "ontology") -> "Ontology":
        """Reads Turtle, in which `:`, `rdf:`, `rdfs:`, `owl:` and `xsd:` need no declaration."""
        from rdflib import BNode, Graph, Literal

        given = {"": DEFAULT_NAMESPACE, **STANDARD_PREFIXES}
        # On one line, so that line numbers stay those of the file.
        preamble = "".join(f"@prefix {prefix}: <{iri}> . " for prefix, iri in given.items())
        text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        graph = Graph(bind_namespaces="none")
        try:
            graph.parse(data=f"{preamble}{text}\n", format="turtle", publicID=DEFAULT_NAMESPACE)
        except Exception as error:  # On text that is cut short, rdflib also raises IndexError and others.
            raise GovernanceError(_syntax_message(error, text, len(preamble), origin)) from error
        prefixes = sorted((prefix, str(iri)) for prefix, iri in graph.namespaces() if prefix not in given)
        defaults = [str(iri) for prefix, iri in graph.namespaces() if not prefix]

        def term(node: object) -> str:
            if isinstance(node, Literal):
                datatype = terms.name(str(node.datatype), defaults) if node.datatype else "xsd:string"
                return terms.literal(str(node), datatype, node.language or "")
            return f"<_:{node}>" if isinstance(node, BNode) else terms.name(str(node), defaults)

        triples = frozenset((term(s), term(p), term(o)) for s, p, o in graph)
        return cls(triples, (*prefixes, *(("", iri) for iri in defaults)))

    def __or__(self, other: "Ontology") -> "Ontology":
        return Ontology(self.triples | other.triples, tuple(dict.fromkeys(self.prefixes + other.prefixes)))


def _syntax_message(error: Exception, text: str, skipped: int, origin: str) -> str:
    position = getattr(error, "_i", -1) - skipped
    line = text.count("\n", 0, position if position >= 0 else len(text.rstrip())) + 1
    why = getattr(error, "_why", "a statement is incomplete")
    return f"{origin}, line {line}: this is not Turtle ({why}). Write statements as `:A rdfs:subClassOf :B .`"
