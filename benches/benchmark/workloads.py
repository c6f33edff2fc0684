"""Clusters with big queues, many nodes or long histories."""

import itertools
import pwd
import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from harness import (
    CHECKOUT,
    EXPORTER_USER,
    Cluster,
    Metrics,
    fill_accounting,
    free_port,
    on_host,
    run,
    scratch_dir,
    wait_until,
)
from harness.cluster import USERS
from harness.configuration import DEFAULT_NODE, Settings
from harness.exporter import BINARY
from harness.process import ensure_user

from .meter import Failure

FILL_TIMEOUT = 1800
SUBMITTERS = 3
FIRST_UID = 30_000
ACCOUNTS = ("physics",) * 5 + ("biology",) * 2
WAITS = ("held", "tomorrow", "depends", *["ready"] * 7)
SCHEDULING = "defer,batch_sched_delay=600,sched_interval=5,bf_interval=-1"
"""Without `defer`, each submission walks the whole queue. Backfill would only add noise, since nothing can start."""


@dataclass(frozen=True)
class Workload:
    cluster: Cluster
    pending: int = 0
    """How many jobs wait, each array task counted as one."""
    first_state: Path = field(default_factory=lambda: scratch_dir(EXPORTER_USER))
    """The exporter's state from before the workload's jobs finished, or else an empty folder."""
    state: Path = field(default_factory=lambda: scratch_dir(EXPORTER_USER))
    """Its state after the last command that kept any."""

    def check(self, metrics: Metrics) -> None:
        """A quick wrong answer is no result."""
        if (counted := metrics.total("slurm_pending_jobs")) != self.pending:
            raise Failure(f"{counted:.0f} pending jobs were counted, of {self.pending}")


Builder = Callable[[int], AbstractContextManager[Workload]]
"""Builds a workload of a given size."""


@cache
def _flood() -> Path:
    program = scratch_dir() / "flood"
    run(*on_host("cc", "-O2", "-Wall", "-Wextra", "-Werror", "-o", program, CHECKOUT / "benches/flood.c", "-lslurm"))
    return program


def _cluster(lines: Sequence[str] = ()) -> Cluster:
    conf: Settings = {"SchedulerParameters": SCHEDULING, "SlurmctldDebug": "error"}
    return Cluster(conf=conf, lines=lines, database_buffer_mib=1024)


def _queue(
    cluster: Cluster,
    tasks: Sequence[int],
    users: Sequence[str] = USERS,
    partitions: Sequence[str] = ("cpu", "gpu", "short", "cpu"),
) -> int:
    """Submits a job for each of `tasks`, which is the size of an array or 0, and returns how many then wait.

    Each asks for the whole node, of which one running job holds a part.
    """
    cluster.wait_for_state(cluster.submit(name="blocker"), "RUNNING")
    owners = [f"{account.pw_uid} {account.pw_gid}" for account in map(ensure_user, users)]
    columns = map(itertools.cycle, (owners, ACCOUNTS, partitions, WAITS))
    lines = [
        f"{owner} {account} {partition} {DEFAULT_NODE.cpus} {size} {wait}\n"
        for size, (owner, account, partition, wait) in zip(tasks, zip(*columns, strict=True), strict=False)
    ]
    rounds = ["".join(lines[start : start + len(WAITS)]) for start in range(0, len(lines), len(WAITS))]
    command = on_host(_flood())

    def submit(first: int) -> None:
        run(*command, env=cluster.env, stdin="".join(rounds[first::SUBMITTERS]), timeout=FILL_TIMEOUT)

    with ThreadPoolExecutor(SUBMITTERS) as submitters:
        list(submitters.map(submit, range(SUBMITTERS)))
    cycles = _scheduler_cycles(cluster)
    wait_until(lambda: _scheduler_cycles(cluster) > cycles, "the scheduler to see the queue")
    return sum(size or 1 for size in tasks)


def _scheduler_cycles(cluster: Cluster) -> int:
    return int(re.findall(r"Total cycles:\s+(\d+)", cluster.run("sdiag"))[0])


def wait_until_recorded(cluster: Cluster) -> None:
    """Waits until the database has every job in the queue. slurmctld sends it 1,000 every five seconds."""
    records = len(cluster.squeue("%A"))
    unfinished = f"SELECT COUNT(*) FROM {cluster.name}_job_table WHERE time_end = 0"
    wait_until(lambda: int(cluster.sql(unfinished)) >= records, "slurmdbd to record the queue", FILL_TIMEOUT)


@contextmanager
def queue(tasks: Sequence[int]) -> Iterator[Workload]:
    with _cluster() as cluster:
        yield Workload(cluster, _queue(cluster, tasks))


@contextmanager
def many_nodes(count: int) -> Iterator[Workload]:
    """They are down, so that they need no slurmd, and each is in two partitions."""
    names = f"c[00001-{count:05}]"
    addresses = f"NodeAddr=127.1.[1-{count // 200}].[1-200] Port={free_port()}"
    nodes = f"NodeName={names} {addresses} CPUs=128 RealMemory=512000 State=DOWN Reason=repair"
    with _cluster([nodes, *(f"PartitionName={name} Nodes={names}" for name in ("wide", "scavenge"))]) as cluster:
        yield Workload(cluster)


@contextmanager
def many_partitions(count: int) -> Iterator[Workload]:
    """Fifty jobs for each partition, each naming twenty partitions in an order of its own."""
    names = [f"p{number:03}" for number in range(count)]
    chance = random.Random(0)
    lists = [",".join(chance.sample(names, 20)) for _ in range(50 * count)]
    with _cluster([f"PartitionName={name} Nodes={DEFAULT_NODE.name}" for name in names]) as cluster:
        yield Workload(cluster, _queue(cluster, [0] * len(lists), partitions=lists))


def _add_users(cluster: Cluster, count: int) -> list[str]:
    """Writes them where useradd and sacctmgr would, since those take minutes for thousands."""
    names = [f"user{number}" for number in range(count)]
    known = {account.pw_name for account in pwd.getpwall()}
    with Path("/etc/passwd").open("a") as accounts:
        for uid, name in enumerate(names, FIRST_UID):
            if name not in known:
                accounts.write(f"{name}:x:{uid}:100::/:/bin/sh\n")

    table, numbers = f"{cluster.name}_assoc_table", f"seq_0_to_{count - 1}"
    statements = [
        "SET sql_mode = ''",
        f"INSERT INTO user_table (creation_time, name) SELECT UNIX_TIMESTAMP(), CONCAT('user', seq) FROM {numbers}",
    ]
    # Associations are a nested set, in which a parent's lft and rgt enclose its children's.
    for account in sorted(set(ACCOUNTS)):
        statements += [
            f"SELECT lft INTO @parent FROM {table} WHERE acct = '{account}' AND user = ''",
            *(f"UPDATE {table} SET {end} = {end} + {2 * count} WHERE {end} > @parent" for end in ("lft", "rgt")),
            f"INSERT INTO {table} (creation_time, user, acct, is_def, lft, rgt)"
            f" SELECT UNIX_TIMESTAMP(), CONCAT('user', seq), '{account}', {account == ACCOUNTS[0]},"
            f" @parent + 2 * seq + 1, @parent + 2 * seq + 2 FROM {numbers}",
        ]
    cluster.slurmctld.stop()
    cluster.sql(";".join(statements))
    cluster.slurmdbd.restart()
    cluster.slurmctld.start()
    return names


@contextmanager
def many_users(count: int) -> Iterator[Workload]:
    """Each has two pending jobs, and two that finished after the exporter first ran."""
    with _cluster() as cluster:
        owners = [name for name in _add_users(cluster, count) for _ in range(2)]
        workload = Workload(cluster, _queue(cluster, [0] * len(owners), users=owners))
        cluster.run(BINARY, "once", "--state.dir", workload.first_state, user=EXPORTER_USER)
        time.sleep(2)  # Accounting counts in whole seconds.
        fill_accounting(cluster, len(owners), hours=0, ended_ago=1)
        number = f"id_job DIV 2 % {count}"
        cluster.sql(
            f"SELECT id_assoc INTO @first FROM {cluster.name}_assoc_table WHERE user = 'user0' AND acct = 'physics';"
            f"UPDATE {cluster.name}_job_table SET id_assoc = @first + {number}, id_user = {FIRST_UID} + {number}"
            " WHERE job_name = 'filled'"
        )
        yield workload


@contextmanager
def many_steps(count: int) -> Iterator[Workload]:
    with _cluster() as cluster:
        fill_accounting(cluster, 1, hours=0)
        table = f"{cluster.name}_step_table"
        same = ", ".join(name for name in re.findall(r"^\w+", cluster.sql(f"DESC {table}"), re.M) if name != "id_step")
        cluster.sql(
            f"INSERT INTO {table} (id_step, {same}) SELECT seq, {same} FROM {table} JOIN seq_2_to_{count - 2}"
            " WHERE id_step = 1"
        )
        yield Workload(cluster)


@contextmanager
def finished_jobs(count: int) -> Iterator[Workload]:
    with _cluster() as cluster:
        fill_accounting(cluster, count, hours=20)
        yield Workload(cluster)
