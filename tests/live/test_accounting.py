"""Efficiency from real accounting, and each job counted once."""

import random
import time
from collections import Counter

import pytest

from harness import (
    EXPORTER_USER,
    RELEASE,
    Cluster,
    Exporter,
    Prometheus,
    eventually,
    fill_accounting,
    once,
    run_measured_jobs,
    wait_until,
)

NO_SETTLING = "--collector.accounting.settle=0s"
OTHERS = ("config", "scheduler", "queue", "nodes", "partitions", "fairshare", "licenses", "reservations")
ACCOUNTING_ALONE = [f"--no-collector.{name}" for name in OTHERS]


def sacct(cluster, columns, *options):
    command = [
        "sacct",
        "--allusers",
        "--duplicates",
        "--noheader",
        "--parsable2",
        "--noconvert",
        "--starttime=now-1day",
    ]
    return [line.split("|") for line in cluster.run(*command, f"--format={columns}", *options).splitlines()]


def cpu_seconds(clock):
    minutes, seconds = clock.split(":")[-2:]
    return int(minutes) * 60 + float(seconds)


def test_filled_history_gives_the_known_ratios_without_an_rpc():
    with Cluster(dbd_conf={"MaxQueryTimeRange": "00:50:00"}) as cluster:
        fill_accounting(cluster, 3000, 20)
        metrics = once(cluster, *ACCOUNTING_ALONE)
        assert cluster.rpc_count(EXPORTER_USER) == 0
    ratio = "slurm_user_efficiency_ratio"
    assert metrics.by(ratio, "user", resource="cpu") == {"lab1": 0.25, "lab2": 0.5, "lab3": 0.75}
    assert metrics.by(ratio, "user", resource="memory") == {"lab1": 0.2, "lab2": 0.4, "lab3": 0.6}
    assert metrics.by("slurm_user_recent_jobs", "user") == {"lab1": 1000, "lab2": 1000, "lab3": 1000}
    assert metrics.get("slurm_finished_jobs_total") is None


def test_real_jobs_give_their_true_values_and_prometheus_sees_a_first_job():
    with Cluster() as cluster:
        with Exporter(cluster, NO_SETTLING) as exporter, Prometheus(exporter.address, interval="1s") as prometheus:
            early_step, four_tasks = run_measured_jobs(cluster)
            metrics = exporter.wait_for(lambda m: m.get("slurm_finished_jobs_total") == 2, "both jobs")

            def rises():
                rows = prometheus.query("sum by (user) (increase(slurm_finished_jobs_total[10m]))")
                assert {labels["user"]: round(value) for labels, value in rows} == {"lab1": 1, "lab2": 1}

            eventually(rises)
        [[used, allocated], *_] = sacct(cluster, "TotalCPU,CPUTimeRAW", f"--jobs={early_step}")
        [[totals]] = sacct(cluster, "TRESUsageInTot", f"--jobs={four_tasks}.0")[-1:]
    assert cpu_seconds(used) > 0.3
    assert metrics.get("slurm_efficiency_cpu_used_seconds_total", user="lab1") == pytest.approx(
        cpu_seconds(used), abs=0.01
    )
    assert metrics.get("slurm_efficiency_cpu_allocated_seconds_total", user="lab1") == int(allocated)
    peak = int(dict(entry.split("=") for entry in totals.split(","))["mem"])
    memory = metrics.get("slurm_user_efficiency_ratio", user="lab2", resource="memory")
    assert memory == pytest.approx(peak / (1000 * 2**20))
    assert 0.40 < memory < 0.47


def test_a_step_that_ended_before_the_window_still_counts():
    with Cluster() as cluster:
        # Its first step, with half of its CPU time, ends 100 s before the 24 hours begin.
        fill_accounting(cluster, 1, 0, ended_ago=24 * 3600 - 200)
        assert once(cluster).by("slurm_user_efficiency_ratio", "user", resource="cpu") == {"lab2": 0.5}


def test_kills_and_an_outage_of_slurmdbd_lose_and_repeat_nothing():
    chance = random.Random(RELEASE)
    with Cluster() as cluster, Exporter(cluster, NO_SETTLING, "--users.publish", wait_ready=False) as exporter:
        wait_until(lambda: (exporter.state_dir / "accounting.json").exists(), "the first start to be saved")
        requeued = cluster.submit(user="lab3")
        cluster.wait_for_state(requeued, "RUNNING")
        for turn in range(12):
            if turn == 4:
                cluster.slurmdbd.stop()
            if turn == 6:
                cluster.run("scontrol", "requeuehold", requeued)
            if turn == 9:
                cluster.slurmdbd.start()
            cluster.submit(user=f"lab{turn % 3 + 1}", script=f"sleep 1; exit {turn % 2}")
            cluster.submit("--array=1-3", user="lab2", script="sleep 1")
            # Some kills fall in the first poll after a start, and the others between polls.
            time.sleep(chance.choice([0.01, 0.05, 0.2, 2]) * chance.random())
            exporter.kill()
            exporter.start()
        wait_until(lambda: cluster.squeue("%i") == [str(requeued)], "the jobs to end")
        cluster.run("scancel", requeued)

        def agrees_with_sacct(metrics):
            rows = sacct(cluster, "User,State,CPUTimeRAW,AllocTRES", "-X", "--state=CD,F,CA,RQ", "--endtime=now")
            assert len(rows) >= 12 * 4 + 1
            expected = Counter((user, state.split()[0].lower()) for user, state, *_ in rows)
            counted = metrics.select("slurm_finished_jobs_total")
            assert {(row.labels["user"], row.labels["state"]): row.value for row in counted} == expected
            allocated = sum(int(seconds) for *_, seconds, tres in rows if tres)
            assert metrics.get("slurm_finished_cpu_seconds_total") == allocated

        exporter.eventually(agrees_with_sacct, timeout=180)
        agrees_with_sacct(exporter.fresh("accounting"))
        assert not list(exporter.state_dir.glob("*set-aside*"))


def test_a_cluster_without_accounting_is_healthy():
    with Cluster(accounting=False) as cluster:
        assert once(cluster).get("slurm_config_accounting_enabled") == 0
        assert once(cluster, *ACCOUNTING_ALONE).get("slurm_exporter_series", collector="accounting") == 0
