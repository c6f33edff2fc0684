//! The runs that accounting may not list as ended: those of the job table at one moment.
//!
//! A run that has just ended can be here, in accounting, or in both, so these are held back until
//! the ended runs have been listed. The controller's `MaxJobCount` bounds them.

use foldhash::{HashMap, HashSet};

use crate::analysis::waiting;
use crate::slurm::UnixTime;
use crate::slurm::sacct::RunKey;
use crate::slurm::squeue::{JobId, Phase};
use crate::slurm::timeline::Timeline;
use crate::slurm::timeline::queued::Record;

/// The runs of the job table that accounting has not yet been seen to end.
#[derive(Default)]
pub struct Present {
    runs: HashMap<RunKey, Timeline>,
    /// The jobs whose current run began with a resize, at a time that only accounting has.
    resized: HashSet<u32>,
    /// How many tasks of each array take up a place in its throttle.
    places_taken: HashMap<u32, u64>,
}

impl Present {
    /// Takes a record from the controller. An array's shared record must follow its running tasks.
    pub fn add_record(&mut self, now: UnixTime, record: Record) {
        let mut run = record.run;
        match (record.phase, record.id) {
            (Phase::Revoked, _) => return,
            (Phase::Pending, id) => {
                let verdict = waiting::judge(&record.reason, record.priority, run.eligible, now);
                run.eligible = run.eligible.filter(|_| verdict.is_eligible);
                if let JobId::Tasks { array, tasks } = id
                    && let Some(throttle) = tasks.throttle
                {
                    let taken = self.places_taken.get(&array).copied().unwrap_or(0);
                    let places = u64::from(throttle).saturating_sub(taken);
                    run.throttled = run.jobs.saturating_sub(places);
                }
            }
            (Phase::Active(state), JobId::Task { array, .. }) if state.fills_throttle() => {
                *self.places_taken.entry(array).or_default() += 1;
            }
            _ => {}
        }
        if record.was_resized {
            self.resized.insert(run.key.id);
        } else {
            self.add(run);
        }
    }

    /// Takes a run as it is.
    pub fn add(&mut self, run: Timeline) {
        self.runs.insert(run.key, run);
    }

    /// Takes from accounting what `squeue` does not tell of a running job, and returns whether the
    /// controller has that job.
    pub fn complete(&mut self, accounted: Timeline) -> bool {
        if let Some(run) = self.runs.get_mut(&accounted.key) {
            run.requested = accounted.requested;
        } else if self.resized.remove(&accounted.key.id) {
            self.add(accounted);
        } else {
            return false;
        }
        true
    }

    /// Drops a run that accounting has listed as ended.
    pub fn forget(&mut self, key: RunKey) {
        self.runs.remove(&key);
    }

    /// The runs that remain.
    pub fn runs(&self) -> impl Iterator<Item = &Timeline> {
        self.runs.values()
    }
}
