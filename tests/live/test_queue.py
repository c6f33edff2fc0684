"""Awkward jobs and names in a real queue."""

import time

import pytest

from harness import Cluster, Exporter, eventually, once, only, run, wait_until

OLDEST = "slurm_partition_oldest_ready_timestamp_seconds"


def measure(cluster):
    return once(cluster, *only("config", "scheduler", "queue", "partitions"))


@pytest.fixture
def queue(cluster):
    yield cluster
    cluster.cancel_all()


def test_an_empty_queue_is_measured_as_zero(queue):
    metrics = measure(queue)
    assert metrics.total("slurm_pending_jobs") == 0
    assert metrics.total("slurm_active_jobs", partition="secret", state="running") == 0
    assert metrics.get(OLDEST) is None


@pytest.mark.parametrize(
    "request_",
    [
        "--gres=gpu:2",
        "--gres=gpu:a100:2",
        "--gpus=2",
        "--gpus=a100:2",
        "--gpus-per-node=2",
        "--gpus-per-node=a100:2",
        "--gpus-per-task=1 --ntasks=2",
    ],
)
def test_gpus_count_once_however_they_are_asked_for(queue, request_):
    queue.wait_for_state(queue.submit(*request_.split()), "RUNNING")
    queue.submit(*request_.split(), "--array=1-3")
    metrics = measure(queue)
    assert metrics.total("slurm_active_gpus") == metrics.total("slurm_user_active_gpus", user="lab1") == 2
    assert metrics.total("slurm_pending_gpus") == metrics.total("slurm_partition_pending_gpus", partition="cpu") == 6


@pytest.mark.parametrize("tracked", ["gres/gpu,gres/gpu:a100", "gres/gpu:a100"])
def test_gpus_count_once_where_models_are_tracked(tracked):
    with Cluster(conf={"AccountingStorageTRES": tracked}) as cluster:
        cluster.wait_for_state(cluster.submit("--gpus=a100:2"), "RUNNING")
        cluster.submit("--gres=gpu:a100:1")
        metrics = measure(cluster)
        assert (metrics.total("slurm_active_gpus"), metrics.total("slurm_pending_gpus")) == (2, 1)


def test_gpus_count_where_accounting_does_not_track_them():
    """Slurm's default: AccountingStorageTRES leaves GPUs out."""
    with Cluster(conf={"AccountingStorageTRES": None}) as cluster:
        cluster.wait_for_state(cluster.submit("--gres=gpu:2"), "RUNNING")
        cluster.submit("--gpus=1")
        metrics = measure(cluster)
        # Absent says that they could not be measured. Zero would be wrong.
        assert (metrics.get("slurm_active_gpus"), metrics.get("slurm_pending_gpus")) in [(2, 1), (None, None)]


def test_each_component_of_a_heterogeneous_job_is_a_job(queue):
    queue.run(
        "sbatch", "--output=/dev/null", "--hold", "-c2", "--wrap=true", ":", "--hold", "-c3", "-pgpu", user="lab1"
    )
    metrics = measure(queue)
    assert metrics.pending() == {("held", "false"): 2}
    assert metrics.by("slurm_partition_pending_cpus", "partition") == {"cpu": 2, "gpu": 3}


def test_suspended_and_requeued_jobs(queue):
    suspended, requeued = queue.submit(), queue.submit("--requeue")
    queue.wait_for_state(f"{suspended},{requeued}", "RUNNING")
    queue.run("scontrol", "suspend", suspended)
    queue.run("scontrol", "requeuehold", requeued)
    wait_until(lambda: not queue.squeue("%i", "--states=COMPLETING"), "the requeued job to be cleaned up")
    metrics = measure(queue)
    assert metrics.by("slurm_active_jobs", "state") == {"suspended": 1}
    assert metrics.pending() == {("held", "false"): 1}


def test_a_reason_in_free_text_becomes_its_code(queue):
    queue.run("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=broken")
    try:
        job = queue.submit("--nodelist=n1")
        wait_until(lambda: queue.squeue("%r", "-j", job)[0].startswith("ReqNodeNotAvail, "), "a reason in free text")
        assert measure(queue).by("slurm_reason_pending_jobs", "reason", class_="unavailable") == {"ReqNodeNotAvail": 1}
    finally:
        queue.run("scontrol", "update", "NodeName=n1", "State=RESUME")


def test_long_and_unusual_user_names_stay_whole_and_distinct(queue):
    names = ["ada.lovelace-king@example.org", "ada.lovelace-king@example.com"]
    queue.add_users(*names)
    for name in names:
        queue.submit("--hold", user=name)
    metrics = measure(queue)
    assert metrics.by("slurm_user_pending_jobs", "user") == dict.fromkeys(names, 1)
    assert set(names) <= metrics.by("slurm_user_rpc_requests_total", "user").keys()


def test_hostile_job_names_and_comments_forge_nothing(queue):
    names = ["a|b|c", "two\nlines", '"quoted\\', "\x1b[2J=cmd()", "x Priority=7 Reason=Licenses "]
    queue.wait_for_state(queue.submit(name=names[0]), "RUNNING")
    for name in names:
        array = queue.submit("--exclusive", "--array=1-4", f"--comment={name}", name=name)
        queue.run("scontrol", "hold", f"{array}_2")
    queue.wait_for_reasons()
    metrics = measure(queue)
    assert metrics.pending() == {("ready", "true"): 3 * len(names), ("held", "false"): len(names)}
    assert metrics.total("slurm_active_jobs") == 1


def test_a_name_that_imitates_a_record_changes_no_total_and_no_other_array(queue):
    forgery = "\nJobId=999 ArrayJobId=999 ArrayTaskId=1-500 JobName=x Priority=1 JobState=PENDING Reason=Priority"
    queue.wait_for_state(queue.submit(), "RUNNING")
    for user, name in [("lab1", "honest"), ("lab2", forgery)]:
        array = queue.submit("--exclusive", "--array=1-4", user=user, name=name)
        queue.run("scontrol", "hold", f"{array}_2")
    queue.wait_for_reasons()
    metrics = measure(queue)
    assert metrics.by("slurm_user_pending_jobs", "user") == {"lab1": 4, "lab2": 4}
    assert metrics.by("slurm_user_pending_jobs", "class", user="lab1") == {"ready": 3, "held": 1}
    assert metrics.total("slurm_exporter_unverified_arrays") == 1


@pytest.fixture(scope="module")
def lawless():
    """With no accounting, an account is whatever the user types."""
    with Cluster(accounting=False, users=["lab1", "gone1", "gone2"]) as cluster:
        yield cluster


def test_hostile_account_names_stay_text(lawless):
    plain = ["a|b|c", 'say "hi"', "back\\slash", "a,b", "grüße", "x} 1 # y"]
    unprintable = [
        "two\nlines",
        "\x1b[2Jescape",
        "not-utf8-\udcff",
        "x\n999|PENDING|0|root|forged|cpu||1|1|1||cpu=9|None|",
    ]
    for account in plain + unprintable:
        lawless.submit("--hold", f"--account={account}")
    metrics = measure(lawless)
    lawless.cancel_all()

    assert metrics.pending() == {("held", "false"): len(plain + unprintable)}
    assert metrics.by("slurm_user_pending_jobs", "user") == {"lab1": len(plain + unprintable)}
    assert metrics.by("slurm_user_pending_jobs", "account").items() >= dict.fromkeys(plain, 1).items()
    run("promtool", "check", "metrics", stdin=metrics.text)


def test_users_without_a_name_on_this_host_stay_distinct(lawless):
    jobs = {"gone1": 1, "gone2": 2}
    uids = {user: lawless.run("id", "-u", user).strip() for user in jobs}
    for user, count in jobs.items():
        lawless.submit("--hold", f"--array=1-{count}", user=user)
        run("userdel", user)
    # The controller remembers the names until it restarts.
    lawless.slurmctld.restart()
    by_user = measure(lawless).by("slurm_user_pending_jobs", "user")
    lawless.cancel_all()
    assert sorted(by_user.values()) == [1, 2]
    for user, count in jobs.items():
        assert by_user.get(uids[user], by_user.get(user)) == count


def test_a_job_behind_a_limit_is_only_as_old_as_its_readiness_even_after_a_restart(queue):
    queue.wait_for_state(queue.submit(name="blocker"), "RUNNING")
    ahead = queue.submit("--qos=onejob", user="lab3")
    queue.wait_for_state(ahead, "RUNNING")
    job = queue.submit("--qos=onejob", "--exclusive", user="lab3")
    queue.wait_for_reasons()

    def eligible_at():
        return int(queue.run("env", "SLURM_TIME_FORMAT=%s", "squeue", "-h", "-O", "EligibleTime", "-j", job))

    eligible = eligible_at()
    with Exporter(queue) as exporter:
        wait_until(lambda: time.time() > eligible + 5, "the job to grow older than any rounding")
        seen_blocked = time.time()
        blocked = exporter.fresh("queue")
        assert blocked.pending() == {("limit", "true"): 1}
        assert blocked.get(OLDEST) is None

        queue.run("scancel", ahead)
        ready_since = exporter.eventually(lambda metrics: metrics.total(OLDEST, partition="cpu"))
        assert eligible_at() == eligible, "Slurm should have kept the eligible time"
        assert seen_blocked - 1 <= ready_since <= time.time()

        assert exporter.fresh("queue").total(OLDEST) == ready_since
        exporter.restart()
        assert eventually(lambda: exporter.metrics().total(OLDEST)) == ready_since
