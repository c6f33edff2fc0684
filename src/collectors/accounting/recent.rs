//! Each user's use of resources in the last 24 hours, kept hour by hour.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::efficiency::{Efficiency, Share};
use crate::collectors::labels::OTHER;
use crate::slurm::UnixTime;
use crate::slurm::sacct::Run;

const HOUR: i64 = 3600;
pub const WINDOW: i64 = 24 * HOUR;
/// Far more than end a job in one day on any cluster.
const MAX_USERS: usize = 50_000;

/// Runs, and their shares of CPU, memory and time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals(pub u64, pub [Share; 3]);

impl Totals {
    fn add(&mut self, runs: u64, shares: [Option<Share>; 3]) {
        self.0 += runs;
        self.1
            .iter_mut()
            .zip(shares)
            .for_each(|(total, share)| total.add(share));
    }
}

/// By user, the totals of each hour since 1970 in which runs ended.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Recent(BTreeMap<String, Vec<(i64, Totals)>>);

fn is_recent(hour: i64, now: UnixTime) -> bool {
    // An hour ahead of the clock stays, since it was the present before the clock was set back.
    ((now - WINDOW) / HOUR..=(now + WINDOW) / HOUR).contains(&hour)
}

impl Recent {
    pub fn add(&mut self, run: &Run, efficiency: &Efficiency, end: UnixTime, now: UnixTime) {
        let hour = end / HOUR;
        if !run.has_run() || !is_recent(hour, now) {
            return;
        }
        let has_room = self.0.len() < MAX_USERS || self.0.contains_key(&run.user);
        let hours = self
            .0
            .entry(if has_room {
                run.user.clone()
            } else {
                OTHER.to_owned()
            })
            .or_default();
        let index = hours
            .iter()
            .rposition(|&(other, _)| other == hour)
            .unwrap_or_else(|| {
                hours.push((hour, Totals::default()));
                hours.len() - 1
            });
        hours[index]
            .1
            .add(1, [efficiency.cpu, efficiency.memory, efficiency.time]);
    }

    pub fn prune(&mut self, now: UnixTime) {
        self.0.retain(|_, hours| {
            hours.retain(|&(hour, _)| is_recent(hour, now));
            !hours.is_empty()
        });
    }

    pub fn by_user(&self) -> impl Iterator<Item = (&str, Totals)> {
        self.0.iter().map(|(user, hours)| {
            let mut totals = Totals::default();
            for (_, Totals(runs, shares)) in hours {
                totals.add(*runs, shares.map(Some));
            }
            (user.as_str(), totals)
        })
    }
}
