import pytest

from governance_assets.errors import GovernanceError

SCHEMA = """
    CREATE TABLE sales.orders (id int, "Total" int); CREATE TABLE archive.orders (id int);
    CREATE TABLE hr.staff (id int); CREATE TABLE notes (id int); CREATE TABLE staff.id (x int);
"""


def test_what_names_mean(workshop):
    workshop.ingest("schema.sql", SCHEMA)
    workshop.ingest("terms.csv", "term,assigned_to\nGross Margin,\nNotes,\n")
    directory = workshop.graph.model().names
    expected = {
        "STAFF": "table:hr.staff",
        "Sales.Orders": "table:sales.orders",
        "orders.total": 'column:sales.orders."Total"',
        '"hr".[staff].ID': "column:hr.staff.id",
        "staff.id": "table:staff.id",
        "public.notes": "table:notes",
        "notes": "table:notes",
        "term:notes": "term:notes",
        "gross  margin": "term:gross margin",
    }
    assert {text: directory.find(text).uid for text in expected} == expected
    assert directory.find("notes", ["Term"]).uid == "term:notes"
    assert directory.find("orders.total").name == "sales.orders.Total"
    for text, message in {
        "orders": "can mean archive.orders, sales.orders",
        "ordres": "Did you mean `orders`",
        "sales.orders.totl": "Did you mean `sales.orders.Total`",
        "": "There is no table",
    }.items():
        with pytest.raises(GovernanceError, match=message):
            directory.find(text)
