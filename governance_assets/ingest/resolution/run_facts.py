"""A node for each run, with its edges. These outnumber all else that events say, and no run needs another."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from governance_assets.graph.facts import Facts, node_uid
from governance_assets.ingest.resolution.job_facts import job_uid, query_of
from governance_assets.ingest.resolution.runs import RunHistory, Runs
from governance_assets.ingest.store.events import events_in

_EVENTS_AT_A_TIME = 500


def run_facts(
    events: pl.LazyFrame, tables: Mapping[str, str | None], runs: Sequence[str] | None
) -> pl.DataFrame:
    """Of these runs, or of all if it is None. `tables` gives the uid at each address that is a table's."""
    named = runs_named_in(events) if runs is None else runs
    rows = (
        events.filter(pl.col("run").is_in(named))
        .select("run", "event", "content")
        .collect(engine="streaming")
    )
    unreported = Facts()
    for parent in set(named) - set(rows["run"]):
        unreported.named("Run", parent)
    part = (pl.col("run").rank("min") // _EVENTS_AT_A_TIME).alias("part")
    parts = (_facts(Runs(events_in(some.lazy())), tables) for _, some in rows.group_by(part))
    return pl.concat([unreported.frame(), *parts])


def runs_named_in(events: pl.LazyFrame) -> list[str]:
    """Their own runs, and the parents of those."""
    named = events.select("run", "parent").collect()
    return named["run"].append(named["parent"]).drop_nulls().unique().to_list()


def is_of_other_runs(origin: str, runs: Iterable[str] | None) -> pl.Expr:
    """True of the facts that `run_facts` leaves out."""
    if runs is None:
        return pl.lit(False)
    is_of_a_run = (pl.col("origin") == origin) & pl.col("uid").str.starts_with("run:")
    return is_of_a_run & ~pl.col("uid").is_in([node_uid("Run", run) for run in runs])


def _facts(runs: Runs, tables: Mapping[str, str | None]) -> pl.DataFrame:
    facts = Facts()
    for history in runs.histories:
        uid = _run(facts, history)
        if history.failed:
            continue
        for (verb, address), properties in history.accesses.items():
            dataset = tables.get(address) or node_uid("File", address)
            facts.edge(uid, verb, dataset, **properties | {"at": history.at})
        for sql in history.statements:
            facts.edge(
                uid, "RAN", query_of(sql, runs.parsed(sql.parsed), tables.get(history.sole_output or ""))
            )
    return facts.frame()


def _run(facts: Facts, history: RunHistory) -> str:
    said = [event.run for event in history.events if event.run]
    uid = facts.named("Run", said[0].id)
    # A dataset shows only its last write, so a sole output's numbers go on the run too, for search.
    outputs = [numbers for (verb, _), numbers in history.accesses.items() if verb == "WRITES"]
    if len(outputs) == 1 and not history.failed:
        facts.node("Run", uid, **{f"metric_{name}": n for name, n in outputs[0].items() if name != "change"})
    for run in said:
        facts.node("Run", uid, **{f"metric_{name}": value for name, value in run.metrics.items()})
        facts.node("Run", uid, **run.properties, nominal_start=run.nominal_start, nominal_end=run.nominal_end)
        if run.parent and run.parent != run.id:
            facts.edge(uid, "PART_OF", node_uid("Run", run.parent))
    configuration = {key: value for run in said for key, value in run.configuration.items()}
    times = {"started_at": history.started_at, "ended_at": history.ended_at, "at": history.at}
    facts.node("Run", uid, state=history.state, configuration=configuration or None, **times)
    facts.edge(uid, "PART_OF", job_uid([event.job for event in history.events if event.job][-1]))
    return uid
