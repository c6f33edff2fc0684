//! The nodes, from `scontrol show node`. `sinfo --Node` takes time with the square of their number.

mod gres;
mod record;
mod status;

use anyhow::{Result, bail};
use foldhash::HashSet;

pub use gres::{Gres, GresKind};
pub use status::{Flag, Status};

use super::listing::{self, Heading};
use super::{Call, Slurm, Target, UnixTime};
use record::Record;

/// One node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// Its name.
    pub name: String,
    /// Its base state and flags.
    pub status: Status,
    /// Its partitions, with commas between them.
    pub partitions: String,
    /// Its CPUs.
    pub cpus: Stock,
    /// Its memory in MiB.
    pub memory_mib: Stock,
    /// Its GPUs, and the shares of them.
    pub gres: Vec<Gres>,
    /// What it has handed to jobs of those.
    pub gres_used: Vec<Gres>,
    /// Why it was taken out of service, on one line and without who did it.
    pub reason: String,
    /// When the reason was set.
    pub reason_time: Option<UnixTime>,
}

/// How much a node has of one resource.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stock {
    /// All of it.
    pub total: u64,
    /// The part that is set aside, and so not for jobs.
    pub withheld: u64,
    /// The part that jobs hold.
    pub allocated: u64,
}

/// Reads every node, those of hidden partitions and those yet to be installed too.
pub fn read(slurm: &Slurm) -> Result<Vec<Node>> {
    // On one line, a reason could not be told from the fields that follow it.
    let args = [
        "--local",
        "--all",
        "--future",
        "--details",
        "--verbose",
        "show",
        "node",
    ];
    let call = Call::new(
        "nodes",
        Target::Controller,
        "scontrol",
        &args,
        |text, aliases| Record::of(text).scrubbed(aliases),
    )
    .large()
    .with_marked_times();
    let mut answer = slurm.ask(&call)?;
    let heading = Heading::read(&mut answer)?;
    let (mut certain, mut doubtful) = (Vec::new(), Vec::new());
    let mut may_be_comment = false;
    answer.each_record(listing::paragraphs("NodeName="), |text| {
        if text.starts_with("No nodes") {
            return Ok(());
        }
        let record = Record::of(text);
        let parsed = record.parse(&heading);
        let is_certain = !may_be_comment
            || match parsed {
                Ok(_) => record.has_time(&heading),
                Err(_) => record.is_vouched_for(&heading),
            };
        if is_certain {
            may_be_comment = record.has_free_text;
            certain.push(parsed?);
        } else {
            doubtful.extend(parsed);
        }
        Ok(())
    })?;
    settle(certain, doubtful, heading.records)
}

/// Adds the records that follow a comment and have no time to prove them real, as with a node that
/// has never started. They count unless their name is taken or Slurm has no room for them.
fn settle(mut nodes: Vec<Node>, mut doubtful: Vec<Node>, most: usize) -> Result<Vec<Node>> {
    if doubtful.is_empty() || nodes.len() >= most {
        return Ok(nodes);
    }
    let mut names: HashSet<_> = nodes.iter().map(|node| node.name.clone()).collect();
    doubtful.retain(|node| names.insert(node.name.clone()));
    nodes.append(&mut doubtful);
    if nodes.len() > most {
        bail!(
            "scontrol printed {} records for {most} nodes: a node's Comment or Extra holds one \
             that cannot be told from the real ones",
            nodes.len()
        );
    }
    Ok(nodes)
}
