"""Measures an exporter that asks Slurm when it is scraped."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPException
from statistics import median

from harness import Cluster, on_host, run, scratch_dir

from .controller import Load
from .figures import HOUR, PROMETHEUS_SERVERS, SCRAPE_INTERVAL, Figures, Work
from .plan import Other
from .servers import Server, count_series

IDLE_SECONDS = 2
TROUBLE = re.compile(r"^(\w+_success(?:\{.*\})?) 0$|^(\w+_errors?(?:_total)?(?:\{.*\})?) [1-9]", re.MULTILINE)
"""How exporters say that a collector failed."""


@dataclass(frozen=True)
class Scrape:
    seconds: float
    series: int = 0
    trouble: str = ""


def _scrape(server: Server) -> Scrape:
    started = time.perf_counter()
    try:
        answer = server.get()
    except (OSError, HTTPException):
        return Scrape(time.perf_counter() - started, trouble="no answer")
    if answer.status != 200:
        return Scrape(answer.seconds, trouble=f"HTTP {answer.status}")
    signs = sorted({f"`{(success or errors).partition('{')[0]}`" for success, errors in TROUBLE.findall(answer.text)})
    return Scrape(answer.seconds, count_series(answer.text), ", ".join(signs))


def _one_interval(cluster: Cluster, server: Server) -> tuple[Work, list[Scrape]]:
    """An hour's work, multiplied out from one scrape by each Prometheus server, evenly apart."""

    def scrape_in_turn(turn: int) -> Scrape:
        time.sleep(turn * SCRAPE_INTERVAL / PROMETHEUS_SERVERS)
        return _scrape(server)

    before, cpu = Load.so_far(cluster), server.cpu()
    with ThreadPoolExecutor(PROMETHEUS_SERVERS) as prometheus:
        scrapes = list(prometheus.map(scrape_in_turn, range(PROMETHEUS_SERVERS)))
    intervals = HOUR / SCRAPE_INTERVAL
    return Work.of((server.cpu() - cpu) * intervals, before.since(cluster).scaled({}, intervals)), scrapes


def measure(cluster: Cluster, other: Other, runs: int) -> Figures:
    """Each refresh is the first scrape of a new process, which no cache can answer."""
    program = scratch_dir() / "other"
    run(*on_host("install", other.program, program))
    refreshes, scrapes, peaks = [], [], []
    for _ in range(runs):
        with Server(cluster, other.port, program, *other.arguments) as server:
            server.wait_until(server.listens, f"{other.name} to listen on port {other.port}")
            before, cpu = Load.so_far(cluster), server.cpu()
            scrapes.append(_scrape(server))
            refreshes.append(Work.of(server.cpu() - cpu, before.since(cluster)))
            server.sample_memory()
            peaks.append(server.own_peak)
    with Server(cluster, other.port, program, *other.arguments) as server:
        server.wait_until(server.listens, f"{other.name} to listen on port {other.port}")
        idle = server.idle_share(IDLE_SECONDS)
        hour, overlapping = _one_interval(cluster, server)
    troubles = [scrape.trouble for scrape in scrapes + overlapping if scrape.trouble]
    return Figures(
        other.name,
        Work.typical(refreshes),
        hour,
        max(peaks),
        median(scrape.seconds for scrape in scrapes),
        idle,
        max(scrape.series for scrape in scrapes),
        f"{len(troubles)} of {len(scrapes + overlapping)} scrapes ({troubles[0]})" if troubles else "",
    )
