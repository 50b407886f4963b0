import pytest

from governance_assets.catalog.stewardship import edits
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home


@pytest.fixture
def other(tmp_path, local_home):
    """A second home. The two take turns on one server."""
    home = Home(tmp_path / "other")
    home.folder()
    (home.path / "graph").symlink_to((local_home.path / "graph").resolve())
    with ContextGraph(home) as graph:
        yield graph


@pytest.fixture
def governed(shop):
    """The shop, with a glossary, a view, and a steward who adds one link and overrules another."""
    shop.ingest("terms.csv", "term,assigned_to,tags\nEmail,customers.email; staff.name,pii\n")
    shop.ingest("view.sql", "CREATE VIEW contacts AS SELECT lower(email) AS address FROM customers;")
    with editing(shop.graph, Provenance("a name is no address", "steward_01")) as draft:
        edits.unlink(draft, draft.names.find("staff.name"), "term", "Email")
        edits.set_properties(draft, draft.names.find("orders"), {"owner": "analyst_02", "tier": "1"})
    return shop
