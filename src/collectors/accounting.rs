//! Finished jobs, from `sacct`: each run counted once, with its efficiency and its wait.

mod access;
mod ledger;
mod recent;
mod series;
mod waits;

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::site::{DbdQueue, Site};
use super::{Collector, CollectorId, Reading};
use crate::analysis::efficiency::Efficiency;
use crate::analysis::progress::{Plan, Progress};
use crate::slurm::sacct::{self, Chunks, Run, Usage};
use crate::slurm::{Slurm, UnixTime};
use crate::state::{StateDir, StateFile, Stored};
pub use access::{Access, check_access};
use ledger::Ledger;
use recent::Recent;
pub use series::METRICS;
use waits::ByPartition;

/// After this many new runs, a poll saves and publishes before it goes on.
const RUNS_PER_POLL: usize = 25_000;
/// Further behind than this, the figures for the last 24 hours would be for some other time.
const MAX_LAG_OF_RECENT: i64 = 3600;

/// The counters and the record of what they include, which are saved as one.
#[derive(Serialize, Deserialize)]
struct Books {
    /// Runs that ended before the first start count only towards the last 24 hours.
    first_start: UnixTime,
    progress: Progress,
    ledger: Ledger,
    partitions: ByPartition,
    recent: Recent,
}

impl Stored for Books {
    const FILE: &str = "accounting.json";
    const VERSION: u32 = 1;
}

impl Books {
    fn opened_at(now: UnixTime) -> Self {
        Self {
            first_start: now,
            progress: Progress::starting_at(now - recent::WINDOW),
            ledger: Ledger::default(),
            partitions: ByPartition::default(),
            recent: Recent::default(),
        }
    }

    fn enter(&mut self, run: &Run, usage: &Usage, end: UnixTime, now: UnixTime) {
        let efficiency = Efficiency::of(run, usage);
        self.recent.add(run, &efficiency, end, now);
        if end >= self.first_start {
            let partition = self.partitions.add(run, usage, &efficiency);
            self.ledger.add(run, partition, &efficiency, now);
        }
    }
}

/// The `accounting` collector.
pub struct Accounting {
    site: Arc<Site>,
    books: Option<Books>,
    file: StateFile<Books>,
    /// Whether the series that stand at zero have been on show for an interval.
    have_zeros_been_shown: bool,
    logged_access: Option<Access>,
}

impl Accounting {
    /// Makes the collector, and loads its state.
    pub fn new(site: Arc<Site>, state: Option<Arc<StateDir>>) -> Self {
        let (file, books) = StateFile::open(state);
        Self {
            have_zeros_been_shown: site.options.polls_once,
            site,
            books,
            file,
            logged_access: None,
        }
    }
}

impl Collector for Accounting {
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading> {
        let (site, options) = (&*self.site, &self.site.options);
        let own_time = slurm.now();
        let books = self.books.get_or_insert_with(|| {
            // Saved at once, so that an outage at the first start loses no job.
            let books = Books::opened_at(own_time);
            self.file.save(&books);
            books
        });
        let access = check_access(site, slurm)?;
        if self.logged_access.replace(access) != Some(access) {
            access.log(options.publishes_names);
        }
        if access == Access::NoAccounting {
            return Ok(Reading::default());
        }

        // What the queue was before the listing is all that can vouch for it.
        let queue = site.dbd_queue();
        let now = slurm.now() + queue.clock_skew;
        let settle = options.settle.as_secs() as i64;
        let interval = options
            .interval(CollectorId::Accounting)
            .unwrap_or_default()
            .as_secs() as i64;
        let plan = books
            .progress
            .plan(now - settle + 1, queue.empty_at, interval);
        books.first_start = books.first_start.min(now);
        books.ledger.open(options.max_users);
        if std::mem::take(&mut self.have_zeros_been_shown) {
            books.ledger.reveal(now);
            books.partitions.reveal();
        }
        let outcome = catch_up(
            books,
            slurm,
            &plan,
            patient_from(site, &plan, queue, now),
            now,
        );
        books.ledger.close(now);
        books.progress.prune();
        books.recent.prune(now);
        // Even after a failure, so that what was read is not read again.
        self.file.save(books);
        let has_more = outcome?;
        self.have_zeros_been_shown = !has_more;

        let counted_until = books.progress.counted_until(queue.has_backlog);
        let is_recent_whole = !has_more || plan.range.end - counted_until <= MAX_LAG_OF_RECENT;
        Ok(Reading {
            families: series::describe(
                books,
                counted_until,
                is_recent_whole.then_some(options.max_users),
            ),
            backlog: None,
            is_state_saved: self.file.is_saved(),
            has_more,
        })
    }
}

/// A run that ended after this time is put off while a step's record is missing.
fn patient_from(site: &Site, plan: &Plan, queue: DbdQueue, now: UnixTime) -> UnixTime {
    if site
        .known_config()
        .is_some_and(|config| !config.gathers_usage())
    {
        return UnixTime::MAX;
    }
    let patience = (3 * site.options.settle.as_secs() as i64).max(30);
    (if queue.has_backlog {
        plan.delivered_until
    } else {
        now
    }) - patience
}

/// Counts the new runs of a plan, and says whether it stopped early with more to do.
fn catch_up(
    books: &mut Books,
    slurm: &Slurm,
    plan: &Plan,
    patient_from: UnixTime,
    now: UnixTime,
) -> Result<bool> {
    let mut chunks = Chunks::new(slurm, plan.range.clone(), Chunks::LONGEST)
        .holding(2 * sacct::JOBS_PER_ROUND)
        .sparse_in(plan.sparse.clone());
    let (mut counted, mut first_put_off) = (0, UnixTime::MAX);
    let mut new_runs = Vec::new();
    while let Some(window) = chunks.read_next(|window| {
        let mut rows = 0;
        sacct::ended(slurm, window, &[], |run| {
            rows += 1;
            if run
                .end
                .is_some_and(|end| books.progress.is_new(run.key, end))
            {
                new_runs.push(run);
            }
        })?;
        Ok(rows)
    })? {
        let is_last = window.end == plan.range.end;
        // Quiet windows share one call for their steps.
        if new_runs.len() < sacct::JOBS_PER_ROUND && !is_last {
            continue;
        }
        sacct::with_usage(slurm, &std::mem::take(&mut new_runs), |run, usage| {
            let end = run.end.unwrap_or(now);
            if usage.is_incomplete && end > patient_from {
                first_put_off = first_put_off.min(end);
            } else if books.progress.count(run.key, end) {
                books.enter(run, &usage, end, now);
                counted += 1;
            }
            Ok(())
        })?;
        books.progress.advance(plan, window.end, first_put_off);
        if counted >= RUNS_PER_POLL && !is_last {
            return Ok(true);
        }
    }
    Ok(false)
}
