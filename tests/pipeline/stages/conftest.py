import polars as pl
import pytest

from governance_assets.pipeline.stages.registry import STAGES, apply_stages
from governance_assets.pipeline.stages.stage import StageContext
from governance_assets.sql.catalogue import Catalogue


@pytest.fixture
def apply(tmp_path):
    """Validates one stage as if its spec were in `tmp_path`, and applies it to the columns."""

    def run(stage, columns, **context):
        plain = {"folder": tmp_path, "parameters": {}, "cypher": None, "catalogue": Catalogue}
        stages = [STAGES.build(stage, {"folder": tmp_path})]
        return apply_stages(stages, pl.DataFrame(columns), StageContext(**plain | context), "train.before")

    return run
