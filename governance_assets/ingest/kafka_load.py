"""Loads a Kafka topic's new messages into the source store."""

from collections import Counter
from dataclasses import replace
from itertools import islice

from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from governance_assets.ingest.connectors.events import kafka
from governance_assets.ingest.connectors.events.topic import Topic
from governance_assets.ingest.request import COUNTS, Ingested, Request
from governance_assets.ingest.store.connector_output import Reject
from governance_assets.ingest.store.load_history import manifest_of
from governance_assets.ingest.store.source_store import Manifest, Source
from governance_assets.ingest.store.writer import StoreWriter


def is_behind(home: Home, request: Request) -> bool:
    """Whether a topic holds messages that are not in the journal yet. It needs no graph server."""
    manifest = manifest_of(home)
    for one in request.locations:
        if isinstance(one.place, Topic):
            with kafka.subscription(one.place, _offsets(manifest, request.source, one.key)) as messages:
                if messages.waiting:
                    return True
    return manifest.resolved_at is None


def _offsets(manifest: Manifest, source: str | None, key: str) -> dict[int, int]:
    load = manifest.sources.get(source or "", Source()).loads.get(key)
    return load.offsets if load else {}


def consume(writer: StoreWriter, topic: Topic, request: Request) -> Ingested:
    """Each batch is stored as it comes, so a long backlog that is cut short does not begin again."""
    name = request.source or writer.name_for(topic.label)
    counts, notes, rejects, error = Counter[str](), list[str](), list[Reject](), None
    try:
        with kafka.subscription(topic, _offsets(writer.manifest, name, topic.label)) as messages:
            for output in islice(messages.outputs(request.options), request.batches):
                prepared = writer.prepare(topic.label, output)
                [load] = writer.add(name, [prepared], named=True, force=False)
                if not request.dry_run:
                    writer.commit()
                counts.update(load.model_dump(include=COUNTS))
                notes += output.notes
                rejects = [*rejects, *output.rejects][:3]
    except GovernanceError as problem:
        error = str(problem)
    if not counts:
        return Ingested(topic.label, error=error)
    return Ingested(
        topic.label, "kafka", **counts, source=name, notes=notes, first_rejects=rejects, error=error
    )


def confirmed(done: Ingested, topic: Topic | None, manifest: Manifest) -> Ingested:
    """Tells the broker how far the journal has come. Nothing here depends on its hearing."""
    if topic and not done.error:
        try:
            kafka.commit(topic, _offsets(manifest, done.source, topic.label))
        except GovernanceError as error:
            return replace(done, notes=[*done.notes, f"The offsets were not committed. {error}"])
    return done
