"""How well `table_clusters` recovers the families of datasets in mozilla/bigquery-etl, beside Louvain.

`fenix`, `fenix_derived` and `fenix_external` are one family. Neither method sees the names of datasets.
GOVERNANCE_BIGQUERY_ETL names a checkout of that repository.
"""

import re
from itertools import combinations
from statistics import mean

from benchmarks.figures import heading, row, verdict
from benchmarks.peers import apart

SEEDS, TARGET = range(5), 0.52


def family(name: str) -> str:
    return re.sub(r"_(derived|external)$", "", ["", *name.split(".")][-2])


def louvain(path: str) -> list[list[int]]:
    """For each seed, the community of each table. The file lists each table's queries."""
    import json
    from collections import defaultdict
    from pathlib import Path

    import networkx as nx

    graph, tables_of = nx.Graph(), defaultdict(list)
    for table, queries in enumerate(json.loads(Path(path).read_text())):
        graph.add_node(table)
        for query in queries:
            tables_of[query].append(table)
    graph.add_edges_from(pair for tables in tables_of.values() for pair in combinations(tables, 2))
    found = (nx.community.louvain_communities(graph, seed=seed) for seed in SEEDS)
    places = ({table: at for at, tables in enumerate(one) for table in tables} for one in found)
    return [[place[table] for table in sorted(place)] for place in places]


def compare(graph) -> None:
    import json

    from sklearn.metrics import adjusted_mutual_info_score

    from governance_assets.compose.project import load_project
    from governance_assets.pipeline.partitions import today
    from governance_assets.pipeline.phases import SpecRun
    from governance_assets.pipeline.project import shipped_specs
    from governance_assets.pipeline.tables import Tables

    run = SpecRun(load_project(shipped_specs()), "table_clusters", today(), graph, Tables(graph.home))
    retrieved, spec = run.retrieve(), run.spec
    tables = retrieved.tables["retrieved"]
    families = [family(name) for name in tables["full_name"]]
    ours = []
    for seed in SEEDS:
        run.spec = spec.model_copy(update={"train": spec.train.model_copy(update={"seed": seed})})
        ours.append(run.train(retrieved).tables["fitted"]["cluster"].fill_null(-1).to_list())
    (path := graph.home.path / "queries.json").write_text(json.dumps(tables["queries"].to_list()))
    methods = {"`table_clusters`": ours, "Louvain": apart(louvain, str(path), peer="networkx")}

    title = f"Adjusted mutual information with {len(set(families))} families of {len(families):,} tables"
    heading(title, "method", "clusters", "default seed", "mean of 5 seeds", "range")
    means = []
    for name, labellings in methods.items():
        scores = [adjusted_mutual_info_score(families, labels) for labels in labellings]
        means.append(mean(scores))
        spread = f"{min(scores):.3f} to {max(scores):.3f}"
        row(name, len(set(labellings[0])), f"{scores[0]:.3f}", f"{means[-1]:.3f}", spread)
    print("\n" + verdict(f"A mean of {TARGET}", means[0] >= TARGET))


def main() -> None:
    from benchmarks.warehouse_lineage import loaded

    with loaded() as graph:
        compare(graph)


if __name__ == "__main__":
    main()
