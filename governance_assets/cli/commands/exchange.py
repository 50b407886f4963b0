"""The commands that export, import, publish, back up and restore."""

import json
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home, opened_graph
from governance_assets.cli.options import Actor, Encoding
from governance_assets.errors import GovernanceError

if TYPE_CHECKING:
    from governance_assets.exchange.changes import Header
    from governance_assets.exchange.write_back.outcome import Outcome
    from governance_assets.exchange.write_back.targets import DataHubTarget, Export, SqlTarget
    from governance_assets.home import Home

File = Annotated[Path, Argument(metavar="FILE")]


Format = Literal["changes", "openlineage", "atlas", "dbt", "sql", "datahub"]
_FORMATS_OF = {
    "since": "changes openlineage",
    "out": "changes openlineage atlas sql datahub",
    "to": "changes openlineage atlas",
    "project": "dbt",
    "dialect": "sql",
    "tag-schema": "sql",
    "only": "sql datahub atlas",
    "platform": "datahub",
    "env": "datahub",
    "types": "atlas",
}


def export(
    since: Annotated[int, Option(min=0, metavar="POSITION", help="The `next` of the last export.")] = 0,
    format: Annotated[
        Format,
        Option(help="The journal's changes, or the system that is to get lineage, tags and decisions."),
    ] = "changes",
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Instead of standard output.")
    ] = None,
    to: Annotated[
        str | None, Option(metavar="URL", help="Post OpenLineage events here, or update this Atlas server.")
    ] = None,
    namespace: Annotated[str, Option(help="For OpenLineage and Atlas: where the tables are.")] = "governance",
    project: Annotated[Path | None, Option(metavar="DIR", help="For dbt: the project to edit.")] = None,
    dialect: Annotated[str, Option(help="For SQL: postgres, snowflake, bigquery or databricks.")] = "",
    tag_schema: Annotated[str, Option(help="For Snowflake: the schema that holds the tags.")] = "",
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this database, schema or table. Repeatable.")
    ] = None,
    platform: Annotated[str, Option(help="For DataHub: the tables' platform, such as snowflake.")] = "",
    env: Annotated[str, Option(help="For DataHub: their environment, PROD by default.")] = "",
    types: Annotated[Literal["rdbms", "hive"] | None, Option(help="For Atlas: the entities' types.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")] = False,
) -> None:
    """Write the journal's changes or lineage, or write decisions back to dbt, a warehouse or a catalogue."""
    given = (since, out, to, project, dialect, tag_schema, only, platform, env, types)
    for (option, formats), value in zip(_FORMATS_OF.items(), given, strict=True):
        if value and format not in formats.split():
            fitting = " or ".join(formats.split())
            raise GovernanceError(
                f"--{option} goes with --format {fitting}. Leave it out, or change --format."
            )
    if to and out:
        raise GovernanceError("--to sends to a server, and --out writes a file. Give one of them.")
    if to and not to.lower().startswith(("http://", "https://")):
        raise GovernanceError("--to: give the whole URL, such as https://HOST/api/v1/lineage")
    if only and format == "atlas" and not to:
        raise GovernanceError("--only: a file for Atlas is always whole. Leave it out, or give --to.")
    from governance_assets.exchange import changes
    from governance_assets.exchange.write_back import targets
    from governance_assets.exchange.write_back.dialects import known_dialect
    from governance_assets.graph.model import ReadModel

    header = changes.header_for(home := _whole_home(), since)
    occasion = targets.Export(home, ReadModel.of(home).at(header.next), dry_run=dry_run)
    place: dict[str, Any] = {"path": str(_writable(out)) if out else "-", "only": only or []}
    if format == "dbt":
        if not project:
            raise GovernanceError("--format dbt needs --project, the folder that holds dbt_project.yml.")
        _report(targets.DbtTarget(project=str(project)).write(occasion), dry_run)
    elif format == "sql":
        if not dialect:
            raise GovernanceError(
                "--format sql needs --dialect: postgres, snowflake, bigquery or databricks."
            )
        _script(
            targets.SqlTarget(dialect=known_dialect(dialect), tag_schema=tag_schema, **place), occasion, out
        )
    elif format == "datahub":
        _script(targets.DataHubTarget(platform=platform, env=env or "PROD", **place), occasion, out)
    elif format == "atlas" and to:
        server = targets.AtlasTarget(url=to, namespace=namespace, types=types or "rdbms", only=only or [])
        _report(server.write(occasion), dry_run)
    else:
        _export(occasion, header, format, out, to, namespace, types or "rdbms")


def _report(outcome: "Outcome", dry_run: bool) -> None:
    output.result(asdict(outcome) | {"dry_run": dry_run})
    if dry_run and outcome.diff:
        output.say(outcome.diff)
    for one in outcome.changed:
        output.say(f"{'Would change' if dry_run else 'Changed'} {one}")
    if not outcome.changed:
        output.say("Nothing to change.")
    for note in outcome.notes:
        output.warn(note)


def _script(target: "SqlTarget | DataHubTarget", occasion: "Export", out: Path | None) -> None:
    from governance_assets.exchange.write_back.targets import SqlTarget

    if out:
        _report(target.write(occasion), occasion.dry_run)
        return
    with occasion.home.lock("write-back"):
        make = target.statements if isinstance(target, SqlTarget) and output.wants_json() else target.text
        script, ledger = make(occasion)
        if not occasion.dry_run:
            ledger.save()
    if isinstance(script, list):
        output.result(script)
    elif script:
        sys.stdout.write(script)
    else:
        output.warn("There is nothing to write back yet: no decision, and nothing inherited.")


def _export(
    occasion: "Export",
    header: "Header",
    format: Format,
    out: Path | None,
    to: str | None,
    namespace: str,
    types: str,
) -> None:
    from governance_assets.exchange import atlas, changes, openlineage, sending
    from governance_assets.pipeline.run_records import spec_records

    home, model, one_value = occasion.home, occasion.model, output.wants_json() and not out
    events = openlineage.lineage_events(model, header.since, namespace, spec_records(home, output.warn))
    done = {"since": header.since, "next": header.next}
    if to and occasion.dry_run:
        output.result(done | {"sent": 0, "events": (waiting := list(events)), "dry_run": True})
        output.say(f"Would send {len(waiting):,} events.")
        return
    if to:
        output.result(done | {"sent": (sent := sending.send(events, to))})
        output.say(f"Sent {sent:,} events. Next time: --since {header.next}")
        return
    texts: Iterable[str]
    if format == "changes":
        texts = (changes.as_one_value if one_value else changes.as_lines)(home, header)
    elif format == "atlas":
        texts = [json.dumps(atlas.atlas_entities(model, namespace, types), indent=1), "\n"]
    else:
        texts = [json.dumps(list(events)), "\n"] if one_value else (f"{json.dumps(e)}\n" for e in events)
    hint = "" if format == "atlas" else f" Next time: --since {header.next}"
    if out and occasion.dry_run:
        _report(occasion.file(str(out), "".join(texts)), dry_run=True)
    elif out:
        _write(out, texts)
        output.result(done | {"path": str(out)})
        output.say(f"Wrote {out}.{hint}")
    else:
        sys.stdout.writelines(texts)
        if hint and sys.stderr.isatty():
            output.problem(hint.strip(), "blue")


def _whole_home() -> "Home":
    """Opening the graph finishes an erasure that was cut short."""

    if (home := current_home()).erasure_note.exists():
        with opened_graph():
            pass
    return home


def _writable(path: Path) -> Path:
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise GovernanceError(f"{path} cannot be written. Name a plain file in a folder that exists.")
    return path


def _write(path: Path, texts: Iterable[str]) -> None:
    from governance_assets.home import rewriting

    with rewriting(_writable(path)) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(texts)


def import_(file: File, encoding: Encoding = None, actor: Actor = "") -> None:
    """Add the changes that `export` wrote in another home. Those that are here already are passed over."""
    from governance_assets.exchange.changes import read_export
    from governance_assets.exchange.importing import import_changes

    exported = read_export(file, encoding)
    with opened_graph() as graph:
        done = import_changes(graph, exported, actor)
    output.result(asdict(done))
    output.say(f"Imported {done.imported:,} of {done.read:,} change sets: {done.written:,} facts changed.")
    if not done.complete:
        output.warn("Earlier changes of that home are missing here. Import a whole export too.")
    output.hint(f"Next time, in the other home: governance export --since {done.next}")


def publish(
    since: Annotated[int | None, Option(min=0, metavar="POSITION", help="Send all after it again.")] = None,
) -> None:
    """Send the changes that are waiting to the Kafka topic that GOVERNANCE_PUBLISH names."""
    from governance_assets.exchange import changes, publishing

    if not (topic := publishing.configured_topic()):
        raise GovernanceError(f"No topic is named. Set {publishing.VARIABLE} to kafka://host:port/topic.")
    changes.header_for(home := _whole_home(), since or 0)
    sent = publishing.publish(home, topic, since=since)
    output.result({"topic": topic.label, "published": sent, "position": publishing.published_to(home, topic)})
    output.say(f"Published {sent:,} change sets to {topic.label}.")


def backup(file: File) -> None:
    """Write a consistent copy of the home, as a zip file. Other commands may run meanwhile."""
    from governance_assets.exchange.backup import back_up

    files = back_up(_whole_home(), _writable(file))
    output.result({"path": str(file), "files": files})
    output.say(f"Wrote {file}, with {files:,} files.")
    output.hint(f"To bring it back, in an empty home: governance restore {file}")


def restore(file: File) -> None:
    """Bring a backup back into an empty home."""
    from governance_assets.exchange import backup as backups

    files = backups.restore(home := current_home(), file)
    output.result({"home": str(home.path), "files": files})
    output.say(f"Restored {files:,} files into {home.path}. The next command makes the graph again.")
