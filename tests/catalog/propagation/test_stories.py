"""The stories of docs/tags.md."""

import json
import re
from functools import partial
from pathlib import Path

import pytest

from governance_assets.catalog.assets.show import show
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.search.finder import Finder
from governance_assets.catalog.stewardship import edits, tags
from governance_assets.graph.model import ReadModel
from governance_assets.ingest.store.source_store import VALUES, Store
from governance_assets.pipeline.edit_propagation import SPEC
from governance_assets.pipeline.project import shipped_specs
from tests.catalog.propagation.stewarding import SHIPPED, Steward
from tests.ingest.connectors.events.examples import dataset, event

LAKE = """
CREATE TABLE hr (resource text, at timestamp);
CREATE TABLE ops (resource text, at timestamp);
CREATE VIEW staff AS SELECT resource, at, date_trunc('day', at) AS day FROM hr;
CREATE VIEW lake AS SELECT resource FROM staff UNION SELECT resource FROM ops;
"""


def opened(workshop):
    workshop.ingest("schema.sql", LAKE)
    return Steward(workshop)


@pytest.mark.slow
def test_origin_and_owner_flow_to_what_has_none(workshop):
    steward = opened(workshop)

    def said(name):
        page = show(workshop.graph.model(), name)
        return page["properties"].get("origin"), [(o["owner"], o["inherited_from"]) for o in page["owners"]]

    steward(edits.set_properties, "hr", {"origin": "HR", "owner": "analyst_01", "tier": "1"})
    assert said("lake") == ("HR", [("analyst_01", "hr")])
    steward(edits.set_properties, "ops", {"origin": "Ops"})
    assert said("lake")[0] == "HR, Ops"
    steward(edits.set_properties, "staff", {"origin": "Payroll", "owner": "analyst_02"})
    assert said("staff") == ("Payroll", [("analyst_02", None)])
    assert said("lake") == ("Ops, Payroll", [("analyst_02", "staff")])
    properties = show(workshop.graph.model(), "lake")["properties"]
    assert (properties["inherited_properties"], "tier" in properties) == (["origin from ops, staff"], False)
    assert steward.run() == 0


def test_events_bring_masking_a_files_size_and_its_quality(workshop):
    steward, file = Steward(workshop), {"namespace": "s3://in", "name": "a.csv"}

    def field(**edge):
        edge = {"type": "DIRECT", "subtype": "TRANSFORMATION", **edge}
        return {"inputFields": [file | {"field": "email", "transformations": [edge]}]}

    lineage = {"fields": {"plain": field(), "hidden": field(masking=True)}}
    reads, writes = dataset("a.csv", "s3://in", file={"size": 120}), dataset("out", columnLineage=lineage)
    workshop.ingest("events.json", json.dumps(event("COMPLETE", reads=[reads], writes=[writes])))
    steward(tags.tag, "s3://in/a.csv.email", "pii")
    steward(edits.set_properties, "a.csv", {"quality": "20%"})
    assert steward.tags() == {
        "s3://in/a.csv": "low_quality*",
        "s3://in/a.csv.email": "pii",
        "out": "low_quality*",
        "out.plain": "pii*",
        "out.hidden": "anonymized*",
    }
    assert show(workshop.graph.model(), "out")["properties"]["input_size"] == 120
    workshop.write(SPEC, SHIPPED.replace("trust_events = true", "trust_events = false"))
    steward.run()
    assert steward.tags()["out.hidden"] == "pii*"


def test_a_scientist_finds_utc_timestamps_by_an_inherited_tag(workshop):
    steward = opened(workshop)
    steward(tags.tag, "hr.at", "utc")
    steward(edits.set_properties, "staff", {"description": "Credit card transactions"})
    assert steward.tags() == {"hr.at": "utc", "staff.at": "utc*"}
    found = Finder(workshop.graph.home).search('"credit card" AND column.tag:(utc OR normalized)')
    assert [one.name for one in found.results] == ["staff"]


def test_the_guides_spec_skips_what_is_quarantined(workshop):
    steward = opened(workshop)
    page = (Path(__file__).parents[3] / "docs" / "tags.md").read_text(encoding="utf-8")
    [text] = re.findall(r"```hocon\n(# usable_tables.*?)```", page, re.DOTALL)
    steward(tags.tag, "hr", "quarantined")
    assert workshop.retrieved(text)["name"].to_list() == ["ops"]


@pytest.mark.slow
def test_an_inherited_tag_purges_literals_and_is_used_by_recommendations(workshop):
    steward, store = opened(workshop), Store(workshop.graph.home)
    workshop.log([(0, f"analyst_0{n}", "SELECT 1 FROM lake WHERE resource = 'badge-7'") for n in range(3)])
    assert "badge-7" in str(store.scan(store.manifest().literals, VALUES).collect()["value"].to_list())
    steward(tags.tag, "ops.resource", "pii")
    assert not store.manifest().literals
    workshop.specs = shipped_specs()
    assert all(SPEC in workshop.project.upstream[name] for name in ("table_risk", "missing_policies"))
    workshop.with_upstream("ungoverned_tables")
    assert {one.subject for one in recommendations(workshop.graph.model(), kinds=["ungoverned_table"])} == {
        "ops",
        "lake",
    }


def test_the_commands_and_a_spec_that_is_broken_or_missing(workshop, governance):
    steward = opened(workshop)
    done = governance("tag", "hr.resource", "pii", "--json", PYTHONPROFILEIMPORTTIME="1")
    assert (json.loads(done.stdout)["propagated"], "dagster" in done.stderr) == (2, False)
    [tag] = governance.json("show", "lake.resource")["tags"]
    assert (tag["tag"], tag["inherited_from"]) == ("pii", "hr.resource")
    assert "--reason" in governance("block", "hr.resource", "staff.resource", status=1).stderr
    workshop.write(SPEC, SHIPPED.replace("masking =", "maskin ="))
    assert re.search(r"edit is kept.*conf:\d+.*`masking`", governance("tag", "ops", "x").stderr, re.DOTALL)
    (workshop.specs / f"{SPEC}.conf").unlink()
    assert "There is no tag_propagation.conf" in governance("untag", "hr.resource", "pii").stderr
    assert steward.tags() == {"ops": "x", "staff.resource": "pii*", "lake.resource": "pii*"}


@pytest.mark.slow
def test_a_tag_that_is_declared_sensitive_or_not_is_so_for_the_specs_too(workshop):
    steward = opened(workshop)
    steward(tags.tag, "ops.at", "financial")
    steward(tags.tag, "hr.resource", "private")
    steward(edits.set_properties, "tag:financial", {"sensitive": "yes"})
    steward(edits.set_properties, "tag:private", {"sensitive": "no"})
    workshop.specs = shipped_specs()
    workshop.with_upstream("ungoverned_tables")
    assert {one.subject for one in recommendations(workshop.graph.model(), kinds=["ungoverned_table"])} == {
        "ops"
    }


def test_search_finds_the_tags_that_show_lists_and_no_others(workshop):
    steward = opened(workshop)
    workshop.ingest("terms.csv", "term,assigned_to,tags\nBadge,hr.resource;ops.resource,pii;certified\n")
    steward.run()
    steward(partial(tags.untag, has_reason=True), "ops.resource", "pii")
    finder, journal = Finder(workshop.graph.home), workshop.graph.journal
    found = {one.name: one.evidence[0] for one in finder.search("tag:pii", kinds=["column"]).results}
    assert set(found) == {"hr.resource", "staff.resource", "lake.resource"}
    assert "inherited from hr.resource" in found["lake.resource"]
    assert (
        show(ReadModel(journal), "ops.resource")["tags"]
        == finder.search("tag:certified kind:column").results
        == []
    )
