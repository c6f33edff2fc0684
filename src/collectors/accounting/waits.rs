//! The counters by partition alone: how long jobs waited, and how many could not be measured.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::efficiency::Efficiency;
use crate::collectors::labels::{MAX_PARTITIONS, MULTIPLE, OTHER};
use crate::slurm::sacct::{Run, Usage};

/// The buckets' upper bounds in seconds, from ten seconds to a week. The state file depends on them.
pub const BOUNDS: [f64; 12] = [
    10.0,
    60.0,
    300.0,
    900.0,
    1800.0,
    3600.0,
    7200.0,
    21_600.0,
    43_200.0,
    86_400.0,
    604_800.0,
    f64::INFINITY,
];

pub const RESOURCES: [&str; 4] = ["cpu", "memory", "time", "gpu"];

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Histogram {
    pub sum: f64,
    pub counts: [u64; BOUNDS.len()],
}

impl Histogram {
    /// A wait below zero comes of a clock that was set back, and is no sample.
    fn observe(&mut self, seconds: Option<i64>) {
        if let Some(seconds) = seconds
            .filter(|&seconds| seconds >= 0)
            .map(|seconds| seconds as f64)
        {
            self.sum += seconds;
            self.counts[BOUNDS.partition_point(|&bound| bound < seconds)] += 1;
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Partition {
    is_revealed: bool,
    pub eligible_wait: Histogram,
    pub submit_wait: Histogram,
    /// By [`RESOURCES`].
    pub unmeasured: [u64; RESOURCES.len()],
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ByPartition(BTreeMap<String, Partition>);

impl ByPartition {
    /// Counts a run, and returns the label value of its partition.
    pub fn add<'a>(&mut self, run: &'a Run, usage: &Usage, efficiency: &Efficiency) -> &'a str {
        let name = match run.partition.as_str() {
            list if list.contains(',') => return MULTIPLE,
            name if self.0.len() < MAX_PARTITIONS || self.0.contains_key(name) => name,
            _ => OTHER,
        };
        let partition = self.0.entry(name.to_owned()).or_default();
        let Some(start) = run.start else { return name };
        // The row after a resize starts at once, and the job's wait is in the first row.
        if !usage.follows_resize {
            partition
                .eligible_wait
                .observe(run.eligible.map(|eligible| start - eligible));
            partition.submit_wait.observe(Some(start - run.key.submit));
        }
        let is_gpu_missing = efficiency.gpu.is_none() && run.allocated.gpus > 0.0;
        let missing = [
            efficiency.cpu.is_none(),
            efficiency.memory.is_none(),
            efficiency.time.is_none(),
            is_gpu_missing,
        ];
        for (count, is_missing) in partition.unmeasured.iter_mut().zip(missing) {
            *count += u64::from(is_missing);
        }
        name
    }

    /// Lets the series that stood at zero show their totals.
    pub fn reveal(&mut self) {
        self.0
            .values_mut()
            .for_each(|partition| partition.is_revealed = true);
    }

    pub fn shown(&self) -> impl Iterator<Item = (&str, Partition)> {
        let shown = |partition: &Partition| {
            if partition.is_revealed {
                *partition
            } else {
                Partition::default()
            }
        };
        self.0
            .iter()
            .map(move |(name, partition)| (name.as_str(), shown(partition)))
    }
}
