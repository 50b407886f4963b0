"""Each statement of a file is stored alone, so one that uses a variable takes its assignments along."""

import re

from governance_assets.sql.ir import Assign
from governance_assets.sql.ir_storage import nodes_in
from governance_assets.sql.parse import parse

_ASSIGNS = re.compile(
    r"\A(?:DECLARE|SET|LET|FETCH|OPEN)\b|\ASELECT\b.*?(?:@\w+\s*:?=|\bINTO\s+@)", re.I | re.DOTALL
)
_WORD = re.compile(r"@?\w+")
_MOST = 50


class ScriptVariables:
    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self._assignments: list[tuple[set[str], set[str], str]] = []
        """The variables that each sets, the words in it, and its text."""

    def note(self, text: str) -> None:
        if not _ASSIGNS.search(text[:10_000]):
            return
        parsed = parse(self.with_assignments(text), self._dialect)
        assigns = [node for ir in parsed.statements for node in nodes_in(ir) if isinstance(node, Assign)]
        # `@limit` cannot be taken for a column, so it only matters if it holds data.
        names = {name for one in assigns for name in one.names if one.query or not name.startswith("@")}
        words = _words(text)
        if names & words:
            self._assignments = [*self._assignments[-_MOST:], (names & words, words, text)]

    def with_assignments(self, text: str) -> str:
        wanted, texts = _words(text) if self._assignments else set(), [text]
        for names, words, earlier in reversed(self._assignments):
            if names & wanted:
                wanted |= words
                texts.append(earlier)
        return ";\n".join(reversed(texts))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
