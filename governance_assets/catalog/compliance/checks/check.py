"""What a check is given, and what it finds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import polars as pl

from governance_assets.catalog.compliance.copies import Copies, Copy
from governance_assets.catalog.compliance.reads import ALWAYS, Period, reads_of, succeeded
from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import ANONYMOUS


@dataclass(frozen=True)
class CheckContext:
    copies: Copies
    period: Period = ALWAYS
    cypher: Callable[[str], pl.DataFrame] | None = None
    """None where there is no graph server."""

    @property
    def model(self) -> ReadModel:
        return self.copies.model

    @cached_property
    def names(self) -> dict[str, str]:
        return self.model.names.of()

    def path(self, copy: Copy) -> str:
        return " -> ".join(self.names[uid] for uid in copy.path)

    def reads(self, held: Collection[Copy]) -> pl.DataFrame:
        """What known people have read of these without failing, with each `root`."""
        roots = pl.DataFrame([(one.uid, one.root) for one in held], ["asset", "root"], orient="row").cast(
            pl.String
        )
        reads = succeeded(reads_of(self.model, set(roots["asset"]), self.period))
        is_known = pl.col("person").str.starts_with("person:") & (pl.col("person") != ANONYMOUS)
        return reads.filter(is_known).join(roots, "asset").sort("day", "query", "asset")


class Violation(NamedTuple):
    subject: str
    """The uid of the governed asset."""
    object: str | None
    """That of the person who read it, or of the table that it was copied to."""
    score: float
    evidence: list[str]


@dataclass(frozen=True)
class Check(ABC):
    """A rule's check. To add one, also list it in `registry.py` and in `graph/rules/rule_checks.py`."""

    name: ClassVar[str]
    title: str
    """The rule's name, with its policy's."""
    governed: list[str]
    """The uids of tables, files and columns."""
    listed: list[str]
    """The uids of what `allowed` names."""
    allowed: list[str]
    """As it was written."""

    @abstractmethod
    def violations(self, context: CheckContext) -> Iterator[Violation]: ...

    def doubts(self, context: CheckContext) -> list[str]:
        """Where the graph cannot tell whether the rule was kept."""
        return []


def times(runs: int, first: object, last: object) -> str:
    days = f"on {first}" if first == last else f"from {first} to {last}"
    return f"{'once' if runs == 1 else f'{runs:,} times'} {days}"
