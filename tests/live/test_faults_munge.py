"""Authentication stops, freezes and restarts under a serving exporter."""

import pytest
from outage import ASK_THE_CONTROLLER, watched


@pytest.fixture
def watch():
    # Clients wait for munge far longer than MessageTimeout.
    with watched("--slurm.timeout=5s", "--slurm.accounting-timeout=10s") as watch:
        yield watch


def test_stopped_then_started(watch):
    watch.end_a_job()
    watch.cluster.munged.stop()
    watch.until_failed(*ASK_THE_CONTROLLER, "accounting")
    watch.assert_scrapes_are_prompt()
    watch.until_expired()
    assert "munge" in watch.exporter.log.lower(), "the log should name the cause"
    watch.cluster.munged.start()
    watch.until_recovered()


def test_frozen_then_thawed(watch):
    watch.end_a_job()
    watch.cluster.munged.freeze()
    watch.until_failed(*ASK_THE_CONTROLLER, "accounting")
    watch.assert_scrapes_are_prompt()
    watch.until_expired()
    watch.cluster.munged.thaw()
    watch.until_recovered()


def test_killed_and_restarted_at_once(watch):
    watch.cluster.munged.kill()
    watch.cluster.munged.start()
    watch.end_a_job()
    watch.until_recovered()
