"""The command that finds assets."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home


def search(
    query: Annotated[
        list[str] | None,
        Argument(help="""Words, or the likes of '"credit card" AND column.tag:(utc OR normalized)'."""),
    ] = None,
    user: Annotated[str | None, Option(help="Rank for this person, their team and whom they follow.")] = None,
    kind: Annotated[list[str] | None, Option(help="Only tables, columns, terms or another label.")] = None,
    limit: Annotated[int, Option("--limit", "--top", min=1, help="The most results.")] = 20,
    offset: Annotated[int, Option(min=0, help="The results to pass over first.")] = 0,
    fields: Annotated[bool, Option("--fields", help="List the fields that a query can name.")] = False,
) -> None:
    """Find tables, columns, terms and all other assets, and say why each ranks where it does."""
    from governance_assets.catalog.search.finder import Finder

    with output.progress_bar("Searching") as progress:
        finder = Finder(current_home(), progress=progress)
        if fields:
            counts = finder.fields()
        else:
            page = finder.search(
                " ".join(query or ()), user=user, kinds=kind or (), limit=limit, offset=offset
            )
    if fields:
        output.result([{"field": name, "assets": count} for name, count in counts.items()])
        output.table(("field", "assets"), counts.items())
        output.hint("To find a table by a field of its columns, write column.FIELD:VALUE.")
        return
    output.result([asdict(result) for result in page.results])
    for place, result in enumerate(page.results, offset + 1):
        output.say(f"{place}. {result.name}  ({result.kind}, {result.score:.1f})", bold=True)
        output.say(f"   {' '.join(result.evidence)}")
    if not page.total and finder.fields():
        output.say("Nothing matches. Every word must: try fewer, OR between them, or a prefix such as cust*.")
    elif not page.total:
        output.say("Nothing is loaded yet: governance ingest PATH")
    elif not page.results:
        output.say(f"The last result is number {page.total:,}. Lower --offset.")
    elif (shown := offset + len(page.results)) < page.total:
        kinds = ", ".join(f"{name} {count:,}" for name, count in page.kinds.items())
        output.hint(f"{page.total - shown:,} more: add --offset {shown}, or choose a --kind ({kinds}).")
