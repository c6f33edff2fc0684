//! What people see: a chart of the counts, and a table of the waits.

use std::io::{self, Write};

use super::{PERCENTS, chart};
use crate::analysis::history::{History, Series, Stage, Waits};
use crate::commands::terminal::{Cell, Clock, Column, Screen, Table, Tone, human};

pub fn write(
    out: &mut impl Write,
    screen: Screen,
    clock: &Clock,
    history: &History,
) -> io::Result<()> {
    let steps = history.steps();
    let format = format!("{} %Z", chart::time_format(steps));
    let [since, until] =
        [steps.period().start, steps.period().end].map(|time| clock.format(time, &format));
    let step = human::duration(steps.seconds().into());
    for (name, series) in history.series() {
        let subject = name.map_or("Whole cluster".into(), |name| format!("Partition {name}"));
        let heading = format!("{subject}, {since} to {until}, every {step}");
        screen.paragraph(out, Tone::Strong, "", &heading)?;
        chart::write(out, screen, clock, steps, series)?;
        writeln!(out)?;
        // Partitions get charts of their own only when they are asked for.
        if name.is_none() {
            break;
        }
    }
    let legend = "Waits of the jobs that started, from being submitted and from being eligible";
    screen.paragraph(out, Tone::Strong, "", legend)?;
    waits(history).write(out, screen)
}

fn waits(history: &History) -> Table {
    let mut columns = vec![
        Column::text("PARTITION").cut_to(9),
        Column::number("STARTED").optional(1),
    ];
    let titles = ["SUBMIT p50", "p90", "p99", "ELIGIBLE p50", "p90", "p99"];
    columns.extend(titles.map(Column::number));
    columns.push(Column::number("PEAK ELIGIBLE").optional(0));
    let mut table = Table::new(columns);
    for (name, series) in history.series() {
        let mut row = vec![
            name.unwrap_or("(cluster)").to_owned(),
            human::count(series.since_submit.count()),
        ];
        row.extend(percentiles(&series.since_submit));
        row.extend(percentiles(&series.since_eligible));
        row.push(human::count(peak_eligible(series)));
        table.push(row.into_iter().map(Cell::from));
    }
    table
}

fn percentiles(waits: &Waits) -> [String; 3] {
    PERCENTS.map(|percent| {
        let wait = waits.percentile(percent);
        wait.map_or("-".into(), human::duration)
    })
}

fn peak_eligible(series: &Series) -> u64 {
    let jobs = (series.samples()).map(|sample| sample[Stage::Eligible as usize].jobs);
    jobs.max().unwrap_or(0)
}
