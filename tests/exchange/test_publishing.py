import json
import time
import uuid

import confluent_kafka as client
import pytest
from confluent_kafka import admin

from governance_assets.catalog.stewardship import edits
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.errors import GovernanceError
from governance_assets.exchange import publishing
from governance_assets.graph.change_set import Provenance
from governance_assets.ingest.connectors.events.topic import Topic
from governance_assets.orchestration.graph_asset import publishing_sensors
from tests.ingest.loading import counts, journalled, load


@pytest.fixture
def topic(broker):
    name, manager = uuid.uuid4().hex, admin.AdminClient({"bootstrap.servers": broker})
    manager.create_topics([admin.NewTopic(name, 3)])[name].result(60)
    return Topic(brokers=[broker], topic=name)


def received(topic):
    consumer = client.Consumer(topic.client_settings() | {"enable.partition.eof": True})
    consumer.assign([client.TopicPartition(topic.topic, number, 0) for number in range(3)])
    values, ends = [], 0
    while ends < 3:
        message = consumer.poll(30)
        ends += bool(message.error())
        values += [] if message.error() else [json.loads(message.value())]
    consumer.close()
    return values


def test_another_home_follows_the_topic_to_the_same_graph(governed, other, topic, monkeypatch):
    monkeypatch.setattr(publishing, "_MESSAGE_BYTES", 2000)
    graph = governed.graph
    # The log asserts `refunds` first, and takes that back when a catalogue lists it.
    governed.log([(0, "analyst_01", "SELECT id FROM refunds")], "more.csv")
    governed.ingest("refunds.sql", "CREATE TABLE refunds (id int);")
    with editing(graph, Provenance("no tier", "steward_01")) as draft:
        edits.set_properties(draft, draft.names.find("orders"), {"tier": ""})
    assert publishing.publish(graph.home, topic) == graph.journal.position
    assert publishing.publish(graph.home, topic) == 0

    messages = received(topic)
    order = [(one["position"], one["part"]) for one in messages]
    assert order == sorted(set(order))
    assert {position for position, _ in order} == set(range(1, graph.journal.position + 1))
    assert (messages[-1]["actor"], messages[-1]["reason"]) == ("steward_01", "no tier")
    assert counts(load(other, topic.label))[3] == 0
    assert journalled(other) == journalled(graph)


def test_the_sensor_resumes_after_an_outage(shop, topic, monkeypatch):
    home = shop.graph.home
    assert publishing_sensors(home) == []
    publishing.publish(home, topic)
    shop.ingest("terms.csv", "term\nSale\n")
    with monkeypatch.context() as outage:
        outage.setattr(publishing, "PATIENCE_SECONDS", 0.5)
        # The broker does not speak TLS, so with this setting it never answers.
        with pytest.raises(GovernanceError, match="The changes wait in the journal"):
            publishing.publish(home, topic.model_copy(update={"settings": {"security.protocol": "SSL"}}))
    assert publishing.waiting(home, topic) == 1

    monkeypatch.setenv(publishing.VARIABLE, topic.label)
    publishing_sensors(home)[0]()
    assert [one["position"] for one in received(topic)] == [1, 2, 3]


def test_an_edit_is_published_by_itself_and_never_fails_for_it(shop, topic, governance):
    warned = governance("set", "orders", "tier=1", GOVERNANCE_PUBLISH="nonsense")
    assert "Nothing was published. GOVERNANCE_PUBLISH" in warned.stderr
    governance("set", "orders", "tier=2", GOVERNANCE_PUBLISH=topic.label)
    deadline = time.monotonic() + 90
    while publishing.waiting(shop.graph.home, topic) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert [one["nodes"][0]["properties"]["tier"] for one in received(topic)[2:]] == [1, 2]
