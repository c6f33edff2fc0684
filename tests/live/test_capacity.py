"""Nodes, partitions, licences and reservations, against what sinfo and scontrol say."""

import re
import time
from collections import Counter

import pytest

from harness import EXPORTER_USER, RELEASE, Cluster, Metrics, Node, eventually, once, only, run_exporter, scratch_dir

MIB = 2**20
NODES = [
    Node("n1", cpus=8, memory_mib=8000, gpus={"a100": 2, "1g.5gb": 3}, partitions=["cpu", "gpu", "closed"]),
    Node("n2", cpus=8, memory_mib=8000, partitions=["cpu"]),
    Node("n3", cpus=4, memory_mib=4000, partitions=["secret"]),
]
SINFO_STATES = {"maint": "maintenance"}


def scrape(cluster, *flags):
    metrics = once(cluster, "--no-collector.accounting", *flags)
    assert metrics.total("slurm_exporter_skipped_rows_total") == 0
    return metrics


def sinfo(cluster, *fields):
    """A row for each node in each of its partitions."""
    output = cluster.run("sinfo", "--all", "--Node", "--noheader", "--Format=" + ",".join(f"{f}:|" for f in fields))
    return [line.split("|")[:-1] for line in output.splitlines()]


def expect_states(cluster, **expected):
    """Waits for these counts of nodes, checks every partition against sinfo, and returns the metrics."""

    def check():
        metrics = scrape(cluster)
        assert metrics.by("slurm_cluster_nodes", "state") == expected
        rows = sinfo(cluster, "PartitionName", "StateLong", "CPUsState", "AllocMem")
        for partition in {row[0] for row in rows}:
            _, words, cpus, memory = zip(*(row for row in rows if row[0] == partition), strict=True)
            states = Counter(SINFO_STATES.get(word, word) for word in (word.rstrip("*~#$@-") for word in words))
            assert metrics.by("slurm_partition_nodes_by_state", "state", partition=partition) == states
            allocated, idle, _, total = map(sum, zip(*(map(int, text.split("/")) for text in cpus), strict=True))
            ours = Counter(metrics.by("slurm_partition_cpus_by_state", "state", partition=partition))
            assert (ours["allocated"], sum(ours.values())) == (allocated, total)
            # sinfo calls reserved CPUs idle.
            assert ours["idle"] == idle or {"reserved", "maintenance"} & set(states)
            in_use = metrics.total("slurm_partition_memory_bytes", partition=partition, state="allocated")
            assert in_use == sum(map(int, memory)) * MIB
        return metrics

    return eventually(check)


def update(cluster, node, *settings):
    cluster.run("scontrol", "update", f"nodename={node}", *settings)


def reserve(cluster, name, *settings, start="now"):
    cluster.run("scontrol", "create", "reservation", f"reservationname={name}", f"starttime={start}", *settings)


def start(cluster, *options):
    cluster.wait_for_state(cluster.submit(*options), "RUNNING")


def counts(metrics):
    """Every sample of the nodes collector that does not name a node."""
    families = re.compile(r"slurm_(cluster|partition)_(nodes|cpus|memory|gpu|stranded)")
    return {name: samples for name, samples in metrics.samples.items() if families.match(name)}


@pytest.fixture(scope="module")
def shared():
    # Otherwise a node that was set down comes back when its slurmd next registers.
    with Cluster(nodes=NODES, conf={"ReturnToService": 0}) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared):
    """Three idle nodes, before and after the test."""
    yield shared
    shared.cancel_all()
    for name in re.findall(r"(?m)^ReservationName=(kept-\w+)", shared.run("scontrol", "show", "reservation")):
        shared.run("scontrol", "delete", f"reservationname={name}")
    for node, state in {tuple(row) for row in sinfo(shared, "NodeList", "StateLong")}:
        update(shared, node, "comment=", "extra=")
        if state.startswith(("drain", "down")):
            update(shared, node, "state=resume")
    expect_states(shared, idle=3)


def test_hidden_nodes_count_and_empty_partitions_are_zero(cluster):
    metrics = expect_states(cluster, idle=3)
    assert metrics.by("slurm_cluster_cpus", "state") == {"idle": 20}
    assert metrics.by("slurm_cluster_memory_bytes", "state") == {"idle": 20000 * MIB}
    assert metrics.by("slurm_partition_cpus_by_state", "partition") == {"cpu": 16, "gpu": 8, "closed": 8, "secret": 4}
    assert metrics.get("slurm_partition_nodes_by_state", partition="short") == 0
    assert metrics.by("slurm_partition_up", "partition") == {"cpu": 1, "gpu": 1, "short": 1, "secret": 1}
    assert metrics.get("slurm_partition_up", partition="closed") == 0
    for partition in ("cpu", "gpu", "short", "secret", "closed"):
        assert metrics.get("slurm_partition_pending_jobs", partition=partition, class_="ready") == 0
        assert metrics.get("slurm_active_jobs", partition=partition, state="running") == 0
    assert metrics.get("slurm_reservation_active") is None


def test_nodes_are_drained_downed_and_resumed(cluster):
    start(cluster, "--nodelist=n1", "--cpus-per-task=3")
    before = int(time.time())
    update(cluster, "n1,n2", "state=drain", "reason=bad disk")
    update(cluster, "n3", "state=down", "reason=no power")
    metrics = expect_states(cluster, draining=1, drained=1, down=1)
    assert metrics.by("slurm_cluster_cpus", "state") == {"allocated": 3, "unavailable": 17}
    assert metrics.by("slurm_cluster_gpus", "state") == {"unavailable": 5}
    assert [sample.labels for sample in metrics.select("slurm_node_unavailable_info")] == [
        {"node": "n1", "state": "draining", "reason": "bad disk"},
        {"node": "n2", "state": "drained", "reason": "bad disk"},
        {"node": "n3", "state": "down", "reason": "no power"},
    ]
    assert before <= metrics.total("slurm_node_unavailable_since_timestamp_seconds", node="n3") <= time.time()

    update(cluster, "n1,n2,n3", "state=resume")
    assert expect_states(cluster, mixed=1, idle=2).get("slurm_node_unavailable_info") is None


def test_gpu_jobs_allocate_and_strand(cluster):
    start(cluster, "--partition=gpu", "--gres=gpu:a100:1", "--cpus-per-task=2")
    start(cluster, "--partition=gpu", "--gres=gpu:1g.5gb:2", "--cpus-per-task=2")
    metrics = expect_states(cluster, mixed=1, idle=2)
    used = next(row[1] for row in sinfo(cluster, "NodeList", "GresUsed") if row[0] == "n1")
    by_sinfo = {model: int(count) for model, count in re.findall(r"gpu:([^:]+):(\d+)", used)}
    assert metrics.by("slurm_cluster_gpus", "model", state="allocated") == by_sinfo == {"a100": 1, "1g.5gb": 2}
    assert metrics.by("slurm_partition_gpus_by_state", "state", partition="gpu") == {"allocated": 3, "idle": 2}
    assert metrics.total("slurm_cluster_stranded_gpus") == metrics.total("slurm_cluster_stranded_cpus") == 0

    start(cluster, "--nodelist=n1", "--cpus-per-task=4")
    start(cluster, "--nodelist=n2", "--mem=8000")
    metrics = expect_states(cluster, allocated=1, idle=1, mixed=1)
    assert metrics.by("slurm_cluster_stranded_gpus", "model") == {"a100": 1, "1g.5gb": 1}
    assert metrics.by("slurm_partition_stranded_cpus", "partition") == {"cpu": 7}


@pytest.mark.parametrize("partitions", ["cpu,closed", "closed,cpu"])
def test_a_job_is_not_ready_in_a_partition_that_is_down(cluster, partitions):
    start(cluster, "--nodes=2", "--exclusive")
    cluster.submit(f"--partition={partitions}")
    cluster.wait_for_reasons()

    def check():
        metrics = scrape(cluster)
        assert metrics.by("slurm_partition_pending_jobs", "class", partition="cpu") == {"ready": 1}
        assert metrics.by("slurm_partition_pending_jobs", "class", partition="closed") == {"unavailable": 1}
        assert metrics.by("slurm_pending_jobs", "class") == {"ready": 1}

    eventually(check, timeout=30)


def test_free_text_changes_no_count(cluster):
    update(cluster, "n1", "state=drain", "reason=plain")
    expected = counts(expect_states(cluster, drained=1, idle=2))
    texts = ['say "hi" State=DOWN CPUTot=999 [eve@1]', "one\n   State=DOWN\n   Partitions=x\n\ntwo"]
    for form in ([], ["--oneliner"]):
        record = cluster.run("env", "SLURM_TIME_FORMAT=%s", "scontrol", "--details", *form, "show", "node", "n2")
        forged = record.replace("NodeName=n2", "NodeName=forged")
        texts += [f"x\n\n{text}" for text in (record, forged, re.sub(r"Time=\d+", "Time=None", forged))]
    for text in texts:
        update(cluster, "n1", f"reason={text}", "state=drain")
        update(cluster, "n1,n3", f"comment={text}")
        update(cluster, "n2", f"extra={text}")
        metrics = scrape(cluster)
        assert counts(metrics) == expected, text
        [listed] = metrics.select("slurm_node_unavailable_info")
        assert listed.labels["reason"].split()[0] == text.split()[0]
        assert len(listed.labels["reason"]) <= 100 and "root@" not in listed.labels["reason"]


def test_reservations_and_licences_agree_with_scontrol(cluster):
    reserve(cluster, "kept-course", "duration=60", "users=lab2", "nodes=n2")
    reserve(cluster, "kept-repair", "duration=60", "users=root", "nodes=n3", "flags=maint")
    reserve(cluster, "kept-later", "duration=60", "users=root", "nodes=ALL", "flags=maint", start="now+2days")
    reserve(cluster, "kept-tokens", "duration=60", "users=lab2", "licenses=solver:1", "flags=license_only")
    start(cluster, "--licenses=solver:1", "--time=10")
    if RELEASE > "22.05":
        record = cluster.run("env", "SLURM_TIME_FORMAT=%s", "scontrol", "show", "reservation", "kept-repair")
        forged = record.replace("kept-repair", "forged")
        cluster.run("scontrol", "update", "reservationname=kept-course", f"comment=Flags=MAINT\n\n{forged}")
    metrics = expect_states(cluster, mixed=1, reserved=1, maintenance=1)
    assert metrics.by("slurm_cluster_cpus", "state") == {"allocated": 1, "idle": 7, "unavailable": 12}
    assert metrics.by("slurm_reservation_active_maintenance", "reservation") == {"kept-repair": 1}
    assert len(metrics.label_values("reservation")) == 4
    for name in metrics.label_values("reservation"):
        shown = cluster.run("env", "SLURM_TIME_FORMAT=%s", "scontrol", "show", "reservation", name)
        fields = dict(reversed(re.findall(r"(\w+)=(\S*)", shown)))
        for metric, key in [
            ("start_timestamp_seconds", "StartTime"),
            ("end_timestamp_seconds", "EndTime"),
            ("size_nodes", "NodeCnt"),
            ("size_cores", "CoreCnt"),
        ]:
            assert metrics.get(f"slurm_reservation_{metric}", reservation=name) == int(fields[key])
        assert metrics.get("slurm_reservation_active", reservation=name) == (fields["State"] == "ACTIVE")

    fields = dict(re.findall(r"(\w+)=(\d+)", cluster.run("scontrol", "show", "licenses")))
    ours = [metrics.get(f"slurm_license_{kind}tokens", license="solver") for kind in ("", "used_", "reserved_")]
    assert ours == [int(fields[key]) for key in ("Total", "Used", "Reserved")] == [2, 1, 1]


def test_a_recording_has_the_same_numbers_and_no_names(cluster):
    start(cluster, "--partition=gpu", "--gres=gpu:a100:1")
    update(cluster, "n2", "state=drain", "reason=ask lab1\nabout it", "comment=lab2\n\nNodeName=lab3")
    reserve(cluster, "kept-lab1", "duration=60", "users=lab1", "nodes=n3", "flags=maint")
    live = expect_states(cluster, mixed=1, drained=1, maintenance=1)
    folder = scratch_dir("monitor") / "recording"
    flags = only("config", "nodes", "partitions", "fairshare", "licenses", "reservations")
    run_exporter(cluster, "record", folder, *flags)
    replayed = Metrics(run_exporter(None, "once", "--replay", folder, *flags).stdout)
    assert counts(replayed) == counts(live)
    for name in live.samples:
        if re.match(r"slurm_(node|reservation|license)_|slurm_fairshare_account_shares", name):
            assert sorted(s.value for s in replayed.select(name)) == sorted(s.value for s in live.select(name)), name
    for file in folder.iterdir():
        assert not re.search(r"lab\d|physics|\bn[123]\b|about it", file.read_text()), file


def test_one_poll_of_each_collector_sends_six_rpcs(cluster):
    def rpcs(*collectors):
        before = cluster.rpc_count(EXPORTER_USER)
        once(cluster, *only("config", *collectors))
        return cluster.rpc_count(EXPORTER_USER) - before

    assert rpcs("nodes", "partitions", "fairshare", "licenses", "reservations") - rpcs() == 6
