"""`governance land` and `promote`: one zone promotion, under the requirements of a quality spec."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.pipeline.hocon.problems import SpecError
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.project import Project, read_specs
from governance_assets.pipeline.quality_spec import QualitySpec
from governance_assets.pipeline.spec_file import SpecFile
from governance_assets.quality.config import Context, DatasetConfig, Mask, Quality
from governance_assets.quality.lake import Lake
from governance_assets.quality.operations import assess_dataset
from governance_assets.quality.report import Report
from governance_assets.quality.zones import Zone, check_promotion, zone_named

Contract = SpecFile[QualitySpec] | None


def quality_named(word: str, encoding: str | None = None) -> SpecFile[QualitySpec]:
    """By its name, or by the path of its file. `encoding` takes the place of its dataset's own."""
    project = read_specs(words=[word])
    name = project.usable(word)
    if name not in project.quality:
        raise GovernanceError(f"`{name}` has no `quality` block. `governance run {name}` runs it.")
    file = project.quality[name]
    if encoding is None:
        return file
    dataset = file.spec.quality.dataset.model_copy(update={"encoding": encoding})
    quality = file.spec.quality.model_copy(update={"dataset": dataset})
    return replace(file, spec=file.spec.model_copy(update={"quality": quality}))


def land(
    graph: ContextGraph,
    dataset: DatasetConfig,
    name: str | None,
    masks: Mapping[str, Mask],
    spec: str | None,
    actor: str,
) -> Report:
    """Checks and masks what arrives, and stores it in the raw zone."""
    stem = dataset.table or Path(dataset.location(Path())).name.partition(".")[0]
    if not (name or dataset.table) and "://" in (dataset.path or ""):
        raise GovernanceError("Say which table of the database to land, with --table.")
    name = Lake(graph.home).at("raw", name or stem, "Choose a name with --name.").name
    contract = quality_named(spec) if spec else _contract(read_specs(), name)
    known = contract.spec.quality if contract else None
    layout = known.dataset.model_dump(exclude={"path", "stored"}) if known else {}
    given = dataset.model_dump(exclude_none=True) | {"path": dataset.location(Path())}
    quality = Quality(
        dataset=DatasetConfig(**layout | given),
        zone="landing",
        requirements=_context(contract, "landing").requirements,
        mask={**(known.mask if known else {}), **masks},
        promote=[_context(contract, "raw")],
    )
    return _move(graph, quality, contract, name, Provenance(f"landed {name}", actor))


def promote(
    graph: ContextGraph, text: str, to: str | None, improve: bool, spec: str | None, actor: str
) -> Report:
    """Copies a dataset of the lake into the next zone, if it passes that zone's requirements."""
    stored = Lake(graph.home).find(text)
    zone = zone_named(to, after=stored.zone)
    try:
        check_promotion(stored.zone, zone)
    except GovernanceError as error:
        raise GovernanceError(f"{stored}: {error}") from None
    contract = quality_named(spec) if spec else _contract(read_specs(), stored.name)
    quality = Quality(
        dataset=DatasetConfig(stored=stored.name),
        zone=stored.zone,
        promote=[_context(contract, zone).model_copy(update={"improve": improve})],
        seed=contract.spec.quality.seed if contract else 0,
    )
    return _move(graph, quality, contract, stored.name, Provenance(f"promoted {stored} to {zone}", actor))


def _contract(project: Project, name: str) -> Contract:
    """The spec of the dataset's name, or else the only one that is about it."""
    if name in project.broken:
        raise SpecError(project.broken[name])
    if name in project.quality:
        return project.quality[name]
    about = [file for file in project.quality.values() if name in _names(file.spec.quality.dataset)]
    if len(about) > 1:
        listed = ", ".join(file.name for file in about)
        raise GovernanceError(f"Several specs are about {name}: {listed}. Choose one with --spec.")
    return next(iter(about), None)


def _names(dataset: DatasetConfig) -> tuple[str | None, ...]:
    return dataset.stored, dataset.table, Path(dataset.path or "").name.partition(".")[0]


def _context(contract: Contract, zone: Zone) -> Context:
    stated = (contract.spec.quality, *contract.spec.quality.promote) if contract else ()
    return Context(zone=zone, requirements=next((c.requirements for c in stated if c.zone == zone), []))


def _move(
    graph: ContextGraph, quality: Quality, contract: Contract, name: str, provenance: Provenance
) -> Report:
    # With provenance, `governance forget` knows the origin as a spec's.
    provenance = replace(provenance, details={"version": contract.version if contract else ""})
    if contract:
        with contract.reporting():
            report = assess_dataset(graph, quality, contract.name, contract.folder, today(), provenance, name)
    else:
        report = assess_dataset(graph, quality, name, Path(), today(), provenance, name)
    if not report.rows():
        report.notes.append(f"No quality spec sets requirements for {name} in {quality.promote[0].zone}.")
    return report
