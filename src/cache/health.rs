//! The exporter's own health, as a record and as series.

use std::time::Duration;

use jiff::Timestamp;
use rustix::time::{ClockId, clock_gettime};

use crate::collectors::CollectorId;
use crate::collectors::families::Families;
use crate::collectors::labels::Names;
use crate::collectors::site::Privacy;

crate::collectors::metric::metrics! {
    BUILD = Info "slurm_exporter_build_info" [version] "The exporter's version.";
    SUCCESS = Gauge "slurm_exporter_poll_success" [collector] "1 if the last poll succeeded. Slurm is polled in the background, and scrapes are served from a cache.";
    LAST_SUCCESS = Gauge "slurm_exporter_poll_last_success_timestamp_seconds" [collector] "When a poll last succeeded. Absent until one has.";
    DURATION = Gauge "slurm_exporter_poll_duration_seconds" [collector] "How long the last poll took, with any wait for its turn.";
    INTERVAL = Gauge "slurm_exporter_poll_interval_seconds" [collector] "How often the collector polls while all is well.";
    POLLS = Counter "slurm_exporter_polls_total" [collector] "Polls.";
    FAILURES = Counter "slurm_exporter_poll_failures_total" [collector] "Polls that failed.";
    COMMANDS = Counter "slurm_exporter_commands_total" [collector] "Slurm clients that were run.";
    SKIPPED = Counter "slurm_exporter_skipped_rows_total" [collector] "Rows of Slurm's output that could not be read.";
    SERIES = Gauge "slurm_exporter_series" [collector] "Series that the collector publishes.";
    STATE_SAVED = Gauge "slurm_exporter_state_save_success" [collector] "1 if the collector's state was saved. Absent if it keeps none.";
    NAMES = Gauge "slurm_exporter_user_names_published" [source] "1 if series from the controller, or from accounting, name users and accounts.";
    CLIENT_CPU = Counter "slurm_exporter_client_cpu_seconds_total" [] "CPU time of the Slurm clients that were run.";
    CPU = Counter "process_cpu_seconds_total" [] "The exporter's own CPU time, as of the last poll.";
    MEMORY = Gauge "process_resident_memory_bytes" [] "The exporter's own memory, as of the last poll.";
    STARTED = Gauge "process_start_time_seconds" [] "When the exporter started. `once` leaves out the three process metrics.";
}

/// How a collector is doing.
#[derive(Clone, Debug)]
pub struct Health {
    /// The collector.
    pub id: CollectorId,
    /// How often it polls while all is well.
    pub interval: Duration,
    /// How many polls have ended.
    pub polls: u64,
    /// How many of them failed.
    pub failures: u64,
    /// Why the last one failed, if it did.
    pub error: Option<String>,
    /// When one last succeeded.
    pub last_success: Option<Timestamp>,
    /// How long the last one took.
    pub duration: Duration,
    /// How many clients it has run.
    pub commands: u64,
    /// How many rows it could not read.
    pub skipped_rows: u64,
    /// How many series it publishes.
    pub series: usize,
    /// Whether its gauges were withdrawn for their age.
    pub is_expired: bool,
    /// Whether its state was saved, if it keeps any.
    pub is_state_saved: Option<bool>,
}

impl Health {
    pub(super) fn new(id: CollectorId, interval: Duration) -> Self {
        Self {
            id,
            interval,
            polls: 0,
            failures: 0,
            error: None,
            last_success: None,
            duration: Duration::ZERO,
            commands: 0,
            skipped_rows: 0,
            series: 0,
            is_expired: false,
            is_state_saved: None,
        }
    }

    fn describe(&self, out: &mut Families) {
        let collector = [self.id.name()];
        if self.polls > 0 {
            out.add(&SUCCESS, collector, self.error.is_none());
            out.add(&DURATION, collector, self.duration.as_secs_f64());
        }
        out.add_known(&LAST_SUCCESS, collector, self.last_success.map(seconds));
        out.add(&INTERVAL, collector, self.interval.as_secs_f64());
        out.add(&POLLS, collector, self.polls);
        out.add(&FAILURES, collector, self.failures);
        out.add(&COMMANDS, collector, self.commands);
        out.add(&SKIPPED, collector, self.skipped_rows);
        out.add(&SERIES, collector, self.series);
        out.add_known(&STATE_SAVED, collector, self.is_state_saved);
    }
}

fn seconds(time: Timestamp) -> f64 {
    time.as_millisecond() as f64 / 1e3
}

pub(super) fn describe(collectors: &[Health], privacy: Privacy, started: Timestamp) -> Families {
    let mut out = Families::default();
    out.add(&BUILD, [env!("CARGO_PKG_VERSION")], 1);
    for health in collectors {
        health.describe(&mut out);
    }
    out.add(
        &NAMES,
        ["controller"],
        privacy.controller == Names::Published,
    );
    out.add(
        &NAMES,
        ["accounting"],
        privacy.accounting == Names::Published,
    );
    out.add(&STARTED, [], seconds(started));
    let cpu = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime));
    out.add_known(&CPU, [], cpu.ok().map(|cpu| cpu.as_secs_f64()));
    if let Some((client_seconds, resident_bytes)) = read_process() {
        out.add(&CLIENT_CPU, [], client_seconds);
        out.add(&MEMORY, [], resident_bytes);
    }
    out
}

/// Takes out what node_exporter publishes of itself, and so refuses from a text file.
pub(super) fn remove_process(families: &mut Families) {
    for metric in [CPU, MEMORY, STARTED] {
        families.remove(metric.0);
    }
}

/// The children's CPU time and our resident memory: fields 16, 17 and 24 in proc_pid_stat(5).
fn read_process() -> Option<(f64, f64)> {
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    let (_, from_third_field) = stat.rsplit_once(") ")?;
    let field = |number: usize| {
        from_third_field
            .split(' ')
            .nth(number - 3)?
            .parse::<f64>()
            .ok()
    };
    Some((
        (field(16)? + field(17)?) / rustix::param::clock_ticks_per_second() as f64,
        field(24)? * rustix::param::page_size() as f64,
    ))
}
