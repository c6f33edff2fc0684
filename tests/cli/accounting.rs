//! The accounting collector, polled again and again through its state file.

use std::fs;

use crate::support::{Cluster, Metrics, NOW, Run, only};

const MIB: f64 = 1_048_576.0;
const DAY: i64 = 86_400;

/// A run in `sacct`. By default it is ann's, and used 25% of its CPU time and 20% of its memory.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub id: &'a str,
    pub uid: u32,
    pub user: &'a str,
    pub partition: &'a str,
    pub state: &'a str,
    pub end: i64,
    pub elapsed: i64,
    pub limit: &'a str,
    pub tres: &'a str,
    /// The TRESUsageInTot of each step.
    pub steps: &'a [&'a str],
}

pub const JOB: Job = Job {
    id: "1",
    uid: 7001,
    user: "ann",
    partition: "cpu",
    state: "COMPLETED",
    end: NOW + 10,
    elapsed: 600,
    limit: "60",
    tres: "cpu=4,mem=4000M,node=2",
    steps: &["cpu=00:04:00,mem=800M", "cpu=00:06:00,mem=100M"],
};

/// Makes these the jobs that slurmdbd has.
pub fn store(cluster: &Cluster, jobs: &[Job]) {
    let mut text = String::new();
    for &Job {
        id,
        uid,
        user,
        partition,
        state,
        end,
        elapsed,
        limit,
        tres,
        steps,
    } in jobs
    {
        let raw = id.split('_').next().unwrap();
        let start = end - elapsed;
        let times = format!("{}|{}|{start}|{end}|{elapsed}", start - 400, start - 50);
        text += &format!(
            "{id}|{raw}|{uid}|{user}|physics|{partition}|{state}|{times}|{limit}|{tres}|00:00:00||||a¦b\nc|\n"
        );
        for (step, usage) in steps.iter().enumerate() {
            text += &format!(
                "{id}.{step}|{raw}.{step}|||physics||COMPLETED|{times}||{tres}|00:00:00||4|{usage}|step|\n"
            );
        }
    }
    cluster
        .answer("sacct-jobs", &text)
        .answer("sacct-steps", &text);
}

fn run_at(cluster: &Cluster, time: i64, flags: &[&str]) -> Run {
    let state = format!("--state.dir={}", cluster.state_dir().display());
    cluster
        .set_time(time)
        .once(&["scheduler", "accounting"], &[&[&*state], flags].concat())
}

fn poll(cluster: &Cluster, time: i64) -> Metrics {
    run_at(cluster, time, &[]).metrics()
}

/// The metrics once jobs that ended after the first start have been counted and shown.
fn counted(jobs: &[Job]) -> Metrics {
    let cluster = Cluster::default();
    poll(&cluster, NOW);
    store(&cluster, jobs);
    poll(&cluster, NOW + 1000);
    poll(&cluster, NOW + 1300)
}

#[test]
fn the_first_start_gives_the_last_day_and_counts_nothing() {
    let cluster = Cluster::default();
    let big = Job {
        id: "2",
        end: NOW - 23 * 3600,
        elapsed: 1800,
        steps: &["cpu=02:00:00,mem=4000M"],
        ..JOB
    };
    store(
        &cluster,
        &[
            Job {
                end: NOW - 600,
                ..JOB
            },
            big,
            Job {
                id: "3",
                end: NOW - DAY - 1,
                ..JOB
            },
        ],
    );
    let metrics = poll(&cluster, NOW);
    metrics.assert(&[
        (
            "slurm_user_efficiency_ratio user=ann resource=cpu",
            7800.0 / 9600.0,
        ),
        ("slurm_user_efficiency_ratio user=ann resource=memory", 0.8),
        (
            "slurm_cluster_efficiency_ratio resource=time",
            2400.0 / 7200.0,
        ),
        ("slurm_user_unused_cpu_seconds", 1800.0),
        (
            "slurm_user_unused_memory_byte_seconds",
            3200.0 * MIB * 600.0,
        ),
        ("slurm_user_recent_jobs", 2.0),
    ]);
    assert_eq!(metrics.get("slurm_finished_jobs_total"), None);
    poll(&cluster, NOW + 3 * 3600).assert(&[("slurm_user_efficiency_ratio resource=cpu", 0.25)]);
}

#[test]
fn a_new_series_stands_at_zero_and_then_shows_each_run_once() {
    let cluster = Cluster::default();
    poll(&cluster, NOW);
    store(
        &cluster,
        &[
            Job {
                state: "REQUEUED",
                ..JOB
            },
            Job {
                end: NOW + 700,
                ..JOB
            },
        ],
    );
    poll(&cluster, NOW + 1000).assert(&[
        ("slurm_finished_jobs_total user=ann state=completed", 0.0),
        ("slurm_finished_job_submit_wait_seconds_count", 0.0),
    ]);
    for later in [1300, 1600, 30 * DAY / 7] {
        poll(&cluster, NOW + later).assert(&[
            ("slurm_finished_jobs_total state=completed", 1.0),
            ("slurm_finished_jobs_total state=requeued", 1.0),
            (
                "slurm_efficiency_cpu_used_seconds_total user=ann account=physics partition=cpu",
                1200.0,
            ),
            ("slurm_efficiency_cpu_allocated_seconds_total", 4800.0),
            (
                "slurm_efficiency_memory_peak_byte_seconds_total",
                800.0 * MIB * 1200.0,
            ),
            ("slurm_efficiency_time_requested_seconds_total", 7200.0),
            ("slurm_finished_job_eligible_wait_seconds_bucket le=60", 2.0),
            ("slurm_finished_job_submit_wait_seconds_sum", 800.0),
        ]);
    }
}

#[test]
fn a_job_cancelled_before_it_started_has_no_wait_or_efficiency() {
    let cancelled = Job {
        state: "CANCELLED by 7001",
        tres: "",
        steps: &[],
        ..JOB
    };
    let metrics = counted(&[
        Job {
            id: "1_[1-99:2%3]",
            ..cancelled
        },
        Job {
            id: "2",
            partition: "cpu,gpu",
            ..cancelled
        },
    ]);
    metrics.assert(&[
        (
            "slurm_finished_jobs_total state=cancelled partition=cpu",
            50.0,
        ),
        (
            "slurm_finished_jobs_total state=cancelled partition=__multiple__",
            1.0,
        ),
        ("slurm_finished_job_submit_wait_seconds_count", 0.0),
        ("slurm_efficiency_unmeasured_jobs_total", 0.0),
    ]);
    assert_eq!(metrics.get("slurm_user_efficiency_ratio"), None);
    assert_eq!(metrics.get("slurm_finished_short_jobs_total"), None);
}

#[test]
fn what_is_unmeasured_enters_neither_side() {
    counted(&[
        Job {
            limit: "UNLIMITED",
            ..JOB
        },
        Job {
            id: "2",
            limit: "Partition_Limit",
            steps: &[],
            ..JOB
        },
        Job {
            id: "3",
            elapsed: 100,
            steps: &["cpu=9-00:00:00,mem=800M"],
            ..JOB
        },
    ])
    .assert(&[
        ("slurm_user_efficiency_ratio resource=cpu", 0.25),
        ("slurm_user_efficiency_ratio resource=memory", 0.2),
        ("slurm_efficiency_time_used_seconds_total", 100.0),
        ("slurm_efficiency_unmeasured_jobs_total resource=cpu", 2.0),
        (
            "slurm_efficiency_unmeasured_jobs_total resource=memory",
            1.0,
        ),
        ("slurm_efficiency_unmeasured_jobs_total resource=time", 2.0),
        ("slurm_finished_cpu_seconds_total", 5200.0),
        ("slurm_finished_short_jobs_total", 1.0),
    ]);
}

#[test]
fn gpus_count_once_and_have_a_peak_only_where_it_is_recorded() {
    let tres = "cpu=4,gres/gpu:a100=2,gres/gpu=2,mem=4000M";
    let busy = Job {
        id: "2",
        tres,
        steps: &["cpu=00:01:00,gres/gpumem=9M,gres/gpuutil=50"],
        ..JOB
    };
    counted(&[Job { tres, ..JOB }, busy]).assert(&[
        ("slurm_finished_gpu_seconds_total", 2400.0),
        ("slurm_efficiency_gpu_allocated_seconds_total", 1200.0),
        ("slurm_efficiency_gpu_peak_seconds_total", 300.0),
        ("slurm_efficiency_unmeasured_jobs_total resource=gpu", 1.0),
    ]);
}

#[test]
fn both_parts_of_a_resized_job_are_unmeasured_and_it_waited_once() {
    let cluster = Cluster::default();
    poll(&cluster, NOW);
    // The second part's submit time, 400 s before its start, is the end of the first.
    store(
        &cluster,
        &[
            Job {
                state: "RESIZING",
                ..JOB
            },
            Job {
                end: JOB.end + 1000,
                ..JOB
            },
        ],
    );
    poll(&cluster, NOW + 2000);
    poll(&cluster, NOW + 2300).assert(&[
        ("slurm_efficiency_unmeasured_jobs_total resource=cpu", 2.0),
        ("slurm_finished_job_submit_wait_seconds_count", 1.0),
    ]);
}

#[test]
fn a_step_that_reports_late_is_waited_for_but_not_for_ever() {
    let cluster = Cluster::default();
    poll(&cluster, NOW);
    let lost = Job {
        id: "2",
        steps: &[""],
        ..JOB
    };
    store(
        &cluster,
        &[
            Job {
                steps: &["cpu=00:04:00,mem=800M", ""],
                ..JOB
            },
            lost,
        ],
    );
    cluster.configure("JobAcctGatherType = jobacct_gather/cgroup");
    assert_eq!(
        poll(&cluster, NOW + 200).get("slurm_finished_jobs_total"),
        None
    );
    store(&cluster, &[JOB, lost]);
    poll(&cluster, NOW + 500).assert(&[
        ("slurm_user_recent_jobs", 1.0),
        ("slurm_cluster_efficiency_ratio resource=cpu", 0.25),
    ]);
    poll(&cluster, NOW + 800).assert(&[
        ("slurm_finished_jobs_total", 2.0),
        ("slurm_efficiency_unmeasured_jobs_total resource=cpu", 1.0),
    ]);
}

#[test]
fn records_that_arrive_weeks_late_are_counted() {
    let cluster = Cluster::default();
    poll(&cluster, NOW);
    poll(&cluster, NOW + 20 * DAY);
    store(
        &cluster,
        &[
            JOB,
            Job {
                id: "2",
                end: NOW + 10 * DAY,
                ..JOB
            },
        ],
    );
    poll(&cluster, NOW + 21 * DAY);
    let metrics = poll(&cluster, NOW + 22 * DAY);
    metrics.assert(&[("slurm_finished_jobs_total", 2.0)]);
    assert_eq!(metrics.get("slurm_user_recent_jobs"), None);
}

#[test]
fn users_beyond_the_cap_are_pooled_and_the_largest_are_ranked() {
    let cluster = Cluster::default();
    poll(&cluster, NOW);
    let large = Job {
        id: "3",
        user: "cat",
        tres: "cpu=400,mem=4000M",
        ..JOB
    };
    store(
        &cluster,
        &[
            JOB,
            Job {
                id: "2",
                user: "bob",
                ..JOB
            },
            large,
        ],
    );
    run_at(&cluster, NOW + 1000, &["--users.max=1"]);
    run_at(&cluster, NOW + 1300, &["--users.max=1"])
        .metrics()
        .assert(&[
            ("slurm_finished_jobs_total user=ann", 1.0),
            (
                "slurm_finished_jobs_total user=__other__ account=__other__ partition=cpu",
                2.0,
            ),
            ("slurm_user_recent_jobs user=cat", 1.0),
            (
                "slurm_user_efficiency_ratio user=__other__ resource=cpu",
                0.25,
            ),
        ]);
}

#[test]
fn steps_are_fetched_once_by_id_with_no_window_and_nothing_goes_to_the_controller() {
    let cluster = Cluster::default();
    let end = slurm_exporter::slurm::value::wall_clock() - 600;
    store(
        &cluster,
        &[
            Job { end, ..JOB },
            Job {
                id: "5_2",
                end,
                ..JOB
            },
        ],
    );
    for _ in 0..2 {
        let run = Run::of(
            cluster
                .live("once")
                .args(only(&["accounting"]))
                .arg("--state.dir")
                .arg(cluster.state_dir()),
        );
        run.metrics()
            .assert(&[("slurm_user_recent_jobs user=ann", 2.0)]);
    }
    let calls = cluster.calls();
    let steps: Vec<_> = calls
        .iter()
        .filter(|call| call.starts_with("sacct-steps"))
        .collect();
    assert!(
        matches!(steps[..], [call] if call.ends_with("--jobs=1,5_2") && !call.contains("time=")),
        "{steps:?}"
    );
    assert!(
        calls.iter().all(|call| ["sacct", "dbd-config", "rights"]
            .iter()
            .any(|name| call.starts_with(name))),
        "{calls:?}"
    );
}

#[test]
fn a_cluster_without_accounting_is_healthy() {
    let cluster = Cluster::default();
    cluster.configure("AccountingStorageType = (null)");
    cluster.script(
        "dbd-config",
        "echo \"Only 'accounting_storage/slurmdbd' is supported.\" >&2; exit 1",
    );
    let run = Run::of(cluster.live("once").args(only(&["config", "accounting"])));
    run.metrics().assert(&[
        ("slurm_exporter_series collector=accounting", 0.0),
        ("slurm_config_accounting_enabled", 0.0),
    ]);
    assert_eq!(run.stderr.matches("keeps no accounting").count(), 1);
}

#[test]
fn a_disk_that_cannot_be_written_stops_no_metric() {
    let cluster = Cluster::default();
    store(
        &cluster,
        &[Job {
            end: NOW - 600,
            ..JOB
        }],
    );
    fs::write(cluster.state_dir(), "a file where the folder should be").unwrap();
    poll(&cluster, NOW).assert(&[
        ("slurm_user_efficiency_ratio resource=cpu", 0.25),
        (
            "slurm_exporter_state_save_success collector=accounting",
            0.0,
        ),
    ]);
}

#[test]
fn the_state_of_format_1_opens_whole() {
    let cluster = Cluster::default();
    fs::create_dir(cluster.state_dir()).unwrap();
    for file in ["accounting.json", "queue.json"] {
        let stored = format!(
            "{}/tests/fixtures/state-1/{file}",
            env!("CARGO_MANIFEST_DIR")
        );
        fs::copy(stored, cluster.state_dir().join(file)).unwrap();
    }
    store(&cluster, &[JOB]);
    poll(&cluster, NOW + 1600).assert(&[
        ("slurm_finished_jobs_total user=ann", 1.0),
        ("slurm_efficiency_cpu_used_seconds_total", 600.0),
        ("slurm_finished_job_submit_wait_seconds_sum", 400.0),
        ("slurm_user_efficiency_ratio resource=memory", 0.2),
    ]);
    let job = crate::queue::Row {
        eligible: NOW - DAY,
        ..crate::queue::READY
    };
    cluster.answer("squeue", crate::queue::table(NOW + 1600, &[job], 0));
    let run = cluster.once(
        &["queue"],
        &[&format!("--state.dir={}", cluster.state_dir().display())],
    );
    run.metrics().assert(&[
        (
            "slurm_partition_oldest_ready_timestamp_seconds",
            (NOW + 60) as f64,
        ),
        ("slurm_partition_started_jobs_total partition=cpu", 3.0),
    ]);
}
