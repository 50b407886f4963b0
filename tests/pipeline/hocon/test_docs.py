"""The examples of HOCON syntax in docs/specs.md mean what their comments say."""

import re
from pathlib import Path

PAGE = (Path(__file__).parents[3] / "docs" / "specs.md").read_text(encoding="utf-8")
SECTION = PAGE.split("## HOCON syntax")[1]
SYNTAX, VARIABLES, ENVIRONMENT = re.findall(r"```hocon\n(.*?)```", SECTION, re.DOTALL)


def test_syntax(read):
    stages = [{"type": "tfidf", "input": "queries"}, {"type": "reduce"}]
    assert read(SYNTAX).values["train"] == {"seed": 8, "before": stages}


def test_variables(read):
    values = read(VARIABLES).values
    assert values["train"]["model"] == {"type": "kmeans", "restarts": 5, "grid": {"k": [2, 4, 8, 16]}}
    assert values["description"] == "Tries kmeans"


def test_environment(read, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cr3t")
    monkeypatch.delenv("SPEC_SEED", raising=False)
    expected = {"train": {"seed": 0}, "vars": {"authorization": "Bearer ${TOKEN}"}}
    assert read(ENVIRONMENT).public_values == expected
