"""Query assist: fits its weights, validates them, and times it.

    python -m benchmarks.assist            # latency on the sample and on 10,000 tables; cost of literals
    python -m benchmarks.assist validate   # accuracy and calibration on held-out queries
    python -m benchmarks.assist fit        # the same, and writes catalog/assist/weights.json

The cases and the popularity baseline are those of ../shared/tools/score_assist.py. The later Stack Exchange
file is never read: it is that tool's test set.
"""

import asyncio
import csv
import json
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import asdict
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import figures
from benchmarks.peers import DATA
from governance_assets.catalog.assist import weights
from governance_assets.catalog.assist.assistant import Assistant
from governance_assets.catalog.assist.proposals.choice import propose
from governance_assets.home import Home
from governance_assets.sample.company import write_sample
from governance_assets.sql.shape import shape

VOTES = ("popular", "same_tables", "similar", "nearest", "pattern")
# These overlap, so a free fit turns some negative. More use must never count against a candidate.
SUPPORT = (*VOTES, "anywhere", "foreign_key", "joined", "named")


def governance(home, *words):
    command = [Path(sys.executable).with_name("governance"), *words]
    subprocess.run(
        command, env=os.environ | {"GOVERNANCE_HOME": str(home)}, check=True, stdout=subprocess.DEVNULL
    )


def trained(path, dialect, *files, patterns=True):
    if not (home := Home(path)).exists:
        try:
            governance(home.path, "ingest", *files, "--dialect", dialect)
            if patterns:
                governance(home.path, "run", "query_patterns")
        finally:
            governance(home.path, "stop")
    return home


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        rows = csv.DictReader(file)
        return [{"query_text" if key == "sql" else key: cell for key, cell in row.items()} for row in rows]


def written(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def splits(work):
    """Name, dialect, schema, the rows to learn from and the rows held out."""
    folder = DATA / "stackexchange"
    rows = sorted(read(folder / "queries_2010_2014.csv"), key=lambda row: row["start_time"])
    third, schema = len(rows) // 3, folder / "schema.sql"
    yield "last third", "tsql", schema, rows[:-third], rows[-third:]
    yield "second third", "tsql", schema, rows[:third], rows[third:-third]
    yield "first third", "tsql", schema, rows[third:], rows[:third]
    schema, *_, log = write_sample(work / "sample files", date(2026, 1, 31))
    shapes = defaultdict(list)
    for row in read(log):
        shapes[shape(row["query_text"], "postgres").fingerprint].append(row)
    groups = list(shapes.values())
    random.Random(0).shuffle(groups)
    held = [group[0] for group in groups[:60]]
    yield "sample", "postgres", schema, [row for group in groups[60:] for row in group], held
    yield "schema only", "postgres", schema, [], held[:30]


def examples(tool, assistant, cases, dialect):
    """The signs of each candidate, and whether the finished query had it."""
    for case in cases:
        at = assistant._context(case.sql, case.cursor, 20, dialect, None)
        for one in propose(at, {}):
            if one.signs and one.assets and (one.kind == "join") == (case.clause == "join"):
                [item] = tool.items_of(case.clause, [{"refers_to": [str(asset) for asset in one.assets]}])
                yield case.clause, one.signs, item in case.answer


def logistic(signs, right, positive):
    """The bias and the weights. scikit-learn's regression cannot keep a weight above zero."""
    signs = np.column_stack([np.ones(len(signs)), signs])

    def loss(w):
        score, penalty = signs @ w, 5 * np.r_[0, w[1:]]
        value = np.sum(np.logaddexp(0, score) - right * score) + penalty @ w / 2
        return value, signs.T @ (expit(score) - right) + penalty

    bounds = [(0.05 if bounded else None, None) for bounded in (False, *positive)]
    return minimize(loss, np.zeros(signs.shape[1]), jac=True, bounds=bounds).x


def fitted(rows):
    models = {}
    for model in ("table", "join", "select", "where", "group_by", "other"):
        own = [row for row in rows if row[0] == model or (model == "other" and row[0] in ("select", "where"))]
        names = VOTES if model == "other" else sorted({name for row in own for name in row[1]})
        signs = np.array([[row[1].get(name, 0) for name in names] for row in own], dtype=float)
        fit = logistic(signs, np.array([row[2] for row in own]), [name in SUPPORT for name in names])
        found = zip(("bias", *names), fit, strict=True)
        models[model] = {name: round(float(weight), 2) for name, weight in found}
    return models


def validate(work, *, save):
    sys.path.insert(0, str(DATA.parent / "tools"))
    import score_assist as tool

    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    sets = {}
    for name, dialect, schema, train, held in splits(work):
        logs = [written(work / f"{name}.csv", train)] if train else []
        assistant = Assistant(trained(work / name, dialect, schema, *logs, patterns=bool(train)))
        listed = (table for table in assistant._schema.tables.values() if table.catalogued)
        tables = {table.name.parts[-1].lower(): set(table.columns) for table in listed}
        cases = tool.read_cases(written(work / "held.csv", held), tables, dialect)
        known = (
            tool.read_cases(
                written(work / "known.csv", list({r["query_text"]: r for r in train}.values())[:1500]),
                tables,
                dialect,
            )
            if train
            else []
        )
        sets[name] = assistant, dialect, cases, known, list(examples(tool, assistant, cases, dialect))
    bins = defaultdict(list)
    figures.heading("Mean average precision at 5", "held out", "clause", "ours", "popularity", "ratio")
    for name, (assistant, dialect, cases, known, rows) in sets.items():
        # Each set is scored with weights that were fitted on the others.
        weights.WEIGHTS.update(fitted([row for other in sets if other != name for row in sets[other][4]]))
        found = (assistant.suggest(case.sql, case.cursor, top=20, dialect=dialect) for case in cases)
        ranked = [tool.items_of(c.clause, [*map(asdict, one)]) for c, one in zip(cases, found, strict=True)]
        popularity = tool.scores(cases, tool.rank_by_popularity(known, cases))
        for clause, ours in tool.scores(cases, ranked).items():
            ratio = f"{ours / popularity[clause]:.2f}" if popularity[clause] else ""
            figures.row(name, clause, f"{ours:.3f}", f"{popularity[clause]:.3f}", ratio)
        for clause, signs, right in rows:
            confidence = weights.probability(clause, signs)
            bins[int(confidence * 5)].append((confidence, right))
    figures.heading("Calibration", "mean confidence", "share that is right", "candidates")
    for _, pairs in sorted(bins.items()):
        figures.row(*(f"{mean:.2f}" for mean in np.mean(pairs, axis=0)), f"{len(pairs):,}")
    if save:
        models = fitted([row for one in sets.values() for row in one[4]])
        lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(model)}" for name, model in models.items())
        Path(weights.__file__).with_name("weights.json").write_text(f"{{\n{lines}\n}}\n")


def large_warehouse(work, size=10_000):
    """Synthetic: as many tables as query shapes, with a few tables that most queries read."""
    rng, columns = random.Random(0), [f"c{number}" for number in range(8)]
    listed = ", ".join(f"{column} int" for column in columns)
    (schema := work / "large.sql").write_text(
        "".join(f"CREATE TABLE s{n % 50}.t{n} (id int PRIMARY KEY, {listed});\n" for n in range(size))
    )
    texts = set()
    while len(texts) < size:
        a, b = (int(size ** rng.random()) - 1 for _ in range(2))
        w, x, y, z = rng.sample(columns, 4)
        source = f"s{a % 50}.t{a} a JOIN s{b % 50}.t{b} b ON b.id = a.{w}"
        texts.add(f"SELECT a.{x}, SUM(b.{y}) FROM {source} WHERE a.{z} = 1 GROUP BY a.{x}")
    rows = [{"user": f"analyst_{rng.randrange(40):02}", "query_text": text} for text in sorted(texts)]
    return schema, written(work / "large.csv", rows)


def latency(home, log):
    opening, assistant = figures.timed(lambda: Assistant(home))
    warming = figures.timed(assistant.warm)[0]
    texts, rng, times = [row["query_text"] for row in read(log)], random.Random(0), []
    for sql in rng.choices(texts, k=2000):
        cut = rng.randrange(len(sql) + 1)
        text = sql if rng.random() < 0.5 else sql[:cut]
        times.append(figures.timed(partial(assistant.suggest, text, cut, user="analyst_03"))[0] * 1000)
    return (
        f"{opening:.2f} s",
        f"{warming:.2f} s",
        *(f"{ms:.1f} ms" for ms in np.percentile(times, [50, 95, 99])),
    )


async def served_latency(home, log):
    """By the clock, from an editor's change of the text to the answer of `governance lsp`."""
    client, uri, times = LanguageClient("benchmark", "1"), "file:///draft.sql", []
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda _: None)
    program, environment = (
        str(Path(sys.executable).with_name("governance")),
        {"GOVERNANCE_HOME": str(home.path)},
    )
    await client.start_io(program, "lsp", env=os.environ | environment)
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    client.text_document_did_open(lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "sql", 0, "")))
    rng = random.Random(0)
    texts = [" ".join(row["query_text"].split()) for row in rng.choices(read(log), k=500)]
    # The first half warms it.
    for version, sql in enumerate(texts * 2, 1):
        cut, start = rng.randrange(len(sql) + 1), time.perf_counter()
        change = lsp.TextDocumentContentChangeWholeDocument(sql[:cut])
        document = lsp.VersionedTextDocumentIdentifier(version, uri)
        client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
        asked = lsp.CompletionParams(lsp.TextDocumentIdentifier(uri), lsp.Position(0, cut))
        await client.text_document_completion_async(asked)
        times.append((time.perf_counter() - start) * 1000)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return (f"{ms:.1f} ms" for ms in np.percentile(times[500:], [50, 95, 99]))


def speed(work):
    sample = write_sample(work / "sample files", date(2026, 1, 31))
    columns = ("synthetic home", "opening", "warming", "median", "95th percentile", "99th")
    figures.heading("Suggestions at 2,000 random cursors, in CPU time", *columns)
    for name, files in (("the sample", sample), ("10,000 tables", large_warehouse(work))):
        figures.row(name, *latency(home := trained(work / name, "postgres", *files), files[-1]))
        figures.row(f"{name}, through `lsp`", "", "", *asyncio.run(served_latency(home, files[-1])))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        # Homes are kept between runs in a folder that is named.
        (work := Path(os.environ.get("BENCHMARK_FOLDER") or scratch)).mkdir(parents=True, exist_ok=True)
        match sys.argv[1:]:
            case []:
                speed(work)
            case ["validate" | "fit" as task]:
                validate(work, save=task == "fit")
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
