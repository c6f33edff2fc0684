//! Every count, as CSV or JSON.

use std::io::{self, Write};

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::analysis::history::{History, Waits};
use crate::commands::terminal::export::{self, Csv, Object};
use crate::slurm::UnixTime;

const TITLES: [&str; 11] = [
    "time",
    "partition",
    "ineligible",
    "eligible",
    "running",
    "ineligible_cpus",
    "eligible_cpus",
    "running_cpus",
    "ineligible_gpus",
    "eligible_gpus",
    "running_gpus",
];

/// Visits the rows in order of time, and for each time the whole cluster first.
fn each_row<E>(
    history: &History,
    mut visit: impl FnMut(&[Value]) -> Result<(), E>,
) -> Result<(), E> {
    let mut all: Vec<_> = (history.series())
        .map(|(name, series)| (name, series.samples()))
        .collect();
    let mut row = Vec::new();
    for time in history.steps().times() {
        for (name, samples) in &mut all {
            let sample = samples.next().expect("each step has a sample");
            row.clear();
            row.extend([json!(time), json!(name.unwrap_or(""))]);
            row.extend(sample.map(|load| json!(load.jobs)));
            row.extend(sample.map(|load| json!(load.cpus)));
            row.extend(sample.map(|load| json!(load.gpus)));
            visit(&row)?;
        }
    }
    Ok(())
}

pub fn csv(out: &mut impl Write, history: &History) -> io::Result<()> {
    let mut csv = Csv::start(out, &TITLES)?;
    each_row(history, |row| csv.row(row))?;
    csv.flush()
}

#[derive(Serialize)]
struct Document<'a> {
    since: UnixTime,
    until: UnixTime,
    step_seconds: u32,
    warnings: &'a [String],
    waits: Vec<PartitionWaits<'a>>,
    #[serde(serialize_with = "samples")]
    samples: &'a History,
}

#[derive(Serialize)]
struct PartitionWaits<'a> {
    partition: &'a str,
    started: u64,
    since_submit_seconds: Percentiles,
    since_eligible_seconds: Percentiles,
}

#[derive(Serialize)]
struct Percentiles {
    p50: Option<u64>,
    p90: Option<u64>,
    p99: Option<u64>,
}

impl Percentiles {
    fn of(waits: &Waits) -> Self {
        let [p50, p90, p99] = super::PERCENTS.map(|percent| waits.percentile(percent));
        Self { p50, p90, p99 }
    }
}

fn samples<S: Serializer>(history: &&History, serializer: S) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    each_row(history, |row| list.serialize_element(&Object(&TITLES, row)))?;
    list.end()
}

pub fn json(out: &mut impl Write, history: &History, warnings: &[String]) -> io::Result<()> {
    let waits = history.series().map(|(name, series)| PartitionWaits {
        partition: name.unwrap_or(""),
        started: series.since_submit.count(),
        since_submit_seconds: Percentiles::of(&series.since_submit),
        since_eligible_seconds: Percentiles::of(&series.since_eligible),
    });
    let steps = history.steps();
    let document = Document {
        since: steps.period().start,
        until: steps.period().end,
        step_seconds: steps.seconds(),
        warnings,
        waits: waits.collect(),
        samples: history,
    };
    export::json(out, &document)?;
    writeln!(out)
}
