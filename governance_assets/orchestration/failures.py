"""Turns a `GovernanceError` into a Dagster failure without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from governance_assets.errors import GovernanceError, naming_a_full_disk


@contextmanager
def as_failure() -> Iterator[None]:
    try:
        with naming_a_full_disk("the home"):
            yield
    except GovernanceError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
