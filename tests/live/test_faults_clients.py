"""Real clients that will not finish: the controller is frozen, down from the start, or rate limiting."""

import signal

import pytest
from outage import clients, watched

from harness import Cluster, Exporter, Metrics, run_exporter, wait_until


@pytest.fixture(scope="module")
def frozen():
    """Its clients would wait longer than any test does."""
    with Cluster(accounting=False, conf={"MessageTimeout": 900}) as cluster:
        yield cluster


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_a_signal_ends_it_cleanly_and_leaves_no_child(frozen, how):
    with Exporter(frozen, "--slurm.timeout=15m") as exporter:
        frozen.slurmctld.freeze()
        try:
            wait_until(lambda: len(clients(exporter)) >= 2, "two clients to hang")
            assert exporter.stop(how) == 0
            assert clients(exporter) == []
        finally:
            frozen.slurmctld.thaw()


def test_a_client_that_hangs_is_ended_at_the_deadline(frozen):
    with Exporter(frozen, "--slurm.timeout=5s") as exporter:
        exporter.fresh("scheduler", "queue")
        frozen.slurmctld.freeze()
        try:
            exporter.wait_for(lambda metrics: not metrics.succeeded("scheduler"), "a failed poll")
            assert "sdiag did not finish in 5s" in exporter.log
            hanging = set(wait_until(lambda: clients(exporter), "another client"))
            wait_until(lambda: not hanging & set(clients(exporter)), "it to be ended too")
        finally:
            frozen.slurmctld.thaw()


def test_it_starts_while_the_controller_is_down_and_says_so():
    with Cluster(accounting=False, conf={"MessageTimeout": 2}) as cluster:
        cluster.submit("--hold")
        cluster.slurmctld.stop()

        finished = run_exporter(cluster, "once", check=False)
        assert finished.returncode == 1
        with Exporter(cluster) as exporter:
            for metrics in (Metrics(finished.stdout), exporter.metrics()):
                # Learning that the cluster keeps no accounting takes no controller.
                assert metrics.by("slurm_exporter_poll_success", "collector") == {"accounting": 1}
                successes = metrics.select("slurm_exporter_poll_last_success_timestamp_seconds")
                assert [sample.labels["collector"] for sample in successes] == ["accounting"]
                assert [name for name in metrics.samples if not name.startswith(("slurm_exporter_", "process_"))] == []
            assert "Unable to contact slurm controller" in exporter.log

            cluster.slurmctld.start()
            exporter.wait_for(lambda metrics: metrics.get("slurm_pending_jobs") == 1, "the queue")


# Rate limiting came with Slurm 23.02.
@pytest.mark.releases("24.11", "26.05")
def test_rate_limiting_slows_polls_and_spoils_no_number():
    limits = "rl_enable,rl_bucket_size=3,rl_refill_rate=2,rl_refill_period=1,rl_log_freq=0"
    with watched(conf={"SlurmctldParameters": limits}) as watch:
        watch.until_recovered()
        account = f"uid {watch.cluster.run('id', '-u', watch.exporter.user).strip()} "
        assert f"RPC rate limit exceeded by {account}" in watch.cluster.slurmctld.log
        watch.assert_scrapes_are_prompt()


@pytest.mark.releases("24.11", "26.05")
def test_clients_that_are_rate_limited_for_ever_are_ended():
    """They retry in silence, and never give up by themselves."""
    with watched("--slurm.timeout=8s") as watch:
        settings = watch.cluster.dir / "slurm.conf"
        unlimited = settings.read_text()
        settings.write_text(f"{unlimited}SlurmctldParameters=rl_enable,rl_bucket_size=1,rl_refill_period=3600\n")
        watch.cluster.slurmctld.restart()

        watch.until_expired()
        watch.until(lambda _: "did not finish in 8s" in watch.exporter.log, "a deadline to pass")
        watch.assert_scrapes_are_prompt()

        settings.write_text(unlimited)
        watch.cluster.slurmctld.restart()
        watch.until_recovered()
