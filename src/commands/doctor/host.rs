//! The checks that need nothing of Slurm: the state folder and the web settings.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustix::fs::{Access, access, statvfs};
use tokio::runtime::Builder;

use super::findings::Finding;
use crate::commands::flags::WebFlags;
use crate::web;

/// Whether an exporter with these settings is running, going by the lock on its state folder.
#[derive(Clone, Copy)]
pub enum Service {
    Running,
    Stopped,
    /// It would hold no folder.
    Unknown,
}

/// Judges the folder without creating or writing it.
pub fn state_folder(dir: Option<&Path>) -> (Finding, Service) {
    let Some(dir) = dir else {
        return (Finding::good("none is used"), Service::Unknown);
    };
    let is_held = File::open(dir)
        .is_ok_and(|folder| matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock)));
    let name = dir.display();
    let finding = match check_usable(dir) {
        Err(error) => Finding::problem(format!("{error:#}")).advise(
            "A restart would lose the counts of finished jobs. Give this account the folder and \
             its files (chown -R) and room on the disk, or name another with --state.dir.",
        ),
        Ok(()) if is_held => Finding::good(format!("{name}, in use by a running exporter")),
        Ok(()) if dir.exists() => Finding::good(format!("{name} can be written")),
        Ok(()) => Finding::good(format!("{name} will be created")),
    };
    (
        finding,
        if is_held {
            Service::Running
        } else {
            Service::Stopped
        },
    )
}

fn check_usable(dir: &Path) -> Result<()> {
    let dir = std::path::absolute(dir)?;
    let nearest = dir.ancestors().find(|path| path.exists()).unwrap_or(&dir);
    let name = nearest.display();
    ensure!(nearest.is_dir(), "{name} is not a folder");
    access(nearest, Access::WRITE_OK | Access::EXEC_OK)
        .with_context(|| format!("cannot write in {name}"))?;
    let disk = statvfs(nearest)?;
    // Some network and memory file systems report no size at all.
    ensure!(
        disk.f_bavail > 0 || disk.f_blocks == 0,
        "the disk that holds {name} is full"
    );
    if nearest == dir {
        for entry in fs::read_dir(&dir).with_context(|| format!("cannot read {name}"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|suffix| suffix == "json") {
                access(&path, Access::READ_OK)
                    .with_context(|| format!("cannot read {}", path.display()))?;
            }
        }
    }
    Ok(())
}

pub fn web(flags: &WebFlags, service: Service) -> Result<Finding> {
    let description = match flags.check() {
        Ok(description) => description,
        Err(error) => {
            return Ok(Finding::problem(format!("{error:#}"))
                .advise("Mend --web.listen-address, or the file that --web.config.file names."));
        }
    };
    let runtime = Builder::new_current_thread().enable_io().build()?;
    let _sockets_need_it = runtime.enter();
    let finding = match (web::listen(&flags.addresses), service) {
        (Ok(_), _) | (_, Service::Running) => return exposure(flags, description),
        (Err(error), Service::Stopped) => Finding::problem(format!("{error:#}")),
        (Err(error), Service::Unknown) => Finding::warning(format!("{error:#}")),
    };
    Ok(finding.advise(
        "If `ss -ltnp` shows this exporter there, run doctor with its account and settings.",
    ))
}

/// Judges who could read the metrics under settings that work.
fn exposure(flags: &WebFlags, description: String) -> Result<Finding> {
    let mut is_local = true;
    for address in &flags.addresses {
        is_local &= (address.resolve()?.iter()).all(|socket| socket.ip().is_loopback());
    }
    if is_local || !flags.security()?.admits_anyone() {
        return Ok(Finding::good(description));
    }
    Ok(Finding::warning(description).advise(
        "Anyone who can reach the port can read the metrics, which may name people. Require a \
         password or a client certificate with --web.config.file.",
    ))
}
