"""Measures the percentage of rows that satisfy each requirement, and all of them together."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import duckdb

from governance_assets.errors import GovernanceError
from governance_assets.ingest.datasets.dataset import literal
from governance_assets.quality.joint_sampling import joint_sample
from governance_assets.quality.requirements.coverage import Coverage
from governance_assets.quality.requirements.requirement import Requirement
from governance_assets.quality.rows import FILE, ROW, Rows

ALL = "all"


@dataclass(frozen=True)
class Measure:
    satisfied: int
    rows: int
    passed: bool
    remark: str | None = None
    files: Mapping[int, "Measure"] = field(default_factory=dict)
    """By each file's number."""

    @property
    def percent(self) -> float:
        """One bad row among millions still shows. No rows at all measure 0."""
        percent = round(100 * self.satisfied / max(self.rows, 1), 2)
        return percent if self.satisfied == self.rows else min(percent, 99.99)


@dataclass(frozen=True)
class Assessment:
    measures: dict[str, Measure]
    """By each requirement's title, and last `ALL`."""
    kept: Rows
    """The rows that satisfy all the requirements together."""
    reasons: str
    """A table of each other row's number and `reason`."""


def assess(
    rows: Rows,
    requirements: Mapping[str, Requirement],
    earlier: Mapping[str, Sequence[float]] = {},
    unreadable: Mapping[int, int] = {},
) -> Assessment:
    """`unreadable` counts each file's lines that gave no row. They satisfy nothing."""
    sizes = _by_file(rows)
    sizes = {file: sizes.get(file, 0) + unreadable.get(file, 0) for file in sorted({*sizes, *unreadable})}
    total = sum(sizes.values())
    measures: dict[str, Measure] = {}

    def measure(kept: Rows, requirement: Requirement | None, title: str) -> Measure:
        good = _by_file(kept)
        files = {n: Measure(good.get(n, 0), size, good.get(n, 0) == size) for n, size in sizes.items()}
        if requirement is None:
            passed = all(one.passed for one in measures.values())
            return Measure(sum(good.values()), total, passed, None if total else "there are no rows", files)
        passed = requirement.passes(sum(good.values()), total, earlier.get(title, ()))
        return Measure(sum(good.values()), total, passed, requirement.remark(rows), files)

    alone = {}
    for title, requirement in requirements.items():
        with _naming(title):
            alone[title] = rows.table(requirement.satisfying(rows))
            measures[title] = measure(rows.among(alone[title]), requirement, title)
    kept, reasons = _together(rows, requirements, alone)
    measures[ALL] = measure(kept, None, ALL)
    if lost := _groups_lost(rows, kept, requirements):
        measures[ALL] = replace(measures[ALL], remark=lost)
    return Assessment(measures, kept, reasons)


def _together(
    rows: Rows, requirements: Mapping[str, Requirement], alone: Mapping[str, str]
) -> tuple[Rows, str]:
    """Removes rows until nothing changes, since one requirement's removals can break another."""
    reasons = rows.table(f"SELECT {ROW}, '' AS reason FROM {rows.relation} LIMIT 0")
    titles = sorted(requirements, key=lambda title: requirements[title].turn)
    coverage = {title: one for title in titles if isinstance(one := requirements[title], Coverage)}
    kept, total = rows, rows.count()
    size, met = total, set[str]()

    def keep(numbers: str, reason: str) -> None:
        nonlocal kept, size
        [(gone,)] = rows.fetch(
            f"INSERT INTO {reasons} SELECT {ROW}, {literal(reason)} "
            f"FROM {kept.relation} ANTI JOIN {numbers} USING ({ROW})"
        )
        if gone:
            kept, size = rows.among(numbers), size - gone
            met.clear()

    # Each removal starts the round again, so that rows are drawn only from those that nothing else removes.
    while size and (title := next((title for title in titles if title not in met), None)):
        with _naming(title):
            numbers = alone[title] if size == total else rows.table(requirements[title].satisfying(kept))
            is_joint = title in coverage and len(coverage) > 1 and rows.among(numbers).count() < size
            if is_joint and (sample := joint_sample(kept, list(coverage.values()))):
                before = size
                keep(rows.table(sample), " and ".join(coverage))
                if size < before:
                    continue
            before = size
            keep(numbers, title)
            if size == before:
                met.add(title)
    return kept, reasons


def _groups_lost(rows: Rows, kept: Rows, requirements: Mapping[str, Requirement]) -> str | None:
    for title, one in requirements.items():
        if isinstance(one, Coverage) and not one.expected:
            had, has = len(one.sizes(rows)), len(one.sizes(kept))
            if 0 < has < had:
                return f"only {has} of the {had} groups of {title} keep any rows"
    return None


def _by_file(rows: Rows) -> dict[int, int]:
    return dict(rows.fetch(f"SELECT {FILE}, count(*) FROM {rows.relation} GROUP BY 1"))


@contextmanager
def _naming(title: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.ConversionException, duckdb.InvalidInputException, duckdb.OutOfRangeException):
        # DuckDB's own words would quote the value.
        problem = "a value does not fit the type or function that it is given to. Use TRY_CAST or try()."
    except duckdb.Error as error:
        problem = " ".join(str(error).partition("\n\nLINE")[0].split())
    except GovernanceError as error:
        problem = str(error)
    else:
        return
    raise GovernanceError(f"quality.requirements: {title}: {problem}")
