//! What the first answers of slurmctld and slurmdbd show: authentication, reach and clocks.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::clients::as_configuration_fault;
use super::findings::{Finding, Report};
use crate::slurm::config::Config;
use crate::slurm::sacctmgr::Database;
use crate::slurm::sdiag::{Section, Statistics};
use crate::slurm::{Slurm, UnixTime, sacct};

/// Seconds between the clocks that show in the waits of fresh jobs.
const NOTICEABLE_SKEW: i64 = 5;
/// Seconds between the clocks that use up much of the time that finished jobs are left to settle.
const HARMFUL_SKEW: i64 = 60;
/// More records than a busy controller holds while slurmdbd keeps up.
const LONG_DBD_QUEUE: u64 = 1000;

/// The controller's statistics, and when they were made by this host's clock.
pub struct Sample {
    statistics: Statistics,
    made: RangeInclusive<UnixTime>,
}

impl Sample {
    pub fn take(slurm: &Slurm) -> Result<Self> {
        let before = slurm.now();
        let statistics = Statistics::read(slurm)?;
        Ok(Self {
            statistics,
            made: before..=slurm.now(),
        })
    }

    fn clock(&self) -> Option<Finding> {
        let theirs = self.statistics.value(Section::General, "sdiag output at")?;
        let theirs = UnixTime::try_from(theirs).ok()?;
        let (ahead, behind) = (self.made.start() - theirs, theirs - self.made.end());
        let (skew, side) = (ahead, "ahead of").max((behind, "behind"));
        let text = format!("this host is {skew} s {side} the controller");
        let advice = "Keep both clocks in step with NTP. Recent waits and finished jobs are \
                      judged by them, and munge refuses clocks that are five minutes apart.";
        Some(match skew {
            HARMFUL_SKEW.. => Finding::problem(text).advise(advice),
            NOTICEABLE_SKEW.. => Finding::warning(text).advise(advice),
            _ => Finding::good(format!("within {NOTICEABLE_SKEW} s of the controller's")),
        })
    }
}

pub struct Answers {
    pub config: Result<Arc<Config>>,
    pub sample: Result<Sample>,
    pub database: Result<Arc<Database>>,
}

impl Answers {
    pub fn config_if_all_answered(&self) -> Option<&Config> {
        let config = self.config.as_deref().ok()?;
        (self.sample.is_ok() && (self.database.is_ok() || !config.has_accounting)).then_some(config)
    }

    pub fn report(&self, slurm: &Slurm, report: &mut Report) -> Result<()> {
        match &self.config {
            Ok(config) => {
                let text = format!("cluster {}", config.cluster);
                report.add("configuration", Finding::good(text))?;
                report.add("authentication", account(slurm))?;
                let controller = match &self.sample {
                    Ok(_) => Finding::good(format!("slurmctld {} answers", config.version)),
                    Err(error) => silent_controller(error),
                };
                report.add("controller", controller)?;
            }
            // Either of these two faults stops slurmdbd's client as well.
            Err(error) => match as_configuration_fault(&format!("{error:#}")) {
                Some(finding) => return report.add("configuration", finding),
                None if is_refusal(error) => return report.add("authentication", refused(error)),
                None => report.add("controller", silent_controller(error))?,
            },
        }
        report.add("slurmdbd", self.database())?;
        match self.sample.as_ref().ok().and_then(Sample::clock) {
            Some(finding) => report.add("clock", finding),
            None => report.add("clock", Finding::skipped("the controller gave no time")),
        }
    }

    fn database(&self) -> Finding {
        let is_unused = match (&self.config, &self.database) {
            (Ok(config), _) => !config.has_accounting,
            (Err(_), Err(error)) => sacct::is_disabled(error),
            (Err(_), Ok(_)) => false,
        };
        match &self.database {
            _ if is_unused => Finding::warning("this cluster has none").advise(
                "Finished jobs, efficiency, `report` and `history` stay empty until slurm.conf \
                 has AccountingStorageType=accounting_storage/slurmdbd.",
            ),
            Err(error) if is_refusal(error) => refused(error),
            Err(error) => Finding::problem(format!("{error:#}")).advise(
                "Check that slurmdbd and its database run, and that this host can reach \
                 AccountingStorageHost on AccountingStoragePort: `sacctmgr show cluster` tests it.",
            ),
            Ok(database) => {
                let version = database.settings.text("SLURMDBD_VERSION");
                let text = format!("slurmdbd {version} answers");
                match self.dbd_queue() {
                    Some(length @ LONG_DBD_QUEUE..) => {
                        Finding::warning(format!("{text}, but has yet to get {length} records"))
                            .advise(
                                "Finished jobs are counted once they arrive. If sdiag's DBD \
                                 Agent queue does not shrink, read slurmctld's and slurmdbd's logs.",
                            )
                    }
                    _ => Finding::good(text),
                }
            }
        }
    }

    fn dbd_queue(&self) -> Option<u64> {
        let statistics = &self.sample.as_ref().ok()?.statistics;
        statistics.value(Section::General, "DBD Agent queue size")
    }
}

fn account(slurm: &Slurm) -> Finding {
    let identity = slurm.identity();
    match (identity.uid, identity.name) {
        (0, _) if !slurm.is_replay() => Finding::warning("accepted as root, who sees everything")
            .advise(
                "The exporter needs no root. To judge the packaged service with its own account \
                 and settings, run slurm-exporter-doctor.",
            ),
        (_, Some(name)) => Finding::good(format!("accepted as {name}")),
        (uid, None) => Finding::warning(format!("accepted as uid {uid}, which has no name here"))
            .advise(
                "Let this host look up the cluster's users (in a container, mount /etc/passwd or \
                 SSSD's pipes). Until then users show as numbers, and operator rights go unseen.",
            ),
    }
}

fn is_refusal(error: &Error) -> bool {
    let text = format!("{error:#}").to_lowercase();
    // 22.05 hangs up on a wrong key, as every release does on clients that are too new for it.
    ["authentication", "munge", "credential", "zero bytes"]
        .iter()
        .any(|sign| text.contains(sign))
}

fn refused(error: &Error) -> Finding {
    Finding::problem(format!("{error:#}")).advise(
        "Check that munged (or sackd) runs here with the cluster's key, and that the clocks agree: \
         `munge -n | ssh CONTROLLER unmunge` tests both. The clients must not be newer than the daemons.",
    )
}

fn silent_controller(error: &Error) -> Finding {
    Finding::problem(format!("{error:#}")).advise(
        "Check that slurmctld runs, and that this host can reach SlurmctldHost on SlurmctldPort: \
         `scontrol ping` tests it.",
    )
}
