"""What a scrape costs the controller, and what real Prometheus makes of it."""

import time

import pytest

from harness import EXPORTER_USER, RELEASE, SCENARIO_PENDING, Exporter, Prometheus, once, run, wait_until


@pytest.fixture(scope="module")
def exporter(scenario):
    """It polls only once, so that it is the same for every reader."""
    with Exporter(scenario, interval="1h") as exporter:
        yield exporter


def test_a_thousand_scrapes_cause_no_rpc(scenario, exporter):
    before = scenario.rpc_count(EXPORTER_USER)
    assert before > 0, "sdiag should have counted the first polls"
    for _ in range(1000):
        assert exporter.get("/metrics").status == 200
    assert exporter.metrics().pending() == SCENARIO_PENDING
    assert scenario.rpc_count(EXPORTER_USER) == before


def test_promtool_has_no_complaint(scenario, exporter):
    for text in (exporter.metrics().text, once(scenario).text):
        assert "slurm_pending_jobs" in text
        verdict = run("promtool", "check", "metrics", stdin=text)
        assert verdict.stdout + verdict.stderr == ""


def assert_ingests_everything(prometheus, exporter):
    prometheus.wait_until(lambda: prometheus.value("up") == 1, "a scrape")
    rows = prometheus.query("slurm_pending_jobs > 0")
    assert {(labels["class"], labels["eligible"]): value for labels, value in rows} == SCENARIO_PENDING

    # Prometheus drops a duplicate series without failing the scrape.
    served = exporter.metrics().samples
    stored = prometheus.query('count by (__name__) ({__name__=~"slurm_.*|process_.*"})')
    assert {labels["__name__"]: count for labels, count in stored} == {name: len(served[name]) for name in served}


def type_of_build_info(prometheus):
    """Tells the formats apart: only OpenMetrics has the type `info`."""
    metadata = prometheus.api("targets/metadata")
    [kind] = {entry["type"] for entry in metadata if entry["metric"].startswith("slurm_exporter_build")}
    return kind


def test_prometheus_scrapes_openmetrics(exporter):
    with Prometheus(exporter.address) as prometheus:
        assert prometheus.api("status/buildinfo")["version"][0] == ("3" if RELEASE == "26.05" else "2")
        assert_ingests_everything(prometheus, exporter)
        assert type_of_build_info(prometheus) == "info"


# Prometheus 2.42 cannot be told which format to ask for.
@pytest.mark.releases("24.11", "26.05")
def test_prometheus_scrapes_classic_text(exporter):
    with Prometheus(exporter.address, scrape={"scrape_protocols": ["PrometheusText0.0.4"]}) as prometheus:
        assert_ingests_everything(prometheus, exporter)
        assert type_of_build_info(prometheus) == "gauge"


@pytest.mark.one_release
def test_polls_keep_to_their_interval_however_often_it_is_scraped(scenario):
    started = time.monotonic()
    with Exporter(scenario) as exporter:
        wait_until(lambda: exporter.metrics().total("slurm_exporter_polls_total", collector="queue") >= 3, "3 polls")
        assert time.monotonic() - started >= 20
