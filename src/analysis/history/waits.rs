//! Percentiles of any number of waits, in bounded memory.

use std::collections::BTreeMap;

/// Waits under 1024 seconds are exact, and longer ones within 0.1%.
const SIGNIFICANT_BITS: u32 = 10;

/// How many waits there were of each length, after rounding.
#[derive(Default)]
pub struct Waits(BTreeMap<u64, u64>);

impl Waits {
    pub(super) fn add(&mut self, seconds: u64) {
        let bits = u64::BITS - seconds.leading_zeros();
        let unit = 1 << bits.saturating_sub(SIGNIFICANT_BITS);
        let rounded = (seconds + unit / 2) / unit * unit;
        *self.0.entry(rounded).or_default() += 1;
    }

    /// How many there were.
    pub fn count(&self) -> u64 {
        self.0.values().sum()
    }

    /// The shortest wait that this many in a hundred did not exceed, if there was any.
    pub fn percentile(&self, percent: u64) -> Option<u64> {
        let rank = (self.count() * percent).div_ceil(100);
        let mut seen = 0;
        self.0.iter().find_map(|(&seconds, &count)| {
            seen += count;
            (seen >= rank).then_some(seconds)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_month_of_different_waits_takes_a_few_thousand_counts() {
        let mut waits = Waits::default();
        assert_eq!(waits.percentile(50), None);
        (0..2_592_000).step_by(17).for_each(|wait| waits.add(wait));
        assert!(waits.0.len() < 7000, "{}", waits.0.len());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_percentile_is_exact_when_short_and_else_within_a_thousandth(
            mut all in prop::collection::vec(prop_oneof![0_u64..2000, 0_u64..1 << 32], 1..200),
            percent in 1_u64..=100,
        ) {
            let mut waits = Waits::default();
            all.iter().for_each(|&wait| waits.add(wait));
            all.sort_unstable();
            let exact = all[(all.len() * percent as usize).div_ceil(100) - 1];
            prop_assert!(waits.percentile(percent).unwrap().abs_diff(exact) <= exact / 1024);
        }
    }
}
