"""Reads requests and message patterns, as `(?s p ?o) , (...)` or as SPARQL writes them."""

import re
from collections.abc import Collection, Iterable

from governance_assets.compose.planning import terms
from governance_assets.compose.planning.model import Pattern, Request
from governance_assets.compose.planning.ontology import Ontology
from governance_assets.compose.planning.terms import DEFAULT_NAMESPACE, STANDARD_PREFIXES, TYPE, Triple
from governance_assets.compose.planning.tokens import Token, Tokens
from governance_assets.errors import did_you_mean

_UNSUPPORTED = {
    "FILTER",
    "OPTIONAL",
    "UNION",
    "MINUS",
    "BIND",
    "VALUES",
    "GRAPH",
    "SERVICE",
    "LIMIT",
    "ORDER",
}
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\"}


def parse_request(
    text: str, origin: str = "request", ontology: Ontology | None = None, known: Collection[str] | None = None
) -> Request:
    """Reads `PRODUCE ?x, ?y WHERE ...`. The ontology lends its prefixes. Names must be in `known`."""
    parser = _Parser(text, origin, ontology, known, exemplars=False)
    tokens = parser.tokens
    parser.prologue()
    parser.keyword("PRODUCE")
    wanted: dict[str, Token] = {}
    while not wanted or tokens.skip(",") or tokens.next.kind == "variable":
        if tokens.next.kind != "variable":
            raise tokens.unexpected("a variable such as `?table`")
        token = tokens.take()
        wanted[f"?{token.text[1:]}"] = token
    parser.keyword("WHERE")
    triples = parser.body()
    variables = Pattern((), triples).variables
    for variable, token in wanted.items():
        if variable not in variables:
            hint = did_you_mean(variable, variables) or " Say there what it is."
            raise tokens.error(token, f"`{variable}` does not occur after WHERE.{hint}")
    return Request(tuple(wanted), triples)


def parse_pattern(
    elements: str | Iterable[str],
    text: str,
    origin: str = "pattern",
    ontology: Ontology | None = None,
    known: Collection[str] | None = None,
) -> Pattern:
    """Reads a message pattern: its elements (`?x, __y`), and triple patterns as they stand after WHERE."""
    listed = Tokens(elements if isinstance(elements, str) else " ".join(elements), f"{origin} (elements)")
    names = []
    while listed.next.kind != "end":
        if listed.next.kind != "variable" and not terms.is_exemplar(listed.next.text):
            raise listed.unexpected("a `?variable` or an `__exemplar`")
        names.append(listed.take().text.replace("$", "?"))
        listed.skip(",")
    parser = _Parser(text, origin, ontology, known, exemplars=True)
    parser.prologue()
    return Pattern(tuple(dict.fromkeys(names)), parser.body())


class _Parser:
    def __init__(
        self,
        text: str,
        origin: str,
        ontology: Ontology | None,
        known: Collection[str] | None,
        exemplars: bool,
    ) -> None:
        lent = ontology.prefixes if ontology else ()
        self.tokens = Tokens(text, origin)
        self._prefixes = {**dict(lent), **STANDARD_PREFIXES, "": DEFAULT_NAMESPACE}
        self._defaults = [iri for prefix, iri in lent if not prefix]
        self._known = known
        self._exemplars = exemplars

    def keyword(self, word: str) -> None:
        if not self.tokens.skip(word):
            raise self.tokens.unexpected(word, did_you_mean(self.tokens.next.text, [word, "PREFIX"]))

    def prologue(self) -> None:
        tokens = self.tokens
        while tokens.skip("PREFIX") or tokens.skip("@PREFIX"):
            if tokens.next.kind != "prefixed" or not tokens.next.text.endswith(":"):
                raise tokens.unexpected("a prefix such as `ex:`")
            prefix = tokens.take().text[:-1]
            if tokens.next.kind != "iri":
                raise tokens.unexpected("an IRI in angle brackets")
            self._prefixes[prefix] = tokens.take().text[1:-1]
            tokens.skip(".")

    def body(self) -> tuple[Triple, ...]:
        """The triple patterns up to the end of the text. Brackets of either kind only group."""
        tokens = self.tokens
        triples: list[Triple] = []
        closers: list[str] = []
        while closers or tokens.next.kind != "end":
            if tokens.next.text in ("(", "{"):
                closers.append(")" if tokens.take().text == "(" else "}")
            elif closers and tokens.skip(closers[-1]):
                closers.pop()
                if not tokens.skip(","):
                    tokens.skip(".")
            elif closers and tokens.next.text in ("", ")", "}"):
                raise tokens.unexpected(f"`{closers[-1]}`")
            else:
                triples += self._statements()
                if not tokens.skip(".") and tokens.next.text not in ("", ")", "}"):
                    self._refuse_unsupported()
                    raise tokens.unexpected(f"`.` or `{closers[-1]}`" if closers else "`.`")
        return tuple(dict.fromkeys(triples))

    def _statements(self) -> list[Triple]:
        tokens = self.tokens
        subject = self._term("a subject")
        triples = []
        while True:
            if tokens.next.text == "a":
                tokens.take()
                predicate = TYPE
            else:
                predicate = self._term("a property")
            triples.append((subject, predicate, self._term("an object", literals=True)))
            while tokens.skip(","):
                triples.append((subject, predicate, self._term("an object", literals=True)))
            if not tokens.skip(";") or tokens.next.text in ("", ".", ")", "}"):
                return triples

    def _refuse_unsupported(self) -> None:
        token = self.tokens.next
        if token.text in _UNSUPPORTED:
            raise self.tokens.error(token, f"{token.text} is not supported. Write triple patterns only.")

    def _term(self, role: str, literals: bool = False) -> str:
        tokens = self.tokens
        self._refuse_unsupported()
        token = tokens.next
        if token.kind == "variable":
            return f"?{tokens.take().text[1:]}"
        if literals and (token.kind in ("string", "number") or token.text in ("true", "false")):
            term = self._literal()
        else:
            term = self._name(role)
        if terms.is_exemplar(term) and not self._exemplars:
            raise tokens.error(token, f"a request cannot hold an exemplar. Write `?{term[2:]}`.")
        if self._known is not None and terms.is_name(term) and term != TYPE and term not in self._known:
            hint = did_you_mean(term, [*self._known, TYPE]) or " Use a word of the vocabulary."
            raise tokens.error(token, f"no component and no ontology knows `{token.text}`.{hint}")
        return term

    def _name(self, role: str) -> str:
        if self.tokens.next.kind not in ("word", "iri", "prefixed"):
            raise self.tokens.unexpected(role)
        token = self.tokens.take()
        if token.kind == "word":
            return token.text
        if token.kind == "iri":
            return terms.name(token.text[1:-1], self._defaults)
        prefix, _, local = token.text.partition(":")
        if prefix not in self._prefixes:
            hint = did_you_mean(prefix, self._prefixes) or f" Declare it with `PREFIX {prefix}: <...>`."
            raise self.tokens.error(token, f"the prefix `{prefix}:` is unknown.{hint}")
        if terms.is_exemplar(local):
            return local
        return terms.name(self._prefixes[prefix] + local, self._defaults)

    def _literal(self) -> str:
        token = self.tokens.take()
        if token.kind == "word":
            return terms.literal(token.text, "xsd:boolean")
        if token.kind == "number":
            kind = "double" if "e" in token.text.lower() else "decimal" if "." in token.text else "integer"
            return terms.literal(token.text.removeprefix("+"), f"xsd:{kind}")

        def unescape(found: re.Match[str]) -> str:
            code = found[1]
            if code in _ESCAPES:
                return _ESCAPES[code]
            if len(code) > 1 and (point := int(code[1:], 16)) <= 0x10FFFF and not 0xD800 <= point <= 0xDFFF:
                return chr(point)
            raise self.tokens.error(token, f"`\\{code}` is not an escape. Write a backslash as `\\\\`.")

        quotes = 3 if token.text[:3] in ('"""', "'''") else 1
        text = re.sub(r"\\(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.)", unescape, token.text[quotes:-quotes])
        if self.tokens.next.kind == "language":
            return terms.literal(text, language=self.tokens.take().text[1:])
        datatype = self._name("a datatype") if self.tokens.skip("^^") else "xsd:string"
        return text if self._exemplars and terms.is_exemplar(text) else terms.literal(text, datatype)
