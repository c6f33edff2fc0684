//! Sums over runs, weighted by their size.

use serde_json::{Value, json};

use crate::analysis::efficiency::{Efficiency, Share};
use crate::slurm::sacct::{Run, RunState};

/// The titles of [`Tally::fields`].
pub const TITLES: [&str; 14] = [
    "jobs",
    "completed_jobs",
    "out_of_memory_jobs",
    "timed_out_jobs",
    "unfinished_jobs",
    "unmeasured_jobs",
    "elapsed_seconds",
    "allocated_cpu_seconds",
    "unused_cpu_seconds",
    "unused_memory_byte_seconds",
    "cpu_efficiency",
    "memory_efficiency",
    "time_efficiency",
    "gpu_peak_ratio",
];

/// What some runs add up to.
#[derive(Clone, Default)]
pub struct Tally {
    by_state: [u64; RunState::ALL.len()],
    /// Runs that have ended, having been given resources.
    pub finished: u64,
    /// Those of them that have no figure for CPU or for memory.
    pub unmeasured: u64,
    pub elapsed: u64,
    /// CPU-seconds given to finished runs, measured or not.
    pub allocated_cpu: f64,
    pub cpu: Share,
    pub memory: Share,
    pub time: Share,
    pub gpu: Share,
}

impl Tally {
    pub fn add(&mut self, run: &Run, efficiency: &Efficiency) {
        self.by_state[run.state as usize] += run.id.count();
        if is_finished(run) {
            self.finished += 1;
            self.unmeasured += u64::from(efficiency.cpu.is_none() || efficiency.memory.is_none());
            self.elapsed += u64::from(run.elapsed);
            self.allocated_cpu += run.allocated.cpus * f64::from(run.elapsed);
        }
        self.cpu.add(efficiency.cpu);
        self.memory.add(efficiency.memory);
        self.time.add(efficiency.time);
        self.gpu.add(efficiency.gpu);
    }

    pub fn jobs(&self) -> u64 {
        self.by_state.iter().sum()
    }

    pub fn jobs_in(&self, state: RunState) -> u64 {
        self.by_state[state as usize]
    }

    pub fn fields(&self) -> [Value; TITLES.len()] {
        let ended: u64 = RunState::ended().map(|state| self.jobs_in(state)).sum();
        let unused = |share: Share| share.ratio().map(|_| share.unused().round());
        [
            json!(self.jobs()),
            json!(self.jobs_in(RunState::Completed)),
            json!(self.jobs_in(RunState::OutOfMemory)),
            json!(self.jobs_in(RunState::Timeout)),
            json!(self.jobs() - ended),
            json!(self.unmeasured),
            json!(self.elapsed),
            json!(self.allocated_cpu as u64),
            whole(unused(self.cpu)),
            whole(unused(self.memory)),
            ratio(Some(self.cpu)),
            ratio(Some(self.memory)),
            ratio(Some(self.time)),
            ratio(Some(self.gpu)),
        ]
    }
}

/// Whether a run should have figures.
pub fn is_finished(run: &Run) -> bool {
    run.has_run() && run.state.has_ended()
}

/// A field with six decimals.
pub fn ratio(share: Option<Share>) -> Value {
    json!(
        share
            .and_then(Share::ratio)
            .map(|ratio| (ratio * 1e6).round() / 1e6)
    )
}

/// A field with no decimals, where it fits. Byte-seconds can pass 2⁶⁴.
pub fn whole(value: Option<f64>) -> Value {
    match value {
        Some(value) if value < u64::MAX as f64 => json!(value as u64),
        other => json!(other),
    }
}
