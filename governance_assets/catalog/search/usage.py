"""Who uses each asset, and how near those people are to the one who asks."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.graph.facts import ANNOTATION, IS_NODE, node_uid
from governance_assets.graph.journal import Journal
from governance_assets.graph.projection import current
from governance_assets.ingest.resolution.issued import ANONYMOUS

_RECENT_DAYS = 90
_TOUCHES = ["READS", "WRITES", "REFERS_TO"]
_SOCIAL = ["Person", "Role", "Organization", "MEMBER_OF", "FOLLOWS"]
_LABEL = pl.col("label")
# The changes after which use and ties are counted again. A steward's edit of an asset is not among them.
MOVES_USE = _LABEL.is_in(["ISSUED", *_TOUCHES, *_SOCIAL]) | (
    _LABEL.is_in(["Table", "Column", "File", "Query", "Run"]) & (pl.col("key") != ANNOTATION)
)
_JOBS = "jobs"


def count_use(journal: Journal, at: int) -> pl.DataFrame:
    """The `runs` and `recent` runs of each `uid` by each `person`. Jobs count as one more person."""
    edges = current(journal, _LABEL.is_in(["ISSUED", *_TOUCHES]), at).filter(~IS_NODE)
    touches = edges.filter(_LABEL != "ISSUED")
    issued = edges.filter(_LABEL == "ISSUED").select(
        person="uid",
        through="target",
        day=_day("key", "day"),
        runs=pl.col("properties").str.json_path_match("$.runs").cast(pl.Int64, strict=False).fill_null(1),
    )
    of_jobs = touches.filter(pl.col("source_label") == "Run").select(
        person=pl.lit(_JOBS), through="uid", day=_day("properties", "at"), runs=pl.lit(1, pl.Int64)
    )
    # The window ends with the logs and not today, so that old logs still rank, and always alike.
    return (
        pl.concat([issued, of_jobs.sort("day").unique("through", keep="last")])
        .with_columns(until=pl.col("day").max().over(pl.col("person") == _JOBS))
        .with_columns(
            recent=pl.col("runs") * (pl.col("day") > pl.col("until") - pl.duration(days=_RECENT_DAYS))
        )
        .group_by("person", "through")
        .agg(pl.sum("runs", "recent"), pl.first("until"))
        .join(touches.select(through="uid", uid="target").unique(), on="through")
        .group_by("uid", "person")
        .agg(pl.sum("runs", "recent"), pl.first("until"))
    )


def _day(column: str, key: str) -> pl.Expr:
    return pl.col(column).str.extract(rf'"{key}":\{{"\$\w+":"([\d-]{{10}})').str.to_date("%F", strict=False)


def read_ties(journal: Journal, at: int) -> pl.DataFrame:
    name = pl.col("properties").str.json_path_match("$.name").fill_null(pl.col("uid"))
    return current(journal, _LABEL.is_in(_SOCIAL), at).select(
        "label", "uid", "target", "target_label", name=name
    )


def popularity(use: pl.DataFrame) -> pl.DataFrame:
    """A `factor` for each `uid`. It grows slowly, so that a busy table cannot bury a better match."""
    people = ((pl.col("recent") > 0) & ~pl.col("person").is_in([ANONYMOUS, _JOBS])).sum()
    runs = pl.sum("recent") + (pl.sum("runs") - pl.sum("recent")) / 4
    return use.group_by("uid").agg(factor=1 + 0.06 * runs.log1p() + 0.08 * people.log1p())


def _counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def use_evidence(rows: list[dict[str, Any]]) -> list[str]:
    """From one asset's rows of use."""
    sentences = []
    for noun, of_jobs in (("query run", False), ("job run", True)):
        if not (own := [row for row in rows if (row["person"] == _JOBS) == of_jobs]):
            continue
        runs, recent = sum(row["runs"] for row in own), sum(row["recent"] for row in own)
        people = sum(row["recent"] > 0 and row["person"] not in (ANONYMOUS, _JOBS) for row in own)
        by = f" by {_counted(people, 'person', 'people')}" * bool(people)
        window = f" in the {_RECENT_DAYS} days to {own[0]['until']}"
        if recent:
            ever = f", and in {runs:,} in all" * (runs > recent)
            sentences.append(f"Used in {_counted(recent, noun)}{by}{window}{ever}.")
        else:
            sentences.append(
                f"Used in {_counted(runs, noun)}{f', but none{window}' * bool(own[0]['until'])}."
            )
    return sentences


@dataclass(frozen=True)
class Circle:
    """People whose use of an asset raises it for the asker."""

    weight: float
    people: frozenset[str]
    which: str
    """Empty for the asker alone."""

    def evidence(self, rows: list[dict[str, Any]]) -> list[str]:
        if not (runs := [row["runs"] for row in rows if row["person"] in self.people]):
            return []
        who = f"{_counted(len(runs), 'person', 'people')} {self.which}" if self.which else "You"
        return [f"{who} used it in {_counted(sum(runs), 'run')}."]


def circles(ties: pl.DataFrame, user: str) -> list[Circle]:
    names = dict(ties.filter(IS_NODE).select("uid", "name").iter_rows())
    known = dict(ties.filter(_LABEL == "Person").select("uid", "name").iter_rows())
    if (me := user if user in known else node_uid("Person", user)) not in known:
        raise GovernanceError(
            f"There is no person `{user}`.{did_you_mean(user, known.values())} "
            "Give a user name from the logs or the people file."
        )
    mine, members = ties.filter(pl.col("uid") == me), ties.filter(_LABEL == "MEMBER_OF", pl.col("uid") != me)
    followed = frozenset(mine.filter(_LABEL == "FOLLOWS")["target"]) - {me}
    found = [Circle(0.5, frozenset([me]), ""), Circle(0.25, followed, "whom you follow")]
    for label, weight, noun in (("Organization", 0.3, "team"), ("Role", 0.15, "role")):
        groups = (
            mine.filter(_LABEL == "MEMBER_OF", pl.col("target_label") == label)["target"].sort().to_list()
        )
        peers = frozenset(members.filter(pl.col("target").is_in(groups))["uid"])
        listed = ", ".join(names[group] for group in groups)
        found.append(Circle(weight, peers, f"in your {noun}{'s' * (len(groups) > 1)} ({listed})"))
    return [circle for circle in found if circle.people]


def closeness(use: pl.DataFrame, near: list[Circle]) -> pl.DataFrame:
    """A factor `near` for each `uid`. A circle gives half of its weight at five runs."""
    shares = []
    for circle in near:
        runs = use.filter(pl.col("person").is_in(list(circle.people))).group_by("uid").agg(pl.sum("runs"))
        shares.append(runs.select("uid", near=circle.weight * pl.col("runs") / (pl.col("runs") + 5)))
    return pl.concat(shares).group_by("uid").agg(near=1 + pl.sum("near"))
