"""How much of a real warehouse's lineage is traced: mozilla/bigquery-etl, read as a folder of SQL.

GOVERNANCE_BIGQUERY_ETL names a checkout of that repository.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from governance_assets.graph import local_server
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.gaps import all_gaps, written_columns
from governance_assets.home import Home
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Location, Request, ingest

FILES = ("query", "view", "materialized_view", "script")
OPTIONS = Options(
    dialect="bigquery",
    default_database="moz-fx-data-shared-prod",
    table_pattern=[f"{{schema}}/{{table}}/{name}.sql" for name in FILES],
    exclude=["monitoring*", "udf*"],
    variables={"is_init": False},
)


def outcomes(model: ReadModel) -> dict[str, str]:
    """For each known column of a table that has SQL, what is known of its sources."""
    filled, lost = written_columns(model)
    with_gap = {gap.asset for gap in all_gaps(model)}
    found = {}
    for table in {*model.pairs("WRITES")["target"], *with_gap}:
        for column in model.parts(table, "Column"):
            is_listed = column in lost or table in with_gap
            found[column] = "traced" if column in filled else "in gaps" if is_listed else "unexplained"
    return found


@contextmanager
def loaded() -> Iterator[ContextGraph]:
    """The repository, in a home that is deleted afterwards."""
    if not (checkout := os.environ.get("GOVERNANCE_BIGQUERY_ETL")):
        sys.exit("Set GOVERNANCE_BIGQUERY_ETL to a checkout of mozilla/bigquery-etl.")
    with TemporaryDirectory() as folder:
        home = Home(Path(folder))
        try:
            with ContextGraph(home) as graph:
                ingest(graph, Request([Location(Path(checkout, "sql/moz-fx-data-shared-prod"))], OPTIONS))
                yield graph
        finally:
            local_server.stop(home)


def main() -> None:
    with loaded() as graph:
        counts = Counter(outcomes(graph.model()).values())
    for outcome in ("traced", "in gaps", "unexplained"):
        print(f"{outcome}: {counts[outcome]:,} ({counts[outcome] / counts.total():.1%})")


if __name__ == "__main__":
    main()
