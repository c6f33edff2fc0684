# What slurm-alerts.rules.yml compares with its thresholds. Load both files; there is nothing to
# tune in this one.
#
# A cluster is its Slurm name (slurm_cluster) together with your `cluster` label, if you set one.
# Every measurement is joined with slurm:source, so it comes from one exporter and only from fresh
# data. The rules form one group because each may read those above it.
groups:
  - name: slurm-recording
    interval: 1m  # slurm:partition_drain_seconds:estimate counts each evaluation as 60 seconds.
    rules:
      # Exporters

      # Reads its own past, so that an exporter keeps its cluster's name while it is down.
      - record: slurm:exporter_named:timestamp_seconds
        expr: |
          topk by (cluster, job, instance) (1,
            max by (cluster, job, instance, slurm_cluster) (
              label_replace(timestamp(slurm_cluster_info), "slurm_cluster", "$1", "name", "(.*)")
              or
              last_over_time(slurm:exporter_named:timestamp_seconds[1h]) and on (cluster, job, instance) up
            )
          )

      # An exporter that has yet to name its cluster is known by its metrics or its job. A target of that
      # job which has answered without those metrics is another program.
      - record: slurm:exporter_seen:info
        expr: |
          group by (cluster, job, instance) (
            up and max_over_time(up{job=~"slurm(-exporter)?"}[1d]) == 0
            or
            up and on (cluster, job, instance) last_over_time(slurm_exporter_build_info[1d])
          )

      # Every exporter. An unnamed one belongs with its neighbours, if they agree on a name.
      - record: slurm:exporter:info
        expr: |
          group by (cluster, job, instance, slurm_cluster) (slurm:exporter_named:timestamp_seconds)
          or on (cluster, job, instance)
          slurm:exporter_seen:info * on (cluster) group_left (slurm_cluster) (
            group by (cluster, slurm_cluster) (slurm:exporter_named:timestamp_seconds)
            and on (cluster)
            count by (cluster) (group by (cluster, slurm_cluster) (slurm:exporter_named:timestamp_seconds)) == 1
          )
          or on (cluster, job, instance)
          slurm:exporter_seen:info

      # 1 if the collector succeeded within three intervals and a scrape, else 0. While its polls
      # succeed it gets six, because the exporter asks a slow controller less often.
      - record: slurm:collector_fresh:bool
        expr: |
          (
            time() - slurm_exporter_poll_last_success_timestamp_seconds <= bool 1 * 60 + (
              6 * slurm_exporter_poll_interval_seconds and slurm_exporter_poll_success == 1
              or
              3 * slurm_exporter_poll_interval_seconds
            )
            or
            0 * slurm_exporter_poll_interval_seconds
          )
          * on (cluster, job, instance) group_left (slurm_cluster) slurm:exporter:info

      # Of the exporters with fresh data, the one that has run longest: its counters reach furthest back.
      - record: slurm:source:info
        expr: |
          group by (cluster, job, instance, slurm_cluster, collector) (
            topk by (cluster, slurm_cluster, collector) (1,
              (slurm:collector_fresh:bool == 1) * ignoring (slurm_cluster) group_left () slurm_exporter_polls_total
            )
          )

      # 0 when every frequent poll of the controller fails, on every exporter.
      - record: slurm:controller_answers:bool
        expr: |
          max by (cluster, slurm_cluster) (
            slurm_exporter_poll_success{collector=~"scheduler|queue|nodes"}
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:exporter:info
          )

      # Present until the slowest collector has had time to come back from its back-off.
      - record: slurm:controller_recently_unreachable:info
        expr: group by (cluster, slurm_cluster) (min_over_time(slurm:controller_answers:bool[30m]) == 0)

      # Nodes

      - record: slurm:nodes:sum
        expr: |
          sum by (cluster, slurm_cluster, state) (
            slurm_cluster_nodes{state!="future"}
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="nodes"}
          )

      - record: slurm:partition_nodes:sum
        expr: |
          sum by (cluster, slurm_cluster, partition, state) (
            slurm_partition_nodes_by_state{state!="future"}
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="nodes"}
          )

      - record: slurm:partition_nodes:ratio
        expr: |
          slurm:partition_nodes:sum
          / ignoring (state) group_left () (sum without (state) (slurm:partition_nodes:sum) > 0)

      # Idle resources that a job could use: not stranded on a node whose memory or CPUs are taken.
      - record: slurm:partition_idle_cpus:ratio
        expr: |
          max by (cluster, slurm_cluster, partition) (
            (slurm_partition_cpus_by_state{state="idle"} - ignoring (state) slurm_partition_stranded_cpus)
            / (sum without (state) (slurm_partition_cpus_by_state{state!="unavailable"}) > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="nodes"}
          )

      - record: slurm:partition_idle_gpus:ratio
        expr: |
          max by (cluster, slurm_cluster, partition) (
            (
              sum without (state, model) (slurm_partition_gpus_by_state{state="idle"})
              - sum without (model) (slurm_partition_stranded_gpus)
            )
            / (sum without (state, model) (slurm_partition_gpus_by_state{state!="unavailable"}) > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="nodes"}
          )

      # Planned outages

      - record: slurm:maintenance_nodes:max
        expr: |
          max by (cluster, slurm_cluster) (
            (slurm_reservation_size_nodes and slurm_reservation_active_maintenance == 1)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="reservations"}
          )

      # The largest reservation that starts within three days, or started since it was last polled.
      - record: slurm:upcoming_reservation_nodes:max
        expr: |
          max by (cluster, slurm_cluster) (
            (
              slurm_reservation_size_nodes
              and slurm_reservation_active == 0
              and slurm_reservation_start_timestamp_seconds - time() < 3 * 86400
              unless slurm_reservation_end_timestamp_seconds < time()
            )
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="reservations"}
          )

      - record: slurm:in_maintenance:info
        expr: |
          group by (cluster, slurm_cluster) (
            slurm:maintenance_nodes:max >= 0.5 * sum without (state) (slurm:nodes:sum)
          )

      - record: slurm:partition_blocked_jobs:sum
        expr: |
          sum by (cluster, slurm_cluster, partition) (
            (slurm_partition_pending_jobs{reason="ReqNodeNotAvail"} > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="queue"}
          )

      # Where names are private, reservations have no size or start, and the queue has to tell.
      - record: slurm:partition_emptying:info
        expr: |
          group by (cluster, slurm_cluster, partition) (
            0.5 * sum without (state) (slurm:partition_nodes:sum)
              <= on (cluster, slurm_cluster) group_left () slurm:upcoming_reservation_nodes:max
              and slurm:partition_blocked_jobs:sum
            or
            slurm:partition_blocked_jobs:sum >= 0.1 * sum by (cluster, slurm_cluster, partition) (
              (
                slurm_partition_pending_jobs{class="ready"}
                and on (cluster, job, instance) slurm_reservation_active{reservation="__other__"}
              )
              * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="queue"}
            )
          )

      # Out of service by an administrator's choice: the partition is down or in maintenance.
      - record: slurm:partition_stopped:info
        expr: |
          group by (cluster, slurm_cluster, partition) (
            (slurm_partition_up == 0)
              * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="partitions"}
            or
            slurm:partition_nodes:ratio{state="maintenance"} >= 0.25
            or
            slurm:partition_nodes:sum and on (cluster, slurm_cluster) slurm:in_maintenance:info
          )

      # Jobs wait here on purpose, although Slurm may still give them the reason Priority.
      - record: slurm:partition_paused:info
        expr: slurm:partition_stopped:info or slurm:partition_emptying:info

      # Queue

      # The backlog. A paused partition has none, nor for a while after: it needs time to catch up.
      - record: slurm:partition_ready_jobs:sum
        expr: |
          sum by (cluster, slurm_cluster, partition) (
            slurm_partition_pending_jobs{class="ready"}
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="queue"}
          )
          unless last_over_time(slurm:partition_paused:info[30m])

      - record: slurm:partition_ready_gpus:sum
        expr: |
          sum by (cluster, slurm_cluster, partition) (
            slurm_partition_pending_gpus{class="ready"}
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="queue"}
          )

      # Measured at the poll, so that it stands still when the data does.
      - record: slurm:partition_ready_wait_seconds:max
        expr: |
          max by (cluster, slurm_cluster, partition) (
            (
              slurm_exporter_poll_last_success_timestamp_seconds{collector="queue"}
              - on (cluster, job, instance) group_right () slurm_partition_oldest_ready_timestamp_seconds
            )
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="queue"}
          )

      - record: slurm:partition_started_jobs:rate10m
        expr: |
          max by (cluster, slurm_cluster, partition) (
            rate(slurm_partition_started_jobs_total[10m])
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="queue"}
          )

      # How fast jobs leave the backlog, while there is one. A job that names several partitions may
      # leave this one by starting in another, so a shrinking backlog counts as well as starts.
      - record: slurm:partition_departed_jobs:rate10m
        expr: |
          (
            -deriv(slurm:partition_ready_jobs:sum[10m]) > slurm:partition_started_jobs:rate10m
            or
            slurm:partition_started_jobs:rate10m
          )
          and slurm:partition_ready_jobs:sum > 0

      # Ready jobs × time spent with a backlog ÷ jobs that left in that time (at least one). Hours
      # with an empty queue or without data say nothing about the rate, and are left out.
      - record: slurm:partition_drain_seconds:estimate
        expr: |
          slurm:partition_ready_jobs:sum
          * 60 * count_over_time(slurm:partition_departed_jobs:rate10m[3h])
          / clamp_min(60 * sum_over_time(slurm:partition_departed_jobs:rate10m[3h]), 1)

      - record: slurm:never_jobs:sum
        expr: |
          sum by (cluster, slurm_cluster, reason) (
            slurm_reason_pending_jobs{class="never"}
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="queue"}
          )

      # Here and below, a configured limit is remembered through an outage of the config collector.
      - record: slurm:job_table:ratio
        expr: |
          max by (cluster, slurm_cluster) (
            slurm_job_table_entries / (last_over_time(slurm_config_max_jobs[1d]) > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="queue"}
          )

      # Controller

      # sdiag keeps showing the last cycle when no other follows, so require that cycles run.
      - record: slurm:main_cycle_of_limit:ratio
        expr: |
          max by (cluster, slurm_cluster) (
            (
              avg_over_time(slurm_scheduler_last_cycle_seconds{scheduler="main"}[15m])
              / (last_over_time(slurm_config_scheduler_max_cycle_seconds[1d]) > 0)
              and rate(slurm_scheduler_cycles_total[15m]) > 0
            )
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="scheduler"}
          )

      # Slurm skips backfill while nothing changes, so this exists only while jobs come or go.
      - record: slurm:backfill_silent_seconds:max
        expr: |
          max by (cluster, slurm_cluster) (
            (
              slurm_exporter_poll_last_success_timestamp_seconds{collector="scheduler"}
              - on (cluster, job, instance) (
                slurm_scheduler_last_cycle_timestamp_seconds{scheduler="backfill"}
                or on (cluster, job, instance) slurm_controller_stats_reset_timestamp_seconds
              )
              and on (cluster, job, instance) rate(slurm_controller_job_events_total[15m]) > 0
            )
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="scheduler"}
          )

      # bf_interval + bf_max_time. Absent when backfill is off.
      - record: slurm:backfill_period_seconds:max
        expr: |
          max by (cluster, slurm_cluster) (
            (
              slurm_config_scheduler_interval_seconds{scheduler="backfill"}
              + slurm_config_scheduler_max_cycle_seconds
            )
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:exporter:info
          )

      # Depth works on every release. From 23.11 Slurm also says when a cycle reached the end.
      - record: slurm:backfill_depth:ratio
        expr: |
          max by (cluster, slurm_cluster) (
            (
              avg_over_time(slurm_scheduler_last_depth{scheduler="backfill"}[30m])
              / (avg_over_time(slurm_scheduler_queue_length[30m]) > 0)
              and rate(slurm_scheduler_cycles_total[30m]) > 0
              unless ignoring (reason)
              rate(slurm_scheduler_exits_total{reason="end_of_queue"}[30m])
                > ignoring (reason) 0.5 * rate(slurm_scheduler_cycles_total[30m])
            )
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="scheduler"}
          )

      - record: slurm:agent_queue_length:max
        expr: |
          max by (cluster, slurm_cluster) (
            slurm_controller_agent_queue_length
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="scheduler"}
          )

      - record: slurm:dbd_queue:ratio
        expr: |
          max by (cluster, slurm_cluster) (
            slurm_controller_dbd_queue_length / (last_over_time(slurm_config_max_dbd_messages[1d]) > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="scheduler"}
          )

      # The median, because one burst of submissions takes every thread for a moment.
      - record: slurm:server_threads:median15m
        expr: |
          max by (cluster, slurm_cluster) (
            quantile_over_time(0.5, slurm_controller_server_threads[15m])
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="scheduler"}
          )

      - record: slurm:max_rpc_threads:max
        expr: |
          max by (cluster, slurm_cluster) (
            (slurm_config_max_rpc_threads > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:exporter:info
          )

      # RPCs

      - record: slurm:service_user:info
        expr: |
          group by (cluster, slurm_cluster, user) (
            last_over_time(slurm_config_service_user_info[1d])
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:exporter:info
          )

      - record: slurm:user_rpc_seconds:rate10m
        expr: |
          max by (cluster, slurm_cluster, user) (
            (rate(slurm_user_rpc_seconds_total[10m]) > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="scheduler"}
          )

      # Ordinary users only, and none until it is known who the service users are.
      - record: slurm:user_rpc_requests:rate10m
        expr: |
          max by (cluster, slurm_cluster, user) (
            (rate(slurm_user_rpc_requests_total{user!="__other__"}[10m]) > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="scheduler"}
          )
          and on (cluster, slurm_cluster) slurm:service_user:info
          unless slurm:service_user:info

      # Accounting

      - record: slurm:accounting_lag_seconds:max
        expr: |
          max by (cluster, slurm_cluster) (
            (
              slurm_exporter_poll_last_success_timestamp_seconds{collector="accounting"}
              - ignoring (collector) slurm_exporter_accounting_complete_timestamp_seconds
            )
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="accounting"}
          )

      # Present when the last hour of the counters holds about an hour of jobs: not at the exporter's
      # start, and not when it catches up after an outage.
      - record: slurm:steady_accounting_source:info
        expr: |
          slurm:source:info{collector="accounting"}
          and on (cluster, job, instance)
          slurm_exporter_accounting_complete_timestamp_seconds
            - slurm_exporter_accounting_complete_timestamp_seconds offset 1h < 2 * 3600

      - record: slurm:finished_jobs:increase1h
        expr: |
          sum by (cluster, slurm_cluster, user, partition, state) (
            (increase(slurm_finished_jobs_total[1h]) > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:steady_accounting_source:info
          )

      - record: slurm:short_jobs:increase1h
        expr: |
          sum by (cluster, slurm_cluster, user) (
            (increase(slurm_finished_short_jobs_total[1h]) > 0)
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:steady_accounting_source:info
          )

      # Users of GPUs are left out: the CPUs beside a busy GPU are often idle, and no loss to anyone.
      - record: slurm:user_unused_cpu_hours:sum1d
        expr: |
          max by (cluster, slurm_cluster, user) (
            (
              slurm_user_unused_cpu_seconds{user!="__other__"} / 3600
              unless on (cluster, job, instance, user) increase(slurm_finished_gpu_seconds_total[1d]) > 0
            )
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="accounting"}
          )

      - record: slurm:user_cpu_efficiency:ratio1d
        expr: |
          max by (cluster, slurm_cluster, user) (
            slurm_user_efficiency_ratio{resource="cpu"}
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="accounting"}
          )

      - record: slurm:cpus:sum
        expr: |
          sum by (cluster, slurm_cluster) (
            slurm_cluster_cpus
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:source:info{collector="nodes"}
          )
