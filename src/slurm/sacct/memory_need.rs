//! How much memory a run may have needed at once, which its largest step alone understates.

use super::{COLUMNS, RunState};
use crate::slurm::{UnixTime, value};

/// Two samples at Slurm's default rate. The first is taken before a step has done anything.
const SAMPLED_SECONDS: u32 = 60;
/// Filling memory takes CPU time, so a step such as `srun hostname` hides nothing.
const IDLE_CPU_SECONDS: f64 = 0.25;

/// What the steps of a run say of the memory that it needs. Steps come in the order of their start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MemoryNeed {
    /// Whether a step did work in too short a time for its peak to be sampled.
    pub has_unsampled_work: bool,
    /// Whether a step ran out of memory, which the job's own state need not show.
    pub ran_out: bool,
    /// The peaks of the steps that last as long as the job, such as the batch script.
    throughout: f64,
    /// The peaks of the latest steps that overlap, and when the last of them ends.
    together: (f64, UnixTime),
    most_together: f64,
}

impl MemoryNeed {
    /// Before any step.
    pub const NONE: Self = Self {
        has_unsampled_work: false,
        ran_out: false,
        throughout: 0.0,
        together: (0.0, 0),
        most_together: 0.0,
    };

    /// The largest sum of the peaks of steps that ran at the same time, over all nodes.
    pub fn bytes(&self) -> f64 {
        self.throughout + self.most_together
    }

    pub(super) fn add_step(
        &mut self,
        name: &str,
        fields: [&str; COLUMNS.len()],
        cpu_seconds: f64,
        peak_bytes: f64,
    ) {
        let [.., state, _, _, start, end, elapsed, _, _, _, _, _, _, _] = fields;
        self.ran_out |= RunState::parse(state) == Ok(RunState::OutOfMemory);
        let is_sampled = elapsed.parse().is_ok_and(|n: u32| n >= SAMPLED_SECONDS);
        self.has_unsampled_work |= !is_sampled && cpu_seconds > IDLE_CPU_SECONDS;
        if !name.starts_with(|first: char| first.is_ascii_digit()) {
            self.throughout += peak_bytes;
            return;
        }
        let time = |text| value::time(text).ok().flatten();
        let (bytes, until) = self.together;
        let overlaps = time(start).is_none_or(|start| start < until);
        self.together = (
            peak_bytes + if overlaps { bytes } else { 0.0 },
            until.max(time(end).unwrap_or(UnixTime::MAX)),
        );
        self.most_together = self.most_together.max(self.together.0);
    }
}
