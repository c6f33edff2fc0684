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

RIGHT_TOTALS: list[tuple[str, dict[str, str], int]] = [
    ("slurm_pending_jobs", {}, 12),
    ("slurm_pending_jobs", {"class": "held"}, 2),
    ("slurm_user_pending_jobs", {}, 12),
    ("slurm_partition_pending_jobs", {}, 12),
    ("slurm_active_jobs", {"partition": "cpu"}, 1),
    ("slurm_active_cpus", {"partition": "cpu"}, 8),
    ("slurm_cluster_nodes", {}, 1),
    ("slurm_cluster_cpus", {}, 64),
    ("slurm_partition_up", {}, 4),
    ("slurm_license_tokens", {}, 2),
]
"""Each is either absent or exactly this."""

MEMORY_SLACK = 8 * 2**20


class Watch:
    """Scrapes an exporter, and fails at once on a crash, a wrong number or a pile of clients."""

    def __init__(self, cluster: Cluster, exporter: Exporter, spare_jobs: Sequence[int]) -> None:
        self.cluster = cluster
        self.exporter = exporter
        self._spare_jobs = list(spare_jobs)
        self._ended = 0
        self._counted = 0.0
        first = self.until(lambda metrics: all(map(metrics.succeeded, COLLECTORS)), "every collector to succeed")
        self._memory = first.total("process_resident_memory_bytes")
        self._files = self._open_files()

    def end_a_job(self) -> None:
        """Ends a running job that none of the right totals includes. Accounting must count it once."""
        job = self._spare_jobs.pop()
        self._ended += 1
        self.cluster.run("scancel", job)
        self.cluster.wait_for_state(job, "CANCELLED")

    def scrape(self) -> Metrics:
        metrics = self.exporter.metrics()
        for name, labels, right in RIGHT_TOTALS:
            value = metrics.get(name, **labels)
            _require(value in (None, right), f"{name} {labels} is {value}, not {right}")
        counted = metrics.get("slurm_finished_jobs_total") or 0
        _require(
            self._counted <= counted <= self._ended,
            f"finished jobs went from {self._counted} to {counted}, and {self._ended} have ended",
        )
        self._counted = counted
        _require(len(self.exporter.children()) <= len(COLLECTORS), "clients pile up")
        return metrics

    def until(self, condition: Callable[[Metrics], object], what: str) -> Metrics:
        return wait_until(lambda: metrics if condition(metrics := self.scrape()) else None, what, timeout=300)

    def until_failed(self, *collectors: str) -> Metrics:
        return self.until(lambda metrics: not any(map(metrics.succeeded, collectors)), f"{collectors} to fail")

    def until_polled(self, *collectors: str) -> Metrics:
        """Waits for these collectors to succeed anew."""
        now = time.time()

        def polled(metrics: Metrics) -> bool:
            successes = metrics.by("slurm_exporter_poll_last_success_timestamp_seconds", "collector")
            return all(metrics.succeeded(name) and successes[name] > now for name in collectors)

        return self.until(polled, f"{collectors} to succeed")

    def until_expired(self) -> Metrics:
        """Waits until the last good values have gone, as they must rather than turn to zero."""
        gauges = ["slurm_controller_server_threads", *(name for name, _, _ in RIGHT_TOTALS)]
        return self.until(lambda metrics: not any(map(metrics.select, gauges)), "the gauges to go")

    def until_recovered(self) -> Metrics:
        """Waits for every number to come back unaided, and checks that nothing has leaked."""
        self.until_polled(*COLLECTORS)

        def whole(metrics: Metrics) -> bool:
            return self._counted == self._ended and all(metrics.select(name) for name, _, _ in RIGHT_TOTALS)

        metrics = self.until(whole, "every number to be back")
        assert metrics.total("process_resident_memory_bytes") < self._memory + MEMORY_SLACK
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

        assert statistics.median(seconds() for _ in range(21)) < 1
        assert self.exporter.get("/-/ready").status == 200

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
def watched(*flags: str, conf: Settings | None = None) -> Iterator[Watch]:
    """A cluster whose clients give up quickly, and a watched exporter."""
    with Cluster(conf={"MessageTimeout": 5, **(conf or {})}) as cluster:
        spare_jobs = [cluster.submit("--partition=gpu") for _ in range(2)]
        for job in [*spare_jobs, cluster.submit("--cpus-per-task=8")]:
            cluster.wait_for_state(job, "RUNNING")
        cluster.submit("--exclusive", "--array=1-10", user="lab2")
        cluster.submit("--hold", "--array=1-2", user="lab3")
        cluster.wait_for_reasons()
        with Exporter(cluster, "--collector.accounting.settle=0s", *flags) as exporter:
            yield Watch(cluster, exporter, spare_jobs)
