//! `record`: run every collector once, and save what Slurm answers.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::flags::{ClientFlags, CollectorFlags, LogFlags};
use super::once;
use crate::slurm::Slurm;
use crate::slurm::recording::Recorder;

#[derive(clap::Args)]
pub struct Flags {
    /// A new or empty folder
    dir: PathBuf,
    /// Keep the names of users, accounts and hosts, and all else that Slurm prints
    #[arg(long)]
    keep_names: bool,
    #[command(flatten)]
    clients: ClientFlags,
    #[command(flatten)]
    collectors: CollectorFlags,
    #[command(flatten)]
    log: LogFlags,
}

pub fn run(mut flags: Flags) -> Result<ExitCode> {
    // The job that shows a fault may have ended a moment ago. A replay leaves it to settle.
    flags.collectors.settle = Duration::ZERO;
    flags.log.start();
    let runner = flags.clients.installed_runner()?;
    let slurm = Slurm::live(
        runner,
        Some(Recorder::create(&flags.dir, flags.keep_names)?),
    );
    slurm.start_recording()?;
    let published = once::collect(&slurm, &flags.collectors, None)?;
    let failed = published
        .status
        .collectors
        .iter()
        .filter(|health| health.error.is_some());
    let failed: Vec<_> = failed.map(|health| health.id.name()).collect();
    ensure!(
        failed.is_empty(),
        "the recording in {} lacks what failed: {}",
        flags.dir.display(),
        failed.join(", ")
    );
    let names = if flags.keep_names { "with" } else { "without" };
    let dir = flags.dir.display();
    tracing::info!("recorded {names} real names; try `slurm-exporter once --replay {dir}`");
    Ok(ExitCode::SUCCESS)
}
