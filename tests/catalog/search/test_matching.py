import random
from contextlib import suppress

import pytest

from governance_assets.catalog.search.words import ordered, split, stem
from governance_assets.errors import GovernanceError
from tests.fuzzing import fuzz, trial

CARDS, SWIPES, LIMITS = "pay.card_transactions", "pay.raw_swipes", "pay.credit_limits"
DAY1, DAY2, EMAIL = "s3://lake/day1.csv", "s3://lake/day2.csv", "crm.Customers.EMailAddress"
MATCHES = {
    '"credit card" AND column.tag:(utc OR normalized)': {CARDS, SWIPES},
    "credit card": {CARDS, SWIPES, LIMITS},
    '"card credit"': set(),
    "\u201ccredit card\u201d and not received": {CARDS},
    "credit -swipes": {CARDS, LIMITS},
    "purchases of the credit card": {CARDS, SWIPES},
    "credit limit OR fraud": {LIMITS, "Fraud Watch"},
    "credit (limit OR fraud)": {LIMITS},
    "kind:table column.type:timestamp column.tag:normalized": {SWIPES},
    "column:(type:timestamp tag:(=utc or normalized))": {CARDS},
    "column.tag:utc": {CARDS, LIMITS},
    "column:amount NOT column.tag:utc": {SWIPES},
    "table:raw_swipes kind:column": {f"{SWIPES}.amount", f"{SWIPES}.swiped_at"},
    "raw_swipes.amount": {f"{SWIPES}.amount"},
    "CardTransaction": {CARDS},
    "cardtransactions": {CARDS},
    "tag:denormalized": set(),
    "cardtransactoins": {CARDS},
    "creditcard": {CARDS, SWIPES},
    "customer_ids": {"crm.Customers", "crm.Customers.CustomerID"},
    "email_address": {"crm.Customers", EMAIL},
    "trans*": {CARDS},
    '"credit card pur"*': {CARDS, SWIPES},
    "transactoins": {CARDS},
    "crad_transactions": {CARDS},
    '"transactoins"': set(),
    "credit NOT transactoins": {CARDS, SWIPES, LIMITS},
    "strasse CAFE 住所": {"crm.addresses"},
    "mailbox": {"Contact", "crm.Customers", EMAIL},
    "tag:pii": {"Contact", EMAIL},
    "policy:privacy": {"Contact", EMAIL, "Mask it"},
    "emea": {"Fraud Watch"},
    "kind:dashboard market:*": {"Fraud Watch"},
    "nightly": {"nightly_load", "r7"},
    DAY1: {DAY1},
    "records_discarded:>100": {DAY2, "r7"},
    "records_discarded:>=100": {DAY1, DAY2, "r7"},
    "records_discarded:<100": set(),
    "records_discarded:100": {DAY1},
    "records_discarded:[100 TO 1e3]": {DAY1, DAY2},
    "drift:<0": {DAY1},
    "drift:-2.5": {DAY1},
    "drift:> -2.5": {DAY2},
    "checked:2024-05-31": {DAY1, "r7"},
    "checked:>2024-05-31": {DAY2},
    "checked:<=2024-05-31": {DAY1, "r7"},
    "checked:<2024-05-31": set(),
    "quarantined:true": set(),
}
MISTAKES = {
    " ": "The query is empty",
    "?!": "no letters or digits",
    '"credit card': '`"` at character 1 of the query is never closed',
    "a (b OR c": r"`\(` at character 3 of the query is never closed",
    "a) b": "closes no bracket",
    "card AND": "`AND` at character 6 of the query needs a word after it",
    "OR card": "needs a word before it",
    "tag:": "needs a word after it",
    "drift:>many": "must compare with numbers or with dates",
    "drift>5": "needs a field and a colon",
    "*card": "not at its end",
    "descripton:card": "Did you mean `description`",
    "column.tga:utc": "Did you mean `tag`",
    "colum.tag:utc": r"Did you mean `column\.tag`",
    "records_discraded:>1": "Did you mean `records_discarded`",
    "timestamp:(utc or normalized)": r"write `column:\(timestamp AND",
    "(" * 500: "nested over 30 deep",
}


@pytest.mark.parametrize(("query", "expected"), MATCHES.items())
def test_what_a_query_finds(finder, query, expected):
    results = finder.search(query).results
    assert {result.name for result in results} == expected
    assert not any("Nothing in the query" in result.evidence[0] for result in results)


@pytest.mark.parametrize(("query", "message"), MISTAKES.items(), ids=range(len(MISTAKES)))
def test_a_mistake_is_explained(finder, query, message):
    with pytest.raises(GovernanceError, match=message):
        finder.search(query)


@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("column.tag:=utc", 'Its column booked_at has the tag "utc".'),
        ("kind:table mailbox", 'Its column EMailAddress has the term "mailbox" as a synonym of Contact.'),
        ("transactoins", 'It is named "card_transactions", which is close to "transactoins".'),
        ("records_discarded:>1000", 'It has `metric_recordsdiscarded` set to "2000".'),
        ("swipes column.type:*", 'Its column amount has the type "text". 1 more column matches.'),
    ],
)
def test_evidence_names_what_matched(finder, query, sentence):
    assert sentence in finder.search(query).results[0].evidence


@fuzz
def test_any_text_gets_an_answer_or_a_message(finder, seed):
    pieces = [
        *'()"*:-=<>[]\\.+ \0\udc80é住²',
        "AND",
        "or",
        "NOT",
        " TO ",
        "tag:",
        "column.",
        "column:",
        "drift:",
    ]
    pieces += ["card", "crad", "1e999", "5", "2024-05", "x" * 300, *[" "] * 8]
    chance, answered = random.Random(seed), 0
    for _ in range(1000):
        query = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        with trial(query), suppress(GovernanceError):
            answered += bool(finder.search(query, limit=2))
    assert 200 < answered < 900


@fuzz
def test_boolean_queries_agree_with_sets(finder, seed):
    def uids(query):
        return {result.uid for result in finder.search(query, limit=100).results}

    chance, everything = random.Random(seed), uids("*")
    leaves = {leaf: uids(leaf) for leaf in ("credit", "amount", "kind:table", "column.tag:utc", "drift:<1")}

    def made(depth):
        if not depth:
            return chance.choice(list(leaves.items()))
        (a, left), (b, right) = made(depth - 1), made(chance.randrange(depth))
        both = [(f"({a} {b})", left & right), (f"({a} OR {b})", left | right)]
        return chance.choice([*both, (f"NOT {a}", everything - left)])

    for query, expected in (made(3) for _ in range(30)):
        assert uids(query) == expected, query


@pytest.mark.parametrize(
    "pair",
    [
        "id ids",
        "address addresses",
        "status statuses",
        "category categories",
        "movie movies",
        "box boxes",
        "cache caches",
        "batch batches",
        "warehouse warehouses",
        "sku skus",
        "case cases",
        "key keys",
        "size sizes",
    ],
)
def test_a_plural_matches_its_singular(pair):
    one, many = pair.split()
    assert stem(one) == stem(many)


def test_names_are_split_into_words():
    assert split("HTTPServer userIDs line2_total") == ["http", "server", "user", "ids", "line", "2", "total"]


def test_numbers_keep_their_order_as_tokens():
    numbers = ["-1e9", "-2.5", "-2", "0", "1e-9", "9", "10", "1e300"]
    assert sorted(random.Random(0).sample(numbers, len(numbers)), key=ordered) == numbers
    assert ordered("-0") == ordered("0.0")
