"""Takes each step of the plan in turn. Tables go to standard output, and all else to standard error."""

import os
import platform
import re
import sys
import time
import traceback
from pathlib import Path

from harness import run
from harness.exporter import BINARY

from . import comparison, month, shapes, small
from .plan import COMPARISONS, SHAPES, Plan
from .tables import figure, heading, row


def describe_machine(plan: Plan) -> None:
    models = re.findall(r"^Model name:\s+(.*)", run("lscpu").stdout, re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    heading("Set-up", "Part", "Used")
    row("Machine", f"{os.cpu_count()} CPUs ({', '.join(models)}), {figure(memory, 2)} GiB")
    row("Kernel", f"Linux {platform.release().partition('-')[0]}, {platform.machine()}")
    row("Load average at the start", Path("/proc/loadavg").read_text().split()[0])
    row("Slurm", run("slurmd", "-V").stdout.split()[-1])
    row("slurm-exporter", run(BINARY, "--version").stdout.split()[1])
    row("Runs for each median", str(plan.runs))


def take(step: str, plan: Plan) -> bool:
    """Whether it worked. One failure does not hide the next step."""
    print(f"Measuring {step}", file=sys.stderr)
    started = time.monotonic()
    try:
        if step in COMPARISONS:
            comparison.compare(step, plan)
        elif step in SHAPES:
            shapes.measure(step, plan.runs)
        elif step == "month":
            month.measure()
        else:
            small.measure(plan.runs)
    except Exception:
        traceback.print_exc()
        print(f"\n**The step `{step}` failed.**")
        return False
    print(f"{step} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return True


def main() -> int:
    plan = Plan.from_json(sys.argv[1])
    describe_machine(plan)
    outcomes = [take(step, plan) for step in plan.steps]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
