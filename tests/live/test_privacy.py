"""With PrivateData set, an ordinary account is told how to mend it, and an operator names nobody."""

import re
from dataclasses import dataclass

import pytest

from harness import (
    RELEASE,
    SCENARIO_PENDING,
    Cluster,
    Exporter,
    Metrics,
    fill_accounting,
    load_scenario,
    once,
    run_exporter,
)

PRIVATE = {"PrivateData": "jobs,usage"}
OPERATOR = "watcher"
NAMES = re.compile(r"\b(lab[123]|physics|biology)\b")
POOLED = "__other__"
PENDING_BY_USER = {"lab1": 7, "lab2": 86, "lab3": 1}
FINISHED_BY_USER = {"lab1": 10 + 1, "lab2": 10, "lab3": 10}
ACCOUNTING = (
    "slurm_finished_",
    "slurm_efficiency_",
    "slurm_user_efficiency_",
    "slurm_user_recent_",
    "slurm_user_unused_",
)
SETTLED = {"SLURM_EXPORTER_COLLECTOR_ACCOUNTING_SETTLE": "0s"}


@dataclass
class Site:
    cluster: Cluster
    hides_queue: bool
    hides_accounting: bool

    @property
    def names_queue(self):
        """Slurm 26.05 does not tell slurmdbd's setting, and its queue is there for all to see."""
        return not self.hides_queue and RELEASE >= "26.05"


@pytest.fixture(scope="module", params=["slurm.conf", "slurmdbd.conf", "slurm.conf and slurmdbd.conf"])
def site(request):
    controller, database = "slurm.conf" in request.param, "slurmdbd.conf" in request.param
    with Cluster(conf=PRIVATE if controller else {}, dbd_conf=PRIVATE if database else {}) as cluster:
        cluster.sacctmgr("add", "account", "staff")
        cluster.add_users(OPERATOR, accounts=["staff"], admin="Operator")
        fill_accounting(cluster, jobs=30, hours=1)
        load_scenario(cluster)
        yield Site(cluster, controller, database)


def test_an_ordinary_account_fails_with_the_remedy_and_publishes_no_part(site):
    # lab3 has jobs of its own, so Slurm's partial answer looks like a real one.
    finished = run_exporter(site.cluster, "once", user="lab3", env=SETTLED, check=False)
    metrics = Metrics(finished.stdout)
    assert metrics.succeeded("scheduler")
    assert metrics.succeeded("queue") == metrics.succeeded("fairshare") != site.hides_queue
    assert metrics.succeeded("accounting") != site.hides_accounting
    assert finished.returncode == 1
    assert "PrivateData" in finished.stderr
    assert "sacctmgr modify user lab3 set adminlevel=operator" in finished.stderr
    if site.hides_accounting:
        assert metrics.series(*ACCOUNTING) == {}
    else:
        assert metrics.by("slurm_user_recent_jobs", "user") == {POOLED: sum(FINISHED_BY_USER.values())}
    if site.hides_queue:
        assert metrics.series("slurm_pending_", "slurm_active_", "slurm_user_pending_", "slurm_fairshare_") == {}
    else:
        assert metrics.pending() == SCENARIO_PENDING
    assert bool(NAMES.search(metrics.text)) == site.names_queue


def test_an_operator_has_the_right_totals_and_names_nobody(site):
    with Exporter(site.cluster, user=OPERATOR, env=SETTLED) as exporter:
        metrics = exporter.metrics()
        assert metrics.by("slurm_user_recent_jobs", "user") == {POOLED: sum(FINISHED_BY_USER.values())}
        assert metrics.total("slurm_cluster_efficiency_ratio", resource="cpu") == pytest.approx(0.5, abs=0.001)
        assert metrics.pending() == SCENARIO_PENDING
        assert metrics.total("slurm_active_jobs") == 3
        assert set(map(metrics.succeeded, metrics.label_values("collector"))) == {True}
        if site.names_queue:
            assert metrics.by("slurm_user_pending_jobs", "user") == PENDING_BY_USER
            assert NAMES.findall(str(metrics.series(*ACCOUNTING))) == []
            return

        assert metrics.by("slurm_user_pending_jobs", "user") == {POOLED: 94}
        assert metrics.label_values("user") == {POOLED}
        openmetrics = exporter.get("/metrics", {"Accept": "application/openmetrics-text"})
        status_page = exporter.get("/")
        assert status_page.status == 200
        for text in (metrics.text, openmetrics.text, status_page.text, exporter.log):
            assert NAMES.findall(text) == []


def test_no_name_slips_out_while_it_starts(site):
    with Exporter(site.cluster, user=OPERATOR, wait_ready=False) as exporter:
        pages = []
        while exporter.get("/-/ready").status != 200:
            pages += [exporter.get("/metrics").text, exporter.get("/").text]
        pages.append(exporter.get("/metrics").text)
    assert any(map(NAMES.search, pages)) == site.names_queue


def test_an_operator_may_publish_the_names(site):
    metrics = once(site.cluster, "--users.publish", user=OPERATOR, env=SETTLED)
    assert metrics.by("slurm_user_recent_jobs", "user") == FINISHED_BY_USER
    assert metrics.label_values("account") >= {"physics", "biology"}
    assert metrics.pending() == SCENARIO_PENDING
    assert metrics.by("slurm_user_pending_jobs", "user") == PENDING_BY_USER
    assert metrics.by("slurm_user_pending_jobs", "account") == {"physics": 94}
    assert metrics.total("slurm_user_rpc_requests_total", user="lab2") > 0


def test_publishing_names_does_not_let_a_part_pass_for_the_whole(site):
    metrics = once(site.cluster, "--users.publish", user="lab3", check=False)
    assert metrics.get("slurm_pending_jobs") == (None if site.hides_queue else 94)
    assert bool(metrics.series(*ACCOUNTING)) != site.hides_accounting


def test_a_job_that_ends_under_an_operator_is_counted_and_not_named():
    with Cluster(dbd_conf=PRIVATE) as cluster:
        cluster.add_users(OPERATOR, admin="Operator")
        with Exporter(cluster, user=OPERATOR, env=SETTLED) as exporter:
            cluster.submit(script="true")
            metrics = exporter.wait_for(lambda metrics: metrics.get("slurm_finished_jobs_total"), "a finished job")
            assert metrics.total("slurm_finished_jobs_total", user=POOLED, account=POOLED, state="completed") == 1
            assert NAMES.findall(str(metrics.series(*ACCOUNTING))) == []


def test_the_remedy_works_as_printed_without_a_restart():
    with Cluster(conf=PRIVATE, dbd_conf=PRIVATE) as cluster, Exporter(cluster) as exporter:
        cluster.submit("--hold")
        assert not exporter.metrics().succeeded("queue")
        remedy = re.search(r"`sacctmgr (add user [^`]*)`", exporter.log)[1]
        cluster.sacctmgr(*remedy.replace("ACCOUNT", "physics").split())
        exporter.wait_for(lambda metrics: metrics.get("slurm_pending_jobs") == 1, "the queue")
        exporter.fresh("fairshare", "accounting")


@pytest.mark.parametrize("how", ["restart", "reconfigure"])
def test_privacy_turned_on_under_a_running_exporter_gives_no_false_zero(how):
    slow = ["--collector.config.interval=1h", "--collector.scheduler.interval=1m"]
    with Cluster(accounting=False) as cluster:
        cluster.submit("--hold")
        with Exporter(cluster, *slow) as exporter:
            assert exporter.metrics().total("slurm_pending_jobs") == 1
            with (cluster.dir / "slurm.conf").open("a") as settings:
                settings.write("PrivateData=jobs\n")
            if how == "restart":
                cluster.slurmctld.restart()
            else:
                cluster.run("scontrol", "reconfigure")

            def noticed(metrics):
                if metrics.get("slurm_pending_jobs") == 0:
                    pytest.fail("Slurm's partial answer was published")
                return not metrics.succeeded("queue") and not NAMES.search(metrics.text)

            exporter.wait_for(noticed, "the queue to fail and the names to go")


def test_nobody_is_named_while_the_setting_cannot_be_read():
    with Cluster(dbd_conf=PRIVATE) as cluster:
        cluster.submit("--hold")
        cluster.slurmdbd.stop()
        metrics = once(cluster, check=False)
        assert metrics.total("slurm_pending_jobs") == 1
        assert NAMES.findall(metrics.text) == []
