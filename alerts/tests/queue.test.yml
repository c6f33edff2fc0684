# Cases for the queue alerts.
# The series have no target labels: variants.py repeats these cases with several exporters and clusters.
rule_files: [../slurm-recording.rules.yml, ../slurm-alerts.rules.yml]
group_eval_order: [slurm-recording, slurm-availability, slurm-queue, slurm-controller, slurm-jobs, slurm-nodes]
tests:
  - name: A stuck GPU queue fires beside a busy CPU queue
    interval: 1m
    input_series: [
      &up {series: 'up', values: '1x300'},
      &name {series: 'slurm_cluster_info{name="hpc"}', values: '1x300'},
      &queue-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="queue"}', values: '0+60x300'},
      &queue-interval {series: 'slurm_exporter_poll_interval_seconds{collector="queue"}', values: '120x300'},
      &queue-polls {series: 'slurm_exporter_polls_total{collector="queue"}', values: '1+1x300'},
      {series: 'slurm_partition_pending_jobs{partition="gpu",reason="Priority",class="ready",eligible="true"}', values: '40x300'},
      {series: 'slurm_partition_started_jobs_total{partition="gpu"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="gpu"}', values: '0x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="Priority",class="ready",eligible="true"}', values: '5000x300'},
      {series: 'slurm_partition_started_jobs_total{partition="cpu"}', values: '0+100x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 85m, alertname: SlurmBacklog, exp_alerts: []}
      - eval_time: 100m
        alertname: SlurmBacklog
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: gpu}
            exp_annotations:
              summary: Ready jobs are piling up
              description: The jobs that are ready to run in partition gpu would take 2d 18h 40m 0s to start at the present rate.
              runbook: docs/runbooks.md#slurmbacklog

  - name: A slow queue fires at any size, and resolves when it empties
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      {series: 'slurm_partition_pending_jobs{partition="small",reason="Priority",class="ready",eligible="true"}', values: '40x200 0x100'},
      {series: 'slurm_partition_started_jobs_total{partition="small"}', values: '0+0.0173x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="small"}', values: '0x300'},
      {series: 'slurm_partition_pending_jobs{partition="large",reason="Priority",class="ready",eligible="true"}', values: '400000x200 0x100'},
      {series: 'slurm_partition_started_jobs_total{partition="large"}', values: '0+173x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="large"}', values: '0x300'},
      ]
    alert_rule_test:
      - eval_time: 200m
        alertname: SlurmBacklog
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: small}
            exp_annotations:
              summary: Ready jobs are piling up
              description: The jobs that are ready to run in partition small would take 1d 14h 32m 8s to start at the present rate.
              runbook: docs/runbooks.md#slurmbacklog
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: large}
            exp_annotations:
              summary: Ready jobs are piling up
              description: The jobs that are ready to run in partition large would take 1d 14h 32m 8s to start at the present rate.
              runbook: docs/runbooks.md#slurmbacklog
      - {eval_time: 215m, alertname: SlurmBacklog, exp_alerts: []}

  - name: A million jobs that are not ready are no backlog
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="None",class="ready",eligible="true"}', values: '0x300'},
      {series: 'slurm_partition_started_jobs_total{partition="cpu"}', values: '0x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="JobHeldUser",class="held",eligible="false"}', values: '1000000x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="Dependency",class="dependency",eligible="false"}', values: '1000000x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="JobArrayTaskLimit",class="throttled",eligible="false"}', values: '1000000x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="BeginTime",class="begin_time",eligible="false"}', values: '1000000x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="QOSMaxJobsPerUserLimit",class="limit",eligible="true"}', values: '1000000x300'},
      # A throttled array with one task ready, which has waited long.
      {series: 'slurm_partition_pending_jobs{partition="array",reason="Priority",class="ready",eligible="true"}', values: '1x300'},
      {series: 'slurm_partition_started_jobs_total{partition="array"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="array"}', values: '-7200x300'},
      {series: 'slurm_partition_pending_jobs{partition="array",reason="JobArrayTaskLimit",class="throttled",eligible="false"}', values: '1000000x300'},
      ]
    alert_rule_test:
      - {eval_time: 100m, alertname: SlurmBacklog, exp_alerts: []}
      - {eval_time: 100m, alertname: SlurmJobStarving, exp_alerts: []}

  - name: A handful of jobs is no backlog, however slow
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="Priority",class="ready",eligible="true"}', values: '9x300'},
      {series: 'slurm_partition_started_jobs_total{partition="cpu"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 215m, alertname: SlurmBacklog, exp_alerts: []}

  - name: Queues that are moving are no backlog
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      # Idle for two hours, then an array that needs 17 hours: the idle time must not dilute the rate.
      {series: 'slurm_partition_pending_jobs{partition="burst",reason="Priority",class="ready",eligible="true"}', values: '0x119 1000x180'},
      {series: 'slurm_partition_started_jobs_total{partition="burst"}', values: '0x119 1+1x180'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="burst"}', values: '_x120 7200x180'},
      # Its jobs also name another partition, and start there.
      {series: 'slurm_partition_pending_jobs{partition="second",reason="Priority",class="ready",eligible="true"}', values: '5000-10x300'},
      {series: 'slurm_partition_started_jobs_total{partition="second"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="second"}', values: '0x300'},
      # Likewise, and new ones keep coming.
      {series: 'slurm_partition_pending_jobs{partition="flow",reason="Priority",class="ready",eligible="true"}', values: '200x300'},
      {series: 'slurm_partition_started_jobs_total{partition="flow"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="flow"}', values: '-600+60x300'},
      # The exporter restarted.
      {series: 'slurm_partition_pending_jobs{partition="restart",reason="Priority",class="ready",eligible="true"}', values: '1000x300'},
      {series: 'slurm_partition_started_jobs_total{partition="restart"}', values: '0+5x150 0+5x150'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="restart"}', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 100m, alertname: SlurmBacklog, exp_alerts: []}
      - {eval_time: 170m, alertname: SlurmBacklog, exp_alerts: []}
      - {eval_time: 215m, alertname: SlurmBacklog, exp_alerts: []}

  - name: Planned outages are no backlog, and starve nobody
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      &nodes-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="nodes"}', values: '0+60x300'},
      &nodes-interval {series: 'slurm_exporter_poll_interval_seconds{collector="nodes"}', values: '120x300'},
      &nodes-polls {series: 'slurm_exporter_polls_total{collector="nodes"}', values: '1+1x300'},
      &partitions-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="partitions"}', values: '0+60x300'},
      &partitions-interval {series: 'slurm_exporter_poll_interval_seconds{collector="partitions"}', values: '300x300'},
      &partitions-polls {series: 'slurm_exporter_polls_total{collector="partitions"}', values: '1+1x300'},
      &reservations-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="reservations"}', values: '0+60x300'},
      &reservations-interval {series: 'slurm_exporter_poll_interval_seconds{collector="reservations"}', values: '300x300'},
      &reservations-polls {series: 'slurm_exporter_polls_total{collector="reservations"}', values: '1+1x300'},
      # In maintenance.
      {series: 'slurm_partition_pending_jobs{partition="now",reason="Priority",class="ready",eligible="true"}', values: '500x300'},
      {series: 'slurm_partition_started_jobs_total{partition="now"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="now"}', values: '-400000x300'},
      {series: 'slurm_partition_nodes_by_state{partition="now",state="maintenance"}', values: '10x300'},
      # Emptying for it.
      {series: 'slurm_partition_pending_jobs{partition="soon",reason="Priority",class="ready",eligible="true"}', values: '500x300'},
      {series: 'slurm_partition_started_jobs_total{partition="soon"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="soon"}', values: '-400000x300'},
      {series: 'slurm_partition_nodes_by_state{partition="soon",state="allocated"}', values: '10x300'},
      {series: 'slurm_partition_pending_jobs{partition="soon",reason="ReqNodeNotAvail",class="unavailable",eligible="true"}', values: '3x300'},
      {series: 'slurm_reservation_size_nodes{reservation="upgrade"}', values: '10x300'},
      {series: 'slurm_reservation_start_timestamp_seconds{reservation="upgrade"}', values: '86400x300'},
      {series: 'slurm_reservation_end_timestamp_seconds{reservation="upgrade"}', values: '172800x300'},
      {series: 'slurm_reservation_active{reservation="upgrade"}', values: '0x300'},
      {series: 'slurm_reservation_active_maintenance{reservation="upgrade"}', values: '0x300'},
      # Stopped.
      {series: 'slurm_partition_pending_jobs{partition="closed",reason="Priority",class="ready",eligible="true"}', values: '500x300'},
      {series: 'slurm_partition_started_jobs_total{partition="closed"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="closed"}', values: '-400000x300'},
      {series: 'slurm_partition_up{partition="closed"}', values: '0x300'},
      # Just back, and catching up.
      {series: 'slurm_partition_pending_jobs{partition="back",reason="Priority",class="ready",eligible="true"}', values: '500x300'},
      {series: 'slurm_partition_started_jobs_total{partition="back"}', values: '0x60 10+10x240'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="back"}', values: '-400000x300'},
      {series: 'slurm_partition_nodes_by_state{partition="back",state="maintenance"}', values: '10x60 0x240'},
      {series: 'slurm_partition_nodes_by_state{partition="back",state="allocated"}', values: '0x60 10x240'},
      ]
    alert_rule_test:
      - {eval_time: 55m, alertname: SlurmBacklog, exp_alerts: []}
      - {eval_time: 125m, alertname: SlurmBacklog, exp_alerts: []}
      - {eval_time: 125m, alertname: SlurmJobStarving, exp_alerts: []}

  - name: Nodes switched off during a maintenance are no backlog
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls, *nodes-polled, *nodes-interval,
      *nodes-polls, *reservations-polled, *reservations-interval, *reservations-polls,
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="Priority",class="ready",eligible="true"}', values: '500x300'},
      {series: 'slurm_partition_started_jobs_total{partition="cpu"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_partition_nodes_by_state{partition="cpu",state="down"}', values: '10x300'},
      {series: 'slurm_cluster_nodes{state="down"}', values: '10x300'},
      {series: 'slurm_reservation_size_nodes{reservation="upgrade"}', values: '10x300'},
      {series: 'slurm_reservation_start_timestamp_seconds{reservation="upgrade"}', values: '-600x300'},
      {series: 'slurm_reservation_end_timestamp_seconds{reservation="upgrade"}', values: '86400x300'},
      {series: 'slurm_reservation_active{reservation="upgrade"}', values: '1x300'},
      {series: 'slurm_reservation_active_maintenance{reservation="upgrade"}', values: '1x300'},
      ]
    alert_rule_test:
      - {eval_time: 60m, alertname: SlurmBacklog, exp_alerts: []}

  - name: A small, distant or standing reservation hides no backlog
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls, *nodes-polled, *nodes-interval,
      *nodes-polls, *reservations-polled, *reservations-interval, *reservations-polls,
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="Priority",class="ready",eligible="true"}', values: '500x300'},
      {series: 'slurm_partition_started_jobs_total{partition="cpu"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_partition_nodes_by_state{partition="cpu",state="allocated"}', values: '99x300'},
      {series: 'slurm_partition_nodes_by_state{partition="cpu",state="maintenance"}', values: '1x300'},
      {series: 'slurm_cluster_nodes{state="allocated"}', values: '99x300'},
      {series: 'slurm_cluster_nodes{state="maintenance"}', values: '1x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="ReqNodeNotAvail",class="unavailable",eligible="true"}', values: '3x300'},
      {series: 'slurm_reservation_size_nodes{reservation="repair"}', values: '1x300'},
      {series: 'slurm_reservation_start_timestamp_seconds{reservation="repair"}', values: '-600x300'},
      {series: 'slurm_reservation_end_timestamp_seconds{reservation="repair"}', values: '86400x300'},
      {series: 'slurm_reservation_active{reservation="repair"}', values: '1x300'},
      {series: 'slurm_reservation_active_maintenance{reservation="repair"}', values: '1x300'},
      {series: 'slurm_reservation_size_nodes{reservation="course"}', values: '4x300'},
      {series: 'slurm_reservation_start_timestamp_seconds{reservation="course"}', values: '86400x300'},
      {series: 'slurm_reservation_end_timestamp_seconds{reservation="course"}', values: '90000x300'},
      {series: 'slurm_reservation_active{reservation="course"}', values: '0x300'},
      {series: 'slurm_reservation_active_maintenance{reservation="course"}', values: '0x300'},
      {series: 'slurm_reservation_size_nodes{reservation="standing"}', values: '60x300'},
      {series: 'slurm_reservation_start_timestamp_seconds{reservation="standing"}', values: '-600x300'},
      {series: 'slurm_reservation_end_timestamp_seconds{reservation="standing"}', values: '86400x300'},
      {series: 'slurm_reservation_active{reservation="standing"}', values: '1x300'},
      {series: 'slurm_reservation_active_maintenance{reservation="standing"}', values: '0x300'},
      {series: 'slurm_reservation_size_nodes{reservation="over"}', values: '100x300'},
      {series: 'slurm_reservation_start_timestamp_seconds{reservation="over"}', values: '-7200x300'},
      {series: 'slurm_reservation_end_timestamp_seconds{reservation="over"}', values: '-600x300'},
      {series: 'slurm_reservation_active{reservation="over"}', values: '0x300'},
      {series: 'slurm_reservation_active_maintenance{reservation="over"}', values: '0x300'},
      {series: 'slurm_reservation_size_nodes{reservation="next-month"}', values: '100x300'},
      {series: 'slurm_reservation_start_timestamp_seconds{reservation="next-month"}', values: '2592000x300'},
      {series: 'slurm_reservation_end_timestamp_seconds{reservation="next-month"}', values: '2678400x300'},
      {series: 'slurm_reservation_active{reservation="next-month"}', values: '0x300'},
      {series: 'slurm_reservation_active_maintenance{reservation="next-month"}', values: '0x300'},
      ]
    alert_rule_test:
      - eval_time: 60m
        alertname: SlurmBacklog
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: cpu}
            exp_annotations:
              summary: Ready jobs are piling up
              description: The jobs that are ready to run in partition cpu would take 20d 20h 0m 0s to start at the present rate.
              runbook: docs/runbooks.md#slurmbacklog

  - name: Where reservations are pooled, many blocked jobs mean a maintenance and a few do not
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls, *reservations-polled,
      *reservations-interval, *reservations-polls,
      {series: 'slurm_reservation_active{reservation="__other__"}', values: '0x300'},
      {series: 'slurm_partition_pending_jobs{partition="soon",reason="Priority",class="ready",eligible="true"}', values: '20x300'},
      {series: 'slurm_partition_started_jobs_total{partition="soon"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="soon"}', values: '-7200x300'},
      {series: 'slurm_partition_pending_jobs{partition="soon",reason="ReqNodeNotAvail",class="unavailable",eligible="true"}', values: '3x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="Priority",class="ready",eligible="true"}', values: '500x300'},
      {series: 'slurm_partition_started_jobs_total{partition="cpu"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="ReqNodeNotAvail",class="unavailable",eligible="true"}', values: '3x300'},
      ]
    alert_rule_test:
      - eval_time: 60m
        alertname: SlurmBacklog
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: cpu}
            exp_annotations:
              summary: Ready jobs are piling up
              description: The jobs that are ready to run in partition cpu would take 20d 20h 0m 0s to start at the present rate.
              runbook: docs/runbooks.md#slurmbacklog

  - name: One job starves while others start
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      {series: 'slurm_partition_pending_jobs{partition="cpu",reason="Priority",class="ready",eligible="true"}', values: '1x300'},
      {series: 'slurm_partition_started_jobs_total{partition="cpu"}', values: '0+50x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-259200x300'},
      {series: 'slurm_partition_pending_jobs{partition="gpu",reason="Priority",class="ready",eligible="true"}', values: '1x300'},
      {series: 'slurm_partition_started_jobs_total{partition="gpu"}', values: '0x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="gpu"}', values: '-86400x300'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmJobStarving, exp_alerts: []}
      - eval_time: 40m
        alertname: SlurmJobStarving
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: cpu}
            exp_annotations:
              summary: A ready job has waited for days
              description: A job in partition cpu has been ready to run for 3d 0h 40m 0s.
              runbook: docs/runbooks.md#slurmjobstarving
      - {eval_time: 40m, alertname: SlurmBacklog, exp_alerts: []}

  - name: CPUs and GPUs are idle while jobs wait for them
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls, *nodes-polled, *nodes-interval,
      *nodes-polls,
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_partition_cpus_by_state{partition="cpu",state="idle"}', values: '400x300'},
      {series: 'slurm_partition_cpus_by_state{partition="cpu",state="allocated"}', values: '600x300'},
      {series: 'slurm_partition_cpus_by_state{partition="cpu",state="unavailable"}', values: '500x300'},
      {series: 'slurm_partition_stranded_cpus{partition="cpu"}', values: '0x300'},
      {series: 'slurm_partition_pending_jobs{partition="gpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="gpu"}', values: '-7200x300'},
      {series: 'slurm_partition_pending_gpus{partition="gpu",class="ready"}', values: '8x300'},
      {series: 'slurm_partition_gpus_by_state{partition="gpu",state="idle",model="a100"}', values: '4x300'},
      {series: 'slurm_partition_gpus_by_state{partition="gpu",state="allocated",model="a100"}', values: '4x300'},
      {series: 'slurm_partition_stranded_gpus{partition="gpu",model="a100"}', values: '0x300'},
      {series: 'slurm_partition_cpus_by_state{partition="gpu",state="idle"}', values: '100x300'},
      {series: 'slurm_partition_cpus_by_state{partition="gpu",state="allocated"}', values: '28x300'},
      {series: 'slurm_partition_cpus_by_state{partition="gpu",state="unavailable"}', values: '0x300'},
      {series: 'slurm_partition_stranded_cpus{partition="gpu"}', values: '0x300'},
      ]
    alert_rule_test:
      - eval_time: 65m
        alertname: SlurmIdleCpusWhileJobsWait
        exp_alerts:
          - exp_labels: {severity: info, slurm_cluster: hpc, partition: cpu}
            exp_annotations:
              summary: CPUs are idle while jobs wait
              description: 40% of the CPUs in partition cpu are idle while ready jobs wait.
              runbook: docs/runbooks.md#slurmidlecpuswhilejobswait
      - eval_time: 65m
        alertname: SlurmIdleGpusWhileJobsWait
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: gpu}
            exp_annotations:
              summary: GPUs are idle while jobs wait for them
              description: 50% of the GPUs in partition gpu are idle while ready jobs ask for GPUs.
              runbook: docs/runbooks.md#slurmidlegpuswhilejobswait

  - name: Idle for a reason
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls, *nodes-polled, *nodes-interval,
      *nodes-polls,
      # Nobody waits.
      {series: 'slurm_partition_pending_jobs{partition="quiet",class="ready"}', values: '0x300'},
      {series: 'slurm_partition_cpus_by_state{partition="quiet",state="idle"}', values: '1000x300'},
      {series: 'slurm_partition_cpus_by_state{partition="quiet",state="allocated"}', values: '0x300'},
      {series: 'slurm_partition_cpus_by_state{partition="quiet",state="unavailable"}', values: '0x300'},
      {series: 'slurm_partition_stranded_cpus{partition="quiet"}', values: '0x300'},
      {series: 'slurm_partition_gpus_by_state{partition="quiet",state="idle",model="a100"}', values: '8x300'},
      {series: 'slurm_partition_gpus_by_state{partition="quiet",state="allocated",model="a100"}', values: '0x300'},
      {series: 'slurm_partition_stranded_gpus{partition="quiet",model="a100"}', values: '0x300'},
      # Memory is full.
      {series: 'slurm_partition_pending_jobs{partition="stranded",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="stranded"}', values: '-7200x300'},
      {series: 'slurm_partition_pending_gpus{partition="stranded",class="ready"}', values: '8x300'},
      {series: 'slurm_partition_cpus_by_state{partition="stranded",state="idle"}', values: '800x300'},
      {series: 'slurm_partition_cpus_by_state{partition="stranded",state="allocated"}', values: '200x300'},
      {series: 'slurm_partition_cpus_by_state{partition="stranded",state="unavailable"}', values: '0x300'},
      {series: 'slurm_partition_stranded_cpus{partition="stranded"}', values: '800x300'},
      {series: 'slurm_partition_gpus_by_state{partition="stranded",state="idle",model="a100"}', values: '6x300'},
      {series: 'slurm_partition_gpus_by_state{partition="stranded",state="allocated",model="a100"}', values: '2x300'},
      {series: 'slurm_partition_stranded_gpus{partition="stranded",model="a100"}', values: '6x300'},
      {series: 'slurm_partition_pending_jobs{partition="bigmem",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="bigmem"}', values: '-7200x300'},
      {series: 'slurm_partition_cpus_by_state{partition="bigmem",state="idle"}', values: '800x300'},
      {series: 'slurm_partition_cpus_by_state{partition="bigmem",state="allocated"}', values: '200x300'},
      {series: 'slurm_partition_cpus_by_state{partition="bigmem",state="unavailable"}', values: '0x300'},
      {series: 'slurm_partition_stranded_cpus{partition="bigmem"}', values: '800x300'},
      # Nodes are being saved for a large job.
      {series: 'slurm_partition_pending_jobs{partition="wide",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="wide"}', values: '-7200x300'},
      {series: 'slurm_partition_cpus_by_state{partition="wide",state="idle"}', values: '500x300'},
      {series: 'slurm_partition_cpus_by_state{partition="wide",state="allocated"}', values: '500x300'},
      {series: 'slurm_partition_cpus_by_state{partition="wide",state="unavailable"}', values: '0x300'},
      {series: 'slurm_partition_stranded_cpus{partition="wide"}', values: '0x300'},
      {series: 'slurm_partition_nodes_by_state{partition="wide",state="planned"}', values: '5x300'},
      {series: 'slurm_partition_nodes_by_state{partition="wide",state="allocated"}', values: '5x300'},
      {series: 'slurm_partition_pending_jobs{partition="wide-gpu",class="ready"}', values: '1x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="wide-gpu"}', values: '-7200x300'},
      {series: 'slurm_partition_pending_gpus{partition="wide-gpu",class="ready"}', values: '80x300'},
      {series: 'slurm_partition_gpus_by_state{partition="wide-gpu",state="idle",model="a100"}', values: '40x300'},
      {series: 'slurm_partition_gpus_by_state{partition="wide-gpu",state="allocated",model="a100"}', values: '40x300'},
      {series: 'slurm_partition_stranded_gpus{partition="wide-gpu",model="a100"}', values: '0x300'},
      {series: 'slurm_partition_nodes_by_state{partition="wide-gpu",state="planned"}', values: '5x300'},
      {series: 'slurm_partition_nodes_by_state{partition="wide-gpu",state="allocated"}', values: '5x300'},
      # The jobs wait for the other resource.
      {series: 'slurm_partition_pending_jobs{partition="gpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="gpu"}', values: '-7200x300'},
      {series: 'slurm_partition_pending_gpus{partition="gpu",class="ready"}', values: '8x300'},
      {series: 'slurm_partition_cpus_by_state{partition="gpu",state="idle"}', values: '100x300'},
      {series: 'slurm_partition_cpus_by_state{partition="gpu",state="allocated"}', values: '28x300'},
      {series: 'slurm_partition_cpus_by_state{partition="gpu",state="unavailable"}', values: '0x300'},
      {series: 'slurm_partition_stranded_cpus{partition="gpu"}', values: '0x300'},
      {series: 'slurm_partition_gpus_by_state{partition="gpu",state="idle",model="a100"}', values: '0x300'},
      {series: 'slurm_partition_gpus_by_state{partition="gpu",state="allocated",model="a100"}', values: '8x300'},
      {series: 'slurm_partition_stranded_gpus{partition="gpu",model="a100"}', values: '0x300'},
      {series: 'slurm_partition_pending_jobs{partition="mixed",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="mixed"}', values: '-7200x300'},
      {series: 'slurm_partition_cpus_by_state{partition="mixed",state="idle"}', values: '0x300'},
      {series: 'slurm_partition_cpus_by_state{partition="mixed",state="allocated"}', values: '128x300'},
      {series: 'slurm_partition_cpus_by_state{partition="mixed",state="unavailable"}', values: '0x300'},
      {series: 'slurm_partition_stranded_cpus{partition="mixed"}', values: '0x300'},
      {series: 'slurm_partition_gpus_by_state{partition="mixed",state="idle",model="a100"}', values: '8x300'},
      {series: 'slurm_partition_gpus_by_state{partition="mixed",state="allocated",model="a100"}', values: '0x300'},
      {series: 'slurm_partition_stranded_gpus{partition="mixed",model="a100"}', values: '0x300'},
      # Broken nodes are not idle.
      {series: 'slurm_partition_pending_jobs{partition="broken",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="broken"}', values: '-7200x300'},
      {series: 'slurm_partition_cpus_by_state{partition="broken",state="idle"}', values: '0x300'},
      {series: 'slurm_partition_cpus_by_state{partition="broken",state="allocated"}', values: '0x300'},
      {series: 'slurm_partition_cpus_by_state{partition="broken",state="unavailable"}', values: '1000x300'},
      {series: 'slurm_partition_stranded_cpus{partition="broken"}', values: '0x300'},
      # No job waits long.
      {series: 'slurm_partition_pending_jobs{partition="brisk",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="brisk"}', values: '-300+60x300'},
      {series: 'slurm_partition_pending_jobs{partition="brisk-gpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="brisk-gpu"}', values: '-300+60x300'},
      {series: 'slurm_partition_pending_gpus{partition="brisk-gpu",class="ready"}', values: '8x300'},
      {series: 'slurm_partition_cpus_by_state{partition="brisk",state="idle"}', values: '500x300'},
      {series: 'slurm_partition_cpus_by_state{partition="brisk",state="allocated"}', values: '500x300'},
      {series: 'slurm_partition_cpus_by_state{partition="brisk",state="unavailable"}', values: '0x300'},
      {series: 'slurm_partition_stranded_cpus{partition="brisk"}', values: '0x300'},
      {series: 'slurm_partition_gpus_by_state{partition="brisk-gpu",state="idle",model="a100"}', values: '4x300'},
      {series: 'slurm_partition_gpus_by_state{partition="brisk-gpu",state="allocated",model="a100"}', values: '4x300'},
      {series: 'slurm_partition_stranded_gpus{partition="brisk-gpu",model="a100"}', values: '0x300'},
      # In maintenance.
      {series: 'slurm_partition_pending_jobs{partition="paused",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="paused"}', values: '-7200x300'},
      {series: 'slurm_partition_cpus_by_state{partition="paused",state="idle"}', values: '500x300'},
      {series: 'slurm_partition_cpus_by_state{partition="paused",state="allocated"}', values: '0x300'},
      {series: 'slurm_partition_cpus_by_state{partition="paused",state="unavailable"}', values: '500x300'},
      {series: 'slurm_partition_stranded_cpus{partition="paused"}', values: '0x300'},
      {series: 'slurm_partition_nodes_by_state{partition="paused",state="maintenance"}', values: '5x300'},
      {series: 'slurm_partition_nodes_by_state{partition="paused",state="idle"}', values: '5x300'},
      {series: 'slurm_partition_pending_jobs{partition="paused-gpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="paused-gpu"}', values: '-7200x300'},
      {series: 'slurm_partition_pending_gpus{partition="paused-gpu",class="ready"}', values: '8x300'},
      {series: 'slurm_partition_gpus_by_state{partition="paused-gpu",state="idle",model="a100"}', values: '4x300'},
      {series: 'slurm_partition_gpus_by_state{partition="paused-gpu",state="allocated",model="a100"}', values: '0x300'},
      {series: 'slurm_partition_stranded_gpus{partition="paused-gpu",model="a100"}', values: '0x300'},
      {series: 'slurm_partition_nodes_by_state{partition="paused-gpu",state="maintenance"}', values: '5x300'},
      {series: 'slurm_partition_nodes_by_state{partition="paused-gpu",state="idle"}', values: '5x300'},
      ]
    alert_rule_test:
      - {eval_time: 65m, alertname: SlurmIdleCpusWhileJobsWait, exp_alerts: []}
      - {eval_time: 65m, alertname: SlurmIdleGpusWhileJobsWait, exp_alerts: []}

  - name: Jobs that can never run
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      {series: 'slurm_reason_pending_jobs{reason="PartitionTimeLimit",class="never"}', values: '3x300'},
      ]
    alert_rule_test:
      - eval_time: 125m
        alertname: SlurmJobsCanNeverRun
        exp_alerts:
          - exp_labels: {severity: info, slurm_cluster: hpc, reason: PartitionTimeLimit}
            exp_annotations:
              summary: Jobs can never run
              description: "Jobs stuck on PartitionTimeLimit until someone changes or cancels them: 3."
              runbook: docs/runbooks.md#slurmjobscanneverrun

  - name: Jobs that may yet run, or were soon mended
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      {series: 'slurm_reason_pending_jobs{reason="Dependency",class="dependency"}', values: '1000x300'},
      {series: 'slurm_reason_pending_jobs{reason="BadConstraints",class="never"}', values: '_x60 3x30'},
      ]
    alert_rule_test:
      - {eval_time: 125m, alertname: SlurmJobsCanNeverRun, exp_alerts: []}

  - name: The job table fills
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      {series: 'slurm_job_table_entries', values: '8500x20 9900x20'},
      {series: 'slurm_config_max_jobs', values: '10000x300'},
      ]
    alert_rule_test:
      - eval_time: 20m
        alertname: SlurmJobTableFilling
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: The job table is nearing MaxJobCount
              description: The job table is at 85% of MaxJobCount. At the limit, submissions fail.
              runbook: docs/runbooks.md#slurmjobtablefilling
      - {eval_time: 20m, alertname: SlurmJobTableFull, exp_alerts: []}
      - eval_time: 35m
        alertname: SlurmJobTableFull
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc}
            exp_annotations:
              summary: The job table is full
              description: The job table is at 99% of MaxJobCount. Submissions are failing or about to.
              runbook: docs/runbooks.md#slurmjobtablefull

  - name: Many jobs under a high limit, and a brief spike
    interval: 1m
    input_series: [
      *up, *name, *queue-polled, *queue-interval, *queue-polls,
      {series: 'slurm_job_table_entries', values: '300000x20 990000x4 300000x20'},
      {series: 'slurm_config_max_jobs', values: '1000000x300'},
      ]
    alert_rule_test:
      - {eval_time: 26m, alertname: SlurmJobTableFilling, exp_alerts: []}
      - {eval_time: 26m, alertname: SlurmJobTableFull, exp_alerts: []}
