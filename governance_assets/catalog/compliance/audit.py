"""Who read some data in a period, its unmasked copies included."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from itertools import pairwise

import polars as pl

from governance_assets.catalog.compliance.copies import Copies, Copy, Hidden
from governance_assets.catalog.compliance.data import DATA, data_under, sensitive_data, some_names
from governance_assets.catalog.compliance.reads import Period, all_hows, logged_days, reads_of
from governance_assets.catalog.compliance.unclear_reads import unclear_reads, unread_queries
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import ReadModel
from governance_assets.graph.model.usage import issued
from governance_assets.graph.rules.people import person_named
from governance_assets.graph.schema import Label
from governance_assets.ingest.files.csv_output import as_csv

_ASKED_BY: dict[str, tuple[Label, ...]] = {
    "name": (),
    "tag": ("Tag",),
    "term": ("Term",),
    "policy": ("Policy", "Rule"),
}


@dataclass(frozen=True)
class Question:
    """Several of `name`, `tag`, `term` and `policy` mean the data that fits them all."""

    name: str | None = None
    tag: str | None = None
    term: str | None = None
    policy: str | None = None
    person: str | None = None
    since: date | None = None
    until: date | None = None

    @property
    def names_data(self) -> bool:
        return any(getattr(self, field) for field in _ASKED_BY)

    @property
    def about(self) -> str:
        given = [f"{f} {v}".removeprefix("name ") for f in _ASKED_BY if (v := getattr(self, f))]
        return ", ".join(given) or ("all data" if self.person else "sensitive data")


@dataclass(frozen=True)
class Reader:
    person: str
    asset: str
    how: list[str]
    runs: int
    """Those that failed included."""
    failed: int
    first: date
    last: date
    copy_of: str | None
    """The asset that was asked about, where this one is its copy."""
    person_uid: str
    asset_uid: str


@dataclass(frozen=True)
class Audit:
    about: str
    readers: list[Reader]
    assets: int
    """How many columns hold the data."""
    days: list[date]
    """Those of the period that the logs cover."""
    gaps: list[Hidden]
    """Where a reader could be hidden."""

    @property
    def coverage(self) -> str:
        return describe_days(self.days)


def audit(copies: Copies, question: Question) -> Audit:
    model, period = copies.model, Period(question.since, question.until)
    if question.since and question.until and question.since > question.until:
        raise GovernanceError(f"The period ends on {question.until}, before it starts on {question.since}.")
    model.load("ISSUED")
    person = question.person and person_named(model, question.person, "Job").uid
    held = data_asked(copies, question, person)
    reads = reads_of(model, held, period)
    rows = (
        (reads.filter(person=person) if person else reads)
        .group_by("person", "asset")
        .agg(all_hows(pl.col("how")), pl.sum("runs", "failed"), first=pl.min("day"), last=pl.max("day"))
    )
    names = model.names.of({*rows["person"], *rows["asset"], *(one.path[0] for one in held.values())})
    readers = [
        Reader(names[who], names[uid], *said, names[held[uid].path[0]] if held[uid].via else None, who, uid)  # type: ignore[call-arg]
        for who, uid, *said in rows.iter_rows()
    ]
    readers.sort(key=lambda one: (one.person.lower(), one.asset.lower()))
    columns = sum(uid.startswith("column:") for uid in held)
    gaps = [*copies.hidden(held), *_hiding_queries(model, held, period, person)]
    return Audit(question.about, readers, columns, logged_days(model, period), gaps)


def data_asked(copies: Copies, question: Question, person: str | None = None) -> dict[str, Copy]:
    """By uid: what the question names, with its unmasked copies."""
    model = copies.model
    found = [
        _with_copies(copies, model.names.find(text, labels).uid)
        for field, labels in _ASKED_BY.items()
        if (text := getattr(question, field))
    ]
    if not found:
        return _nearest(copies.of(_read_by(model, person) if person else sensitive_data(model)))
    return {uid: copy for uid, copy in found[0].items() if all(uid in other for other in found[1:])}


def describe_days(days: list[date]) -> str:
    if not days:
        return "The logs cover no day of this period, so nothing is known of who read it."
    holes = [(a + timedelta(1), b - timedelta(1)) for a, b in pairwise(days) if (b - a).days > 1]
    listed = [str(first) if first == last else f"{first} to {last}" for first, last in holes]
    more = f" and {len(holes) - 5} more stretches" * (len(holes) > 5)
    missing = f" They have nothing for {', '.join(listed[:5])}{more}." * bool(holes)
    return f"The logs cover {len(days):,} day{'s' * (len(days) > 1)}, from {days[0]} to {days[-1]}.{missing}"


def readers_as_csv(readers: list[Reader]) -> str:
    fields = ("person", "asset", "how", "runs", "failed", "first", "last", "copy_of")
    rows = [asdict(one) | {"how": "; ".join(one.how)} for one in readers]
    return as_csv(pl.DataFrame({field: [row[field] for row in rows] for field in fields}))


def _hiding_queries(
    model: ReadModel, held: Collection[str], period: Period, person: str | None
) -> list[Hidden]:
    is_asked = pl.col("person") == person if person else pl.lit(True)
    unclear = unclear_reads(model, held, period).filter(is_asked).group_by("reason").agg("person")
    unread = unread_queries(model, period).filter(is_asked & bool(held))["person"]
    rows = [*sorted(unclear.iter_rows()), ("what they read is not known", unread)]
    return [Hidden(f"queries by {some_names(model, set(who))}", reason) for reason, who in rows if len(who)]


def _with_copies(copies: Copies, uid: str) -> dict[str, Copy]:
    model = copies.model
    if not uid.startswith((*DATA, "schema:", "database:", "tag:", "term:", "policy:", "rule:")):
        raise GovernanceError(
            f"`{model.name(uid)}` holds no data. Name a table, column, tag, term or policy."
        )
    found = copies.of(data_under(model, [uid]))
    if not uid.startswith("tag:"):
        return _nearest(found)
    # A tag such as `pseudonymized` is only ever inherited. A steward may have taken one off a copy.
    carrying = {one for one in model.pairs("TAGGED", targets=[uid])["source"] if one.startswith("column:")}
    found += [Copy(one, (one,), "") for one in sorted(carrying - {one.uid for one in found})]
    refused = {asset for asset, tag in model.denials("TAGGED") if tag == uid}
    return _nearest([one for one in found if refused.isdisjoint(one.path)])


def _nearest(found: list[Copy]) -> dict[str, Copy]:
    return {one.uid: one for one in reversed(found)}


def _read_by(model: ReadModel, person: str) -> list[str]:
    queries = issued(model).filter(person=person)["query"]
    return sorted(set(model.pairs("READS", sources=[*queries.unique(), person])["target"]))
