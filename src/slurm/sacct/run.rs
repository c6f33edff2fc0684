//! One run of a job, as accounting has it. A job that is requeued has one for each time.

use super::COLUMNS;
use crate::slurm::squeue::JobId;
use crate::slurm::value::{self, Resources, number};
use crate::slurm::{BadRow, UnixTime};

/// What tells runs apart: ids wrap around, and a requeued job keeps its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunKey {
    /// The raw job id.
    pub id: u32,
    /// When it was submitted or requeued.
    pub submit: UnixTime,
}

macro_rules! run_states {
    ($($state:ident $printed:literal $code:literal $label:literal,)*) => {
        /// The state of a run.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum RunState {
            $(#[doc = $printed] $state,)*
        }

        impl RunState {
            /// Every state.
            pub const ALL: &[Self] = &[$(Self::$state),*];

            /// As `sacct` prints it.
            pub fn printed(self) -> &'static str {
                match self { $(Self::$state => $printed),* }
            }

            /// As `sacct --state` takes it.
            pub fn code(self) -> &'static str {
                match self { $(Self::$state => $code),* }
            }

            /// As a label value.
            pub fn label(self) -> &'static str {
                match self { $(Self::$state => $label),* }
            }
        }
    };
}

run_states! {
    Pending "PENDING" "PD" "pending",
    Running "RUNNING" "R" "running",
    Suspended "SUSPENDED" "S" "suspended",
    Revoked "REVOKED" "RV" "revoked",
    Completed "COMPLETED" "CD" "completed",
    Failed "FAILED" "F" "failed",
    Cancelled "CANCELLED" "CA" "cancelled",
    Timeout "TIMEOUT" "TO" "timeout",
    OutOfMemory "OUT_OF_MEMORY" "OOM" "out_of_memory",
    NodeFail "NODE_FAIL" "NF" "node_fail",
    Preempted "PREEMPTED" "PR" "preempted",
    BootFail "BOOT_FAIL" "BF" "boot_fail",
    Deadline "DEADLINE" "DL" "deadline",
    Requeued "REQUEUED" "RQ" "requeued",
    Resized "RESIZING" "RS" "resized",
}

impl RunState {
    /// Parses the column, which may go on as in `CANCELLED by 1001`.
    pub fn parse(text: &str) -> Result<Self, BadRow> {
        let word = text.split(' ').next();
        let found = Self::ALL.iter().find(|state| Some(state.printed()) == word);
        found
            .copied()
            .ok_or_else(|| BadRow::not_a("job state", text))
    }

    /// Whether the run is over. A revoked one ran on another cluster of a federation.
    pub fn has_ended(self) -> bool {
        !matches!(
            self,
            Self::Pending | Self::Running | Self::Suspended | Self::Revoked
        )
    }

    /// The states of a run that is over.
    pub fn ended() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|state| state.has_ended())
    }
}

/// One run of a job.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// What tells it apart.
    pub key: RunKey,
    /// Which job it is. Tasks of an array that never started share one run.
    pub id: JobId,
    /// The same as users know it, such as `12_3` or `12+1`.
    pub printed_id: String,
    /// Its owner's uid.
    pub uid: u32,
    /// Its owner.
    pub user: String,
    /// Its account, or nothing.
    pub account: String,
    /// Its partition, or a list with commas if it never started.
    pub partition: String,
    /// Its name, which is the user's own text.
    pub name: String,
    /// Its state.
    pub state: RunState,
    /// When it last became eligible.
    pub eligible: Option<UnixTime>,
    /// When it started, if it was ever given resources.
    pub start: Option<UnixTime>,
    /// When it ended.
    pub end: Option<UnixTime>,
    /// Seconds that it ran, without any suspension.
    pub elapsed: u32,
    /// Seconds that it was allowed, if it had a limit of its own.
    pub time_limit: Option<u64>,
    /// What it was given.
    pub allocated: Resources,
    /// On how many nodes.
    pub nodes: u32,
}

impl Run {
    pub(super) fn parse(fields: [&str; COLUMNS.len()]) -> Result<Self, BadRow> {
        let [
            id,
            raw_id,
            uid,
            user,
            account,
            partition,
            state,
            submit,
            eligible,
            start,
            end,
            elapsed,
            limit,
            tres,
            ..,
            name,
        ] = fields;
        let uid = value::wrapped_u32(uid)?;
        let nodes = value::tres_entries(tres).find(|(name, _)| *name == "node");
        let mut run = Self {
            key: RunKey {
                id: number(raw_id)?,
                submit: value::time(submit)?.unwrap_or(0),
            },
            id: JobId::parse(id)?,
            printed_id: id.to_owned(),
            uid,
            user: value::user_name(user, uid).into_owned(),
            account: value::unless_null(account).to_owned(),
            partition: partition.to_owned(),
            name: name.to_owned(),
            state: RunState::parse(state)?,
            eligible: value::time(eligible)?,
            // An array that was cancelled while it waited has a start, but no resources.
            start: value::time(start)?.filter(|_| !tres.is_empty()),
            end: value::time(end)?,
            elapsed: if tres.is_empty() { 0 } else { number(elapsed)? },
            time_limit: limit
                .parse::<u32>()
                .ok()
                .filter(|&minutes| minutes > 0)
                .map(|minutes| u64::from(minutes) * 60),
            allocated: Resources::parse(tres)?,
            nodes: nodes
                .and_then(|(_, count)| value::amount(count).ok())
                .map_or(0, |count| count as u32),
        };
        // On 22.05 the row after a resize keeps the first row's start, and so repeats its time.
        if let Some(start) = run.start.filter(|&start| start < run.key.submit) {
            run.elapsed = run.elapsed.saturating_sub((run.key.submit - start) as u32);
            run.start = Some(run.key.submit);
        }
        Ok(run)
    }

    /// Whether it was ever given resources.
    pub fn has_run(&self) -> bool {
        self.start.is_some()
    }

    /// What selects it alone. A raw id also selects the whole array or heterogeneous job that it heads.
    pub fn selector(&self) -> String {
        match self.id {
            JobId::Task { array, .. } if array == self.key.id => self.printed_id.clone(),
            JobId::Single(_) if self.printed_id.ends_with("+0") => self.printed_id.clone(),
            _ => self.key.id.to_string(),
        }
    }
}

#[cfg(test)]
impl Run {
    /// A job of 4 CPUs and 4000 MiB that ran for 600 of 3600 seconds, for tests.
    pub fn example() -> Self {
        let row = "9|9|7001|ann|physics|cpu|COMPLETED|100|280|400|1000|600|60|cpu=4,mem=4000M,node=1|||||job";
        Self::parse(row.split('|').collect::<Vec<_>>().try_into().unwrap()).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_has_no_time_from_before_its_own_submission() {
        let row = "9|9|7001|ann|physics|cpu|COMPLETED|600|600|400|1000|600|60|cpu=1|||||job";
        let run = Run::parse(row.split('|').collect::<Vec<_>>().try_into().unwrap()).unwrap();
        assert_eq!((run.start, run.elapsed), (Some(600), 400));
    }
}
