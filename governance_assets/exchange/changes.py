"""The file of changes that `export` writes and `import` reads."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from governance_assets.errors import GovernanceError
from governance_assets.exchange.elements import Element, elements_of, row_of, sorted_out
from governance_assets.graph.change_set import ChangeSet
from governance_assets.graph.facts import FACTS, IDENTITY, canonical
from governance_assets.graph.journal import Journal
from governance_assets.home import Home
from governance_assets.ingest.files.text import TextFile

FORMAT, VERSION = "governance-changes", 1


class Header(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    home: str = Field(pattern=r"^[0-9a-f]{32}$")
    since: int = Field(ge=0)
    next: int = Field(ge=0)


class _Written(BaseModel):
    position: int
    id: str = Field(min_length=1)
    time: AwareDatetime
    origin: str = Field(pattern=r"^\w+:")
    actor: str
    reason: str
    provenance: dict[str, str]
    size: int
    nodes: list[Element]
    edges: list[Element]


@dataclass(frozen=True)
class Export:
    header: Header
    change_sets: list[tuple[ChangeSet, pl.DataFrame]]


def header_for(home: Home, since: int) -> Header:
    if not home.exists:
        raise GovernanceError(
            f"There is no home at {home.path}. Set GOVERNANCE_HOME, or `governance ingest`."
        )
    if since > (end := Journal(home).position):
        raise GovernanceError(
            f"--since {since}: the journal ends at {end}. Give the `next` of this home's last export, or 0."
        )
    return Header(home=home.identity(), since=since, next=end)


def _change_sets(journal: Journal, header: Header) -> Iterator[str]:
    for position in range(header.since + 1, header.next + 1):
        elements = list(elements_of(journal.changes(position - 1, position).collect()))
        said = asdict(journal.change_set(position)) | {"size": len(elements)}
        yield json.dumps({"version": VERSION, **said, **sorted_out(elements)})


def as_lines(home: Home, header: Header) -> Iterator[str]:
    yield f"{header.model_dump_json()}\n"
    yield from (f"{text}\n" for text in _change_sets(Journal(home), header))


def as_one_value(home: Home, header: Header) -> Iterator[str]:
    yield header.model_dump_json().removesuffix("}") + ',"change_sets":['
    yield from ("," * bool(n) + f"\n{text}" for n, text in enumerate(_change_sets(Journal(home), header)))
    yield "\n]}\n"


def read_export(path: Path, encoding: str | None = None) -> Export:
    """Checks the whole file, so that a damaged one imports nothing."""
    file, place = TextFile(path, encoding), "line 1"
    try:
        values = _values(file)
        place, first = next(values, (place, None))
        header, change_sets = _header(first, path), list[tuple[ChangeSet, pl.DataFrame]]()
        for place, value in values:  # noqa: B007 (the message below names it)
            change_sets.append(_change_set(value, header.since + len(change_sets) + 1))
        if (last := header.since + len(change_sets)) != header.next:
            raise ValueError(f"the file ends at position {last}, and should end at {header.next}")
        file.log_notes()
        return Export(header, change_sets)
    except json.JSONDecodeError as error:
        place, problem = f"line {error.lineno}", "this is not whole JSON"
    except ValidationError as error:
        problem = f"`{'.'.join(map(str, error.errors()[0]['loc'])) or 'it'}` is missing or malformed"
    except (ValueError, OverflowError, RecursionError) as error:
        problem = str(error).removesuffix(".")
    raise GovernanceError(f"{path}, {place}: {problem}. Nothing was imported. Export or copy the file again.")


def _values(file: TextFile) -> Iterator[tuple[str, Any]]:
    """The header and then each change set, from either form."""
    # One line holds a whole change set, which for a large log is far above the usual limit.
    lines: Iterator[tuple[int, str]] = (
        (number, line) for number, line in enumerate(file.lines(2**40), 1) if line.strip()
    )
    number, line = next(lines, (1, "null"))
    try:
        first = json.loads(line)
    except json.JSONDecodeError:
        first = json.loads(file.read())
        lines = iter(())
    yield f"line {number}", first
    if isinstance(listed := first.get("change_sets"), list):
        yield from ((f"change set {count}", value) for count, value in enumerate(listed, 1))
    for number, line in lines:
        try:
            yield f"line {number}", json.loads(line)
        except json.JSONDecodeError as error:
            error.lineno = number
            raise


def _header(value: Any, path: Path) -> Header:
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise GovernanceError(
            f"{path}, line 1: this is not what `governance export` writes. Load other files, such as Atlas "
            "entities or OpenLineage events, with `governance ingest`."
        )
    if value.get("version") != VERSION:
        raise GovernanceError(
            f"{path}, line 1: this version reads only `version` {VERSION}. Upgrade governance-assets."
        )
    return Header.model_validate(value)


def _change_set(value: Any, position: int) -> tuple[ChangeSet, pl.DataFrame]:
    if isinstance(value, dict) and value.get("format") == FORMAT:
        raise ValueError("a second export begins here, and each needs a file of its own")
    written = _Written.model_validate(value)
    if written.position != position:
        raise ValueError(f"position {position} is missing or out of order")
    try:
        rows = [row_of(element) for element in (*written.nodes, *written.edges)]
    except GovernanceError as error:
        raise ValueError(error) from None
    said: dict[str, Any] = written.model_dump(exclude={"nodes", "edges"}) | {
        "time": written.time.astimezone(UTC).isoformat()
    }
    canonical([said, rows]).encode()  # JSON can hold half of a character, which Parquet cannot.
    changes = pl.DataFrame(rows, FACTS, orient="row").unique(IDENTITY, maintain_order=True)
    if len(changes) != written.size:
        raise ValueError(f"the change set holds {len(changes)} elements, and should hold {written.size}")
    return ChangeSet(**said), changes
