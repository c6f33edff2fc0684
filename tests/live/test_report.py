"""`report` on real accounting."""

import json
import re

import pytest

from harness import (
    EXPORTER_USER,
    Cluster,
    Node,
    eventually,
    fill_accounting,
    run,
    run_exporter,
    run_measured_jobs,
    scratch_dir,
)
from harness.exporter import BINARY


@pytest.fixture(scope="module")
def cluster():
    """Each component of a heterogeneous job needs a node of its own."""
    with Cluster(nodes=[Node("n1"), Node("n2")]) as cluster:
        yield cluster


def report(cluster, *arguments, user=EXPORTER_USER):
    return json.loads(run_exporter(cluster, "report", "--format=json", *arguments, user=user).stdout)


def states(cluster, *arguments, **options):
    return [(job["job_id"], job["state"]) for job in report(cluster, *arguments, **options)["jobs"]]


def wait_for_states(cluster, expected, *arguments):
    def check():
        assert states(cluster, *arguments) == expected

    eventually(check)


def on_terminal(cluster, columns, arguments, **env):
    command = f"stty cols {columns}; {BINARY} report {arguments}"
    return run("script", "-qec", command, "/dev/null", env={**cluster.env, "TERM": "xterm", **env}).stdout


def test_filled_history_gives_the_known_ratios_without_an_rpc():
    with Cluster(dbd_conf={"MaxQueryTimeRange": "01:30:00"}) as cluster:
        fill_accounting(cluster, 3000, 20)
        everyone = report(cluster, "--group-by=user", "--since=1d")
        assert cluster.rpc_count(EXPORTER_USER) == 0
        cluster.slurmctld.stop()
        own = report(cluster, user="lab2")["jobs"]
        by_id = report(cluster, *[job["job_id"] for job in own])["jobs"]
    figures = [
        (row["user"], row["jobs"], row["cpu_efficiency"], row["memory_efficiency"]) for row in everyone["groups"]
    ]
    assert figures == [("lab1", 1000, 0.25, 0.2), ("lab2", 1000, 0.5, 0.4), ("lab3", 1000, 0.75, 0.6)]
    assert [tip["option"] for tip in everyone["advice"][0]["tips"]] == [None, "--mem=1100M", "--time=00:30:00"]
    assert (len(own), {job["user"] for job in own}) == (1000, {"lab2"})
    assert by_id == own[::-1]


def test_a_step_that_ended_before_the_period_still_counts():
    with Cluster() as cluster:
        # Its first step, with half of its CPU time, ends 100 s before the period begins.
        fill_accounting(cluster, 1, 0, ended_ago=3600 - 200)
        assert [job["cpu_efficiency"] for job in report(cluster, "--since=1h", user="lab2")["jobs"]] == [0.5]


def test_real_jobs_give_their_true_values(cluster):
    early_step, four_tasks = run_measured_jobs(cluster)

    def check():
        first, second = report(cluster, early_step, four_tasks)["jobs"]
        columns = "--format=TotalCPU,CPUTimeRAW"
        clock, allocated = cluster.run("sacct", "-nP", columns, f"--jobs={early_step}").split()[0].split("|")
        used = float(clock.split(":")[-1])
        assert used > 0.3
        assert first["cpu_efficiency"] == pytest.approx(used / int(allocated), abs=0.002)
        assert second["memory_efficiency"] == pytest.approx(0.435, abs=0.035)

    eventually(check)


def test_tasks_components_and_output_files_are_found_in_any_state(cluster):
    array = cluster.submit("--array=1-9%1", user="lab3")
    wait_for_states(cluster, [(f"{array}_1", "running"), (f"{array}_[2-9%1]", "pending")], array)
    assert states(cluster, f"{array}_[4-5]") == [(f"{array}_[4-5]", "pending")]
    assert states(cluster, "--state=R", user="lab3") == [(f"{array}_1", "running")]
    cluster.run("scontrol", "suspend", f"{array}_1")
    wait_for_states(cluster, [(f"{array}_1", "suspended")], "--user=lab3", "--state=suspended")

    submit = ["sbatch", "--parsable", "--output=/dev/null", "-n1", ":", "-n1", "--wrap=sleep 30000"]
    leader = int(cluster.run(*submit, user="lab3"))
    cluster.wait_for_state(leader, "RUNNING")
    cluster.run("scancel", leader, array)
    wait_for_states(cluster, [(f"{leader}+0", "cancelled"), (f"{leader}+1", "cancelled")], leader)
    logs = scratch_dir()
    for name in (f"slurm-{array}_1.out", f"slurm-{leader + 1}.out"):
        (logs / name).touch()
    wait_for_states(cluster, [(f"{array}_1", "cancelled"), (f"{leader}+1", "cancelled")], logs)


def test_each_run_of_a_requeued_job_has_a_row(cluster):
    job = cluster.submit()
    wait_for_states(cluster, [(str(job), "running")], job)
    cluster.run("scontrol", "requeuehold", job)
    cluster.wait_for_state(job, "PENDING")
    cluster.run("scancel", job)
    wait_for_states(cluster, [(str(job), "requeued"), (str(job), "cancelled")], job)


def test_unknown_jobs_and_users_are_named(cluster):
    for argument, message in [("999999", "accounting has no job 999999"), ("--user=LAB1", "knows no such user")]:
        result = run_exporter(cluster, "report", argument, check=False)
        assert result.returncode == 1
        assert message in result.stderr


@pytest.mark.one_release
def test_a_terminal_gets_colour_and_its_width_and_a_name_stays_text(cluster):
    name = "=x|y\n\x1b[2J" + "long" * 30
    job = cluster.submit(name=name, script="exit 1")
    wait_for_states(cluster, [(str(job), "failed")], job)
    assert report(cluster, job)["jobs"][0]["name"] == name
    for columns in (60, 80, 140):
        plain = on_terminal(cluster, columns, job, NO_COLOR="1")
        assert "\x1b" not in plain
        assert max(map(len, plain.splitlines())) == columns
        coloured = on_terminal(cluster, columns, job)
        assert "\x1b[31mFAILED" in coloured
        assert re.sub(r"\x1b\[\d+m", "", coloured) == plain


def test_private_data_is_pointed_out():
    with Cluster(dbd_conf={"PrivateData": "jobs"}) as cluster:
        fill_accounting(cluster, 30, 1)
        result = run_exporter(cluster, "report", "--all-users", "--since=2h", user="lab1")
        assert run_exporter(cluster, "report", "--all-users", "--since=2h", user="root").stderr == ""
    assert "10 jobs of all users" in result.stdout
    assert "you see only your own jobs" in result.stderr


def test_a_cluster_without_accounting_says_so():
    with Cluster(accounting=False) as cluster:
        result = run_exporter(cluster, "report", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "this cluster keeps no accounting" in result.stderr
