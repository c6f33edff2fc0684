//! Advice in words, and as `sbatch` options.

use serde_json::{Value, json};

use crate::analysis::advice::{Advice, Tip};
use crate::commands::terminal::human::{amount, count, counted, duration, size};

const LONGEST_NAME: usize = 40;

/// Which jobs the advice is for.
pub fn subject(advice: &Advice) -> String {
    let request = &advice.request;
    let given = [
        (request.nodes > 1).then(|| counted(request.nodes.into(), "node")),
        Some(counted(request.cpus, "CPU")),
        (request.gpus > 0).then(|| counted(request.gpus, "GPU")),
        (request.memory_bytes > 0).then(|| size(request.memory_bytes as f64)),
        request.time_limit.map(duration),
    ];
    let name = match advice.name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &advice.name[..end]),
        None => advice.name.clone(),
    };
    format!(
        "{}'s {} named \"{name}\" in {} ({}):",
        advice.user,
        counted(advice.jobs, "job"),
        advice.partition,
        given.into_iter().flatten().collect::<Vec<_>>().join(", ")
    )
}

/// The evidence for a tip, and what to do.
pub fn sentence(advice: &Advice, tip: &Tip) -> String {
    let request = &advice.request;
    let limit = request
        .time_limit
        .map_or_else(|| "the partition's limit".into(), duration);
    let try_it = format!("try {}", option(tip).unwrap_or_default());
    match *tip {
        Tip::FewerCpus { busiest, cpus } => {
            // Memory is often given for each CPU, and would shrink with them.
            let sets_memory = advice
                .tips
                .iter()
                .any(|tip| matches!(tip, Tip::LessMemory { .. }));
            format!(
                "kept at most {} of {} busy: try {} in all{}",
                amount(busiest.max(0.1)),
                counted(request.cpus, "CPU"),
                counted(cpus, "CPU"),
                if sets_memory {
                    ""
                } else {
                    ", with as much memory as now"
                }
            )
        }
        Tip::LessMemory { peak_bytes, .. } => format!(
            "peaked at {} of {}: {try_it}{}",
            size(peak_bytes),
            size(request.memory_bytes as f64),
            if request.nodes > 1 {
                ", which is for each node"
            } else {
                ""
            }
        ),
        Tip::LessTime { longest, .. } => {
            format!(
                "ran for at most {} of {limit}: {try_it}",
                duration(longest.into())
            )
        }
        Tip::MoreMemory { jobs } => format!(
            "{} ran out of memory: ask for more than {} on each node",
            count(jobs),
            size(request.bytes_per_node())
        ),
        Tip::MoreTime { jobs } => {
            format!("{} ran out of time: ask for more than {limit}", count(jobs))
        }
        Tip::Combine { longest } => format!(
            "ran for at most {} each: do the work of several in one job",
            duration(longest.into())
        ),
    }
}

/// Accounting does not say whether CPUs were asked for as tasks or as threads, so they have none.
fn option(tip: &Tip) -> Option<String> {
    Some(match *tip {
        Tip::LessMemory { mib, .. } if mib % 1024 == 0 => format!("--mem={}G", mib / 1024),
        Tip::LessMemory { mib, .. } => format!("--mem={mib}M"),
        Tip::LessTime { minutes, .. } => {
            let clock = format!("{:02}:{:02}:00", minutes / 60 % 24, minutes % 60);
            match minutes / (24 * 60) {
                0 => format!("--time={clock}"),
                days => format!("--time={days}-{clock}"),
            }
        }
        _ => return None,
    })
}

pub fn as_json(advice: &Advice) -> Value {
    let as_json = |tip| {
        let kind = match tip {
            &Tip::FewerCpus { .. } => "fewer_cpus",
            Tip::LessMemory { .. } => "less_memory",
            Tip::LessTime { .. } => "less_time",
            Tip::MoreMemory { .. } => "more_memory",
            Tip::MoreTime { .. } => "more_time",
            Tip::Combine { .. } => "combine",
        };
        json!({"kind": kind, "option": option(tip), "text": sentence(advice, tip)})
    };
    json!({
        "user": advice.user,
        "name": advice.name,
        "account": advice.account,
        "partition": advice.partition,
        "jobs": advice.jobs,
        "nodes": advice.request.nodes,
        "cpus": advice.request.cpus,
        "gpus": advice.request.gpus,
        "memory_bytes": advice.request.memory_bytes,
        "time_limit_seconds": advice.request.time_limit,
        "tips": advice.tips.iter().map(as_json).collect::<Vec<_>>(),
    })
}
