//! `serve`: poll in the background and answer scrapes, until a signal comes.

use std::process::ExitCode;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use super::flags::{CollectorFlags, LogFlags, SourceFlags, StateFlags, WebFlags};
use super::signals;
use crate::slurm::value::wall_clock;
use crate::{cache, web};

#[derive(clap::Args)]
#[group(id = "serve")]
pub struct Flags {
    #[command(flatten)]
    web: WebFlags,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    collectors: CollectorFlags,
    #[command(flatten)]
    log: LogFlags,
}

pub fn run(flags: Flags) -> Result<ExitCode> {
    flags.log.start();
    let slurm = flags.source.connect()?;
    // A recording must not touch the state of the real cluster.
    let state_dir = if slurm.is_replay() {
        flags.state.state_dir.clone()
    } else {
        flags.state.dir_or_default()
    };
    // The demo's dashboards show the waits as they were, not the age of the recording.
    let time_shift = if flags.source.is_demo() {
        wall_clock() - slurm.now()
    } else {
        0
    };
    signals::block_on(&slurm, async {
        let signal = signals::first_signal()?;
        let (pollers, board) = flags.collectors.assemble(&slurm, state_dir, time_shift)?;
        for address in &flags.web.addresses {
            let listener = TcpListener::bind(address)
                .await
                .with_context(|| format!("cannot listen on {address}"))?;
            tracing::info!("listening on http://{}", listener.local_addr()?);
            tokio::spawn(web::serve(listener, board.clone()));
        }
        for poller in pollers {
            tokio::spawn(cache::keep_polling(poller, board.clone()));
        }
        signal.await;
        tracing::info!("shutting down");
        Ok(ExitCode::SUCCESS)
    })
}
