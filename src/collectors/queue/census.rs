//! Counts jobs as they stream past, in memory that follows the number of groups and not of jobs.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::analysis::ready_age::{Ages, Blocks};
use crate::analysis::waiting::{self, Class, Verdict};
use crate::collectors::symbols::{Symbol, Symbols};
use crate::slurm::partitions::Partitions;
use crate::slurm::squeue::{ActiveState, Job, Phase, Request};
use crate::slurm::value::Resources;
use crate::slurm::{UnixTime, reason};

/// How many reason codes from a later Slurm pass through as label values.
const MAX_NEW_REASONS: usize = 32;

/// A job's id in the upper half, and a task's index or all ones in the lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JobKey(u64);

impl JobKey {
    pub fn new(job: u32, task: Option<u32>) -> Self {
        Self(u64::from(job) << 32 | u64::from(task.unwrap_or(u32::MAX)))
    }

    fn whole_job(self) -> Self {
        Self(self.0 | u64::from(u32::MAX))
    }
}

/// Some jobs, and what they ask for or hold between them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub jobs: u64,
    pub resources: Resources,
}

impl Load {
    fn add_jobs(&mut self, jobs: u64, each: Resources) {
        self.jobs += jobs;
        self.resources.add(each, jobs as f64);
    }

    pub fn add(&mut self, other: Self) {
        self.jobs += other.jobs;
        self.resources.add(other.resources, 1.0);
    }
}

/// A reason code with its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Why {
    pub reason: Symbol,
    pub verdict: Verdict,
}

/// Pending jobs that are alike.
#[derive(Clone, Copy)]
pub struct Waiting {
    pub key: JobKey,
    pub user: Symbol,
    pub partitions: Symbol,
    pub why: Why,
    pub jobs: u64,
    account: Symbol,
    qos: Symbol,
    eligible_at: Option<UnixTime>,
    resources: Resources,
}

/// The result. A symbol for partitions or QOS may stand for a list.
#[derive(Default)]
pub struct Counts {
    pub now: UnixTime,
    pub symbols: Symbols,
    pub table_entries: u64,
    pub pending: HashMap<(Symbol, Why), Load>,
    pub pending_by_user: HashMap<([Symbol; 2], Class), u64>,
    pub pending_by_qos: HashMap<(Symbol, Class), u64>,
    pub ready_ages: HashMap<Symbol, Ages>,
    pub active: HashMap<(Symbol, ActiveState), Load>,
    pub active_by_user: HashMap<[Symbol; 2], Load>,
    pub new_starts: HashMap<Symbol, u64>,
}

pub struct Census<'a> {
    /// The controller's time.
    pub now: UnixTime,
    counts: Counts,
    counted_until: Option<UnixTime>,
    blocks_before: &'a Blocks<JobKey>,
    blocks: Blocks<JobKey>,
    new_reasons: HashSet<Symbol>,
    /// Jobs in several partitions, whose reason speaks for only one of them.
    in_doubt: Vec<Waiting>,
}

impl<'a> Census<'a> {
    pub fn new(blocks_before: &'a Blocks<JobKey>, counted_until: Option<UnixTime>) -> Self {
        Self {
            now: 0,
            counts: Counts::default(),
            counted_until,
            blocks_before,
            blocks: Blocks::default(),
            new_reasons: HashSet::default(),
            in_doubt: Vec::new(),
        }
    }

    pub fn symbol(&mut self, name: &str) -> Symbol {
        self.counts.symbols.intern(name)
    }

    /// Counts everything about a row but why it waits.
    pub fn add_row(&mut self, job: &Job) {
        let counts = &mut self.counts;
        let jobs = job.id.count();
        counts.table_entries += jobs;
        let is_new = |start| {
            self.counted_until
                .is_some_and(|from| (from..self.now).contains(&start))
        };
        if job.started_at.is_some_and(is_new) {
            *counts
                .new_starts
                .entry(counts.symbols.intern(job.partitions))
                .or_default() += 1;
        }
        if let Phase::Active(state) = job.phase {
            let [partition, user, account] = [job.partitions, &job.user, &job.request.account]
                .map(|name| counts.symbols.intern(name));
            let each = job.request.resources;
            counts
                .active
                .entry((partition, state))
                .or_default()
                .add_jobs(jobs, each);
            counts
                .active_by_user
                .entry([user, account])
                .or_default()
                .add_jobs(jobs, each);
        }
    }

    /// Judges one pending job, without counting it yet.
    pub fn judge(
        &mut self,
        key: JobKey,
        user: Symbol,
        partitions: Symbol,
        request: &Request,
    ) -> Waiting {
        let code = reason::code(&request.reason);
        let verdict = waiting::judge(code, request.priority, request.eligible_at, self.now);
        Waiting {
            key,
            user,
            partitions,
            why: Why {
                reason: self.capped_reason(code),
                verdict,
            },
            jobs: 1,
            account: self.symbol(&request.account),
            qos: self.symbol(&request.qos),
            eligible_at: request.eligible_at,
            resources: request.resources,
        }
    }

    fn capped_reason(&mut self, code: &str) -> Symbol {
        let symbol = self.symbol(code);
        if waiting::is_known(code) || self.new_reasons.contains(&symbol) {
            symbol
        } else if self.new_reasons.len() < MAX_NEW_REASONS {
            self.new_reasons.insert(symbol);
            symbol
        } else {
            self.symbol(reason::OTHER)
        }
    }

    pub fn add_waiting(&mut self, waiting: Waiting) {
        if self.counts.symbols[waiting.partitions].contains(',') && waiting.why.verdict.is_eligible
        {
            self.in_doubt.push(waiting);
        } else {
            self.count_waiting(waiting);
        }
    }

    fn count_waiting(&mut self, waiting: Waiting) {
        let Waiting {
            key,
            jobs,
            why,
            partitions,
            ..
        } = waiting;
        let (counts, class) = (&mut self.counts, why.verdict.class);
        counts
            .pending
            .entry((partitions, why))
            .or_default()
            .add_jobs(jobs, waiting.resources);
        *counts
            .pending_by_user
            .entry(([waiting.user, waiting.account], class))
            .or_default() += jobs;
        *counts
            .pending_by_qos
            .entry((waiting.qos, class))
            .or_default() += jobs;

        let Some(eligible_at) = waiting.eligible_at.filter(|&time| time <= self.now) else {
            return;
        };
        if class != Class::Ready {
            return self.blocks.block(key);
        }
        // A task that has just left its array has the array's past.
        let remembered = [key, key.whole_job()]
            .iter()
            .find_map(|key| self.blocks_before.free_since(key, self.now));
        let since = remembered.map_or(eligible_at, |since| since.max(eligible_at));
        if since != eligible_at || key != key.whole_job() {
            self.blocks.free(key, since);
        }
        counts
            .ready_ages
            .entry(partitions)
            .or_default()
            .add(since, self.now, jobs);
    }

    /// Counts the tasks of an array that its throttle has no place for.
    pub fn add_beyond_throttle(&mut self, mut waiting: Waiting, has_sibling_within: bool) {
        waiting.why.verdict = waiting.why.verdict.beyond_throttle();
        if waiting.why.verdict.class == Class::Throttled {
            waiting.why.reason = self.symbol("JobArrayTaskLimit");
        }
        // Tasks that share a record share its past, and that follows those that have a place.
        waiting.eligible_at.take_if(|_| has_sibling_within);
        self.count_waiting(waiting);
    }

    pub fn finish(mut self, partitions: &Partitions) -> (Counts, Blocks<JobKey>) {
        let [none, down, inactive] =
            ["None", "PartitionDown", "PartitionInactive"].map(|code| self.symbol(code));
        let mut is_any_up = HashMap::<Symbol, Option<bool>>::default();
        for mut waiting in std::mem::take(&mut self.in_doubt) {
            let is_any_up = *is_any_up.entry(waiting.partitions).or_insert_with(|| {
                let names = self.counts.symbols[waiting.partitions].split(',');
                names
                    .map(|name| Some(partitions.get(name)?.starts_jobs()))
                    .max()
                    .flatten()
            });
            let Why { reason, verdict } = &mut waiting.why;
            match is_any_up {
                Some(true) if [down, inactive].contains(reason) => {
                    (*reason, verdict.class) = (none, Class::Ready)
                }
                Some(false) if verdict.class == Class::Ready => {
                    (*reason, verdict.class) = (down, Class::Unavailable)
                }
                _ => {}
            }
            self.count_waiting(waiting);
        }
        self.counts.now = self.now;
        (self.counts, self.blocks)
    }
}
