"""Exporters that serve, and a client that times requests as Prometheus makes them."""

import gzip
import socket
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from harness import EXPORTER_USER, Cluster, Metrics, free_port, scratch_dir
from harness.exporter import BINARY
from harness.process import Word

from .meter import Cost, Failure, Metered

REQUESTS = 200
"""How many requests a median is taken of."""


@dataclass(frozen=True)
class Answer:
    status: int
    seconds: float
    body: bytes
    is_compressed: bool

    @property
    def text(self) -> str:
        return (gzip.decompress(self.body) if self.is_compressed else self.body).decode()


def request(connection: HTTPConnection, path: str = "/metrics", headers: Mapping[str, str] | None = None) -> Answer:
    """Times one request, from its first byte to the last of the answer."""
    started = time.perf_counter()
    connection.request("GET", path, headers={"Accept-Encoding": "gzip", **(headers or {})})
    response = connection.getresponse()
    body = response.read()
    took = time.perf_counter() - started
    return Answer(response.status, took, body, response.getheader("Content-Encoding") == "gzip")


def time_of(answer: Answer) -> float:
    if answer.status != 200:
        raise Failure(f"HTTP {answer.status}: {answer.text[:200]}")
    return answer.seconds


def count_series(text: str) -> int:
    return sum(not line.startswith("#") for line in text.splitlines() if line)


class Server(Metered):
    """Any exporter."""

    def __init__(self, cluster: Cluster, port: int, *command: Word) -> None:
        super().__init__(cluster, *command)
        self.port = port

    def listens(self) -> bool:
        self._require_running()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def idle_share(self, seconds: float) -> float:
        """The share of a core that it uses while nothing is asked of it."""
        time.sleep(0.2)  # Lets it finish what it was last asked.
        cpu = self.cpu()
        time.sleep(seconds)
        return (self.cpu() - cpu) / seconds

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=600))

    def get(self, path: str = "/metrics") -> Answer:
        with self.connect() as connection:
            return request(connection, path)


class Ours(Server):
    """slurm-exporter."""

    def __init__(self, cluster: Cluster, *flags: Word, state: Path | None = None) -> None:
        port = free_port()
        state = state or scratch_dir(EXPORTER_USER)
        super().__init__(cluster, port, BINARY, f"--web.listen-address=127.0.0.1:{port}", "--state.dir", state, *flags)

    def cost_until_ready(self) -> Cost:
        """From its start to the end of every collector's first poll."""
        # Asking would cost the exporter more than starting does, so it is asked only while it rests.
        last_cpu, last_asked = 0.0, 0.0

        def is_ready() -> bool:
            nonlocal last_cpu, last_asked
            last_cpu, before = self.cpu(), last_cpu
            if last_cpu != before or time.monotonic() - last_asked < 0.02:
                return False
            last_asked = time.monotonic()
            return self.listens() and self.get("/-/ready").status == 200

        cost = self.cost_until(is_ready)
        self.metrics()
        return cost

    def metrics(self) -> Metrics:
        """A scrape. No poll may have failed."""
        metrics = Metrics(self.get().text)
        if failed := metrics.by("slurm_exporter_poll_failures_total", "collector"):
            raise Failure(f"{', '.join(failed)} failed:\n{self.log[-2000:]}")
        return metrics

    def request_time(self, path: str) -> float:
        """The median on one connection."""
        with self.connect() as connection:
            return median(time_of(request(connection, path)) for _ in range(REQUESTS))
