//! `once`: run every collector to completion, and print classic text or write it atomically.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::flags::{CollectorFlags, LogFlags, SourceFlags, StateFlags};
use super::signals;
use crate::cache::exposition::Format;
use crate::cache::{self, Published};
use crate::slurm::Slurm;
use crate::state::write_atomically;

#[derive(clap::Args)]
pub struct Flags {
    /// Replace this file atomically, as node_exporter's textfile collector needs [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    collectors: CollectorFlags,
    #[command(flatten)]
    log: LogFlags,
}

pub fn run(mut flags: Flags) -> Result<ExitCode> {
    flags.collectors.polls_once = true;
    flags.log.start();
    let published = collect(
        &flags.source.connect()?,
        &flags.collectors,
        flags.state.state_dir,
    )?;
    let body = published.exposition.body(Format::Classic, false);
    let write = |out: &mut dyn Write| body.iter().try_for_each(|piece| out.write_all(piece));
    match flags.output.filter(|path| path.as_os_str() != "-") {
        // A pipe or a device, such as /dev/stdout, must not be replaced by a file.
        Some(path) if path.metadata().is_ok_and(|found| !found.is_file()) => File::create(&path)
            .and_then(|mut file| write(&mut file))
            .with_context(|| format!("cannot write {}", path.display()))?,
        Some(path) => write_atomically(&path, 0o644, |file| write(file))?,
        None => write(&mut io::stdout().lock())?,
    }
    // Each collector that failed has logged why.
    let has_failed = published
        .status
        .collectors
        .iter()
        .any(|health| health.error.is_some());
    Ok(ExitCode::from(u8::from(has_failed)))
}

/// Runs every collector to completion.
pub fn collect(
    slurm: &Slurm,
    collectors: &CollectorFlags,
    state_dir: Option<PathBuf>,
) -> Result<Arc<Published>> {
    let (pollers, board) = collectors.assemble(slurm, state_dir, 0)?;
    signals::interruptible(slurm, move |_| {
        cache::poll_to_completion(pollers, &board);
        Ok(board.published())
    })
}
