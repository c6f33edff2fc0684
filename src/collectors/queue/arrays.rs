//! Makes the counts of job arrays exact.
//!
//! `squeue` folds a waiting task that has its own record into its array's row, which hides that
//! task's reason and the array's throttle. The table's header tells how many records were folded,
//! so arrays are looked up only until all of those are found: on most refreshes, not at all.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::census::{Census, JobKey, Waiting};
use crate::analysis::waiting::Class;
use crate::slurm::squeue::{Job, JobId, Phase, Request};
use crate::slurm::task_set::TaskSet;
use crate::slurm::{Slurm, array, reason};

/// The rows of each array, held back until all have been seen.
#[derive(Default)]
pub struct Arrays(HashMap<u32, Array>);

#[derive(Default)]
struct Array {
    running: u64,
    shared: Option<Box<SharedRow>>,
    own_rows: Vec<Waiting>,
}

/// The row of the tasks that have no record of their own.
struct SharedRow {
    waiting: Waiting,
    tasks: TaskSet,
    has_joined_reasons: bool,
}

/// What each array looked like when it was last looked up.
#[derive(Default)]
pub struct Lookups {
    refresh: u64,
    by_array: HashMap<u32, Lookup>,
}

struct Lookup {
    refresh: u64,
    throttle: Option<u32>,
    /// The tasks that were folded, in groups that are alike.
    folded: Vec<(Request<'static>, Vec<u32>)>,
}

impl Arrays {
    /// Counts a row at once, unless it is a waiting part of an array.
    pub fn sort(&mut self, job: Job, census: &mut Census) {
        if job.phase == Phase::Revoked {
            return;
        }
        census.add_row(&job);
        let mut judge = |id, task| {
            let (user, partitions) = (census.symbol(&job.user), census.symbol(job.partitions));
            census.judge(JobKey::new(id, task), user, partitions, &job.request)
        };
        match (job.phase, job.id) {
            (Phase::Pending, JobId::Single(id)) => {
                let waiting = judge(id, None);
                census.add_waiting(waiting);
            }
            (Phase::Pending, JobId::Task { array, task }) => {
                self.0
                    .entry(array)
                    .or_default()
                    .own_rows
                    .push(judge(array, Some(task)));
            }
            (Phase::Pending, JobId::Tasks { array, tasks }) => {
                let mut waiting = judge(array, None);
                waiting.jobs = tasks.count();
                let has_joined_reasons =
                    reason::without_folded(&job.request.reason) != job.request.reason;
                let row = SharedRow {
                    waiting,
                    tasks,
                    has_joined_reasons,
                };
                self.0.entry(array).or_default().shared = Some(Box::new(row));
            }
            (Phase::Active(state), JobId::Task { array, .. }) if state.fills_throttle() => {
                self.0.entry(array).or_default().running += 1;
            }
            _ => {}
        }
    }

    /// Counts every array, and returns how many may be in the wrong class for want of a look-up.
    pub fn count(
        self,
        folded: u64,
        lookups: &mut Lookups,
        max_lookups: usize,
        slurm: &Slurm,
        census: &mut Census,
    ) -> usize {
        lookups.refresh += 1;
        lookups
            .by_array
            .retain(|id, _| self.0.get(id).is_some_and(Array::is_waiting));
        let unfound = self.look_up(folded, lookups, max_lookups, slurm);
        let mut unverified = 0;
        for (id, array) in self.0 {
            let lookup = lookups.by_array.get(&id);
            let is_fresh = lookup.is_some_and(|lookup| lookup.refresh == lookups.refresh);
            let is_in_doubt = unfound > 0 && !is_fresh && array.may_hide_records();
            unverified += usize::from(
                (is_in_doubt && array.would_change())
                    || (array.hides_throttle() && lookup.is_none()),
            );
            // An older look-up is the best guess while records are missing, and else out of date.
            array.count(
                id,
                lookup.filter(|_| is_fresh || is_in_doubt),
                lookup,
                census,
            );
        }
        unverified
    }

    /// Looks up the likeliest arrays first, and returns how many folded records remain unfound.
    fn look_up(
        &self,
        mut unfound: u64,
        lookups: &mut Lookups,
        max_lookups: usize,
        slurm: &Slurm,
    ) -> u64 {
        let refresh = lookups.refresh;
        let mut candidates = Vec::new();
        for (&id, array) in &self.0 {
            let last = lookups.by_array.get(&id);
            // A throttle is seldom changed, so one that no row shows is asked for now and then.
            let needs_throttle =
                array.hides_throttle() && last.is_none_or(|last| refresh - last.refresh >= 30);
            if needs_throttle || (unfound > 0 && array.may_hide_records()) {
                let is_suspect = array
                    .shared
                    .as_ref()
                    .is_none_or(|row| row.has_joined_reasons)
                    || last.is_some_and(|last| !last.folded.is_empty());
                let last_refresh = last.map(|last| last.refresh);
                let rank = (
                    !is_suspect,
                    last_refresh,
                    !array.would_change(),
                    Reverse(array.size()),
                );
                candidates.push((rank, id, needs_throttle));
            }
        }
        candidates.sort_unstable();
        let mut allowance = max_lookups;
        for (_, id, needs_throttle) in candidates {
            if allowance == 0 || (unfound == 0 && !needs_throttle) {
                continue;
            }
            allowance -= 1;
            match self.0[&id].look_up(id, refresh, slurm) {
                Ok(lookup) => {
                    let found: usize = lookup.folded.iter().map(|(_, tasks)| tasks.len()).sum();
                    unfound = unfound.saturating_sub(found as u64);
                    lookups.by_array.insert(id, lookup);
                }
                // The controller may be in trouble, so it is asked no more.
                Err(error) => {
                    tracing::debug!("cannot look up array {id}: {error:#}");
                    break;
                }
            }
        }
        unfound
    }
}

impl Array {
    fn is_waiting(&self) -> bool {
        self.shared.is_some() || !self.own_rows.is_empty()
    }

    fn size(&self) -> u64 {
        self.own_rows.len() as u64 + self.shared.as_ref().map_or(0, |row| row.waiting.jobs)
    }

    /// Folding rewrites the task list without a step or a throttle.
    fn may_hide_records(&self) -> bool {
        let is_plain = |tasks: &TaskSet| tasks.throttle.is_none() && !tasks.is_stepped();
        self.shared
            .as_ref()
            .is_some_and(|row| row.waiting.jobs > 1 && is_plain(&row.tasks))
    }

    /// Whether a folded task or a throttle could move any task to another class.
    fn would_change(&self) -> bool {
        self.shared
            .as_ref()
            .is_none_or(|row| row.has_joined_reasons || row.waiting.why.verdict.is_eligible)
    }

    /// Only a shared row shows the throttle. For a lone task, Slurm's own reason says enough.
    fn hides_throttle(&self) -> bool {
        let mut eligible = self
            .own_rows
            .iter()
            .filter(|row| row.why.verdict.is_eligible);
        self.shared.is_none() && eligible.nth(1).is_some()
    }

    fn look_up(&self, id: u32, refresh: u64, slurm: &Slurm) -> anyhow::Result<Lookup> {
        let mut folded = Vec::<(Request, Vec<u32>)>::new();
        let mut seen = HashSet::default();
        let throttle = array::read(slurm, id, |task, request| {
            if self
                .shared
                .as_ref()
                .is_some_and(|row| row.tasks.contains(task))
                && seen.insert(task)
            {
                match folded.last_mut() {
                    Some((last, tasks)) if *last == request => tasks.push(task),
                    _ => folded.push((request.into_owned(), vec![task])),
                }
            }
        })?;
        Ok(Lookup {
            refresh,
            throttle,
            folded,
        })
    }

    fn count(
        self,
        id: u32,
        applicable: Option<&Lookup>,
        latest: Option<&Lookup>,
        census: &mut Census,
    ) {
        let mut rows = self.own_rows;
        let mut throttle = latest.and_then(|lookup| lookup.throttle);
        if let Some(mut shared) = self.shared {
            throttle = applicable.map_or(shared.tasks.throttle, |lookup| lookup.throttle);
            let Waiting {
                user, partitions, ..
            } = shared.waiting;
            // The total stays squeue's: a look-up only moves tasks out of the shared row.
            for (request, tasks) in applicable.iter().flat_map(|lookup| &lookup.folded) {
                for &task in tasks.iter().filter(|&&task| shared.tasks.contains(task)) {
                    shared.waiting.jobs -= 1;
                    rows.push(census.judge(JobKey::new(id, Some(task)), user, partitions, request));
                }
            }
            rows.extend(Some(shared.waiting).filter(|waiting| waiting.jobs > 0));
        }
        let mut places =
            throttle.map_or(u64::MAX, |max| u64::from(max).saturating_sub(self.running));
        if throttle.is_some() {
            rows.sort_by_key(|row| (row.why.verdict.class != Class::Ready, row.key));
        }
        for mut row in rows {
            if row.why.verdict.is_eligible {
                let mut beyond = row;
                row.jobs = row.jobs.min(places);
                places -= row.jobs;
                beyond.jobs -= row.jobs;
                if beyond.jobs > 0 {
                    census.add_beyond_throttle(beyond, row.jobs > 0);
                }
            }
            if row.jobs > 0 {
                census.add_waiting(row);
            }
        }
    }
}
