import random

import pytest

from governance_assets.catalog.assets.show import show
from governance_assets.catalog.stewardship import edits, tags
from governance_assets.errors import GovernanceError
from governance_assets.graph import batches
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Location, Request, ingest
from governance_assets.pipeline.persist import results
from tests.catalog.propagation.stewarding import SHIPPED, Steward
from tests.workshop import Workshop

PEOPLE = "CREATE TABLE people (id int, email text, phone text);\n"
CHAIN = PEOPLE + "CREATE VIEW a AS SELECT email FROM people; CREATE VIEW b AS SELECT email FROM a;"
# What each expression inherits when `email` is pii.
EXPRESSIONS = {
    "email": "pii*",
    "lower(email) || phone": "pii*",
    "max(email)": "pii*",
    "lag(email) OVER (ORDER BY id)": "pii*",
    "percentile_disc(0.5) WITHIN GROUP (ORDER BY email)": "pii*",
    "CASE WHEN email LIKE '%.gov' THEN 1 END": "pii*",
    "coalesce(mask_email(email), email)": "pii*",
    "unmask_email(email)": "pii*",
    "privacy.MASK_EMAIL(lower(email))": "anonymized*",
    "md5(mask_email(email))": "anonymized*",
    "upper(md5(email))": "pseudonymized*",
    "mask_email(email) || sha256(email)": "pseudonymized*",
    "count(DISTINCT email)": None,
    "count(email) + 1": None,
    "sum(id) FILTER (WHERE email IS NULL)": None,
    "row_number() OVER (PARTITION BY email ORDER BY email)": None,
    "sum(id) OVER w": None,
    "array_agg(id ORDER BY email)": None,
    "(SELECT max(id) FROM people WHERE email = 'x')": None,
    "phone": None,
}


def block(draft, source, target):
    tags.block(draft, source, draft.names.find(target))


def test_what_each_expression_carries_and_its_copies_too(tmp_path, graph):
    steward = Steward(workshop := Workshop(tmp_path, graph))
    listed = ", ".join(f"{text} AS c{place}" for place, text in enumerate(EXPRESSIONS))
    view = f"CREATE VIEW v AS SELECT {listed} FROM people WHERE email <> '' WINDOW w AS (PARTITION BY email);"
    workshop.ingest("schema.sql", PEOPLE + view + "CREATE VIEW copy AS SELECT * FROM v;")
    made = steward(tags.tag, "people.email", "pii")
    found = steward.tags()
    for table in ("v", "copy"):
        assert {text: found.get(f"{table}.c{place}") for place, text in enumerate(EXPRESSIONS)} == EXPRESSIONS
    [tag] = show(graph.model(), "copy.c10")["tags"]
    assert (tag["inherited_from"], tag["path"]) == (
        "people.email",
        ["people.email", "v.c10 (through md5 > upper)", "copy.c10"],
    )
    assert steward.run() == 0
    steward.undo(made)
    assert steward.tags() == {}
    assert not workshop.rows("MATCH (t:Tag) RETURN t.name")


@pytest.mark.slow
def test_what_people_set_stays_when_the_source_or_the_view_changes(workshop):
    steward = Steward(workshop)
    workshop.ingest("schema.sql", CHAIN)
    steward(tags.tag, "people.email", "Confidential")
    steward(tags.tag, "people.email", "certified")
    steward(tags.tag, "b.email", "confidential")
    own = {"people.email": "Confidential certified", "b.email": "Confidential"}
    assert steward.tags() == own | {"a.email": "Confidential*"}
    steward(tags.untag, "b.email", "confidential")
    assert steward.tags()["b.email"] == "Confidential*"
    steward(tags.tag, "b.email", "confidential")
    workshop.ingest(
        "schema.sql", CHAIN.replace("SELECT email FROM people", "SELECT phone AS email FROM people")
    )
    assert steward.run()
    assert steward.tags() == own


@pytest.mark.slow
def test_blocks_overrides_and_refusals_and_their_undoing(workshop):
    steward = Steward(workshop)
    workshop.ingest("schema.sql", CHAIN)
    steward(tags.tag, "people.email", "pii")
    source, before = {"people.email": "pii"}, steward.tags()
    for action, arguments, options, expected in (
        (block, ("a.email", "b.email"), {}, {"a.email": "pii*"}),
        (block, ("people", "a"), {}, {}),
        (tags.override, ("a.email", ["anonymized"]), {}, {"a.email": "anonymized", "b.email": "anonymized*"}),
        (tags.untag, ("a.email", "pii"), {"has_reason": True}, {}),
    ):
        made = steward(action, *arguments, **options)
        assert steward.tags() == source | expected
        steward.undo(made)
        assert steward.tags() == before
    for action, arguments, message in (
        (tags.untag, ("b.email", "pii"), "inherits `pii` from people.email.*--reason"),
        (tags.untag, ("people.email", "pi"), "has no tag `pi`.*pii"),
        (tags.tag, ("people.email", " "), "A tag is"),
        (block, ("people.email", "b.email"), "not made directly.*a.email"),
    ):
        with pytest.raises(GovernanceError, match=message):
            steward(action, *arguments)


def test_a_tables_tags_follow_its_columns(workshop):
    steward = Steward(workshop)
    workshop.ingest(
        "schema.sql",
        """
        CREATE TABLE people (email text);
        CREATE VIEW hashed AS SELECT md5(email) AS h FROM people;
        CREATE VIEW counted AS SELECT count(email) AS n FROM people;
        """,
    )
    steward(tags.tag, "people", "secret")
    steward(tags.tag, "people", "quarantined")
    assert steward.tags() == {
        "people": "quarantined secret",
        "people.email": "secret*",
        "hashed": "pseudonymized* quarantined*",
        "hashed.h": "pseudonymized*",
        "counted": "quarantined*",
    }


def test_the_samples_planted_copies(sample_workshop):
    steward = Steward(sample_workshop)
    steward.run()
    found = steward.tags()
    expected = {
        "crm.customers.email": "pii*",
        "crm.customers_masked.masked_email": "anonymized*",
        "marketing.ad_audience.email_hash": "pseudonymized*",
        "marketing.newsletter_audience.email": "pii*",
        "marketing.newsletter_preview.shown_email": "pii*",
    }
    assert {name: found.get(name) for name in expected} == expected
    [(least, tag)] = [(name, tag) for name, tag in found.items() if name.startswith("hr.headcount.")]
    assert ("birth" in least, tag) == (True, "pii*")


def test_a_tag_on_a_stripe_source_reaches_the_columns_that_its_sql_fills(workshop, shared_data):
    steward = Steward(workshop)
    files = sorted((shared_data / "dbt" / "fivetran_stripe").glob("*.json"))
    ingest(workshop.graph, Request([Location(path) for path in files], Options()))
    steward(tags.tag, "customer_data.email", "pii")
    reached = {".".join(name.split(".")[-2:]) for name, found in steward.tags().items() if "pii*" in found}
    assert reached == {
        "stg_stripe__customer_tmp.email",
        "stg_stripe__customer.email",
        "stripe__customer_overview.email",
        "stripe__balance_transactions.customer_email",
        "stripe__invoice_details.customer_email",
        "stripe__subscription_details.customer_email",
        "stripe__line_item_enhanced.customer_email",
        "stripe__activity_itemized_2.customer_email",
        "stripe__balance_change_from_activity_itemized_3.customer_email",
        "stripe__ending_balance_reconciliation_itemized_4.customer_email",
    }


def test_a_terms_tag_flows_once_it_is_linked_and_can_be_taken_off_though_a_source_sets_it(workshop):
    steward = Steward(workshop)
    workshop.ingest("schema.sql", CHAIN)
    glossary = "term,parent,tags\nPersonal,,pii\nEmail,Personal,\n"
    workshop.ingest("terms.csv", glossary)
    steward(edits.link, "a.email", "term", "Email")
    assert steward.tags() == {"a.email": "pii*", "b.email": "pii*"}
    sources = [show(workshop.graph.model(), name)["tags"][0]["inherited_from"] for name in steward.tags()]
    assert sorted(sources) == ["Email", "a.email"]
    steward(tags.untag, "term:personal", "pii")
    workshop.ingest("terms.csv", glossary)
    assert (steward.run(), steward.tags()) == (0, {})


CALLS = {"{}": 0, "min({})": 0, "md5({})": 1, "mask_it({})": 2, "count({})": 3}
TABLES = [f"t{number}" for number in range(6)]


def afresh(inputs, own):
    """Tries every simple path, which shares nothing with the product's search."""

    def masking_of(table, tag, seen):
        if (table, tag) in own:
            yield 0
        for source, call in inputs[table]:
            if source not in seen and CALLS[call] < 3:
                yield from (max(masking, CALLS[call]) for masking in masking_of(source, tag, seen | {source}))

    expected = {}
    for table in TABLES:
        found = {tag for other, tag in own if other == table}
        if "finance" not in found and list(masking_of(table, "finance", {table})):
            found.add("finance*")
        if (
            "pii" not in found
            and (masking := min(masking_of(table, "pii", {table}), default=None)) is not None
        ):
            found.add(("pii*", "pseudonymized*", "anonymized*")[masking])
        expected |= {f"{table}.c": " ".join(sorted(found))} if found else {}
    return expected


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_any_sequence_of_changes_ends_as_if_computed_afresh(workshop, seed):
    chance, steward, own, inputs, seen = random.Random(seed), Steward(workshop), set(), {}, set()

    def redefine(tables):
        for table in tables:
            others = [other for other in TABLES if other != table]
            inputs[table] = [(chance.choice(others), chance.choice([*CALLS])) for _ in range(2)]
        views = (
            f"CREATE VIEW {table} (c) AS "
            + " UNION ".join(f"SELECT {call.format('c')} AS c FROM {source}" for source, call in parts)
            for table, parts in inputs.items()
        )
        workshop.ingest("views.sql", ";\n".join(views))
        steward.run()

    redefine(TABLES)
    for _ in range(14):
        table, tag = pair = chance.choice(TABLES), chance.choice(["pii", "pii", "finance"])
        if (roll := chance.random()) < 0.25:
            redefine([table])
        elif roll < 0.55 and own:
            own.remove(pair := chance.choice(sorted(own)))
            steward(tags.untag, f"{pair[0]}.c", pair[1])
        else:
            own.add(pair)
            steward(tags.tag, f"{table}.c", tag)
        found = steward.tags()
        assert found == afresh(inputs, own)
        seen.update(" ".join(found.values()).split())
    assert seen & {"pseudonymized*", "anonymized*"}
    assert steward.run() == 0


def test_a_tag_reaches_more_assets_than_one_transaction_holds(workshop, monkeypatch):
    workshop.ingest("schema.sql", CHAIN)
    monkeypatch.setattr(results, "MOST_FACTS", 1)
    monkeypatch.setattr(batches, "TRANSACTION_CAP", 1)
    steward, shown = Steward(workshop), []
    workshop.graph.progress = lambda task, done, total: shown.append(task)
    steward(tags.tag, "people.email", "pii")
    assert steward.tags() == {"people.email": "pii", "a.email": "pii*", "b.email": "pii*"}
    assert "Following the lineage" in shown

    workshop.write("tag_propagation", SHIPPED.replace("capped = false", ""))
    with pytest.raises(GovernanceError, match=r"exceed the 1 .* `persist.graph.capped = false`"):
        steward.run()
