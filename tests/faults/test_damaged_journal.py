import pytest

from governance_assets.errors import GovernanceError
from governance_assets.graph.journal import Journal
from tests.faults.story import STEPS, Story

DAMAGE = {
    "cut in half": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "emptied": lambda file: file.write_bytes(b""),
    "deleted": lambda file: file.unlink(),
    "zeroed inside": lambda file: file.write_bytes(b"PAR1" + bytes(400) + file.read_bytes()[404:]),
    "one letter changed": lambda file: file.write_bytes(
        file.read_bytes().replace(b"steward_01", b"steward_03")
    ),
}


def pair(home, position):
    return [home.path / folder / f"{position:012d}.parquet" for folder in ("journal", "journal/copies")]


def aside(home):
    return [file.read_bytes() for file in (home.path / "journal" / "damaged").glob("*")]


@pytest.mark.parametrize("step", ["log", "edit", "run"])
@pytest.mark.slow
def test_a_truncated_last_file_comes_back_as_it_was(undisturbed, story, step, caplog):
    """Byte for byte, so no bookmark, index or publishing position can tell."""
    story.reach(step)
    story.command(*STEPS[step])
    last, _ = pair(story.home, Journal(story.home).position)
    whole = last.read_bytes()
    DAMAGE["cut in half"](last)
    assert story.next_command() == undisturbed[step]
    assert (last.read_bytes(), aside(story.home)) == (whole, [whole[: len(whole) // 2]])
    assert caplog.text.count("Nothing is lost") == 1


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("which", [0, 1], ids=["file", "copy"])
def test_an_edit_outlives_any_harm_to_one_of_its_files(undisturbed, local_home, damage, which):
    (story := Story(local_home)).reach("run")
    files = pair(local_home, 3)
    whole = files[0].read_bytes()
    DAMAGE[damage](files[which])
    assert story.command("set", "staff", "tier=1")["edit"] == "edit-4"
    assert [file.read_bytes() for file in files] == [whole, whole]
    assert story.command("show", "orders")["description"] == "What was bought"


def test_a_command_that_only_reads_mends_the_journal_and_says_so(local_home):
    (story := Story(local_home)).reach("run")
    DAMAGE["zeroed inside"](pair(local_home, 1)[0])
    DAMAGE["emptied"](pair(local_home, 3)[0])
    said = story.process("search", "bought").splitlines()
    assert [line.endswith("restored from its copy. Nothing is lost.") for line in said] == [True, True]
    assert story.command("search", "bought")[0]["name"] == "orders"


@pytest.mark.slow
def test_with_both_files_gone_it_says_what_to_do_and_that_works(undisturbed, story):
    story.reach("run")
    story.command(*STEPS["run"])
    assert story.command("search", "bought")
    for file in (file for position in (2, 3, 4) for file in pair(story.home, position)):
        DAMAGE["cut in half"](file)
    assert "`governance rebuild --skip-damaged`" in story.process("cypher", "RETURN 1", status=1)
    with pytest.raises(GovernanceError, match=r"2\.parquet is missing or damaged, and so is its copy"):
        story.command("rebuild")

    assert story.command("rebuild", "--skip-damaged")["skipped"] == [2, 3, 4]
    assert story.graph() == undisturbed["log"]
    assert not story.command("search", "bought")
    assert len(aside(story.home)) == 3
    for step in ("edit", "run"):
        story.command(*STEPS[step])
    assert story.graph() == undisturbed["run"]
    assert story.command("history", "orders")[-1]["actor"] == "steward_01"


def test_neither_a_copy_nor_a_damaged_file_keeps_an_erased_person(neo4j_home):
    (story := Story(neo4j_home)).reach("edit")
    story.command("set", "orders", "tier=1", "--actor", "analyst_02")
    edit, _ = pair(neo4j_home, 3)
    edit.write_bytes(edit.read_bytes()[:-1])
    story.next_command()
    assert b"analyst_02" in aside(neo4j_home)[0]

    story.command("forget", "--person", "analyst_02", "--yes")
    assert aside(neo4j_home) == []
    for position in range(1, Journal(neo4j_home).position + 1):
        pair(neo4j_home, position)[0].unlink()
    exported = str(story.command("export"))
    assert ("analyst_01" in exported, "analyst_02" in exported) == (True, False)
