"""The pytest plug-in that puts each test in a tier.

A test gets a marker for each thing outside Python's environment that its fixtures need. It is `slow` if it
is marked so, or if it uses the fixture `governance`, each call of which starts a process, and is not marked
`keep_quick`. Every other test gets the marker `quick`, which `make test` selects.
"""

import os

import pytest

MARKER_OF_FIXTURE = {
    "neo4j": "neo4j",
    "broker": "kafka",
    "postgres": "postgres",
    "mariadb": "mariadb",
    "trino": "trino",
    "browser": "browser",
    "spark": "spark",
    "dbt": "dbt",
    "shared_data": "public_data",
}
NO_PUBLIC_DATA = "there is no public data in ../shared/data, and GOVERNANCE_PUBLIC_DATA is not set"


def _needs(fixtures):
    return {MARKER_OF_FIXTURE[name] for name in fixtures if name in MARKER_OF_FIXTURE}


def _markers(item):
    return {marker.name for marker in item.iter_markers()}


def needing(name):
    """A parameter that names a server, for a test or fixture that asks for it with `getfixturevalue`."""
    return pytest.param(name, marks=getattr(pytest.mark, MARKER_OF_FIXTURE[name]))


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: in `make test`; given to each test that nothing keeps out")
    config.addinivalue_line("markers", "slow: takes over about 2 s of CPU time, or needs a system program")
    config.addinivalue_line("markers", "keep_quick: not slow, although it uses the fixture `governance`")
    for fixture, marker in MARKER_OF_FIXTURE.items():
        config.addinivalue_line("markers", f"{marker}: given to each test that uses the fixture `{fixture}`")


def pytest_itemcollected(item):
    for marker in _needs(item.fixturenames):
        item.add_marker(marker)
    if "governance" in item.fixturenames and "keep_quick" not in _markers(item):
        item.add_marker("slow")
    if not _markers(item) & {"slow", *MARKER_OF_FIXTURE.values()}:
        item.add_marker("quick")


@pytest.fixture(autouse=True)
def _marked_for_what_it_needs(request):
    """Collection cannot see a fixture that is asked for while the test runs."""
    yield
    if unmarked := _needs(request.fixturenames) - _markers(request.node):
        pytest.fail(f"The test lacks the marker {', '.join(sorted(unmarked))}: see `tiers.needing`.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A quick test can run anywhere. CI installs every program, but cannot install the public data."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[-1]
        forbidden = "quick" in _markers(item) or os.environ.get("GOVERNANCE_TESTS_FORBID_SKIPS")
        if forbidden and not reason.endswith(NO_PUBLIC_DATA):
            report.outcome, report.longrepr = "failed", f"A skip is a failure here: {reason}"
    return report
