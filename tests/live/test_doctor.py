"""`doctor` names each real fault with its remedy, and predicts the load that the controller then counts."""

import os
import re

import pytest

from harness import EXPORTER_USER, RELEASE, Cluster, Exporter, Service, once, run_exporter, scratch_dir, wait_until
from harness.exporter import COLLECTORS


class Diagnosis:
    def __init__(self, cluster, *flags, **options):
        result = run_exporter(cluster, "doctor", *flags, check=False, **options)
        self.text = result.stdout + result.stderr
        self.findings = re.findall(r"^(\w+) +(.{14})  (.*(?:\n .*)?)", result.stdout, re.MULTILINE)
        self.problems = self.with_verdict("FAIL")
        assert result.returncode == bool(self.problems), self.text

    def with_verdict(self, wanted):
        """The text and advice of each check that has this verdict."""
        return {check.strip(): text for verdict, check, text in self.findings if verdict == wanted}

    def only_problem(self, check):
        assert set(self.problems) == {check}, self.text
        return self.problems[check]


def with_own_conf(cluster, edit):
    """The environment of a host whose slurm.conf differs from the cluster's."""
    path = scratch_dir() / "slurm.conf"
    path.write_text(edit((cluster.dir / "slurm.conf").read_text()))
    return {"SLURM_CONF": str(path)}


@pytest.fixture(scope="module")
def cluster():
    with Cluster(conf={"MessageTimeout": 5}) as cluster:
        # On 26.05, another user's finished job is what shows that accounting is public.
        job = cluster.submit(script="true")
        wait_until(lambda: "COMPLETED" in cluster.run("sacct", "-X", "-j", job), "a finished job")
        yield cluster


def test_a_healthy_cluster_passes_beside_the_running_exporter(cluster):
    with Exporter(cluster) as exporter:
        found = Diagnosis(cluster, f"--state.dir={exporter.state_dir}", f"--web.listen-address={exporter.address}")
    assert not found.problems and not found.with_verdict("warn"), found.text
    good = found.with_verdict("ok")
    assert f"Slurm {RELEASE}." in good["clients"]
    assert good["collectors"] == ", ".join(COLLECTORS)
    assert "running exporter" in good["state folder"]
    assert ("does not tell slurmdbd's PrivateData" in good["privacy"]) == (RELEASE >= "26.05")


def test_the_predicted_rpcs_are_those_that_the_controller_counts(cluster):
    hourly = [f"--collector.{name}.interval=1h" for name in COLLECTORS]
    load = Diagnosis(cluster, *hourly, "--collector.queue.max-lookups=1").with_verdict("ok")["load"]
    fixed, lookups = map(int, re.findall(r"\d+", load))

    def counted(user):
        once(cluster, "--collector.queue.max-lookups=1", user=user)
        return cluster.rpc_count(user)

    assert counted("first") == fixed
    arrays = [cluster.submit("--hold", "--array=1-9") for _ in range(2)]
    for array in arrays:
        cluster.run("scontrol", "update", f"JobId={array}_3", "TimeLimit=5")
    assert counted("second") == fixed + lookups
    cluster.cancel_all()


def test_a_state_folder_of_another_account(cluster):
    folder = scratch_dir("root")
    assert "cannot write" in Diagnosis(cluster, f"--state.dir={folder}/new").only_problem("state folder")
    folder = scratch_dir(EXPORTER_USER)
    (folder / "queue.json").touch(mode=0o600)
    assert "cannot read" in Diagnosis(cluster, f"--state.dir={folder}").only_problem("state folder")


def test_a_broken_slurm_conf(cluster):
    env = with_own_conf(cluster, lambda conf: "Nonsense=1\n" + conf)
    assert "Nonsense" in Diagnosis(cluster, env=env).only_problem("configuration")


def test_munge_stopped_or_with_another_key(cluster):
    own = scratch_dir()
    env = with_own_conf(cluster, lambda conf: conf.replace(f"{cluster.dir}/munge.socket", f"{own}/socket"))
    assert f"{own}/socket" in Diagnosis(cluster, env=env).only_problem("authentication")

    (own / "key").touch(mode=0o600)
    (own / "key").write_bytes(os.urandom(128))
    files = [f"--{kind}-file={own}/{kind}" for kind in ("key", "pid", "seed")]
    with Service("munged", "munged", "--foreground", "--force", f"--socket={own}/socket", *files) as munged:
        munged.wait_until((own / "pid").exists, "a second munged")
        assert "cluster's key" in Diagnosis(cluster, env=env).only_problem("authentication")


def test_daemons_stopped_and_frozen():
    with Cluster(conf={"MessageTimeout": 5}) as cluster:
        cluster.slurmdbd.stop()
        assert "Connection refused" in Diagnosis(cluster).only_problem("slurmdbd")
        cluster.slurmdbd.start()
        cluster.slurmdbd.freeze()
        cluster.slurmctld.stop()
        problems = Diagnosis(cluster, "--slurm.timeout=15s").problems
        assert set(problems) == {"controller", "slurmdbd"}
        assert "Unable to contact" in problems["controller"] and "did not finish" in problems["slurmdbd"]


def test_the_remedy_for_private_data_works_as_printed():
    with Cluster(conf={"PrivateData": "jobs,usage"}, dbd_conf={"PrivateData": "jobs,usage"}) as cluster:
        problem = Diagnosis(cluster).only_problem("rights")
        assert "fail: queue, fairshare" in problem
        remedy = re.search(r"`sacctmgr (add user .*?)`", problem)[1]
        cluster.sacctmgr(*remedy.replace("ACCOUNT", "physics").split())
        wait_until(lambda: not Diagnosis(cluster).problems, "the controller to learn of the operator")
        assert "--users.publish" in Diagnosis(cluster).with_verdict("warn")["privacy"]


def test_a_cluster_that_accounts_for_nothing_has_only_warnings():
    with Cluster(accounting=False) as cluster:
        found = Diagnosis(cluster)
    assert not found.problems and set(found.with_verdict("warn")) == {"slurmdbd", "GPUs"}, found.text
