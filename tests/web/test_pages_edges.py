"""The pages with markup in the data, for a viewer, with nothing loaded, and with the graph down."""

import re
from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect

from governance_assets.graph import local_server
from governance_assets.home import Home
from governance_assets.quality.profiling import run
from governance_assets.web.tokens import Tokens, User
from tests.servers.served import web_app
from tests.web.browsing import press, row, send, watched
from tests.web.calling import api_of

MARKUP = "<img id=planted src=x onerror=alert(1)>'"
ADVICE = '''
retrieve.queries.a.cypher = """
  MATCH (t:Table) RETURN t.uid AS subject, t.name AS name, 0.5 AS score, [t.name] AS evidence
"""
persist.recommendations.kind = ungoverned_table
'''
GROUPS = """
retrieve.queries.a.cypher = "MATCH (t:Table) RETURN t.uid AS table, t.name AS name"
persist.graph {
  nodes = [{ label = Namesake, key = name }]
  edges = [{ type = NAMED, from { label = Table, uid = table }, to { label = Namesake, key = name } }]
}
"""


def test_markup_in_the_data_stays_text(page, shop):
    name, text = f'"{MARKUP}"', MARKUP.replace("'", "''")
    shop.ingest(
        "odd.sql",
        f"""CREATE TABLE {name} ({name} text); COMMENT ON TABLE {name} IS '</script>{text}';
        CREATE VIEW copy AS SELECT upper({name}) AS loud FROM {name};""",
    )
    shop.log([(0, MARKUP, f"SELECT {name} FROM {name}")], "odd.csv")
    values = shop.write("values.csv", f"id,{MARKUP}\n" + "".join(f"{n},{MARKUP}{n % 2}\n" for n in range(40)))
    run.profile(shop.graph, run.Request([str(values)]))
    for spec, hocon in (("advice", ADVICE), ("groups", GROUPS)):
        shop.write(spec, hocon)
        shop.phases(spec)
    [(uid,)] = shop.rows("MATCH (t:Table) WHERE t.name CONTAINS 'planted' RETURN t.uid")
    table = urlencode({"name": uid})
    shown_in = {
        "/": "tbody",
        "/search?q=planted": "ol",
        f"/search?q={quote(MARKUP)}&tag={quote(MARKUP)}": None,
        f"/asset?{table}": ".description",
        f"/asset?{table}&tab=history": "tbody",
        f"/lineage?{table}": ".placed",
        "/lineage?name=copy.loud": "li .note",
        "/lineage?name=planted": "main ul",
        "/catalog": "tbody",
        "/catalog?of=people": "tbody",
        f"/asset?{table}&tab=readers": "tbody",
        f"/asset?{table}&tab=impact": "main ul",
        f"/profiles?table=values&column={quote(MARKUP)}": ".bars",
        "/learned": "tbody",
        "/assist#sql=SELECT+*+FROM+": "#next",
    }
    with web_app(shop.graph.home) as address, watched(page, address) as visit:
        for path, place in shown_in.items():
            visit(path)
            if place:
                expect(page.locator(place)).to_contain_text(MARKUP[:-1], ignore_case=True)
            expect(page.locator("#planted")).to_have_count(0)
        page.keyboard.press("Control+Space")
        expect(page.get_by_role("listbox")).to_contain_text(MARKUP)
        expect(page.locator("#planted")).to_have_count(0)


@pytest.mark.parametrize("role", ["viewer", "steward"])
def test_only_a_steward_sees_the_controls_that_change_things(page, shop, role):
    shop.write("advice", ADVICE)
    shop.phases("advice")
    token = Tokens(shop.graph.home).issue(User("analyst_03", role))
    with web_app(shop.graph.home, tokens=True) as address, watched(page, address) as visit:
        visit("/asset?name=orders")
        for typed in ("wrong", token):
            page.get_by_label("Token").fill(typed)
            press(page, "Sign in")
        expect(page.get_by_role("heading", level=1)).to_have_text("orders")
        for path in ("/", "/asset?name=orders", "/asset?name=analyst_01", "/catalog", "/catalog?of=terms"):
            visit(path)
            assert bool(
                page.locator("main form[method=post] :is(button, input), main [formaction]").count()
            ) == (role == "steward")
        if role == "steward":
            page.get_by_label("Name of the new term").fill("Churn")
            page.context.clear_cookies()
            press(page, "Create the term")
            expect(page.get_by_role("alert")).to_contain_text("Your session has ended")
            expect(page.get_by_label("Name of the new term")).to_have_value("Churn")
        press(page, "Sign out")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_steward_names_the_first_policy_while_accepting(page, shop):
    shop.write("advice", ADVICE)
    shop.phases("advice")
    governed = "MATCH (p:Policy)-[:GOVERNS]->(t:Table) RETURN p.name, t.name"
    with web_app(shop.graph.home) as address, watched(page, address) as visit:
        visit("/")
        for table in ("orders", "staff"):
            page.get_by_label(f"Select the advice to give {table} a policy").check()
        send(page, "Accept selected")
        page.get_by_label("New policy").fill(" Retention ")
        press(page, "Accept")
        expect(page.get_by_role("status").filter(has_text="accepted")).to_be_visible()
    assert shop.rows(governed) == {("Retention", "orders"), ("Retention", "staff")}


@pytest.mark.slow
def test_a_profile_shows_years_as_years_and_no_frequent_value_that_occurs_once(page, shop):
    (folder := shop.folder / "rentals").mkdir()
    (folder / "films.csv").write_text(
        "film_id,release_year\n" + "".join(f"{n},{2006 + n % 2}\n" for n in range(30))
    )
    run.profile(shop.graph, run.Request([str(folder)]))
    with web_app(shop.graph.home) as address, watched(page, address) as visit:
        visit("/profiles")
        expect(page.get_by_role("main")).to_contain_text("rentals")
        visit("/profiles?table=films&column=release_year")
        expect(page.locator("dt:text-is('Min') + dd")).to_have_text("2006")
        expect(row(page, "Frequent values").locator("code")).to_have_text(["2006", "2007"])
        visit("/profiles?table=films&column=film_id")
        expect(page.get_by_role("heading", name="No frequent values")).to_be_visible()


@pytest.mark.slow
def test_with_no_log_a_query_is_quoted_as_the_views_are(page, workshop):
    workshop.ingest("views.sql", "CREATE VIEW `my-project.shop.ones` AS SELECT 1 AS id", dialect="bigquery")
    with web_app(workshop.graph.home) as address, watched(page, address) as visit:
        visit("/asset?name=ones")
        press(page, "Write a query", "link")
        expect(page.get_by_role("textbox", name="SQL")).to_have_value("SELECT * FROM `my-project`.shop.ones ")


@pytest.mark.slow
def test_runs_with_no_user_are_not_one_reader_and_would_break(page, workshop):
    workshop.ingest("schema.sql", "CREATE TABLE users (id int, city text)")
    workshop.log([(0, "", "SELECT city FROM users"), (1, "", "SELECT id, city FROM users")])
    with web_app(workshop.graph.home) as address, watched(page, address) as visit:
        visit("/asset?name=users.city&tab=readers")
        expect(page.get_by_role("heading", level=2)).to_have_text(re.compile("^Readers of 1 column"))
        expect(page.get_by_role("main")).to_contain_text("any number of people")
        press(page, "Impact", "link")
        expect(page.get_by_role("heading", name="Only queries would break")).to_be_visible()
        expect(page.get_by_role("main")).to_contain_text("2 runs of 2 logged queries")


@pytest.mark.slow
def test_at_any_zoom_an_arrow_meets_its_own_column(page, workshop):
    columns = ", ".join(f"c{n} int" for n in range(55))
    workshop.ingest("wide.sql", f"CREATE TABLE wide ({columns}); CREATE VIEW copy AS SELECT * FROM wide")
    with web_app(workshop.graph.home) as address, watched(page, address) as visit:
        visit("/lineage?name=wide&open=table:wide&open=table:copy&path=column:wide.c54")
        for button in ("Zoom out", "Zoom in", "Fit"):
            expect(page.locator(".placed")).to_be_visible()
            press(page, button)
            head, own = (page.locator(one).last.bounding_box() for one in ("g.on-path .head", "li.on-path"))
            assert own["y"] < head["y"] + head["height"] / 2 < own["y"] + own["height"]
        assert page.locator(".graph").evaluate("one => one.scrollHeight <= one.clientHeight")


def test_each_page_of_an_empty_home_says_what_to_run(page, tmp_path):
    with web_app(Home(tmp_path / "home")) as address, watched(page, address) as visit:
        visit("/")
        sections = page.get_by_role("navigation", name="Sections").get_by_role("link").all()
        assert len(sections) == 9
        for section in sections:
            section.click()
            expect(section).to_have_attribute("aria-current", "page")
            expect(page.get_by_role("main")).to_contain_text(re.compile("governance (ingest|profile) PATH"))

        press(page, "Switch between light and dark")
        visit("/")
        expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_notice_of_a_graph_that_is_down_goes_by_itself(page, shop, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{local_server.free_port()}")
    with web_app(shop.graph.home) as address, watched(page, address) as visit:
        visit("/asset?name=orders")
        expect(page.get_by_text("The graph is down")).to_be_visible()
        expect(row(page, "Columns")).to_have_count(3)
        monkeypatch.delenv("NEO4J_URI")
        expect(page.get_by_text("The graph is down")).to_be_hidden()


def test_a_wrong_address_gets_a_page_with_the_remedy(shop):
    answers = {
        "/asset?name=odrers": (404, "Did you mean"),
        "/?status=new": (400, "There is no status"),
        "/?name=odrers": (200, 'value="odrers"'),
        "/audit?since=soon": (200, "is not a day"),
        "/audit?tag=nope": (200, "There is no tag"),
        "/catalog?page=99": (200, "The list ends before this page"),
        "/edit?id=edit-1": (400, "There is no edit"),
        "/?page=0": (422, "page"),
        "/?page=99&edit=edit-99999": (200, "Nothing waits here"),
        "/search?q=(": (200, "That search cannot be read"),
        "/search?page=99": (200, "The list ends before this page"),
        "/lineage?name=odrers": (200, "Did you mean"),
        "/lineage?name=orders": (200, "Nothing is known upstream or downstream"),
        "/profiles?table=orders": (404, "has not been profiled"),
        "/learned?label=Topic": (404, "No spec has made"),
    }
    with api_of(shop.graph.home) as api:
        for path, (status, words) in answers.items():
            answer = api.get(path)
            assert (path, answer.status_code, words in answer.text) == (path, status, True)
        elsewhere = api.post("/tag", data={"name": "orders", "tag": "gold", "back": "//127.0.0.1:1/"})
        assert elsewhere.headers["location"].startswith("/?edit=edit-")
