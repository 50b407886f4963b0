"""The names in the graph that a request can use. They come from the journal, so no server is needed."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.schema import Label
from governance_assets.home import Home

_LABELS: tuple[Label, ...] = ("Term", "Tag", "Role", "Organization", "Person", "Schema", "Table")


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def camel_case(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", name))


def term_class(term: str, taken: Collection[str]) -> str:
    """The class that a term stands for. A term called `Table` must not turn its data into tables."""
    name = camel_case(term)
    return f"{name}Term" if name in taken or not name else name


@dataclass(frozen=True)
class GraphNames:
    names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By label."""
    hierarchy: tuple[tuple[str, str], ...] = ()
    """Each term with a term that it is a kind of."""

    def spelling(self, text: str, labels: Sequence[str]) -> str:
        """The graph's spelling of a name. Until the graph has such nodes, any name will do."""
        names = [name for label in labels for name in self.names.get(label, ())]
        if not names or text in names:
            return text
        if alike := [name for name in names if _key(name) == _key(text)]:
            return alike[0]
        if any(name.casefold().endswith(f".{text.casefold()}") for name in names):
            return text
        advice = did_you_mean(text, names) or " `governance compose --vocabulary` lists what it has."
        raise GovernanceError(f"the graph has no {' or '.join(labels)} `{text}`.{advice}")


def known_names(home: Home) -> GraphNames:
    return _at(home, ReadModel.of(home).version) if home.exists else GraphNames()


@lru_cache(maxsize=1)
def _at(home: Home, version: tuple[int, str]) -> GraphNames:
    model = ReadModel.of(home).at(version[0])
    nodes = model.nodes(*_LABELS).select("label", "uid", name=prop("name")).drop_nulls("name").sort("name")
    terms = dict(nodes.filter(label="Term").select("uid", "name").rows())
    kinds = model.pairs("IS_A").select("source", "target").rows()
    return GraphNames(
        {label: nodes.filter(label=label)["name"].to_list() for label in _LABELS},
        tuple(sorted((terms[one], terms[wider]) for one, wider in kinds if {one, wider} <= terms.keys())),
    )
