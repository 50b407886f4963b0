"""Each server is started as an editor or an assistant starts it, and asked by its protocol's client."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from mcp import Client, StdioServerParameters
from pygls.lsp.client import LanguageClient

from governance_assets.catalog.recommend import decisions
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.stewardship.edits import set_properties
from governance_assets.protocols.bounded import MOST_CHARACTERS, bounded
from tests.catalog.compliance.conftest import open_clinic
from tests.catalog.propagation.stewarding import Steward

PROGRAM = str(Path(sys.executable).with_name("governance"))
PROPOSES_A_TAG = '''
retrieve.queries.found.cypher = """
  MATCH (c:Column {name: 'ward'})
  RETURN c.uid AS subject, 'tag:restricted' AS object, 0.9 AS score, 'seen' AS evidence
"""
persist.recommendations { kind = tag, link.type = TAGGED }
'''


@pytest.fixture
def clinic(workshop):
    open_clinic(workshop)
    filtered = "SELECT id FROM care.patients WHERE ward = 'ZQ-north' AND id = 7"
    workshop.log([(0, f"analyst_0{n}", filtered) for n in (1, 2, 3)], "more.csv")
    Steward(workshop)(set_properties, "care.patients", {"owner": "nurse_01"})
    workshop.write("proposed", PROPOSES_A_TAG)
    workshop.phases("proposed")
    return workshop


def accept_the_tag(workshop):
    (found,) = recommendations(workshop.graph.model(), "patients.ward")
    decisions.accept(workshop.graph, [found.id], "steward_01")


class Editor(LanguageClient):
    def __init__(self):
        super().__init__("test", "1")
        self.published = asyncio.Queue()
        self.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda said: self.published.put_nowait(said))

    async def open(self, name, marked):
        """`|` is the cursor. Returns the place to ask about, and the diagnostics."""
        uri, before = f"file:///project/{name}.sql", marked.partition("|")[0]
        item = lsp.TextDocumentItem(uri, "sql", 1, marked.replace("|", ""))
        self.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        position = lsp.Position(before.count("\n"), len(before.rpartition("\n")[2].encode("utf-16-le")) // 2)
        found = await asyncio.wait_for(self.published.get(), 120)
        return (lsp.TextDocumentIdentifier(uri), position), found.diagnostics

    async def first(self, marked):
        place, _ = await self.open("draft", marked)
        items = (await self.text_document_completion_async(lsp.CompletionParams(*place))).items
        return items and (items[0].text_edit.new_text, items[0].text_edit.range.start.character)

    async def hovered(self, marked):
        place, _ = await self.open("draft", marked)
        found = await self.text_document_hover_async(lsp.HoverParams(*place))
        return found and found.contents.value


@pytest.mark.slow
def test_the_language_server(clinic):
    async def edit():
        editor = Editor()
        await editor.start_io(PROGRAM, "lsp")
        await editor.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
        editor.initialized(lsp.InitializedParams())
        try:
            assert await editor.first("SELECT '\U0001f600', p.pho| FROM care.patients p") == ("phone", 15)
            assert await editor.first("{{ config(a='b') }}\nSELECT fin| FROM {{ ref('results') }}") == (
                "finding",
                7,
            )
            assert await editor.first("SELECT * FROM {{ ref('pat|") == ("patients", 22)
            assert not await editor.first("SELECT {% if x|")
            assert await editor.hovered(
                "WITH w AS (SELECT phone FROM care.patients) SELECT ph|one FROM w"
            ) == (
                "**care.patients.phone** (text)\n\nTags: pii\n\nOwners: nurse_01\n\n"
                "Policies: Apart, Keep inside, Ward only"
            )
            assert not await editor.hovered("SEL|ECT (( FROM '")
            accept_the_tag(clinic)
            assert "Tags: restricted" in await editor.hovered(
                "SELECT wa|rd FROM {{ source('care', 'patients') }}"
            )
            _, found = await editor.open("change", "SELECT 1;\n  DROP VIEW open.reachable;\nSELECT a FROM (")
            assert [(one.code, one.range.start) for one in found] == [("break", lsp.Position(1, 2))]
            _, found = await editor.open("callers", "SELECT id FROM {{ ref('patients') }}")
            assert "Without care.callers.number, these break: open.list" in found[0].message
        finally:
            await editor.shutdown_async(None)
            editor.exit(None)
            await editor.stop()

    asyncio.run(edit())


@pytest.mark.slow
def test_the_mcp_server(clinic):
    async def assist():
        async with Client(
            StdioServerParameters(command=PROGRAM, args=["mcp"], env=dict(os.environ))
        ) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else json.loads(result.content[0].text)

            tools = (await client.list_tools()).tools
            assert [tool.annotations.read_only_hint for tool in tools] == [True] * 8
            assert (await ask("search", query="patients"))["results"][0]["name"] == "care.patients"
            usual = await ask("usual_joins_and_filters", table="patients")
            assert usual["joins"][0]["condition"] == "care.patients.id = care.results.patient_id"
            assert "ZQ-north" in str(usual)
            accept_the_tag(clinic)
            assert "ZQ-north" not in str(await ask("usual_joins_and_filters", table="patients"))
            described = await ask("describe", name="patients.ward")
            assert (described["tags"], described["sensitive"]) == (["restricted"], True)
            assert (await ask("lineage", name="patients.ward"))["hops"][0]["to"] == "open.wards.ward"
            assert (await ask("impact", name="patients.ward"))["breaks"][0]["name"] == "open.wards"
            reviewed = await ask("review_sql", sql="SELECT phone FROM care.patients", user="clerk_01")
            assert reviewed["findings"][0]["kind"] == "violation"
            assert (await ask("recommendations"))["total"] == 1
            assert (await ask("cypher", query="MATCH (p:Policy) RETURN p.name AS n"))["rows"] == [
                {"n": "Privacy"}
            ]
            assert "read" in await ask("cypher", query="MATCH (n) DETACH DELETE n")
            assert "Did you mean `patients`?" in await ask("describe", name="patient")

    asyncio.run(assist())


def test_an_answer_is_cut_to_size_and_says_so():
    text = bounded({"rows": [{"text": "x" * 5000}] * 1000})
    assert len(text) <= MOST_CHARACTERS
    assert json.loads(text)["rows"][-1] == "… and 990 more"
