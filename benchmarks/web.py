"""Each route of the API and each page, on a synthetic home: warm, and as the first request after an edit.

    python -m benchmarks.web [TABLES] [--home FOLDER] [--only REGEX] [--writes]

Each table has 15 columns, a profile, three recommendations, lineage and a query that 3 of 200 people ran.
The edit tags a column, and accepts a policy for its table. Nothing runs in the background, so the request
after it pays for all that it needs. Each figure is a median, as elapsed and as CPU time of all threads.
`--writes` also copies the home to the local graph server, and times edits there.
"""

import argparse
import json
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path

import polars as pl
import psutil
from fastapi.testclient import TestClient

from benchmarks.search import catalogue
from governance_assets.catalog.recommend.recommendation import COLUMNS, recommendation_id, recommendation_uid
from governance_assets.graph import local_server
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import Facts, merged
from governance_assets.graph.journal import Journal
from governance_assets.graph.schema import STEWARDS
from governance_assets.home import Home
from governance_assets.ingest.store.profile_file import ProfileFile
from governance_assets.pipeline.persist.recommendations import facts_of
from governance_assets.web.app import create_app

API = """status overview recommendations recommendations?name={table}&status=all
    recommendations.csv?kind=policy search?q=customer search?q=*&filter=tag:pii&kind=column search/fields
    asset?name={table} asset/history?name={table} asset/use?name={table} asset/profile?name={table}
    asset/quality?name={table} lineage/graph?name={table} lineage/graph?name={table}&columns=true
    lineage/hops?name={table}&direction=downstream profiles profiles/tables?source=warehouse learned
    learned/groups?label=TableCluster learned/members?name=tablecluster:0"""
PAGES = """/ /?kind=term&page=20 /search?q=customer /asset?name={table} /asset?name={table}&tab=history
    /lineage /lineage?name={table} /profiles /profiles?table={table} /assist /learned /catalog
    /catalog?q=customer /catalog?of=terms /catalog?of=policies /catalog?of=tags /catalog?of=people
    /names?kind=governed&q=cust /asset?name=tag:pii /asset?name=policy:policy+0 /asset?name=term:term+0
    /asset?name={table}&tab=readers /asset?name={table}&tab=impact /personal-data?tab=review
    /personal-data?tab=confirmed /audit /audit?name={table} /lineage?name=customer /sources"""
LIMIT_MS = 300


def build(home: Home, tables: int) -> None:
    chance, base, facts, groups = random.Random(0), catalogue(tables).frame(), Facts(), Facts()
    uids, recommended = base.filter(label="Table")["uid"].to_list(), []
    columns = dict(base.filter(label="PART_OF").group_by("target").agg("uid").rows())
    policies = [facts.named("Policy", f"policy {number}") for number in range(20)]
    terms = [facts.named("Term", f"term {number}") for number in range(500)]
    for term in terms[:100]:
        facts.edge(chance.choice(policies), "GOVERNS", term)
    for number, uid in enumerate(uids):
        name, own, source = uid.removeprefix("table:"), columns[uid], uids[number // 3]
        first, second = (column.rpartition(".")[2] for column in own[:2])
        text, labels = f"SELECT {first} FROM {name} WHERE {second} = ?", [f"table:{name}"]
        query = facts.named("Query", str(number), text=text, labels=labels, dialect="postgres")
        facts.edge(chance.choice(terms), "ASSIGNED_TO", own[0])
        if source != uid:
            facts.edge(uid, "JOINS", source)
            for made, made_from in [(uid, source), *zip(own[:5], columns[source], strict=False)]:
                facts.edge(made, "DERIVED_FROM", made_from, {"via": query}, expression=f"lower({first})")
        group = groups.node("TableCluster", f"tablecluster:{number % 32}", name=name, size=tables // 32)
        groups.edge(uid, "IN_CLUSTER", group)
        for kind, subject, other, link, start in (
            ("policy", uid, policies[0], "GOVERNS", "object"),
            ("term", own[1], chance.choice(terms), "ASSIGNED_TO", "object"),
            ("related_table", uid, chance.choice(uids), "RELATED_TO", "subject"),
        ):
            evidence = [f"{name} is read together with {source} in {number} queries", "It has no policy"]
            recommended.append((kind, subject, subject, other, other, chance.random(), evidence, link, start))
    journal, provenance = Journal(home), Provenance("benchmark")
    journal.append("source:synthetic", merged(pl.concat([base, facts.frame()])), provenance)
    journal.append("spec:table_clusters", groups.frame(), provenance)
    journal.append(
        "spec:recommendations", facts_of(pl.DataFrame(recommended, COLUMNS, orient="row")), provenance
    )
    with ProfileFile(home).changing() as connection:
        connection.register("parts", base.filter(label="PART_OF").select("uid", "target"))
        owner = f"'warehouse' AS source, TIMESTAMP '{date(2025, 7, 1)}' AS profiled_at, 1000 AS rows"
        connection.execute(f"""
            INSERT INTO tables BY NAME SELECT DISTINCT {owner}, target[7:] AS table_name, target AS uid,
              [] AS primary_key, [] AS keys, [] AS dependencies, [] AS approximate_keys,
              [] AS approximate_dependencies FROM parts ORDER BY uid;
            INSERT INTO columns BY NAME SELECT {owner}, target[7:] AS table_name, uid, 'text' AS type,
              split_part(uid, '.', 3) AS column_name, 0 AS nulls, 10 AS distinct_values, false AS all_null,
              false AS withheld, [{{value: 'v' || n, count: 100}} FOR n IN range(10)] AS top_values
            FROM parts ORDER BY uid""")


def edit(journal: Journal, table: str, column: str) -> None:
    """What `tag` and `accept` journal."""
    facts, policy = Facts(), "policy:policy 0"
    facts.edge(column, "TAGGED", "tag:pii")
    decision = recommendation_uid(recommendation_id("policy", table, policy))
    said = {"status": "accepted", "decided_by": "steward_01", "kind": "policy", "score": 0.5}
    facts.annotation("Recommendation", decision, **said)
    facts.edge(decision, "ABOUT", table)
    facts.edge(decision, "RECOMMENDS", policy)
    facts.edge(policy, "GOVERNS", table, accepted=[decision])
    journal.append(STEWARDS, facts.frame(), Provenance("benchmark"))


def timed(ask: Callable[[], object], repeats: int, before: Callable[[], object] = int) -> tuple[int, int]:
    times = []
    for _ in range(repeats):
        before()
        start = time.perf_counter(), time.process_time()
        ask()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    elapsed, cpu = (round(1000 * statistics.median(column)) for column in zip(*times, strict=True))
    return elapsed, cpu


def measure(home: Home, only: str, writes: bool) -> None:
    app = create_app(home)
    client, cache = TestClient(app, base_url="http://127.0.0.1"), app.state.services.cache
    print("Warming up: {:,} ms, {:,} ms of CPU".format(*timed(cache.warm, 1)), flush=True)
    parts = Journal(home).asserted(pl.col("label") == "PART_OF").unique("target", maintain_order=True)
    table, turn = parts["target"][1].removeprefix("table:"), count(cache.now().model.position)

    def ask(path: str, body: object = None) -> None:
        answer = client.get(path) if body is None else client.post(path, json=body)
        assert answer.is_success, (path, answer.text)

    def one_edit() -> None:
        cache.warm()
        edit(Journal(home), *parts["target", "uid"].row(next(turn) % len(parts)))

    paths = [*(f"/api/v1/{path}" for path in API.split()), *PAGES.split()]
    asks = {path: partial(ask, path.format(table=table)) for path in paths}
    asks["/api/v1/suggestions"] = partial(ask, "/api/v1/suggestions", {"sql": f"SELECT * FROM {table} JOIN "})
    print("| request | warm, ms | CPU | after an edit, ms | CPU |\n| --- | --- | --- | --- | --- |")
    for path, request in asks.items():
        if re.search(only, path):
            request()
            figures = (*timed(request, 3), *timed(request, 3, one_edit))
            miss = " (over)" * (max(figures[::2]) >= LIMIT_MS)
            print(f"| `{path}`{miss} |", " | ".join(f"{figure:,}" for figure in figures), "|", flush=True)
    print(f"Memory: {psutil.Process().memory_info().rss / 2**30:.1f} GiB")
    if writes:
        with ContextGraph(home) as graph:
            graph.catch_up()
        first = cache.now().inbox.select(kinds=["policy"]).recommendations[0]
        for path, body in {
            "asset/tag": {"name": table, "tags": ["finance"]},
            "recommendations/accept": {"ids": [first.id]},
            "recommendations/undo": {"ids": [first.id]},
            "recommendations/dismiss": {"ids": [first.id]},
        }.items():
            figures = timed(partial(ask, f"/api/v1/{path}", body), 1)
            print(f"POST {path} {json.dumps(body)}: {figures[0]:,} ms, {figures[1]:,} ms of CPU", flush=True)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=int, nargs="?", default=10_000)
    parser.add_argument("--home", type=Path, help="Keep the home here, and use it again.")
    parser.add_argument("--only", default="")
    parser.add_argument("--writes", action="store_true")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(options.home or Path(folder))
        try:
            if not Journal(home).position:
                build(home, options.tables)
            measure(home, options.only, options.writes)
        finally:
            local_server.stop(home)


if __name__ == "__main__":
    main(sys.argv[1:])
