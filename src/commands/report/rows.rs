//! The columns of a job and of a group, for people and for programs.

use serde_json::{Value, json};

use super::groups::{Group, GroupBy};
use super::tally::{self, is_finished, ratio, whole};
use crate::analysis::efficiency::{Efficiency, Share};
use crate::commands::terminal::{Cell, Clock, Column, Tone, human};
use crate::slurm::sacct::{Run, RunState, Usage};

/// Stands in a table for a figure that a finished job lacks.
pub const UNMEASURED: &str = "n/a";
pub const GIB_HOUR: f64 = 1073741824.0 * 3600.0;

/// What a kind of row is called in JSON, and its columns.
pub struct Heading {
    pub name: &'static str,
    pub columns: Vec<Column>,
    pub titles: Vec<&'static str>,
}

pub trait Row {
    /// For each of [`Heading::columns`].
    fn cells(&self) -> Vec<Cell>;
    /// For each of [`Heading::titles`].
    fn fields(&self) -> Vec<Value>;
}

pub struct Job<'a> {
    pub run: &'a Run,
    pub usage: &'a Usage,
    pub efficiency: Efficiency,
    pub clock: &'a Clock,
}

pub fn job_heading(has_one_user: bool) -> Heading {
    Heading {
        name: "jobs",
        columns: vec![
            Column::text("JOB").cut_to(18),
            Column::text("USER")
                .cut_to(10)
                .optional(if has_one_user { 0 } else { 7 }),
            Column::text("STATE"),
            Column::text("ENDED").optional(1),
            Column::number("ELAPSED"),
            Column::number("LIMIT").optional(3),
            Column::number("TIME%"),
            Column::number("CPUS").optional(4),
            Column::number("CPU%"),
            Column::number("MEMORY").optional(5),
            Column::number("PEAK").optional(2),
            Column::number("MEM%"),
            Column::number("GPU PEAK").unless_empty().optional(6),
            // Last, where text of unsure width or direction can move nothing else.
            Column::text("NAME").cut_to(10).optional(8),
        ],
        titles: vec![
            "job_id",
            "name",
            "user",
            "account",
            "partition",
            "state",
            "jobs",
            "submit",
            "start",
            "end",
            "elapsed_seconds",
            "time_limit_seconds",
            "nodes",
            "cpus",
            "gpus",
            "memory_bytes",
            "cpu_seconds",
            "peak_memory_bytes",
            "cpu_efficiency",
            "memory_efficiency",
            "time_efficiency",
            "gpu_peak_ratio",
        ],
    }
}

impl Job<'_> {
    fn peak_memory(&self) -> Option<f64> {
        self.efficiency.memory.and(self.usage.peak_memory_bytes)
    }

    fn end(&self) -> Option<i64> {
        self.run.end.filter(|_| self.run.state.has_ended())
    }

    /// An amount that was allocated, if anything was.
    fn given(&self, amount: f64) -> Option<f64> {
        self.run.has_run().then_some(amount)
    }
}

impl Row for Job<'_> {
    fn cells(&self) -> Vec<Cell> {
        let (run, efficiency) = (self.run, self.efficiency);
        let percent = |share| percent_cell(share, is_finished(run));
        let text = |text: Option<String>| text.map_or_else(nothing, Cell::from);
        vec![
            run.printed_id.as_str().into(),
            run.user.as_str().into(),
            Cell(run.state.printed().into(), state_tone(run.state)),
            text(self.end().map(|end| self.clock.minute(end))),
            text(run.has_run().then(|| human::duration(run.elapsed.into()))),
            text(run.time_limit.map(human::duration)),
            percent_cell(
                efficiency.time,
                is_finished(run) && run.time_limit.is_some(),
            ),
            text(self.given(run.allocated.cpus).map(human::amount)),
            percent(efficiency.cpu),
            text(
                self.given(run.allocated.memory_bytes)
                    .filter(|&bytes| bytes > 0.0)
                    .map(human::size),
            ),
            text(self.peak_memory().map(human::size)),
            percent(efficiency.memory),
            efficiency
                .gpu
                .map_or("".into(), |share| percent(Some(share))),
            run.name.as_str().into(),
        ]
    }

    fn fields(&self) -> Vec<Value> {
        let (run, efficiency) = (self.run, self.efficiency);
        let time = |time: Option<i64>| json!(time.map(|time| self.clock.rfc3339(time)));
        vec![
            json!(run.printed_id),
            json!(run.name),
            json!(run.user),
            json!(run.account),
            json!(run.partition),
            json!(run.state.label()),
            json!(run.id.count()),
            time(Some(run.key.submit)),
            time(run.start),
            time(self.end()),
            whole(self.given(run.elapsed.into())),
            json!(run.time_limit),
            whole(self.given(run.nodes.into())),
            whole(self.given(run.allocated.cpus)),
            whole(self.given(run.allocated.gpus)),
            whole(
                self.given(run.allocated.memory_bytes)
                    .filter(|&bytes| bytes > 0.0),
            ),
            json!(efficiency.cpu.map(|cpu| (cpu.used * 1e3).round() / 1e3)),
            whole(self.peak_memory()),
            ratio(efficiency.cpu),
            ratio(efficiency.memory),
            ratio(efficiency.time),
            ratio(efficiency.gpu),
        ]
    }
}

pub fn group_heading(by: GroupBy) -> Heading {
    let labels = by.titles().iter().enumerate().map(|(index, title)| {
        let column = Column::text(title.to_uppercase()).cut_to(if index == 0 { 16 } else { 10 });
        if index == 0 {
            column
        } else {
            column.optional(6 - index as u8)
        }
    });
    let figures = [
        Column::number("JOBS"),
        Column::number("OOM").unless_empty().optional(3),
        Column::number("TIMEOUT").unless_empty().optional(2),
        Column::number("CPU-H").optional(0),
        Column::number("TIME%"),
        Column::number("CPU%"),
        Column::number("MEM%"),
        Column::number("GPU PEAK").unless_empty().optional(1),
        Column::number("IDLE CPU-H"),
        Column::number("IDLE GiB-H"),
    ];
    Heading {
        name: "groups",
        columns: labels.chain(figures).collect(),
        titles: [by.titles(), &tally::TITLES].concat(),
    }
}

impl Row for Group {
    fn cells(&self) -> Vec<Cell> {
        let tally = &self.tally;
        let percent = |share| percent_cell(Some(share), tally.finished > 0);
        let trouble = |state| match tally.jobs_in(state) {
            0 => "".into(),
            jobs => Cell(human::count(jobs), Tone::Bad),
        };
        let unused = |share: Share, unit: f64| match share.ratio() {
            Some(_) => human::amount(share.unused() / unit).into(),
            None => percent(share),
        };
        let figures = [
            human::count(tally.jobs()).into(),
            trouble(RunState::OutOfMemory),
            trouble(RunState::Timeout),
            human::amount(tally.allocated_cpu / 3600.0).into(),
            percent(tally.time),
            percent(tally.cpu),
            percent(tally.memory),
            tally.gpu.ratio().map_or("".into(), |_| percent(tally.gpu)),
            unused(tally.cpu, 3600.0),
            unused(tally.memory, GIB_HOUR),
        ];
        self.labels.iter().map(Cell::from).chain(figures).collect()
    }

    fn fields(&self) -> Vec<Value> {
        let labels = self.labels.iter().map(|label| json!(label));
        labels.chain(self.tally.fields()).collect()
    }
}

/// A little is not nothing, so it never reads 0%.
pub fn percent(ratio: f64) -> String {
    match ratio * 100.0 {
        ..0.5 => "<1%".into(),
        percent => format!("{percent:.0}%"),
    }
}

fn percent_cell(share: Option<Share>, is_expected: bool) -> Cell {
    match share.and_then(Share::ratio) {
        Some(ratio @ ..0.195) => Cell(percent(ratio), Tone::Bad),
        Some(ratio @ ..0.495) => Cell(percent(ratio), Tone::Fair),
        Some(ratio) => Cell(percent(ratio), Tone::Good),
        None if is_expected => Cell(UNMEASURED.into(), Tone::Faint),
        None => nothing(),
    }
}

fn nothing() -> Cell {
    Cell("-".into(), Tone::Faint)
}

fn state_tone(state: RunState) -> Tone {
    match state {
        RunState::Completed => Tone::Plain,
        RunState::Cancelled | RunState::Preempted | RunState::Requeued | RunState::Resized => {
            Tone::Fair
        }
        _ if state.has_ended() => Tone::Bad,
        _ => Tone::Faint,
    }
}
