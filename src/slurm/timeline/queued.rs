//! The runs that the controller has, from `squeue`.

use anyhow::Result;
use foldhash::HashMap;

use super::{Timeline, scrub};
use crate::slurm::sacct::RunKey;
use crate::slurm::squeue::{self, ActiveState, JobId, Phase, Table};
use crate::slurm::value::{self, Resources, number, time, unless_null};
use crate::slurm::{BadRow, Slurm, UnixTime, reason};

const COLUMNS: [&str; 13] = [
    "JobArrayID",
    "JobID",
    "State",
    "Partition",
    "PriorityLong",
    "SubmitTime",
    "EligibleTime",
    "StartTime",
    "EndTime",
    "ResizeTime",
    "BatchHost",
    "tres-alloc",
    "Reason",
];

/// One record of the job table.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Which job or jobs it is.
    pub id: JobId,
    /// Where it is in its life.
    pub phase: Phase,
    /// Zero while it is held.
    pub priority: u32,
    /// The code of its reason.
    pub reason: String,
    /// Whether it has changed size since it started. `squeue` cannot print when.
    pub was_resized: bool,
    /// Its times. Once it has started, what it asked for reads as what it was given.
    pub run: Timeline,
}

/// Visits every record with the controller's time, and returns that time.
/// The records that the tasks of an array share come last.
pub fn read(slurm: &Slurm, mut visit: impl FnMut(UnixTime, Record)) -> Result<UnixTime> {
    let mut shared = HashMap::default();
    let mut rows = 0;
    let table = list(slurm, &["--states=all"], |table, record| {
        rows += 1;
        match (&record.id, record.phase) {
            (&JobId::Tasks { array, .. }, Phase::Pending) => drop(shared.insert(array, record)),
            _ => visit(table.time, record),
        }
    })?;
    // squeue folds a held or requeued task into its array's row, which hides that task's times.
    // --array shows them, but is slow and loses tasks of a stepped array, so the totals stay as read.
    if rows < table.records && !shared.is_empty() {
        list(slurm, &["--states=PENDING", "--array"], |_, record| {
            if let JobId::Task { array, task } = record.id
                && record.run.key.id != array
                && let Some(Record {
                    id: JobId::Tasks { tasks, .. },
                    run: rest,
                    ..
                }) = shared.get_mut(&array)
                && tasks.contains(task)
                && rest.jobs > 0
            {
                rest.jobs -= 1;
                visit(table.time, record);
            }
        })?;
    }
    for record in shared.into_values() {
        visit(table.time, record);
    }
    Ok(table.time)
}

fn list(slurm: &Slurm, selection: &[&str], mut visit: impl FnMut(Table, Record)) -> Result<Table> {
    let call = squeue::call("squeue-timeline", &COLUMNS, selection, scrub);
    let mut answer = slurm.ask(&call)?;
    let table = squeue::read_header(&mut answer)?;
    answer.each_row(|fields| parse(fields).map(|record| visit(table, record)))?;
    Ok(table)
}

fn parse(fields: [&str; COLUMNS.len()]) -> Result<Record, BadRow> {
    let [
        id,
        raw_id,
        state,
        partitions,
        priority,
        submit,
        eligible,
        start,
        end,
        resize,
        host,
        tres,
        why,
    ] = fields;
    let (id, phase) = (JobId::parse(id)?, Phase::parse(state)?);
    // A time that has not come is an estimate, and a job cancelled while waiting has its end as start.
    let (has_started, has_ended) = match phase {
        Phase::Pending | Phase::Revoked => (false, false),
        Phase::Ended | Phase::Active(ActiveState::Completing | ActiveState::StageOut) => {
            (!matches!(unless_null(host), "n/a" | ""), true)
        }
        Phase::Active(_) => (true, false),
    };
    let resources = Resources::parse(tres)?;
    Ok(Record {
        run: Timeline {
            key: RunKey {
                id: number(raw_id)?,
                submit: time(submit)?.ok_or_else(|| BadRow::not_a("submit time", submit))?,
            },
            jobs: id.count(),
            throttled: 0,
            partitions: unless_null(partitions).to_owned(),
            eligible: time(eligible)?,
            start: if has_started { time(start)? } else { None },
            end: if has_ended { time(end)? } else { None },
            is_resized: false,
            requested: resources,
            allocated: resources,
        },
        id,
        phase,
        was_resized: has_started && resize != "N/A",
        priority: value::wrapped_u32(priority)?,
        reason: reason::code(why).to_owned(),
    })
}
