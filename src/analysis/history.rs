//! How many jobs waited and ran at past times, and how long they waited.

mod present;
mod steps;
mod waits;

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashSet;

use crate::slurm::UnixTime;
use crate::slurm::sacct::RunKey;
use crate::slurm::timeline::Timeline;
use crate::slurm::value::Resources;
pub use present::Present;
pub use steps::Steps;
pub use waits::Waits;

/// What a job is doing at some time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// It waits for a release, another job, its begin time or its array's throttle.
    Ineligible,
    /// It waits for the scheduler.
    Eligible,
    /// It holds resources.
    Running,
}

impl Stage {
    /// Every stage, in the order that a job goes through them.
    pub const ALL: [Self; 3] = [Self::Ineligible, Self::Eligible, Self::Running];
}

/// Some jobs, and what they ask for or hold between them.
/// Sums wrap, so that what is taken away always undoes what was added.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    /// Jobs, with each array task as one.
    pub jobs: u64,
    /// Their CPUs.
    pub cpus: u64,
    /// Their GPUs.
    pub gpus: u64,
}

impl Load {
    fn of(jobs: u64, each: Resources) -> Self {
        Self {
            jobs,
            cpus: jobs.wrapping_mul(each.cpus as u64),
            gpus: jobs.wrapping_mul(each.gpus as u64),
        }
    }

    fn apply(&mut self, operation: fn(u64, u64) -> u64, other: Self) {
        self.jobs = operation(self.jobs, other.jobs);
        self.cpus = operation(self.cpus, other.cpus);
        self.gpus = operation(self.gpus, other.gpus);
    }
}

/// The load in each [`Stage`] at one time.
pub type Sample = [Load; Stage::ALL.len()];

/// The history of a partition, or of the whole cluster.
pub struct Series {
    /// How each step differs from the one before, so that a run costs the same however long it was.
    changes: Vec<Sample>,
    /// Start minus submit time, of the runs that started in the period.
    pub since_submit: Waits,
    /// Start minus eligible time, of the same.
    pub since_eligible: Waits,
}

impl Series {
    fn new(steps: &Steps) -> Self {
        Self {
            changes: vec![Sample::default(); steps.count()],
            since_submit: Waits::default(),
            since_eligible: Waits::default(),
        }
    }

    /// The load at each step.
    pub fn samples(&self) -> impl Iterator<Item = Sample> {
        self.changes.iter().scan(Sample::default(), |sum, change| {
            for (load, &change) in sum.iter_mut().zip(change) {
                load.apply(u64::wrapping_add, change);
            }
            Some(*sum)
        })
    }

    fn add(&mut self, steps: &Steps, run: &Timeline, has_waited: bool) {
        let submit = run.key.submit;
        // The clocks of a controller and its backup may differ, and a begin time may be long past.
        let end = run.end.unwrap_or(UnixTime::MAX).max(submit);
        let start = run.start.unwrap_or(end).clamp(submit, end);
        let eligible = run.eligible.unwrap_or(start).clamp(submit, start);
        let waiting = Load::of(run.jobs - run.throttled, run.requested);
        let throttled = Load::of(run.throttled, run.requested);
        let running = Load::of(run.jobs, run.allocated);
        for (stage, from, to, load) in [
            (Stage::Ineligible, submit, eligible, waiting),
            (Stage::Ineligible, submit, start, throttled),
            (Stage::Eligible, eligible, start, waiting),
            (Stage::Running, start, end, running),
        ] {
            if let Some(change) = self.changes.get_mut(steps.first_from(from)) {
                change[stage as usize].apply(u64::wrapping_add, load);
            }
            if let Some(change) = self.changes.get_mut(steps.first_from(to)) {
                change[stage as usize].apply(u64::wrapping_sub, load);
            }
        }
        if has_waited && run.start == Some(start) && steps.period().contains(&start) {
            self.since_submit.add(start.abs_diff(submit));
            if run.eligible.is_some() {
                self.since_eligible.add(start.abs_diff(eligible));
            }
        }
    }
}

/// The history of a period, in memory that follows the number of steps and partitions.
pub struct History {
    steps: Steps,
    /// `None` when only some partitions are wanted.
    cluster: Option<Series>,
    partitions: BTreeMap<String, Series>,
    /// Every partition that exists or that a run named, wanted or not.
    known: HashSet<String>,
    /// The runs still to come that continue a resized one.
    continuations: HashSet<RunKey>,
}

impl History {
    /// An empty history of these partitions, or if there are none, of each one and the whole cluster.
    pub fn new(steps: Steps, partitions: &[String]) -> Result<Self> {
        steps.check_rows(partitions.len())?;
        let series = |name: &String| (name.clone(), Series::new(&steps));
        Ok(Self {
            cluster: partitions.is_empty().then(|| Series::new(&steps)),
            partitions: partitions.iter().map(series).collect(),
            known: HashSet::default(),
            continuations: HashSet::default(),
            steps,
        })
    }

    /// Notes that a partition exists, so that it is shown even if it had no jobs.
    pub fn add_partition(&mut self, name: &str) -> Result<()> {
        if !self.known.contains(name) {
            self.known.insert(name.to_owned());
            if self.cluster.is_some() {
                self.steps.check_rows(self.known.len() + 1)?;
                let series = Series::new(&self.steps);
                self.partitions.insert(name.to_owned(), series);
            }
        }
        Ok(())
    }

    /// Counts a run. Those of one job must come oldest first.
    pub fn add(&mut self, run: &Timeline) -> Result<()> {
        if run.key.submit >= self.steps.period().end {
            return Ok(());
        }
        let has_waited = !self.continuations.remove(&run.key);
        if let Some(submit) = run.end.filter(|_| run.is_resized) {
            self.continuations.insert(RunKey { submit, ..run.key });
        }
        let mut names: Vec<_> = run.partitions.split(',').collect();
        names.sort_unstable();
        names.dedup();
        for name in names.into_iter().filter(|name| !name.is_empty()) {
            self.add_partition(name)?;
            if let Some(series) = self.partitions.get_mut(name) {
                series.add(&self.steps, run, has_waited);
            }
        }
        if let Some(series) = &mut self.cluster {
            series.add(&self.steps, run, has_waited);
        }
        Ok(())
    }

    /// The times at which it has a sample.
    pub fn steps(&self) -> &Steps {
        &self.steps
    }

    /// The partitions that exist or that a run named.
    pub fn known_partitions(&self) -> &HashSet<String> {
        &self.known
    }

    /// The whole cluster's series, which has no name, and then each partition's.
    pub fn series(&self) -> impl Iterator<Item = (Option<&str>, &Series)> {
        let partitions = (self.partitions.iter()).map(|(name, series)| (Some(&**name), series));
        (self.cluster.iter().map(|series| (None, series))).chain(partitions)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn run() -> impl Strategy<Value = Timeline> {
        let delay = || prop::option::of(0_i64..40);
        let partitions = prop::sample::select(vec!["a", "b", "a,b", "b,a,b"]);
        (
            0_i64..150,
            [delay(), delay(), delay()],
            1_u64..5,
            partitions,
        )
            .prop_map(|(submit, delays, jobs, partitions)| {
                let mut time = submit;
                let times = delays.map(|delay| {
                    time += delay?;
                    Some(time)
                });
                Timeline {
                    jobs,
                    partitions: partitions.into(),
                    ..Timeline::example(1, submit, times)
                }
            })
    }

    fn stage_at(run: &Timeline, time: UnixTime) -> Option<Stage> {
        let has_come = |moment: Option<UnixTime>| moment.is_some_and(|moment| moment <= time);
        match () {
            () if time < run.key.submit || has_come(run.end) => None,
            () if has_come(run.start) => Some(Stage::Running),
            () if has_come(run.eligible) => Some(Stage::Eligible),
            () => Some(Stage::Ineligible),
        }
    }

    #[test]
    fn a_resized_job_waits_once() {
        let mut history = History::new(Steps::new(0..100, 10).unwrap(), &[]).unwrap();
        let before = Timeline {
            is_resized: true,
            ..Timeline::example(1, 0, [Some(5), Some(20), Some(50)])
        };
        history.add(&before).unwrap();
        let after = Timeline::example(1, 50, [Some(50), Some(50), None]);
        history.add(&after).unwrap();
        let (_, cluster) = history.series().next().unwrap();
        let running: Vec<_> = cluster.samples().map(|[.., load]| load.jobs).collect();
        assert_eq!(running, [0, 0, 1, 1, 1, 1, 1, 1, 1, 1]);
        assert_eq!(cluster.since_submit.count(), 1);
        assert_eq!(cluster.since_eligible.percentile(50), Some(15));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn agrees_with_looking_at_every_job_at_every_step(
            runs in prop::collection::vec(run(), 0..20), length in 1_i64..100, step in 1_u32..20
        ) {
            let steps = Steps::new(50..50 + length, step).unwrap();
            let mut history = History::new(steps.clone(), &[]).unwrap();
            runs.iter().for_each(|run| history.add(run).unwrap());
            for (name, series) in history.series() {
                let own = || runs.iter().filter(|run| run.partitions.contains(name.unwrap_or("")));
                let expected = steps.times().map(|time| Stage::ALL.map(|stage| {
                    let jobs = own().filter(|run| stage_at(run, time) == Some(stage)).map(|run| run.jobs).sum();
                    Load { jobs, cpus: jobs * if stage == Stage::Running { 4 } else { 2 }, gpus: 0 }
                }));
                prop_assert_eq!(series.samples().collect::<Vec<_>>(), expected.collect::<Vec<_>>());
                let starts = own().filter_map(|run| run.start).filter(|start| steps.period().contains(start));
                prop_assert_eq!(series.since_submit.count(), starts.count() as u64);
            }
        }
    }
}
