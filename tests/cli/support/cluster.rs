//! A folder of made-up answers, which serves both as a recording and as `--slurm.bin-dir`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Run, exporter, only};

/// The time in a made-up recording: 2027-01-15 08:00:00 UTC.
pub const NOW: i64 = 1_800_000_000;

/// A made-up cluster. It starts out public and empty, with partitions `cpu` and `gpu` up and
/// `closed` down, and is replayed as the ordinary account `watcher`.
pub struct Cluster(TempDir);

impl Default for Cluster {
    fn default() -> Self {
        let cluster = Self(tempfile::tempdir().unwrap());
        for client in ["sdiag", "squeue", "scontrol", "sshare", "sacct", "sacctmgr"] {
            let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/support/fake-client");
            symlink(script, cluster.path().join(client)).unwrap();
        }
        cluster.set_time(NOW).configure("").configure_database("");
        cluster
            .answer("rights", "None||\n")
            .answer("sdiag", "Server thread count: 3\n");
        cluster.answer("squeue", format!("last_update_time={NOW} records=0\n"));
        for listing in ["nodes", "reservations"] {
            cluster.answer(listing, format!("last_update_time={NOW}, records=0\n"));
        }
        cluster.answer("licenses", "").answer("sshare", "");
        cluster.answer("sacct-jobs", "").answer("sacct-steps", "");
        cluster.answer(
            "partitions",
            "PartitionName=cpu State=UP\nPartitionName=gpu State=UP\nPartitionName=closed State=DOWN\n",
        );
        cluster
    }
}

impl Cluster {
    /// The folder.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// A place for `--state.dir`.
    pub fn state_dir(&self) -> PathBuf {
        self.path().join("state")
    }

    /// Replaces a file in one step, since a server may be reading it.
    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path().join("unfinished"), content).unwrap();
        fs::rename(self.path().join("unfinished"), self.path().join(name)).unwrap();
        self
    }

    /// Sets the recording's clock.
    pub fn set_time(&self, time: i64) -> &Self {
        let identity = r#"{"uid":7000,"name":"watcher"}"#;
        self.write(
            "recording.json",
            format!(r#"{{"version":1,"time":{time},"identity":{identity}}}"#),
        )
    }

    /// Sets what a call prints. In a table, `|` ends each field and `¦` is a user's own `|`.
    pub fn answer(&self, call: &str, text: impl AsRef<[u8]>) -> &Self {
        self.write(&format!("{call}.txt"), text)
    }

    /// Makes the fake client run shell code for a call. `answer` there prints the usual text.
    pub fn script(&self, call: &str, code: &str) -> &Self {
        self.write(&format!("{call}.sh"), code)
    }

    /// Sets slurm.conf to the usual settings, overridden by these `Key = value` lines.
    pub fn configure(&self, lines: &str) -> &Self {
        let usual = "ClusterName = test\nSLURM_VERSION = 24.11.5\nSlurmUser = slurm(64030)\n\
                     PrivateData = none\nAccountingStorageType = accounting_storage/slurmdbd";
        self.answer("config", format!("{usual}\n{lines}\n"))
    }

    /// The same for slurmdbd.conf.
    pub fn configure_database(&self, lines: &str) -> &Self {
        let usual = "SLURM_VERSION = 24.11.5\nSLURMDBD_VERSION = 24.11.5\nPrivateData = none";
        self.answer("dbd-config", format!("{usual}\n{lines}\n"))
    }

    /// The name and arguments of each call that the fake clients have had.
    pub fn calls(&self) -> Vec<String> {
        let calls = fs::read_to_string(self.path().join("calls")).unwrap_or_default();
        calls.lines().map(str::to_owned).collect()
    }

    /// A command of the exporter that replays this folder.
    pub fn replayed(&self, command: &str) -> Command {
        let mut exporter = exporter();
        exporter.args([command, "--replay"]).arg(self.path());
        exporter
    }

    /// A command of the exporter that runs the fake clients, as the user who runs the tests.
    pub fn live(&self, command: &str) -> Command {
        let mut exporter = exporter();
        exporter.args([command, "--slurm.bin-dir"]).arg(self.path());
        exporter.env("STATE_DIRECTORY", self.state_dir());
        exporter
    }

    /// Replays this folder through some collectors.
    pub fn once(&self, collectors: &[&str], flags: &[&str]) -> Run {
        Run::of(self.replayed("once").args(only(collectors)).args(flags))
    }
}
