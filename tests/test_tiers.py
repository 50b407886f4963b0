"""The tiers, on a small suite of their own."""

import pytest

SUITE = """
import pytest
from tests.tiers import NO_PUBLIC_DATA, needing

@pytest.fixture
def postgres():
    pytest.skip("no server")

@pytest.fixture
def database(postgres): ...

@pytest.fixture
def mariadb(): ...

@pytest.fixture
def shared_data():
    pytest.skip(NO_PUBLIC_DATA)

@pytest.fixture
def governance(): ...

def test_plain(): ...

def test_command(governance): ...

@pytest.mark.keep_quick
def test_kept(governance): ...

def test_skipping():
    pytest.skip("not today")

def test_unmarked(request):
    request.getfixturevalue("mariadb")

@pytest.mark.slow
def test_slow(): ...

def test_database(database): ...

def test_public(shared_data): ...

@pytest.mark.parametrize("name", [needing("mariadb")])
def test_marked(request, name):
    request.getfixturevalue(name)
"""


@pytest.fixture
def outcomes(pytester, monkeypatch):
    monkeypatch.delenv("GOVERNANCE_TESTS_FORBID_SKIPS", raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(SUITE)

    def run(markers):
        reports = pytester.inline_run("-p", "tests.tiers", "-m", markers).getreports(
            "pytest_runtest_logreport"
        )
        decisive = (one for one in reports if one.when == "call" or not one.passed)
        return {one.head_line.removeprefix("test_"): one.outcome for one in decisive}

    return run


def test_a_quick_test_may_neither_skip_nor_use_a_server(outcomes):
    assert outcomes("quick") == {
        "plain": "passed",
        "kept": "passed",
        "skipping": "failed",
        "unmarked": "failed",
    }


def test_in_ci_only_absent_public_data_excuses_a_test(outcomes, monkeypatch):
    expected = dict.fromkeys(["slow", "command", "marked[mariadb]"], "passed")
    expected |= dict.fromkeys(["database", "public"], "skipped")
    assert outcomes("not quick") == expected
    monkeypatch.setenv("GOVERNANCE_TESTS_FORBID_SKIPS", "1")
    assert outcomes("not quick") == expected | {"database": "failed"}
