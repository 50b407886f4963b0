"""The stages that a spec can name, and how a list of them is applied."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from governance_assets.config import Registry
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.stages.assemble import Assemble
from governance_assets.pipeline.stages.compliance import CheckRules, UnusedGrants
from governance_assets.pipeline.stages.count import Count
from governance_assets.pipeline.stages.decisions import Decisions
from governance_assets.pipeline.stages.drop_nulls import DropNulls
from governance_assets.pipeline.stages.explode import Explode
from governance_assets.pipeline.stages.fill_nulls import FillNulls
from governance_assets.pipeline.stages.filter import Filter
from governance_assets.pipeline.stages.lookup import Lookup
from governance_assets.pipeline.stages.one_hot import OneHot
from governance_assets.pipeline.stages.personal_data import PersonalData
from governance_assets.pipeline.stages.propagate import Propagate
from governance_assets.pipeline.stages.python import Python
from governance_assets.pipeline.stages.reduce import Reduce
from governance_assets.pipeline.stages.scale import Scale
from governance_assets.pipeline.stages.smooth import Smooth
from governance_assets.pipeline.stages.sql import Sql
from governance_assets.pipeline.stages.sql_labels import SqlLabels
from governance_assets.pipeline.stages.stage import Stage, StageContext
from governance_assets.pipeline.stages.tfidf import Tfidf
from governance_assets.pipeline.stages.tokenize import Tokenize
from governance_assets.pipeline.stages.words import Words

STAGES: Registry[Stage] = Registry(
    "stage",
    SqlLabels,
    Tokenize,
    Words,
    Tfidf,
    Count,
    OneHot,
    Scale,
    FillNulls,
    DropNulls,
    Assemble,
    Reduce,
    Smooth,
    Explode,
    Filter,
    Sql,
    Lookup,
    Propagate,
    CheckRules,
    UnusedGrants,
    PersonalData,
    Decisions,
    Python,
)


def apply_stages(
    stages: Sequence[Stage], table: pl.DataFrame, context: StageContext, where: str
) -> pl.DataFrame:
    """Apply the stages in turn. `where` is their key in the spec, such as `train.before`."""
    for place, stage in enumerate(stages):
        name = stage.table_name()
        title = f"{stage.type} {name}" if name else stage.type
        with errors_at(f"{where}[{place}] ({title})"):
            if name and name.lower() in map(str.lower, context.tables):
                raise GovernanceError(f"the name `{name}` is taken by another table. Choose another.")
            table = stage.apply(table, context)
        if name:
            context = replace(context, tables={**context.tables, name: table})
        context.trace(f"{where}[{place}] {title}", table)
    return table


@contextmanager
def errors_at(key: str) -> Iterator[None]:
    """Report any failure as an error that starts with the key."""
    try:
        yield
    except GovernanceError as error:
        raise GovernanceError(f"{key}: {error}") from error
    except (Exception, pl.exceptions.PanicException) as error:
        raise GovernanceError(f"{key}: {type(error).__name__}: {str(error).strip()}") from error
