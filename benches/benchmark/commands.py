"""Everything else that users call, as things to time on a workload."""

import shutil
from collections.abc import Callable

from harness import EXPORTER_USER, run, scratch_dir
from harness.exporter import BINARY, COLLECTORS
from harness.process import Word

from .meter import Cost, cost_of
from .servers import Ours
from .workloads import Workload

AT_ONCE = "--collector.accounting.settle=0s"
"""So that jobs which have only just finished are read too."""
QUEUE_ONLY = [f"--no-collector.{name}" for name in COLLECTORS if name not in ("config", "queue")]
"""The other collectors' fixed cost would hide how the queue's grows."""


def _subcommand(*arguments: Word) -> Callable[[Workload], Cost]:
    return lambda workload: cost_of(workload.cluster, BINARY, *arguments)


def once(workload: Workload) -> Cost:
    """It has all of the workload's finished jobs to catch up on, and leaves the state for `start_up`."""
    shutil.rmtree(workload.state)
    run("cp", "--archive", workload.first_state, workload.state)
    return cost_of(workload.cluster, BINARY, "once", AT_ONCE, "--state.dir", workload.state)


def record(workload: Workload) -> Cost:
    folder = scratch_dir(EXPORTER_USER)
    cost = cost_of(workload.cluster, BINARY, "record", folder, AT_ONCE)
    shutil.rmtree(folder)
    return cost


def start_up(workload: Workload) -> Cost:
    """Until every collector has polled."""
    with Ours(workload.cluster, AT_ONCE, state=workload.state) as exporter:
        return exporter.cost_until_ready()


COMMANDS = {
    "`once`": once,
    "`once`, queue only": _subcommand("once", *QUEUE_ONLY),
    "`report`": _subcommand("report", "--since=1d", "--all-users"),
    "`report --group-by user`": _subcommand("report", "--since=1d", "--all-users", "--group-by=user"),
    "`history`": _subcommand("history", "--since=1d"),
    "`doctor`": _subcommand("doctor"),
    "`record`": record,
    "Start-up from the state of `once`": start_up,
}
