import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from governance_assets.errors import GovernanceError
from governance_assets.exchange import sending
from governance_assets.exchange.openlineage import lineage_events
from governance_assets.graph.model import ReadModel
from governance_assets.pipeline.run_records import spec_records
from tests.graph.contents import rows
from tests.ingest.loading import counts, load, write
from tests.workshop import RUNS as TALLY

LINEAGE = "MATCH (a)-[:DERIVED_FROM]->(b) RETURN a.uid, b.uid"
RUNS = "MATCH (r:Run)-[:PART_OF]->(j:Job) RETURN r.name, r.state, j.uid"


def events_of(graph, since=0):
    return list(lineage_events(ReadModel(graph.journal), since, "shop"))


def stamped(value):
    """The event and each facet in it, since the event's schema does not look into facets."""
    if isinstance(value, dict) and (url := value.get("_schemaURL") or value.get("schemaURL")):
        yield url, value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from stamped(item)


def validated(events, folder):
    """The names of the schemas that were met."""
    schemas = [json.loads(file.read_text()) for file in (folder / "spec").rglob("*.json")]
    registry = Registry().with_resources((one["$id"], Resource.from_contents(one)) for one in schemas)
    parts = [*stamped(events), *((event["schemaURL"].partition("#")[0], event) for event in events)]
    for url, part in parts:
        checker = Draft202012Validator.FORMAT_CHECKER
        Draft202012Validator({"$ref": url}, registry=registry, format_checker=checker).validate(part)
    return {url.rpartition("/")[2] for url, _ in parts}


def test_events_validate_and_carry_the_lineage_to_another_home(governed, other, shared_data, tmp_path):
    folder = shared_data / "openlineage"
    load(governed.graph, folder / "events" / "CLL", folder / "events" / "airflow")
    events, lineage, runs = (
        events_of(governed.graph),
        rows(governed.graph, LINEAGE),
        rows(governed.graph, RUNS),
    )
    kinds = validated(events, folder)
    assert kinds >= {"RunEvent", "JobEvent", "ColumnLineageDatasetFacet", "SchemaDatasetFacet", "SQLJobFacet"}

    assert counts(load(other, write(tmp_path / "out.jsonl", events)))[3] == 0
    assert ("column:contacts.address", "column:customers.email") in lineage
    assert (rows(other, LINEAGE), rows(other, RUNS)) == (lineage, runs)


def test_a_specs_run_is_exported_until_the_journal_has_passed_it(shop, shared_data, governance):
    shop.write("tally", TALLY)
    shop.phases("tally")
    [event] = governance.json("export", "--format", "openlineage")
    assert validated([event], shared_data / "openlineage") >= {"RunEvent", "NominalTimeRunFacet"}
    assert (event["job"]["name"], event["eventType"]) == ("tally", "COMPLETE")
    assert [[one["name"] for one in event[side]] for side in ("inputs", "outputs")] == [
        ["graph:ISSUED", "graph:Person"],
        ["spec:tally", "graph:Tally"],
    ]

    def newest():
        journal, runs = shop.graph.journal, spec_records(shop.graph.home, pytest.fail)
        return list(lineage_events(ReadModel(journal), journal.position, "shop", runs))

    assert newest() == [event]
    shop.log([(0, "analyst_03", "SELECT id FROM orders")], "more.csv")
    assert newest() == []


def test_since_gives_only_new_lineage(governed):
    position = governed.graph.journal.position
    governed.log([(0, "analyst_01", "INSERT INTO items (order_id) SELECT id FROM orders")], "more.csv")
    [event] = events_of(governed.graph, position)
    [source] = event["outputs"][0]["facets"]["columnLineage"]["fields"]["order_id"]["inputFields"]
    assert (source["namespace"], source["name"], source["field"]) == ("shop", "orders", "id")
    assert source["transformations"][0]["subtype"] == "IDENTITY"


@pytest.fixture
def endpoint(monkeypatch):
    """Answers with its `statuses`, and then with 201."""
    monkeypatch.setattr(sending, "BACKOFF_SECONDS", 0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.heard.append((body["n"], self.headers["Authorization"]))
            self.send_response(server.statuses.pop(0) if server.statuses else 201)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}/api/v1/lineage"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_sending_retries_and_keeps_the_order(endpoint, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "k")
    endpoint.statuses = [503, 429]
    assert sending.send([{"n": 1}, {"n": 2}], endpoint.url) == 2
    assert endpoint.heard == [(n, "Bearer k") for n in (1, 1, 1, 2)]


@pytest.mark.parametrize(("status", "tries"), [(400, 1), (302, 1), (500, 6)])
def test_a_refusal_ends_the_sending(endpoint, status, tries):
    endpoint.statuses = [201] + [status] * 9
    with pytest.raises(GovernanceError, match=f"lineage: it answered {status}, after 1 events"):
        sending.send([{"n": 1}, {"n": 2}, {"n": 3}], f"{endpoint.url}?token=secret")
    assert [n for n, _ in endpoint.heard] == [1] + [2] * tries
