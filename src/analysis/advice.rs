//! What to ask for next time. `docs/report.md` states each rule.
//!
//! Too large a request wastes a little, and too small a one kills the job. So advice to ask for less
//! needs several completed jobs that are alike, and covers the worst that any of them did.

use std::collections::btree_map::{BTreeMap, Entry};

use super::efficiency::{Efficiency, SHORT_JOB_SECONDS, Share};
use crate::slurm::sacct::{Run, RunState, Usage};

/// Bounds memory. What comes after this many gets no advice.
const MAX_KINDS: usize = 10_000;
/// Fewer completed jobs than this are no evidence.
pub const MIN_JOBS: u64 = 5;
const MIN_SHORT_JOBS: u64 = 50;
/// The part of the completed jobs that must have a figure that can be trusted.
const MIN_MEASURED: f64 = 0.8;
const MEMORY_HEADROOM: f64 = 1.25;
const TIME_HEADROOM: f64 = 1.5;
const LEAST_MEMORY_MIB: f64 = 200.0;
const LEAST_MINUTES: f64 = 10.0;
/// Advice must bring a request down to this part of it, or it is not worth the risk.
const WORTHWHILE: f64 = 0.67;
/// Slurm rounds a request up to whole cores, so a job with this many CPUs may have asked for one.
const THREADS_OF_A_CORE: u64 = 2;
const MIB: f64 = 1048576.0;

/// What each of some jobs was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    /// Nodes.
    pub nodes: u32,
    /// CPUs on all of them.
    pub cpus: u64,
    /// GPUs on all of them.
    pub gpus: u64,
    /// Memory on all of them.
    pub memory_bytes: u64,
    /// The time limit in seconds.
    pub time_limit: Option<u64>,
}

impl Request {
    fn of(run: &Run) -> Self {
        Self {
            nodes: run.nodes.max(1),
            cpus: run.allocated.cpus as u64,
            gpus: run.allocated.gpus as u64,
            memory_bytes: run.allocated.memory_bytes as u64,
            time_limit: run.time_limit,
        }
    }

    /// What `--mem` stands for.
    pub fn bytes_per_node(&self) -> f64 {
        self.memory_bytes as f64 / f64::from(self.nodes)
    }
}

/// One thing to change, with its evidence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant's line covers its fields")]
pub enum Tip {
    /// No job kept more than `busiest` CPUs busy on average, so `cpus` will do.
    FewerCpus { busiest: f64, cpus: u64 },
    /// No job needed more than `peak_bytes` in all, so `mib` on each node will do.
    LessMemory { peak_bytes: f64, mib: u64 },
    /// No job ran for more than `longest` seconds, so `minutes` will do.
    LessTime { longest: u32, minutes: u64 },
    /// Some `jobs` ran out of memory.
    MoreMemory { jobs: u64 },
    /// Some `jobs` reached their time limit.
    MoreTime { jobs: u64 },
    /// Each job was too short to be worth scheduling.
    Combine { longest: u32 },
}

/// Advice for one user's jobs that have the same name but for its numbers, and the same request.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    /// Their owner.
    pub user: String,
    /// Their name, with `#` for each number if the names differ.
    pub name: String,
    /// Their account.
    pub account: String,
    /// Their partition.
    pub partition: String,
    /// What each was given.
    pub request: Request,
    /// How many have ended.
    pub jobs: u64,
    /// What to change.
    pub tips: Vec<Tip>,
    /// Their use of CPU time.
    pub cpu: Share,
    /// Their use of memory.
    pub memory: Share,
}

/// Gathers evidence, run by run.
#[derive(Default)]
pub struct Adviser {
    /// By user, and by name without its numbers.
    families: BTreeMap<(String, String), Family>,
    kinds: usize,
}

#[derive(Default)]
struct Family {
    /// Whether any job, whatever its request, ran out of memory or time.
    has_run_out: bool,
    /// By account, partition and request.
    kinds: BTreeMap<(String, String, Request), Box<Kind>>,
}

/// Jobs that are alike.
struct Kind {
    name: String,
    seen: Evidence,
}

#[derive(Default)]
struct Evidence {
    shown_completed: u64,
    started: u64,
    ended: u64,
    completed: u64,
    /// This and the next count only runs that are shown.
    out_of_memory: u64,
    timed_out: u64,
    with_cpu: u64,
    with_memory: u64,
    longest_completed: u32,
    longest: u32,
    busiest: f64,
    most_cpu_seconds: f64,
    peak_bytes: f64,
    cpu: Share,
    memory: Share,
}

impl Adviser {
    /// Takes in a run. One that a filter hides is evidence too, but gets no advice for its own sake.
    pub fn add(&mut self, run: &Run, usage: &Usage, is_shown: bool) {
        let key = (run.user.clone(), without_numbers(&run.name));
        let has_room = self.kinds < MAX_KINDS;
        if !run.has_run() || !(has_room || self.families.contains_key(&key)) {
            return;
        }
        let family = self.families.entry(key).or_default();
        family.has_run_out |= has_run_out(run, usage);
        let alike = (run.account.clone(), run.partition.clone(), Request::of(run));
        let kind = match family.kinds.entry(alike) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(_) if !has_room => return,
            Entry::Vacant(place) => {
                self.kinds += 1;
                place.insert(Box::new(Kind {
                    name: run.name.clone(),
                    seen: Evidence::default(),
                }))
            }
        };
        if kind.name != run.name {
            kind.name = without_numbers(&run.name);
        }
        kind.seen.add(run, usage, is_shown);
    }

    /// The advice that the evidence supports.
    pub fn advice(self) -> Vec<Advice> {
        let mut all = Vec::new();
        for ((user, _), family) in self.families {
            for ((account, partition, request), kind) in family.kinds {
                let tips = if family.has_run_out {
                    kind.seen.ask_for_more()
                } else {
                    kind.seen.ask_for_less(&request)
                };
                all.extend((!tips.is_empty()).then(|| Advice {
                    user: user.clone(),
                    name: kind.name,
                    account,
                    partition,
                    request,
                    jobs: kind.seen.ended,
                    tips,
                    cpu: kind.seen.cpu,
                    memory: kind.seen.memory,
                }));
            }
        }
        all
    }
}

/// Whether a run ran out of memory or time.
pub fn has_run_out(run: &Run, usage: &Usage) -> bool {
    is_out_of_memory(run, usage) || run.state == RunState::Timeout
}

fn is_out_of_memory(run: &Run, usage: &Usage) -> bool {
    run.state == RunState::OutOfMemory || usage.memory_need.ran_out
}

impl Evidence {
    fn add(&mut self, run: &Run, usage: &Usage, is_shown: bool) {
        let efficiency = Efficiency::of(run, usage);
        self.started += 1;
        self.ended += u64::from(run.state.has_ended());
        self.out_of_memory += u64::from(is_shown && is_out_of_memory(run, usage));
        self.timed_out += u64::from(is_shown && run.state == RunState::Timeout);
        self.cpu.add(efficiency.cpu);
        self.memory.add(efficiency.memory);
        // Even a figure that is not trusted as a measure has to be covered.
        let cpu_seconds = usage.cpu_seconds.unwrap_or(0.0);
        self.most_cpu_seconds = self.most_cpu_seconds.max(cpu_seconds);
        self.busiest = (self.busiest).max(cpu_seconds / f64::from(run.elapsed.max(1)));
        self.peak_bytes = self.peak_bytes.max(usage.memory_need.bytes());
        self.longest = self.longest.max(run.elapsed);
        // The rest of a resized job is only a part of it.
        if run.state == RunState::Completed && !usage.follows_resize {
            let is_sampled = !usage.memory_need.has_unsampled_work;
            self.completed += 1;
            self.shown_completed += u64::from(is_shown);
            self.longest_completed = self.longest_completed.max(run.elapsed);
            self.with_cpu += u64::from(efficiency.cpu.is_some());
            self.with_memory += u64::from(efficiency.memory.is_some() && is_sampled);
        }
    }

    fn ask_for_more(&self) -> Vec<Tip> {
        let memory = (self.out_of_memory > 0).then_some(Tip::MoreMemory {
            jobs: self.out_of_memory,
        });
        let time = (self.timed_out > 0).then_some(Tip::MoreTime {
            jobs: self.timed_out,
        });
        memory.into_iter().chain(time).collect()
    }

    fn ask_for_less(&self, request: &Request) -> Vec<Tip> {
        // Where most jobs failed or still run, or one has outlasted them, those that completed are the easy ones.
        if self.shown_completed < MIN_JOBS
            || self.completed * 2 < self.started
            || self.longest > self.longest_completed
        {
            return Vec::new();
        }
        if self.longest < SHORT_JOB_SECONDS && self.completed >= MIN_SHORT_JOBS {
            let combine = Tip::Combine {
                longest: self.longest,
            };
            // Jobs that are combined need more time, not less.
            return [combine]
                .into_iter()
                .chain(self.less_memory(request))
                .collect();
        }
        let cpus = self.fewer_cpus(request);
        let fewer_cpus = cpus.map(|cpus| Tip::FewerCpus {
            busiest: self.busiest,
            cpus,
        });
        let tips = [
            fewer_cpus,
            self.less_memory(request),
            self.less_time(request, cpus),
        ];
        tips.into_iter().flatten().collect()
    }

    fn is_enough(&self, measured: u64) -> bool {
        measured >= MIN_JOBS && measured as f64 >= MIN_MEASURED * self.completed as f64
    }

    /// The longest that a job could take on fewer CPUs: all its work may have been in one burst.
    fn slowest_on(&self, fewer_cpus: Option<u64>) -> f64 {
        f64::from(self.longest) + fewer_cpus.map_or(0.0, |cpus| self.most_cpu_seconds / cpus as f64)
    }

    /// A job on several nodes is laid out by hand, and the CPUs of a GPU job are there to feed it.
    fn fewer_cpus(&self, request: &Request) -> Option<u64> {
        // A job with one thread reads a little over one CPU.
        let cpus = (self.busiest - 0.05).ceil().max(1.0) as u64;
        let would_finish = |limit| self.slowest_on(Some(cpus)) <= limit as f64;
        (self.is_enough(self.with_cpu)
            && (request.nodes, request.gpus) == (1, 0)
            && request.cpus > THREADS_OF_A_CORE
            && cpus * 2 <= request.cpus
            && request.time_limit.is_some_and(would_finish))
        .then_some(cpus)
    }

    /// Accounting does not say how the peak was spread over nodes, so each must hold all of it.
    fn less_memory(&self, request: &Request) -> Option<Tip> {
        let needed = (self.peak_bytes * MEMORY_HEADROOM / MIB).max(LEAST_MEMORY_MIB);
        let mib = round_up(needed, if needed <= 4000.0 { 100 } else { 1024 });
        let is_worthwhile = mib as f64 * MIB <= WORTHWHILE * request.bytes_per_node();
        (self.is_enough(self.with_memory) && is_worthwhile).then_some(Tip::LessMemory {
            peak_bytes: self.peak_bytes,
            mib,
        })
    }

    fn less_time(&self, request: &Request, fewer_cpus: Option<u64>) -> Option<Tip> {
        let needed = (self.slowest_on(fewer_cpus) * TIME_HEADROOM / 60.0).max(LEAST_MINUTES);
        let minutes = round_up(needed, if needed <= 120.0 { 5 } else { 60 });
        (minutes as f64 * 60.0 <= WORTHWHILE * request.time_limit? as f64).then_some(
            Tip::LessTime {
                longest: self.longest,
                minutes,
            },
        )
    }
}

fn round_up(value: f64, step: u64) -> u64 {
    ((value / step as f64).ceil() as u64).saturating_mul(step)
}

/// `sim-12` and `sim-345` are both `sim-#`.
fn without_numbers(name: &str) -> String {
    let mut characters: Vec<_> = (name.chars())
        .map(|c| if c.is_ascii_digit() { '#' } else { c })
        .collect();
    characters.dedup_by(|one, other| (*one, *other) == ('#', '#'));
    characters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn advice(runs: impl IntoIterator<Item = Run>) -> Vec<Advice> {
        let mut adviser = Adviser::default();
        for run in runs {
            adviser.add(&run, &Usage::default(), true);
        }
        adviser.advice()
    }

    fn named(name: String) -> Run {
        Run {
            name,
            ..Run::example()
        }
    }

    #[test]
    fn names_that_differ_only_in_numbers_are_alike() {
        let found = advice((8..13).map(|n| named(format!("sim-{n}"))));
        let less_time = Tip::LessTime {
            longest: 600,
            minutes: 15,
        };
        assert_eq!(
            (&*found[0].name, &*found[0].tips),
            ("sim-#", &[less_time][..])
        );
        assert_eq!(advice(('a'..'f').map(|n| named(format!("sim-{n}")))), []);
    }

    #[test]
    fn jobs_beyond_the_bound_still_withdraw_advice() {
        let letters = |n: usize| n.to_string().bytes().map(|b| char::from(b + 49)).collect();
        let runs = || {
            let others = (0..MAX_KINDS).map(|n| named(letters(n)));
            let late = vec![named("late".into()); 5];
            vec![Run::example(); 5]
                .into_iter()
                .chain(others)
                .chain(late)
        };
        let timed_out = Run {
            state: RunState::Timeout,
            time_limit: Some(600),
            ..Run::example()
        };
        assert_eq!(advice(runs()).len(), 1);
        assert_eq!(advice(runs().chain([timed_out])), []);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn advice_covers_the_worst_job_and_is_less_than_the_request(
            peak_mib in 1_u32..200_000, longest in 1_u32..500_000, nodes in 1_u32..4, busiest in 0.0..16.0
        ) {
            let seen = Evidence {
                started: 5,
                completed: 5,
                shown_completed: 5,
                with_cpu: 5,
                with_memory: 5,
                longest,
                longest_completed: longest,
                busiest,
                most_cpu_seconds: busiest * f64::from(longest),
                peak_bytes: f64::from(peak_mib) * MIB,
                ..Evidence::default()
            };
            let request = Request { nodes, cpus: 16, gpus: 0, memory_bytes: 200_000 << 20, time_limit: Some(600_000) };
            let tips = seen.ask_for_less(&request);
            prop_assert!(!tips.is_empty() || longest > 250_000);
            for tip in tips {
                prop_assert!(match tip {
                    Tip::LessMemory { mib, .. } => mib * 4 >= u64::from(peak_mib) * 5 && mib * u64::from(nodes) < 200_000,
                    Tip::LessTime { minutes, .. } => (u64::from(longest) * 3 / 2..600_000).contains(&(minutes * 60)),
                    Tip::FewerCpus { cpus, .. } => cpus as f64 >= busiest - 0.05 && cpus <= 8 && nodes == 1,
                    _ => false,
                }, "{:?}", tip);
            }
        }
    }
}
