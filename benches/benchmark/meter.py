"""The CPU time and memory of a program and of the Slurm clients that it runs."""

import ctypes
import os
import platform
import re
import struct
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import EXPORTER_USER, Cluster, Service
from harness.process import Word

CLIENTS = {"sacct", "sacctmgr", "scontrol", "sdiag", "sinfo", "squeue", "sshare"}
SAMPLE_PAUSE = 0.002
REPEAT_BUDGET = 4.0
"""Seconds. A command that has taken this long in all is not run again."""


def _open_task_clock(pid: int) -> int:
    """Counts the nanoseconds on a CPU of a process and its descendants, from its next exec: perf_event_open(2).

    /proc gives children's time only in ticks of 10 ms, and getrusage only once the process has ended.
    """
    call = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    software, task_clock, size = 1, 1, 64
    disabled, inherit, enable_on_exec = 1 << 0, 1 << 1, 1 << 12
    attributes = struct.pack("IIQ24xQ16x", software, size, task_clock, disabled | inherit | enable_on_exec)
    any_cpu = no_group = -1
    arguments = map(ctypes.c_long, (pid, any_cpu, no_group, 0))
    descriptor: int = ctypes.CDLL(None, use_errno=True).syscall(call, attributes, *arguments)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "the kernel refuses perf_event_open, which the benchmark needs")
    return descriptor


def _status(pid: int | str) -> dict[str, str]:
    return dict(re.findall(r"^(Name|State|VmHWM):\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE))


class Metered(Service):
    """A program that runs against a cluster as the exporter's unprivileged user."""

    def __init__(self, cluster: Cluster, *command: Word) -> None:
        # It stops itself so that the counter is in place before it has any thread or child.
        held = ["sh", "-c", 'kill -STOP $$; exec "$@"', "sh", *command]
        super().__init__(Path(str(command[0])).name, *held, user=EXPORTER_USER, env=cluster.env)
        self._counter = -1
        self._started = 0.0
        self.own_peak = 0
        self.client_peak = 0

    def _is_up(self) -> bool:
        return _status(self.pid)["State"] == "T"

    def start(self) -> None:
        super().start()
        self._counter = _open_task_clock(self.pid)
        self._started = time.monotonic()
        self.thaw()

    def __exit__(self, *_: object) -> None:
        self.kill()
        os.close(self._counter)

    def cpu(self) -> float:
        """Its CPU seconds so far, with those of its clients, running or ended."""
        nanoseconds: int = struct.unpack("Q", os.read(self._counter, 8))[0]
        return nanoseconds / 1e9

    def sample_memory(self) -> None:
        """Reads the kernel's high-water marks, which vanish when a process ends."""
        with suppress(OSError, KeyError):
            self.own_peak = max(self.own_peak, int(_status(self.pid)["VmHWM"]) * 1024)
            for children in Path(f"/proc/{self.pid}/task").glob("*/children"):
                for status in map(_status, children.read_text().split()):
                    # Until its exec, a child shows its parent's memory.
                    if status["Name"] in CLIENTS:
                        self.client_peak = max(self.client_peak, int(status["VmHWM"]) * 1024)

    def cost_until(self, is_done: Callable[[], bool]) -> "Cost":
        """What it has cost from its start to the moment that `is_done`."""
        while not is_done():
            self.sample_memory()
            time.sleep(SAMPLE_PAUSE)
        return Cost(time.monotonic() - self._started, self.cpu(), self.own_peak, self.client_peak)


@dataclass(frozen=True)
class Cost:
    """Seconds and bytes."""

    wall: float
    cpu: float
    own_peak: int
    client_peak: int

    @property
    def peak(self) -> int:
        return max(self.own_peak, self.client_peak)


class Failure(Exception):
    """Something that was to be measured did not work."""


def typical(costs: Sequence[Cost]) -> Cost:
    """The median times and the highest peaks."""
    return Cost(
        median(cost.wall for cost in costs),
        median(cost.cpu for cost in costs),
        max(cost.own_peak for cost in costs),
        max(cost.client_peak for cost in costs),
    )


def repeat(measure: Callable[[], Cost], runs: int) -> Cost:
    costs: list[Cost] = []
    while len(costs) < runs and sum(cost.wall for cost in costs) < REPEAT_BUDGET:
        costs.append(measure())
    return typical(costs)


def cost_of(cluster: Cluster, *command: Word) -> Cost:
    """Runs a command to its end. It must succeed."""
    with Metered(cluster, *command) as process:
        cost = process.cost_until(lambda: not process.running)
        if status := process.stop():
            raise Failure(f"{' '.join(map(str, command))} exited with {status}:\n{process.log[-2000:]}")
        return cost
