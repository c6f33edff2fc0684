//! Finds every run that was waiting or running in the period, each exactly once.
//!
//! `sacct` cannot select by submit time, and a job that was held through the whole period may have
//! become eligible and ended at any time since. Only a listing by end time finds all such jobs, so
//! it goes on to the moment at which the job table was read, and the table has the rest.

use anyhow::{Result, ensure};

use crate::analysis::history::{History, Present};
use crate::collectors::Options;
use crate::collectors::accounting::{Access, check_access};
use crate::collectors::site::Site;
use crate::commands::terminal::{Format, Progress, human};
use crate::slurm::config::Private;
use crate::slurm::sacct::Chunks;
use crate::slurm::timeline::{Timeline, accounted, queued};
use crate::slurm::{Slurm, UnixTime, partitions};

/// Some releases take 0.2 s over any call, and others 6 KiB for each row.
const ROWS_PER_WINDOW: usize = 15_000;
const LONGEST_WINDOW: i64 = 12 * 3600;

/// Counts every run, and returns a warning for each thing that the counts lack.
pub fn fill(slurm: &Slurm, history: &mut History, format: Format) -> Result<Vec<String>> {
    let site = Site::new(Options::default());
    let mut warnings = Vec::new();
    // A controller that is down is not asked a second question.
    let config = site.config(slurm);
    ensure!(
        check_access(&site, slurm)? != Access::NoAccounting,
        "this cluster keeps no accounting, so it has no history: that needs slurmdbd, and \
         AccountingStorageType=accounting_storage/slurmdbd in slurm.conf"
    );
    let table = match config {
        Ok(_) => site.if_visible(slurm, Private::Jobs, || Ok(read_table(slurm)))?,
        Err(error) => Err(error),
    };
    let (now, mut present) = match table {
        Ok((names, now, mut present)) => {
            for name in names.keys() {
                history.add_partition(name)?;
            }
            warnings.extend(match_running(slurm, now, &mut present)?);
            (now, present)
        }
        Err(error) => {
            warnings.push(format!(
                "jobs that are still held or waiting for another job are missing from these \
                 counts. Only the controller has them, and it did not answer: {error:#}"
            ));
            let mut present = Present::default();
            accounted::unfinished(slurm, |run| present.add(run))?;
            (slurm.now(), present)
        }
    };
    add_ended(slurm, now, history, &mut present, format)?;
    present.runs().try_for_each(|run| history.add(run))?;
    if let skipped @ 1.. = slurm.skipped_rows() {
        let rows = human::counted(skipped, "unreadable row");
        warnings.push(format!("these counts leave out {rows} from Slurm"));
    }
    Ok(warnings)
}

fn read_table(slurm: &Slurm) -> Result<(partitions::Partitions, UnixTime, Present)> {
    let names = partitions::read(slurm)?;
    let mut present = Present::default();
    let now = queued::read(slurm, |now, record| present.add_record(now, record))?;
    Ok((names, now, present))
}

/// Completes the running jobs from accounting, and warns of those that only accounting thinks are running.
fn match_running(slurm: &Slurm, now: UnixTime, present: &mut Present) -> Result<Option<String>> {
    let mut runaways = 0;
    accounted::running(slurm, |run| {
        let has_started_since = run.start >= Some(now);
        if !present.complete(run) && !has_started_since {
            runaways += 1;
        }
    })?;
    Ok((runaways > 0).then(|| {
        format!(
            "these counts leave out {} that the controller no longer has and whose end accounting \
             has not recorded; see `sacctmgr show runawayjobs`",
            human::counted(runaways, "job")
        )
    }))
}

fn add_ended(
    slurm: &Slurm,
    now: UnixTime,
    history: &mut History,
    present: &mut Present,
    format: Format,
) -> Result<()> {
    let since = history.steps().period().start;
    let mut progress = Progress::new(now.abs_diff(since), format);
    let mut chunks = Chunks::new(slurm, since..now + 1, LONGEST_WINDOW).holding(ROWS_PER_WINDOW);
    let mut ended = accounted::Ended::default();
    let (mut rows, mut outcome) = (0, Ok(()));
    let mut add = |run: Timeline| {
        present.forget(run.key);
        if outcome.is_ok() {
            outcome = history.add(&run);
        }
    };
    // A window that is too wide is refused before its first row, so asking again counts none twice.
    while let Some(window) = chunks.read_next(|window| {
        let read = ended.read(slurm, window, &mut add);
        read.inspect(|&count| rows += count as u64)
    })? {
        progress.set(window.end.abs_diff(since), rows);
    }
    ended.finish(slurm, add)?;
    outcome
}
