"""Markdown tables, printed a row at a time, and the figures in them."""

from math import floor, log10

MIB = 2**20


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")


def figure(value: float, digits: int = 3) -> str:
    """Rounds to significant digits, without an exponent."""
    places = digits - 1 - floor(log10(value)) if value > 0 else 0
    return f"{round(value, places):,.{max(places, 0)}f}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def seconds(value: float) -> str:
    return f"{figure(value)} s" if value >= 1 else f"{figure(value * 1000)} ms"


def mebibytes(value: float) -> str:
    return f"{figure(value / MIB)} MiB"


def percent(share: float) -> str:
    return f"{figure(share * 100, 1)}%"


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"
