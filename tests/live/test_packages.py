"""The deb and the rpm that `packaging/check` built, installed under a real systemd, and their static binary."""

import re
from pathlib import Path

import pytest

from harness import CHECKOUT, Metrics, Service, eventually, fetch, on_host, run, scratch_dir, wait_until
from harness.exporter import COLLECTORS

# The packages are the same for every Slurm release, and this one's root has rpm and D-Bus.
with_systemd = pytest.mark.releases("22.05")

PACKAGES = CHECKOUT / "target/packages"
STATIC = PACKAGES / "slurm-exporter"
SETTINGS = Path("/etc/default/slurm-exporter")
STATE = Path("/var/lib/slurm-exporter")
UNIT = "slurm-exporter.service"

# Debian's rpm knows of no installed package, not even of the shell.
INSTALL = {"deb": ["dpkg", "--install"], "rpm": ["rpm", "--upgrade", "--nodeps"]}
REMOVE = {"deb": ["dpkg", "--remove"], "rpm": ["rpm", "--erase"]}


def own_cgroups(child):
    """Paths for a child of this process's cgroup, in each hierarchy that systemd keeps its units in."""
    current = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    mounts = {"systemd": "name=systemd", "unified": "", ".": ""}
    return [
        f"/sys/fs/cgroup/{mount}{current[name]}/{child}"
        for mount, name in mounts.items()
        if Path(f"/sys/fs/cgroup/{mount}/cgroup.procs").exists()
    ]


class System(Service):
    """systemd, booted as a container on this sandbox's own files and network."""

    def __init__(self):
        # The sandbox's root without what is mounted in it, since the container brings its own /dev and /sys.
        root = scratch_dir(name="slurm-live")
        run(*on_host("mount", "--bind", "/run/slurm-live/root", root))
        self._cgroups = own_cgroups(root.name)
        join = "".join(f"mkdir {cgroup}; echo 0 >{cgroup}/cgroup.procs; " for cgroup in self._cgroups)
        command = ["systemd-nspawn", "--quiet", "--register=no", "--keep-unit", "--link-journal=no", "--timezone=off"]
        command += [f"--directory={root}", f"--bind={root.parent}:{root.parent}:norbind", f"--bind-ro={PACKAGES}:/mnt"]
        command += ["--boot", "systemd.unit=sysinit.target", "systemd.wants=dbus.socket"]
        super().__init__("systemd", *on_host("sh", "-ec", join + 'exec "$@"', "-", *command))

    def _is_up(self):
        return "Reached target" in self.log and self.run("systemctl", "start", "dbus", check=False).returncode == 0

    def __exit__(self, *_):
        self.stop()
        run("find", *self._cgroups, "-depth", "-type", "d", "-delete")

    def run(self, *command, check=True):
        enter = ["nsenter", f"--target={self.children()[-1]}", "--all", "--root", "--wd"]
        return run(*enter, "env", "-u", "TMPDIR", *command, check=check)

    def show(self, name, unit=UNIT):
        return self.run("systemctl", "show", "--value", f"--property={name}", unit).stdout.strip()

    def install(self, kind, folder="."):
        found = list((PACKAGES / folder).glob(f"*.{kind}"))
        assert len(found) == 1, f"{PACKAGES / folder} should hold one {kind}: run packaging/check"
        self.run(*INSTALL[kind], f"/mnt/{folder}/{found[0].name}")


@pytest.fixture(scope="module")
def system():
    assert PACKAGES.is_dir(), "run packaging/check first"
    with System() as system:
        yield system


@pytest.fixture(params=["deb", "rpm"])
def kind(request, system):
    """The format of a package that has just been installed for the first time."""
    system.install(request.param)
    yield request.param
    print(system.run("journalctl", "--unit=slurm-exporter*", "--lines=30", check=False).stdout)
    system.run(*REMOVE[request.param], "slurm-exporter", check=False)
    system.run("dpkg", "--purge", "slurm-exporter")
    run("sh", "-c", f"rm -rf {STATE}* {SETTINGS}*; userdel slurm-exporter")


def configure(path=SETTINGS, **variables):
    with path.open("a") as settings:
        settings.writelines(f"{name}={value}\n" for name, value in variables.items())


def healthy_scrape(port=9341):
    def scrape():
        metrics = Metrics(fetch(f"http://127.0.0.1:{port}/metrics").text)
        assert metrics.by("slurm_exporter_poll_success", "collector") == dict.fromkeys(COLLECTORS, 1)
        return metrics

    # No wait for the port: systemctl returns only once the exporter has said that it listens.
    return eventually(scrape, timeout=60)


@with_systemd
def test_systemd_accepts_the_units_and_rates_them_as_confined(system, kind):
    verdict = system.run("systemd-analyze", "verify", "--man=no", UNIT, "slurm-exporter@north.service")
    assert verdict.stderr + verdict.stdout == ""
    system.run("systemd-analyze", "security", "--threshold=20", UNIT)
    assert system.show("ActiveState") == "inactive"
    for pattern in [
        "man/man1/slurm-exporter.1.gz",
        "slurm-exporter/alerts/*.rules.yml",
        "slurm-exporter/dashboards/*.json",
    ]:
        assert list(Path("/usr/share").glob(pattern)), pattern


@with_systemd
def test_the_service_serves_the_demo(system, kind):
    configure(SLURM_EXPORTER_DEMO="true", SLURM_EXPORTER_WEB_LISTEN_ADDRESS="localhost:9341")
    system.run("systemctl", "start", UNIT)
    assert healthy_scrape().total("slurm_pending_jobs") > 0


@with_systemd
def test_the_confined_service_reaches_a_slurm_under_opt_or_home(system, kind, scenario):
    folder = {"deb": "/opt/slurm/bin", "rpm": "/home/software/slurm/bin"}[kind]
    run(
        "install",
        "-D",
        "-t",
        folder,
        *(f"/usr/bin/s{name}" for name in ["control", "diag", "queue", "share", "acct", "acctmgr"]),
    )
    configure(SLURM_EXPORTER_SLURM_BIN_DIR=folder, **scenario.env)
    system.run("systemctl", "start", UNIT)
    metrics = healthy_scrape()
    assert metrics.by("slurm_user_pending_jobs", "user") == {"lab1": 7, "lab2": 86, "lab3": 1}
    assert metrics.total("slurm_exporter_state_save_success", collector="queue") == 1
    assert (STATE.owner(), STATE.stat().st_mode & 0o777) == ("slurm-exporter", 0o700)

    # In a container, systemd goes on without a restriction that it cannot apply.
    process = f"/proc/{system.show('MainPID')}"
    confinement = system.run("cat", f"{process}/status", f"{process}/mountinfo").stdout
    assert "Seccomp:\t2" in confinement and " / ro," in confinement

    report = system.run("slurm-exporter-doctor").stdout
    for phrase in [f"in {folder}", "accepted as slurm-exporter", f"{STATE}, in use", "no problems"]:
        assert phrase in report


@with_systemd
def test_a_second_cluster_has_settings_and_state_of_its_own(system, kind, scenario):
    assert f"needs {SETTINGS}-north" in system.run("slurm-exporter-doctor", "north", check=False).stderr
    configure(SLURM_CONF="/absent.conf")
    configure(Path(f"{SETTINGS}-north"), SLURM_EXPORTER_WEB_LISTEN_ADDRESS="127.0.0.1:9342", **scenario.env)
    system.run("systemctl", "enable", "--now", "slurm-exporter@north")
    assert healthy_scrape(9342).total("slurm_pending_jobs") == 94
    assert f"{STATE}-north, in use" in system.run("slurm-exporter-doctor", "north").stdout
    other = system.run("slurm-exporter-doctor", check=False)
    assert other.returncode == 1 and re.search(r"FAIL +configuration .*absent.conf", other.stdout)

    system.run(*REMOVE[kind], "slurm-exporter")
    assert system.show("ActiveState", "slurm-exporter@north") == "inactive"
    assert not list(Path("/etc/systemd/system").glob("*/slurm-exporter*"))


@with_systemd
def test_upgrade_and_removal_keep_the_state_and_the_settings(system, kind, scenario):
    configure(**scenario.env)
    edited = SETTINGS.read_text()
    system.run("systemctl", "enable", "--now", UNIT)
    wait_until((STATE / "queue.json").exists, "the state to be saved")
    before = system.show("MainPID")

    system.install(kind, "upgrade")
    assert system.show("MainPID") not in ("0", before)
    assert system.show("UnitFileState") == "enabled"
    assert healthy_scrape().total("slurm_pending_jobs") == 94

    system.run(*REMOVE[kind], "slurm-exporter")
    assert system.show("ActiveState") == "inactive" and not Path("/usr/bin/slurm-exporter").exists()
    assert (STATE / "queue.json").exists() and SETTINGS.read_text() == edited
    system.install(kind)
    assert SETTINGS.read_text() == edited


@pytest.fixture
def static():
    """The static binary, on a host that looks names up through modules of its own glibc."""
    switch = Path("/etc/nsswitch.conf")
    before = switch.read_text()
    switch.write_text("hosts: files hesiod\npasswd: files compat hesiod\n")
    copy = scratch_dir() / STATIC.name
    run("install", STATIC, copy)
    yield copy
    switch.write_text(before)


def test_the_static_binary_looks_up_names_on_any_glibc(static):
    with Service("exporter", static, "--demo", "--web.listen-address=headnode:9343") as exporter:
        exporter.wait_until(lambda: "listening on http://127.0.0.1:9343" in exporter.log, "the exporter to listen")
    unknown = run(static, "--demo", "--web.listen-address=unknown.invalid:9343", check=False)
    assert unknown.returncode == 1 and "cannot listen on unknown.invalid" in unknown.stderr

    nameless = ["setpriv", "--reuid=7777", "env", "--unset=HOME", static]
    assert "state folder" in run(*nameless, "doctor", "--slurm.bin-dir=/absent", check=False).stdout
