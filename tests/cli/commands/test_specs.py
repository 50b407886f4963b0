import json

import pytest

from tests.workshop import RUNS, days_ago


def test_check_reports_every_problem_at_once(shop, governance):
    shop.write("tally", RUNS)
    shop.write("one", "retreive.queries.a.cypher = x")
    shop.write("two", RUNS + "train.before = [{ type = tfidff }]\nwindow = soon")
    lines = governance("check", status=1).stderr.splitlines()
    assert [line.split(": ")[0].removeprefix("hocon_specs/") for line in lines] == [
        "one.conf:1",
        "two.conf:6",
        "two.conf:7",
    ]
    assert "Did you mean `tfidf`" in lines[1]
    assert governance.json("check", "tally") == [{"spec": "tally", "ok": True, "errors": [], "warnings": []}]


@pytest.mark.keep_quick
def test_preview_shows_each_step_and_writes_nothing(shop, governance):
    stage = '{ type = sql, query = "SELECT period, runs * 2 AS runs FROM input" }'
    shop.write("tally", f"{RUNS}train.before = [{stage}]\npersist.files.path = out")
    position = shop.graph.journal.position
    seen = governance.json("preview", "tally", "--date", days_ago(1))
    assert [step["first"][0]["runs"] for step in seen["steps"]] == [2, 4]
    assert seen["would_write"] == [{"label": "Tally", "facts": 1, "asserted": 1, "retracted": 0}]
    assert shop.graph.journal.position == position
    assert not shop.tables.path("tally").exists()
    assert not (shop.specs / "out").exists()


def test_preview_shows_rules_and_does_not_repeat_a_wide_table(shop, governance):
    wide = "UNWIND [1, 2] AS id RETURN id, 'x y' AS a, 2 AS b, 3 AS c, 4 AS d, 5 AS e"
    train = (
        "before = [{ type = tokenize, input = a, output = items, min_length = 1 }], model.type = fp_growth"
    )
    shop.write("wide", f'retrieve.queries.q.cypher = "{wide}"\ntrain {{ {train} }}')
    steps = [step.splitlines() for step in governance("preview", "wide").stdout.split("\n\n")]
    assert (steps[1][1].split(), steps[1][-1]) == (["id", "items"], "As above: a, b, c, d, e")
    assert (steps[3][0], steps[3][1].split()[:2]) == ("rules: 2 rows", ["antecedent", "consequent"])


def test_run_says_what_did_not_reach_the_graph(shop, governance):
    query = "UNWIND ['table:orders', 'table:gone'] AS t RETURN t, 1 AS n"
    persist = "persist.graph.properties = [{ uid = t, properties = [n] }]"
    shop.write("marks", f'retrieve.queries.q.cypher = "{query}"\n{persist}')
    shop.write("sources/typo", 'path = "../../logz/*.csv"')
    shop.write("sources/rows", 'path = "rows.csv"')
    shop.write("sources/rows.csv", "sql,user\nSELECT 1,a\n,b\n")
    said = governance("run").stdout
    assert "marks: 1 left out of persist.graph.properties[0]" in said
    assert "logz/*.csv: no file matches" in said
    assert "1 rejected, 0 skipped. `governance rejects sources/rows`" in said
    assert "which is newer" not in said
    assert f"The graph keeps {days_ago(0)}" in governance("run", "marks", "--date", days_ago(1)).stdout
    [checked] = governance.json("check", "sources/typo")
    assert (checked["ok"], "no file matches" in checked["warnings"][0]) == (True, True)


def test_run_reports_what_is_blocked_and_accepts_a_loss_when_asked(shop, governance):
    def numbers(last):
        query = f'retrieve.queries.a.cypher = "UNWIND range(1, {last}) AS n RETURN n"'
        shop.write(
            "numbers", query + "\npersist { graph.nodes = [{ label = Number, key = n }], max_loss = 0.5 }"
        )

    numbers(9)
    shop.phases("numbers")
    numbers(4)
    shop.write("tally", RUNS.replace("RETURN", "RETURN ,"))
    shop.write("reader", 'retrieve.queries.a.cypher = "MATCH (t:Tally) RETURN t.runs AS runs"')
    shop.write("free", 'retrieve.queries.a.cypher = "RETURN 1 AS n"')
    done = governance("run", "--json", status=1)
    assert {one["spec"]: one["status"] for one in json.loads(done.stdout)} == {
        "tally": "failed",
        "reader": "blocked",
        "numbers": "blocked",
        "free": "success",
    }
    assert "needs `tally`, which is broken" in done.stderr
    assert "Number from 9 to 4" in done.stderr
    assert "warning: The result is 56% smaller" in governance("run", "numbers", "--accept-loss").stdout
    assert len(shop.rows("MATCH (n:Number) RETURN n.uid")) == 4


def test_run_then_status_then_forget(shop, governance):
    path = shop.write("tally", RUNS)
    assert governance.json("status")["stale"] == ["tally"]
    [outcome] = governance.json("run")
    assert outcome.items() >= {"spec": "tally", "status": "success", "model": None, "written": 1}.items()
    assert governance.json("status")["stale"] == []
    path.unlink()
    assert "governance forget tally" in governance("status").stdout
    governance("forget", "tally")
    assert governance.json("cypher", "MATCH (t:Tally) RETURN t") == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "taly"], "Did you mean `tally`"),
        (["run", "--date", "1/2/2024"], "--date: `1/2/2024` is not a day"),
        (["backfill", "--from", "today", "--to", "yesterday"], "runs backwards"),
        (["backfill", "--from", "2001-01-01"], "before the first partition"),
        (["cypher", "MATCH (n) DETACH DELETE n"], "read-only"),
    ],
)
def test_a_mistake_gets_one_line(shop, governance, words, message):
    shop.write("tally", RUNS)
    done = governance(*words, "--json", status=1)
    [line] = done.stderr.splitlines()
    assert message in line
    assert not done.stdout
