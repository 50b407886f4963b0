"""Loads the starter taxonomy and policies as a source, for `governance adopt`."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import Field

from governance_assets.config import ConfigModel, Names
from governance_assets.errors import did_you_mean
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Location, Report, Request, ingest
from governance_assets.pipeline.hocon.document import Document, read_hocon
from governance_assets.pipeline.hocon.problems import SpecError
from governance_assets.pipeline.hocon.validate import validate
from governance_assets.pipeline.project import shipped_specs
from governance_assets.pipeline.stages.personal_data import Taxonomy

SOURCE, ROOT = "starter", "Personal Data"
_GROUP = "Personal Data Taxonomy"
"""The glossary category by which `missing_terms` knows these terms."""
TAXONOMY, POLICIES = "_taxonomy.conf", "_starter_policies.conf"


class _Rule(ConfigModel):
    rule: str = Field(min_length=1)
    governs: Names
    description: str | None = None


class _Policy(ConfigModel):
    policy: str = Field(min_length=1)
    rules: list[_Rule]


class _TaxonomyFile(ConfigModel):
    taxonomy: Taxonomy


class _PoliciesFile(ConfigModel):
    policies: list[_Policy]


def adopt(graph: ContextGraph, specs: Path, actor: str, *, keep_sample: bool = False) -> Report:
    """Adopting again replaces what was adopted before. A file that `specs` lacks is the shipped one."""
    categories = validate(_read(specs, TAXONOMY), _TaxonomyFile).taxonomy.categories
    terms = {key: one.term for key, one in categories.items()} | {"all": ROOT}
    document, rules = _read(specs, POLICIES), []
    for at, policy in enumerate(validate(document, _PoliciesFile).policies):
        for place, rule in enumerate(policy.rules):
            for key in sorted(set(rule.governs) - terms.keys()):
                message = f"{TAXONOMY} has no category `{key}`.{did_you_mean(key, terms) or ' Add it there.'}"
                raise SpecError([document.problem(("policies", at, "rules", place, "governs"), message)])
            governed = ";".join(f'"{terms[key]}"' for key in rule.governs)
            rules.append((policy.policy, rule.rule, rule.description, governed))
    glossary = [
        (ROOT, "Anything that tells of a person who can be identified", None, None, _GROUP),
        *((one.term, one.description, ROOT, one.tag, _GROUP) for one in categories.values()),
    ]
    folder = graph.home.folder(SOURCE)
    files = [
        _written(folder / "glossary.csv", ("term", "description", "parent", "tags", "category"), glossary)
    ]
    if rules:
        files.append(_written(folder / "policies.csv", ("policy", "rule", "description", "governs"), rules))
    return ingest(graph, Request(files, Options(), SOURCE, True, keep_sample=keep_sample, actor=actor))


def _read(specs: Path, name: str) -> Document:
    return read_hocon(specs / name if (specs / name).exists() else shipped_specs() / name)


def _written(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | None]]) -> Location:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return Location(path)
