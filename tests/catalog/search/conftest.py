import pytest

from governance_assets.catalog.search.finder import Finder
from governance_assets.home import Home
from tests.catalog.search.bank import bank, write


@pytest.fixture
def bank_home(tmp_path):
    write(home := Home(tmp_path / "home"), bank())
    return home


@pytest.fixture(scope="session")
def finder(tmp_path_factory):
    """For tests that change nothing."""
    write(home := Home(tmp_path_factory.mktemp("bank")), bank())
    return Finder(home)
