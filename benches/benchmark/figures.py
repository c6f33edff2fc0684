"""What is measured of every exporter, ours or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from .controller import JOB_TABLE, Load

HOUR = 3600
SCRAPE_INTERVAL = 30
PROMETHEUS_SERVERS = 2


@dataclass(frozen=True)
class Work:
    """What an exporter and its clients spent, and what they asked of the controller."""

    cpu: float
    rpcs: float
    job_tables: float
    controller: float

    @staticmethod
    def of(cpu: float, load: Load) -> "Work":
        return Work(cpu, load.rpcs, load.counts.get(JOB_TABLE, 0), load.seconds)

    @staticmethod
    def typical(runs: Sequence["Work"]) -> "Work":
        return Work(**{name: median(vars(run)[name] for run in runs) for name in vars(runs[0])})

    @staticmethod
    def total(*parts: "Work") -> "Work":
        return Work(**{name: sum(vars(part)[name] for part in parts) for name in vars(parts[0])})


@dataclass(frozen=True)
class Figures:
    name: str
    refresh: Work
    hour: Work
    own_peak: int
    scrape: float
    idle: float
    """The share of a core."""
    series: int
    trouble: str = ""
    """What failed, if anything did."""
