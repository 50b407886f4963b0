import re
import subprocess
import sys

import polars as pl
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.hocon.document import read_hocon
from governance_assets.pipeline.hocon.validate import validate
from governance_assets.pipeline.models.registry import MODELS
from governance_assets.pipeline.stages.registry import STAGES
from governance_assets.pipeline.stages.stage import StageContext
from governance_assets.pipeline.train import Train, train
from governance_assets.sql.catalogue import Catalogue

SALES, STAFF = ["q1", "q2", "q3"], ["q4", "q5", "q6"]
USAGE = pl.DataFrame(
    {
        "table": ["orders", "lines", "prices", "people", "pay"],
        "queries": [SALES, SALES[:2], SALES[1:], STAFF, STAFF[1:]],
        "role": ["sales", "sales", None, "staff", "staff"],
        "runs": [9, 7, 8, 1, None],
        "days": [3, 3, 2, 1, 1],
        "text": ["SELECT id FROM orders", "SELECT 1", "", "not SQL at all (", None],
        "features": [[9.0, 0.0], [8.0, 1.0], [9.0, 1.0], [0.0, 9.0], [1.0, 8.0]],
    }
).with_columns(labels="queries")
# What the examples about columns and decisions read.
COLUMNS = USAGE.with_columns(
    name="role", table_name="table", subject="table", words="queries", decision=pl.col("runs") > 5
)
VARIANTS = {**STAGES.members, **MODELS.members}


@pytest.fixture
def spec(tmp_path):
    def read(text):
        (tmp_path / "spec.conf").write_text(text)
        return validate(read_hocon(tmp_path / "spec.conf"), Train)

    return read


@pytest.fixture
def steps():
    return []


@pytest.fixture
def run(spec, steps, tmp_path):
    def cypher(query, keys):
        return pl.DataFrame({"table": keys, "table_name": keys})

    context = StageContext(tmp_path, {}, cypher, Catalogue, trace=lambda step, table: steps.append(step))
    return lambda text, table=USAGE: train(spec(text), table, context)


def test_stages_then_model_then_stages(run, steps):
    trained = run('''
        before = [{ type = tfidf, input = queries, output = features }]
        model { type = kmeans, features = features, grid { k = [2, 4, 8, 16] } }
        after = [{ type = sql, query = """
          SELECT cluster, list("table" ORDER BY "table"), (SELECT count(*) FROM retrieved, prepared, fitted)
          FROM input GROUP BY 1 ORDER BY 1
        """ }]
    ''')
    assert trained.tables["result"].rows() == [
        (0, ["lines", "orders", "prices"], 125),
        (1, ["pay", "people"], 125),
    ]
    assert set(trained.tables) == {"prepared", "fitted", "candidates", "result"}
    assert (trained.fit.model, trained.fit.params, trained.fit.measure) == ("kmeans", {"k": 2}, "silhouette")
    assert steps == ["train.before[0] tfidf", "train.model kmeans", "train.after[0] sql"]


def test_without_a_model_the_spec_is_a_report(run):
    trained = run('before = [{ type = filter, where = "runs > 7" }]')
    assert trained.fit is None
    assert trained.tables["result"]["table"].to_list() == ["orders", "prices"]


def test_after_sees_the_rules(run):
    trained = run("""
        model { type = fp_growth, items = labels, min_support = 3, min_confidence = 0 }
        after = [{ type = sql, query = "FROM rules" }]
    """)
    assert trained.tables["fitted"]["items"].to_list() == [["q2"]]
    assert trained.tables["result"].columns[:2] == ["antecedent", "consequent"]


def test_a_search_over_algorithms(run):
    trained = run("model = [{ type = kmeans, k = 3 }, { type = gaussian_mixture, grid.k = [2, 3] }]")
    assert trained.tables["candidates"].select("model", "chosen").rows() == [
        ("kmeans", False),
        ("gaussian_mixture", True),
        ("gaussian_mixture", False),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "before = [{ type = drop_nulls }, { type = tfidf, input = querys }]",
            "train.before[1] (tfidf): no column `querys`. Did you mean `queries`?",
        ),
        ("model { type = lda, features = feature }", "train.model (lda): no column `feature`. Did you mean"),
        ("model { type = fp_growth, items = role }", "train.model (fp_growth): column `role` holds String"),
    ],
)
def test_a_failure_starts_with_its_key(run, text, message):
    with pytest.raises(GovernanceError, match=f"^{re.escape(message)}"):
        run(text)


@pytest.mark.parametrize(
    ("text", "key", "message"),
    [
        ("model { type = kmeans, k = 1 }", "model.k", "at least 2"),
        ("model { type = kmeans, grid.k = [2, 1] }", "model.grid.k[1]", "at least 2"),
        ("model { type = kmeans, grid.k = [two] }", "model.grid.k[0]", "whole number"),
        ("model { type = kmeans, grid.k = [] }", "model.grid.k", "empty"),
        ("model { type = kmeans, grid.restart = [1] }", "model.grid.restart", "Did you mean `restarts`?"),
        ("model { type = kmeans, k = 2, grid.k = [3] }", "model.grid.k", "also given plainly"),
        ("model = [{ type = lda }, { type = kmean }]", "model[1].type", "Did you mean `kmeans`?"),
        (
            "model { type = fp_growth, grid.min_support = [1.5] }",
            "model.grid.min_support[0]",
            "share below 1",
        ),
        (
            "model { type = fp_growth, min_length = 3, max_length = 2 }",
            "model.min_length",
            "above `max_length`",
        ),
        ("model = [{ type = lda }, { type = fp_growth }]", "model", "cannot be compared"),
        ("model.type = fp_growth, split = 0.2", "split", "needs a clustering"),
        ("before = [{ type = assemble, input = runs, weights.run = 2 }]", "before[0].weights.run", "`runs`?"),
        ("after = [{ type = python, function = absent.rank }]", "after[0].function", "no file `absent.py`"),
    ],
)
def test_a_mistake_is_reported_once_at_its_key(spec, text, key, message):
    with pytest.raises(GovernanceError) as raised:
        spec(text)
    [problem] = raised.value.problems
    assert problem.key == key
    assert message in problem.message


# These work on a home's journal, and have their tests in tests/catalog.
OF_THE_GRAPH = ("propagate", "check_rules", "unused_grants")


@pytest.mark.parametrize("name", [name for name in VARIANTS if name not in OF_THE_GRAPH])
def test_the_example_runs_on_full_empty_and_null_tables(run, tmp_path, name):
    (tmp_path / "scoring.py").write_text("def busiest(table, top): return table.head(top)")
    [example] = re.findall(r"```hocon(.*?)```", VARIANTS[name].__doc__, re.DOTALL)
    text = f"before = [{example}]" if name in STAGES.members else f"model = {example.strip()}"
    full = USAGE if name == "lookup" else COLUMNS
    trained = run(text, full)
    assert trained.tables["result"].height
    assert trained.fit is None or trained.fit.fitted
    nulls = pl.DataFrame({column: [None] for column in full.columns})
    empty_lists = nulls.with_columns(pl.Series(column, [[]]) for column in ("queries", "labels", "features"))
    for table in (full.clear(), nulls, nulls.clear(), empty_lists, empty_lists.clear()):
        assert run(text, table).tables["result"].columns == trained.tables["result"].columns


@pytest.mark.parametrize("name", VARIANTS)
def test_every_field_is_described(name):
    assert [key for key, field in VARIANTS[name].model_fields.items() if not field.description] == ["type"]


def test_a_spec_dumps_all_its_settings(spec):
    read = spec(
        "before = [{ type = tfidf, input = a }], model { type = fp_growth, grid.min_support = [5, 0.1] }"
    )
    assert Train.model_validate_json(read.model_dump_json()) == read


@pytest.mark.slow
def test_validating_a_spec_loads_no_heavy_library():
    script = (
        """import sys, governance_assets.pipeline.train\nprint({"sklearn", "scipy"} & set(sys.modules))"""
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
