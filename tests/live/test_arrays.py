"""Job arrays of every form count exactly, though no one form of squeue's output is exact."""

import pytest

from harness import eventually, once, only, wait_until

READY = ("ready", "true")
HELD = ("held", "false")
THROTTLED = ("throttled", "false")


@pytest.fixture(autouse=True)
def blocker(cluster):
    """Holds one CPU, so that an exclusive job is ready and never starts."""
    job = cluster.submit(name="blocker")
    cluster.wait_for_state(job, "RUNNING")
    yield job
    cluster.cancel_all()


def assert_pending(cluster, expected):
    """Gives the scheduler time for its verdicts. The total must be right at every moment."""
    cluster.wait_for_reasons()

    def check():
        metrics = once(cluster, *only("config", "queue"))
        if metrics.total("slurm_pending_jobs") != sum(expected.values()):
            pytest.fail(f"{metrics.pending()} is not {expected}: {cluster.squeue('%i %T %r')}")
        assert metrics.pending() == expected, cluster.squeue("%i %T %r")
        assert metrics.total("slurm_exporter_unverified_arrays") == 0
        return metrics

    return eventually(check)


def wait_for_running_tasks(cluster, array, count):
    wait_until(lambda: len(cluster.squeue("%i", "--states=RUNNING", "-j", array)) == count, f"{count} running tasks")


def test_stepped_and_listed_arrays(cluster):
    scattered = ",".join(str(n * n) for n in range(1, 201))
    sizes = {"1-99:2": 50, "0-12:2": 7, "0-10:2": 6, "0-50:10": 6, "5": 1, "1-3,7,20-30:5": 7, scattered: 200}
    for tasks in sizes:
        cluster.submit("--exclusive", f"--array={tasks}")
    assert_pending(cluster, {READY: sum(sizes.values())})


def test_the_largest_array_and_what_it_asks_for(cluster):
    cluster.submit("--array=0-100000", "--cpus-per-task=64", "--mem=1G", "--gpus=1")
    metrics = assert_pending(cluster, {READY: 100_001})
    assert metrics.total("slurm_pending_cpus") == 100_001 * 64
    assert metrics.total("slurm_pending_gpus") == 100_001
    assert metrics.total("slurm_pending_memory_bytes") == 100_001 * 2**30


def test_partly_held(cluster):
    array = cluster.submit("--exclusive", "--array=1-99:2")
    cluster.wait_for_reasons()
    cluster.run("scontrol", "hold", f"{array}_1,{array}_51,{array}_99")
    assert_pending(cluster, {READY: 47, HELD: 3})


def test_held_and_partly_released(cluster):
    array = cluster.submit("--exclusive", "--hold", "--array=1-10")
    cluster.run("scontrol", "release", f"{array}_2,{array}_10")
    assert_pending(cluster, {READY: 2, HELD: 8})


def test_partly_cancelled(cluster):
    array = cluster.submit("--exclusive", "--array=1-20")
    cluster.run("scancel", f"{array}_[5-9]")
    assert_pending(cluster, {READY: 15})


def test_a_full_throttle(cluster):
    array = cluster.submit("--array=1-20%3")
    wait_for_running_tasks(cluster, array, 3)
    assert assert_pending(cluster, {THROTTLED: 17}).total("slurm_active_jobs") == 4


def test_a_throttle_with_no_task_running(cluster):
    cluster.submit("--exclusive", "--array=1-100000%10")
    assert_pending(cluster, {READY: 10, THROTTLED: 99_990})


def test_a_throttle_with_room_left(cluster):
    array = cluster.submit("--cpus-per-task=20", "--array=1-1000%5")
    wait_for_running_tasks(cluster, array, 3)
    metrics = assert_pending(cluster, {READY: 2, THROTTLED: 995})
    assert metrics.by("slurm_pending_cpus", "class") == {"ready": 2 * 20, "throttled": 995 * 20}


def test_a_throttle_wider_than_the_array(cluster):
    cluster.submit("--exclusive", "--array=1-4%10")
    assert_pending(cluster, {READY: 4})


@pytest.mark.parametrize("size", [8, 5000])
def test_a_throttle_hidden_by_a_folded_task(cluster, size):
    array = cluster.submit("--exclusive", f"--array=1-{size}%3")
    cluster.wait_for_reasons()
    cluster.run("scontrol", "hold", f"{array}_2")
    assert "%" not in "".join(cluster.squeue("%i", "-j", array)), "squeue should have dropped the throttle"
    assert_pending(cluster, {READY: 3, HELD: 1, THROTTLED: size - 4})

    # Released, the task keeps its own record, and soon the same reason as the rest.
    cluster.run("scontrol", "release", f"{array}_2")
    assert_pending(cluster, {READY: 3, THROTTLED: size - 3})


def split_every_task(cluster, array, size):
    for task in range(1, size + 1):
        cluster.run("scontrol", "update", f"JobId={array}_{task}", f"TimeLimit={100 + task}")


def test_every_task_split_off(cluster):
    array = cluster.submit("--exclusive", "--array=1-6")
    split_every_task(cluster, array, 6)
    cluster.run("scontrol", "hold", f"{array}_4")
    assert_pending(cluster, {READY: 5, HELD: 1})


def test_every_task_split_off_under_a_throttle(cluster):
    array = cluster.submit("--exclusive", "--array=1-6%2")
    split_every_task(cluster, array, 6)
    assert_pending(cluster, {READY: 2, THROTTLED: 4})


def test_a_folded_task_keeps_its_own_account(cluster):
    array = cluster.submit("--exclusive", "--array=1-10")
    cluster.run("scontrol", "update", f"JobId={array}_3", "Account=biology")
    metrics = assert_pending(cluster, {READY: 10})
    assert metrics.by("slurm_user_pending_jobs", "account") == {"physics": 9, "biology": 1}


def test_an_array_that_waits_for_another_job(cluster, blocker):
    cluster.submit(f"--dependency=afterok:{blocker}", "--array=1-30%4")
    assert_pending(cluster, {("dependency", "false"): 30})


def test_lookups_are_capped_and_the_total_stays_right(cluster):
    for _ in range(5):
        array = cluster.submit("--exclusive", "--array=1-10")
        cluster.run("scontrol", "hold", f"{array}_3")
    assert_pending(cluster, {READY: 45, HELD: 5})

    capped = once(cluster, *only("config", "queue"), "--collector.queue.max-lookups=2")
    assert capped.total("slurm_pending_jobs") == 50
    assert capped.total("slurm_exporter_unverified_arrays") == 3
    uncapped = once(cluster, *only("config", "queue"))
    commands = [metrics.total("slurm_exporter_commands_total") for metrics in (capped, uncapped)]
    assert commands[1] - commands[0] == 3
