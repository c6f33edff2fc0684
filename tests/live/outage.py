"""What the fault tests share: a queue that never changes, and a watch that checks every scrape."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import Cluster, Exporter, Metrics, run, wait_until
from harness.configuration import Settings
from harness.exporter import COLLECTORS

ASK_THE_CONTROLLER = tuple(name for name in COLLECTORS if name not in ("config", "accounting"))

RIGHT_TOTALS = {
    "slurm_pending_jobs": 12,
    "slurm_user_pending_jobs": 12,
    "slurm_partition_pending_jobs": 12,
    "slurm_active_jobs": 1,
    "slurm_active_cpus": 8,
}
"""Each is either absent or exactly this."""

MEMORY_SLACK = 8 * 2**20


class Watch:
    """Scrapes an exporter, and fails at once on a crash, a wrong number or a pile of clients."""

    def __init__(self, cluster: Cluster, exporter: Exporter) -> None:
        self.cluster = cluster
        self.exporter = exporter
        self._first = exporter.fresh(*ASK_THE_CONTROLLER)
        self._finished = 0.0
        self._files = self._open_files()

    def scrape(self) -> Metrics:
        metrics = self.exporter.metrics()
        for name, right in RIGHT_TOTALS.items():
            _require(metrics.get(name) in (None, right), f"{name} is {metrics.get(name)}, not {right}")
        _require(len(self.exporter.children()) <= len(COLLECTORS), "clients pile up")
        return metrics

    def until(self, condition: Callable[[Metrics], object], what: str) -> Metrics:
        return wait_until(lambda: metrics if condition(metrics := self.scrape()) else None, what, timeout=300)

    def until_failed(self, *collectors: str) -> Metrics:
        return self.until(lambda metrics: not any(map(metrics.succeeded, collectors)), f"{collectors} to fail")

    def until_expired(self) -> Metrics:
        """Waits until the last good values have gone, as they must rather than turn to zero."""
        gauges = [*RIGHT_TOTALS, "slurm_controller_server_threads"]
        return self.until(lambda metrics: not any(map(metrics.select, gauges)), "the gauges to go")

    def until_recovered(self) -> Metrics:
        """Waits for every collector to succeed again unaided, and checks that nothing has leaked."""
        now = time.time()

        def recovered(metrics: Metrics) -> bool:
            successes = metrics.by("slurm_exporter_poll_last_success_timestamp_seconds", "collector")
            return min(successes.values()) > now and all(map(metrics.succeeded, successes))

        metrics = self.until(recovered, "every collector to recover")
        assert {name: metrics.get(name) for name in RIGHT_TOTALS} == RIGHT_TOTALS
        assert metrics.by("slurm_exporter_polls_total", "collector").keys() == self._collectors()

        memory = "process_resident_memory_bytes"
        assert metrics.total(memory) < self._first.total(memory) + MEMORY_SLACK
        wait_until(lambda: not clients(self.exporter), "a moment with no client")
        wait_until(lambda: self._open_files() <= self._files, "files to be closed")
        assert "panicked" not in self.exporter.log
        return metrics

    def assert_scrapes_are_prompt(self) -> None:
        """A scrape that waited for Slurm would take its whole timeout, which is seconds."""

        def seconds() -> float:
            started = time.monotonic()
            assert self.exporter.get("/metrics").status == 200
            return time.monotonic() - started

        assert statistics.median(seconds() for _ in range(21)) < 0.5
        assert self.exporter.get("/-/ready").status == 200

    def _collectors(self) -> set[str]:
        return set(self._first.by("slurm_exporter_poll_success", "collector"))

    def _open_files(self) -> int:
        return len(list(Path(f"/proc/{self.exporter.pid}/fd").iterdir()))


def _require(condition: bool, fault: str) -> None:
    """Not an assertion, which a wait would swallow and try again."""
    if not condition:
        raise RuntimeError(fault)


def clients(exporter: Exporter) -> list[str]:
    """Every other process of the exporter's account, whoever its parent now is."""
    listed = run("pgrep", "--list-full", "--uid", exporter.user, check=False).stdout.splitlines()
    return [line for line in listed if int(line.split()[0]) != exporter.pid]


@contextmanager
def watched(conf: Settings | None = None, flags: Sequence[str] = ()) -> Iterator[Watch]:
    """A cluster whose clients give up quickly, and a watched exporter."""
    with Cluster(conf={"MessageTimeout": 4, **(conf or {})}) as cluster:
        cluster.wait_for_state(cluster.submit("--cpus-per-task=8"), "RUNNING")
        cluster.submit("--exclusive", "--array=1-10", user="lab2")
        cluster.submit("--hold", "--array=1-2", user="lab3")
        cluster.wait_for_reasons()
        with Exporter(cluster, *flags) as exporter:
            yield Watch(cluster, exporter)
