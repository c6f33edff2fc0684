//! `serve`: poll in the background and answer scrapes, until a signal comes.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use sd_notify::NotifyState;

use super::flags::{CollectorFlags, LogFlags, SourceFlags, StateFlags, WebFlags};
use super::signals;
use crate::slurm::value::wall_clock;
use crate::{cache, web};

#[derive(clap::Args)]
#[group(id = "serve")]
pub struct Flags {
    #[command(flatten)]
    pub web: WebFlags,
    #[command(flatten)]
    pub source: SourceFlags,
    #[command(flatten)]
    pub state: StateFlags,
    #[command(flatten)]
    pub collectors: CollectorFlags,
    #[command(flatten)]
    pub log: LogFlags,
}

impl Flags {
    /// Where the state is kept, if anywhere.
    pub fn state_dir(&self, is_replay: bool) -> Option<PathBuf> {
        // A recording must not touch the state of the real cluster.
        if is_replay {
            self.state.state_dir.clone()
        } else {
            self.state.dir_or_default()
        }
    }
}

pub fn run(flags: Flags) -> Result<ExitCode> {
    flags.log.start();
    let security = flags.web.security()?;
    let slurm = flags.source.connect()?;
    let state_dir = flags.state_dir(slurm.is_replay());
    // The demo's dashboards show the waits as they were, not the age of the recording.
    let time_shift = if flags.source.is_demo() {
        wall_clock() - slurm.now()
    } else {
        0
    };
    signals::block_on(&slurm, async {
        let signal = signals::first_signal()?;
        signals::survive_hangups()?;
        let listeners = web::listen(&flags.web.addresses)?;
        let (pollers, board) = flags.collectors.assemble(&slurm, state_dir, time_shift)?;
        let server = web::Server::start(listeners, security, board.clone())?;
        // Ready means listening: Slurm may be down, and that is for the metrics to say.
        tell_systemd(NotifyState::Ready);
        for poller in pollers {
            tokio::spawn(cache::keep_polling(poller, board.clone()));
        }
        signal.await;
        tracing::info!("shutting down");
        tell_systemd(NotifyState::Stopping);
        slurm.stop();
        server.stop().await;
        Ok(ExitCode::SUCCESS)
    })
}

/// Does nothing unless systemd started the exporter.
fn tell_systemd(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::warn!("cannot notify systemd: {error}");
    }
}
