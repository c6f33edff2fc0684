"""slurmdbd stops, freezes and restarts: the other collectors go on, and each finished job counts once."""

import pytest
from outage import ASK_THE_CONTROLLER, watched


@pytest.fixture
def watch():
    with watched("--slurm.timeout=10s", "--slurm.accounting-timeout=10s") as watch:
        yield watch


def assert_only_accounting_suffers(watch):
    watch.end_a_job()
    watch.until_failed("accounting")
    watch.assert_scrapes_are_prompt()
    watch.until(lambda metrics: metrics.get("slurm_controller_dbd_queue_length"), "the controller's backlog to show")
    metrics = watch.until_polled("config", *ASK_THE_CONTROLLER)
    assert metrics.by("slurm_user_pending_jobs", "user") == {"lab2": 10, "lab3": 2}


def test_stopped_then_started(watch):
    watch.end_a_job()
    watch.cluster.slurmdbd.stop()
    assert_only_accounting_suffers(watch)
    watch.cluster.slurmdbd.start()
    watch.until_recovered()


def test_frozen_then_thawed(watch):
    watch.cluster.slurmdbd.freeze()
    assert_only_accounting_suffers(watch)
    watch.cluster.slurmdbd.thaw()
    watch.until_recovered()


def test_killed_and_restarted_at_once(watch):
    watch.cluster.slurmdbd.kill()
    watch.end_a_job()
    watch.cluster.slurmdbd.start()
    watch.end_a_job()
    watch.until_recovered()
