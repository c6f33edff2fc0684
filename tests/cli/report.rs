//! `report`, on recordings and fake clients.

mod advice;
mod output;
mod selection;

use serde_json::Value;

use crate::support::{Cluster, NOW, Run};

const DAY: i64 = 86_400;

/// A run in `sacct`. By default it is the caller's, and used 25% of its CPU time and 15% of its memory.
#[derive(Clone, Copy)]
struct Job<'a> {
    id: &'a str,
    user: &'a str,
    account: &'a str,
    partition: &'a str,
    name: &'a str,
    state: &'a str,
    /// Zero if it has not ended.
    end: i64,
    elapsed: i64,
    tres: &'a str,
    steps: &'a [Step<'a>],
}

/// A step's state, its first and last second within the job, and its TRESUsageInTot.
type Step<'a> = (&'a str, i64, i64, &'a str);

const JOB: Job = Job {
    id: "1",
    user: "watcher",
    account: "physics",
    partition: "cpu",
    name: "sim",
    state: "COMPLETED",
    end: NOW - 3600,
    elapsed: 600,
    tres: "cpu=4,mem=4G,node=1",
    steps: &[("COMPLETED", 0, 600, "cpu=00:10:00,mem=614.4M")],
};

const RUNNING: Job = Job {
    state: "RUNNING",
    end: 0,
    steps: &[],
    ..JOB
};
const PENDING: Job = Job {
    state: "PENDING",
    elapsed: 0,
    tres: "",
    ..RUNNING
};

/// A cluster whose slurmdbd has these jobs. A task's own id is 1000 more than its place in the list.
fn cluster(jobs: &[Job]) -> Cluster {
    let mut text = String::new();
    for (place, job) in jobs.iter().enumerate() {
        let Job {
            id,
            user,
            account,
            partition,
            name,
            state,
            end,
            elapsed,
            tres,
            ..
        } = *job;
        let raw = id.parse().unwrap_or(1000 + place);
        let uid = if user == "watcher" { 7000 } else { 7001 };
        let start = if end == 0 { NOW } else { end } - elapsed;
        text += &format!(
            "{id}|{raw}|{uid}|{user}|{account}|{partition}|{state}|{start}|{start}|{start}|{end}|{elapsed}|60|{tres}|||||{name}|\n"
        );
        for (step, (state, first, last, usage)) in job.steps.iter().enumerate() {
            let times = format!("0|0|{}|{}|{}", start + first, start + last, last - first);
            text += &format!(
                "{id}.{step}|{raw}.{step}|||||{state}|{times}||{tres}|||1|{usage}|step|\n"
            );
        }
    }
    let cluster = Cluster::default();
    cluster
        .answer("sacct-jobs", &text)
        .answer("sacct-steps", &text);
    cluster
}

fn report(cluster: &Cluster, flags: &[&str]) -> Run {
    Run::of(cluster.replayed("report").args(flags))
}

#[track_caller]
fn json(cluster: &Cluster, flags: &[&str]) -> Value {
    let run = report(cluster, &[flags, &["--format", "JSON"]].concat());
    assert_eq!((run.code, &*run.stderr), (0, ""));
    serde_json::from_str(&run.stdout).unwrap()
}

/// One text field of each row, with spaces between.
fn column(rows: &Value, field: &str) -> String {
    let rows = rows.as_array().unwrap().iter();
    let texts: Vec<_> = rows.map(|row| row[field].as_str().unwrap()).collect();
    texts.join(" ")
}
