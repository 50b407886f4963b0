"""What the fuzz tests share. `GOVERNANCE_TESTS_SEEDS=50 pytest -m fuzz` runs each with 50 seeds, not one."""

import os
import signal
from contextlib import contextmanager

import pytest


def fuzz(test):
    """Gives the test a `seed`."""
    seeds = range(int(os.environ.get("GOVERNANCE_TESTS_SEEDS", "1")))
    return pytest.mark.fuzz(pytest.mark.parametrize("seed", seeds)(test))


@contextmanager
def trial(subject, cpu_seconds=30):
    """A failure names its subject. A hang is one, judged by CPU time so that a busy machine passes."""

    def hung(*_):
        pytest.fail(f"still working after {cpu_seconds} s of CPU time")

    before = signal.signal(signal.SIGVTALRM, hung)
    signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
    try:
        yield
    except BaseException as error:
        error.add_note(f"The input was {subject!r}")
        raise
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def damaged(text, chance, pieces):
    """In one to three places, a stretch gives way to a piece. It takes text or bytes."""
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 1, 5, 30, 99]) :]
    return text
