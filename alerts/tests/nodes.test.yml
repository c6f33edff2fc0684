# Cases for the node alerts.
# The series have no target labels: variants.py repeats these cases with several exporters and clusters.
rule_files: [../slurm-recording.rules.yml, ../slurm-alerts.rules.yml]
group_eval_order: [slurm-recording, slurm-availability, slurm-queue, slurm-controller, slurm-jobs, slurm-nodes]
tests:
  - name: One node of ten
    interval: 1m
    input_series: [
      &up {series: 'up', values: '1x300'},
      &name {series: 'slurm_cluster_info{name="hpc"}', values: '1x300'},
      &nodes-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="nodes"}', values: '0+60x300'},
      &nodes-interval {series: 'slurm_exporter_poll_interval_seconds{collector="nodes"}', values: '120x300'},
      &nodes-polls {series: 'slurm_exporter_polls_total{collector="nodes"}', values: '1+1x300'},
      {series: 'slurm_cluster_nodes{state="allocated"}', values: '9x300'},
      {series: 'slurm_cluster_nodes{state="down"}', values: '1x300'},
      {series: 'slurm_cluster_nodes{state="future"}', values: '90x300'},
      ]
    alert_rule_test:
      - {eval_time: 10m, alertname: SlurmNodesDown, exp_alerts: []}
      - eval_time: 20m
        alertname: SlurmNodesDown
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc}
            exp_annotations:
              summary: Nodes are down
              description: 10% of the cluster's nodes are down, drained or not responding.
              runbook: docs/runbooks.md#slurmnodesdown

  - name: A small partition is lost in a large cluster
    interval: 1m
    input_series: [
      *up, *name, *nodes-polled, *nodes-interval, *nodes-polls,
      {series: 'slurm_cluster_nodes{state="allocated"}', values: '9900x300'},
      {series: 'slurm_cluster_nodes{state="down"}', values: '60x300'},
      {series: 'slurm_cluster_nodes{state="drained"}', values: '30x300'},
      {series: 'slurm_cluster_nodes{state="not_responding"}', values: '10x300'},
      {series: 'slurm_partition_nodes_by_state{partition="cpu",state="allocated"}', values: '9898x300'},
      {series: 'slurm_partition_nodes_by_state{partition="cpu",state="down"}', values: '86x300'},
      {series: 'slurm_partition_nodes_by_state{partition="gpu",state="allocated"}', values: '4x300'},
      {series: 'slurm_partition_nodes_by_state{partition="gpu",state="drained"}', values: '8x300'},
      {series: 'slurm_partition_nodes_by_state{partition="gpu",state="not_responding"}', values: '4x300'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmNodesDown, exp_alerts: []}
      - eval_time: 20m
        alertname: SlurmPartitionNodesDown
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: gpu}
            exp_annotations:
              summary: Most of a partition is down
              description: 75% of the nodes in partition gpu are down, drained or not responding.
              runbook: docs/runbooks.md#slurmpartitionnodesdown

  - name: Nodes that are out on purpose
    interval: 1m
    input_series: [
      *up, *name, *nodes-polled, *nodes-interval, *nodes-polls,
      &partitions-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="partitions"}', values: '0+60x300'},
      &partitions-interval {series: 'slurm_exporter_poll_interval_seconds{collector="partitions"}', values: '300x300'},
      &partitions-polls {series: 'slurm_exporter_polls_total{collector="partitions"}', values: '1+1x300'},
      {series: 'slurm_cluster_nodes{state="maintenance"}', values: '30x300'},
      {series: 'slurm_cluster_nodes{state="powered_down"}', values: '40x300'},
      {series: 'slurm_cluster_nodes{state="draining"}', values: '20x300'},
      {series: 'slurm_cluster_nodes{state="rebooting"}', values: '9x300'},
      {series: 'slurm_cluster_nodes{state="down"}', values: '1x300'},
      {series: 'slurm_partition_nodes_by_state{partition="cloud",state="powered_down"}', values: '40x300'},
      {series: 'slurm_partition_nodes_by_state{partition="retired",state="down"}', values: '1x300'},
      {series: 'slurm_partition_up{partition="retired"}', values: '0x300'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmNodesDown, exp_alerts: []}
      - {eval_time: 20m, alertname: SlurmPartitionNodesDown, exp_alerts: []}

  - name: Nodes switched off during a maintenance
    interval: 1m
    input_series: [
      *up, *name, *nodes-polled, *nodes-interval, *nodes-polls,
      &reservations-polled {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="reservations"}', values: '0+60x300'},
      &reservations-interval {series: 'slurm_exporter_poll_interval_seconds{collector="reservations"}', values: '300x300'},
      &reservations-polls {series: 'slurm_exporter_polls_total{collector="reservations"}', values: '1+1x300'},
      {series: 'slurm_cluster_nodes{state="down"}', values: '10x300'},
      {series: 'slurm_partition_nodes_by_state{partition="cpu",state="down"}', values: '10x300'},
      {series: 'slurm_reservation_size_nodes{reservation="upgrade"}', values: '10x300'},
      {series: 'slurm_reservation_start_timestamp_seconds{reservation="upgrade"}', values: '-600x300'},
      {series: 'slurm_reservation_end_timestamp_seconds{reservation="upgrade"}', values: '86400x300'},
      {series: 'slurm_reservation_active{reservation="upgrade"}', values: '1x300'},
      {series: 'slurm_reservation_active_maintenance{reservation="upgrade"}', values: '1x300'},
      ]
    alert_rule_test:
      - {eval_time: 20m, alertname: SlurmNodesDown, exp_alerts: []}
      - {eval_time: 20m, alertname: SlurmPartitionNodesDown, exp_alerts: []}

  - name: A reservation for tomorrow hides no dead partition
    interval: 1m
    input_series: [
      *up, *name, *nodes-polled, *nodes-interval, *nodes-polls, *reservations-polled,
      *reservations-interval, *reservations-polls,
      {series: 'slurm_exporter_poll_last_success_timestamp_seconds{collector="queue"}', values: '0+60x300'},
      {series: 'slurm_exporter_poll_interval_seconds{collector="queue"}', values: '120x300'},
      {series: 'slurm_exporter_polls_total{collector="queue"}', values: '1+1x300'},
      {series: 'slurm_cluster_nodes{state="allocated"}', values: '500x300'},
      {series: 'slurm_cluster_nodes{state="down"}', values: '8x300'},
      {series: 'slurm_partition_nodes_by_state{partition="gpu",state="down"}', values: '8x300'},
      {series: 'slurm_partition_pending_jobs{partition="gpu",reason="ReqNodeNotAvail",class="unavailable",eligible="true"}', values: '1x300'},
      {series: 'slurm_reservation_size_nodes{reservation="course"}', values: '4x300'},
      {series: 'slurm_reservation_start_timestamp_seconds{reservation="course"}', values: '86400x300'},
      {series: 'slurm_reservation_end_timestamp_seconds{reservation="course"}', values: '90000x300'},
      {series: 'slurm_reservation_active{reservation="course"}', values: '0x300'},
      ]
    alert_rule_test:
      - eval_time: 20m
        alertname: SlurmPartitionNodesDown
        exp_alerts:
          - exp_labels: {severity: warning, slurm_cluster: hpc, partition: gpu}
            exp_annotations:
              summary: Most of a partition is down
              description: 100% of the nodes in partition gpu are down, drained or not responding.
              runbook: docs/runbooks.md#slurmpartitionnodesdown
