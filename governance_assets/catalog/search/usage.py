"""Who uses each asset, and how near those people are to the one who asks."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.formatting import counted
from governance_assets.graph.model import Changes, ReadModel
from governance_assets.graph.model.usage import day_in, issued
from governance_assets.graph.rules import service_accounts
from governance_assets.graph.rules.people import find_person, peers_of, service_account_uids
from governance_assets.graph.schema import ACCESSES, ANONYMOUS

_RECENT_DAYS = 90
_JOBS = "jobs"


def is_moved_by(changes: Changes) -> bool:
    """Whether use and peer groups must be counted again. A steward's edit of an asset changes neither."""
    keys = ["name", service_accounts.PROPERTY]
    of_people = changes.touch(
        "Person", "Login", "Role", "Organization", "MEMBER_OF", "FOLLOWS", annotated=keys
    )
    return of_people or changes.touch("ISSUED", *ACCESSES, "Table", "Column", "File", "Query", "Run")


def count_use(model: ReadModel) -> pl.DataFrame:
    """The `runs` and `recent` runs of each `uid` by each `person`. Jobs are one more, who is not `human`."""
    model.load("ISSUED", *ACCESSES)
    touches = model.edges(*ACCESSES)
    of_people = issued(model).select("person", through="query", day="day", runs="runs")
    of_jobs = touches.filter(source_label="Run").select(
        person=pl.lit(_JOBS), through="source", day=day_in("properties", "at"), runs=pl.lit(1, pl.Int64)
    )
    # The window ends with the logs and not today, so that old logs still rank, and always alike.
    return (
        pl.concat([of_people, of_jobs.sort("day").unique("through", keep="last")])
        .with_columns(until=pl.col("day").max().over(pl.col("person") == _JOBS))
        .with_columns(
            recent=pl.col("runs") * (pl.col("day") > pl.col("until") - pl.duration(days=_RECENT_DAYS))
        )
        .group_by("person", "through")
        .agg(pl.sum("runs", "recent"), pl.first("until"))
        .join(touches.select(through="source", uid="target").unique(), on="through")
        .group_by("uid", "person")
        .agg(pl.sum("runs", "recent"), pl.first("until"))
        .with_columns(human=~pl.col("person").is_in([ANONYMOUS, _JOBS, *service_account_uids(model)]))
    )


def popularity(use: pl.DataFrame) -> pl.DataFrame:
    """A `factor` for each `uid`. It grows slowly, so that a busy table cannot bury a better match."""
    people = ((pl.col("recent") > 0) & pl.col("human")).sum()
    runs = pl.sum("recent") + (pl.sum("runs") - pl.sum("recent")) / 4
    return use.group_by("uid").agg(factor=1 + 0.06 * runs.log1p() + 0.08 * people.log1p())


def use_evidence(rows: list[dict[str, Any]]) -> list[str]:
    """From one asset's rows of use."""
    sentences = []
    for noun, of_jobs in (("query run", False), ("job run", True)):
        if not (own := [row for row in rows if (row["person"] == _JOBS) == of_jobs]):
            continue
        runs, recent = sum(row["runs"] for row in own), sum(row["recent"] for row in own)
        people = sum(row["recent"] > 0 and row["human"] for row in own)
        by = f" by {counted(people, 'person', 'people')}" * bool(people)
        window = f" in the {_RECENT_DAYS} days to {own[0]['until']}"
        if recent:
            ever = f", and in {runs:,} in all" * (runs > recent)
            sentences.append(f"Used in {counted(recent, noun)}{by}{window}{ever}.")
        else:
            sentences.append(f"Used in {counted(runs, noun)}{f', but none{window}' * bool(own[0]['until'])}.")
    return sentences


@dataclass(frozen=True)
class Peers:
    """People whose use of an asset raises it for the asker."""

    weight: float
    people: frozenset[str]
    which: str
    """Empty for the asker alone."""

    def evidence(self, rows: list[dict[str, Any]]) -> list[str]:
        if not (runs := [row["runs"] for row in rows if row["person"] in self.people]):
            return []
        who = f"{counted(len(runs), 'person', 'people')} {self.which}" if self.which else "You"
        return [f"{who} used it in {counted(sum(runs), 'run')}."]


def weighted_peers(everyone: pl.DataFrame, groups: pl.DataFrame, user: str) -> list[Peers]:
    """The asker, those they follow, their teams together, and their roles together."""
    if not (me := find_person(everyone, user)):
        raise GovernanceError(
            f"There is no person `{user}`.{did_you_mean(user, everyone['name'])} "
            "Give a user name from the logs or the people file."
        )
    found, mine = [Peers(0.5, frozenset([me]), "")], peers_of(groups, me)
    no_peers = {me, *everyone.filter("service_account")["person"]}
    for kind, weight in (("followed", 0.25), ("team", 0.3), ("role", 0.15)):
        own = [group for group in mine if group.kind == kind]
        listed = f"in your {kind}{'s' * (len(own) > 1)} ({', '.join(group.name for group in own)})"
        peers = frozenset(person for group in own for person in group.members) - no_peers
        found.append(Peers(weight, peers, "whom you follow" if kind == "followed" else listed))
    return [group for group in found if group.people]


def closeness(use: pl.DataFrame, near: list[Peers]) -> pl.DataFrame:
    """A factor `near` for each `uid`. A group gives half of its weight at five runs."""
    shares = []
    for group in near:
        runs = use.filter(pl.col("person").is_in(list(group.people))).group_by("uid").agg(pl.sum("runs"))
        shares.append(runs.select("uid", near=group.weight * pl.col("runs") / (pl.col("runs") + 5)))
    return pl.concat(shares).group_by("uid").agg(near=1 + pl.sum("near"))
