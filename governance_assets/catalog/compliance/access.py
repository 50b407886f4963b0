"""Who is granted the right to read some data, and whether they have used it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

import polars as pl

from governance_assets.catalog.compliance.checks.check import Violation
from governance_assets.catalog.compliance.data import datasets_of, ended_tables
from governance_assets.catalog.compliance.members import members_of
from governance_assets.catalog.compliance.reads import ALWAYS, Period, logged_days, reads_of, succeeded
from governance_assets.formatting import first_few
from governance_assets.graph.model import ReadModel
from governance_assets.graph.model.usage import issued
from governance_assets.graph.rules.inheritance import IS_COLUMN_STEP, spread
from governance_assets.graph.schema import ANONYMOUS
from governance_assets.sql.ddl.grants import lets_read

_READ_EVERYTHING = ("role:pg_read_all_data", "role:db_datareader", "role:db_owner")
# Where a grant was stated, the weakest first.
_SCRIPT, _LOG, _LISTED = range(3)
_GRANTS = pl.Schema(
    {**dict.fromkeys(("grantee", "privilege", "on", "asset"), pl.String()), "rank": pl.Int64()}
)


@dataclass(frozen=True)
class Access:
    person: str | None
    """None for a role with no known member."""
    table: str
    columns: list[str]
    """Those asked about that the grant opens."""
    grantee: str
    privilege: str
    granted_on: str
    last_read: date | None
    """Of those columns, by this person."""
    person_uid: str | None
    table_uid: str
    grantee_uid: str


def who_can_read(model: ReadModel, assets: Collection[str], period: Period = ALWAYS) -> list[Access]:
    dataset, ended = datasets_of(model, assets), ended_tables(model)
    held: dict[str, set[str]] = defaultdict(set)
    for uid, table in dataset.items():
        held[table] |= set() if table in ended else {uid}
    opened: dict[tuple[str, str], tuple[str, str, set[str]]] = {}
    for grantee, privilege, on, uid in (
        grants_to_read(model).filter(pl.col("asset").is_in([*dataset, *held])).iter_rows()
    ):
        table = dataset.get(uid, uid)
        opened.setdefault((grantee, table), (privilege, on, set()))[2].update(
            held[table] if uid == table else [uid]
        )
    if not opened:
        return []
    members, names = members_of(model, {grantee for grantee, _ in opened}), model.names.of()
    reads = succeeded(reads_of(model, assets, period)).group_by("person", "asset").agg(pl.max("day"))
    last = {(person, asset): day for person, asset, day in reads.iter_rows()}
    found = []
    for (grantee, table), (privilege, on, uids) in opened.items():
        people: list[str | None] = [*sorted(uid for uid in members[grantee] if uid.startswith("person:"))]
        columns = sorted(names[uid].removeprefix(f"{names[table]}.") for uid in uids - {table})
        for person in (people or [None]) if uids else ():
            day = max((last[person, uid] for uid in uids if (person, uid) in last), default=None)
            shown = (person and names[person], names[table], columns, names[grantee], privilege, names[on])
            found.append(Access(*shown, day, person, table, grantee))
    return sorted(found, key=lambda one: (one.table, one.person or "", one.grantee))


def unused_grants(model: ReadModel, assets: Collection[str], period: Period = ALWAYS) -> Iterator[Violation]:
    """For a grant that nobody used, its grantee. For a role that some use, each member who does not."""
    if not (days := logged_days(model, period)) or not (found := who_can_read(model, assets, period)):
        return
    watched = f"in the {len(days):,} logged day{'s' * (len(days) > 1)} from {days[0]} to {days[-1]}"
    certainty = 0.4 + 0.5 * len(days) / (len(days) + 30)
    reading = model.pairs("READS", targets={one.table_uid for one in found}).select(
        query="source", table="target"
    )
    runs = succeeded(issued(model, reading["query"])).filter(period.holds_day).join(reading, "query")
    users_of_table = set(runs["person", "table"].iter_rows())
    by_grant = defaultdict(list)
    for one in found:
        by_grant[one.table_uid, one.grantee_uid].append(one)
    for (table, grantee), (first, *others) in by_grant.items():
        everyone = [first, *others]
        idle = [one for one in everyone if not one.last_read]
        what = first_few(first.columns, 4) or "it"
        grant = f"{first.grantee} has {first.privilege} on {first.granted_on}, which opens {what}"
        groups = [(grantee, idle)] if idle == everyone else [(one.person_uid, [one]) for one in idle]
        for who, some in groups:
            people = first_few([one.person for one in some if one.person], 5)
            evidence = [
                grant,
                f"not read by {people} {watched}" if people else "the role has no known member",
            ]
            needs_table = any((one.person_uid, table) in users_of_table for one in some)
            evidence += ["other columns of the table were read, so grant just those"] * needs_table
            evidence += [f"others in {first.grantee} do read it"] * (who != grantee)
            is_unsure = (ANONYMOUS, table) in users_of_table
            evidence += ["statements that name no user did read the table, and may be theirs"] * is_unsure
            doubts = needs_table + (who != grantee) + 2 * is_unsure
            yield Violation(table, who, certainty * 0.7**doubts, evidence)


def grants_to_read(model: ReadModel) -> pl.DataFrame:
    """Each `grantee`, `privilege`, what it is granted `on`, and each table or column (`asset`) that it opens.

    A warehouse's own list says how things stand. Else a log has the last word, and then a script's REVOKE.
    """
    granted: list[tuple[object, ...]] = []
    revoked: list[tuple[object, ...]] = []
    for grantee, on, said in model.all_edges("GRANTED"):
        if lets_read(privilege := said.get("privilege", ""), on.partition(":")[0]):
            rank = _LISTED if said.get("listed") else _LOG if "in_log" in said else _SCRIPT
            is_revoked = said.get("in_log") == "revoked" if rank == _LOG else said.get("revoked")
            (revoked if is_revoked and rank != _LISTED else granted).append(
                (grantee, privilege, on, on, rank)
            )
    for role in model.names.of(_READ_EVERYTHING):
        granted += [(role, "SELECT", table, table, _LISTED) for table in model.labelled("Table")]
    found, taken = (
        spread(model, pl.DataFrame(rows, _GRANTS, orient="row"), ("PART_OF",), ~IS_COLUMN_STEP)
        for rows in (granted, revoked)
    )
    # Within one source, a grant on a table that still stands came after any REVOKE on its schema.
    taken = taken.select(
        "grantee", "privilege", "asset", up_to=pl.col("rank") - (pl.col("on") != pl.col("asset"))
    )
    keys = ["grantee", "privilege", "asset"]
    found = found.join(taken.group_by(keys).agg(pl.max("up_to")), keys, "left")
    kept = found.filter(pl.col("rank") > pl.col("up_to").fill_null(-1))
    return kept.drop("rank", "up_to").sort("grantee", "asset", "on", "privilege")
