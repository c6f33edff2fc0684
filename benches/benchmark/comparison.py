"""slurm-exporter beside other exporters, and against its targets."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from . import others, ours, workloads
from .figures import Figures
from .meter import Cost, cost_of, repeat
from .plan import Plan
from .tables import MIB, count, figure, heading, mebibytes, percent, row, seconds, verdict
from .workloads import Workload

FLOOR = ("squeue", "--all", "--noheader", "--states=all", "--name=no-such-job")
"""Receives the whole job table and prints none of it: the filter is the client's."""


@dataclass(frozen=True)
class Comparison:
    """A workload, and how many times less than the best other exporter ours is to need on it."""

    title: str
    build: Callable[[], AbstractContextManager[Workload]]
    cpu: int
    scrape: int | None = None
    memory: int | None = None
    controller: int | None = None


MEDIUM = [0] * 10_000 + [100] * 100
COMPARISONS = {
    "medium": Comparison(
        "Medium: 20,000 pending jobs in 10,100 records",
        lambda: workloads.queue(MEDIUM),
        cpu=2,
        scrape=100,
        controller=5,
    ),
    "large": Comparison(
        "Large: 1,010,000 pending jobs in 101,000 records",
        lambda: workloads.queue(MEDIUM + [0] * 90_000 + [1000] * 900),
        cpu=3,
        scrape=1000,
        memory=10,
        controller=5,
    ),
    "wide": Comparison("Wide: 10,000 nodes and no jobs", lambda: workloads.many_nodes(10_000), cpu=20, controller=5),
}


def _print(goals: Comparison, serving: ours.Serving, rivals: Sequence[Figures], floor: Cost) -> None:
    own = serving.figures
    blanks = [""] * (len(rivals) + 1)

    def compare(
        title: str,
        value: Callable[[Figures], float],
        show: Callable[[float], str],
        times_less: int | None = None,
        *targets: str,
    ) -> None:
        ratio = min(map(value, rivals)) / value(own) if rivals and value(own) else None
        if times_less and ratio is not None:
            targets = (verdict(f"{times_less:,} times less", ratio >= times_less), *targets)
        cells = [show(value(figures)) for figures in (own, *rivals)]
        row(title, *cells, "" if ratio is None else figure(ratio), "; ".join(targets))

    names = [figures.name + (" (failed)" if figures.trouble else "") for figures in (own, *rivals)]
    heading(goals.title, "Measure", *names, "Best other ÷ ours", "Target")
    compare("CPU for a refresh, clients included", lambda it: it.refresh.cpu, seconds, goals.cpu)
    row("CPU of `squeue` printing nothing", seconds(floor.cpu), *blanks, "")
    compare("CPU per hour", lambda it: it.hour.cpu, seconds)
    small_enough = [verdict("25 MiB", own.own_peak <= 25 * MIB)] if goals.memory else []
    compare("Own peak memory", lambda it: it.own_peak, mebibytes, goals.memory, *small_enough)
    compare("Scrape, median", lambda it: it.scrape, seconds, goals.scrape)
    p99 = serving.p99_during_refresh
    row("Scrape during a refresh, p99", seconds(p99), *blanks, verdict("under 5 ms", p99 < 0.005))
    compare("RPCs for a refresh", lambda it: it.refresh.rpcs, count)
    one_table = verdict("one", own.refresh.job_tables == 1)
    compare("Job-table RPCs for a refresh", lambda it: it.refresh.job_tables, count, None, one_table)
    compare("Controller time for a refresh", lambda it: it.refresh.controller, seconds)
    compare("RPCs per hour", lambda it: it.hour.rpcs, count)
    compare("Controller time per hour", lambda it: it.hour.controller, seconds, goals.controller)
    idle = [percent(figures.idle) for figures in (own, *rivals)]
    row("Idle, of one core", *idle, "", verdict("under 0.1%", own.idle < 0.001))
    row("Series", *(count(figures.series) for figures in (own, *rivals)), "", "")
    if failures := [f"- {rival.name} failed in {rival.trouble}." for rival in rivals if rival.trouble]:
        print("", *failures, sep="\n")


def compare(name: str, plan: Plan) -> None:
    goals = COMPARISONS[name]
    with goals.build() as workload:
        floor = repeat(lambda: cost_of(workload.cluster, *FLOOR), plan.runs)
        serving = ours.measure(workload, plan.runs)
        rivals = [others.measure(workload.cluster, other, plan.runs) for other in plan.others]
    _print(goals, serving, rivals, floor)
