//! One trial poll of each collector, and what `PrivateData` lets it see and publish.

use std::sync::Arc;

use anyhow::Result;

use super::findings::{Finding, Report};
use crate::collectors::labels::{Names, OTHER};
use crate::collectors::site::Site;
use crate::collectors::{self, CollectorId};
use crate::slurm::Slurm;
use crate::slurm::config::Config;

/// What a client says when it has waited in vain, as the next one would.
const TIMEOUTS: [&str; 3] = ["did not finish", "timed out", "Unable to contact"];

pub fn check(slurm: &Slurm, site: &Arc<Site>, config: &Config, report: &mut Report) -> Result<()> {
    let (mut working, mut blinded) = (Vec::new(), Vec::new());
    let mut refusal = None;
    for &id in site.options.intervals.keys() {
        let name = id.name();
        let Err(error) = try_collector(id, slurm, site).map_err(|error| format!("{error:#}"))
        else {
            working.push(name);
            continue;
        };
        if error.contains("PrivateData") {
            blinded.push(name);
            refusal.get_or_insert(error);
        } else if TIMEOUTS.iter().any(|sign| error.contains(sign)) {
            let finding = Finding::problem(format!("{name}: {error}"))
                .advise("If Slurm is only slow, raise --slurm.timeout and run doctor again.");
            return report.add("collectors", finding);
        } else {
            let finding = Finding::problem(format!("{name}: {error}")).advise(format!(
                "Run `{}` as this account to see why, or go without it: --no-collector.{name}.",
                id.about().command
            ));
            report.add("collectors", finding)?;
        }
    }
    if !working.is_empty() {
        report.add("collectors", complete(&working, slurm.skipped_rows()))?;
    }
    let rights = match refusal {
        Some(refusal) => Finding::problem(refusal).advise(format!(
            "Until then these collectors fail: {}.",
            blinded.join(", ")
        )),
        None if site.is_operator(slurm, config)? => Finding::good("an operator's or more"),
        None => Finding::good("an ordinary account's, which are enough"),
    };
    report.add("rights", rights)?;
    report.add("privacy", privacy(slurm, site, config)?)
}

fn try_collector(id: CollectorId, slurm: &Slurm, site: &Arc<Site>) -> Result<()> {
    match id {
        // Their questions have been answered already.
        CollectorId::Config | CollectorId::Scheduler => Ok(()),
        // A first poll may read a great many jobs.
        CollectorId::Accounting => collectors::accounting::check_access(site, slurm).map(drop),
        _ => id.build(site.clone(), None).poll(slurm).map(drop),
    }
}

fn complete(working: &[&str], skipped_rows: u64) -> Finding {
    let names = working.join(", ");
    if skipped_rows == 0 {
        return Finding::good(names);
    }
    Finding::warning(format!(
        "{names}; rows left out as unreadable: {skipped_rows}"
    ))
    .advise("The log quotes one. `slurm-exporter record DIR` saves them for a bug report.")
}

fn privacy(slurm: &Slurm, site: &Site, config: &Config) -> Result<Finding> {
    let is_unreadable = config.has_accounting && site.database(slurm)?.private.is_none();
    let caveat = if is_unreadable {
        "; this release does not tell slurmdbd's PrivateData"
    } else {
        ""
    };
    let privacy = site.privacy();
    let pooled = |what| {
        Finding::warning(format!("{what} pooled as {OTHER}{caveat}"))
            .advise("If all who can read the metrics may see names, add --users.publish.")
    };
    Ok(match (privacy.controller, privacy.accounting) {
        _ if site.options.publishes_names => {
            Finding::good(format!("users are named, as --users.publish asks{caveat}"))
        }
        (Names::Published, Names::Published) => {
            Finding::good(format!("users are named, as Slurm hides none{caveat}"))
        }
        (Names::Published, _) => pooled("finished jobs may be private, so their users are"),
        _ => pooled("PrivateData hides users from each other, so they are"),
    })
}
