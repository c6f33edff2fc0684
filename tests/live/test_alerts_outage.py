"""One outage is one notification."""

import pytest
from alerting import monitored

from harness import Cluster, Exporter, wait_until


@pytest.mark.releases("22.05", "26.05")
def test_stopping_the_controller_notifies_exactly_once():
    with (
        Cluster(conf={"MessageTimeout": 5}) as cluster,
        Exporter(cluster, user="root") as exporter,
        monitored(exporter) as (prometheus, inbox),
    ):
        cluster.slurmctld.stop()
        inbox.wait_for(1)
        # Longer than SlurmDataStale needs to fire and be delivered.
        stale = 'max(max_over_time(slurm:collector_fresh:bool{collector=~"scheduler|queue|nodes"}[30s])) == 0'
        wait_until(lambda: prometheus.query(stale), "the data to have been stale for a while")
        assert inbox.summary() == [("firing", "slurm-urgent", ["SlurmControllerUnreachable"])]
        assert inbox.messages[0][0] == "[critical] lab: slurmctld does not answer"

        cluster.slurmctld.start()
        inbox.wait_for(2)
        wait_until(lambda: prometheus.value("min(slurm:collector_fresh:bool)"), "every collector to recover")
        assert inbox.summary()[1:] == [("resolved", "slurm-urgent", ["SlurmControllerUnreachable"])]
        fired = prometheus.query('last_over_time(ALERTS{alertstate="firing"}[1h])')
        assert [labels["alertname"] for labels, _ in fired] == ["SlurmControllerUnreachable"]
