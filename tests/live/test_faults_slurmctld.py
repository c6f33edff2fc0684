"""The controller stops, freezes and restarts under a serving exporter."""

import pytest
from outage import ASK_THE_CONTROLLER, watched


@pytest.fixture
def watch():
    with watched() as watch:
        yield watch


def submissions(metrics):
    return metrics.get("slurm_rpc_requests_total", rpc="REQUEST_SUBMIT_BATCH_JOB")


def test_stopped_then_started(watch):
    before = watch.scrape()
    assert submissions(before) == 5
    watch.end_a_job()
    watch.cluster.slurmctld.stop()

    watch.until_failed(*ASK_THE_CONTROLLER)
    watch.assert_scrapes_are_prompt()
    expired = watch.until_expired()
    assert submissions(expired) == 5, "counters should stay, frozen"
    assert expired.total("slurm_exporter_poll_last_success_timestamp_seconds", collector="queue") > 0
    assert "Unable to contact slurm controller" in watch.exporter.log
    watch.until_polled("accounting")

    watch.cluster.slurmctld.start()
    after = watch.until_recovered()
    started = "slurm_controller_start_timestamp_seconds"
    assert after.total(started) > before.total(started)
    assert not submissions(after), "the new controller has had none"


def test_frozen_then_thawed(watch):
    watch.end_a_job()
    watch.cluster.slurmctld.freeze()
    watch.until_failed(*ASK_THE_CONTROLLER)
    watch.assert_scrapes_are_prompt()
    watch.until_expired()
    watch.cluster.slurmctld.thaw()
    assert submissions(watch.until_recovered()) == 5


def test_restarted_and_then_killed(watch):
    # The clean stop also saves the queue, which the kill would otherwise lose.
    watch.cluster.slurmctld.restart()
    watch.until_recovered()
    watch.cluster.slurmctld.kill()
    watch.cluster.slurmctld.start()
    watch.end_a_job()
    watch.until_recovered()
