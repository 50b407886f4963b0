"""The commands that say who read data, who can, and what a change would break."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_model
from governance_assets.cli.options import day
from governance_assets.formatting import first_few

if TYPE_CHECKING:
    from governance_assets.catalog.compliance.copies import Copies

_Name = Annotated[str | None, Argument(metavar="[NAME]", help="A table, column, schema, term or policy.")]
_Tag = Annotated[str | None, Option(help="The data with this tag.")]
_Term = Annotated[str | None, Option(help="The data with this business term.")]
_Policy = Annotated[str | None, Option(help="The data that this policy or rule governs.")]
_Limit = Annotated[int, Option(min=1, help="The most rows to print. --json gives all.")]


def _copies() -> "Copies":
    from governance_assets.catalog.compliance.copies import Copies
    from governance_assets.pipeline.masking_rules import masking_rules

    return Copies(current_model(), masking_rules())


def audit(
    name: _Name = None,
    tag: _Tag = None,
    term: _Term = None,
    policy: _Policy = None,
    person: Annotated[str | None, Option(help="Only this reader. By itself: all that they read.")] = None,
    since: Annotated[
        str | None, Option(metavar="DAY", help="The first day, such as 2025-01-31 or 7d.")
    ] = None,
    until: Annotated[str | None, Option(metavar="DAY", help="The last day.")] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a report for an auditor.")] = None,
    limit: _Limit = 50,
) -> None:
    """Say who read some data or its unmasked copies. By default, all sensitive data."""
    from governance_assets.catalog.compliance import audit as auditing

    question = auditing.Question(
        name, tag, term, policy, person, day(since, "--since"), day(until, "--until")
    )
    found = auditing.audit(copies := _copies(), question)
    output.result([asdict(one) for one in found.readers])
    if html:
        from governance_assets.catalog.compliance.report import html_report

        html.write_text(html_report(copies, question), encoding="utf-8")
    if as_csv:
        output.say(auditing.readers_as_csv(found.readers), nl=False)
    elif found.readers:
        rows = [
            (r.person, r.asset, r.how, r.runs, r.failed, r.first, r.last, r.copy_of) for r in found.readers
        ]
        output.table(("person", "asset", "how", "runs", "failed", "first", "last", "copy of"), rows[:limit])
        output.say(f"{len(rows) - limit:,} more rows are in --csv and --json.\n" * (len(rows) > limit))
    elif not found.assets and not question.names_data and not person:
        output.say("No data is marked as sensitive yet. See: governance recommend --kind tag")
    else:
        output.say(f"The logs show no read of {found.about}.")
    (output.warn if as_csv or output.wants_json() else output.say)(found.coverage)
    if found.gaps:
        places = first_few([f"{gap.name} ({gap.reason})" for gap in found.gaps], 3)
        output.warn(f"A reader could be hidden, since lineage is lost at {places}.")
    if not as_csv:
        output.hint(f"Wrote {html}." if html else "For an auditor: governance audit --html report.html")


def access(
    name: _Name = None, tag: _Tag = None, term: _Term = None, policy: _Policy = None, limit: _Limit = 50
) -> None:
    """Say who is granted some data or its unmasked copies. By default, all sensitive data."""
    from governance_assets.catalog.compliance.access import who_can_read
    from governance_assets.catalog.compliance.audit import Question, data_asked

    copies = _copies()
    found = who_can_read(copies.model, data_asked(copies, Question(name, tag, term, policy)))
    output.result([asdict(one) for one in found])
    if found:
        rows = [
            (a.table, first_few(a.columns, 3), a.person, a.grantee, a.granted_on, a.last_read or "never")
            for a in found
        ]
        output.table(("table", "columns", "person", "granted to", "granted on", "last read"), rows[:limit])
        output.say(f"{len(rows) - limit:,} more rows are in --json.\n" * (len(rows) > limit), nl=False)
        output.hint("Next: governance recommend --kind unused_grant")
    elif copies.model.pairs("GRANTED").is_empty():
        output.say("No grant is loaded, so who can read it is not known. Ingest a warehouse, or its grants.")
    else:
        output.say("None of the loaded grants opens this data. Owners and superusers need none.")


def impact(name: Annotated[str, Argument(metavar="NAME", help="A table, column, file or schema.")]) -> None:
    """List what breaks if a table or column is dropped or renamed, and whom to tell."""
    from governance_assets.catalog.compliance.impact import impact as impact_of

    found = impact_of(current_model(), name)
    output.result(asdict(found))
    output.say(found.name + f", owned by {', '.join(found.owners)}" * bool(found.owners), bold=True)
    output.heading("What breaks" if found.breaks else "No view, job or dashboard is known to depend on it.")
    if found.breaks:
        output.table(
            ("name", "kind", "how", "owners"), [(b.name, b.kind, b.how, b.owners) for b in found.breaks]
        )
    people = [*found.people, *filter(None, [found.unnamed])]
    output.heading("Who uses it" if people else "The logs show nobody who uses it.")
    if people:
        rows = [(one.name, one.runs, one.last, first_few(one.uses, 3)) for one in people]
        output.table(("person", "runs", "last", "reads"), rows)
    if found.gaps:
        output.warn(f"These may depend on it unseen: {first_few(found.gaps, 8)}. See `governance gaps`.")
