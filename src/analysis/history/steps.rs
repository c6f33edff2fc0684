//! The evenly spaced times at which a history has a sample.

use std::ops::Range;

use anyhow::{Result, ensure};

use crate::slurm::UnixTime;

/// Nearly a year of minutes.
const MAX_STEPS: u64 = 500_000;
/// Steps times partitions. Each takes 72 bytes.
const MAX_ROWS: usize = 5_000_000;

/// The start of a period, and every so many seconds from there to before its end.
#[derive(Clone, Debug)]
pub struct Steps {
    period: Range<UnixTime>,
    seconds: u32,
}

impl Steps {
    /// Fails if there would be too many. Neither the period nor the step may be empty.
    pub fn new(period: Range<UnixTime>, seconds: u32) -> Result<Self> {
        let least = period.end.abs_diff(period.start).div_ceil(MAX_STEPS);
        let steps = Self { period, seconds };
        ensure!(
            u64::from(seconds) >= least,
            "that is {} steps, and the limit is {MAX_STEPS}: shorten the period, or give a --step \
             of {least}s or more",
            steps.count()
        );
        Ok(steps)
    }

    /// Fails if so many series of these steps would be too much.
    pub(super) fn check_rows(&self, series: usize) -> Result<()> {
        ensure!(
            self.count() * series <= MAX_ROWS,
            "{} steps for each partition come to more than the limit of {MAX_ROWS} rows: shorten \
             the period, lengthen --step, or choose with --partition",
            self.count()
        );
        Ok(())
    }

    /// The period.
    pub fn period(&self) -> &Range<UnixTime> {
        &self.period
    }

    /// The length of a step.
    pub fn seconds(&self) -> u32 {
        self.seconds
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.first_from(self.period.end)
    }

    /// The time of one.
    pub fn time(&self, index: usize) -> UnixTime {
        self.period.start + index as i64 * i64::from(self.seconds)
    }

    /// The time of each.
    pub fn times(&self) -> impl Iterator<Item = UnixTime> {
        (0..self.count()).map(|index| self.time(index))
    }

    /// The index of the first one at or after a time, or the count if there is none.
    pub(super) fn first_from(&self, time: UnixTime) -> usize {
        let Range { start, end } = self.period;
        let elapsed = time.clamp(start, end).abs_diff(start);
        elapsed.div_ceil(self.seconds.into()) as usize
    }
}
