//! What the tests share: a made-up cluster, ways to run the binary, and a reader for its metrics.

mod cluster;
mod metrics;
mod server;

use std::process::Command;
use std::time::{Duration, Instant};

pub use cluster::{Cluster, NOW};
pub use metrics::Metrics;
pub use server::{Reply, Server};
use slurm_exporter::collectors::CollectorId;

/// The binary, with none of the caller's environment.
pub fn exporter() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_slurm-exporter"));
    command
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("TZ", "UTC0");
    command
}

/// The flags that turn off every collector but these.
pub fn only(collectors: &[&str]) -> Vec<String> {
    let names = CollectorId::ALL.map(CollectorId::name).into_iter();
    let others = names.filter(|name| !collectors.contains(name));
    others
        .map(|name| format!("--no-collector.{name}"))
        .collect()
}

/// How a run of the binary ended.
#[derive(Debug)]
pub struct Run {
    /// Its exit code.
    pub code: i32,
    /// What it printed.
    pub stdout: String,
    /// What it logged.
    pub stderr: String,
}

impl Run {
    /// Runs a command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The metrics of a run that must have succeeded.
    #[track_caller]
    pub fn metrics(&self) -> Metrics {
        assert_eq!(self.code, 0, "{}", self.stderr);
        Metrics::parse(&self.stdout)
    }

    /// The metrics of a run that must have failed, and logged `message`.
    #[track_caller]
    pub fn failed_with(&self, message: &str) -> Metrics {
        assert!(self.code != 0 && self.stderr.contains(message), "{self:#?}");
        Metrics::parse(&self.stdout)
    }
}

/// Tries until `attempt` gives a value, for a minute at most.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}
