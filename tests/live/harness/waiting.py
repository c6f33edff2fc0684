"""Waiting for a condition, which holds up under load where a fixed sleep does not."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 180.0
"""Seconds. Only a failing test waits this long."""


def eventually(check: Callable[[], T], timeout: float = PATIENCE) -> T:
    """Calls `check` until it raises no AssertionError, and returns its result."""
    deadline = time.monotonic() + timeout
    pause = 0.05
    while True:
        try:
            return check()
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(pause * 1.5, 1.0)


def wait_until(probe: Callable[[], T | None], what: str, timeout: float = PATIENCE) -> T:
    """Calls `probe` until it returns something true, and returns that."""

    def check() -> T:
        result = probe()
        assert result, f"waited {timeout:.0f} s in vain for {what}"
        return result

    return eventually(check, timeout)
