"""A queue with one job of every awkward kind, and its right answers."""

from .cluster import Cluster
from .waiting import wait_until

SCENARIO_RUNNING = 3

SCENARIO_PENDING = {
    ("ready", "true"): 64,
    ("limit", "true"): 1,
    ("unavailable", "true"): 1,
    ("never", "true"): 1,
    ("never", "false"): 1,
    ("held", "false"): 5,
    ("throttled", "false"): 19,
    ("dependency", "false"): 1,
    ("begin_time", "false"): 1,
}
"""Pending jobs by class and eligibility: 94 in all, 67 of them eligible."""


def run_measured_jobs(cluster: Cluster) -> tuple[int, int]:
    """Runs two jobs that use real resources to their end, and returns their ids.

    lab1's burns up to 6 s of CPU in a step that ends 7 s before the job does. lab2's peaks at about
    43% of its memory, over four tasks.
    """
    burn = "srun --ntasks=1 timeout 6 sh -c 'while true; do true; done'; sleep 6; srun --ntasks=1 sleep 1"
    fill = "srun python3 -c 'import time; held = b\"x\" * 100 * 2**20; time.sleep(5)'"
    jobs = (
        cluster.submit("--cpus-per-task=2", "--mem=400", "--time=10", user="lab1", name="early-step", script=burn),
        cluster.submit("--ntasks=4", "--mem=1000", "--time=10", user="lab2", name="four-tasks", script=fill),
    )
    for job in jobs:
        cluster.wait_for_state(job, "COMPLETED")
    return jobs


def load_scenario(cluster: Cluster) -> dict[str, int]:
    """Fills an empty default cluster, waits for the scheduler's verdicts, and returns job ids by name.

    One job, `fails`, ends. Call `run_measured_jobs` first for finished jobs that have an efficiency.
    """
    jobs: dict[str, int] = {}

    def submit(user: str, name: str, options: str, script: str = "sleep 30000") -> None:
        jobs[name] = cluster.submit(*options.split(), user=user, name=name, script=script)

    submit("lab3", "fills-qos", "--qos=onejob")
    submit("lab1", "blocker", "--ntasks=50")
    submit("lab2", "throttled", "--partition=gpu --array=1-20%1")
    submit("lab1", "fails", "", script="exit 1")
    cluster.wait_for_state(jobs["fails"], "FAILED")
    wait_until(lambda: len(cluster.squeue("%i", "--states=RUNNING")) == SCENARIO_RUNNING, "the running jobs to start")

    submit("lab3", "over-qos", "--qos=onejob")
    # Once a job blocks the partition, those behind it read Priority whatever their limits.
    cluster.wait_for_reasons()

    # The node is partly in use, so an exclusive job is ready and never starts.
    submit("lab1", "first", "--exclusive")
    submit("lab1", "second", "--exclusive")
    submit("lab1", "tomorrow", "--exclusive --begin=now+1day")
    submit("lab1", "held", "--hold")
    submit("lab1", "held-again", "--hold --exclusive")
    cluster.run("scontrol", "release", jobs["held-again"])
    submit("lab1", "depends", f"--dependency=afterok:{jobs['blocker']}")
    submit("lab1", "depends-on-failed", f"--dependency=afterok:{jobs['fails']}")
    submit("lab2", "two-partitions", "--partition=cpu,gpu --exclusive")
    submit("lab2", "hidden", "--partition=secret --exclusive")
    submit("lab2", "closed", "--partition=closed")
    submit("lab2", "too-long", "--partition=short --time=120")
    submit("lab2", "stepped", "--exclusive --array=1-99:2")
    submit("lab2", "partly-held", "--exclusive --array=1-10")
    submit("lab2", "typed-gpus", "--partition=gpu --gpus=a100:2 --exclusive")
    submit("lab2", "one-gpu", "--partition=gpu --gres=gpu:1 --exclusive")
    submit("lab2", "held-tomorrow", "--hold --begin=now+1day")
    cluster.wait_for_reasons()

    array = jobs["partly-held"]
    cluster.run("scontrol", "hold", f"{jobs['held-again']},{array}_3,{array}_4")
    verdicts = {"depends-on-failed DependencyNeverSatisfied", "throttled JobArrayTaskLimit"}
    wait_until(lambda: verdicts <= set(cluster.squeue("%j %r")), "the last verdicts")
    cluster.wait_for_reasons()
    return jobs
