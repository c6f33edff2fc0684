//! `--group-by`.

use std::cmp::Ordering;

use foldhash::{HashMap, HashSet};

use super::ids::Id;
use super::tally::Tally;
use crate::analysis::advice::{Advice, Tip};
use crate::analysis::efficiency::{Efficiency, Share};
use crate::slurm::sacct::Run;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum GroupBy {
    #[value(alias = "users")]
    User,
    #[value(alias = "accounts")]
    Account,
    #[value(alias = "partitions")]
    Partition,
    #[value(aliases = ["names", "jobname"])]
    Name,
    #[value(alias = "arrays")]
    Array,
}

impl GroupBy {
    /// The titles of a group's [`Group::labels`]. Two users' jobs of one name are unrelated.
    pub fn titles(self) -> &'static [&'static str] {
        match self {
            Self::User => &["user"],
            Self::Account => &["account"],
            Self::Partition => &["partition"],
            Self::Name => &["name", "user"],
            Self::Array => &["array", "user", "name"],
        }
    }

    fn labels(self, run: &Run) -> Vec<String> {
        let (user, name) = (|| run.user.clone(), || run.name.clone());
        match self {
            Self::User => vec![user()],
            Self::Account => vec![run.account.clone()],
            Self::Partition => vec![run.partition.clone()],
            Self::Name => vec![name(), user()],
            Self::Array => vec![Id::of(run).job.to_string(), user(), name()],
        }
    }
}

/// What is ranked: the CPU time, or the memory over time, that was given and not used.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Waste {
    Cpu,
    #[value(alias = "mem")]
    Memory,
}

impl Waste {
    /// Compares two pairs of CPU and memory shares. The other resource settles a tie.
    pub fn most_first(self, one: (Share, Share), other: (Share, Share)) -> Ordering {
        let cpu = other.0.unused().total_cmp(&one.0.unused());
        let memory = other.1.unused().total_cmp(&one.1.unused());
        match self {
            Self::Cpu => cpu.then(memory),
            Self::Memory => memory.then(cpu),
        }
    }
}

pub struct Group {
    pub labels: Vec<String>,
    pub tally: Box<Tally>,
}

pub struct Groups {
    by: GroupBy,
    tallies: HashMap<Vec<String>, Box<Tally>>,
    /// The first label of each group in which a job, shown or not, ran out of memory or time.
    run_out: HashSet<String>,
}

impl Groups {
    pub fn new(by: GroupBy) -> Self {
        Self {
            by,
            tallies: HashMap::default(),
            run_out: HashSet::default(),
        }
    }

    pub fn add(&mut self, run: &Run, efficiency: &Efficiency) {
        let tally = self.tallies.entry(self.by.labels(run)).or_default();
        tally.add(run, efficiency);
    }

    pub fn note_run_out(&mut self, run: &Run) {
        self.run_out.insert(self.by.labels(run).swap_remove(0));
    }

    /// Takes back advice to ask for less in groups where a job ran out of memory or time,
    /// and says whether there was any.
    pub fn withhold(&self, advice: &mut Vec<Advice>) -> bool {
        let mut has_withheld = false;
        advice.retain_mut(|advice| {
            let label = match self.by {
                GroupBy::User => &advice.user,
                GroupBy::Account => &advice.account,
                GroupBy::Partition => &advice.partition,
                // Advice already heeds every job of the same user and name.
                GroupBy::Name | GroupBy::Array => return true,
            };
            // Fewer CPUs often bring less memory with them, so only advice to ask for more stays.
            let is_more = |tip: &Tip| matches!(tip, Tip::MoreMemory { .. } | Tip::MoreTime { .. });
            let stays = !self.run_out.contains(label) || advice.tips.iter().all(is_more);
            has_withheld |= !stays;
            stays
        });
        has_withheld
    }

    /// The most wasteful first.
    pub fn ranked(self, waste: Waste) -> Vec<Group> {
        let groups = self.tallies.into_iter();
        let mut groups: Vec<_> = groups
            .map(|(labels, tally)| Group { labels, tally })
            .collect();
        let shares = |group: &Group| (group.tally.cpu, group.tally.memory);
        groups.sort_unstable_by(|one, other| {
            (waste.most_first(shares(one), shares(other)))
                .then_with(|| one.labels.cmp(&other.labels))
        });
        groups
    }
}
