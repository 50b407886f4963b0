"""The command that lists where lineage could not be followed."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_model
from governance_assets.formatting import first_few


def gaps(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Only the gaps into or out of this asset.")
    ] = None,
    limit: Annotated[int, Option(min=1, help="The most rows to print. --json gives all.")] = 30,
) -> None:
    """List where lineage could not be followed, first the places that sensitive data reaches."""
    from governance_assets.catalog.lineage.gaps import listed_gaps

    found = listed_gaps(current_model(), name)
    output.result([asdict(gap) for gap in found])
    if not found:
        output.say("No gap is known: lineage was followed through all the SQL that is loaded.")
        return
    rows = [(gap.name, "yes" * gap.sensitive, gap.reason, first_few(gap.sources, 2)) for gap in found[:limit]]
    output.table(("name", "sensitive", "reason", "may come from"), rows)
    counts = Counter(gap.sensitive for gap in found)
    output.say(f"Gaps: {len(found):,}. Sensitive data reaches {counts[True]:,}.")
    output.hint("Loading the schemas of the tables on the right closes most gaps.")
