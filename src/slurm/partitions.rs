//! The partitions and their states, from `scontrol show partition`.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{BadRow, Call, Slurm, Target};

/// Each partition's state, by name.
pub type Partitions = BTreeMap<String, PartitionState>;

/// Whether a partition takes jobs, and whether it starts them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PartitionState {
    /// It takes and starts jobs.
    Up,
    /// It takes jobs and starts none.
    Down,
    /// It takes no jobs and starts those that it has.
    Drain,
    /// It does neither.
    Inactive,
}

impl PartitionState {
    const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Drain, Self::Inactive];

    /// Slurm's name for it, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::Down => "down",
            Self::Drain => "drain",
            Self::Inactive => "inactive",
        }
    }

    /// Whether a queued job can start.
    pub fn starts_jobs(self) -> bool {
        matches!(self, Self::Up | Self::Drain)
    }
}

/// Reads every partition, hidden ones too.
pub fn read(slurm: &Slurm) -> Result<Partitions> {
    let args = ["--local", "--all", "--oneliner", "show", "partition"];
    let call = Call::new(
        "partitions",
        Target::Controller,
        "scontrol",
        &args,
        |line, _| {
            let kept =
                |word: &&str| word.starts_with("PartitionName=") || word.starts_with("State=");
            line.split(' ').filter(kept).collect::<Vec<_>>().join(" ")
        },
    );
    let mut partitions = Partitions::new();
    slurm.ask(&call)?.each_line(|line| {
        if !line.starts_with("No partitions") {
            let (name, state) = parse(line).ok_or_else(|| BadRow::not_a("partition", line))?;
            partitions.insert(name.to_owned(), state);
        }
        Ok(())
    })?;
    Ok(partitions)
}

fn parse(line: &str) -> Option<(&str, PartitionState)> {
    let mut words = line.split(' ');
    let name = words.next()?.strip_prefix("PartitionName=")?;
    let state = words.find_map(|word| word.strip_prefix("State="))?;
    let is_named = |known: &PartitionState| known.name().eq_ignore_ascii_case(state);
    Some((name, PartitionState::ALL.into_iter().find(is_named)?))
}
