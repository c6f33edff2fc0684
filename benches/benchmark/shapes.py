"""Each command on inputs of an awkward shape, at full size and at a tenth of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from . import workloads
from .commands import AT_ONCE, COMMANDS
from .meter import Cost, cost_of, repeat
from .servers import Ours, count_series
from .tables import MIB, count, figure, heading, mebibytes, row, seconds, verdict
from .workloads import Builder, Workload

MAX_GROWTH = 12
"""About ten times the cost for ten times the input."""
MAX_SERIES = 30_000
MAX_TIMES_SACCT = 1.5

WITH_STEPS = "Plain `sacct` with steps"
WITHOUT_STEPS = "Plain `sacct -X`"


def _sacct(*options: str) -> Callable[[Workload], Cost]:
    command = ["env", "TZ=UTC0", "sacct", "--allusers", "--parsable2", "--noheader", "--starttime=now-1days", *options]
    return lambda workload: cost_of(workload.cluster, *command)


JOB_COLUMNS = "JobIDRaw,User,Account,Partition,State,Submit,Eligible,Start,End,AllocTRES"
PLAIN_SACCT = {
    WITH_STEPS: _sacct(f"--format={JOB_COLUMNS},Timelimit,TotalCPU,MaxRSS,TRESUsageInTot"),
    WITHOUT_STEPS: _sacct("--allocations", f"--format={JOB_COLUMNS}"),
}


@dataclass(frozen=True)
class Limit:
    """What a command is held to: the time of a plain sacct, and a peak for any one process."""

    sacct: str
    peak_mib: int


@dataclass(frozen=True)
class Shape:
    title: str
    build: Builder
    size: int
    has_history: bool = False
    limits: Mapping[str, Limit] = field(default_factory=dict)


SHAPES = {
    "big-arrays": Shape("100 arrays of 10,000 tasks", lambda arrays: workloads.queue([10_000] * arrays), 100),
    "small-arrays": Shape("5,000 arrays of 10 tasks", lambda arrays: workloads.queue([10] * arrays), 5000),
    "users": Shape("5,000 users, each with two pending and two finished jobs", workloads.many_users, 5000),
    "partitions": Shape("200 partitions, and 10,000 jobs that name 20 each", workloads.many_partitions, 200),
    "steps": Shape("One job with 100,000 steps", workloads.many_steps, 100_000, has_history=True),
    "accounting": Shape(
        "100,000 finished jobs with 300,000 steps",
        workloads.finished_jobs,
        100_000,
        has_history=True,
        limits={
            "`once`": Limit(WITH_STEPS, 100),
            "`report`": Limit(WITH_STEPS, 100),
            "`history`": Limit(WITHOUT_STEPS, 150),
        },
    ),
}


@dataclass(frozen=True)
class Result:
    costs: dict[str, Cost]
    requests: dict[str, float]
    series: int
    state_bytes: int


def _measure(shape: Shape, size: int, runs: int) -> Result:
    with shape.build(size) as workload:
        workloads.wait_until_recorded(workload.cluster)
        commands = (PLAIN_SACCT if shape.has_history else {}) | COMMANDS
        costs = {name: repeat(partial(command, workload), runs) for name, command in commands.items()}
        with Ours(workload.cluster, AT_ONCE, state=workload.state) as exporter:
            exporter.cost_until_ready()
            metrics = exporter.metrics()
            requests = {"Status page": exporter.request_time("/"), "Scrape": exporter.request_time("/metrics")}
        workload.check(metrics)
        state_bytes = sum(file.stat().st_size for file in workload.state.iterdir())
        return Result(costs, requests, count_series(metrics.text), state_bytes)


def _linear(growth: float) -> str:
    return figure(growth, 2) + ("" if growth <= MAX_GROWTH else ": **worse than linear**")


def _targets(limit: Limit, cost: Cost, costs: Mapping[str, Cost]) -> str:
    times = cost.wall / costs[limit.sacct].wall
    quick = verdict(f"{figure(times, 2)} times `sacct`, at most {MAX_TIMES_SACCT}", times <= MAX_TIMES_SACCT)
    return f"{quick}; {verdict(f'{limit.peak_mib} MiB', cost.peak <= limit.peak_mib * MIB)}"


def measure(name: str, runs: int) -> None:
    shape = SHAPES[name]
    tenth, full = (_measure(shape, size, runs) for size in (shape.size // 10, shape.size))
    columns = ["Time at a tenth", "Time", "Growth", "CPU", "Growth", "Own peak", "Largest client", "Target"]
    heading(shape.title, "Call", *columns)
    for call, cost in full.costs.items():
        small = tenth.costs[call]
        row(
            call,
            *(seconds(small.wall), seconds(cost.wall), _linear(cost.wall / small.wall)),
            *(seconds(cost.cpu), _linear(cost.cpu / small.cpu)),
            *(["", mebibytes(cost.peak)] if call in PLAIN_SACCT else map(mebibytes, (cost.own_peak, cost.client_peak))),
            _targets(shape.limits[call], cost, full.costs) if call in shape.limits else "",
        )
    for call, took in full.requests.items():
        row(call, seconds(tenth.requests[call]), seconds(took), _linear(took / tenth.requests[call]), *[""] * 5)
    series = verdict(f"under {count(MAX_SERIES)}", full.series < MAX_SERIES)
    print(f"\nState: {count(full.state_bytes)} bytes. Series: {count(full.series)} ({series}).")
