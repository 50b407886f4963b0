"""The commands that measure datasets, and move them between the zones of the lake."""

from typing import TYPE_CHECKING, Annotated, Any, get_args

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home, opened_graph
from governance_assets.cli.options import Actor, Encoding
from governance_assets.errors import GovernanceError

if TYPE_CHECKING:
    from governance_assets.quality.report import Report

Dataset = Annotated[
    str, Argument(metavar="ZONE/NAME", help="The name alone will do if only one zone has it.")
]
Contract = Annotated[
    str | None,
    Option(
        "--spec", help="The quality spec whose requirements apply. By default, the one about the dataset."
    ),
]


def quality(
    spec: Annotated[str, Argument(help="A name or a file.")],
    files: Annotated[bool, Option("--files", help="Also show each file's measures.")] = False,
    strict: Annotated[
        bool, Option("--strict", help="Fail if a requirement does not pass in the end.")
    ] = False,
    encoding: Encoding = None,
    actor: Actor = "",
) -> None:
    """Assess a dataset, improve it, assess it again, and promote it, as a quality spec says."""
    from governance_assets.pipeline.promotion import quality_named
    from governance_assets.pipeline.quality_spec import run_quality

    file = quality_named(spec, encoding)
    with opened_graph() as graph:
        report = run_quality(file, graph, actor=actor)
    _finish(report, report.rows(), files)
    if strict:
        failed = (row for row in report.rows() if not row["passed"])
        output.fail_with(f"{row['requirement']} does not pass in {row['zone']}." for row in failed)
    output.hint("Next: governance zones lists the lake, and governance zones NAME a table's measures.")


def land(
    path: Annotated[str, Argument(metavar="PATH_OR_URL", help="A file, a folder, a glob or a database.")],
    name: Annotated[str | None, Option(help="Its name in the lake. By default, its stem.")] = None,
    table: Annotated[str | None, Option(help="Which table of a database.")] = None,
    mask: Annotated[
        list[str] | None, Option(metavar="COLUMN[=HOW]", help="hash (the default), redact or drop.")
    ] = None,
    no_header: Annotated[bool, Option("--no-header", help="Line 1 is a row.")] = False,
    encoding: Encoding = None,
    spec: Contract = None,
    actor: Actor = "",
) -> None:
    """Check and mask arriving data, and store it in the raw zone."""
    from governance_assets.pipeline import promotion
    from governance_assets.quality.config import DatasetConfig, Mask

    masks: dict[str, Any] = {}
    for column, _, how in (text.partition("=") for text in mask or ()):
        masks[column] = how or "hash"
        if masks[column] not in get_args(Mask):
            raise GovernanceError(f"--mask {column}={how}: choose from {', '.join(get_args(Mask))}.")
    if not path.strip():
        raise GovernanceError("The path is empty. Name a file, a folder or a database.")
    dataset = DatasetConfig(path=path, table=table, header=False if no_header else None, encoding=encoding)
    with opened_graph() as graph:
        report = promotion.land(graph, dataset, name, masks, spec, actor)
    _finish(report, _moved(report))
    output.hint(f"Next: governance promote {report.steps[-1].stored}")


def promote(
    dataset: Dataset,
    to: Annotated[str | None, Option(metavar="ZONE", help="By default, the next one.")] = None,
    improve: Annotated[bool, Option("--improve", help="Leave out the rows that miss a requirement.")] = False,
    spec: Contract = None,
    actor: Actor = "",
) -> None:
    """Copy a dataset into the next zone, if it passes that zone's requirements."""
    from governance_assets.pipeline import promotion

    with opened_graph() as graph:
        report = promotion.promote(graph, dataset, to, improve, spec, actor)
    _finish(report, _moved(report))


def archive(dataset: Dataset, actor: Actor = "") -> None:
    """Move a dataset to the archival zone."""
    _move(dataset, actor, to_archive=True)


def unarchive(dataset: Dataset, actor: Actor = "") -> None:
    """Return an archived dataset to the zone that it came from."""
    _move(dataset, actor, to_archive=False)


def zones(name: Annotated[str | None, Argument(help="A table or a file.")] = None) -> None:
    """List the lake's datasets, or show the quality of one table in each zone."""
    from governance_assets.graph.model import ReadModel
    from governance_assets.quality.lake import Lake
    from governance_assets.quality.measurements import quality_by_zone

    home = current_home()
    if name is None:
        found = [one.summary() for one in Lake(home).datasets()]
        columns = ["dataset", "zone", "rows", "versions", "path"]
    else:
        found = quality_by_zone(ReadModel.of(home), name)
        columns = ["zone", "context", "day", "rows", "percent", "passed", "dataset"]
    output.result(found)
    if found:
        output.table(columns, ([one[column] for column in columns] for one in found))
    else:
        output.say(f"{name} has not been measured." if name else "The lake is empty.")
        output.hint("Next: governance quality SPEC, or governance land PATH")


def show_measures(report: "Report") -> None:
    if rows := report.rows():
        output.table(
            ["zone", "requirement", "before %", "after %", "state", "remark"],
            (
                [
                    *(row[key] for key in ("zone", "requirement", "before", "after")),
                    "passes" if row["passed"] else "fails",
                    row["remark"],
                ]
                for row in rows
            ),
        )


def _finish(report: "Report", result: object, files: bool = False) -> None:
    output.result(result)
    show_measures(report)
    if files:
        output.say()
        output.table(
            ["zone", "requirement", "before %", "file"],
            (
                [row["zone"], row["requirement"], percent, file]
                for row in report.rows()
                for file, percent in row["files"].items()
            ),
        )
    if report.rows():
        output.say()
    for step in report.steps:
        if not (step.failure and report.blocked):
            output.say(step.outcome)
        for label, path in (("rows", step.output), ("removed", step.removed)):
            if path:
                output.say(f"  {label:<9}{path}", dim=True)
    for note in report.notes:
        output.warn(note)
    output.fail_with(step.failure for step in report.steps if step.failure and report.blocked)


def _moved(report: "Report") -> dict[str, Any]:
    last = report.steps[-1]
    return {"dataset": last.stored, "path": last.output, "removed": last.removed, "measures": report.rows()}


def _move(dataset: str, actor: str, *, to_archive: bool) -> None:
    from governance_assets.quality.operations import move_dataset

    with opened_graph() as graph:
        stored = move_dataset(graph, dataset, actor, to_archive=to_archive)
    output.result(summary := stored.summary())
    output.say(f"{stored} is in the {summary['zone']} zone.")
