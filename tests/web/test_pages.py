"""The pages in headless Chromium, on the sample. What is planted there is listed in docs/sample.md."""

import csv
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from governance_assets.graph.change_set import login_name
from governance_assets.pipeline.project import shipped_specs
from governance_assets.pipeline.promotion import quality_named
from governance_assets.pipeline.quality_spec import run_quality
from governance_assets.quality.profiling import run
from governance_assets.sample.patients import write_patients
from governance_assets.sample.rows import write_rows
from tests.servers.served import web_app
from tests.web.browsing import press, row, send, watched
from tests.workshop import Workshop

SPECS = """tag_propagation suggested_tags table_risk uncatalogued_tables ungoverned_tables
    missing_policies table_clusters related_tables table_experts query_patterns"""
DAGSTER = "http://127.0.0.1:3000"
MASKED = ("crm.customers.email", "crm.customers_masked.masked_email")


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory, new_home, with_sample):
    home = new_home((folder := tmp_path_factory.mktemp("pages")) / "home")
    with with_sample(home) as graph:
        run.profile(graph, run.Request([str(write_rows(home.folder("sample", "rows")))]))
        run_quality(quality_named(str(write_patients(home.folder("sample")))), graph)
        workshop = Workshop(folder, graph)
        workshop.specs = shipped_specs()
        for name in SPECS.split():
            workshop.phases(name)
    with web_app(home, dagster=DAGSTER) as address:
        yield address


@pytest.fixture
def visit(page, address):
    with watched(page, address) as visit:
        yield visit


def test_the_inbox_leads_to_the_uncatalogued_table(page, visit):
    visit("/")
    expect(page.get_by_role("region", name="Overview")).to_contain_text("45 of the 46 tables in use")
    expect(page.locator(".chart .line")).to_have_count(2)
    press(page.get_by_role("navigation", name="Kinds"), "Uncatalogued table", "link")
    expect(row(page, "Recommendations")).to_have_count(1)
    expect(row(page, "Recommendations")).to_contain_text("used with the governed table sales.orders")
    with page.expect_download() as download:
        press(page, "Download CSV", "link")
    listed = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [one["subject"] for one in listed] == ["sales.order_margins"]

    press(row(page, "Recommendations"), "sales.order_margins", "link")
    expect(page.locator("h1 ~ .chip")).to_have_text(["table", "uncatalogued"])
    expect(row(page, "Related tables").get_by_role("link", name="sales.orders", exact=True)).to_be_visible()
    expect(page.get_by_role("heading", name="Experts")).to_be_visible()
    expect(page.locator(".chart rect").first).to_be_visible()


def test_an_accepted_policy_is_in_the_history_and_can_be_undone_there(page, visit):
    visit("/?kind=policy&name=marketing.newsletter_audience")
    press(page, "Accept the policy Erase on request for marketing.newsletter_audience")
    expect(page.get_by_role("status").filter(has_text="Recorded under")).to_contain_text(login_name())
    page.get_by_label("Status").select_option("accepted")
    press(page, "Filter")
    press(row(page, "Recommendations", "accepted by"), "marketing.newsletter_audience", "link")
    governance = page.get_by_role("region", name="Governance")
    expect(governance).to_contain_text("Erase on request")

    press(page, "History", "link")
    edit = row(page, "History", login_name(), "accepted the policy Erase on request")
    expect(edit).to_have_count(1)
    press(edit, "Undo")
    expect(row(page, "History").first).to_contain_text("undid")
    press(page, "Overview", "link")
    expect(governance).not_to_contain_text("Erase on request")


def test_many_are_decided_in_one_edit_and_an_ungoverned_table_asks_for_its_policy(page, visit):
    visit("/?kind=ungoverned_table")
    before = row(page, "Recommendations").count()
    page.get_by_label("Select all on this page").check()
    press(page, "Dismiss selected")
    expect(page.get_by_role("heading", name="Nothing waits here")).to_be_visible()
    press(page, "Undo")
    expect(row(page, "Recommendations")).to_have_count(before)

    page.get_by_label("Select the advice to give support.callback_requests a policy").check()
    page.get_by_label("Reason").fill("holds phone numbers")
    send(page, "Accept selected")
    press(page, "Accept")
    expect(page.get_by_role("alert")).to_have_text("Choose a policy, or name a new one.")
    expect(page.get_by_label("Reason")).to_have_value("holds phone numbers")
    page.get_by_label("Policy or rule").select_option(label="Customer Privacy")
    press(page, "Accept")
    expect(page.get_by_role("status").filter(has_text="holds phone numbers")).to_be_visible()
    visit("/asset?name=support.callback_requests")
    expect(page.get_by_role("region", name="Governance")).to_contain_text("Customer Privacy")
    visit("/?kind=ungoverned_table&status=accepted")
    press(page, "Undo the advice to give support.callback_requests a policy")
    expect(page.get_by_role("heading", name="No recommendation matches")).to_be_visible()


def test_a_sensitive_column_is_followed_to_its_masked_copy(page, visit):
    visit("/asset?name=crm.customers")
    expect(row(page, "Columns", "email", "Email Address")).to_contain_text("pii")
    press(page.get_by_role("main"), "Lineage", "link")
    page.get_by_role("link", name="Show the columns of crm.customers", exact=True).click()
    page.locator(".node").get_by_title("crm.customers.email", exact=True).click()
    expect(page.locator("li.on-path .name")).to_have_count(5)
    press(page, "Trace only this column", "link")
    expect(page.get_by_role("heading", level=1)).to_have_text("Lineage of crm.customers.email")
    expect(page.locator("g.masked")).to_have_count(2)
    expect(row(page, "Steps", "MASK_EMAIL")).to_contain_text("pii becomes anonymized")
    expect(row(page, "Steps", "pii flows")).to_have_count(2)

    source, copy = (page.locator(".node li", has=page.get_by_title(name, exact=True)) for name in MASKED)
    expect(copy).to_contain_text("anonymized")
    expect(copy).to_contain_text("MASK_EMAIL(email)")
    arrow = page.locator("g.masked").last.bounding_box()
    assert (
        source.bounding_box()["x"] < arrow["x"] < arrow["x"] + arrow["width"] - 3 < copy.bounding_box()["x"]
    )
    press(row(page, "Steps", "MASK_EMAIL"), MASKED[1], "link")
    expect(page.get_by_role("region", name="Tags")).to_contain_text(" → ".join(MASKED))


def test_a_tag_set_on_a_page_flows_and_can_be_refused_downstream(page, visit):
    tags, copy = page.get_by_role("region", name="Tags"), "/asset?name=marketing.newsletter_audience.country"
    visit("/asset?name=crm.customers")
    page.get_by_label("Select country").check()
    page.get_by_label("Value").fill("regional")
    send(page, "Apply")
    expect(row(page, "Columns", "country")).to_contain_text("regional")

    visit(copy)
    tags.get_by_text("Refuse it here").click()
    page.get_by_label("Why refuse regional").fill("one market only")
    send(page, "Refuse")
    expect(tags).to_contain_text(re.compile(rf"refused by {login_name()}.*one market only", re.S))
    send(page, "Lift the refusal of regional")
    expect(tags).to_contain_text("inherited")

    page.get_by_label("New tag").fill("regional")
    send(page, "Add tag")
    expect(send(page, "Remove regional")).to_contain_text(
        "still inherits regional from crm.customers.country"
    )
    visit("/asset?name=crm.customers.country")
    with page.expect_navigation():
        tags.get_by_role("button", name="Remove regional").dblclick()
    expect(page.locator(".toast")).to_contain_text("removed the tag regional from crm.customers.country")
    expect(tags.get_by_role("listitem")).to_have_text("None")


def test_a_join_is_built_from_suggestions_by_keyboard(page, visit):
    options, keys = page.get_by_role("listbox").get_by_role("option"), page.keyboard
    recommended = page.get_by_role("list", name="Recommended next")
    visit("/assist")
    expect(page.get_by_role("textbox", name="SQL")).to_be_focused()
    # The emoji is two units in the browser, and one character on the server.
    keys.type("/* 🙂 */ SELECT * FROM sales.order_it")
    expect(options.first).to_contain_text("order_items")
    keys.press("Tab")
    keys.type(" i JOIN ")
    expect(recommended).to_contain_text("a foreign key links it with sales.order_items")
    expect(options.first).to_be_visible()
    keys.press("ArrowUp")
    for _ in range(options.locator("code").all_inner_texts().index("sales.orders") + 1):
        keys.press("ArrowDown")
    keys.press("Enter")
    keys.type(" o ")
    expect(options.first).to_contain_text("ON ")
    expect(recommended.get_by_role("button").first).to_contain_text("%")
    keys.press("Alt+1")

    page.wait_for_url(lambda url: "order_id" in url)
    [sql] = parse_qs(urlsplit(page.url).fragment)["sql"]
    start, condition = sql.split(" ON ")
    assert start == "/* 🙂 */ SELECT * FROM sales.order_items i JOIN sales.orders o"
    assert set(condition.split(" = ")) == {"i.order_id", "o.order_id"}
    page.reload()
    expect(page.get_by_role("textbox", name="SQL")).to_have_value(sql)
    expect(recommended.get_by_role("button").first).to_be_visible()
    keys.press("Escape")
    keys.press("Tab")
    expect(recommended.get_by_role("button").first).to_be_focused()


def test_tab_completes_backspace_keeps_the_list_and_the_draft_stays(page, visit):
    editor, options = (
        page.get_by_role("textbox", name="SQL"),
        page.get_by_role("listbox").get_by_role("option"),
    )
    visit("/assist")
    page.keyboard.type("SELECT * FROM sales.order_ite")
    expect(options).to_have_count(1)
    for _ in "ite":
        page.keyboard.press("Backspace")
    expect(options.filter(has_text="order_margins")).to_be_visible()
    # The answer has not come yet when Tab is pressed.
    page.keyboard.type("it")
    page.keyboard.press("Tab")
    expect(editor).to_have_value("SELECT * FROM sales.order_items")

    press(page, "Catalogue", "link")
    press(page, "Query assist", "link")
    expect(editor).to_have_value("SELECT * FROM sales.order_items")
    visit("/asset?name=hr.salaries")
    press(page, "Write a query", "link")
    expect(editor).to_have_value("SELECT * FROM hr.salaries ")
    page.keyboard.press("Control+z")
    expect(editor).to_have_value("SELECT * FROM sales.order_items")


@pytest.mark.parametrize(
    "path",
    ["/", "/asset?name=crm.customers&tab=history", "/lineage?name=crm.customers.email", "/audit", "/sources"],
)
def test_a_phone_loses_nothing(page, visit, path):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(path)
    cells = page.locator("td:visible, button:visible")
    assert cells.count() > 10
    assert max(cells.evaluate_all("all => all.map(one => one.getBoundingClientRect().right)")) <= 390


def test_search_explains_filters_and_pages(page, visit):
    results = page.get_by_role("region", name="Results").get_by_role("listitem")
    visit("/")
    page.get_by_label("Search everything").fill("custmer email")
    page.keyboard.press("Enter")
    expect(results.first).to_contain_text("crm.customers")
    expect(results.first).to_contain_text("Used in")
    page.get_by_label("Tag", exact=True).fill("pii")
    press(page, "Apply filters")
    expect(results.filter(has_not=page.locator(".chip", has_text="pii"))).to_have_count(0)
    expect(results.first).to_contain_text("crm.customers.email")

    visit("/search?kind=column")
    first = set(results.get_by_role("link").all_inner_texts())
    press(page, "Next", "link")
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("26")
    assert urlsplit(page.url).query == "kind=column&page=2"
    assert len(first | set(results.get_by_role("link").all_inner_texts())) == 50


def test_profiles_lead_from_a_schema_to_a_suspected_default(page, visit):
    tree = page.get_by_role("navigation", name="Schemas, tables and columns")
    visit("/profiles")
    press(tree, "crm", "link")
    press(tree, "customers 300 rows", "link")
    expect(page.get_by_role("region", name="Keys")).to_contain_text("customer_id primary")
    expect(page.get_by_role("group", name="Join paths").get_by_title("sales.orders")).to_be_visible()
    press(tree, "signup_date", "link")
    expect(page.get_by_text("in 30 rows")).to_contain_text("Suspected default 1900-01-01")
    expect(row(page, "Frequent values").first).to_contain_text("10%")
    press(tree, "email", "link")
    expect(page.get_by_role("heading", name="The values are withheld")).to_be_visible()
    assert "@example.com" not in page.content()


def test_a_table_shows_its_quality_by_zone(page, visit):
    visit("/asset?name=patients")
    expect(row(page, "Quality by zone", "raw/patients")).to_contain_text("balance(sex) 66.67%, failed")
    expect(row(page, "Quality by zone", "trusted/patients")).to_contain_text("balance(sex) 100%")


def test_a_cluster_links_to_its_members_its_spec_and_its_run(page, visit):
    visit("/learned")
    cluster = row(page, "Table cluster").filter(has=page.get_by_role("link", name="hr.salaries"))
    expect(cluster.get_by_role("link", name="hr.employees")).to_have_attribute(
        "href", "/asset?name=table:hr.employees"
    )
    expect(cluster).to_contain_text(re.compile("What sets it apart.*the column employee_id", re.S))
    made = page.get_by_role("region", name="How it was made")
    links = [link.get_attribute("href") for link in made.get_by_role("link").all()]
    assert links == [f"{DAGSTER}/assets/table_clusters/train", f"{DAGSTER}/runs/test"]
    clusters = row(page, "Table cluster").count()
    expect(row(page, "Candidates", "kept")).to_contain_text(f"k = {clusters}")


def test_a_pattern_leads_to_as_many_queries_as_it_counts(page, visit):
    visit("/learned?label=Pattern")
    with_terms = row(page, "Pattern").filter(has=page.locator("a[href*='term:']"))
    pattern = with_terms.filter(has=page.locator("a[href*='table:']")).first
    size = pattern.locator("td").first.inner_text().split()[0]
    expect(row(page, "Candidates", "kept")).to_contain_text("min support")
    assert page.get_by_role("region", name="How it was made").evaluate("e => e.scrollWidth <= e.clientWidth")
    press(pattern, "See its queries", "link")
    expect(page.get_by_role("heading", name="Queries that have it now")).to_have_text(
        f"Queries that have it now {size}"
    )
