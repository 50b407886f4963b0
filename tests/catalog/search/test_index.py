import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from governance_assets.admin.reset import reset
from governance_assets.catalog.search.documents import changed_documents
from governance_assets.catalog.search.finder import Finder
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.facts import Facts
from governance_assets.graph.journal import Journal
from governance_assets.graph.model import ReadModel
from governance_assets.home import Home
from tests.catalog.search.bank import BOOKED_AT, NORTH, bank, ran, write


def describe(home, text):
    (facts := Facts()).annotation("Table", NORTH, description=text)
    write(home, facts, "steward:edits")


@pytest.mark.slow
def test_updates_give_what_a_fresh_index_gives(bank_home, tmp_path):
    ran(facts := bank(), "analyst_01", NORTH, 3)
    chance, warm, rows = random.Random(0), Finder(bank_home), facts.frame().sort(pl.all())
    queries = ["*", "mailbox OR utc OR pii OR privacy OR amount OR nightly", "column.tag:*"]
    for step in range(5):
        warm.search("card")
        for gone in (False, True):
            some = rows[chance.sample(range(len(rows)), 5 if gone else 25)]
            some = some.with_columns(properties=pl.lit(None, pl.String)) if gone else some
            Journal(bank_home).append("source:bank", some, Provenance("test"))
        fresh = shutil.copytree(bank_home.path, tmp_path / str(step), ignore=shutil.ignore_patterns("search"))
        for query in queries:
            assert warm.search(query, limit=99) == Finder(Home(fresh)).search(query, limit=99)


def test_an_edit_touches_only_its_own_table(bank_home):
    (facts := Facts()).edge(BOOKED_AT, "TAGGED", "tag:pii")
    write(bank_home, facts, "steward:edits")
    stale, _ = changed_documents(ReadModel.of(bank_home).at(2), 1)
    assert set(stale) == {BOOKED_AT, "column:pay.card_transactions.amount", "table:pay.card_transactions"}


def test_an_edit_keeps_the_files_of_the_index(bank_home):
    (finder := Finder(bank_home)).search("card")
    before = set(bank_home.path.glob("search/text/*.term"))
    describe(bank_home, "Zebras")
    assert finder.search("zebra").total == 1
    assert before < set(bank_home.path.glob("search/text/*.term"))


@pytest.mark.parametrize(
    "pattern", ["version.json", "*.parquet", "text/meta.json", "text/*.term", "text/*.idx"]
)
@pytest.mark.parametrize("edited", [False, True])
def test_a_damaged_index_is_built_again(bank_home, pattern, edited):
    expected = Finder(bank_home).search("card")
    files = list(bank_home.path.glob(f"search/{pattern}"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:20])
    if edited:
        describe(bank_home, "Zebras")
    assert Finder(bank_home).search("card") == expected


def test_a_journal_with_another_past_is_noticed(bank_home):
    describe(bank_home, "Zebras")
    finder = Finder(bank_home)
    assert finder.search("zebra").total == 1
    for folder in ("journal", "journal/copies"):
        max((bank_home.path / folder).glob("*.parquet")).unlink()
    describe(bank_home, "Giraffes")
    assert (finder.search("zebra").total, finder.search("giraffe").total) == (0, 1)


def test_many_may_search_while_the_journal_moves(bank_home):
    with ThreadPoolExecutor(4) as pool:
        totals = [pool.submit(lambda: Finder(bank_home).search("ledger").total) for _ in range(12)]
        for number in range(5):
            describe(bank_home, f"Edition {number}")
    assert [total.result() for total in totals] == [2] * 12


def test_reset_takes_the_index_away_and_search_makes_no_home(bank_home):
    finder = Finder(bank_home)
    assert finder.search("card").total
    reset(bank_home)
    assert finder.search("card").total == 0
    assert not bank_home.path.exists()


def test_building_and_updating_show_progress(bank_home):
    shown = []
    finder = Finder(bank_home, progress=lambda task, done, total: shown.append((done, total)))
    assets = finder.search("*").total
    assert shown[-1] == (assets, assets)
    describe(bank_home, "Zebra crossings")
    finder.search("zebra")
    assert shown[-1][0] == shown[-1][1] < assets
