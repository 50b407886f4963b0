"""Whose queries count for more when a given person is writing."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import NamedTuple

from governance_assets.catalog.assist.history import History
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.people import find_person, peer_groups, peers_of, people

_WHO = {
    "followed": "people whom you follow",
    "role": "people with your role, {}",
    "team": "people in your team, {}",
}


class PeerQueries(NamedTuple):
    who: str
    """As evidence puts it."""
    queries: int
    weight: float


class PeerGroups:
    def __init__(self, model: ReadModel, history: History) -> None:
        self._history, self._people, self._groups = history, people(model), peer_groups(model)
        self._known: dict[str, list[PeerQueries]] = {}
        self.person = lru_cache(maxsize=1000)(partial(find_person, self._people))

    def of(self, person: str) -> list[PeerQueries]:
        if person not in self._known:
            self._known[person] = [PeerQueries("you", self._ran([person]), 4.0)] + [
                PeerQueries(_WHO[group.kind].format(group.name), self._ran(group.members), 3.0)
                for group in peers_of(self._groups, person)
            ]
        return self._known[person]

    def _ran(self, members: Iterable[str]) -> int:
        queries = 0
        for person in members:
            queries |= self._history.having([person])
        return queries
