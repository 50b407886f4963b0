"""Hides a fifth of the sample's term and policy links, and counts how many the specs recommend again.

    python -m benchmarks.link_recovery [SEEDS]

The sample is synthetic. The peer is a baseline that matches names.
"""

import csv
import os
import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks import figures
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.compose.project import load_project
from governance_assets.graph import local_server
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Location, Request, ingest
from governance_assets.orchestration.runs import materialise
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.project import shipped_specs
from governance_assets.sample.company import DIALECT, write_sample

# For each kind: its file, the column that names the term or rule, and the one that lists its assets.
SHEETS = {"term": ("glossary.csv", "term", "assigned_to"), "policy": ("policies.csv", "rule", "governs")}
ASSETS = "MATCH (t:Table) RETURN t.name AS name UNION MATCH (c:Column) RETURN c.qualified_name AS name"


def is_column(name):
    return name.count(".") == 2


def hide(folder, kind, rows, seed):
    """Rewrites the sheet without a fifth of its links. Returns those hidden, and those left."""
    file, name, assets = SHEETS[kind]
    links = {(asset, row[name]) for row in rows for asset in row[assets].split(";") if asset}
    # Terms are recommended for columns only.
    eligible = sorted(link for link in links if kind == "policy" or is_column(link[0]))
    hidden = set(random.Random(seed).sample(eligible, round(len(eligible) / 5)))
    with (folder / file).open("w", newline="", encoding="utf-8") as opened:
        writer = csv.DictWriter(opened, rows[0])
        writer.writeheader()
        for row in rows:
            kept = (asset for asset in row[assets].split(";") if (asset, row[name]) not in hidden)
            writer.writerow(row | {assets: ";".join(kept)})
    return hidden, links - hidden


def words(name):
    return {word.removesuffix("s") for word in re.findall("[a-z]+", name.rpartition(".")[2].lower())}


def by_name(kind, rows, left, assets):
    """The baseline: the term or rule with the most alike name, synonym or asset, by shared words."""
    names = [(words(asset), other) for asset, other in left]
    if kind == "term":
        names += [
            (words(text), row["term"]) for row in rows for text in (row["term"], *row["synonyms"].split(";"))
        ]
        assets = filter(is_column, assets - {asset for asset, _ in left})
    for asset in assets:
        own = words(asset)
        alike = (
            (len(own & its) / len(own | its), other) for its, other in names if (asset, other) not in left
        )
        likeness, other = max(alike)
        if likeness >= 0.5:
            yield asset, other


def measure(graph, folder, seeds):
    files, project, totals = (
        write_sample(folder, today()),
        load_project(shipped_specs()),
        defaultdict(Counter),
    )
    sheets = {
        kind: list(csv.DictReader((folder / file).read_text(encoding="utf-8").splitlines()))
        for kind, (file, _, _) in SHEETS.items()
    }
    for seed in range(seeds):
        links = {kind: hide(folder, kind, rows, seed) for kind, rows in sheets.items()}
        report = ingest(graph, Request([Location(path) for path in files], Options(dialect=DIALECT)))
        outcomes = materialise(project, ["missing_terms", "missing_policies"], today(), today(), graph)
        if failures := [*report.errors, *(one.message for one in outcomes if one.is_error)]:
            sys.exit("\n".join(failures))
        assets = {name for (name,) in graph.read(ASSETS).values}
        for kind, (hidden, left) in links.items():
            listed = {(one.subject, one.object) for one in recommendations(graph.model(), kinds=[kind])}
            for method, found in (
                ("specs", listed),
                ("names", set(by_name(kind, sheets[kind], left, assets))),
            ):
                bereft = {asset for asset, _ in hidden}
                judged = sum(asset in bereft for asset, _ in found)
                totals[kind, method].update(
                    hidden=len(hidden), right=len(found & hidden), judged=judged, made=len(found)
                )
    return totals


def main():
    seeds = int(sys.argv[1]) if sys.argv[1:] else 5
    os.environ.pop("NEO4J_URI", None)
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch, "home"))
        try:
            with ContextGraph(home) as graph:
                totals = measure(graph, Path(scratch, "sample"), seeds)
        finally:
            local_server.stop(home)
    bases = {"recall": "hidden", "precision": "judged", "precision over all": "made"}
    columns = ("links", "hidden", "measure", "the specs", "names", "ratio")
    figures.heading(f"Recovering hidden links of the synthetic sample, with {seeds} seeds", *columns)
    for kind in SHEETS:
        both = totals[kind, "specs"], totals[kind, "names"]
        for name, base in bases.items():
            ours, theirs = (n["right"] / max(n[base], 1) for n in both)
            ratio = f"{ours / theirs:.2f}" if theirs else ""
            figures.row(kind, both[0]["hidden"], name, f"{ours:.2f}", f"{theirs:.2f}", ratio)


if __name__ == "__main__":
    main()
