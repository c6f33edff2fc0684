# The exporter's demo, with Prometheus, Alertmanager and Grafana:
#
#   docker compose -f packaging/compose.yaml up --build
#
# Then open http://127.0.0.1:3000. The four share one network, as on one host, so the example configurations serve
# unchanged.
name: slurm-exporter-demo

services:
  exporter:
    build:
      context: ..
    command: [--demo]
    read_only: true
    cap_drop: [ALL]
    ports:
      - 127.0.0.1:9341:9341
      - 127.0.0.1:9090:9090
      - 127.0.0.1:9093:9093
      - 127.0.0.1:3000:3000

  prometheus:
    image: prom/prometheus:v3.5.0
    network_mode: service:exporter
    command: [--config.file=/alerts/examples/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes:
      - ../alerts:/alerts:ro,z

  alertmanager:
    image: prom/alertmanager:v0.28.1
    network_mode: service:exporter
    command: [--config.file=/alerts/examples/alertmanager.yml, --storage.path=/alertmanager, --cluster.listen-address=]
    volumes:
      - ../alerts:/alerts:ro,z

  grafana:
    image: grafana/grafana:12.1.0
    network_mode: service:exporter
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/slurm/slurm-queue.json
    volumes:
      - ../dashboards/provisioning/datasource.yml:/etc/grafana/provisioning/datasources/slurm.yml:ro,z
      - ../dashboards/provisioning/dashboards.yml:/etc/grafana/provisioning/dashboards/slurm.yml:ro,z
      # One by one, because Grafana would take the generator's JSON files for dashboards too.
      - ../dashboards/slurm-capacity.json:/var/lib/grafana/dashboards/slurm/slurm-capacity.json:ro,z
      - ../dashboards/slurm-efficiency.json:/var/lib/grafana/dashboards/slurm/slurm-efficiency.json:ro,z
      - ../dashboards/slurm-queue.json:/var/lib/grafana/dashboards/slurm/slurm-queue.json:ro,z
      - ../dashboards/slurm-scheduler.json:/var/lib/grafana/dashboards/slurm/slurm-scheduler.json:ro,z
