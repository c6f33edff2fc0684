# Goes in /etc/grafana/provisioning/dashboards/. Copy the JSON files to the path below.
apiVersion: 1
providers:
  - name: slurm-exporter
    folder: Slurm
    type: file
    options:
      path: /var/lib/grafana/dashboards/slurm
