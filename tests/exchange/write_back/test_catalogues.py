"""DataHub, OpenLineage and Atlas."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.exchange.test_openlineage import validated
from tests.ingest.loading import load, write
from tests.servers.receiver import receiver


@pytest.fixture
def tagged(run, shop):
    shop.ingest("view.sql", "CREATE VIEW contacts AS SELECT email FROM customers;")
    run("tag customers.email pii")
    run("tag orders tier:gold")
    run("set orders owner=steward_01")
    return shop


@pytest.mark.slow
def test_datahubs_sdk_reads_patches_that_add_and_remove_only_ours(tagged, run, monkeypatch):
    monkeypatch.setenv("DATAHUB_TELEMETRY_ENABLED", "false")
    from datahub.ingestion.source.file import read_metadata_file

    def patches():
        run("export --format datahub -o out.json")
        found = set()
        for one in read_metadata_file(tagged.folder / "out.json"):
            assert one.validate()
            assert one.changeType == "PATCH"
            body = json.loads(one.aspect.value)
            table = re.fullmatch(
                r"urn:li:dataset:\(urn:li:dataPlatform:postgres,(\w+),PROD\)", one.entityUrn
            )[1]
            found |= {(table, op["op"], op["path"]) for op in (body if type(body) is list else body["patch"])}
        return found

    ours, field = "urn:li:dataPlatform:governance-assets", "/editableSchemaFieldInfo/email"
    run("link customers.email --term E-mail --create")
    run("set customers.email description=Where")
    changing = [
        ("customers", f"{field}/globalTags/tags/urn:li:tag:pii"),
        ("contacts", f"{field}/globalTags/tags/urn:li:tag:pii"),
        ("orders", f"/tags/{ours}/urn:li:tag:tier:gold"),
    ]
    staying = {
        ("customers", "add", f"{field}/glossaryTerms/terms/urn:li:glossaryTerm:E-mail"),
        ("customers", "add", f"{field}/description"),
    }
    owner = ("orders", "add", f"/owners/urn:li:corpuser:steward_01/DATAOWNER//{ours}")
    assert patches() == {(table, "add", path) for table, path in changing} | staying | {owner}
    assert run("export --format datahub -o out.json").stdout == "Nothing to change.\n"
    run("untag customers.email pii")
    run("untag orders tier:gold")
    run("set orders owner=")
    owner = ("orders", "remove", f"/owners/urn:li:corpuser:steward_01/{ours}")
    assert patches() == {(table, "remove", path) for table, path in changing} | staying | {owner}


@pytest.mark.slow
def test_datahub_keeps_a_columns_tag_that_a_source_has_set_since(tagged, run):
    def operations():
        found = json.loads(run("export --format datahub --only staff").stdout)
        return re.findall(r"op\W+(add|remove)", json.dumps(found))

    edit = json.loads(run("tag staff.name pii --json").stdout)["edit"]
    assert operations() == ["add"]
    tags = "object_name,column_name,tag_name,tag_value\nstaff,name,pii,\n"
    tagged.ingest("tag_references.csv", tags)
    assert operations() == ["add"]
    run(f"undo {edit}")
    assert operations() == []


@pytest.mark.slow
def test_openlineage_carries_tags_and_owners(tagged, run, other):
    events = json.loads(run("export --format openlineage --json").stdout)
    position = tagged.graph.journal.position
    run("untag orders tier:gold")
    [event] = json.loads(run(f"export --format openlineage --since {position} --json").stdout)[:1]
    assert (event["dataset"]["name"], event["dataset"]["facets"]["tags"]["tags"]) == ("orders", [])

    for one in events:
        one.get("dataset", {})["namespace"] = "postgres://db"
    load(other, write(tagged.folder / "events.jsonl", [one for one in events if "dataset" in one]))
    assert set(other.model().pairs("TAGGED", "OWNED_BY")["source", "target"].iter_rows()) == {
        ("column:customers.email", "tag:pii"),
        ("table:orders", "tag:tier:gold"),
        ("table:orders", "person:steward_01"),
    }


def test_the_facets_follow_openlineages_schemas(tagged, run, shared_data):
    events = json.loads(run("export --format openlineage --json").stdout)
    kinds = validated(events, shared_data / "openlineage")
    assert kinds >= {"DatasetEvent", "TagsDatasetFacet", "OwnershipDatasetFacet"}


@pytest.mark.slow
def test_atlas_gains_and_loses_only_our_classifications(tagged, run):
    """The stand-in refuses what Atlas does: a second classification of one name, or one with no type."""
    held = {"customers.email": {"Theirs"}, "contacts.email": {"pii"}}
    types = {"Theirs"}

    def atlas(method, path, body):
        url = urlsplit(path.removeprefix("/api/atlas/v2/"))
        match method, url.path.split("/"):
            case "GET", ["entity", "uniqueAttribute", "type", "hive_column"]:
                name = parse_qs(url.query)["attr:qualifiedName"][0].removesuffix("@prod")
                return 200, {
                    "entity": {"guid": name, "classifications": [{"typeName": t} for t in held[name]]}
                }
            case "POST", ["types", "typedefs"]:
                types.add(body["classificationDefs"][0]["name"])
            case "POST", ["entity", "guid", name, "classifications"] if (
                body[0]["typeName"] in types - held[name]
            ):
                held[name].add(body[0]["typeName"])
            case "DELETE", ["entity", "guid", name, "classification", tag]:
                held[name].remove(tag)
            case _:
                return 404, {}
        return 200, {}

    with receiver(atlas) as url:
        export = f"export --format atlas --to {url} --types hive --namespace prod"
        assert run(f"{export} --dry-run").stdout == "Would change customers.email@prod: +pii\n"
        assert "Not in Atlas: orders@prod" in run(export).stderr
        assert held == {"customers.email": {"Theirs", "pii"}, "contacts.email": {"pii"}}
        assert run(export).stdout == "Nothing to change.\n"
        run("untag customers.email pii")
        run(export)
        assert held == {"customers.email": {"Theirs"}, "contacts.email": {"pii"}}
    assert '"typeName": "hive_table"' in run("export --format atlas --types hive").stdout
