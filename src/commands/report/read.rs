//! Reads the selected runs from `sacct`, a few thousand at a time.

use std::ops::Range;

use anyhow::Result;
use foldhash::HashSet;

use super::ids::{Id, Ids};
use super::selection::Selection;
use crate::analysis::advice::MIN_JOBS;
use crate::commands::terminal::{Format, Progress};
use crate::slurm::sacct::{self, Chunks, Run, RunState, Usage};
use crate::slurm::{Slurm, UnixTime};

/// Any id may be an array, so the first call has few, and each later one is sized by the last.
const FIRST_IDS: usize = 8;
const MOST_IDS: usize = 1000;
const TARGET_RUNS: usize = 5000;
/// One user ends fewer jobs than a cluster, so the windows can be longer.
const USER_WINDOW: i64 = 4 * Chunks::LONGEST;
/// An empty answer is nearly all waiting, so a quiet stretch is asked for in several windows at once.
const QUIET_WINDOWS_AT_ONCE: i64 = 7;
/// So that empty years do not take thousands of calls.
const MOST_EMPTY_WINDOWS: i64 = 400;

/// Visits each run once: by id if jobs were named, and otherwise by when they ended. `visit` is also
/// told whether the run is shown, or is only evidence for advice.
pub fn each_run(
    slurm: &Slurm,
    selection: &mut Selection,
    format: Format,
    visit: impl FnMut(&Run, &Usage, bool) -> Result<()>,
) -> Result<()> {
    let mut ids = selection.ids.take();
    let jobs = ids.as_ref().map_or_else(Vec::new, Ids::jobs);
    let total = match ids {
        Some(_) => jobs.len() as u64,
        None => (selection.period.end - selection.period.start).unsigned_abs(),
    };
    let mut reader = Reader {
        slurm,
        selection,
        // Less is advised only for jobs that completed, and never in CSV.
        measures_hidden: format != Format::Csv
            && selection.filter.admits_state(RunState::Completed),
        progress: Progress::new(total, format),
        done: 0,
        visited: 0,
        visit,
    };
    match &mut ids {
        Some(ids) => reader.read_ids(ids, &jobs)?,
        None => reader.read_period()?,
    }
    selection.ids = ids;
    Ok(())
}

struct Reader<'a, V> {
    slurm: &'a Slurm,
    selection: &'a Selection,
    /// Whether the steps of runs that are not shown matter.
    measures_hidden: bool,
    progress: Progress,
    done: u64,
    visited: u64,
    visit: V,
}

impl<V: FnMut(&Run, &Usage, bool) -> Result<()>> Reader<'_, V> {
    fn read_period(&mut self) -> Result<()> {
        let (slurm, selection) = (self.slurm, self.selection);
        let (filter, period) = (&selection.filter, &selection.period);
        let arguments = filter.arguments();
        // `sacct` knows a user by every name that the host does, so its choice stands.
        let admits = |run: &Run| {
            filter.admits_account_and_partition(run)
                && (!slurm.is_replay() || filter.admits_user(run))
        };
        let is_shown = |run: &Run| filter.admits_state(run.state);
        let usual = if filter.has_one_user() {
            USER_WINDOW
        } else {
            Chunks::LONGEST
        };
        let longest = usual.max((period.end - period.start) / MOST_EMPTY_WINDOWS);
        let mut chunks = Chunks::new(slurm, period.clone(), longest * QUIET_WINDOWS_AT_ONCE);
        if filter.has_one_user() {
            chunks = chunks.starting_wide();
        }
        let list = |window: Range<UnixTime>| {
            let mut runs = Vec::new();
            sacct::ended(slurm, &window, &arguments, |run| {
                runs.extend(Some(run).filter(admits))
            })?;
            Ok(runs)
        };
        let mut runs = Vec::new();
        while let Some(window) = chunks.read_next(|stretch| {
            let step = if slurm.is_replay() {
                stretch.end
            } else {
                longest
            };
            let starts = stretch.clone().step_by(step as usize);
            let windows = starts.map(|start| start..stretch.end.min(start + step));
            let known = runs.len();
            runs.extend(sacct::side_by_side(windows, list)?.into_iter().flatten());
            Ok(runs.len() - known)
        })? {
            let done = (window.end - period.start).unsigned_abs();
            if runs.len() >= sacct::JOBS_PER_ROUND {
                runs.sort_unstable_by_key(|run| (run.end, Id::of(run)));
                self.deliver(&mut runs, is_shown, done)?;
            } else {
                self.done = done;
                self.progress.set(done, self.visited + runs.len() as u64);
            }
        }
        if selection.reaches_now {
            // With no state, `sacct` lists what has not ended, and what has since the report began.
            let since = format!("--starttime=uts{}", period.end);
            sacct::list(slurm, &[arguments, vec![since]].concat(), |run| {
                let was_listed =
                    run.state.has_ended() && run.end.is_none_or(|end| end < period.end);
                if !was_listed && selection.is_in_period(&run) && admits(&run) {
                    runs.push(run);
                }
            })?;
        }
        runs.sort_unstable_by_key(|run| (run.end, Id::of(run)));
        self.deliver(&mut runs, is_shown, self.done)
    }

    fn read_ids(&mut self, ids: &mut Ids, jobs: &[u32]) -> Result<()> {
        let (selection, filter) = (self.selection, &self.selection.filter);
        // A task may be named by its array in one call, and by its own id in the next.
        let mut seen = HashSet::default();
        let size = if self.slurm.is_replay() {
            jobs.len()
        } else {
            FIRST_IDS
        };
        let mut batch = 0..size.min(jobs.len());
        while !batch.is_empty() {
            let list: Vec<_> = jobs[batch.clone()].iter().map(u32::to_string).collect();
            let (mut runs, mut hidden, mut rows) = (Vec::new(), HashSet::default(), 1);
            sacct::list(
                self.slurm,
                &[format!("--jobs={}", list.join(","))],
                |mut run| {
                    rows += 1;
                    let is_named = run.state != RunState::Revoked && ids.claim(&mut run);
                    let is_related = jobs.binary_search(&Id::of(&run).job).is_ok();
                    if !(is_named || is_related) || !seen.insert(run.key) {
                        return;
                    }
                    let is_shown = is_named
                        && selection.is_in_period(&run)
                        && filter.admits_user(&run)
                        && filter.admits_account_and_partition(&run)
                        && filter.admits_state(run.state);
                    if !is_shown {
                        hidden.insert(run.key);
                    }
                    runs.push(run);
                },
            )?;
            runs.sort_unstable_by_key(|run| (Id::of(run), run.key.submit));
            // One task is no reason to read the steps of a thousand others.
            self.measures_hidden &=
                jobs.len() > 1 || (runs.len() - hidden.len()) as u64 >= MIN_JOBS;
            self.deliver(
                &mut runs,
                |run| !hidden.contains(&run.key),
                batch.end as u64,
            )?;
            let size = (batch.len() * TARGET_RUNS / rows).clamp(1, MOST_IDS.min(batch.len() * 4));
            batch = batch.end..jobs.len().min(batch.end + size);
        }
        Ok(())
    }

    /// Visits the runs that have ended and then the rest, which moves the progress on to `done`.
    fn deliver(
        &mut self,
        runs: &mut Vec<Run>,
        is_shown: impl Fn(&Run) -> bool,
        done: u64,
    ) -> Result<()> {
        let (all, visited_before) = (runs.len() as u64, self.visited);
        let needs_steps =
            |run: &Run| run.state.has_ended() && (self.measures_hidden || is_shown(run));
        let others: Vec<_> = runs.extract_if(.., |run| !needs_steps(run)).collect();
        let mut visit = |run: &Run, usage: &Usage| {
            self.visited += 1;
            let part = (done - self.done) * (self.visited - visited_before) / all;
            self.progress.set(self.done + part, self.visited);
            (self.visit)(run, usage, is_shown(run))
        };
        sacct::with_usage(self.slurm, runs, |run, usage| visit(run, &usage))?;
        for run in &others {
            visit(run, &Usage::default())?;
        }
        runs.clear();
        self.done = done;
        Ok(())
    }
}
