"""Who gets in. Every server here listens on loopback."""

import gzip
import json

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from governance_assets.web.app import create_app
from governance_assets.web.guard import MOST_BYTES
from governance_assets.web.pages.addresses import on_this_site
from governance_assets.web.settings import Settings
from governance_assets.web.tokens import Tokens, User
from tests.web.calling import api_of

JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="module")
def open_api(empty):
    with api_of(empty) as api:
        yield api


def bearer(token):
    return {"authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"host": "0.0.0.0"}, "Add --tokens"),
        ({"host": "::"}, "Add --tokens"),
        ({"host": ""}, "Add --tokens"),
        ({"host": "192.0.2.7"}, "Add --tokens"),
        ({"allowed_hosts": ("governance.example.org",)}, "Add --tokens"),
        ({"allowed_hosts": ("https://example.org",), "tokens": True}, "is not a name"),
        ({"trusted_proxies": ("0.0.0.0/0",)}, "would trust everyone"),
        ({"trusted_proxies": ("gateway",)}, "is not an address"),
        ({"steward_groups": ("stewards",)}, "Groups come from a proxy"),
        ({"tokens": True}, "There is no token yet"),
    ],
)
def test_it_refuses_to_start(tmp_path, settings, message):
    with pytest.raises(GovernanceError, match=message):
        create_app(Home(tmp_path), Settings(**settings))


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("example.org", 421),
        ("127.0.0.1.example.org", 421),
        ("localhost:80@example.org", 421),
        ("", 421),
    ],
)
def test_a_foreign_host_header_is_refused(open_api, host, status):
    assert open_api.get("status", headers={"host": host}).status_code == status


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("POST", {}, 200),
        ("POST", {"origin": "{own}"}, 200),
        ("POST", {"origin": "{own}", "sec-fetch-site": "same-origin"}, 200),
        ("POST", {"origin": "https://example.org"}, 403),
        ("POST", {"origin": "http://127.0.0.1:1"}, 403),
        ("POST", {"origin": "null"}, 403),
        ("POST", {"sec-fetch-site": "same-site"}, 403),
        ("POST", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 403),
        ("GET", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"}, 403),
        ("GET", {"sec-fetch-site": "same-site", "sec-fetch-dest": "document"}, 200),
    ],
)
def test_another_site_can_only_link(open_api, method, headers, status):
    sent = {name: value.format(own=open_api.address) for name, value in headers.items()}
    path, body = ("suggestions", {"sql": "SELECT "}) if method == "POST" else ("status", None)
    assert open_api.request(method, path, headers=sent, json=body).status_code == status


def test_a_body_is_limited_however_it_is_sent(open_api):
    def status(data, encoding="identity"):
        return open_api.post(
            "suggestions", data=data, headers=JSON | {"content-encoding": encoding}
        ).status_code

    fits = b'{"sql": ""}'.ljust(MOST_BYTES)
    assert [status(fits), status(fits + b" "), status(iter([fits, b" "]))] == [200, 413, 413]
    assert [status(gzip.compress(body), "gzip") for body in (fits, fits + b" ")] == [200, 413]
    assert [status(gzip.compress(fits)[:-9], "gzip"), status(fits, "gzip"), status(fits, "br")] == [
        400,
        400,
        415,
    ]


def test_answers_and_refusals_carry_a_strict_policy(open_api):
    for answer in (
        open_api.get("/api/docs"),
        open_api.get("/none"),
        open_api.get("/", headers={"host": "a"}),
    ):
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["x-content-type-options"] == "nosniff"


def test_every_route_needs_a_token_and_every_change_a_steward(tmp_path):
    viewer = Tokens(home := Home(tmp_path)).issue(User("analyst_01", "viewer"))
    with api_of(home, tokens=True, allowed_hosts=("governance.example.org",)) as api:
        paths = api.get("/api/openapi.json", headers=bearer(viewer)).json()["paths"]
        routes = [(m, path) for path, methods in paths.items() for m in methods if path != "/api/v1/session"]
        assert len(routes) > 25
        for headers in ({}, bearer("gov_wrong"), {"x-forwarded-user": "analyst_01"}):
            assert {api.request(*route, headers=headers).status_code for route in routes} == {401}
        harmless = ("/api/v1/suggestions", "/api/v1/review")
        changes = [path for method, path in routes if method != "get" and path not in harmless]
        assert {api.post(path, headers=bearer(viewer)).status_code for path in changes} == {403}
        named = bearer(viewer) | {"host": "Governance.example.org"}
        assert api.post("suggestions", json={"sql": ""}, headers=named).status_code == 200


def test_a_browser_signs_in_with_a_token_until_it_is_revoked(tmp_path):
    token = (tokens := Tokens(home := Home(tmp_path))).issue(User("steward_01", "steward"))
    with api_of(home, tokens=True) as api:
        assert api.get("/search?q=a").headers["location"] == "/sign-in?next=%2Fsearch%3Fq%3Da"
        assert api.post("/sign-in", data={"token": "no"}).headers["location"] == "/sign-in?next=%2F&failed=1"
        signed = api.post("/sign-in", data={"token": token, "next": "/search?q=a"})
        assert signed.headers["location"] == "/search?q=a"
        assert "HttpOnly" in signed.headers["set-cookie"]
        assert token not in signed.headers["set-cookie"] + (tmp_path / "web" / "tokens.json").read_text()
        assert api.read("status")["user"] == {"name": "steward_01", "role": "steward"}

        cookies = api.cookies.get_dict()
        api.post("/sign-out")
        assert api.get("status", cookies=cookies).status_code == 401

        assert api.change("session", token=token)["name"] == "steward_01"
        tokens.revoke("steward_01")
        assert api.get("status").status_code == 401


@pytest.mark.parametrize("address", ["//example.org", "/\\example.org", "https://example.org", "/\t/a", ""])
def test_signing_in_leads_to_no_other_site(address):
    assert on_this_site(address) == "/"


def test_only_the_trusted_proxy_names_users(empty):
    def ask(api, groups, **more):
        return api.get(
            "status", headers={"x-forwarded-user": "user_01", "x-forwarded-groups": groups, **more}
        )

    groups = {"steward_groups": ("stewards",), "viewer_groups": ("staff",)}
    with api_of(empty, trusted_proxies=("127.0.0.1",), **groups) as api:
        assert ask(api, "staff, stewards").json()["user"] == {"name": "user_01", "role": "steward"}
        assert ask(api, "staff").json()["user"]["role"] == "viewer"
        assert [ask(api, "stewards2").status_code, api.get("status").status_code] == [403, 401]
    with api_of(empty, trusted_proxies=("192.0.2.0/28",), **groups) as api:
        assert ask(api, "stewards", **{"x-forwarded-for": "192.0.2.1"}).status_code == 401


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("asset?name=orders", None, 404, "nothing is loaded"),
        ("asset", None, 422, "query.name: Field required"),
        ("recommendations?limit=0", None, 422, "query.limit"),
        ("recommendations?kind=polcy", None, 400, "Did you mean `policy`?"),
        ("search?q=(a", None, 400, "("),
        ("search?filter=pii", None, 400, "FIELD:VALUE"),
        ("learned/groups?label=Topic", None, 404, "governance run"),
        ("profiles/tables?source=a", None, 404, "governance profile"),
        ("suggestions", '{"sql": "a", "cursor": 9}', 400, "outside the SQL"),
        ("suggestions", '{"sql": "a", "curser": 1}', 422, "body.curser"),
        ("suggestions", "{", 422, "JSON"),
        ("suggestions", '{"sql": "\\ud800"}', 422, "body.sql"),
        ("lineage", json.dumps({"eventTime": "soon"}), 400, "`eventTime` must be a time"),
    ],
)
def test_bad_input_gets_one_message(open_api, path, body, status, message):
    answer = open_api.request("POST" if body else "GET", path, data=body, headers=JSON)
    assert (answer.status_code, list(answer.json())) == (status, ["error"])
    assert message in answer.json()["error"]


def test_an_empty_home_answers(open_api):
    for path in ("recommendations", "search", "profiles"):
        assert open_api.read(path)["items"] == []
    assert open_api.read("overview")["uses"] == {"total": 0, "catalogued": 0, "governed": 0}
    assert open_api.read("learned") == []


def test_the_documentation_works_under_the_policy(open_api, page):
    page.goto(f"{open_api.address}/api/docs")
    page.get_by_text("/api/v1/status").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    assert '"steward"' in page.locator(".live-responses-table").inner_text()
