"""The commands that export, import, publish, back up and restore."""

import json
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from governance_assets.cli import output
from governance_assets.cli.context import current_home, opened_graph
from governance_assets.cli.options import Actor, Encoding
from governance_assets.errors import GovernanceError

if TYPE_CHECKING:
    from governance_assets.home import Home

File = Annotated[Path, Argument(metavar="FILE")]


Format = Literal["changes", "openlineage", "atlas"]


def export(
    since: Annotated[int, Option(min=0, metavar="POSITION", help="The `next` of the last export.")] = 0,
    format: Annotated[Format, Option(help="The journal's changes, lineage, or terms and tags.")] = "changes",
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Instead of standard output.")
    ] = None,
    to: Annotated[str | None, Option(metavar="URL", help="Post OpenLineage events to this endpoint.")] = None,
    namespace: Annotated[str, Option(help="For OpenLineage and Atlas: where the tables are.")] = "governance",
) -> None:
    """Write the changes since a position, lineage as OpenLineage, or terms and tags for Apache Atlas."""
    from governance_assets.exchange import atlas, changes, openlineage, sending
    from governance_assets.graph.model import ReadModel
    from governance_assets.pipeline.run_records import spec_records

    if to and (out or format == "atlas"):
        raise GovernanceError("--to posts OpenLineage events. Leave out --out and --format.")
    if since and format == "atlas":
        raise GovernanceError("--since: an export for Atlas is always whole. Leave the option out.")
    header = changes.header_for(home := _whole_home(), since)
    model, one_value = ReadModel.of(home).at(header.next), output.wants_json() and not out
    spec_runs = spec_records(home, output.warn)
    events = openlineage.lineage_events(model, since, namespace, spec_runs)
    done = {"since": since, "next": header.next}
    if to:
        output.result(done | {"sent": (sent := sending.send(events, to))})
        output.say(f"Sent {sent:,} events. Next time: --since {header.next}")
        return
    texts: Iterable[str]
    if format == "changes":
        texts = (changes.as_one_value if one_value else changes.as_lines)(home, header)
    elif format == "atlas":
        texts = [json.dumps(atlas.atlas_entities(model, namespace), indent=1), "\n"]
    else:
        texts = [json.dumps(list(events)), "\n"] if one_value else (f"{json.dumps(e)}\n" for e in events)
    hint = "" if format == "atlas" else f" Next time: --since {header.next}"
    if out:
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
    from governance_assets.home import replacing

    with replacing(_writable(path)) as draft, draft.open("w", encoding="utf-8") as file:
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
