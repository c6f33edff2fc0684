"""Real Prometheus and Alertmanager: 2.42 and 0.25 beside Slurm 22.05, 2.53 beside 24.11, 3 beside 26.05."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .process import Service, free_port, scratch_dir
from .web import answers, fetch

Json = Any


class _Server(Service):
    def __init__(self, program: str, configuration: Json, storage_flag: str, *flags: str) -> None:
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.dir = scratch_dir(name=program)
        # JSON is YAML.
        (self.dir / "config.yml").write_text(json.dumps(configuration))
        super().__init__(
            program,
            program,
            f"--config.file={self.dir}/config.yml",
            f"--web.listen-address={self.address}",
            f"{storage_flag}={self.dir}/data",
            *flags,
        )

    def _is_up(self) -> bool:
        return answers(f"{self.url}/-/ready")

    def _get(self, path: str, parameters: Mapping[str, str | float]) -> Json:
        self._require_running()
        response = fetch(f"{self.url}{path}?{urlencode(parameters)}")
        assert response.status == 200, response.text
        return json.loads(response.body)


class Alertmanager(_Server):
    """Takes a whole configuration; by default it notifies nobody."""

    def __init__(self, configuration: Json = None) -> None:
        silent = {"route": {"receiver": "nobody"}, "receivers": [{"name": "nobody"}]}
        super().__init__(
            "prometheus-alertmanager", configuration or silent, "--storage.path", "--cluster.listen-address="
        )

    def alerts(self) -> list[Json]:
        """The alerts that it holds, inhibited ones included."""
        return list(self._get("/api/v2/alerts", {}))


class Prometheus(_Server):
    """Scrapes `targets` (host:port) as job "slurm". `scrape` adds to or overrides that job's keys."""

    def __init__(
        self,
        *targets: str,
        scrape: Mapping[str, Json] | None = None,
        rules: Sequence[Path] = (),
        alertmanager: Alertmanager | None = None,
        interval: str = "2s",
        flags: Sequence[str] = (),
    ) -> None:
        configuration: dict[str, Json] = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "scrape_configs": [{"job_name": "slurm", "static_configs": [{"targets": targets}], **(scrape or {})}],
            "rule_files": list(map(str, rules)),
        }
        if alertmanager:
            configuration["alerting"] = {"alertmanagers": [{"static_configs": [{"targets": [alertmanager.address]}]}]}
        super().__init__("prometheus", configuration, "--storage.tsdb.path", *flags)

    def api(self, path: str, **parameters: str | float) -> Json:
        """The `data` of an answer from /api/v1/, such as `api("targets")`."""
        return self._get(f"/api/v1/{path}", parameters)["data"]

    def query(self, expression: str) -> list[tuple[dict[str, str], float]]:
        """The labels and value of each series of an instant vector."""
        return [(row["metric"], float(row["value"][1])) for row in self.api("query", query=expression)["result"]]

    def value(self, expression: str) -> float | None:
        """The value of an expression that gives one series, or None if it gives none."""
        rows = self.query(expression)
        assert len(rows) <= 1, f"{expression} gave several series: {rows}"
        return rows[0][1] if rows else None
