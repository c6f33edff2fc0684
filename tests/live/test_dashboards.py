"""Every query of the shipped dashboards, against a real Prometheus that has no rules loaded."""

import json
import re
import time
from contextlib import ExitStack

import pytest

from harness import (
    CHECKOUT,
    EXPORTER_USER,
    RELEASE,
    Cluster,
    Exporter,
    Prometheus,
    eventually,
    load_scenario,
    run_measured_jobs,
    wait_until,
)

pytestmark = pytest.mark.releases("22.05", "26.05")

DASHBOARDS = ["queue", "scheduler", "efficiency", "capacity"]
BROKEN_NODE = ["NodeName=broken NodeAddr=127.0.2.1 CPUs=16 State=DOWN Reason=fan", "PartitionName=spare Nodes=broken"]


class View:
    """A dashboard with its variables resolved as Grafana resolves them."""

    def __init__(self, prometheus, name, **picked):
        self.prometheus = prometheus
        board = json.loads((CHECKOUT / f"dashboards/slurm-{name}.json").read_text())
        self.panels = {panel["title"]: panel for panel in board["panels"] if panel["type"] != "row"}
        self.values = {"__range": "3600s", "__rate_interval": "20m0s"}
        self.options = {}
        for variable in board["templating"]["list"]:
            if variable["type"] == "query":
                self._resolve(variable, {"slurm_cluster": "lab", **picked}.get(variable["name"]))

    def _resolve(self, variable, picked):
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        options = sorted(self.prometheus.api(f"label/{label}/values", **{"match[]": self._fill(selector)}))
        if picked is not None:
            assert picked in options
            value = picked
        elif variable["includeAll"]:
            value = variable.get("allValue") or "({})".format("|".join(o.replace(".", r"\\.") for o in options))
        else:
            value = next(iter(options), "")
        self.options[variable["name"]] = options
        self.values[variable["name"]] = value

    def _fill(self, query):
        return re.sub(r"\$(\w+)", lambda match: self.values[match[1]], query)

    def history(self, target, seconds, step):
        query, now = self._fill(target["expr"]), time.time()
        return self.prometheus.api("query_range", query=query, start=now - seconds, end=now, step=step)["result"]

    def has_data(self, target):
        if target["instant"]:
            return bool(self.prometheus.query(self._fill(target["expr"])))
        return bool(self.history(target, seconds=600, step=60))

    def read(self, title, label=None, column=0):
        """One query's present value, or its values by a label."""
        query = self._fill(self.panels[title]["targets"][column]["expr"])
        if label is None:
            return self.prometheus.value(query)
        return {labels[label]: value for labels, value in self.prometheus.query(query)}

    def headlines(self, *titles):
        return [self.read(title) for title in titles]


def report_gpu_use(cluster):
    """The lab's GPUs are not real, so the database adds what Slurm's NVML plugin would: a peak of 50%."""
    tres = cluster.sql("SELECT id FROM tres_table WHERE name = 'gpuutil'").strip()
    cluster.sql(
        "CREATE TRIGGER gpu_use BEFORE UPDATE ON lab_step_table FOR EACH ROW SET NEW.tres_usage_in_tot = "
        f"CONCAT(REGEXP_REPLACE(NEW.tres_usage_in_tot, ',{tres}=[0-9]+', ''), ',{tres}=50')"
    )


@pytest.fixture(scope="module")
def prometheus():
    """Two ways to scrape the scenario.

    plain: one exporter and another cluster's, with no cluster label.
    fleet: a redundant pair labelled north, and south, which has the same name and the same address.
    """
    with ExitStack() as stack:
        start = stack.enter_context
        cluster = start(Cluster(lines=BROKEN_NODE, conf={"AccountingStorageTRES": "gres/gpu,gres/gpuutil"}))
        cluster.add_users(EXPORTER_USER, admin="Operator")
        neighbours = [start(Cluster(accounting=False, conf={"ClusterName": name})) for name in ("lab", "other")]
        for neighbour in neighbours:
            neighbour.submit("--array=1-1000", "--hold")
        first, second = (
            start(Exporter(cluster, "--collector.accounting.settle=0s", "--users.publish")) for _ in range(2)
        )
        south, other = (start(Exporter(neighbour)) for neighbour in neighbours)
        targets = [
            {"targets": [first.address, second.address], "labels": {"cluster": "north"}},
            {"targets": [south.address], "labels": {"cluster": "south", "instance": first.address}},
        ]
        servers = {
            "plain": start(Prometheus(first.address, other.address, interval="5s")),
            "fleet": start(Prometheus(scrape={"static_configs": targets}, interval="5s")),
        }

        def wait_for(metric, matcher):
            def seen_by(server, *exporters):
                return all(server.query(f'{metric}{{{matcher}, instance="{e.address}"}}') for e in exporters)

            wait_until(lambda: seen_by(servers["plain"], first) and seen_by(servers["fleet"], first, second), metric)

        wait_for("slurm_exporter_poll_last_success_timestamp_seconds", 'collector="accounting", cluster!="south"')
        report_gpu_use(cluster)
        reservation = ["ReservationName=repair", "StartTime=now+30days", "Duration=60", "Flags=MAINT"]
        cluster.run("scontrol", "create", "reservation", *reservation, "Nodes=broken", "Users=root")
        gpu_job = cluster.submit("--gpus=1", "--time=10", user="lab3", script="sleep 3")
        run_measured_jobs(cluster)
        cluster.wait_for_state(gpu_job, "COMPLETED")
        # Rates need the counters to rise once they exist.
        wait_for("slurm_finished_jobs_total", 'state="completed"')
        load_scenario(cluster)
        yield servers


@pytest.fixture(params=["plain", "fleet"])
def view(request, prometheus):
    return lambda name, **picked: View(prometheus[request.param], name, **picked)


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_query_returns_data(view, name):
    def check():
        board = view(name)
        empty = {title for title, panel in board.panels.items() if not all(map(board.has_data, panel["targets"]))}
        # Slurm has said why cycles end since 23.11.
        assert empty == ({"Why cycles end, per minute"} if name == "scheduler" and RELEASE < "23.11" else set())
        unlabelled = board.prometheus.query('slurm_cluster_info{cluster=""}')
        assert [variable for variable, options in board.options.items() if not options] == (
            ["cluster"] if unlabelled else []
        )

    eventually(check)


def test_queue_gives_the_scenario(view):
    titles = ["Ready to run", "Pending", "Eligible", "Can never run", "Running"]

    def check():
        board = view("queue")
        assert board.headlines(*titles) == [64, 94, 67, 2, 3]
        assert board.read("Why jobs wait", "class") == {
            **{"ready": 64, "throttled": 19, "held": 5, "never": 2, "unknown": 0},
            **{"limit": 1, "unavailable": 1, "dependency": 1, "begin_time": 1},
        }
        assert sum(board.read("Reasons", "reason").values()) == 94
        assert sum(board.read("How long ready jobs have waited", column=age) for age in range(6)) == 64
        assert 0 < board.read("Longest ready wait") < 1800
        # One job names both cpu and gpu.
        ready = {"cpu": 61, "gpu": 3, "secret": 1, "short": 0, "closed": 0, "spare": 0}
        assert board.read("Partitions", "partition") == ready
        assert view("queue", partition="gpu").headlines(*titles) == [3, 22, 3, 0, 1]
        assert view("queue", partition="spare").headlines(*titles, "Longest ready wait") == [0] * 6

    eventually(check)


def test_capacity_counts_a_shared_node_once(view):
    def check():
        board = view("capacity")
        assert board.headlines("Nodes", "Failed nodes", "Idle CPUs", "CPUs allocated") == [2, 1, 12, 52 / 80]
        assert board.read("GPUs by model", "model") == {"a100": 2}
        assert list(board.read("Unavailable nodes, all partitions", "reason")) == ["fan"]
        assert view("capacity", partition="cpu").headlines("Nodes", "CPUs allocated") == [1, 52 / 64]

    eventually(check)


def test_efficiency_counts_first_jobs_and_has_a_view_for_one_user(view):
    def check():
        board = view("efficiency")
        assert board.read("Jobs, 24 h") == 4
        assert board.read("How jobs ended", "state") == {"completed": 3, "failed": 1}
        assert board.read("By user", "user", column=5) == {"lab3": 0.5}
        own = view("efficiency", user="lab2")
        assert own.read("Jobs, 24 h") == 1
        assert 0.39 < own.read("Memory used, 24 h") < 0.5
        assert list(own.read("Who leaves most unused, 24 h, all partitions", "user")) == ["lab2"]

    eventually(check)


def test_scheduler_is_healthy(view):
    def check():
        board = view("scheduler")
        assert board.headlines("Failing collectors", "Agent queue", "DBD queue") == [0, 0, 0]
        assert 0 <= board.read("Data age") < 60
        assert board.read("Requests by user", "user")["lab2"] > 0

    eventually(check)


def test_each_cluster_keeps_its_own_numbers(prometheus):
    """At every moment, whichever exporter polled last."""
    for server, picked, exporters, pending in [
        ("plain", {}, 1, 94),
        ("plain", {"slurm_cluster": "other"}, 1, 1000),
        ("fleet", {"cluster": "north"}, 2, 94),
        ("fleet", {"cluster": "south"}, 1, 1000),
    ]:
        board = View(prometheus[server], "queue", **picked)
        assert len(board.options["instance"]) == exporters
        history = board.history(board.panels["Pending"]["targets"][0], seconds=600, step=1)
        assert max(float(value) for _, value in history[0]["values"]) == pending
