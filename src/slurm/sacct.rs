//! Jobs and their steps, from `sacct`, which asks only slurmdbd.
//!
//! Jobs are listed without steps, and steps are then fetched by job id with no time window: a window
//! would drop the steps that ended before it, and their CPU time with them.

mod chunks;
mod memory_need;
mod run;
mod usage;

use std::ops::Range;
use std::{panic, thread};

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::aliases::{Aliases, rewrite_row};
use super::call::Scrub;
use super::{Call, MARK, Slurm, Target, UnixTime};
pub use chunks::Chunks;
pub use memory_need::MemoryNeed;
pub use run::{Run, RunKey, RunState};
pub use usage::Usage;

/// slurmdbd's work on a list of ids grows with the square of its length.
const JOBS_PER_BATCH: usize = 1250;
/// How many runs have their steps read at once. A batch spends much of its time waiting, so four
/// run side by side.
pub const JOBS_PER_ROUND: usize = 4 * JOBS_PER_BATCH;

const COLUMNS: [&str; 19] = [
    "JobID",
    "JobIDRaw",
    "UID",
    "User",
    "Account",
    "Partition",
    "State",
    "Submit",
    "Eligible",
    "Start",
    "End",
    "ElapsedRaw",
    "TimelimitRaw",
    "AllocTRES",
    "TotalCPU",
    "MaxRSS",
    "NTasks",
    "TRESUsageInTot",
    "JobName",
];

/// A query for every run of every user's jobs on this cluster, narrowed by `selection`.
pub fn call(name: &str, columns: &[&str], selection: &[String], scrub: Scrub) -> Call {
    let (delimiter, format) = (
        format!("--delimiter={MARK}"),
        format!("--format={}", columns.join(",")),
    );
    let fixed = [
        "--allusers",
        "--local",
        "--duplicates",
        "--noheader",
        "--noconvert",
        "--parsable",
        &delimiter,
        &format,
    ];
    let mut call = Call::new(name, Target::Database, "sacct", &fixed, scrub).large();
    call.args.extend_from_slice(selection);
    call
}

/// The arguments that select runs by their state in a window: when they ended, or for `RUNNING`,
/// while they ran. Slurm may add the window's end, so callers check what they get.
pub fn window_selection(
    states: impl IntoIterator<Item = RunState>,
    window: &Range<UnixTime>,
) -> Vec<String> {
    let states: Vec<_> = states.into_iter().map(RunState::code).collect();
    vec![
        format!("--state={}", states.join(",")),
        format!("--starttime=uts{}", window.start.max(1)),
        format!("--endtime=uts{}", (window.end - 1).max(1)),
    ]
}

/// Lists runs without their steps. A recording answers with all that it has.
pub fn list(slurm: &Slurm, selection: &[String], mut visit: impl FnMut(Run)) -> Result<()> {
    let mut call = call("sacct-jobs", &COLUMNS, selection, scrub);
    call.args.push("--allocations".into());
    slurm.ask(&call)?.each_row(|fields| {
        if !is_step(&fields) {
            visit(Run::parse(fields)?);
        }
        Ok(())
    })
}

/// Lists the runs that ended in a window. `filters` are further arguments, such as `--user=NAME`.
pub fn ended(
    slurm: &Slurm,
    window: &Range<UnixTime>,
    filters: &[String],
    mut visit: impl FnMut(Run),
) -> Result<()> {
    let selection = [&window_selection(RunState::ended(), window), filters].concat();
    list(slurm, &selection, |run| {
        if run.state.has_ended() && run.end.is_some_and(|end| window.contains(&end)) {
            visit(run);
        }
    })
}

/// Visits each run once, in order, with what its steps used. A batch is visited only once it is whole.
pub fn with_usage(
    slurm: &Slurm,
    runs: &[Run],
    mut visit: impl FnMut(&Run, Usage) -> Result<()>,
) -> Result<()> {
    // A recording has all steps in one file, which would otherwise be read for each batch.
    let (round_size, batch_size) = if slurm.is_replay() {
        (usize::MAX, usize::MAX)
    } else {
        (JOBS_PER_ROUND, JOBS_PER_BATCH)
    };
    for round in runs.chunks(round_size) {
        let answers = side_by_side(round.chunks(batch_size), |batch| read_steps(slurm, batch))?;
        for (batch, mut usage) in round.chunks(batch_size).zip(answers) {
            for run in batch {
                visit(run, usage.remove(&run.key).unwrap_or_default())?;
            }
        }
    }
    Ok(())
}

/// Works on each item in a thread of its own, and keeps their order.
pub fn side_by_side<I: Send, T: Send>(
    items: impl Iterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let spawn = |item| thread::Builder::new().spawn_scoped(scope, || work(item));
        let threads = items.map(spawn).collect::<Result<Vec<_>, _>>()?;
        let outcomes = threads.into_iter().map(|thread| thread.join());
        outcomes
            .map(|outcome| outcome.unwrap_or_else(|cause| panic::resume_unwind(cause)))
            .collect()
    })
}

fn read_steps(slurm: &Slurm, runs: &[Run]) -> Result<HashMap<RunKey, Usage>> {
    let mut by_run = HashMap::<RunKey, Usage>::default();
    let ids: Vec<_> = runs
        .iter()
        .filter(|run| run.has_run())
        .map(Run::selector)
        .collect();
    if ids.is_empty() {
        return Ok(by_run);
    }
    let call = call(
        "sacct-steps",
        &COLUMNS,
        &[format!("--jobs={}", ids.join(","))],
        scrub,
    );
    let mut current = None;
    let mut resizes = HashSet::default();
    slurm.ask(&call)?.each_row(|fields| {
        let [_, raw_id, ..]: [&str; COLUMNS.len()] = fields;
        if let Some((job, step)) = raw_id.split_once('.') {
            let is_its_job = |key: &RunKey| job.parse() == Ok(key.id);
            let usage = current
                .filter(is_its_job)
                .and_then(|key| by_run.get_mut(&key));
            return usage.map_or(Ok(()), |usage| usage.add_step(step, fields));
        }
        current = None;
        let run = Run::parse(fields)?;
        // Resizing ends one row and submits the next at that moment, and the steps span both.
        if let (RunState::Resized, Some(end)) = (run.state, run.end) {
            resizes.insert(RunKey {
                id: run.key.id,
                submit: end,
            });
        }
        by_run.insert(run.key, Usage::default());
        current = Some(run.key);
        Ok(())
    })?;
    for key in resizes {
        by_run.entry(key).or_default().follows_resize = true;
    }
    Ok(by_run)
}

fn is_step([_, raw_id, ..]: &[&str; COLUMNS.len()]) -> bool {
    raw_id.contains('.')
}

/// Whether an error is the answer of a cluster that keeps no accounting.
pub fn is_disabled(error: &anyhow::Error) -> bool {
    let message = format!("{error:#}");
    [
        "accounting storage is disabled",
        "Only 'accounting_storage/slurmdbd' is supported",
    ]
    .iter()
    .any(|sign| message.contains(sign))
}

fn scrub(row: &str, aliases: &mut Aliases) -> String {
    rewrite_row(row, &COLUMNS, |column, field| match column {
        "UID" => Some(aliases.uid_text(field)),
        "User" => Some(aliases.user(field)),
        "Account" => Some(aliases.account(field)),
        // This drops the uid from "CANCELLED by 1001".
        "State" => field.split(' ').next().map(str::to_owned),
        "JobName" => Some(aliases.name("job", field)),
        _ => None,
    })
}
