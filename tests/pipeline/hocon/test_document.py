"""Where values were written, and which of them came from the environment."""

import pytest

SPEC = '''include "base.conf"
query = """
  two lines
"""
train {
  before = [
    { type = a }
    {
      type = b
    }
  ]
  model = ${defaults} { seed = 1 }
}
train.before += { type = c }
train.split = 0.1
train.split = 0.2
'''


@pytest.mark.parametrize(
    ("keys", "file", "line"),
    [
        ([], "spec.conf", 1),
        (["query"], "spec.conf", 2),
        (["train"], "spec.conf", 5),
        (["train", "absent", "deeper"], "spec.conf", 5),
        (["train", "before", 0, "type"], "spec.conf", 7),
        (["train", "before", 1, "absent"], "spec.conf", 8),
        (["train", "before", 1, "type"], "spec.conf", 9),
        (["train", "before", 2, "type"], "spec.conf", 14),
        (["train", "model", "seed"], "spec.conf", 12),
        (["train", "model", "k"], "base.conf", 2),
        (["train", "model", "k", 1], "base.conf", 3),
        (["train", "split"], "spec.conf", 16),
    ],
)
def test_locate(read, tmp_path, keys, file, line):
    document = read(SPEC, {"base.conf": "defaults {\n  k = [2,\n    4]\n}"})
    assert document.locate(keys) == (tmp_path / file, line)


def test_environment_values_are_known_and_hidden(read, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "s3cr3t")
    document = read('t = ${API_TOKEN}\nh = ["Bearer "${t}]\nk = 1\nk = ${?UNSET_NAME}')
    assert document.values == {"t": "s3cr3t", "h": ["Bearer s3cr3t"], "k": 1}
    assert document.public_values == {"t": "${API_TOKEN}", "h": ["Bearer ${API_TOKEN}"], "k": 1}
    assert document.secrets == {"s3cr3t"}
    assert document.problem(["h", 0], "'Bearer s3cr3t' failed").message == "'Bearer ${API_TOKEN}' failed"
    assert "s3cr3t" not in repr(document)


def test_a_short_value_is_not_cut_out_of_other_words(read, monkeypatch):
    monkeypatch.setenv("FLAG", "on")
    assert read("a = ${FLAG}").redact("`on` is wrong") == "`${FLAG}` is wrong"


def test_the_spec_wins_over_the_environment(read, monkeypatch):
    monkeypatch.setenv("DAYS", "9")
    document = read("DAYS = 1\na = ${DAYS}")
    assert (document.values["a"], document.secrets) == (1, frozenset())


def test_the_environment_is_text_and_is_not_parsed(read, monkeypatch):
    monkeypatch.setenv("ODD", '${a} "x" [')
    assert read("a = ${ODD}").values == {"a": '${a} "x" ['}


@pytest.mark.parametrize("variable", ["${window}", "${?window}"])
def test_a_lower_case_name_is_never_read_from_the_environment(failure, monkeypatch, variable):
    monkeypatch.setenv("window", "s3cr3t")
    problem = failure(f"windows = 1\na = {variable}")
    assert (problem.line, problem.message) == (2, "`${window}` is not defined. Did you mean `windows`?")


def test_an_unset_environment_variable(failure):
    assert "Set the environment variable UNSET_NAME" in failure("a = ${UNSET_NAME}").message
