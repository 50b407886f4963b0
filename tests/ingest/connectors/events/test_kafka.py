import json
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass

import confluent_kafka as client
import dagster as dg
import pytest
from confluent_kafka import admin

from governance_assets.compose.project import load_project
from governance_assets.errors import GovernanceError
from governance_assets.graph.local_server import free_port
from governance_assets.ingest.connectors.events import kafka
from governance_assets.ingest.connectors.events.topic import Topic
from governance_assets.ingest.store import load_history
from governance_assets.orchestration.build import build_definitions
from governance_assets.pipeline.forget import forget
from tests.graph.contents import rows
from tests.ingest.connectors.events.examples import edge, event, node
from tests.ingest.loading import all_kept, counts, load, write

REPORTS = "MATCH (r:Report) RETURN r.name"


@dataclass
class Feed:
    broker: str
    name: str

    @property
    def url(self):
        return f"kafka://{self.broker}/{self.name}"

    def send(self, *values, partition=0):
        producer = client.Producer({"bootstrap.servers": self.broker, "enable.idempotence": True})
        for value in values:
            body = value if isinstance(value, bytes | None) else json.dumps(value)
            producer.produce(self.name, body, partition=partition)
        assert producer.flush(30) == 0

    def committed(self):
        """How many messages the broker was told of."""
        consumer = client.Consumer({"bootstrap.servers": self.broker, "group.id": "governance-assets"})
        partitions = consumer.committed([client.TopicPartition(self.name, n) for n in (0, 1)], timeout=30)
        consumer.close()
        return sum(max(partition.offset, 0) for partition in partitions)


@pytest.fixture
def feed(broker):
    name, manager = uuid.uuid4().hex, admin.AdminClient({"bootstrap.servers": broker})
    manager.create_topics([admin.NewTopic(name, 2)])[name].result(60)
    return Feed(broker, name)


def test_messages_are_journalled_once_and_bad_ones_set_aside(local_graph, feed):
    start = event("START", reads=["a"], writes=["b"])
    changes = {
        "id": "c-1",
        "nodes": [node("Report", "r")],
        "edges": [edge(("Report", "r"), "READS", ("Table", "b"))],
    }
    feed.send(start, b"hunter2 {", None, changes)
    feed.send({"password": "hunter2"}, partition=1)
    assert counts(load(local_graph, feed.url, dry_run=True)) == (5, 3, 0, 2)
    assert (feed.committed(), load_history.loads(local_graph.home)) == (0, [])

    report = load(local_graph, feed.url)
    assert (counts(report), report.inputs[0].skipped, feed.committed()) == ((5, 3, 0, 2), 1, 5)
    assert rows(local_graph, "MATCH (:Report)-->(b)-[:DERIVED_FROM]->(a) RETURN a.name, b.name") == {
        ("a", "b")
    }
    assert counts(load(local_graph, feed.url)) == (0, 0, 0, 0)

    feed.send(start, changes, b"\xff", partition=1)
    report = load(local_graph, feed.url)
    assert (counts(report), report.written, report.errors) == ((4, 0, 3, 1), 0, [])
    assert sorted(load_history.rejects(local_graph.home, []).select("line", "reason").rows()) == [
        (0, "partition 1: the message is no OpenLineage event, change set, node or edge"),
        (1, "partition 0: the message is not JSON"),
        (3, "partition 1: the message is not JSON"),
    ]
    assert "hunter2" not in all_kept(local_graph.home)

    feed.send(event("FAIL", 1))
    load(local_graph, feed.url)
    assert rows(local_graph, "MATCH ()-[d:DERIVED_FROM]->() RETURN count(d)") == {(0,)}
    forget(local_graph, feed.url, "steward_01")
    assert rows(local_graph, REPORTS) == set()
    assert counts(load(local_graph, feed.url)) == (10, 4, 3, 3)


def test_undated_changes_apply_in_the_order_of_their_partition(local_graph, feed, monkeypatch):
    monkeypatch.setattr(kafka, "BATCH_MESSAGES", 2)
    monkeypatch.setattr("governance_assets.ingest.store.source_store._MOST_FILES", 2)
    on, off = node("Report", "a", state="on"), node("Report", "a", state="off")
    feed.send(on, node("Report", "b"), off, node("Report", "b") | {"removed": True}, off, on)
    load(local_graph, feed.url)
    assert rows(local_graph, f"{REPORTS}, r.state") == {("a", "on")}


def test_an_aborted_transaction_is_not_read(local_graph, feed):
    producer = client.Producer({"bootstrap.servers": feed.broker, "transactional.id": feed.name})
    producer.init_transactions(30)
    for key, end in (("kept", producer.commit_transaction), ("aborted", producer.abort_transaction)):
        producer.begin_transaction()
        producer.produce(feed.name, json.dumps(node("Report", key)), partition=0)
        producer.flush(30)
        end(30)
    assert counts(load(local_graph, feed.url)) == (1, 1, 0, 0)
    assert rows(local_graph, REPORTS) == {("kept",)}


def test_killing_the_consumer_loses_and_doubles_nothing(local_graph, feed, governance):
    total = 6_000
    for partition in (0, 1):
        feed.send(*(node("Report", f"r{n}") for n in range(partition, total, 2)), partition=partition)

    def stored():
        return sum(one["read"] for one in load_history.loads(local_graph.home))

    def kill_when(reached):
        with subprocess.Popen(
            [governance.program, "ingest", feed.url], stdout=subprocess.DEVNULL
        ) as consumer:
            while not reached() and consumer.poll() is None:
                time.sleep(0.002)
            consumer.kill()

    kill_when(stored)
    assert (0 < stored() < total, feed.committed()) == (True, 0)
    kill_when(lambda: local_graph.journal.position)
    assert (stored(), feed.committed()) == (total, 0)
    load(local_graph, feed.url)
    [totals] = load_history.loads(local_graph.home)
    assert (totals["read"], totals["loaded"], feed.committed()) == (total, total, total)
    assert rows(local_graph, "MATCH (r:Report) RETURN count(r), count(DISTINCT r.uid)") == {(total, total)}


def test_the_sensor_journals_a_specs_topic(local_graph, feed, tmp_path):
    spec = f'kafka {{ brokers = "{feed.broker}", topic = "{feed.name}", settings {{ client.id = mine }} }}'
    write(tmp_path / "specs/sources/bus.conf", spec)
    definitions = build_definitions(load_project(tmp_path / "specs"), local_graph.home)
    sensor = definitions.resolve_sensor_def("sources__bus_kafka_sensor")

    def tick():
        return sensor.evaluate_tick(dg.build_sensor_context())

    assert tick().skip_message == "No new message."
    feed.send(node("Report", "r"), b"?")
    [loaded] = tick().asset_events
    assert (loaded.asset_key.path, loaded.metadata["rejected"].value) == (["sources", "bus"], 1)
    assert (rows(local_graph, REPORTS), feed.committed()) == ({("r",)}, 2)
    assert tick().skip_message == "No new message."


def test_a_missing_topic_or_broker_is_one_error(local_graph, broker, monkeypatch):
    [error] = load(local_graph, f"kafka://{broker}/absent").errors
    assert "Check the topic's name" in error
    monkeypatch.setattr(kafka, "PATIENCE_SECONDS", 0.3)
    url = f"kafka://127.0.0.1:{free_port()}/events"
    [error] = load(local_graph, f"{url}?sasl.username=etl@shop&sasl.password=hunter2").errors
    assert error.startswith(f"{url}: ")
    assert "hunter2" not in error + all_kept(local_graph.home)
    assert load_history.loads(local_graph.home) == []


def test_without_the_extra_one_line_says_what_to_install(local_graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "confluent_kafka", None)
    assert load(local_graph, f"kafka://127.0.0.1:{free_port()}/events").errors == [
        "Reading Kafka needs an extra: pip install '.[kafka]' in the project's clone"
    ]


@pytest.mark.parametrize(
    "url", ["kafka://broker:9092", "kafka:///events", "kafka://etl:hunter2@broker/events"]
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(GovernanceError, match="kafka://host:port/topic") as refusal:
        Topic.from_url(url)
    assert "hunter2" not in str(refusal.value)
