"""The configuration files of a test cluster."""

import os
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .process import free_port

RELEASE = os.environ["LIVE_RELEASE"]
"""The Slurm release in this sandbox, such as "24.11". Releases compare as strings."""

Settings = Mapping[str, str | int | Path | None]
"""Keys of a Slurm configuration file. None removes a default."""

PARTITIONS = {
    "cpu": "Default=YES MaxTime=7-0",
    "gpu": "MaxTime=1-0",
    "short": "MaxTime=60",
    "secret": "Hidden=YES",
    "closed": "State=DOWN",
}


@dataclass(frozen=True)
class Node:
    """A node with a slurmd of its own, which really runs jobs."""

    name: str
    cpus: int = 64
    memory_mib: int = 256000
    gpus: Mapping[str, int] = field(default_factory=dict)
    """Count by model."""
    partitions: Sequence[str] = tuple(PARTITIONS)
    """Those that are not among the standard five are created."""
    extra: str = ""
    """More words for its NodeName line."""


DEFAULT_NODE = Node("n1", gpus={"a100": 2})


def _write(path: Path, settings: Settings, lines: Sequence[str] = (), mode: int = 0o644) -> None:
    pairs = [f"{key}={value}" for key, value in settings.items() if value is not None]
    path.write_text("".join(f"{line}\n" for line in [*pairs, *lines]))
    path.chmod(mode)


def _node_lines(nodes: Sequence[Node]) -> list[str]:
    lines = []
    members: dict[str, list[str]] = {partition: [] for partition in PARTITIONS}
    for number, node in enumerate(nodes, start=1):
        gres = ",".join(f"gpu:{model}:{count}" for model, count in node.gpus.items())
        lines.append(
            f"NodeName={node.name} NodeAddr=127.0.1.{number} Port={free_port()} CPUs={node.cpus} "
            f"RealMemory={node.memory_mib} {gres and f'Gres={gres}'} {node.extra}"
        )
        for partition in node.partitions:
            members.setdefault(partition, []).append(node.name)
    for partition, names in members.items():
        lines.append(f'PartitionName={partition} Nodes="{",".join(names)}" {PARTITIONS.get(partition, "")}')
    return lines


def _gres_lines(nodes: Sequence[Node]) -> list[str]:
    """Slurm wants a device file for each GPU, and any will do."""
    lines = []
    for node in nodes:
        first = 0
        for model, count in node.gpus.items():
            lines.append(f"NodeName={node.name} Name=gpu Type={model} File=/dev/tty[{first}-{first + count - 1}]")
            first += count
    return lines


class Configuration:
    """Writes one cluster's files into its folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.munge_socket = folder / "munge.socket"
        self.database_socket = folder / "mariadb.socket"
        self._dbd_port = free_port()
        self._database_port = free_port()
        self._authentication: Settings = {
            "SlurmUser": "root",
            "AuthType": "auth/munge",
            "AuthInfo": f"socket={self.munge_socket}",
        }

    def write_slurm(self, nodes: Sequence[Node], overrides: Settings, lines: Sequence[str], accounting: bool) -> None:
        folder = self.folder
        (folder / "state").mkdir()
        (folder / "spool").mkdir()
        storage: Settings = {
            "AccountingStorageType": "accounting_storage/slurmdbd",
            "AccountingStorageHost": "127.0.0.1",
            "AccountingStoragePort": self._dbd_port,
            "AccountingStoragePass": self.munge_socket,
            "AccountingStorageEnforce": "associations,limits,qos",
            "AccountingStorageTRES": "gres/gpu",
            "PriorityType": "priority/multifactor",
            "PriorityWeightAge": 1000,
            "PriorityWeightFairshare": 1000,
        }
        settings: Settings = {
            "ClusterName": "lab",
            "SlurmctldHost": f"{socket.gethostname()}(127.0.0.1)",
            "SlurmctldPort": free_port(),
            **self._authentication,
            "StateSaveLocation": folder / "state",
            "SlurmctldPidFile": folder / "slurmctld.pid",
            "SlurmdSpoolDir": folder / "spool/%n",
            "SlurmdPidFile": folder / "slurmd-%n.pid",
            "SlurmdLogFile": folder / "slurmd-%n.log",
            "SlurmdParameters": "config_overrides",
            "SlurmdTimeout": 0,
            "ReturnToService": 2,
            "MailProg": "/bin/true",
            "MpiDefault": "none",
            "ProctrackType": "proctrack/linuxproc",
            "TaskPlugin": "task/none",
            "JobAcctGatherType": "jobacct_gather/linux",
            "JobAcctGatherFrequency": "task=1",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_Core_Memory",
            "SchedulerParameters": "sched_interval=2,batch_sched_delay=0,bf_interval=5",
            "DefMemPerCPU": 100,
            "GresTypes": "gpu",
            "Licenses": "solver:2",
            "MaxJobCount": 2_000_000,
            "MaxArraySize": 100_001,
            **(storage if accounting else {}),
            **overrides,
        }
        _write(folder / "slurm.conf", settings, [*_node_lines(nodes), *lines])
        _write(folder / "gres.conf", {}, _gres_lines(nodes))
        if RELEASE > "22.05":
            _write(folder / "cgroup.conf", {"CgroupPlugin": "disabled"})

    def write_slurmdbd(self, overrides: Settings) -> None:
        settings: Settings = {
            **self._authentication,
            "DbdHost": "localhost",
            "DbdPort": self._dbd_port,
            "PidFile": self.folder / "slurmdbd.pid",
            "StorageType": "accounting_storage/mysql",
            "StorageHost": "127.0.0.1",
            "StoragePort": self._database_port,
            "StorageUser": "root",
            **overrides,
        }
        _write(self.folder / "slurmdbd.conf", settings, mode=0o600)

    def database_options(self, buffer_mib: int) -> list[str]:
        return [
            "--no-defaults",
            "--user=root",
            f"--datadir={self.folder}/database",
            f"--tmpdir={self.folder}",
            f"--socket={self.database_socket}",
            f"--port={self._database_port}",
            f"--innodb-buffer-pool-size={buffer_mib}M",
            "--innodb-log-file-size=16M",
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-use-native-aio=0",
            "--innodb-lock-wait-timeout=900",
            "--loose-innodb-snapshot-isolation=OFF",
        ]
