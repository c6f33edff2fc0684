//! The records of one job array, from `scontrol show job`, which neither folds nor hides a throttle.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::aliases::Aliases;
use super::squeue::{Phase, Request};
use super::value::{self, Resources, number, unless_null};
use super::{BadRow, Call, Slurm, Target};

/// A record, matched in Slurm's fixed order because the job's name and others are not escaped.
/// A name written to imitate the rest can change how its own array is classed, but no total.
static RECORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?s)^JobId=(?<id>[0-9]+) ArrayJobId=(?<array>[0-9]+) ArrayTaskId=(?<tasks>[^ ]+) ",
        r"(?:ArrayTaskThrottle=(?<throttle>[0-9]+) )?JobName=.*? MCS_label=[^ ]* ",
        r"Priority=(?<priority>[0-9]+) Nice=[^ ]+ Account=(?<account>.*?) QOS=(?<qos>[^ ]*) .*?",
        r"JobState=(?<state>[A-Z_]+) Reason=(?<reason>[^ ]*) .*?",
        r"EligibleTime=(?<eligible>[^ ]+) .*? (?:Req)?TRES=(?<tres>[^ ]*)",
    ))
    .expect("a valid pattern")
});

/// Visits each waiting task of an array that has a record of its own, and returns the throttle.
pub fn read(slurm: &Slurm, array: u32, mut visit: impl FnMut(u32, Request)) -> Result<Option<u32>> {
    let id = array.to_string();
    let args = ["--local", "--all", "--oneliner", "show", "job", &id];
    let call = Call::new(
        format!("array-{id}"),
        Target::Controller,
        "scontrol",
        &args,
        scrub,
    )
    .large();
    let mut throttle = None;
    let starts = |line: &str| line.starts_with("JobId=");
    slurm.ask(&call)?.each_record(starts, |text| {
        let record = RECORD.captures(text).filter(|record| record["array"] == id);
        let record = record.ok_or_else(|| BadRow::not_a("record of this array", text))?;
        let own_throttle = record
            .name("throttle")
            .map(|n| number(n.as_str()))
            .transpose()?;
        // Nothing that a user wrote comes before the first record's.
        throttle.get_or_insert(own_throttle);
        // The record that the remaining tasks share has the array's own id.
        if record["id"] != id && Phase::parse(&record["state"])? == Phase::Pending {
            let request = Request {
                account: unless_null(&record["account"]).into(),
                qos: unless_null(&record["qos"]).into(),
                priority: number(&record["priority"])?,
                eligible_at: value::time(&record["eligible"])?,
                resources: Resources::parse(&record["tres"])?,
                reason: record["reason"].into(),
            };
            visit(number(&record["tasks"])?, request);
        }
        Ok(())
    })?;
    Ok(throttle.flatten())
}

fn scrub(text: &str, aliases: &mut Aliases) -> String {
    let Some(record) = RECORD.captures(text) else {
        return String::new();
    };
    let (start, _) = text.split_once("JobName=").unwrap_or_default();
    format!(
        "{start}JobName=job MCS_label=N/A Priority={} Nice=0 Account={} QOS={} JobState={} \
         Reason={} EligibleTime={} ... TRES={}",
        &record["priority"],
        aliases.account(&record["account"]),
        &record["qos"],
        &record["state"],
        super::reason::without_names(&record["reason"]),
        &record["eligible"],
        &record["tres"],
    )
}
