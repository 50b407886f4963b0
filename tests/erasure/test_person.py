import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import polars as pl
import pytest

from governance_assets.catalog.search.index import up_to_date
from governance_assets.catalog.stewardship import edits, people
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.erasure import person as erasure
from governance_assets.errors import GovernanceError
from governance_assets.exchange.changes import as_lines, header_for, read_export
from governance_assets.exchange.importing import import_changes
from governance_assets.graph import journal
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home, announced
from governance_assets.ingest.store.source_store import Manifest
from governance_assets.ingest.store.suppression import Erased, tombstone
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.project import shipped_specs
from tests.graph.contents import contents
from tests.ingest.connectors.events.examples import event
from tests.ingest.loading import all_kept, counts, load, write
from tests.workshop import SALES, SCHEMA, Workshop

NAME = re.compile(rb"leaver\\*_07|only\\*_theirs", re.IGNORECASE)
FILTERED = "SELECT id FROM orders WHERE total = 4711"
LOG = [
    *((0, user, FILTERED) for user in ("analyst_01", "analyst_02", "Leaver_07")),
    (1, "leaver_07", SALES),
    (1, "leaver_07", "SELECT a FROM only_theirs"),
]
PER_PERSON = '''
retrieve.queries.usage.cypher = """
  MATCH (p:Person)-[i:ISSUED]->() RETURN p.name AS who, p.uid AS uid, sum(i.runs) AS runs ORDER BY who
"""
persist.graph.nodes = [{ label = Tally, key = who, properties = [runs] }]
persist.files.format = [csv, parquet, json]
'''
USAGE = "MATCH (p:Person)-[i:ISSUED]->() RETURN p.name, sum(i.runs)"


def unpacked(file):
    if file.suffix == ".parquet":
        return repr((pl.read_parquet(file).rows(), pl.read_parquet_metadata(file))).encode()
    if file.suffix != ".duckdb":
        return b""
    with duckdb.connect(file) as database:
        tables = database.sql("SELECT schema_name, table_name FROM duckdb_tables()").fetchall()
        return repr([database.sql(f'FROM "{a}"."{b}"').fetchall() for a, b in tables]).encode()


def folders_with_the_name(home):
    found = set()
    for folder in home.path.iterdir():
        files = (file for file in (folder, *folder.glob("**/*")) if file.is_file())
        if any(NAME.search(file.read_bytes() + unpacked(file)) for file in files):
            found.add(folder.name)
    return found


def fill(shop):
    shop.ingest("schema.sql", SCHEMA)
    shop.log(LOG)
    shop.ingest("people.csv", "user,role,follows\nleaver_07,Analyst,\nanalyst_01,Analyst,leaver_07\n")
    owners = {"ownership": {"owners": [{"name": "user:leaver_07"}]}}
    run = event("COMPLETE", reads=["orders"], writes=["items"], job_facets=owners, user={"name": "leaver_07"})
    load(shop.graph, write(shop.folder / "events.jsonl", [run]))


@pytest.mark.slow
def test_no_file_of_the_home_keeps_the_name_and_nothing_brings_it_back(graph, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_CHECKPOINT_EVERY", 3)
    fill(shop := Workshop(tmp_path, graph))
    with editing(graph, Provenance("as leaver_07 agreed", "leaver_07")) as draft:
        edits.link(draft, draft.names.find("orders"), "owner", "analyst_01")
    shop.write("tally", PER_PERSON)
    with monkeypatch.context() as logged_in:
        logged_in.setenv("LOGNAME", "leaver_07")
        shop.run("tally")
    up_to_date(graph.home, graph.model)
    assert folders_with_the_name(graph.home) >= {
        "sources",
        "journal",
        "tables",
        "exports",
        "dagster",
        "search",
    }
    assert "'4711'" in all_kept(graph.home)
    ids = [graph.journal.change_set(n + 1).id for n in range(graph.journal.position)]

    assert erasure.erase_person(graph, "LEAVER_07", "steward_01") == 3
    assert folders_with_the_name(graph.home) == set()
    assert not NAME.search(repr(after := contents(graph)).encode())
    assert "'4711'" not in all_kept(graph.home)
    assert [graph.journal.change_set(n + 1).id for n in range(len(ids))] == ids
    assert shop.rows(USAGE) == {("analyst_01", 1), ("analyst_02", 1)}
    assert shop.rows("MATCH ()-[o:OWNED_BY]->(p) RETURN o.set_by, p.name") == {("(erased)", "analyst_01")}
    assert shop.rows("MATCH (r:Run {name: 'run-1'}) RETURN r.user") == {("(erased)",)}
    kept = shop.tables.load("tally", today(), "retrieve").tables["retrieved"]
    assert kept["who"].to_list() == ["analyst_01", "analyst_02"]

    fill(shop)
    report = shop.log(LOG, "copy.csv")
    assert (counts(report), report.inputs[0].skipped) == ((2, 0, 2, 0), 3)
    assert contents(graph) == after
    assert shop.run("tally")["tally"].status == "success"
    assert folders_with_the_name(graph.home) == set()


@pytest.mark.slow
def test_all_logins_go_and_so_do_findings_about_what_only_they_used(shop):
    shutil.copytree(shipped_specs(), shop.specs, dirs_exist_ok=True)
    logins = ("leaver_07", "CORP\\leaver_07", "leaver_07@example.com")
    for_them = '/* {"user": "leaver_07@example.com"} */ SELECT b FROM hr.only_theirs'
    shop.log(
        [(0, "LOOKER", for_them), *((0, one, "SELECT a FROM hr.only_theirs") for one in logins)], "l.csv"
    )
    with editing(shop.graph, Provenance("test")) as draft:
        edits.link(draft, draft.names.find("orders"), "owner", logins[2])
        people.merge(draft, logins[0], [logins[1]])
    shop.ingest("people.csv", "user,email,role\nleaver_07,leaver_07@example.com,Analyst\n")
    shop.run("uncatalogued_tables")
    about = "MATCH (:Recommendation {kind: 'uncatalogued_table'})-[:ABOUT]->(t) RETURN t.name"
    assert shop.rows(about) == {("hr.only_theirs",)}

    assert erasure.erase_person(shop.graph, logins[1], "steward_01") == 4
    assert folders_with_the_name(shop.graph.home) == set()
    assert shop.rows("MATCH (r:Recommendation) WHERE r.kind <> 'tag' RETURN count(r)") == {(0,)}
    shop.log([(1, logins[2], SALES), (1, "analyst_02", "SELECT a FROM hr.only_theirs")], "later.csv")
    assert set(shop.graph.read(USAGE).values) == {("analyst_01", 3), ("analyst_02", 2)}
    shop.run("uncatalogued_tables")
    assert shop.rows(about) == {("hr.only_theirs",)}


@pytest.mark.slow
def test_an_import_does_not_bring_them_back(workshop, tmp_path):
    fill(workshop)
    graph = workshop.graph
    file = write(tmp_path / "all.jsonl", "".join(as_lines(graph.home, header_for(graph.home, 0))))
    (second := Home(tmp_path / "second")).folder()
    (second.path / "graph").symlink_to((graph.home.path / "graph").resolve())
    with ContextGraph(second) as other:
        load(other, write(tmp_path / "staff.csv", "user,role\nleaver_07,Analyst\n"))
        erasure.erase_person(other, "leaver_07", "steward_01")
        import_changes(other, read_export(file), "steward_01")
        assert set(other.read(USAGE).values) == {("analyst_01", 1), ("analyst_02", 1)}
    assert "leaver" not in all_kept(second).lower()


def test_the_next_command_finishes_an_erasure_that_was_cut_short(workshop, governance, monkeypatch):
    fill(workshop)
    write_change_set = journal.Journal.write

    def crash_in_the_past(self, header, changes):
        if 2 < header.position <= self.position:
            raise KeyboardInterrupt
        return write_change_set(self, header, changes)

    monkeypatch.setattr(journal.Journal, "write", crash_in_the_past)
    with pytest.raises(KeyboardInterrupt):
        erasure.erase_person(workshop.graph, "leaver_07", "steward_01")
    assert "journal" in folders_with_the_name(workshop.graph.home)
    assert len(governance.json("cypher", USAGE)) == 2
    assert folders_with_the_name(workshop.graph.home) == set()


def test_a_misspelt_name_and_a_served_home_are_refused(shop):
    with pytest.raises(GovernanceError, match=r"no person `analist_02`. Did you mean `analyst_02`"):
        erasure.erase_person(shop.graph, "analist_02", "steward_01")
    with announced(shop.graph.home), ThreadPoolExecutor() as pool:
        refusal = pool.submit(erasure.erase_person, shop.graph, "analyst_02", "steward_01").exception()
    assert "while the home is served" in str(refusal)
    assert not shop.graph.home.erasure_note.exists()


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("sales", "Sales read sales.orders and presales", "(erased) read sales.orders and presales"),
        ("sales", "table:sales", "table:sales"),
        ("user_1", "user_1, user_10 and person:user_1.", "(erased), user_10 and person:(erased)."),
        ("corp\\user_1", "by CORP\\user_1", "by (erased)"),
        ("night shift", "the Night  shift's run", "the (erased)'s run"),
        ("user_1@example.com", "ask user_1@example.com.", "ask (erased)."),
    ],
)
def test_only_whole_names_are_scrubbed(tmp_path, name, text, left):
    home = Home(tmp_path)
    assert Erased(home, Manifest(erased=[tombstone(home, name)])).scrubbed(text) == left
