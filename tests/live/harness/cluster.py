"""A real Slurm cluster on one host."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Self

from .configuration import DEFAULT_NODE, Configuration, Node, Settings
from .process import Environment, Service, Word, ensure_user, run, scratch_dir
from .waiting import wait_until

USERS = ("lab1", "lab2", "lab3")


class Daemon(Service):
    """A service of the cluster, which is up once `probe` says so."""

    def __init__(self, *command: Word, env: Environment, probe: Callable[[], object]) -> None:
        super().__init__(str(command[0]), *command, env=env)
        self._probe = probe

    def _is_up(self) -> bool:
        return bool(self._probe())


class Cluster:
    """munge, MariaDB, slurmdbd, slurmctld and a slurmd for each node. `with` starts and ends them.

    By default: node n1 (64 CPUs, 256000 MiB, two a100 GPUs) in partitions cpu, gpu, short, secret
    (hidden) and closed (down); users lab1 to lab3 in accounts physics (their default) and biology;
    QOS normal and onejob; licence solver:2.

    `conf` and `dbd_conf` set keys of slurm.conf and slurmdbd.conf. `lines` are appended to
    slurm.conf, for more partitions or for nodes that need no slurmd.
    """

    def __init__(
        self,
        *,
        conf: Settings | None = None,
        lines: Sequence[str] = (),
        dbd_conf: Settings | None = None,
        nodes: Sequence[Node] = (DEFAULT_NODE,),
        users: Sequence[str] = USERS,
        accounting: bool = True,
        database_buffer_mib: int = 64,
    ) -> None:
        self.dir = scratch_dir(name="cluster")
        self.name = str((conf or {}).get("ClusterName", "lab"))
        self.env = {"SLURM_CONF": str(self.dir / "slurm.conf")}
        self.accounting = accounting
        self._users = users
        self._daemons = ExitStack()
        self._files = files = Configuration(self.dir)
        self._database_options = files.database_options(database_buffer_mib)
        files.write_slurm(nodes, conf or {}, lines, accounting)
        files.write_slurmdbd(dbd_conf or {})
        (self.dir / "munge.key").touch(mode=0o600)
        (self.dir / "munge.key").write_bytes(os.urandom(128))

        munge_files = [f"--{kind}-file={self.dir}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.munged = self._daemon(
            ["munged", "--foreground", "--force", f"--socket={files.munge_socket}", *munge_files],
            ["munge", "--no-input", f"--socket={files.munge_socket}"],
        )
        self.mariadb = self._daemon(
            ["mariadbd", *self._database_options],
            ["mariadb-admin", "--no-defaults", f"--socket={files.database_socket}", "ping"],
        )
        self.slurmdbd = self._daemon(["slurmdbd", "-D"], ["sacctmgr", "list", "cluster"])
        # A controller that is stopped young may not have saved every state file, and -i starts without them.
        self.slurmctld = self._daemon(["slurmctld", "-D", "-i"], ["sdiag"])
        self.slurmd = {node.name: self._slurmd(node.name) for node in nodes}

    def _daemon(self, command: Sequence[str], probe: Sequence[str]) -> Daemon:
        def answers() -> bool:
            return run(*probe, env=self.env, check=False).returncode == 0

        return Daemon(*command, env=self.env, probe=answers)

    def _slurmd(self, node: str) -> Daemon:
        def registered() -> bool:
            state = self.run("scontrol", "--all", "show", "node", node)
            return not re.search(r"SlurmdStartTime=None|State=\S*(UNKNOWN|NOT_RESPONDING)", state)

        return Daemon("slurmd", "-D", "-N", node, env=self.env, probe=registered)

    def __enter__(self) -> Self:
        with ExitStack() as daemons:
            daemons.callback(shutil.rmtree, self.dir, ignore_errors=True)
            daemons.callback(self._kill_jobs)
            daemons.enter_context(self.munged)
            if self.accounting:
                run("mariadb-install-db", *self._database_options, "--auth-root-authentication-method=normal")
                daemons.enter_context(self.mariadb)
                daemons.enter_context(self.slurmdbd)
                self.sacctmgr("add", "cluster", self.name)
                self.sacctmgr("add", "qos", "onejob", "MaxJobsPerUser=1")
                self.sacctmgr("add", "account", "physics,biology")
            self.add_users(*self._users)
            for daemon in [self.slurmctld, *self.slurmd.values()]:
                daemons.enter_context(daemon)
            self._daemons = daemons.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._daemons.close()

    def _kill_jobs(self) -> None:
        """Jobs outlive slurmd. They and their slurmstepd carry this cluster's SLURM_CONF."""
        found = run(
            "sh", "-c", 'grep -lsxzF "$0" /proc/[0-9]*/environ', f"SLURM_CONF={self.dir}/slurm.conf", check=False
        )
        run("kill", "-KILL", *re.findall(r"\d+", found.stdout), check=False)

    def run(self, *command: Word, user: str = "root") -> str:
        """Runs a command against this cluster and returns its output. It must succeed."""
        return run(*command, user=user, env=self.env).stdout

    def sacctmgr(self, *arguments: Word) -> str:
        return self.run("sacctmgr", "--immediate", *arguments)

    def sql(self, statements: str) -> str:
        """Runs SQL in the accounting database."""
        socket = f"--socket={self._files.database_socket}"
        return run("mariadb", "--no-defaults", socket, "--skip-column-names", "slurm_acct_db", stdin=statements).stdout

    def add_users(self, *names: str, accounts: Sequence[str] = ("physics", "biology"), admin: str = "None") -> None:
        """Adds Unix accounts and their associations. `admin="Operator"` makes them operators."""
        for name in names:
            ensure_user(name)
        if not (self.accounting and names):
            return
        associations = [f"account={','.join(accounts)}", f"defaultaccount={accounts[0]}", "qos=normal,onejob"]
        self.sacctmgr("add", "user", ",".join(names), *associations, f"adminlevel={admin}")
        if self.slurmctld.running:
            wait_until(
                lambda: f"UserName={names[-1]}(" in self.run("scontrol", "show", "assoc_mgr", "flags=assoc"),
                "the controller to learn of new users",
            )

    def submit(self, *options: Word, user: str = "lab1", name: str = "job", script: str = "sleep 30000") -> int:
        """Submits a batch job with these sbatch options, and returns its id."""
        command = ["sbatch", "--parsable", "--output=/dev/null", f"--job-name={name}", *options, f"--wrap={script}"]
        return int(self.run(*command, user=user))

    def squeue(self, format: str, *options: Word) -> list[str]:
        """One line for each row, such as `squeue("%T", "-j", job) == ["RUNNING"]`."""
        return self.run("squeue", "--all", "--noheader", f"--format={format}", *options).splitlines()

    def wait_for_state(self, job: int | str, state: str) -> None:
        """Waits until squeue gives every row of the job this state, such as RUNNING or COMPLETED."""
        wait_until(lambda: set(self.squeue("%T", "--states=all", "-j", job)) == {state}, f"job {job} to be {state}")

    def wait_for_reasons(self) -> None:
        """Waits until the scheduler has looked at every pending job."""
        # A new array can have a reason before the pass that makes it eligible.
        unseen = re.compile(r"[|,]None\b|^N/A\|(Resources|Priority|Nodes required)")
        rows = ["squeue", "--all", "--noheader", "--states=PENDING", "--Format=EligibleTime:|,Reason:|"]
        wait_until(lambda: not any(map(unseen.search, self.run(*rows).splitlines())), "the scheduler's verdicts")

    def cancel_all(self) -> None:
        """Empties the queue."""

        def empty() -> bool:
            jobs = set(self.squeue("%F"))
            if jobs:
                run("scancel", *jobs, env=self.env, check=False)
            return not jobs

        wait_until(empty, "an empty queue")

    def rpc_count(self, user: str) -> int:
        """How many RPCs the controller has had from this user, by sdiag."""
        row = re.search(rf"\(\s*{ensure_user(user).pw_uid}\) count:(\d+)", self.run("sdiag").split("by user")[1])
        return int(row[1]) if row else 0
