# Routing and inhibition for the Slurm alerts. Put your own addresses in global and receivers.
global:
  smtp_smarthost: localhost:25
  smtp_require_tls: false  # Only because the relay is on this host.
  smtp_from: alertmanager@example.org

templates:
  - slurm.tmpl

route:
  receiver: slurm-tickets
  # One message lists every partition or user that an alert names.
  group_by: [cluster, slurm_cluster, alertname]
  # Longer than the rules' interval, so that a cause arrives in time to inhibit its symptoms.
  group_wait: 2m
  group_interval: 5m
  repeat_interval: 1d
  routes:
    - matchers: [severity="critical"]
      receiver: slurm-urgent
      group_wait: 30s
      repeat_interval: 4h
    - matchers: [severity="info"]
      receiver: slurm-digest
      group_by: [cluster, slurm_cluster]
      group_wait: 30m
      group_interval: 1d
    # A failed rack raises both of these.
    - matchers: [alertname=~"SlurmNodesDown|SlurmPartitionNodesDown"]
      group_by: [cluster, slurm_cluster]

receivers:
  - name: slurm-urgent
    email_configs:
      - &mail
        to: hpc-oncall@example.org
        send_resolved: true
        headers:
          Subject: '{{ template "slurm.title" . }}'
        text: '{{ template "slurm.text" . }}'
        html: ""
  - name: slurm-tickets
    email_configs:
      - <<: *mail
        to: hpc-admins@example.org
  - name: slurm-digest
    email_configs:
      - <<: *mail
        to: hpc-support@example.org
        send_resolved: false

# A cause silences its symptoms, in its own cluster only.
inhibit_rules:
  - source_matchers: [alertname=~"SlurmControllerUnreachable|SlurmExporterDown"]
    target_matchers: [alertname=~"Slurm.+", alertname!~"SlurmControllerUnreachable|SlurmExporterDown"]
    equal: [cluster, slurm_cluster]

  # Losing the exporter does not mean that the controller is back.
  - source_matchers: [alertname="SlurmExporterDown"]
    target_matchers: [alertname="SlurmControllerUnreachable"]
    equal: [cluster, slurm_cluster]

  # SlurmDbdQueueFull still gets through: it says that the outage is about to lose data.
  - source_matchers: [alertname=~"SlurmAccountingUnreachable|SlurmDbdQueueFull"]
    target_matchers: [alertname=~"SlurmAccountingBehind|SlurmDbdQueueFilling"]
    equal: [cluster, slurm_cluster]

  - source_matchers: [alertname="SlurmDbdQueueFilling"]
    target_matchers: [alertname="SlurmAccountingBehind"]
    equal: [cluster, slurm_cluster]

  - source_matchers: [alertname="SlurmAccountingUnreachable"]
    target_matchers: [alertname="SlurmDataStale", collector="config"]
    equal: [cluster, slurm_cluster]

  - source_matchers: [alertname="SlurmJobTableFull"]
    target_matchers: [alertname="SlurmJobTableFilling"]
    equal: [cluster, slurm_cluster]

  - source_matchers: [alertname="SlurmServerThreadsHigh"]
    target_matchers: [alertname=~"SlurmSchedulerSlow|SlurmBackfillStalled|SlurmBackfillIncomplete"]
    equal: [cluster, slurm_cluster]

  - source_matchers: [alertname="SlurmPartitionNodesDown"]
    target_matchers: [alertname=~"SlurmBacklog|SlurmJobStarving|SlurmIdle.+"]
    equal: [cluster, slurm_cluster, partition]

  - source_matchers: [alertname="SlurmBacklog"]
    target_matchers: [alertname="SlurmJobStarving"]
    equal: [cluster, slurm_cluster, partition]

  - source_matchers: [alertname="SlurmJobFailureRateHigh"]
    target_matchers: [alertname="SlurmUserJobsFailing"]
    equal: [cluster, slurm_cluster]
