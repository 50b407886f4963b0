"""The sources in a home: immutable Parquet files, and one manifest that says which of them count."""

import uuid
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from governance_assets.errors import GovernanceError
from governance_assets.graph.checksums import verify, write_checked
from governance_assets.graph.facts import FACTS
from governance_assets.home import Home, replacing
from governance_assets.ingest.store.appended import Prefix
from governance_assets.ingest.store.query_comments import ATTRIBUTION
from governance_assets.sql.ir import VERSION as IR_VERSION

# Facts with their names as written. `record` is the hash of the row or statement that asserted them.
RECORDS = pl.Schema({"record": pl.String(), "at": pl.Datetime("us", "UTC"), **FACTS})
# A statement is one spelling of a query, without literals. `parsed` is what `sql.parse` made of it, and
# `named` the tables in that, which can be read much sooner.
STATEMENTS = pl.Schema(
    dict.fromkeys(("statement", "fingerprint", "dialect", "text", "parsed", "named"), pl.String)
)
EXECUTIONS = pl.Schema(
    {
        "execution": pl.Binary(),
        "statement": pl.String(),
        "day": pl.Date(),
        "time": pl.Datetime("us", "UTC"),
        "line": pl.Int64(),
        "user": pl.String(),
        "role": pl.String(),
        "session": pl.String(),
        "database": pl.String(),
        "schema": pl.String(),
        "failed": pl.Boolean(),
        # Most logs leave these empty, and files of home format 1 lack them. See `connector_output.py`.
        "counter": pl.String(),
        "runs": pl.Int64(),
        "exported": pl.Datetime("us", "UTC"),
        "reconstructed": pl.Boolean(),
        "query_id": pl.String(),
        **ATTRIBUTION,
    }
)
# `content` is a lineage event as JSON, and `event` its hash. The rest is drawn from it: see `events.py`.
EVENTS = pl.Schema(
    {
        **dict.fromkeys(("event", "content", "run", "parent"), pl.String()),
        "at": pl.Datetime("us", "UTC"),
        "state": pl.UInt8(),
        "shape": pl.UInt64(),
    }
)
REJECTS = pl.Schema({"path": pl.String(), "line": pl.Int64(), "reason": pl.String()})
# Home format 1 has its own spelling of these names, as it has of the manifest's keys that have an alias.
USER_KEY, OCCURRENCES_FILE, CACHE_FILE = "witness", "sightings", "memo"
# Who compared a column with a literal. `USER_KEY` is a person, or a query's fingerprint where the log has
# no users. See `literals.py`.
OCCURRENCES = pl.Schema(
    {
        **dict.fromkeys(("dialect", "database", "schema", "tables", "column", "operator"), pl.String()),
        USER_KEY: pl.String(),
        "is_person": pl.Boolean(),
        "hash": pl.Binary(),
    }
)
VALUES = pl.Schema({"hash": pl.Binary(), "value": pl.String()})
_MOST_FILES = 64


class Load(BaseModel):
    """The last time that one file or URL was read."""

    kind: str
    at: datetime
    read: int
    loaded: int
    duplicates: int
    rejected: int
    skipped: int
    rejects: str | None = None
    stamp: str = ""
    """Tells whether the file has changed since, so that a recurring source can pass over it."""
    offsets: dict[int, int] = {}
    """The next message of each partition of a topic. The counts then cover all that came before."""
    watermarks: dict[str, datetime] = {}
    """Where the next load of a warehouse's history resumes."""
    prefix: Prefix | None = None
    """Of a long log. While the file begins with it, only the rows after it are parsed."""


class Source(BaseModel):
    loads: dict[str, Load] = {}
    """By absolute path, or by URL without its password."""
    snapshots: dict[str, str] = {}
    """The records of each kind that the next load replaces."""
    events: list[str] = []
    """Records that only add."""
    lineage: list[str] = []
    """Lineage events, which only add as well."""
    executions: list[str] = []
    statements: list[str] = []
    occurrences: list[str] = Field(default=[], alias="sightings")
    """Who compared which column with which literal."""
    first_day: date | None = None
    sample: bool = False
    named: bool = False
    """Whether the user chose the name. Otherwise the source is one file, and is named after it."""

    @property
    def records(self) -> list[str]:
        return [*self.events, *(self.snapshots[kind] for kind in sorted(self.snapshots))]

    @property
    def files(self) -> list[str]:
        rejects = [load.rejects for load in self.loads.values() if load.rejects]
        return [*self.records, *self.lineage, *self.executions, *self.statements, *self.occurrences, *rejects]


class Manifest(BaseModel):
    sources: dict[str, Source] = {}
    resolved_at: int | None = Field(default=0, alias="linked_at")
    """A journal position that reflects these sources, or None while name resolution is pending."""
    literals: list[str] = []
    """The values that have enough distinct users among all sources."""
    literal_key: str = ""
    """Keys the hashes of values, so that they differ from home to home."""
    cache: str | None = Field(default=None, alias="memo")
    """The results of the last name resolution. See `resolution/cache.py`."""
    parser: int = 1
    """The version of the IR in which statements are stored. See `reparse.py`."""
    people_edits: str = ""
    """A hash of the stewards' edits of people, as name resolution last saw them."""
    logins: dict[str, str] = {}
    """The person of each merged login then, in lower case."""
    erased: list[str] = []
    """A hash for each person who is kept out. See `suppression.py`."""

    @property
    def is_outdated(self) -> bool:
        return self.parser < IR_VERSION

    @property
    def first_day(self) -> date | None:
        return min((source.first_day for source in self.sources.values() if source.first_day), default=None)


class Store:
    """Change it only under the writer's lock."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._folder = home.folder("sources")
        self._manifest = self._folder / "manifest.json"

    def manifest(self) -> Manifest:
        try:
            return Manifest.model_validate_json(self._manifest.read_bytes())
        except FileNotFoundError:
            return Manifest(parser=IR_VERSION)
        except ValidationError:
            raise GovernanceError(
                f"{self._manifest} is damaged. Restore it from a copy of the home."
            ) from None

    def commit(self, manifest: Manifest) -> None:
        """Makes the files that the manifest names count, all at once, and removes the others."""
        with replacing(self._manifest) as draft:
            draft.write_text(manifest.model_dump_json(indent=1, by_alias=True), encoding="utf-8")
        kept = {file for source in manifest.sources.values() for file in source.files}
        kept.update(manifest.literals, filter(None, [manifest.cache]))
        for file in self._folder.iterdir():
            if file.name not in kept and file != self._manifest:
                with suppress(FileNotFoundError):
                    file.unlink()

    def write(self, content: str, table: pl.DataFrame | pl.LazyFrame) -> str:
        name = f"{content}-{uuid.uuid4().hex[:12]}.parquet"
        with replacing(self._folder / name) as draft:
            write_checked(draft, table)
        return name

    def append(self, files: list[str], content: str, table: pl.DataFrame | pl.LazyFrame) -> None:
        """Adds a file to a list. A stream brings a few rows at a time, so a long list becomes one file."""
        if len(files) >= _MOST_FILES:
            table = pl.concat([self.scan(files, table.collect_schema()), table.lazy()])
            files.clear()
        files.append(self.write(content, table))

    def scan(self, files: Iterable[str], schema: pl.Schema) -> pl.LazyFrame:
        paths = [_checked(self._folder / file) for file in files]
        if not paths:
            return pl.LazyFrame(schema=schema)
        return pl.scan_parquet(paths, schema=schema, glob=False, missing_columns="insert")

    def executions(self, sources: Iterable[Source]) -> pl.LazyFrame:
        return self.scan((file for source in sources for file in source.executions), EXECUTIONS)

    def lineage(self, sources: Iterable[Source]) -> pl.LazyFrame:
        return self.scan((file for source in sources for file in source.lineage), EVENTS)

    def statements(self, sources: Iterable[Source]) -> pl.LazyFrame:
        files = (file for source in sources for file in source.statements)
        return self.scan(files, STATEMENTS).sort("parsed").unique("statement", keep="first")


@lru_cache(maxsize=65536)
def _checked(path: Path) -> Path:
    try:
        verify(path)
    except (OSError, ValueError):
        raise GovernanceError(
            f"{path} is missing or damaged. Restore it from a copy of the home, or `governance forget` "
            "the source that sources/manifest.json lists it under, and ingest that again."
        ) from None
    return path
