"""Whose queries count for more when a given person is writing."""

import json
from collections import defaultdict
from typing import NamedTuple

import polars as pl

from governance_assets.catalog.assist.history import History
from governance_assets.catalog.assist.schema import edges, nodes
from governance_assets.graph.facts import node_uid


class Circle(NamedTuple):
    who: str
    """As evidence puts it."""
    queries: int
    weight: float


class PeerGroups:
    def __init__(self, graph: pl.DataFrame, history: History) -> None:
        self._history = history
        self._people = {uid for uid, _ in nodes(graph, "Person")}
        self._groups = {
            uid: f"people {words} {json.loads(text).get('name', uid)}"
            for label, words in (("Role", "with your role,"), ("Organization", "in your team,"))
            for uid, text in nodes(graph, label)
        }
        self._members: dict[str, list[str]] = defaultdict(list)
        self._follows: dict[str, list[str]] = defaultdict(list)
        for person, group in edges(graph, "MEMBER_OF"):
            self._members[group].append(person)
        for person, other in edges(graph, "FOLLOWS"):
            self._follows[person].append(other)
        self._known: dict[str, list[Circle]] = {}

    def person(self, user: str) -> str | None:
        return next((uid for uid in (user, node_uid("Person", user)) if uid in self._people), None)

    def of(self, person: str) -> list[Circle]:
        if person not in self._known:
            groups = [(who, self._members[uid]) for uid, who in self._groups.items()]
            circles = [
                ("you", [person], 4.0),
                ("people whom you follow", self._follows[person], 3.0),
                *((who, members, 3.0) for who, members in groups if person in members),
            ]
            self._known[person] = [Circle(who, self._ran(people), weight) for who, people, weight in circles]
        return self._known[person]

    def _ran(self, people: list[str]) -> int:
        queries = 0
        for person in people:
            queries |= self._history.having([person])
        return queries
