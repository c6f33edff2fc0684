"""Measures slurm-exporter while it serves."""

import math
import time
from dataclasses import dataclass
from statistics import median, quantiles

from harness import Metrics

from .controller import SDIAG, Load
from .figures import HOUR, PROMETHEUS_SERVERS, SCRAPE_INTERVAL, Figures, Work
from .meter import Failure, cost_of
from .servers import REQUESTS, Ours, count_series, request, time_of
from .workloads import Workload

IDLE_SECONDS = 5
SHORTEST_INTERVAL = 10
ENCODING = 0.05
"""Seconds allowed for publishing after a poll has ended."""

CONFIG_RPC = "REQUEST_BUILD_INFO"
ASKED_BY = {
    SDIAG: "scheduler",
    "REQUEST_NODE_INFO": "nodes",
    "REQUEST_SHARE_INFO": "fairshare",
    "REQUEST_LICENSE_INFO": "licenses",
    "REQUEST_RESERVATION_INFO": "reservations",
}
"""Any other RPC is taken to be as frequent as the queue's."""


@dataclass(frozen=True)
class Serving:
    figures: Figures
    p99_during_refresh: float


def _by_collector(metrics: Metrics, name: str) -> dict[str, float]:
    """Leaves out config, which is hourly and so no part of a refresh."""
    values = metrics.by(f"slurm_exporter_{name}", "collector")
    return {collector: value for collector, value in values.items() if collector != "config"}


def _wait_for_refresh(exporter: Ours, before: Metrics) -> Metrics:
    """The first scrape after each collector has polled again."""
    polls = _by_collector(before, "polls_total")

    def refreshed() -> Metrics | None:
        metrics = exporter.metrics()
        now = _by_collector(metrics, "polls_total")
        if any(now[name] > polls[name] + 1 for name in polls):
            raise Failure("the collectors fell out of step, as they do on a busy machine")
        return metrics if all(now[name] > polls[name] for name in polls) else None

    return exporter.wait_until(refreshed, "a refresh")


def _sleep_through_refresh(exporter: Ours) -> None:
    """Watches its CPU time rise and come to rest, since scraping it would add to that time."""
    last = start = exporter.cpu()

    def has_rested() -> bool:
        nonlocal last
        time.sleep(0.3)
        last, previous = exporter.cpu(), last
        return last - start > 0.005 and last - previous < 0.001

    exporter.wait_until(has_rested, "a refresh")


def _p99_during_refresh(exporter: Ours, before: Metrics, interval: int) -> float:
    def span(metrics: Metrics) -> tuple[float, float]:
        ends = _by_collector(metrics, "poll_last_success_timestamp_seconds")
        took = _by_collector(metrics, "poll_duration_seconds")
        return min(ends[name] - took.get(name, 0) for name in ends), max(ends.values()) + ENCODING

    first, last = span(before)
    time.sleep(max(0, first + interval - 0.5 - time.time()))
    scrapes = []
    with exporter.connect() as connection:
        while (now := time.time()) < last + interval + 1:
            scrapes.append((now, time_of(request(connection))))
            time.sleep(0.001)
    first, last = span(_wait_for_refresh(exporter, before))
    return quantiles([took for at, took in scrapes if first <= at <= last], n=100, method="inclusive")[-1]


def measure(workload: Workload, runs: int) -> Serving:
    cluster = workload.cluster
    before = Load.so_far(cluster)
    with Ours(cluster) as exporter:
        exporter.cost_until_ready()
        config = before.since(cluster).scaled({CONFIG_RPC: 1}, 0)
        idle = exporter.idle_share(IDLE_SECONDS)
        cpu = exporter.cpu()
        scrape = exporter.request_time("/metrics")
        scrape_cpu = (exporter.cpu() - cpu) / REQUESTS
        defaults = exporter.metrics()
    workload.check(defaults)
    per_hour = {name: HOUR / every for name, every in _by_collector(defaults, "poll_interval_seconds").items()}

    # A collector skips ticks if a poll takes over a quarter of its interval.
    slowest = max(_by_collector(defaults, "poll_duration_seconds").values())
    interval = max(SHORTEST_INTERVAL, math.ceil(6 * slowest))
    refreshes, hours = [], []
    sdiag_cpu = median(cost_of(cluster, "sdiag").cpu for _ in range(runs))
    with Ours(cluster, *(f"--collector.{name}.interval={interval}s" for name in per_hour)) as exporter:
        exporter.cost_until_ready()
        metrics = exporter.metrics()
        for _ in range(runs):
            before, cpu = Load.so_far(cluster), exporter.cpu()
            _sleep_through_refresh(exporter)
            metrics = _wait_for_refresh(exporter, metrics)
            cpu, load = exporter.cpu() - cpu, before.since(cluster)
            refreshes.append(Work.of(cpu, load))
            rates = {rpc: per_hour[collector] for rpc, collector in ASKED_BY.items()}
            hours.append(Work.of(cpu * per_hour["queue"], load.scaled(rates, per_hour["queue"])))
        p99 = _p99_during_refresh(exporter, metrics, interval)
        exporter.sample_memory()

    scrapes_cpu = scrape_cpu * PROMETHEUS_SERVERS * HOUR / SCRAPE_INTERVAL
    between_refreshes = sdiag_cpu * (per_hour["scheduler"] - per_hour["queue"]) + scrapes_cpu + idle * HOUR
    hour = Work.total(Work.typical(hours), Work.of(between_refreshes, config))
    series = count_series(defaults.text)
    return Serving(
        Figures("slurm-exporter", Work.typical(refreshes), hour, exporter.own_peak, scrape, idle, series), p99
    )
