//! The counters by user, account and partition, kept so that `increase()` is right for each.
//!
//! - A new series stands at zero for an interval, since Prometheus sees no rise from nothing.
//! - A job counts in one series for good. Users beyond the cap count under `__other__`, and a series
//!   that is retired takes nothing from any other and adds nothing to it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::analysis::efficiency::{Efficiency, SHORT_JOB_SECONDS};
use crate::collectors::labels::{OTHER, RETIRED, Shortlist};
use crate::slurm::UnixTime;
use crate::slurm::sacct::Run;

const DAY: i64 = 86_400;
/// A series that is idle this long is retired, or after one day if another needs its place.
const MAX_IDLE: i64 = 7 * DAY;

/// What is summed over runs, beside their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    CpuUsed,
    CpuAllocated,
    MemoryPeak,
    MemoryAllocated,
    TimeUsed,
    TimeRequested,
    GpuPeak,
    GpuAllocated,
    AllCpuSeconds,
    AllGpuSeconds,
    ShortJobs,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counter {
    total: f64,
    is_revealed: bool,
}

impl Counter {
    pub fn shown(self) -> f64 {
        if self.is_revealed { self.total } else { 0.0 }
    }
}

/// The counters of one user, account and partition.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Page {
    last_active: UnixTime,
    /// By end state.
    pub jobs: BTreeMap<String, Counter>,
    pub sums: BTreeMap<Measure, Counter>,
}

impl Page {
    fn counters(&mut self) -> impl Iterator<Item = &mut Counter> {
        self.jobs.values_mut().chain(self.sums.values_mut())
    }

    fn add(&mut self, measure: Measure, amount: f64) {
        // Sums of multiples of a power of two are exact in any order. With other amounts, a pooled
        // sum could fall by a last digit when a page is retired, which Prometheus takes for a reset.
        let unit = match measure {
            Measure::MemoryPeak | Measure::MemoryAllocated => 1_048_576.0,
            _ => 1.0 / 1024.0,
        };
        self.sums.entry(measure).or_default().total += (amount / unit).round() * unit;
    }

    fn absorb(&mut self, other: Self) {
        fn merge<K: Ord>(into: &mut BTreeMap<K, Counter>, from: BTreeMap<K, Counter>) {
            for (key, counter) in from {
                let kept = into.entry(key).or_default();
                *kept = Counter {
                    total: kept.total + counter.total,
                    is_revealed: true,
                };
            }
        }
        merge(&mut self.jobs, other.jobs);
        merge(&mut self.sums, other.sums);
    }
}

/// Pages by account and then by partition.
type Pages = BTreeMap<String, BTreeMap<String, Page>>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    named: BTreeMap<String, Pages>,
    /// By partition, for users beyond the cap.
    pooled: BTreeMap<String, Page>,
    /// By partition, what retired pages had counted. It shows only where all users are pooled.
    retired: BTreeMap<String, Page>,
    #[serde(skip)]
    room: Room,
}

#[derive(Debug, Default)]
struct Room {
    max_users: usize,
    pages: usize,
    /// Once idle pages have made room in this poll, whose they were.
    evicted: Option<BTreeSet<String>>,
}

fn pages_of(accounts: &Pages) -> impl Iterator<Item = &Page> {
    accounts.values().flat_map(BTreeMap::values)
}

impl Ledger {
    /// Prepares for a poll.
    pub fn open(&mut self, max_users: usize) {
        let pages = self.named.values().flat_map(pages_of).count();
        self.room = Room {
            max_users,
            pages,
            evicted: None,
        };
    }

    /// Ends a poll: retires what has been idle too long, or no longer fits under a lowered cap.
    pub fn close(&mut self, now: UnixTime) {
        let activity = self.named.iter().map(|(user, accounts)| {
            let last_active = pages_of(accounts).map(|page| page.last_active).max();
            (user.as_str(), last_active.unwrap_or(0) as f64)
        });
        let fitting = Shortlist::of(activity, self.room.max_users);
        let surplus: BTreeSet<_> = self
            .named
            .keys()
            .filter(|user| !fitting.contains(&user.as_str()))
            .cloned()
            .collect();
        self.retire(|user, page| {
            now - page.last_active > MAX_IDLE || (page.last_active < now && surplus.contains(user))
        });
    }

    /// Retires the pages that are due and have shown all they hold, and returns their users.
    fn retire(&mut self, is_due: impl Fn(&str, &Page) -> bool) -> BTreeSet<String> {
        let mut users = BTreeSet::new();
        self.named.retain(|user, accounts| {
            accounts.retain(|_, partitions| {
                partitions.retain(|partition, page| {
                    let is_kept =
                        !is_due(user, page) || page.counters().any(|counter| !counter.is_revealed);
                    if !is_kept {
                        self.retired
                            .entry(partition.clone())
                            .or_default()
                            .absorb(std::mem::take(page));
                        self.room.pages -= 1;
                        users.insert(user.clone());
                    }
                    is_kept
                });
                !partitions.is_empty()
            });
            !accounts.is_empty()
        });
        users
    }

    /// Lets the series that stood at zero show their totals.
    pub fn reveal(&mut self, now: UnixTime) {
        let named = self
            .named
            .values_mut()
            .flat_map(BTreeMap::values_mut)
            .flat_map(BTreeMap::values_mut);
        for page in named.chain(self.pooled.values_mut()) {
            // A page must not be retired by the poll that first shows its total.
            if page.counters().any(|counter| !counter.is_revealed) {
                page.last_active = now;
            }
            page.counters()
                .for_each(|counter| counter.is_revealed = true);
        }
    }

    fn has_room_for(&self, user: &str) -> bool {
        let Room {
            max_users, pages, ..
        } = self.room;
        pages < max_users.saturating_mul(2)
            && (self.named.len() < max_users || self.named.contains_key(user))
    }

    fn page(&mut self, run: &Run, partition: &str, now: UnixTime) -> &mut Page {
        let accounts = self.named.get(&run.user);
        let exists = accounts
            .and_then(|accounts| accounts.get(&run.account)?.get(partition))
            .is_some();
        if !exists {
            if !self.has_room_for(&run.user) && self.room.evicted.is_none() {
                self.room.evicted = Some(self.retire(|_, page| now - page.last_active > DAY));
            }
            // A series that went and came back in one poll would be seen to fall.
            let was_evicted = self
                .room
                .evicted
                .as_ref()
                .is_some_and(|users| users.contains(&run.user));
            if was_evicted || !self.has_room_for(&run.user) {
                return self.pooled.entry(partition.to_owned()).or_default();
            }
            self.room.pages += 1;
        }
        let accounts = self.named.entry(run.user.clone()).or_default();
        accounts
            .entry(run.account.clone())
            .or_default()
            .entry(partition.to_owned())
            .or_default()
    }

    pub fn add(&mut self, run: &Run, partition: &str, efficiency: &Efficiency, now: UnixTime) {
        let page = self.page(run, partition, now);
        page.last_active = now;
        page.jobs
            .entry(run.state.label().to_owned())
            .or_default()
            .total += run.id.count() as f64;
        if !run.has_run() {
            return;
        }
        let seconds = f64::from(run.elapsed);
        page.add(Measure::AllCpuSeconds, run.allocated.cpus * seconds);
        page.add(
            Measure::ShortJobs,
            f64::from(run.elapsed < SHORT_JOB_SECONDS),
        );
        if run.allocated.gpus > 0.0 {
            page.add(Measure::AllGpuSeconds, run.allocated.gpus * seconds);
        }
        for (share, used, given) in [
            (efficiency.cpu, Measure::CpuUsed, Measure::CpuAllocated),
            (
                efficiency.memory,
                Measure::MemoryPeak,
                Measure::MemoryAllocated,
            ),
            (efficiency.time, Measure::TimeUsed, Measure::TimeRequested),
            (efficiency.gpu, Measure::GpuPeak, Measure::GpuAllocated),
        ] {
            if let Some(share) = share {
                page.add(used, share.used);
                page.add(given, share.given);
            }
        }
    }

    /// Every page, with its user, account and partition.
    pub fn pages(&self) -> impl Iterator<Item = ([&str; 3], &Page)> {
        fn labelled<'a>(
            user: &'a str,
            account: &'a str,
            pages: &'a BTreeMap<String, Page>,
        ) -> impl Iterator<Item = ([&'a str; 3], &'a Page)> {
            pages
                .iter()
                .map(move |(partition, page)| ([user, account, partition], page))
        }
        let named = self.named.iter().flat_map(|(user, accounts)| {
            accounts
                .iter()
                .flat_map(|(account, pages)| labelled(user, account, pages))
        });
        named
            .chain(labelled(OTHER, OTHER, &self.pooled))
            .chain(labelled(RETIRED, OTHER, &self.retired))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::analysis::efficiency::Share;

    fn cpu_by_user(ledger: &Ledger) -> BTreeMap<String, f64> {
        let shown = |([user, ..], page): ([&str; 3], &Page)| {
            (user.to_owned(), page.sums[&Measure::CpuUsed].shown())
        };
        ledger.pages().map(shown).collect()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_counter_falls_or_jumps_and_increase_sees_every_job(
            polls in prop::collection::vec(
                (prop::collection::vec((0_u8..6, 1_u32..9000), 0..5), 1..4 * DAY, 1_usize..4), 1..30
            )
        ) {
            let (mut ledger, mut now) = (Ledger::default(), 0);
            let (mut before, mut entered, mut increase) = (BTreeMap::new(), 0.0, 0.0);
            for (jobs, pause, max_users) in polls.into_iter().chain([(Vec::new(), 1, 9)]) {
                now += pause;
                ledger = serde_json::from_str(&serde_json::to_string(&ledger).unwrap()).unwrap();
                ledger.open(max_users);
                ledger.reveal(now);
                for (user, milliseconds) in jobs {
                    let used = f64::from(milliseconds) / 1000.0;
                    let efficiency = Efficiency { cpu: Some(Share { used, given: 9.0 }), ..Efficiency::default() };
                    ledger.add(&Run { user: user.to_string(), ..Run::example() }, "cpu", &efficiency, now);
                    entered += used;
                }
                ledger.close(now);
                let after = cpu_by_user(&ledger);
                prop_assert!(ledger.named.len() <= 3);
                prop_assert!(after.values().sum::<f64>() >= before.values().sum());
                for (user, &value) in after.iter().filter(|(user, _)| *user != RETIRED) {
                    let rise = value - before.get(user).unwrap_or(&0.0);
                    prop_assert!(rise >= 0.0 && (before.contains_key(user) || value == 0.0), "{user}");
                    increase += rise;
                }
                before = after;
            }
            prop_assert!((increase - entered).abs() < 0.1, "{increase} of {entered}");
            prop_assert_eq!(before.values().sum::<f64>(), increase);
        }
    }
}
