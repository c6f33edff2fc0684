# Alerts for slurm-exporter. They need slurm-recording.rules.yml and Prometheus 2.42 or later.
#
# Every threshold is a number in this file, with a comment beside it.
# Severity is the response: critical is now, warning is today, info is when convenient.
# keep_firing_for stops an outage from announcing, as it begins, that everything else is resolved.
groups:
  - name: slurm-availability
    interval: 1m
    rules:
      - alert: SlurmControllerUnreachable
        expr: slurm:controller_answers:bool == 0
        for: 2m
        keep_firing_for: 3m
        labels:
          severity: critical
        annotations:
          summary: slurmctld does not answer
          description: >-
            Every poll of the controller fails. If users see the same, no job can be submitted or started.
          runbook: docs/runbooks.md#slurmcontrollerunreachable

      # The second half is for a target that service discovery has dropped, under the last name that it
      # gave. Nobody misses the cluster of --demo.
      - alert: SlurmExporterDown
        expr: |
          group by (cluster, slurm_cluster) (slurm:exporter:info)
            unless on (cluster, slurm_cluster) (slurm:exporter:info and on (cluster, job, instance) up == 1)
          or
          group by (cluster, slurm_cluster) (
            topk by (cluster, job, instance) (1,
              last_over_time(slurm:exporter_named:timestamp_seconds{slurm_cluster!="demo"}[1d])
            )
          )
            unless on (slurm_cluster) slurm:exporter:info
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The cluster is not being monitored
          description: >-
            Prometheus can scrape no exporter of this cluster, so no other Slurm alert can fire.
          runbook: docs/runbooks.md#slurmexporterdown

      - alert: SlurmExporterNotFound
        expr: absent_over_time(slurm:exporter:info[1d])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The Slurm alerts have no data
          description: >-
            Prometheus scrapes no slurm-exporter, or slurm-recording.rules.yml is not loaded.
          runbook: docs/runbooks.md#slurmexporternotfound

      - alert: SlurmExporterRedundancyLost
        expr: |
          group by (cluster, slurm_cluster, instance) (
            (slurm:exporter:info and on (cluster, job, instance) up == 0)
              and on (cluster, slurm_cluster) (slurm:exporter:info and on (cluster, job, instance) up == 1)
            or
            slurm:collector_fresh:bool == 0 and on (cluster, slurm_cluster, collector) slurm:source:info
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: One of the cluster's exporters is failing
          description: >-
            The exporter at {{ $labels.instance }} is down or has stale data. Another is covering for it.
          runbook: docs/runbooks.md#slurmexporterredundancylost

      - alert: SlurmDataStale
        expr: |
          max by (cluster, slurm_cluster, collector) (slurm:collector_fresh:bool{collector!="accounting"}) == 0
          unless on (cluster, slurm_cluster) slurm:controller_recently_unreachable:info
        for: 10m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: A collector has no fresh data
          description: >-
            The {{ $labels.collector }} collector has not succeeded for over three intervals, although the
            controller answers. Alerts that need its data are off.
          runbook: docs/runbooks.md#slurmdatastale

      - alert: SlurmAccountingUnreachable
        expr: |
          (
            max by (cluster, slurm_cluster) (
              slurm_exporter_poll_success{collector="accounting"}
              * on (cluster, job, instance) group_left (slurm_cluster) slurm:exporter:info
            ) == 0
            or
            max by (cluster, slurm_cluster) (slurm:collector_fresh:bool{collector="accounting"}) == 0
          )
          unless slurm:controller_recently_unreachable:info
        for: 15m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Accounting cannot be read
          description: >-
            sacct has been failing for a quarter of an hour. If slurmdbd is down, the controller is queueing its records.
          runbook: docs/runbooks.md#slurmaccountingunreachable

      - alert: SlurmAccountingBehind
        expr: |
          slurm:accounting_lag_seconds:max > 1 * 3600  # an hour behind
          unless slurm:controller_recently_unreachable:info
        for: 30m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Accounting is behind
          description: >-
            Jobs that ended in the last {{ $value | humanizeDuration }} may not have been counted yet.
          runbook: docs/runbooks.md#slurmaccountingbehind

      - alert: SlurmExporterStateNotSaved
        expr: |
          min by (cluster, slurm_cluster, instance) (
            slurm_exporter_state_save_success
            * on (cluster, job, instance) group_left (slurm_cluster) slurm:exporter:info
          ) == 0
        for: 30m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot save its state
          description: >-
            The exporter at {{ $labels.instance }} cannot write to its state folder. A restart would lose recent counts and waits.
          runbook: docs/runbooks.md#slurmexporterstatenotsaved

  - name: slurm-queue
    interval: 1m
    rules:
      - alert: SlurmBacklog
        expr: |
          slurm:partition_drain_seconds:estimate > 24 * 3600     # over a day to drain
          and slurm:partition_ready_jobs:sum >= 10               # at least 10 ready jobs
          and slurm:partition_ready_wait_seconds:max > 1 * 3600  # one of which has waited an hour
        for: 30m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Ready jobs are piling up
          description: >-
            The jobs that are ready to run in partition {{ $labels.partition }} would take
            {{ $value | humanizeDuration }} to start at the present rate.
          runbook: docs/runbooks.md#slurmbacklog

      # Waits that span a planned outage get a day to clear.
      - alert: SlurmJobStarving
        expr: |
          slurm:partition_ready_wait_seconds:max > 3 * 86400  # three days
          unless last_over_time(slurm:partition_paused:info[1d])
        for: 30m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: A ready job has waited for days
          description: >-
            A job in partition {{ $labels.partition }} has been ready to run for {{ $value | humanizeDuration }}.
          runbook: docs/runbooks.md#slurmjobstarving

      - alert: SlurmIdleCpusWhileJobsWait
        expr: |
          slurm:partition_idle_cpus:ratio > 0.3                   # 30% of the CPUs are free
          and slurm:partition_ready_jobs:sum > 0
          and slurm:partition_ready_wait_seconds:max > 1 * 3600   # and a job has waited an hour,
          unless slurm:partition_ready_gpus:sum > 0               # but not for a GPU,
          unless ignoring (state)
            slurm:partition_nodes:ratio{state="planned"} >= 0.1   # nor are 10% of nodes saved for a large job
        for: 1h
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: CPUs are idle while jobs wait
          description: >-
            {{ $value | humanizePercentage }} of the CPUs in partition {{ $labels.partition }} are idle
            while ready jobs wait.
          runbook: docs/runbooks.md#slurmidlecpuswhilejobswait

      - alert: SlurmIdleGpusWhileJobsWait
        expr: |
          slurm:partition_idle_gpus:ratio > 0.3                   # 30% of the GPUs are free
          and slurm:partition_ready_jobs:sum > 0
          and slurm:partition_ready_gpus:sum > 0
          and slurm:partition_ready_wait_seconds:max > 1 * 3600   # and a job has waited an hour,
          unless ignoring (state)
            slurm:partition_nodes:ratio{state="planned"} >= 0.1   # unless 10% of nodes are saved for a large job
        for: 1h
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: GPUs are idle while jobs wait for them
          description: >-
            {{ $value | humanizePercentage }} of the GPUs in partition {{ $labels.partition }} are idle
            while ready jobs ask for GPUs.
          runbook: docs/runbooks.md#slurmidlegpuswhilejobswait

      - alert: SlurmJobsCanNeverRun
        expr: slurm:never_jobs:sum >= 1  # any job
        for: 2h
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: Jobs can never run
          description: >-
            Jobs stuck on {{ $labels.reason }} until someone changes or cancels them: {{ $value | humanize }}.
          runbook: docs/runbooks.md#slurmjobscanneverrun

      - alert: SlurmJobTableFilling
        expr: slurm:job_table:ratio > 0.8  # 80% of MaxJobCount
        for: 15m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: The job table is nearing MaxJobCount
          description: >-
            The job table is at {{ $value | humanizePercentage }} of MaxJobCount. At the limit, submissions fail.
          runbook: docs/runbooks.md#slurmjobtablefilling

      - alert: SlurmJobTableFull
        expr: slurm:job_table:ratio > 0.97  # 97% of MaxJobCount
        for: 10m
        keep_firing_for: 10m
        labels:
          severity: critical
        annotations:
          summary: The job table is full
          description: >-
            The job table is at {{ $value | humanizePercentage }} of MaxJobCount. Submissions are failing or about to.
          runbook: docs/runbooks.md#slurmjobtablefull

  - name: slurm-controller
    interval: 1m
    rules:
      # Slurm checks max_sched_time in whole seconds, so its default of 2 ends a cycle after 1 to 2.
      - alert: SlurmSchedulerSlow
        expr: slurm:main_cycle_of_limit:ratio > 0.5  # half of max_sched_time
        for: 30m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Scheduling cycles are slow
          description: >-
            The main scheduler's cycles average {{ $value | humanizePercentage }} of max_sched_time.
            Other requests wait while one runs.
          runbook: docs/runbooks.md#slurmschedulerslow

      - alert: SlurmBackfillStalled
        expr: |
          slurm:backfill_silent_seconds:max > 10 * slurm:backfill_period_seconds:max  # ten cycles missed
          and on (cluster, slurm_cluster) (
            slurm:partition_ready_wait_seconds:max > 10 * 60  # and a job has waited ten minutes
            and slurm:partition_ready_jobs:sum > 0
          )
        for: 20m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Backfill has stopped
          description: >-
            No backfill cycle has begun for {{ $value | humanizeDuration }}, although ready jobs wait.
          runbook: docs/runbooks.md#slurmbackfillstalled

      - alert: SlurmBackfillIncomplete
        expr: |
          slurm:backfill_depth:ratio < 0.5  # under half of the queue is considered
          and on (cluster, slurm_cluster) slurm:partition_ready_jobs:sum > 0
        for: 2h
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: Backfill does not reach the end of the queue
          description: >-
            Backfill considers only {{ $value | humanizePercentage }} of its queue. Jobs further down cannot fill gaps.
          runbook: docs/runbooks.md#slurmbackfillincomplete

      - alert: SlurmAgentQueueHigh
        expr: |
          slurm:agent_queue_length:max > 50  # 50 messages
          unless slurm:agent_queue_length:max
            < 0.1 * sum without (state) (slurm:nodes:sum)  # and one for every ten nodes
        for: 15m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Messages to nodes are queueing
          description: >-
            The controller has {{ $value | humanize }} messages waiting to go out. Jobs start and end late.
          runbook: docs/runbooks.md#slurmagentqueuehigh

      - alert: SlurmDbdQueueFilling
        expr: slurm:dbd_queue:ratio > 0.25  # a quarter of MaxDBDMsgs
        for: 25m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Accounting records are queueing
          description: >-
            Records waiting for slurmdbd fill {{ $value | humanizePercentage }} of MaxDBDMsgs.
          runbook: docs/runbooks.md#slurmdbdqueuefilling

      - alert: SlurmDbdQueueFull
        expr: slurm:dbd_queue:ratio > 0.8  # 80% of MaxDBDMsgs
        for: 5m
        keep_firing_for: 10m
        labels:
          severity: critical
        annotations:
          summary: Accounting records are about to be lost
          description: >-
            Records waiting for slurmdbd fill {{ $value | humanizePercentage }} of MaxDBDMsgs.
            At the limit, the controller discards them.
          runbook: docs/runbooks.md#slurmdbdqueuefull

      - alert: SlurmServerThreadsHigh
        expr: |
          slurm:server_threads:median15m > 0.8 * slurm:max_rpc_threads:max  # 80% of max_rpc_cnt,
          or
          slurm:server_threads:median15m > 40 unless slurm:max_rpc_threads:max  # or 40 where it is not set
        for: 15m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: The controller is saturated with requests
          description: >-
            The controller is typically serving {{ $value | humanize }} requests at once. Commands are slow, and
            scheduling may be put off.
          runbook: docs/runbooks.md#slurmserverthreadshigh

      # `watch squeue` makes one request a second.
      - alert: SlurmUserRpcFlood
        expr: |
          slurm:user_rpc_requests:rate10m > 0.5  # a request every two seconds,
          and (
            slurm:user_rpc_seconds:rate10m > 0.1  # which take a tenth of every second,
            or
            slurm:user_rpc_seconds:rate10m > ignoring (user) group_left ()
              0.25 * sum without (user) (slurm:user_rpc_seconds:rate10m)  # or a quarter of all time in requests
          )
        for: 30m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: One user is flooding the controller
          description: >-
            {{ $labels.user }} is sending the controller {{ $value | printf "%.1f" }} requests a second.
          runbook: docs/runbooks.md#slurmuserrpcflood

  - name: slurm-jobs
    interval: 1m
    rules:
      - alert: SlurmUserWastingCpus
        expr: |
          (
            slurm:user_unused_cpu_hours:sum1d > on (cluster, slurm_cluster) group_left ()
              0.1 * 24 * slurm:cpus:sum                # a tenth of the cluster's day,
            or
            slurm:user_unused_cpu_hours:sum1d > 50000  # or 50,000 CPU-hours,
          )
          and slurm:user_cpu_efficiency:ratio1d < 0.3  # at under 30% efficiency
        for: 1h
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: One user leaves much of their allocation idle
          description: >-
            The jobs of {{ $labels.user }} that ended in the last day left {{ $value | humanize }} CPU-hours unused.
          runbook: docs/runbooks.md#slurmuserwastingcpus

      - alert: SlurmUserManyShortJobs
        expr: |
          round(slurm:short_jobs:increase1h{user!="__other__"}) >= 500  # 500 in an hour,
          and slurm:short_jobs:increase1h
            > 0.5 * sum without (partition, state) (slurm:finished_jobs:increase1h)  # and most of the user's jobs
        for: 20m
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: One user runs many short jobs
          description: >-
            {{ $labels.user }} ran {{ $value | humanize }} jobs of under five minutes in the last hour.
          runbook: docs/runbooks.md#slurmusermanyshortjobs

      # Pooled users cannot be counted, so they are taken to be several.
      - alert: SlurmJobFailureRateHigh
        expr: |
          sum without (user, state) (slurm:finished_jobs:increase1h{state=~"failed|node_fail|boot_fail"})
            / sum without (user, state) (slurm:finished_jobs:increase1h{state!~"cancelled|resized"})
            > 0.3  # 30% of jobs,
          and
          sum without (user, state) (slurm:finished_jobs:increase1h{state=~"failed|node_fail|boot_fail"})
            >= 20  # at least 20,
          and (
            count without (user) (
              sum without (state) (slurm:finished_jobs:increase1h{state=~"failed|node_fail|boot_fail"})
                > 0.3 * sum without (state) (slurm:finished_jobs:increase1h{state!~"cancelled|resized"})
            ) >= 3  # and three users see that rate
            or
            sum without (user, state) (
              slurm:finished_jobs:increase1h{user="__other__", state=~"failed|node_fail|boot_fail"}
            ) >= 20
          )
        for: 20m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Many users' jobs are failing
          description: >-
            {{ $value | humanizePercentage }} of the jobs that ended in partition {{ $labels.partition }}
            in the last hour failed.
          runbook: docs/runbooks.md#slurmjobfailureratehigh

      - alert: SlurmUserJobsFailing
        expr: |
          round(sum without (partition, state) (slurm:finished_jobs:increase1h{user!="__other__", state="failed"}))
            >= 100  # 100 in an hour,
          and sum without (partition, state) (slurm:finished_jobs:increase1h{state="failed"})
            > 0.5 * sum without (partition, state) (slurm:finished_jobs:increase1h{state!~"cancelled|resized"})  # and most
        for: 25m
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: Most of one user's jobs are failing
          description: >-
            {{ $value | humanize }} jobs of {{ $labels.user }} failed in the last hour.
          runbook: docs/runbooks.md#slurmuserjobsfailing

      - alert: SlurmOutOfMemoryRateHigh
        expr: |
          sum without (user, state) (slurm:finished_jobs:increase1h{state="out_of_memory"})
            / sum without (user, state) (slurm:finished_jobs:increase1h{state!~"cancelled|resized"})
            > 0.1  # 10% of jobs,
          and sum without (user, state) (slurm:finished_jobs:increase1h{state="out_of_memory"})
            >= 10  # and at least 10
        for: 20m
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: Many jobs run out of memory
          description: >-
            {{ $value | humanizePercentage }} of the jobs that ended in partition {{ $labels.partition }}
            in the last hour ran out of memory.
          runbook: docs/runbooks.md#slurmoutofmemoryratehigh

  - name: slurm-nodes
    interval: 1m
    rules:
      - alert: SlurmNodesDown
        expr: |
          sum without (state) (slurm:nodes:sum{state=~"down|not_responding|drained"})
            / sum without (state) (slurm:nodes:sum)
            >= 0.1  # a tenth of the cluster
          unless slurm:in_maintenance:info
        for: 15m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Nodes are down
          description: >-
            {{ $value | humanizePercentage }} of the cluster's nodes are down, drained or not responding.
          runbook: docs/runbooks.md#slurmnodesdown

      - alert: SlurmPartitionNodesDown
        expr: |
          sum without (state) (slurm:partition_nodes:ratio{state=~"down|not_responding|drained"})
            >= 0.5  # half of a partition
          unless slurm:partition_stopped:info
        for: 15m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Most of a partition is down
          description: >-
            {{ $value | humanizePercentage }} of the nodes in partition {{ $labels.partition }} are down,
            drained or not responding.
          runbook: docs/runbooks.md#slurmpartitionnodesdown
