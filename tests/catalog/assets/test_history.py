from datetime import UTC, datetime

import pytest

from governance_assets.catalog.assets.history import history
from governance_assets.catalog.assets.show import show
from governance_assets.catalog.stewardship import edits, tags
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import ReadModel
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Location, Request, ingest
from governance_assets.quality.profiling import run
from tests.catalog.propagation.stewarding import Steward
from tests.workshop import SCHEMA, days_ago


def told(workshop, name, word="", **options):
    entries = history(workshop.graph.model(), name, **options)
    return [one["change"] for one in entries if word in one["change"]]


def test_a_second_source_describes_a_column_and_does_not_add_it(shop):
    rows = shop.write("customers.csv", "email\n" + "".join(f"a{n}\n" for n in range(5)))
    run.profile(shop.graph, run.Request([str(rows)]))
    changes = told(shop, "customers.email", "the column")
    assert [one.split(" (")[0] for one in changes] == [
        "added the column customers.email",
        "described the column customers.email",
    ]
    assert "distinct_values `5`" in changes[1]


def test_who_added_a_tag_who_removed_it_and_how_the_asset_was_meanwhile(shop):
    steward, journal = Steward(shop), shop.graph.journal
    shop.ingest("view.sql", "CREATE VIEW mailing AS SELECT email FROM customers")
    before = datetime.now(UTC).isoformat()
    steward(tags.tag, "customers.email", "pii", reason="holds addresses")
    between = datetime.now(UTC).isoformat()
    removal = steward(tags.untag, "customers.email", "pii", actor="steward_02", reason="a mistake")

    added, removed = [one for one in history(ReadModel(journal), "customers") if "tag" in one["change"]]
    assert [(one["actor"], one["change"], one["reason"]) for one in (added, removed)] == [
        ("steward_01", "added the tag pii to customers.email", "holds addresses"),
        ("steward_02", "removed the tag pii from customers.email", "a mistake"),
    ]
    assert before < added["at"] < between < removed["at"]
    assert told(shop, "mailing", "tag") == [
        "added the tag pii to mailing.email, inherited from customers.email",
        "removed the tag pii from mailing.email, which it had inherited from customers.email",
    ]
    for time, expected in ((before, []), (between, ["pii"]), (removal, ["pii"]), (str(days_ago(0)), [])):
        assert [tag["tag"] for tag in show(ReadModel(journal), "customers.email", time)["tags"]] == expected
    [tag] = show(ReadModel(journal), "customers", between)["columns"][1]["tags"]
    assert (tag["inherited_from"], tag["actor"], tag["at"]) == (None, "steward_01", added["at"])
    for time, message in (("2001-01-01", "was not known at"), ("soon", "is not a time")):
        with pytest.raises(GovernanceError, match=message):
            show(ReadModel(journal), "customers", time)


def test_use_is_summed_by_show_and_left_out_of_history(shop):
    usage = show(shop.graph.model(), "orders")["usage"]
    assert usage.pop("readers") == ["analyst_01"]
    assert usage == {
        "queries": 1,
        "runs": 3,
        "people": 1,
        "service_accounts": 0,
        "last_day": str(days_ago(0)),
        "jobs": [],
    }
    assert not told(shop, "orders", "reads")
    assert told(shop, "orders", "(reads)", everything=True)


def test_changed_and_dropped_parts_and_a_dropped_table(workshop):
    workshop.ingest("schema.sql", SCHEMA)
    changed = SCHEMA.replace("customer_id int, total numeric", "customer_id bigint")
    workshop.ingest("schema.sql", changed.replace("CREATE TABLE items (order_id int, sku text);", ""))
    assert [text.lower() for text in told(workshop, "orders")[-2:]] == [
        "changed type of orders.customer_id from `int` to `bigint`",
        "removed the column orders.total",
    ]
    assert "removed the table items" in told(workshop, "items")


def test_history_follows_a_rename(workshop):
    steward = Steward(workshop)
    workshop.log([(0, "analyst_01", "SELECT body FROM posts")], dialect="tsql")
    steward(tags.tag, "posts.body", "pii")
    workshop.ingest("schema.sql", "CREATE TABLE dbo.Posts (Body text)", dialect="tsql")
    assert told(workshop, "dbo.Posts", "renamed") == ["renamed posts to dbo.Posts"]
    for name in ("dbo.Posts", "dbo.Posts.Body"):
        assert told(workshop, name, "tag") == ["added the tag pii to posts.body"]
    assert steward.tags() == {"dbo.Posts.Body": "pii"}


def test_partitions_files_and_entities_of_ones_own(shop):
    steward, journal = Steward(shop), shop.graph.journal
    made = steward(tags.tag, "partition:orders/2024-03-01", "late", create=True)
    steward(edits.set_properties, "dashboard:Revenue", {"audience": "board"}, create=True)
    steward(tags.tag, "file:s3://in/A.csv", "late", create=True)
    [part] = show(ReadModel(journal), "orders")["parts"]
    assert (part["uid"], part["tags"][0]["tag"]) == ("partition:orders/2024-03-01", "late")
    assert told(shop, "orders", "tag") == ["added the tag late to orders/2024-03-01"]
    assert shop.rows("MATCH (d:Dashboard) RETURN d.name, d.audience") == {("Revenue", "board")}
    steward.undo(made)
    assert (show(ReadModel(journal), "orders")["parts"], steward.tags()) == ([], {"s3://in/A.csv": "late"})
    for name, create, message in (
        ("partition:orders/2024", False, "--create adds it"),
        ("partition:odrers/2024/03", True, "no table or file `odrers`.*orders"),
        ("nothing", True, "needs a kind and a key"),
        ("table:nothing", True, "cannot be created"),
    ):
        with pytest.raises(GovernanceError, match=message):
            steward(tags.tag, name, "late", create=create)


def test_every_time_in_a_history_can_be_shown_also_as_it_is_printed(workshop, tmp_path):
    (glossary := tmp_path / "glossary.csv").write_text("term,assigned_to\nEmail Address,customers.email\n")
    (schema := tmp_path / "schema.sql").write_text(SCHEMA + "CREATE VIEW v AS SELECT email FROM customers;")
    ingest(workshop.graph, Request([Location(glossary), Location(schema)], Options(dialect="postgres")))
    Steward(workshop)(tags.tag, "customers.email", "pii")
    journal = workshop.graph.journal
    first, *_, last = history(ReadModel(journal), "customers.email")
    assert first["origin"] == "source:glossary.csv"
    page = show(ReadModel(journal), "customers.email", first["at"])
    assert (page["terms"], page["tags"]) == (["Email Address"], [])
    printed = last["at"][:19].replace("T", " ")
    assert [tag["tag"] for tag in show(ReadModel(journal), "customers.email", printed)["tags"]] == ["pii"]
    assert show(ReadModel(journal), "customers")["usage"]["queries"] == 0, "nobody ran the view's definition"
