"""Sets aside the specs whose Cypher is wrong, while they are loaded.

No parser for Python accepts all that Neo4j does, so the server is asked to EXPLAIN each query. Its answers
are cached in the home. Without a server, only mistakes that are certain from the text alone are found.
"""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from governance_assets.errors import GovernanceError
from governance_assets.graph import local_server
from governance_assets.graph.bolt import Bolt, CypherError, neo4j_address
from governance_assets.graph.cypher_text import certain_mistake, find_keywords
from governance_assets.graph.facts import digest
from governance_assets.home import Home, replacing
from governance_assets.pipeline.hocon.document import Document
from governance_assets.pipeline.hocon.problems import Problem
from governance_assets.pipeline.project import Project

Verdicts = dict[str, tuple[int | None, str] | None]
"""By `_key`: the offset and message of a query's mistake, or None if the server accepts it."""

_CACHE = "cypher.json"
_EXPLAIN = "EXPLAIN "
_REFUSALS = ("SyntaxError", "SemanticError", "ProcedureNotFound", "AccessMode", "Forbidden")
# Neo4j's form, then the local server's two.
_POSITION = re.compile(r" \(line (\d+), column (\d+).*\)| at line (\d+)(?::|, column )(\d+)")


def check_cypher(project: Project, home: Home, start_server: bool) -> None:
    """A refusal is asked about again whenever the server is there, since a plug-in may have been added."""
    queries = {
        _key(file.document, query): (file.document, query)
        for file in project.specs.values()
        for _, query in file.spec.cypher_queries()
    }
    cached = _cached(home)
    verdicts: Verdicts = {key: cached[key] for key in queries if key in cached}
    doubtful = [key for key in queries if key not in verdicts or verdicts[key]]
    if doubtful and (start_server or neo4j_address() or local_server.running(home)):
        try:
            with closing(Bolt(home)) as bolt:
                for key in doubtful:
                    verdicts |= _explained(bolt, *queries[key])
        except GovernanceError as error:
            project.cypher_unchecked = str(error).removesuffix(".")
        if home.exists and verdicts != cached:
            with suppress(OSError, GovernanceError), replacing(home.folder("cache") / _CACHE) as draft:
                draft.write_text(json.dumps(verdicts))
    for name, file in list(project.specs.items()):
        problems: list[Problem] = []
        for keys, query in file.spec.cypher_queries():
            key = _key(file.document, query)
            # The text tells where a bracket opens, and a server only where it gave up.
            if verdicts.get(key, True) and (mistake := certain_mistake(query) or verdicts.get(key)):
                problems.append(file.document.problem(keys, mistake[1], mistake[0]))
        if problems:
            project.set_aside(name, problems)


@contextmanager
def home_with_a_server(home: Home) -> Iterator[Home]:
    """`home`, or a temporary one if the local server would otherwise create it."""
    if home.exists or neo4j_address():
        yield home
        return
    with TemporaryDirectory() as folder:
        try:
            yield Home(Path(folder))
        finally:
            local_server.stop(Home(Path(folder)))


def _key(document: Document, query: str) -> str:
    return digest(neo4j_address() or "", document.redact(query))


def _cached(home: Home) -> Verdicts:
    try:
        return {
            key: one and (one[0], one[1])
            for key, one in json.loads((home.path / "cache" / _CACHE).read_text()).items()
        }
    except (OSError, ValueError):
        return {}


def _explained(bolt: Bolt, document: Document, query: str) -> Verdicts:
    """Nothing, if the server failed for a reason that is not the query's."""
    try:
        if not find_keywords(query, r"\A\s*(?:EXPLAIN|PROFILE)"):
            bolt.read(_EXPLAIN + query.strip(), {})
    except CypherError as error:
        if error.code and not error.code.endswith(_REFUSALS):
            return {}
        message = document.redact(_POSITION.sub("", str(error)))
        return {_key(document, query): (_offset(query, str(error)), message)}
    return {_key(document, query): None}


def _offset(query: str, message: str) -> int | None:
    """Where the server's message points to, or else the first use of the name that it quotes."""
    if position := _POSITION.search(message):
        line, column = (int(number) for number in position.groups() if number)
        if position[1]:
            column -= 1 + len(_EXPLAIN) * (line == 1)
        before = sum(len(text) + 1 for text in query.strip().split("\n")[: line - 1])
        return min(len(query) - len(query.lstrip()) + before + max(column, 0), len(query.rstrip()) - 1)
    quoted = re.search(r"['`]([\w.]+)['`]", message)
    used = quoted and re.search(rf"(?<![\w.]){re.escape(quoted[1])}\b", query)
    return used.start() if used else None
