"""Facts: the nodes and edges that an origin asserts, as rows of one frame."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.schema import CORE_LABELS

# A node has an empty `target`. An edge runs from `uid` to `target`, and its `label` is its type.
# `key` holds the properties that tell parallel edges apart, such as the day of an ISSUED edge.
IDENTITY = ("label", "uid", "target", "key")
FACTS = pl.Schema(dict.fromkeys((*IDENTITY, "properties"), pl.String))
IS_NODE = pl.col("target") == ""
# The `key` of a node fact that only adds properties to a node which another origin asserts.
ANNOTATION = "annotation"
# The properties of an edge fact that hides the edge, whoever else asserts it.
DENIED = '{"$denied":true}'

_CASE_MATTERS = frozenset({"File", "Job", "Run"})
_TEXTS = frozenset({str})
_LONGEST_KEY = 1000  # Indexes refuse values of several kilobytes.
IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,127}")


@lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    """Labels, edge types and property names go into Cypher as text, so only plain words pass."""
    if not IDENTIFIER.fullmatch(name):
        raise GovernanceError(
            f"{name!r} cannot name a label, edge type or property: "
            "use letters, digits and underscores, and start with a letter."
        )
    return name


def node_uid(label: str, key: str) -> str:
    """The uid of a node that is known by a key. Tables and columns get theirs from `sql.names`."""
    if label in CORE_LABELS and label not in _CASE_MATTERS:
        key = " ".join(key.split()).lower()
    if len(key) > _LONGEST_KEY:
        key = f"{key[:100]}~{digest(key)}"
    return f"{label.lower()}:{key}"


def digest(*parts: object) -> str:
    """A short hash that never changes between versions, for ids that users store."""
    return blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=8).hexdigest()


def encode(properties: Mapping[str, Any]) -> str:
    """Properties as canonical JSON, in the forms that both graph servers store alike."""
    if not properties:
        return "{}"
    values = {identifier(name): _storable(value) for name, value in properties.items()}
    return canonical({name: value for name, value in values.items() if value is not None})


canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode


def merged(facts: pl.DataFrame) -> pl.DataFrame:
    """One row for each fact. Where rows give the same property, the later row wins."""

    def united(versions: list[str]) -> str:
        return canonical({name: value for text in versions for name, value in json.loads(text).items()})

    if not _may_repeat(facts := facts.select(*FACTS), IDENTITY).any():
        return facts
    facts = last_of_each(facts, list(FACTS))
    if not (is_repeated := facts.select(IDENTITY).is_duplicated()).any():
        return facts
    groups = facts.filter(is_repeated).group_by(IDENTITY).agg("properties")
    properties = pl.Series([united(versions) for versions in groups["properties"].to_list()], dtype=pl.String)
    return pl.concat([facts.filter(~is_repeated), groups.with_columns(properties=properties)])


def last_of_each(rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """In order. Few rows repeat, and their hashes find them in a fifth of the time that their texts take."""
    if not len(doubtful := _may_repeat(rows, columns).arg_true()):
        return rows
    is_last = rows.select(columns)[doubtful].select(pl.struct(columns).is_last_distinct()).to_series()
    return rows.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(doubtful.filter(~is_last).implode()))


def repeated(rows: pl.LazyFrame, value: pl.Expr, times: int = 2) -> pl.Expr:
    """True of the values that occur so often, and of hardly any other. It takes 8 bytes for each row."""
    hashes = rows.select(value.hash()).collect().to_series().sort()
    return value.hash().is_in(hashes.filter(hashes == hashes.shift(times - 1)).unique().implode())


def _may_repeat(rows: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    return rows.select(columns).hash_rows().is_duplicated()


def decode(text: str) -> dict[str, Any]:
    properties: dict[str, Any] = _DECODER.decode(text)
    return properties


def _storable(value: Any) -> Any:
    if type(value) is str or (type(value) is list and _TEXTS.issuperset(map(type, value))):
        return value
    match value:
        case None | bool() | str():
            return value
        case int():
            return value if -(2**63) <= value < 2**63 else str(value)
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case datetime():
            moment = value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
            return {"$time": moment.isoformat()}
        case date():
            return {"$date": value.isoformat()}
        case list() | tuple():
            return _of_one_type([item for item in value if item is not None])
        case Mapping():
            return json.dumps(value, sort_keys=True, default=str, ensure_ascii=False)
    return str(value)


def _of_one_type(items: list[Any]) -> list[Any]:
    """Neo4j stores only flat lists of one type."""
    types = {type(item) for item in items}
    if types == {int, float}:
        return _of_one_type([float(item) for item in items])
    if len(types) > 1 or types & {list, tuple}:
        return [item if isinstance(item, str) else json.dumps(item, default=str) for item in items]
    return [stored for item in items if (stored := _storable(item)) is not None]


def _temporal(value: dict[str, Any]) -> Any:
    if "$date" in value:
        return date.fromisoformat(value["$date"])
    return datetime.fromisoformat(value["$time"]) if "$time" in value else value


_DECODER = json.JSONDecoder(object_hook=_temporal)


class Facts:
    """Collects nodes and edges. Asserting one again adds to its properties; None adds nothing."""

    def __init__(self) -> None:
        self._properties: dict[tuple[str, str, str, str], dict[str, Any]] = {}

    def node(self, label: str, uid: str, /, **properties: Any) -> str:
        self._assert((identifier(label), uid, "", ""), properties)
        return uid

    def named(self, label: str, name: str, /, **properties: Any) -> str:
        """A node whose name is its key, such as a term or a role. Returns its uid."""
        return self.node(label, node_uid(label, name), name=name, **properties)

    def annotation(self, label: str, uid: str, /, **properties: Any) -> None:
        self._assert((identifier(label), uid, "", ANNOTATION), properties)

    def edge(
        self, source: str, type: str, target: str, key: Mapping[str, Any] | None = None, /, **properties: Any
    ) -> None:
        self._assert((identifier(type), source, target, encode(key) if key else ""), properties)

    def _assert(self, identity: tuple[str, str, str, str], properties: Mapping[str, Any]) -> None:
        known = self._properties.setdefault(identity, {})
        known.update((name, value) for name, value in properties.items() if value is not None)

    def __len__(self) -> int:
        return len(self._properties)

    def rows(self) -> list[tuple[str, str, str, str, str]]:
        return [(*identity, encode(properties)) for identity, properties in self._properties.items()]

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(self.rows(), schema=FACTS, orient="row")
