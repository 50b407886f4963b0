"""The commands that load, list and remove sources."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home, opened_graph
from governance_assets.cli.options import Actor, Encoding
from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.formatting import first_few

if TYPE_CHECKING:
    from governance_assets.ingest.connectors.connector import Options
    from governance_assets.ingest.load import Report

_COUNTS = ("read", "loaded", "duplicates", "rejected", "skipped")
_NAMED = 3
_BOOLEANS = {"true": True, "false": False}


def ingest(
    paths: Annotated[
        list[str],
        Argument(metavar="PATH_OR_URL...", help="Files, folders, globs, databases, topics, or - for a pipe."),
    ],
    dialect: Annotated[str | None, Option(help="The SQL dialect. By default it is detected.")] = None,
    default_schema: Annotated[str | None, Option(help="The schema of tables named without one.")] = None,
    default_database: Annotated[str | None, Option(help="The database of tables named without one.")] = None,
    kind: Annotated[
        str | None, Option("--as", metavar="KIND", help="The kind of input, if not detected.")
    ] = None,
    column: Annotated[
        list[str] | None, Option(metavar="FIELD=HEADER", help="Where a field is found.")
    ] = None,
    encoding: Encoding = None,
    date_order: Annotated[str | None, Option(metavar="dmy|mdy", help="How to read 03/04/2024.")] = None,
    timezone: Annotated[str | None, Option(help="The zone of times that name none. UTC by default.")] = None,
    log_prefix: Annotated[str | None, Option(help="PostgreSQL's log_line_prefix, if not detected.")] = None,
    include: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Load only these databases or schemas.")
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Leave out these databases or schemas, or paths of a folder of SQL."),
    ] = None,
    since: Annotated[
        str | None, Option(metavar="DAY", help="Where a warehouse's history starts. By default, 30 days ago.")
    ] = None,
    table_pattern: Annotated[
        list[str] | None,
        Option(
            metavar="PATTERN", help="In a folder of SQL, how a path names its table: {schema}/{table}.sql"
        ),
    ] = None,
    var: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A value for the Jinja in a folder of SQL.")
    ] = None,
    source: Annotated[str | None, Option(metavar="NAME", help="One source name for all the inputs.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would happen, and change nothing.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Let a snapshot drop over half of its facts.")] = False,
    keep_sample: Annotated[bool, Option("--keep-sample", help="Load beside the demo's sample.")] = False,
    actor: Actor = "",
) -> None:
    """Load query logs, schemas, lineage, glossaries, people and policies. Each input's kind is detected."""
    from tempfile import TemporaryDirectory

    from governance_assets.graph.context_graph import ContextGraph
    from governance_assets.home import Home
    from governance_assets.ingest import load as loading

    for pair in column or ():
        if "=" not in pair:
            raise GovernanceError(
                f"--column {pair}: write it as FIELD=HEADER, such as `--column sql=Statement`."
            )
    if lone := next((pair for pair in var or () if "=" not in pair), None):
        raise GovernanceError(f"--var {lone}: write it as NAME=VALUE, such as `--var is_init=false`.")
    if source is not None and not source.strip():
        raise GovernanceError("--source: the name is empty. Give one, or leave the option out.")
    options = _options(
        dialect=dialect,
        default_schema=default_schema,
        default_database=default_database,
        kind=kind,
        columns=dict(pair.split("=", 1) for pair in column or ()),
        encoding=encoding,
        date_order=date_order,
        timezone=timezone,
        log_prefix=log_prefix,
        include=include or [],
        exclude=exclude or [],
        since=since,
        table_pattern=table_pattern or [],
        variables={
            name: _BOOLEANS.get(text.lower(), text) for name, text in (p.split("=", 1) for p in var or ())
        },
    )
    request = loading.Request(
        loading.locations(paths, whole_folders=bool(table_pattern)),
        options,
        source,
        yes,
        dry_run,
        keep_sample=keep_sample,
        actor=actor,
    )
    if dry_run and not current_home().exists:
        with TemporaryDirectory() as folder, ContextGraph(Home(Path(folder))) as graph:
            report = loading.ingest(graph, request)
    else:
        with opened_graph() as graph:
            report = loading.ingest(graph, request)
    output.result([asdict(one) for one in report.inputs])
    show_report(report)
    if dry_run:
        output.hint("This was a dry run: nothing has changed.")
    elif report.written:
        _say_coverage()
        output.hint(f"{report.written:,} nodes and edges changed. Next: governance run")
    elif not report.errors:
        output.hint("The graph held all of this already.")
    output.fail_with(report.errors)


def _say_coverage() -> None:
    from governance_assets.graph.model import ReadModel
    from governance_assets.graph.rules.gaps import coverage

    found = coverage(ReadModel.of(current_home()))
    if found.columns:
        share = found.traced * 100 // found.columns
        output.say(f"Traced {share}% of the written columns ({found.traced:,} of {found.columns:,}).")
    if found.tables or found.traced < found.columns:
        tables = f"Tables that may take more than is traced: {found.tables:,}. " * bool(found.tables)
        output.say(f"{tables}`governance gaps` lists where lineage could not be followed.")


def _options(**given: Any) -> "Options":
    from pydantic import ValidationError

    from governance_assets.ingest.connectors.connector import Options
    from governance_assets.ingest.connectors.registry import connector_named

    if given["kind"]:
        connector_named(given["kind"])
    try:
        return Options(**given)
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("_", "-")
        raise GovernanceError(f"--{option}: {first['msg'].removeprefix('Value error, ')}") from None


def show_report(report: "Report") -> None:
    loaded = [one for one in report.inputs if one.source]
    if loaded:
        rows = ([one.path, one.kind, *(getattr(one, count) for count in _COUNTS)] for one in loaded)
        output.table(["input", "kind", *_COUNTS], rows)
    for line in _notes(report):
        output.say(line)
    for one in report.inputs:
        for reject in () if one.error else one.first_rejects:
            output.say(f"{one.path}:{reject.line}: rejected: {reject.reason}", fg="yellow")
    if any(one.rejected > len(one.first_rejects) for one in loaded):
        output.say("`governance rejects` lists all that was rejected.")


def _notes(report: "Report") -> Iterator[str]:
    """A folder may hold hundreds of files of which the same is said."""
    paths: dict[str, list[str]] = {}
    for one in report.inputs:
        for note in one.notes if one.kind else ():
            paths.setdefault(note, []).append(one.path)
    yield from (f"{first_few(named, _NAMED)}: {note}" for note, named in paths.items())
    passed = [one for one in report.inputs if one.notes and not one.kind]
    if len(unknown := [one.path for one in passed]) > _NAMED:
        yield f"Passed over {first_few(unknown, _NAMED)}, of no known kind. --json says why."
    else:
        yield from (f"Passed over {note}" for one in passed for note in one.notes)


def sources() -> None:
    """List what was loaded."""

    from governance_assets.ingest.store.load_history import loads
    from governance_assets.pipeline.hocon.problems import short_path

    found = loads(current_home())
    output.result(found)
    if not found:
        output.say("Nothing is loaded. Next: governance ingest PATH")
        return
    columns = ["source", "path", "kind", *_COUNTS, "at"]
    short = (
        {**row, "path": row["path"] if "://" in row["path"] else short_path(Path(row["path"]))}
        for row in found
    )
    output.table(columns, ([row[name] for name in columns] for row in short))


def rejects(
    source: Annotated[str | None, Argument(help="A source's name or path. By default, all.")] = None,
    limit: Annotated[int, Option(min=1, help="The most rows in the table. --json gives all.")] = 200,
) -> None:
    """List the records that did not load, with file, line and reason."""
    from governance_assets.ingest.store import load_history

    home = current_home()
    manifest = load_history.manifest_of(home)
    names = load_history.sources_named(manifest, source) if source else []
    if source and not names:
        raise GovernanceError(f"There is no source `{source}`.{did_you_mean(source, manifest.sources)}")
    found = load_history.rejects(home, names)
    output.result(found.to_dicts())
    if found.is_empty():
        output.say("Nothing was rejected.")
        return
    output.table(["path", "line", "reason"], found.drop("source").head(limit).iter_rows())
    more = f"{len(found) - limit:,} more are not shown. " if len(found) > limit else ""
    output.hint(f"{more}Fix the input and load it again: what has loaded is not doubled.")


def forget(
    source: Annotated[
        str | None, Argument(help="A source's name or path, a spec, or ZONE/NAME to delete a dataset.")
    ] = None,
    person: Annotated[
        str | None, Option(metavar="NAME", help="Erase this person everywhere. It cannot be undone.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", hidden=True)] = False,
    actor: Actor = "",
) -> None:
    """Take one source, or one spec's results, out of the graph, or erase a person. All else stays."""
    from governance_assets.pipeline import forget as forgetting

    if (source is None) == (person is None):
        raise GovernanceError("Name one thing to forget: a SOURCE, or --person NAME.")
    if source is None:
        _erase(person or "", actor)
        return
    with opened_graph() as graph:
        names, written = forgetting.forget(graph, source, actor)
    output.result({"forgotten": names, "written": written})
    output.say(f"Forgot {', '.join(names)}: {written:,} nodes and edges changed.")
    output.hint("Next: governance run, so that the specs forget it too.")


def _erase(person: str, actor: str) -> None:
    from governance_assets.catalog.stewardship.people import find
    from governance_assets.erasure.person import erase_person

    with opened_graph() as graph:
        names, alike = [person], []
        # Someone may be known only as the author of an edit.
        with suppress(GovernanceError):
            found = find(graph.model(), person)
            names, alike = [found.name, *found.logins] if found.logins else names, found.alike
        executions = erase_person(graph, person, actor)
    output.result({"forgotten": names, "executions": executions, "alike": alike})
    output.say(f"Erased {', '.join(names)}, with {executions:,} executions. Later loads leave them out.")
    if alike:
        output.warn(
            f"These were not merged with them, and stay until they are erased too: {', '.join(alike)}"
        )
    output.hint(
        "Your own log files, backups, Kafka topics and other homes still hold them.\n"
        "Next: governance run, so that counts and clusters forget them too."
    )
