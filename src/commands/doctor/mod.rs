//! `doctor`: judge the settings that `serve` would run with, and say how to mend what is wrong.

mod accounting;
mod clients;
mod collectors;
mod daemons;
mod findings;
mod host;
mod load;

use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use anyhow::Result;

pub use super::serve::Flags;
use super::signals;
use crate::collectors::CollectorId;
use crate::collectors::site::Site;
use crate::slurm::Slurm;
use daemons::Sample;
use findings::{Finding, Report};

pub fn run(flags: Flags) -> Result<ExitCode> {
    flags.log.start();
    let site = Site::new(flags.collectors.options());
    let mut report = Report::default();

    // What needs no daemon comes first, so that it is there to read while one is waited for.
    let source = flags.source.connect();
    let is_replay = source.as_ref().is_ok_and(Slurm::is_replay);
    let keeps_state = [CollectorId::Queue, CollectorId::Accounting]
        .into_iter()
        .any(|id| site.options.interval(id).is_some());
    let state_dir = flags.state_dir(is_replay).filter(|_| keeps_state);
    let (state, service) = host::state_folder(state_dir.as_deref());
    report.add("state folder", state)?;
    report.add("web", host::web(&flags.web, service)?)?;
    report.add("load", load::rpcs_an_hour(&site.options))?;

    let slurm = match source {
        Ok(slurm) => slurm,
        Err(error) => {
            report.add("clients", Finding::problem(format!("{error:#}")))?;
            return report.finish();
        }
    };
    signals::interruptible(&slurm, move |slurm| {
        let runner = flags.source.clients.runner();
        if clients::check(slurm, &runner, &site.options, &mut report)? {
            check_cluster(slurm, &site, &mut report)?;
        }
        report.finish()
    })
}

fn check_cluster(slurm: &Slurm, site: &Arc<Site>, report: &mut Report) -> Result<()> {
    // Side by side, so that daemons that are down cost one timeout between them.
    let (config, sample, database) = thread::scope(|threads| {
        let sample = threads.spawn(|| Sample::take(slurm));
        let database = threads.spawn(|| site.database(slurm));
        (site.config(slurm), joined(sample), joined(database))
    });
    let daemons = daemons::Answers {
        config,
        sample,
        database,
    };
    daemons.report(slurm, report)?;
    if let Ok(config) = &daemons.config {
        accounting::check(config, report)?;
    }
    match daemons.config_if_all_answered() {
        Some(config) => collectors::check(slurm, site, config, report),
        None => report.add(
            "collectors",
            Finding::skipped("rights and PrivateData are checked once the daemons answer"),
        ),
    }
}

fn joined<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
