"""Reads a Kafka topic from the offsets that the home holds, up to where the topic ended when it began.

Offsets are stored in one step with the messages before them, so a crash loses and doubles nothing. The
broker is told afterwards, for those who watch the lag. Partitions are assigned, not subscribed to, so a
consumer that was killed holds up no other.
"""

import json
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from governance_assets.errors import GovernanceError
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.events.elements import is_element
from governance_assets.ingest.connectors.events.lineage_event import is_lineage_event
from governance_assets.ingest.connectors.events.messages import (
    Place,
    add_changes,
    add_event,
    is_change_set,
    unwrapped,
)
from governance_assets.ingest.connectors.events.topic import Topic
from governance_assets.ingest.store.connector_output import ConnectorOutput

if TYPE_CHECKING:
    from confluent_kafka import Consumer, Message

BATCH_MESSAGES = 1_000
PATIENCE_SECONDS = 10.0
_DEFAULTS = {"enable.metrics.push": False, "fetch.wait.max.ms": 100, "client.id": "governance-assets"}
_REQUIRED = {"enable.auto.commit": False, "enable.partition.eof": True, "auto.offset.reset": "earliest"}
# The client would otherwise write to standard error by itself.
_LOG = logging.getLogger(__name__)
_LOG.addHandler(logging.NullHandler())


class Subscription:
    def __init__(self, topic: Topic, consumer: "Consumer", stored: Mapping[int, int]) -> None:
        from confluent_kafka import TopicPartition

        self._topic, self._consumer = topic, consumer
        self._notes: list[str] = []
        self.offsets: dict[int, int] = {}
        self._ends: dict[int, int] = {}
        found = consumer.list_topics(topic.topic, timeout=PATIENCE_SECONDS).topics[topic.topic]
        if found.error:
            raise GovernanceError(
                f"{topic.label}: {found.error.str()}. Check the topic's name, and that you may read it."
            )
        for number in sorted(found.partitions):
            partition = TopicPartition(topic.topic, number)
            first, end = consumer.get_watermark_offsets(partition, timeout=PATIENCE_SECONDS)
            offset = stored.get(number, first)
            if offset < first:
                self._notes.append(f"Kafka deleted {first - offset:,} unread messages of partition {number}.")
            elif offset > end:
                self._notes.append(f"Partition {number} has begun anew, so it was read from its start.")
            self.offsets[number], self._ends[number] = offset if first <= offset <= end else first, end

    @property
    def waiting(self) -> list[int]:
        """The partitions that hold unread messages."""
        return [number for number, end in self._ends.items() if self.offsets[number] < end]

    def outputs(self, options: Options) -> Iterator[ConnectorOutput]:
        """One batch at a time, and at least one."""
        from confluent_kafka import TopicPartition

        self._consumer.assign([TopicPartition(self._topic.topic, n, self.offsets[n]) for n in self.waiting])
        while True:
            output = ConnectorOutput("kafka", snapshot=False, notes=self._notes)
            for message in self._batch():
                _add(message, output, options)
            output.offsets, self._notes = dict(self.offsets), []
            yield output
            if not self.waiting:
                return

    def _batch(self) -> Iterator["Message"]:
        from confluent_kafka import KafkaError, KafkaException

        count, heard = 0, time.monotonic()
        while self.waiting and count < BATCH_MESSAGES:
            if (message := self._consumer.poll(0.2)) is None:
                if time.monotonic() - heard > 3 * PATIENCE_SECONDS:
                    raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
                continue
            number, offset, error = message.partition() or 0, message.offset() or 0, message.error()
            heard = time.monotonic()
            if not error:
                self.offsets[number], count = offset + 1, count + 1
                yield message
            elif error.code() == KafkaError._PARTITION_EOF:
                # Transactions and compaction leave offsets that hold no message.
                self.offsets[number] = self._ends[number] = max(offset, self.offsets[number])
            else:
                raise KafkaException(error)


@contextmanager
def subscription(topic: Topic, stored: Mapping[int, int]) -> Iterator[Subscription]:
    with _consumer(topic) as consumer:
        yield Subscription(topic, consumer, stored)


def commit(topic: Topic, offsets: Mapping[int, int]) -> None:
    with _consumer(topic) as consumer:
        from confluent_kafka import TopicPartition

        partitions = [TopicPartition(topic.topic, number, offset) for number, offset in offsets.items()]
        consumer.commit(offsets=partitions, asynchronous=False)


@contextmanager
def _consumer(topic: Topic) -> Iterator["Consumer"]:
    try:
        from confluent_kafka import Consumer, KafkaException
    except ImportError:
        raise GovernanceError(
            "Reading Kafka needs an extra: pip install '.[kafka]' in the project's clone"
        ) from None
    try:
        consumer = Consumer({**_DEFAULTS, **topic.client_settings(), **_REQUIRED, "logger": _LOG})
        try:
            yield consumer
        finally:
            consumer.close()
    except KafkaException as error:
        raise GovernanceError(
            f"{topic.label}: {error.args[0].str().removesuffix('.')}. "
            "Check the brokers' addresses, that they are running, and the settings."
        ) from None


def _add(message: "Message", output: ConnectorOutput, options: Options) -> None:
    number, offset = message.partition(), message.offset() or 0
    place = Place(offset, f"partition {number}: ", f"{number} {offset} {message.timestamp()[1]}")
    if not (body := message.value()):
        output.skip("empty messages")
        return
    try:
        whole = json.loads(body)
    except (ValueError, RecursionError):
        place.reject(output, "the message is not JSON")
        return
    for value, within in unwrapped(whole, place):
        if is_lineage_event(value):
            add_event(value, within, output, options)
        elif is_change_set(value) or is_element(value):
            add_changes(value, within, output, options)
        else:
            within.reject(output, "the message is no OpenLineage event, change set, node or edge")
