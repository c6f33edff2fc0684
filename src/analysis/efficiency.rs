//! How much of what it was given a job used. `docs/efficiency.md` states each formula.

use serde::{Deserialize, Serialize};

use crate::slurm::sacct::{Run, RunState, Usage};

/// A job that runs for less than this costs the scheduler more than it is worth.
pub const SHORT_JOB_SECONDS: u32 = 300;
/// Two threads on each allocated core can reach this, and nothing honest goes beyond it.
const MAX_CPU_RATIO: f64 = 2.0;
/// Memory that tasks share counts once for each of them, and a limit may not be enforced.
const MAX_MEMORY_RATIO: f64 = 10.0;

/// What was used of what was given. Sums of these are weighted by size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Share {
    /// What was used.
    pub used: f64,
    /// What was allocated or asked for.
    pub given: f64,
}

impl From<[f64; 2]> for Share {
    fn from([used, given]: [f64; 2]) -> Self {
        Self { used, given }
    }
}

impl From<Share> for [f64; 2] {
    fn from(share: Share) -> Self {
        [share.used, share.given]
    }
}

impl Share {
    /// Adds a job's share, if it was measured.
    pub fn add(&mut self, other: Option<Self>) {
        if let Some(other) = other {
            self.used += other.used;
            self.given += other.given;
        }
    }

    /// The part that was used, unless nothing was measured.
    pub fn ratio(self) -> Option<f64> {
        (self.given > 0.0).then(|| self.used / self.given)
    }

    /// What was given and not used.
    pub fn unused(self) -> f64 {
        (self.given - self.used).max(0.0)
    }
}

/// A finished run's use of each resource. `None` is unmeasured, which enters neither side of a sum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Efficiency {
    /// CPU-seconds used, of those allocated.
    pub cpu: Option<Share>,
    /// Peak bytes of those allocated, both times the seconds that it ran.
    pub memory: Option<Share>,
    /// Seconds that it ran, of its time limit.
    pub time: Option<Share>,
    /// Peak GPUs in use of those allocated, both times the seconds that it ran.
    pub gpu: Option<Share>,
}

impl Efficiency {
    /// Measures a run. One that never started, has not ended or was resized has no figures.
    pub fn of(run: &Run, usage: &Usage) -> Self {
        if !run.has_run()
            || !run.state.has_ended()
            || run.state == RunState::Resized
            || usage.follows_resize
        {
            return Self::default();
        }
        let seconds = f64::from(run.elapsed);
        let share = |used: Option<f64>, each_second: f64, max_ratio: f64| {
            let share = Share {
                used: used?,
                given: each_second * seconds,
            };
            // The elapsed time is in whole seconds, so it may be one short.
            let is_possible = share.used <= max_ratio * each_second * (seconds + 1.0);
            (share.given > 0.0 && is_possible && !usage.is_incomplete).then_some(share)
        };
        let throughout = |peak: Option<f64>| peak.map(|peak| peak * seconds);
        Self {
            cpu: share(usage.cpu_seconds, run.allocated.cpus, MAX_CPU_RATIO),
            memory: share(
                throughout(usage.peak_memory_bytes),
                run.allocated.memory_bytes,
                MAX_MEMORY_RATIO,
            ),
            time: run.time_limit.map(|limit| Share {
                used: seconds,
                given: limit as f64,
            }),
            // Tasks that share a GPU each report all of its load.
            gpu: share(
                throughout(usage.peak_gpus.map(|peak| peak.min(run.allocated.gpus))),
                run.allocated.gpus,
                1.0,
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const USAGE: Usage = Usage {
        cpu_seconds: Some(600.0),
        peak_memory_bytes: Some(800.0 * 1048576.0),
        peak_gpus: None,
        is_incomplete: false,
        follows_resize: false,
        memory_need: crate::slurm::sacct::MemoryNeed::NONE,
    };

    fn ratios(run: &Run, usage: Usage) -> [Option<f64>; 3] {
        let found = Efficiency::of(run, &usage);
        [found.cpu, found.memory, found.time].map(|share| share?.ratio())
    }

    #[test]
    fn whole_job_use_is_set_against_whole_job_allocation() {
        assert_eq!(
            ratios(&Run::example(), USAGE),
            [Some(0.25), Some(0.2), Some(1.0 / 6.0)]
        );
    }

    #[test]
    fn what_cannot_be_trusted_is_unmeasured_for_that_resource_alone() {
        let (run, time) = (Run::example(), Some(1.0 / 6.0));
        assert_eq!(ratios(&run, Usage::default()), [None, None, time]);
        assert_eq!(
            ratios(
                &run,
                Usage {
                    is_incomplete: true,
                    ..USAGE
                }
            ),
            [None, None, time]
        );
        assert_eq!(
            ratios(
                &run,
                Usage {
                    cpu_seconds: Some(9000.0),
                    ..USAGE
                }
            ),
            [None, Some(0.2), time]
        );
        assert_eq!(
            ratios(
                &run,
                Usage {
                    peak_memory_bytes: Some(1e18),
                    ..USAGE
                }
            ),
            [Some(0.25), None, time]
        );
        assert_eq!(
            ratios(
                &run,
                Usage {
                    follows_resize: true,
                    ..USAGE
                }
            ),
            [None; 3]
        );
        assert_eq!(
            ratios(
                &Run {
                    time_limit: None,
                    ..run.clone()
                },
                USAGE
            ),
            [Some(0.25), Some(0.2), None]
        );
        assert_eq!(
            ratios(
                &Run {
                    state: RunState::Running,
                    ..run
                },
                USAGE
            ),
            [None; 3]
        );
    }
}
