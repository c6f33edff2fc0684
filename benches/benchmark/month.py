"""`history` on a million jobs over 30 days, against the plain sacct calls that list them day by day."""

import time
from pathlib import Path

from harness import Cluster, fill_accounting
from harness.exporter import BINARY

from .meter import cost_of
from .shapes import JOB_COLUMNS, MAX_TIMES_SACCT
from .tables import MIB, figure, heading, mebibytes, row, seconds, verdict

JOBS = 1_000_000
DAYS = 30
DAY = 86_400
MAX_PEAK_MIB = 150


def _peak(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def measure() -> None:
    with Cluster(database_buffer_mib=2048) as cluster:
        fill_accounting(cluster, JOBS, hours=DAYS * 24 - 1, with_steps=False)
        now = int(time.time())
        # It goes first, so that slurmdbd's peak is its doing and a cold database is its loss.
        history = cost_of(cluster, BINARY, "history", f"--since={DAYS}d")
        slurmdbd = _peak(cluster.slurmdbd.pid)
        sacct = ["env", "TZ=UTC0", "sacct", "-X", "--allusers", "--parsable2", f"--format={JOB_COLUMNS}"]
        days = [
            cost_of(cluster, *sacct, f"--starttime=uts{start}", f"--endtime=uts{start + DAY}")
            for start in range(now - DAYS * DAY, now, DAY)
        ]
    plain = sum(day.wall for day in days)
    times = history.wall / plain
    quick = verdict(f"{figure(times, 2)} times `sacct`, at most {MAX_TIMES_SACCT}", times <= MAX_TIMES_SACCT)
    lean = verdict(f"{MAX_PEAK_MIB} MiB", max(history.peak, slurmdbd) <= MAX_PEAK_MIB * MIB)
    heading("A million finished jobs over 30 days", "Call", "Time", "CPU", "Largest process", "slurmdbd", "Target")
    plain_cpu, plain_peak = sum(day.cpu for day in days), max(day.peak for day in days)
    row("Plain `sacct -X`, day by day", seconds(plain), seconds(plain_cpu), mebibytes(plain_peak), "", "")
    peaks = map(mebibytes, (history.peak, slurmdbd))
    row("`history`", seconds(history.wall), seconds(history.cpu), *peaks, f"{quick}; {lean}")
