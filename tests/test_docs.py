import re
from pathlib import Path

import polars as pl

from governance_assets.pipeline.reference import spec_reference
from tests.workshop import days_ago

ROOT = Path(__file__).parents[1]


def test_the_reference_is_current():
    """Its examples are the stages' and models' docstrings, which `pipeline/test_train.py` runs."""
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8") == spec_reference(), "run `make docs`"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    def linked(page):
        targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
        return {(page.parent / target).resolve() for target in targets}

    pages = set((ROOT / "docs").glob("*.md"))
    assert [path for page in (*pages, ROOT / "README.md") for path in linked(page) if not path.exists()] == []
    assert pages - linked(ROOT / "README.md") == set()


def test_the_examples_of_the_guide_run_on_the_sample(sample_workshop):
    workshop = sample_workshop
    page = (ROOT / "docs" / "specs.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```\w+\n# (\w+\.\w+)\n(.*?)```", page, re.DOTALL):
        workshop.write(name, text)
    workshop.write("prices.csv", *re.findall(r"```csv\n(.*?)```", page, re.DOTALL))

    outcomes = {name: one.status for name, one in workshop.run().items()}
    assert outcomes == dict.fromkeys(["busy_tables", "table_costs", "usage_tiers"], "success")
    [(runs,)] = workshop.rows("MATCH (t:Table {name: 'sales.orders'})-[:IN_TIER]->() RETURN t.recent_runs")
    costs = pl.read_csv(workshop.graph.home.path / f"exports/table_costs/{days_ago(0)}/result.csv")
    assert dict(costs.select("name", "cost").rows())["sales.orders"] == runs * 0.02
