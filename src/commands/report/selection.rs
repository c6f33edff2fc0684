//! Which jobs the command line asks for.

use std::ffi::OsString;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::filter::{self, Filter};
use super::ids::Ids;
use crate::commands::terminal::{Clock, PeriodFlags};
use crate::slurm::sacct::{Run, RunState};
use crate::slurm::{Slurm, UnixTime};

const USUAL_PERIOD: Duration = Duration::from_secs(7 * 86_400);

#[derive(clap::Args)]
#[command(next_help_heading = "Jobs")]
pub struct SelectionFlags {
    /// Job ids (123, 123_4, 123_[1-5], 123+1), slurm-<id>.out files, or folders of them
    #[arg(value_name = "JOB|FILE|DIR")]
    targets: Vec<OsString>,
    /// The same, as sacct takes it
    #[arg(long, short, value_name = "JOBS", hide = true)]
    jobs: Vec<OsString>,
    /// These users' jobs, by name or uid [default: your own]
    #[arg(long, short, value_name = "USERS", alias = "users")]
    user: Vec<String>,
    /// Everyone's jobs. Job ids, --account, --partition and --group-by user imply it
    #[arg(long, short, alias = "allusers")]
    all_users: bool,
    /// Jobs of these accounts
    #[arg(long, short = 'A', value_name = "ACCOUNTS", alias = "accounts")]
    account: Vec<String>,
    /// Jobs in these partitions
    #[arg(long, short, short_alias = 'r', value_name = "PARTITIONS")]
    partition: Vec<String>,
    /// Jobs in these states, such as completed, failed, oom, timeout or running
    #[arg(long, short, value_name = "STATES", alias = "states")]
    state: Vec<String>,
    #[command(flatten)]
    period: PeriodFlags,
}

/// Which jobs to report on.
pub struct Selection {
    /// The jobs that were named.
    pub ids: Option<Ids>,
    /// When they ended. For named jobs and for a recording it is all of time unless it was given.
    pub period: Range<UnixTime>,
    /// Whether the period ends now, and so takes in the jobs that have not ended.
    pub reaches_now: bool,
    /// Whether the jobs come from a recording, which may not cover the period.
    pub is_recorded: bool,
    pub filter: Filter,
    pub own_uid: u32,
    /// Whether the filter is the default one, for the caller's own jobs.
    pub is_own_by_default: bool,
    /// Whether a search of the period should find other people's jobs.
    pub reaches_others: bool,
}

impl SelectionFlags {
    /// `means_everyone` replaces the default of one's own jobs.
    pub fn resolve(self, slurm: &Slurm, clock: &Clock, means_everyone: bool) -> Result<Selection> {
        ensure!(
            !self.all_users || self.user.is_empty(),
            "--all-users and --user cannot be used together"
        );
        let mut filter = Filter {
            users: filter::names(&self.user).context("--user")?,
            accounts: filter::names(&self.account).context("--account")?,
            partitions: filter::names(&self.partition).context("--partition")?,
            states: filter::states(&self.state).context("--state")?,
        };
        let targets = [self.targets, self.jobs].concat();
        let ids = (!targets.is_empty())
            .then(|| Ids::read(&targets))
            .transpose()?;
        let is_recorded = slurm.is_replay();
        let usual = if ids.is_some() || is_recorded {
            Duration::from_secs(clock.now.unsigned_abs())
        } else {
            USUAL_PERIOD
        };
        let period = self.period.resolve(clock, usual)?;

        let identity = slurm.identity();
        let own_name = identity.name.filter(|name| !name.is_empty());
        let own = [own_name, Some(identity.uid.to_string())];
        let is_own_by_default =
            !(means_everyone || self.all_users || ids.is_some()) && filter.arguments().is_empty();
        if is_own_by_default {
            filter.users.extend(own.iter().flatten().next().cloned());
        }
        let is_other = |user: &String| !own.iter().flatten().any(|own| own == user);
        Ok(Selection {
            reaches_others: ids.is_none()
                && (filter.users.is_empty() || filter.users.iter().any(is_other)),
            reaches_now: period.end == clock.now,
            own_uid: identity.uid,
            is_recorded,
            ids,
            period,
            filter,
            is_own_by_default,
        })
    }
}

impl Selection {
    /// Whether a run belongs to the period.
    pub fn is_in_period(&self, run: &Run) -> bool {
        match run.end.filter(|_| run.state.has_ended()) {
            _ if run.state == RunState::Revoked => false,
            Some(end) if end < self.period.end => end >= self.period.start,
            _ => self.reaches_now,
        }
    }
}
