//! Whether each partition is up.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::families::Families;
use super::labels::MAX_PARTITIONS;
use super::site::Site;
use super::{Collector, Reading};
use crate::slurm::Slurm;
use crate::slurm::config::Private;

super::metric::metrics! {
    UP = Gauge "slurm_partition_up" [partition] "1 if queued jobs can start in the partition: it is up or draining.";
    STATE = Info "slurm_partition_state_info" [partition, state] "The state of the partition: up, down, drain or inactive.";
}

pub struct PartitionCollector(pub Arc<Site>);

impl Collector for PartitionCollector {
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading> {
        let read = || self.0.partitions(slurm).context("the collector is off")?;
        let partitions = self.0.if_visible(slurm, Private::Partitions, read)?;
        let mut out = Families::default();
        for (name, state) in partitions.iter().take(MAX_PARTITIONS) {
            out.add(&UP, [name], state.starts_jobs());
            out.add(&STATE, [name, state.name()], 1);
        }
        Ok(out.into())
    }
}
