//! The queue collector, on made-up job tables.

use crate::support::{Cluster, Metrics, NOW, Run, only};

const DAY: i64 = 86_400;

/// A row of `squeue`. By default it is a job of ann's that has been ready for a minute.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub id: &'a str,
    pub state: &'a str,
    pub uid: u32,
    pub user: &'a str,
    pub account: &'a str,
    pub partition: &'a str,
    pub priority: u32,
    pub eligible: i64,
    pub start: i64,
    pub tres: &'a str,
    pub reason: &'a str,
}

pub const READY: Row = Row {
    id: "1",
    state: "PENDING",
    uid: 7001,
    user: "ann",
    account: "physics",
    partition: "cpu",
    priority: 100,
    eligible: NOW - 60,
    start: 0,
    tres: "cpu=2,mem=1G,node=1",
    reason: "Priority",
};

const RUNNING: Row = Row {
    state: "RUNNING",
    start: NOW - 30,
    reason: "None",
    ..READY
};

impl Row<'_> {
    pub fn line(&self) -> String {
        let Row {
            id,
            state,
            uid,
            user,
            account,
            partition,
            priority,
            eligible,
            start,
            tres,
            reason,
        } = self;
        let host = if *start > 0 { "n1" } else { "n/a" };
        format!(
            "{id}|{state}|{uid}|{user}|{account}|{partition}|normal|{priority}|{eligible}|{start}|{host}|{tres}|{reason}|\n"
        )
    }
}

/// The text of a job table in which `folded` records have no row of their own.
pub fn table(time: i64, rows: &[Row], folded: usize) -> String {
    let header = format!("last_update_time={time} records={}\n", rows.len() + folded);
    rows.iter().fold(header, |text, row| text + &row.line())
}

fn metrics(cluster: &Cluster, flags: &[&str]) -> Metrics {
    cluster
        .once(&["config", "partitions", "queue"], flags)
        .metrics()
}

fn metrics_of(rows: &[Row]) -> Metrics {
    metrics(
        Cluster::default().answer("squeue", table(NOW, rows, 0)),
        &[],
    )
}

/// A record of `scontrol show job`.
fn record(id: u32, array: u32, tasks: &str, name: &str, priority: u32, reason: &str) -> String {
    format!(
        "JobId={id} ArrayJobId={array} ArrayTaskId={tasks} JobName={name} UserId=ann(7001) GroupId=ann(7001) \
         MCS_label=N/A Priority={priority} Nice=0 Account=physics QOS=normal JobState=PENDING Reason={reason} \
         Dependency=(null) EligibleTime={} Partition=cpu ReqTRES=cpu=2,mem=1G AllocTRES=(null)\n",
        NOW - 60
    )
}

#[test]
fn an_empty_queue_has_every_class_and_partition_at_zero() {
    let metrics = metrics_of(&[]);
    assert_eq!(metrics.matching("slurm_pending_cpus").count(), 9);
    metrics.assert(&[
        ("slurm_pending_jobs class=never eligible=true", 0.0),
        (
            "slurm_partition_pending_jobs partition=closed class=ready",
            0.0,
        ),
        ("slurm_active_jobs partition=gpu state=running", 0.0),
    ]);
    assert_eq!(
        metrics.get("slurm_partition_oldest_ready_timestamp_seconds"),
        None
    );
}

#[test]
fn a_throttle_that_is_not_full_leaves_only_its_free_places_ready() {
    let ids: Vec<_> = (1..=9).map(|task| format!("5_{task}")).collect();
    let mut rows: Vec<_> = ids.iter().map(|id| Row { id, ..RUNNING }).collect();
    rows.push(Row {
        id: "5_[10-100000%10]",
        ..READY
    });
    rows.push(Row {
        id: "5_0",
        state: "COMPLETING",
        ..RUNNING
    });
    metrics_of(&rows).assert(&[
        ("slurm_pending_jobs class=ready", 1.0),
        (
            "slurm_pending_jobs class=throttled eligible=false",
            99_990.0,
        ),
        (
            "slurm_reason_pending_jobs reason=JobArrayTaskLimit",
            99_990.0,
        ),
        ("slurm_pending_cpus class=ready", 2.0),
        ("slurm_active_jobs state=running", 9.0),
        ("slurm_job_table_entries", 100_001.0),
    ]);
}

#[test]
fn arrays_are_looked_up_only_until_every_folded_record_is_found() {
    let cluster = Cluster::default();
    let rows = [
        Row {
            id: "10_[1-5000]",
            ..READY
        },
        Row {
            id: "20_[1-10]",
            reason: "Priority,JobHeldUser",
            ..READY
        },
        Row {
            id: "30_[1-99:2]",
            ..READY
        },
    ];
    let name = "a Reason=Licenses\nb";
    let records = [
        record(20, 20, "1-9 ArrayTaskThrottle=4", name, 100, "Priority"),
        record(21, 20, "10", name, 0, "JobHeldUser"),
    ];
    cluster
        .answer("squeue", table(NOW, &rows, 1))
        .answer("array-20", records.concat());
    metrics(&cluster, &[]).assert(&[
        ("slurm_pending_jobs class=ready", 5054.0),
        ("slurm_pending_jobs class=throttled", 5.0),
        ("slurm_pending_jobs class=held", 1.0),
    ]);
    let run = Run::of(cluster.live("once").args(only(&["queue"])));
    run.metrics()
        .assert(&[("slurm_exporter_unverified_arrays", 0.0)]);
    assert_eq!(
        cluster
            .calls()
            .iter()
            .filter(|call| call.starts_with("array-"))
            .count(),
        1
    );

    metrics(&cluster, &["--collector.queue.max-lookups=0"]).assert(&[
        ("slurm_pending_jobs", 5060.0),
        ("slurm_exporter_unverified_arrays", 2.0),
    ]);
}

#[test]
fn an_array_whose_tasks_all_have_records_still_has_its_throttle() {
    let cluster = Cluster::default();
    let rows = ["7_1", "7_2", "7_3"].map(|id| Row { id, ..READY });
    cluster.answer("squeue", table(NOW, &rows, 0));
    cluster.answer(
        "array-7",
        record(7, 7, "3 ArrayTaskThrottle=1", "job", 100, "Priority"),
    );
    metrics(&cluster, &[]).assert(&[
        ("slurm_pending_jobs class=ready", 1.0),
        ("slurm_pending_jobs class=throttled", 2.0),
    ]);
}

#[test]
fn a_job_in_several_partitions_counts_once_in_the_cluster_and_is_not_ready_where_down() {
    let metrics = metrics_of(&[
        Row {
            partition: "cpu,gpu,cpu",
            ..READY
        },
        Row {
            id: "2",
            partition: "closed,gpu",
            reason: "PartitionDown",
            ..READY
        },
    ]);
    metrics.assert(&[
        ("slurm_pending_jobs class=ready", 2.0),
        (
            "slurm_partition_pending_jobs partition=cpu class=ready",
            1.0,
        ),
        (
            "slurm_partition_pending_jobs partition=gpu class=ready",
            2.0,
        ),
        (
            "slurm_partition_pending_jobs partition=closed class=ready",
            0.0,
        ),
        (
            "slurm_partition_pending_jobs partition=closed reason=PartitionDown",
            1.0,
        ),
    ]);
    assert_eq!(
        metrics.get("slurm_partition_oldest_ready_timestamp_seconds partition=closed"),
        None
    );
}

#[test]
fn a_job_is_as_old_as_its_readiness_across_restarts() {
    let cluster = Cluster::default();
    let state = format!("--state.dir={}", cluster.state_dir().display());
    let poll = |time, reason| {
        let old = Row {
            eligible: NOW - 3 * DAY - 1,
            ..READY
        };
        let rows = [
            Row { reason, ..old },
            Row {
                id: "2",
                partition: "gpu",
                ..old
            },
        ];
        metrics(cluster.answer("squeue", table(time, &rows, 0)), &[&state])
    };
    poll(NOW, "QOSMaxJobsPerUserLimit");
    poll(NOW + 60, "Priority");
    poll(NOW + 180, "Resources").assert(&[
        (
            "slurm_partition_oldest_ready_timestamp_seconds partition=cpu",
            (NOW + 60) as f64,
        ),
        (
            "slurm_partition_ready_jobs_by_age partition=cpu age=under_10m",
            1.0,
        ),
        (
            "slurm_partition_oldest_ready_timestamp_seconds partition=gpu",
            (NOW - 3 * DAY - 1) as f64,
        ),
        ("slurm_ready_jobs_by_age age=over_3d", 1.0),
    ]);
}

#[test]
fn names_stay_whole_and_distinct() {
    let long = "a-very.long.name-that-no-column-would-hold@example.org";
    metrics_of(&[
        Row {
            user: "nobody",
            uid: 7002,
            ..READY
        },
        Row {
            id: "2",
            user: "nobody",
            uid: 7003,
            ..READY
        },
        Row {
            id: "3",
            user: long,
            ..READY
        },
    ])
    .assert(&[
        ("slurm_user_pending_jobs user=7002", 1.0),
        ("slurm_user_pending_jobs user=7003", 1.0),
        (&format!("slurm_user_pending_jobs user={long}"), 1.0),
    ]);
}

#[test]
fn reasons_are_bounded_codes() {
    let texts: Vec<_> = (0..100)
        .map(|n| (n.to_string(), format!("NewReason{n}")))
        .collect();
    let mut rows: Vec<_> = texts
        .iter()
        .map(|(id, reason)| Row {
            id,
            reason,
            ..READY
        })
        .collect();
    rows.push(Row {
        id: "101",
        reason: "ReqNodeNotAvail, UnavailableNodes:n[1-4],m7",
        ..READY
    });
    let metrics = metrics_of(&rows);
    metrics.assert(&[
        (
            "slurm_reason_pending_jobs reason=NewReason0 class=unknown",
            1.0,
        ),
        ("slurm_reason_pending_jobs reason=Other", 68.0),
        (
            "slurm_reason_pending_jobs reason=ReqNodeNotAvail class=unavailable",
            1.0,
        ),
    ]);
}

#[test]
fn every_breakdown_adds_up_under_the_cap_on_users() {
    let mut random = fastrand::Rng::with_seed(9341);
    let names: Vec<_> = (0..5000)
        .map(|n| (format!("u{n}"), format!("a{}", n % 700)))
        .collect();
    let ids: Vec<_> = (0..20_000)
        .map(|id| {
            if id % 9 == 0 {
                format!("{id}_[1-{}%7]", 1 + id % 40)
            } else {
                id.to_string()
            }
        })
        .collect();
    let reasons = [
        "Priority",
        "Dependency",
        "QOSGrpCpuLimit",
        "Licenses",
        "JobHeldUser",
        "BadConstraints",
    ];
    let mut row = |id| {
        let (user, account) = &names[random.usize(..names.len())];
        let kind = if random.u8(..4) == 0 && !str::contains(id, '_') {
            RUNNING
        } else {
            Row {
                reason: reasons[random.usize(..6)],
                ..READY
            }
        };
        Row {
            id,
            user,
            account,
            priority: random.u32(..9),
            ..kind
        }
    };
    let rows: Vec<_> = ids.iter().map(|id| row(id.as_str())).collect();
    let tasks = |row: &Row| {
        row.id
            .split(['-', '%'])
            .nth(1)
            .map_or(1.0, |last| last.parse().unwrap())
    };
    let pending: f64 = rows
        .iter()
        .filter(|row| row.state == "PENDING")
        .map(tasks)
        .sum();
    let running = rows.iter().filter(|row| row.state == "RUNNING").count() as f64;

    let metrics = metrics_of(&rows);
    for family in ["", "reason_", "qos_", "user_", "partition_"] {
        metrics.assert(&[(&format!("slurm_{family}pending_jobs"), pending)]);
    }
    metrics.assert(&[
        ("slurm_pending_cpus", 2.0 * pending),
        ("slurm_user_active_jobs", running),
    ]);
    assert_eq!(
        metrics.get("slurm_ready_jobs_by_age"),
        metrics.get("slurm_pending_jobs class=ready")
    );
    let users = metrics
        .matching("slurm_user_pending_jobs")
        .map(|(series, _)| series.split('"').nth(1));
    assert!(users.collect::<std::collections::BTreeSet<_>>().len() <= 501);
    assert!(metrics.get("slurm_exporter_series collector=queue") < Some(9000.0));
}

#[test]
fn gpus_that_slurm_does_not_track_are_absent_and_not_zero() {
    let cluster = Cluster::default();
    cluster.answer("squeue", table(NOW, &[READY], 0));
    let gpus = |settings| metrics(cluster.configure(settings), &[]).get("slurm_pending_gpus");
    assert_eq!(
        gpus("GresTypes = gpu\nAccountingStorageTRES = cpu,mem"),
        None
    );
    assert_eq!(
        gpus("GresTypes = gpu\nAccountingStorageTRES = cpu,gres/gpu"),
        Some(0.0)
    );
    assert_eq!(gpus("GresTypes = (null)"), Some(0.0));
}

#[test]
fn a_task_that_no_free_place_would_start_keeps_its_own_reason() {
    let blocked = Row {
        id: "5_1",
        partition: "closed",
        reason: "PartitionDown",
        ..READY
    };
    metrics_of(&[
        blocked,
        Row {
            id: "5_[2-9%2]",
            ..READY
        },
    ])
    .assert(&[
        (
            "slurm_reason_pending_jobs reason=PartitionDown class=unavailable",
            1.0,
        ),
        ("slurm_pending_jobs class=ready", 2.0),
        ("slurm_pending_jobs class=throttled", 6.0),
    ]);
}

#[test]
fn each_start_counts_once_from_one_process_to_the_next() {
    let cluster = Cluster::default();
    let state = format!("--state.dir={}", cluster.state_dir().display());
    let ended = Row {
        id: "2",
        state: "COMPLETED",
        start: NOW + 5,
        ..RUNNING
    };
    let rows = [
        RUNNING,
        ended,
        Row {
            id: "3",
            start: NOW + 60,
            ..RUNNING
        },
    ];
    let starts = |time, rows| {
        metrics(cluster.answer("squeue", table(time, rows, 0)), &[&state])
            .get("slurm_partition_started_jobs_total")
    };
    assert_eq!(starts(NOW, &rows[..1]), None);
    assert_eq!(starts(NOW + 60, &rows), Some(1.0));
    assert_eq!(starts(NOW + 120, &rows), Some(2.0));
    assert_eq!(starts(NOW + 180, &rows[2..]), Some(2.0));
}
