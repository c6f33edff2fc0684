//! Which finished jobs are new, so that each is counted exactly once.
//!
//! Records reach slurmdbd late but in order. Each poll therefore lists again from the last time
//! before which nothing can still arrive, and knows by key the runs that it has counted since.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::slurm::UnixTime;
use crate::slurm::sacct::RunKey;

/// Listed again on each poll, for records that slurmdbd has received but not yet committed.
const OVERLAP: i64 = 15 * 60;
/// Runs remembered beyond the overlap, in case the clock is set back.
const SPARE_KEYS: usize = 5000;
const DAY: i64 = 86_400;

/// How far finished jobs have been counted.
#[derive(Debug, Serialize, Deserialize)]
pub struct Progress {
    /// Every run that ended before this has been counted, and no other can arrive.
    complete_until: UnixTime,
    /// The end of the last window that was listed.
    listed_until: UnixTime,
    /// The latest end of any run that was listed.
    newest_end: UnixTime,
    /// Runs that ended before this are not remembered, and so must not be listed again.
    forgotten_until: UnixTime,
    /// When each counted run ended.
    #[serde(serialize_with = "as_rows", deserialize_with = "from_rows")]
    counted: BTreeMap<RunKey, UnixTime>,
}

fn as_rows<S: Serializer>(
    counted: &BTreeMap<RunKey, UnixTime>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(counted.iter().map(|(key, end)| (key.id, key.submit, end)))
}

fn from_rows<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<RunKey, UnixTime>, D::Error> {
    let rows = Vec::<(u32, UnixTime, UnixTime)>::deserialize(deserializer)?;
    Ok(rows
        .into_iter()
        .map(|(id, submit, end)| (RunKey { id, submit }, end))
        .collect())
}

/// What one poll is to list.
#[derive(Debug)]
pub struct Plan {
    /// The ends of the runs.
    pub range: Range<UnixTime>,
    /// A stretch of that range in which nothing had ended when it was last listed.
    pub sparse: Range<UnixTime>,
    /// Everything that ended before this was in slurmdbd before the poll began.
    pub delivered_until: UnixTime,
}

impl Progress {
    /// Nothing is counted yet, and nothing that ended before `from` ever will be.
    pub fn starting_at(from: UnixTime) -> Self {
        Self {
            complete_until: from,
            listed_until: from,
            newest_end: from,
            forgotten_until: from,
            counted: BTreeMap::default(),
        }
    }

    /// Plans to list up to `horizon`, given when the controller last had nothing left to send.
    pub fn plan(
        &mut self,
        horizon: UnixTime,
        queue_empty_at: Option<UnixTime>,
        interval: i64,
    ) -> Plan {
        if horizon < self.listed_until {
            // The clock was set back, at most one interval ago.
            let stepped_at = horizon - interval;
            self.complete_until = self.complete_until.min(stepped_at);
            self.newest_end = self.newest_end.min(stepped_at);
            self.listed_until = horizon;
            // Waiting for the clock to catch up counts nothing twice, but must not take for ever.
            if self.forgotten_until > horizon + DAY {
                self.forgotten_until = horizon;
            }
        }
        Plan {
            range: (self.complete_until - OVERLAP).max(self.forgotten_until)..horizon,
            sparse: self.newest_end + 1..self.listed_until,
            // A run that was listed shows that every earlier one had been sent.
            delivered_until: self.newest_end.max(queue_empty_at.unwrap_or(UnixTime::MIN)),
        }
    }

    /// Notes that a run was listed, and says whether it has yet to be counted.
    pub fn is_new(&mut self, key: RunKey, end: UnixTime) -> bool {
        if let Some(known_end) = self.counted.get_mut(&key) {
            // Requeueing a finished job can give its row a later end.
            *known_end = end.max(*known_end);
            return false;
        }
        // Only a new run tells how far delivery has come: a known one may predate a step of the clock.
        self.newest_end = self.newest_end.max(end);
        true
    }

    /// Notes that a run is counted, and says whether that is the first time.
    pub fn count(&mut self, key: RunKey, end: UnixTime) -> bool {
        self.counted.insert(key, end).is_none()
    }

    /// Notes that the plan was listed up to `time`, and all that it held before `counted_until` counted.
    pub fn advance(&mut self, plan: &Plan, time: UnixTime, counted_until: UnixTime) {
        self.listed_until = time;
        let complete_until = self.complete_until.max(plan.delivered_until.min(time));
        self.complete_until = complete_until.min(counted_until);
    }

    /// Forgets the runs that will not be listed again.
    pub fn prune(&mut self) {
        let needed_from = self.complete_until - OVERLAP;
        let mut spare: Vec<_> = self
            .counted
            .values()
            .copied()
            .filter(|&end| end < needed_from)
            .collect();
        if spare.len() > SPARE_KEYS {
            let (_, &mut last_forgotten, _) =
                spare.select_nth_unstable_by(SPARE_KEYS, |a, b| b.cmp(a));
            self.counted.retain(|_, &mut end| end > last_forgotten);
            self.forgotten_until = self.forgotten_until.max(last_forgotten + 1);
        }
    }

    /// The time before which every job is counted, as far as can be told.
    pub fn counted_until(&self, has_backlog: bool) -> UnixTime {
        if has_backlog {
            self.complete_until
        } else {
            self.listed_until
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const INTERVAL: i64 = 300;

    #[derive(Clone, Debug)]
    enum Event {
        /// Jobs end, and their records join the controller's queue.
        End(u32),
        /// So many records reach slurmdbd.
        Deliver(usize),
        /// A poll, with or without sdiag, that a crash may undo.
        Poll {
            has_sdiag: bool,
            is_saved: bool,
        },
        Wait(i64),
        /// The clock is set back just after a poll that found the queue empty.
        StepBack(i64),
    }

    fn event() -> impl Strategy<Value = Event> {
        prop_oneof![
            4 => (1_u32..40).prop_map(Event::End),
            3 => (1_usize..60).prop_map(Event::Deliver),
            4 => any::<(bool, bool)>().prop_map(|(has_sdiag, is_saved)| Event::Poll { has_sdiag, is_saved }),
            3 => prop_oneof![1_i64..4000, 1_i64..30 * DAY].prop_map(Event::Wait),
            1 => (INTERVAL..3 * DAY).prop_map(Event::StepBack),
        ]
    }

    #[derive(Default)]
    struct World {
        now: UnixTime,
        ended: Vec<(RunKey, UnixTime)>,
        delivered: usize,
        saved: String,
        counted: Vec<u32>,
    }

    impl World {
        fn new() -> Self {
            let now = 1000 * DAY;
            let saved = serde_json::to_string(&Progress::starting_at(0)).unwrap();
            Self {
                now,
                saved,
                ..Self::default()
            }
        }

        fn end(&mut self, jobs: u32) {
            for _ in 0..jobs {
                self.ended.push((
                    RunKey {
                        id: self.ended.len() as u32,
                        submit: 1,
                    },
                    self.now,
                ));
            }
        }

        fn poll(&mut self, has_sdiag: bool, is_saved: bool) -> Progress {
            let mut progress: Progress = serde_json::from_str(&self.saved).unwrap();
            let empty_at = (has_sdiag && self.delivered == self.ended.len()).then_some(self.now);
            let plan = progress.plan(self.now + 1, empty_at, INTERVAL);
            let listed = self.ended[..self.delivered]
                .iter()
                .filter(|(_, end)| plan.range.contains(end));
            let new =
                listed.filter(|&&(key, end)| progress.is_new(key, end) && progress.count(key, end));
            let new: Vec<_> = new.map(|(key, _)| key.id).collect();
            progress.advance(&plan, plan.range.end, UnixTime::MAX);
            progress.prune();
            if is_saved {
                self.saved = serde_json::to_string(&progress).unwrap();
                self.counted.extend(new);
            }
            progress
        }

        fn settle(&mut self) {
            self.delivered = self.ended.len();
            self.poll(true, true);
        }
    }

    #[test]
    fn the_state_stays_small_and_forgotten_runs_are_not_counted_again() {
        let mut world = World::new();
        for _ in 0..40 {
            world.end(500);
            world.now += INTERVAL;
            world.settle();
        }
        assert!(world.poll(true, true).counted.len() <= SPARE_KEYS + 2000);
        world.now -= 30 * INTERVAL;
        world.settle();
        world.now += 40 * INTERVAL;
        world.settle();
        assert_eq!(world.counted.len(), 20_000);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_run_is_counted_once(events in prop::collection::vec(event(), 0..60)) {
            let mut world = World::new();
            for event in events {
                match event {
                    Event::End(jobs) => world.end(jobs),
                    Event::Deliver(records) => world.delivered = world.ended.len().min(world.delivered + records),
                    Event::Poll { has_sdiag, is_saved } => drop(world.poll(has_sdiag, is_saved)),
                    Event::Wait(seconds) => world.now += seconds,
                    Event::StepBack(seconds) => {
                        world.settle();
                        world.now -= seconds + 1;
                        world.end(1);
                        world.now += INTERVAL;
                        world.settle();
                    }
                }
            }
            world.settle();
            world.counted.sort_unstable();
            prop_assert_eq!(world.counted, (0..world.ended.len() as u32).collect::<Vec<_>>());
        }
    }
}
