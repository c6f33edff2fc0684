"""`history` gives afterwards the counts that squeue gave at the time."""

import csv
import json
import re
import time
from collections import Counter
from datetime import UTC, datetime

import pytest

from harness import RELEASE, Cluster, Node, eventually, fill_accounting, run_exporter, wait_until

INELIGIBLE = {
    "JobHeldUser",
    "JobHeldAdmin",
    "Dependency",
    "BeginTime",
    "JobArrayTaskLimit",
    "job requeued in held state",
}


def queue_now(cluster):
    """What squeue shows, by partition and column of `history`."""
    counts = Counter()
    columns = "--Format=State:|,Partition:|,tres-alloc:|,Reason:"
    for row in cluster.run("squeue", "--all", "--array", "--noheader", columns).splitlines():
        state, partitions, resources, reason = row.split("|")
        if state == "COMPLETING":
            continue
        stage = "running" if state != "PENDING" else "ineligible" if reason in INELIGIBLE else "eligible"
        amounts = dict(entry.split("=") for entry in resources.split(","))
        for partition in ["", *partitions.split(",")]:
            counts[partition, stage] += 1
            counts[partition, f"{stage}_cpus"] += int(amounts["cpu"])
            counts[partition, f"{stage}_gpus"] += int(amounts.get("gres/gpu", 0))
    return +counts


def sample(cluster):
    """A second at which nothing changed, and the counts at that second."""

    def steady():
        cluster.wait_for_reasons()
        before, second = queue_now(cluster), int(time.time()) + 1
        while time.time() < second + 1:
            assert queue_now(cluster) == before
            time.sleep(0.2)
        assert queue_now(cluster) == before
        return second, before

    return eventually(steady)


def history(cluster, *flags, **options):
    """The counts that are not zero, by time, partition and column."""
    result = run_exporter(cluster, "history", "--format=csv", *flags, **options)
    counts = {}
    for row in csv.DictReader(result.stdout.splitlines()):
        second, partition = int(row.pop("time")), row.pop("partition")
        found = {(partition, column): int(value) for column, value in row.items() if value != "0"}
        counts.setdefault(second, {}).update(found)
    return counts, result.stderr


def assert_same(cluster, samples):
    """Over all the samples, and over a period that ends while its jobs still wait."""
    first, last = min(samples), max(samples)
    for until in (last + 1, first + 1):
        counts, warnings = history(cluster, f"--since=@{first}", f"--until=@{until}", "--step=1s")
        assert warnings == ""
        for second, expected in samples.items():
            assert second >= until or counts[second] == dict(expected), f"sample {list(samples).index(second)}"


def test_counts_match_squeue():
    with Cluster() as cluster:
        taken = []

        def running(count):
            wait_until(lambda: len(cluster.squeue("%i", "--states=RUNNING")) == count, f"{count} jobs to run")

        blocker = cluster.submit("--ntasks=40")
        requeued = cluster.submit("--array=1-2")
        cluster.submit("--partition=gpu", "--gres=gpu:1")
        throttled = cluster.submit("--array=1-5%1", user="lab2")
        running(5)
        held = cluster.submit("--hold", "--ntasks=30")
        cluster.submit("--hold", "--partition=secret", "--array=1-3")
        dropped = cluster.submit("--hold", "--array=1-4")
        dependent = cluster.submit(f"--dependency=afterany:{blocker}", "--ntasks=3")
        cluster.submit("--begin=now+1day")
        cluster.submit("--partition=cpu,gpu", "--ntasks=64", "--gres=gpu:2", "--nice=100")
        array = cluster.submit("--partition=closed", "--array=1-10", user="lab3")
        given_up = cluster.submit("--partition=closed", "--array=1-6", user="lab3")
        cluster.run("scontrol", "hold", f"{array}_3")
        # One GPU is left, so two tasks wait, and squeue will fold the requeued first into their row.
        folding = cluster.submit("--partition=gpu", "--array=1-3", "--gres=gpu:1", "--nice=-100", user="root")
        running(6)
        taken.append(sample(cluster))

        cluster.run("scontrol", "release", held)
        cluster.run("scancel", dropped, given_up)
        taken.append(sample(cluster))

        # The tasks that wait for a GPU rank first, and would keep the node for themselves.
        cluster.run("scontrol", "update", "PartitionName=gpu", "State=DOWN")
        cluster.run("scancel", blocker, f"{throttled}_1")
        for job in (held, dependent, f"{throttled}_2"):
            cluster.wait_for_state(job, "RUNNING")
        taken.append(sample(cluster))

        cluster.run("scontrol", "requeuehold", f"{folding}_1")
        cluster.run("scontrol", "requeue", f"{requeued}_2")
        cluster.run("scontrol", "suspend", dependent)
        wait_until(lambda: not cluster.squeue("%i", "--states=COMPLETING"), "the requeued jobs to wait")
        taken.append(sample(cluster))

        samples = dict(taken)
        assert len({tuple(sorted(counts.items())) for counts in samples.values()}) == len(taken)
        eventually(lambda: assert_same(cluster, samples), 30)

        cluster.slurmctld.stop()
        first = min(samples)
        counts, warnings = history(cluster, f"--since=@{first}", "--slurm.timeout=2s")
        assert "still held" in warnings
        assert counts[first]["", "running"] == samples[first]["", "running"]
        # On 22.05 an array's row may still list the task that was held, and only the controller knows better.
        surplus = counts[first]["closed", "eligible"] - samples[first]["closed", "eligible"]
        assert surplus in ((0, 1) if RELEASE == "22.05" else (0,))
        assert ("secret", "ineligible") not in counts[first]
        cluster.slurmctld.start()

        # A job that is cancelled while suspended is recorded as having ended when it was suspended.
        cluster.run("scontrol", "resume", dependent)
        cluster.cancel_all()
        samples.update([sample(cluster)])
        eventually(lambda: assert_same(cluster, samples), 30)

        # Now accounting alone has them.
        cluster.slurmctld.stop()
        counts, _ = history(cluster, f"--since=@{first}", "--step=1s", "--slurm.timeout=2s")
        assert {second: counts[second] for second in samples} == {k: dict(v) for k, v in samples.items()}


def test_a_resized_job_counts_once_at_each_size():
    with Cluster(nodes=[Node("n1"), Node("n2")]) as cluster:
        job = cluster.submit("--nodes=2")
        cluster.wait_for_state(job, "RUNNING")
        samples = dict([sample(cluster)])
        cluster.run("scontrol", "update", f"JobId={job}", "NumNodes=1")
        samples.update([sample(cluster)])
        assert [counts["", "running_cpus"] for counts in samples.values()] == [2, 1]
        eventually(lambda: assert_same(cluster, samples), 30)
        cluster.cancel_all()
        eventually(lambda: assert_same(cluster, samples), 30)
        assert json.loads(run_exporter(cluster, "history", "--format=json").stdout)["waits"][0]["started"] == 1


def test_every_job_counts_once_within_max_query_time_range():
    with Cluster(dbd_conf={"MaxQueryTimeRange": "01:00:00"}) as cluster:
        # One ends each second, so there is one on each side of every boundary between windows.
        fill_accounting(cluster, 4 * 3600, hours=4)
        flags = ["--since=5h", "--step=1m", "--format=json", "--partition=cpu"]
        found = json.loads(run_exporter(cluster, "history", *flags).stdout)
        for stage, seconds in [("ineligible", 180), ("eligible", 120), ("running", 600)]:
            counts = [row[stage] for row in found["samples"]]
            assert (max(counts), sum(counts) * 60) == (seconds, 4 * 3600 * seconds)
        (waits,) = found["waits"]
        assert waits["started"] == 4 * 3600
        assert (waits["since_submit_seconds"]["p99"], waits["since_eligible_seconds"]["p50"]) == (300, 120)


def test_hours_are_even_when_the_clocks_go_back(cluster):
    """The zone's clocks go back from 02:00 to 01:00 two days ago."""
    day = datetime.fromtimestamp(time.time() - 2 * 86400, UTC)
    number = day.timetuple().tm_yday - 1
    zone = f"STD0DST,{(number + 180) % 365},{number}"
    fill_accounting(cluster, 4 * 24 * 60, hours=4 * 24)
    counts, _ = history(cluster, f"--since={day:%F}", f"--until={day:%F}", "--step=1h", env={"TZ": zone})
    assert list(counts) == [min(counts) + 3600 * hour for hour in range(25)]
    assert {(each["", "ineligible"], each["", "eligible"], each["", "running"]) for each in counts.values()} == {
        (3, 2, 10)
    }


@pytest.mark.parametrize("where", ["conf", "dbd_conf"])
def test_private_jobs_need_an_operator(where):
    with Cluster(**{where: {"PrivateData": "jobs"}}) as cluster:
        fill_accounting(cluster, 60, hours=1)
        refused = run_exporter(cluster, "history", user="lab1", check=False)
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "adminlevel=operator" in refused.stderr

        cluster.add_users("watcher", admin="Operator")
        assert re.search(r"\ncpu +60 +5m +5m +5m +2m ", run_exporter(cluster, "history", user="watcher").stdout)


@pytest.mark.one_release
def test_a_cluster_without_accounting_is_told_so():
    with Cluster(accounting=False) as cluster:
        assert "keeps no accounting" in run_exporter(cluster, "history", check=False).stderr
