import polars as pl
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.pipeline.stages.registry import STAGES, apply_stages
from governance_assets.pipeline.stages.stage import StageContext


def test_a_taxonomy_adds_categories_and_people_and_leaves_things_out(apply):
    taxonomy = {
        "categories": {
            "badge": {"term": "Badge", "words": ["door_card"], "tag": "Staff"},
            "phone": {"term": "Phone", "weight": 0},
        },
        "people": ["wizard"],
        "ignore": ["*.support_email"],
    }
    columns = {"name": ["DoorCardNo", "name", "phone", "support_email"], "table_name": ["a.wizards"] * 4}
    found = apply({"type": "personal_data", "taxonomy": taxonomy}, columns)
    assert (found["personal"] >= 0.5).to_list() == [True, True, False, False]
    assert found.select("category", "category_tag").row(0) == ("Badge", "tag:staff")


def test_words(apply):
    found = apply({"type": "words", "input": "name"}, {"name": ["ContactEmails", "Date of Birth", None]})
    assert found["words"].to_list() == [["contact", "email"], ["birth", "date"], []]


def test_a_later_stage_joins_a_named_one_and_a_name_is_used_once(tmp_path):
    def run(*stages):
        built = [STAGES.build({"type": "sql", "name": name, "query": query}, {}) for name, query in stages]
        return apply_stages(built, pl.DataFrame({"n": [1]}), StageContext(tmp_path, {}, None, None), "after")

    stages = [("two", "SELECT n + 1 AS n FROM input"), ("six", "SELECT n * 3 AS m FROM input")]
    assert run(*stages, (None, "SELECT n + m FROM two, input")).item() == 8
    with pytest.raises(GovernanceError, match="`two` is taken"):
        run(*stages, stages[0])
