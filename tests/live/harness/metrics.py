"""A scrape, as read by the official Python client's parser."""

from collections import defaultdict

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample


class Metrics:
    """Samples by name. Keyword arguments select labels; write `class_` for `class`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.samples: dict[str, list[Sample]] = {}
        for family in text_string_to_metric_families(text):
            for sample in family.samples:
                self.samples.setdefault(sample.name, []).append(sample)

    def select(self, name: str, /, **labels: str) -> list[Sample]:
        """The samples that match; none if the metric is absent."""
        wanted = {label.removesuffix("_"): value for label, value in labels.items()}
        return [sample for sample in self.samples.get(name, []) if wanted.items() <= sample.labels.items()]

    def get(self, name: str, /, **labels: str) -> float | None:
        """The sum of the samples that match, or None if there are none: absent is not zero."""
        samples = self.select(name, **labels)
        return sum(sample.value for sample in samples) if samples else None

    def total(self, name: str, /, **labels: str) -> float:
        """The sum of the samples that match. There must be some."""
        value = self.get(name, **labels)
        assert value is not None, f"no {name} with {labels} among {self.select(name)[:20]}"
        return value

    def by(self, name: str, label: str, /, **labels: str) -> dict[str, float]:
        """Sums by one label, leaving out those that are zero."""
        sums: dict[str, float] = defaultdict(float)
        for sample in self.select(name, **labels):
            sums[sample.labels[label]] += sample.value
        return {key: value for key, value in sums.items() if value}

    def series(self, *prefixes: str) -> dict[tuple[str, frozenset[tuple[str, str]]], float]:
        """Each series whose name starts with one of these, for comparing two scrapes."""
        return {
            (name, frozenset(sample.labels.items())): sample.value
            for name, group in self.samples.items()
            if name.startswith(prefixes)
            for sample in group
        }

    def pending(self) -> dict[tuple[str, str], float]:
        """Pending jobs by class and eligibility, leaving out the zeros."""
        samples = self.select("slurm_pending_jobs")
        return {(sample.labels["class"], sample.labels["eligible"]): sample.value for sample in samples if sample.value}

    def succeeded(self, collector: str) -> bool:
        """Whether the collector's last poll succeeded. It must have made one."""
        return self.total("slurm_exporter_poll_success", collector=collector) == 1

    def label_values(self, label: str) -> set[str]:
        """Every value that this label has, in any metric."""
        return {sample.labels[label] for group in self.samples.values() for sample in group if label in sample.labels}
