"""Sends steps to the graph server, in transactions that are small enough for it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import neo4j
import polars as pl

from governance_assets.graph.bolt import Bolt, OutOfMemory
from governance_assets.graph.external import lookups, uid_of
from governance_assets.graph.projection import Step
from governance_assets.graph.schema import EXTERNAL
from governance_assets.graph.statements import statements

# Changes up to this size are one transaction, if the server has the memory. Larger ones are visible part-way.
TRANSACTION_CAP = 200_000
# The local server hangs on a message of about 20 MB.
_MESSAGE_BYTES, _MESSAGE_ROWS = 4_000_000, 10_000

Hook = Callable[[neo4j.Transaction, int], None]
"""Called at the start or the end of a transaction, with the number of elements that are then done."""


class Batches:
    def __init__(self, bolt: Bolt) -> None:
        self._bolt, self._most = bolt, TRANSACTION_CAP

    def run(self, query: str, **parameters: Any) -> list[dict[str, Any]]:
        return self._bolt.write(lambda transaction: transaction.run(query, parameters).data())

    def repeat(self, match: str, change: str, **parameters: Any) -> None:
        """Changes a few of the `x` that `match` finds at a time, until it finds none."""
        query = f"{match} WITH DISTINCT x LIMIT $limit {change} RETURN count(*) AS n"
        while True:
            limit = min(self._most, _MESSAGE_ROWS if self._bolt.address else 2000)
            try:
                if not self.run(query, limit=limit, **parameters)[0]["n"]:
                    return
            except OutOfMemory as error:
                self._shrink(limit, error)

    def write(
        self,
        steps: list[Step],
        *,
        done: int = 0,
        merge: bool = False,
        progress: Callable[[int], None] = lambda done: None,
        begin: Hook = lambda transaction, done: None,
        end: Hook = lambda transaction, done: None,
    ) -> None:
        """All but the first `done` elements. With `merge`, a node that is to be created may exist."""

        def send(batch: list[Step], sent: int, transaction: neo4j.Transaction) -> int:
            begin(transaction, sent)
            for message in batch:
                progress(sent)
                for query, parameters in statements(self._located(message, transaction), merge=merge):
                    transaction.run(query, parameters).consume()
                sent += len(message.rows)
            end(transaction, sent)
            return sent

        total = sum(len(step.rows) for step in steps)
        while True:
            messages = list(_messages(steps, done, min(self._most, _MESSAGE_ROWS)))
            for batch in [messages] if total <= self._most else ([message] for message in messages):
                try:
                    done = self._bolt.write(partial(send, batch, done))
                except OutOfMemory as error:
                    self._shrink(sum(len(message.rows) for message in batch), error)
                    break
            else:
                return

    def _shrink(self, refused: int, error: OutOfMemory) -> None:
        if refused <= 1:
            raise error
        self._most = max(refused // 4, 1)

    def _located(self, step: Step, transaction: neo4j.Transaction) -> Step:
        """Other tools' nodes go by their element ids from here on. Those that are gone are passed over."""
        rows = step.rows
        for end, label in (("uid", step.source_label), ("target", step.target_label)):
            if label == EXTERNAL:
                # The local server holds no nodes of other tools.
                queries = lookups(rows[end].unique()) if self._bolt.address else ()
                ids = {uid_of(row): row["id"] for query in queries for row in transaction.run(*query).data()}
                rows = rows.filter(pl.col(end).is_in(list(ids))).with_columns(pl.col(end).replace(ids))
        return replace(step, rows=rows)


def _messages(steps: list[Step], skip: int, most: int) -> Iterator[Step]:
    for step in steps:
        rows, skip = step.rows.slice(min(skip, len(step.rows))), max(0, skip - len(step.rows))
        size = pl.sum_horizontal(pl.col("uid", "target", "key", "properties").str.len_bytes()).cast(pl.Int64)
        part = pl.max_horizontal(size, _MESSAGE_BYTES // most).cum_sum() // _MESSAGE_BYTES
        for _, message in rows.group_by(part.alias("part"), maintain_order=True):
            yield replace(step, rows=message)
