//! SIGTERM and SIGINT. Clients run in process groups of their own, so ending them is up to us.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

use crate::slurm::Slurm;

/// Long enough for every running client to be killed and reaped.
const WIND_DOWN: Duration = Duration::from_secs(2);

/// A signal ended the command.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted(SignalKind);

impl Interrupted {
    /// What a shell reports for a process that this signal killed.
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(128 + self.0.as_raw_value() as u8)
    }
}

/// Starts to catch the signals, and returns a future for the first. It needs a running runtime.
pub fn first_signal() -> io::Result<impl Future<Output = Interrupted>> {
    let kinds = [SignalKind::terminate(), SignalKind::interrupt()];
    let (mut terminate, mut interrupt) = (signal(kinds[0])?, signal(kinds[1])?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => Interrupted(kinds[0]),
            _ = interrupt.recv() => Interrupted(kinds[1]),
        }
    })
}

/// Outlives SIGHUP, which hooks that renew certificates send, and after which systemd restarts nothing.
pub fn survive_hangups() -> io::Result<()> {
    let mut hangups = signal(SignalKind::hangup())?;
    tokio::spawn(async move {
        while hangups.recv().await.is_some() {
            tracing::info!(
                "ignoring SIGHUP: the web configuration is read again whenever it changes"
            );
        }
    });
    Ok(())
}

/// Runs `work` on one thread, and leaves no client behind when it ends.
pub fn block_on<T>(slurm: &Slurm, work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime: Runtime = Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    slurm.stop();
    runtime.shutdown_timeout(WIND_DOWN);
    outcome
}

/// Runs blocking work that calls Slurm, until it ends or a signal comes. Slurm is stopped afterwards.
pub fn interruptible<T: Send + 'static>(
    slurm: &Slurm,
    work: impl FnOnce(&Slurm) -> Result<T> + Send + 'static,
) -> Result<T> {
    let own = slurm.clone();
    block_on(slurm, async {
        let signal = first_signal()?;
        tokio::select! {
            done = tokio::task::spawn_blocking(move || work(&own)) => done?,
            signal = signal => Err(signal.into()),
        }
    })
}
