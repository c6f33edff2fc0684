"""Release markers, the common fixtures, and logs for the reports of failed tests."""

import pytest

from harness import RELEASE, Cluster, load_scenario
from harness.process import recent_logs

pytest.register_assert_rewrite("outage")


def pytest_addoption(parser):
    parser.addoption("--newest-release", default=RELEASE, help="where one_release tests run")


def pytest_collection_modifyitems(config, items):
    def belongs_here(item):
        if item.get_closest_marker("one_release") and config.getoption("--newest-release") != RELEASE:
            return False
        return all(RELEASE in marker.args for marker in item.iter_markers("releases"))

    config.hook.pytest_deselected(items=[item for item in items if not belongs_here(item)])
    items[:] = filter(belongs_here, items)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call):
    report = (yield).get_result()
    if report.failed:
        report.sections.extend(recent_logs(since=call.start))


@pytest.fixture(scope="module")
def cluster():
    """An empty default cluster, shared by the tests of one file."""
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def scenario():
    """A default cluster that holds the scenario's queue, shared by the tests of one file."""
    with Cluster() as cluster:
        load_scenario(cluster)
        yield cluster
