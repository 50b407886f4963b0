import pytest

from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import Facts
from governance_assets.ingest.store import load_history
from governance_assets.pipeline.forget import forget
from tests.graph.contents import put, rows
from tests.ingest.loading import all_kept, counts, journalled, load, write

TABLES = "MATCH (t:Table) RETURN t.name"


def ddl(tables):
    return "".join(f"CREATE TABLE {table} (id int);\n" for table in tables)


def tables(graph):
    return "".join(sorted(name for (name,) in rows(graph, TABLES)))


def test_a_snapshot_replaces_what_its_source_said(local_graph, tmp_path):
    load(local_graph, write(tmp_path / "schema.sql", ddl("abc")), write(tmp_path / "other.sql", ddl("c")))
    assert counts(load(local_graph, write(tmp_path / "schema.sql", ddl("abd")))) == (3, 1, 2, 0)
    assert tables(local_graph) == "abcd"
    forget(local_graph, "other.sql", "steward_01")
    assert tables(local_graph) == "abd"
    position = local_graph.journal.position
    assert load(local_graph, tmp_path / "schema.sql").written == 0
    assert local_graph.journal.position == position


def test_a_snapshot_that_drops_over_half_needs_force(local_graph, tmp_path):
    file = write(tmp_path / "schema.sql", ddl("abcdef"))
    load(local_graph, file)
    assert load(local_graph, write(file, ddl("abc"))).errors == []
    [error] = load(local_graph, write(file, ddl("a"))).errors
    assert ("6 of the 9 facts" in error, "--yes" in error, tables(local_graph)) == (True, True, "abc")
    load(local_graph, file, force=True)
    assert tables(local_graph) == "a"


@pytest.mark.parametrize("content", ["", "term,definition\n", "term,definition\n,Has no name\n"])
def test_a_failed_export_erases_nothing(local_graph, tmp_path, content):
    file = write(tmp_path / "glossary.csv", "term,definition\nChurn,Leaving\n")
    load(local_graph, file)
    assert len(load(local_graph, write(file, content)).errors) == 1
    assert rows(local_graph, "MATCH (t:Term) RETURN t.name") == {("Churn",)}


def test_the_files_of_a_named_source_are_replaced_together(local_graph, tmp_path):
    folder = tmp_path / "ddl"
    for name in "abc":
        write(folder / f"{name}.sql", ddl(name))
    load(local_graph, folder, source="warehouse", resume=True)
    (folder / "c.sql").unlink()
    load(local_graph, folder, source="warehouse", resume=True)
    assert tables(local_graph) == "ab"
    write(folder / "b.sql", "")
    write(folder / "d.sql", ddl("d"))
    assert load(local_graph, folder, source="warehouse", resume=True).errors
    assert tables(local_graph) == "ab"


def test_a_file_of_rejects_does_not_cost_a_named_source_its_facts(local_graph, tmp_path):
    files = [write(tmp_path / f"{term}.csv", f"term,definition\n{term},Text\n") for term in "abc"]
    load(local_graph, *files, source="glossary")
    write(files[0], "term,definition\n,Text\n")
    assert load(local_graph, *files, source="glossary").errors
    assert rows(local_graph, "MATCH (t:Term) RETURN count(t)") == {(3,)}


def test_every_record_is_accounted_for_and_a_bad_input_stops_no_other(local_graph, tmp_path):
    log = (
        "sql,query_id\nSELECT a FROM t,1\n-- nothing,2\nSELECT a FROM t,1\nSELECT b FROM t,4\nhello there,5\n"
    )
    report = load(local_graph, write(tmp_path / "notes.txt", "Dear all"), write(tmp_path / "log.csv", log))
    assert (counts(report), len(report.errors), tables(local_graph)) == ((5, 2, 1, 2), 1, "t")
    assert load_history.rejects(local_graph.home, []).select("path", "line").rows() == [
        (str(tmp_path / "log.csv"), line) for line in (3, 6)
    ]
    load(local_graph, write(tmp_path / "log.csv", "sql,query_id\nSELECT c FROM t,5\n"))
    assert load_history.rejects(local_graph.home, []).is_empty()


def test_files_of_one_name_in_two_folders_are_two_sources(local_graph, tmp_path):
    load(local_graph, *(write(tmp_path / name / "schema.sql", ddl(name)) for name in "ab"))
    assert [one["source"] for one in load_history.loads(local_graph.home)] == ["schema.sql", "b/schema.sql"]
    assert tables(local_graph) == "ab"


def test_a_dry_run_counts_as_a_real_one_does_and_keeps_nothing(local_graph, tmp_path):
    load(local_graph, write(tmp_path / "old.sql", ddl("a")))
    inputs = [
        write(tmp_path / name, "sql,user\nSELECT a FROM t,etl\nhello,etl\n") for name in ("1.csv", "2.csv")
    ]
    inputs.append(write(tmp_path / "old.sql", ddl("ab")))
    before = sorted(all_kept(local_graph.home).splitlines())
    dry = load(local_graph, *inputs, dry_run=True)
    assert sorted(all_kept(local_graph.home).splitlines()) == before
    assert counts(dry) == (6, 2, 2, 2)
    assert dry.inputs == load(local_graph, *inputs).inputs


def test_a_steward_beats_a_catalogue_and_outlasts_it(local_graph, tmp_path):
    load(local_graph, write(tmp_path / "log.csv", "sql\nSELECT id FROM a\n"))
    said = Facts()
    said.annotation("Table", "table:a", description="The steward's")
    said.edge("table:a", "TAGGED", said.named("Tag", "pii"))
    put(local_graph, "steward:steward_01", said)
    before = journalled(local_graph)
    load(local_graph, write(tmp_path / "schema.sql", ddl("ab") + "COMMENT ON TABLE a IS 'The DDL';"))
    described = "MATCH (t:Table)-[:TAGGED]->() RETURN t.description, t.catalogued"
    assert rows(local_graph, described) == {("The steward's", True)}
    forget(local_graph, "schema.sql", "steward_02")
    assert journalled(local_graph) == before
    assert local_graph.journal.change_set(local_graph.journal.position).actor == "steward_02"


def test_the_sample_does_not_mix_with_real_data_unasked(local_graph, tmp_path):
    load(local_graph, write(tmp_path / "sample.sql", ddl("a")), source="sample", sample=True)
    mine = write(tmp_path / "mine.sql", ddl("b"))
    with pytest.raises(GovernanceError, match="--keep-sample"):
        load(local_graph, mine)
    load(local_graph, mine, keep_sample=True)
    assert tables(local_graph) == "ab"
