"""What a connector hands over: one input's content, with every name still as it was written."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime

import polars as pl

from governance_assets.graph.facts import Facts, identifier
from governance_assets.graph.rules.written_back import without_suffix
from governance_assets.ingest.store.events import Event
from governance_assets.ingest.store.scope import Scope
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import ColumnName, TableName

# One row for each statement that ran. Only `line` and `sql` are required; leave out or null the rest.
EXECUTIONS = pl.Schema(
    {
        "line": pl.Int64(),
        "sql": pl.String(),
        "user": pl.String(),
        "role": pl.String(),
        "time": pl.Datetime("us", "UTC"),
        "id": pl.String(),
        "session": pl.String(),
        "database": pl.String(),
        "schema": pl.String(),
        "failed": pl.Boolean(),
        # The query's tag or labels. Like its comments, it is read by `query_comments.py` and not stored.
        "tag": pl.String(),
        # Whether the text lacks its end.
        "cut": pl.Boolean(),
        # A row with a `counter` gives its running total as `runs`. See `counters.py`.
        "counter": pl.String(),
        "runs": pl.Int64(),
        # Whether the text was made up from a list of what the statement touched. If a log has the real
        # text under the same `query_id`, that one counts.
        "reconstructed": pl.Boolean(),
        "query_id": pl.String(),
    }
)
# The `key` of a node that a record only refers to. Whatever describes the node overrules it.
MENTION = "mention"


@dataclass(frozen=True)
class Reject:
    """A record that did not load. The reason is stored, so it never quotes SQL or a secret."""

    line: int
    reason: str
    file: str = ""
    """Which file of a folder that is read as one input."""


@dataclass(frozen=True)
class RuleCheck:
    """A check whose names can only be judged against the whole graph."""

    line: int
    check: str
    allowed: list[str]


@dataclass(frozen=True)
class Definition:
    """A query that defines a table, such as the body of a view. Its lineage is found by name resolution."""

    table: TableName
    sql: str
    context: Context
    columns: tuple[ColumnName, ...] = ()
    """Names that replace the query's own, by position, as in `CREATE VIEW v (a, b) AS`."""
    is_routine: bool = False
    """True for a procedure, a trigger or a pipeline, whose name `table` is. Its SQL says what it writes."""
    problem: str = ""
    """Why the SQL is not all that runs, such as a template that could not be filled."""
    only_tables: bool = False
    """Whether that problem leaves nothing to go by but the tables that it names."""
    is_one_of_many: bool = False
    """Other queries may fill the same table, so it does not replace them."""
    path: str = ""
    """The file that it is written in, within its project. It is not stored."""


class Record(Facts):
    """What one row, statement or event asserts. Equal records count as duplicates."""

    def __init__(self, at: datetime | None = None) -> None:
        super().__init__()
        self.at = at
        self.definitions: list[Definition] = []
        self.id = ""
        """Tells apart records that are equal in all else."""
        self.removes = False
        """Whether it takes back what the source's earlier records said of these facts."""
        self.part = ""
        """The query that it came from, if a snapshot takes several and one may fail alone."""
        self.line, self.place = 0, ""
        """For a reject: its line, and words that go before its reason."""
        self.check: RuleCheck | None = None

    def names(self) -> Iterator[tuple[str, bool]]:
        """Each label or edge type, and whether it is a label."""
        return ((name, not target) for name, _, target, _ in self._properties)

    def mention(self, label: str, uid: str, name: str) -> str:
        self._assert((identifier(label), uid, "", MENTION), {"name": name})
        return uid

    def table(self, name: TableName, /, **properties: object) -> str:
        """Pass `catalogued=True` and a `kind` when the source is a catalogue that lists the table."""
        return self.node("Table", name.uid, name=str(name), **_as_people_wrote(properties))

    def column(self, name: ColumnName, /, **properties: object) -> str:
        """Pass `position` (from 1) and `type` when the source lists the table's columns."""
        self.edge(name.uid, "PART_OF", name.table.uid)
        return self.node("Column", name.uid, name=name.name, **_as_people_wrote(properties))


def _as_people_wrote(properties: dict[str, object]) -> dict[str, object]:
    """Without the tags, terms and owners that were written back at the end of a comment."""
    if isinstance(text := properties.get("description"), str) and text:
        properties["description"] = without_suffix(text) or None
    return properties


def tag_named(key: str, value: str) -> str | None:
    """`pii=true` is the tag `pii`, `tier=gold` is `tier:gold`, and `pii=false` is none."""
    if value.lower() == "false":
        return None
    return key if value.lower() in ("", "true", key.lower()) else f"{key}:{value}"


def asset_uid(name: str) -> str:
    """Stands for the table or column that a person named, until name resolution finds out which."""
    return "asset:" + ".".join(TableName.parse(name).keys)


@dataclass
class ConnectorOutput:
    """Records read = executions + records + events + rejects.

    `executions` may be a generator that adds to `rejects`, `skipped` and `notes` as it goes.
    """

    kind: str
    snapshot: bool = True
    """Whether `records` replace the source's earlier ones of this kind. Executions only ever add."""
    records: list[Record] = field(default_factory=list)
    executions: Iterable[pl.DataFrame] = ()
    rejects: list[Reject] = field(default_factory=list)
    skipped: int = 0
    """Lines or statements that hold nothing to load, such as a checkpoint message."""
    unchanged: int = 0
    """Rows that an earlier load of the same file holds. They count as duplicates without being parsed."""
    lines_passed: int = 0
    """The first lines of a file, which need not be read since an earlier load holds them."""
    has_ids: bool = False
    """Whether the log has a column of ids, so that rows which are alike are one execution."""
    event_lines: list[int] = field(default_factory=list)
    """Where each event starts, in a file."""
    skip_reasons: Counter[str] = field(default_factory=Counter)
    """How many were skipped for each reason. `skip` keeps both counts."""
    context: Context = field(default_factory=Context)
    """The dialect of the executions, and their database and schema where a row gives none."""
    undated: date | None = None
    """The day of executions that have no time: the file's date."""
    notes: list[str] = field(default_factory=list)
    """What the user should know, such as the dialect that was detected."""
    events: list[Event] = field(default_factory=list)
    """Lineage events. They only ever add, and those of one run may come from different inputs."""
    packed_events: list[pl.DataFrame] = field(default_factory=list)
    """Earlier events of a long file, as they are stored, which takes far less memory."""
    offsets: dict[int, int] = field(default_factory=dict)
    """For a part of a topic: the next message of each partition."""
    exported: datetime | None = None
    """When running totals were read: the file's time."""
    scope: Scope = field(default_factory=Scope)
    """An execution is skipped if all the tables that it names lie outside."""
    watermarks: dict[str, datetime] = field(default_factory=dict)
    """For a warehouse: the latest time that each query of its history has given."""
    unread_parts: list[str] = field(default_factory=list)
    """The parts that failed this time. The source keeps its earlier records of them."""

    def skip(self, reason: str, count: int = 1) -> None:
        """The reason names them in the plural, as in `internal queries`."""
        if count:
            self.skipped += count
            self.skip_reasons[reason] += count
