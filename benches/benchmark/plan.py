"""What to measure. The only module that is also read outside the sandbox."""

import json
from dataclasses import asdict, dataclass
from typing import Self

RELEASE = "22.05"
"""Debian 12's, because flood.c is linked with the machine's own libslurm."""

COMPARISONS = ("medium", "large", "wide")
SHAPES = ("big-arrays", "small-arrays", "users", "partitions", "steps", "accounting")
STEPS = (*COMPARISONS, "small", *SHAPES, "month")


@dataclass(frozen=True)
class Other:
    """Another exporter. `program` is a path outside the sandbox."""

    name: str
    port: int
    program: str
    arguments: list[str]


@dataclass(frozen=True)
class Plan:
    steps: list[str]
    others: list[Other]
    runs: int

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"others": [Other(**other) for other in fields["others"]]})
