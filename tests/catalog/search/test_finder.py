from datetime import date

import pytest

from governance_assets.catalog.search.finder import Finder
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import Facts
from tests.catalog.search.bank import NORTH, SOUTH, ran, write


def ledgers(home, facts, **options):
    """With nothing to tell them apart, the northern one is first."""
    write(home, facts, "source:more")
    return Finder(home).search("ledger", **options).results


@pytest.mark.parametrize(
    ("table", "values", "sentence"),
    [
        (SOUTH, {"catalogued": True}, "It is catalogued."),
        (SOUTH, {"description": "Entries"}, "It has a description."),
        (NORTH, {"catalogued": False}, "It is not catalogued: it is known only from use."),
        (NORTH, {"deprecated": True}, "It is deprecated, which lowers its rank."),
        (NORTH, {"status": "Quarantined"}, "It is quarantined, which lowers its rank."),
        (NORTH, {"quality": 0.4}, "It has a quality of 0.4%, which is poor."),
        (NORTH, {"quality": 1}, "It has a quality of 1%, which is poor."),
        (NORTH, {"quality": 55}, "It has a quality of 55%, which is poor."),
    ],
)
def test_trust_moves_a_table(bank_home, table, values, sentence):
    (facts := Facts()).annotation("Table", table, **values)
    results = {result.uid: result.evidence for result in ledgers(bank_home, facts)}
    assert list(results) == [SOUTH, NORTH]
    assert results[table] == ['It is named "ledger".', sentence]


@pytest.mark.parametrize(
    ("edge", "sentence"),
    [
        ((SOUTH, "OWNED_BY", "person:analyst_01"), "It is owned by analyst_01."),
        (("rule:mask it", "GOVERNS", SOUTH), "It is governed by Privacy."),
    ],
)
def test_an_owner_or_a_policy_raises_a_table(bank_home, edge, sentence):
    (facts := Facts()).edge(*edge)
    first, _ = ledgers(bank_home, facts)
    assert (first.uid, first.evidence[1]) == (SOUTH, sentence)


def test_recent_use_counts_for_more(bank_home):
    ran(facts := Facts(), "analyst_01", NORTH, 12, date(2024, 4, 1))
    ran(facts, "analyst_01", SOUTH, 1, date(2024, 4, 1))
    ran(facts, "analyst_01", SOUTH, 3, date(2024, 4, 2))
    ran(facts, "analyst_02", SOUTH, 4)
    assert [result.evidence[1] for result in ledgers(bank_home, facts)] == [
        "Used in 7 query runs by 2 people in the 90 days to 2024-06-30, and in 8 in all.",
        "Used in 12 query runs, but none in the 90 days to 2024-06-30.",
    ]


@pytest.mark.parametrize(
    ("user", "sentence"),
    [
        ("Analyst_02", "You used it in 9 runs."),
        ("analyst_03", "1 person in your team (Risk) used it in 9 runs."),
        ("analyst_04", "1 person in your role (auditor) used it in 9 runs."),
        ("analyst_05", "1 person whom you follow used it in 9 runs."),
    ],
)
def test_what_is_near_the_asker_comes_first(bank_home, user, sentence):
    ran(facts := Facts(), "analyst_01", NORTH, 10)
    ran(facts, "analyst_02", SOUTH, 9)
    for group, other in ((facts.named("Organization", "Risk"), 3), (facts.named("Role", "auditor"), 4)):
        facts.edge("person:analyst_02", "MEMBER_OF", group)
        facts.edge(f"person:analyst_0{other}", "MEMBER_OF", group)
    facts.edge("person:analyst_05", "FOLLOWS", "person:analyst_02")
    first, _ = ledgers(bank_home, facts, user=user)
    assert (first.uid, first.evidence[2:]) == (SOUTH, [sentence])
    assert Finder(bank_home).search("ledger").results[0].uid == NORTH


def test_an_exact_match_beats_any_correction(bank_home):
    (facts := Facts()).annotation("Table", "table:crm.addresses", note="legder", deprecated=True)
    for number in range(10):
        facts.named("Table", f"ledger_{number}")
    ran(facts, "analyst_01", NORTH, 10_000)
    write(bank_home, facts, "source:more")
    assert [one.name for one in Finder(bank_home).search("legder").results[:2]] == [
        "crm.addresses",
        "north.ledger",
    ]


def test_pages_add_up_to_the_total(finder):
    whole = finder.search("*", kinds=["Table", "file"])
    pages = [finder.search("*", kinds=["Table", "file"], limit=4, offset=start) for start in (0, 4, 8, 12)]
    assert [result for page in pages for result in page.results] == whole.results
    assert {page.total for page in pages} == {len(whole.results)} == {10}
    assert (whole.kinds["table"], whole.kinds["column"]) == (8, 7)


def test_filters_take_whole_values(finder):
    page = finder.search("*", filters={"tag": ["utc", "normalized"], "type": ["timestamp"], "owner": []})
    assert [result.name for result in page.results] == ["pay.card_transactions.booked_at"]


@pytest.mark.parametrize(
    ("options", "meant"), [({"user": "analist_01"}, "analyst_01"), ({"kinds": ["tabel"]}, "table")]
)
def test_an_unknown_option_value_gets_a_suggestion(finder, options, meant):
    with pytest.raises(GovernanceError, match=f"Did you mean `{meant}`"):
        finder.search("card", **options)


def test_the_command_follows_ingests_and_edits(shop, governance):
    governance("set", "orders", "description=What people bought")
    (found,) = governance.json("search", "bought", "--user", "analyst_01")
    assert (found["name"], found["kind"]) == ("orders", "table")
    assert found["evidence"][1].startswith("Used in 3 query runs by 1 person")
    assert "never closed" in governance("search", "(orders", status=1).stderr
