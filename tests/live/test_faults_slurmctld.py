"""The controller stops, freezes and restarts under a serving exporter."""

import pytest
from outage import ASK_THE_CONTROLLER, watched

SUBMISSIONS = {"rpc": "REQUEST_SUBMIT_BATCH_JOB"}


@pytest.fixture(scope="module")
def watch():
    with watched() as watch:
        yield watch


def test_stopped_then_started(watch):
    before = watch.scrape()
    assert before.total("slurm_rpc_requests_total", **SUBMISSIONS) == 3
    watch.cluster.slurmctld.stop()

    watch.until_failed(*ASK_THE_CONTROLLER)
    watch.assert_scrapes_are_prompt()
    expired = watch.until_expired()
    assert expired.total("slurm_rpc_requests_total", **SUBMISSIONS) == 3, "counters should stay, frozen"
    assert expired.total("slurm_exporter_poll_last_success_timestamp_seconds", collector="queue") > 0
    assert "Unable to contact slurm controller" in watch.exporter.log

    watch.cluster.slurmctld.start()
    after = watch.until_recovered()
    started = "slurm_controller_start_timestamp_seconds"
    assert after.total(started) > before.total(started)
    assert not after.get("slurm_rpc_requests_total", **SUBMISSIONS), "the new controller has had no submission"


def test_frozen_then_thawed(watch):
    watch.cluster.slurmctld.freeze()
    watch.until_failed(*ASK_THE_CONTROLLER)
    watch.assert_scrapes_are_prompt()
    watch.until_expired()
    watch.cluster.slurmctld.thaw()
    watch.until_recovered()


def test_killed_and_restarted_at_once(watch):
    watch.cluster.slurmctld.kill()
    watch.cluster.slurmctld.start()
    watch.until_recovered()
