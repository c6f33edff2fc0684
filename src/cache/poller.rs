//! Runs one collector once, so that neither its failure nor its panic goes any further.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::time::Instant;

use crate::collectors::{Collector, CollectorId, Reading};
use crate::slurm::Slurm;

/// A collector with its interval and its own counts of what it asks.
pub struct Poller {
    pub(super) id: CollectorId,
    pub(super) interval: Duration,
    collector: Box<dyn Collector>,
    slurm: Slurm,
}

/// What came of one poll.
pub(super) struct Attempt {
    pub id: CollectorId,
    pub outcome: Result<Reading>,
    pub duration: Duration,
    pub commands: u64,
    pub skipped_rows: u64,
}

impl Poller {
    /// Prepares to poll a collector.
    pub fn new(
        id: CollectorId,
        interval: Duration,
        collector: Box<dyn Collector>,
        slurm: &Slurm,
    ) -> Self {
        Self {
            id,
            interval,
            collector,
            slurm: slurm.counted_apart(),
        }
    }

    /// Polls. `None` if the exporter is stopping, which is no failure of Slurm's.
    pub(super) fn poll(&mut self) -> Option<Attempt> {
        let _span = tracing::error_span!("poll", collector = self.id.name()).entered();
        let started = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| self.collector.poll(&self.slurm)))
            .unwrap_or_else(|_| {
                Err(anyhow!(
                    "the collector panicked, which is a bug in slurm-exporter"
                ))
            });
        (!self.slurm.is_stopped()).then(|| Attempt {
            id: self.id,
            outcome,
            duration: started.elapsed(),
            commands: self.slurm.commands(),
            skipped_rows: self.slurm.skipped_rows(),
        })
    }
}
