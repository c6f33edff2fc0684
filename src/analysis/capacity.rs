//! What a node has to offer: its one state, and how its resources divide.

mod gpus;
mod shares;
mod state;

use std::ops::AddAssign;

pub use gpus::Gpus;
pub use shares::parts_of_cluster;
pub use state::NodeState;

use crate::slurm::nodes::{Node, Stock};

/// Free memory under both of these is a remnant that jobs cannot use.
const REMNANT_MIB: u64 = 256;
const REMNANT_PERCENT: u64 = 1;

/// A resource in three parts, which add up to all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Split {
    /// Held by jobs.
    pub allocated: u64,
    /// Free on a node that takes jobs.
    pub idle: u64,
    /// The rest.
    pub unavailable: u64,
}

impl Split {
    fn of(stock: Stock, takes_jobs: bool) -> Self {
        let allocated = stock.allocated.min(stock.total);
        let free = stock.total - allocated;
        let idle = if takes_jobs {
            free.saturating_sub(stock.withheld)
        } else {
            0
        };
        Self {
            allocated,
            idle,
            unavailable: free - idle,
        }
    }

    /// Each part, with its label.
    pub fn parts(self) -> [(&'static str, u64); 3] {
        [
            ("allocated", self.allocated),
            ("idle", self.idle),
            ("unavailable", self.unavailable),
        ]
    }
}

impl AddAssign for Split {
    fn add_assign(&mut self, other: Self) {
        self.allocated += other.allocated;
        self.idle += other.idle;
        self.unavailable += other.unavailable;
    }
}

/// What one node adds to the totals.
#[derive(Debug, PartialEq)]
pub struct Capacity<'a> {
    /// Its state.
    pub state: NodeState,
    /// Its CPUs.
    pub cpus: Split,
    /// Its memory in MiB.
    pub memory_mib: Split,
    /// The idle CPUs that have no memory to go with them.
    pub stranded_cpus: u64,
    /// Its GPUs, by model.
    pub gpus: Vec<(&'a str, Gpus)>,
}

impl<'a> Capacity<'a> {
    /// Judges a node. One that is yet to be installed has no resources.
    pub fn of(node: &'a Node) -> Self {
        let state = NodeState::of(node.status);
        if state == NodeState::Future {
            return Self {
                state,
                cpus: Split::default(),
                memory_mib: Split::default(),
                stranded_cpus: 0,
                gpus: Vec::new(),
            };
        }
        let takes_jobs = state::takes_jobs(node.status);
        let cpus = Split::of(node.cpus, takes_jobs);
        let memory = Split::of(node.memory_mib, takes_jobs);
        let is_memory_full = memory.idle < REMNANT_MIB
            && memory.idle * 100 < (memory.allocated + memory.idle) * REMNANT_PERCENT;
        Self {
            state,
            cpus,
            memory_mib: memory,
            stranded_cpus: if is_memory_full { cpus.idle } else { 0 },
            gpus: gpus::by_model(node, takes_jobs, is_memory_full || cpus.idle == 0),
        }
    }
}

#[cfg(test)]
mod tests;
