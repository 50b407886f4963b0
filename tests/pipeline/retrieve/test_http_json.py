import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from governance_assets.errors import GovernanceError

PAGES = {
    "/tables": {"data": [{"name": "a", "owner": {"id": 1}}], "paging": {"after": "x", "next": "/more"}},
    "/tables?after=x": {"data": [{"name": "b", "tags": ["pii"]}], "paging": {}},
    "/more": {"data": [{"name": "c"}]},
    "/loop": {"data": [], "paging": {"next": "/loop"}},
}


class Catalogue(BaseHTTPRequestHandler):
    def do_GET(self):
        allowed = self.headers["Authorization"] == "Bearer s3cr3t"
        self.send_response(401 if not allowed else 200 if self.path in PAGES else 404)
        self.end_headers()
        self.wfile.write(json.dumps(PAGES.get(self.path)).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def fetch(workshop, monkeypatch):
    monkeypatch.setenv("CATALOGUE_TOKEN", "s3cr3t")
    with ThreadingHTTPServer(("127.0.0.1", 0), Catalogue) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield lambda path, keys: workshop.retrieved(f"""
            retrieve.queries.api.http {{
              url = "http://127.0.0.1:{server.server_port}{path}"
              headers.Authorization = "Bearer "${{?CATALOGUE_TOKEN}}
              {keys}
            }}
        """)
        server.shutdown()


def test_pages_by_cursor_and_nested_fields(fetch):
    table = fetch("/tables", "records = data, next_page = paging.after, cursor_parameter = after")
    assert table.columns == ["name", "owner.id", "tags"]
    assert table.rows() == [("a", 1, None), ("b", None, ["pii"])]


def test_pages_by_address(fetch):
    assert fetch("/tables", "records = data, next_page = paging.next")["name"].to_list() == ["a", "c"]


@pytest.mark.parametrize(
    ("path", "keys", "message"),
    [
        ("/tables", "records = dat", "no list at `dat`. Did you mean `data`"),
        ("/absent?key=s3cr3t", "", "/absent answered 404"),
        ("/loop", "records = data, next_page = paging.next", "never end"),
        ("/tables", "headers.Authorization = none", "answered 401"),
    ],
)
def test_a_failure_is_explained_without_the_token(fetch, path, keys, message):
    with pytest.raises(GovernanceError, match=message) as failure:
        fetch(path, keys)
    assert "s3cr3t" not in str(failure.value)
