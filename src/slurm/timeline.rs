//! When each run of a job waited and ran, as accounting and the controller have it.

pub mod accounted;
mod cancelled_arrays;
pub mod queued;

use super::UnixTime;
use super::aliases::Aliases;
use super::sacct::RunKey;
use super::value::Resources;

/// One run of a job, or of the tasks of an array that share a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    /// What tells it apart, and when it began to wait.
    pub key: RunKey,
    /// How many jobs it stands for.
    pub jobs: u64,
    /// How many of those its array's throttle keeps from being eligible.
    pub throttled: u64,
    /// One partition, or several with commas between them.
    pub partitions: String,
    /// When it last became eligible, or will.
    pub eligible: Option<UnixTime>,
    /// When it was given resources.
    pub start: Option<UnixTime>,
    /// When it ended.
    pub end: Option<UnixTime>,
    /// Whether it ended only to go on at another size.
    pub is_resized: bool,
    /// What each job asked for.
    pub requested: Resources,
    /// What each job was given.
    pub allocated: Resources,
}

/// These calls ask for no column that names anyone.
fn scrub(row: &str, _: &mut Aliases) -> String {
    row.to_owned()
}

#[cfg(test)]
impl Timeline {
    /// A job in partition `cpu` that asked for 2 CPUs and was given 4, for tests.
    pub fn example(
        id: u32,
        submit: UnixTime,
        [eligible, start, end]: [Option<UnixTime>; 3],
    ) -> Self {
        Self {
            key: RunKey { id, submit },
            jobs: 1,
            throttled: 0,
            partitions: "cpu".into(),
            eligible,
            start,
            end,
            is_resized: false,
            requested: Resources::parse("cpu=2").unwrap(),
            allocated: Resources::parse("cpu=4").unwrap(),
        }
    }
}
