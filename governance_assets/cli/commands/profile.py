"""The commands that profile data, and that look at the profiles."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home, opened_graph
from governance_assets.cli.options import Encoding
from governance_assets.errors import GovernanceError

_LISTS = ("tables", "foreign_keys", "join_paths", "similar_text", "changes", "notes")
_SHOWN = 10


def profile(
    locations: Annotated[
        list[str], Argument(metavar="PATH_OR_URL...", help="CSV or Parquet files or folders, or databases.")
    ],
    exact: Annotated[bool, Option("--exact", help="Find all minimal exact keys and dependencies.")] = False,
    no_header: Annotated[bool, Option("--no-header", help="The first row of a CSV file is data.")] = False,
    encoding: Encoding = None,
    columns_only: Annotated[bool, Option("--columns-only", help="Look for no keys or joins.")] = False,
    seconds: Annotated[float | None, Option(min=0.001, help="The time for keys and dependencies.")] = None,
    error: Annotated[
        float,
        Option(min=0, max=0.99, help="The share of rows that may break an approximate key or dependency."),
    ] = 0.01,
    default_schema: Annotated[str, Option(help="The schema of files, and of SQLite's tables.")] = "",
    source: Annotated[str | None, Option(help="The name to keep the profile under.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the profile, and keep nothing.")] = False,
    keep_sample: Annotated[bool, Option("--keep-sample", help="Keep it beside the demo's sample.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Let it drop over half of the source's facts.")] = False,
) -> None:
    """Find statistics, hidden defaults, keys, dependencies and joins in the data itself. It only reads."""
    from governance_assets.quality.profiling import run
    from governance_assets.quality.profiling.options import ProfileOptions
    from governance_assets.sql.catalogue import Context

    if exact and columns_only:
        raise GovernanceError("--exact looks for keys, and --columns-only does not. Leave one out.")
    options = ProfileOptions(
        exact=exact,
        seconds=seconds,
        key_error=error,
        dependency_error=error,
        header=not no_header,
        columns_only=columns_only,
    )
    request = run.Request(
        locations,
        options,
        Context(schema=default_schema),
        source,
        yes,
        dry_run,
        keep_sample=keep_sample,
        encoding=encoding,
    )
    with opened_graph() as graph:
        profiles, _, errors = run.profile(graph, request)
    found = list(map(asdict, profiles))
    if found:
        whole = {key: [item for one in found for item in one[key]] for key in _LISTS}
        about = [{key: value for key, value in one.items() if key not in _LISTS} for one in found]
        output.result(whole | {"profiles": about})
        for table in whole["tables"]:
            _show_table(table)
        show_links(whole)
        for note in whole["notes"]:
            output.warn(note)
        output.hint(
            "Next: governance run, for related tables and suggested tags; or governance profiles TABLE"
        )
    output.fail_with(errors)


def profiles(
    name: Annotated[str | None, Argument(metavar="[TABLE]", help="Without it, all are listed.")] = None,
    sql: Annotated[str | None, Option(help="A read-only query, such as `FROM latest_columns`.")] = None,
) -> None:
    """Show a table's latest profile and what changed, or query all profiles with SQL."""
    from governance_assets.quality.profiling.browse import LISTING, query_profiles, table_profile

    home = current_home()
    if name and sql:
        raise GovernanceError("Give a table or --sql, not both.")
    if name is None:
        columns, rows = query_profiles(home, sql or LISTING)
        output.result([dict(zip(columns, row, strict=True)) for row in rows])
        output.table(columns, rows, longest=200)
    elif found := table_profile(home, name):
        output.result(found)
        output.say(f"Profiled at {found['profiled_at'][:19]} UTC, as part of {found['source']}.")
        _show_table(found)
        show_links(found)
    else:
        raise GovernanceError(f"`{name}` has no profile. Make one: governance profile PATH_OR_URL")


def profile_findings(table: dict[str, Any]) -> list[str]:
    found = ["the table is empty"] * table["empty"]
    for column in table["columns"]:
        name, value = column["name"], column["suspected_default"]
        if column["all_null"]:
            found.append(f"{name} is always null")
        if rows := column["default_rows"]:
            what = "a value" if value is None else repr(value)
            found.append(
                f"{name} has {what} in {rows:,} rows, a suspected default: {column['default_reason']}"
            )
        if column["looks_like"]:
            found.append(f"{name} looks like {column['looks_like']}: suggested tag {column['suggested_tag']}")
        elif column["suggested_tag"]:
            found.append(f"{name} looks personal by its name: suggested tag {column['suggested_tag']}")
    return found


def _show_table(table: dict[str, Any]) -> None:
    output.heading(f"{table['name']}: {table['rows']:,} row{'s' * (table['rows'] != 1)}")
    rows = (
        [*(column[key] for key in ("name", "type", "nulls", "distinct", "min", "max")), _frequent(column)]
        for column in table["columns"]
    )
    output.table(["column", "type", "nulls", "distinct", "min", "max", "most frequent"], rows, longest=40)
    lines = {
        "likely primary key": [", ".join(table["primary_key"])] * bool(table["primary_key"]),
        "keys": [", ".join(key) for key in table["keys"]],
        "approximate keys": [", ".join(key["columns"]) for key in table["approximate_keys"]],
        "dependencies": [
            f"{', '.join(d['lhs']) or '(constant)'} -> {d['rhs']}" for d in table["dependencies"]
        ],
    }
    for title, items in lines.items():
        if items:
            output.say(f"  {title}: {'; '.join(items[:3])}" + f"; {len(items) - 3:,} more" * (len(items) > 3))
    warnings = profile_findings(table)
    if table["cut_short"]:
        warnings.append("time ran out, so there may be more keys and dependencies; raise --seconds")
    if table["sampled_rows"]:
        warnings.append(f"keys and dependencies are from a sample of {table['sampled_rows']:,} rows")
    for warning in warnings:
        output.say(f"  ! {warning}", fg="yellow")


def _frequent(column: dict[str, Any]) -> str:
    if column["withheld"]:
        return "(withheld)"
    return ", ".join(
        f"{one['value']} ({one['count']:,})" for one in column["top_values"][:3] if one["count"] > 1
    )


def show_links(found: dict[str, Any]) -> None:
    if keys := found["foreign_keys"]:
        output.heading("Foreign keys")
        rows = (
            [
                *(f"{k[f'{side}table']}({', '.join(k[f'{side}columns'])})" for side in ("", "ref_")),
                k["confidence"],
            ]
            for k in keys
        )
        output.table(["from", "to", "confidence"], rows)
    known = {frozenset({(k["table"], k["columns"][0]), (k["ref_table"], k["ref_columns"][0])}) for k in keys}
    for key, title, measures in (
        ("join_paths", "Other columns that share values", ["other_source", "shared", "resemblance"]),
        ("similar_text", "Columns with similar text", ["similarity"]),
    ):
        pairs = [((p["table"], p["column"]), (p["other_table"], p["other_column"]), p) for p in found[key]]
        shown = [
            [".".join(a), ".".join(b), *map(p.get, measures)] for a, b, p in pairs if {a, b} not in known
        ]
        if shown:
            output.heading(f"{title} ({min(_SHOWN, len(shown))} of {len(shown):,})")
            output.table(["column", "other", *(m.replace("_", " ") for m in measures)], shown[:_SHOWN])
    if found["changes"]:
        output.heading("Since the last profile")
        output.say("\n".join(found["changes"]))
