//! The runs that slurmdbd has, from `sacct`.

use std::ops::Range;

use anyhow::Result;

use super::cancelled_arrays::CancelledArrays;
use super::{Timeline, scrub};
use crate::slurm::sacct::{self, RunKey, RunState};
use crate::slurm::squeue::JobId;
use crate::slurm::value::{self, Resources, number};
use crate::slurm::{BadRow, Slurm, UnixTime};

const COLUMNS: [&str; 10] = [
    "JobID",
    "JobIDRaw",
    "State",
    "Partition",
    "Submit",
    "Eligible",
    "Start",
    "End",
    "ReqTRES",
    "AllocTRES",
];

/// An instant after every time that Slurm can store. Only runs with no end reach it, whenever they
/// become eligible, and no `MaxQueryTimeRange` is too short for it. Unlike `--state=RUNNING`, this
/// lets the database use an index.
const END_OF_TIME: [&str; 2] = ["--starttime=uts4294967296", "--endtime=uts4294967296"];

/// Lists the runs that have ended, a window at a time.
#[derive(Default)]
pub struct Ended(CancelledArrays);

impl Ended {
    /// Visits the runs that ended in a window, and returns how many rows that took.
    /// Arrays that were cancelled while waiting may be kept for a later call.
    pub fn read(
        &mut self,
        slurm: &Slurm,
        window: &Range<UnixTime>,
        mut visit: impl FnMut(Timeline),
    ) -> Result<usize> {
        let selection = sacct::window_selection(RunState::ended(), window);
        let mut rows = 0;
        list(slurm, &selection, |id, state, run| {
            rows += 1;
            if state.has_ended() && run.end.is_some_and(|end| window.contains(&end)) {
                match id {
                    JobId::Tasks { array, tasks } => self.0.push(array, tasks, run),
                    _ => visit(run),
                }
            }
        })?;
        if self.0.is_full() {
            self.0.drain(slurm, visit)?;
        }
        Ok(rows)
    }

    /// Visits the runs that were kept.
    pub fn finish(mut self, slurm: &Slurm, visit: impl FnMut(Timeline)) -> Result<()> {
        self.0.drain(slurm, visit)
    }
}

/// Visits the runs that have started and not ended.
pub fn running(slurm: &Slurm, mut visit: impl FnMut(Timeline)) -> Result<()> {
    // Asking for a node keeps a long queue out of the answer.
    open(slurm, &["--nnodes=1-100000000"], |run| {
        if run.start.is_some() {
            visit(run);
        }
    })
}

/// Visits the runs that have not ended, but for those that are held or wait for another job:
/// no query by time finds them.
pub fn unfinished(slurm: &Slurm, visit: impl FnMut(Timeline)) -> Result<()> {
    open(slurm, &[], visit)
}

fn open(slurm: &Slurm, filters: &[&str], mut visit: impl FnMut(Timeline)) -> Result<()> {
    let selection = END_OF_TIME.iter().chain(filters);
    let selection: Vec<_> = selection.map(|&arg| arg.to_owned()).collect();
    list(slurm, &selection, |_, state, run| {
        if run.end.is_none() && state != RunState::Revoked {
            visit(run);
        }
    })
}

pub(super) fn list(
    slurm: &Slurm,
    selection: &[String],
    mut visit: impl FnMut(JobId, RunState, Timeline),
) -> Result<()> {
    let mut call = sacct::call("sacct-timeline", &COLUMNS, selection, scrub);
    call.args.push("--allocations".into());
    slurm.ask(&call)?.each_row(|fields| {
        let (id, state, run) = parse(fields)?;
        visit(id, state, run);
        Ok(())
    })
}

fn parse(fields: [&str; COLUMNS.len()]) -> Result<(JobId, RunState, Timeline), BadRow> {
    let [
        id,
        raw_id,
        state,
        partitions,
        submit,
        eligible,
        start,
        end,
        requested,
        allocated,
    ] = fields;
    let (id, state) = (JobId::parse(id)?, RunState::parse(state)?);
    // An array that was cancelled while it waited has a start, but no resources.
    let has_started = state != RunState::Pending && !allocated.is_empty();
    let run = Timeline {
        key: RunKey {
            id: number(raw_id)?,
            submit: value::time(submit)?.ok_or_else(|| BadRow::not_a("submit time", submit))?,
        },
        jobs: id.count(),
        throttled: 0,
        partitions: partitions.to_owned(),
        eligible: value::time(eligible)?,
        start: value::time(start)?.filter(|_| has_started),
        end: value::time(end)?,
        is_resized: state == RunState::Resized,
        requested: Resources::parse(requested)?,
        allocated: Resources::parse(allocated)?,
    };
    Ok((id, state, run))
}
