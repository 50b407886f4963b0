"""A steward's whole job in headless Chromium, on a warehouse with nothing labelled.

The tests share one home, and each keeps to tables of its own.
"""

import csv
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from governance_assets.catalog.recommend.listing import today
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.pipeline.project import shipped_specs
from tests.servers.served import web_app
from tests.web.browsing import press, row, send, watched
from tests.workshop import Workshop

LONG = "stg_billing__payment_method_card_tmp"
SCHEMA = f"""
CREATE TABLE crm.customers (id int, email text, phone text, last_name text);
CREATE VIEW mart.contacts AS SELECT id, email FROM crm.customers;
CREATE TABLE shop.orders (id int, total numeric, tax numeric, note text);
CREATE TABLE shop.items (id int, sku text);
CREATE TABLE shop.stock (id int, sku text);
CREATE TABLE hr.pay (id int, bonus numeric);
CREATE TABLE raw.cards (id int, fee numeric);
CREATE VIEW dev.{LONG} AS SELECT id, fee FROM raw.cards;
CREATE VIEW dev.second AS SELECT id, fee * rate AS fee FROM dev.{LONG}, (SELECT 2 AS rate) r;
CREATE VIEW dev.third AS SELECT id, fee FROM dev.second;
CREATE VIEW dev.vague AS SELECT * FROM dev.unlisted;
"""
LOG = [
    (1, "analyst_01", "SELECT email FROM mart.contacts"),
    (1, "analyst_02", "SELECT bonus FROM hr.pay"),
    (0, "analyst_03", "SELECT bonus FROM hr.pay"),
    (0, "analyst_04", "SELECT sku FROM shop.items"),
    (0, "analyst_04@corp.example", "SELECT sku FROM shop.stock"),
]


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory, new_home):
    home = new_home((folder := tmp_path_factory.mktemp("stewarding")) / "home")
    with ContextGraph(home) as graph:
        workshop = Workshop(folder, graph)
        workshop.ingest("schema.sql", SCHEMA)
        workshop.log(LOG)
        workshop.ingest(
            "glossary.csv", "term,description\nSales,What was sold\nStock Code,Of an item\n,no name\n"
        )
        workshop.specs = shipped_specs()
        for name in ("tag_propagation", "suggested_tags"):
            workshop.phases(name)
    with web_app(home) as address:
        yield address


@pytest.fixture
def visit(page, address):
    with watched(page, address) as visit:
        yield visit


def test_personal_data_is_reviewed_by_keyboard_and_then_audited(page, visit):
    visit("/")
    press(page.get_by_role("region", name="Next steps"), "Review the 3 columns", "link")
    expect(page.get_by_role("navigation", name="Categories")).to_contain_text("Email Address 1")
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.type("jd")
    expect(row(page, "Recommendations")).to_have_count(2)
    with page.expect_navigation():
        page.keyboard.type("u")
    with page.expect_navigation():
        page.keyboard.type("*a")
    expect(page.locator(".toast")).to_contain_text("and 2 more")

    press(page, "Confirmed 3", "link")
    expect(row(page, "Confirmed personal data", "crm.customers.email")).to_contain_text("mart.contacts.email")
    # No glossary has these terms yet.
    expect(page.get_by_role("navigation", name="Categories")).to_contain_text("Phone Number 1")
    visit("/asset?name=crm.customers.phone&tab=history")
    expect(row(page, "History", "assigned the term Phone Number to")).to_have_count(1)
    press(page.get_by_role("navigation", name="Sections"), "Audit", "link")
    expect(row(page, "Readers")).to_contain_text(["a copy of crm.customers.email"])
    with page.expect_download() as download:
        press(page, "Download CSV", "link")
    listed = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [(one["person"], one["asset"]) for one in listed] == [("analyst_01", "mart.contacts.email")]
    with page.expect_download() as download:
        press(page, "Report for an auditor", "link")
    assert "crm.customers.phone" in download.value.path().read_text()

    visit("/asset?name=tag:pii")
    carriers = page.get_by_role("region", name="Carried by")
    expect(carriers.get_by_role("listitem").filter(has_text="mart.contacts.email")).to_contain_text(
        "from crm"
    )
    press(carriers, "crm.customers.email", "link")
    press(page, "Readers", "link")
    expect(row(page, "Readers")).to_contain_text("analyst_01")
    press(page, "Impact", "link")
    expect(row(page, "What breaks")).to_contain_text("mart.contacts")


def test_an_asset_and_several_columns_are_edited(page, visit):
    governance = page.get_by_role("region", name="Governance")
    visit("/catalog?of=people")
    page.get_by_label("Name of the new team").fill("Sales")
    send(page, "Create the team")
    visit("/catalog")
    press(page.get_by_role("navigation", name="Schemas"), "shop", "link")
    press(page, "orders", "link")
    page.get_by_text("Add a description").click()
    page.get_by_label("Description").fill("One row for each order")
    send(page, "Save the description")
    expect(page.locator(".description")).to_have_text("One row for each order")

    page.get_by_label("New owner").press_sequentially("sal")
    offered = page.locator(f"#{page.get_by_label('New owner').get_attribute('list')} option")
    expect(offered).to_have_count(1)
    page.get_by_label("New owner").fill(offered.get_attribute("value"))
    send(page, "Add owner")

    for name in ("total", "tax"):
        page.get_by_label(f"Select {name}").check()
    page.get_by_label("What to change").select_option("term")
    page.get_by_label("Value").fill("Money")
    press(page, "Apply")
    expect(page.get_by_role("alert")).to_contain_text("There is no term Money")
    expect(send(page, "Create it and apply it")).to_contain_text(
        "shop.orders.total, shop.orders.tax the term Money"
    )
    expect(row(page, "Columns", "Money")).to_have_count(2)

    # A term has the team's name.
    press(governance, "Sales", "link")
    expect(page.get_by_role("region", name="Owns")).to_contain_text("shop.orders")
    send(page, "Remove shop.orders")
    expect(page.get_by_role("region", name="Owns")).to_contain_text("Nothing yet")


def test_an_undo_in_a_history_says_how_far_it_reaches(page, visit):
    visit("/catalog?schema=shop")
    for name in ("items", "stock"):
        page.get_by_label(f"Select shop.{name}").check()
    page.get_by_label("Value").fill("gold")
    send(page, "Apply")
    visit("/asset?name=shop.items&tab=history")
    edit = row(page, "History", "steward", "added the tag gold")
    with page.expect_navigation():
        press(edit, "here")
    expect(edit).to_contain_text("undone")
    expect(edit.get_by_role("button")).to_have_count(0)
    visit("/catalog?schema=shop")
    expect(row(page, "Tables", "gold")).to_contain_text(["stock"])

    page.go_back()
    press(edit, "It changed 1 other asset", "link")
    expect(page.get_by_role("list", name="Changes")).to_contain_text("added the tag gold to shop.stock")
    send(page, "Undo all of it")
    visit("/catalog?schema=shop")
    expect(row(page, "Tables", "gold")).to_have_count(0)


def test_a_term_from_a_file_is_renamed_deleted_and_brought_back(page, visit):
    visit("/catalog?of=terms")
    press(page, "Stock Code", "link")
    page.get_by_label("What to add").fill("items.sku")
    send(page, "Add it")
    page.get_by_text("Rename").click()
    page.get_by_label("New name").fill("sales")
    press(page, "Save the name")
    expect(page.get_by_role("alert")).to_contain_text("There is a term sales already")
    page.get_by_label("New name").fill("SKU")
    send(page, "Save the name")
    expect(page.get_by_role("heading", level=1)).to_have_text("SKU")
    page.get_by_text("Delete", exact=True).click()
    send(page, "Delete the term")
    expect(row(page, "Terms", "Of an item")).to_have_count(0)
    send(page, "Undo")
    expect(row(page, "Terms", "Of an item").locator("td").last).to_have_text("1")


def test_a_rule_gets_a_check_and_its_violation_an_exception(page, visit):
    visit("/catalog?of=policies")
    page.get_by_label("Name of the new policy").fill("Payroll")
    send(page, "Create the policy")
    page.get_by_label("What to add").fill("hr.pay")
    send(page, "Add it")
    page.get_by_label("New rule").fill("Need to know")
    send(page, "Add the rule")
    page.get_by_label("Kind of check").select_option("readers")
    page.get_by_label("Listed in the check").fill("analist_02")
    press(page, "Save the check")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean analyst_02?")
    page.get_by_label("Listed in the check").fill("analyst_01; analyst_02")
    send(page, "Save the check")
    send(page, "Check now")

    press(page, "Payroll", "link")
    expect(page.get_by_role("region", name="Rules")).to_contain_text(
        "Only these may read it: analyst_01, analyst_02"
    )
    violations, until = page.get_by_role("region", name="Violations"), today() + timedelta(30)
    expect(row(violations, "Recommendations")).to_contain_text(["analyst_03 read it once"])
    for name in ("Wages", "Salaries"):
        page.get_by_text("Rename").click()
        page.get_by_label("New name").fill(name)
        send(page, "Save the name")
        expect(violations).to_contain_text("1 open")
        if name == "Wages":
            send(page, "Check now")
    violations.get_by_text("Grant an exception").click()
    violations.get_by_label("Reason for the exception").fill("covers for a colleague")
    violations.get_by_label("Until").fill(str(until))
    send(page, "Grant", violations)
    expect(violations).to_contain_text("0 open")
    expect(violations).to_contain_text("covers for a colleague")
    visit("/asset?name=hr.pay&tab=history")
    expect(row(page, "History").first).to_contain_text(
        f"granted an exception until {until} for the violation on hr.pay by analyst_03"
    )


@pytest.mark.slow
def test_a_query_check_keeps_its_lines(page, visit):
    query = "// One table; no more\nMATCH (t:Table {name: 'cards'})\nRETURN t.uid AS subject"
    visit("/catalog?of=policies")
    page.get_by_label("Name of the new policy").fill("Cards")
    send(page, "Create the policy")
    page.get_by_label("New rule").fill("No raw cards")
    send(page, "Add the rule")
    expect(page.get_by_label("Query of the check")).to_be_hidden()
    page.get_by_label("Kind of check").select_option("cypher")
    expect(page.get_by_label("Listed in the check")).to_be_hidden()
    page.get_by_label("Query of the check").fill(query)
    send(page, "Save the check")
    expect(page.get_by_label("Query of the check")).to_have_value(query)
    expect(send(page, "Save the check")).to_contain_text("Nothing changed")


def test_a_load_is_one_row_of_a_history(page, visit):
    visit("/asset?name=crm.customers&tab=history")
    load = row(page, "History", "schema.sql")
    expect(load).to_have_count(1)
    expect(load.locator("td.changes p:visible")).to_have_count(4)
    expect(row(page, "History", "spec suggested_tags").last).to_contain_text(
        "suggested the category Email Address for crm.customers.email"
    )
    load.get_by_text("more change").click()
    expect(load.get_by_text("added the column phone")).to_be_visible()


def test_the_filter_of_the_catalogue_stays_in_its_schema(page, visit):
    visit("/catalog?schema=shop")
    page.get_by_label("Filter by name").fill("r")
    page.keyboard.press("Enter")
    expect(row(page, "Tables").get_by_role("link")).to_have_text(["orders"])


def test_a_quoted_name_is_not_coloured_as_sql(page, visit):
    visit("/assist")
    page.get_by_role("textbox", name="SQL").fill("SELECT 'a' AS [User's Order] FROM `my-table.all`")
    expect(page.locator("#editor .keyword")).to_have_text(["SELECT", "AS", "FROM"])
    expect(page.locator("#editor .string")).to_have_text(["'a'"])


def test_logins_are_merged_and_an_account_is_marked(page, visit):
    account = page.get_by_role("region", name="Account")
    visit("/asset?name=person:analyst_04")
    send(page, "Merge analyst_04@corp.example")
    expect(account).to_contain_text("Also logs in as analyst_04@corp.example")
    send(page, "Mark as a service account")
    expect(account.get_by_role("heading")).to_have_text("A service account")
    press(page, "What they read", "link")
    expect(row(page, "Readers")).to_contain_text(["shop.items.sku", "shop.stock.sku"])
    page.go_back()
    send(page, "Unmerge analyst_04@corp.example")
    expect(account).to_contain_text("may be the same person")
    press(page, "History", "link")
    expect(row(page, "History", "marked analyst_04 as a service account")).to_have_count(1)


def test_a_trace_that_stops_says_so_and_goes_on_at_a_click(page, visit):
    titles = page.locator(".node header .name")
    visit("/lineage?name=fee&way=upstream&depth=2")
    expect(page.get_by_role("list", name="Matches").get_by_role("link")).to_have_count(4)
    visit("/lineage?name=dev.third&way=upstream&depth=2")
    expect(titles).to_have_text([LONG, "second", "third"])
    press(page, f"Show 1 more upstream of dev.{LONG}", "link")
    expect(titles).to_have_text(["cards", LONG, "second", "third"])
    expect(page.locator(".more")).to_have_count(0)
    graph = page.get_by_role("group", name="Lineage graph")
    expect(graph.locator(".placed")).to_be_visible()
    assert graph.evaluate("one => one.scrollWidth <= one.clientWidth && one.scrollHeight <= one.clientHeight")

    titles.get_by_text("second").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Lineage of dev.second")
    expect(page.get_by_label("Direction")).to_have_value("upstream")
    expect(page.get_by_label("Depth")).to_have_value("2")
    visit("/lineage?name=dev.vague")
    expect(page.locator(".node.current")).to_contain_text("gap")
    expect(page.get_by_role("region", name="Gaps")).to_contain_text("dev.unlisted")


def test_the_sources_lead_to_what_was_rejected(page, visit):
    visit("/sources")
    expect(row(page, "Loads")).to_have_count(3)
    press(row(page, "Loads", "glossary"), "1 rejected", "link")
    expect(row(page, "Rejected records").locator("td").nth(1)).to_have_text("4")
