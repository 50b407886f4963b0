"""`show` and `history`: what is known of one asset, and who changed it."""

from collections.abc import Sequence
from typing import Annotated, Any

from typer import Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home
from governance_assets.cli.options import Name
from governance_assets.formatting import cell_text, counted, first_few

_SCREENFUL = 50
_COUNTED = {"ABOUT": "recommendations", "RECOMMENDS": "recommended for", "INVOLVES": "patterns"}
_LISTS = ("refused_tags", "terms", "policies", "part_of", "upstream", "downstream")


def show(
    name: Name,
    as_of: Annotated[
        str | None, Option(metavar="TIME", help="A day, a time (UTC unless it says), or before an edit's id.")
    ] = None,
) -> None:
    """Show all that is known of an asset, or was."""
    from governance_assets.catalog.assets import show as showing
    from governance_assets.graph.model import ReadModel

    output.result(page := showing.show(ReadModel.of(current_home()), name, as_of))
    output.say(f"{page['name']}  ({page['kind']})", bold=True)
    if page["description"]:
        output.say(str(page["description"]))
    output.say()
    for label, text in _facts(page):
        if text:
            output.say(f"{label.replace('_', ' ') + ':':<16} {text}")
    if page["tags"]:
        output.heading("Tags")
    for tag in page["tags"]:
        setter = f"set by {tag['actor']} ({tag['origin']}) at {_time(tag['at'])}: {tag['reason']}"
        output.say(
            f"  {tag['tag']}  " + (f"inherited: {' -> '.join(tag['path'])}" if tag["path"] else setter)
        )
    for title, parts in (("column", page["columns"]), ("part", page["parts"])):
        if parts:
            output.say()
            output.table([title, "type", "tags", "terms", "description"], map(_row, parts))
    output.hint(f"Who changed what: governance history {page['uid'] if ' ' in page['name'] else name}")


def _facts(page: dict[str, Any]) -> list[tuple[str, str]]:
    use = page["usage"]
    kinds = (("people", "person", "people"), ("service_accounts", "service account", "service accounts"))
    by = " and ".join(counted(use[key], one, many) for key, one, many in kinds if use[key])
    used = "{runs:,} runs of {queries:,} queries by {by}, last on {last_day}".format(**use, by=by)
    return [
        *((key, cell_text(value)) for key, value in page["properties"].items()),
        ("owners", _listed([_marked(one, "owner") for one in page["owners"]])),
        *((key, _listed(page[key])) for key in _LISTS),
        *(("blocked", f"{one['from']} -> {one['to']}: {one['reason']}") for one in page["blocked"]),
        ("lineage gaps", _listed(page["gaps"])),
        ("used in", used if use["runs"] else ""),
        ("used by", _listed(use["readers"], use["people"] + use["service_accounts"])),
        ("jobs", _listed(use["jobs"])),
        *_links(page["links"]),
    ]


def _links(links: list[dict[str, Any]]) -> list[tuple[str, str]]:
    """Recommendations and patterns have long names, so they are only counted."""
    joins = sorted({name for one in links if one["type"] == "JOINS" for name in one["names"]})
    lines = [("joins", _listed(joins))]
    for one in links:
        inward = one["direction"] == "in"
        if inward and one["type"] in _COUNTED:
            lines.append((_COUNTED[one["type"]], f"{one['count']:,}"))
        elif one["type"] != "JOINS":
            lines.append((one["type"].lower() + " (from)" * inward, _listed(one["names"], one["count"])))
    return lines


def _row(part: dict[str, Any]) -> list[Any]:
    tags = ", ".join(_marked(tag, "tag") for tag in part["tags"])
    return [part["name"], part["type"], tags, ", ".join(part["terms"]), part["description"]]


def _marked(one: dict[str, Any], noun: str) -> str:
    return str(one[noun]) + f" (from {one['inherited_from']})" * bool(one["inherited_from"])


def _listed(names: Sequence[str], count: int = 0) -> str:
    return first_few(names, 6, count)


def _time(text: str) -> str:
    return text[:19].replace("T", " ")


def history(
    name: Name,
    everything: Annotated[bool, Option("--all", help="Include usage and learned edges.")] = False,
    last: Annotated[
        int | None, Option(min=1, help=f"Only the latest. By default {_SCREENFUL}, and all in JSON.")
    ] = None,
) -> None:
    """List who changed what of an asset and its parts, when and why."""
    from governance_assets.catalog.assets import history as reading
    from governance_assets.graph.model import ReadModel

    entries = reading.history(ReadModel.of(current_home()), name, everything=everything)
    output.result(entries[-last:] if last else entries)
    shown, heading = entries[-(last or _SCREENFUL) :], None
    for one in shown:
        cause = f"{_time(one['at'])}  {one['actor']} ({one['edit'] or one['origin']}): {one['reason']}"
        if cause != heading:
            output.say(heading := cause, bold=True)
        output.say(f"    {one['change']}")
    if len(shown) < len(entries):
        output.hint(f"These are the latest {len(shown)} of {len(entries):,}. Use --last for more.")
