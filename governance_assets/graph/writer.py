"""Brings the graph up to the journal's end, from wherever it stands."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import neo4j
import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.bolt import Bolt
from governance_assets.graph.facts import IS_NODE, identifier
from governance_assets.graph.journal import Journal
from governance_assets.graph.projection import Step, plan
from governance_assets.graph.statements import MANAGER, statements

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""

# Changes up to this size are one transaction. Larger ones are visible part-way.
TRANSACTION_CAP = 200_000
BOOKMARK_LABEL = "GovernanceJournal"
# The local server hangs on a message of about 20 MB.
_MESSAGE_BYTES, _MESSAGE_ROWS = 4_000_000, 10_000


def no_progress(task: str, done: int, total: int) -> None:
    """Shows nothing."""


@dataclass(frozen=True)
class Bookmark:
    """How far the graph has come. It is a node, written in the same transaction as each change."""

    home: str
    position: int = 0
    """The graph holds the journal up to here, and the first `done` elements on the way to `target`."""
    target: int = 0
    done: int = 0
    change_set: str = ""
    """The id of the change set at `target`, which tells a journal that was restored from a copy."""


class _Moved(GovernanceError):
    """The last commit of a killed writer has landed since the bookmark was read, or the graph was lost."""


class Writer:
    """Call `catch_up` and `clear` only under the writer's lock."""

    def __init__(self, bolt: Bolt, journal: Journal, home: str) -> None:
        self._bolt, self._journal, self._home = bolt, journal, home

    def bookmark(self) -> Bookmark | None:
        return self._bolt.write(_read_bookmark)

    def is_current(self) -> bool:
        bookmark = self.bookmark()
        return bookmark is not None and self._fits(bookmark) and bookmark.position == self._journal.position

    def catch_up(self, progress: Progress = no_progress) -> None:
        try:
            self._catch_up(progress)
        except _Moved:
            self._catch_up(progress)

    def _catch_up(self, progress: Progress) -> None:
        bookmark = self.bookmark()
        if bookmark and bookmark.home != self._home and self._bolt.address:
            raise GovernanceError(
                f"Neo4j at {self._bolt.address} holds the graph of another home. Set GOVERNANCE_HOME to that "
                "home, choose another NEO4J_DATABASE, or run `governance rebuild` to replace that graph."
            )
        if not bookmark or not self._fits(bookmark):
            if not self._journal.position and not bookmark:
                return
            self.clear()
            bookmark = Bookmark(self._home)
            if self._journal.position:
                self._bolt.write(partial(_write_bookmark, bookmark))
        while bookmark.position < (end := self._journal.position):
            target = bookmark.target if bookmark.done else end
            bookmark = replace(bookmark, target=target, change_set=self._journal.change_set(target).id)
            bookmark = self._apply(bookmark, progress)

    def clear(self) -> None:
        """Removes our nodes. Without its bookmark, a graph that is half cleared is cleared again."""
        self._bolt.write(partial(_run, f"MATCH (b:{BOOKMARK_LABEL}) DELETE b"))
        some = (
            "MATCH (n) WHERE n.managed_by = $manager WITH n LIMIT 2000 DETACH DELETE n RETURN count(*) AS n"
        )
        while self._bolt.write(partial(_run, some, manager=MANAGER))[0]["n"]:
            pass

    def _fits(self, bookmark: Bookmark) -> bool:
        return (
            bookmark.home == self._home
            and bookmark.target <= self._journal.position
            and (not bookmark.target or bookmark.change_set == self._journal.change_set(bookmark.target).id)
        )

    def _apply(self, bookmark: Bookmark, progress: Progress) -> Bookmark:
        steps = plan(self._journal, bookmark.position, bookmark.target)
        for label in sorted(
            {step.label for step in steps if step.action == "create" and not step.target_label}
        ):
            index = (
                f"CREATE INDEX `governance_{label}` IF NOT EXISTS FOR (n:`{identifier(label)}`) ON (n.uid)"
            )
            self._bolt.write(partial(_run, index))
        total = sum(len(step.rows) for step in steps)
        messages = list(_messages(steps, skip=bookmark.done))
        finished = replace(bookmark, position=bookmark.target, done=0)

        def write(batch: list[Step], done: int, transaction: neo4j.Transaction) -> int:
            _hold_bookmark(bookmark.position, done, transaction)
            for message in batch:
                progress("Writing to the graph", done, total)
                for query, parameters in statements(message):
                    _run(query, transaction, **parameters)
                done += len(message.rows)
            _write_bookmark(finished if done == total else replace(bookmark, done=done), transaction)
            return done

        done = bookmark.done
        for batch in [messages] if total <= TRANSACTION_CAP else ([message] for message in messages):
            done = self._bolt.write(partial(write, batch, done))
        progress("Writing to the graph", total, total)
        return finished


def refuse_name_clashes(journal: Journal, changes: pl.DataFrame) -> None:
    """The local server cannot give one name to a label and an edge type, even after one is deleted."""
    names = changes.select("label", node=IS_NODE).unique()
    earlier = journal.changes().filter(pl.col("label").is_in(names["label"].implode()))
    clashes = pl.concat([names.lazy(), earlier.select("label", node=IS_NODE)]).unique()
    for name in clashes.filter(pl.col("label").is_duplicated()).collect()["label"]:
        raise GovernanceError(f"`{name}` cannot be both a label and an edge type. Rename one of them.")
    if BOOKMARK_LABEL in changes["label"]:
        raise GovernanceError(f"The name `{BOOKMARK_LABEL}` is reserved. Choose another.")


def _messages(steps: list[Step], skip: int) -> Iterator[Step]:
    for step in steps:
        rows, skip = step.rows.slice(min(skip, len(step.rows))), max(0, skip - len(step.rows))
        size = pl.sum_horizontal(pl.col("uid", "target", "key", "properties").str.len_bytes()).cast(pl.Int64)
        part = pl.max_horizontal(size, _MESSAGE_BYTES // _MESSAGE_ROWS).cum_sum() // _MESSAGE_BYTES
        for _, message in rows.group_by(part.alias("part"), maintain_order=True):
            yield replace(step, rows=message)


def _run(query: str, transaction: neo4j.Transaction, **parameters: Any) -> list[dict[str, Any]]:
    return transaction.run(query, parameters).data()


def _read_bookmark(transaction: neo4j.Transaction) -> Bookmark | None:
    fields = ", ".join(f"b.{name} AS {name}" for name in Bookmark.__dataclass_fields__)
    rows = _run(f"MATCH (b:{BOOKMARK_LABEL}) RETURN {fields}", transaction)
    return Bookmark(**rows[0]) if rows else None


def _hold_bookmark(position: int, done: int, transaction: neo4j.Transaction) -> None:
    """Writing to it first keeps out any other transaction, so nothing is applied twice or passed over."""
    _run(f"MATCH (b:{BOOKMARK_LABEL}) SET b.held = true", transaction)
    found = _read_bookmark(transaction)
    if not found or (found.position, found.done) != (position, done):
        raise _Moved("The graph changed while it was being written. Run the command again.")


def _write_bookmark(bookmark: Bookmark, transaction: neo4j.Transaction) -> None:
    node = f"(b:{BOOKMARK_LABEL} {{uid: 'journal', name: 'journal'}})"
    _run(f"MERGE {node} SET b += $bookmark REMOVE b.held", transaction, bookmark=asdict(bookmark))
