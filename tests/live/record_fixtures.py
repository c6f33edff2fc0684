"""Records the scenario for the golden tests, or with --demo a larger cluster for `--demo`.

LIVE_BINARY=target/debug/slurm-exporter tests/live/bin/sandbox 24.11 python3 tests/live/record_fixtures.py
"""

import shutil
import sys

from harness import (
    CHECKOUT,
    RELEASE,
    Cluster,
    fill_accounting,
    load_scenario,
    run_exporter,
    run_measured_jobs,
    scratch_dir,
    wait_until,
)

# These nodes have no slurmd, and so can be set to any state but run no job.
MORE_NODES = (
    "NodeName=c[01-12] NodeAddr=127.1.0.[1-12] CPUs=128 RealMemory=512000",
    "NodeName=g[1-2] NodeAddr=127.1.1.[1-2] CPUs=64 RealMemory=512000 Gres=gpu:h100:4",
    "PartitionName=long Nodes=c[01-12],g[1-2]",
)


def prepare(cluster: Cluster, is_demo: bool) -> None:
    run_measured_jobs(cluster)
    load_scenario(cluster)
    fill_accounting(cluster, 90 if is_demo else 6, 20)
    if is_demo:
        cluster.run("scontrol", "update", "NodeName=c03", "State=DRAIN", "Reason=DIMM errors in slot 4")
        cluster.run("scontrol", "update", "NodeName=c07", "State=DOWN", "Reason=power supply")
    reserved = "c[09-12]" if is_demo else "n1"
    window = ["StartTime=now+30days", "Duration=8:00:00", "Flags=MAINT,IGNORE_JOBS"]
    cluster.run("scontrol", "create", "Reservation=upgrade", "Users=root", f"Nodes={reserved}", *window)

    def has_settled() -> bool:
        statistics = cluster.run("sdiag")
        return "Jobs pending:   94" in statistics and "Depth Mean" in statistics and "Cycles per minute" in statistics

    wait_until(has_settled, "the controller's statistics to fill")


def main() -> None:
    is_demo = sys.argv[1:] == ["--demo"]
    target = CHECKOUT / ("src/slurm/demo" if is_demo else f"tests/fixtures/slurm-{RELEASE}")
    with Cluster(lines=MORE_NODES if is_demo else (), conf={"ClusterName": "demo" if is_demo else "lab"}) as cluster:
        prepare(cluster, is_demo)
        recording = scratch_dir("lab1") / "recording"
        names = ["--keep-names"] if is_demo else []
        run_exporter(cluster, "record", recording, *names, user="lab1")
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(recording, target)


if __name__ == "__main__":
    main()
