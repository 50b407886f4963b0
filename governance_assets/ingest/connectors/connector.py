"""The base class of connectors, and the input and options that each is given."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from governance_assets.config import ConfigModel, Names, Variant
from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.compression import first_bytes, suffix
from governance_assets.ingest.files.formats import format_of, tables_in
from governance_assets.ingest.files.path_patterns import check_names_a_table
from governance_assets.ingest.files.table import Table
from governance_assets.ingest.files.text import Encoding, NotText, TextFile
from governance_assets.ingest.files.times import timezone_named
from governance_assets.ingest.store.connector_output import ConnectorOutput
from governance_assets.ingest.store.scope import Scope
from governance_assets.sql.catalogue import Context
from governance_assets.sql.dialects import dialect_named

NO, POSSIBLY, PROBABLY, CERTAINLY = 0.0, 0.25, 0.5, 1.0
"""How sure a connector is. Those that go by loose headers or by SQL stay below `CERTAINLY`."""

_HEAD = 1 << 16


class Options(ConfigModel):
    """How to read an input. Whatever is left out is detected."""

    dialect: str | None = None
    """The SQL dialect, such as `postgres` or `tsql`."""
    default_schema: str | None = None
    """The schema of tables that are named without one, where the input does not say."""
    default_database: str | None = None
    """The database of tables that are named without one, where the input does not say."""
    kind: str | None = None
    """The kind of input, such as `query_log` or `glossary`."""
    columns: dict[str, str] = Field(default_factory=dict)
    """The header that holds a field, where it is not a usual one: `{ sql = "Statement body" }`.
    An empty header leaves the field out."""
    encoding: Encoding | None = None
    """The encoding of text files, such as `windows-1251`."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Whether the day or the month comes first in dates such as 03/04/2024."""
    timezone: str | None = None
    """The zone of times that name none, such as `Europe/Paris`. UTC by default."""
    log_prefix: str | None = None
    """PostgreSQL's `log_line_prefix`, for a log in which nothing shows which word is the user."""
    include: Names = Field(default_factory=list)
    """Load only these databases and schemas: patterns such as `sales`, `shop.*` or `*.mart_*`."""
    exclude: Names = Field(default_factory=list)
    """Leave out these databases and schemas, even if they are included. In a folder of SQL, these paths."""
    since: date | None = None
    """The day from which a warehouse's history is first read. By default, 30 days ago."""

    table_pattern: Names = Field(default_factory=list)
    """Makes a folder one of SQL files that each define a table, and says where a path names that table:
    `"{schema}/{table}.sql"`. `*` stands for any text within a name, and `**` for any folders."""
    variables: dict[str, str | bool | int | float | list[str]] = Field(default_factory=dict)
    """Values for the Jinja in such a folder's files."""

    @field_validator("table_pattern")
    @classmethod
    def _sound_patterns(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            check_names_a_table(pattern)
        return patterns

    @field_validator("dialect")
    @classmethod
    def _known_dialect(cls, name: str | None) -> str | None:
        return None if name is None else dialect_named(name)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name:
            timezone_named(name)
        return name

    @property
    def scope(self) -> Scope:
        return Scope(self.include, self.exclude)

    def context(self, dialect: str = "") -> Context:
        """Where statements ran. `dialect` counts only if the user named none."""
        chosen = dialect if self.dialect is None else self.dialect
        return Context(chosen, self.default_database or "", self.default_schema or "")


class Unrecognised(GovernanceError):
    """An input is of no known kind, or not of the kind that was asked for."""


class Input:
    """A file, or a URL given as text. Each look at it is taken once, however many connectors ask."""

    def __init__(
        self,
        location: Path | str,
        encoding: str | None = None,
        watermarks: Mapping[str, datetime] = {},
        lines_passed: int = 0,
    ) -> None:
        self.location, self._encoding = location, encoding
        self.watermarks = watermarks
        """Where the last load of this URL stopped."""
        self.lines_passed = lines_passed
        """How far the last load of this file got, if the file has only grown since."""
        self.url = location if isinstance(location, str) else None
        self.label = str(location) if self.url is None else without_secrets(self.url)
        """What to call the input in messages and in the store."""
        self.problem: GovernanceError | None = None
        """Why `tables` is empty, once it has been asked for."""

    def __repr__(self) -> str:
        return f"Input({self.label!r})"

    @property
    def path(self) -> Path:
        if isinstance(self.location, str):
            raise Unrecognised(f"{self.label}: this kind of input is a file, not a URL. Name a saved file.")
        return self.location

    @cached_property
    def file(self) -> TextFile:
        """Its `lines()` reads text of any size."""
        return TextFile(self.path, self._encoding)

    @property
    def scheme(self) -> str:
        """`postgresql` for `postgresql+psycopg://host/db`, and empty for a file."""
        return re.split(r"[+:]", self.url or "", maxsplit=1)[0].lower()

    @property
    def suffix(self) -> str:
        """`.csv` for `log.CSV.gz`, and empty for a URL."""
        return "" if self.url else suffix(self.path)

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, after unpacking. Empty for a URL."""
        return b"" if self.url else first_bytes(self.path, 64)

    @cached_property
    def format(self) -> str:
        """`json`, `parquet`, `xlsx`, `csv` for all other text, `binary` or `url`."""
        try:
            return "url" if self.url else format_of(self.file)
        except NotText:
            return "binary"

    @cached_property
    def head(self) -> str:
        """The first 65,536 characters, or nothing if the input is not text."""
        return self.file.head(_HEAD) if self.format in ("csv", "json") else ""

    @cached_property
    def text(self) -> str:
        """The whole file."""
        return self.file.read()

    @cached_property
    def tables(self) -> list[Table]:
        """The ways to read the input as a table, the likeliest first."""
        try:
            return tables_in(self.file)
        except GovernanceError as error:
            self.problem = error
            return []


class Connector(Variant):
    """Reads one kind of input. A subclass gives `type` the name of the kind as its default."""

    reads_urls: ClassVar[bool] = False
    """Other connectors are only ever shown files."""

    @abstractmethod
    def recognises(self, source: Input, options: Options) -> float:
        """How sure it is that the input is of this kind, from `NO` to `CERTAINLY`. The highest reads it.

        True and False will do for a format that cannot be mistaken.
        """

    @abstractmethod
    def read(self, source: Input, options: Options) -> ConnectorOutput:
        """`--as` calls this without `recognises`, so raise `Unrecognised` if the input does not fit."""


def without_secrets(url: str) -> str:
    """A URL without its password and its parameters, which may hold tokens."""
    scheme, mark, rest = url.partition("://")
    if not mark:
        return re.sub(r"(?is)\b(password|pwd|token|secret)\b.*", r"\1=***", url)
    main, *parameters = re.split(r"[?;](?=\w+=)", rest, maxsplit=1)
    if main.startswith("/"):
        return f"{scheme}://{main}"
    # People paste passwords unescaped, so `@`, `/` and `?` may all be part of one.
    login, at, place = main.rpartition("@")
    if "@" in "".join(parameters) and (at or re.match(r"[^/]*:(?!\d+(/|$))", place)):
        return f"{scheme}://{re.split('[:@]', main)[0]}@..."
    if not at and re.match(r"[^/:\[]*:(?!\d*([/,;?#]|$))", place):  # The host was left out.
        return f"{scheme}://{place.partition(':')[0]}@..."
    if scheme.lower().startswith("databricks"):  # Its login is a token, wherever that stands.
        login = at = ""
    return f"{scheme}://{login.partition(':')[0]}{at}{re.split('[?;#]', place)[0]}"
