# Cases for the controller alerts.
# The series have no target labels: variants.py repeats these cases with several exporters and clusters.
rule_files: [../slurm-recording.rules.yml, ../slurm-alerts.rules.yml]
group_eval_order: [slurm-recording, slurm-availability, slurm-queue, slurm-controller, slurm-jobs, slurm-nodes]
tests:
  - name: Slow cycles, across midnight
    interval: 1m
    input_series: [
      &up {series: 'up', values: '1x300'},
      &name {series: 'slurm_cluster_info{name="hpc"}', values: '1x300'},
      &scheduler-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="scheduler"}', values: '0+60x300'},
      &scheduler-interval {series: 'slurm_exporter_poll_interval_seconds{collector="scheduler"}', values: '60x300'},
      &scheduler-polls {series: 'slurm_exporter_polls_total{collector="scheduler"}', values: '1+1x300'},
      {series: 'slurm_scheduler_last_cycle_seconds{scheduler="main"}', values: '1.5x300'},
      {series: 'slurm_scheduler_cycles_total{scheduler="main"}', values: '9000+20x20 0+20x40'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="main"}', values: '2x300'},
      ]
    alert_rule_test:
      - eval_time: 40m
        alertname: SlurmSchedulerSlow
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: Scheduling cycles are slow
              description: The main scheduler's cycles average 75% of max_sched_time. Other requests wait while one runs.
              runbook: docs/runbooks.md#slurmschedulerslow

  - name: Slow cycles within a raised limit, and long backfill cycles
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_scheduler_last_cycle_seconds{scheduler="main"}', values: '1.5x300'},
      {series: 'slurm_scheduler_cycles_total{scheduler="main"}', values: '0+20x60'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="main"}', values: '8x300'},
      {series: 'slurm_scheduler_last_cycle_seconds{scheduler="backfill"}', values: '25x300'},
      {series: 'slurm_scheduler_cycles_total{scheduler="backfill"}', values: '0+1x60'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="backfill"}', values: '30x300'},
      ]
    alert_rule_test:
      - {eval_time: 40m, alertname: SlurmSchedulerSlow, exp_alerts: []}

  - name: One slow cycle that none followed
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_scheduler_last_cycle_seconds{scheduler="main"}', values: '1.9x300'},
      {series: 'slurm_scheduler_cycles_total{scheduler="main"}', values: '500x300'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="main"}', values: '2x300'},
      ]
    alert_rule_test:
      - {eval_time: 40m, alertname: SlurmSchedulerSlow, exp_alerts: []}

  - name: Backfill stops
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      &queue-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="queue"}', values: '0+60x300'},
      &queue-interval {series: 'slurm_exporter_poll_interval_seconds{collector="queue"}', values: '120x300'},
      &queue-polls {series: 'slurm_exporter_polls_total{collector="queue"}', values: '1+1x300'},
      {series: 'slurm_scheduler_last_cycle_timestamp_seconds{scheduler="backfill"}', values: '0x300'},
      {series: 'slurm_controller_job_events_total{event="submitted"}', values: '0+5x300'},
      {series: 'slurm_config_scheduler_interval_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      ]
    alert_rule_test:
      - {eval_time: 25m, alertname: SlurmBackfillStalled, exp_alerts: []}
      - eval_time: 40m
        alertname: SlurmBackfillStalled
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: Backfill has stopped
              description: No backfill cycle has begun for 40m 0s, although ready jobs wait.
              runbook: docs/runbooks.md#slurmbackfillstalled

  - name: Backfill never begins
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_controller_job_events_total{event="submitted"}', values: '0+5x300'},
      {series: 'slurm_config_scheduler_interval_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_controller_stats_reset_timestamp_seconds', values: '0x300'},
      ]
    alert_rule_test:
      - eval_time: 40m
        alertname: SlurmBackfillStalled
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: Backfill has stopped
              description: No backfill cycle has begun for 40m 0s, although ready jobs wait.
              runbook: docs/runbooks.md#slurmbackfillstalled

  - name: Midnight resets the counters of a working backfill
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_scheduler_last_cycle_timestamp_seconds{scheduler="backfill"}', values: '0+60x300'},
      {series: 'slurm_controller_job_events_total{event="submitted"}', values: '9000+5x10 0+5x60'},
      {series: 'slurm_config_scheduler_interval_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_scheduler_cycles_total{scheduler="backfill"}', values: '2800+2x10 0+2x60'},
      {series: 'slurm_controller_stats_reset_timestamp_seconds', values: '-85740x10 660x60'},
      ]
    alert_rule_test:
      - {eval_time: 15m, alertname: SlurmBackfillStalled, exp_alerts: []}
      - {eval_time: 40m, alertname: SlurmBackfillStalled, exp_alerts: []}

  - name: Backfill rests on an empty queue
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_scheduler_last_cycle_timestamp_seconds{scheduler="backfill"}', values: '-86400x300'},
      {series: 'slurm_controller_job_events_total{event="submitted"}', values: '0+5x300'},
      {series: 'slurm_config_scheduler_interval_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 40m, alertname: SlurmBackfillStalled, exp_alerts: []}

  - name: Backfill rests on a full cluster where nothing changes, even at midnight
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_scheduler_last_cycle_timestamp_seconds{scheduler="backfill"}', values: '-86400x300'},
      {series: 'slurm_controller_job_events_total{event="submitted"}', values: '700x10 0x60'},
      {series: 'slurm_config_scheduler_interval_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      ]
    alert_rule_test:
      - {eval_time: 40m, alertname: SlurmBackfillStalled, exp_alerts: []}

  - name: Backfill rests while the partition is stopped
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      &partitions-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="partitions"}', values: '0+60x300'},
      &partitions-interval {series: 'slurm_exporter_poll_interval_seconds{collector="partitions"}', values: '300x300'},
      &partitions-polls {series: 'slurm_exporter_polls_total{collector="partitions"}', values: '1+1x300'},
      {series: 'slurm_scheduler_last_cycle_timestamp_seconds{scheduler="backfill"}', values: '0x300'},
      {series: 'slurm_controller_job_events_total{event="submitted"}', values: '0+5x300'},
      {series: 'slurm_config_scheduler_interval_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="backfill"}', values: '30x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_partition_up{partition="cpu"}', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 40m, alertname: SlurmBackfillStalled, exp_alerts: []}

  - name: Backfill is set to run rarely
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_scheduler_last_cycle_timestamp_seconds{scheduler="backfill"}', values: '0x300'},
      {series: 'slurm_controller_job_events_total{event="submitted"}', values: '0+5x300'},
      {series: 'slurm_config_scheduler_interval_seconds{scheduler="backfill"}', values: '1800x300'},
      {series: 'slurm_config_scheduler_max_cycle_seconds{scheduler="backfill"}', values: '1800x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      ]
    alert_rule_test:
      - {eval_time: 40m, alertname: SlurmBackfillStalled, exp_alerts: []}

  - name: Backfill is off
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_controller_job_events_total{event="submitted"}', values: '0+5x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_controller_stats_reset_timestamp_seconds', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 40m, alertname: SlurmBackfillStalled, exp_alerts: []}

  - name: Backfill sees an eighth of its queue, across midnight
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_scheduler_last_depth{scheduler="backfill"}', values: '500x59 0 500x70'},
      {series: 'slurm_scheduler_queue_length{scheduler="backfill"}', values: '4000x59 0 4000x70'},
      {series: 'slurm_scheduler_cycles_total{scheduler="backfill"}', values: '2000+2x59 0+2x70'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_scheduler_exits_total{scheduler="backfill",reason="end_of_queue"}', values: '40x59 0x70'},
      ]
    alert_rule_test:
      - eval_time: 125m
        alertname: SlurmBackfillIncomplete
        exp_alerts:
          - exp_labels: {severity: info, slurm_cluster: hpc}
            exp_annotations:
              summary: Backfill does not reach the end of the queue
              description: Backfill considers only 12.5% of its queue. Jobs further down cannot fill gaps.
              runbook: docs/runbooks.md#slurmbackfillincomplete

  - name: Backfill skips jobs but says that it reached the end
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_scheduler_last_depth{scheduler="backfill"}', values: '500x300'},
      {series: 'slurm_scheduler_queue_length{scheduler="backfill"}', values: '4000x300'},
      {series: 'slurm_scheduler_cycles_total{scheduler="backfill"}', values: '2000+2x59 0+2x70'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      {series: 'slurm_scheduler_exits_total{scheduler="backfill",reason="end_of_queue"}', values: '2000+2x59 0+2x70'},
      ]
    alert_rule_test:
      - {eval_time: 125m, alertname: SlurmBackfillIncomplete, exp_alerts: []}

  - name: The unreached jobs are all stopped by limits
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_scheduler_last_depth{scheduler="backfill"}', values: '500x300'},
      {series: 'slurm_scheduler_queue_length{scheduler="backfill"}', values: '4000x300'},
      {series: 'slurm_scheduler_cycles_total{scheduler="backfill"}', values: '0+2x130'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 125m, alertname: SlurmBackfillIncomplete, exp_alerts: []}

  - name: The figures of a cycle long past
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *queue-polled, *queue-interval,
      *queue-polls,
      {series: 'slurm_scheduler_last_depth{scheduler="backfill"}', values: '500x300'},
      {series: 'slurm_scheduler_queue_length{scheduler="backfill"}', values: '4000x300'},
      {series: 'slurm_scheduler_cycles_total{scheduler="backfill"}', values: '700x300'},
      {series: 'slurm_partition_pending_jobs{partition="cpu",class="ready"}', values: '5x300'},
      {series: 'slurm_partition_oldest_ready_timestamp_seconds{partition="cpu"}', values: '-7200x300'},
      ]
    alert_rule_test:
      - {eval_time: 125m, alertname: SlurmBackfillIncomplete, exp_alerts: []}

  - name: A long agent queue on ten nodes
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      &nodes-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="nodes"}', values: '0+60x300'},
      &nodes-interval {series: 'slurm_exporter_poll_interval_seconds{collector="nodes"}', values: '120x300'},
      &nodes-polls {series: 'slurm_exporter_polls_total{collector="nodes"}', values: '1+1x300'},
      {series: 'slurm_controller_agent_queue_length', values: '300x300'},
      {series: 'slurm_cluster_nodes{state="allocated"}', values: '10x300'},
      ]
    alert_rule_test:
      - eval_time: 20m
        alertname: SlurmAgentQueueHigh
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: Messages to nodes are queueing
              description: The controller has 300 messages waiting to go out. Jobs start and end late.
              runbook: docs/runbooks.md#slurmagentqueuehigh

  - name: The same queue on 10,000 nodes
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls, *nodes-polled, *nodes-interval,
      *nodes-polls,
      {series: 'slurm_controller_agent_queue_length', values: '300x300'},
      {series: 'slurm_cluster_nodes{state="allocated"}', values: '10000x300'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmAgentQueueHigh, exp_alerts: []}

  - name: The DBD queue fills, and the config collector fails meanwhile
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_controller_dbd_queue_length', values: '3000x30 9000x20'},
      {series: 'slurm_config_max_dbd_messages', values: '10000x5'},
      ]
    alert_rule_test:
      - eval_time: 30m
        alertname: SlurmDbdQueueFilling
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: Accounting records are queueing
              description: Records waiting for slurmdbd fill 30% of MaxDBDMsgs.
              runbook: docs/runbooks.md#slurmdbdqueuefilling
      - {eval_time: 30m, alertname: SlurmDbdQueueFull, exp_alerts: []}
      - eval_time: 40m
        alertname: SlurmDbdQueueFull
        exp_alerts:
          - exp_labels: {severity: critical, slurm_cluster: hpc}
            exp_annotations:
              summary: Accounting records are about to be lost
              description: Records waiting for slurmdbd fill 90% of MaxDBDMsgs. At the limit, the controller discards them.
              runbook: docs/runbooks.md#slurmdbdqueuefull

  - name: The same queue under a large MaxDBDMsgs
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_controller_dbd_queue_length', values: '9000x300'},
      {series: 'slurm_config_max_dbd_messages', values: '2000000x300'},
      ]
    alert_rule_test:
      - {eval_time: 30m, alertname: SlurmDbdQueueFilling, exp_alerts: []}
      - {eval_time: 30m, alertname: SlurmDbdQueueFull, exp_alerts: []}

  - name: Many threads, with no max_rpc_cnt
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_controller_server_threads', values: '90x300'},
      ]
    alert_rule_test:
      - eval_time: 20m
        alertname: SlurmServerThreadsHigh
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: The controller is saturated with requests
              description: The controller is typically serving 90 requests at once. Commands are slow, and scheduling may be put off.
              runbook: docs/runbooks.md#slurmserverthreadshigh

  - name: Threads near a low max_rpc_cnt
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_controller_server_threads', values: '15x300'},
      {series: 'slurm_config_max_rpc_threads', values: '16x300'},
      ]
    alert_rule_test:
      - eval_time: 20m
        alertname: SlurmServerThreadsHigh
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: The controller is saturated with requests
              description: The controller is typically serving 15 requests at once. Commands are slow, and scheduling may be put off.
              runbook: docs/runbooks.md#slurmserverthreadshigh

  - name: A saturated controller, which the exporter asks only every six minutes
    interval: 1m
    input_series: [
      *up, *name,
      {series: 'slurm_controller_server_threads', values: '90x300'},
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="scheduler"}', values: '0x5 360x5 720x5 1080x5'},
      {series: 'slurm_exporter_poll_success{collector="scheduler"}', values: '1x300'},
      {series: 'slurm_exporter_poll_interval_seconds{collector="scheduler"}', values: '60x300'},
      {series: 'slurm_exporter_polls_total{collector="scheduler"}', values: '1x5 2x5 3x5 4x5'},
      ]
    alert_rule_test:
      - eval_time: 22m
        alertname: SlurmServerThreadsHigh
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: The controller is saturated with requests
              description: The controller is typically serving 90 requests at once. Commands are slow, and scheduling may be put off.
              runbook: docs/runbooks.md#slurmserverthreadshigh

  - name: Many threads under a high max_rpc_cnt
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_controller_server_threads', values: '90x300'},
      {series: 'slurm_config_max_rpc_threads', values: '250x300'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmServerThreadsHigh, exp_alerts: []}

  - name: A burst takes every thread
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_controller_server_threads', values: '3x10 256x4 3x30'},
      ]
    alert_rule_test:
      - {eval_time: 28m, alertname: SlurmServerThreadsHigh, exp_alerts: []}

  - name: watch squeue on a small cluster
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_config_service_user_info{user="root"}', values: '1x300'},
      {series: 'slurm_config_service_user_info{user="slurm"}', values: '1x300'},
      {series: 'slurm_config_service_user_info{user="monitor"}', values: '1x300'},
      {series: 'slurm_user_rpc_requests_total{user="root"}', values: '0+20x60'},
      {series: 'slurm_user_rpc_seconds_total{user="root"}', values: '0+0.01x60'},
      {series: 'slurm_user_rpc_requests_total{user="ada"}', values: '0+60x60'},
      {series: 'slurm_user_rpc_seconds_total{user="ada"}', values: '0+0.03x60'},
      ]
    alert_rule_test:
      - eval_time: 45m
        alertname: SlurmUserRpcFlood
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, user: ada}
            exp_annotations:
              summary: One user is flooding the controller
              description: ada is sending the controller 1.0 requests a second.
              runbook: docs/runbooks.md#slurmuserrpcflood

  - name: watch squeue on a large cluster, beside a job with many cheap steps
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_config_service_user_info{user="root"}', values: '1x300'},
      {series: 'slurm_config_service_user_info{user="slurm"}', values: '1x300'},
      {series: 'slurm_config_service_user_info{user="monitor"}', values: '1x300'},
      {series: 'slurm_user_rpc_requests_total{user="root"}', values: '0+30000x60'},
      {series: 'slurm_user_rpc_seconds_total{user="root"}', values: '0+60x60'},
      {series: 'slurm_user_rpc_requests_total{user="ada"}', values: '0+60x60'},
      {series: 'slurm_user_rpc_seconds_total{user="ada"}', values: '0+10x60'},
      {series: 'slurm_user_rpc_requests_total{user="ben"}', values: '0+300x60'},
      {series: 'slurm_user_rpc_seconds_total{user="ben"}', values: '0+0.2x60'},
      ]
    alert_rule_test:
      - eval_time: 45m
        alertname: SlurmUserRpcFlood
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, user: ada}
            exp_annotations:
              summary: One user is flooding the controller
              description: ada is sending the controller 1.0 requests a second.
              runbook: docs/runbooks.md#slurmuserrpcflood

  - name: Service users and the pool are no culprits
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_config_service_user_info{user="root"}', values: '1x300'},
      {series: 'slurm_config_service_user_info{user="slurm"}', values: '1x300'},
      {series: 'slurm_config_service_user_info{user="monitor"}', values: '1x300'},
      {series: 'slurm_user_rpc_requests_total{user="root"}', values: '0+6000x60'},
      {series: 'slurm_user_rpc_seconds_total{user="root"}', values: '0+20x60'},
      {series: 'slurm_user_rpc_requests_total{user="slurm"}', values: '0+6000x60'},
      {series: 'slurm_user_rpc_seconds_total{user="slurm"}', values: '0+20x60'},
      {series: 'slurm_user_rpc_requests_total{user="monitor"}', values: '0+6000x60'},
      {series: 'slurm_user_rpc_seconds_total{user="monitor"}', values: '0+20x60'},
      {series: 'slurm_user_rpc_requests_total{user="__other__"}', values: '0+6000x60'},
      {series: 'slurm_user_rpc_seconds_total{user="__other__"}', values: '0+20x60'},
      ]
    alert_rule_test:
      - {eval_time: 45m, alertname: SlurmUserRpcFlood, exp_alerts: []}

  - name: A reset of large totals, and one burst of submissions
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_config_service_user_info{user="root"}', values: '1x300'},
      {series: 'slurm_config_service_user_info{user="slurm"}', values: '1x300'},
      {series: 'slurm_config_service_user_info{user="monitor"}', values: '1x300'},
      {series: 'slurm_user_rpc_requests_total{user="ada"}', values: '9000000+2x10 0+2x60'},
      {series: 'slurm_user_rpc_seconds_total{user="ada"}', values: '90000+0.01x10 0+0.01x60'},
      {series: 'slurm_user_rpc_requests_total{user="ben"}', values: '0x10 20000x60'},
      {series: 'slurm_user_rpc_seconds_total{user="ben"}', values: '0x10 200x60'},
      ]
    alert_rule_test:
      - {eval_time: 42m, alertname: SlurmUserRpcFlood, exp_alerts: []}

  - name: Nobody is blamed before the service users are known
    interval: 1m
    input_series: [
      *up, *name, *scheduler-polled, *scheduler-interval, *scheduler-polls,
      {series: 'slurm_user_rpc_requests_total{user="slurm"}', values: '0+6000x60'},
      {series: 'slurm_user_rpc_seconds_total{user="slurm"}', values: '0+20x60'},
      ]
    alert_rule_test:
      - {eval_time: 45m, alertname: SlurmUserRpcFlood, exp_alerts: []}
