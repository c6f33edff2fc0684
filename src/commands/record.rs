//! `record`: run every collector once, and save what Slurm answers.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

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

pub fn run(flags: Flags) -> Result<ExitCode> {
    flags.log.start();
    let runner = flags.clients.installed_runner()?;
    let slurm = Slurm::live(
        runner,
        Some(Recorder::create(&flags.dir, flags.keep_names)?),
    );
    slurm.start_recording()?;
    let published = once::collect(&slurm, &flags.collectors, None)?;
    let names = if flags.keep_names { "with" } else { "without" };
    let dir = flags.dir.display();
    tracing::info!("recorded {names} real names; try `slurm-exporter once --replay {dir}`");
    Ok(once::exit_code(&published))
}
