//! Since when a job has been ready.
//!
//! Slurm keeps a job's eligible time while a limit blocks it. So the jobs that were seen blocked are
//! remembered, and count from the poll that first finds them ready. All others count from Slurm's time.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::slurm::UnixTime;

const HOUR: i64 = 3600;

/// Each age band's label value, and the seconds at which it ends.
pub const BANDS: [(&str, i64); 6] = [
    ("under_10m", 600),
    ("10m_to_1h", HOUR),
    ("1h_to_6h", 6 * HOUR),
    ("6h_to_1d", 24 * HOUR),
    ("1d_to_3d", 72 * HOUR),
    ("over_3d", i64::MAX),
];

/// What one poll saw: `None` for what was blocked, and a time for what has been free since then.
#[derive(Clone, Debug, Serialize, Deserialize, PartialEq)]
#[serde(transparent)]
pub struct Blocks<K: Eq + Hash>(HashMap<K, Option<UnixTime>>);

impl<K: Eq + Hash> Default for Blocks<K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Eq + Hash> Blocks<K> {
    /// Notes that something is blocked.
    pub fn block(&mut self, key: K) {
        self.0.insert(key, None);
    }

    /// Notes since when something has been free.
    pub fn free(&mut self, key: K, since: UnixTime) {
        self.0.insert(key, Some(since));
    }

    /// Since when something that is free `now` has been so, if it is remembered.
    pub fn free_since<Q>(&self, key: &Q, now: UnixTime) -> Option<UnixTime>
    where
        K: Borrow<Q>,
        Q: Eq + Hash + ?Sized,
    {
        self.0
            .get(key)
            .map(|since| since.map_or(now, |since| since.min(now)))
    }
}

/// The ages of some ready jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ages {
    /// Since when the longest-waiting one has been ready.
    pub oldest: Option<UnixTime>,
    /// How many are in each of [`BANDS`].
    pub jobs: [u64; BANDS.len()],
}

fn band(age: i64) -> usize {
    BANDS.partition_point(|&(_, end)| end <= age)
}

impl Ages {
    /// Counts jobs that have been ready since the same time.
    pub fn add(&mut self, since: UnixTime, now: UnixTime, jobs: u64) {
        self.oldest = Some(self.oldest.map_or(since, |oldest| oldest.min(since)));
        self.jobs[band(now - since)] += jobs;
    }

    /// Takes in other jobs, none of which counts as ready before `earliest`.
    pub fn merge(&mut self, other: &Self, earliest: Option<UnixTime>, now: UnixTime) {
        let Some(oldest) = other.oldest else { return };
        let oldest = earliest.map_or(oldest, |earliest| oldest.max(earliest));
        self.add(oldest, now, 0);
        let last_band = band(now - oldest);
        for (index, jobs) in other.jobs.iter().enumerate() {
            self.jobs[index.min(last_band)] += jobs;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn merging_with_a_floor_equals_counting_each_job_from_it(
            ages in prop::collection::vec(0_i64..400_000, 0..20), floor in 0_i64..400_000
        ) {
            let now = 1_000_000;
            let (mut plain, mut floored, mut merged) = <(Ages, Ages, Ages)>::default();
            for age in ages {
                plain.add(now - age, now, 2);
                floored.add(now - age.min(floor), now, 2);
            }
            merged.merge(&plain, Some(now - floor), now);
            prop_assert_eq!(merged, floored);
        }
    }
}
