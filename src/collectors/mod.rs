//! The collectors. Each folds what Slurm says into series.

pub mod accounting;
mod config;
mod fairshare;
pub mod families;
pub mod labels;
mod licenses;
pub mod metric;
mod nodes;
mod partitions;
pub mod queue;
mod reservations;
mod scheduler;
mod shared_read;
pub mod site;
mod symbols;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::slurm::Slurm;
use crate::state::StateDir;
use families::Families;
use metric::Descriptor;
use site::Site;

/// One source of metrics.
pub trait Collector: Send {
    /// Asks Slurm once. After an error, nothing of this poll is published.
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading>;
}

/// What one poll found.
#[derive(Debug, Default)]
pub struct Reading {
    /// The series.
    pub families: Families,
    /// The queue in brief, for the status page.
    pub backlog: Option<Arc<queue::Backlog>>,
    /// Whether the collector's state was saved, if it keeps any.
    pub is_state_saved: Option<bool>,
    /// Whether it is catching up, and should go on without waiting for its next tick.
    pub has_more: bool,
}

impl From<Families> for Reading {
    fn from(families: Families) -> Self {
        Self {
            families,
            ..Self::default()
        }
    }
}

/// What the command line decides for the collectors.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The collectors that are on, and how often each polls.
    pub intervals: BTreeMap<CollectorId, Duration>,
    /// How many users have series of their own.
    pub max_users: usize,
    /// Whether to name people even where Slurm hides them.
    pub publishes_names: bool,
    /// How many arrays one refresh of the queue may look up.
    pub max_lookups: usize,
    /// Whether each node has series of its own.
    pub has_per_node_series: bool,
    /// How long a finished job is left for its last records to arrive.
    pub settle: Duration,
    /// Whether each poll is a process of its own, as with `once` run from cron.
    pub polls_once: bool,
}

impl Options {
    /// How often a collector polls, unless it is off.
    pub fn interval(&self, id: CollectorId) -> Option<Duration> {
        self.intervals.get(&id).copied()
    }
}

/// The name of a collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "`about` describes each")]
pub enum CollectorId {
    Config,
    Scheduler,
    Queue,
    Nodes,
    Partitions,
    Fairshare,
    Licenses,
    Reservations,
    Accounting,
}

/// The fixed facts of a collector.
pub struct About {
    /// Its name in flags and labels.
    pub name: &'static str,
    /// What it runs.
    pub command: &'static str,
    /// The RPCs to slurmctld that one poll causes.
    pub rpcs: u32,
    /// What it can publish.
    pub metrics: &'static [&'static Descriptor],
    minutes: u64,
}

impl CollectorId {
    /// Every collector.
    pub const ALL: [Self; 9] = [
        Self::Config,
        Self::Scheduler,
        Self::Queue,
        Self::Nodes,
        Self::Partitions,
        Self::Fairshare,
        Self::Licenses,
        Self::Reservations,
        Self::Accounting,
    ];

    /// Its fixed facts.
    pub fn about(self) -> About {
        let (name, command, rpcs, minutes, metrics) = match self {
            Self::Config => ("config", "scontrol show config", 2, 60, config::METRICS),
            Self::Scheduler => ("scheduler", "sdiag", 1, 1, scheduler::METRICS),
            Self::Queue => ("queue", "squeue", 2, 2, queue::METRICS),
            Self::Nodes => ("nodes", "scontrol show node", 2, 2, nodes::METRICS),
            Self::Partitions => (
                "partitions",
                "scontrol show partition",
                1,
                5,
                partitions::METRICS,
            ),
            Self::Fairshare => ("fairshare", "sshare", 1, 5, fairshare::METRICS),
            Self::Licenses => (
                "licenses",
                "scontrol show licenses",
                1,
                5,
                licenses::METRICS,
            ),
            Self::Reservations => (
                "reservations",
                "scontrol show reservation",
                1,
                5,
                reservations::METRICS,
            ),
            Self::Accounting => ("accounting", "sacct", 0, 5, accounting::METRICS),
        };
        About {
            name,
            command,
            rpcs,
            metrics,
            minutes,
        }
    }

    /// Its name in flags and labels.
    pub fn name(self) -> &'static str {
        self.about().name
    }

    /// How often it polls unless told otherwise.
    pub fn default_interval(self) -> Duration {
        Duration::from_secs(60 * self.about().minutes)
    }

    /// Makes the collector, and loads its state.
    pub fn build(self, site: Arc<Site>, state: Option<Arc<StateDir>>) -> Box<dyn Collector> {
        match self {
            Self::Config => Box::new(config::ConfigCollector::new(site)),
            Self::Scheduler => Box::new(scheduler::Scheduler::new(site)),
            Self::Queue => Box::new(queue::Queue::new(site, state)),
            Self::Nodes => Box::new(nodes::Nodes(site)),
            Self::Partitions => Box::new(partitions::PartitionCollector(site)),
            Self::Fairshare => Box::new(fairshare::Fairshare(site)),
            Self::Licenses => Box::new(licenses::Licenses),
            Self::Reservations => Box::new(reservations::Reservations(site)),
            Self::Accounting => Box::new(accounting::Accounting::new(site, state)),
        }
    }
}
