"""The shipped rules and Alertmanager configuration, with only their durations shortened."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import yaml

from harness import CHECKOUT, Alertmanager, Exporter, Prometheus, scratch_dir, wait_until

Json = Any

ALERTS = CHECKOUT / "alerts"
SECONDS = {"m": 60, "h": 3600, "d": 86400}
SHORTEST = 20
"""Seconds: two of the exporter's shortest intervals."""


def _shortened(match: re.Match[str]) -> str:
    """A minute becomes a second."""
    return f"{max(int(match['count']) * SECONDS[match['unit']] // 60, SHORTEST)}s"


def _shortened_rules() -> list[Path]:
    folder = scratch_dir()
    for source in ALERTS.glob("*.rules.yml"):
        text = source.read_text().replace("interval: 1m", "interval: 1s")
        text = re.sub(r"(?:(?<=for: )|(?<=\[)|(?<=offset ))(?P<count>\d+)(?P<unit>[mhd])\b", _shortened, text)
        # Two durations are written as numbers: the hour that a ready job has waited, and the allowance for a scrape.
        text = text.replace("wait_seconds:max > 1 * 3600", f"wait_seconds:max > {SHORTEST}")
        text = text.replace("<= bool 1 * 60", "<= bool 30")
        (folder / source.name).write_text(text)
    return sorted(folder.iterdir())


@dataclass
class Inbox:
    """What Alertmanager has delivered."""

    notifications: list[Json] = field(default_factory=list)
    """Webhook bodies."""
    messages: list[tuple[str, str]] = field(default_factory=list)
    """The title and text that the shipped template gave each."""

    def summary(self) -> list[tuple[str, str, list[str]]]:
        """The status, receiver and alert names of each notification."""
        return [
            (body["status"], body["receiver"], sorted(alert["labels"]["alertname"] for alert in body["alerts"]))
            for body in self.notifications
        ]

    def wait_for(self, count: int) -> None:
        wait_until(lambda: min(len(self.notifications), len(self.messages)) >= count, f"{count} notifications")


@contextmanager
def _listening(inbox: Inbox) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path == "/webhook":
                inbox.notifications.append(body)
            else:
                inbox.messages.append((body["attachments"][0]["title"], body["attachments"][0]["text"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"ok")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def shipped_alertmanager() -> Iterator[tuple[Alertmanager, Inbox]]:
    """The example's routes, inhibition and template. Each mail goes to a webhook, and as a chat message."""
    inbox = Inbox()
    configuration = yaml.safe_load((ALERTS / "examples/alertmanager.yml").read_text())
    configuration["templates"] = [str(ALERTS / "examples" / name) for name in configuration["templates"]]
    for route in [configuration["route"], *configuration["route"]["routes"]]:
        route |= {"group_wait": "3s", "group_interval": "3s"}
    with _listening(inbox) as url:
        for receiver in configuration["receivers"]:
            (mail,) = receiver.pop("email_configs")
            resolved = {"send_resolved": mail["send_resolved"]}
            message = {"title": mail["headers"]["Subject"], "text": mail["text"]}
            receiver["webhook_configs"] = [{"url": f"{url}/webhook", **resolved}]
            receiver["slack_configs"] = [{"api_url": f"{url}/chat", **message, **resolved}]
        with Alertmanager(configuration) as alertmanager:
            yield alertmanager, inbox


@contextmanager
def monitored(exporter: Exporter) -> Iterator[tuple[Prometheus, Inbox]]:
    """Yields once the rules see fresh data from every collector, and checks at the end that none failed."""
    with (
        shipped_alertmanager() as (alertmanager, inbox),
        Prometheus(exporter.address, rules=_shortened_rules(), alertmanager=alertmanager, interval="4s") as prometheus,
    ):
        wait_until(lambda: prometheus.value('min(slurm:collector_fresh:bool{slurm_cluster="lab"})'), "fresh data")
        yield prometheus, inbox
        rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
        assert [rule["name"] for rule in rules if rule["health"] != "ok"] == []
