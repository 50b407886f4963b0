"""Short ways to write an input, to load it, and to see what came of it."""

import json

import polars as pl

from governance_assets.graph.projection import elements, live_nodes
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Request, ingest, locations


def write(path, content):
    """A list becomes JSON Lines."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else "".join(f"{json.dumps(v)}\n" for v in content))
    return path


def load(graph, *inputs, options=None, **more):
    return ingest(graph, Request(locations(list(map(str, inputs))), Options(**options or {}), **more))


def counts(report):
    """Read, loaded, duplicates and rejected, over all inputs."""
    names = ("read", "loaded", "duplicates", "rejected")
    return tuple(sum(getattr(one, name) for one in report.inputs) for name in names)


def journalled(graph):
    """The graph that the journal adds up to, without asking a server."""
    return sorted(elements(graph.journal.asserted(), live_nodes(graph.journal)).iter_rows())


def all_kept(home):
    """Everything in the home's own files, unpacked, as one text."""
    files = [file for folder in ("journal", "sources") for file in (home.path / folder).rglob("*.*")]
    tables = [file for file in files if file.suffix == ".parquet"]
    return "\n".join(
        [
            *(repr((pl.read_parquet(file).rows(), pl.read_parquet_metadata(file))) for file in tables),
            *(file.read_text() for file in files if file not in tables),
        ]
    )


def csv_text(header, *rows):
    """`header` is words."""
    return pl.DataFrame(list(rows), header.split(), orient="row").write_csv()


def tables(graph):
    return {name.lower() for (name,) in graph.read("MATCH (t:Table) RETURN t.name").values}


def runs(graph):
    """By the last part of a table's name: how often queries that read it ran."""
    found = graph.read("MATCH ()-[i:ISSUED]->(:Query)-[:READS]->(t:Table) RETURN t.uid, sum(i.runs)")
    return {uid.replace(":", ".").rpartition(".")[2]: count for uid, count in found.values}
