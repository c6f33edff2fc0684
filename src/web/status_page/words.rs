//! Classes and reasons in plain words.

use crate::analysis::waiting::Class;

/// A class's title, and what its jobs wait for.
pub fn class(class: Class) -> (&'static str, &'static str) {
    match class {
        Class::Ready => ("Ready", "Waiting for free nodes or priority"),
        Class::Limit => ("At a limit", "Stopped by a QOS or association limit"),
        Class::Unavailable => ("Unavailable", "Waiting for a partition, node or licence"),
        Class::Held => ("Held", "Held until someone releases them"),
        Class::Dependency => ("Dependency", "Waiting for another job"),
        Class::BeginTime => ("Begin time", "Set to start later"),
        Class::Throttled => ("Throttled", "Kept back by their array's throttle"),
        Class::Never => ("Never", "Unable to run until changed"),
        Class::Unknown => ("Unknown", "Not judged yet, or for a new reason"),
    }
}

/// What a reason means for the jobs of one class. Slurm updates reasons lazily, so where the two
/// disagree it is the class that speaks.
pub fn reason(code: &str, of: Class) -> String {
    let words = match (of, code) {
        (Class::Ready, "Priority") => "Behind jobs of higher priority",
        (Class::Ready, "Resources") => "Waiting for nodes to come free",
        (Class::Ready, "None") => "Not yet seen by the scheduler",
        (Class::Held, "JobHeldUser") => "Held by their owner",
        (Class::Held, "JobHeldAdmin") => "Held by an administrator",
        (Class::Held, "JobHoldMaxRequeue") => "Held after too many requeues",
        (Class::Held, "ReservationDeleted") => "Held because their reservation is gone",
        (Class::BeginTime, "Cleaning") => "Cleaning up after a requeue",
        (Class::Unavailable, "PartitionDown") => "Their partition is down",
        (Class::Unavailable, "PartitionInactive") => "Their partition is inactive",
        (Class::Unavailable, "ReqNodeNotAvail") => "Needed nodes are down or reserved",
        (Class::Unavailable, "Reservation") => "Waiting for their reservation",
        (Class::Unavailable, "Licenses") => "Waiting for a licence",
        (Class::Never, "DependencyNeverSatisfied") => "Their dependency can never be met",
        (Class::Never, "PartitionTimeLimit") => "Longer than their partition allows",
        (Class::Never, "PartitionNodeLimit") => "Outside their partition's node limits",
        (Class::Never, "PartitionConfig") => "At odds with their partition's settings",
        (Class::Never, "BadConstraints") => "No node meets their constraints",
        (Class::Never, "InvalidAccount" | "AccountNotAllowed") => "Their account is not allowed",
        (Class::Never, "InvalidQOS" | "QOSNotAllowed") => "Their QOS is not allowed",
        _ => return limit(code, of).unwrap_or_else(|| class(of).1.into()),
    };
    words.into()
}

/// The codes for limits are made of the same few parts.
fn limit(code: &str, of: Class) -> Option<String> {
    let part = |parts: &[(&str, &'static str)]| {
        let found = parts.iter().find(|(part, _)| code.contains(part));
        found.map(|&(_, words)| words)
    };
    let what = part(&[
        ("Cpu", "CPU"),
        ("CPU", "CPU"),
        ("GRES", "GPU or other GRES"),
        ("Mem", "memory"),
        ("Billing", "billing"),
        ("License", "licence"),
        ("Energy", "energy"),
        ("BB", "burst buffer"),
        ("Wall", "run time"),
        ("Node", "node"),
        ("Jobs", "job count"),
    ])?;
    let time = part(&[("Minutes", " time"), ("RunMins", " time")]).unwrap_or("");
    let whose = part(&[
        ("PerUser", "user"),
        ("PerAccount", "account"),
        ("Assoc", "association"),
        ("QOS", "QOS"),
    ])?;
    match of {
        Class::Limit => Some(format!("At the {whose}'s {what}{time} limit")),
        Class::Never if code.starts_with("QOSMin") => {
            Some(format!("Below the QOS's {what} minimum"))
        }
        Class::Never => Some(format!("Above the {whose}'s {what}{time} limit for a job")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_spelled_out_and_a_stale_reason_gives_way_to_its_class() {
        for (code, of, words) in [
            (
                "QOSMaxJobsPerUserLimit",
                Class::Limit,
                "At the user's job count limit",
            ),
            (
                "AssocGrpCPUMinutesLimit",
                Class::Limit,
                "At the association's CPU time limit",
            ),
            (
                "QOSMaxCpuPerNode",
                Class::Never,
                "Above the QOS's CPU limit for a job",
            ),
            (
                "QOSMinMemory",
                Class::Never,
                "Below the QOS's memory minimum",
            ),
            (
                "Priority",
                Class::Throttled,
                "Kept back by their array's throttle",
            ),
            (
                "QOSGrpCpuLimit",
                Class::Held,
                "Held until someone releases them",
            ),
        ] {
            assert_eq!(reason(code, of), words);
        }
    }
}
