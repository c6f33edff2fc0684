"""The RPCs that slurmctld has served, by its own count."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from harness import Cluster

ROW = re.compile(r"^\t(REQUEST_\w+)\s*\(\s*\d+\) count:(\d+)\s+ave_time:\d+\s+total_time:(\d+)", re.MULTILINE)
JOB_TABLE = "REQUEST_JOB_INFO"
SDIAG = "REQUEST_STATS_INFO"


@dataclass(frozen=True)
class Load:
    """Counts and seconds, by type of RPC."""

    counts: Mapping[str, float]
    times: Mapping[str, float]

    @classmethod
    def so_far(cls, cluster: Cluster) -> Self:
        rows = ROW.findall(cluster.run("sdiag"))
        return cls({name: int(count) for name, count, _ in rows}, {name: int(time) / 1e6 for name, _, time in rows})

    def since(self, cluster: Cluster) -> "Load":
        """What has been served since this was read, less the sdiag that read it."""
        now = self.so_far(cluster)
        counts = {name: count - self.counts.get(name, 0) for name, count in now.counts.items()}
        times = {name: time - self.times.get(name, 0) for name, time in now.times.items()}
        return Load(counts, times).scaled({SDIAG: 1 - 1 / counts[SDIAG]}, 1)

    def scaled(self, factors: Mapping[str, float], otherwise: float) -> "Load":
        def scale(values: Mapping[str, float]) -> dict[str, float]:
            return {name: value * factors.get(name, otherwise) for name, value in values.items()}

        return Load(scale(self.counts), scale(self.times))

    @property
    def rpcs(self) -> float:
        return sum(self.counts.values())

    @property
    def seconds(self) -> float:
        return sum(self.times.values())
