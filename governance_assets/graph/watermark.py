"""How much of the journal the graph holds. It is a node, written in the same transaction as each change."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import neo4j

from governance_assets.errors import GovernanceError
from governance_assets.graph.projection import Step

WATERMARK_LABEL = "GovernanceJournal"


class WatermarkMoved(GovernanceError):
    """The last commit of a killed writer has landed since the watermark was read, or the graph was lost."""


@dataclass(frozen=True)
class Watermark:
    home: str
    position: int = 0
    """The graph holds the journal up to here, and the first `done` elements on the way to `target`."""
    target: int = 0
    done: int = 0
    part_size: int = 0
    """How the plan was split, which decides the order of the elements."""
    change_set: str = ""
    """The id of the change set at `target`, which tells a journal that was restored from a copy."""
    clearing: bool = False
    counts: str = ""
    """As JSON, how many of our nodes have each `(Label)`, and edges each `[TYPE]`. Empty if unknown."""
    written: list[str] = field(default_factory=list)
    """Each `Label.property` and edge type that was ever written, to tell ours from those of other tools."""

    def about_to_write(self, steps: Iterable[Step]) -> Self:
        return replace(
            self, written=sorted({*self.written, *(name for step in steps for name in step.names)})
        )

    def at_target(self, growth: Counter[str]) -> Self:
        counts = Counter(json.loads(self.counts or "{}"))
        counts.update(growth)
        known = bool(self.counts) or not self.position
        return replace(self, position=self.target, done=0, counts=json.dumps(+counts) if known else "")

    def save(self, transaction: neo4j.Transaction) -> None:
        node = f"(w:{WATERMARK_LABEL} {{uid: 'journal', name: 'journal'}})"
        transaction.run(f"MERGE {node} SET w += $values REMOVE w.held", values=asdict(self)).consume()

    def hold(self, transaction: neo4j.Transaction) -> None:
        """Writing to it first keeps out any other transaction, so nothing is applied twice or passed over."""
        transaction.run(f"MATCH (w:{WATERMARK_LABEL}) SET w.held = true").consume()
        found = read_watermark(transaction)
        if not found or (found.position, found.done) != (self.position, self.done):
            raise WatermarkMoved("The graph changed while it was being written. Run the command again.")


def growth_by(steps: Iterable[Step]) -> Counter[str]:
    """What they add to a watermark's counts."""
    growth = Counter[str]()
    for step in (step for step in steps if not step.is_external):
        name = f"[{step.label}]" if step.target_label else f"({step.label})"
        growth[name] += {"create": 1, "update": 0, "delete": -1}[step.action] * len(step.rows)
    return growth


def read_watermark(transaction: neo4j.Transaction) -> Watermark | None:
    for (node,) in transaction.run(f"MATCH (w:{WATERMARK_LABEL}) RETURN properties(w)").values():
        return Watermark(**{name: node[name] for name in Watermark.__dataclass_fields__ if name in node})
    return None
