//! Whether `sacct` shows this account every job. Where it does not, it gives no sign of that.

use anyhow::Result;

use crate::collectors::site::Site;
use crate::slurm::Slurm;
use crate::slurm::config::Private;
use crate::slurm::sacct::{self, Chunks, Run, RunState};
use crate::slurm::sacctmgr::Rights;

/// How far back to look for a job of someone else's.
const LOOK_BACK: i64 = 30 * 86_400;

/// What this account can learn from accounting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// The cluster keeps none.
    NoAccounting,
    /// Every job, and it is known whether users can see them too.
    Whole,
    /// Every job, as an operator, on a release that does not tell whether users can see them too.
    WholeButMaybePrivate,
}

impl Access {
    pub(super) fn log(self, publishes_names: bool) {
        match self {
            Self::NoAccounting => tracing::info!(
                "this cluster keeps no accounting, so there are no efficiency metrics"
            ),
            Self::WholeButMaybePrivate if !publishes_names => tracing::info!(
                "this Slurm release does not tell slurmdbd's PrivateData, so finished jobs are \
                 treated as private and pooled as __other__; --users.publish names their users"
            ),
            _ => {}
        }
    }
}

/// Fails, with the remedy, if this account would see only some jobs. It asks nothing of slurmctld.
pub fn check_access(site: &Site, slurm: &Slurm) -> Result<Access> {
    if site
        .known_config()
        .is_some_and(|config| !config.has_accounting)
    {
        return Ok(Access::NoAccounting);
    }
    let database = match site.database(slurm) {
        Err(error) if sacct::is_disabled(&error) => return Ok(Access::NoAccounting),
        database => database?,
    };
    let hides_jobs = database
        .private
        .as_ref()
        .map(|private| private.hides(Private::Jobs));
    let rights = if site.is_stranger(slurm) {
        Rights::Ordinary
    } else {
        database.rights
    };
    let public_job = match (hides_jobs, rights) {
        (None, Rights::Ordinary) => someone_elses_job(slurm, site.public_job())?,
        _ => None,
    };
    site.set_public_job(public_job.clone());
    match (hides_jobs, rights) {
        (Some(false), _) | (Some(true), Rights::Operator) => Ok(Access::Whole),
        (Some(true), _) => Err(site.refusal(slurm, "slurmdbd.conf has PrivateData=jobs")),
        (None, Rights::Operator) => Ok(Access::WholeButMaybePrivate),
        (None, _) if public_job.is_some() => Ok(Access::Whole),
        (None, _) => Err(site.refusal(
            slurm,
            "this Slurm release does not tell slurmdbd's PrivateData and no other user's job shows \
             that it is unset; accounting is treated as private",
        )),
    }
}

/// Looks for one: first the last that was found, and then ever further back.
fn someone_elses_job(slurm: &Slurm, last_found: Option<String>) -> Result<Option<String>> {
    let (own_uid, now) = (slurm.identity().uid, slurm.now());
    let search = |selection: &[String]| -> Result<_> {
        let mut found = None;
        sacct::list(slurm, selection, |run: Run| {
            if run.uid != own_uid && (found.is_none() || run.has_run()) {
                found = Some(run.selector());
            }
        })?;
        Ok(found)
    };
    if let Some(job) = last_found
        && let Some(job) = search(&[format!("--jobs={job}")])?
    {
        return Ok(Some(job));
    }
    // Windows of age, which are empty until the one that ends the search.
    let ages = 0..LOOK_BACK;
    let mut chunks = Chunks::new(slurm, ages.clone(), Chunks::LONGEST).sparse_in(ages);
    let mut found = None;
    while found.is_none() {
        let window = chunks.read_next(|ages| {
            let states = RunState::ended().chain([RunState::Running]);
            found = search(&sacct::window_selection(
                states,
                &(now + 2 - ages.end..now + 2 - ages.start),
            ))?;
            Ok(0)
        })?;
        if window.is_none() {
            break;
        }
    }
    Ok(found)
}
