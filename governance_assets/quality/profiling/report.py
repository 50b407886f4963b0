"""What a profile holds. `dataclasses.asdict` gives its JSON."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from governance_assets.quality.profiling.structure.results import ForeignKey, SimilarText

Value = str | int | float | bool


@dataclass(frozen=True)
class Frequency:
    value: Value
    count: int


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    type: str
    nulls: int
    distinct: int
    all_null: bool = False
    min_length: int | None = None
    max_length: int | None = None
    mean_length: float | None = None
    looks_like: str | None = None
    """The form of its values: `email`, `phone`, `card`, `iban`, `ssn`, `ip` or `secret`."""
    suggested_tag: str | None = None
    withheld: bool = False
    default_rows: int | None = None
    default_reason: str | None = None
    """It never quotes a value."""
    suspected_default: Value | None = None
    min: Value | None = None
    max: Value | None = None
    mean: float | None = None
    deviation: float | None = None
    top_values: list[Frequency] = field(default_factory=list)

    def without_values(self) -> Self:
        return replace(
            self,
            withheld=True,
            suspected_default=None,
            min=None,
            max=None,
            mean=None,
            deviation=None,
            top_values=[],
        )


@dataclass(frozen=True)
class TableProfile:
    name: str
    uid: str
    """Of its name as the data spells it. The graph may know it by a fuller one."""
    rows: int
    columns: list[ColumnProfile]
    empty: bool = False
    rejected: int = 0
    primary_key: list[str] = field(default_factory=list)
    keys: list[list[str]] = field(default_factory=list)
    dependencies: list[dict[str, Any]] = field(default_factory=list)
    approximate_keys: list[dict[str, Any]] = field(default_factory=list)
    approximate_dependencies: list[dict[str, Any]] = field(default_factory=list)
    cut_short: bool = False
    sampled_rows: int | None = None


@dataclass(frozen=True)
class JoinPath:
    """Two columns that share values, by their sketches."""

    table: str
    column: str
    other_source: str
    other_table: str
    other_column: str
    resemblance: float
    shared: int
    in_other: float
    of_other: float


@dataclass(frozen=True)
class Profile:
    source: str
    location: str
    profiled_at: datetime
    tables: list[TableProfile]
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    join_paths: list[JoinPath] = field(default_factory=list)
    similar_text: list[SimilarText] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """Since the source's last profile."""
    notes: list[str] = field(default_factory=list)
