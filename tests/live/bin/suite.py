"""Runs each live test file on each Slurm release, side by side, in a sandbox of its own."""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

LIVE = Path(__file__).resolve().parent.parent
CHECKOUT = LIVE.parent.parent
RELEASES = ("22.05", "24.11", "26.05")
FILE_TIMEOUT = "25m"
ALL_DESELECTED = 5


@dataclass(frozen=True)
class Outcome:
    title: str
    output: str
    passed: int
    failed: int
    seconds: float


def default_jobs() -> int:
    """Tests mostly wait, so eight share a CPU, as long as each has a GiB of memory."""
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**30
    return max(1, min(8 * len(os.sched_getaffinity(0)), gibibytes))


def parse_arguments() -> tuple[argparse.Namespace, list[str], list[str]]:
    """Returns the options, the tests to run, and what is left for pytest."""
    parser = argparse.ArgumentParser(
        prog="tests/live/run",
        description=__doc__,
        epilog="Other arguments are test files (or FILE::TEST) and options for pytest.",
        allow_abbrev=False,
    )
    parser.add_argument("--release", action="append", choices=RELEASES, help="default: all")
    parser.add_argument("--binary", type=Path, help="default: build it with cargo")
    parser.add_argument("--jobs", type=int, default=default_jobs(), help="how many sandboxes at once")
    options, rest = parser.parse_known_args()
    named = [word for word in rest if re.match(r"[^-].*\.py(::|$)", word)]
    tests = [str(Path(test).absolute() if Path(test.split("::")[0]).exists() else LIVE / test) for test in named]
    if options.binary and not options.binary.is_file():
        parser.error(f"no such binary: {options.binary}")
    # Large files tend to take longest, so they start first.
    everything = sorted(LIVE.glob("test_*.py"), key=lambda path: -path.stat().st_size)
    return options, tests or list(map(str, everything)), [word for word in rest if word not in named]


def build_binary() -> Path:
    command = ["cargo", "build", "--locked", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE).stdout
    executables = (json.loads(line).get("executable") for line in messages.splitlines())
    return next(Path(path) for path in executables if path and path.endswith("/slurm-exporter"))


def build_roots(releases: list[str]) -> None:
    builders = [subprocess.Popen([LIVE / "bin/root", release], stdout=subprocess.DEVNULL) for release in releases]
    if any([builder.wait() for builder in builders]):  # noqa: C419 (waits for all of them)
        sys.exit("Could not build the Debian roots.")


def run_file(release: str, test: str, arguments: list[str], binary: Path, *, echo: bool) -> Outcome:
    started = time.monotonic()
    command = [LIVE / "bin/sandbox", release, "timeout", "--signal=INT", "--kill-after=1m", FILE_TIMEOUT]
    command += ["python3", "-m", "pytest", test, *arguments]
    lines = []
    with subprocess.Popen(
        list(map(str, command)),
        env={**os.environ, "LIVE_BINARY": str(binary)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as pytest:
        for line in pytest.stdout or ():
            lines.append(line)
            if echo:
                print(line, end="", flush=True)

    def count(words: str) -> int:
        return sum(int(number) for number in re.findall(rf"(\d+) (?:{words})", "".join(lines[-1:])))

    # A test that did not run has proved nothing.
    failed = count("failed|error|skipped|xfailed|xpassed")
    if pytest.returncode not in (0, ALL_DESELECTED):
        failed = max(failed, 1)
    title = f"{Path(test).name} on {release}"
    return Outcome(title, "".join(lines), count("passed"), failed, time.monotonic() - started)


def main() -> int:
    # Dying at once is the clean way out: the kernel then ends every sandbox.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    options, tests, arguments = parse_arguments()
    releases = sorted(set(options.release or RELEASES))
    binary = (options.binary or build_binary()).resolve()
    build_roots(releases)
    arguments.append(f"--newest-release={releases[-1]}")
    alone = len(tests) * len(releases) == 1

    passed = failed = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = [
            pool.submit(run_file, release, test, arguments, binary, echo=alone)
            for test in tests
            for release in reversed(releases)
        ]
        for run in as_completed(runs):
            outcome = run.result()
            passed += outcome.passed
            failed += outcome.failed
            if outcome.failed and not alone:
                print(outcome.output)
            if outcome.passed or outcome.failed:
                verdict = f"{outcome.failed} FAILED" if outcome.failed else "ok"
                print(f"{outcome.title}: {verdict} ({outcome.passed} good, {outcome.seconds:.0f} s)", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
