# Cases for the alerts that come from accounting.
# The series have no target labels: variants.py repeats these cases with several exporters and clusters.
rule_files: [../slurm-recording.rules.yml, ../slurm-alerts.rules.yml]
group_eval_order: [slurm-recording, slurm-availability, slurm-queue, slurm-controller, slurm-jobs, slurm-nodes]
tests:
  - name: Waste on 320 CPUs
    interval: 1m
    input_series: [
      &up {series: 'up', values: '1x300'},
      &name {series: 'slurm_cluster_info{name="hpc"}', values: '1x300'},
      &accounting-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="accounting"}', values: '0+60x300'},
      &accounting-interval {series: 'slurm_exporter_poll_interval_seconds{collector="accounting"}', values: '300x300'},
      &accounting-polls {series: 'slurm_exporter_polls_total{collector="accounting"}', values: '1+1x300'},
      &nodes-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="nodes"}', values: '0+60x300'},
      &nodes-interval {series: 'slurm_exporter_poll_interval_seconds{collector="nodes"}', values: '120x300'},
      &nodes-polls {series: 'slurm_exporter_polls_total{collector="nodes"}', values: '1+1x300'},
      {series: 'slurm_cluster_cpus{state="allocated"}', values: '320x300'},
      {series: 'slurm_user_unused_cpu_seconds{user="ada"}', values: '7200000x300'},
      {series: 'slurm_user_efficiency_ratio{user="ada",resource="cpu"}', values: '0.1x300'},
      ]
    alert_rule_test:
      - eval_time: 65m
        alertname: SlurmUserWastingCpus
        exp_alerts:
          - exp_labels: {severity: info, slurm_cluster: hpc, user: ada}
            exp_annotations:
              summary: One user leaves much of their allocation idle
              description: The jobs of ada that ended in the last day left 2k CPU-hours unused.
              runbook: docs/runbooks.md#slurmuserwastingcpus

  - name: Waste on a million CPUs
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls, *nodes-polled,
      *nodes-interval, *nodes-polls,
      {series: 'slurm_cluster_cpus{state="allocated"}', values: '1000000x300'},
      {series: 'slurm_user_unused_cpu_seconds{user="ada"}', values: '7200000x300'},
      {series: 'slurm_user_efficiency_ratio{user="ada",resource="cpu"}', values: '0.1x300'},
      {series: 'slurm_user_unused_cpu_seconds{user="ben"}', values: '288000000x300'},
      {series: 'slurm_user_efficiency_ratio{user="ben",resource="cpu"}', values: '0.1x300'},
      ]
    alert_rule_test:
      - eval_time: 65m
        alertname: SlurmUserWastingCpus
        exp_alerts:
          - exp_labels: {severity: info, slurm_cluster: hpc, user: ben}
            exp_annotations:
              summary: One user leaves much of their allocation idle
              description: The jobs of ben that ended in the last day left 80k CPU-hours unused.
              runbook: docs/runbooks.md#slurmuserwastingcpus

  - name: Small, efficient, pooled and GPU users
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls, *nodes-polled,
      *nodes-interval, *nodes-polls,
      {series: 'slurm_cluster_cpus{state="allocated"}', values: '320x300'},
      {series: 'slurm_user_unused_cpu_seconds{user="small"}', values: '72000x300'},
      {series: 'slurm_user_efficiency_ratio{user="small",resource="cpu"}', values: '0.01x300'},
      {series: 'slurm_user_unused_cpu_seconds{user="efficient"}', values: '3600000x300'},
      {series: 'slurm_user_efficiency_ratio{user="efficient",resource="cpu"}', values: '0.85x300'},
      {series: 'slurm_user_unused_cpu_seconds{user="__other__"}', values: '7200000x300'},
      {series: 'slurm_user_efficiency_ratio{user="__other__",resource="cpu"}', values: '0.1x300'},
      {series: 'slurm_user_unused_cpu_seconds{user="trainer"}', values: '7200000x300'},
      {series: 'slurm_user_efficiency_ratio{user="trainer",resource="cpu"}', values: '0.1x300'},
      {series: 'slurm_finished_gpu_seconds_total{user="trainer",account="a",partition="gpu"}', values: '0+3600x300'},
      ]
    alert_rule_test:
      - {eval_time: 65m, alertname: SlurmUserWastingCpus, exp_alerts: []}

  - name: Short jobs from an old user and a new one
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls,
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds', values: '-180+60x300'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="cpu",state="completed"}', values: '0+20x90'},
      {series: 'slurm_finished_short_jobs_total{user="ada",account="a",partition="cpu"}', values: '0+20x90'},
      {series: 'slurm_finished_jobs_total{user="new",account="a",partition="cpu",state="completed"}', values: '_x57 0x4 700x30'},
      {series: 'slurm_finished_short_jobs_total{user="new",account="a",partition="cpu"}', values: '_x57 0x4 700x30'},
      ]
    alert_rule_test:
      - eval_time: 85m
        alertname: SlurmUserManyShortJobs
        exp_alerts:
          - exp_labels: {severity: info, slurm_cluster: hpc, user: ada}
            exp_annotations:
              summary: One user runs many short jobs
              description: ada ran 1.2k jobs of under five minutes in the last hour.
              runbook: docs/runbooks.md#slurmusermanyshortjobs
          - exp_labels: {severity: info, slurm_cluster: hpc, user: new}
            exp_annotations:
              summary: One user runs many short jobs
              description: new ran 700 jobs of under five minutes in the last hour.
              runbook: docs/runbooks.md#slurmusermanyshortjobs

  - name: A minority, the pool, and totals from long ago
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls,
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds', values: '-180+60x300'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="cpu",state="completed"}', values: '0+200x90'},
      {series: 'slurm_finished_short_jobs_total{user="ada",account="a",partition="cpu"}', values: '0+20x90'},
      {series: 'slurm_finished_jobs_total{user="__other__",account="a",partition="cpu",state="completed"}', values: '0+20x90'},
      {series: 'slurm_finished_short_jobs_total{user="__other__",account="a",partition="cpu"}', values: '0+20x90'},
      {series: 'slurm_finished_jobs_total{user="old",account="a",partition="cpu",state="completed"}', values: '90000x300'},
      {series: 'slurm_finished_short_jobs_total{user="old",account="a",partition="cpu"}', values: '90000x300'},
      ]
    alert_rule_test:
      - {eval_time: 30m, alertname: SlurmUserManyShortJobs, exp_alerts: []}
      - {eval_time: 85m, alertname: SlurmUserManyShortJobs, exp_alerts: []}

  - name: A day of jobs arrives at once after an outage
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls,
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds', values: '-86400x61 3540+60x30'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="cpu",state="completed"}', values: '0x61 2000x30'},
      {series: 'slurm_finished_short_jobs_total{user="ada",account="a",partition="cpu"}', values: '0x61 2000x30'},
      ]
    alert_rule_test:
      - {eval_time: 85m, alertname: SlurmUserManyShortJobs, exp_alerts: []}

  - name: Jobs of three users fail, and jobs of a private cluster
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls,
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds', values: '-180+60x300'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="cpu",state="failed"}', values: '0+1x90'},
      {series: 'slurm_finished_jobs_total{user="ben",account="a",partition="cpu",state="failed"}', values: '0+1x90'},
      {series: 'slurm_finished_jobs_total{user="cho",account="a",partition="cpu",state="node_fail"}', values: '0+1x90'},
      {series: 'slurm_finished_jobs_total{user="dee",account="a",partition="cpu",state="completed"}', values: '0+3x90'},
      {series: 'slurm_finished_jobs_total{user="__other__",account="a",partition="gpu",state="failed"}', values: '0+3x90'},
      {series: 'slurm_finished_jobs_total{user="__other__",account="a",partition="gpu",state="completed"}', values: '0+1x90'},
      ]
    alert_rule_test:
      - eval_time: 90m
        alertname: SlurmJobFailureRateHigh
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: cpu}
            exp_annotations:
              summary: Many users' jobs are failing
              description: 50% of the jobs that ended in partition cpu in the last hour failed.
              runbook: docs/runbooks.md#slurmjobfailureratehigh
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: gpu}
            exp_annotations:
              summary: Many users' jobs are failing
              description: 75% of the jobs that ended in partition gpu in the last hour failed.
              runbook: docs/runbooks.md#slurmjobfailureratehigh
      - {eval_time: 90m, alertname: SlurmUserJobsFailing, exp_alerts: []}

  - name: One user's broken array is that user's problem
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls,
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds', values: '-180+60x300'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="cpu",state="failed"}', values: '_x57 0x4 5000x30'},
      {series: 'slurm_finished_jobs_total{user="ben",account="a",partition="cpu",state="completed"}', values: '0+5x90'},
      {series: 'slurm_finished_jobs_total{user="ben",account="a",partition="cpu",state="failed"}', values: '0+0.1x90'},
      {series: 'slurm_finished_jobs_total{user="cho",account="a",partition="cpu",state="completed"}', values: '0+5x90'},
      {series: 'slurm_finished_jobs_total{user="cho",account="a",partition="cpu",state="failed"}', values: '0+0.1x90'},
      ]
    alert_rule_test:
      - eval_time: 90m
        alertname: SlurmUserJobsFailing
        exp_alerts:
          - exp_labels: {severity: info, slurm_cluster: hpc, user: ada}
            exp_annotations:
              summary: Most of one user's jobs are failing
              description: 5k jobs of ada failed in the last hour.
              runbook: docs/runbooks.md#slurmuserjobsfailing
      - {eval_time: 90m, alertname: SlurmJobFailureRateHigh, exp_alerts: []}

  - name: Cancellations, a handful of failures, and a counter reset
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls,
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds', values: '-180+60x300'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="cpu",state="cancelled"}', values: '0+500x90'},
      {series: 'slurm_finished_jobs_total{user="busy",account="a",partition="cpu",state="failed"}', values: '0+5x90'},
      {series: 'slurm_finished_jobs_total{user="busy",account="a",partition="cpu",state="completed"}', values: '0+500x90'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="debug",state="failed"}', values: '_x57 0x4 2x30'},
      {series: 'slurm_finished_jobs_total{user="ben",account="a",partition="debug",state="failed"}', values: '_x57 0x4 2x30'},
      {series: 'slurm_finished_jobs_total{user="cho",account="a",partition="debug",state="failed"}', values: '_x57 0x4 2x30'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="debug",state="out_of_memory"}', values: '_x57 0x4 4x30'},
      {series: 'slurm_finished_jobs_total{user="dee",account="a",partition="cpu",state="failed"}', values: '90000x40 0x50'},
      {series: 'slurm_finished_jobs_total{user="dee",account="a",partition="cpu",state="out_of_memory"}', values: '90000x40 0x50'},
      {series: 'slurm_finished_jobs_total{user="dee",account="a",partition="cpu",state="completed"}', values: '900000+5x40 0+5x50'},
      ]
    alert_rule_test:
      - {eval_time: 90m, alertname: SlurmJobFailureRateHigh, exp_alerts: []}
      - {eval_time: 90m, alertname: SlurmUserJobsFailing, exp_alerts: []}
      - {eval_time: 90m, alertname: SlurmOutOfMemoryRateHigh, exp_alerts: []}

  - name: A fifth of the jobs run out of memory
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls,
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds', values: '-180+60x300'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="cpu",state="out_of_memory"}', values: '0+1x90'},
      {series: 'slurm_finished_jobs_total{user="ben",account="a",partition="cpu",state="completed"}', values: '0+4x90'},
      {series: 'slurm_finished_jobs_total{user="ada",account="a",partition="large",state="out_of_memory"}', values: '0+1x90'},
      {series: 'slurm_finished_jobs_total{user="ben",account="a",partition="large",state="completed"}', values: '0+400x90'},
      ]
    alert_rule_test:
      - eval_time: 85m
        alertname: SlurmOutOfMemoryRateHigh
        exp_alerts:
          - exp_labels: {severity: info, slurm_cluster: hpc, partition: cpu}
            exp_annotations:
              summary: Many jobs run out of memory
              description: 20% of the jobs that ended in partition cpu in the last hour ran out of memory.
              runbook: docs/runbooks.md#slurmoutofmemoryratehigh

  - name: sacct answers, but the count does not advance
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls,
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 80m, alertname: SlurmAccountingBehind, exp_alerts: []}
      - eval_time: 95m
        alertname: SlurmAccountingBehind
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: Accounting is behind
              description: Jobs that ended in the last 1h 35m 0s may not have been counted yet.
              runbook: docs/runbooks.md#slurmaccountingbehind

  - name: Accounting catches up after an outage
    interval: 1m
    input_series: [
      *up, *name, *accounting-polled, *accounting-interval, *accounting-polls,
      {series: 'slurm_exporter_accounting_complete_timestamp_seconds', values: '-86400+4380x20 1080+60x30'},
      ]
    alert_rule_test:
      - {eval_time: 35m, alertname: SlurmAccountingBehind, exp_alerts: []}
