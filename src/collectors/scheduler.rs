//! The controller's own statistics: threads, queues, both schedulers, and RPCs.

mod user_rpcs;

use std::sync::Arc;

use anyhow::Result;

use super::families::Families;
use super::labels::Shortlist;
use super::metric::Metric;
use super::site::Site;
use super::{Collector, Reading};
use crate::slurm::Slurm;
use crate::slurm::sdiag::{Section, Statistics, USER_TABLE_SIZE};
use user_rpcs::UserRpcs;

super::metric::metrics! {
    THREADS = Gauge "slurm_controller_server_threads" [] "Threads of slurmctld that are serving RPCs.";
    AGENT_QUEUE = Gauge "slurm_controller_agent_queue_length" [] "RPCs that slurmctld is waiting to send or retry.";
    AGENTS = Gauge "slurm_controller_agents" [] "Agents that are sending RPCs.";
    AGENT_THREADS = Gauge "slurm_controller_agent_threads" [] "Threads of those agents.";
    DBD_QUEUE = Gauge "slurm_controller_dbd_queue_length" [] "Records that slurmctld has yet to send to slurmdbd.";
    RPC_QUEUE_ON = Gauge "slurm_controller_rpc_queue_enabled" [] "1 if slurmctld queues incoming RPCs. From Slurm 24.05.";
    RESET = Gauge "slurm_controller_stats_reset_timestamp_seconds" [] "When the statistics were last reset: at midnight UTC, at a restart, or by sdiag --reset.";
    CLOCK_LATENCY = Gauge "slurm_controller_gettimeofday_latency_seconds" [] "The time that 1,000 calls of gettimeofday took when slurmctld started.";
    JOB_EVENTS = Counter "slurm_controller_job_events_total" [event] "Jobs submitted, started, completed (with any exit code), canceled (kill requests) or failed (by a fault of slurmd).";
    JOBS = Gauge "slurm_controller_jobs" [state] "The controller's own count of pending and running jobs, taken every 30 seconds.";
    JOBS_TIME = Gauge "slurm_controller_jobs_timestamp_seconds" [] "When that count was taken.";
    CYCLES = Counter "slurm_scheduler_cycles_total" [scheduler] "Cycles of the main or backfill scheduler.";
    LAST_CYCLE = Gauge "slurm_scheduler_last_cycle_seconds" [scheduler] "The length of the last cycle.";
    MAX_CYCLE = Gauge "slurm_scheduler_max_cycle_seconds" [scheduler] "The longest cycle since the reset.";
    MEAN_CYCLE = Gauge "slurm_scheduler_mean_cycle_seconds" [scheduler] "The mean cycle since the reset.";
    MEAN_DEPTH = Gauge "slurm_scheduler_mean_depth" [scheduler] "Queue entries looked at in a cycle, on average since the reset.";
    QUEUE = Gauge "slurm_scheduler_queue_length" [scheduler] "Entries in the last cycle's queue. Not a count of jobs: an array is one, and a job has one for each partition.";
    EXITS = Counter "slurm_scheduler_exits_total" [scheduler, reason] "Cycles by why they ended. From Slurm 23.11.";
    LAST_DEPTH = Gauge "slurm_scheduler_last_depth" [scheduler] "Queue entries that the last backfill cycle looked at.";
    LAST_TRIED = Gauge "slurm_scheduler_last_tried_depth" [scheduler] "Queue entries that the last backfill cycle tried to place.";
    MEAN_TRIED = Gauge "slurm_scheduler_mean_tried_depth" [scheduler] "Queue entries that a backfill cycle tried to place, on average since the reset.";
    MEAN_QUEUE = Gauge "slurm_scheduler_mean_queue_length" [scheduler] "Entries in backfill's queue, on average since the reset.";
    LAST_TABLE = Gauge "slurm_scheduler_last_table_size" [scheduler] "Time slots in the last backfill cycle's plan.";
    MEAN_TABLE = Gauge "slurm_scheduler_mean_table_size" [scheduler] "Time slots in backfill's plan, on average since the reset.";
    LAST_CYCLE_TIME = Gauge "slurm_scheduler_last_cycle_timestamp_seconds" [scheduler] "When backfill last ran. It does not run on an empty queue.";
    IN_CYCLE = Gauge "slurm_scheduler_cycle_in_progress" [scheduler] "1 if a backfill cycle was under way.";
    BACKFILLED = Counter "slurm_scheduler_backfilled_jobs_total" [] "Jobs that backfill started since slurmctld did.";
    BACKFILLED_TODAY = Counter "slurm_scheduler_backfilled_jobs_since_reset_total" [] "Jobs that backfill started since the reset.";
    BACKFILLED_HET = Counter "slurm_scheduler_backfilled_het_components_total" [] "Components of heterogeneous jobs that backfill started.";
    RPCS = Counter "slurm_rpc_requests_total" [rpc] "RPCs that slurmctld served, by type.";
    RPC_TIME = Counter "slurm_rpc_seconds_total" [rpc] "Time spent on them, with waits for locks.";
    RPCS_QUEUED = Gauge "slurm_rpc_queued_requests" [rpc] "Incoming RPCs in the RPC queue, where that is on.";
    RPCS_DROPPED = Counter "slurm_rpc_dropped_requests_total" [rpc] "RPCs that the RPC queue refused.";
    RPC_LAST_CYCLE = Gauge "slurm_rpc_queue_last_cycle_requests" [rpc] "RPCs in the RPC queue's last cycle.";
    RPC_MAX_CYCLE = Gauge "slurm_rpc_queue_max_cycle_requests" [rpc] "The most RPCs in one cycle of the RPC queue.";
    RPCS_PENDING = Gauge "slurm_rpc_pending_requests" [rpc] "Outgoing RPCs that wait to be sent. Absent when there are none.";
    USER_RPCS = Counter "slurm_user_rpc_requests_total" [user] "RPCs that slurmctld served, by user.";
    USER_RPC_TIME = Counter "slurm_user_rpc_seconds_total" [user] "Time spent on them, with waits for locks.";
    USER_TABLE_FULL = Gauge "slurm_rpc_user_table_full" [] "1 if slurmctld's table of 200 users is full, so that the RPCs of any others go uncounted.";
}

/// Slurm's own table holds 100 types.
const MAX_RPC_TYPES: usize = 200;
const DBD_QUEUE_LINE: &str = "DBD Agent queue size";

const GENERAL_LINES: [(&str, Metric<0>); 9] = [
    ("Server thread count", THREADS),
    ("RPC queue enabled", RPC_QUEUE_ON),
    ("Agent queue size", AGENT_QUEUE),
    ("Agent count", AGENTS),
    ("Agent thread count", AGENT_THREADS),
    (DBD_QUEUE_LINE, DBD_QUEUE),
    ("Data since", RESET),
    ("Job states ts", JOBS_TIME),
    ("Latency for 1000 calls to gettimeofday()", CLOCK_LATENCY),
];

const BACKFILL_TOTALS: [(&str, Metric<0>); 3] = [
    ("Total backfilled jobs (since last slurm start)", BACKFILLED),
    (
        "Total backfilled jobs (since last stats cycle start)",
        BACKFILLED_TODAY,
    ),
    (
        "Total backfilled heterogeneous job components",
        BACKFILLED_HET,
    ),
];

const CYCLE_LINES: [(&str, Metric<1>); 14] = [
    ("Total cycles", CYCLES),
    ("Last cycle", LAST_CYCLE),
    ("Max cycle", MAX_CYCLE),
    ("Mean cycle", MEAN_CYCLE),
    ("Mean depth cycle", MEAN_DEPTH),
    ("Depth Mean", MEAN_DEPTH),
    ("Last queue length", QUEUE),
    ("Last cycle when", LAST_CYCLE_TIME),
    ("Last depth cycle", LAST_DEPTH),
    ("Last depth cycle (try sched)", LAST_TRIED),
    ("Depth Mean (try depth)", MEAN_TRIED),
    ("Queue length mean", MEAN_QUEUE),
    ("Last table size", LAST_TABLE),
    ("Mean table size", MEAN_TABLE),
];

const RPC_COLUMNS: [(Section, &str, Metric<1>); 7] = [
    (Section::RpcTypes, "count", RPCS),
    (Section::RpcTypes, "total_time", RPC_TIME),
    (Section::RpcTypes, "queued", RPCS_QUEUED),
    (Section::RpcTypes, "dropped", RPCS_DROPPED),
    (Section::RpcTypes, "cycle_last", RPC_LAST_CYCLE),
    (Section::RpcTypes, "cycle_max", RPC_MAX_CYCLE),
    (Section::PendingRpcs, "count", RPCS_PENDING),
];

pub struct Scheduler {
    site: Arc<Site>,
    users: UserRpcs,
    /// What changes when the controller is restarted or reconfigured.
    epoch: Option<[Option<u64>; 2]>,
    has_failed: bool,
}

impl Scheduler {
    pub fn new(site: Arc<Site>) -> Self {
        Self {
            site,
            users: UserRpcs::default(),
            epoch: None,
            has_failed: false,
        }
    }
}

impl Collector for Scheduler {
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading> {
        let had_failed = std::mem::replace(&mut self.has_failed, true);
        let statistics = Statistics::read(slurm)?;
        self.has_failed = false;

        // Before 23.11, reconfiguring leaves the statistics as they are.
        let rpcs = statistics.table(Section::RpcTypes).iter();
        let reconfigured = rpcs
            .filter(|rpc| rpc.name == "REQUEST_RECONFIGURE")
            .find_map(|rpc| rpc.columns.get("count"));
        let epoch = [
            statistics.value(Section::General, "Data since"),
            reconfigured.copied(),
        ];
        if self
            .epoch
            .replace(epoch)
            .is_some_and(|before| before != epoch)
            || had_failed
        {
            self.site.doubt_settings();
        }
        self.site.controller_answered();
        let time = statistics
            .value(Section::General, "sdiag output at")
            .and_then(|time| u32::try_from(time).ok());
        if let Some((length, time)) = statistics.value(Section::General, DBD_QUEUE_LINE).zip(time) {
            self.site.note_dbd_queue(length, time.into(), slurm.now());
        }

        let mut out = Families::default();
        describe_controller(&statistics, &mut out);
        describe_schedulers(&statistics, &mut out);
        describe_rpc_types(&statistics, &mut out);
        let users = statistics.table(Section::RpcUsers);
        out.add(&USER_TABLE_FULL, [], users.len() >= USER_TABLE_SIZE);
        for (user, rpcs) in self.users.update(users, self.site.options.max_users) {
            out.add(&USER_RPCS, [&user], rpcs.count);
            out.add(&USER_RPC_TIME, [&user], rpcs.microseconds / 1e6);
        }
        Ok(out.into())
    }
}

/// Publishes a value if it was printed. sdiag gives every duration in microseconds.
fn add<const N: usize>(
    out: &mut Families,
    metric: &Metric<N>,
    labels: [&str; N],
    value: Option<u64>,
) {
    let name = metric.0.name;
    let is_duration = name.contains("_seconds") && !name.contains("_timestamp_");
    let per_unit = if is_duration { 1e6 } else { 1.0 };
    out.add_known(metric, labels, value.map(|value| value as f64 / per_unit));
}

fn describe_controller(statistics: &Statistics, out: &mut Families) {
    let value = |label: &str| statistics.value(Section::General, label);
    for (label, metric) in &GENERAL_LINES {
        add(out, metric, [], value(label));
    }
    for event in ["submitted", "started", "completed", "canceled", "failed"] {
        add(out, &JOB_EVENTS, [event], value(&format!("Jobs {event}")));
    }
    for state in ["pending", "running"] {
        add(out, &JOBS, [state], value(&format!("Jobs {state}")));
    }
}

fn describe_schedulers(statistics: &Statistics, out: &mut Families) {
    for (scheduler, cycles, exits) in [
        ("main", Section::Main, Section::MainExits),
        ("backfill", Section::Backfill, Section::BackfillExits),
    ] {
        for (label, metric) in &CYCLE_LINES {
            add(out, metric, [scheduler], statistics.value(cycles, label));
        }
        for (label, &count) in statistics.values.get(&exits).into_iter().flatten().take(32) {
            out.add(&EXITS, [scheduler, &exit_reason(label)], count);
        }
    }
    for (label, metric) in &BACKFILL_TOTALS {
        add(out, metric, [], statistics.value(Section::Backfill, label));
    }
    out.add_known(&IN_CYCLE, ["backfill"], statistics.is_backfilling);
}

/// The parameter that ended the cycle, where the label names one.
fn exit_reason(label: &str) -> String {
    let words = || label.split([' ', '(', ')']).filter(|word| !word.is_empty());
    match (label, words().find(|word| word.contains('_'))) {
        (_, Some(parameter)) => parameter.to_owned(),
        ("End of job queue", _) => "end_of_queue".into(),
        ("Blocked on licenses", _) => "licenses".into(),
        ("System state changed", _) => "state_changed".into(),
        _ => words().collect::<Vec<_>>().join("_").to_lowercase(),
    }
}

fn describe_rpc_types(statistics: &Statistics, out: &mut Families) {
    for (section, column, metric) in &RPC_COLUMNS {
        let rows = statistics.table(*section);
        let types = Shortlist::of(rows.iter().map(|row| (&*row.name, 1.0)), MAX_RPC_TYPES);
        for row in rows {
            add(
                out,
                metric,
                [types.label(&row.name)],
                row.columns.get(*column).copied(),
            );
        }
    }
}
