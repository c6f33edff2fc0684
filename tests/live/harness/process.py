"""Commands and long-running services, as any user."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

from .waiting import PATIENCE, wait_until

T = TypeVar("T")
Word = str | int | Path
Environment = Mapping[str, str]
Finished = subprocess.CompletedProcess[str]

CHECKOUT = Path(__file__).resolve().parents[3]

if "LIVE_RELEASE" not in os.environ:
    raise RuntimeError("The harness adds users and starts open daemons: run it through tests/live/bin/sandbox.")

_ports = itertools.count(20000)
_logs: list[Path] = []


def free_port() -> int:
    """A port that nothing else in this sandbox has been given."""
    return next(_ports)


def ensure_user(name: str) -> pwd.struct_passwd:
    """Looks up a Unix account, adding it to the sandbox if need be."""
    try:
        return pwd.getpwnam(name)
    except KeyError:
        run("useradd", "--badname", "--create-home", name)
        return pwd.getpwnam(name)


def scratch_dir(owner: str = "root", name: str = "scratch") -> Path:
    """A new folder that everyone can read. `on_host` sees it at the same path."""
    path = Path(tempfile.mkdtemp(prefix=f"{name}-"))
    path.chmod(0o755)
    shutil.chown(path, ensure_user(owner).pw_uid)
    return path


def _start(command: Sequence[Word], user: str, env: Environment | None) -> tuple[list[str], dict[str, str]]:
    """The argument list and environment that run `command` as `user`."""
    account = ensure_user(user)
    become = ["setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}", "--init-groups"]
    words = [*([] if user == "root" else become), *map(str, command)]
    return words, {**os.environ, "HOME": account.pw_dir, "USER": user, **(env or {})}


def run(
    *command: Word,
    user: str = "root",
    env: Environment | None = None,
    stdin: str = "",
    check: bool = True,
    timeout: float = PATIENCE,
) -> Finished:
    """Runs a command to its end and captures its output."""
    words, environment = _start(command, user, env)
    result = subprocess.run(
        words,
        env=environment,
        cwd=tempfile.gettempdir(),
        input=stdin,
        capture_output=True,
        errors="replace",
        timeout=timeout,
        check=False,
    )
    assert not check or result.returncode == 0, (
        f"{words} exited with {result.returncode}:\n{result.stderr[-4000:]}{result.stdout[-1000:]}"
    )
    return result


def on_host(*command: Word) -> list[Word]:
    """Wraps a command to use the machine's own programs and files, in the sandbox's network."""
    return ["/usr/bin/nsenter", "--target=1", "--mount", *command]


def recent_logs(since: float, lines: int = 20) -> Iterator[tuple[str, str]]:
    """The path and last lines of each service's log that was written to after `since`."""
    for log in _logs:
        if log.exists() and log.stat().st_mtime >= since - 1:
            yield str(log), "\n".join(log.read_text(errors="replace").splitlines()[-lines:])


class Service:
    """A program that runs in the foreground until it is stopped, with its output in a log.

    `with` starts it and kills it. It can be started again after a stop.
    """

    def __init__(self, name: str, *command: Word, user: str = "root", env: Environment | None = None) -> None:
        self.name = name
        self.user = user
        self._log = scratch_dir(name=name) / "log"
        self._log_start = 0
        self._command, self._environment = _start(command, user, env)
        self._process: subprocess.Popen[bytes] | None = None
        _logs.append(self._log)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _is_up(self) -> bool:
        return True

    def start(self) -> None:
        """Starts it, and waits until it answers."""
        assert not self.running, f"{self.name} is already running"
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                self._command,
                env=self._environment,
                cwd=self._log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.wait_until(self._is_up, f"{self.name} to start")

    def wait_until(self, probe: Callable[[], T | None], what: str, timeout: float = PATIENCE) -> T:
        """Like the plain `wait_until`, but gives up as soon as the service has exited."""

        def probe_while_running() -> T | None:
            self._require_running()
            return probe()

        return wait_until(probe_while_running, what, timeout)

    def _require_running(self) -> None:
        if not self.running:
            raise RuntimeError(f"{self.name} is not running. Its log ends:\n{self.log[-4000:]}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Signals it, and returns its exit status."""
        assert self._process, f"{self.name} was never started"
        self._process.send_signal(how)
        self.thaw()
        return self._process.wait(PATIENCE)

    def kill(self) -> None:
        if self.running:
            self.stop(signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def freeze(self) -> None:
        """Leaves its sockets open and unanswered."""
        os.kill(self.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        if self.running:
            os.kill(self.pid, signal.SIGCONT)

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        assert self._process, f"{self.name} was never started"
        return self._process.pid

    @property
    def log(self) -> str:
        """Its output since it last started."""
        return self._log.read_bytes()[self._log_start :].decode(errors="replace")

    def children(self) -> list[int]:
        """The ids of its child processes, zombies included."""
        return [int(pid) for pid in run("pgrep", "--parent", self.pid, check=False).stdout.split()]
