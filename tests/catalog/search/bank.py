"""A small bank, written straight into a journal."""

from datetime import UTC, date, datetime

from governance_assets.graph.change_set import Provenance
from governance_assets.graph.facts import Facts
from governance_assets.graph.journal import Journal

TABLES = {
    "pay.card_transactions": ("Credit card purchases", ["booked_at", "amount"]),
    "pay.raw_swipes": ("Credit card purchases, as received", ["swiped_at", "amount"]),
    "pay.credit_limits": ("The limit of each card", ["changed_at"]),
    "crm.Customers": ("", ["CustomerID", "EMailAddress"]),
    "crm.costumer": ("", []),
    "crm.addresses": ("Straße, café, 顧客住所", []),
    "north.ledger": ("", []),
    "south.ledger": ("", []),
}
NORTH, SOUTH = "table:north.ledger", "table:south.ledger"
BOOKED_AT = "column:pay.card_transactions.booked_at"


def bank():
    facts = Facts()
    for name, (description, columns) in TABLES.items():
        table = facts.node("Table", f"table:{name.lower()}", name=name, description=description or None)
        for column in columns:
            full, type = f"{name}.{column}", "timestamp" if column.endswith("_at") else "text"
            uid = facts.node("Column", f"column:{full.lower()}", name=column, qualified_name=full, type=type)
            facts.edge(uid, "PART_OF", table)
    facts.edge(BOOKED_AT, "TAGGED", facts.named("Tag", "utc"))
    facts.edge("column:pay.raw_swipes.amount", "TAGGED", facts.named("Tag", "normalized"))
    facts.edge("column:pay.credit_limits.changed_at", "TAGGED", facts.named("Tag", "non-utc"))
    term = facts.named("Term", "Contact", synonyms=["mailbox"])
    facts.edge(term, "ASSIGNED_TO", "column:crm.customers.emailaddress")
    facts.edge(term, "TAGGED", facts.named("Tag", "pii"))
    inherited = {"inherited": True, "inherited_from": "Contact"}
    facts.edge("column:crm.customers.emailaddress", "TAGGED", "tag:pii", **inherited)
    facts.edge(rule := facts.named("Rule", "Mask it"), "IMPLEMENTS", facts.named("Policy", "Privacy"))
    facts.edge(rule, "GOVERNS", term)
    facts.named("File", "s3://lake/day1.csv", records_discarded=100, drift=-2.5, checked=date(2024, 5, 31))
    facts.named("File", "s3://lake/day2.csv", records_discarded=100.5, drift=0, checked=date(2024, 6, 1))
    facts.named("Run", "r7", metric_recordsDiscarded=2000, checked=datetime(2024, 5, 31, 9, tzinfo=UTC))
    facts.edge("run:r7", "PART_OF", facts.named("Job", "nightly_load"))
    facts.named("Dashboard", "Fraud Watch", market="EMEA")
    facts.named("Query", "fraud")
    for number in range(1, 6):
        facts.named("Person", f"analyst_0{number}")
    return facts


def write(home, facts, origin="source:bank"):
    Journal(home).append(origin, facts.frame(), Provenance("test"))


def ran(facts, person, table, runs, day=date(2024, 6, 30)):
    facts.edge(query := facts.named("Query", f"of {table}"), "READS", table)
    facts.edge(f"person:{person}", "ISSUED", query, {"day": day}, runs=runs)
