"""Brings the graph up to the journal's end, from wherever it stands."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import neo4j
import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.batches import Batches
from governance_assets.graph.bolt import Bolt
from governance_assets.graph.facts import IS_NODE, identifier
from governance_assets.graph.journal import Journal
from governance_assets.graph.journal_files import LostChangeSet
from governance_assets.graph.projection import Step, plan_in_parts
from governance_assets.graph.schema import EXTERNAL, MANAGER
from governance_assets.graph.shared_database import SharedDatabase
from governance_assets.graph.watermark import (
    WATERMARK_LABEL,
    Watermark,
    WatermarkMoved,
    growth_by,
    read_watermark,
)

# About how many edges are planned at once. A million take 2 GB.
PART_SIZE = 400_000
Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""


def no_progress(task: str, done: int, total: int) -> None:
    """Shows nothing."""


class Writer:
    """Call all but `is_current` only under the writer's lock."""

    def __init__(self, bolt: Bolt, journal: Journal, home: str) -> None:
        self._bolt, self._journal, self._home = bolt, journal, home
        self._batches = Batches(bolt)
        # Nobody else can write to the local server.
        self._shared = SharedDatabase(self._batches, journal) if bolt.address else None

    def is_current(self) -> bool:
        mark = self._bolt.write(read_watermark)
        if not mark or mark.clearing or not self._fits(mark) or mark.position != self._journal.position:
            return False
        return not self._shared or self._shared.is_whole(mark)

    def has_other_nodes(self) -> bool:
        """Whether the database may hold nodes of other tools."""
        return bool(self._shared and self._shared.has_other_nodes(self._bolt.write(read_watermark)))

    def catch_up(self, progress: Progress = no_progress) -> None:
        try:
            self._catch_up(progress)
        except WatermarkMoved:
            self._catch_up(progress)

    def rebuild(self, progress: Progress = no_progress) -> None:
        self._start_over(self._bolt.write(read_watermark))
        self._catch_up(progress)

    def remove(self) -> None:
        """Takes this home's graph out of the database."""
        if (mark := self._bolt.write(read_watermark)) and mark.home == self._home:
            self._clear(mark, keep_nodes=False)
            self._batches.run(f"MATCH (w:{WATERMARK_LABEL}) DELETE w")

    def distrust(self) -> None:
        """For a journal that has lost a part: it no longer says what the graph holds."""
        if (mark := self._bolt.write(read_watermark)) and mark.home == self._home:
            self._bolt.write(replace(mark, change_set="lost", clearing=True).save)

    def _catch_up(self, progress: Progress) -> None:
        mark = self._bolt.write(read_watermark)
        if mark and mark.home != self._home and self._bolt.address:
            raise GovernanceError(
                f"Neo4j at {self._bolt.address} holds the graph of another home. Set GOVERNANCE_HOME to that "
                "home, choose another NEO4J_DATABASE, or run `governance rebuild` to replace that graph."
            )
        if not mark and not self._journal.position:
            return
        if not mark or mark.clearing or not self._fits(mark):
            mark = self._start_over(mark)
        # A write that was cut short has no counts to go by until it is finished.
        shared, is_resumed = self._shared, bool(mark.done)
        is_whole = not shared or not mark.target or is_resumed or shared.is_whole(mark)
        while mark.position < (end := self._journal.position):
            if not mark.done:
                mark = replace(
                    mark, target=end, change_set=self._journal.change_set(end).id, part_size=PART_SIZE
                )
            mark = self._apply(mark, progress)
        if shared and not (shared.is_whole(mark) if is_resumed else is_whole):
            progress("Checking the graph against the journal", 0, 0)
            self._bolt.write(replace(mark, counts=shared.restore(mark.position)).save)
        if shared:
            shared.mark_whole()

    def _start_over(self, mark: Watermark | None) -> Watermark:
        unknown = Watermark(self._home, target=1, change_set="unknown")
        self._clear(mark or unknown, keep_nodes=not mark or mark.home == self._home)
        start = Watermark(self._home, written=mark.written if mark else [])
        if self._journal.position:
            self._bolt.write(start.save)
        else:
            self._batches.run(f"MATCH (w:{WATERMARK_LABEL}) DELETE w")
        return start

    def _clear(self, mark: Watermark, *, keep_nodes: bool) -> None:
        """It is marked first, so that a graph that is half cleared is cleared again."""
        self._bolt.write(replace(mark, clearing=True).save)
        if not self._shared:
            self._batches.repeat(f"MATCH (x) WHERE x.managed_by = '{MANAGER}'", "DETACH DELETE x")
            return
        try:
            self._shared.clear(mark, is_of_this_journal=self._fits(mark), keep_nodes=keep_nodes)
        except LostChangeSet:
            if keep_nodes:
                raise
            self._shared.clear(mark, is_of_this_journal=False, keep_nodes=False)

    def _fits(self, mark: Watermark) -> bool:
        return (
            mark.home == self._home
            and mark.target <= self._journal.position
            and (not mark.target or mark.change_set == self._journal.change_set(mark.target).id)
        )

    def _apply(self, mark: Watermark, progress: Progress) -> Watermark:
        before, growth = 0, Counter[str]()
        for steps, later in plan_in_parts(self._journal, mark.position, mark.target, mark.part_size):
            mark, through = mark.about_to_write(steps), before + sum(len(step.rows) for step in steps)
            growth.update(growth_by(steps))
            if through > mark.done or not later:
                last = replace(mark, done=through) if later else mark.at_target(growth)
                self._write(steps, mark, last, range(before, through), later, progress)
                mark = last
            before = through
        return mark

    def _write(
        self, steps: list[Step], mark: Watermark, last: Watermark, span: range, later: int, progress: Progress
    ) -> None:
        """The steps are the elements in `span` of the whole plan, and lead from `mark` to `last`."""
        new = {step.label for step in steps if step.action == "create" and not step.target_label} - {EXTERNAL}
        # A graph that was cleared in a shared database still has the nodes, for the sake of others' edges.
        merge = bool(self._shared and not mark.position and any(map(self._shared.has_ours, new)))
        for label in map(identifier, sorted(new)):
            self._batches.run(f"CREATE INDEX `governance_{label}` IF NOT EXISTS FOR (n:`{label}`) ON (n.uid)")

        def begin(transaction: neo4j.Transaction, done: int) -> None:
            replace(mark, done=span.start + done).hold(transaction)

        def end(transaction: neo4j.Transaction, done: int) -> None:
            (last if done == len(span) else replace(mark, done=span.start + done)).save(transaction)

        def report(done: int) -> None:
            progress("Writing to the graph", span.start + done, span.stop + later)

        self._batches.write(
            steps, done=mark.done - span.start, merge=merge, progress=report, begin=begin, end=end
        )
        report(len(span))


def refuse_name_clashes(journal: Journal, changes: pl.DataFrame) -> None:
    """The local server cannot give one name to a label and an edge type, even after one is deleted."""
    names = changes.select("label", node=IS_NODE).unique()
    earlier = journal.changes().filter(pl.col("label").is_in(names["label"].implode()))
    clashes = pl.concat([names.lazy(), earlier.select("label", node=IS_NODE)]).unique()
    for name in clashes.filter(pl.col("label").is_duplicated()).collect()["label"]:
        raise GovernanceError(f"`{name}` cannot be both a label and an edge type. Rename one of them.")
    if WATERMARK_LABEL in changes["label"]:
        raise GovernanceError(f"The name `{WATERMARK_LABEL}` is reserved. Choose another.")
