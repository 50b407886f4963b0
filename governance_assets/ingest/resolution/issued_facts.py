"""Who ran which query on which day."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from governance_assets.graph.facts import FACTS, Facts, encode, node_uid
from governance_assets.graph.schema import ANONYMOUS
from governance_assets.ingest.resolution.log import Log


def issued_facts(log: Log, days: Sequence[date] | None) -> pl.DataFrame:
    """All people, and the edges of these days, or of all if it is None."""
    facts = Facts()
    people = _people(log.executions, facts)
    executions = log.executions if days is None else log.executions.filter(pl.col("day").is_in(days))
    queries = pl.Series([one.query for one in log.issued], dtype=pl.String)
    # These edges outnumber all others, so their JSON is formatted by the column.
    edges = (
        log.with_places(executions)
        .group_by(
            "day",
            uid=pl.col("user").replace_strict(people, default=ANONYMOUS, return_dtype=pl.String),
            target=pl.lit(queries).gather(pl.col("issued")),
        )
        .agg(pl.col("runs").sum(), failed=(pl.col("runs") * pl.col("failed")).sum())
        .filter(pl.col("runs") > 0)
        .with_columns(
            label=pl.lit("ISSUED"),
            key=pl.concat_str(pl.lit('{"day":{"$date":"'), pl.col("day").cast(pl.String), pl.lit('"}}')),
            properties=pl.struct("failed", "runs").struct.json_encode(),
        )
    )
    return pl.concat([facts.frame(), edges.select(*FACTS).collect()])


def is_issued_on_other_days(origin: str, days: Sequence[date] | None) -> pl.Expr:
    """True of the facts that `issued_facts` leaves out."""
    if days is None:
        return pl.lit(False)
    is_issued = (pl.col("origin") == origin) & (pl.col("label") == "ISSUED")
    return is_issued & ~pl.col("key").is_in([encode({"day": day}) for day in days])


def _people(executions: pl.LazyFrame, facts: Facts) -> dict[str, str]:
    """Asserts the log's people and their roles, and returns their uids by user name."""
    uids = {}
    for user, role in executions.select("user", "role").unique().sort("user", "role").collect().iter_rows():
        if user is None:
            person = facts.node("Person", ANONYMOUS, name="anonymous", anonymous=True)
        else:
            person = uids[user] = facts.node("Person", node_uid("Person", user), name=user)
        if role is not None:
            facts.edge(person, "MEMBER_OF", facts.named("Role", role))
    return uids
