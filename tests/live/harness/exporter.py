"""The binary under test, run as an unprivileged user unless told otherwise."""

import re
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from .cluster import Cluster
from .metrics import Metrics
from .process import Environment, Finished, Service, Word, free_port, run, scratch_dir
from .waiting import PATIENCE, eventually
from .web import Response, answers, fetch

T = TypeVar("T")

BINARY = "/usr/local/bin/slurm-exporter"
EXPORTER_USER = "monitor"
"""An account that Slurm knows nothing of."""

COLLECTORS = (
    *("config", "scheduler", "queue", "nodes", "partitions"),
    *("fairshare", "licenses", "reservations", "accounting"),
)


def only(*collectors: str) -> list[str]:
    """The flags that turn every other collector off."""
    return [f"--no-collector.{name}" for name in COLLECTORS if name not in collectors]


def _environment(cluster: Cluster | None, env: Environment | None) -> Environment:
    return {**(cluster.env if cluster else {}), **(env or {})}


def run_exporter(
    cluster: Cluster | None,
    *arguments: Word,
    user: str = EXPORTER_USER,
    env: Environment | None = None,
    check: bool = True,
) -> Finished:
    """Runs any subcommand to its end."""
    return run(BINARY, *arguments, user=user, env=_environment(cluster, env), check=check)


def once(
    cluster: Cluster | None,
    *flags: Word,
    user: str = EXPORTER_USER,
    env: Environment | None = None,
    check: bool = True,
) -> Metrics:
    """The metrics of `slurm-exporter once`. With `check`, every collector must succeed."""
    return Metrics(run_exporter(cluster, "once", *flags, user=user, env=env, check=check).stdout)


class Exporter(Service):
    """The serving exporter. Its address and state folder stay the same across restarts.

    Every collector polls at `interval`, by default the shortest allowed; None keeps the exporter's
    own defaults. These settings go in the environment, so `flags` override them. `start` waits for
    /-/ready, or with `wait_ready=False` (as for TLS or a password) only until it listens.
    """

    def __init__(
        self,
        cluster: Cluster | None,
        *flags: Word,
        user: str = EXPORTER_USER,
        env: Environment | None = None,
        interval: str | None = "10s",
        wait_ready: bool = True,
    ) -> None:
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.state_dir = scratch_dir(user, "state")
        self._wait_ready = wait_ready
        settings = {"WEB_LISTEN_ADDRESS": self.address, "STATE_DIR": str(self.state_dir)}
        if interval:
            settings |= {f"COLLECTOR_{name.upper()}_INTERVAL": interval for name in COLLECTORS}
        variables = {f"SLURM_EXPORTER_{name}": value for name, value in settings.items()}
        super().__init__("exporter", BINARY, *flags, user=user, env={**variables, **_environment(cluster, env)})

    def _is_up(self) -> bool:
        if self._wait_ready:
            return answers(f"{self.url}/-/ready")
        return bool(re.search("listening on", self.log))

    def get(self, path: str, headers: Mapping[str, str] | None = None, method: str = "GET") -> Response:
        self._require_running()
        return fetch(self.url + path, headers, method)

    def metrics(self) -> Metrics:
        """One scrape."""
        response = self.get("/metrics")
        assert response.status == 200, response
        return Metrics(response.text)

    def eventually(self, check: Callable[[Metrics], T], timeout: float = PATIENCE) -> T:
        """Scrapes until `check` raises no AssertionError, and returns its result."""
        return eventually(lambda: check(self.metrics()), timeout)

    def wait_for(self, condition: Callable[[Metrics], object], what: str, timeout: float = PATIENCE) -> Metrics:
        """Scrapes until the condition holds, and returns that scrape."""

        def check(metrics: Metrics) -> Metrics:
            assert condition(metrics), f"waited in vain for {what}"
            return metrics

        return self.eventually(check, timeout)

    def fresh(self, *collectors: str) -> Metrics:
        """The first scrape in which each collector has succeeded in a poll that began after this call."""
        now = time.time()

        def polled(metrics: Metrics, collector: str) -> bool:
            ended = metrics.get("slurm_exporter_poll_last_success_timestamp_seconds", collector=collector) or 0
            took = metrics.get("slurm_exporter_poll_duration_seconds", collector=collector) or 0
            return ended - took > now

        return self.wait_for(lambda metrics: all(polled(metrics, name) for name in collectors), f"fresh {collectors}")
