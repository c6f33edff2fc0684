# Cases for the alerts about outages. These series have their target labels.
rule_files: [../slurm-recording.rules.yml, ../slurm-alerts.rules.yml]
group_eval_order: [slurm-recording, slurm-availability, slurm-queue, slurm-controller, slurm-jobs, slurm-nodes]
tests:
  - name: The controller's host is down for an hour, and the collectors come back one by one
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x5 0x59 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x5 300x59 3960+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="queue"}', values: '1x6 0x63 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="queue"}', values: '0+60x6 360x63 4260+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="queue"}', values: '120x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="queue"}', values: '1+1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="partitions"}', values: '1x5 0x78 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="partitions"}', values: '0+60x5 300x78 5100+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="partitions"}', values: '300x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="partitions"}', values: '1+1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="accounting"}', values: '1x5 0x78 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="accounting"}', values: '0+60x5 300x78 5100+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="accounting"}', values: '300x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="accounting"}', values: '1+1x120'},
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds{job="hpc",instance="a"}', values: '0x84 4900+60x30'},
      ]
    alert_rule_test:
      - eval_time: 10m
        alertname: SlurmControllerUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc}
            exp_annotations:
              summary: slurmctld does not answer
              description: Every poll of the controller fails. If users see the same, no job can be submitted or started.
              runbook: docs/runbooks.md#slurmcontrollerunreachable
      - eval_time: 60m
        alertname: SlurmControllerUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc}
            exp_annotations:
              summary: slurmctld does not answer
              description: Every poll of the controller fails. If users see the same, no job can be submitted or started.
              runbook: docs/runbooks.md#slurmcontrollerunreachable
      - {eval_time: 60m, alertname: SlurmDataStale, exp_alerts: []}
      - {eval_time: 60m, alertname: SlurmAccountingUnreachable, exp_alerts: []}
      - {eval_time: 60m, alertname: SlurmExporterDown, exp_alerts: []}
      - {eval_time: 72m, alertname: SlurmControllerUnreachable, exp_alerts: []}
      - {eval_time: 80m, alertname: SlurmDataStale, exp_alerts: []}
      - {eval_time: 80m, alertname: SlurmAccountingUnreachable, exp_alerts: []}
      - {eval_time: 90m, alertname: SlurmAccountingBehind, exp_alerts: []}
      - {eval_time: 110m, alertname: SlurmDataStale, exp_alerts: []}
      - {eval_time: 110m, alertname: SlurmAccountingUnreachable, exp_alerts: []}

  - name: Accounting waits for a controller that is down
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x5 0x113 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x5 300x113 7200+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="accounting"}', values: '1x120'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="accounting"}', values: '0+60x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="accounting"}', values: '300x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="accounting"}', values: '1+1x120'},
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds{job="hpc",instance="a"}', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 110m, alertname: SlurmAccountingBehind, exp_alerts: []}

  - name: The controller restarts
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x5 0x1 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x5 300x1 480+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="queue"}', values: '1x5 0x1 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="queue"}', values: '0+60x5 300x1 480+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="queue"}', values: '120x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="queue"}', values: '1+1x120'},
      ]
    alert_rule_test:
      - {eval_time: 7m, alertname: SlurmControllerUnreachable, exp_alerts: []}
      - {eval_time: 8m, alertname: SlurmControllerUnreachable, exp_alerts: []}
      - {eval_time: 20m, alertname: SlurmDataStale, exp_alerts: []}
      - {eval_time: 20m, alertname: SlurmExporterNotFound, exp_alerts: []}

  - name: An exporter that has never reached the controller
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_exporter_build_info{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '0x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="queue"}', values: '0x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="queue"}', values: '120x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="queue"}', values: '1+1x120'},
      ]
    alert_rule_test:
      - eval_time: 5m
        alertname: SlurmControllerUnreachable
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: slurmctld does not answer
              description: Every poll of the controller fails. If users see the same, no job can be submitted or started.
              runbook: docs/runbooks.md#slurmcontrollerunreachable
      - {eval_time: 20m, alertname: SlurmDataStale, exp_alerts: []}

  - name: Only one collector fails
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x5 0x54 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x5 300x54 3660+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="queue"}', values: '1x120'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="queue"}', values: '0+60x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="queue"}', values: '120x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="queue"}', values: '1+1x120'},
      ]
    alert_rule_test:
      - {eval_time: 30m, alertname: SlurmControllerUnreachable, exp_alerts: []}
      - eval_time: 30m
        alertname: SlurmDataStale
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, collector: scheduler}
            exp_annotations:
              summary: A collector has no fresh data
              description: The scheduler collector has not succeeded for over three intervals, although the controller answers. Alerts that need its data are off.
              runbook: docs/runbooks.md#slurmdatastale
      - {eval_time: 40m, alertname: SlurmExporterRedundancyLost, exp_alerts: []}

  - name: One of two clusters that share a name and an address is down
    interval: 1m
    input_series: [
      {series: 'up{cluster="north",job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{cluster="north",job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{cluster="north",job="hpc",instance="a",collector="scheduler"}', values: '1x5 0x54 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{cluster="north",job="hpc",instance="a",collector="scheduler"}', values: '0+60x5 300x54 3660+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{cluster="north",job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{cluster="north",job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'up{cluster="south",job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{cluster="south",job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{cluster="south",job="hpc",instance="a",collector="scheduler"}', values: '1x120'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{cluster="south",job="hpc",instance="a",collector="scheduler"}', values: '0+60x120'},
      {series: 'slurm_exporter_poll_interval_seconds{cluster="south",job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{cluster="south",job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      ]
    alert_rule_test:
      - eval_time: 10m
        alertname: SlurmControllerUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc, cluster: north}
            exp_annotations:
              summary: slurmctld does not answer
              description: Every poll of the controller fails. If users see the same, no job can be submitted or started.
              runbook: docs/runbooks.md#slurmcontrollerunreachable

  - name: One of two clusters without a cluster label is down
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x5 0x54 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x5 300x54 3660+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'up{job="hpc",instance="b"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="b",name="other"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="b",collector="scheduler"}', values: '1x120'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="b",collector="scheduler"}', values: '0+60x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="b",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="b",collector="scheduler"}', values: '1+1x120'},
      ]
    alert_rule_test:
      - eval_time: 10m
        alertname: SlurmControllerUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc}
            exp_annotations:
              summary: slurmctld does not answer
              description: Every poll of the controller fails. If users see the same, no job can be submitted or started.
              runbook: docs/runbooks.md#slurmcontrollerunreachable
      - {eval_time: 50m, alertname: SlurmExporterRedundancyLost, exp_alerts: []}

  - name: A pair loses the controller
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x5 0x54 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x5 300x54 3660+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'up{job="hpc",instance="b"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="b",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="b",collector="scheduler"}', values: '1x6 0x56 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="b",collector="scheduler"}', values: '0+60x6 360x56 3840+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="b",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="b",collector="scheduler"}', values: '1+1x120'},
      ]
    alert_rule_test:
      - eval_time: 10m
        alertname: SlurmControllerUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc}
            exp_annotations:
              summary: slurmctld does not answer
              description: Every poll of the controller fails. If users see the same, no job can be submitted or started.
              runbook: docs/runbooks.md#slurmcontrollerunreachable
      - {eval_time: 50m, alertname: SlurmExporterRedundancyLost, exp_alerts: []}
      - {eval_time: 70m, alertname: SlurmExporterRedundancyLost, exp_alerts: []}

  - name: One of a pair has never reached the controller
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x120'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'up{job="hpc",instance="b"}', values: '1x120'},
      {series: 'slurm_exporter_build_info{job="hpc",instance="b"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="b",collector="scheduler"}', values: '0x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="b",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="b",collector="scheduler"}', values: '1+1x120'},
      ]
    alert_rule_test:
      - {eval_time: 35m, alertname: SlurmControllerUnreachable, exp_alerts: []}
      - {eval_time: 35m, alertname: SlurmDataStale, exp_alerts: []}
      - eval_time: 35m
        alertname: SlurmExporterRedundancyLost
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, instance: b}
            exp_annotations:
              summary: One of the cluster's exporters is failing
              description: The exporter at b is down or has stale data. Another is covering for it.
              runbook: docs/runbooks.md#slurmexporterredundancylost

  - name: One of a pair is down
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x120'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'up{job="hpc",instance="b"}', values: '1x5 0x115'},
      {series: 'slurm_cluster_info{job="hpc",instance="b",name="hpc"}', values: '1x5 stale'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="b",collector="scheduler"}', values: '1x5 stale'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="b",collector="scheduler"}', values: '0+60x5 stale'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="b",collector="scheduler"}', values: '60x5 stale'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="b",collector="scheduler"}', values: '1+1x5 stale'},
      ]
    alert_rule_test:
      - {eval_time: 40m, alertname: SlurmExporterDown, exp_alerts: []}
      - eval_time: 40m
        alertname: SlurmExporterRedundancyLost
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, instance: b}
            exp_annotations:
              summary: One of the cluster's exporters is failing
              description: The exporter at b is down or has stale data. Another is covering for it.
              runbook: docs/runbooks.md#slurmexporterredundancylost

  - name: Both of a pair are down
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x5 0x115'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x5 stale'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x5 stale'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x5 stale'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x5 stale'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x5 stale'},
      {series: 'up{job="hpc",instance="b"}', values: '1x5 0x115'},
      {series: 'slurm_cluster_info{job="hpc",instance="b",name="hpc"}', values: '1x5 stale'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="b",collector="scheduler"}', values: '1x5 stale'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="b",collector="scheduler"}', values: '0+60x5 stale'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="b",collector="scheduler"}', values: '60x5 stale'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="b",collector="scheduler"}', values: '1+1x5 stale'},
      ]
    alert_rule_test:
      - {eval_time: 8m, alertname: SlurmExporterDown, exp_alerts: []}
      - eval_time: 15m
        alertname: SlurmExporterDown
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc}
            exp_annotations:
              summary: The cluster is not being monitored
              description: Prometheus can scrape no exporter of this cluster, so no other Slurm alert can fire.
              runbook: docs/runbooks.md#slurmexporterdown
      - eval_time: 110m
        alertname: SlurmExporterDown
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc}
            exp_annotations:
              summary: The cluster is not being monitored
              description: Prometheus can scrape no exporter of this cluster, so no other Slurm alert can fire.
              runbook: docs/runbooks.md#slurmexporterdown
      - {eval_time: 110m, alertname: SlurmExporterRedundancyLost, exp_alerts: []}
      - {eval_time: 110m, alertname: SlurmControllerUnreachable, exp_alerts: []}
      - {eval_time: 110m, alertname: SlurmDataStale, exp_alerts: []}

  - name: The target leaves service discovery
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x5 stale'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x5 stale'},
      ]
    alert_rule_test:
      - eval_time: 20m
        alertname: SlurmExporterDown
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc}
            exp_annotations:
              summary: The cluster is not being monitored
              description: Prometheus can scrape no exporter of this cluster, so no other Slurm alert can fire.
              runbook: docs/runbooks.md#slurmexporterdown
      - {eval_time: 30m, alertname: SlurmExporterNotFound, exp_alerts: []}

  - name: The exporter moves to another address
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x5 stale'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x5 stale'},
      {series: 'up{job="hpc",instance="b"}', values: '_x7 1x60'},
      {series: 'slurm_cluster_info{job="hpc",instance="b",name="hpc"}', values: '_x7 1x60'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmExporterDown, exp_alerts: []}
      - {eval_time: 45m, alertname: SlurmExporterRedundancyLost, exp_alerts: []}

  - name: A target changes its cluster's name, and later moves
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x25 stale'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="wrong"}', values: '1x5 stale'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '_x6 1x19 stale'},
      {series: 'up{job="hpc",instance="b"}', values: '_x27 1x60'},
      {series: 'slurm_cluster_info{job="hpc",instance="b",name="hpc"}', values: '_x27 1x60'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmExporterDown, exp_alerts: []}
      - {eval_time: 45m, alertname: SlurmExporterDown, exp_alerts: []}

  - name: Demos give way to the real cluster, at the same address and at another
    interval: 1m
    input_series: [
      {series: 'up{job="slurm",instance="a"}', values: '1x60'},
      {series: 'slurm_cluster_info{job="slurm",instance="a",name="demo"}', values: '1x5 stale'},
      {series: 'slurm_cluster_info{job="slurm",instance="a",name="hpc"}', values: '_x6 1x60'},
      {series: 'up{job="slurm",instance="b"}', values: '1x5 stale'},
      {series: 'slurm_cluster_info{job="slurm",instance="b",name="demo"}', values: '1x5 stale'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmExporterDown, exp_alerts: []}

  - name: Other programs' Slurm exporters are stopped
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x60'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x60'},
      {series: 'up{job="slurm",instance="old"}', values: '1x5 0x55'},
      {series: 'up{job="slurm_exporter",instance="older"}', values: '0x60'},
      ]
    alert_rule_test:
      - {eval_time: 45m, alertname: SlurmExporterRedundancyLost, exp_alerts: []}

  - name: The exporter was never up
    interval: 1m
    input_series: [
      {series: 'up{job="slurm-exporter",instance="a"}', values: '0x300'},
      ]
    alert_rule_test:
      - eval_time: 10m
        alertname: SlurmExporterDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The cluster is not being monitored
              description: Prometheus can scrape no exporter of this cluster, so no other Slurm alert can fire.
              runbook: docs/runbooks.md#slurmexporterdown
      - {eval_time: 20m, alertname: SlurmExporterNotFound, exp_alerts: []}

  - name: Only other targets exist
    interval: 1m
    input_series: [
      {series: 'up{job="slurm-nodes",instance="c001"}', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmExporterDown, exp_alerts: []}
      - eval_time: 20m
        alertname: SlurmExporterNotFound
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The Slurm alerts have no data
              description: Prometheus scrapes no slurm-exporter, or slurm-recording.rules.yml is not loaded.
              runbook: docs/runbooks.md#slurmexporternotfound

  - name: slurmdbd is down
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x120'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="accounting"}', values: '1x5 0x54 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="accounting"}', values: '0+60x5 300x54 3660+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="accounting"}', values: '300x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="accounting"}', values: '1+1x120'},
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds{job="hpc",instance="a"}', values: '-7200x10'},
      ]
    alert_rule_test:
      - eval_time: 25m
        alertname: SlurmAccountingUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: Accounting cannot be read
              description: sacct has been failing for a quarter of an hour. If slurmdbd is down, the controller is queueing its records.
              runbook: docs/runbooks.md#slurmaccountingunreachable
      - {eval_time: 45m, alertname: SlurmDataStale, exp_alerts: []}
      - {eval_time: 45m, alertname: SlurmControllerUnreachable, exp_alerts: []}
      - {eval_time: 45m, alertname: SlurmAccountingBehind, exp_alerts: []}

  - name: One sacct fails
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="scheduler"}', values: '1x120'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="scheduler"}', values: '0+60x120'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="scheduler"}', values: '60x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="scheduler"}', values: '1+1x120'},
      {series: 'slurm_exporter_poll_success{job="hpc",instance="a",collector="accounting"}', values: '1x5 0x8 1x60'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{job="hpc",instance="a",collector="accounting"}', values: '0+60x5 300x8 900+60x60'},
      {series: 'slurm_exporter_poll_interval_seconds{job="hpc",instance="a",collector="accounting"}', values: '300x120'},
      {series: 'slurm_exporter_polls_total{job="hpc",instance="a",collector="accounting"}', values: '1+1x120'},
      ]
    alert_rule_test:
      - {eval_time: 22m, alertname: SlurmAccountingUnreachable, exp_alerts: []}

  - name: The state folder stays full
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_state_save_success{job="hpc",instance="a",collector="queue"}', values: '0x300'},
      {series: 'slurm_exporter_state_save_success{job="hpc",instance="a",collector="accounting"}', values: '0x300'},
      ]
    alert_rule_test:
      - eval_time: 35m
        alertname: SlurmExporterStateNotSaved
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, instance: a}
            exp_annotations:
              summary: The exporter cannot save its state
              description: The exporter at a cannot write to its state folder. A restart would lose recent counts and waits.
              runbook: docs/runbooks.md#slurmexporterstatenotsaved

  - name: One save fails
    interval: 1m
    input_series: [
      {series: 'up{job="hpc",instance="a"}', values: '1x120'},
      {series: 'slurm_cluster_info{job="hpc",instance="a",name="hpc"}', values: '1x120'},
      {series: 'slurm_exporter_state_save_success{job="hpc",instance="a",collector="queue"}', values: '0x5 1x60'},
      ]
    alert_rule_test:
      - {eval_time: 35m, alertname: SlurmExporterStateNotSaved, exp_alerts: []}
