"""The HTTP side with real clients: Prometheus through TLS, and the status page in Chromium."""

import contextlib
import json
import re
import shutil
import socket
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import (
    EXPORTER_USER,
    Exporter,
    Prometheus,
    Service,
    fetch,
    free_port,
    on_host,
    run,
    run_exporter,
    scratch_dir,
    wait_until,
)
from harness.web import answers

PASSWORD = "correct horse"


def issue(folder, name, *options):
    """Makes NAME.crt and NAME.key as an administrator would."""
    files = ["-out", folder / f"{name}.crt", "-keyout", folder / f"{name}.key"]
    run(*on_host("openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", f"/CN={name}", *files, *options))
    shutil.chown(folder / f"{name}.key", EXPORTER_USER)


@pytest.fixture(scope="module")
def keys():
    folder = scratch_dir(EXPORTER_USER)
    issue(folder, "ca")
    signed = ["-CA", folder / "ca.crt", "-CAkey", folder / "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue(folder, "server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    for name in ("prometheus", "laptop"):
        issue(folder, name, *signed, "-addext", f"subjectAltName=URI:spiffe://site/{name}")
    return folder


def secured(keys, tls=None, **sections):
    path = keys / "web.yml"
    own = {"cert_file": "server.crt", "key_file": "server.key"}
    path.write_text(json.dumps({"tls_server_config": own | (tls or {}), **sections}))
    return Exporter(None, "--demo", f"--web.config.file={path}", wait_ready=False)


@contextmanager
def scraping(exporter, keys, client=None, **settings):
    """A Prometheus that has tried to scrape, and its error."""
    tls = {"ca_file": str(keys / "ca.crt")}
    if client:
        tls |= {"cert_file": str(keys / f"{client}.crt"), "key_file": str(keys / f"{client}.key")}
    with Prometheus(exporter.address, scrape={"scheme": "https", "tls_config": tls, **settings}) as prometheus:
        prometheus.wait_until(lambda: prometheus.query("up"), "a scrape")
        yield prometheus, prometheus.api("targets")["activeTargets"][0]["lastError"]


def assert_scrapes(*arguments, **settings):
    with scraping(*arguments, **settings) as (prometheus, _):
        prometheus.wait_until(lambda: prometheus.value("sum(slurm_pending_jobs)"), "the demo's queue")


def assert_refused(pattern, *arguments, **settings):
    with scraping(*arguments, **settings) as (prometheus, error):
        assert re.search(pattern, error)
        assert prometheus.value("up") == 0
        assert prometheus.query('{__name__=~"slurm_.+"}') == []


def test_prometheus_scrapes_through_tls_with_a_password_and_not_without(keys):
    hashed = run(*on_host("htpasswd", "-niBC", 10, "prometheus"), stdin=PASSWORD).stdout.strip().split(":")[1]
    login = {"username": "prometheus", "password": PASSWORD}
    with secured(keys, basic_auth_users={"prometheus": hashed}) as exporter:
        assert_scrapes(exporter, keys, basic_auth=login)
        assert_refused("401", exporter, keys)
        assert_refused("400", exporter, keys, basic_auth=login, scheme="http")


def test_prometheus_scrapes_with_a_client_certificate_and_not_without(keys):
    mutual = {
        "client_auth_type": "RequireAndVerifyClientCert",
        "client_ca_file": "ca.crt",
        "client_allowed_sans": ["spiffe://site/prometheus"],
    }
    with secured(keys, mutual) as exporter:
        assert_scrapes(exporter, keys, "prometheus")
        assert_refused("403", exporter, keys, "laptop")
        # In TLS 1.3 the client has sent its request by the time that it is refused.
        assert_refused("certificate|reset|broken pipe", exporter, keys)


def reachable(*addresses, port):
    """Which of the sandbox's own addresses answer."""

    def is_open(host):
        try:
            socket.create_connection((host, port)).close()
        except OSError:
            return False
        return fetch(f"http://{f'[{host}]' if ':' in host else host}:{port}/-/healthy").status == 200

    flags = [f"--web.listen-address={address}:{port}" for address in addresses]
    with Exporter(None, "--demo", *flags, wait_ready=False):
        return list(filter(is_open, ["127.0.0.1", "127.0.0.2", "::1"]))


@pytest.mark.one_release
def test_a_port_alone_means_every_interface_with_or_without_ipv6():
    everywhere = ["127.0.0.1", "127.0.0.2", "::1"]
    assert reachable("", port=free_port()) == everywhere
    assert reachable("[::]", port=free_port()) == everywhere
    assert reachable("0.0.0.0", "[::]", "127.0.0.1", port=free_port()) == everywhere
    assert reachable("0.0.0.0", port=free_port()) == everywhere[:2]
    assert reachable("[::1]", port=free_port()) == ["::1"]

    # This setting belongs to the sandbox's network.
    switch = Path("/proc/sys/net/ipv6/conf/lo/disable_ipv6")
    switch.write_text("1")
    try:
        assert reachable("", port=free_port()) == everywhere[:2]
        refusal = run_exporter(None, "--demo", "--web.listen-address=[::1]:9341", check=False)
        assert "this host has no such address" in refusal.stderr
    finally:
        switch.write_text("0")


@pytest.fixture(scope="module")
def browser():
    """Sends a WebDriver command to headless Chromium."""
    port = free_port()

    def post(path, **body):
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", json.dumps(body).encode())
        with urllib.request.urlopen(request, timeout=120) as response:
            return json.load(response)["value"]

    # The live tests run as root, and Chromium's own sandbox refuses that.
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    capabilities = {"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}}
    with Service("chromedriver", *on_host("chromedriver", f"--port={port}"), env={"HOME": str(scratch_dir())}):
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/status"), "chromedriver")
        session = post("/session", capabilities={"alwaysMatch": capabilities})["sessionId"]
        yield lambda command, **body: post(f"/session/{session}/{command}", **body)
        # The browser may be gone before it has answered.
        with contextlib.suppress(OSError):
            post(f"/session/{session}/goog/cdp/execute", cmd="Browser.close", params={})


def evaluate(browser, expression):
    return browser("execute/sync", script=f"return {expression}", args=[])


def visit(browser, exporter, width=1200, scheme="light"):
    """Opens the page, and checks what must hold for any content."""
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser("goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=screen)
    media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    browser("goog/cdp/execute", cmd="Emulation.setEmulatedMedia", params=media)
    browser("url", url=exporter.url)
    # The console is where a browser reports what the policy blocked.
    assert browser("se/log", type="browser") == []
    assert evaluate(browser, "document.scripts.length + performance.getEntriesByType('resource').length") == 0
    assert evaluate(browser, "document.documentElement.scrollWidth") <= width
    return " ".join(evaluate(browser, "document.body.innerText").split())


@pytest.mark.one_release
@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (320, "dark")])
def test_the_status_page_shows_the_real_queue(scenario, browser, width, scheme):
    with Exporter(scenario) as exporter:
        text = visit(browser, exporter, width, scheme)
    for phrase in ("Ready jobs 64", "Pending jobs 94 67 of them eligible", "Active jobs 3", "All collectors healthy"):
        assert phrase in text
    assert not re.search(r"lab\d|recording", text)
    width_of = "document.querySelector('#classes {}').getBoundingClientRect().width".format
    assert evaluate(browser, f"{width_of('rect.ready')} / {width_of('svg')}") == pytest.approx(64 / 94, abs=0.01)
    assert evaluate(browser, "getComputedStyle(document.querySelector('rect.ready')).fill") == "rgb(230, 159, 0)"
    background = evaluate(browser, "getComputedStyle(document.body).backgroundColor")
    assert all((int(part) < 128) == (scheme == "dark") for part in re.findall(r"\d+", background))


@pytest.mark.one_release
def test_the_status_page_withdraws_the_queue_in_an_outage(scenario, browser):
    with Exporter(scenario, "--slurm.timeout=5s") as exporter:
        scenario.slurmctld.freeze()
        try:
            exporter.wait_for(lambda metrics: not metrics.select("slurm_pending_jobs"), "the queue to expire")
            text = visit(browser, exporter, width=320)
        finally:
            scenario.slurmctld.thaw()
    assert "The queue's numbers have expired" in text
    assert re.search(r"queue Expired .*? ago (squeue did not finish|Its poll is still waiting)", text)
    assert "Ready jobs" not in text
