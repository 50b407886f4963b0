"""What breaks if a table or a column is dropped or renamed, and whom to tell."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import polars as pl

from governance_assets.catalog.compliance.breakage import Breakage
from governance_assets.catalog.compliance.data import (
    DATA,
    columns_in,
    data_under,
    datasets_of,
)
from governance_assets.catalog.compliance.jobs import blind_reads
from governance_assets.catalog.compliance.reads import reads_of, succeeded
from governance_assets.catalog.lineage.gaps import gaps_out_of
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.model.usage import issued
from governance_assets.graph.rules.gaps import all_gaps
from governance_assets.graph.rules.ownership import owners_by_asset
from governance_assets.graph.schema import ANONYMOUS

_CHANGES_ROWS = ("insert", "update", "delete", "merge", "copy")


@dataclass(frozen=True)
class Break:
    name: str
    kind: str
    """Such as `view`, `table`, `job` or `dashboard`."""
    how: str
    owners: list[str]
    depth: int
    """1 for what uses the asset itself."""
    uid: str


@dataclass(frozen=True)
class User:
    name: str
    runs: int
    last: date
    uses: list[str]


@dataclass(frozen=True)
class Impact:
    name: str
    owners: list[str]
    breaks: list[Break]
    people: list[User]
    gaps: list[str]
    """What may depend on it unseen."""
    unnamed: User | None = None
    """Its use by statements that name no user, whom nobody can tell."""


def impact(model: ReadModel, name: str) -> Impact:
    node = model.names.find(name)
    if not node.uid.startswith((*DATA, "schema:", "database:")):
        raise GovernanceError(f"`{node.name}` is a {node.label}. Name a table, a column, a file or a schema.")
    return impact_of(model, node.uid)


def impact_of(model: ReadModel, uid: str, spared: Collection[str] = ()) -> Impact:
    """`spared` are the tables that go with it, or that get a new definition."""
    model.load("DERIVED_FROM", "LINEAGE_GAP", "PART_OF", "READS", "WRITES", "RAN", "REFERENCES", "OWNED_BY")
    start = [uid] if uid.startswith(DATA) else data_under(model, [uid])
    walk = Breakage(model, start, spared)
    table = datasets_of(model, [uid])[uid]
    owned = owners_by_asset(model.about([table, *walk.broken]))
    sources = {one.source for _, some in walk.broken.values() for one in some}
    names = model.names.of({uid, *walk.broken, *sources, *(one for some in owned.values() for one in some)})
    nodes = model.nodes("Table", "Exposure", uids=list(walk.broken))
    kinds = dict.fromkeys(walk.views, "view") | dict(
        nodes.select("uid", prop("kind")).drop_nulls().iter_rows()
    )

    def owners(asset: str) -> list[str]:
        return sorted(names[one] for one in owned.get(asset, ()))

    breaks = []
    for broken, (depth, ways) in walk.broken.items():
        hows = sorted({way.how if depth == 1 else f"through {names[way.source]}" for way in ways})
        kind = kinds.get(broken) or broken.partition(":")[0]
        breaks.append(Break(names[broken], kind, ", ".join(hows), owners(broken), depth, broken))
    breaks.sort(key=lambda one: (one.depth, one.name))
    people = _people(model, walk, start)
    unnamed = people.pop(ANONYMOUS, None)
    busiest = sorted(people.values(), key=lambda one: (-one.runs, one.name))
    return Impact(names[uid], owners(uid) or owners(table), breaks, busiest, _gaps(model, walk), unnamed)


def _people(model: ReadModel, walk: Breakage, start: Collection[str]) -> dict[str, User]:
    """Those whose queries read a lost column or a table that goes or fails, or write to what goes."""
    columns = columns_in(walk.lost)
    of_columns = succeeded(reads_of(model, columns)).select("person", "query", "day", "runs", "asset")
    reading = model.pairs("READS", targets=walk.lost - columns).select(query="source", asset="target")
    reading = pl.concat([reading, writers_of(model, start)])
    of_tables = succeeded(issued(model, reading["query"].unique())).join(reading, "query")
    reads = pl.concat([of_columns, of_tables.select(of_columns.columns)])
    reads = reads.filter(pl.col("person").str.starts_with("person:"))
    is_first = pl.struct("query", "day").is_first_distinct()
    rows = reads.group_by("person").agg(
        pl.col("runs").filter(is_first).sum(), pl.max("day"), pl.col("asset").unique()
    )
    names = model.names.of({*rows["person"], *reads["asset"].unique()})
    return {
        who: User(names[who], runs, last, sorted(names[uid] for uid in uses))
        for who, runs, last, uses in rows.iter_rows()
    }


def writers_of(model: ReadModel, assets: Collection[str]) -> pl.DataFrame:
    """Each `query` that changes the rows of one of these, with the `asset`."""
    edges = model.edges("WRITES", "REFERS_TO", targets=assets).select(query="source", asset="target")
    filled = model.edges("DERIVED_FROM", sources=columns_in(assets))
    filled = filled.select(query=pl.col("key").str.json_path_match("$.via"), asset="source")
    found = pl.concat([edges, filled.drop_nulls()]).join(
        model.pairs("WRITES"), left_on="query", right_on="source", how="semi"
    )
    changing = model.nodes("Query", uids=found["query"]).filter(prop("kind").is_in(_CHANGES_ROWS))
    return found.join(changing, left_on="query", right_on="uid", how="semi")


def _gaps(model: ReadModel, walk: Breakage) -> list[str]:
    tables = sorted(set(datasets_of(model, columns_in(walk.lost)).values()) - walk.lost)
    jobs = blind_reads(model, tables)["job"]
    unseen = {gap.asset for gap in gaps_out_of(all_gaps(model), walk.lost)}
    unseen |= {*jobs, *model.pairs("WRITES", sources=jobs)["target"]}
    return sorted(set(model.names.of(set(datasets_of(model, unseen).values()) - walk.broken.keys()).values()))
