import json

from governance_assets.exchange.atlas import atlas_entities
from tests.graph.contents import rows
from tests.ingest.loading import counts, load, write

MEANING = "MATCH (a)-[r]->(b) WHERE a:Term OR b:Tag RETURN a.uid, type(r), b.uid"
TERMS = "MATCH (t:Term) RETURN t.name, t.description, t.kind, t.synonyms[0]"


def entity(type, guid, name, **more):
    return {"typeName": type, "guid": guid, "attributes": {"qualifiedName": name}, **more}


def test_atlas_entities_load_and_survive_a_round_trip(local_graph, other, tmp_path):
    email = entity(
        "hive_column",
        "c1",
        "crm.customers.email@primary",
        classifications=[{"typeName": "PII"}, {"typeName": "Old", "entityStatus": "DELETED"}],
        relationshipAttributes={
            "meanings": [{"guid": "t1"}, {"guid": "t2", "relationshipStatus": "DELETED"}]
        },
    )
    term = {
        "typeName": "AtlasGlossaryTerm",
        "guid": "t1",
        "attributes": {"name": "Email", "longDescription": "Where to write", "abbreviation": "mail"},
        "relationshipAttributes": {"isA": [{"guid": "t2"}], "categories": [{"guid": "k1"}]},
    }
    others = [
        email,
        term,
        entity("AtlasGlossaryTerm", "t2", "Contact@Main"),
        entity("AtlasGlossaryCategory", "k1", "Party@Main"),
        entity("hdfs_path", "f1", "hdfs://lake/raw@primary", classificationNames=["Raw"]),
        entity("hive_db", "d1", "crm@primary"),
        entity("hive_table", "x1", "crm.gone@primary", status="DELETED", labels=["old"]),
        entity("hive_column", "x2", "alone@primary"),
    ]
    table = entity("hive_table", "a1", "crm.customers@primary", labels=["tier:gold"])
    text = json.dumps({"entity": table, "referredEntities": {one["guid"]: one for one in others}}, indent=1)
    report = load(local_graph, write(tmp_path / "atlas.json", text))
    assert (report.inputs[0].kind, counts(report), report.inputs[0].skipped) == ("atlas", (7, 6, 0, 1), 2)
    meaning = {
        ("term:email", "ASSIGNED_TO", "column:crm.customers.email"),
        ("term:email", "IS_A", "term:contact"),
        ("term:email", "PART_OF", "term:party"),
        ("column:crm.customers.email", "TAGGED", "tag:pii"),
        ("table:crm.customers", "TAGGED", "tag:tier:gold"),
        ("file:hdfs://lake/raw", "TAGGED", "tag:raw"),
    }
    terms = {
        ("Email", "Where to write", None, "mail"),
        ("Contact", None, None, None),
        ("Party", None, "category", None),
    }
    assert (rows(local_graph, MEANING), rows(local_graph, TERMS)) == (meaning, terms)

    written = atlas_entities(local_graph.model(), "shop")
    by_name = {one["attributes"]["qualifiedName"]: one for one in written["entities"]}
    assert by_name["crm.customers.email@shop"]["relationshipAttributes"]["meanings"] == [
        {"typeName": "AtlasGlossaryTerm", "guid": by_name["Email@shop"]["guid"]}
    ]
    assert by_name["crm.customers@shop"]["classifications"][0]["typeName"] == "tier_gold"
    load(other, write(tmp_path / "out.json", json.dumps(written)))
    assert (rows(other, MEANING), rows(other, TERMS)) == (meaning, terms)


def test_other_assets_propagated_tags_and_terms_of_one_name(local_graph, tmp_path):
    def tag(name, on, **more):
        return {"typeName": name, "entityGuid": on, **more}

    def valid(until):
        return [{"startTime": "2019/01/01 00:00:00", "endTime": f"{until}/01/01 00:00:00", "timeZone": "UTC"}]

    tags = [tag("PII", "k1"), tag("Held", "t1", validityPeriods=valid(2020))]
    tags.append(tag("Open", "t1", validityPeriods=valid(2999)))
    entities = [
        entity("kafka_topic", "k1", "joins@primary", classifications=[tag("PII", "k1")]),
        entity("hive_table", "t1", "lib.members@primary", classifications=tags, meanings=[{"termGuid": "a"}]),
        entity("adls_gen2_blob", "b1", "abfs://lake/a.csv@primary", labels=["raw"]),
        entity("hive_db", "d1", "lib@primary", labels=["raw"]),
        entity("AtlasGlossaryTerm", "a", "Member@Library"),
        entity("AtlasGlossaryTerm", "b", "Member@Board"),
    ]
    load(local_graph, write(tmp_path / "atlas.json", json.dumps({"entities": entities})))
    assert rows(local_graph, MEANING) == {
        ("file:joins", "TAGGED", "tag:pii"),
        ("table:lib.members", "TAGGED", "tag:pii"),
        ("table:lib.members", "TAGGED", "tag:open"),
        ("file:abfs://lake/a.csv", "TAGGED", "tag:raw"),
        ("schema:lib", "TAGGED", "tag:raw"),
        ("term:member@library", "ASSIGNED_TO", "table:lib.members"),
    }
    assert local_graph.read("MATCH (t:Term) RETURN t.name").values == [("Member",)] * 2
    inherited = [one for one in local_graph.model().assertions("TAGGED") if one.is_inherited]
    assert [(one.uid, one.properties["inherited_from"]) for one in inherited] == [
        ("table:lib.members", "joins")
    ]
