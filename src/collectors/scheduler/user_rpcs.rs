//! RPC counters by user under the cap on users, such that none falls or jumps when the named change.

use std::collections::BTreeMap;

use crate::collectors::labels::{OTHER, RETIRED, Shortlist};
use crate::slurm::sdiag::RpcRow;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rpcs {
    pub count: f64,
    pub microseconds: f64,
}

impl Rpcs {
    fn add(&mut self, other: Self, sign: f64) {
        self.count += sign * other.count;
        self.microseconds += sign * other.microseconds;
    }
}

#[derive(Clone, Copy, Default)]
struct User {
    total: Rpcs,
    new: Rpcs,
    /// New RPCs, with those of each earlier poll counting half as much as the next one's.
    activity: f64,
}

#[derive(Default)]
pub struct UserRpcs {
    users: BTreeMap<String, User>,
    /// What users sent while they had no series of their own.
    pooled: Option<Rpcs>,
}

impl UserRpcs {
    /// Takes in sdiag's table, and returns each label value's counters.
    pub fn update(&mut self, rows: &[RpcRow], max_users: usize) -> Vec<(String, Rpcs)> {
        let mut users = BTreeMap::<String, User>::new();
        for row in rows {
            let column = |label| row.columns.get(label).map_or(0.0, |&value| value as f64);
            let rpcs = Rpcs {
                count: column("count"),
                microseconds: column("total_time"),
            };
            users
                .entry(row.name.clone())
                .or_default()
                .total
                .add(rpcs, 1.0);
        }
        for (name, user) in &mut users {
            let before = self.users.get(name).copied().unwrap_or_default();
            user.new = user.total;
            if user.total.count >= before.total.count
                && user.total.microseconds >= before.total.microseconds
            {
                user.new.add(before.total, -1.0);
            }
            user.activity = before.activity / 2.0 + user.new.count;
        }
        self.users = users;

        let activity = self
            .users
            .iter()
            .map(|(name, user)| (name.as_str(), user.activity));
        let named = Shortlist::of(activity, max_users);
        let mut series = Vec::new();
        let mut unnamed = Rpcs::default();
        for (name, user) in &self.users {
            if named.contains(&name.as_str()) {
                series.push((name.clone(), user.total));
            } else {
                self.pooled.get_or_insert_default().add(user.new, 1.0);
                unnamed.add(user.total, 1.0);
            }
        }
        if let Some(pooled) = self.pooled {
            unnamed.add(pooled, -1.0);
            series.extend([(OTHER.into(), pooled), (RETIRED.into(), unnamed)]);
        }
        series
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_pool_rises_by_what_the_unnamed_sent_and_the_sum_is_slurms(
            polls in prop::collection::vec(prop::array::uniform4(0_u64..50), 1..12)
        ) {
            let names = ["a", "b", "c", "d"];
            let (mut counter, mut totals, mut pool) = (UserRpcs::default(), [0; 4], 0.0);
            for sent in polls {
                let rows: Vec<_> = (0..4).map(|user| {
                    totals[user] += sent[user];
                    RpcRow { name: names[user].into(), columns: [("count".into(), totals[user])].into() }
                }).collect();
                let series: BTreeMap<_, _> = counter.update(&rows, 2).into_iter().collect();
                let unnamed = (0..4).filter(|&user| !series.contains_key(names[user]));
                prop_assert_eq!(unnamed.clone().count(), 2);
                pool += unnamed.map(|user| sent[user] as f64).sum::<f64>();
                prop_assert_eq!(series[OTHER].count, pool);
                let sum: f64 = series.values().map(|rpcs| rpcs.count).sum();
                prop_assert_eq!(sum, totals.iter().sum::<u64>() as f64);
            }
        }
    }
}
