"""Reads and parses one file with no home at hand, so that another machine can do it."""

import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.writer import no_progress
from governance_assets.ingest import workers
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.registry import read
from governance_assets.ingest.store.executions import ParsedLog, Statements, prepare_executions
from governance_assets.ingest.store.source_store import STATEMENTS

FileParser = Callable[[Sequence[Path], Options], Mapping[Path, Path]]
"""Has `parse_to` run on each file, and says where each result is."""


def parse_to(file: str, options: str, target: str) -> None:
    """Each call has one core of a cluster. A mistake in the file is its result."""
    os.environ[workers.VARIABLE] = "1"
    statements = Statements(pl.LazyFrame(schema=STATEMENTS))
    result: ParsedLog | GovernanceError
    try:
        output = read(Path(file), Options.model_validate_json(options))
        executions, literals = prepare_executions(output, statements, no_progress)
        output.executions = ()
        result = ParsedLog(output, executions, literals, statements.known)
    except GovernanceError as error:
        result = error
    Path(target).write_bytes(pickle.dumps(result))


def parsed_from(target: Path) -> ParsedLog:
    result: ParsedLog | GovernanceError = pickle.loads(target.read_bytes())
    if isinstance(result, GovernanceError):
        raise result
    return result
