import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from governance_assets.cli.main import app
from governance_assets.pipeline.reference import spec_reference
from tests.workshop import days_ago

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def test_the_reference_is_current():
    """Its examples are the stages' and models' docstrings, which `pipeline/test_train.py` runs."""
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8") == spec_reference(), "run `make docs`"


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def links(page):
    """Each as the file that it leads to, and the heading there or an empty string."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    return {((page.parent / path).resolve() if path else page, anchor) for path, anchor in found}


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_a_heading_that_exist():
    broken = [
        (page.name, path.name, anchor)
        for page in (*PAGES, ROOT / "README.md")
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {path for path, _ in links(ROOT / "README.md")} == set()


def test_every_command_is_listed():
    listed = set(re.findall(r"`([a-z]+)[ `]", read("commands.md")))
    assert {name for name, one in get_command(app).commands.items() if not one.hidden} - listed == set()


def test_examples_import_only_public_names():
    imports = re.findall(r"from governance_assets[\w., ]*", "\n".join(read(page.name) for page in PAGES))
    assert imports
    for line in imports:
        assert line.startswith("from governance_assets import ")
        exec(line, {})


def test_the_planners_example(capsys):
    exec(*blocks("python", read("compose.md")), {})
    assert capsys.readouterr().out == "['camera']\n"


def comparable(printed):
    """Its lines, without what depends on the moment or on the width of columns."""
    lines = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|edit-\d+|─+", "", printed).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]


@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(local_home, tmp_path, monkeypatch):
    def governance(words):
        result = CliRunner().invoke(app, shlex.split(words), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    page = read("tutorial.md")
    [(start, project)] = re.findall(r"```sh\ngovernance (.*)\ncd (.*)\n```", page)
    monkeypatch.chdir(tmp_path)
    governance(start)
    monkeypatch.chdir(project)
    for name, text in re.findall(r"ave\sthis\sas\s`(.*?)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(text, encoding="utf-8")

    steps = re.findall(r"^\$ governance (.*)\n((?:[^$\n].*\n|\n)*?)(?=\$|```)", page, re.MULTILINE)
    assert len(steps) == page.count("$ governance") > 0
    for words, shown in steps:
        printed, expected = comparable(governance(words)), comparable(shown)
        if expected[-1] == "...":
            printed = [*printed[: len(expected) - 1], "..."]
        assert printed == expected, words


@pytest.mark.slow
def test_the_examples_of_the_guide_run_on_the_sample(sample_workshop):
    workshop = sample_workshop
    page = read("specs.md")
    for name, text in re.findall(r"```\w+\n# (\w+\.\w+)\n(.*?)```", page, re.DOTALL):
        workshop.write(name, text)
    workshop.write("prices.csv", *re.findall(r"```csv\n(.*?)```", page, re.DOTALL))

    outcomes = {name: one.status for name, one in workshop.run().items()}
    assert outcomes == dict.fromkeys(["busy_tables", "table_costs", "usage_tiers"], "success")
    [(runs,)] = workshop.rows("MATCH (t:Table {name: 'sales.orders'})-[:IN_TIER]->() RETURN t.recent_runs")
    costs = pl.read_csv(workshop.graph.home.path / f"exports/table_costs/{days_ago(0)}/result.csv")
    assert dict(costs.select("name", "cost").rows())["sales.orders"] == runs * 0.02
