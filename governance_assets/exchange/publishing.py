"""Publishes what each change set did to the graph, to a Kafka topic, in order and at least once.

The journal is the queue, and a position is noted only when the broker has confirmed all up to it. A message
tells the effect on the graph, since a reader has one origin for the topic: it could not tell that a fact
which one origin takes back is still asserted by another.
"""

import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.exchange.changes import VERSION
from governance_assets.exchange.elements import Element, elements_of, sorted_out
from governance_assets.graph.facts import digest
from governance_assets.graph.journal import Journal
from governance_assets.graph.projection import plan
from governance_assets.home import Home, replacing
from governance_assets.ingest.connectors.events.topic import Topic

if TYPE_CHECKING:
    from confluent_kafka import Producer

VARIABLE = "GOVERNANCE_PUBLISH"
PATIENCE_SECONDS = 15.0
# A broker takes a megabyte by default.
_MESSAGE_BYTES = 400_000
_DEFAULTS = {
    "client.id": "governance-assets",
    "enable.metrics.push": False,
    "compression.type": "gzip",
    "message.max.bytes": 20_000_000,
}
# The client would otherwise write to standard error by itself.
_LOG = logging.getLogger(__name__)
_LOG.addHandler(logging.NullHandler())


def configured_topic() -> Topic | None:
    try:
        return Topic.from_url(url) if (url := os.environ.get(VARIABLE, "").strip()) else None
    except GovernanceError as error:
        raise GovernanceError(f"{VARIABLE}: {error}") from None


def published_to(home: Home, topic: Topic) -> int:
    """The position up to which the topic has everything. In doubt it is 0."""
    with suppress(OSError, ValueError, TypeError, GovernanceError):
        position, id = json.loads(_note(home, topic).read_text())
        if Journal(home).change_set(position).id == id:
            return int(position)
    return 0


def waiting(home: Home, topic: Topic) -> int:
    return Journal(home).position - published_to(home, topic) if home.exists else 0


def publish(home: Home, topic: Topic, seconds: float = float("inf"), since: int | None = None) -> int:
    """Returns how many change sets went out. After `seconds`, it begins no further one."""
    try:
        from confluent_kafka import KafkaException, Producer
    except ImportError:
        raise GovernanceError(
            "Publishing to Kafka needs an extra: pip install '.[kafka]' in the project's clone"
        ) from None
    journal, deadline = Journal(home), time.monotonic() + seconds
    settings = {key: value for key, value in topic.client_settings().items() if key != "group.id"}
    required = {
        "enable.idempotence": True,
        "message.timeout.ms": int(1000 * PATIENCE_SECONDS),
        "logger": _LOG,
    }
    with home.lock("publisher"):
        position = start = published_to(home, topic) if since is None else since
        try:
            producer = Producer({**_DEFAULTS, **settings, **required})
            while position < journal.position and time.monotonic() < deadline:
                position += 1
                for message in messages(journal, position, home.identity()):
                    _deliver(producer, topic, home.identity(), message)
                with replacing(_note(home, topic)) as draft:
                    draft.write_text(json.dumps([position, journal.change_set(position).id]))
        except KafkaException as error:
            raise GovernanceError(
                f"{topic.label}: {error.args[0].str().removesuffix('.')}. Check the brokers, the topic and "
                "the settings. The changes wait in the journal for the next `governance publish`."
            ) from None
    return position - start


def messages(journal: Journal, position: int, home: str) -> Iterator[dict[str, Any]]:
    change_set, steps = journal.change_set(position), plan(journal, position - 1, position)
    # A reader adds properties to those it has, so an element that loses one is first taken back.
    losing = [
        step.rows.filter(pl.Series([_loses(*pair) for pair in step.rows.select("old", "properties").rows()]))
        for step in steps
        if step.action == "update"
    ]
    cleared = [one for rows in losing for one in elements_of(rows.with_columns(properties=None))]
    changed = [one for step in steps for one in elements_of(step.rows)]
    before = (datetime.fromisoformat(change_set.time) - timedelta(microseconds=1)).isoformat()
    parts = [(before, part) for part in _parts(cleared) if part]
    parts += [(change_set.time, part) for part in _parts(changed)]
    said = {"version": VERSION, "home": home, **asdict(change_set)}
    del said["size"]
    for number, (at, part) in enumerate(parts, 1):
        yield said | {"time": at, "part": number, "parts": len(parts), **sorted_out(part)}


def _loses(old: str, new: str) -> bool:
    return bool(json.loads(old).keys() - json.loads(new).keys())


def _parts(elements: list[Element]) -> list[list[Element]]:
    parts: list[list[Element]] = [[]]
    size = 0
    for element in elements:
        if (size := size + (own := len(json.dumps(element)))) > _MESSAGE_BYTES and parts[-1]:
            parts.append([])
            size = own
        parts[-1].append(element)
    return parts


def _deliver(producer: "Producer", topic: Topic, key: str, message: dict[str, Any]) -> None:
    """One at a time and under one key, so that none overtakes another."""
    from confluent_kafka import KafkaError, KafkaException

    outcomes: list[KafkaError | None] = []
    producer.produce(
        topic.topic, json.dumps(message), key, on_delivery=lambda error, _: outcomes.append(error)
    )
    producer.flush(2 * PATIENCE_SECONDS)
    if error := outcomes[0] if outcomes else KafkaError(KafkaError._TIMED_OUT):
        raise KafkaException(error)


def _note(home: Home, topic: Topic) -> Path:
    return home.folder("exchange") / f"published-{digest(topic.label)}.json"
