"""From a real backlog to a delivered notification."""

import json
import re
import urllib.request

import pytest
from alerting import monitored, shipped_alertmanager

from harness import Exporter, eventually, wait_until

JOBS = 100


@pytest.mark.releases("22.05", "26.05")
def test_a_backlog_notifies_and_resolves_and_as_many_held_jobs_do_not(cluster):
    blocker = cluster.submit("--exclusive")
    # Were the exporter to see it start, the shortened windows would take that for a brisk rate.
    wait_until(lambda: cluster.squeue("%M", "-j", blocker)[0] >= "0:02", "the blocker to have run a while")
    # The held jobs come first, so they have waited longer than the backlog at every step.
    cluster.submit(f"--array=1-{JOBS}", "--partition=gpu", "--hold", script="true")

    with Exporter(cluster) as exporter, monitored(exporter) as (prometheus, inbox):
        assert prometheus.value('sum(slurm_partition_pending_jobs{partition="gpu", class="held"})') == JOBS
        cluster.submit(f"--array=1-{JOBS}", "--partition=cpu", script="true")
        inbox.wait_for(1)
        (alert,) = inbox.notifications[0]["alerts"]
        assert alert["labels"] == {
            "alertname": "SlurmBacklog",
            "partition": "cpu",
            "severity": "warning",
            "slurm_cluster": "lab",
        }
        title, text = inbox.messages[0]
        assert title == "[warning] lab: Ready jobs are piling up"
        assert re.match(r"The jobs that are ready to run in partition cpu would take \d+d \d+h", text)
        assert "docs/runbooks.md#slurmbacklog" in text

        cluster.run("scancel", blocker)
        inbox.wait_for(2)
        assert inbox.summary() == [
            ("firing", "slurm-tickets", ["SlurmBacklog"]),
            ("resolved", "slurm-tickets", ["SlurmBacklog"]),
        ]
        assert inbox.messages[1][0] == "[resolved] lab: Ready jobs are piling up"
        assert prometheus.query('last_over_time(ALERTS{partition="gpu"}[1h])') == []


def alert(name, cluster, severity="warning", **labels):
    return {"labels": {"alertname": f"Slurm{name}", "slurm_cluster": cluster, "severity": severity, **labels}}


@pytest.mark.releases("22.05", "26.05")
def test_a_cause_silences_its_symptoms_in_its_own_cluster_only():
    alerts = [
        alert("ControllerUnreachable", "controller", "critical"),
        alert("Backlog", "controller", partition="cpu"),
        alert("JobTableFull", "controller", "critical"),
        alert("ExporterDown", "exporter", "critical"),
        alert("ControllerUnreachable", "exporter", "critical"),
        alert("NodesDown", "exporter"),
        alert("AccountingUnreachable", "dbd"),
        alert("AccountingBehind", "dbd"),
        alert("DbdQueueFilling", "dbd"),
        alert("DataStale", "dbd", collector="config"),
        alert("NodesDown", "rack"),
        alert("PartitionNodesDown", "rack", partition="gpu"),
        alert("Backlog", "rack", partition="gpu"),
        alert("Backlog", "busy", partition="cpu"),
        alert("Backlog", "busy", partition="gpu"),
        alert("JobStarving", "busy", partition="gpu"),
    ]
    with shipped_alertmanager() as (alertmanager, inbox):
        headers = {"Content-Type": "application/json"}
        urllib.request.urlopen(
            urllib.request.Request(f"{alertmanager.url}/api/v2/alerts", json.dumps(alerts).encode(), headers)
        ).close()

        def check():
            clusters = [body["groupLabels"]["slurm_cluster"] for body in inbox.notifications]
            assert sorted(zip(clusters, inbox.summary(), strict=False)) == [
                ("busy", ("firing", "slurm-tickets", ["SlurmBacklog", "SlurmBacklog"])),
                ("controller", ("firing", "slurm-urgent", ["SlurmControllerUnreachable"])),
                ("dbd", ("firing", "slurm-tickets", ["SlurmAccountingUnreachable"])),
                ("exporter", ("firing", "slurm-urgent", ["SlurmExporterDown"])),
                ("rack", ("firing", "slurm-tickets", ["SlurmNodesDown", "SlurmPartitionNodesDown"])),
            ]

        eventually(check, timeout=60)
        assert sum(held["status"]["state"] == "active" for held in alertmanager.alerts()) == 7
