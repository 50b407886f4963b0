"""Caches the results of name resolution, each under a hash of all that it depends on.

It only saves time. If it is lost, or the code that made it has changed, everything is resolved again.
"""

import json
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import FACTS, digest
from governance_assets.ingest.store.source_store import CACHE_FILE, Manifest, Store

_ENTRIES = pl.Schema({"inputs": pl.String(), **FACTS})


class ResolutionCache:
    def __init__(self, store: Store, manifest: Manifest) -> None:
        self._store, self._manifest = store, manifest
        self._old = pl.DataFrame(schema=_ENTRIES)
        self._used: list[pl.DataFrame] = []
        with suppress(GovernanceError):
            self._old = store.scan(filter(None, [manifest.cache]), _ENTRIES).collect()

    def one(self, inputs: Sequence[object], work: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        key = _key(inputs)
        if (facts := self._old.filter(inputs=key)).is_empty():
            facts = work().select(pl.lit(key).alias("inputs"), *FACTS)
        self._used.append(facts)
        return facts.drop("inputs")

    def value(self, inputs: Sequence[object], work: Callable[[], Any]) -> Any:
        """Anything that JSON can hold, but None."""
        known = self.get(inputs)
        self.put(inputs, value := work() if known is None else known)
        return value

    def get(self, inputs: Sequence[object]) -> Any:
        texts = self._old.filter(inputs=_key(inputs))["properties"]
        return json.loads(texts[0]) if len(texts) else None

    def put(self, inputs: Sequence[object], value: Any) -> None:
        self._used.append(
            pl.DataFrame([(_key(inputs), "", "", "", "", json.dumps(value))], _ENTRIES, orient="row")
        )

    def many(
        self, inputs: Sequence[Sequence[object] | None], work: Callable[[list[int]], Iterable[pl.DataFrame]]
    ) -> pl.DataFrame:
        """The facts of each in turn.

        `work` is given the indexes of those that are new or have no inputs, and gives facts with `index`.
        """
        hashes = [_key(one) if one else uuid.uuid4().hex for one in inputs]
        keys = pl.DataFrame({"inputs": pl.Series(hashes, dtype=pl.String)})
        unknown = keys.with_row_index().join(self._old, "inputs", "anti", maintain_order="left")
        new = (
            part.select(keys["inputs"].gather(part["index"]), *FACTS)
            for part in work(unknown["index"].to_list())
        )
        known = pl.concat([self._old, *new], rechunk=True)
        self._used.append(keys.join(known, "inputs", maintain_order="left_right"))
        return self._used[-1].drop("inputs")

    def save(self) -> None:
        """Only what was used stays, so nothing outlives its source. Commit the manifest after it."""
        self._manifest.cache = self._store.write(CACHE_FILE, pl.concat([self._old.clear(), *self._used]))


def _key(inputs: Sequence[object]) -> str:
    return digest(_code_version(), *inputs)


@cache
def _code_version() -> str:
    package, version = Path(__file__).parents[2], blake2b(digest_size=8)
    for path in sorted(
        path
        for part in ("ingest/store", "ingest/resolution", "sql", "graph")
        for path in (package / part).rglob("*.py")
    ):
        version.update(path.read_bytes())
    return version.hexdigest()
