//! Pending and active jobs, from one `squeue`.

mod arrays;
mod census;
mod series;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::site::Site;
use super::{Collector, Reading};
use crate::analysis::ready_age::Blocks;
use crate::analysis::waiting::Class;
use crate::slurm::config::Private;
use crate::slurm::partitions::Partitions;
use crate::slurm::{Slurm, UnixTime, squeue};
use crate::state::{StateDir, StateFile, Stored};
use arrays::{Arrays, Lookups};
use census::{Census, JobKey};
pub use series::METRICS;

/// The queue in brief. It names nobody.
#[derive(Debug, Default, PartialEq)]
pub struct Backlog {
    /// When it was read, by the controller's clock.
    pub time: UnixTime,
    /// Pending jobs by class.
    pub by_class: BTreeMap<Class, u64>,
    /// Pending jobs by reason code and class.
    pub by_reason: BTreeMap<(String, Class), u64>,
    /// How many pending jobs are eligible.
    pub eligible: u64,
    /// How many jobs hold resources.
    pub active: u64,
    /// For each partition that has ready jobs: how many, and since when the oldest has been ready.
    pub ready: BTreeMap<String, (u64, UnixTime)>,
}

/// What one poll must know of those before it.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// What has kept jobs from being ready although they were eligible.
    jobs: Blocks<JobKey>,
    partitions: Blocks<String>,
    /// Every start before this time has been counted.
    counted_until: Option<UnixTime>,
    starts: BTreeMap<String, u64>,
}

impl Stored for Memory {
    const FILE: &str = "queue.json";
    const VERSION: u32 = 1;
}

/// The `queue` collector.
pub struct Queue {
    site: Arc<Site>,
    memory: Memory,
    file: StateFile<Memory>,
    lookups: Lookups,
    /// Whether a table with nobody else's jobs would be a change, or follow a failure.
    expects_others: bool,
}

impl Queue {
    /// Makes the collector, and loads its state.
    pub fn new(site: Arc<Site>, state: Option<Arc<StateDir>>) -> Self {
        let (file, memory) = StateFile::open(state);
        Self {
            site,
            memory: memory.unwrap_or_default(),
            file,
            lookups: Lookups::default(),
            expects_others: false,
        }
    }

    fn remember_partitions(&self, partitions: &Partitions, now: UnixTime) -> Blocks<String> {
        let mut blocks = Blocks::default();
        for (name, state) in partitions {
            if !state.starts_jobs() {
                blocks.block(name.clone());
            } else if let Some(since) = self.memory.partitions.free_since(name, now) {
                blocks.free(name.clone(), since);
            }
        }
        blocks
    }
}

impl Collector for Queue {
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading> {
        let mut census = Census::new(&self.memory.jobs, self.memory.counted_until);
        let mut arrays = Arrays::default();
        let (table, folded) = self.site.if_visible(slurm, Private::Jobs, || {
            let (own_uid, mut sees_others) = (slurm.identity().uid, false);
            let expected_others = std::mem::replace(&mut self.expects_others, true);
            let answer = squeue::read(slurm, |table, job| {
                census.now = table.time;
                sees_others |= job.uid != own_uid;
                arrays.sort(job, &mut census);
            })?;
            // This is also how a table looks once PrivateData has been turned on.
            if expected_others && !sees_others {
                self.site.doubt_settings();
            }
            self.expects_others = sees_others;
            Ok(answer)
        })?;
        census.now = table.time;
        let partitions = self.site.known_partitions(slurm).unwrap_or_default();
        let max_lookups = self.site.options.max_lookups;
        let unverified_arrays =
            arrays.count(folded, &mut self.lookups, max_lookups, slurm, &mut census);
        let (counts, jobs) = census.finish(&partitions);

        // A lone poll has seen no stretch of time in which a job could start.
        let has_watched = self.memory.counted_until.is_some() || !self.site.options.polls_once;
        self.memory.jobs = jobs;
        self.memory.partitions = self.remember_partitions(&partitions, table.time);
        self.memory.counted_until = Some(table.time);

        let (mut families, backlog) = series::Sources {
            counts: &counts,
            partitions: &partitions,
            closures: &self.memory.partitions,
            max_users: self.site.options.max_users,
            unverified_arrays,
            sees_gpus: self
                .site
                .known_config()
                .is_some_and(|config| config.shows_all_gpus()),
        }
        .describe(&mut self.memory.starts);
        if !has_watched {
            families.remove(series::STARTED_JOBS);
        }
        self.file.save(&self.memory);
        Ok(Reading {
            families,
            backlog: Some(Arc::new(backlog)),
            is_state_saved: self.file.is_saved(),
            has_more: false,
        })
    }
}
