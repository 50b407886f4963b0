"""The `persist` part of a spec."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from governance_assets.catalog.recommend.recommendation import ABOUT, LABEL, RECOMMENDS
from governance_assets.config import ONE_OR_MANY, ConfigModel, Names, fail_at
from governance_assets.exchange.notifications import is_address
from governance_assets.exchange.write_back.targets import WriteBack
from governance_assets.graph.facts import identifier
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS, EXTERNAL
from governance_assets.graph.watermark import WATERMARK_LABEL

Identifier = Annotated[str, AfterValidator(identifier)]


def _named_after_columns(value: Any) -> Any:
    columns = [value] if isinstance(value, str) else value
    if isinstance(columns, list) and all(isinstance(column, str) for column in columns):
        return {column: column for column in columns}
    return value


def _not_reserved(properties: dict[str, str]) -> dict[str, str]:
    for name in {"uid", "managed_by"} & properties.keys():
        raise ValueError(f"the property `{name}` is set by the graph. Choose another name.")
    return properties


Properties = Annotated[
    dict[Identifier, str], BeforeValidator(_named_after_columns), AfterValidator(_not_reserved)
]


class End(ConfigModel):
    """One end of an edge, given by `uid` or by `key`. A list column gives an edge for each item."""

    label: Identifier | None = None
    """The node's label. With `uid` it may be left out, and then any node fits."""
    uid: str | None = None
    """The column that holds the node's uid."""
    key: str | None = None
    """The column that holds the node's key: as in `nodes`, or the name of a table, term or person."""
    match: Identifier | None = None
    """For a node of [your own graph](neo4j.md#specs-on-your-own-graph): its property that equals `key`."""

    @model_validator(mode="after")
    def _is_identified(self) -> Self:
        if (self.uid is None) == (self.key is None):
            fail_at((), "give either `uid` or `key`: the column that says which node is meant.")
        if self.key and not self.label:
            fail_at("key", "needs a `label`.")
        if self.match and not self.key:
            fail_at("match", "needs `key`, the column that holds the values to match.")
        return self

    @property
    def column(self) -> str:
        return self.uid or self.key or ""


class Node(ConfigModel):
    """One node for each distinct value of `key`."""

    label: Identifier
    """The nodes' label."""
    key: str
    """The column that tells the nodes apart. A model's `cluster` gets ids that last from day to day."""
    name: str | None = None
    """The column that names them: by default `<key>_name` if there is one, else the key."""
    properties: Properties = Field(default_factory=dict)
    """`{ property = column }`, or a list of columns. Rows of one node must agree on them."""
    table: str = "result"
    """The table to read: of any phase, or a named query."""

    @model_validator(mode="after")
    def _label_is_free(self) -> Self:
        if self.label in {*CORE_EDGE_TYPES, WATERMARK_LABEL, EXTERNAL}:
            fail_at("label", f"`{self.label}` cannot be a label. Choose another.")
        for core in CORE_LABELS:
            if core != self.label and core.lower() == self.label.lower():
                fail_at("label", f"differs from the label `{core}` only in letter case. Write `{core}`.")
        return self


class Edge(ConfigModel):
    """One edge for each distinct pair of ends."""

    type: Identifier
    """The edges' type."""
    source: End = Field(alias="from")
    """Where the edge starts."""
    target: End = Field(alias="to")
    """Where it ends."""
    properties: Properties = Field(default_factory=dict)
    """`{ property = column }`, or a list of columns. Rows of one edge must agree on them."""
    key: Properties = Field(default_factory=dict)
    """Properties that tell apart several edges between the same two nodes."""
    table: str = "result"
    """The table to read."""

    @model_validator(mode="after")
    def _type_is_free(self) -> Self:
        if self.type in {*CORE_LABELS, WATERMARK_LABEL}:
            fail_at("type", f"`{self.type}` is a label, so it cannot be an edge type. Choose another.")
        return self


class Annotation(End):
    """Properties on nodes that exist already. They never overrule what a source or a person set."""

    properties: Properties = Field(min_length=1)
    """`{ property = column }`, or a list of columns."""
    table: str = "result"
    """The table to read."""


class Graph(ConfigModel):
    """What enters the graph. It replaces the spec's earlier results, in one transaction."""

    nodes: list[Node] = Field(default_factory=list)
    """Nodes to create."""
    edges: list[Edge] = Field(default_factory=list)
    """Edges between any nodes. One whose end does not exist is left out, and counted."""
    properties: list[Annotation] = Field(default_factory=list)
    """Properties to set on existing nodes."""
    capped: bool = True
    """Whether over 100,000 results are refused. Without the cap, a large change is visible part-way."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for place, edge in enumerate(self.edges):
            if edge.type in (node.label for node in self.nodes):
                fail_at(("edges", place, "type"), f"`{edge.type}` is also a label. Rename one of them.")
        return self

    @property
    def ends(self) -> list[End]:
        return [*(end for edge in self.edges for end in (edge.source, edge.target)), *self.properties]

    @property
    def names(self) -> set[str]:
        """The labels and edge types that it creates."""
        return {node.label for node in self.nodes} | {edge.type for edge in self.edges}


class Link(ConfigModel):
    """The edge that `governance accept` makes between the subject and the object."""

    type: Identifier
    """The edge's type."""
    source: Literal["subject", "object"] = Field("subject", alias="from")
    """Where it starts."""

    @model_validator(mode="after")
    def _type_is_free(self) -> Self:
        if self.type in {*CORE_LABELS, WATERMARK_LABEL, LABEL, ABOUT, RECOMMENDS}:
            fail_at("type", f"`{self.type}` is taken, so it cannot be this edge's type. Choose another.")
        return self


class Recommendations(ConfigModel):
    """Makes a recommendation of each row of `result`, for `governance recommend`.

    Its columns are `subject` (a uid), `object` (a uid, if there is one), `score` (from 0 to 1) and
    `evidence` (a sentence, or a list of them).
    """

    kind: Identifier
    """What they recommend. It is part of each id."""
    link: Link | None = None
    """What accepting one does. Without it, only the decision is recorded."""
    min_score: float = Field(0, ge=0, le=1)
    """Weaker ones are left out."""
    per_subject: int = Field(3, ge=1)
    """How many to keep for each subject, best first."""
    most: int = Field(30_000, ge=1, le=33_000)
    """How many to keep in all, best first. Each is a node and up to two edges."""
    expect_none: bool = False
    """Adds the check `none_open`, which warns while one has no decision, or a row has a `problem`."""


class Files(ConfigModel):
    """Writes every table, `model.json` and any `spark_model/` to `<path>/<spec>/<day>/`."""

    path: str | None = None
    """A folder, relative to the spec. By default, `exports` in the home."""
    format: Annotated[list[Literal["parquet", "csv", "json"]], ONE_OR_MANY] = Field(["parquet"], min_length=1)
    """One format or several. In CSV, a list or a vector is written as JSON."""
    tables: Annotated[list[str], ONE_OR_MANY] | None = None
    """Only these tables."""


class Notify(ConfigModel):
    """Sends a [digest](write-back.md#notifications) of what is new since the last one."""

    urls: Names = Field(repr=False)
    """Apprise's addresses. Take them from the environment, as in `${SLACK_URL}`."""
    kinds: Names = Field(default_factory=list)
    """Open recommendations of these kinds. By default the spec's own, or else the rows of `result`."""
    min_score: float = Field(0, ge=0, le=1)
    """Weaker recommendations are left out."""
    title: str | None = None
    """By default, the spec's name."""
    most: int = Field(20, ge=1)
    """How many to list. The others are counted."""

    @model_validator(mode="after")
    def _addresses_are_known(self) -> Self:
        for place, url in enumerate(self.urls):
            if not is_address(url):
                fail_at(
                    ("urls", place),
                    "Apprise does not know this address. Write it like `slack://A/B/C`, "
                    "`mailtos://USER:PASSWORD@HOST`, or `jsons://HOST/PATH` for a webhook.",
                )
        return self


class Persist(ConfigModel):
    """Where the results go. With no key they stay in the home, for other specs and for SQL."""

    graph: Graph = Graph()
    """Nodes, edges and properties. Only the newest partition enters the graph."""
    files: Files | None = None
    """The model and the tables, for every partition."""
    recommendations: Recommendations | None = None
    """Recommendations for stewards. The newest partition's enter the graph, and all serve `--as-of`."""
    write_back: WriteBack = WriteBack()
    """Decisions and inherited metadata, into dbt, a warehouse or another catalogue."""
    notify: Notify | None = None
    """A digest for chat, e-mail or a webhook."""
    max_loss: float | None = Field(None, ge=0, le=1)
    """A result that is smaller than the last by more than this share is not persisted."""

    @property
    def names(self) -> set[str]:
        """The labels and edge types that it creates."""
        return self.graph.names | ({LABEL, ABOUT, RECOMMENDS} if self.recommendations else set())
