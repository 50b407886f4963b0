"""The lineage of a spec's run: what it read and wrote. It is stored with the run, not in the journal."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from governance_assets.catalog.lineage.executions import SpecRecord
from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import login_name
from governance_assets.graph.facts import ANNOTATION, node_uid
from governance_assets.home import Home
from governance_assets.pipeline.dependencies import names_used
from governance_assets.pipeline.retrieve.config import files_of
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile
from governance_assets.pipeline.tables import Tables


def read_by(file: SpecFile[Spec]) -> list[str]:
    used = (name for keys, name in names_used(file.spec) if keys[0] != "persist")
    return sorted({*(f"graph:{name}" for name in used), *_outside_the_graph(file)})


def record_of(
    file: SpecFile[Spec], reads: list[str], facts: pl.DataFrame, files: Iterable[Path]
) -> dict[str, Any]:
    """`facts` are those that are now in the graph, whether or not this run changed them."""
    annotates = pl.col("key") == ANNOTATION
    annotations = facts.filter(annotates).select("label", "properties").unique().iter_rows()
    names = {f"{label}.{key}" for label, text in annotations for key in json.loads(text)}
    names |= set(facts.filter(~annotates)["label"].unique())
    writes = [*(f"graph:{name}" for name in names), *(_file(file, path.resolve()) for path in files)]
    return {
        "at": datetime.now(UTC).isoformat(),
        "user": login_name(),
        "reads": reads,
        "writes": sorted(writes),
    }


def spec_records(home: Home, warn: Callable[[str], None]) -> Iterator[SpecRecord]:
    """A spec whose tables cannot be opened is left out, so that it hides no other lineage."""
    tables = Tables(home)
    for spec in tables.specs():
        try:
            notes = tables.notes(spec, "persist")
        except GovernanceError as error:
            warn(f"The runs of `{spec}` are left out. {error}")
            continue
        for day, note in notes.items():
            if record := note.get("record"):
                at, metrics = datetime.fromisoformat(record["at"]), {"written": note["written"]}
                reads, writes = record["reads"], record["writes"]
                yield SpecRecord(
                    spec, note["run"], note["version"], str(day), at, record["user"], reads, writes, metrics
                )


def _outside_the_graph(file: SpecFile[Spec]) -> Iterator[str]:
    for query in file.spec.retrieve.queries.values():
        if query.spec:
            yield f"spec:{query.spec}"
        elif query.http:
            # The rest of an address may hold a password or a key.
            url = urlsplit(file.document.redact(query.http.url))
            yield _file(
                file, url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="").geturl()
            )
        elif query.file:
            with suppress(GovernanceError):
                yield from [_file(file, path.resolve()) for path in files_of(query.file, file.folder)]


def _file(file: SpecFile[Spec], place: Path | str) -> str:
    return node_uid("File", file.document.redact(str(place)))
