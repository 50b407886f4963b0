"""Spreads pure work on many statements over this machine's cores."""

import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from functools import lru_cache
from typing import Any, TypeVar

from governance_assets.errors import GovernanceError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
VARIABLE = "GOVERNANCE_WORKERS"
LEAST_ITEMS = 3000
"""For fewer, starting the workers takes longer than the work."""
CHUNK = 500
_IDLE_SECONDS = 20


def in_chunks(
    work: Callable[[Shared, Sequence[Item]], Result], shared: Shared, items: Sequence[Item]
) -> Iterator[Result]:
    """The result for each chunk of the items, in order. `work` must change nothing."""
    chunks = (items[start : start + CHUNK] for start in range(0, len(items), CHUNK))
    if len(items) < LEAST_ITEMS or (count := _count()) == 1 or not (pool := _pool(count)):
        yield from (work(shared, chunk) for chunk in chunks)
        return
    packed, waiting = pickle.dumps(shared), deque[Future[Result]]()
    try:
        for chunk in chunks:
            waiting.append(pool.submit(_on_chunk, work, packed, chunk))
            if len(waiting) > 2 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenExecutor:
        raise GovernanceError(
            f"A worker process was ended, perhaps for lack of memory. Repeat the command with {VARIABLE}=1."
        ) from None


def _pool(count: int) -> Executor | None:
    """None where there is no room for their semaphores, as in a container whose /dev/shm is full."""
    # Unlike multiprocessing's, these do not run the calling program again, nor fork Polars' threads.
    from joblib.externals.loky import get_reusable_executor

    try:
        pool: Executor = get_reusable_executor(
            count, timeout=_IDLE_SECONDS, initializer=_end_with, initargs=(os.getpid(),)
        )
    except OSError:
        return None
    return pool


def _count() -> int:
    if not (chosen := os.environ.get(VARIABLE, "").strip()):
        from joblib import cpu_count

        return int(cpu_count())
    if not chosen.isdecimal() or not int(chosen):
        raise GovernanceError(f"{VARIABLE} is `{chosen}`. Set it to a number of processes, such as 2.")
    return int(chosen)


def _on_chunk(work: Callable[[Any, Sequence[Any]], Result], packed: bytes, chunk: Sequence[Any]) -> Result:
    return work(_unpacked(packed), chunk)


_unpacked = lru_cache(maxsize=1)(pickle.loads)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
