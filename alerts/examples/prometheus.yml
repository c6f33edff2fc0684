# A whole Prometheus configuration for one cluster. To add Slurm to your own, copy rule_files and
# the scrape job.
global:
  scrape_interval: 30s

rule_files:
  - ../*.rules.yml

scrape_configs:
  # A scrape never reaches Slurm, so a short interval costs the controller nothing.
  - job_name: slurm-exporter
    static_configs:
      # For a redundant pair, list both targets here. For another cluster, add another entry.
      # The `cluster` label is needed only where two clusters have the same ClusterName.
      - targets: ["127.0.0.1:9341"]
        # labels:
        #   cluster: north

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]
