import traceback

import pytest

from governance_assets.pipeline.hocon.problems import SpecError
from governance_assets.pipeline.hocon.validate import validate
from tests.pipeline.hocon.example_models import Script, Spec, Tfidf


@pytest.fixture
def problems(read):
    def problems(text, others=None):
        with pytest.raises(SpecError) as caught:
            validate(read(text, others), Spec)
        return [(problem.line, problem.key, problem.message) for problem in caught.value.problems]

    return problems


def test_a_valid_spec_becomes_blocks(read):
    text = "stages = [{ type = tfidf, input = a }, { type = script, path = f.py }]\nedges.e.from.label = T"
    spec = validate(read(text, {"f.py": ""}), Spec)
    assert [type(stage) for stage in spec.stages] == [Tfidf, Script]
    assert spec.stages[0].input == ["a"]
    assert spec.edges["e"].source.label == "T"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('k = "4"', 4),
        ('k = ["4", 5]', [4, 5]),
        ('share = "0.25"', 0.25),
        ('version = "2"', 2),
        ("enabled = yes", True),
        ("enabled = on", True),
        ("enabled = no", False),
        ("enabled = off", False),
        ("description = 1.10", "1.10"),
        ("description = 007", "007"),
        ("description = true", "true"),
    ],
)
def test_hocons_conversions(read, text, expected):
    assert getattr(validate(read(text), Spec), text.split()[0]) == expected


def test_conversions_reach_into_variants(read):
    spec = validate(
        read("last { type = tfidf, input = 2024 }\nstages += { type = tfidf, input = [1.0] }"), Spec
    )
    assert (spec.last.input, spec.stages[0].input) == (["2024"], ["1.0"])


def test_every_problem_at_once_in_the_order_of_lines(problems):
    text = """share = 0
    stages = [
      { type = tfidf, input = a, min_count = 0 }
      { type = tfidf, inptu = a }
      { type = script, path = gone.py }
      { type = tfdif }
    ]
    edges.e {
      form { label = A }
      to { lable = B }
    }
    descripton = x
    """
    assert problems(text) == [
        (1, "share", "must be more than 0."),
        (3, "stages[0].min_count", "must be at least 1."),
        (4, "stages[1].inptu", "unknown key. Did you mean `input`?"),
        (5, "stages[2].path", "there is no file 'gone.py'."),
        (6, "stages[3].type", "there is no stage `tfdif`. Did you mean `tfidf`? Choose from: tfidf, script."),
        (9, "edges.e.form", "unknown key. Did you mean `from`?"),
        (10, "edges.e.to.lable", "unknown key. Did you mean `label`?"),
        (12, "descripton", "unknown key. Did you mean `description`?"),
    ]


@pytest.mark.parametrize(
    ("text", "key", "message"),
    [
        ("edges.e {}", "edges.e.from", "is required."),
        ("edges.e.from { label = A, x = 1 }", "edges.e.from.x", "unknown key. The keys here are: label."),
        ("edges.e.from = A", "edges.e.from", "must be a block in `{ }`, not `A`."),
        ("stages { type = tfidf }", "stages", "must be a list in `[ ]`, not a block."),
        ("stages = [tfidf]", "stages[0]", "must be a block such as `{ type = tfidf }`."),
        ("stages = [{ tpye = tfidf }]", "stages[0].tpye", "unknown key. Did you mean `type`?"),
        ("stages = [{}]", "stages[0].type", "a stage needs a `type`. Choose from: tfidf, script."),
        ("format = parqet", "format", "must be `csv` or `parquet`, not `parqet`. Did you mean `parquet`?"),
        ("description = null", "description", "must be text, not `null`."),
        ("enabled = maybe", "enabled", "must be true or false, not `maybe`."),
        ("share = true", "share", "must be a number, not `true`."),
        ("share = nan", "share", "must be a finite number."),
        ("k = 2.5", "k", "must be `auto`, a whole number or a list in `[ ]`, not `2.5`."),
        ("k = [2, 1]", "k[1]", "must be at least 2."),
        ("k = []", "k", "must not be empty."),
        ("last { type = tfidf, input {} }", "last.input", "must be text or a list of text, not a block."),
        ("last { type = tfidf, inputs = a }", "last.inputs", "unknown key. Did you mean `input`?"),
        ("last = [{ type = tfidf, inputs = a }]", "last[0].inputs", "unknown key. Did you mean `input`?"),
        ("source { kind = sql, sqll = x }", "source.sqll", "unknown key. Did you mean `sql`?"),
        ("tagged { kind = sql, sql = [] }", "tagged.sql", "must be text, not a list."),
        ("tagged { kind = x }", "tagged", "`kind` must be one of 'file', 'sql'."),
        ('url = "db://me:pw@host"', "url", "remove the password pw."),
    ],
)
def test_one_mistake_is_one_plain_problem(problems, text, key, message):
    assert problems(text) == [(1, key, message)]


def test_a_validator_points_at_a_key(problems):
    text = "edges.e {\n from.label = A\n to.label = A\n}"
    assert problems(text) == [(3, "edges.e.to.label", "must differ from `from`.")]


def test_variables_are_dropped(read):
    text = 'include "shared.conf"\nn = 3\nvars { unused = 1, f = parquet }\nk = ${n}\nformat = ${vars.f}'
    assert validate(read(text, {"shared.conf": "team = finance"}), Spec) == Spec(k=3, format="parquet")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("unused = 1", "unused"),
        ("stagse += x", "stagse"),
        ('include "shared.conf"', "formatt"),
        ("vars = 1", "vars"),
    ],
)
def test_other_top_level_keys_are_mistakes(problems, text, key):
    assert [found for _, found, _ in problems(text, {"shared.conf": "formatt = csv"})] == [key]


def test_nothing_from_the_environment_is_shown(read, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2\\x")
    monkeypatch.setenv("DB_URL", "db://me:swordfish@host")
    document = read(
        "k = ${SECRET}\nformat = a${SECRET}\nurl = ${DB_URL}\n"
        "stages = [{ type = ${SECRET} }, { type = script, path = ${SECRET} }]"
    )
    with pytest.raises(SpecError) as caught:
        validate(document, Spec)
    shown = "".join(traceback.format_exception(caught.value))
    assert len(caught.value.problems) == 5
    assert "not `a${SECRET}`" in shown
    assert "hunter2" not in shown
    assert "swordfish" not in shown
