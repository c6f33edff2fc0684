"""Real Slurm, Prometheus and Alertmanager for tests and benchmarks. Runs inside `bin/sandbox`."""

from .cluster import Cluster
from .configuration import RELEASE, Node
from .exporter import EXPORTER_USER, Exporter, once, only, run_exporter
from .history import fill_accounting
from .metrics import Metrics
from .monitoring import Alertmanager, Prometheus
from .process import CHECKOUT, Service, free_port, on_host, run, scratch_dir
from .scenario import SCENARIO_PENDING, SCENARIO_RUNNING, load_scenario, run_measured_jobs
from .waiting import eventually, wait_until
from .web import Response, fetch

__all__ = [
    "CHECKOUT",
    "EXPORTER_USER",
    "RELEASE",
    "SCENARIO_PENDING",
    "SCENARIO_RUNNING",
    "Alertmanager",
    "Cluster",
    "Exporter",
    "Metrics",
    "Node",
    "Prometheus",
    "Response",
    "Service",
    "eventually",
    "fetch",
    "fill_accounting",
    "free_port",
    "load_scenario",
    "on_host",
    "once",
    "only",
    "run",
    "run_exporter",
    "run_measured_jobs",
    "scratch_dir",
    "wait_until",
]
