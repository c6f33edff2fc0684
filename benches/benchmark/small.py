"""Each command and each kind of request, on a small cluster."""

import base64
import json
import ssl
from contextlib import closing
from functools import partial
from http.client import HTTPSConnection
from statistics import median

from harness import EXPORTER_USER, SCENARIO_PENDING, Cluster, fill_accounting, load_scenario, run, scratch_dir

from .commands import COMMANDS
from .meter import repeat
from .servers import REQUESTS, Ours, request, time_of
from .tables import heading, mebibytes, row, seconds
from .workloads import Workload

PASSWORD = "benchmark"
BCRYPT_COST = 10


def _protected_requests(cluster: Cluster) -> None:
    folder = scratch_dir(EXPORTER_USER)
    key, certificate, config = folder / "key.pem", folder / "certificate.pem", folder / "web.yml"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    run("openssl", "req", "-x509", "-noenc", *curve, *subject, "-keyout", key, "-out", certificate, user=EXPORTER_USER)
    hasher = f"import bcrypt; print(bcrypt.hashpw(b'{PASSWORD}', bcrypt.gensalt({BCRYPT_COST})).decode())"
    settings = {
        "tls_server_config": {"cert_file": str(certificate), "key_file": str(key)},
        "basic_auth_users": {"prometheus": run("python3", "-c", hasher).stdout.strip()},
    }
    config.write_text(json.dumps(settings))
    credentials = {"Authorization": "Basic " + base64.b64encode(f"prometheus:{PASSWORD}".encode()).decode()}
    trust = ssl.create_default_context(cafile=certificate)

    with Ours(cluster, "--web.config.file", config) as exporter:
        exporter.wait_until(exporter.listens, "the exporter to listen")
        with closing(HTTPSConnection("127.0.0.1", exporter.port, context=trust)) as connection:

            def get(path: str = "/metrics") -> float:
                return time_of(request(connection, path, credentials))

            def get_anew() -> float:
                connection.close()
                return get()

            row("First request with TLS and a password", seconds(get()), "", "", "")
            exporter.wait_until(lambda: request(connection, "/-/ready", credentials).status == 200, "readiness")
            for title, scrape in [("Scrape with TLS and a password", get), ("The same on a new connection", get_anew)]:
                row(title, seconds(median(scrape() for _ in range(REQUESTS))), "", "", "")


def measure(runs: int) -> None:
    with Cluster() as cluster:
        load_scenario(cluster)
        fill_accounting(cluster, 100, hours=20)
        workload = Workload(cluster, sum(SCENARIO_PENDING.values()))
        title = f"Small: {workload.pending} pending and 100 finished jobs"
        heading(title, "Call", "Time", "CPU, clients included", "Own peak", "Largest client")
        for name, command in COMMANDS.items():
            cost = repeat(partial(command, workload), runs)
            row(name, seconds(cost.wall), seconds(cost.cpu), mebibytes(cost.own_peak), mebibytes(cost.client_peak))
        with Ours(cluster) as exporter:
            exporter.cost_until_ready()
            workload.check(exporter.metrics())
            for name, path in [("Status page", "/"), ("Scrape", "/metrics")]:
                row(name, seconds(exporter.request_time(path)), "", "", "")
        _protected_requests(cluster)
