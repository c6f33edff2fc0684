//! The job table, from one `squeue`.

use std::borrow::Cow;

use anyhow::{Result, ensure};

use super::aliases::{Aliases, rewrite_row};
use super::task_set::TaskSet;
use super::value::{self, Resources, number, unless_null};
use super::{Answer, BadRow, Call, MARK, Scrub, Slurm, Target, UnixTime};

const COLUMNS: [&str; 13] = [
    "JobArrayID",
    "State",
    "UserID",
    "UserName",
    "Account",
    "Partition",
    "QOS",
    "PriorityLong",
    "EligibleTime",
    "StartTime",
    "BatchHost",
    "tres-alloc",
    "Reason",
];

/// What the controller says of the table as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Table {
    /// When it was packed, by the controller's own clock.
    pub time: UnixTime,
    /// How many records it has.
    pub records: u64,
}

/// Which job or jobs a row stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum JobId {
    /// A plain job, or one component of a heterogeneous job.
    Single(u32),
    /// A task that has a record of its own.
    Task {
        /// The array's id.
        array: u32,
        /// The task's index.
        task: u32,
    },
    /// The tasks of an array that share a record, and any that `squeue` folded in with them.
    Tasks {
        /// The array's id.
        array: u32,
        /// The tasks' indexes.
        tasks: TaskSet,
    },
}

/// Where a job is in its life.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// It waits to start.
    Pending,
    /// It holds resources.
    Active(ActiveState),
    /// It has ended, and stays in the table for `MinJobAge`.
    Ended,
    /// It is a federation's placeholder for a job on another cluster.
    Revoked,
}

/// The state of a job that holds resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "these are Slurm's own names")]
pub enum ActiveState {
    Running,
    Suspended,
    Stopped,
    Configuring,
    Resizing,
    Signaling,
    Completing,
    StageOut,
}

/// One row.
#[derive(Clone, Debug, PartialEq)]
pub struct Job<'a> {
    /// Which job or jobs it is.
    pub id: JobId,
    /// Where it is in its life.
    pub phase: Phase,
    /// Its owner.
    pub user: Cow<'a, str>,
    /// Its owner's uid.
    pub uid: u32,
    /// When it started, if it did.
    pub started_at: Option<UnixTime>,
    /// One partition, or several with commas between them.
    pub partitions: &'a str,
    /// What an array's tasks may differ in.
    pub request: Request<'a>,
}

/// What a job asks for, and Slurm's last word on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Request<'a> {
    /// Its account, or nothing.
    pub account: Cow<'a, str>,
    /// One QOS, several with commas between them, or nothing.
    pub qos: Cow<'a, str>,
    /// Zero while it is held.
    pub priority: u32,
    /// When it became eligible, or will.
    pub eligible_at: Option<UnixTime>,
    /// What each task asks for or holds.
    pub resources: Resources,
    /// A code or free text.
    pub reason: Cow<'a, str>,
}

/// A query for the jobs of every partition of this cluster, narrowed by `selection`.
pub(super) fn call(name: &str, columns: &[&str], selection: &[&str], scrub: Scrub) -> Call {
    let fields: Vec<_> = columns
        .iter()
        .map(|column| format!("{column}:{MARK}"))
        .collect();
    let format = fields.join(",");
    // --verbose adds the number of records, which shows whether any were folded into an array's row.
    let fixed = ["--all", "--local", "--noheader", "--verbose", "--sort="];
    let args = [&fixed, selection, &["--Format", &format]].concat();
    Call::new(name, Target::Controller, "squeue", &args, scrub).large()
}

/// Reads the answer to such a query up to its first row.
pub(super) fn read_header(answer: &mut Answer) -> Result<Table> {
    answer.skip_to("count of job records", parse_header)
}

/// Reads every job, and returns the table's header and how many records had no row of their own.
pub fn read(slurm: &Slurm, mut visit: impl FnMut(Table, Job)) -> Result<(Table, u64)> {
    let call = call("squeue", &COLUMNS, &["--states=all"], scrub);
    let mut answer = slurm.ask(&call)?;
    let table = read_header(&mut answer)?;
    let mut rows = 0;
    answer.each_row(|fields| {
        rows += 1;
        if rows <= table.records {
            visit(table, parse_row(fields)?);
        }
        Ok(())
    })?;
    ensure!(
        rows <= table.records,
        "squeue printed {rows} rows for {} records",
        table.records
    );
    Ok((table, table.records - rows))
}

fn parse_header(line: &str) -> Option<Table> {
    let (time, records) = line
        .strip_prefix("last_update_time=")?
        .split_once(" records=")?;
    Some(Table {
        time: value::time(time).ok()??,
        records: records.parse().ok()?,
    })
}

fn parse_row(fields: [&str; COLUMNS.len()]) -> Result<Job<'_>, BadRow> {
    let [
        id,
        state,
        uid,
        user,
        account,
        partitions,
        qos,
        priority,
        eligible,
        start,
        host,
        tres,
        reason,
    ] = fields;
    let (phase, uid) = (Phase::parse(state)?, value::wrapped_u32(uid)?);
    // A job that waits has an estimate here, and one that was cancelled while waiting has its end.
    let has_started = phase != Phase::Pending && !matches!(unless_null(host), "n/a" | "");
    Ok(Job {
        id: JobId::parse(id)?,
        phase,
        user: value::user_name(user, uid),
        uid,
        started_at: if has_started {
            value::time(start)?
        } else {
            None
        },
        partitions: unless_null(partitions),
        request: Request {
            account: unless_null(account).into(),
            qos: unless_null(qos).into(),
            priority: value::wrapped_u32(priority)?,
            eligible_at: value::time(eligible)?,
            resources: Resources::parse(tres)?,
            reason: reason.into(),
        },
    })
}

impl Request<'_> {
    /// A copy that outlives its row.
    pub fn into_owned(self) -> Request<'static> {
        Request {
            account: self.account.into_owned().into(),
            qos: self.qos.into_owned().into(),
            reason: self.reason.into_owned().into(),
            ..self
        }
    }
}

impl JobId {
    /// Parses `12`, `12+1`, `12_3` or `12_[4-9%2]`.
    pub fn parse(text: &str) -> Result<Self, BadRow> {
        if let Some((array, tasks)) = text.split_once('_') {
            let array = number(array)?;
            return Ok(
                match tasks.strip_prefix('[').and_then(|t| t.strip_suffix(']')) {
                    Some(tasks) => Self::Tasks {
                        array,
                        tasks: TaskSet::parse(tasks)?,
                    },
                    None => Self::Task {
                        array,
                        task: number(tasks)?,
                    },
                },
            );
        }
        let (leader, offset) = text.split_once('+').unwrap_or((text, "0"));
        Ok(Self::Single(
            number::<u32>(leader)?.wrapping_add(number(offset)?),
        ))
    }

    /// How many jobs it stands for.
    pub fn count(&self) -> u64 {
        match self {
            Self::Single(_) | Self::Task { .. } => 1,
            Self::Tasks { tasks, .. } => tasks.count(),
        }
    }
}

impl Phase {
    /// A flag such as `REQUEUE_HOLD` is printed in place of the state that it comes with.
    pub(super) fn parse(state: &str) -> Result<Self, BadRow> {
        Ok(match state {
            "PENDING" | "REQUEUED" | "REQUEUE_FED" | "REQUEUE_HOLD" | "SPECIAL_EXIT"
            | "RESV_DEL_HOLD" | "EXPEDITING" => Self::Pending,
            "RUNNING" => Self::Active(ActiveState::Running),
            "SUSPENDED" => Self::Active(ActiveState::Suspended),
            "STOPPED" => Self::Active(ActiveState::Stopped),
            "CONFIGURING" => Self::Active(ActiveState::Configuring),
            "RESIZING" => Self::Active(ActiveState::Resizing),
            "SIGNALING" => Self::Active(ActiveState::Signaling),
            "COMPLETING" => Self::Active(ActiveState::Completing),
            "STAGE_OUT" => Self::Active(ActiveState::StageOut),
            "COMPLETED" | "CANCELLED" | "FAILED" | "TIMEOUT" | "NODE_FAIL" | "PREEMPTED"
            | "BOOT_FAIL" | "DEADLINE" | "OUT_OF_MEMORY" => Self::Ended,
            "REVOKED" => Self::Revoked,
            _ => return Err(BadRow::not_a("job state", state)),
        })
    }
}

impl ActiveState {
    /// Slurm's name for it, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Suspended => "suspended",
            Self::Stopped => "stopped",
            Self::Configuring => "configuring",
            Self::Resizing => "resizing",
            Self::Signaling => "signaling",
            Self::Completing => "completing",
            Self::StageOut => "stage_out",
        }
    }

    /// Whether a task in this state takes up a place in its array's throttle.
    pub fn fills_throttle(self) -> bool {
        !matches!(self, Self::Completing | Self::StageOut)
    }
}

fn scrub(row: &str, aliases: &mut Aliases) -> String {
    rewrite_row(row, &COLUMNS, |column, field| match column {
        "UserID" => Some(aliases.uid_text(field)),
        "UserName" => Some(aliases.user(field)),
        "Account" => Some(aliases.account(field)),
        "BatchHost" => Some(aliases.host(field)),
        "Reason" => Some(super::reason::without_names(field)),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn row(text: &str) -> Result<Job<'_>, BadRow> {
        parse_row(text.split('|').collect::<Vec<_>>().try_into().unwrap())
    }

    #[test]
    fn only_a_job_that_ran_has_a_start() {
        let start = |text| row(text).unwrap().started_at;
        assert_eq!(start("7|FAILED|5|u|a|p|q|1|10|20|n1|cpu=1|None"), Some(20));
        assert_eq!(start("7|CANCELLED|5|u|a|p|q|1|10|20|n/a|cpu=1|None"), None);
        assert_eq!(start("7|PENDING|5|u|a|p|q|1|10|20|n1|cpu=1|None"), None);
    }

    #[test]
    fn each_heterogeneous_component_is_a_job() {
        assert_eq!(JobId::parse("40+2"), Ok(JobId::Single(42)));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_row_keeps_its_values(
            array in any::<u32>(), last in 1_u32..4_000_000, priority in any::<u32>(),
            user in "[a-m][a-z.@-]{0,60}", cpus in 1_u32..100_000,
        ) {
            let text = format!(
                "{array}_[1-{last}]|REQUEUE_HOLD|9|{user}|(null)|a,b|q|{priority}|N/A|N/A|n/a|cpu={cpus}|x y"
            );
            let job = row(&text).unwrap();
            prop_assert_eq!((job.id.count(), job.phase), (u64::from(last), Phase::Pending));
            prop_assert_eq!((&*job.user, &*job.request.account), (&*user, ""));
            prop_assert_eq!((job.request.priority, job.request.resources.cpus), (priority, cpus.into()));
        }
    }
}
