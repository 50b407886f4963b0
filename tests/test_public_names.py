"""The public Python names, the import paths of earlier releases, and plug-ins written against each."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import governance_assets
from governance_assets.aliases import ALIASES
from governance_assets.ingest.connectors.registry import CONNECTORS
from governance_assets.pipeline.models.registry import MODELS
from governance_assets.pipeline.quality_spec import run_quality
from governance_assets.pipeline.stages.registry import STAGES
from governance_assets.quality.requirements.registry import REQUIREMENTS

SHOWN_IN_THE_RELEASED_DOCS = [
    "assist.assistant.Assistant",
    "home.Home",
    "models.saved.load_model",
    "pipeline.stages.stage.Stage",
    "planning.model.Component",
    "planning.ontology.Ontology",
    "planning.planner.plan",
    "planning.syntax.parse_pattern",
    "planning.syntax.parse_request",
    "profiling.browse.table_profile",
    "quality.requirements.requirement.Requirement",
    "sample.company.write_sample",
    "search.finder.Finder",
]
RELEASED_IMPORTS = """
from governance_assets.blocks import Block as Settings, Names, Refusal, refuse
from governance_assets.connectors.connector import CERTAINLY, Connector, Input, Options, Unrecognised
from governance_assets.errors import GovernanceError
from governance_assets.linking.reading import Reading as ConnectorOutput, Record, Reject
from governance_assets.models.clustering import CannotFit, Clustering, State
from governance_assets.models.model import Model
from governance_assets.models.vectors import Floats, Sparse
from governance_assets.pipeline.context import StageContext
from governance_assets.pipeline.stages.stage import Stage
from governance_assets.quality.requirements.requirement import OnColumns, Requirement
from governance_assets.quality.rows import Rows
from governance_assets.sql.names import TableName
"""
PUBLIC_IMPORTS = """
from governance_assets import Clustering, Connector, ConnectorOutput, Record, Requirement, Stage, TableName
"""
PLUG_INS = """
import numpy as np


class TableList(Connector):
    type: str = "table_list"

    def recognises(self, source, options):
        return source.suffix == ".tables"

    def read(self, source, options):
        output = ConnectorOutput(self.type)
        for name in source.text.split():
            output.records.append(record := Record())
            record.table(TableName.parse(name), catalogued=True, kind="table")
        return output


class Head(Stage):
    type: str = "head"
    rows: int = 10

    def apply(self, table, context):
        return table.head(self.rows)


class Halves(Clustering):
    type: str = "halves"

    def fit(self, matrix, seed):
        return {"mean": float(matrix.mean())}

    @classmethod
    def strengths(cls, state, matrix):
        above = matrix.toarray()[:, 0] > state["mean"]
        return np.column_stack([~above, above]).astype(float)


class Even(Requirement):
    type: str = "even"

    def satisfying(self, rows):
        return rows.where(f"{rows.column('n')} % 2 = 0")
"""
ENTRY_POINTS = {"connectors": "TableList", "stages": "Head", "models": "Halves", "requirements": "Even"}


@pytest.mark.parametrize("path", SHOWN_IN_THE_RELEASED_DOCS)
def test_a_released_path_gives_the_public_object(path):
    module, _, name = path.rpartition(".")
    assert name in governance_assets.__all__
    assert getattr(import_module(f"governance_assets.{module}"), name) is getattr(governance_assets, name)


def test_every_alias_imports_and_no_other_path_does():
    for released, (today, renamed) in ALIASES.items():
        old, new = (import_module(f"governance_assets.{path}") for path in (released, today))
        assert all(getattr(old, was) is getattr(new, now) for was, now in renamed.items())
    with pytest.raises(ModuleNotFoundError):
        import_module("governance_assets.search.nothing")
    with pytest.raises(AttributeError):
        _ = governance_assets.Nothing


def test_type_checkers_see_the_names_that_are_exported():
    tree = ast.parse(Path(governance_assets.__file__).read_text(encoding="utf-8"))
    [typed] = [node.body for node in tree.body if isinstance(node, ast.If)]
    declared = {name.asname: import_module(line.module) for line in typed for name in line.names}
    assert sorted(declared) == governance_assets.__all__
    assert all(getattr(governance_assets, name) is getattr(module, name) for name, module in declared.items())


def test_importing_the_package_loads_nothing_until_a_name_is_used():
    program = """
import sys, governance_assets
assert [one for one in sys.modules if one.startswith("governance_assets.")] == ["governance_assets.aliases"]
import governance_assets.planning.planner
assert governance_assets.planning.planner.plan is governance_assets.plan
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[1])


@pytest.fixture(params=[RELEASED_IMPORTS, PUBLIC_IMPORTS], ids=["released paths", "public names"])
def _installed_plug_ins(request, tmp_path, monkeypatch):
    def forget_entry_points():
        for registry in (CONNECTORS, STAGES, MODELS, REQUIREMENTS):
            vars(registry).pop("_loaded", None)

    (metadata := tmp_path / "site" / "plug_ins-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: plug-ins\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "".join(
            f"[governance_assets.{group}]\none = plug_ins:{name}\n" for group, name in ENTRY_POINTS.items()
        )
    )
    (metadata.parent / "plug_ins.py").write_text(request.param + PLUG_INS)
    monkeypatch.syspath_prepend(metadata.parent)
    forget_entry_points()
    yield
    forget_entry_points()
    sys.modules.pop("plug_ins", None)


@pytest.mark.usefixtures("_installed_plug_ins")
def test_a_plug_in_of_each_kind_does_its_work(workshop):
    workshop.ingest("warehouse.tables", "a bb cccccccc ddddddddd e")
    workshop.write(
        "lengths",
        """
        retrieve.queries.tables.cypher = "MATCH (t:Table) RETURN t.name AS name, size(t.name) AS n"
        retrieve.stages = [{ type = head, rows = 4 }]
        train.model { type = halves, features = n, k = 2 }
        """,
    )
    run = workshop.start("lengths")
    clusters = run.train(run.retrieve()).tables["result"].group_by("cluster").agg("name")["name"]
    assert sorted(map(sorted, clusters.to_list())) == [["a", "bb"], ["cccccccc", "ddddddddd"]]

    workshop.write("numbers.csv", "n\n1\n2\n4\n6\n")
    workshop.write(
        "even", "quality { dataset.path = numbers.csv, zone = raw, requirements = [{ type = even }] }"
    )
    [measured] = run_quality(workshop.project.quality["even"], workshop.graph).rows()
    assert (measured["requirement"], measured["before"]) == ("even", 75)
