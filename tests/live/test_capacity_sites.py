"""Fair share and capacity on clusters that are set up in other ways."""

import pytest
from test_capacity import MIB, reserve, scrape, start

from harness import RELEASE, Cluster, Node, eventually, once, only, run_exporter

OTHER = "__other__"
TREE = {
    "root/physics": 8,
    "root/biology": 8,
    "root/science": 40,
    "science/earth": 30,
    "science/space": 10,
    "earth/ocean": 15,
    "earth/ice": 15,
}


def sixty_fourths(metrics):
    shares = metrics.select("slurm_fairshare_account_shares_ratio")
    return {"{parent}/{account}".format(**sample.labels): sample.value * 64 for sample in shares}


def sshare(cluster):
    """Each row's numbers, by account and user."""
    columns = ["Account", "User", "NormShares", "RawUsage", "FairShare", "LevelFS"]
    output = cluster.run("sshare", "--all", "--noheader", "--parsable2", f"--format={','.join(columns)}")
    rows = (line.strip().split("|") for line in output.splitlines())
    return {
        (row[0], row[1]): {key: float(text) if text else None for key, text in zip(columns[2:], row[2:], strict=True)}
        for row in rows
    }


@pytest.mark.parametrize("algorithm", ["fair_tree", "classic"])
def test_fair_share_agrees_with_sshare_at_every_level(algorithm):
    flags = "NO_FAIR_TREE" if algorithm == "classic" else None
    with Cluster(conf={"PriorityFlags": flags, "PriorityDecayHalfLife": "7-0"}) as cluster:
        cluster.sacctmgr("add", "account", "science", "fairshare=5")
        cluster.sacctmgr("add", "account", "earth", "parent=science", "fairshare=3")
        cluster.sacctmgr("add", "account", "space", "parent=science")
        cluster.sacctmgr("add", "account", "ocean", "parent=earth")
        cluster.sacctmgr("add", "account", "ice", "parent=biology")
        cluster.sacctmgr("modify", "account", "ice", "set", "parent=earth")
        cluster.add_users("diver", accounts=["ocean"])
        assert sixty_fourths(scrape(cluster)) == TREE
        for user, cpus in [("diver", 48), ("lab1", 16)]:
            cluster.wait_for_state(cluster.submit(f"--cpus-per-task={cpus}", user=user, script="sleep 2"), "COMPLETED")
        # Factors are worked out every five minutes, and at start-up.
        cluster.slurmctld.restart()

        def check():
            metrics, rows = scrape(cluster), sshare(cluster)
            total = rows["root", ""]["RawUsage"]
            assert total > 0 and rows["ocean", "diver"]["FairShare"] < rows["biology", "lab2"]["FairShare"]
            assert sixty_fourths(metrics) == TREE
            for (account, user), row in rows.items():
                usage = pytest.approx(row["RawUsage"] / total)
                if user:
                    assert metrics.get("slurm_fairshare_user_factor", user=user, account=account) == row["FairShare"]
                    assert metrics.get("slurm_fairshare_user_usage_ratio", user=user, account=account) == usage
                elif account != "root":
                    ours = {
                        name: metrics.get(f"slurm_fairshare_account_{name}", account=account)
                        for name in ("shares_ratio", "usage_ratio", "factor", "level")
                    }
                    assert (ours["usage_ratio"], ours["factor"]) == (usage, row["FairShare"])
                    assert ours["level"] == (row["LevelFS"] if algorithm == "fair_tree" and row["RawUsage"] else None)
                    if algorithm == "classic":
                        assert ours["shares_ratio"] == pytest.approx(row["NormShares"], abs=1e-6)

        eventually(check, timeout=60)


@pytest.mark.parametrize("accounting", [True, False])
def test_no_fair_share_and_no_licences_are_no_failure(accounting):
    with Cluster(accounting=accounting, conf={"PriorityType": "priority/basic", "Licenses": None}) as cluster:
        metrics = scrape(cluster)
        for collector in ("fairshare", "licenses", "reservations"):
            assert metrics.get("slurm_exporter_poll_success", collector=collector) == 1
            assert metrics.get("slurm_exporter_series", collector=collector) == 0


def test_cloud_future_and_specialised_nodes():
    conf = {"SuspendProgram": "/bin/true", "ResumeProgram": "/bin/true", "SuspendTime": 36000}
    lines = [
        "NodeName=cloud[1-2] CPUs=4 State=CLOUD Port=1",
        "NodeName=next[1-3] CPUs=4 State=FUTURE Port=2",
        "PartitionName=burst Nodes=cloud[1-2],next[1-3]",
    ]
    node = Node("n1", cpus=8, memory_mib=8000, extra="CoreSpecCount=2 MemSpecLimit=1000")
    with Cluster(nodes=[node], conf=conf, lines=lines) as cluster:
        # A real node without times, straight after a comment.
        cluster.run("scontrol", "update", "nodename=cloud1", "comment=spare")
        metrics = scrape(cluster)
        cloud = {"powered_down": 2} if RELEASE > "22.05" else {}
        assert metrics.by("slurm_cluster_nodes", "state") == {"idle": 1, "future": 3, **cloud}
        assert metrics.by("slurm_partition_nodes_by_state", "state", partition="burst") == {"future": 3, **cloud}
        assert metrics.by("slurm_cluster_cpus", "state") == {"idle": 6, "unavailable": 10 if cloud else 2}
        memory = metrics.by("slurm_partition_memory_bytes", "state", partition="cpu")
        assert memory == {"idle": 7000 * MIB, "unavailable": 1000 * MIB}
        assert metrics.get("slurm_node_unavailable_info") is None


@pytest.mark.parametrize("tracked", ["gres/gpu", "gres/gpu,gres/shard"])
def test_a_gpu_in_shards_is_not_idle(tracked):
    node = Node("n1", gpus={"a100": 3}, extra="Gres=gpu:a100:3,shard:12")
    cluster = Cluster(nodes=[node], conf={"GresTypes": "gpu,shard", "AccountingStorageTRES": tracked})
    conf = cluster.dir / "slurm.conf"
    conf.write_text(conf.read_text().replace("Gres=gpu:a100:3 ", ""))
    with (cluster.dir / "gres.conf").open("a") as gres:
        gres.write("NodeName=n1 Name=shard Count=12\n")
    with cluster:
        start(cluster, "--gres=gpu:1")
        start(cluster, "--gres=shard:3")
        metrics = scrape(cluster)
        assert metrics.by("slurm_cluster_gpus", "state", model="a100") == {"allocated": 2, "idle": 1}
        is_counted = RELEASE > "22.05" or "shard" in tracked
        shards = {"allocated": 3, "idle": 5, "unavailable": 4} if is_counted else {}
        assert metrics.by("slurm_cluster_gpu_shards", "state") == shards


@pytest.mark.parametrize(
    ("private", "collector"),
    [("nodes", "nodes"), ("partitions", "nodes"), ("usage", "fairshare"), ("reservations", "reservations")],
)
def test_private_data_takes_an_operator(private, collector):
    with Cluster(conf={"PrivateData": private}) as cluster:
        reserve(cluster, "for-lab2", "duration=60", "users=lab2", "nodes=n1", "flags=maint")
        refused = run_exporter(cluster, "once", *only("config", collector), check=False)
        assert refused.returncode == 1
        assert f"PrivateData={private}" in refused.stderr and "adminlevel=operator" in refused.stderr

        cluster.add_users("watcher", admin="Operator")
        metrics = eventually(lambda: once(cluster, "--no-collector.accounting", user="watcher"))
        assert metrics.total("slurm_cluster_nodes") == 1
        name = OTHER if private in ("usage", "reservations") else "for-lab2"
        assert metrics.by("slurm_reservation_active_maintenance", "reservation") == {name: 1}
        assert ("physics" in metrics.text) == (private != "usage")
