"""The command that plans a spec from a request."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.errors import GovernanceError

_HOW = """\
A request names the columns that it wants, and then says what they are:

  PRODUCE ?table, ?group
  WHERE (?table a Table), (?table holds "Personal Data"), (?table inGroup ?group), (?group basedOn Use)

Choose one subject (Table, Column, Term, Query or Person), what to ask of it, and any filters."""


def compose(
    request: Annotated[
        Path | None, Argument(metavar="REQUEST_FILE", help="A file, or the name of one in requests/.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="SPEC_FILE", help="Write the plan as this spec.")] = None,
    alternatives: Annotated[int, Option(min=0, max=20, help="Also list this many other plans.")] = 0,
    pick: Annotated[int | None, Option(min=1, max=21, help="Take the plan with this number.")] = None,
    without: Annotated[list[str] | None, Option(metavar="COMPONENT", help="Plan without it.")] = None,
    reuse: Annotated[bool, Option(help="Read what other specs already persist.")] = True,
    yes: Annotated[bool, Option("--yes", help="Overwrite a file that a person wrote.")] = False,
    vocabulary: Annotated[bool, Option("--vocabulary", help="List what can be asked for.")] = False,
) -> None:
    """Say what result you want, and get the spec that makes it."""
    from governance_assets.compose import commands, formatting
    from governance_assets.pipeline.hocon.problems import Place
    from governance_assets.pipeline.project import specs_folder

    folder = specs_folder()
    if vocabulary:
        return _show_vocabulary(
            formatting.vocabulary_record(commands.open_composer(folder, "", without or ()))
        )
    if request is None:
        raise GovernanceError("Name a request file. `governance compose --vocabulary` says how to write one.")
    if out:
        commands.check_destination(out)
    text = commands.read_request(request, folder)
    composer = commands.open_composer(folder, out.stem if out else "", without or (), reuse)
    resolved = composer.read(text, str(request))
    try:
        flows = list(composer.flows(resolved, max(alternatives + 1, pick or 1)))
    except GovernanceError as error:
        raise GovernanceError(f"{request}: {error}") from None
    if (pick or 1) > len(flows):
        raise GovernanceError(f"There is no plan {pick}. Give --pick a number up to {len(flows)}.")
    chosen = flows[(pick or 1) - 1]
    if out:
        composed = composer.write(resolved, chosen, Place(out.resolve(), 1), commands.description_of(text))
        commands.save_spec(out, commands.commented(composed), yes)
    record = formatting.plan_record(chosen)
    others = {
        at: formatting.plan_record(flow)
        for at, flow in enumerate(flows, 1)
        if alternatives and flow != chosen
    }
    output.result({**record, "alternatives": list(others.values()), "spec": out})
    output.say(f"The plan costs {record['cost']:g}.", bold=True)
    output.say("\n".join(formatting.plan_lines(record, reasons=True)))
    for at, other in others.items():
        output.heading(f"Plan {at} costs {other['cost']:g}. Take it with --pick {at}.")
        output.say("\n".join(formatting.plan_lines(other, reasons=False)))
    if alternatives and not others:
        output.hint("There is no other plan.")
    if record["reuses"]:
        output.hint(f"It reuses {' and '.join(record['reuses'])}. --no-reuse plans afresh.")
    output.hint(f"Wrote {out}. Next: governance run {out}" if out else "Next: write it with --out SPEC_FILE")
    return None


def _show_vocabulary(record: dict[str, Any]) -> None:
    from governance_assets.compose.formatting import vocabulary_sections

    output.result(record)
    output.say(_HOW)
    for heading, columns, rows in vocabulary_sections(record):
        if rows:
            output.heading(heading)
            output.table(columns, rows)
    output.hint("Next: governance compose REQUEST_FILE --out hocon_specs/NAME.conf")
