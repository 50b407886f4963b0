from governance_assets.pipeline.forget import forget
from governance_assets.pipeline.staleness import freshness
from tests.workshop import RUNS, days_ago


def test_spec_runs_appear_and_leave_the_journal_alone(shop, ask, pairs):
    shop.write("tally", RUNS)
    prices = shop.write("prices.csv", "period,price\nall,2\n").resolve()
    shop.write(
        "bill",
        """
        retrieve { queries.used.spec = tally, queries.prices.file = prices.csv, combine = join, on = period }
        persist.files { format = csv, tables = result }
        """,
    )
    assert [shop.phases(name)["written"] for name in ("tally", "bill")] == [1, 0]
    position = shop.graph.journal.position
    assert [shop.phases(name)["written"] for name in ("tally", "bill")] == [0, 0]
    assert shop.graph.journal.position == position
    assert [one.reasons for one in freshness(shop.project, shop.graph, shop.tables).values()] == [(), ()]

    export = str(shop.graph.home.path.resolve() / f"exports/bill/{days_ago(0)}/result.csv")
    assert pairs("result.csv --upstream") == {
        ("spec:bill", export),
        (str(prices), "spec:bill"),
        ("spec:tally", "spec:bill"),
        ("graph:Person", "spec:tally"),
        ("graph:ISSUED", "spec:tally"),
    }
    [hop] = ask("graph:Tally --upstream --depth 1")
    version = shop.project.specs["tally"].version
    assert hop["configuration"] == {"version": version, "partition": str(days_ago(0))}
    assert [run["id"] for run in hop["runs"]] == ["test"]
    assert pairs("tally --until yesterday") == set()

    forget(shop.graph, "tally", "steward_01")
    assert pairs("tally --upstream") == set()
