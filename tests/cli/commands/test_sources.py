import pytest

from tests.ingest.loading import write

LOG = "sql,user\nSELECT a FROM t,analyst_01\nhello there,analyst_01\n"


@pytest.mark.keep_quick
def test_a_dry_run_makes_no_home(governance, tmp_path):
    write(tmp_path / "log.csv", LOG)
    [shown] = governance.json("ingest", "log.csv", "--dry-run")
    expected = {"path": "log.csv", "kind": "query_log", "read": 2, "loaded": 1, "rejected": 1, "skipped": 0}
    assert shown.items() >= expected.items()
    assert not (tmp_path / ".governance").exists()


def test_a_source_is_loaded_listed_and_forgotten(governance, local_home, tmp_path):
    file = write(tmp_path / "log.csv", LOG)
    assert (
        "log.csv:3: rejected: the text is not SQL" in governance("ingest", "log.csv", "--source", "bi").stdout
    )
    assert [(one["source"], one["loaded"]) for one in governance.json("sources")] == [("bi", 1)]
    assert governance.json("rejects", "bi") == [
        {"source": "bi", "path": str(file), "line": 3, "reason": "the text is not SQL"}
    ]
    assert "There is no source `b1`" in governance("forget", "b1", status=1).stderr
    assert governance.json("forget", "log.csv")["forgotten"] == ["bi"]
    assert governance.json("sources") == []


@pytest.mark.keep_quick
def test_a_folder_of_many_files_gives_each_note_once(governance, tmp_path):
    for n in range(5):
        write(tmp_path / f"in/{n}.csv", f"sql,time\nSELECT a{n} FROM t,{2020 if n else 2200}-01-01\n")
        write(tmp_path / f"in/{n}.txt", "Dear all")
    lines = governance("ingest", "in", "--dry-run").stdout.splitlines()[7:10]
    assert [line.partition(". ")[0].partition(", since")[0] for line in lines] == [
        "in/0.csv, in/1.csv, in/2.csv and 2 more: Read as generic SQL",
        "in/0.csv: Statements dated after today (UTC): 1",
        "Passed over in/0.txt, in/1.txt, in/2.txt and 2 more, of no known kind",
    ]


def test_a_log_named_as_another_kind_gets_no_hint_that_cannot_work(governance, tmp_path):
    write(tmp_path / "log.csv", LOG)
    said = governance("ingest", "log.csv", "--as", "glossary", "--dry-run", status=1).stderr
    assert ("--column term=" in said, "--column sql=" in said) == (True, False)
