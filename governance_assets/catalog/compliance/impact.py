"""What breaks if a table or a column is dropped or renamed, and whom to tell."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

import polars as pl

from governance_assets.catalog.compliance.data import DATA, data_under, datasets_of, ended_tables, with_parts
from governance_assets.catalog.compliance.jobs import blind_reads, job_columns
from governance_assets.catalog.compliance.reads import reads_of, succeeded
from governance_assets.catalog.lineage.gaps import gaps_out_of
from governance_assets.catalog.lineage.links import MAKES_VIEW
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.model.usage import issued
from governance_assets.graph.rules.column_reads import column_reads
from governance_assets.graph.rules.gaps import all_gaps
from governance_assets.graph.rules.ownership import owners_by_asset
from governance_assets.graph.schema import ANONYMOUS

# Here a view holds on to every column of a `*`, also those that its outer query leaves out.
_STAR_BINDS = ("postgres", "redshift")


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


def impact(model: ReadModel, name: str) -> Impact:
    node = model.names.find(name)
    if not node.uid.startswith((*DATA, "schema:", "database:")):
        raise GovernanceError(f"`{node.name}` is a {node.label}. Name a table, a column, a file or a schema.")
    return impact_of(model, node.uid)


def impact_of(model: ReadModel, uid: str, spared: Collection[str] = ()) -> Impact:
    """`spared` are the tables that go with it, or that get a new definition."""
    model.load("DERIVED_FROM", "LINEAGE_GAP", "PART_OF", "READS", "WRITES", "RAN", "REFERENCES", "OWNED_BY")
    walk = _Walk(model, [uid] if uid.startswith(DATA) else data_under(model, [uid]), spared)
    table = datasets_of(model, [uid])[uid]
    owned = owners_by_asset(model.about([table, *walk.broken]))
    names = model.names.of(
        {uid, *walk.broken, *walk.causes, *(one for some in owned.values() for one in some)}
    )
    nodes = model.nodes("Table", "Exposure", uids=list(walk.broken))
    kinds = dict(nodes.select("uid", prop("kind")).iter_rows()) | dict.fromkeys(walk.views, "view")

    def owners(asset: str) -> list[str]:
        return sorted(names[one] for one in owned.get(asset, ()))

    def told(how: str) -> str:
        return f"through {names[how]}" if how in walk.causes else how

    breaks = [
        Break(
            names[one],
            kinds.get(one) or one.partition(":")[0],
            ", ".join(map(told, hows)),
            owners(one),
            depth,
            one,
        )
        for one, (depth, hows) in walk.broken.items()
    ]
    breaks.sort(key=lambda one: (one.depth, one.name))
    return Impact(names[uid], owners(uid) or owners(table), breaks, _people(model, walk), _gaps(model, walk))


class _Walk:
    """What names a lost column fails as a whole. A job with a `*` runs on, and only loses a column."""

    def __init__(self, model: ReadModel, start: Collection[str], spared: Collection[str]) -> None:
        self._model = model
        self._left_out, ended = {*spared, *start}, ended_tables(model)
        self._own = set(datasets_of(model, start).values())
        self.broken: dict[str, tuple[int, list[str]]] = {}
        self.views: set[str] = set()
        self.causes: set[str] = set()
        self.lost: set[str] = set()
        """The columns that go, and the tables and files that go or fail."""
        new, depth = set(start), 1
        while new:
            self.lost |= new
            columns = {part for parts in with_parts(model, _columns(new)).values() for part in parts}
            self.lost |= columns
            found, datasets, new = defaultdict(set), new - columns, set()
            for uid, how, goes in (*self._of_columns(columns, depth), *self._of_datasets(datasets, depth)):
                if uid not in self._left_out and uid not in self._own:
                    found[uid].add(how)
                    new.update(goes)
            # A job's own staging table, which it drops again, passes the failure on.
            for uid in found.keys() - ended:
                self.broken.setdefault(uid, (depth, sorted(found[uid])))
            new, depth = new - self.lost, depth + 1

    def _of_columns(self, columns: set[str], depth: int) -> Iterator[tuple[str, str, Collection[str]]]:
        """What breaks, how, and what is lost with it."""
        if not columns:
            return
        model, dataset = self._model, datasets_of(self._model, columns)
        tables = sorted(set(dataset.values()))
        uses = column_reads(model, columns).filter(pl.col("query").str.starts_with("query:"))
        stars = model.edges("READS", targets=tables).filter(prop("star") == "true")
        of_table = pl.DataFrame({"column": list(dataset), "target": list(dataset.values())})
        stars = stars.join(of_table, "target").select(query="source", column="column", how=pl.lit("star"))
        rows = pl.concat([uses, stars.join(uses, "query", "anti"), self._of_jobs(columns)])
        derived = model.edges("DERIVED_FROM", targets=columns)
        made_from = defaultdict(set)
        for made, table in datasets_of(model, derived["source"]).items():
            made_from[table].add(made)
        writes = model.pairs("WRITES", sources=rows["query"].unique()).rename({"source": "query"})
        queries = {
            uid: decode(text) for uid, _, text in model.nodes("Query", uids=writes["query"]).iter_rows()
        }
        kinds = dict(model.nodes("Table", uids=writes["target"]).select("uid", prop("kind")).iter_rows())
        for query, column, how, table in rows.join(writes["query", "target"], "query", "left").iter_rows():
            said = queries.get(query, {})
            if MAKES_VIEW.match(said.get("name", "")):
                self.views.add(table)
            is_view = table in self.views or "view" in (kinds.get(table) or "")
            if how == "star" and not (is_view and said.get("dialect") in _STAR_BINDS):
                continue
            told = self._how(how.replace("star", "whole_row"), dataset[column], depth)
            if query.startswith("job:"):
                yield query, told, ()
            if table:
                yield table, told, made_from[table] if how == "whole_row" and not is_view else [table]
        yield from self._of_keys(columns)
        for user, table in self._consumers(tables):
            yield user, self._how("whole_row", table, depth), [user]

    def _of_datasets(self, datasets: set[str], depth: int) -> Iterator[tuple[str, str, Collection[str]]]:
        if not datasets:
            return
        model = self._model
        made = model.edges("DERIVED_FROM", targets=datasets)
        made = made.with_columns(via=pl.col("key").str.extract(r'"via":"(query:[^"]+)"'))
        defining = model.nodes("Query", uids=made["via"].drop_nulls()).filter(
            prop("name").str.contains(MAKES_VIEW.pattern)
        )
        self.views.update(made.join(defining, left_on="via", right_on="uid")["source"])
        readers = model.pairs("READS", targets=datasets).filter(
            ~pl.col("source").str.contains("^(query|run):")
        )
        for user, table in (*made["source", "target"].iter_rows(), *readers["source", "target"].iter_rows()):
            yield (
                user,
                self._how("reads it", table, depth),
                [user] * (not user.startswith(("job:", "column:"))),
            )
        if depth == 1:
            writers = model.pairs("WRITES", targets=datasets).filter(pl.col("source").str.starts_with("job:"))
            yield from ((job, "writes it", ()) for job in writers["source"])
            yield from self._of_keys(
                {part for parts in with_parts(model, datasets).values() for part in parts}
            )

    def _of_jobs(self, columns: set[str]) -> pl.DataFrame:
        used = job_columns(self._model).filter(pl.col("column").is_in(list(columns)))
        return used.select(query="job", column="column", how="how")

    def _of_keys(self, columns: set[str]) -> Iterator[tuple[str, str, Collection[str]]]:
        referring = self._model.edges("REFERENCES", targets=columns).filter(prop("confidence").is_null())
        return (
            (table, "foreign key", ()) for table in datasets_of(self._model, referring["source"]).values()
        )

    def _consumers(self, tables: list[str]) -> Iterator[tuple[str, str]]:
        """Dashboards and the like, which do not say what columns they show."""
        pairs = self._model.pairs("DERIVED_FROM", "READS", targets=tables)
        others = pairs.filter(~pl.col("source").str.contains("^(query|run|job|table|file|column):"))
        return others["source", "target"].iter_rows()

    def _how(self, how: str, table: str, depth: int) -> str:
        if depth == 1:
            return how
        self.causes.add(table)
        return table


def _columns(uids: Collection[str]) -> set[str]:
    return {uid for uid in uids if uid.startswith("column:")}


def _people(model: ReadModel, walk: _Walk) -> list[User]:
    """Those whose queries read a lost column, or a table that goes or fails."""
    columns = _columns(walk.lost)
    of_columns = succeeded(reads_of(model, columns)).select("person", "query", "day", "runs", "asset")
    reading = model.pairs("READS", targets=walk.lost - columns).select(query="source", asset="target")
    of_tables = succeeded(issued(model, reading["query"].unique())).join(reading, "query")
    reads = pl.concat([of_columns, of_tables.select(of_columns.columns)])
    reads = reads.filter(pl.col("person").str.starts_with("person:"), pl.col("person") != ANONYMOUS)
    is_first = pl.struct("query", "day").is_first_distinct()
    rows = reads.group_by("person").agg(
        pl.col("runs").filter(is_first).sum(), pl.max("day"), pl.col("asset").unique()
    )
    names = model.names.of({*rows["person"], *reads["asset"].unique()})
    people = [
        User(names[who], runs, last, sorted(names[uid] for uid in uses))
        for who, runs, last, uses in rows.iter_rows()
    ]
    return sorted(people, key=lambda one: (-one.runs, one.name))


def _gaps(model: ReadModel, walk: _Walk) -> list[str]:
    tables = sorted(set(datasets_of(model, _columns(walk.lost)).values()) - walk.lost)
    jobs = blind_reads(model, tables)["job"]
    unseen = {gap.asset for gap in gaps_out_of(all_gaps(model), walk.lost)}
    unseen |= {*jobs, *model.pairs("WRITES", sources=jobs)["target"]}
    return sorted(set(model.names.of(set(datasets_of(model, unseen).values()) - walk.broken.keys()).values()))
