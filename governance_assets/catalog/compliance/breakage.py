"""Follows the loss of some tables or columns to all that stops working."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import polars as pl

from governance_assets.catalog.compliance.data import columns_in, datasets_of, ended_tables, with_parts
from governance_assets.catalog.compliance.jobs import job_columns
from governance_assets.catalog.compliance.replaced import replaced_definitions
from governance_assets.catalog.lineage.links import MAKES_VIEW
from governance_assets.graph.model import ReadModel, prop
from governance_assets.graph.rules.column_reads import column_reads

# Here a view holds on to every column of a `*`, also those that its outer query leaves out.
_STAR_BINDS = ("postgres", "redshift")
# Here a view expands its `*` each time that it is read, so it only loses the column.
_STAR_EXPANDS = ("bigquery", "sqlite")
_VIA = pl.col("key").str.extract(r'"via":"((?:[^"\\]|\\.)+)"')


class Dependant(NamedTuple):
    uid: str
    how: str
    source: str
    """The table or file on which it depends."""
    loses: Collection[str] = ()
    """What goes with it: itself, or just some of its columns."""


class Breakage:
    """What names a lost column fails as a whole. A job with a `*` runs on, and only loses a column."""

    def __init__(self, model: ReadModel, start: Collection[str], spared: Collection[str]) -> None:
        self._model, self._replaced = model, replaced_definitions(model)
        self.broken: dict[str, tuple[int, list[Dependant]]] = {}
        """Each with its distance from the start."""
        self.views: set[str] = set()
        self.lost: set[str] = set()
        """The columns that go, and the tables and files that go or fail."""
        left_out, ended = {*spared, *start, *datasets_of(model, start).values()}, ended_tables(model)
        new, depth = set(start), 1
        while new:
            columns = self._with_parts(columns_in(new))
            self.lost |= new | columns
            reached = [*self._of_columns(columns), *self._of_datasets(new - columns)]
            reached += self._of_start(new) if depth == 1 else ()
            found = defaultdict(list)
            for one in reached:
                if one.uid not in left_out:
                    found[one.uid].append(one)
            # A job's own staging table, which it drops again, passes the failure on.
            for uid in found.keys() - ended:
                self.broken.setdefault(uid, (depth, found[uid]))
            new = {uid for some in found.values() for one in some for uid in one.loses} - self.lost
            depth += 1

    def _of_start(self, start: set[str]) -> Iterator[Dependant]:
        """What breaks only if a thing really goes, and not if it merely fails to be filled."""
        model, columns = self._model, columns_in(start)
        writers = {
            *model.pairs("WRITES", targets=start - columns)["source"],
            *model.edges("DERIVED_FROM", sources=columns).select(_VIA).to_series().drop_nulls(),
        }
        yield from (Dependant(uid, "writes it", "") for uid in writers if uid.startswith("job:"))
        keys = model.edges("REFERENCES", targets=self._with_parts(start)).filter(prop("confidence").is_null())
        yield from (Dependant(uid, "foreign key", "") for uid in datasets_of(model, keys["source"]).values())

    def _of_columns(self, columns: set[str]) -> Iterator[Dependant]:
        if not columns:
            return
        model, dataset = self._model, datasets_of(self._model, columns)
        uses = self._uses(dataset)
        derived = defaultdict(set)
        for made, table in datasets_of(model, model.pairs("DERIVED_FROM", targets=columns)["source"]).items():
            derived[table].add(made)
        for query, column, how, table, dialect in self._with_targets(uses).iter_rows():
            is_view = table in self.views
            if (query, table) in self._replaced or (
                how == "star" and not (is_view and dialect in _STAR_BINDS)
            ):
                continue
            runs_on = how == "whole_row" and (not is_view or dialect in _STAR_EXPANDS)
            how = "whole_row" if how == "star" else how
            if query.startswith("job:"):
                yield Dependant(query, how, dataset[column])
            if table:
                yield Dependant(table, how, dataset[column], derived[table] if runs_on else [table])
        yield from self._consumers(uses, dataset)

    def _uses(self, dataset: dict[str, str]) -> pl.DataFrame:
        """Each `query` or job, `column` and `how`, which is `star` where a `*` is then narrowed."""
        model = self._model
        uses = column_reads(model, dataset).filter(pl.col("query").str.starts_with("query:"))
        of_table = pl.DataFrame({"column": list(dataset), "target": list(dataset.values())})
        stars = model.edges("READS", targets=set(dataset.values())).filter(prop("star") == "true")
        stars = stars.join(of_table, "target").select(query="source", column="column", how=pl.lit("star"))
        of_jobs = job_columns(model).join(of_table, "column").select(query="job", column="column", how="how")
        return pl.concat([uses, stars.join(uses, ["query", "column"], "anti"), of_jobs])

    def _with_targets(self, uses: pl.DataFrame) -> pl.DataFrame:
        """Adds each table that the query writes, and its dialect. Notes which of those tables are views."""
        model = self._model
        writes = model.pairs("WRITES", sources=uses["query"].unique()).select(query="source", table="target")
        queries = model.nodes("Query", uids=writes["query"]).select(
            query="uid", dialect=prop("dialect"), is_view=prop("name").str.contains(MAKES_VIEW.pattern)
        )
        writes = writes.join(queries, "query", "left")
        tables = model.nodes("Table", uids=writes["table"])
        self.views.update(writes.filter("is_view")["table"])
        self.views.update(tables.filter(prop("kind").str.contains("view"))["uid"])
        return uses.join(writes.drop("is_view"), "query", "left")

    def _consumers(self, uses: pl.DataFrame, dataset: dict[str, str]) -> Iterator[Dependant]:
        """Dashboards and the like. One whose queries are not logged may show any column."""
        edges = self._model.edges("DERIVED_FROM", "READS", targets=set(dataset.values()))
        edges = edges.filter(~pl.col("source").str.contains("^(query|run|job|table|file|column):"))
        hows = defaultdict(set)
        for query, column, how in uses.filter(pl.col("how") != "star").iter_rows():
            hows[query, dataset[column]].add(how)
        for consumer, table, via in edges.select("source", "target", _VIA).iter_rows():
            for how in hows[via, table] if via and via.startswith("query:") else ["whole_row"]:
                yield Dependant(consumer, how, table, [consumer])

    def _of_datasets(self, datasets: set[str]) -> Iterator[Dependant]:
        if not datasets:
            return
        model = self._model
        made = model.edges("DERIVED_FROM", targets=datasets).select("source", "target", via=_VIA)
        queries = model.nodes("Query", uids=made["via"].drop_nulls())
        defining = queries.filter(prop("name").str.contains(MAKES_VIEW.pattern))
        self.views.update(made.join(defining, left_on="via", right_on="uid")["source"])
        readers = model.pairs("READS", targets=datasets).filter(
            ~pl.col("source").str.contains("^(query|run):")
        )
        users = [(user, table) for user, table, via in made.iter_rows() if (via, user) not in self._replaced]
        for user, table in (*users, *readers["source", "target"].iter_rows()):
            yield Dependant(user, "reads it", table, () if user.startswith(("job:", "column:")) else [user])

    def _with_parts(self, uids: Collection[str]) -> set[str]:
        return {part for parts in with_parts(self._model, uids).values() for part in parts}
